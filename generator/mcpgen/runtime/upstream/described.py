"""Tells the reply that a spec describes from anything else that arrives with a 2xx."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_OPENING = re.compile(rb"\s*(\[\s*)?\{")
_COLON = re.compile(rb"\s*:")
# A key with no escapes, and its value if that is a scalar and another member follows.
_MEMBER = re.compile(rb'\s*"([ !#-\[\]-~]*)"\s*:(\s*(?:"[^"\\]{0,400}"|[\w.+-]{1,40})\s*,)?')
_MOST_KEYS_SKIPPED = 10
_MOST_KEYS_SHOWN = 10
_LONGEST_KEY_SHOWN = 40

# Field names, as a list or separated by spaces.
FieldNames = Sequence[str] | None


class Described:
    """The top of a reply's schema: the `fields` of an object, or those of a list's `items`.

    `required` counts those that the spec requires. `within` describes, by their keys, the lists
    that the object wraps and the objects on the way to them.
    """

    def __init__(
        self,
        fields: FieldNames = None,
        *,
        items: FieldNames = None,
        within: Mapping[str, Described] | None = None,
        required: int = 0,
        nullable: bool = False,
        or_scalar: bool = False,
    ) -> None:
        # None: the reply is never of this kind. Empty: it is, and its fields are not declared.
        self._fields = _name_set(fields)
        self._items = _name_set(items)
        self.required = required
        self._nullable = nullable
        self._or_scalar = or_scalar
        self.within = within or {}

    @property
    def fields(self) -> frozenset[str]:
        return self._fields or frozenset()

    @property
    def row_fields(self) -> frozenset[str]:
        return self._items or frozenset()

    def starts_as_declared(self, content: bytes, start: int = 0) -> bool:
        """A shortcut that recognises most replies by their first keys, without parsing them."""
        opening = _OPENING.match(content, start)
        declared = opening and (self._items if opening[1] else self._fields)
        if not (opening and declared):
            return False
        position = opening.end()
        for _ in range(_MOST_KEYS_SKIPPED):
            member = _MEMBER.match(content, position)
            if member and member[1].decode() in declared:
                return True
            if not (member and member[2]):
                break
            position = member.end()
        return False

    def _wraps_as_declared(self, key: str, content: bytes, start: int = 0) -> bool:
        """As `starts_as_declared`, from one of the keys of `within` down to the first row."""
        quoted, inner = f'"{key}"'.encode(), self.within[key]
        at = content.find(quoted, start)
        colon = _COLON.match(content, at + len(quoted)) if at >= 0 else None
        return (
            colon is not None
            and inner.starts_as_declared(content, colon.end())
            and not inner.doubtful(inner.within, content, colon.end())
        )

    def doubtful(self, keys: Iterable[str], content: bytes, start: int = 0) -> list[str]:
        """Those of the keys that lead to rows which cannot be recognised without parsing."""
        wrapping = filter(self.within.__contains__, keys)
        return [key for key in wrapping if not self._wraps_as_declared(key, content, start)]

    def recognises(self, value: Any) -> bool:
        if value is None:
            # Go writes an empty list as null.
            return self._nullable or self._items is not None
        if isinstance(value, list) and self._items is not None:
            rows = [row for row in value if isinstance(row, dict)]
            return not rows or any(self._fits(row, self._items) for row in rows)
        # PHP writes an empty object as [].
        if isinstance(value, dict) or value == []:
            return self._fields is not None and self._fits(value or {}, self._fields)
        return self._or_scalar and not isinstance(value, list)

    def _fits(self, value: dict[str, Any], declared: frozenset[str]) -> bool:
        if not value:
            return not self.required
        return not declared or not declared.isdisjoint(value)

    def envelope_key(self, value: Any) -> str | None:
        """The key of `value` under which the declared fields are, if they are one level down."""
        entries = value.items() if isinstance(value, dict) else ()
        return next((key for key, inner in entries if self.is_found_in(inner)), None)

    def is_found_in(self, value: Any) -> bool:
        return bool(value) and isinstance(value, dict | list) and self.recognises(value)


def split_names(names: Sequence[str]) -> list[str]:
    return names.split() if isinstance(names, str) else list(names)


def _name_set(names: FieldNames) -> frozenset[str] | None:
    return None if names is None else frozenset(split_names(names))


def outline(value: Any) -> str:
    """What came, by its keys alone: its values may be anything."""
    if isinstance(value, list):
        row = next((row for row in value if isinstance(row, dict) and row), None)
        return f"a list of objects with {_keys(row)}" if row else "a list"
    if isinstance(value, dict):
        return f"an object with {_keys(value)}" if value else "an empty object"
    kinds = {type(None): "`null`", str: "a text", bool: "true or false"}
    return kinds.get(type(value), "a number")


def _keys(value: dict[str, Any]) -> str:
    shown = [f"`{_printable(key)}`" for key in list(value)[:_MOST_KEYS_SHOWN]]
    more = f" and {len(value) - len(shown):,} more" if len(value) > len(shown) else ""
    return f"the key{'s' * (len(value) > 1)} {', '.join(shown)}{more}"


def _printable(key: str) -> str:
    return "".join(c if c.isprintable() and c != "`" else "?" for c in key[:_LONGEST_KEY_SHOWN])


def path_text(keys: Sequence[str]) -> str:
    """As `unwrap` is written in actions.yaml."""
    steps = (f".{k}" if k.isidentifier() else f"[{k!r}]" for k in map(_printable, keys))
    return "body" + "".join(steps)
