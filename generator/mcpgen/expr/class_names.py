"""The names of an API's record classes.

They appear in tool files. So each comes from where its schema is written, and never from which
other schemas are in use or from the order in which they are reached.
"""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from ..spec import Schema, Spec
from ..spec.documents import Document, Place
from ..spec.positions import Keys
from ..spec.shapes import unwrapped
from ..text.words import singular
from .names import pascal

# The fields, lists and maps that lead from a named schema or a reply down to one with no name.
Way = tuple[str, ...]

_STEPS: dict[object, str] = {"items": "[]", "additionalProperties": "{}"}
_COMBINERS = ("allOf", "oneOf", "anyOf")
_KEYWORDS = ("properties", *_STEPS, *_COMBINERS)
_NAMED = (("components", "schemas"), ("definitions",), ("$defs",))
_LONGEST = 72
_DEEPEST = 40


class ClassNames:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self._namesakes = Counter(map(_short, spec.schema_names))
        self._outlines: dict[Document, _Outline] = {}

    def name(self, schema: Schema) -> str:
        name = self._in_full(schema)
        if len(name) <= _LONGEST:
            return name
        return f"{name[: _LONGEST // 2]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"

    def for_declared(self, name: str) -> str:
        if self._namesakes[_short(name)] <= 1:
            return _short(name)
        alike = [other for other in self.spec.schema_names if pascal(other) == pascal(name)]
        return _numbered(pascal(name), alike, name)

    def for_inline(self, name: str) -> str:
        """`name` is made from the place of a schema that has none. A declared name comes first."""
        return name + "Object" * (name in self._namesakes)

    def _in_full(self, schema: Schema) -> str:
        # Unions of the same members are one class, however many names the spec has for them.
        union = self.spec.union_names.get(schema.identity) if schema.variants else None
        if declared := union or schema.name:
            return self.for_declared(declared)
        if schema.variants:
            # A choice between the same schemas is one class wherever it is written, unless a
            # member is written out there, as in "an id or a customer".
            unnamed = [variant for variant in schema.variants if not variant.name]
            is_own = unnamed and all(map(_is_member, unnamed))
            return "Or".join(sorted({*map(self._in_full, unnamed if is_own else schema.variants)}))
        shape = schema.shapes[0]
        start = unwrapped(shape.place)
        parts = [part.place for part in shape.parts if part.place in shape.identity]
        # The same goes for a schema that is made of several parts.
        own = [p for p in parts if _way(p.keys) or p.keys[: len(start.keys)] == start.keys]
        return "And".join(sorted({*map(self._at, own or parts or [start])}))

    def _at(self, place: Place) -> str:
        if place.document not in self._outlines:
            self._outlines[place.document] = _Outline(place.document, self)
        return self._outlines[place.document].name(place.keys)


class _Outline:
    """A document as it is written. Its roots are the named schemas and the replies."""

    def __init__(self, document: Document, names: ClassNames) -> None:
        self._document, self._names = document, names
        self._objects: dict[Keys, dict[str, dict[Way, None]]] = {}

    def name(self, keys: Keys) -> str:
        """Of several places that spell the same name, the later ones get a number."""
        root = next((keys[:n] for n in (2, 3, 4) if keys[:n] in self._roots), None)
        if root is None:
            # A file of schemas, or of one.
            end = next((n for n, key in enumerate(keys) if key in _KEYWORDS), len(keys))
            stem = " ".join(map(str, keys[:end])) or PurePosixPath(self._document.name).stem
            return self._spelt(pascal(stem), _way(keys[end:]))
        way = _way(keys[len(root) :])
        name = self._spelt(self._roots[root], way)
        rivals = [
            (other, found)
            for end in range(len(name), 0, -1)
            for other in self._roots_by_name.get(name[:end], ())
            for found in self._objects_in(other).get(name, ())
        ]
        return _numbered(name, rivals, (root, way))

    def _spelt(self, name: str, way: Way) -> str:
        for step in way:
            name = singular(name) if step == "[]" else name + pascal(step)
        return self._names.for_inline(name) if way else name

    def _value(self, keys: Keys) -> Any:
        value = self._document.data
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, dict) else {}

    @cached_property
    def _roots(self) -> dict[Keys, str]:
        names = self._names
        roots: dict[Keys, str] = {
            (*at, name): names.for_declared(name) for at in _NAMED for name in self._value(at)
        }
        replies: dict[Keys, str] = {
            (*at, name): name
            for at in (("components", "responses"), ("responses",))
            for name in self._value(at)
        }
        for at in filter(self._value, (("paths",), ("x-ms-paths",))):
            replies |= {
                (*at, o.path, o.method.lower(), "responses"): o.id for o in names.spec.index
            }
        return roots | {
            at: names.for_inline(pascal(name) + "Reply") for at, name in replies.items()
        }

    @cached_property
    def _roots_by_name(self) -> dict[str, list[Keys]]:
        """By what the names of their objects start with."""
        found: dict[str, list[Keys]] = {}
        for root, name in self._roots.items():
            is_list = name.endswith("s") and "items" in self._value(root)
            found.setdefault(singular(name) if is_list else name, []).append(root)
        return found

    def _objects_in(self, root: Keys) -> dict[str, dict[Way, None]]:
        """The ways to the objects that are written out under a root, by the name that each spells."""
        if root not in self._objects:
            found = self._objects[root] = {}
            for way in _ways_to_objects(self._value(root), ()):
                found.setdefault(self._spelt(self._roots[root], way), {})[way] = None
        return self._objects[root]


def _way(keys: Keys) -> Way:
    steps, rest = [], iter(keys)
    for key in rest:
        if key == "properties":
            steps.append(f".{next(rest, '')}")
        elif key in _STEPS:
            steps.append(_STEPS[key])
    return tuple(steps)


def _ways_to_objects(value: Any, keys: Keys) -> Iterator[Way]:
    """No `$ref` is followed: what it leads to has a place of its own."""
    if not isinstance(value, dict) or len(keys) > _DEEPEST:
        return
    if any(key in value for key in ("properties", *_COMBINERS)):
        yield _way(keys)
    for key, inner in value.items():
        if key == "properties" and isinstance(inner, dict):
            for name, field in inner.items():
                yield from _ways_to_objects(field, (*keys, key, name))
        elif key in _COMBINERS and isinstance(inner, list):
            for member in inner:
                yield from _ways_to_objects(member, keys)
        elif key not in ("example", "examples", "headers"):
            yield from _ways_to_objects(inner, (*keys, key))


def _is_member(variant: Schema) -> bool:
    return any(key in variant.shapes[0].place.keys[-2:-1] for key in _COMBINERS)


def _numbered(name: str, rivals: list[Any], own: object) -> str:
    """No other name has an underscore, so the number cannot make it another's."""
    number = rivals.index(own) + 1 if own in rivals else 1
    return name if number == 1 else f"{name}_{number}"


def _short(name: str) -> str:
    """`Container` for `io.k8s.api.core.v1.Container`."""
    last = name.rpartition(".")[2]
    return pascal(last if last[:1].isupper() else name) or "Object"
