"""What became of each write, as the audit log tells it, and the answer that follows from that."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import msgspec

from ..store import Database
from . import state
from .model import Event, Failure, StoredPlan

UNSURE = ("sending", "unknown")
_NEW_CREDENTIALS = (
    " If the operator has to replace the credentials, it cannot: then plan only what is not done."
)


@dataclass(frozen=True)
class Step:
    # sending, done, unknown, or one of three that changed nothing: refused (for good), deferred
    # (may pass later) and already so (a refusal that the action counts as done)
    state: str
    failure: Failure | None = None
    reply: str | None = None
    # A digest of the request that first left, and when it left.
    sent: tuple[str, float] | None = None


@dataclass(frozen=True)
class Journal:
    steps: dict[str, Step]

    @classmethod
    def read(cls, db: Database, plan_id: str) -> Self:
        journal = cls({})
        for logged in state.events(db, "plan_id = ? ORDER BY id", plan_id):
            journal = journal.after(logged.event, logged.at, logged.reply)
        return journal

    def after(self, event: Event, at: float, reply: str | None = None) -> Self:
        if event.step is None:
            return type(self)({}) if event.event == "put off" else self
        sent = None
        if event.event == "sending":
            earlier = self.steps.get(event.step)
            sent = (earlier and earlier.sent) or (event.detail["digest"], at)
        return type(self)(self.steps | {event.step: Step(event.event, event.failure, reply, sent)})

    def state(self, step: str) -> str:
        return self.steps[step].state if step in self.steps else "not tried"

    def having(self, *states: str) -> list[str]:
        return [name for name, step in self.steps.items() if step.state in states]

    @property
    def changed(self) -> bool:
        """Whether a write is known to have taken effect, and is not known to be undone."""
        writes = (name for name in self.having("done") if not name.endswith("undo"))
        return any(self.state(f"{name} undo") != "done" for name in writes)

    def applied_to(self, plan: StoredPlan, now: float) -> StoredPlan:
        changed_at = (plan.changed_at or now) if self.changed else None
        return replace(plan.having(in_doubt=bool(self.having(*UNSURE))), changed_at=changed_at)

    def ledger(self, plan: StoredPlan) -> list[str]:
        return [
            f"{write.label}: {self._outcome(str(number))}"
            for number, write in enumerate(plan.proposal.writes, 1)
        ]

    def _outcome(self, name: str) -> str:
        undo = self.state(f"{name} undo")
        if undo == "done":
            return "undone"
        if undo in UNSURE:
            return "done, but whether it was undone is unknown"
        if undo != "not tried":
            return f"done, and its undo failed{self._reason(f'{name} undo')}"
        if self.state(name) in UNSURE:
            return "unknown"
        if self.state(name) in ("refused", "deferred"):
            return f"failed{self._reason(name)}"
        return self.state(name)

    def _reason(self, name: str) -> str:
        failure = self.steps[name].failure
        return f" ({failure.message.rstrip('.')})" if failure else ""

    def failure(self, plan: StoredPlan, *, final: bool) -> Failure | None:
        """What to tell the caller, unless every write was done."""
        writes = plan.proposal.writes
        if {self._outcome(str(n + 1)) for n in range(len(writes))} <= {"done", "already so"}:
            return None
        ledger = f"Writes: {'; '.join(self.ledger(plan))}."
        if unsure := self.having(*UNSURE):
            return self._unknown(plan, unsure[0], ledger)
        deferred = self.having("deferred")
        failed = [self.steps[name].failure for name in deferred + self.having("refused")]
        cause = (failed and failed[0]) or Failure("INTERNAL", "The plan was stopped part-way.")
        again = bool(deferred) and not final
        if again:
            wait = f"Wait, then make the same call to {plan.proposal.tool} again; it will go on."
            more = _NEW_CREDENTIALS if cause.code == "UPSTREAM_AUTH" else ""
            cause = msgspec.structs.replace(cause, next=wait + more)
        if self.changed:
            advice = cause.next if again else "Tell the user what was done and what was not."
            message = f"Only part of the change was made. {ledger}"
            return Failure("PARTLY_APPLIED", message, advice, again, cause.retry_after_ms)
        effect = "What had been done was undone." if self.having("done") else "Nothing was changed."
        message = f"{_sentence(cause.message)} {effect}" + f" {ledger}" * (len(writes) > 1)
        return msgspec.structs.replace(cause, message=message, retryable=again)

    def _unknown(self, plan: StoredPlan, name: str, ledger: str) -> Failure:
        cause = self.steps[name].failure or Failure(
            "", "The server stopped before the API replied."
        )
        request = plan.request_of(name)
        check = (
            f"Do not repeat the change. Ask the user to check {', '.join(plan.proposal.subjects)}, "
            f"and to record what they find with `{plan.command('resolve')}`."
        )
        return Failure(
            cause.code or "OUTCOME_UNKNOWN",
            f"{_sentence(cause.message)} It is not known whether {request['operation']} took "
            f"effect. {ledger}",
            f"{cause.next} {check}" if cause.next else check,
        )


def without_result(reason: str) -> dict[str, Any]:
    return {"warnings": [f"The change was made, but its result could not be read. {reason}"]}


def _sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."
