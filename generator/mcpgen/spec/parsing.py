"""JSON and YAML 1.2 text as plain data, within limits and without positions, for speed."""

from __future__ import annotations

import gc
import json
import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from functools import cached_property, lru_cache
from io import BytesIO, TextIOWrapper
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import yaml
from yaml import (
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from ..text.diagnostics import Source, Span, UserError, error

MAX_DEPTH = 200
MAX_ALIASED_VALUES = 1_000_000

_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(
    r"(?P<whole>[-+]?[0-9]{1,400})|(?P<based>0o[0-7]{1,400}|0x[0-9a-fA-F]{1,400})"
    r"|[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]{1,9})?"
)
_ESCAPE = re.compile(r"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F]\w\w))")
# Causes that cannot be seen, or that the parsers word badly, by the text up to the fault.
_CAUSES = {
    r"\t$": "indent with spaces, not tabs",
    r":\xa0": "put an ordinary space after the colon, not a no-break one",
    r"(?m)^`$": "remove the Markdown fence",
    r",\s*[]}]$": "remove the comma before this",
}
_HOLDERS = frozenset((dict, list))
_NO_KEY: Any = object()


class SpecFile(Source):
    """Its text is decoded on first use, since sound JSON is parsed faster from the bytes."""

    def __init__(self, path: Path, content: bytes, at: Span | None = None) -> None:
        self.path = path
        self.content = content
        self._at = at

    @cached_property
    def text(self) -> str:  # type: ignore[override]
        try:
            return TextIOWrapper(BytesIO(self.content), encoding="utf-8-sig").read()
        except UnicodeDecodeError as fault:
            line = fault.object.count(b"\n", 0, fault.start) + 1
            message = f"cannot read {self.path}: line {line} is not UTF-8"
            raise error("spec-unreadable", message, self._at, "save the file as UTF-8") from None


def is_json_text(source: Source) -> bool:
    suffix = source.path.suffix.lower()
    return suffix == ".json" or (suffix not in (".yaml", ".yml") and source.text[:1] == "{")


def parse(source: SpecFile) -> Any:
    collecting = gc.isenabled()
    gc.disable()  # Nothing here is garbage, and looking for it doubles the time.
    try:
        if is_json_text(source):
            return _within_depth(_from_json(source), source)
        return _from_yaml(source)
    except RecursionError:
        raise _too_deep(source, 0) from None
    finally:
        if collecting:
            gc.enable()


def _within_depth(data: Any, source: Source) -> Any:
    if sum(1 for _ in levels(data)) > MAX_DEPTH:
        raise _too_deep(source, 0)
    return data


def levels(value: Any) -> Iterator[list[Any]]:
    """All the values at each depth, from the top."""
    level = [value]
    while level:
        yield level
        holders = [v.values() if type(v) is dict else v for v in level if type(v) in _HOLDERS]
        level = list(chain.from_iterable(holders))


def copied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: copied(item) for key, item in value.items()}
    return [copied(item) for item in value] if isinstance(value, list) else value


def _from_json(source: SpecFile) -> Any:
    try:
        return msgspec.json.Decoder(float_hook=Decimal).decode(source.content)
    except (ValueError, InvalidOperation):
        return _from_lax_json(source)


def _from_lax_json(source: Source) -> Any:
    """Slower, but it takes a BOM, NaN and raw line ends in a string, and says where a fault is."""
    text = source.text
    if any(_ESCAPE.findall(text)):  # Half of a surrogate pair could not be written out again.
        text = _ESCAPE.sub(lambda escape: "\\ufffd" if escape[1] else escape[0], text)
    try:
        return json.loads(text, parse_float=Decimal, parse_constant=str, strict=False)
    except json.JSONDecodeError as fault:
        raise _unparsable(source, fault.pos, "JSON", fault.msg) from None
    except (ValueError, InvalidOperation):
        found = re.search(r"[0-9]{4300}|[0-9][eE][-+]?[0-9]{18}", text)
        position = found.start() if found else 0
        raise _unparsable(source, position, "JSON", "a number is too large") from None


def _from_yaml(source: Source) -> Any:
    try:
        return _build(source)
    except yaml.MarkedYAMLError as fault:
        position = fault.problem_mark.index if fault.problem_mark else 0
        raise _unparsable(source, position, "YAML", fault.problem or "") from None
    except yaml.reader.ReaderError as fault:
        position = len(source.text.encode()[: fault.position].decode(errors="ignore"))
        raise _unparsable(source, position, "YAML", fault.reason) from None


def _build(source: Source) -> Any:
    """Builds from events: PyYAML's own composer is slower, and overflows C's stack when deep."""
    next_event: Any = yaml.CSafeLoader(source.text).get_event
    documents: list[Any] = []
    container: Any = documents
    key = _NO_KEY
    stack: list[tuple[Any, Any, str | None, int]] = []
    anchors: dict[str, tuple[Any, int]] = {}
    count = aliased = 0
    at_limit = False
    for event in iter(next_event, None):
        kind = type(event)
        count += 1
        if kind is ScalarEvent:
            value = event.value
            is_key = key is _NO_KEY and type(container) is dict
            if not is_key and (event.implicit[0] or _has_plain_tag(event)):
                value = _scalar(value)
            if event.anchor:
                anchors[event.anchor] = value, 1
            if is_key:
                key = value
                continue
        elif kind is MappingStartEvent or kind is SequenceStartEvent:
            if len(stack) == MAX_DEPTH:
                raise _too_deep(source, event.start_mark.index)
            stack.append((container, key, event.anchor, count))
            at_limit = at_limit or len(stack) == MAX_DEPTH
            container, key = {} if kind is MappingStartEvent else [], _NO_KEY
            continue
        elif kind is MappingEndEvent or kind is SequenceEndEvent:
            value = container
            if kind is MappingEndEvent and "<<" in value:
                value = _with_merged_keys(value)
            container, key, anchor, started = stack.pop()
            if anchor:
                anchors[anchor] = value, count - started
        elif kind is yaml.AliasEvent:
            position = event.start_mark.index
            if event.anchor not in anchors:
                problem = f"the alias `*{event.anchor}` names no finished anchor"
                raise _unparsable(source, position, "YAML", problem)
            value, size = anchors[event.anchor]
            count, aliased = count + size, aliased + size
            if aliased > MAX_ALIASED_VALUES:
                message = f"YAML aliases expand to more than {MAX_ALIASED_VALUES:,} values"
                span = Span(source, position, event.end_mark.index)
                raise error("spec-limit", message, span, "use `$ref` for what is repeated")
            value = copied(value)  # An overlay must change one use alone.
        else:
            continue
        if key is not _NO_KEY:
            container[key], key = value, _NO_KEY
        elif type(container) is list:
            container.append(value)
        elif isinstance(value, dict | list):
            problem = "a key must be text; put quotes round a value that starts with `{` or `[`"
            raise _unparsable(source, event.start_mark.index, "YAML", problem)
        else:
            key = str(value)
    documents = [document for document in documents if document is not None]
    if len(documents) > 1:
        position = max(source.text.find("\n---", 1) + 1, 0)
        raise _unparsable(source, position, "YAML", "the file holds several documents")
    data = documents[0] if documents else None
    # Otherwise the stack has shown that it is shallow enough.
    return _within_depth(data, source) if aliased or at_limit else data


def _has_plain_tag(event: Any) -> bool:
    return bool(event.tag) and event.tag.endswith((":int", ":float", ":bool", ":null"))


@lru_cache(maxsize=1024)  # Most of a spec is the same few words.
def _scalar(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    number = _NUMBER.fullmatch(text)
    # `001` is a code, as it is in actions.yaml. Under a numeric type, `as_typed` mends it.
    if number is None or re.fullmatch("0[0-9]+", text):
        return text
    return int(text) if number["whole"] else int(text, 0) if number["based"] else Decimal(text)


def _with_merged_keys(mapping: dict[str, Any]) -> dict[str, Any]:
    """`<<` left YAML with 1.1, but specs still use it."""
    bases = mapping["<<"] if isinstance(mapping["<<"], list) else [mapping["<<"]]
    if all(isinstance(base, dict) for base in bases):
        del mapping["<<"]
        for base in bases:
            mapping = base | mapping
    return mapping


def _unparsable(source: Source, position: int, language: str, problem: str) -> UserError:
    position = min(position, len(source.text))
    message = f"{source.path.name} is not valid {language}: {problem}"
    near = source.text[max(position - 200, 0) : position + 1].split("\n")[-2:]
    causes = (fix for pattern, fix in _CAUSES.items() if re.search(pattern, "\n".join(near)))
    fix = next(causes, "mend the syntax here, or download the file again")
    return error("spec-syntax", message, Span(source, position, position + 1), fix)


def _too_deep(source: Source, position: int) -> UserError:
    message = f"{source.path.name} is nested more than {MAX_DEPTH} levels deep"
    fix = "move the inner parts out, and `$ref` them"
    return error("spec-limit", message, Span(source, position, position + 1), fix)
