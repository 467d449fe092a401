"""Reads a list's pages in turn, and notices when they do not add up to the whole list."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from ..language.steps import each
from .failures import Fault
from .page import ApiPage, Claims, Paging
from .positions import (
    ByOffset,
    ByPage,
    ByToken,
    ByUrl,
    Position,
    is_numbered,
    link_on,
    value_at,
    with_value,
)
from .reply import Reply, Response, unhurried, unreadable
from .request import Request
from .rows import Identities
from .signs import incomplete
from .styles import as_text, plain

T = TypeVar("T")

_LARGEST_UNSTATED_SIZE = 100
_REREADS_AT_ONCE = 4


class _Passed(NamedTuple):
    """What is kept of a page until it is read again."""

    position: Position
    content_hash: int
    rows_hash: int
    # For the last page with rows, how many it had. It may have grown since.
    length: int | None


class PageReader(Generic[T]):
    """`wanted` makes the pages no larger than needed, and `fresh` reads past the call's memory."""

    last: Reply[Any]

    def __init__(self, paging: Paging[T], wanted: int | None, *, fresh: bool = False) -> None:
        self._paging = paging
        self._call = paging.call
        self._fresh = fresh
        self.size = paging.max_size
        if wanted is not None:
            self.size = max(1, min(wanted, paging.max_size or _LARGEST_UNSTATED_SIZE))
        style = paging.style
        # The API keeps the place, so no page can be asked for a second time.
        self.is_scroll = isinstance(style, ByToken) and "scroll" in str(style.place).lower()
        self._given = (
            None if isinstance(style, ByUrl) else value_at(self._call.arguments, style.place)
        )
        # Counts are of the whole list, so they say nothing to a call that starts further on.
        self._from_top = self._given is None or str(self._given) == str(getattr(style, "first", ""))
        self._latest: ApiPage[T] | None = None
        self._latest_total: int | None = None
        self._least_total: int | None = None
        self._largest_page = 0
        self._pages_with_rows: int | None = None
        self._tokens: set[int | str | None] = set()
        self._contents: set[int] = set()
        # None once a page has shown that ids do not tell these rows apart.
        self._ids: set[object] | None = set()
        self._unrecorded: list[ApiPage[T]] = []
        self._passed: list[_Passed] = []
        self._began_part_way = not self._from_top

    async def read(self, position: Position) -> ApiPage[T]:
        response = await self._call.fetch(
            self._request(position), fresh=self._fresh, again=position.uses
        )
        earlier, earlier_total = self._latest, self._latest_total
        earlier_content = self.last.response.content if earlier else b""
        self.last = reply = self._call.reply_of(response)
        page = await unhurried(response, lambda: self._page(reply, position))
        if self.is_scroll and position.at is not None and response.retried:
            message = (
                f"A page of the {self._call.api.name} API's list may have been lost on its way."
            )
            raise Fault("UPSTREAM_UNAVAILABLE", message, sent=True)
        self._latest = page
        self._began_part_way |= earlier is None and position.rows_before > 0
        self._call.ctx.progress.items += len(page.items)
        if earlier and earlier.items and earlier.following == position:
            if self._may_have_shifted(earlier, page, earlier_total):
                # The row that left may be from a page that this reader cannot read again.
                if self._began_part_way and _has_lost_a_row(earlier, page):
                    raise self._shifted()
                length = None if page.items else len(earlier.items)
                self._passed.append(
                    _Passed(earlier.position, hash(earlier_content), _hash(earlier.marks), length)
                )
            if not page.repeated and await self._starts_too_early(earlier, page):
                return replace(page, repeated=self._twice("row"))
        return page

    @property
    def needs_confirming(self) -> bool:
        return bool(self._passed)

    async def confirm(self) -> None:
        """Reads the pages before the last one again, and raises unless they hold the same rows.

        Their rows were then all there whenever a later page was read, so none slipped past it.
        Reading each again straight after the next would not show that: a row further up can
        leave before one of those two requests, and another arrive before the other.
        """
        passed, self._passed = self._passed, []
        # The count keeps these reads from being answered with those of a step that read fewer pages.
        confirm = partial(self._confirm, again=len(passed) + 1)
        for start in range(0, len(passed), _REREADS_AT_ONCE):
            await each(confirm, passed[start : start + _REREADS_AT_ONCE])

    def before(self, page: ApiPage[T]) -> Position | None:
        """The page ahead of this one, in the styles that can go back."""
        style, (at, rows, _) = self._paging.style, page.position
        if not isinstance(style, (ByPage, ByOffset)) or not isinstance(at, int) or at == 0:
            return None
        if isinstance(style, ByPage):
            return Position(at - 1, rows - rows // at)
        start = max(0, at - max(len(page.items), self.size or 1))
        return Position(start, start)

    def _request(self, position: Position) -> Request:
        paging, style, arguments = self._paging, self._paging.style, self._call.arguments
        if paging.size and self.size and value_at(arguments, paging.size) is None:
            arguments = with_value(arguments, paging.size, self.size)
        if isinstance(style, (ByPage, ByOffset)):
            start = style.first if self._given is None else int(self._given)
            arguments = with_value(arguments, style.place, start + int(position.at or 0))
        elif isinstance(style, ByToken) and position.at is not None:
            arguments = with_value(arguments, style.place, position.at)
        request = self._call.request(arguments)
        if isinstance(style, ByUrl) and position.at is not None:
            return msgspec.structs.replace(request, url=str(position.at))
        return request

    def _rows(self, reply: Reply[Any], position: Position) -> ApiPage[T]:
        self._call.refuse_missing_body(reply)
        if described := self._call.described:
            self._call.refuse_lookalike(reply, described.within)
        read = self._paging.items
        items = read(reply)
        whole = Identities(items, lambda: read(reply.holding(reply.whole)), self._paging.id)
        return ApiPage(position, items, whole)

    def _page(self, reply: Reply[Any], position: Position) -> ApiPage[T]:
        if self._call.failed(reply):
            return self._recovered(reply, position)
        page = self._rows(reply, position)
        if not page.items and reply.status == 202:
            raise self._call.still_working()
        if not page.items and reply.reports_error:
            # A failure, even where nobody wrote `failed_when`.
            raise self._call.error(reply, self._call.wording(reply))
        repeated = self._record(page) if page.items else None
        claims = Claims(self._paging, reply)
        self._count(page, claims)
        following = self._following(reply, page, claims)
        shortfall = None if following else self._shortfall(page, claims)
        return ApiPage(
            position, page.items, page.identities, claims.total, following, repeated, shortfall
        )

    def _recovered(self, reply: Reply[Any], position: Position) -> ApiPage[T]:
        """A value can stand for the whole list, or for a page past the end, never for a part."""
        wording = self._call.wording(reply)
        if not position.at and wording.value:
            return ApiPage(position, wording.value(reply) or [])
        # Django REST framework answers 404 past the last page, and PostgREST 416.
        status = {ByPage: 404, ByOffset: 416}.get(type(self._paging.style))
        is_counted = self._least_total is not None
        is_past_end = reply.status == status and position.rows_before >= (self._least_total or 0)
        if position.at and is_past_end and (wording.value or is_counted):
            return ApiPage(position, [])
        if not position.at or reply.status not in (404, 416):
            raise self._call.error(reply, wording)
        # The first page was found, so "not found" would wrongly say that the list does not exist.
        if is_counted and reply.status == status:
            raise self._shifted()
        message = (
            f"The API answered {reply.status} for the page after item {position.rows_before:,}."
        )
        if reply.status == status:
            message += (
                f" If that is how its lists end, the call of {self._call.operation} needs "
                f"`errors: [{{status: {status}, value: []}}]`."
            )
        raise incomplete(message)

    # Where the list goes on, and whether it has really ended.

    def _count(self, page: ApiPage[T], claims: Claims) -> None:
        at, total = page.position.at, claims.any_total
        self._latest_total = total
        # Past the end, some APIs count 0.
        if total is not None and (page.items or total or not at):
            self._least_total = (
                total if self._least_total is None else min(self._least_total, total)
            )
        if isinstance(self._paging.style, ByPage) or at is None:
            self._pages_with_rows = int(at or 0)
        if self._pages_with_rows is not None:
            self._pages_with_rows += bool(page.items)
        self._largest_page = max(self._largest_page, len(page.items))

    def _following(self, reply: Reply[Any], page: ApiPage[T], claims: Claims) -> Position | None:
        style, at = self._paging.style, page.position.at
        if claims.more is False:
            return None
        if not isinstance(style, (ByPage, ByOffset)):
            return self._following_token(reply, page)
        step = 1 if isinstance(style, ByPage) else len(page.items)
        following = Position(int(at or 0) + step, page.rows_so_far)
        number = int(at or 0) + 1
        if not page.items:
            # An API that filters each page may leave one empty.
            return following if self._from_top and number < (claims.pages or 0) else None
        is_counted_out = page.rows_so_far == claims.total or number == claims.pages
        if is_counted_out and self._from_top:
            return following if claims.of_more(self._pages_with_rows, trusts_links=True) else None
        return following

    def _following_token(self, reply: Reply[Any], page: ApiPage[T]) -> Position | None:
        assert self._paging.next
        token = plain(self._paging.next(reply))
        if token is None or token is False or token == "":
            return None
        at: int | str | None = token if isinstance(token, int) else as_text(token)
        if isinstance(self._paging.style, ByUrl):
            at = link_on(self._call.server, reply.response.url, str(at))
            if at is None:
                raise unreadable("a link to its next page that is not a plain web address")
        if at == page.position.at:
            self.is_scroll = True
            return Position(at, page.rows_so_far, page.position.uses + 1) if page.items else None
        if at in self._tokens:
            raise unreadable(
                "page tokens that go in a circle, so its list cannot be read to the end"
            )
        self._tokens.add(page.position.at)
        return Position(at, page.rows_so_far)

    def _shortfall(self, page: ApiPage[T], claims: Claims) -> str | None:
        rows, total = page.rows_so_far, self._least_total
        if self._from_top and self._paging.exact_total and total is not None and rows < total:
            return (
                f"only {rows:,} of the {total:,} items that it counted. Check `first` under "
                "`paging`; if the count is only an estimate, write `total: none`"
            )
        if (absent := claims.absent_field) and rows != claims.total and claims.more is None:
            return f"a page with no `{absent}`, which would say whether there is more"
        # Some APIs link to a next page for ever, even from past the end.
        is_past_end = bool(page.position.at) and not page.items and self._is_numbered(page)
        has_ended = self.is_scroll and not page.items
        number = self._pages_with_rows if self._from_top else None
        if claims.pages is not None and not page.items:
            number = None
        sign = claims.of_more(number, trusts_links=not is_past_end and not has_ended)
        return sign and f"a last page which says that there is more: {sign}"

    # Rows that come twice, or cross from one page to the next.

    def _is_numbered(self, page: ApiPage[T]) -> bool:
        if isinstance(self._paging.style, ByUrl):
            return is_numbered(str(page.position.at))
        return not isinstance(self._paging.style, ByToken)

    def _record(self, page: ApiPage[T]) -> str | None:
        """Most lists have one page, so its rows are not looked at until a second one comes."""
        is_first = not self._unrecorded and not self._contents
        self._unrecorded.append(page)
        repeated = None
        while self._unrecorded and not is_first:
            recorded = self._unrecorded.pop(0)
            content = _hash(recorded.marks)
            if content in self._contents:
                raise unreadable(self._twice("page"))
            self._contents.add(content)
            ids = recorded.identities.ids if recorded.identities else None
            if ids is None or self._ids is None:
                self._ids = None
                continue
            repeated = None if self._ids.isdisjoint(ids) else self._twice("row")
            self._ids.update(ids)
        return repeated

    def _twice(self, what: str) -> str:
        message = f"the same {what} twice, so its list cannot be read whole"
        if isinstance(style := self._paging.style, (ByPage, ByOffset)) and style.first == 0:
            return f"{message}. If it counts from 1, write `first: 1` under `paging`"
        return message

    def _may_have_shifted(self, earlier: ApiPage[T], page: ApiPage[T], total: int | None) -> bool:
        """`total` is the one that the earlier page stated."""
        if isinstance(self._paging.style, ByToken) or self.is_scroll:
            # A token keeps its own place, and some can be used only once.
            return False
        if page.repeated or _overlap(earlier, page):
            return True
        if not self._is_numbered(page):
            return None not in (earlier.total, page.total) and earlier.total != page.total
        if page.items or (total or 0) > earlier.rows_so_far:
            return True
        # The earlier page was the last if it had room, or if it reached a total that still holds.
        has_room = len(earlier.items) < self._largest_page
        return not (has_room or earlier.rows_so_far == total == self._latest_total)

    async def _fetch_again(self, position: Position, again: int) -> Response:
        return await self._call.fetch(self._request(position), fresh=self._fresh, again=again)

    async def _marks_in(self, response: Response, position: Position) -> list[object]:
        reply = self._call.reply_of(response)
        if reply.status in (404, 416):
            raise self._shifted()
        if self._call.failed(reply):
            raise self._call.error(reply, self._call.wording(reply))
        return await unhurried(response, lambda: self._rows(reply, position).marks)

    async def _confirm(self, page: _Passed, again: int) -> None:
        response = await self._fetch_again(page.position, again)
        if hash(response.content) != page.content_hash:
            marks = await self._marks_in(response, page.position)
            if _hash(marks[: page.length]) != page.rows_hash:
                raise self._shifted()

    def _shifted(self) -> Fault:
        message = (
            f"The {self._call.api.name} API's list changed while it was being read, "
            "so a row could be missing or counted twice."
        )
        return Fault("UPSTREAM_UNAVAILABLE", message, sent=True)

    async def _starts_too_early(self, earlier: ApiPage[T], page: ApiPage[T]) -> bool:
        """Equal rows with no id meet between two pages. One row further on shows if they are one."""
        if not isinstance(self._paging.style, ByOffset) or earlier.marks[-1:] != page.marks[:1]:
            return False
        position = Position(int(earlier.position.at or 0) + 1)
        moved = await self._marks_in(await self._fetch_again(position, 1), position)
        return moved[: len(earlier.items)] != [*earlier.marks[1:], page.marks[0]]


def _hash(marks: list[object]) -> int:
    return hash(tuple(map(repr, marks)))


def _has_lost_a_row(earlier: ApiPage[Any], later: ApiPage[Any]) -> bool:
    """A total below the rows so far counts something else, such as one page."""
    return later.rows_so_far <= (later.total or 0) < (earlier.total or 0)


def _overlap(earlier: ApiPage[Any], later: ApiPage[Any]) -> bool:
    return bool(later.items) and (
        later.marks[0] in earlier.marks or earlier.marks[-1] in later.marks
    )
