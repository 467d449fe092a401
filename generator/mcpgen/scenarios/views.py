"""A tool's arguments and result, seen as a spec's schemas are, so that one reader checks them all."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any, cast

from .. import ir
from ..expr.types import ShapeType, Type
from ..spec import Schema
from ..text.frozen import frozen

_KINDS = {
    "str": "string",
    "bytes": "string",
    "int": "integer",
    "decimal": "number",
    "bool": "boolean",
}
_FORMATS = {"date": "date", "datetime": "date-time"}


@frozen
class ToolView:
    kind: str
    name: str | None = None
    format: str | None = None
    enum: tuple[Any, ...] | None = None
    properties: Mapping[str, View] = field(default_factory=dict)
    additional: View | None = None
    item: View | None = None
    variants: Sequence[View] = ()

    @property
    def items(self) -> View:
        return self.item or ANYTHING


View = Schema | ToolView
ANYTHING = ToolView("any")
_TEXT, _INTEGER = ToolView("string"), ToolView("integer")
_TEXTS = ToolView("array", item=_TEXT)
_TEST = ToolView("object", properties={"field": _TEXT, "op": _TEXT, "values": _TEXTS})
_EXPLORE = {
    "where": ToolView("array", item=_TEST),
    **dict.fromkeys(("group_by", "sum", "fields"), _TEXTS),
    "order_by": _TEXT,
    "limit": _INTEGER,
}


def arguments_of(action: ir.Action) -> dict[str, View]:
    own = {"list": ["cursor"], "write": ["idempotency_key"]}.get(action.kind, [])
    found: dict[str, View] = dict.fromkeys(own, _TEXT)
    if action.rows and action.rows.explore:
        found |= {k: v for k, v in _EXPLORE.items() if k != "sum" or action.rows.explore.sums}
    return found | {i.name: _view(i.type) for i in action.inputs}


def result_of(action: ir.Action, tool: str) -> View:
    fields = _fields(action.result)
    if action.rows:
        columns = _fields(action.rows.row)
        if action.rows.explore:
            # An item may be a group, which holds one item of a list, a period or a total.
            columns = dict.fromkeys([*columns, "count"], ANYTHING)
            fields["matched"] = _INTEGER
        row = ToolView("object", f"a row of {tool}", properties=columns)
        fields |= {"items": ToolView("array", item=row), "next_cursor": _TEXT, "message": _TEXT}
    elif action.kind == "plan" and tool == action.tools[0]:
        fields = dict.fromkeys(("plan_id", "summary", "expires_at", "next", "message"), _TEXT)
        fields["preview"] = ANYTHING
    elif action.kind == "write":
        fields["repeated"] = ToolView("boolean")
    fields["warnings"] = ToolView("array", item=_TEXT)
    return ToolView("object", f"the result of {tool}", properties=fields)


def _fields(shape: ShapeType | None) -> dict[str, View]:
    return {key: _view(found.type) for key, found in shape.fields.items()} if shape else {}


def _view(of: Type) -> View:
    if of.record:
        return cast(Schema, of.record.schema) if of.record.of_api else ANYTHING
    if of.shape:
        return ToolView("object", properties=_fields(of.shape))
    if of.kind == "list":
        return ToolView("array", item=_view(of.item))
    if of.kind == "map":
        return ToolView("object", additional=_view(of.item))
    if of.kind in _FORMATS:
        return ToolView("string", format=_FORMATS[of.kind])
    return ToolView(_KINDS.get(of.kind, "any"), enum=of.values)
