"""Going through a list one item at a time, and finding the place again in a later call."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

import msgspec

from ..upstream.page import ApiPage
from ..upstream.page_reader import PageReader
from ..upstream.paging import Pages
from ..upstream.positions import ByOffset, Position
from ..upstream.rows import FieldPath, field_at, fingerprint
from .cursors import bad_cursor

T = TypeVar("T")

_MOST_PAGES_SEARCHED = 5


class Bookmark(msgspec.Struct, array_like=True, frozen=True):
    """With no `at`, `rows_before` are to be read again from the top, and passed over."""

    at: int | str | None
    rows_before: int
    index: int
    page_size: int | None
    # Short fingerprints of the next item and the one before, in case the list shifts meanwhile.
    item: bytes
    previous: bytes


class Row(NamedTuple, Generic[T]):
    page: ApiPage[T]
    offset: int


class RowPlace(NamedTuple, Generic[T]):
    """The next item to be read. Past the end of a page, only the previous one is known."""

    page: ApiPage[T]
    offset: int
    previous: Row[T] | None


class Scan(Generic[T]):
    def __init__(
        self, source: Pages[T] | Sequence[T], wanted: int | None, key: Sequence[FieldPath] | None
    ) -> None:
        self._source = source
        self._wanted = wanted
        self._key = key
        self._reader = self._new_reader()
        self._page: ApiPage[T] = ApiPage(Position(), ())
        self._index = 0
        self._previous: Row[T] | None = None
        self.total: int | None = None
        # The list has shifted so far since the cursor was given that its row was not found.
        self.lost_place = False
        self.repeated: str | None = None
        # About how long `confirm` will take.
        self.seconds_to_confirm = 0.0

    @property
    def buffered(self) -> int:
        """The items that can be taken without another request."""
        return max(0, len(self._page.items) - self._index)

    @property
    def ended(self) -> bool:
        return not self.buffered and self._page.following is None

    @property
    def shortfall(self) -> str | None:
        """Why the end that was reached is not the end of the list."""
        return self._page.shortfall if self.ended else None

    @property
    def place(self) -> RowPlace[T]:
        if self._page.items or self._page.following is None:
            return RowPlace(self._page, self._index, self._previous)
        return RowPlace(ApiPage(self._page.following, ()), 0, None)

    def peek(self) -> T:
        return self._page.items[self._index]

    def advance(self) -> None:
        self._previous = Row(self._page, self._index)
        self._index += 1

    async def read_next_page(self) -> None:
        assert self._page.following
        began = time.monotonic()
        self._go(await self._read(self._page.following, self._reader), 0)
        if self._reader and self._reader.needs_confirming:
            self.seconds_to_confirm += time.monotonic() - began

    async def confirm(self) -> None:
        """Raises if a row may have slipped between the pages that were read."""
        if self._reader and self._reader.needs_confirming:
            await self._reader.confirm()

    def _go(self, page: ApiPage[T], index: int) -> None:
        self._page, self._index = page, index
        self.total = page.total if self.total is None else self.total
        self.repeated = self.repeated or page.repeated
        if 0 < index <= len(page.items):
            self._previous = Row(page, index - 1)

    async def _read(self, position: Position, reader: PageReader[T] | None) -> ApiPage[T]:
        source = self._source
        if not isinstance(source, Pages):
            return ApiPage(position, source, total=getattr(source, "total", None))
        assert reader
        page = await reader.read(position)
        if source.wanted is None or page.rows_so_far < source.wanted:
            return page
        return page.cut_at(source.wanted)

    def _mark(self, row: Row[T] | None) -> bytes:
        if row is None or not 0 <= row.offset < len(row.page.items):
            return b""
        page, offset = row
        if page.identities:
            return fingerprint(page.identities.mark(offset), 4)
        item = page.items[offset]
        return fingerprint(item if self._key is None else [field_at(item, k) for k in self._key], 4)

    def bookmark(self, place: RowPlace[T]) -> Bookmark:
        (at, rows, _), index = place.page.position, place.offset
        item = self._mark(Row(place.page, index))
        if self._reader and self._reader.is_scroll:
            # The scroll has moved on, so the next call opens a new one.
            at = None
        elif isinstance(self._source, Pages) and isinstance(self._source.style, ByOffset):
            # The next request starts at the row by which the place is recognised.
            back = 1 if index and not item else 0
            at, rows, index = rows + index - back, rows + index - back, back
        return Bookmark(at, rows, index, self._page_size, item, self._mark(place.previous))

    @property
    def _page_size(self) -> int | None:
        return self._reader.size if self._reader else None

    async def start(self, mark: Bookmark | None) -> None:
        if mark is None:
            self._go(await self._read(Position(), self._reader), 0)
            return
        if mark.page_size != self._page_size:
            raise bad_cursor("This tool has changed since it gave the cursor.")
        position = Position() if mark.at is None else Position(mark.at, mark.rows_before)
        page = await self._read(position, self._reader)
        while page.position.rows_before < mark.rows_before and page.following:
            page = await self._read(page.following, self._reader)
        index = mark.index + mark.rows_before - page.position.rows_before
        self._go(page, max(index, 0))
        known, index = (mark.item, index) if mark.item else (mark.previous, index - 1)
        if known and known != self._mark(Row(page, index)):
            await self._search(mark)

    async def _search(self, mark: Bookmark) -> None:
        """Items came or went since the last call, so look nearby for the two around the place."""
        rows = await self._nearby()
        marks = list(map(self._mark, rows))
        item, previous = (
            marks.index(m) if marks.count(m) == 1 else None for m in (mark.item, mark.previous)
        )
        if previous is not None and (item is None or previous < item):
            page, index = rows[previous].page, rows[previous].offset + 1
            # Rows between the two are new, or else one of the two has moved past them.
            self.lost_place = item not in (None, previous + 1)
        elif previous is None and item is not None:
            page, index = rows[item]
            # With the previous row out of reach, this one may have moved by itself.
            can_go_back = self._reader and self._reader.before(self._page)
            self.lost_place = mark.index == 0 and not can_go_back
        else:
            self.lost_place = True
            return
        self._reader = self._new_reader()
        self._go(await self._read(page.position, self._reader), index)

    def _new_reader(self) -> PageReader[T] | None:
        source = self._source
        return PageReader(source, self._wanted) if isinstance(source, Pages) else None

    async def _nearby(self) -> list[Row[T]]:
        reader, here = self._new_reader(), self._page.position
        position: Position | None = (reader and reader.before(self._page)) or here
        rows: list[Row[T]] = []
        for _ in range(_MOST_PAGES_SEARCHED):
            if position is None:
                break
            page = await self._read(position, reader)
            rows += [Row(page, index) for index in range(len(page.items))]
            position = page.following if position.rows_before <= here.rows_before else None
        return rows
