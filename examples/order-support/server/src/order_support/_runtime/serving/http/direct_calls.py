"""Answers a plain `tools/call` whose headers are all as they should be. The SDK gets the rest."""

from __future__ import annotations

from collections.abc import Callable

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ...core.context import Caller
from ..direct import LONGEST_MESSAGE, Direct
from ..eras import LEGACY_VERSIONS, MODERN_VERSION
from .peeking import peek

_JSON = "application/json"


class DirectCalls:
    def __init__(self, sdk: ASGIApp, direct: Direct, caller_of: Callable[[Scope], Caller]) -> None:
        self._sdk = sdk
        self._direct = direct
        self._caller_of = caller_of

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = {
            name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]
        }
        has_repeats = len(headers) < len(scope["headers"])
        if scope["method"] != "POST" or has_repeats or not _are_usual(headers):
            return await self._sdk(scope, receive, send)
        body, receive = await peek(receive, LONGEST_MESSAGE)
        if len(body) != int(headers["content-length"]):
            # The client left before its request was whole.
            return await self._sdk(scope, receive, send)
        caller, version = self._caller_of(scope), headers["mcp-protocol-version"]
        call = self._direct.recognise(body, caller, version)
        # A proxy may route by these headers, so they must name the call that is run.
        named = headers.get("mcp-method"), headers.get("mcp-name")
        if call is None or (version == MODERN_VERSION and named != (call.method, call.params.name)):
            return await self._sdk(scope, receive, send)
        answer = await self._direct.answer(call, caller, version)
        await Response(answer, media_type=_JSON)(scope, receive, send)


def _are_usual(headers: dict[str, str]) -> bool:
    length = headers.get("content-length", "")
    return (
        headers.get("mcp-protocol-version") in (MODERN_VERSION, *LEGACY_VERSIONS)
        and headers.get("content-type") == _JSON
        and _JSON in map(str.strip, headers.get("accept", "").split(","))
        and length.isdecimal()
        and int(length) <= LONGEST_MESSAGE
    )
