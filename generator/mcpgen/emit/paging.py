"""The code that makes a call read pages."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from .. import ir
from ..expr import build
from ..expr.types import Type
from ..ir.paging import Place
from ..runtime.core.paging_words import ID_NAMES, bare

_STYLES = {"page": "ByPage", "offset": "ByOffset", "token": "ByToken", "url": "ByUrl"}
_KEY_DEPTH = 3


def paged(paging: ir.Paging) -> ast.expr:
    position = [_place(paging.position_place)] if paging.position_place else []
    usual_first = {"page": 1, "offset": 0}.get(paging.style, paging.first)
    first = {"first": build.constant(paging.first)} if paging.first != usual_first else {}
    options: dict[str, ast.expr] = {}
    if paging.size_place:
        options["size"] = _place(paging.size_place)
    if paging.max_size:
        options["max_size"] = build.constant(paging.max_size)
    for key in ("items", "next", "more", "total", "pages"):
        if value := getattr(paging, key):
            options[key] = value.code
    if paging.id not in (None, ("id",)):
        options["id"] = _field_path(paging.id) if paging.id else build.constant(None)
    if paging.required:
        options["required"] = build.sequence(map(_field_path, paging.required))
    if not paging.exact_total:
        options["exact_total"] = build.constant(False)
    style = build.call(_STYLES[paging.style], *position, **first)
    return build.call("paged", build.name("call"), style, **options)


def _place(place: Place) -> ast.expr:
    slot, parameter = place.slot, place.parameter
    is_dotted = slot.location == "body" and "." in (slot.key or "")
    if not (place.inner or place.as_text or is_dotted):
        return build.constant(str(slot))
    options: dict[str, object] = {"as_text": True} if place.as_text else {}
    if parameter and parameter.media_type:
        options["media_type"] = parameter.media_type
    elif parameter and parameter.style != "form":
        options["style"] = parameter.style
    elif parameter and not parameter.explode:
        options["explode"] = False
    keys = map(build.constant, (slot.location, slot.key, *place.inner))
    return build.call("Place", *keys, **{key: build.constant(v) for key, v in options.items()})


def with_list_options(code: ast.expr, made: ir.Call) -> ast.expr:
    """Says how much of a list the call's user needs."""
    if made.endpoint.paging or not (made.one_page or made.gives_rows):
        return code
    return build.call(build.attribute(code, "one_page" if made.one_page else "warn_if_partial"))


def row_key(rows: ir.Rows, action: ir.Action) -> ast.expr | None:
    """The fields by which a cursor finds its row again, where no page of the API is at hand.

    Only fields that this action reads: the rest of a record is there for other actions.
    """
    is_paged = isinstance(rows.source, ir.Call) and rows.source.endpoint.paging
    if is_paged or not any(inner.record for inner in rows.item.walk()):
        return None
    paths = sorted(_scalar_paths(rows.item, action, _KEY_DEPTH))
    ids = [path for path in paths if len(path) == 1 and bare(path[0]) in ID_NAMES]
    return build.sequence(map(_field_path, ids[:1] or paths))


def _scalar_paths(type: Type, action: ir.Action, depth: int) -> Iterator[tuple[str, ...]]:
    if not type.record and not type.shape:
        yield from [] if any(inner.record for inner in type.walk()) else [()]
    elif depth:
        fields = {f.key: f.type for record, f in action.fields_read if record is type.record}
        fields |= {key: f.type for key, f in type.shape.fields.items()} if type.shape else {}
        for key, inner in fields.items():
            yield from ((key, *path) for path in _scalar_paths(inner, action, depth - 1))


def _field_path(path: tuple[str, ...]) -> ast.expr:
    names = [build.constant(name) for name in path]
    return names[0] if len(names) == 1 else ast.Tuple(names, ast.Load())
