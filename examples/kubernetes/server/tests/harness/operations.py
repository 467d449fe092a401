"""The operations that the stand-in knows, and the replies that it makes for them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .requests import Request


@dataclass(frozen=True)
class Listing:
    """How a paged operation is read. `page`, `offset` and `size` are places such as `query.page`."""

    items: list[str] = field(default_factory=list)
    total: list[str] = field(default_factory=list)
    total_header: str | None = None
    page: str | None = None
    first: int = 1
    offset: str | None = None
    size: str | None = None

    def page_of(self, items: list[Any], request: Request) -> list[Any]:
        if not self.page and not self.offset:
            return items
        size = request.number(self.size, len(items))
        pages_before = request.number(self.page, self.first) - self.first
        start = request.number(self.offset, pages_before * size)
        return items[start : start + size]


@dataclass(frozen=True)
class Operation:
    name: str
    api: str
    method: str
    path: str
    # A reply made from the spec. It supplies whatever a scenario does not state.
    sample: Any = None
    media_type: str | None = "application/json"
    listing: Listing | None = None
    writes: bool = False
    # Header and cookie parameters: other headers belong to HTTP, and are not arguments.
    declared: list[str] = field(default_factory=list)
    # Arguments that no scenario states: credentials, idempotency keys and API-wide values.
    implied: list[str] = field(default_factory=list)

    def reply(self, stated: Any, request: Request, *, sliced: bool) -> tuple[Any, dict[str, str]]:
        """The body and headers. `sliced` says that the stated items are just the page asked for."""
        listing = self.listing
        if listing is None:
            return _filled(stated, self.sample), {}
        if isinstance(stated, list):
            stated = with_value(None, listing.items, stated)
        body = _filled(stated, self.sample)
        items = value_at(body, listing.items)
        if sliced or not isinstance(items, list):
            return body, {}
        if listing.total and value_at(stated, listing.total) is None:
            body = with_value(body, listing.total, len(items))
        headers = {listing.total_header: str(len(items))} if listing.total_header else {}
        return with_value(body, listing.items, listing.page_of(items, request)), headers


@dataclass(frozen=True)
class Write:
    operation: str
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Stage:
    """What the server needs in order to start, and the operations that it calls."""

    # Of the server's own environment variables.
    prefix: str
    # Each API's name, with the prefix of its variables.
    apis: dict[str, str]
    operations: list[Operation]
    # Roles, settings and made-up credentials.
    env: dict[str, str] = field(default_factory=dict)
    timezone: str = "UTC"


def _filled(stated: Any, sample: Any) -> Any:
    if isinstance(stated, dict) and isinstance(sample, dict):
        return sample | {key: _filled(value, sample.get(key)) for key, value in stated.items()}
    if isinstance(stated, list) and isinstance(sample, list) and sample:
        return [_filled(item, sample[0]) for item in stated]
    return stated


def value_at(value: Any, path: list[str]) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def with_value(value: Any, path: list[str], inner: Any) -> Any:
    if not path:
        return inner
    fields = value if isinstance(value, dict) else {}
    return fields | {path[0]: with_value(fields.get(path[0]), path[1:], inner)}
