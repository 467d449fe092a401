"""Diagnostics as text for people and as JSON for programs."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any
from unicodedata import combining, east_asian_width

from .diagnostics import Diagnostic, Span

# A minified spec is one line of megabytes, so an excerpt shows only this much round the fault.
_BEFORE, _AFTER = 80, 100


def in_order(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Errors first, each kind by file and place, without repeats."""

    def place(d: Diagnostic) -> tuple[str, str, int]:
        return (
            (d.severity, str(d.span.source.path), d.span.start) if d.span else (d.severity, "", 0)
        )

    return sorted(dict.fromkeys(diagnostics), key=place)


def as_text(diagnostic: Diagnostic) -> str:
    lines = [f"{diagnostic.severity}[{diagnostic.id}]: {diagnostic.message}"]
    notes = diagnostic.notes
    gutter = " "
    if span := diagnostic.span:
        gutter = " " * len(str(span.line))
        excerpt, marks = _excerpt(span)
        lines += [
            f"{gutter}--> {shown_path(span.source.path)}:{span.line}:{span.column}",
            f"{gutter} |",
            f"{span.line} | {excerpt}".rstrip(),
            f"{gutter} | {marks} {diagnostic.fix}",
        ]
    else:
        notes = (diagnostic.fix, *notes)
    lines += [f"{gutter} = {note}" for note in notes]
    return "\n".join(map(printable, lines))


def as_json(diagnostic: Diagnostic) -> dict[str, Any]:
    span = diagnostic.span
    end = Span(span.source, span.end, span.end) if span else None
    return {
        "id": diagnostic.id,
        "severity": diagnostic.severity,
        "message": diagnostic.message,
        "fix": diagnostic.fix,
        "notes": list(diagnostic.notes),
        "file": shown_path(span.source.path) if span else None,
        "line": span.line if span else None,
        "column": span.column if span else None,
        "end_line": end.line if end else None,
        "end_column": end.column if end else None,
    }


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shown_path(path: Path) -> str:
    """Relative to the working directory where it lies below it, so that terminals link it."""
    resolved = path.resolve()
    inside = resolved.is_relative_to(Path.cwd())
    return (resolved.relative_to(Path.cwd()) if inside else resolved).as_posix()


def printable(text: str) -> str:
    """One line that cannot move a terminal's cursor or turn the text round."""
    if text.isprintable():
        return str(text)
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)


def _excerpt(span: Span) -> tuple[str, str]:
    text = span.source.text
    line_start = span.start - span.column + 1
    start = max(line_start, span.start - _BEFORE)
    before = ("…" if start > line_start else "") + text[start : span.start]
    rest = text[span.start : span.start + _AFTER + 1].partition("\n")[0]
    rest = rest[:_AFTER] + "…" if len(rest) > _AFTER else rest
    marked = rest[: span.end - span.start].rstrip()
    return before + rest, " " * _width(before) + "^" * max(_width(marked), 1)


def _width(text: str) -> int:
    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)
