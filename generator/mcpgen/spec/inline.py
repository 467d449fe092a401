"""A schema as self-contained JSON Schema that every host accepts for a tool's input."""

from __future__ import annotations

import json
import re
import warnings
from collections.abc import Hashable, Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

from ..text.frozen import frozen
from .prose import first_sentence
from .schema import Schema
from .shapes import Shape
from .validation import validated

# Hosts refuse input schemas past 4 KB, and a tool has other inputs too.
_BYTE_BUDGET = 3_000
_MAX_LEVELS = 8
_MAX_SCHEMAS = 5_000
_NUMERIC = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_BOUNDS = {
    "string": ("minLength", "maxLength", "pattern"),
    "integer": _NUMERIC,
    "number": _NUMERIC,
    "array": ("minItems", "maxItems", "uniqueItems"),
}


class _TooLarge(Exception):
    pass


@frozen
class _Limits:
    """How much further inlining may go."""

    levels: int
    # One item is taken for each schema that is written, so that the work is bounded too.
    allowance: Iterator[int]
    within: tuple[Hashable, ...] = ()


def inlined(schema: Schema) -> dict[str, Any]:
    """As many levels as fit the budget, and always the first. Deeper objects are left open."""
    kind, description = schema.kind, schema.description
    if kind in ("object", "array"):
        schema = schema.narrowed([shape for shape in schema.shapes if kind in shape.types])
    best: dict[str, Any] = {} if kind == "any" else {"type": kind}
    for levels in range(1, _MAX_LEVELS + 1):
        limits = _Limits(levels, iter(range(_MAX_SCHEMAS if levels == 1 else _BYTE_BUDGET // 10)))
        try:
            result = _any_of(schema, limits) if kind == "any" else _of_kind(schema, kind, limits)
        except _TooLarge:
            break
        if result == best or (levels > 1 and len(json.dumps(result, default=str)) > _BYTE_BUDGET):
            break
        best = result
    return _described(best, description)


def _described(result: dict[str, Any], description: str) -> dict[str, Any]:
    return result | {"description": first_sentence(description)} if description else result


def _nested(schema: Schema, limits: _Limits) -> dict[str, Any]:
    result = _any_of(schema, limits)
    if result and schema.nullable:
        return {"anyOf": [*result.get("anyOf", [result]), {"type": "null"}]}
    return result


def _any_of(schema: Schema, limits: _Limits) -> dict[str, Any]:
    if not all(shape.types - {"null"} for shape in schema.shapes):
        return {}
    is_one_enum = schema.enum and schema.kind not in ("any", "object", "array")
    choices = {}
    for variant in [schema] if is_one_enum else schema.variants or [schema]:
        kinds = {kind for shape in variant.shapes for kind in shape.types} - {"null"}
        for kind in sorted(kinds - {"integer"} if "number" in kinds else kinds):
            choice = _of_kind(variant, kind, limits)
            choices[repr(choice)] = choice
    return {"anyOf": list(choices.values())} if len(choices) > 1 else choices.popitem()[1]


def _of_kind(schema: Schema, kind: str, limits: _Limits) -> dict[str, Any]:
    if next(limits.allowance, None) is None:
        raise _TooLarge
    result: dict[str, Any] = {"type": kind}
    if schema.enum:
        return result | {"enum": list(schema.enum)}
    if kind == "string" and schema.format:
        result["format"] = schema.format
    first, *others = (_bounds(shape, kind) for shape in schema.shapes)
    result |= {key: v for key, v in first.items() if all(o.get(key) == v for o in others)}
    is_cut = schema.identity in limits.within or len(limits.within) > 2 * _MAX_LEVELS
    limits = replace(limits, within=(*limits.within, schema.identity))
    if kind == "array":
        result["items"] = {} if is_cut else _nested(schema.items, limits)
    elif kind == "object" and limits.levels and not is_cut:
        result |= _fields(schema, replace(limits, levels=limits.levels - 1))
    return result


def _fields(schema: Schema, limits: _Limits) -> dict[str, Any]:
    properties = {
        name: _described(_nested(field, limits), field.description)
        for name, field in schema.properties.items()
        if not field.read_only
    }
    properties |= {name: {} for name in sorted(schema.required - schema.properties.keys())}
    result: dict[str, Any] = {"properties": properties} if properties else {}
    if required := [name for name in properties if name in schema.required]:
        result["required"] = required
    if schema.additional:
        if values := _nested(schema.additional, limits):
            result["additionalProperties"] = values
    elif all(shape.properties for shape in schema.shapes):
        result["additionalProperties"] = False
    return result


def _bounds(shape: Shape, kind: str) -> dict[str, Any]:
    """The tightest bounds of the parts, spelt as in JSON Schema 2020-12."""
    found: dict[str, Any] = {}
    for part in shape.parts:
        stated = {
            k: part.place.get(k) for k in _BOUNDS.get(kind, ()) if part.place.get(k) is not None
        }
        for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
            if isinstance(stated.get(flag), bool) and stated.pop(flag) and bound in stated:
                stated[flag] = stated.pop(bound)
        if not stated:
            continue
        model = validated("Schema", part.place, (), stated)
        for key, written in stated.items():
            value = getattr(model, key)
            if isinstance(value, float):  # The model's floats have lost digits.
                value = written if type(written) in (int, Decimal) else Decimal(str(value))
                if not Decimal(value).is_finite():
                    continue
            if key in found and key != "pattern":
                value = (min if "max" in key.lower() else max)(value, found[key])
            found[key] = value
    if "pattern" in found and not compiles(found["pattern"]):
        del found["pattern"]  # In another dialect; the API still enforces it.
    return found


def compiles(pattern: str) -> bool:
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            re.compile(pattern)
        except (re.error, Warning, OverflowError, RecursionError):
            return False
    return True
