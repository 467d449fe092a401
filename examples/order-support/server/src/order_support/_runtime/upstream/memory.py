"""The reads of one tool call: each is sent once, and all can be replayed in another process."""

from __future__ import annotations

import asyncio
import hashlib
import itertools
from collections.abc import Awaitable, Callable

import msgspec

from ..core.context import Context
from ..core.errors import ToolError
from .reply import Response
from .request import Request


class _Read(msgspec.Struct):
    outcome: Response | ToolError | None = None
    lock: asyncio.Lock = msgspec.field(default_factory=asyncio.Lock)
    polled: bool = False


def key_of(api: str, request: Request) -> str:
    return f"{api} {hashlib.blake2b(msgspec.msgpack.encode(request), digest_size=16).hexdigest()}"


def poll_key(ctx: Context, key: str) -> str:
    """Numbers the polls of one request, so that each has its own reply, also in a replay."""
    keys = (f"{key} poll {number}" for number in itertools.count())
    unused = next(key for key in keys if not ctx.reads.setdefault(key, _Read()).polled)
    ctx.reads[unused].polled = True
    return unused


async def remembered(ctx: Context, key: str, fetch: Callable[[], Awaitable[Response]]) -> Response:
    read: _Read = ctx.reads.setdefault(key, _Read())
    async with read.lock:
        if read.outcome is None:
            try:
                read.outcome = await fetch()
            except ToolError as error:
                read.outcome = error
    if isinstance(read.outcome, ToolError):
        raise read.outcome
    return read.outcome


def export_reads(ctx: Context) -> str:
    replies = {k: r.outcome for k, r in ctx.reads.items() if isinstance(r.outcome, Response)}
    return msgspec.json.encode(replies).decode()


def import_reads(ctx: Context, text: str) -> None:
    for key, response in msgspec.json.decode(text, type=dict[str, Response]).items():
        ctx.reads[key] = _Read(response)
