"""Puts a direct call's forms to a legacy client on stdio, and takes its answers."""

from __future__ import annotations

import asyncio
from itertools import count
from typing import Any, Literal

import msgspec
from mcp import MCPError, types

from ..serving.eras import encoded
from ..tools.base import Send

# Far above the ids of the SDK's own requests.
_FIRST_ID = 1_000_000_000


class _Response(msgspec.Struct):
    jsonrpc: Literal["2.0"]
    id: int | str
    result: dict[str, Any] | None = None
    error: Any = None
    # A request of the client's may have the same id.
    method: None = None


_decode = msgspec.json.Decoder(_Response).decode


class Questions:
    def __init__(self, send: Send) -> None:
        self._send = send
        self._ids = count(_FIRST_ID)
        # By the id as text, since some clients echo it so.
        self._open: dict[str, asyncio.Future[_Response]] = {}

    async def elicit(self, message: str, form: dict[str, Any]) -> types.ElicitResult:
        """Raises MCPError for a client's error, and ValueError for a faulty answer."""
        id = next(self._ids)
        params = {"mode": "form", "message": message, "requestedSchema": form}
        self._open[str(id)] = answered = asyncio.get_running_loop().create_future()
        try:
            await self._send(encoded(id=id, method="elicitation/create", params=params))
            response = await answered
        except asyncio.CancelledError:
            withdrawal = {"requestId": id, "reason": "caller cancelled"}
            await self._send(encoded(method="notifications/cancelled", params=withdrawal))
            raise
        finally:
            del self._open[str(id)]
        if response.error is not None:
            raise MCPError.from_error_data(types.ErrorData.model_validate(response.error))
        return types.ElicitResult.model_validate(response.result, by_name=False)

    def take_answer(self, line: bytes) -> bool:
        """False if the line answers no open question."""
        if not self._open:
            return False
        try:
            response = _decode(line)
        except (msgspec.DecodeError, ValueError, RecursionError):
            return False
        answered = self._open.get(str(response.id))
        if answered and not answered.done():
            answered.set_result(response)
        return answered is not None
