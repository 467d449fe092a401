"""Multiplies `$ref`, `allOf`, `oneOf` and `anyOf` out into the shapes that a value may have."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any

from ..text.diagnostics import UserError
from ..text.frozen import frozen
from .documents import Place
from .subtypes import is_parent, subtypes, tag_property
from .validation import validated

MAX_VARIANTS = 2_000
_STRUCTURE = ("properties", "additionalProperties", "items", "required", "enum", "const", "format")
_COMBINERS = ("allOf", "oneOf", "anyOf")
_PYTHON_TYPES = {
    str: "string",
    bool: "boolean",
    int: "integer",
    Decimal: "number",
    list: "array",
    dict: "object",
    type(None): "null",
}


@frozen
class Part:
    """The keywords of one schema object, without those that it combines."""

    place: Place
    types: frozenset[str] | None = None
    format: str | None = None
    enum: tuple[Any, ...] | None = None
    required: tuple[str, ...] = ()
    nullable: bool = False
    read_only: bool = False
    write_only: bool = False


@lru_cache(maxsize=50_000)
def read_part(place: Place) -> Part:
    if place.value is None or isinstance(place.value, bool):
        return Part(place)
    written = place.text("type").lower() or place.get("type")
    mended = {
        "type": "string" if written == "file" else _named_nulls(written) or None,
        "enum": [place.get("const")] if _has(place, "const") else place.get("enum") or None,
        "required": _names(place.get("required")),
    }
    model = validated("Schema", place, ("format", "readOnly", "writeOnly"), mended)
    listed = model.type if isinstance(model.type, list) else [model.type] if model.type else []
    types = frozenset(kind.value for kind in listed)
    return Part(
        place,
        (types | {"integer"} if "number" in types else types) or None,
        "binary" if written == "file" else model.schema_format or _content_format(place),
        tuple(model.enum) if model.enum else None,
        tuple(model.required or ()),
        "null" in types or True in (place.get("nullable"), place.get("x-nullable")),
        bool(model.readOnly),
        bool(model.writeOnly),
    )


def _has(place: Place, key: str) -> bool:
    return isinstance(place.value, dict) and key in place.value


def _named_nulls(types: Any) -> Any:
    return ["null" if t is None else t for t in types] if isinstance(types, list) else types


def _names(required: Any) -> Any:
    if isinstance(required, list):
        return [str(name) if isinstance(name, int) else name for name in required]
    return None if isinstance(required, bool) else required


def _content_format(place: Place) -> str | None:
    """OpenAPI 3.1 marks bytes by their encoding or media type."""
    if place.get("contentEncoding"):
        return "byte" if place.get("contentEncoding") == "base64" else None
    media_type = place.text("contentMediaType")
    is_text = media_type.startswith("text/") or media_type.endswith(("json", "xml", "jwt"))
    return "binary" if media_type and not (is_text and place.get("type")) else None


@frozen
class Shape:
    """One variant of a schema: parts that all apply. Where they conflict, the later one wins."""

    # The union member that was chosen last, or else where the schema starts.
    place: Place
    parts: tuple[Part, ...]
    # Values that a discriminator's mapping gives to a property.
    tags: tuple[tuple[str, Place], ...] = ()

    @cached_property
    def types(self) -> frozenset[str]:
        stated = [part.types for part in self.parts if part.types]
        if stated:
            return frozenset.intersection(*stated) or stated[-1]
        if self.places("properties") or self.places("additionalProperties") or self.required:
            return frozenset({"object"})
        if self.places("items") or self.places("prefixItems"):
            return frozenset() if self._items_may_be_variants else frozenset({"array"})
        if self.format == "binary":
            return frozenset({"string"})
        return frozenset(_PYTHON_TYPES[type(value)] for value in self._values or ())

    @property
    def _items_may_be_variants(self) -> bool:
        """Swagger has no unions, so some specs (Slack's) write one as `items` with no `type`."""
        is_element = self.place.keys[-1:] == ("items",)
        return any(
            is_element or isinstance(items.value, list) or items.get("anyOf") or items.get("oneOf")
            for items in self.places("items")
        )

    @cached_property
    def _common_values(self) -> list[Any] | None:
        stated = [part.enum for part in self.parts if part.enum]
        others = [set(map(repr, values)) for values in stated[:-1]]
        return [v for v in stated[-1] if all(repr(v) in e for e in others)] if stated else None

    @property
    def _values(self) -> Sequence[Any] | None:
        return self._common_values or next((p.enum for p in self.parts[::-1] if p.enum), None)

    @cached_property
    def enum(self) -> tuple[Any, ...] | None:
        values = (value for value in self._values or () if value is not None)
        return tuple(self.as_typed(value) for value in values) or None

    def as_typed(self, value: Any) -> Any:
        """Mends `enum: [1, true]` under `type: string`, where the quotes were forgotten."""
        if self.types - {"null"} == {"string"} and isinstance(value, int | Decimal):
            return str(value).lower()
        if self.types - {"null"} in ({"integer"}, {"number"}) and re.fullmatch(
            "0[0-9]{1,18}", str(value)
        ):
            return int(value)
        return value

    @property
    def format(self) -> str | None:
        return next((part.format for part in self.parts if part.format), None)

    @property
    def required(self) -> frozenset[str]:
        return frozenset(name for part in self.parts for name in part.required)

    @property
    def is_null(self) -> bool:
        return self.types == {"null"} or list(self._values or ()) == [None]

    @property
    def is_possible(self) -> bool:
        stated = [part.types for part in self.parts if part.types]
        return self._common_values != [] and (not stated or bool(frozenset.intersection(*stated)))

    @property
    def nullable(self) -> bool:
        return any(part.nullable for part in self.parts) or None in (self._values or ())

    @cached_property
    def identity(self) -> frozenset[Place]:
        places = [part.place for part in self.parts]
        structural = [place for place in places if any(_has(place, key) for key in _STRUCTURE)]
        return frozenset(structural or [place for place in places if _has(place, "type")][-1:])

    def places(self, keyword: str) -> list[Place]:
        return [part.place[keyword] for part in self.parts if _has(part.place, keyword)]

    @cached_property
    def properties(self) -> dict[str, tuple[Place, ...]]:
        found: dict[str, tuple[Place, ...]] = {}
        for properties in self.places("properties"):
            for name, place in properties.followed().entries().items():
                found[name] = (*found.get(name, ()), place)
        for name, tag in self.tags:
            found[name] = (tag, *found.get(name, ()))
        return found


def shapes_of(places: Sequence[Place]) -> list[Shape]:
    """Every way to satisfy all of `places`."""
    found: list[Shape] = []
    pending = [_extended(Shape(places[-1], ()), (), places)]
    for _ in range(2 * MAX_VARIANTS):
        shape, unions = pending.pop()
        if unions:
            pending += reversed(list(_choices(shape, unions)))
        else:
            found += _with_subtypes(shape)
        if not pending:
            return [shape for shape in found if shape.is_possible or shape.is_null] or found
        if len(found) + len(pending) > MAX_VARIANTS:
            break
    message = f"this schema has more than {MAX_VARIANTS:,} variants"
    raise places[-1].fault("spec-limit", message, "replace it with a simpler one")


_Partial = tuple[Shape, tuple[Place, ...]]


def _extended(shape: Shape, unions: tuple[Place, ...], places: Sequence[Place]) -> _Partial:
    """Adds `places` with their `$ref` and `allOf`, and collects their `oneOf` and `anyOf`."""
    parts = {part.place: part for part in shape.parts}
    pending = list(reversed(places))
    while pending:
        place = pending.pop()
        if place in parts:
            continue
        parts[place] = read_part(place)
        unions += tuple(place[key] for key in ("oneOf", "anyOf") if place.get(key))
        if place.get("allOf"):
            pending += reversed(place["allOf"].items())
        if _has(place, "$ref"):
            pending.append(_target(place))
    return Shape(shape.place, tuple(parts.values()), shape.tags), unions


def _with_subtypes(shape: Shape) -> list[Shape]:
    """A parent with a discriminator and no `oneOf` stands for the schemas that extend it."""
    parents = [part.place for part in shape.parts if is_parent(part.place)]
    if not parents:
        return [shape]
    parent, choices = parents[0], []
    named = unwrapped(shape.place)
    # A subtype holds its parent too, but is no longer a choice.
    if parent != named and parent.keys[:-2] != named.keys:
        return [shape]
    for child, tags in subtypes(parent, named):
        with suppress(UserError):  # A fault in one subtype must not stop the use of its parent.
            name = tag_property(parent)
            tag = ((name, child.made(name, {"enum": tags})),) if tags else ()
            choice, unions = _extended(Shape(child, shape.parts, shape.tags + tag), (), [child])
            choices += [] if unions else [choice]
    return choices or [shape]


def _target(place: Place) -> Place:
    if not place.is_reference:
        fix = "put it in quotes, since `#` starts a comment in YAML"
        raise place["$ref"].fault("spec-bad-ref", "this `$ref` is not text", fix)
    place.followed()  # Refuses a loop of nothing but references.
    return place.target()


def _choices(shape: Shape, unions: tuple[Place, ...]) -> Iterator[_Partial]:
    members = unions[0].items()
    held = {part.place for part in shape.parts}
    if any(member.followed() in held for member in members):
        # A child that extends the parent which lists it: the choice is already made.
        yield shape, unions[1:]
        return
    owner = next(
        part.place for part in shape.parts if part.place[str(unions[0].keys[-1])] == unions[0]
    )
    for member in members:
        chosen = Shape(member, shape.parts, shape.tags + _tags(owner["discriminator"], member))
        yield _extended(chosen, unions[1:], [member])


def _tags(discriminator: Place, member: Place) -> tuple[tuple[str, Place], ...]:
    name, mapping = discriminator.text("propertyName"), discriminator.get("mapping")
    if not (name and isinstance(mapping, dict) and member.is_reference):
        return ()
    reference = member.value["$ref"]
    values = [tag for tag, to in mapping.items() if to in (reference, reference.rpartition("/")[2])]
    return ((name, member.made(name, {"enum": values})),) if values else ()


def unwrapped(place: Place) -> Place:
    """The schema that `place` only refers to, describes or makes nullable."""
    seen = set()
    while place not in seen and not any(_has(place, key) for key in _STRUCTURE):
        seen.add(place)
        inner = [place.target()] if place.is_reference else []
        for key in _COMBINERS:
            inner += filter(_says_something, place[key].items() if place.get(key) else ())
        if len(inner) != 1:
            break
        place = inner[0]
    return place


def _says_something(place: Place) -> bool:
    keys = ("$ref", "type", *_STRUCTURE, *_COMBINERS)
    return place.get("type") != "null" and any(_has(place, key) for key in keys)
