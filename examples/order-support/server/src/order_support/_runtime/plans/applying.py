"""Takes a plan from its leases to its answer, apart from the call that asked for it."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from ..core import clock
from ..core.context import Context
from ..core.errors import AlreadyDone, ToolError
from ..store import Database, StoreError, current_store
from ..store.leases import Leases
from ..upstream.memory import export_reads, import_reads
from . import state
from .answers import in_progress, result_of, results_so_far
from .circumstances import Circumstances
from .declared import Plan
from .differences import differences, word_differences, write_differences
from .faults import as_tool_error
from .journal import UNSURE, Journal, without_result
from .model import Event, Failure, Person, Proposal, Review, StoredPlan, timestamp
from .owners import Owner
from .proposing import Action
from .sending import Permit, Sender
from .turns import Turn

_LEASE_WAIT = 5.0
# These say that the state could not be read, not that it has moved.
_NOT_STALE = (
    "UPSTREAM_AUTH",
    "UPSTREAM_DATA",
    "UPSTREAM_UNAVAILABLE",
    "RATE_LIMITED",
    "OUT_OF_TIME",
    "INTERNAL",
)

running: set[asyncio.Task[StoredPlan]] = set()


@dataclass
class Apply:
    action: Action
    owner: Owner
    plan: StoredPlan
    lease: float
    is_approved: Callable[[StoredPlan], bool] = lambda plan: True
    # The ways in which the server takes an approval, for a plan that needs a new one.
    routes: list[str] = field(default_factory=list)
    # Whether to ask about the rest of a plan that stopped on a refusal, or only to report it.
    may_reopen: bool = False
    started_here: bool = field(default=False, init=False)
    # The plan's input, with its secrets.
    _input: Any = field(default=None, init=False)
    _wanted: bool = field(default=True, init=False)
    _turn: Turn | None = field(default=None, init=False)

    async def outcome(self) -> StoredPlan:
        """The plan, once it can go no further. A cancelled call stops it only before it starts."""
        self.owner.ctx.progress.stage = self._stage
        task = asyncio.create_task(self._apply())
        running.add(task)
        task.add_done_callback(_forget)
        try:
            await asyncio.wait([task], timeout=self.owner.ctx.deadline - task.get_loop().time())
        except asyncio.CancelledError:
            self._wanted = False
            raise
        if not task.done():
            raise in_progress(self.action.apply_tool, self._stage())
        return task.result()

    def _stage(self) -> str:
        if self._turn and self._turn.plan.state == "pending":
            return f"The plan is being checked against the API. {self.owner.ctx.progress.counts}"
        return self._how_far(self._turn.journal if self._turn else Journal())

    def _how_far(self, journal: Journal) -> str:
        done, total = len(journal.having("done", "already so")), len(self.plan.proposal.writes)
        if done and done == total:
            return "The change is still being made: it is sent, and its result is awaited."
        so_far = f": {done} of {total} writes are done" if done else ""
        return f"The change is still being made{so_far}."

    async def _apply(self) -> StoredPlan:
        give_up, pause = time.monotonic() + _LEASE_WAIT, 0.01
        while self._wanted:
            leases = Leases([self.plan.id, *self.plan.proposal.locks], self.lease)
            try:
                async with leases.kept():
                    if await self._take_turn(leases):
                        return self.plan
            except state.Superseded:
                pass
            except StoreError:
                if self.plan.state != "started":
                    raise
                message = "The change has been started and is not finished."
                raise in_progress(self.action.apply_tool, message) from None
            if time.monotonic() > give_up:
                break
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, 0.2)
        if self.plan.state == "started":
            journal = await current_store().read(lambda db: Journal.read(db, self.plan.id))
            raise in_progress(self.action.apply_tool, self._how_far(journal))
        subjects = ", ".join(self.plan.proposal.subjects[:10])
        message = f"Another call is working on {subjects}. This one changed nothing."
        raise in_progress(self.action.apply_tool, message)

    async def _take_turn(self, leases: Leases) -> bool:
        """False if the plan needs another turn, as when the leases are not free."""

        def look(db: Database) -> tuple[Turn, Circumstances, list[str]] | None:
            self.plan = plan = state.find(db, self.plan.id) or self.plan
            if not (self._has_work() and leases.take(db)):
                return None
            self._input = self.action.secrecy.input_of(db, plan)
            turn = Turn(plan, Journal.read(db, plan.id), leases, Person.of(self.owner.ctx.caller))
            notes = [] if plan.resumable else self.action.notes(db, plan.proposal, locked=True)
            return turn, Circumstances.of(db, plan, self.owner, self.action.fingerprint), notes

        if (found := await current_store().write(look, durable=False)) is None:
            return not self._has_work()
        turn, around, notes = found
        self._turn = turn
        try:
            if turn.plan.state == "pending":
                await self._start(turn, around, notes)
            elif turn.plan.state == "paused" or turn.journal.having("done", *UNSURE):
                await self._resume(turn, around)
            else:
                # It was interrupted before it changed anything, so it is checked again in full.
                await turn.record(Event("put off"), state="pending")
                return False
        finally:
            self.plan = turn.plan
            self.started_here |= turn.started_here
        return True

    def _has_work(self) -> bool:
        has_just_stopped = self.plan.state == "paused" and not self.plan.progress.review
        return self.plan.live and (self.may_reopen or not has_just_stopped)

    def _context(self) -> Context:
        ctx, now = self.owner.ctx, self.plan.proposal.now
        return ctx.but(now=now, deadline=ctx.new_deadline(), reads={}, warnings=[])

    async def _rerun(self, ctx: Context, reads: str = "{}") -> tuple[Plan[Any], Proposal]:
        import_reads(ctx, reads)
        old = self.plan.proposal
        if self._input is None:
            raise ToolError("PLAN_STALE", "Its secret input has been erased.")
        return await self.action.work_out(ctx, self.owner, self._input, old.request, old.routes)

    async def _start(self, turn: Turn, around: Circumstances, notes: list[str]) -> None:
        ctx, planned = self._context(), turn.plan.proposal
        try:
            declared, fresh = await self._rerun(ctx)
            turn.journal.reads = reads = export_reads(ctx)
            moved = list(islice(differences(planned, fresh), 5))
            moved += [note for note in notes if note not in planned.notes]
            if not moved and (present := clock.now()) != ctx.now:
                _, later = await self._rerun(self._context().but(now=present), reads)
                if later.approver and later.approver != planned.approver:
                    moved = [f"it now needs the approval of {later.approver}"]
        except AlreadyDone as done:
            moved = [done.message]
        except ToolError as error:
            if _is_unreadable(error):
                error.message += " Nothing was changed."
                raise
            moved = [error.message]
        if not moved and not around.are_as_approved and planned.routes is None:
            moved = ["the API's credentials" if around.new_credentials else "the action itself"]
        if moved:
            causes = [cause.rstrip(".") for cause in moved]
            told = "; ".join(causes)
            failure = Failure(
                "PLAN_STALE",
                f"Things have changed since the plan was made: {told}. Nothing was changed.",
                f"Call {self.action.plan_tool} again if the change is still wanted.",
                causes=causes,
            )
            await turn.end("stale", failure=failure)
        elif not around.are_as_approved or _reads_otherwise(turn.plan, fresh):
            reworded = "; ".join(islice(word_differences(planned, fresh), 5))
            news = [f"The plan has been reworded: {reworded}."] if reworded else []
            await self._ask_again(turn, around, fresh, around.notes() + news)
        elif self._wanted and self.is_approved(turn.plan):
            await self._carry_out(turn, ctx, declared, Permit())

    async def _resume(self, turn: Turn, around: Circumstances) -> None:
        plan, journal = turn.plan, turn.journal
        if plan.state == "started":
            # From here on, the worker that had the plan before cannot save it.
            await turn.record(Event("resumed", turn.person))
        ctx = self._context()
        if (replayed := await self._replay(ctx, journal)) is None:
            return await self._give_up(turn, "The action no longer makes the plan's writes.")
        declared, fresh = replayed
        if (other := around.overtaken_by) and journal.failure(plan, final=True):
            reason = f"Another plan ({other.id}) has since made the same change."
            return await self._give_up(turn, reason)
        # Under other words for its subjects, the writes of newer plans would go unnoticed.
        if fresh.subjects != (plan.progress.review or plan.proposal).subjects:
            around = replace(around, new_action=True)
        if plan.state == "started":
            if await self._carry_out(turn, ctx, declared, around.permit):
                return
        elif plan.waiting and around.are_as_approved:
            if self._wanted and self.is_approved(plan):
                event = Event("resumed", turn.person, detail={"retry": not journal.is_undoing})
                await turn.record(
                    event, state="started", progress=plan.having(failure=None).progress
                )
                await self._carry_out(turn, ctx, declared, Permit())
            return
        await self._ask_about_the_rest(turn, around, fresh)

    async def _replay(self, ctx: Context, journal: Journal) -> tuple[Plan[Any], Proposal] | None:
        """The action, run on the reads that the plan started from. None if its writes differ."""
        try:
            declared, fresh = await self._rerun(ctx, journal.reads)
        except AlreadyDone:
            return None
        except ToolError as error:
            if error.retryable or error.code == "UPSTREAM_AUTH":
                error.message += f" The plan is still part-way. {journal.account(self.plan)}"
                raise
            return None
        return None if any(write_differences(self.plan.proposal, fresh)) else (declared, fresh)

    async def _give_up(self, turn: Turn, reason: str) -> None:
        if failure := turn.journal.failure(turn.plan, final=True):
            failure = failure.but(
                message=f"{reason} No more of this plan is sent. {failure.message}",
                results=turn.plan.results_so_far,
            )
        await turn.end("finished", failure=failure, result=without_result(reason))

    async def _ask_about_the_rest(self, turn: Turn, around: Circumstances, fresh: Proposal) -> None:
        plan, journal = turn.plan, turn.journal
        rest = "undo what is done" if journal.is_undoing else "make the changes that are not done"
        when = f"Part of this plan was applied at {timestamp(plan.changed_at or plan.created_at)}"
        notes = [f"{when}. Approving will {rest}. {journal.account(plan)}", *around.notes()]
        notes += await self._present_verdict()
        expires = plan.read_at + self.action.lifetime(plan.proposal)
        await self._ask_again(turn, around, fresh, notes, state="paused", expires_at=expires)

    async def _present_verdict(self) -> list[str]:
        """What the action makes of the API's state now. Its own writes may be why it objects."""
        try:
            _, fresh = await self._rerun(self._context().but(now=clock.now()))
            found = "; ".join(islice(differences(self.plan.proposal, fresh), 3))
        except (AlreadyDone, ToolError) as error:
            if isinstance(error, ToolError) and _is_unreadable(error):
                return [f"The API's present state could not be checked. {error.message}"]
            found = error.message
        lead = "If it were planned now, after what is done, the result would differ"
        return [f"{lead}: {found.rstrip('.')}."] if found else []

    async def _ask_again(
        self, turn: Turn, around: Circumstances, fresh: Proposal, notes: list[str], **changes: Any
    ) -> None:
        review = Review(
            notes=notes,
            routes=turn.plan.proposal.routes or self.routes,
            accesses=self.owner.accesses,
            fingerprint=fresh.fingerprint,
            subjects=fresh.subjects,
            words=fresh.words,
            seen=around.turn,
        )
        progress = turn.plan.having(review=review, approval=None, declined=False).progress
        event = Event("asked again", turn.person, detail={"notes": notes})
        await turn.record(event, progress=progress, **changes)

    async def _carry_out(
        self, turn: Turn, ctx: Context, declared: Plan[Any], permit: Permit
    ) -> bool:
        """Send what the permit allows, and store the answer. False if the rest needs approval."""
        sender, journal = Sender(turn, declared.writes, permit), turn.journal
        await sender.run()
        if sender.in_flight is not None:
            message = f"The API is still at work on a write. {journal.account(turn.plan)}"
            raise in_progress(self.action.apply_tool, message, sender.in_flight)
        in_doubt = turn.plan.progress.in_doubt
        if sender.held_back and not in_doubt:
            return False
        is_put_off = bool(journal.having("deferred")) and not in_doubt
        if (failure := journal.failure(turn.plan, final=not is_put_off)) is None:
            ctx.deadline, ctx.reads = ctx.new_deadline(), {}
            whole = await result_of(declared, ctx, turn.plan.id)
            result, files = await self.action.secrecy.set_aside(turn.plan, *whole)
            await turn.end("finished", result=result, files=files)
            return True
        if journal.changed:
            failure = failure.but(
                results=self.action.secrecy.shown_result(results_so_far(declared))
            )
        if is_put_off:
            if not journal.having("done"):
                await turn.record(Event("put off"), state="pending")
            raise failure.error()
        if journal.changed and not (in_doubt or journal.is_undoing):
            finish = (
                f"Once the cause is mended, call {self.action.apply_tool} with the same plan_id: "
                "it asks for approval of the rest."
            )
            if sender.lacks_a_reply:
                finish = (
                    "The rest needs a value from a reply that does not have it, so this plan "
                    "cannot be finished. The user has to make the rest of the change in another way."
                )
            await turn.end("paused", failure=failure.but(next=f"{failure.next} {finish}"))
        else:
            await turn.end("finished", failure=failure)
        return True


def _reads_otherwise(plan: StoredPlan, fresh: Proposal) -> bool:
    """Whether a reworded action now says something that the person has not been shown."""
    if plan.routes is None or not any(word_differences(plan.proposal, fresh)):
        return False
    return not plan.progress.review or plan.progress.review.words != fresh.words


def _is_unreadable(error: ToolError) -> bool:
    return error.retryable or error.code in _NOT_STALE


def _forget(task: asyncio.Task[StoredPlan]) -> None:
    running.discard(task)
    if not task.cancelled() and isinstance(error := task.exception(), Exception):
        as_tool_error(error)
