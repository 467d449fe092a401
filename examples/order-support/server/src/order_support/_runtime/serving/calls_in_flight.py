"""Runs the direct calls of a stdio connection: their progress, their cancelling and their end."""

from __future__ import annotations

import asyncio
from functools import partial
from typing import Any

from mcp import types
from mcp.shared.dispatcher import coerce_request_id
from msgspec import UNSET

from ..core.context import Caller
from ..tools.base import Host
from .direct import Direct, PlainCall, error_reply
from .eras import META, MODERN_VERSION, encoded
from .lines import Lines
from .opening import Opening

# For a host that has stopped reading.
_CLOSING_SECONDS = 1


class CallsInFlight:
    def __init__(self, direct: Direct, lines: Lines, caller: Caller, opening: Opening) -> None:
        self._direct = direct
        self._lines = lines
        self._caller = caller
        self._version = opening.version
        askers = (tool.new_asker(lines.write) for tool in direct.catalog.tools.values())
        self._asker = next(filter(None, askers), None)
        self._host = self._legacy_host(opening) if opening.handshake else None
        self._ids: dict[asyncio.Task[None], int | str] = {}
        self._unwanted: set[asyncio.Task[Any] | None] = set()
        # Whether the SDK takes the connection to be as the opening did. None until its first request.
        self._agrees: bool | None = None

    def _legacy_host(self, opening: Opening) -> Host | None:
        try:
            capabilities = types.ClientCapabilities.model_validate(opening.capabilities)
        except ValueError:
            return None
        return Host(capabilities, self._asker.elicit if self._asker else None)

    def note_request(self, request: types.JSONRPCRequest) -> None:
        """Of one that goes to the SDK. Its first settles the era, and `initialize` the client."""
        is_handshake = request.method == "initialize"
        if self._agrees is not None:
            self._agrees &= not is_handshake
        elif self._version != MODERN_VERSION:
            self._agrees = True
        else:
            meta = (request.params or {}).get("_meta")
            is_modern = isinstance(meta, dict) and f"{META}protocolVersion" in meta
            self._agrees = is_modern and not is_handshake

    def take(self, line: bytes) -> bool:
        """False if the line is the SDK's."""
        if self._asker and self._asker.take_answer(line):
            return True
        if not self._agrees:
            return False
        has_host = self._host is not None
        call = self._direct.recognise(line, self._caller, self._version, has_host=has_host)
        if call is None:
            return False
        task = asyncio.create_task(self._answer(call))
        self._ids[task] = call.id
        task.add_done_callback(self._forget)
        return True

    def _forget(self, task: asyncio.Task[None]) -> None:
        del self._ids[task]
        self._unwanted.discard(task)

    async def _answer(self, call: PlainCall) -> None:
        token = call.params.meta.progress_token
        report = None if token is UNSET else partial(self._report, token)
        try:
            answer = await self._direct.answer(
                call, self._caller, self._version, self._host, report
            )
        except asyncio.CancelledError:
            answer = error_reply(call, types.CONNECTION_CLOSED, "Connection closed")
        if asyncio.current_task() not in self._unwanted:
            await self._lines.write(answer)

    async def _report(self, token: int | str, progress: float, message: str) -> None:
        params = {"progressToken": token, "progress": progress, "message": message}
        await self._lines.write(encoded(method="notifications/progress", params=params))

    def cancel(self, id: int | str) -> None:
        """A call that the client has cancelled gets no answer."""
        for task, its_id in self._ids.items():
            if coerce_request_id(its_id) == coerce_request_id(id):
                self._unwanted.add(task)
                task.cancel()

    async def close(self) -> None:
        # A task that is cancelled before it has begun could not answer.
        await asyncio.sleep(0)
        for task in self._ids:
            task.cancel()
        if self._ids:
            await asyncio.wait(self._ids, timeout=_CLOSING_SECONDS)
        # What is left waits to write. Once cancelled again, it must not begin another message.
        self._unwanted.update(self._ids)
