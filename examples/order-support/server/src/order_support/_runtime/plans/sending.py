"""Makes a plan's writes, each at most once, with the journal always ahead of the network."""

from __future__ import annotations

import asyncio
import hashlib
from contextlib import suppress
from itertools import count
from typing import Any

import msgspec
from msgspec import Struct

from ..core.errors import ToolError
from ..language.secrets import slow_digest
from ..upstream import Call, Reply
from ..upstream.writes import Outcome, Request, as_logged, prepare, secrets_in, send
from .declared import Write
from .faults import as_tool_error
from .journal import PROVABLE
from .model import Event, Failure, digest
from .proofs import shows_as_made
from .turns import Turn

_RESEND_PAUSES = (0.1, 0.5, 2.0)
# APIs forget idempotency keys, most after a day. Past this age a second send could be a second write.
_KEY_LIFETIME = 3600.0
# The seconds that one write may spend waiting: when it is put off, when a bulk plan is throttled,
# and in one apply while the API is still at work on its idempotency key.
_PATIENCE, _BULK_PATIENCE, _IN_FLIGHT_PATIENCE = 7.5, 300.0, 20.0


class Permit(Struct, frozen=True):
    """What a turn may do. A resumed plan loses these as its circumstances change."""

    send: bool = True
    resend: bool = True
    prove: bool = True


class _Task(Struct, frozen=True):
    """A write or an undo, as a step of the journal."""

    step: str
    call: Call[Any]
    trusts_key: bool
    write: Write[Any] | None = None


class Sender:
    def __init__(self, turn: Turn, writes: list[Write[Any]], permit: Permit) -> None:
        self._turn, self._journal, self._writes, self._permit = turn, turn.journal, writes, permit
        self._is_bulk = len({write.name for write in writes}) < len(writes)
        # The requests of the writes that have been made, or may have been.
        self._made: set[str] = set()
        # It came to a write that the permit did not let it send.
        self.held_back = False
        # A write could not be built from the replies to the earlier ones, which never change.
        self.lacks_a_reply = False
        # The API is still at work on a write, and asks for this many seconds.
        self.in_flight: float | None = None

    async def run(self) -> None:
        """Go on from wherever the journal ends, until there is nothing more that is safe to do."""
        await self._make_all()
        # Each write's handle now tells the action's result what really became of it.
        for number, write in enumerate(self._writes, 1):
            if self._journal.state(f"{number} undo") in ("done", "sending", "unknown"):
                write.done, write.received = False, None
            elif not write.done:
                self._take_reply(str(number), write)

    async def _make_all(self) -> None:
        for number, write in enumerate(self._writes, 1):
            step = str(number)
            outcome = await self._make(_Task(step, write.call, write.trusts_key, write))
            if write.proof and outcome in ("done", "unknown"):
                self._made.add(digest(self._turn.plan.request_of(step)))
            self._take_reply(step, write)
            is_answered = outcome == "unknown" and self._journal.steps[step].reply is not None
            if write.done or (write.keep_going and (outcome == "refused" or is_answered)):
                continue
            if outcome == "refused" and not self._turn.plan.progress.in_doubt:
                await self._undo(self._writes[: number - 1])
            return

    def _take_reply(self, step: str, write: Write[Any]) -> None:
        write.done = self._journal.state(step) in ("done", "already so")
        if write.done and (reply := self._journal.steps[step].reply):
            # A regenerated action may no longer accept it. The write was made all the same.
            with suppress(ToolError):
                write.received = write.call.restore(reply)

    async def _undo(self, writes: list[Write[Any]]) -> None:
        for number, write in reversed(list(enumerate(writes, 1))):
            # What a write found already in place is not this plan's to remove.
            if write.undoing and write.done and not write.is_excused(write.received):
                task = _Task(f"{number} undo", write.undoing, write.undo_trusts_key)
                if await self._make(task) != "done":
                    return

    async def _make(self, task: _Task) -> str:
        state = self._journal.state(task.step)
        if state == "sending":
            await self._settle(task, None)
        elif state in ("not tried", "deferred"):
            if self._permit.send:
                await self._send(task)
            else:
                self.held_back = True
        elif secrets_in(task.call):
            # It was sent on an earlier turn. This one must know its secrets too, to mask them.
            with suppress(Exception):
                self._prepare(task)
        return self._journal.state(task.step)

    def _prepare(self, task: _Task) -> Request:
        # An API may answer a key with its first refusal for ever, so a new try has a new key.
        refusals = self._journal.refusals[task.step]
        tries = [refusals] if refusals else []
        return prepare(task.call, digest(self._turn.plan.id, task.step, *tries))

    async def _send(self, task: _Task) -> None:
        record = self._turn.record
        try:
            request = self._prepare(task)
        except Exception as error:
            failure = Failure.of(as_tool_error(error))
            self.lacks_a_reply |= failure.code == "UPSTREAM_DATA"
            await record(Event("refused", step=task.step, failure=failure))
            return
        waited = 0.0
        for attempt in count():
            await record(_sending(task, request, provable=await self._is_provable(task)))
            outcome = await send(task.call, request)
            has_key = request.keyed and task.trusts_key
            is_in_flight = has_key and outcome.status == 409 and outcome.retry_after is not None
            if outcome.kind == "unknown" or is_in_flight:
                return await self._settle(task, outcome.error)
            if outcome.error is None:
                return await self._accept(task, outcome.reply, first=True)
            await record(Event(outcome.kind, step=task.step, failure=Failure.of(outcome.error)))
            waited += (pause := _pause(outcome, attempt))
            if waited > self._patience(task, outcome):
                return
            await asyncio.sleep(pause)

    def _patience(self, task: _Task, outcome: Outcome[Any]) -> float:
        """How long to wait for a write that was put off, rather than leave the plan part-way."""
        plan, changed = self._turn.plan, self._journal.changed
        if outcome.kind != "deferred" or outcome.reply is None:
            return 0
        if outcome.is_throttled and self._is_bulk:
            return _BULK_PATIENCE if changed else min(30, plan.expires_at - plan.read_at)
        may_pass = outcome.is_throttled or task.call.wording(outcome.reply).retryable
        return _PATIENCE if may_pass and changed else 0

    async def _is_provable(self, task: _Task) -> bool:
        """Whether `if_unsure` could tell this write from all that came before it."""
        if not (task.write and task.write.proof):
            return False
        # A read that lags could show an equal write of this plan only after this one has left.
        if digest(self._turn.plan.request_of(task.step)) in self._made:
            return False
        return await shows_as_made(task.write) is False

    async def _accept(self, task: _Task, reply: Reply[Any] | None, *, first: bool) -> None:
        assert reply is not None
        unmet = task.write.unmet(reply) if task.write else None
        failure = Failure.of(unmet) if unmet else None
        outcome = "unknown" if unmet else "done"
        # After a resend or a 5xx, it may be this very write that made it so.
        if task.write and first and task.write.is_excused(reply) and reply.status < 500:
            outcome = "already so"
        event = Event(outcome, step=task.step, failure=failure, detail={"status": reply.status})
        await self._turn.record(event, reply.dump())

    async def _settle(self, task: _Task, cause: ToolError | None) -> None:
        """The write has left, and no reply says what became of it. Only a success can tell."""
        sent = self._journal.steps[task.step].sent
        assert sent
        if self._permit.resend and task.trusts_key:
            request = self._prepare(task)
            resent = _digest(request, has_secrets=bool(secrets_in(task.call)))
            if request.keyed and sent.digest == resent:
                await self._resend(task, request, sent.at + _KEY_LIFETIME)
        if self._journal.state(task.step) != "sending":
            return
        if self._permit.prove and sent.provable and task.write and await shows_as_made(task.write):
            self.in_flight = None
            await self._turn.record(Event("done", step=task.step, detail={"proof": "if_unsure"}))
        elif self.in_flight is None:
            failure = Failure("OUTCOME_UNKNOWN", cause.message) if cause else None
            await self._turn.record(Event("unknown", step=task.step, failure=failure))

    async def _resend(self, task: _Task, request: Request, until: float) -> None:
        """Send the same bytes again, while the API's memory of their key can be trusted."""
        pauses, waited = iter(_RESEND_PAUSES), 0.0
        pause: float | None = next(pauses)
        for attempt in count():
            if pause is None or self._turn.plan.read_at + pause > until:
                return
            await asyncio.sleep(pause)
            await self._turn.record(_sending(task, request))
            outcome = await send(task.call, request)
            asks_to_wait = outcome.status >= 400 and outcome.retry_after is not None
            if outcome.kind == "done" and not asks_to_wait:
                return await self._accept(task, outcome.reply, first=False)
            if not (asks_to_wait or outcome.status == 409 or outcome.is_throttled):
                pause = next(pauses, None)
                continue
            waited += (pause := _pause(outcome, attempt))
            if waited > _IN_FLIGHT_PATIENCE:
                self.in_flight = pause if self._turn.plan.read_at + pause < until else None
                return


def _pause(outcome: Outcome[Any], attempt: int) -> float:
    """What the API asks for, or else a time that doubles."""
    doubling: float = min(0.5 * 2**attempt, 30)
    return doubling if outcome.retry_after is None else max(outcome.retry_after, doubling / 10)


def _digest(request: Request, *, has_secrets: bool) -> str:
    content = msgspec.json.encode(request)
    return slow_digest(content) if has_secrets else hashlib.sha256(content).hexdigest()


def _sending(task: _Task, sent: Request, *, provable: bool = False) -> Event:
    has_secrets = bool(secrets_in(task.call))
    request = as_logged(task.call, "key") if has_secrets else sent
    detail: dict[str, Any] = {"method": request.method, "url": request.url}
    detail["digest"] = _digest(sent, has_secrets=has_secrets)
    if request.body:
        try:
            detail["body"] = request.body.decode()
        except UnicodeDecodeError:
            detail["body"] = f"<{len(request.body)} bytes>"
    if provable:
        detail[PROVABLE] = True
    return Event("sending", step=task.step, detail=detail)
