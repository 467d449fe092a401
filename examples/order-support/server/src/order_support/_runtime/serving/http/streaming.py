"""Answers with a stream of events where a long call asks for progress, and otherwise with JSON."""

from __future__ import annotations

from collections.abc import Iterable

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from ...tools.inputs import MAX_ARGUMENT_BYTES
from .peeking import peek


class StreamsProgress:
    """The SDK chooses one way for all requests, and a stream costs each small call more."""

    def __init__(self, plain: ASGIApp, streaming: ASGIApp, long_tools: Iterable[str]) -> None:
        self._plain = plain
        self._streaming = streaming
        self._names = [f'"{name}"'.encode() for name in long_tools]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "POST":
            return await self._plain(scope, receive, send)
        body, receive = await peek(receive, MAX_ARGUMENT_BYTES)
        # A false match only changes the form of the answer, and the client accepts both.
        asks = b'"progressToken"' in body and any(name in body for name in self._names)
        can_stream = asks and "text/event-stream" in Headers(scope=scope).get("accept", "")
        await (self._streaming if can_stream else self._plain)(scope, receive, send)
