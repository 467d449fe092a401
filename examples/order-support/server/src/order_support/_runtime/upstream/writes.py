"""A write: shown to a person, fixed to its bytes, and sent once."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Generic, Literal, TypeVar

import msgspec
from msgspec import Struct

from ..core.errors import ToolError
from ..core.masking import MASK
from ..language.values import File, to_json
from . import sending
from .bodies import BYTES, Body
from .call import Call
from .failures import Fault, is_throttled, retry_after
from .later import Gap, Later, Pending
from .receipts import doubt_of
from .reply import Reply, Response
from .request import Arguments, Request, path_of
from .styles import Styled, escape
from .urls import origin

__all__ = [
    "Outcome",
    "Request",
    "as_logged",
    "computed",
    "describe",
    "prepare",
    "secrets_in",
    "send",
]

T = TypeVar("T")
Kind = Literal["done", "refused", "deferred", "unknown"]


class Outcome(Struct, Generic[T], frozen=True):
    """Of one attempt. `refused` and `deferred` changed nothing; `deferred` may pass later."""

    kind: Kind
    reply: Reply[T] | None = None
    error: ToolError | None = None

    @property
    def status(self) -> int:
        return self.reply.status if self.reply else 0

    @property
    def is_throttled(self) -> bool:
        return self.reply is not None and is_throttled(self.reply.response)

    @property
    def retry_after(self) -> float | None:
        return retry_after(self.reply.response) if self.reply else None


def _filled(value: Any, fill: Callable[[Later], Any]) -> Any:
    """`value` with its placeholders replaced. One that comes to None is not sent."""
    if value is None or type(value) in (str, int):
        return value
    if isinstance(value, Later):
        return _filled(fill(value), fill)
    if isinstance(value, (Styled, Body)):
        return replace(value, value=_filled(value.value, fill))
    if not isinstance(value, (dict, list)):
        data = to_json(value, lambda leaf: leaf)
        return _filled(data, fill) if isinstance(data, (dict, list)) else value
    entries = value.items() if isinstance(value, dict) else enumerate(value)
    filled = ((key, item, _filled(item, fill)) for key, item in entries)
    kept = {key: new for key, old, new in filled if new is not None or old is None}
    return kept if isinstance(value, dict) else list(kept.values())


def _arguments(call: Call[Any], fill: Callable[[Later], Any]) -> Arguments:
    parts = msgspec.structs.astuple(call.arguments)
    return Arguments(*(part if part == {} else _filled(part, fill) for part in parts))


def _shown(value: Any) -> Any:
    if isinstance(value, (Styled, Body)):
        return to_json(value.value, _shown)
    if isinstance(value, str):
        return value[:]
    file = value if isinstance(value, File) else File(value, BYTES)
    digest = hashlib.sha256(file.content).hexdigest()
    name = f" {file.name}" if file.name else ""
    return f"<file{name}, {file.media_type}, {len(file.content)} bytes, sha256 {digest}>"


def describe(call: Call[Any], gaps: dict[str, list[str | Gap]] | None = None) -> dict[str, Any]:
    """All that the write will send, as plain data. Raises if it could not be sent.

    `gaps` receives each placeholder, with how it reads to a person.
    """
    placeholders: list[str] = []

    def show(value: Later) -> str:
        placeholders.append(value.shown())
        if gaps is not None:
            gaps[placeholders[-1][:]] = list(value.text)
        return placeholders[-1]

    arguments = _arguments(call, show)
    request = call.request(_keyed(call, arguments, "key"))
    path = path_of(call.template, arguments.path)
    for placeholder in placeholders:
        path = path.replace(escape(placeholder), placeholder)
    shown: dict[str, Any] = {
        "api": call.api.name,
        "operation": call.operation,
        "method": call.method,
        "path": path,
    }
    places = {"query": arguments.query, "headers": arguments.header, "cookies": arguments.cookie}
    for place, values in places.items():
        if given := {name: to_json(v, _shown) for name, v in values.items() if _is_sent(v)}:
            shown[place] = given
    if _is_sent(arguments.body):
        shown["media_type"] = request.headers["Content-Type"].partition("; boundary=")[0]
        shown["body"] = _shown(arguments.body)
    return shown


def _is_sent(value: Any) -> bool:
    return (value.value if isinstance(value, (Styled, Body)) else value) is not None


def _key_place(call: Call[Any]) -> str | None:
    header = call.api.idempotency_header
    return f"header.{header}" if header else call.idempotency_field


def _keyed(call: Call[Any], arguments: Arguments, key: str) -> Arguments:
    place = _key_place(call)
    return arguments.put(place, key) if place and not arguments.get(place) else arguments


def computed(call: Call[T]) -> Call[T]:
    """The call with the values of its placeholders, once the earlier replies are there."""
    return msgspec.structs.replace(call, arguments=_arguments(call, lambda value: value.compute()))


def prepare(call: Call[Any], key: str) -> Request:
    arguments = _keyed(call, computed(call).arguments, key)
    return msgspec.structs.replace(call.request(arguments), keyed=_key_place(call) is not None)


async def send(call: Call[T], request: Request) -> Outcome[T]:
    try:
        # 307 and 308 say that nothing was done here, and where to ask instead.
        response = await sending.follow(call, request, (307, 308), write=True)
    except Fault as fault:
        unsent: Kind = "refused" if fault.code == "UPSTREAM_DATA" else "deferred"
        return Outcome("unknown" if fault.sent else unsent, error=fault)
    finally:
        call.ctx.reads.clear()
    try:
        return _judge(call, await _see_other(call, request, response))
    except ToolError as error:
        return Outcome("unknown", error=error)


async def _see_other(call: Call[Any], request: Request, response: Response) -> Response:
    """303 leads to the result of a write, or to a sign-in page; only looking tells which."""
    sent = msgspec.structs.replace(request, url=response.url)
    target = sending.redirected(sent, response) if response.status == 303 else None
    if target is None or origin(target.url) != origin(call.server):
        return response
    result = await sending.follow(call, target, (), write=True)
    return (
        result
        if 200 <= result.status < 300 and not call.failed(call.reply_of(result))
        else response
    )


def _judge(call: Call[T], response: Response) -> Outcome[T]:
    reply = call.reply_of(response)
    if not call.failed(reply):
        doubt = doubt_of(call, reply)
        return Outcome("unknown" if doubt else "done", reply, doubt)
    wording, status = call.wording(reply), response.status
    kind: Kind = "refused"
    if (
        wording.code == "OUTCOME_UNKNOWN"
        or status >= 500
        or status == 408
        or (300 <= status < 400 and status not in (307, 308))
    ):
        kind = "unknown"
    elif is_throttled(response) or status in (401, 407, 425) or wording.retryable:
        kind = "deferred"
    # Only a failure that the author named can count as done, unless it is a plain refusal.
    if wording.value and (kind == "refused" or wording.status or wording.contains):
        return Outcome("done", reply.holding(wording.value(reply)))
    return Outcome(kind, reply, call.error(reply, wording))


def secrets_in(call: Call[Any]) -> list[Any]:
    found: list[Any] = []
    _arguments(call, lambda value: found.append(value.secret()))
    return [secret for secret in found if secret is not None]


def as_logged(call: Call[Any], key: str) -> Request:
    """The request that `prepare` gives, with its secrets masked."""

    def fill(value: Later) -> Any:
        logged = value.logged()
        return Pending(logged) if logged == MASK else logged

    return call.request(_keyed(call, _arguments(call, fill), key))
