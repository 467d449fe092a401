"""What became of each write, as the audit log tells it, and the answer that follows from that."""

from __future__ import annotations

from collections import Counter
from typing import Any, Self

from msgspec import Struct

from ..store import Database
from . import state
from .ledger import Line, sentence
from .model import Event, Failure, StoredPlan

UNSURE = ("sending", "unknown")
# In a `sending` event: the write's `if_unsure` test was false just before the write left.
PROVABLE = "if_unsure_was_false"


class Sent(Struct, frozen=True):
    """The first time that a request left. Resends with its idempotency key do not change it."""

    digest: str
    at: float
    provable: bool


class Step(Struct, frozen=True):
    # sending, done, unknown, or one of three that changed nothing: refused (for good), deferred
    # (may pass later) and already so (a refusal that the action counts as done)
    state: str
    failure: Failure | None = None
    reply: str | None = None
    sent: Sent | None = None
    # The audit log's number for its latest sending.
    turn: int = 0


class Journal:
    """Adding an event, and `applied_to`, take the same time however many writes there are."""

    def __init__(self) -> None:
        self.steps: dict[str, Step] = {}
        self.refusals: Counter[str] = Counter()
        # The reads that the plan was checked against when it started.
        self.reads = "{}"
        # The writes that took effect and are not undone, and the steps that may have.
        self._made: set[str] = set()
        self._unsure: dict[str, int] = {}
        self._last_done = 0

    @classmethod
    def read(cls, db: Database, plan_id: str) -> Self:
        journal = cls()
        for logged in state.events(db, "plan_id = ? ORDER BY id", plan_id):
            journal.add(logged.event, logged.at, logged.reply, logged.number)
        return journal

    def add(self, event: Event, at: float, reply: str | None = None, number: int = 0) -> None:
        """Adding the same event twice in a row, as a retried transaction does, is harmless."""
        if event.step is not None:
            self._add_step(event.step, event, at, reply, number)
        elif event.event == "started":
            self.reads = reply or "{}"
        elif event.event == "put off":
            self.steps.clear()
        elif event.event == "resumed" and event.detail.get("retry"):
            for name in self.having("refused"):
                del self.steps[name]

    def _add_step(self, name: str, event: Event, at: float, reply: str | None, number: int) -> None:
        earlier = self.steps.get(name, Step("not tried"))
        sent, turn = None, earlier.turn
        if event.event == "sending":
            sent = earlier.sent or Sent(event.detail["digest"], at, PROVABLE in event.detail)
            turn = number
        self.steps[name] = Step(event.event, event.failure, reply, sent, turn)
        self.refusals[name] += event.event == "refused" and earlier.state != "refused"
        self._unsure.pop(name, None)
        if event.event in UNSURE:
            self._unsure[name] = turn
        elif event.event == "done":
            self._last_done = max(self._last_done, turn)
            if name.endswith(" undo"):
                self._made.discard(name.removesuffix(" undo"))
            else:
                self._made.add(name)

    def state(self, step: str) -> str:
        return self.steps[step].state if step in self.steps else "not tried"

    def having(self, *states: str) -> list[str]:
        return [name for name, step in self.steps.items() if step.state in states]

    @property
    def changed(self) -> bool:
        """Whether a write is known to have taken effect, and is not known to be undone."""
        return bool(self._made)

    @property
    def is_undoing(self) -> bool:
        return any(name.endswith(" undo") for name in self.steps)

    def applied_to(self, plan: StoredPlan, now: float) -> StoredPlan:
        changed_at = (plan.changed_at or now) if self.changed else None
        last_write = max(self._last_done, next(reversed(self._unsure.values()), 0))
        plan = plan.having(in_doubt=bool(self._unsure), last_write=last_write)
        return plan.but(changed_at=changed_at)

    def ledger(self, plan: StoredPlan) -> list[str]:
        return [str(line) for line in self._lines(plan)]

    def account(self, plan: StoredPlan) -> str:
        """What became of the writes, in one sentence."""
        return sentence(self._lines(plan))

    def _lines(self, plan: StoredPlan) -> list[Line]:
        return [
            Line(write.label, *self._outcome(str(number)))
            for number, write in enumerate(plan.proposal.writes, 1)
        ]

    def _outcome(self, name: str) -> tuple[str, str]:
        """What became of a write, and why if it failed."""
        undo = self.state(f"{name} undo")
        if undo == "done":
            return "undone", ""
        if undo in UNSURE:
            return "done, but whether it was undone is unknown", ""
        if undo != "not tried":
            return "done, and its undo failed", self._reason(f"{name} undo")
        if self.state(name) in UNSURE:
            return "unknown", ""
        if self.state(name) in ("refused", "deferred"):
            return "failed", self._reason(name)
        return self.state(name), ""

    def _reason(self, name: str) -> str:
        failure = self.steps[name].failure
        return failure.message if failure else ""

    def failure(self, plan: StoredPlan, *, final: bool) -> Failure | None:
        """What to tell the caller, unless every write was done."""
        lines = self._lines(plan)
        if all(line.outcome in ("done", "already so") for line in lines):
            return None
        writes = sentence(lines)
        if self._unsure:
            return self._unknown(plan, next(iter(self._unsure)), writes)
        deferred = self.having("deferred")
        failed = [self.steps[name].failure for name in deferred + self.having("refused")]
        cause = (failed and failed[0]) or Failure("INTERNAL", "The plan was stopped part-way.")
        again = bool(deferred) and not final
        if again:
            mend = "Once the operator has mended the credentials,"
            when = mend if cause.code == "UPSTREAM_AUTH" else "Wait, then"
            cause = cause.but(
                next=f"{when} make the same call to {plan.proposal.tool} again; it will go on."
            )
        if self.changed:
            advice = cause.next if again else "Tell the user what was done and what was not."
            message = f"Only part of the change was made. {writes}"
            return Failure("PARTLY_APPLIED", message, advice, again, cause.retry_after_ms)
        effect = "What had been done was undone." if self.having("done") else "Nothing was changed."
        message = f"{_with_full_stop(cause.message)} {effect}" + f" {writes}" * (len(lines) > 1)
        return cause.but(message=message, retryable=again)

    def _unknown(self, plan: StoredPlan, name: str, writes: str) -> Failure:
        cause = self.steps[name].failure or Failure(
            "", "The server stopped before the API replied."
        )
        request, subjects = plan.request_of(name), plan.proposal.subjects
        where = ", ".join(subjects) if len(subjects) <= 10 else "the writes that are unknown"
        check = (
            f"Do not repeat the change. Ask the user to check {where}, "
            f"and to record what they find with `{plan.command('resolve')}`."
        )
        return Failure(
            cause.code or "OUTCOME_UNKNOWN",
            f"{_with_full_stop(cause.message)} It is not known whether {request['operation']} took "
            f"effect. {writes}",
            f"{cause.next} {check}" if cause.next else check,
        )


def rejected(plan: StoredPlan, journal: Journal, failure: Failure) -> StoredPlan:
    """The plan once a person has said no, to all of it or to the rest."""
    if plan.state != "paused":
        return plan.having(failure=failure).but(state="rejected")
    partly = journal.failure(plan, final=True) or failure
    partly = partly.but(
        message=f"A person rejected the rest of the plan. {partly.message}",
        results=plan.results_so_far,
    )
    return plan.having(failure=partly).but(state="finished")


def without_result(reason: str) -> dict[str, Any]:
    return {"warnings": [f"The change was made, but its result could not be read. {reason}"]}


def _with_full_stop(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."
