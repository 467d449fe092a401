"""A generated server in its own process, and the SDK's client for code that is not async."""

from __future__ import annotations

import asyncio
import json
import sys
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from pathlib import Path
from queue import Queue
from typing import Any

from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.types import CallToolResult, ElicitResult, Tool

from .matching import as_json


class DidNotStart(Exception):
    """Holds what the server printed."""


class Session:
    client: Client

    def __init__(self, portal: BlockingPortal, approve: Callable[[str], bool]) -> None:
        self._portal = portal
        self._approve = approve
        # Plans to approve, each with a place for the answer. None says that the call has ended.
        self._questions: Queue[tuple[str, Future[bool]] | None] = Queue()

    def tools(self) -> list[Tool]:
        return self._portal.call(self.client.list_tools).tools

    def call(self, tool: str, arguments: Mapping[str, Any]) -> CallToolResult:
        """The client also checks a result against the tool's output schema."""
        plain = json.loads(as_json(arguments), parse_float=_number)
        result: Future[CallToolResult] = self._portal.start_task_soon(
            self.client.call_tool, tool, plain
        )
        result.add_done_callback(lambda _: self._questions.put(None))
        try:
            # Asked on this thread, which is the one that Ctrl-C interrupts.
            for plan, answer in iter(self._questions.get, None):
                answer.set_result(self._approve(plan))
            return result.result()
        finally:
            result.cancel()

    async def elicit(self, context: Any, params: Any) -> ElicitResult:
        answer: Future[bool] = Future()
        self._questions.put((params.message, answer))
        if await asyncio.shield(asyncio.wrap_future(answer)):
            return ElicitResult(action="accept", content={"approve": True})
        return ElicitResult(action="decline")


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
        session = Session(portal, approve)
        session.client = Client(stdio_client(server, errors), elicitation_callback=session.elicit)
        try:
            stack.enter_context(portal.wrap_async_context_manager(session.client))
        except Exception as fault:
            raise DidNotStart(log.read_text("utf-8", "replace").strip() or repr(fault)) from None
        yield session
    finally:
        stack.close()
