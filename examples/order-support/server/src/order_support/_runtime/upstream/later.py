"""Arguments of a write that come from the reply to an earlier one."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast

from ..values import encode_json, to_json

T = TypeVar("T")


class Pending(str):
    """What stands for a value that is not known yet, when a write is shown."""


@dataclass(frozen=True)
class Later:
    compute: Callable[[], Any]
    source: str
    known: Mapping[str, Any] | None

    def shown(self) -> Pending:
        known = f", where {encode_json(to_json(self.known)).decode()}" if self.known else ""
        return Pending(f"<{' '.join(self.source.split())}{known}>")


def later(compute: Callable[[], T], source: str, known: Mapping[str, Any] | None = None) -> T:
    """A placeholder that is computed when its write is sent."""
    return cast(T, Later(compute, source, known))


def with_fields(body: object, fields: Mapping[str, object]) -> object:
    """A whole body, with the API's own `fields` wherever it has none of that name."""
    if isinstance(body, Later):
        return replace(body, compute=lambda: with_fields(body.compute(), fields))
    own = to_json(body, lambda leaf: leaf)
    return {**fields, **(own or {})} if own is None or isinstance(own, dict) else body
