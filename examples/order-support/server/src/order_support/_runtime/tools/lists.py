"""List tools: a page of rows within a byte budget, and a cursor to the rest."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Generic, Protocol, TypeVar, Unpack, overload

import msgspec

from ..core.context import Context
from ..core.errors import ToolError
from ..core.lanes import fairly
from ..language.steps import each
from ..language.values import Shape, encode_sorted, to_json
from ..store import STORE
from ..upstream import Call
from ..upstream.paging import MOST_EMPTY_PAGES, Pages
from ..upstream.rows import FieldPath
from ..upstream.signs import INCOMPLETE
from . import cursors
from .base import InputT, Invocation, Tool, ToolKeys
from .outputs import schema_of
from .results import converted, size_of
from .scan import Bookmark, RowPlace, Scan

T = TypeVar("T")
RowT = TypeVar("RowT", bound=Shape)
Source = Pages[T] | Call[Sequence[T]] | Sequence[T] | None

_SECONDS_TO_ANSWER = 10
_ITEMS_PER_TURN = 500
SHIFTED = "The list changed since the last page, so a row may be missing or repeated."

resumed_at: ContextVar[Bookmark | None] = ContextVar("bookmark")
_decode_cursor = msgspec.msgpack.Decoder(tuple[int, Bookmark]).decode


class Listing(Protocol):
    """What a list's function returns: the items of one result, which the byte budget may cut."""

    @property
    def items(self) -> Sequence[Any]: ...
    @property
    def fields(self) -> Shape | None: ...
    @property
    def has_more(self) -> bool: ...
    def remarks(self) -> dict[str, Any]: ...
    def end_at(self, count: int) -> None: ...
    def bookmark(self) -> Bookmark: ...


@dataclass
class Page(Generic[RowT]):
    scan: Scan[Any]
    items: list[RowT] = field(default_factory=list)
    # Where each row came from, since the byte budget may end the page at any of them.
    places: list[RowPlace[Any]] = field(default_factory=list)
    rest: RowPlace[Any] | None = None
    message: str | None = None
    # The rows of the whole list, where they are known and were asked for.
    matched: int | None = None
    fields: Shape | None = None

    @property
    def total(self) -> int | None:
        """The API's count, before any filter."""
        return self.scan.total

    def beside(self, fields: Shape) -> Page[RowT]:
        return replace(self, fields=fields)

    @property
    def has_more(self) -> bool:
        return self.rest is not None

    def remarks(self) -> dict[str, Any]:
        found = {"matched": self.matched, "message": self.message}
        return {name: value for name, value in found.items() if value is not None}

    def bookmark(self) -> Bookmark:
        assert self.rest
        return self.scan.bookmark(self.rest)

    def end_at(self, count: int) -> None:
        if count < len(self.items):
            self.rest = self.places[count]
            del self.items[count:], self.places[count:]


@overload
async def page_of(
    ctx: Context,
    source: Source[T],
    row: Callable[[T], Awaitable[RowT | None]],
    *,
    keep: Callable[[T], object] | None = None,
    limit: int = 20,
    empty: str | None = None,
    key: Sequence[FieldPath] | None = None,
) -> Page[RowT]: ...
@overload
async def page_of(
    ctx: Context,
    source: Source[T],
    row: Callable[[T], RowT | None],
    *,
    keep: Callable[[T], object] | None = None,
    limit: int = 20,
    empty: str | None = None,
    key: Sequence[FieldPath] | None = None,
) -> Page[RowT]: ...
async def page_of(
    ctx: Context,
    source: Source[Any],
    row: Callable[[Any], Any],
    *,
    keep: Callable[[Any], object] | None = None,
    limit: int = 20,
    empty: str | None = None,
    key: Sequence[FieldPath] | None = None,
) -> Page[Any]:
    """The next `limit` rows after this call's cursor. A `row` of None is dropped.

    `key` names the fields that tell apart the items of a source that is not paged.
    """
    limit = max(limit, 1)
    items = await source if isinstance(source, Call) else source
    # One item more than the rows shows whether there is another page.
    scan = Scan(() if items is None else items, None if keep else limit + 1, key)
    resumed = resumed_at.get()
    await scan.start(resumed)
    if scan.lost_place:
        ctx.warnings.append(SHIFTED)
    search = _Search(ctx, scan, keep, items.most if isinstance(items, Pages) else None)
    page: Page[Any] = Page(scan)
    while len(page.items) < limit and (batch := await search.take(limit)):
        for place, made in zip(batch, await _rows(row, batch), strict=True):
            if made is not None:
                page.items.append(made)
                page.places.append(place)
    if len(page.items) == limit:
        await search.look_ahead()
    await scan.confirm()
    page.rest = None if scan.ended else scan.place
    if scan.repeated:
        ctx.warnings.append(f"A row may be repeated or missing: the API sent {scan.repeated}.")
    if scan.shortfall:
        ctx.warnings.append(f"{INCOMPLETE}: the API sent {scan.shortfall}.")
    if page.rest and len(page.items) < limit:
        page.message = (
            f"The search is not finished: it stopped after {search.examined:,} items. "
            "Pass `next_cursor` to go on."
        )
    elif not page.items and any(warning.startswith(INCOMPLETE) for warning in ctx.warnings):
        page.message = (
            "Only part of the list could be searched, so there may be matches in the rest."
        )
    elif not page.items:
        page.message = "There are no more matches." if resumed else empty or "Nothing matches."
    page.end_at(limit)
    return page


async def _rows(row: Callable[[Any], Any], places: Sequence[RowPlace[Any]]) -> list[Any]:
    rows = [row(place.page.items[place.offset]) for place in places]
    return await each(lambda made: made, rows) if inspect.isawaitable(rows[0]) else rows


class _Search(Generic[T]):
    """The items that pass the filter, until the scan has gone as far as one call may."""

    def __init__(
        self, ctx: Context, scan: Scan[T], keep: Callable[[T], object] | None, most: int | None
    ) -> None:
        self._ctx = ctx
        self._scan = scan
        self._keep = keep
        self._most = most
        self._empty_pages = 0
        self.examined = 0

    def _passes(self) -> bool:
        return self._keep is None or bool(self._keep(self._scan.peek()))

    def _out_of_time(self) -> bool:
        end = self._ctx.deadline - self._scan.seconds_to_confirm
        left = end - asyncio.get_running_loop().time()
        return (
            left < min(_SECONDS_TO_ANSWER, self._ctx.seconds / 4)
            and self.examined + self._empty_pages > 0
        )

    async def take(self, count: int) -> list[RowPlace[T]]:
        scan = self._scan
        found: list[RowPlace[T]] = []
        if self._out_of_time():
            return found
        while len(found) < count and not scan.ended:
            if not scan.buffered:
                if self._out_of_time() or self._empty_pages >= MOST_EMPTY_PAGES:
                    break
                await scan.read_next_page()
                self._empty_pages += not scan.buffered
                continue
            if self._most is not None and self.examined >= self._most:
                break
            if self._passes():
                found.append(scan.place)
            await self._advance()
        return found

    async def _advance(self) -> None:
        self._scan.advance()
        self.examined += 1
        if self.examined % _ITEMS_PER_TURN == 0:
            await asyncio.sleep(0)

    async def look_ahead(self) -> None:
        """Find out, with one request at most, whether the page just filled is the last."""
        scan = self._scan
        await self._skip_rejected()
        if not scan.buffered and not scan.ended and not self._out_of_time():
            await scan.read_next_page()
            await self._skip_rejected()

    async def _skip_rejected(self) -> None:
        # An item that the filter cannot read fails the call that asks for it, not this one.
        with suppress(ToolError):
            while self._scan.buffered and not self._passes():
                await self._advance()


class ListTool(Tool[InputT], Generic[InputT, RowT]):
    plugins = (STORE,)
    default_max_bytes = 4_000

    def __init__(
        self,
        run: Callable[[Context, InputT], Awaitable[Listing]],
        *,
        name: str,
        description: str,
        input: type[InputT],
        row: type[RowT],
        beside: type[Shape] | None = None,
        **keys: Unpack[ToolKeys],
    ) -> None:
        hint = "`next_cursor` from the previous page; keep the other arguments the same."
        self.extra_inputs = {**self.extra_inputs, "cursor": {"type": "string", "description": hint}}
        super().__init__(name=name, description=description, input=input, **keys)
        self._run = run
        self._row = row
        self._beside = beside or Shape

    def result_schema(self) -> Mapping[str, Any]:
        beside = schema_of(self._beside)
        # No field of a row is required, since the byte budget may cut a lone, large one.
        row = {"type": "object", "properties": schema_of(self._row)["properties"]}
        properties = {
            "items": {"type": "array", "items": row},
            "next_cursor": {"anyOf": [{"type": "string"}, {"type": "null"}]},
            "message": {"type": "string"},
            **beside["properties"],
        }
        return {"properties": properties, "required": ["items", "next_cursor", *beside["required"]]}

    async def call(self, ctx: Context, invocation: Invocation[InputT]) -> dict[str, Any]:
        extra = dict(invocation.extra)
        cursor = extra.pop("cursor", None)
        binding = encode_sorted([ctx.scope, self.name, invocation.arguments | extra])
        resumed_at.set(await _open(ctx, cursor, binding) if cursor else None)
        page = await fairly(self._run(ctx, invocation.input))
        beside = to_json(page.fields, lambda file: file) or {}
        count = None
        # What is said about a page can change when it is cut.
        while count != len(page.items):
            count, items = len(page.items), converted(page.items)
            result = {"items": items, "next_cursor": None, **page.remarks(), **beside}
            self._fit(page, result | {"warnings": ctx.warnings} if ctx.warnings else result)
        if page.has_more:
            content = (int(ctx.now.timestamp()), page.bookmark())
            result["next_cursor"] = await cursors.seal(msgspec.msgpack.encode(content), binding)
        return result

    def _fit(self, page: Listing, result: dict[str, Any]) -> None:
        longest = {**result, "next_cursor": "x" * cursors.LENGTH}
        if size_of(longest if page.has_more else result) <= self.max_bytes:
            return
        room = self.max_bytes - size_of({**longest, "items": []}) + 1
        for count, row in enumerate(page.items):
            room -= size_of(row) + 1
            if room < 0:
                page.end_at(max(count, 1))
                return


async def _open(ctx: Context, cursor: str, binding: bytes) -> Bookmark:
    began, bookmark = _decode_cursor(await cursors.unseal(cursor, binding))
    if ctx.now.timestamp() - began > cursors.LIFETIME_SECONDS:
        raise cursors.expired()
    # A filter such as "quiet for 60 days" must select the same list on every page.
    ctx.now = datetime.fromtimestamp(began, UTC)
    return bookmark
