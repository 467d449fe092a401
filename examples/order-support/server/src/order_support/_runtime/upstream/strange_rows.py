"""Lists whose rows are not the records that the spec describes."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from .described import Described, outline, path_text
from .lookalikes import IF_SUCCESS, WEAK_KEYS
from .reply import Reply, unreadable
from .verdicts import is_error, signs_of_failure


def refuse_strange_rows(reply: Reply[Any], spec: Described, in_use: Iterable[str]) -> None:
    """Rows with none of their declared fields would pass no filter, and so count as none."""
    if spec.within and (keys := spec.doubtful(in_use, reply.response.content)):
        _refuse_strange(reply.described, spec, keys, ())


def _refuse_strange(body: Any, spec: Described, keys: Iterable[str], path: Sequence[str]) -> None:
    for key in keys if isinstance(body, dict) else ():
        value, inner = body.get(key), spec.within[key]
        # A value of another type is found out where it is read.
        if isinstance(value, dict if inner.fields else list) and not inner.recognises(value):
            where = path_text([*path, key])
            raise unreadable(f"{outline(value)} at `{where}`, in place of what its spec describes")
        _refuse_strange(value, inner, inner.within, [*path, key])


def refuse_failed_rows(reply: Reply[Any], spec: Described, in_use: Collection[str]) -> None:
    """An id and an error, in place of a row that the API could not load, would count as a row."""
    if not (spec.row_fields or spec.within) or not reply.mentions_error:
        return
    for row, declared in _rows(reply.described, spec, in_use):
        is_bare = declared.intersection(row) <= WEAK_KEYS and not declared <= WEAK_KEYS
        if is_bare and any(is_error(key) and key not in declared for key in signs_of_failure(row)):
            raise unreadable(f"an error in place of one of its rows: {outline(row)}", IF_SUCCESS)


def _rows(
    body: Any, spec: Described, keys: Collection[str]
) -> Iterator[tuple[dict[str, Any], frozenset[str]]]:
    """Each row of the reply, or under one of its `keys`, with the fields that it should have."""
    if isinstance(body, list) and spec.row_fields:
        yield from ((row, spec.row_fields) for row in body if isinstance(row, dict))
    elif isinstance(body, dict):
        for key, inner in spec.within.items():
            if key in keys:
                yield from _rows(body.get(key), inner, inner.within)
