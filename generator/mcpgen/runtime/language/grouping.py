"""Grouping lists, merging maps and matching globs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any, TypeVar

from .functions import hashable

T = TypeVar("T")
K = TypeVar("K")


def grouped(
    items: Iterable[T], key: Callable[[T], K], by: Callable[[K], object] | None = None
) -> list[tuple[K, list[T]]]:
    """Each key with its items, in order of first appearance. `by` gives what tells keys apart."""
    groups: dict[object, tuple[K, list[T]]] = {}
    for item in items:
        value = key(item)
        groups.setdefault(hashable(by(value) if by else value), (value, []))[1].append(item)
    return list(groups.values())


def merged(*maps: Mapping[Any, Any] | None) -> dict[Any, Any]:
    return {key: value for entries in maps if entries for key, value in entries.items()}


def glob_match(text: str, pattern: str) -> bool:
    return fnmatchcase(text, pattern)
