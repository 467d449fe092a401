"""Calls that outlast a host's patience: they answer IN_PROGRESS, and the same call collects them."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any

from ..core.config import ServerConfig
from ..core.context import DEADLINE_SECONDS, Context
from ..core.errors import ToolError
from ..core.options import Option, between
from ..core.progress import Progress
from ..language.secrets import digested
from ..language.values import encode_json
from ..store import STORE, Database, StoreError, current_store
from ..store.digests import digest
from . import jobs
from .base import Background, Invocation, Tool
from .jobs import Entry, Job, Result

_MOST_JOBS = 200
_MOST_JOBS_OF_A_CALLER = 8
_EARLIER_CHANGE = (
    "This is the result of the earlier call that answered IN_PROGRESS; nothing was sent now. "
    "Other changes have been asked for since. To make this one anew, call again."
)

ANSWER_WITHIN = Option(
    "answer-within",
    "when a call of a long action answers IN_PROGRESS (default: 45)",
    between(1, 3600),
    int(DEADLINE_SECONDS),
    "SECONDS",
)


class _Background(Background):
    options = (ANSWER_WITHIN,)
    needs = (STORE,)

    def __init__(self) -> None:
        # Those that a call has left behind, by name.
        self._jobs: dict[str, Job] = {}
        self._tending: set[asyncio.Task[None]] = set()

    def configure(self, server: ServerConfig) -> None:
        self.answer_within = server.option(ANSWER_WITHIN)
        server.after_write = jobs.mark_write

    async def stop(self) -> None:
        for task in self._tending:
            task.cancel()
        left = list(self._jobs.values())
        await asyncio.gather(*map(self._drop, left))
        await asyncio.gather(*self._tending, *(job.task for job in left), return_exceptions=True)

    async def answer(
        self,
        tool: Tool[Any],
        ctx: Context,
        invocation: Invocation[Any],
        work: Callable[[], Awaitable[Result]],
        shown: Progress,
    ) -> Result:
        loop = asyncio.get_running_loop()
        give_up, name = loop.time() + self.answer_within, _name_of(tool, ctx, invocation)
        while True:
            entry, mark = await _look_up(name, ctx)
            job = self._jobs.get(name)
            found = job or entry
            is_overtaken = found is not None and _is_overtaken(found.last_write, mark)
            is_stale = is_overtaken and tool.read_only
            if job and (job.is_too_old or is_stale):
                await self._drop(job)
            elif job:
                shown.stage = job.ctx.progress.__str__
                await asyncio.wait([job.task], timeout=give_up - loop.time())
                if not job.task.done():
                    raise _in_progress(tool, job.progress)
                if result := await self._collect(job):
                    return _as_earlier(result) if is_overtaken else result
            elif entry and is_stale:
                await _remove(name, entry)
            elif entry:
                progress = entry.progress or "Its result is being fetched."
                shown.stage = progress.__str__
                if entry.is_finished and (
                    result := await jobs.collect_from_other_worker(name, entry.job)
                ):
                    return _as_earlier(result) if is_overtaken else result
                if loop.time() >= give_up:
                    raise _in_progress(tool, progress)
                await asyncio.sleep(jobs.TEND_SECONDS / 2)
            else:
                shown.stage = ctx.progress.__str__
                job = Job(name, ctx, work, (mark or b"") if tool.read_only else None)
                return await self._start(tool, job, give_up - loop.time())

    async def _start(self, tool: Tool[Any], job: Job, seconds: float) -> Result:
        try:
            await asyncio.wait([job.task], timeout=seconds)
            if job.task.done():
                return job.task.result()
            # A change that has begun goes on in any case.
            if tool.read_only:
                self._refuse_too_many(job)
        except BaseException:
            job.task.cancel()
            raise
        if self._jobs.setdefault(job.name, job) is not job:
            # The same call was made twice at once.
            job.task.cancel()
        else:
            task = asyncio.create_task(self._tend(job, listed := asyncio.Event()))
            self._tending.add(task)
            task.add_done_callback(self._tending.discard)
            await listed.wait()
        raise _in_progress(tool, job.progress)

    def _refuse_too_many(self, job: Job) -> None:
        running = [other for other in self._jobs.values() if not other.task.done()]
        own = sum(other.ctx.scope == job.ctx.scope for other in running)
        if own >= _MOST_JOBS_OF_A_CALLER or len(running) >= _MOST_JOBS:
            raise ToolError(
                "RATE_LIMITED",
                "This call needs more time, and too many long calls are under way. It was stopped.",
                next="Collect the calls that answered IN_PROGRESS, then make this one again.",
                retryable=True,
            )

    async def _tend(self, job: Job, listed: asyncio.Event) -> None:
        try:
            while self._jobs.get(job.name) is job and not job.is_too_old and await job.tend():
                listed.set()
                await asyncio.sleep(jobs.TEND_SECONDS)
            await self._drop(job)
        finally:
            listed.set()

    async def _collect(self, job: Job) -> Result | None:
        """None if another call has it, or a write has overtaken it."""
        _, mark = await _look_up(job.name, job.ctx)
        is_stale = not job.is_change and _is_overtaken(job.last_write, mark)
        is_given = await self._drop(job) and not is_stale
        return job.task.result() if is_given and not job.task.cancelled() else None

    async def _drop(self, job: Job) -> bool:
        """True for the first to drop the job, on any worker."""
        job.task.cancel()
        if self._jobs.get(job.name) is not job:
            return False
        del self._jobs[job.name]
        return await job.withdraw()


@cache
def _version_of(tool: Tool[Any]) -> str:
    return digest(tool.definition)


def _name_of(tool: Tool[Any], ctx: Context, invocation: Invocation[Any]) -> str:
    """The same only for the same caller, rights, credentials, tool and arguments."""
    who = [invocation.server.name, jobs.stored_scope(ctx), sorted(ctx.caller.roles)]
    # The name is stored, and a quick digest would make a secret argument cheap to guess.
    arguments = digested(invocation.arguments, tool.secret_inputs)
    extra = digested(invocation.extra, [(name,) for name in tool.secret_extra_inputs])
    return f"job {digest(who, _version_of(tool), arguments, extra)}"


async def _look_up(name: str, ctx: Context) -> tuple[Entry | None, bytes | None]:
    def look(db: Database) -> tuple[Entry | None, bytes | None]:
        return Entry.read(db, name), jobs.last_write(db, ctx)

    try:
        return await current_store().read(look)
    except StoreError:
        # A read need not fail with the store: this worker can run it, and keep its result.
        return None, None


async def _remove(name: str, entry: Entry) -> None:
    await current_store().write(lambda db: jobs.remove_entry(db, name, entry.job), durable=False)


def _is_overtaken(allowed_for: bytes | None, last_write: bytes | None) -> bool:
    """Whether the caller has changed something that the work may have read before."""
    return None not in (allowed_for, last_write) and allowed_for != last_write


def _as_earlier(result: Result) -> Result:
    """The call may have been meant as a new change, such as closing what was opened again."""
    if not result["isError"]:
        payload = result["structuredContent"]
        payload["warnings"] = [*payload.get("warnings", ()), _EARLIER_CHANGE]
        result["content"][0]["text"] = encode_json(payload).decode()
    return result


def _in_progress(tool: Tool[Any], progress: str) -> ToolError:
    return ToolError(
        "IN_PROGRESS",
        f"The work is not finished, and goes on. {progress}",
        next=f"Call {tool.name} again now with the same arguments, to wait for its result.",
        retryable=True,
        retry_after_ms=0,
    )


BACKGROUND = _Background()
