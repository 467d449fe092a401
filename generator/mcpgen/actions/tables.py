"""Finds the requests in a CSV file, as ticket systems and spreadsheets save one."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from io import StringIO
from itertools import islice, takewhile
from pathlib import Path

from ..text.diagnostics import Diagnostics, Source, Span, UserError, error
from ..text.frozen import frozen
from ..text.nodes import Word
from ..text.source import MAX_BYTES
from .model import Request, section

# The headings of each column, best first, in lower case and without punctuation.
_HEADINGS = {
    "id": ("requestid", "issuekey", "key", "id", "ticketid", "ticketnumber", "casenumber", "number", "#"),
    "ask": ("ask", "request", "question", "subject", "summary", "title", "shortdescription", "description", "message", "text", "body"),
    "left_out": ("leftout",),
}  # fmt: skip
_DESCRIPTIONS = ("description", "details", "message", "text", "body")
_ROWS_ABOVE_HEADER = 20
_TOTAL = re.compile(r"(grand |sub-?)?totals?\b.{0,20}|sum:?|count:?", re.IGNORECASE)

# The default of 128 KB is less than a ticket with a log pasted in. The file's size is the limit.
csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))


@section
class Ticket(Request):
    """A request from a table, with any longer text that stands beside its subject."""

    description: Word | None


@frozen
class _Row:
    cells: list[str]
    span: Span

    def columns(self) -> dict[str, list[int]]:
        """If this is the header: where each known column is, best first."""
        return {column: self.places(headings) for column, headings in _HEADINGS.items()}

    def places(self, headings: tuple[str, ...]) -> list[int]:
        names = [re.sub(r"[^\w#]|_", "", cell.lower()) for cell in self.cells]
        return [names.index(heading) for heading in headings if heading in names]

    def first(self, places: list[int]) -> Word | None:
        cells = (self.cells[place] for place in places if place < len(self.cells))
        return next((Word(cell, self.span) for cell in cells if cell), None)

    @property
    def width(self) -> int:
        return sum(map(bool, self.cells))

    def is_total(self, ask: Word | None) -> bool:
        """A label such as "Total", and nothing but figures beside it."""
        label, *figures = filter(None, self.cells)
        is_label = _TOTAL.fullmatch(label) and (
            ask is None or (ask == label and len(label.split()) <= 2)
        )
        return bool(is_label) and not any(re.search(r"[^\W\d]{4}", cell) for cell in figures)


def starts_with_header(source: Source) -> bool:
    """Whether a file that could be plain lines is really a table, as Excel's "Text" format is."""
    try:
        delimiter, header = _best_header(source)
    except UserError:
        return False
    known = sum(map(bool, header.columns().values()))
    is_first = header.span.start == 0 and header.width > 1
    if delimiter == "\t":
        return known > 1 or is_first
    # "Change the name, id, title" is a sentence.
    return known > 1 and is_first and f"{delimiter} " not in source.text[: header.span.end]


def requests_in_sheets(
    sheets: Mapping[str, Source], path: Path, diagnostics: Diagnostics
) -> Iterator[tuple[Word | None, Request]]:
    """From every sheet that has a column of requests. Summaries and notes have none."""
    tables = []
    for source in sheets.values():
        with suppress(UserError):
            _best_header(source)
            tables.append(source)
    for source in tables or [next(iter(sheets.values()), Source(path, ""))]:
        yield from requests_in_table(source, diagnostics)


def requests_in_table(
    source: Source, diagnostics: Diagnostics
) -> Iterator[tuple[Word | None, Request]]:
    delimiter, header = _header(source)
    columns, descriptions = header.columns(), header.places(_DESCRIPTIONS)
    for row in _rows(source, delimiter, header.span.end, strict=True):
        if not any(row.cells) or row.cells == header.cells:
            continue
        ask = row.first(columns["ask"])
        if row.is_total(ask):
            continue
        if any(row.cells[len(header.cells) :]):
            fix = f"put quotes round a cell that holds {delimiter!r}"
            diagnostics.error("bad-table", "this row has more cells than the header", row.span, fix)
        elif ask is None:
            fix = f"fill in `{header.cells[columns['ask'][0]]}`, or remove the row"
            diagnostics.error("bad-table", "this row has no request", row.span, fix)
        else:
            description = row.first(descriptions)
            request = Ticket(
                span=row.span,
                ask=ask,
                left_out=row.first(columns["left_out"]),
                description=None if description == ask else description,
            )
            id = row.first(columns["id"][:1])
            # A tool that held the ids as floats saves 12 as 12.0.
            yield id and Word(re.sub(r"^([0-9]+)\.0$", r"\1", id), row.span), request


def _header(source: Source) -> tuple[str, _Row]:
    """One known word is no proof of a header, if rows like requests stand right above it."""
    delimiter, header = _best_header(source)
    rows = _rows(source, delimiter, 0, strict=False)
    above = list(takewhile(lambda row: row.span.start < header.span.start, rows))
    is_weak = sum(map(bool, header.columns().values())) == 1
    if (
        is_weak
        and above
        and above[-1].width >= header.width
        and not above[-1].cells[0].startswith("sep=")
    ):
        message = "the file seems to have no header row: this one could be a request too"
        fix = "add a first row that names the column `ask`, or remove the rows above this one"
        raise error("bad-table", message, header.span, fix)
    return delimiter, header


def _best_header(source: Source) -> tuple[str, _Row]:
    """The delimiter and the row with which the most known headings are found."""
    candidates = [
        (sum(map(bool, columns.values())), row.width, delimiter, row)
        for delimiter in ",;\t|"
        for row in islice(_rows(source, delimiter, 0, strict=False), _ROWS_ABOVE_HEADER)
        if (columns := row.columns())["ask"]
    ]
    if not candidates:
        fix = "add a header row that names it `ask`"
        note = f"these headings are known too: {', '.join(_HEADINGS['ask'][1:])}"
        raise error("bad-table", "no column holds the requests", Span(source, 0, 1), fix, note)
    return max(candidates, key=lambda candidate: candidate[:2])[2:]


def _rows(source: Source, delimiter: str, start: int, *, strict: bool) -> Iterator[_Row]:
    stream = StringIO(source.text)
    stream.seek(start)
    try:
        for cells in csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=strict):
            yield _Row(
                [" ".join(cell.split()) for cell in cells], Span(source, start, stream.tell())
            )
            start = stream.tell()
    except csv.Error as fault:
        if strict:
            raise _broken_row(fault, Span(source, start, stream.tell())) from None


def _broken_row(fault: csv.Error, span: Span) -> UserError:
    fix = 'close each quoted cell, and double any `"` inside it'
    return error("bad-table", f"this row cannot be read: {fault}", span, fix)
