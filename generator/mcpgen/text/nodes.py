"""YAML values that remember where they were written."""

from __future__ import annotations

from decimal import Decimal
from typing import Any, Self, final

from .diagnostics import Span
from .frozen import frozen


class Word(str):
    """A string with its place in the file."""

    span: Span

    def __new__(cls, text: str, span: Span) -> Self:
        word = super().__new__(cls, text)
        word.span = span
        return word

    def part(self, start: int, end: int) -> Span:
        """The place of `self[start:end]`, allowing for quotes, escapes and folded lines."""
        written = self.span.source.text[self.span.start : self.span.end]
        position = written.find("\n") + 1 if written[:1] in ("|", ">") else 0
        offsets = []
        for character in self[: max(end, start + 1)]:
            found = -1 if character.isspace() else written.find(character, position)
            offsets.append(max(found, position))
            position = found + 1 if found >= 0 else position
        if start >= len(offsets):
            return self.span
        return Span(self.span.source, self.span.start + offsets[start], self.span.start + position)


@final
@frozen(eq=False)
class Scalar:
    value: Word | int | Decimal | bool | None
    span: Span


@final
@frozen(eq=False)
class Sequence:
    items: list[Node]
    span: Span


@final
@frozen(eq=False)
class Mapping:
    entries: dict[Word, Node]
    span: Span


Node = Scalar | Sequence | Mapping


def plain(node: Node) -> Any:
    """The value as ordinary data, without positions."""
    if isinstance(node, Mapping):
        return {str(key): plain(value) for key, value in node.entries.items()}
    if isinstance(node, Sequence):
        return [plain(item) for item in node.items]
    return str(node.value) if isinstance(node.value, Word) else node.value
