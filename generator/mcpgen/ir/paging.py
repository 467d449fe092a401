"""How a list is read page by page."""

from __future__ import annotations

from typing import Literal

from ..spec import Parameter
from ..text.frozen import frozen
from .slots import Code, Slot

# Keys from the top of a reply's body, or of a row, down to one field.
Path = tuple[str, ...]


@frozen
class Place:
    """Where a position or a page size goes: a slot, or a field inside one."""

    slot: Slot
    inner: Path = ()
    # The query parameter whose style spells the `inner` fields.
    parameter: Parameter | None = None
    # The spec declares a body field as a string, so a number is sent as one.
    as_text: bool = False

    @property
    def as_sent(self) -> Slot:
        """Under the name that it has in a request, such as `page[number]`."""
        names, parameter = [self.slot.key or "", *self.inner], self.parameter
        if parameter and parameter.style == "deepObject":
            return Slot("query", names[0] + "".join(f"[{name}]" for name in self.inner))
        if parameter and parameter.explode and not parameter.media_type:
            return Slot("query", names[-1])
        return Slot(self.slot.location, ".".join(names))


@frozen
class OfPage:
    """A value that is worked out from one page."""

    code: Code
    # The fields of the body that it reads, in written order.
    paths: tuple[Path, ...] = ()
    # The headers that it reads.
    headers: tuple[str, ...] = ()
    # It is true when its first path is false, as `not body.last` is.
    negated: bool = False

    @property
    def path(self) -> Path | None:
        return self.paths[0] if self.paths else None


@frozen
class Paging:
    style: Literal["page", "offset", "token", "url"]
    position_place: Place | None
    # The number of the first page or row.
    first: int
    size_place: Place | None
    max_size: int | None
    items: OfPage
    # The next page's token or URL.
    next: OfPage | None
    more: OfPage | None
    total: OfPage | None
    pages: OfPage | None
    # False for `total: none`: the API's counts are estimates.
    exact_total: bool
    # The field that tells rows apart. None if the spec shows none, and () for `id: none`.
    id: Path | None
    # The fields that `next` reads and the spec requires. Their absence does not end the list.
    required: tuple[Path, ...]

    @property
    def position(self) -> Slot | None:
        return self.position_place.as_sent if self.position_place else None

    @property
    def size(self) -> Slot | None:
        return self.size_place.as_sent if self.size_place else None

    @property
    def always_sent(self) -> list[Slot]:
        """The slots that paging supplies, or supplies a field of."""
        places = (self.position_place, self.size_place if self.max_size else None)
        return [place.slot for place in places if place]

    @property
    def code(self) -> list[Code]:
        parts = (self.items, self.next, self.more, self.total, self.pages)
        return [part.code for part in parts if part]
