"""A plan's writes in plain words, with like writes gathered in a table, and as exact requests."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import groupby, takewhile
from typing import Any, NamedTuple
from urllib.parse import unquote

import msgspec
from msgspec import Struct

from ...language.values import encode_json
from ...upstream.later import Gap
from ..journal import UNSURE, Journal
from ..model import PlannedWrite
from ..text import Span, Text, inert
from .values import Field, Path, Table, joined, label, leaves, shown

# Up to this many like writes keep a whole row each.
_FEW = 8
_SHORT_CELL = 24
_CHAIN = re.compile(r"(\w+)((?:\.\w+)*)")
_NAME = re.compile(r"(?<![\w.])\w+")
_PARTS = ("query", "headers", "cookies", "body")


class Change(Struct, frozen=True):
    """One write, or a run of like writes."""

    # "2", or "3 to 202".
    number: str
    line: Text
    fields: Sequence[Field] = ()
    table: Table | None = None
    # What became of a single write. A table has a column for it.
    outcome: str = ""


class Request(NamedTuple):
    heading: str
    line: str
    # The query, the body and so on, as lines of JSON.
    parts: Mapping[str, list[str]]
    is_undo: bool


def name_of(write: PlannedWrite) -> str:
    """The key under `writes`, without the loop's item."""
    return write.label.partition(" ")[0]


def line_of(write: PlannedWrite) -> str:
    """Plans from the first release have neither of the two texts."""
    return write.say or write.summary or str(write.request["operation"])


def request_line(request: Mapping[str, Any]) -> str:
    return inert(f"{request['method']} {request['path']}")


def outcome_of(journal: Journal, number: int) -> str:
    state, undo = journal.state(str(number)), journal.state(f"{number} undo")
    if undo == "done":
        return "Done, then undone"
    if undo != "not tried":
        return "Done; may have been undone" if undo in UNSURE else "Done; could not be undone"
    if state in UNSURE:
        return "Not known"
    if state in ("refused", "deferred"):
        failure = journal.steps[str(number)].failure
        return inert(f"Failed: {failure.message}") if failure else "Failed"
    return {"done": "Done", "already so": "Was already so"}.get(state, "Not done")


class Writes:
    def __init__(self, writes: Sequence[PlannedWrite], journal: Journal) -> None:
        self._journal = journal
        self._runs = [
            list(run) for _, run in groupby(enumerate(writes, 1), lambda each: name_of(each[1]))
        ]
        self._numbers = {name_of(run[0][1]): _numbered(run) for run in self._runs}

    def changes(self) -> list[Change]:
        return [self._many(run) if run[1:] else self._one(*run[0]) for run in self._runs]

    def requests(self, *, compact: bool) -> list[Request]:
        """With `compact`, each part of a request takes one line."""
        found = []
        for number, write in (each for run in self._runs for each in run):
            for request, heading in ((write.request, "Change"), (write.undo, "Undo of change")):
                if request:
                    line = f"{request_line(request)} ({inert(request['api'])})"
                    parts = {
                        part: _json_lines(self._with_gaps(request[part], write), compact)
                        for part in _PARTS
                        if part in request
                    }
                    found.append(Request(f"{heading} {number}", line, parts, request is write.undo))
        return found

    def _one(self, number: int, write: PlannedWrite) -> Change:
        values = [] if write.say else [Field("Where", self._place(write))]
        values += [Field(label(keys) or "Value", text) for keys, text in self._sent(write).items()]
        outcome = outcome_of(self._journal, number) if self._journal.steps else ""
        return Change(str(number), Text.of(line_of(write)), values, outcome=outcome)

    def _many(self, run: list[tuple[int, PlannedWrite]]) -> Change:
        writes = [write for _, write in run]
        if writes[0].say:
            line, cells = _factored([write.say for write in writes])
            shared: list[Field] = []
            columns = [("Change", [Text.of(cell) for cell in cells])]
        else:
            line = line_of(writes[0])
            shared, columns = self._compared(writes)
        if self._journal.steps:
            outcomes = [Text.of(outcome_of(self._journal, number)) for number, _ in run]
            columns.append(("Outcome", outcomes))
        rows: list[Sequence[Text]] = list(zip(*(cells for _, cells in columns), strict=True))
        table = Table([name for name, _ in columns], _merged(rows) if len(rows) > _FEW else rows)
        heading = f"{line} ({len(run):,} times)" if line else f"Each of these {len(run):,}"
        return Change(_numbered(run), Text.of(heading), shared, table if columns else None)

    def _compared(
        self, writes: list[PlannedWrite]
    ) -> tuple[list[Field], list[tuple[str, list[Text]]]]:
        """The values that all the writes share, and a column for each of the others."""
        places = [self._segments(write) for write in writes]
        columns = []
        if len(set(places)) > 1 and len(set(map(len, places))) == 1:
            # In /issues/12/labels, `issues` names the column of what differs.
            previous, common = "Where", []
            for segments in zip(*places, strict=True):
                if len(set(segments)) > 1:
                    columns.append((label([previous]), list(segments)))
                previous = str(segments[0]) if len(set(segments)) == 1 else "Where"
                common.append(segments[0] if len(set(segments)) == 1 else Text.of("…"))
            columns.append(("Where", [_as_place(common)] * len(writes)))
        else:
            columns.append(("Where", [_as_place(place) for place in places]))
        sent = [self._sent(write) for write in writes]
        for keys in dict.fromkeys(keys for values in sent for keys in values):
            cells = [values.get(keys, Text.of("(not sent)")) for values in sent]
            columns.append((label(keys) or "Value", cells))
        shared = [Field(name, cells[0]) for name, cells in columns if len(set(cells)) == 1]
        return shared, [(name, cells) for name, cells in columns if len(set(cells)) > 1]

    def _sent(self, write: PlannedWrite) -> dict[Path, Text]:
        """The values to list under a write's line. The author's own line needs none."""
        found: dict[Path, Text] = {}
        for part in () if write.say else ("body", "query"):
            for keys, value in leaves(write.request[part]) if part in write.request else ():
                text = shown(value, lambda text: self._read(text, write))
                found[(part, *keys) if keys in found else keys] = text
        return found

    def _segments(self, write: PlannedWrite) -> tuple[Text, ...]:
        # A placeholder may hold slashes of its own.
        segment = "|".join([*map(re.escape, write.gaps), "[^/]+"])
        found = re.findall(segment, write.request["path"])
        return tuple(
            self._read(each if each in write.gaps else unquote(each), write) for each in found
        )

    def _place(self, write: PlannedWrite) -> Text:
        return _as_place(self._segments(write))

    def _read(self, text: str, write: PlannedWrite) -> Text:
        pieces = write.gaps.get(text, [text])
        return Text.of(*(self._gap(p) if isinstance(p, Gap) else p for p in pieces))

    def _gap(self, gap: Gap) -> Span:
        chain = _CHAIN.fullmatch(gap.source)
        if not chain or chain[1] not in self._numbers:
            names = _NAME.findall(gap.source)
            used = [number for name, number in self._numbers.items() if name in names]
            source = f"change {used[0]}" if len(used) == 1 else "an earlier change"
            return Span(f"[worked out from {source}]", "gap")
        what = chain[2].replace(".", " ").replace("_", " ").strip() or "reply"
        return Span(f"[{what} from change {self._numbers[chain[1]]}]", "gap")

    def _with_gaps(self, value: Any, write: PlannedWrite) -> Any:
        """A text's placeholder as the text itself, where that loses nothing."""
        if not write.gaps:
            return value
        if isinstance(value, dict):
            return {key: self._with_gaps(item, write) for key, item in value.items()}
        if isinstance(value, list):
            return [self._with_gaps(item, write) for item in value]
        pieces = write.gaps.get(value, ()) if isinstance(value, str) else ()
        if not pieces or any(isinstance(p, Gap) and not _CHAIN.fullmatch(p.source) for p in pieces):
            return value
        return "".join(f"<{p.source}>" if isinstance(p, Gap) else p for p in pieces)


def _numbered(run: Sequence[tuple[int, PlannedWrite]]) -> str:
    return f"{run[0][0]} to {run[-1][0]}" if run[1:] else str(run[0][0])


def _as_place(segments: Sequence[Text]) -> Text:
    spans = [span for each in segments for span in (Span(" / "), *each.on_one_line)]
    return Text((tuple(spans[1:]),))


def _factored(lines: list[str]) -> tuple[str, list[str]]:
    """The words that many lines share, with "…" for the rest, and the rest of each line."""
    if len(lines) <= _FEW:
        return "", lines
    words = [line.split(" ") for line in lines]
    # Each line keeps at least one word.
    head = _shared_start([each[:-1] for each in words])
    tail = _shared_start([each[: len(head) : -1] for each in words])[::-1]
    rest = [" ".join(each[len(head) : len(each) - len(tail)]) for each in words]
    return (" ".join([*head, "…", *tail]), rest) if head or tail else ("", lines)


def _shared_start(lists: list[list[str]]) -> list[str]:
    columns = zip(*lists, strict=False)
    return [words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns)]


def _merged(rows: list[Sequence[Text]]) -> list[Sequence[Text]]:
    """Rows that differ only in a short first cell become one. The exceptions come first."""
    alike: dict[tuple[Text, ...], list[Text]] = {}
    for first, *rest in rows:
        alike.setdefault(tuple(rest), []).append(first)
    kinds = sorted(alike.items(), key=lambda kind: len(kind[1]))
    if any(len(str(row[0])) > _SHORT_CELL for row in rows):
        return [[first, *rest] for rest, firsts in kinds for first in firsts]
    return [[joined(firsts), *rest] for rest, firsts in kinds]


def _json_lines(value: Any, compact: bool) -> list[str]:
    lines = msgspec.json.format(encode_json(value), indent=0 if compact else 2).decode().split("\n")
    return [" " * (len(line) - len(rest := line.lstrip(" "))) + inert(rest) for line in lines]
