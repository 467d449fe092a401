"""Where a call's reply is, and how it is recognised."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress

from .. import ir
from ..expr.syntax import is_expression, parse
from ..ir.calls import Described
from ..ir.paging import Path
from ..runtime.core.paging_words import SECTION, bare
from ..spec import Reply, Schema
from ..spec.paging import only_list, rows_path
from ..text import nodes
from ..text.diagnostics import UserError, error

_MOST_WRAPPERS = 3


def unwrap_path(node: nodes.Node | None) -> tuple[str, ...]:
    """The keys that `unwrap: = body.a['b']` names."""
    written = node.value if isinstance(node, nodes.Scalar) else None
    if node is None or written == "none":
        return ()
    tree = parse(written) if isinstance(written, nodes.Word) and is_expression(written) else None
    keys: list[str] = []
    while True:
        match tree:
            case ast.Attribute(tree, key) | ast.Subscript(tree, ast.Constant(str(key))):
                keys.insert(0, key)
            case ast.Name("body"):
                return tuple(keys)
            case _:
                message = "`unwrap` takes a path of fields from `body`"
                fix = "write one such as `= body.data`, or `none`"
                raise error("bad-unwrap", message, node.span, fix)


def described(reply: Reply, paging: ir.Paging | None) -> Described | None:
    """From the spec and the call alone, so that what other actions read makes no difference."""
    options = _options(reply.schema)
    if reply.kind != "json" or any(option.kind == "any" for option in options):
        return None
    objects = [option for option in options if option.kind == "object"]
    lists = [option for option in options if option.kind == "array"]
    rows = [row for each in lists for row in _options(each.items) if row.kind in ("object", "any")]
    fields, items = _names(objects) if objects else None, _names(rows) if lists else None
    if not fields and not items:
        return None
    paths = paging.items.paths if paging else _row_paths(reply.schema, _MOST_WRAPPERS)
    return Described(
        fields=fields,
        items=items,
        required=min(map(_count_required, [*objects, *rows])),
        nullable=reply.may_be_null and not lists,
        or_scalar=len(objects) + len(lists) < len(options),
        within=_within(reply.schema, list(paths)),
    )


def _row_paths(schema: Schema, levels: int) -> Iterator[Path]:
    """Where its rows may be. An object with an id is a record, whatever list it holds."""
    if not levels or schema.kind != "object" or schema.variants or "id" in schema.properties:
        return
    with suppress(UserError):
        yield from filter(None, (only_list(schema), rows_path(schema)))
        fields = schema.readable_properties
        objects = [
            k for k in fields if fields[k].kind == "object" and not SECTION.fullmatch(bare(k))
        ]
        if len(objects) == 1:
            yield from ((*objects, *path) for path in _row_paths(fields[objects[0]], levels - 1))


def _within(schema: Schema, paths: list[Path]) -> tuple[tuple[str, Described], ...]:
    """What lies along those of the paths that end in a list of objects."""
    found = []
    for key in dict.fromkeys(path[0] for path in paths if path and path[0] in schema.properties):
        field = schema.properties[key]
        # A fault in the rows' schema is reported where an action reads them.
        with suppress(UserError):
            if field.kind == "array":
                rows = _options(field.items)
                if all(row.kind == "object" for row in rows) and (names := _names(rows)):
                    found.append((key, Described(None, names)))
            elif within := _within(field, [path[1:] for path in paths if path[:1] == (key,)]):
                found.append((key, Described(_names(_options(field)), None, within=within)))
    return tuple(found)


def _options(schema: Schema) -> tuple[Schema, ...]:
    return schema.variants or (schema,)


def _names(objects: Iterable[Schema]) -> tuple[str, ...]:
    """Empty if one of the objects declares none, since it may then hold anything."""
    each = [[*schema.properties, *sorted(schema.required)] for schema in objects]
    return tuple(dict.fromkeys(name for names in each for name in names)) if all(each) else ()


def _count_required(schema: Schema) -> int:
    if not schema.required:
        return 0
    known = schema.readable_properties
    return sum(key not in known or not known[key].write_only for key in schema.required)


def header_names(call: ir.Call) -> frozenset[str]:
    """The attributes of a step or a write that mean its reply's headers, and not a body's field."""
    if call.endpoint.paging:
        return frozenset()
    reply = call.endpoint.operation.reply
    schema = reply.schema
    is_open = reply.kind == "json" and schema.kind in ("object", "any") and not schema.properties
    names = {"reply_headers"} if is_open or schema.additional else {"reply_headers", "headers"}
    return frozenset(names - schema.properties.keys())
