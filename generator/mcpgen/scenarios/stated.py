"""Checks a value written in a scenario against its schema, and gives it as the harness takes it."""

from __future__ import annotations

import re
from datetime import datetime
from decimal import Decimal
from typing import Any

from ..text import nodes
from ..text.diagnostics import Diagnostics, error, nearest
from ..text.frozen import frozen
from .harness import Contains, Now
from .views import ANYTHING, View

_RELATIVE = re.compile(
    r"now|today|(?P<back>\d{1,4}) (?P<unit>minute|hour|day|week)s? ago"
    r"|in (?P<ahead>\d{1,4}) (?P<unit_ahead>minute|hour|day|week)s?"
)
_KINDS: dict[str, tuple[Any, str]] = {
    "string": (str, "text"),
    "integer": (int, "a whole number"),
    "number": (int | Decimal, "a number"),
    "boolean": (bool, "true or false"),
    "array": (list, "a list"),
    "object": (dict, "a mapping"),
}


@frozen
class Reader:
    diagnostics: Diagnostics
    # Fields that the spec lacks and the actions read, as in `order['x']`.
    undeclared: frozenset[str] = frozenset()
    # In an `expect`, where `{contains: text}` can stand for a text.
    matching: bool = False

    def value(self, node: nodes.Node, schema: View, name: str) -> Any:
        """Faults are reported, and the rest of the value is still checked."""
        with self.diagnostics.recovering():
            return self._value(node, schema, name)
        return None

    def _value(self, node: nodes.Node, schema: View, name: str) -> Any:
        kind = schema.kind
        if isinstance(node, nodes.Mapping):
            if self.matching and kind in ("string", "any") and list(node.entries) == ["contains"]:
                (text,) = node.entries.values()
                return Contains(text_of(text))
            if kind in ("object", "any"):
                return {
                    str(key): self._field(key, item, schema, name)
                    for key, item in node.entries.items()
                }
        elif isinstance(node, nodes.Sequence):
            if kind in ("array", "any"):
                return [self.value(item, schema.items, f"an item of {name}") for item in node.items]
        elif node.value is None or kind == "any":
            return nodes.plain(node)
        elif _is_relative(node) and (kind in ("integer", "number") or _is_time(schema)):
            return _relative(node.value, schema)
        elif fitting := [
            option for option in schema.variants or [schema] if _fits(node.value, option)
        ]:
            return _scalar(node, schema if len(fitting) > 1 else fitting[0], name)
        is_bare = kind == "string" and isinstance(node, nodes.Scalar)
        fix = "put it in quotes" if is_bare else f"write {_KINDS[kind][1]}"
        raise error("scenario-type", f"{name} must be {_KINDS[kind][1]}", node.span, fix)

    def _field(self, key: nodes.Word, node: nodes.Node, schema: View, name: str) -> Any:
        inner = schema.properties.get(key, schema.additional)
        if inner is None and schema.properties and key not in self.undeclared:
            message = f"{schema.name or name} has no field `{key}`"
            self.diagnostics.error(
                "scenario-field", message, key.span, nearest(key, schema.properties)
            )
            return None
        return self.value(node, inner or ANYTHING, f"`{key}`")


def text_of(node: nodes.Node) -> str:
    if (
        not isinstance(node, nodes.Scalar)
        or not isinstance(node.value, str | int | Decimal)
        or node.value == ""
    ):
        raise error("scenario-type", "this must be text", node.span, "write one text, in quotes")
    return str(node.value).lower() if isinstance(node.value, bool) else str(node.value)


def _fits(value: object, schema: View) -> bool:
    if schema.kind == "any":
        return True
    return isinstance(value, _KINDS[schema.kind][0]) and isinstance(value, bool) == (
        schema.kind == "boolean"
    )


def _scalar(node: nodes.Scalar, schema: View, name: str) -> Any:
    value = nodes.plain(node)
    if schema.enum and value not in schema.enum:
        raise error(
            "scenario-enum",
            f"`{value}` is not a value of {name}",
            node.span,
            nearest(str(value), schema.enum),
        )
    if _is_time(schema):
        try:
            datetime.fromisoformat(value.upper())
        except ValueError:
            fix = "write `now`, `5 days ago`, `in 2 hours`, or an ISO date"
            raise error(
                "scenario-type", f"{name} must be a {schema.format}", node.span, fix
            ) from None
    return value


def _is_time(schema: View) -> bool:
    return schema.kind == "string" and schema.format in ("date", "date-time")


def _is_relative(node: nodes.Scalar) -> bool:
    return isinstance(node.value, str) and bool(_RELATIVE.fullmatch(node.value))


def _relative(text: Any, schema: View) -> Now:
    found = _RELATIVE.fullmatch(text)
    assert found is not None
    count = int(found["ahead"] or 0) - int(found["back"] or 0)
    unit = found["unit"] or found["unit_ahead"]
    return Now(
        days=count * {"day": 1, "week": 7}.get(unit, 0),
        minutes=count * {"minute": 1, "hour": 60}.get(unit, 0),
        form="date"
        if schema.format == "date"
        else "epoch"
        if schema.kind in ("integer", "number")
        else "date-time",
    )
