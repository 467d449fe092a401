"""Reads what a reply says about the rest of its list, whether or not the spec declares it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import msgspec

from ..core import paging_words as words
from ..core.errors import ToolError
from ..core.paging_words import Certainty, Meaning, bare, field_of
from .reply import Reply

Path = tuple[str, ...]
# An object whose values are still JSON text, so that its rows are never decoded here.
Fields = Mapping[str, msgspec.Raw]

_decode_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_decode_rows = msgspec.json.Decoder(list[msgspec.Raw] | None).decode

# How each warning that a list tool has missed rows begins.
INCOMPLETE = "The list is incomplete"

_MOST_WRAPPERS = 3
# Go writes an empty list as null.
_ARRAY = re.compile(rb"\s*(\[|null)")
_ROW_RANGE = re.compile(r"(?!bytes)(?:\w+ )?(?:\d+-\d+|\*)/(\d+)")
_PAGING_HEADERS = frozenset({*words.HEADERS, "link", "content-range", "x-pagination"})
_MORE_HEADERS = _PAGING_HEADERS - {name for name in words.HEADERS if words.HEADERS[name] == "total"}
# Objects that may stand between the top of a reply and its rows.
_WRAPPERS = frozenset({*words.ROW_NAMES, "embedded", "response", "d", "payload"})
# The parts of an order or an invoice, whose `total` is money.
_LINES = re.compile(r".*lines|.*lineitems")
# What wrappers hold beside their rows and their paging fields.
_WRAPPER_FIELDS = re.compile(
    r"ok|success|code|message|msg|object|kind|apiversion|etag|self|url|href|first|prev(ious)?.*"
    r"|requestid|took|timestamp|query|q|odata.*|context|sorte?d?(by)?|errors?|warnings|schemas"
)
_FINE = (b'"ok"', b'"success"', b"200", b"true")
_PAGING_TO_WRITE: dict[Meaning, str] = {
    "link": "url: = {}",
    "token": "token: PARAMETER, next: = {}",
    "more": "page: PARAMETER, more: = {}",
    "cut": "page: PARAMETER, more: = {}",
    "last": "page: PARAMETER, more: = not {}",
    "pages": "page: PARAMETER, pages: = {}",
    "total": "page: PARAMETER, total: = {}",
}


class Sign(NamedTuple):
    meaning: Meaning
    certainty: Certainty
    # The expression of actions.yaml that reads it, or "" for the status.
    source: str
    # A count for `pages` and `total`, and otherwise a truth value.
    value: int

    @property
    def paging(self) -> str:
        """The `paging` that would follow this sign."""
        keys = (
            _PAGING_TO_WRITE[self.meaning].format(self.source)
            if self.source
            else "offset: PARAMETER"
        )
        return f"`paging: {{{keys}}}`"

    def __str__(self) -> str:
        if self.meaning in ("pages", "total"):
            return f"`{self.source}` is {self.value:,}"
        states = {"link": "is set", "token": "is set", "last": "is false"}
        return (
            f"`{self.source}` {states.get(self.meaning, 'is true')}"
            if self.source
            else "status 206"
        )


@dataclass(frozen=True)
class Signs:
    """One reply's list, and all that the reply says about the rest of it."""

    rows_path: Path = ()
    rows: bytes | msgspec.Raw = b"null"
    found: tuple[Sign, ...] = ()

    @cached_property
    def row_count(self) -> int:
        return len(_decode_rows(self.rows) or ())

    def largest(self, meaning: Meaning) -> Sign | None:
        """A reply may count both its own rows and the whole list's."""
        counts = (sign for sign in self.found if sign.meaning == meaning)
        return max(counts, key=lambda sign: sign.value, default=None)

    @property
    def flag(self) -> Sign | None:
        """A has-more flag that is up."""
        raised = (s for s in self.found if s.meaning in ("more", "cut", "last"))
        return next((s for s in raised if bool(s.value) != (s.meaning == "last")), None)

    def pointer(self, least: Certainty) -> Sign | None:
        """A next link or token. Some APIs give one at the end too, beside a flag that says so."""
        if any((s.meaning, bool(s.value)) in (("more", False), ("last", True)) for s in self.found):
            return None
        pointers = [
            s for s in self.found if s.meaning in ("link", "token") and s.certainty >= least
        ]
        return max((s for s in pointers if s.value), key=lambda s: s.certainty, default=None)

    def of_more(self) -> Sign | None:
        """A sign that this reply, alone, is not the whole list."""
        total, pages = self.largest("total"), self.largest("pages")
        # A bare `cursor` may only mark where the reply ends.
        is_counted_whole = total is not None and total.value == self.row_count
        sign = self.pointer(Certainty.LIKELY if is_counted_whole else Certainty.VAGUE) or self.flag
        if sign is None and total and total.value > self.row_count:
            return total
        return sign or (pages if pages and pages.value > 1 else None)


def signs_of(reply: Reply[Any], *, is_page: bool = False) -> Signs:
    """With `is_page`, the reply is known to be a page, so that even a bare `total` is a count."""
    response = reply.response
    content = response.content.removeprefix(b"\xef\xbb\xbf")
    try:
        if response.charset != "utf-8":
            content = response.text().encode()
        if _ARRAY.match(content):
            return Signs((), content, tuple(_in_headers(reply, is_page)))
        return _in_object(_decode_fields(content), reply, is_page)
    except (msgspec.DecodeError, ValueError, RecursionError, ToolError):
        # Text, a file or a lone value holds no list. Broken JSON is reported where it is read.
        return Signs()


def may_say_more(reply: Reply[Any], *, is_page: bool = False) -> bool:
    """A quick test by names alone, which most replies fail. A page's totals are not asked about."""
    response = reply.response
    headers = _MORE_HEADERS if is_page else _PAGING_HEADERS
    if response.status == 206 or not headers.isdisjoint(response.headers):
        return True
    if _ARRAY.match(response.content):
        return False
    try:
        fields = reply.members()
        if (holders := _sign_holders(tuple(fields), is_page)) is None:
            return True
        for key in holders:
            if _starts(fields[key], b"{") and (
                not _is_section(key) or _has_words(key, tuple(_decode_fields(fields[key])))
            ):
                return True
    except (msgspec.DecodeError, ValueError, RecursionError):
        return True
    return False


@lru_cache(maxsize=512)
def _is_section(key: str) -> bool:
    return bool(words.SECTION.fullmatch(bare(key))) and not words.word_at((key,))


@lru_cache(maxsize=512)
def _has_words(section: str, keys: tuple[str, ...]) -> bool:
    """Many records have a `metadata`, which seldom holds anything about paging."""
    return any(words.word_at((section, k)) or words.SECTION.fullmatch(bare(k)) for k in keys)


@lru_cache(maxsize=512)
def _sign_holders(keys: tuple[str, ...], is_page: bool) -> tuple[str, ...] | None:
    """The fields that could have a sign inside them. None if a field could be one itself."""
    names = set(map(bare, keys))
    is_record = not is_page and not names.isdisjoint(words.ID_NAMES) and names.isdisjoint(_WRAPPERS)
    for word in filter(None, (words.word_at((key,)) for key in keys)):
        is_records_own = is_record and word.certainty < Certainty.SURE
        if not is_records_own and not (is_page and word.meaning == "total"):
            return None
    if not names.isdisjoint(("link", "links")):
        return None
    return tuple(
        key
        for key in keys
        if not is_record or words.SECTION.fullmatch(bare(key)) or words.word_at((key,))
    )


def _sign_of_part(reply: Reply[Any], wanted: int | None) -> Sign | None:
    if not may_say_more(reply):
        return None
    signs = signs_of(reply)
    return signs.of_more() if wanted is None or signs.row_count < wanted else None


def refuse_partial(reply: Reply[Any], operation: str, wanted: int | None = None) -> None:
    """For a step that reads one reply, and needs the whole list or its first `wanted` rows."""
    if sign := _sign_of_part(reply, wanted):
        raise incomplete(
            f"The API sent only the first part of a list ({sign}), and this tool cannot page "
            f"through it. The step that calls {operation} needs {sign.paging}, or `paging: none` "
            "to accept one reply."
        )


def partial_warning(reply: Reply[Any], operation: str, wanted: int | None = None) -> str | None:
    """For a list tool that reads one reply."""
    if sign := _sign_of_part(reply, wanted):
        return (
            f"{INCOMPLETE}: the API sent only its first part ({sign}). "
            f"To read the rest, the call of {operation} needs {sign.paging}."
        )
    return None


def incomplete(message: str) -> ToolError:
    return ToolError(
        "UPSTREAM_DATA",
        message,
        next="Tell the user that the whole list could not be read. Do not answer from a part of it.",
    )


def _starts(raw: msgspec.Raw, opening: bytes) -> bool:
    return memoryview(raw)[:1] == opening


def _in_object(fields: Fields, reply: Reply[Any], is_page: bool) -> Signs:
    """Goes down through the objects that wrap the rows, and collects the signs of each."""
    path: Path = ()
    found: list[Sign] = []
    is_record = False
    for _ in range(_MOST_WRAPPERS):
        names = {bare(key): key for key in fields}
        is_record |= not names.keys().isdisjoint(words.ID_NAMES)
        found += _in_fields(fields, path)
        lists = [key for key, raw in fields.items() if _starts(raw, b"[")]
        lists = [key for key in lists if bare(key) not in words.NOT_ROWS]
        key = words.rows_among(lists)
        inner = _inner_wrapper(fields, is_record, has_lists=bool(lists))
        if inner is None or (key and bare(key) in words.ROW_NAMES):
            break
        path, fields = (*path, inner), _decode_fields(fields[inner])
    else:
        return Signs()
    in_headers = list(_in_headers(reply, is_page))
    if not found and not in_headers:
        return Signs((*path, key), fields[key]) if key else Signs()
    least = _least_certainty(fields, key, is_record, is_page)
    # Google leaves an empty list out and Go writes null, but a record with no list is no page.
    if not lists and (is_record or least > Certainty.VAGUE):
        return Signs()
    believed = [sign for sign in (*found, *in_headers) if sign.certainty >= least]
    if key is None:
        # With several lists, or none, it is not known what a count is of.
        is_null_list = not lists and not names.keys().isdisjoint(words.ROW_NAMES)
        believed = [s for s in believed if s.meaning != "total" or is_null_list]
        believed = [s for s in believed if lists or is_null_list or s.certainty == Certainty.SURE]
        return Signs(path, found=tuple(believed))
    return Signs((*path, key), fields[key], tuple(believed))


def _inner_wrapper(fields: Fields, is_record: bool, *, has_lists: bool) -> str | None:
    objects = [
        key
        for key, raw in fields.items()
        if _starts(raw, b"{")
        and not words.SECTION.fullmatch(bare(key))
        and not words.word_at((key,))
    ]
    if named := [key for key in objects if bare(key) in _WRAPPERS]:
        return None if is_record and has_lists else named[0]
    return objects[0] if len(objects) == 1 and not is_record and not has_lists else None


def _least_certainty(fields: Fields, rows: str | None, is_record: bool, is_page: bool) -> Certainty:
    """The more that an object looks like a record, the surer a name must be to count as a sign."""
    name = bare(rows or "")
    # An order has `items` too.
    has_rows = name in words.ROW_NAMES and name != "items"
    if is_record:
        return Certainty.LIKELY if has_rows or is_page else Certainty.SURE
    if is_page or has_rows or any(map(_echoes_request, fields)):
        return Certainty.VAGUE
    if _LINES.fullmatch(name):
        return Certainty.SURE
    is_wrapper = all(key == rows or _is_of_wrapper(key, raw) for key, raw in fields.items())
    return Certainty.VAGUE if is_wrapper else Certainty.LIKELY


def _echoes_request(key: str) -> bool:
    name = bare(key)
    is_knob = any(word.fullmatch(name) for word in (words.PAGE, words.OFFSET, words.SIZE))
    return is_knob and name not in ("count", "size", "start", "startat", "top")


def _is_of_wrapper(key: str, raw: msgspec.Raw) -> bool:
    name = bare(key)
    if name == "status":
        return bytes(raw).lower() in _FINE
    patterns = (_WRAPPER_FIELDS, words.SECTION, words.SIZE, words.OFFSET)
    is_known = name in words.ROW_NAMES or any(pattern.fullmatch(name) for pattern in patterns)
    return is_known or words.word_at((key,)) is not None


def _in_fields(
    fields: Fields, wrapper: Path, within: Path = (), owner: str = "body"
) -> Iterator[Sign]:
    for key, raw in fields.items():
        path = (*within, key)
        word = words.word_at(path)
        if _starts(raw, b"{"):
            if word and word.meaning == "token" and word.certainty == Certainty.SURE:
                is_set = any(bytes(part) != b"null" for part in _decode_fields(raw).values())
                yield Sign("token", Certainty.LIKELY, field_of(owner, *wrapper, *path), is_set)
            if len(path) < 3 and (word or words.SECTION.fullmatch(bare(key))):
                yield from _in_fields(_decode_fields(raw), wrapper, path, owner)
        elif _starts(raw, b"["):
            if bare(key) in ("link", "links"):
                yield from _in_links(msgspec.json.decode(raw), field_of(owner, *wrapper, *path))
        elif word:
            source = field_of(owner, *wrapper, *path)
            yield from _sign(word.meaning, word.certainty, source, msgspec.json.decode(raw))


def _in_links(links: list[Any], source: str) -> Iterator[Sign]:
    """A list of links with their relations, as FHIR, OpenStack and Spring HATEOAS write it."""
    for link in links:
        for relation in ("rel", "relation"):
            if isinstance(link, dict) and link.get(relation) == "next":
                address = "href" if "href" in link else "url"
                found = f"first([l.{address} for l in {source} if l.{relation} == 'next'])"
                yield Sign("link", Certainty.LIKELY, found, bool(link.get(address)))


def _in_headers(reply: Reply[Any], is_page: bool) -> Iterator[Sign]:
    headers = reply.response.headers
    for name in sorted(headers.keys() & _PAGING_HEADERS):
        value, source = headers[name], f"headers.get({name!r})"
        if name in words.HEADERS:
            yield from _sign(words.HEADERS[name], Certainty.LIKELY, source, value)
        elif name == "link" and "next" in reply.links:
            yield Sign("link", Certainty.SURE, "links.get('next')", True)
        elif name == "content-range" and (counted := _ROW_RANGE.fullmatch(value)):
            yield from _sign("total", Certainty.LIKELY, f"{source}.split('/')[1]", counted[1])
        elif name == "x-pagination" and value.startswith("{"):
            # ASP.NET services put the paging fields here, as JSON.
            for sign in _in_fields(_decode_fields(value), ()):
                yield sign._replace(source=source)
    # The last of several pages is a 206 too.
    if reply.status == 206 and not is_page:
        yield Sign("cut", Certainty.SURE, "", True)


def _sign(meaning: Meaning, certainty: Certainty, source: str, value: object) -> Iterator[Sign]:
    """Nothing for a value of the wrong kind, such as a `total` of 12.50 or a `last` that is a URL."""
    if meaning in ("link", "token"):
        if isinstance(value, str) and value.startswith(("http://", "https://", "/", "?")):
            meaning, certainty = "link", max(certainty, Certainty.LIKELY)
        yield Sign(meaning, certainty, source, bool(value) and value not in ("0", -1, "-1"))
    elif meaning == "pages" and isinstance(value, bool):
        yield Sign("last", certainty, source, value)
    elif meaning in ("pages", "total"):
        if (count := count_in(value)) is not None:
            yield Sign(meaning, certainty, source, count)
    elif (truth := truth_in(value)) is not None and (meaning != "last" or type(value) is bool):
        yield Sign(meaning, certainty, source, truth)


def count_in(value: object) -> int | None:
    """Headers hold counts as text, and so do Google's 64-bit fields."""
    text = str(value)
    return int(text) if text.isdecimal() and len(text) < 19 else None


def truth_in(value: object) -> bool | None:
    return {"true": True, "1": True, "false": False, "0": False}.get(str(value).lower())
