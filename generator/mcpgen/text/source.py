"""Reads YAML 1.2 into nodes that remember where they were written."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import yaml

from . import yaml_traps as traps
from .diagnostics import Diagnostics, Source, Span, UserError, error
from .frozen import frozen
from .nodes import Mapping, Node, Scalar, Sequence, Word

MAX_BYTES = 8_000_000
MAX_DEPTH = 64
MAX_VALUES = 1_000_000
MAX_SYNTAX_FAULTS = 20

_CONSTANTS = {
    spelling: value
    for word, value in (("true", True), ("false", False), ("null", None), ("~", None), ("", None))
    for spelling in (word, word.title(), word.upper())
}
# Digits after a leading zero stay text: `00501` is a postal code, and 501 would be a wrong one.
# So do those after a plus, which are a telephone number.
_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,99})|0o[0-7]{1,99}|0x[0-9a-fA-F]{1,99}")
_DECIMAL = re.compile(r"-?((0|[1-9][0-9]{0,99})(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")
# libyaml ends a line, and so a comment, at U+2028, where an editor and YAML 1.2 do not.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


class _Unreadable(Word):
    pass


def is_unreadable(node: Node) -> bool:
    """Whether this stands for a value whose fault is already reported."""
    return isinstance(node, Scalar) and isinstance(node.value, _Unreadable)


def read_source(path: Path, at: Span | None = None) -> Source:
    """The text of a file. `at` is where its path was written."""
    try:
        if path.stat().st_size > MAX_BYTES:
            message = f"{path} is larger than {MAX_BYTES // 1_000_000} MB"
            raise error("too-large", message, at, "remove what no action needs")
        if not path.is_file():
            raise error("unreadable-file", f"{path} is not a file", at, "name a file")
        source = Source(path, path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as fault:
        line = fault.object.count(b"\n", 0, fault.start) + 1
        message = f"{path} is not UTF-8 text (line {line})"
        fix = 'save it as UTF-8; in a spreadsheet, choose "CSV UTF-8"'
        raise error("not-utf8", message, at, fix) from None
    except (OSError, ValueError) as fault:
        message = f"cannot read {path}: {getattr(fault, 'strerror', fault)}"
        raise error("unreadable-file", message, at, "check the path") from None
    return source


def parse_yaml(source: Source, diagnostics: Diagnostics) -> Node:
    """The file's one document. Known traps are reported and passed; other syntax faults raise."""
    if found := _UNPRINTABLE.search(source.text):
        message = f"the file holds the control character U+{ord(found[0]):04X}"
        fix = f"remove it, or write \\u{ord(found[0]):04X} inside double quotes"
        raise error("yaml-syntax", message, Span(source, *found.span()), fix)
    # libyaml leaves a leading BOM out of its positions. One remains when a file has two.
    text = source.text.replace("\ufeff", " ", 1) if source.text[:1] == "\ufeff" else source.text
    for _ in range(MAX_SYNTAX_FAULTS):
        trapped = Diagnostics()
        try:
            root = _Composer(source, text, trapped).document()
        except yaml.MarkedYAMLError as fault:
            if "nesting" in (fault.problem or ""):
                raise _too_deep(Span(source, 0, 1)) from None
            diagnostic, blank = traps.explain(fault, source, text)
            diagnostics.add(diagnostic)
            if blank is None:
                break
            # Blanking the value keeps every position, so the rest of the file can be checked too.
            text = text[: blank.start] + "x" * (blank.end - blank.start) + text[blank.end :]
        else:
            diagnostics.add(*trapped)
            return root
    raise UserError(*trapped)


@frozen
class _Anchored:
    node: Node
    values: int
    height: int


class _Composer:
    def __init__(self, source: Source, text: str, diagnostics: Diagnostics) -> None:
        self.source = source
        self.text = text
        self.diagnostics = diagnostics
        self.events: Iterator[Any] = iter(yaml.CSafeLoader(text).get_event, None)
        self.anchors: dict[str, _Anchored] = {}
        self.values = 0
        self.deepest = 0

    def document(self) -> Node:
        root: Node = Scalar(None, Span(self.source, 0, 0))
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                node = self.node(event, 0, in_flow=False)
                if root.span.end == 0:
                    root = node
                elif node.span.end > node.span.start:
                    fix = "remove the `---` above this line"
                    raise error("yaml-syntax", "the file has a second document", node.span, fix)
        return root

    def span(self, event: Any) -> Span:
        return Span(self.source, event.start_mark.index, event.end_mark.index)

    def count(self, values: int, depth: int, span: Span) -> None:
        self.values += values
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise _too_deep(span)
        if self.values > MAX_VALUES:
            message = (
                f"the file holds more than {MAX_VALUES:,} values, counting each use of an alias"
            )
            raise error("too-large", message, span, "use fewer aliases")

    def node(self, event: Any, depth: int, *, in_flow: bool) -> Node:
        span = self.span(event)
        if isinstance(event, yaml.AliasEvent):
            anchored = self.anchors.get(str(event.anchor))
            if anchored is None:
                message = f"no finished value has the anchor `&{event.anchor}`"
                raise error("yaml-syntax", message, span, "if this is text, put it in quotes")
            self.count(anchored.values, depth + anchored.height, span)
            return anchored.node
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            self.diagnostics.add(traps.tag(span))
        values, deepest, self.deepest = self.values, self.deepest, 0
        self.count(1, depth, span)
        node: Node
        if isinstance(event, yaml.ScalarEvent):
            node = self.scalar(event, span, in_flow)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = self.sequence(event, depth + 1)
        else:
            node = self.mapping(event, depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = _Anchored(node, self.values - values, self.deepest - depth)
        self.deepest = max(self.deepest, deepest)
        return node

    def scalar(self, event: Any, span: Span, in_flow: bool) -> Scalar:
        text = event.value
        if event.style or event.tag:
            return Scalar(Word(text, span), span)
        if trap := traps.in_plain_value(text, span, self.text, in_flow):
            self.diagnostics.add(trap)
        if trap or self.text[span.start : span.end] != self.source.text[span.start : span.end]:
            return Scalar(_Unreadable(text, span), span)
        if text in _CONSTANTS:
            return Scalar(_CONSTANTS[text], span)
        if _INTEGER.fullmatch(text):
            return Scalar(int(text, 0), span)
        return Scalar(Decimal(text) if _DECIMAL.fullmatch(text) else Word(text, span), span)

    def sequence(self, start: Any, depth: int) -> Sequence:
        items = []
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            items.append(self.node(event, depth, in_flow=bool(start.flow_style)))
        return Sequence(items, self.between(start, event))

    def mapping(self, start: Any, depth: int) -> Mapping:
        entries: dict[Word, Node] = {}
        merged: dict[Word, Node] = {}
        keys: dict[str, Word] = {}
        in_flow = bool(start.flow_style)
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise UserError(traps.leading_bracket(self.span(event)))
            key = Word(event.value, self.span(event))
            value = self.node(next(self.events), depth, in_flow=in_flow)
            if not event.style and (trap := traps.in_plain_key(key, self.text, first=not keys)):
                self.diagnostics.add(trap)
            elif key in keys:
                self.diagnostics.add(traps.repeated_key(key, keys[key]))
            elif key == "<<" and not event.style:
                merged = _merged(value)
            else:
                entries[key] = value
            keys.setdefault(key, key)
        inherited = {key: value for key, value in merged.items() if key not in entries}
        return Mapping(inherited | entries, self.between(start, event))

    def between(self, start: Any, end: Any) -> Span:
        return Span(self.source, start.start_mark.index, end.end_mark.index)


def _too_deep(span: Span) -> UserError:
    return error("too-large", f"values nest more than {MAX_DEPTH} deep", span, "flatten them")


def _merged(value: Node) -> dict[Word, Node]:
    entries: dict[Word, Node] = {}
    for part in value.items if isinstance(value, Sequence) else [value]:
        if not isinstance(part, Mapping):
            raise error(
                "yaml-syntax", "`<<` merges only mappings", part.span, "name one: `<<: *name`"
            )
        for key, item in part.entries.items():
            entries.setdefault(key, item)
    return entries
