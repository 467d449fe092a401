"""A paged call: awaited for its whole list, or streamed page by page."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Generator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

from ..core.errors import ToolError
from .call import Call
from .failures import Statuses, Words
from .page import ApiPage, Paging
from .page_reader import PageReader
from .positions import Place, Position, Style
from .reply import Reply
from .rows import FieldPath
from .signs import incomplete

T = TypeVar("T")
BodyT = TypeVar("BodyT")

DEFAULT_MAX = 1_000
MOST_EMPTY_PAGES = 1_000


class Items(list[T]):
    total: int | None = None


@dataclass(frozen=True)
class Pages(Paging[T]):
    """Awaiting it reads every page."""

    wanted: int | None = None
    most: int = DEFAULT_MAX

    def explain(
        self,
        *,
        status: Statuses = None,
        contains: str | None = None,
        code: str | None = None,
        say: Words = None,
        next: Words = None,
        retryable: bool | None = None,
    ) -> Self:
        call = self.call.explain(
            status=status, contains=contains, code=code, say=say, next=next, retryable=retryable
        )
        return replace(self, call=call)

    def recover(
        self,
        value: Callable[[Reply[Any]], Sequence[T] | None],
        *,
        status: Statuses = None,
        contains: str | None = None,
    ) -> Self:
        return replace(self, call=self.call.recover(value, status=status, contains=contains))

    def failed_when(self, test: Callable[[Reply[Any]], object]) -> Self:
        return replace(self, call=self.call.failed_when(test))

    def timeout(self, seconds: float) -> Self:
        return replace(self, call=self.call.timeout(seconds))

    def take(self, count: int) -> Self:
        return replace(self, wanted=max(count, 0))

    def at_most(self, count: int) -> Self:
        return replace(self, most=count)

    def __await__(self) -> Generator[Any, None, Items[T]]:
        return self._gather(PageReader(self, self.wanted)).__await__()

    async def fresh(self) -> Reply[Items[T]]:
        """Read again, whatever this tool call has read before."""
        reader = PageReader(self, self.wanted, fresh=True)
        items = await self._gather(reader)
        return reader.last.holding(items)

    def stream(self) -> AsyncIterator[ApiPage[T]]:
        """Each page in turn, with its `items` and the API's `total`. No page is kept.

        The pages are the whole list (or its first `take` rows), each row once, only if the loop
        ends by itself. A later page can still raise ToolError, and so void the earlier ones.
        `max` does not apply: the caller sets its own limit.
        """
        return self._pages(PageReader(self, self.wanted, fresh=True))

    async def _pages(self, reader: PageReader[T]) -> AsyncIterator[ApiPage[T]]:
        position: Position | None = Position()
        empty_pages = 0
        while position is not None:
            page = await reader.read(position)
            if self.wanted is not None and page.rows_so_far >= self.wanted:
                page = page.cut_at(self.wanted)
            if reader.needs_confirming and (page.repeated or page.following is None):
                await reader.confirm()
            if fault := page.repeated or page.shortfall:
                raise incomplete(f"The API sent {fault}.")
            empty_pages += not page.items
            if empty_pages > MOST_EMPTY_PAGES:
                raise self._too_much(f"{MOST_EMPTY_PAGES:,} pages")
            yield page
            position = page.following

    async def _gather(self, reader: PageReader[T]) -> Items[T]:
        items: Items[T] = Items()
        async for page in self._pages(reader):
            items += page.items
            items.total = page.total if items.total is None else items.total
            if self.wanted is None and len(items) > self.most:
                raise self._too_much(f"{self.most:,} items")
        return items

    def _too_much(self, limit: str) -> ToolError:
        return ToolError(
            "TOO_MUCH_DATA",
            f"The answer needs more than {limit} from the {self.call.api.name} API, "
            "and one from only some of them could be wrong.",
            next="Narrow the request and call again.",
        )


def paged(
    call: Call[BodyT],
    style: Style,
    *,
    items: Callable[[Reply[BodyT]], Sequence[T]],
    size: Place | str | None = None,
    max_size: int | None = None,
    next: Callable[[Reply[BodyT]], object] | None = None,
    total: Callable[[Reply[BodyT]], object] | None = None,
    more: Callable[[Reply[BodyT]], object] | None = None,
    pages: Callable[[Reply[BodyT]], object] | None = None,
    id: FieldPath | None = "id",
    exact_total: bool = True,
    required: Sequence[FieldPath] = (),
) -> Pages[T]:
    return Pages(
        call, style, items, size, max_size, next, total, more, pages, id, exact_total, required
    )
