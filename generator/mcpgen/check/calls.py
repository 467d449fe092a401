"""Binds a `call` to an operation, and to the function in the API's module that makes it."""

from __future__ import annotations

import ast
from collections.abc import Collection
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from .. import ir, nodes
from ..actions import model
from ..diagnostics import Span, UserError, error, nearest
from ..expr import build, values
from ..expr.absence import Expr, settled
from ..expr.names import pascal, snake
from ..expr.scope import Scope
from ..expr.types import FREE_TEXT, Type
from ..expr.unify import common, converted
from ..spec import Operation, Schema, is_json
from .apis import BoundApi, find_operation, paging_styles
from .arguments import Defer, Place, argument, choose_variant, field_schema
from .auth import carries_credential
from .context import Context, function_of, on_reply, refuse_keys
from .failures import error_case
from .paging import check_paging, choose_paging
from .slots import BODY, Target, Targets, media_type_of, required_fields


@dataclass(frozen=True)
class _Site:
    """One call as it is written, with its operation."""

    context: Context
    api: BoundApi
    syntax: model.Call
    name: nodes.Word
    targets: Targets
    media_type: str | None

    @property
    def operation(self) -> Operation:
        return self.targets.operation

    def place(self, target: Target) -> Place:
        slot, searches = target.slot, self.api.syntax.queries
        return Place(
            name=slot.key or "body",
            required=target.required,
            as_text=slot.location != "body" or not is_json(self.media_type or ""),
            in_body=slot.location == "body",
            is_search=slot.location == "query" or slot.key in searches,
            searches=searches,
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
    api, operation = find_operation(context, syntax.call, syntax.api)
    with context.diagnostics.recovering():
        _check_effect(api, operation, syntax.call, write)
    media_type = media_type_of(operation, syntax.content_type, syntax.call)
    site = _Site(context, api, syntax, syntax.call, Targets(operation, media_type), media_type)
    given = _given(site)
    endpoint = _endpoint(site, given, write)
    function_of(scope).fields_read |= api.paging_fields.get(endpoint, {})
    arguments = _arguments(site, given, endpoint, scope, defer)
    call = ir.Call(endpoint, arguments, endpoint.result)
    call = replace(call, timeout=syntax.timeout.total_seconds() if syntax.timeout else None)
    if isinstance(syntax, model.Read):
        call = _reading(call, syntax, scope)
    call = _with_errors(call, syntax, scope)
    api.calls.append(call)
    function_of(scope).calls.append(call)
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


def _given(site: _Site) -> dict[ir.Slot, tuple[nodes.Node, Span] | None]:
    """What the step gives for each place. The key None stands for names that were not found."""
    syntax, given = site.syntax, dict[ir.Slot, tuple[nodes.Node, Span] | None]()
    for name, node in syntax.with_.items():
        try:
            slot = site.targets.find(name).slot
            if slot in given:
                raise error("misplaced-key", f"`{slot}` is given twice", name.span, "remove one")
            if carries_credential(site.api.syntax, site.api.spec, slot):
                raise error(
                    "misplaced-key", f"`{name}` is filled from `auth`", name.span, "remove it"
                )
            if slot.location == "body" and syntax.body:
                message = f"`{name}` is a field of the body, which is also given whole"
                raise error("misplaced-key", message, name.span, "move it under `body`")
            given[slot] = node, name.span
        except UserError as fault:
            site.context.diagnostics.add(*fault.diagnostics)
            given[ir.Slot("path", None)] = None
    if syntax.body:
        if site.targets.media is None:
            message = f"{site.operation.id} takes no body"
            raise error(
                "misplaced-key", message, syntax.at("body"), "give its parameters under `with`"
            )
        given[BODY] = syntax.body, syntax.at("body")
    return given


def _endpoint(site: _Site, given: Collection[ir.Slot], write: bool) -> ir.Endpoint:
    api, operation, targets = site.api, site.operation, site.targets
    own = getattr(site.syntax, "paging", None)
    paging = None
    if own != "none" and not write:
        paging = choose_paging(paging_styles(api.syntax), own, targets, site.name)
    has_body = any(slot.location == "body" for slot in given)
    paged_by = paging and tuple(
        str(getattr(v, "value", v)) for k, v in vars(paging).items() if k not in ("span", "written")
    )
    key = (operation.id, site.media_type, BODY in given, has_body, paged_by)
    if key in api.endpoints:
        return api.endpoints[key]
    scope = api.scope(site.context)
    reply = result = _reply_type(api, operation)
    checked = None
    if paging:
        checked, result = check_paging(paging, targets, reply, scope, site.name)
    defaults = _defaults(site, scope, whole_body=BODY in given)
    idempotency = _idempotency_slot(site) if write else None
    slots = [
        *defaults,
        *filter(None, [idempotency, *((checked.position, checked.size) if checked else ())]),
    ]
    has_body |= any(slot.location == "body" for slot in slots)
    has_body |= bool(operation.body and operation.body.required)
    api.endpoints[key] = endpoint = ir.Endpoint(
        api=str(api.name),
        module=api.module,
        function=api.functions.fresh(snake(operation.id)),
        operation=operation,
        is_read=not write,
        parameters=targets.parameters,
        defaults=defaults,
        media_type=site.media_type if has_body else None,
        variants=_variants(targets.media.schema) if targets.media and has_body else (),
        reply=reply,
        result=result,
        paging=checked,
        idempotency=idempotency,
        base_url=_own_server(api, operation),
    )
    api.paging_fields[endpoint] = scope.unit.fields_read
    return endpoint


def _own_server(api: BoundApi, operation: Operation) -> str | None:
    """An API that is pointed at another host, such as staging, sends nothing to the spec's."""
    is_moved = api.syntax.base_url and api.syntax.base_url != api.spec.base_url
    is_elsewhere = urlsplit(operation.base_url or "").netloc not in (
        "",
        urlsplit(api.syntax.base_url or "").netloc,
    )
    return None if is_moved and is_elsewhere else operation.base_url


def _reply_type(api: BoundApi, operation: Operation) -> Type:
    reply, label = operation.reply, f"the reply of {operation.id}"
    if reply.kind in ("file", "text"):
        return Type("file") if reply.kind == "file" else FREE_TEXT
    type = api.types.of(reply.schema, pascal(operation.id) + "Reply")
    if type.record and not type.record.origin:
        type.record.origin = label
    return type if type.kind in ("list", "map", "record") else replace(type, missing=label)


def _defaults(site: _Site, scope: Scope, *, whole_body: bool) -> dict[ir.Slot, ast.expr]:
    """The API's `with`, and required parameters that can have only one value."""
    found: dict[ir.Slot, ast.expr] = {}
    for slot, parameter in site.targets.parameters.items():
        schema = parameter.schema
        if parameter.required and slot.location != "path":
            if schema.enum and len(schema.enum) == 1:
                found[slot] = build.constant(schema.enum[0])
            elif slot.location == "header" and schema.has_default and schema.default is not None:
                found[slot] = build.constant(schema.default)
    for name, node in site.api.syntax.with_.items():
        slots = site.targets.matches(name)
        # A body field that happens to share a parameter's name is another thing.
        for slot in [slot for slot in slots if slot.location != "body"] or slots:
            target = site.targets.target(slot)
            if slot.location == "body" and (
                whole_body or (target.schema and target.schema.read_only)
            ):
                continue
            found[slot] = argument(node, target.schema, site.place(target), scope, None).code
    return found


def _idempotency_slot(site: _Site) -> ir.Slot | None:
    idempotency = site.api.syntax.idempotency
    slots = site.targets.matches(idempotency.field) if idempotency and idempotency.field else []
    return next((slot for slot in slots if slot.location not in ("path", "cookie")), None)


def _variants(schema: Schema) -> tuple[ir.Variant, ...]:
    if any(variant.kind != "object" for variant in schema.variants):
        return ()
    found = []
    for variant in schema.variants:
        # Only an enum that tells the variants apart; the API judges the rest.
        fixed = {
            key: field.enum
            for key, field in variant.readable_properties.items()
            if field.enum and not field.read_only and field.enum != schema.properties[key].enum
        }
        found.append(ir.Variant(tuple(required_fields(variant)), fixed))
    return tuple(found) if all(variant.required or variant.fixed for variant in found) else ()


def _arguments(
    site: _Site,
    given: dict[ir.Slot, tuple[nodes.Node, Span] | None],
    endpoint: ir.Endpoint,
    scope: Scope,
    defer: Defer | None,
) -> tuple[ir.Argument, ...]:
    written = {slot: entry for slot, entry in given.items() if entry}
    body = None
    if site.targets.media and BODY not in given:
        schema = site.targets.media.schema
        fields = {
            slot.key or "": node for slot, (node, _) in written.items() if slot.location == "body"
        }
        body = choose_variant(
            [v for v in schema.variants if v.kind == "object"] or [schema], fields
        )
    found = []
    for slot, (node, at) in written.items():
        with scope.unit.diagnostics.recovering():
            target = site.targets.target(slot)
            if body and slot.location == "body" and slot.key is not None:
                schema_of_field = field_schema(body, slot.key, Place("body"), at)
                target = Target(slot, schema_of_field, slot.key in body.required)
            if slot == endpoint.idempotency or _is_idempotency_header(site, slot, endpoint):
                message = f"`{slot.key}` is the idempotency key, which the server fills in"
                raise error("misplaced-key", message, at, "remove it")
            paging = endpoint.paging
            if paging and slot == paging.position and paging.style in ("page", "offset"):
                message = f"`{slot.key}` is filled in by paging, which reads every page"
                raise error("misplaced-key", message, at, "remove it, or write `paging: none`")
            target = replace(target, required=target.required and slot not in endpoint.defaults)
            value = argument(node, target.schema, site.place(target), scope, defer)
            is_filter = endpoint.is_read and slot.location == "query"
            name = site.api.parameter_name(endpoint, slot)
            found.append(
                ir.Argument(slot, name, value.code, value.type, is_filter and _is_computed(value))
            )
    if len(written) == len(given):
        with scope.unit.diagnostics.recovering():
            _check_complete(site, list(given), endpoint, body)
    return tuple(found)


def _is_computed(value: Expr) -> bool:
    """Whether it is a text or a list that neither the author nor a checked input spelt out."""
    match value.code:
        case ast.Constant() | ast.List() | ast.JoinedStr():
            return False
        case ast.Attribute(ast.Name("input" | "settings")):
            return False
    return value.type.kind in ("str", "list", "any") and (value.type.open or not value.type.values)


def _is_idempotency_header(site: _Site, slot: ir.Slot, endpoint: ir.Endpoint) -> bool:
    header = site.api.syntax.idempotency and site.api.syntax.idempotency.header
    is_it = slot.location == "header" and (slot.key or "").lower() == (header or "").lower()
    return is_it and not endpoint.is_read


def _check_complete(
    site: _Site, given: list[ir.Slot], endpoint: ir.Endpoint, body: Schema | None
) -> None:
    needed = [slot for slot, parameter in site.targets.parameters.items() if parameter.required]
    if body and endpoint.media_type:
        has_fields = site.targets.takes_fields
        needed += [ir.Slot("body", key) for key in required_fields(body)] if has_fields else [BODY]
    paging = endpoint.paging
    supplied = {*given, *endpoint.defaults, endpoint.idempotency}
    supplied |= {paging.position, paging.size if paging.max_size else None} if paging else set()
    absent = [
        f"`{slot.key or 'body'}`"
        for slot in needed
        if slot not in supplied
        and not carries_credential(site.api.syntax, site.api.spec, slot)
        and not _is_idempotency_header(site, slot, endpoint)
    ]
    if absent:
        fix = (
            "add `body:`"
            if absent == ["`body`"] and BODY in needed
            else f"add {', '.join(absent)} under `with`"
        )
        raise error(
            "missing-argument",
            f"{site.operation.id} needs {', '.join(absent)}",
            site.name.span,
            fix,
        )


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
    if poll:
        until = values.condition(
            poll.until, on_reply(scope.but(acting=True), call.endpoint.reply)
        ).code
        seconds = poll.every.total_seconds(), poll.within.total_seconds()
        call = replace(call, poll=ir.Poll(build.function("reply", until), *seconds))
    return replace(
        call, take=syntax.take, max=None if getattr(syntax, "for_", None) else syntax.max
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
