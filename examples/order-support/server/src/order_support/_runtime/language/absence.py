"""Reads from values that may be absent. An error names the expression that had no value."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, TypeVar, overload

import msgspec

from ..core.errors import ToolError, bad_data
from .blame import Source
from .blame import unusable as unusable
from .records import Record, read_as
from .values import Null, Shape, to_json

T = TypeVar("T")
Path = Sequence[str | int | None]


def given(value: T | None) -> T:
    """A value that an earlier test has shown to be there."""
    assert value is not None
    return value


def need(value: T | None, source: str) -> T:
    if value is None or (isinstance(value, Record) and not value):
        raise bad_data(f"The API sent no value for `{source}`.")
    return value


def need_each(values: Iterable[T | None], source: str) -> list[T]:
    return [need(value, source) for value in values]


def need_within(value: T, path: Path, source: str) -> T:
    """Check a part of a value that is compared whole. In `path`, None stands for every item."""
    parts: list[Any] = [value]
    for step in path:
        owners = [part for part in parts if part is not None and not isinstance(part, Null)]
        if step is None:
            parts = [item for o in owners for item in (o.values() if isinstance(o, dict) else o)]
        else:
            parts = [getattr(o, step) if isinstance(step, str) else o[step] for o in owners]
    need_each(parts, source)
    return value


def given_only(items: Mapping[Any, object] | Sequence[object], or_none: bool = False) -> Any:
    """Leave out the items that are None. With `or_none`, a list that this empties is None."""
    if isinstance(items, Mapping):
        return {key: item for key, item in items.items() if item is not None}
    kept = [item for item in items if item is not None]
    return None if or_none and items and not kept else kept


def as_list(value: object, kind: type[T], source: str) -> T:
    """A field that holds a list, or one item in its place."""
    items = value if value is None or isinstance(value, list) else [value]
    return read_as(kind, items, f"`{source}`")  # type: ignore[no-any-return]


def has_value(value: object) -> bool:
    """Truth, except that 0 is a value."""
    return bool(value) or type(value) in (int, Decimal)


def either(value: Any, default: object) -> Any:
    return value if has_value(value) else default


def or_else(value: T | None, default: T) -> T:
    return default if value is None else value


def checked(value: object, kind: type[T], source: str) -> T:
    """Read a value that has no schema as `kind`."""
    try:
        return need(read_as(kind, to_json(value), f"`{source}`"), source)  # type: ignore[no-any-return]
    except ToolError:
        if isinstance(source, Source):
            raise unusable(source, "is not of the type that is needed") from None
        raise


def id_of(expandable: Record) -> str | None:
    """The id, whether the API sent it alone or within its object."""
    raw = to_json(expandable)
    found: str | None = read_as(str, raw.get("id") if isinstance(raw, dict) else raw, "an id")
    return found


def from_hook(value: object, kind: type[T], source: str) -> T | None:
    return None if value is None else checked(value, kind, source)


def fields_of(value: object, source: str) -> Mapping[str, Any]:
    if isinstance(value, Shape):
        return dict(
            zip(value.__struct_encode_fields__, msgspec.structs.astuple(value), strict=True)
        )
    fields = to_json(value) if isinstance(value, Record) else value
    if fields is not None and not isinstance(fields, Mapping):
        raise unusable(source, "is not an object")
    return fields or {}


@overload
def lookup(owner: Mapping[Any, T], key: object, source: str) -> T: ...
@overload
def lookup(owner: object, key: object, source: str) -> Any: ...
def lookup(owner: Any, key: Any, source: str) -> Any:
    if owner is None:
        return None
    if isinstance(owner, (list, tuple)) and type(key) is int:
        return at(owner, key, source)
    fields = fields_of(owner, source) if isinstance(owner, (Mapping, Record, Shape)) else {}
    if key not in fields:
        raise bad_data(f"The API sent nothing for `{source}`.")
    return fields[key]


@overload
def need_key(owner: Mapping[Any, T | None], key: object, source: str) -> T: ...
@overload
def need_key(owner: object, key: object, source: str) -> Any: ...
def need_key(owner: Any, key: Any, source: str) -> Any:
    """Like `lookup`, but a null fails too."""
    return need(lookup(owner, key, source), source)


@overload
def peek(owner: Mapping[Any, T], key: object) -> T | None: ...
@overload
def peek(owner: object, key: object) -> Any: ...
def peek(owner: Any, key: Any) -> Any:
    """Like `lookup`, but what is not there is None."""
    if isinstance(owner, Mapping):
        return None if key is None else owner.get(key)
    try:
        return lookup(owner, key, "")
    except ToolError:
        return None


def at(items: Sequence[T], index: int, source: str) -> T:
    if not -len(items) <= index < len(items):
        raise unusable(source, f"does not exist: there are {len(items)} items")
    return items[index]


def nonempty(items: list[T], source: str) -> list[T]:
    if items:
        return items
    if isinstance(source, Source):
        raise unusable(source, "is empty")
    # An empty list is a sound reply, and a filter may have emptied it.
    message = f"`{source}` is empty, so it has no least or greatest item."
    raise ToolError(
        "UPSTREAM_DATA", message, next="Tell the user that there is nothing to compare."
    )


def not_blank(value: T, parameter: str) -> T:
    """To most APIs an empty filter is no filter, so a search for nothing would list everything."""
    if _has_blank(value):
        raise bad_data(f"There is nothing to search for: the value for `{parameter}` is empty.")
    return value


def _has_blank(value: object) -> bool:
    if isinstance(value, Record):
        value = to_json(value)
    if isinstance(value, (Mapping, Shape)):
        value = list(fields_of(value, "").values())
    if isinstance(value, (list, tuple)):
        return not value or any(map(_has_blank, value))
    return isinstance(value, str) and not value.strip()


def size_of(value: object, source: str) -> int:
    return len(value if isinstance(value, (str, list, tuple)) else fields_of(value, source))


def holds(owner: object, member: object, source: str) -> bool:
    if isinstance(owner, str):
        return checked(member, str, source) in owner
    return member in (owner if isinstance(owner, (list, tuple)) else list(fields_of(owner, source)))
