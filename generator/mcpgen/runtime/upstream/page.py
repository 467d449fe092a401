"""One page of a list: the keys that read it, its rows, and what it says about the rest."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

from ..core.errors import ToolError
from ..core.paging_words import Certainty
from .call import Call
from .positions import (
    Place,
    Position,
    Style,
)
from .reply import Reply
from .rows import FieldPath, Identities, field_at
from .signs import Signs, count_in, may_say_more, signs_of, truth_in
from .styles import as_text, plain

T = TypeVar("T")
OfPage = Callable[[Reply[Any]], object]


@dataclass(frozen=True)
class Paging(Generic[T]):
    """A call with the keys of its `paging`."""

    call: Call[Any]
    style: Style
    items: Callable[[Reply[Any]], Sequence[T]]
    size: Place | str | None = None
    max_size: int | None = None
    next: OfPage | None = None
    total: OfPage | None = None
    more: OfPage | None = None
    pages: OfPage | None = None
    id: FieldPath | None = "id"
    exact_total: bool = True
    # The fields that `next` reads and the spec requires.
    required: Sequence[FieldPath] = ()


@dataclass(frozen=True)
class ApiPage(Generic[T]):
    """One of the API's pages."""

    position: Position
    items: Sequence[T]
    identities: Identities | None = None
    # As the `total` key reads it.
    total: int | None = None
    following: Position | None = None
    # Why the pages so far cannot stand for the list, in words that follow "The API sent".
    repeated: str | None = None
    shortfall: str | None = None

    @property
    def marks(self) -> list[object]:
        return self.identities.marks if self.identities else []

    @property
    def rows_so_far(self) -> int:
        return self.position.rows_before + len(self.items)

    def cut_at(self, rows: int) -> ApiPage[T]:
        """This page as the last of a list of so many rows."""
        items = self.items[: rows - self.position.rows_before]
        return replace(self, items=items, following=None, shortfall=None)


class Claims:
    """What one reply says about the list: by the `paging` keys, or else by its own signs."""

    def __init__(self, paging: Paging[Any], reply: Reply[Any]) -> None:
        self._paging = paging
        self._reply = reply
        self.total = count_in(self._read(paging.total))
        self.pages = count_in(self._read(paging.pages))
        self.more = truth_in(self._read(paging.more))

    def _read(self, key: OfPage | None) -> object:
        try:
            return as_text(plain(key(self._reply))) if key else None
        except ToolError:
            return None

    @cached_property
    def signs(self) -> Signs:
        return signs_of(self._reply, is_page=True)

    @cached_property
    def _may_say_more(self) -> bool:
        return may_say_more(self._reply, is_page=True)

    @property
    def any_total(self) -> int | None:
        if self.total is not None or not self._paging.exact_total:
            return self.total
        sign = self.signs.largest("total")
        return sign.value if sign else None

    @property
    def absent_field(self) -> str | None:
        """A null ends the list, but a required field that is not there says nothing."""
        for path in self._paging.required:
            *outer, name = (path,) if isinstance(path, str) else path
            owner = field_at(self._reply.body, tuple(outer))
            if not isinstance(owner, dict) or name not in owner:
                return ".".join([*outer, name])
        return None

    def of_more(self, number: int | None, *, trusts_links: bool) -> str | None:
        """What says that there are rows past this page, which is the `number`th."""
        if self.more is not None:
            return "its `more` test is true" if self.more else None
        if self.pages is None and not self._may_say_more:
            return None
        signs = self.signs if self._may_say_more else Signs()
        sign = signs.flag or (signs.pointer(Certainty.LIKELY) if trusts_links else None)
        if sign:
            return f"{sign}, which {sign.paging} would follow"
        counted = signs.largest("pages") if self._paging.exact_total else None
        pages = counted.value if counted and self.pages is None else self.pages
        if pages and number is not None and pages > max(number, 1):
            return f"it counts {pages:,} pages"
        return None
