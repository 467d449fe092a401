"""A generated server in its own process, and the SDK's client for code that is not async."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from anyio import to_thread
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.types import CallToolResult, ElicitResult, Tool

from .matching import as_json


class DidNotStart(Exception):
    """Holds what the server printed."""


@dataclass(frozen=True)
class Session:
    portal: BlockingPortal
    client: Client

    def tools(self) -> list[Tool]:
        return self.portal.call(self.client.list_tools).tools

    def call(self, tool: str, arguments: Mapping[str, Any]) -> CallToolResult:
        """The client also checks a result against the tool's output schema."""
        plain = json.loads(as_json(arguments), parse_float=_number)
        result: CallToolResult = self.portal.call(self.client.call_tool, tool, plain)
        return result


def _number(text: str) -> float | str:
    """The client sends floats. The server takes a number that a float would round as text."""
    return float(text) if Decimal(repr(float(text))) == Decimal(text) else text


@contextmanager
def connect(
    package: Path,
    env: Mapping[str, str],
    *,
    log: Path,
    approve: Callable[[str], bool],
) -> Iterator[Session]:
    """`approve` is shown each plan that needs approval. The server's log goes to `log`."""

    async def answer(context: Any, params: Any) -> ElicitResult:
        if await to_thread.run_sync(approve, params.message, abandon_on_cancel=True):
            return ElicitResult(action="accept", content={"approve": True})
        return ElicitResult(action="decline")

    server = StdioServerParameters(
        command=sys.executable,
        # -P keeps a folder of the same name in the working directory from being run instead.
        args=["-P", "-m", package.name],
        env={**env, "PYTHONPATH": str(package.parent)},
    )
    # The stack is closed by hand: a failure passed into the SDK's task groups comes out wrapped.
    stack = ExitStack()
    try:
        errors = stack.enter_context(log.open("a", encoding="utf-8"))
        portal = stack.enter_context(start_blocking_portal())
        client = Client(stdio_client(server, errors), elicitation_callback=answer)
        try:
            stack.enter_context(portal.wrap_async_context_manager(client))
        except Exception as fault:
            raise DidNotStart(log.read_text("utf-8", "replace").strip() or repr(fault)) from None
        yield Session(portal, client)
    finally:
        stack.close()
