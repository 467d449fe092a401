"""One tool call, from its arguments to its result. It does not need the SDK."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from msgspec.structs import replace

from ..core import masking, metrics
from ..core.config import ServerConfig
from ..core.context import Caller, Context
from ..core.errors import ToolError, foreseen
from ..core.lanes import LARGE_BYTES
from ..core.progress import Progress
from ..language.secrets import keep_secret
from ..language.values import Shape
from . import results
from .base import Background, Host, Invocation, Tool
from .notifying import Notifier, Report

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ToolRunner:
    server: ServerConfig
    context: Callable[[Caller], Context]
    # Raises a ToolError to turn a call away.
    admit: Callable[[Caller], None] = lambda caller: None

    async def call(
        self,
        tool: Tool[Any],
        caller: Caller,
        given: Mapping[str, Any],
        host: Host | None = None,
        report: Report | None = None,
    ) -> Any:
        """The result of `tools/call` as a dict, failures included, or an `InputRequiredResult`.

        `report` is for a client that has asked for progress.
        """
        started = time.perf_counter()
        outcome = "cancelled"
        notifier = None
        try:
            self.admit(caller)
            masking.begin_call()
            if tool.secret_inputs:
                keep_secret(given, tool.secret_inputs)
            arguments, extra = tool.inputs.check(given)
            ctx = self.context(caller)
            ctx.action = tool.name
            input = tool.input(arguments)
            invocation = Invocation(input, arguments, extra, self.server, host)
            background = _allow_time(tool, ctx, invocation) if tool.timeout else None
            shown = Progress() if background else ctx.progress
            if report:
                notifier = Notifier(report, shown)
            if background:
                work = partial(self._run, tool, ctx, replace(invocation, host=None))
                result = await background.answer(tool, ctx, invocation, work, shown)
            else:
                result = await self._run(tool, ctx, invocation)
            outcome = _outcome_of(result)
            return result
        except Exception as error:
            result = _failure(tool, error)
            outcome = _outcome_of(result)
            return result
        finally:
            if notifier:
                notifier.stop()
            seconds = time.perf_counter() - started
            metrics.record_call(tool.name, outcome, seconds)
            if log.isEnabledFor(logging.INFO):
                ms = round(seconds * 1000, 1)
                fields = {"tool": tool.name, "caller": caller.id, "outcome": outcome, "ms": ms}
                log.info("tool call", extra={"fields": fields})

    async def _run(self, tool: Tool[Any], ctx: Context, invocation: Invocation[Any]) -> Any:
        try:
            value = await tool.call(ctx, invocation)
            if not isinstance(value, (Shape, Mapping)):
                return value
            if ctx.progress.bytes < LARGE_BYTES:
                return results.success(value, ctx.warnings, tool.max_bytes)
            return await asyncio.to_thread(results.success, value, ctx.warnings, tool.max_bytes)
        except Exception as error:
            return _failure(tool, error)
        finally:
            if self.server.after_write and not tool.read_only:
                await asyncio.shield(self.server.after_write(ctx))


def _allow_time(tool: Tool[Any], ctx: Context, invocation: Invocation[Any]) -> Background | None:
    """Give the call its action's `timeout`. Returns what must run it, if it may outlast the call."""
    if not (tool.timeout and tool.may_take_long(invocation)):
        return None
    ctx.seconds = tool.timeout
    if not tool.answers_in_time:
        ctx.deadline = ctx.new_deadline()
        return tool.background
    if tool.background:
        ctx.deadline = asyncio.get_running_loop().time() + tool.background.answer_within
    return None


def _failure(tool: Tool[Any], error: Exception) -> dict[str, Any]:
    return results.failure(foreseen(error) or internal_error(tool.name, tool.read_only))


def _outcome_of(result: Any) -> str:
    if not isinstance(result, dict):
        return "input_required"
    return result["structuredContent"]["error"]["code"] if result["isError"] else "ok"


def internal_error(name: str, read_only: bool) -> ToolError:
    """Logs the exception that is being handled, and gives what the model may be told."""
    log.exception("unexpected failure", extra={"fields": {"tool": name}})
    effect = "Nothing was changed." if read_only else "The change may or may not have been made."
    return ToolError(
        "INTERNAL",
        f"The server failed while running {name}. {effect}",
        next="Tell the user; the server's log has the cause.",
    )
