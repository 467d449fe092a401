"""Outside text, made safe to show. Real writing stays as it is; what could deceive is spelt out."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal, NamedTuple, Self

from msgspec import Struct

# Python counts these as printable, but they draw nothing.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)
_EMOJI = "\u00a9\u00ae\u203c\u2049\u2122\u2139\u2190-\u27ff\u2900-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff"
# The letters of Arabic, Syriac, N'Ko, Mongolian and the scripts of India and Myanmar.
_JOINING = "\u0620-\u065f\u066e-\u06d3\u0710-\u07f5\u0900-\u0dff\u1000-\u109f\u1820-\u18aa"
_UNSPACED = "\u0e01-\u0edf\u1000-\u109f\u1780-\u17b3\u17b6-\u17d3"
_RIGHT_TO_LEFT = "\u05d0-\u05f2\u0620-\u064a\u0671-\u06d3"
_IDEOGRAPHS = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_FLAGS = "|".join(
    "".join(chr(0xE0000 + ord(letter)) for letter in region)
    for region in ("gbeng", "gbsct", "gbwls")
)
# Invisible characters, in the places where writing needs them.
_NEEDED = "|".join(
    (
        rf"(?<=[{_JOINING}])[\u200c\u200d]|(?<=\w)[\u200c\u200d](?=[{_JOINING}])",
        rf"(?<=[{_EMOJI}])[\ufe0e\ufe0f]?\u200d(?=[{_EMOJI}])",
        rf"(?<=[{_EMOJI}])[\ufe0e\ufe0f]|(?<=[0-9#*])\ufe0f(?=\u20e3)",
        rf"(?<=\U0001f3f4)(?:{_FLAGS})\U000e007f",
        rf"(?<=[{_IDEOGRAPHS}])[\ufe00-\ufe02\U000e0100-\U000e01ef]",
        r"(?<=[\u1820-\u18aa])[\u180b-\u180f]",
        rf"(?<=[{_UNSPACED}])\u200b(?=[{_UNSPACED}])",
        rf"(?<=[{_RIGHT_TO_LEFT}])[.,:;!?)]?[\u200f\u061c]",
    )
)
# More than this could push the rest of a value out of sight, or on to a line of its own.
_MAX_SPACES = 12
_MAX_EMPTY_LINES = 2
_MAX_ACCENTS = 6
_WIDTHS = {"\t": 4, "\u2001": 2, "\u2003": 2, "\u3000": 2}
_SPACES = re.compile("[ \t\u00a0\u2000-\u200a\u202f\u205f\u3000]+")


class Span(NamedTuple):
    text: str
    # `spelt` stands in for hidden characters, and `gap` for a value that is not known yet.
    kind: Literal["plain", "spelt", "gap", "time"] = "plain"
    # Of a `time`, so that a page can show it in the reader's own zone.
    iso: str = ""


class Text(Struct, frozen=True):
    """Text that is safe to show, line by line."""

    lines: tuple[tuple[Span, ...], ...]

    @classmethod
    def of(cls, *parts: str | Span) -> Self:
        """Each `str` is outside text."""
        lines: list[list[Span]] = [[]]
        for part in parts:
            first, *more = [[part]] if isinstance(part, Span) else _lines(part)
            lines[-1] += first
            lines += more
        return cls(tuple(map(tuple, lines)))

    @property
    def plain_lines(self) -> list[str]:
        return ["".join(span.text for span in line) for line in self.lines]

    @property
    def on_one_line(self) -> list[Span]:
        return [span for line in self.lines for span in (Span(" ↵ ", "spelt"), *line)][1:]

    def __str__(self) -> str:
        return "".join(span.text for span in self.on_one_line)

    def __bool__(self) -> bool:
        return any(self.lines)


def inert(text: str) -> str:
    """The text on one line."""
    return text if _is_plain_ascii(text) else str(Text.of(text))


def has_hidden_characters(text: str) -> bool:
    lines = () if _is_plain_ascii(text) else Text.of(text).lines
    return any(s.kind == "spelt" and s.text.startswith("[U+") for line in lines for s in line)


def _is_plain_ascii(text: str) -> bool:
    return text.isascii() and text.isprintable() and " " * (_MAX_SPACES + 1) not in text


def _lines(text: str) -> list[list[Span]]:
    if _is_plain_ascii(text):
        return [[Span(text)] if text else []]
    lines: list[list[Span]] = []
    empty: list[list[Span]] = []
    for line in re.split("\r?\n", text):
        if not line or _SPACES.fullmatch(line):
            empty.append(list(_spans(line)))
        else:
            lines += [*_shortened(empty), list(_spans(line))]
            empty = []
    return lines + _shortened(empty)


def _shortened(empty: list[list[Span]]) -> list[list[Span]]:
    too_many = len(empty) > _MAX_EMPTY_LINES
    return [[Span(f"[{len(empty)} empty lines]", "spelt")]] if too_many else empty


def _spans(line: str) -> Iterator[Span]:
    start = 0
    for begin, end, spelling in _deceptive(line):
        if begin > start:
            yield Span(line[start:begin])
        yield Span(spelling, "spelt")
        start = end
    if start < len(line):
        yield Span(line[start:])


def _deceptive(line: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and spelling of each stretch that cannot be shown as it is."""
    if _is_ordinary(line):
        return
    needed = {at for found in re.finditer(_NEEDED, line) for at in range(*found.span())}
    at = accents = 0
    while at < len(line):
        if spaces := _SPACES.match(line, at):
            if sum(_WIDTHS.get(space, 1) for space in spaces[0]) > _MAX_SPACES:
                yield at, spaces.end(), f" [{len(spaces[0])} spaces] "
            at, accents = spaces.end(), 0
            continue
        character = line[at]
        accents = accents + 1 if _has_no_width(character) else 0
        if accents > _MAX_ACCENTS or not (at in needed or _is_visible(character)):
            yield at, at + 1, f"[U+{ord(character):04X}]"
        at += 1


def _is_ordinary(line: str) -> bool:
    """A quick test that spares most lines a look at each character in turn."""
    plain = all(_is_visible(each) and not _has_no_width(each) for each in set(line))
    return plain and " " * (_MAX_SPACES + 1) not in line


def _has_no_width(character: str) -> bool:
    return unicodedata.category(character) in ("Mn", "Me", "Cf")


def _is_visible(character: str) -> bool:
    # Emoji that are newer than Python's tables count too.
    is_emoji = "\U0001f000" <= character <= "\U0001faff"
    return is_emoji or (character.isprintable() and not _BLANK.match(character))
