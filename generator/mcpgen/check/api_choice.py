"""`api: = input.region`: one call, sent to one of several APIs that differ only in where they are."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from ..actions import model
from ..expr import build, values
from ..expr.absence import Need, settled
from ..expr.scope import Scope
from ..ir.slots import Code
from ..resolve.mentions import api_choice
from ..text import nodes
from ..text.diagnostics import UserError, error, nearest
from ..text.frozen import frozen
from .bound_api import BoundApi
from .context import Context

# These shape the code of a call, which all the APIs share.
_SHARED_KEYS = (
    *("with_", "paging", "keep_slashes", "unwrap", "idempotency"),
    *("reads", "not_reads", "queries"),
)


@frozen
class ApiChoice:
    # In the order of `apis`. The call is checked against the first, whose module has its function.
    apis: list[BoundApi]
    # Gives the runtime's object for the one that is chosen.
    code: Code


def check_choice(context: Context, node: nodes.Scalar, scope: Scope) -> ApiChoice:
    value = settled(values.value(node, scope, Need.EVERYTHING))
    type = value.type
    if type.kind == "unknown":
        raise UserError
    if type.kind != "str" or not type.values or type.open:
        fix = "use an input whose `enum` lists the names of APIs"
        raise error("type-mismatch", "`api` must be one of a known set of names", node.span, fix)
    if type.optional or type.null:
        fix = "make the input required, or give it a `default`"
        raise error("type-mismatch", "this may choose no API", node.span, fix)
    for name in type.values:
        if name not in context.apis:
            message = f"this may be `{name}`, but there is no such API"
            raise error("undefined", message, node.span, nearest(name, context.apis))
    found = [api for name, api in context.apis.items() if name in type.values]
    apis = [api for api in found if api]
    if len(apis) < len(found):
        raise UserError
    for other in apis[1:]:
        _check_alike(apis[0], other, node)
    objects = {str(api.name): build.attribute(api.module, "API") for api in apis}
    return ApiChoice(apis, build.subscript(build.mapping(objects), value.code))


def any_api_of(context: Context, syntax: model.Call) -> nodes.Word | None:
    """An API in whose spec to look the operation up, before the choice has been checked."""
    if not (syntax.call and api_choice(syntax)):
        return syntax.api
    for api in filter(None, context.apis.values()):
        with suppress(UserError):
            api.spec.operation(syntax.call, syntax.call.span)
            return api.name
    return None


def _check_alike(first: BoundApi, other: BoundApi, node: nodes.Scalar) -> None:
    both = f"`{first.name}` and `{other.name}`"
    if _documents(first) != _documents(other):
        message = f"{both} have different specs or overlays, so one call cannot serve both"
        raise error("type-mismatch", message, node.span, "give them the same, or use two steps")
    for key in _SHARED_KEYS:
        if _plain(getattr(first.syntax, key)) != _plain(getattr(other.syntax, key)):
            fix = "make it the same in both, or move it to the call"
            message = f"{both} differ in `{key.rstrip('_')}`, so one call cannot serve both"
            raise error("type-mismatch", message, node.span, fix)


def _documents(api: BoundApi) -> list[object]:
    folder = api.syntax.span.source.path.parent
    return [(folder / path).resolve() for path in (api.syntax.spec, *api.syntax.overlays)]


def _plain(part: Any) -> Any:
    """What is written, without its place in the file."""
    if isinstance(part, nodes.Node):
        return nodes.plain(part)
    if isinstance(part, model.Section):
        part = {key: value for key, value in vars(part).items() if key not in ("span", "written")}
    if isinstance(part, dict):
        return {str(key): _plain(value) for key, value in part.items()}
    return [_plain(item) for item in part] if isinstance(part, list) else part
