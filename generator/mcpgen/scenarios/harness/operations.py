"""An operation as the stand-in knows it, and the replies that it makes for one."""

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
            stated = _with(None, listing.items, stated)
        body = _filled(stated, self.sample)
        items = _at(body, listing.items)
        if sliced or not isinstance(items, list):
            return body, {}
        if listing.total and _at(stated, listing.total) is None:
            body = _with(body, listing.total, len(items))
        headers = {listing.total_header: str(len(items))} if listing.total_header else {}
        return _with(body, listing.items, listing.page_of(items, request)), headers


def _filled(stated: Any, sample: Any) -> Any:
    if isinstance(stated, dict) and isinstance(sample, dict):
        return sample | {key: _filled(value, sample.get(key)) for key, value in stated.items()}
    if isinstance(stated, list) and isinstance(sample, list) and sample:
        return [_filled(item, sample[0]) for item in stated]
    return stated


def _at(value: Any, path: list[str]) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _with(value: Any, path: list[str], inner: Any) -> Any:
    if not path:
        return inner
    fields = value if isinstance(value, dict) else {}
    return fields | {path[0]: _with(fields.get(path[0]), path[1:], inner)}
