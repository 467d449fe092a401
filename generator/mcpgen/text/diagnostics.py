"""What is wrong in a user's files, where, and how to mend it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Literal

from .frozen import frozen


class Source:
    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.text = text

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]


@frozen
class Span:
    """A stretch of a file, in character offsets."""

    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return bisect_right(self.source.line_starts, self.start)

    @property
    def column(self) -> int:
        return self.start - self.source.line_starts[self.line - 1] + 1


@frozen
class Diagnostic:
    id: str
    message: str
    span: Span | None
    fix: str
    notes: tuple[str, ...] = ()
    severity: Literal["error", "warning"] = "error"


class UserError(Exception):
    """Carries diagnostics out of the work that they stop. With none, the cause is already told."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__("; ".join(d.message for d in diagnostics))
        self.diagnostics = diagnostics


def error(id: str, message: str, span: Span | None, fix: str, *notes: str) -> UserError:
    return UserError(Diagnostic(id, message, span, fix, notes))


class Diagnostics:
    """Collects the faults of one run, so that they are reported together."""

    def __init__(self) -> None:
        self._found: dict[Diagnostic, None] = {}
        self.error_count = 0

    def __iter__(self) -> Iterator[Diagnostic]:
        return iter(self._found)

    def add(self, *diagnostics: Diagnostic) -> None:
        self._found.update(dict.fromkeys(diagnostics))
        self.error_count += sum(d.severity == "error" for d in diagnostics)

    def error(self, id: str, message: str, span: Span | None, fix: str, *notes: str) -> None:
        self.add(Diagnostic(id, message, span, fix, notes))

    def warn(self, id: str, message: str, span: Span | None, fix: str, *notes: str) -> None:
        self.add(Diagnostic(id, message, span, fix, notes, "warning"))

    def recovering(self) -> _Recovering:
        """Record a fault raised in the block, and go on after it."""
        return _Recovering(self)

    def raise_errors(self) -> None:
        if self.error_count:
            raise UserError(*self)


class _Recovering:
    """One is entered for each value of actions.yaml, which `contextmanager` makes slow."""

    def __init__(self, diagnostics: Diagnostics) -> None:
        self._diagnostics = diagnostics

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, fault: BaseException | None, traceback: object) -> bool:
        if isinstance(fault, UserError):
            self._diagnostics.add(*fault.diagnostics)
        return isinstance(fault, UserError)


def nearest(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    """A fix that offers the closest names, or else lists the first few."""
    by_folded = {str(choice).casefold(): str(choice) for choice in choices}
    close = get_close_matches(word.casefold(), by_folded, n=3, cutoff=0.6)
    if close:
        return "did you mean " + " or ".join(f"`{by_folded[name]}`" for name in close) + "?"
    if otherwise or not by_folded:
        return otherwise or "remove it"
    names = [f"`{name}`" for name in by_folded.values()]
    more = f" and {len(names) - 12} more" if len(names) > 12 else ""
    return f"use one of {', '.join(names[:12])}{more}"
