"""The limits that a flow's `takes` puts on a value, which its type alone does not keep."""

from __future__ import annotations

import ast
from typing import Any

from ..expr import build
from ..expr.absence import Expr
from ..expr.scope import Scope
from ..expr.types import keep_whole

_KEPT_BY_TYPES = ("type", "required", "description", "default")
_TYPED_FORMATS = ("date", "date-time", "binary")


def within_bounds(value: Expr, schema: dict[str, Any], source: str, scope: Scope) -> ast.expr:
    bounds = _bounds(schema)
    if value.type.values and not value.type.open:
        # Each of these is compared with the enum when it is compiled.
        bounds.pop("enum", None)
    if bounds.items() <= _bounds(input_schema(value.code, scope)).items():
        return value.code
    keep_whole(value.type)
    return build.call("bounded", value.code, build.constant(bounds), build.constant(source))


def _bounds(schema: dict[str, Any]) -> dict[str, Any]:
    found = {key: value for key, value in schema.items() if key not in _KEPT_BY_TYPES}
    if found.get("format") in _TYPED_FORMATS:
        del found["format"]
    for key in ("items", "additionalProperties"):
        found[key] = _bounds(found[key]) if isinstance(found.get(key), dict) else {}
    inner = {name: _bounds(field) for name, field in found.get("properties", {}).items()}
    found["properties"] = {name: bounds for name, bounds in inner.items() if bounds}
    return {key: value for key, value in found.items() if value != {}}


def input_schema(code: ast.expr, scope: Scope) -> dict[str, Any]:
    """What the server has checked of the value, if it is one of the tool's inputs."""
    match code:
        case ast.Attribute(ast.Name("input"), name) if record := scope.symbols["input"].type.record:
            key = next(field.key for field in record.fields.values() if field.attribute == name)
            return dict(getattr(record.schema.properties[key], "data", {}))
    return {}
