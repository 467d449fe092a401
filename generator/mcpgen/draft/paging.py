"""Guesses where a reply keeps its rows, and how an operation pages."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ..spec import Operation, Schema
from .arguments import Argument, arguments_of
from .words import field_of, normal

Path = tuple[str, ...]

_PAGE = re.compile(r"page|page_(number|num|no|index)")
_OFFSET = re.compile(r"(page_)?(offset|skip|start|start_index|start_at)")
_TOKEN = re.compile(
    r"(next_|page_|start_|continuation_|pagination_)*(cursor|token|marker|continue)|(pagination_)?starting_after|after|offset"
)
_SIZE = re.compile(r"(page_|pagination_)?(limit|size|per_page|max_results|max_items)|count|top")
_NEXT_TOKEN = re.compile(
    r"(.*_)?next(_page)?_(cursor|token|marker|starting_after|offset)|.*cursors?_(next|after)|(.*_)?(end_cursor|continue|continuation_token)|cursor"
)
_NEXT_URL = re.compile(r"(.*_)?(next(_page)?_(url|uri|link|href)|links_next(_href)?)")
_TOTAL = re.compile(r"total_(count|items|results|records)")
_MORE = re.compile(r"(has|is)_(more|truncated)|next(_.*)?|pages|paging|pagination|cursor")
_ROW_NAMES = ("data", "items", "results", "entries", "values", "value", "records")
_NOT_ROWS = ("errors", "warnings", "links", "included", "order")


def is_paging_knob(name: str) -> bool:
    name = normal(name)
    patterns = (_PAGE, _OFFSET, _TOKEN, _SIZE)
    return any(p.fullmatch(name) for p in patterns) or name in ("ending_before", "usemarker")


def tells_of_more(reply: Schema) -> bool:
    """Whether a list's reply has a place to say that it is not all."""
    return any(_MORE.fullmatch(normal(name)) for name in reply.properties)


def rows_path(reply: Schema, plural: str) -> Path | None:
    """Where the rows of a list are: () for a bare array, and None if the reply is no list."""
    if reply.kind == "array":
        return ()
    arrays = [
        (path, field)
        for path, field in _fields(reply, 2)
        if field.kind == "array" and normal(path[-1]) not in _NOT_ROWS
    ]
    for wanted in (plural, *_ROW_NAMES):
        for path, _ in sorted(arrays, key=lambda found: len(found[0])):
            if normal(path[-1]) == wanted and (len(path) == 1 or "id" not in reply.properties):
                return path
    objects = [path for path, field in arrays if len(path) == 1 and field.items.kind == "object"]
    is_envelope = len(reply.properties) <= 8 and not {"id", "name"} & reply.properties.keys()
    return objects[0] if len(objects) == 1 and is_envelope else None


def at_path(schema: Schema, path: Path) -> Schema:
    for name in path:
        schema = schema.properties[name]
    return schema


def guess_paging(operation: Operation, rows: Path) -> dict[str, Any] | None:
    """The `paging` keys for an operation, if its names show a style."""
    arguments = [a for a in arguments_of(operation) if a.location in ("query", "body")]
    reply = operation.reply.schema
    strings = {normal("_".join(p)): (p, f) for p, f in _fields(reply, 3) if f.kind == "string"}

    def argument(pattern: re.Pattern[str], *kinds: str) -> Argument | None:
        named = (a for a in arguments if pattern.fullmatch(normal(a.name)))
        return next((a for a in named if a.schema.kind in kinds), None)

    token, page = argument(_TOKEN, "string"), argument(_PAGE, "integer", "number")
    offset = argument(_OFFSET, "integer", "number")
    next_token = next((p for name, (p, _) in strings.items() if _NEXT_TOKEN.fullmatch(name)), None)
    next_url = next(
        (
            p
            for name, (p, f) in strings.items()
            if _NEXT_URL.fullmatch(name) or (name, f.format) == ("next", "uri")
        ),
        None,
    )
    paging: dict[str, Any]
    if token and next_token and not (offset and "usemarker" in {a.name for a in arguments}):
        paging = {"token": token.key, "next": "= " + field_of("body", *next_token)}
    elif (
        token
        and "after" in token.name
        and "has_more" in reply.properties
        and "id" in at_path(reply, rows).items.properties
    ):
        last = f"last({field_of('body', *rows)}).id"
        paging = {"token": token.key, "next": f"= {last} if body.has_more else None"}
    elif next_url and operation.method == "GET" and (token or page or offset):
        paging = {"url": "= " + field_of("body", *next_url)}
    elif page:
        paging = {"page": page.key}
        if (
            0 in (page.schema.default, page.schema.json_schema().get("minimum"))
            and page.schema.default != 1
        ):
            paging["first"] = 0
    elif offset:
        paging = {"offset": offset.key}
    elif "link" in operation.reply.headers:
        paging = {"url": "= links.get('next')"}
    else:
        return None
    if size := argument(_SIZE, "integer", "number"):
        paging["size"] = size.key
        if (most := size.schema.json_schema().get("maximum")) and most >= 1:
            paging["max_size"] = min(int(most), 200)
    if paging.keys() & {"page", "offset"}:
        for name, field in reply.readable_properties.items():
            if _TOTAL.fullmatch(normal(name)) and field.kind == "integer":
                paging["total"] = "= " + field_of("body", name)
    if rows:
        paging["items"] = "= " + field_of("body", *rows)
    return paging


def _fields(schema: Schema, levels: int) -> Iterator[tuple[Path, Schema]]:
    if schema.kind == "object" and levels:
        for name, field in schema.readable_properties.items():
            yield (name,), field
            # The envelope of a list is small; anything large is a resource.
            if len(field.properties) <= 12:
                yield from (((name, *path), inner) for path, inner in _fields(field, levels - 1))
