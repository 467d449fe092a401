"""Parameters as text, in each of OpenAPI's styles."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any
from urllib.parse import quote

from ..core.errors import ToolError
from ..core.media import is_json
from ..language.values import base64_text, encode_json, to_json
from .later import Pending

Escape = Callable[[str], str]

escape: Escape = partial(quote, safe="")
# `allowReserved`, less the characters that would end the value or change its meaning.
_escape_unreserved: Escape = partial(quote, safe=":/?@!$'()*,=")

_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
_NO_SEGMENTS = frozenset({"", ".", ".."})
CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]")


@dataclass(frozen=True)
class Styled:
    """A parameter that is not written in the default style of its location."""

    value: Any
    style: str = "form"
    explode: bool = False
    allow_reserved: bool = False
    media_type: str | None = None
    # What a path value in the style `segments` must match.
    pattern: str | None = None


def invalid(message: str) -> ToolError:
    return ToolError("INVALID_INPUT", message, next="Correct the value and call again.")


def _leaf(value: Any) -> str:
    return str(value) if isinstance(value, str) else base64_text(value)


def plain(value: Any) -> Any:
    return to_json(value, _leaf)


def as_text(value: Any) -> str:
    """Plain data as one text. A nested value, which no style defines, is JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, Decimal):
        return format(value, "f")
    return "" if value is None else encode_json(value).decode()


def _content(styled: Styled) -> Any:
    value = plain(styled.value)
    if styled.media_type is None:
        return value
    return encode_json(value).decode() if is_json(styled.media_type) else as_text(value)


def _members(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [text for key, item in value.items() for text in (key, as_text(item))]
    return [as_text(item) for item in (value if isinstance(value, list) else [value])]


def _joined(name: str, value: Any, delimiter: str, escape: Escape) -> str:
    members = [escape(member) for member in _members(value)]
    joint = delimiter if delimiter == "," else escape(delimiter)
    if isinstance(value, (list, dict)) and any(joint in member for member in members):
        raise invalid(f"An item of `{name}` holds {delimiter!r}, which separates its items.")
    return joint.join(members)


def _bracketed(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _bracketed(f"{name}[{key}]", item)
    elif isinstance(value, list) and value:
        for index, item in enumerate(value):
            yield from _bracketed(f"{name}[{index}]", item)
    else:
        yield name, "" if value == [] else as_text(value)


def pairs(name: str, value: Any, escape: Escape = escape) -> list[tuple[str, str]]:
    """Names and escaped values, for a query, a cookie or a form.

    An empty list is sent as an empty value: a filter that is left out matches everything.
    """
    styled = value if isinstance(value, Styled) else Styled(value, explode=True)
    if styled.value is None:
        return []
    value = _content(styled)
    if styled.allow_reserved:
        escape = _escape_unreserved
    if styled.style == "deepObject":
        return [(key, escape(text)) for key, text in _bracketed(name, value)]
    if isinstance(value, dict) and (styled.explode or not value):
        return [pair for key, item in value.items() for pair in _repeated(key, item, escape)]
    if styled.explode:
        return _repeated(name, value, escape)
    return [(name, _joined(name, value, _DELIMITERS.get(styled.style, ","), escape))]


def _repeated(name: str, value: Any, escape: Escape) -> list[tuple[str, str]]:
    items = value if isinstance(value, list) else [value]
    return [(name, escape(as_text(item))) for item in items or [""]]


def assignments(name: str, value: Any) -> list[str]:
    if type(value) in (str, int):
        return [f"{escape(name)}={escape(str(value))}"]
    return [f"{escape(key)}={text}" for key, text in pairs(name, value)]


def _simple(name: str, styled: Styled, value: Any, escape: Escape, joint: str = ",") -> str:
    if styled.explode and isinstance(value, dict):
        return joint.join(f"{escape(key)}={escape(as_text(item))}" for key, item in value.items())
    if styled.explode and joint != ",":
        return joint.join(map(escape, _members(value)))
    return _joined(name, value, _DELIMITERS.get(styled.style, ","), escape)


def in_path(name: str, value: Any) -> str:
    if type(value) in (str, int) and value not in _NO_SEGMENTS:
        return escape(str(value))
    styled = value if isinstance(value, Styled) else Styled(value, "simple")
    value = None if styled.value is None else _content(styled)
    if "".join(_members(value)) in _NO_SEGMENTS:
        raise invalid(f"`{name}` cannot be empty, `.` or `..`.")
    if styled.style == "segments" and not isinstance(styled.value, Pending):
        return _segments(name, as_text(value), styled.pattern)
    if styled.style == "quoted" and not isinstance(styled.value, Pending):
        return "''".join(map(escape, as_text(value).split("'")))
    if styled.style == "matrix":
        return "".join(f";{assignment}" for assignment in assignments(name, styled))
    if styled.style == "label":
        return "." + _simple(name, styled, value, escape, ".")
    return _simple(name, styled, value, escape)


def _segments(name: str, text: str, pattern: str | None) -> str:
    """Slashes can lead to another operation, which is why the spec's pattern is enforced."""
    path = text.removeprefix("/")
    if not _NO_SEGMENTS.isdisjoint(path.removesuffix("/").split("/")):
        raise invalid(f"No segment of `{name}` can be empty, `.` or `..`.")
    if pattern and not re.search(pattern, text):
        raise invalid(f"`{name}` must match {pattern}")
    return quote(path, safe="/")


def in_header(name: str, value: Any) -> str | None:
    text: str = value
    if type(value) is not str:
        styled = value if isinstance(value, Styled) else Styled(value, "simple")
        if styled.value is None:
            return None
        text = _simple(name, styled, _content(styled), str)
    if CONTROL.search(text):
        raise invalid(f"`{name}` cannot hold a line break or another control character.")
    return text


def all_assignments(parameters: Mapping[str, Any]) -> list[str]:
    """An exploded object's fields become parameters, and must not override the others."""
    owners = {escape(name): name for name, value in parameters.items() if value is not None}
    assigned = []
    for name in owners.values():
        for assignment in assignments(name, parameters[name]):
            if (owner := owners.get(assignment.partition("=")[0], name)) != name:
                raise invalid(f"`{name}` cannot hold `{owner}`, which the request already sets.")
            assigned.append(assignment)
    return assigned
