"""Getting a request to its API: credentials, limits, redirects and the retries of reads."""

from __future__ import annotations

import asyncio
import random
from collections.abc import Collection
from functools import partial
from typing import Any

import msgspec

from ..core.context import Context
from ..core.media import is_json
from ..language.values import File
from .auth import Credential, signed
from .failures import TELL_OPERATOR, Fault, is_throttled, out_of_time, retry_after
from .observing import observed
from .redaction import REDACTED, redacted
from .reply import Response, Text
from .request import Request
from .room import NoRoom, Share
from .service import Service
from .slots import QueueFull, Release
from .urls import origin, resolve

_ATTEMPTS = 3
_FIRST_PAUSE = 0.2
_MOST_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)


class Sendable(msgspec.Struct, frozen=True, kw_only=True):
    """The part of a call that says where and how its requests are sent."""

    api: Service
    ctx: Context
    operation: str
    method: str
    server: str
    template: str
    # The type of the reply.
    declared: Any
    accept: str | None
    # It is sent without credentials.
    public: bool
    seconds: float

    @property
    def kind(self) -> Any:
        is_text = self.declared is str and self.accept and not is_json(self.accept.split(",")[0])
        return Text if is_text else self.declared

    @property
    def is_download(self) -> bool:
        return self.kind in (File, Text)


def now() -> float:
    return asyncio.get_running_loop().time()


async def read(call: Sendable, request: Request, share: Share) -> Response:
    """The last reply, which may be a failure, after any retries that fit the deadline."""
    may_renew, retried = True, False
    unanswered: Fault | None = None
    for attempt in range(_ATTEMPTS):
        pause = _FIRST_PAUSE * 2**attempt * random.uniform(0.5, 1)
        try:
            response = await follow(call, request, _REDIRECTS, write=False, share=share)
        except Fault as fault:
            # An API that let an earlier attempt fail is why the time ran out.
            if fault.code == "OUT_OF_TIME" and unanswered:
                raise unanswered from None
            if fault.code != "UPSTREAM_UNAVAILABLE" or not fault.retryable:
                raise
            if not _can_retry(call, attempt, pause):
                raise
            retried, unanswered = retried or fault.sent, fault
        else:
            if retried:
                response = msgspec.structs.replace(response, retried=True)
            retried |= response.status in (502, 504)
            if response.status == 401 and may_renew and _has_other_credentials(call):
                may_renew, pause = False, 0
            elif response.status in (502, 503, 504) or is_throttled(response):
                pause = max(pause, retry_after(response) or 0)
            else:
                return response
            if not _can_retry(call, attempt, pause):
                return response
        share.release()
        await asyncio.sleep(pause)
    raise AssertionError("the last attempt returns or raises")


def _credentials(call: Sendable) -> list[Credential]:
    return [] if call.public else [each for each in call.api.auth if each.serves(call.operation)]


def _has_other_credentials(call: Sendable) -> bool:
    is_renewable = any(credential.renewable for credential in _credentials(call))
    return is_renewable or call.api.has_new_credentials(call.ctx)


def _can_retry(call: Sendable, attempt: int, pause: float) -> bool:
    return attempt + 1 < _ATTEMPTS and now() + pause + 1 < call.ctx.deadline


async def follow(
    call: Sendable,
    request: Request,
    statuses: Collection[int],
    *,
    write: bool,
    share: Share | None = None,
) -> Response:
    """Follow redirects within the API's origin. A download may leave it, with no credentials."""
    same_origin = True
    for _ in range(_MOST_REDIRECTS + 1):
        send = partial(_exchange, call, request, share, write=write, same_origin=same_origin)
        intercept = call.api.intercept
        response = await (intercept(call, request, send) if intercept else send())
        target = redirected(request, response) if response.status in statuses else None
        if target is None:
            break
        if origin(target.url) != origin(call.server):
            downgrade = request.url.startswith("https:") and target.url.startswith("http:")
            if write or downgrade or target.method != "GET" or not call.is_download:
                break
            same_origin = False
            target = Request("GET", target.url, {"Accept": request.headers["Accept"]})
        request = target
    return response


def redirected(request: Request, response: Response) -> Request | None:
    location = response.headers.get("location")
    url = resolve(request.url, location) if location else None
    if url is None:
        return None
    if response.status != 303 or request.method == "HEAD":
        return msgspec.structs.replace(request, url=url)
    return Request("GET", url, {k: v for k, v in request.headers.items() if k != "Content-Type"})


async def _exchange(
    call: Sendable, request: Request, share: Share | None, *, write: bool, same_origin: bool
) -> Response:
    api = call.api
    transport = api.transport
    # A write is never cut short by the tool call's deadline.
    until = now() + call.seconds if write else call.ctx.deadline
    credentials = _credentials(call) if same_origin else []
    grants = [await credential.grant(api, call.ctx.caller, until) for credential in credentials]
    if write and api.has_new_credentials(call.ctx):
        # They may be another account's. The next call compares them with those of the plan.
        message = f"The credentials of the {api.name} API were replaced during this call."
        raise Fault("UPSTREAM_AUTH", message, sent=False)
    outgoing = signed(request, grants)
    if same_origin:
        _refuse_redacted(outgoing)
    free_slot = await _take_slot(call, until, write=write)
    seconds = call.seconds if write else min(call.seconds, until - now())
    try:
        if seconds <= 0:
            raise out_of_time(call.ctx)
        sending = transport.send(
            outgoing, seconds, share=share, once=write, anonymous=not same_origin
        )
        response = await observed(sending, api.name, call.operation, call.method, call.template)
    except NoRoom:
        raise out_of_time(call.ctx) from None
    except Fault as fault:
        if seconds < call.seconds and isinstance(fault.__cause__, TimeoutError):
            raise out_of_time(call.ctx) from None
        raise
    finally:
        free_slot()
    call.ctx.progress.replies += 1
    call.ctx.progress.bytes += len(response.content)
    if response.status == 401:
        for credential, grant in zip(credentials, grants, strict=True):
            credential.forget(grant)
    return redacted(
        msgspec.structs.replace(response, url=request.url), api.grants_to_redact(grants)
    )


async def _take_slot(call: Sendable, until: float, *, write: bool) -> Release:
    try:
        # A tool call has one `progress`, whatever copies are made of its context.
        return await call.api.slots.take(call.ctx.progress, call.operation, until)
    except (QueueFull, TimeoutError) as error:
        if isinstance(error, TimeoutError) and not write:
            raise out_of_time(call.ctx) from None
        message = f"Too many requests are waiting for the {call.api.name} API."
        raise Fault("RATE_LIMITED", message, sent=False) from None


def _refuse_redacted(request: Request) -> None:
    """Writing back a redacted value would overwrite the real credential at the API."""
    if REDACTED in request.url or REDACTED.encode() in (request.body or b""):
        message = (
            "A value in this request held one of the server's credentials, so it was not sent."
        )
        raise Fault("UPSTREAM_DATA", message, sent=False, next=TELL_OPERATOR)
