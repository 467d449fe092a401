"""One operation with its arguments. Awaiting it reads; only `writes.send` writes."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Collection, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Self, TypeVar, cast

import msgspec
from msgspec.structs import replace

from ..core import lanes
from ..core.context import SECONDS_AFTER_POLL
from ..core.errors import ToolError
from ..core.media import is_json
from ..language.values import File
from . import memory, sending
from .described import Described
from .failures import Fault, Statuses, Wording, Words, failure, reason_of
from .lookalikes import notice, refuse_mere_name
from .reply import Reply, Response, unhurried, unreadable
from .request import Arguments, Request, build
from .room import Share
from .signs import partial_warning, refuse_partial
from .strange_rows import refuse_failed_rows, refuse_strange_rows

T_co = TypeVar("T_co", covariant=True)
V = TypeVar("V")

_MOST_KEPT_BYTES = 4_000_000
NOT_FINAL = "This result shows how things stood then, and may not be final."
_UNFINISHED = "The {} API had not finished after {:.0f} s of waiting. " + NOT_FINAL


@dataclass(frozen=True)
class _Poll:
    until: Callable[[Reply[Any]], object]
    every: float
    within: float


class _NoJson(Exception):
    pass


class _Bodiless(Reply[Any]):
    """Lets `failed_when` test the status and headers of a file or an empty reply, and no more."""

    @property
    def json(self) -> Any:
        raise _NoJson


class Call(sending.Sendable, Generic[T_co], frozen=True, kw_only=True):
    arguments: Arguments
    unwrap: Sequence[str]
    # None where the spec declares no fields for the reply.
    described: Described | None
    # The top-level fields of the reply that the running action reads.
    in_use: Sequence[str]
    # The call's own `failed_when`, or else the API's.
    failure_test: Callable[[Reply[Any]], object] | None
    idempotency_field: str | None
    wordings: tuple[Wording, ...] = ()
    polling: _Poll | None = None
    may_be_partial: bool = False
    warns_if_partial: bool = False
    wanted: int | None = None
    # An input chose its API among several.
    is_api_chosen: bool = False

    def explain(
        self,
        *,
        status: Statuses = None,
        contains: str | None = None,
        code: str | None = None,
        say: Words = None,
        next: Words = None,
        retryable: bool | None = None,
    ) -> Self:
        wording = Wording(status, contains, code, say, next, retryable)
        return replace(self, wordings=(*self.wordings, wording))

    def recover(
        self,
        value: Callable[[Reply[Any]], V],
        *,
        status: Statuses = None,
        contains: str | None = None,
    ) -> Call[T_co | V]:
        return replace(self, wordings=(*self.wordings, Wording(status, contains, value=value)))

    def failed_when(self, test: Callable[[Reply[Any]], object]) -> Self:
        return replace(self, failure_test=test)

    def timeout(self, seconds: float) -> Self:
        return replace(self, seconds=seconds)

    def one_page(self) -> Self:
        return replace(self, may_be_partial=True)

    def warn_if_partial(self) -> Self:
        """For the rows of a list tool, which are of use even if there are more."""
        return replace(self, warns_if_partial=True)

    def take(self: Call[Sequence[V] | None], count: int) -> Call[list[V]]:
        return cast("Call[list[V]]", replace(self, wanted=count))

    def poll(
        self, until: Callable[[Reply[T_co]], object], *, every: float = 1.0, within: float = 10.0
    ) -> Self:
        return replace(self, polling=_Poll(until, every, within))

    def __await__(self) -> Generator[Any, None, T_co]:
        return self._body().__await__()

    async def _body(self) -> T_co:
        response = await self.fetch(self.request(), keep_large=False)
        return await unhurried(response, lambda: self._answer(response).body)

    async def with_headers(self) -> Reply[T_co]:
        """The reply, where awaiting the call itself gives only its body."""
        response = await self.fetch(self.request(), keep_large=False)
        reply = await unhurried(response, lambda: self._answer(response))
        return reply.holding(await unhurried(response, lambda: reply.body))

    async def fresh(self) -> Reply[T_co]:
        """Read again, whatever this tool call has read before."""
        return self._answer(await self.fetch(self.request(), fresh=True))

    def _answer(self, response: Response) -> Reply[T_co]:
        """As `settle`, but also raises for a 2xx that holds no answer, or only part of one."""
        reply = self.settle(response)
        if not reply.is_replaced:
            if self.holds_only_error(reply) and reply.fields_in_use:
                raise self.error(reply, self.wording(reply))
            if reply.status == 202 and not self.polling and not _has_answer(reply):
                raise self.still_working()
            self.refuse_missing_body(reply)
            self.refuse_lookalike(reply, reply.fields_in_use)
        if not (reply.is_replaced or self.may_be_partial or self.is_download):
            if not self.warns_if_partial:
                refuse_partial(reply, self.operation, self.wanted)
            elif warning := partial_warning(reply, self.operation, self.wanted):
                self.ctx.warnings.append(warning)
        if self.wanted is not None:
            return reply.holding((cast("list[Any] | None", reply.body) or [])[: self.wanted])
        return reply

    def still_working(self) -> Fault:
        message = f"The {self.api.name} API is still working out its answer."
        return Fault("UPSTREAM_UNAVAILABLE", message, sent=True)

    def reply_of(self, response: Response) -> Reply[T_co]:
        return Reply(response, self.kind, self.unwrap, self.in_use)

    def unrecognised(self, reply: Reply[Any]) -> ToolError | None:
        """The error for a 2xx whose body is not the one that the spec describes."""
        try:
            error = reply.mismatch(self.described) if self.described else None
            if error or self.failure_test:
                return error
            return notice(reply, self.described, is_wrapped=bool(self.unwrap))
        except ToolError as broken_json:
            return broken_json

    def refuse_missing_body(self, reply: Reply[Any]) -> None:
        """An empty or unrecognised body would read as an empty list, or as something gone."""
        self._refuse_empty(reply)
        if error := self.unrecognised(reply):
            if reply.reports_error:
                raise self.error(reply, self.wording(reply))
            raise self.still_working() if reply.status == 202 else error

    def refuse_lookalike(self, reply: Reply[Any], in_use: Collection[str]) -> None:
        if self.described:
            refuse_strange_rows(reply, self.described, in_use)
            if not self.failure_test:
                refuse_mere_name(reply, self.described, in_use)
                refuse_failed_rows(reply, self.described, in_use)

    def _refuse_empty(self, reply: Reply[Any]) -> None:
        is_declared = self.declared is not object and not self.is_download and self.method != "HEAD"
        if is_declared and reply.status == 200 and not reply.response.content.strip():
            raise unreadable("an empty reply in place of its data")

    @property
    def heeds_signs(self) -> bool:
        """Whether a 2xx is searched for signs of failure. `failed_when` replaces that."""
        return not (self.failure_test or self.is_download)

    def holds_only_error(self, reply: Reply[Any]) -> bool:
        """A sign of failure and no field in use."""
        if not (self.heeds_signs and reply.reports_error):
            return False
        fields = reply.described if isinstance(reply.described, dict) else {}
        return all(fields.get(key) in (None, [], {}) for key in reply.fields_in_use)

    def restore(self, text: str) -> Reply[T_co]:
        """A reply from `Reply.dump`."""
        return self.settle(msgspec.json.decode(text, type=Response))

    def request(self, arguments: Arguments | None = None) -> Request:
        accept = self.accept or ("*/*" if self.declared in (File, object) else "application/json")
        return build(self.method, self.server, self.template, accept, arguments or self.arguments)

    async def fetch(
        self, request: Request, *, fresh: bool = False, again: int = 0, keep_large: bool = True
    ) -> Response:
        """`again` counts earlier reads of the same request. Each is remembered apart, for replays."""
        share = Share(self.api.room, self.ctx.deadline)
        fetch = partial(
            self._polled if self.polling else partial(sending.read, self), request, share
        )
        try:
            response = await lanes.on_server_loop(
                fetch() if fresh else self._remembered(request, again, fetch, keep_large)
            )
            lanes.weigh(response.content)
            await lanes.make_way()
        except BaseException:
            share.release()
            raise
        if share.size:
            # By the loop's next turn, the caller has decoded the reply.
            asyncio.get_running_loop().call_soon(share.release)
        return response

    async def _remembered(
        self,
        request: Request,
        again: int,
        fetch: Callable[[], Awaitable[Response]],
        keep_large: bool,
    ) -> Response:
        key = memory.key_of(self.api.name, request) + " again" * again
        key = memory.poll_key(self.ctx, key) if self.polling else key
        response = await memory.remembered(self.ctx, key, fetch)
        if len(response.content) > _MOST_KEPT_BYTES and not (keep_large or self.ctx.replays):
            self.ctx.reads.pop(key, None)
        return response

    async def _polled(self, request: Request, share: Share) -> Response:
        assert self.polling
        ctx, began = self.ctx, sending.now()
        spare = min(SECONDS_AFTER_POLL, ctx.seconds / 5)
        end = min(began + self.polling.within, ctx.deadline - spare)
        ctx.progress.polls += 1
        try:
            while True:
                response = await sending.read(self, request, share)
                if await unhurried(response, partial(self._ends_poll, response)):
                    return response
                if sending.now() >= end:
                    ctx.warnings.append(_UNFINISHED.format(self.api.name, sending.now() - began))
                    return response
                share.release()
                await asyncio.sleep(min(self.polling.every, end - sending.now()))
        finally:
            ctx.progress.polls -= 1

    def _ends_poll(self, response: Response) -> bool:
        assert self.polling
        reply = self.settle(response)
        # If the condition needs a field that is still absent, keep polling.
        with suppress(ToolError):
            return bool(self.polling.until(reply))
        return False

    def settle(self, response: Response) -> Reply[T_co]:
        """The reply. A failure raises, unless an `errors` entry gives a value in its place."""
        reply = self.reply_of(response)
        if not self.failed(reply):
            return reply
        wording = self.wording(reply)
        if wording.value is None:
            raise self.error(reply, wording)
        return reply.holding(wording.value(reply))

    def failed(self, reply: Reply[Any]) -> bool:
        """Raises UPSTREAM_DATA for a 2xx that shows neither success nor failure."""
        response = reply.response
        if not 200 <= response.status < 300:
            return True
        if response.is_page and not self._accepts_html():
            raise unreadable("a web page in place of its reply, perhaps from a proxy or a sign-in")
        if self.failure_test is None:
            return False
        if not response.content or (self.is_download and not is_json(response.media_type)):
            reply = _Bodiless(response, self.kind)
        elif isinstance(reply.json, str) and self._expects_json(response):
            # Raises for broken JSON, in which a failure would go unseen.
            response.decode(Any)
        try:
            return bool(self.failure_test(reply))
        except _NoJson:
            # Many APIs answer a DELETE with nothing, whatever their specs say.
            if self.method != "DELETE":
                self._refuse_empty(reply)
            return False

    def _expects_json(self, response: Response) -> bool:
        if self.kind is str:
            return response.content.lstrip().startswith((b"{", b"["))
        return self.kind is not object or is_json(response.media_type)

    def _accepts_html(self) -> bool:
        if self.accept is None:
            return self.declared is File
        return any(word in self.accept for word in ("html", "*/*", "text/*", "octet-stream"))

    def wording(self, reply: Reply[Any]) -> Wording:
        wordings = (*self.wordings, *self.api.errors)
        return next((wording for wording in wordings if wording.matches(reply)), Wording())

    def reason(self, reply: Reply[Any]) -> str:
        """The API's own words for a failure, if it gave any."""
        return reason_of(reply, self.api.error_message)

    def error(self, reply: Reply[Any], wording: Wording) -> ToolError:
        return failure(self.api.name, reply, wording, self.api.error_message)


def _has_answer(reply: Reply[Any]) -> bool:
    """A 202 often holds only the id of a job."""
    if reply.fields_in_use and isinstance(reply.described, dict):
        return not reply.described.keys().isdisjoint(reply.fields_in_use)
    return reply.response.content.strip() not in (b"", b"{}")
