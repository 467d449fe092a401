"""Checks one `call`: its operation, its arguments and its options."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from .. import ir
from ..actions import model
from ..expr import build, values
from ..expr.absence import Expr, settled
from ..expr.scope import Scope
from ..expr.syntax import parse
from ..expr.types import Type
from ..expr.unify import common, converted
from ..resolve.mentions import api_choice, texts_in
from ..spec import Operation, Schema
from ..text import nodes
from ..text.diagnostics import Span, error, nearest
from .api_choice import check_choice
from .apis import find_operation
from .arguments import Defer, Place, argument, choose_variant, field_schema
from .auth import carries_credential
from .bound_api import BoundApi
from .context import Context, function_of, on_reply
from .endpoints import Site, alternative_of, api_arguments, endpoint_of, mentions_input
from .failures import error_case, failure_test, on_whole_reply
from .filters import filter_of
from .sections import refuse_keys
from .slots import BODY, Target, Targets, has_fields, media_type_of, required_fields

# What goes with a `call` that reads, and so has no use without one.
READ_KEYS = (
    *("api", "with", "body", "content_type", "keep_slashes", "timeout"),
    *("unwrap", "failed_when", "errors", "paging", "take", "max"),
)


def check_call(
    context: Context,
    syntax: model.Call,
    scope: Scope,
    *,
    write: bool = False,
    defer: Defer | None = None,
) -> ir.Call:
    if syntax.call is None:
        raise error("incomplete", "this needs a `call`", syntax.span, "add `call: operationId`")
    choosing = api_choice(syntax)
    choice = check_choice(context, choosing, scope) if choosing else None
    api_name = choice.apis[0].name if choice else syntax.api
    api, operation = find_operation(context, syntax.call, api_name)
    with context.diagnostics.recovering():
        _check_effect(api, operation, syntax.call, write)
    media_type = media_type_of(operation, syntax.content_type, syntax.call)
    site = Site(context, api, syntax, syntax.call, Targets(operation, media_type), media_type)
    given = _given(site)
    given |= _from_inputs(site, given, scope)
    endpoint = endpoint_of(site, given, write)
    function_of(scope).fields_read |= api.paging_fields.get(endpoint, {})
    arguments = _arguments(site, given, endpoint, scope, defer)
    call = ir.Call(endpoint, arguments, endpoint.result)
    call = replace(call, timeout=syntax.timeout.total_seconds() if syntax.timeout else None)
    if syntax.failed_when:
        test = failure_test(syntax.failed_when, on_whole_reply(scope))
        call = replace(call, failed_when=build.function("reply", test))
    call = _with_errors(call, syntax, scope)
    if isinstance(syntax, model.Read):
        call = _reading(call, syntax, scope)
    if choice:
        others = [
            ir.Call(alternative_of(endpoint, site, other), arguments, call.type)
            for other in choice.apis[1:]
        ]
        for other, made in zip(choice.apis[1:], others, strict=True):
            other.calls.append(made)
        call = replace(call, chosen_api=choice.code, alternatives=tuple(others))
    api.calls.append(call)
    function_of(scope).calls += [call, *call.alternatives]
    return call


def _check_effect(api: BoundApi, operation: Operation, name: nodes.Word, write: bool) -> None:
    if not write and not api.is_read(operation):
        raise error(
            "write-outside-writes",
            f"{operation.id} ({operation.method}) may change something, so it belongs under `writes`",
            name.span,
            "move it there; if it changes nothing, list it under the API's `reads`",
        )
    if write and api.is_read(operation):
        raise error(
            "read-in-writes",
            f"{operation.id} only reads",
            name.span,
            "move it to `steps` or `after`; if it changes something, list it under `not_reads`",
        )


def _given(site: Site) -> dict[ir.Slot, tuple[nodes.Node, Span]]:
    """What the step gives for each place, and where it names that place."""
    syntax, given = site.syntax, dict[ir.Slot, tuple[nodes.Node, Span]]()
    for name, node in syntax.with_.items():
        with site.context.diagnostics.recovering():
            slot = site.targets.find(name).slot
            if slot in given:
                raise error("misplaced-key", f"`{slot}` is given twice", name.span, "remove one")
            if slot.location == "body" and syntax.body:
                message = f"`{name}` is a field of the body, which is also given whole"
                raise error("misplaced-key", message, name.span, "move it under `body`")
            given[slot] = node, name.span
    if syntax.body:
        if site.targets.media is None:
            fix = "give its parameters under `with`"
            raise error(
                "misplaced-key", f"{site.operation.id} takes no body", syntax.at("body"), fix
            )
        given[BODY] = syntax.body, syntax.at("body")
    return given


def _from_inputs(
    site: Site, given: Collection[ir.Slot], scope: Scope
) -> dict[ir.Slot, tuple[nodes.Node, Span]]:
    """The entries of the API's `with` that mention an input, unless the call has its own."""
    inputs = scope.symbols["input"].type.record if "input" in scope.symbols else None
    found = {}
    for slot, (name, node) in api_arguments(site).items():
        if slot in given or not mentions_input(node):
            continue
        needed = _inputs_in(node)
        lacking = [n for n in needed if not inputs or n not in inputs.schema.properties]
        if lacking:
            whose = "this action has no such input" if inputs else "only an action has inputs"
            raise error(
                "missing-argument",
                f"the API's `with` takes `{name}` from `input.{lacking[0]}`, but {whose}",
                site.name.span,
                f"add that input, or give `{name}` under this call's own `with`"
                if inputs
                else f"give `{name}` under this call's own `with`",
            )
        found[slot] = node, name.span
    return found


def _inputs_in(node: nodes.Node) -> Iterator[str]:
    for text in texts_in(node):
        for part in ast.walk(parse(text)):
            if isinstance(part, ast.Attribute) and getattr(part.value, "id", None) == "input":
                yield part.attr


def _arguments(
    site: Site,
    given: dict[ir.Slot, tuple[nodes.Node, Span]],
    endpoint: ir.Endpoint,
    scope: Scope,
    defer: Defer | None,
) -> tuple[ir.Argument, ...]:
    body = None
    if site.targets.media and BODY not in given:
        schema = site.targets.media.schema
        options = [variant for variant in schema.variants if variant.kind == "object"]
        fields = {s.key or "": node for s, (node, _) in given.items() if s.location == "body"}
        body = choose_variant(options or [schema], fields)
    found = []
    for slot, (node, at) in given.items():
        with scope.unit.diagnostics.recovering():
            if filler := _filled_by(site, slot, endpoint):
                raise error(
                    "misplaced-key", f"`{slot.key}` is filled in by {filler}", at, "remove it"
                )
            target = site.targets.target(slot)
            if body and slot.location == "body" and slot.key is not None:
                schema_of_field = field_schema(body, slot.key, Place("body"), at)
                target = Target(slot, schema_of_field, slot.key in body.required)
            target = replace(target, required=target.required and slot not in endpoint.defaults)
            place = replace(site.place(target), filters=filter_of(endpoint, slot))
            value = argument(node, target.schema, place, scope, defer)
            _check_encodable(site, slot, value, at)
            name = site.api.parameter_names[endpoint].name(slot)
            found.append(ir.Argument(slot, name, value.code, value.type))
    # A misspelt name is not also reported as a missing one.
    if {name.span for name in site.syntax.with_} <= {at for _, at in given.values()}:
        with scope.unit.diagnostics.recovering():
            _check_complete(site, list(given), endpoint, body)
    return tuple(found)


def _check_encodable(site: Site, slot: ir.Slot, value: Expr, at: Span) -> None:
    """Data would go out as JSON under another name. JSON is YAML too."""
    media_type = site.media_type or ""
    is_data = value.type.kind in ("list", "tuple", "map", "record", "shape")
    if (
        slot == BODY
        and is_data
        and not has_fields(media_type)
        and not re.search(r"\*|yaml", media_type)
    ):
        message = f"{site.operation.id} takes {media_type}, which mcpgen does not write"
        raise error("type-mismatch", message, at, "give the body as a text or as bytes")


def _filled_by(site: Site, slot: ir.Slot, endpoint: ir.Endpoint) -> str | None:
    """The key that makes the server itself fill this place."""
    syntax, paging = site.api.syntax, endpoint.paging
    header = (syntax.idempotency.header or "") if syntax.idempotency else ""
    is_key_header = slot.location == "header" and (slot.key or "").lower() == header.lower()
    if carries_credential(syntax, site.api.spec, site.operation, slot):
        return "`auth`"
    if slot == endpoint.idempotency or (is_key_header and not endpoint.is_read):
        return "`idempotency`"
    if paging and slot == paging.position and paging.style in ("page", "offset"):
        return "`paging`, unless the step says `paging: none`"
    return None


def _check_complete(
    site: Site, given: list[ir.Slot], endpoint: ir.Endpoint, body: Schema | None
) -> None:
    needed = [slot for slot, parameter in site.targets.parameters.items() if parameter.required]
    if body and endpoint.media_type:
        has_fields = site.targets.takes_fields
        needed += [ir.Slot("body", key) for key in required_fields(body)] if has_fields else [BODY]
    supplied: list[ir.Slot | None] = [*given, *endpoint.defaults]
    if paging := endpoint.paging:
        supplied += paging.always_sent
    if absent := [s for s in needed if s not in supplied and not _filled_by(site, s, endpoint)]:
        listed = ", ".join(f"`{slot.key or 'body'}`" for slot in absent)
        fix = "add `body:`" if absent == [BODY] else f"add {listed} under `with`"
        raise error("missing-argument", f"{site.operation.id} needs {listed}", site.name.span, fix)


def _reading(call: ir.Call, syntax: model.Read, scope: Scope) -> ir.Call:
    paged, poll = call.endpoint.paging, getattr(syntax, "poll", None)
    with scope.unit.diagnostics.recovering():
        if paged:
            refuse_keys(syntax, ["poll"], "reads one reply, so it needs `paging: none`")
        elif call.type.kind != "list":
            refuse_keys(syntax, ["take"], f"needs a list, and this gives {call.type}")
        # Under `for`, `max` limits the loop.
        if not paged and not getattr(syntax, "for_", None):
            refuse_keys(syntax, ["max"], "limits a loop or a paged call, and this is neither")
    call = replace(
        call,
        one_page=syntax.paging == "none",
        gives_rows=isinstance(syntax, model.Rows),
    )
    if poll:
        until = values.condition(poll.until, on_reply(scope.but(acting=True), call.type)).code
        seconds = poll.every.total_seconds(), poll.within.total_seconds()
        call = replace(call, poll=ir.Poll(build.function("reply", until), *seconds))
    return replace(
        call,
        type=call.type.present if syntax.take else call.type,
        take=syntax.take,
        max=None if getattr(syntax, "for_", None) else syntax.max,
    )


def _with_errors(call: ir.Call, syntax: model.Call, scope: Scope) -> ir.Call:
    type, cases = call.type, []
    for case in syntax.errors:
        with scope.unit.diagnostics.recovering():
            code = None
            if case.value:
                value = _stand_in(case.value, call.type, on_reply(scope, None))
                either = common(type, value.type)
                if either is None or (either.kind != type.kind and either.kind != "unknown"):
                    message = f"the call gives {type}, but this is {value.type}"
                    raise error(
                        "type-mismatch", message, case.value.span, "give the same type, or `null`"
                    )
                type = type if call.endpoint.paging else either
                code = converted(value, either)
            cases.append(error_case(case, scope, code))
    return replace(call, type=type, errors=tuple(cases))


def _stand_in(node: nodes.Node, type: Type, scope: Scope) -> Expr:
    if type.record and isinstance(node, nodes.Mapping):
        for key in node.entries:
            if key not in (known := type.record.schema.properties):
                raise error(
                    "unknown-field", f"{type} has no field `{key}`", key.span, nearest(key, known)
                )
        fields = argument(node, None, Place("value", required=True), scope, None)
        code = build.call(build.record_class(type.record), build.call("to_json", fields.code))
        return Expr(code, type.present)
    return settled(values.value(node, scope))
