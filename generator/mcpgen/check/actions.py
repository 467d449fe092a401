"""Each kind of action."""

from __future__ import annotations

from .. import ir, resolve
from ..actions import model
from ..expr import build
from ..expr.scope import Symbol
from ..expr.secrets import secret_paths
from ..expr.types import Type
from ..text import nodes
from ..text.diagnostics import error, nearest
from ..text.words import snake
from .changes import check_change
from .collected_stops import CollectedStops
from .context import Context, function_of
from .inputs import declare
from .lists import check_rows
from .outline import outline
from .passwords import password_inputs
from .reads import reading_of
from .results import OWN_FIELDS, check_result
from .rules import check_already_done
from .sections import matching
from .steps import check_block
from .tenants import note_claims
from .timeouts import allowed_seconds

_OWN_INPUTS = {"list": "cursor", "write": "idempotency_key"}


def check_action(
    context: Context, name: nodes.Word, syntax: model.AnyAction, resources: dict[str, ir.Resource]
) -> ir.Action:
    # A number to tell two files apart would depend on which action comes first.
    module = context.module_names.child().fresh(snake(name))
    if f"tools.{module}" in context.homes:
        message = f"`{name}` and an earlier action would both be written to `tools/{module}.py`"
        raise error("bad-name", message, name.span, "rename one")
    with context.at(context.home_of(f"tools.{module}")):
        action = _check_action(context, name, syntax, module, resources)
    if any(flow.collects for flow in action.flows):
        CollectedStops(context).check(syntax)
    return action


def _check_action(
    context: Context,
    name: nodes.Word,
    syntax: model.AnyAction,
    module: str,
    resources: dict[str, ir.Resource],
) -> ir.Action:
    errors_before = context.diagnostics.error_count
    resolved, scope = context.resolver.action(syntax), context.scope(context.home.module)
    unit = function_of(scope)
    unit.ending = resolved.ending
    passwords, types = context.password_inputs.get(name, ()), context.types(scope.unit.module)
    inputs, record = declare(context, syntax.input, "Input", types, passwords)
    scope = scope.with_symbols({"input": Symbol(build.name("input"), record, from_input=True)})
    function = scope.names.fresh(f"plan_{snake(name)}" if syntax.kind == "plan" else snake(name))
    tools: tuple[str, ...] = ()
    groups: list[tuple[str, ...]] = []
    with context.diagnostics.recovering():
        tools = _tool_names(context, name, syntax)
    with context.diagnostics.recovering():
        groups = _check_inputs(syntax, inputs)

    checked = check_block(context, resolved.body, scope)
    if isinstance(syntax, model.PlanAction) and syntax.already_done:
        scope = checked.after(with_rules=False)
        checked.rules.insert(0, check_already_done(syntax.already_done, scope, checked.variables))
    scope = checked.after()

    rows, change, result = None, None, None
    if isinstance(syntax, model.ListAction):
        with context.diagnostics.recovering():
            rows = check_rows(context, syntax, scope)
        total = Symbol(build.name("page"), Type("nothing", counted=True), namespace=True)
        scope = scope.with_symbols({"rows": total})
        result = syntax.returns and check_result(
            syntax.returns, scope, "Beside", OWN_FIELDS["list"]
        )
    elif isinstance(syntax, model.DetailAction):
        result = check_result(syntax.returns, scope, "Result", ())
    else:
        change, result = check_change(context, syntax, scope)
    body = checked.block(resolved.later, None if change else result)
    with context.diagnostics.recovering():
        note_claims(context, syntax, unit)
    endpoints = list(dict.fromkeys(call.endpoint for call in unit.calls))
    reading = reading_of([body, rows, change], unit.flows, endpoints, context.settings)
    timeout = allowed_seconds(context, syntax, [body, rows, change], list(unit.flows))
    is_sound = context.diagnostics.error_count == errors_before
    if is_sound and (found := password_inputs(syntax, context.file.flows, unit.passwords)):
        context.password_inputs[name] = found
    secret_inputs = secret_paths(record)
    secret_results = secret_paths(result.type) if change and result else []
    return ir.Action(
        name=str(name),
        kind=syntax.kind,
        syntax=syntax,
        title=syntax.title,
        description=str(syntax.description),
        owner=syntax.owner,
        roles=None if syntax.roles is None else tuple(map(str, syntax.roles)),
        requests=tuple(map(str, syntax.requests)),
        max_bytes=syntax.max_bytes,
        outline=outline(context.file, syntax, {flow.name for flow in unit.flows}),
        module=module,
        function=function,
        tools=tools,
        inputs=tuple(inputs),
        at_least_one=tuple(groups),
        body=body,
        result=result.type.shape if result else None,
        rows=rows,
        change=change,
        reads=tuple(endpoint for endpoint in endpoints if endpoint.is_read),
        writes=tuple(endpoint for endpoint in endpoints if not endpoint.is_read),
        flows=tuple(unit.flows),
        fields_read=tuple(unit.fields_read),
        secret_inputs=tuple(secret_inputs),
        secret_results=tuple(secret_results),
        has_secrets=unit.has_secrets or bool(secret_inputs or secret_results),
        passed_on=reading.passed_on,
        may_warn=reading.may_warn,
        settings=reading.settings,
        fingerprint=resolve.fingerprint(syntax, context.file.flows)
        if is_sound and isinstance(syntax, model.ChangingAction)
        else None,
        links=tuple(resources[link] for link in syntax.links if link in resources),
        timeout=timeout,
    )


def _tool_names(context: Context, name: nodes.Word, syntax: model.AnyAction) -> tuple[str, ...]:
    words = [name]
    if isinstance(syntax, model.PlanAction):
        renamed = [syntax.tools.plan, syntax.tools.apply] if syntax.tools else [None, None]
        words = [
            own or nodes.Word(f"{verb}_{name}", name.span)
            for verb, own in zip(("plan", "apply"), renamed, strict=True)
        ]
    return tuple(claim_tool_name(context, word) for word in words)


def claim_tool_name(context: Context, word: nodes.Word) -> str:
    """The name with the server's prefix."""
    prefix = context.file.server.prefix or ""
    prefix += "_" if prefix[-1:].isalnum() else ""
    fix = "use up to 64 letters, digits, `_` and `-`, with the server's prefix"
    tool = matching(nodes.Word(prefix + word, word.span), r"[\w-]{1,64}", "a tool's name", fix)
    if tool in context.tool_names:
        raise error("bad-name", f"there is already a tool `{tool}`", word.span, "rename one")
    context.tool_names.add(tool)
    return tool


def _check_inputs(syntax: model.AnyAction, inputs: list[ir.Input]) -> list[tuple[str, ...]]:
    for name in syntax.input:
        if name == _OWN_INPUTS.get(syntax.kind):
            raise error(
                "bad-name", f"a {syntax.kind} tool has `{name}` already", name.span, "rename it"
            )
    groups = [group if isinstance(group, list) else [group] for group in syntax.at_least_one]
    always = [i.name for i in inputs if i.required or "default" in i.schema]
    for name in (name for group in groups for name in group):
        if name not in syntax.input:
            raise error(
                "unknown-field",
                f"there is no input `{name}`",
                name.span,
                nearest(name, syntax.input),
            )
        if name in always:
            message = f"`{name}` always has a value, so it is no choice"
            raise error(
                "misplaced-key",
                message,
                name.span,
                "give that input `optional: true` and no default",
            )
    return [tuple(map(str, group)) for group in groups]
