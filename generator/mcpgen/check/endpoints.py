"""The function in an API's module that makes a call: one for each way an operation is used."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlsplit

from .. import ir
from ..actions import model
from ..expr import build, values
from ..expr.names import pascal
from ..expr.scope import Scope
from ..expr.types import FREE_TEXT, Type
from ..resolve.mentions import api_choice
from ..spec import Operation, Parameter, Schema, is_json
from ..text import nodes
from ..text.diagnostics import UserError, error, nearest
from ..text.frozen import frozen
from ..text.words import snake
from .apis import paging_styles
from .arguments import Place, argument
from .bound_api import BoundApi
from .context import Context
from .failures import failure_tree
from .naming import ParameterNames, short_hash
from .paging import check_paging, choose_paging
from .replies import described, unwrap_path
from .slots import BODY, Target, Targets, media_type_of, required_fields, undeclared_header


@frozen
class Site:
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
        # The body of a read is its query, whatever its fields are called.
        is_reads_body = slot.location == "body" and self.api.is_read(self.operation)
        parameter = self.targets.parameters.get(slot)
        return Place(
            name=slot.key or "body",
            required=target.required,
            as_text=slot.location != "body" or not is_json(self.media_type or ""),
            in_body=slot.location == "body",
            is_search=slot.location == "query" or slot.key in searches or is_reads_body,
            searches=searches,
            media_type=(self.media_type or "") if slot.location == "body" else "",
            is_quoted_key=bool(parameter and parameter.is_quoted),
        )


def endpoint_of(site: Site, given: Collection[ir.Slot], write: bool) -> ir.Endpoint:
    api, operation, targets = site.api, site.operation, site.targets
    own = getattr(site.syntax, "paging", None)
    paging = None
    if own != "none" and not write:
        paging = choose_paging(paging_styles(api.syntax), own, targets, site.name)
    has_body = any(slot.location == "body" for slot in given)
    unwrap = _unwrap(site)
    takes_api = api_choice(site.syntax) is not None
    qualifiers = [
        *_slash_qualifiers(site),
        *_body_qualifiers(site, BODY in given, has_body),
        *_paging_qualifiers(site, paging),
        *_unwrap_qualifiers(site, unwrap),
        *["via"] * takes_api,
    ]
    function = api.functions.name(operation.id, qualifiers)
    if function in api.endpoints:
        return api.endpoints[function]
    scope = site.context.scope_of(api)
    reply = result = _reply_type(api, operation)
    checked = None
    if paging:
        checked, result = check_paging(paging, targets, reply, scope, site.name)
    defaults = _defaults(site, scope)
    idempotency = _idempotency_slot(site) if write else None
    slots = [
        *defaults,
        *filter(None, [idempotency, *((checked.position, checked.size) if checked else ())]),
    ]
    has_body |= any(slot.location == "body" for slot in slots)
    has_body |= _always_has_body(site)
    api.endpoints[function] = endpoint = ir.Endpoint(
        api=str(api.name),
        module=api.module,
        function=function,
        operation=operation,
        is_read=not write,
        parameters=_parameters(site),
        defaults=defaults,
        media_type=site.media_type if has_body else None,
        variants=_variants(targets.media.schema) if targets.media and has_body else (),
        reply=reply,
        result=result,
        paging=checked,
        idempotency=idempotency,
        base_url=_own_server(api, operation),
        unwrap=unwrap,
        failure_test=failure_tree(api.syntax.failed_when),
        described=described(operation.reply, checked),
        takes_api=takes_api,
    )
    api.paging_fields[endpoint] = scope.unit.fields_read
    api.parameter_names[endpoint] = ParameterNames(
        endpoint, [*[BODY] * (BODY in given), *targets.parameters, *targets.body_fields]
    )
    return endpoint


def alternative_of(endpoint: ir.Endpoint, site: Site, other: BoundApi) -> ir.Endpoint:
    """The same endpoint at another API that the call may choose."""
    servers = {endpoint.base_url, _own_server(other, site.operation)}
    if len(servers) > 1 or urlsplit(endpoint.base_url or "").netloc:
        message = (
            f"{site.operation.id} names a host of its own, so `api` would not decide where it goes"
        )
        fix = "remove the operation's `servers` in an overlay"
        raise error("misplaced-key", message, site.syntax.at("api"), fix)
    alternative = replace(
        endpoint,
        api=str(other.name),
        module=other.module,
        failure_test=failure_tree(other.syntax.failed_when),
        is_alternative=True,
    )
    return other.endpoints.setdefault(f"{endpoint.module}.{endpoint.function}", alternative)


def _parameters(site: Site) -> dict[ir.Slot, Parameter]:
    kept = {ir.Slot("path", n) for n in (*site.api.syntax.keep_slashes, *site.syntax.keep_slashes)}
    return {
        slot: replace(parameter, spans_segments=True) if slot in kept else parameter
        for slot, parameter in site.targets.parameters.items()
    }


def _slash_qualifiers(site: Site) -> Iterator[str]:
    in_path = {p.name: p for p in site.operation.parameters if p.location == "path"}
    for name in site.syntax.keep_slashes:
        if name not in in_path:
            message = f"the path of {site.operation.id} has no `{{{name}}}`"
            raise error("unknown-parameter", message, name.span, nearest(name, in_path))
    usual = {*site.api.syntax.keep_slashes, *(n for n, p in in_path.items() if p.spans_segments)}
    if own := sorted(map(str, set(site.syntax.keep_slashes) - usual)):
        yield "with_slashes" if len(own) == len(in_path) else f"with_slashes_{short_hash(own)}"


def _unwrap(site: Site) -> tuple[str, ...]:
    own, reply = site.syntax.unwrap, site.operation.reply
    path = unwrap_path(own or site.api.syntax.unwrap)
    if reply.kind in ("json", "none"):
        return path
    if own and path:
        message = f"{site.operation.id} answers with a {reply.kind}, which has no fields"
        raise error("misplaced-key", message, site.syntax.at("unwrap"), "remove `unwrap`")
    return ()


def _body_qualifiers(site: Site, is_whole: bool, is_given: bool) -> Iterator[str]:
    """Words for the function's name. Like those below, they tell every two uses apart."""
    if site.media_type is None or site.operation.body is None:
        return
    if site.media_type != media_type_of(site.operation, None):
        yield _distinguishing_words(site.media_type, site.operation.body.content)
    if not is_given:
        yield from [] if _always_has_body(site) else ["without_body"]
    elif is_whole == bool(site.targets.body_fields):
        # The usual way is by fields where the spec declares some, and otherwise whole.
        yield "with_body" if is_whole else "with_fields"


def _distinguishing_words(chosen: str, offered: Collection[str]) -> str:
    """`strategic_merge` for application/strategic-merge-patch+json among other kinds of patch."""
    words = {each: snake(re.sub(r".*?/|\+\w+$", "", each)).split("_") for each in offered}
    shared = set.intersection(*map(set, words.values()))
    names = {each: "_".join(w for w in words[each] if w not in shared) for each in offered}
    is_unique = names[chosen] and list(names.values()).count(names[chosen]) == 1
    return names[chosen] if is_unique else short_hash(chosen)


def _paging_qualifiers(site: Site, paging: model.Paging | None) -> Iterator[str]:
    own = getattr(site.syntax, "paging", None)
    if own is None:
        return
    usual = None
    with suppress(UserError):
        usual = choose_paging(paging_styles(site.api.syntax), None, site.targets, site.name)
    if _written(paging) == _written(usual):
        return
    if paging is None:
        yield "unpaged"
    elif items := re.fullmatch(r"items: = body\.([a-z0-9]+)", _written(own)):
        yield f"paged_by_{items[1]}"
    else:
        yield f"paged_{short_hash(_written(paging))}"


def _written(paging: model.Paging | None) -> str:
    """The keys and their values, without their places in the file."""
    keys = vars(paging).items() if paging else ()
    return "\n".join(
        f"{key}: {nodes.plain(value) if isinstance(value, nodes.Node) else value}"
        for key, value in keys
        if value is not None and key not in ("span", "written")
    )


def _unwrap_qualifiers(site: Site, path: tuple[str, ...]) -> Iterator[str]:
    is_json_reply = site.operation.reply.kind in ("json", "none")
    if is_json_reply and path != unwrap_path(site.api.syntax.unwrap):
        is_word = len(path) == 1 and re.fullmatch("[a-z0-9]+", path[0])
        yield f"under_{path[0] if is_word else short_hash(path)}" if path else "at_top"


def _always_has_body(site: Site) -> bool:
    body = site.operation.body
    return bool(body and body.required) or _wants_empty_object(site)


def _wants_empty_object(site: Site) -> bool:
    """Some APIs refuse a POST with no Content-Type, and others a Content-Type with no body."""
    media = site.targets.media
    is_json_post = site.operation.method == "POST" and is_json(site.media_type or "")
    options = (media.schema.variants or (media.schema,)) if media and is_json_post else ()
    return bool(options) and all(o.kind == "object" and not required_fields(o) for o in options)


def _own_server(api: BoundApi, operation: Operation) -> str | None:
    """A written `base_url`, such as staging's, moves every operation, as `<API>_BASE_URL` does."""
    written, stated = (
        urlsplit((url or "").rstrip("/")) for url in (api.syntax.base_url, api.spec.base_url)
    )
    if not operation.base_url or not api.syntax.base_url or written == stated:
        return operation.base_url
    if written.path != stated.path:
        return None
    return urlsplit(operation.base_url).path or "/"


def _reply_type(api: BoundApi, operation: Operation) -> Type:
    reply, label = operation.reply, f"the reply of {operation.id}"
    if reply.kind in ("file", "text"):
        return Type("file") if reply.kind == "file" else FREE_TEXT
    type = api.types.of(reply.schema, pascal(operation.id) + "Reply")
    if type.record and not type.record.origin:
        type.record.origin = label
    return type if type.kind in ("list", "map", "record") else replace(type, missing=label)


def _defaults(site: Site, scope: Scope) -> dict[ir.Slot, ast.expr]:
    """The API's `with`, and required parameters that can have only one value."""
    found: dict[ir.Slot, ast.expr] = {}
    for slot, parameter in site.targets.parameters.items():
        schema = parameter.schema
        if parameter.required and slot.location != "path":
            if schema.enum and len(schema.enum) == 1:
                found[slot] = build.constant(schema.enum[0])
            elif slot.location == "header" and schema.has_default and schema.default is not None:
                found[slot] = build.constant(schema.default)
    for slot, (_, node) in api_arguments(site).items():
        if not mentions_input(node):
            target = site.targets.target(slot)
            found[slot] = argument(node, target.schema, site.place(target), scope, None).code
    return found


def mentions_input(node: nodes.Node) -> bool:
    """Such a value of the API's `with` is worked out by each action, and passed as an argument."""
    return "input" in values.names_in(node)


def api_arguments(site: Site) -> dict[ir.Slot, tuple[nodes.Word, nodes.Node]]:
    """The entries of the API's `with` that this operation takes."""
    found = {}
    for name, node in site.api.syntax.with_.items():
        slots = site.targets.matches(name) or undeclared_header(name)
        # A parameter wins over a body field of the same name.
        for slot in [slot for slot in slots if slot.location != "body"] or slots:
            schema = site.targets.target(slot).schema
            if not (slot.location == "body" and schema and schema.read_only):
                found[slot] = name, node
    return found


def _idempotency_slot(site: Site) -> ir.Slot | None:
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
            key: (*field.enum, None) if field.nullable else field.enum
            for key, field in variant.readable_properties.items()
            if field.enum and not field.read_only and field.enum != schema.properties[key].enum
        }
        found.append(ir.Variant(tuple(required_fields(variant)), fixed))
    return tuple(found) if all(variant.required or variant.fixed for variant in found) else ()
