"""Hands a stdio connection over to the SDK.

The SDK's own stdio passes each message through a thread and a queue, which is slow.
"""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

import anyio
from mcp import types
from mcp.server.runner import serve_loop
from mcp.shared.message import SessionMessage

from ..core.context import Caller
from .calls_in_flight import CallsInFlight
from .lines import MAX_LINE, Lines
from .opening import Opening
from .protocol import Endpoint


async def serve_session(
    endpoint: Endpoint, caller: Caller, lines: Lines, opening: Opening, unanswered: bytes | None
) -> None:
    """The opening's handshake was answered already, so the SDK reads it and its answer is dropped."""
    mcp, direct, handshake = endpoint.mcp_server(), endpoint.direct(), opening.handshake
    calls = CallsInFlight(direct, lines, caller, opening) if direct else None
    streams = _Streams(lines, calls, [*handshake, unanswered], drop_first_reply=bool(handshake))
    try:
        if handshake:
            await serve_loop(mcp, streams, streams, lifespan_state=None)
        else:
            # `run` serves either era, but relays each message through a task of its own.
            await mcp.run(streams, streams, mcp.create_initialization_options())
    finally:
        if calls:
            await calls.close()


class _Streams:
    """A transport for the SDK: its read stream and its write stream."""

    def __init__(
        self,
        lines: Lines,
        calls: CallsInFlight | None,
        already_read: Sequence[bytes | None],
        *,
        drop_first_reply: bool,
    ) -> None:
        self._lines = lines
        self._calls = calls
        self._already_read = deque(already_read)
        self._drop_reply = drop_first_reply

    async def receive(self) -> SessionMessage:
        while True:
            line = await self._next_line()
            if line is None:
                await self._refuse(None, f"A message may have at most {MAX_LINE} bytes.")
                continue
            if not line:
                raise anyio.EndOfStream
            with suppress(ValueError):
                message = types.jsonrpc_message_adapter.validate_json(line, by_name=False)
                # A request with a faulty id parses as a notification.
                notice = isinstance(message, types.JSONRPCNotification)
                if not notice or getattr(message, "method", "").startswith("notifications/"):
                    self._note(message)
                    return SessionMessage(message)
            await self._refuse_if_request(line)

    async def _next_line(self) -> bytes | None:
        """The next line that belongs to no direct call."""
        if self._already_read:
            return self._already_read.popleft()
        line = await self._lines.read()
        while line and self._calls and self._calls.take(line):
            line = await self._lines.read()
        return line

    def _note(self, message: types.JSONRPCMessage) -> None:
        match message:
            case types.JSONRPCRequest() if self._calls:
                self._calls.note_request(message)
            case types.JSONRPCNotification(
                method="notifications/cancelled", params={"requestId": id}
            ) if self._calls and type(id) in (int, str):
                self._calls.cancel(id)

    async def _refuse_if_request(self, line: bytes) -> None:
        with suppress(ValueError, RecursionError):
            match json.loads(line.decode(errors="replace")):
                case {"id": id, "method": _}:
                    await self._refuse(id if type(id) in (int, str) else None, "Invalid request")

    async def _refuse(self, id: int | str | None, why: str) -> None:
        error = types.ErrorData(code=types.INVALID_REQUEST, message=why)
        await self.send(SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=id, error=error)))

    async def send(self, item: SessionMessage, /) -> None:
        # The SDK answers `initialize` before it reads on, so the first reply is that one.
        if self._drop_reply:
            self._drop_reply = False
            return
        text = item.message.model_dump_json(by_alias=True, exclude_unset=True)
        await self._lines.write(text.encode())

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SessionMessage:
        try:
            return await self.receive()
        except anyio.EndOfStream:
            raise StopAsyncIteration from None

    async def aclose(self) -> None:
        """The pipes close with the process."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        pass
