"""Each kind of action."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection

from .. import ir, nodes
from ..actions import model
from ..diagnostics import error, nearest
from ..expr import build, values
from ..expr.absence import Expr, Need, maybe_none, settled
from ..expr.collections import items_of, object_value
from ..expr.lower import lower
from ..expr.names import snake
from ..expr.scope import Scope, Symbol
from ..expr.types import ShapeType, Type, keep_whole
from ..spec import Operation
from .calls import READ_KEYS, check_call
from .context import Context, function_of, matching, one_of, refuse_keys
from .inputs import declare
from .mentions import has_rules, mentions
from .paging import arrays_of
from .pure import expression
from .rules import check_already_done, check_rules
from .steps import Uses, after, check_name, check_steps
from .tenants import note_claims
from .writes import check_writes

_IN_EVERY_RESULT = ("error", "warnings")
_CREATING = re.compile("new|(add|append|create|insert|pay|send)s?")
_OWN_INPUTS = {"list": "cursor", "write": "idempotency_key"}
_OWN_FIELDS = {"list": ("items", "next_cursor", "message"), "plan": (), "write": ("repeated",)}


def check_action(
    context: Context, name: nodes.Word, syntax: model.AnyAction, resources: dict[str, ir.Resource]
) -> ir.Action:
    module = context.module_names.fresh(snake(name))
    scope = context.scope(f"tools.{module}")
    inputs, record = declare(context, syntax.input, "Input", context.types(scope.unit.module))
    scope = scope.with_symbols({"input": Symbol(build.name("input"), record)})
    function = scope.names.fresh(f"plan_{snake(name)}" if syntax.kind == "plan" else snake(name))
    tools: tuple[str, ...] = ()
    groups: list[tuple[str, ...]] = []
    with context.diagnostics.recovering():
        tools = _tool_names(context, name, syntax)
    with context.diagnostics.recovering():
        groups = _check_inputs(syntax, inputs)

    changes = [
        getattr(syntax, key, None) for key in ("already_done", "subject", "summary", "approval")
    ]
    writes = getattr(syntax, "writes", None)
    # The steps that come after the action's own, with what they give.
    ending: model.Section = model.Step(
        span=syntax.span, steps=getattr(syntax, "after", None), returns=syntax.returns
    )
    ending = syntax.rows if isinstance(syntax, model.ListAction) else ending
    ruled = has_rules(ending, context.file.flows) and getattr(ending, "steps", None)
    uses = Uses([syntax.require, changes, ruled], writes, [writes, ending])
    checked = check_steps(context, syntax.steps, scope, uses)
    rules, proven = check_rules(syntax.require, after(checked), checked.variables)
    if isinstance(syntax, model.PlanAction) and syntax.already_done:
        rules.insert(0, check_already_done(syntax.already_done, after(checked), checked.variables))
    scope = after(checked, proven)

    rows, change, result = None, None, None
    if isinstance(syntax, model.ListAction):
        with context.diagnostics.recovering():
            rows = _rows(context, syntax, scope)
        total = Symbol(build.name("page"), Type("nothing", counted=True), namespace=True)
        scope = scope.with_symbols({"rows": total})
        result = syntax.returns and _result(syntax.returns, scope, "Beside", _OWN_FIELDS["list"])
    elif isinstance(syntax, model.DetailAction):
        result = _result(syntax.returns, scope, "Result", ())
    else:
        change, result = _change(context, syntax, scope)
    others = ("empty", "preview", "unchanged", *(["returns"] if rows else []))
    tail = [ending, changes[1:], writes, *(getattr(syntax, key, None) for key in others)]
    unit = function_of(scope)
    with context.diagnostics.recovering():
        note_claims(context, syntax, unit)
    endpoints = list(dict.fromkeys(call.endpoint for call in unit.calls))
    return ir.Action(
        name=str(name),
        kind=syntax.kind,
        syntax=syntax,
        module=module,
        function=function,
        tools=tools,
        inputs=tuple(inputs),
        at_least_one=tuple(groups),
        body=checked.block(rules, tail, None if change else result),
        result=result.type.shape if result else None,
        rows=rows,
        change=change,
        reads=tuple(endpoint for endpoint in endpoints if endpoint.is_read),
        writes=tuple(endpoint for endpoint in endpoints if not endpoint.is_read),
        flows=tuple(unit.flows),
        fields_read=tuple(unit.fields_read),
        links=tuple(resources[link] for link in syntax.links if link in resources),
    )


def _tool_names(context: Context, name: nodes.Word, syntax: model.AnyAction) -> tuple[str, ...]:
    prefix = context.file.server.prefix or ""
    prefix += "_" if prefix[-1:].isalnum() else ""
    words = [name]
    if isinstance(syntax, model.PlanAction):
        renamed = [syntax.tools.plan, syntax.tools.apply] if syntax.tools else [None, None]
        words = [
            own or nodes.Word(f"{verb}_{name}", name.span)
            for verb, own in zip(("plan", "apply"), renamed, strict=True)
        ]
    fix = "use up to 64 letters, digits, `_` and `-`, with the server's prefix"
    found = []
    for word in words:
        tool = matching(nodes.Word(prefix + word, word.span), r"[\w-]{1,64}", "a tool's name", fix)
        if tool in context.tool_names:
            raise error("bad-name", f"there is already a tool `{tool}`", word.span, "rename one")
        context.tool_names.add(tool)
        found.append(tool)
    return tuple(found)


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


def _result(node: nodes.Node, scope: Scope, name: str, taken: Collection[str] | None) -> Expr:
    """`returns` as an object. One value alone becomes its field `result`."""
    if isinstance(node, nodes.Mapping):
        result = object_value(values.result_fields(node, scope), scope, name)
    else:
        result = values.result_field(node, scope.but(hint="Content"))
        if not result.type.shape or result.type.optional:
            result = object_value({"result": (result, node.span)}, scope, name)
    assert result.type.shape
    for key, field in result.type.shape.fields.items():
        if taken is not None and key in (*_IN_EVERY_RESULT, *taken):
            message = f"the server itself uses the field `{key}` in results"
            scope.unit.diagnostics.error("bad-name", message, field.span, "rename it")
    keep_whole(result.type)
    return result


def _rows(context: Context, action: model.ListAction, scope: Scope) -> ir.Rows:
    syntax = action.rows
    source, item, field = _source(context, syntax, scope)
    name = syntax.as_ or nodes.Word("row", syntax.span)
    check_name(name, syntax.steps)
    inner, variable = scope.inner().bind(name, item, "item")
    needs_steps = bool(mentions(syntax.keep) & syntax.steps.keys())
    keep = None
    if syntax.keep and not needs_steps:
        kept = values.condition(syntax.keep, inner)
        keep, inner = (
            build.function(variable.id, kept.code),
            inner.knowing(kept.if_true, visible=False),
        )
    checked = check_steps(context, syntax.steps, inner, Uses())
    inner, keep_after_steps = after(checked), None
    if syntax.keep and needs_steps:
        kept = values.condition(syntax.keep, inner)
        keep_after_steps, inner = kept.code, inner.knowing(kept.if_true)
    row = _result(syntax.returns, inner, "Row", None)
    assert isinstance(row.type.shape, ShapeType)
    return ir.Rows(
        source=source,
        field=field,
        variable=variable.id,
        item=item,
        body=checked.block((), [syntax.returns, syntax.keep], row),
        row=row.type.shape,
        keep=keep,
        keep_after_steps=keep_after_steps,
        limit=syntax.limit,
        empty=action.empty and values.text(action.empty, scope).code,
    )


def _source(
    context: Context, syntax: model.Rows, scope: Scope
) -> tuple[ir.Call | ir.Value, Type, str | None]:
    """Where the rows come from, their type, and the reply's field that holds them if one does."""
    if one_of(syntax, ("call", "from"), "`rows`") == "from":
        assert syntax.from_
        refuse_keys(syntax, READ_KEYS, "has no use with `from`")
        items = items_of(expression(syntax.from_, scope), scope, Need.VALUE)
        return ir.Value(settled(items).code), items.type.item, None
    call = check_call(context, syntax, scope)
    if call.type.kind == "list":
        return call, call.type.item, None
    arrays = arrays_of(call.endpoint.operation.reply.schema)
    if call.type.record and len(arrays) == 1 and not call.type.omitted:
        field = call.type.record.field(arrays[0])
        scope.unit.fields_read[call.type.record, field] = None
        return call, field.type.item, field.attribute
    message = f"{call.endpoint.operation.id} gives {call.type}, not a list"
    raise error(
        "type-mismatch",
        message,
        syntax.at("call"),
        "call it in `steps`, and give the list as `from`",
    )


def _change(
    context: Context, syntax: model.PlanAction | model.WriteAction, scope: Scope
) -> tuple[ir.Change, Expr]:
    acting = scope.but(acting=True)
    summary = preview = unchanged = approver = None
    if isinstance(syntax, model.PlanAction):
        summary = values.text(syntax.summary, acting).code
        preview = syntax.preview and values.whole(syntax.preview, scope.but(hint="Preview")).code
        if syntax.unchanged:
            unchanged = build.sequence(
                values.whole(node, scope.but(hint="Unchanged")).code for node in syntax.unchanged
            )
        if isinstance(syntax.approval, model.SecondApproval):
            approver = build.constant(syntax.approval.role)
            if syntax.approval.when:
                needed = values.condition(syntax.approval.when, acting.but(in_rule=True)).code
                approver = build.conditional(needed, approver, build.constant(None))
    subjects: ast.expr = build.sequence([])
    with context.diagnostics.recovering():
        subjects = _subjects(syntax.subject, acting)
    writes, scope = check_writes(context, syntax, scope)
    with context.diagnostics.recovering():
        _check_writes_as_a_whole(syntax, writes)
    checked = check_steps(context, syntax.after, scope.inner(), Uses())
    result = _result(syntax.returns, after(checked), "Result", _OWN_FIELDS[syntax.kind])
    block = checked.block((), syntax.returns, result)
    return ir.Change(subjects, summary, preview, unchanged, approver, tuple(writes), block), result


def _subjects(node: nodes.Node, scope: Scope) -> ast.expr:
    if isinstance(node, nodes.Sequence) and node.items:
        return build.sequence(values.text(item, scope).code for item in node.items)
    is_expression = isinstance(node, nodes.Scalar) and str(node.value).startswith("=")
    if is_expression:
        tree = expression(node, scope)
        value = settled(lower(tree, scope, Need.EVERYTHING))
        if value.type.kind == "list":
            if value.type.optional or value.type.item.optional:
                raise maybe_none(tree, "a subject must always be there")
            if value.type.item.kind != "str":
                raise error(
                    "type-mismatch",
                    "subjects are texts",
                    node.span,
                    "write `[f'order {x}' for x in ...]`",
                )
            # Writes with no subject would take no lock.
            return build.any_of(
                [value.code, build.constant([scope.unit.module.rpartition(".")[2]])]
            )
    return build.sequence([values.text(node, scope).code])


def _may_create(operation: Operation) -> bool:
    words = {*snake(operation.id).split("_"), *snake(operation.summary).split("_")[:1]}
    is_keyed = any("idempoten" in parameter.name.lower() for parameter in operation.parameters)
    return is_keyed or any(map(_CREATING.fullmatch, words))


def _check_writes_as_a_whole(
    syntax: model.PlanAction | model.WriteAction, writes: list[ir.Write]
) -> None:
    if not syntax.writes:
        raise error(
            "incomplete",
            "there are no writes",
            syntax.at("writes"),
            "add one, or use `kind: detail`",
        )
    if syntax.kind == "write" and (len(syntax.writes) > 1 or any(write.loop for write in writes)):
        message = "a `write` action makes one write, since nobody approves it"
        raise error("misplaced-key", message, syntax.at("writes"), "use `kind: plan`")
    for write in writes if syntax.kind == "write" else ():
        operation = write.call.endpoint.operation
        if write.absolute is None and operation.method == "PUT" and _may_create(operation):
            raise error(
                "unclear-repeat",
                f"a repeated PUT is sent again, but {operation.id} may create something each time",
                syntax.at("writes"),
                "give the write `absolute: false`, or `absolute: true` if a second one does no harm",
            )
    if not syntax.destructive and any(w.call.endpoint.operation.method == "DELETE" for w in writes):
        raise error(
            "misplaced-key",
            "a DELETE is destructive",
            syntax.at("destructive"),
            "remove `destructive: false`",
        )
