"""A call's arguments as the exact request that is sent, apart from credentials."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import msgspec

from ..language.values import to_json
from .bodies import Body, Json
from .styles import Styled, all_assignments, in_header, in_path, invalid
from .urls import as_written

# These frame the request, so the HTTP client alone sets them.
_FRAMING = frozenset({"host", "content-length", "transfer-encoding", "connection", "upgrade"})


class Request(msgspec.Struct, frozen=True):
    method: str
    url: str
    headers: dict[str, str]
    body: bytes | None = None
    # It carries an idempotency key, so sending it again cannot double its effect.
    keyed: bool = False


class Arguments(msgspec.Struct, frozen=True):
    """A *place* among them is `query.x`, `header.x` or `body.a.b`."""

    path: Mapping[str, Any]
    query: Mapping[str, Any]
    header: Mapping[str, Any]
    cookie: Mapping[str, Any]
    body: Body | None

    def get(self, place: str) -> Any:
        location, _, name = place.partition(".")
        if location == "body":
            value = self._body_fields()
            for key in name.split("."):
                value = value.get(key) if isinstance(value, dict) else None
            return value
        given = getattr(self, location)
        if location == "header":
            given, name = {key.lower(): value for key, value in given.items()}, name.lower()
        value = given.get(name)
        return value.value if isinstance(value, Styled) else value

    def put(self, place: str, value: Any) -> Arguments:
        location, _, name = place.partition(".")
        if location != "body":
            changed = {**getattr(self, location), name: value}
            return msgspec.structs.replace(self, **{location: changed})
        fields = _nested(self._body_fields(), name.split("."), value)
        return msgspec.structs.replace(self, body=(self.body or Json(None)).holding(fields))

    def _body_fields(self) -> Any:
        return to_json(self.body.value, lambda leaf: leaf) if self.body else None


def _nested(fields: Any, keys: list[str], value: Any) -> Any:
    if not keys:
        return value
    if not isinstance(fields, dict | None):
        raise invalid(f"The request's body must be an object, to hold `{keys[0]}`.")
    fields = fields or {}
    return {**fields, keys[0]: _nested(fields.get(keys[0]), keys[1:], value)}


@cache
def _pieces(template: str) -> list[str]:
    """Literal text and parameter names, by turns. Some specs tell paths apart by a `#` suffix."""
    pieces = re.split(r"\{([^{}]+)\}", template.partition("#")[0])
    return [piece if index % 2 else as_written(piece) for index, piece in enumerate(pieces)]


def path_of(template: str, values: Mapping[str, Any]) -> str:
    return "".join(
        in_path(piece, values.get(piece)) if index % 2 else piece
        for index, piece in enumerate(_pieces(template))
    )


def build(method: str, server: str, template: str, accept: str, arguments: Arguments) -> Request:
    try:
        url = server + path_of(template, arguments.path)
        if query := arguments.query and all_assignments(arguments.query):
            url += ("&" if "?" in url else "?") + "&".join(query)
        headers = {"Accept": accept}
        for name, value in arguments.header.items():
            text = in_header(name, value)
            if text is not None and name.lower() not in _FRAMING:
                headers[name] = text
        if cookies := arguments.cookie and all_assignments(arguments.cookie):
            headers["Cookie"] = "; ".join(cookies)
        content = None
        if arguments.body and arguments.body.value is not None:
            content, media_type = arguments.body.encode()
            headers["Content-Type"] = in_header("Content-Type", media_type) or ""
    except UnicodeEncodeError:
        raise invalid("A value holds half of a Unicode surrogate pair.") from None
    return Request(method, url, headers, content)
