"""What an API answered."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, datetime
from functools import cached_property, lru_cache
from typing import Any, Generic, TypeVar, cast

import msgspec

from ..core.errors import ToolError
from ..core.lanes import LARGE_BYTES, has_moved
from ..core.media import essence, is_json
from ..language.records import Record, decode, decode_members, read_as
from ..language.values import File
from .bodies import BYTES
from .described import Described, outline, path_text, split_names
from .verdicts import is_plain_failure

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body|h1|title)\b", re.I)
_SAYS_NO = re.compile(rb'"(?:ok|success|status|code)"\s*:\s*(?:false|"fail|"?[45]\d\d\b)')
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.I)
_LINK = re.compile(r"<([^<>]*)>([^<]*)")
_RELATION = re.compile(r"""\brel\s*=\s*(?:"([^"]*)"|([^\s;,]+))""", re.I)
# A string reply that opens in one of these ways is JSON or markup, not bare text.
_NOT_BARE_TEXT = re.compile(r"""\s*(?:["{\[<]|null\s*$|$)""")
# Up to this size, one more scan of a reply costs less than decoding its members one by one.
_SMALL_BYTES = 10_000
_MEMBERS = msgspec.json.Decoder(dict[str, msgspec.Raw])


class Response(msgspec.Struct, frozen=True):
    """A reply as it arrived, with credentials redacted. Header names are in lower case."""

    url: str
    status: int
    headers: dict[str, str]
    content: bytes
    # An earlier attempt may have reached the API, and its reply was lost.
    retried: bool = False

    @property
    def media_type(self) -> str:
        return essence(self.headers.get("content-type", ""))

    @property
    def is_page(self) -> bool:
        return _PAGE.match(self.content) is not None

    @property
    def charset(self) -> str:
        return _charset_of(self.headers.get("content-type", ""))

    def text(self) -> str:
        try:
            return self.content.decode(self.charset).removeprefix("\ufeff")
        except (LookupError, ValueError):
            raise unreadable(f"text that is not valid {self.charset[:20]}") from None

    def _json_text(self) -> bytes | str:
        is_utf8 = self.charset == "utf-8"
        return self.content.removeprefix(b"\xef\xbb\xbf") if is_utf8 else self.text()

    def member(self, key: str) -> Response | None:
        """One member of a JSON object, as if it had been the whole reply. It is not parsed."""
        try:
            found = _MEMBERS.decode(self._json_text()).get(key)
        except msgspec.ValidationError:
            return None
        except (msgspec.DecodeError, ValueError, RecursionError):
            raise unreadable("a reply that is not valid JSON") from None
        if found is None:
            return None
        return Response(self.url, self.status, {"content-type": "application/json"}, bytes(found))

    def decode(self, kind: Any, members: Mapping[str, msgspec.Raw] | None = None) -> Any:
        content = self._json_text()
        if not content or content.isspace():
            return read_as(kind, None)
        try:
            return decode_members(members, kind) if members else decode(content, kind)
        except (msgspec.DecodeError, ValueError, ArithmeticError, RecursionError):
            raise unreadable("a reply that is not valid JSON") from None

    def file(self) -> File:
        # Imported here to keep it out of the start.
        from email.message import Message

        disposition = Message()
        disposition["content-disposition"] = self.headers.get("content-disposition", "")
        return File(self.content, self.media_type or BYTES, disposition.get_filename())


@lru_cache(maxsize=64)
def _charset_of(content_type: str) -> str:
    found = _CHARSET.search(content_type)
    return found[1].lower() if found else "utf-8"


def unreadable(what: str, hint: str = "") -> ToolError:
    return ToolError(
        "UPSTREAM_DATA",
        f"The API sent {what}.{f' {hint}' if hint else ''}",
        next="Tell the user that the API's answer could not be read. Do not guess what it said.",
    )


async def unhurried(response: Response, work: Callable[[], T]) -> T:
    """Runs work on a large reply in a thread, so that it does not block other calls."""
    is_quick = len(response.content) < LARGE_BYTES or has_moved()
    return work() if is_quick else await asyncio.to_thread(work)


class Headers(Mapping[str, str]):
    def __init__(self, by_lower_name: Mapping[str, str]) -> None:
        self._values = by_lower_name

    def __getitem__(self, name: str) -> str:
        return self._values[name.lower()]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


class Text:
    """The kind of a reply that is text, as `str` is the kind of one that is a JSON string."""


class Reply(Generic[T_co]):
    """A response, read as `kind`. `unwrap` is the keys down to what the spec describes."""

    # Its body is not the response's own, but one given to `holding`.
    is_replaced = False
    _members: Mapping[str, msgspec.Raw] | None = None

    def __init__(
        self, response: Response, kind: Any, unwrap: Sequence[str] = (), in_use: Sequence[str] = ()
    ) -> None:
        self.response = response
        self.status = response.status
        self._kind = kind
        self._unwrap = unwrap
        self._in_use = in_use

    def holding(self, body: Any) -> Reply[Any]:
        """The same reply, with a value in place of its body."""
        reply: Reply[Any] = Reply(self.response, self._kind, self._unwrap, self._in_use)
        reply.__dict__["body"] = body
        reply.is_replaced = True
        return reply

    def members(self) -> Mapping[str, msgspec.Raw]:
        """Of a JSON object, unparsed. Raises as msgspec does."""
        if self._members is None:
            members = _MEMBERS.decode(self.response.content)
            if self.response.charset != "utf-8":
                return members
            self._members = members
        return self._members

    @cached_property
    def _inner(self) -> Response | None:
        """What `unwrap` leads to. None if the response has no such member."""
        inner: Response | None = self.response
        for key in self._unwrap if self.response.content.strip() else ():
            inner = inner and inner.member(key)
        return inner

    @cached_property
    def body(self) -> T_co:
        response = self._inner if self._unwrap else self.response
        if response is None:
            raise self._no_envelope()
        is_record = isinstance(self._kind, type) and issubclass(self._kind, Record)
        is_record = is_record and not self._kind._whole
        if (
            self._members
            and is_record
            and not self._unwrap
            and len(response.content) > _SMALL_BYTES
        ):
            return cast(T_co, response.decode(self._kind, self._members))
        return cast(T_co, self._read(response, self._kind))

    @property
    def whole(self) -> T_co:
        """As `body`, with every field that came, and not only those in use."""
        return cast(T_co, read_as(self._kind, self.described))

    @cached_property
    def described(self) -> Any:
        """As `json`, after `unwrap`."""
        if not self._unwrap:
            return self.json
        return self._inner and self._inner.decode(Any)

    def mismatch(self, spec: Described) -> ToolError | None:
        """The error for a body that shows nothing of what the spec describes."""
        response = self._inner if self._unwrap else self.response
        if response is None:
            return self._no_envelope(spec)
        if spec.starts_as_declared(response.content) or not response.content.strip():
            return None
        value = self.described
        if isinstance(value, str):
            # Raises if this is broken JSON, and not a JSON string.
            response.decode(Any)
        if spec.recognises(value):
            return None
        hint = ""
        if (key := spec.envelope_key(value)) is not None:
            path = path_text([*self._unwrap, key])
            hint = f"That is one level down: actions.yaml may need `unwrap: = {path}`."
        where = f" at `{path_text(self._unwrap)}`" if self._unwrap else ""
        return unreadable(f"{outline(value)}{where} in place of what its spec describes", hint)

    def _no_envelope(self, spec: Described | None = None) -> ToolError:
        is_bare = spec is not None and spec.is_found_in(self.json)
        hint = "This reply is not wrapped: its call may need `unwrap: none`." if is_bare else ""
        return unreadable(f"{outline(self.json)}, and no `{path_text(self._unwrap)}`", hint)

    @staticmethod
    def _read(response: Response, kind: Any) -> Any:
        if kind is File:
            return response.file()
        if kind is Text:
            return response.text()
        # Spring and Express send a string without quotes, whatever their specs say.
        if kind in (str, date, datetime) and not _NOT_BARE_TEXT.match(text := response.text()):
            return read_as(kind, text.strip())
        if kind is not object:
            return response.decode(kind)
        if not response.content or is_json(response.media_type):
            return response.decode(Any)
        if response.media_type.startswith("text/") or response.media_type.endswith("xml"):
            return response.text()
        return response.file()

    @cached_property
    def json(self) -> Any:
        """The whole body, untyped; its text if it is not JSON."""
        if self.response.is_page:
            return "(an HTML page)"
        try:
            return self.response.decode(Any)
        except ToolError:
            return self.response.content.decode(errors="replace")

    @cached_property
    def mentions_error(self) -> bool:
        """A quick test, which most replies fail."""
        return b'"error' in self.response.content

    @property
    def reports_error(self) -> bool:
        """Whether the body has one of the usual signs of failure."""
        content = self.response.content
        may_fail = self.mentions_error or (len(content) < 1000 and _SAYS_NO.search(content))
        return bool(may_fail) and isinstance(self.json, dict) and is_plain_failure(self.json)

    @property
    def fields_in_use(self) -> list[str]:
        """The top-level fields that the running action reads."""
        return split_names(self._in_use)

    @property
    def headers(self) -> Mapping[str, str]:
        return Headers(self.response.headers)

    @property
    def links(self) -> dict[str, str]:
        """The Link header's URLs, by relation."""
        return {
            name: url
            for url, parameters in _LINK.findall(self.response.headers.get("link", ""))
            for quoted, bare in _RELATION.findall(parameters)
            for name in (quoted or bare).lower().split()
        }

    def dump(self) -> str:
        """For `Call.restore`."""
        return msgspec.json.encode(self.response).decode()
