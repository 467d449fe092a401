"""What people decide about plans. Each function runs inside a transaction."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from msgspec import Struct

from ..core.metrics import count_plan
from ..store import Database
from ..store.leases import is_held
from . import state
from .journal import UNSURE, Journal, rejected, without_result
from .model import Approval, Event, Failure, Person, StoredPlan
from .text import inert
from .view import history, stamp_of

MAX_REASON = 1000


class NotPossible(Exception):
    """The message is for the person."""


class Repeated(NotPossible):
    """The same person has already made the same decision."""


class Decider(Struct, frozen=True):
    person: Person
    route: str
    # Empty if the id is all that is known.
    name: str = ""

    def event(self, what: str, **detail: Any) -> Event:
        given = {key: value for key, value in {"name": self.name, **detail}.items() if value}
        return Event(what, self.person, self.route, detail=given)


def existing(db: Database, plan_id: str) -> StoredPlan:
    if plan := state.find(db, plan_id):
        return plan
    raise NotPossible("There is no such plan in this store.")


def approvable(db: Database, plan: StoredPlan, decider: Decider) -> StoredPlan:
    """An approval by another route may be added, since the operator may have closed the first."""
    approval = plan.progress.approval
    if not plan.waiting or (approval and approval.route == decider.route):
        raise _too_late(db, plan, decider, "approved")
    if plan.routes is None:
        raise NotPossible("This plan needs no approval.")
    if plan.proposal.approver and decider.route != "page":
        role = plan.proposal.approver
        raise NotPossible(f"A second person ({role}) must approve this plan, on the approval page.")
    if decider.route not in plan.routes:
        allowed = ", ".join(plan.routes)
        raise NotPossible(f"The server takes no approval by {decider.route}, only by: {allowed}.")
    return plan


def approve(db: Database, plan: StoredPlan, decider: Decider, stamp: str) -> StoredPlan:
    """`stamp` is that of the view which the person saw."""
    approvable(db, plan, decider)
    if stamp != stamp_of(db, plan):
        raise NotPossible(
            "Your approval was not recorded: there is something new to know. Read the plan again."
        )
    _log(db, plan, decider.event("approved"))
    return state.save(db, plan.approved(Approval(decider.person, decider.route)))


def decline(db: Database, plan: StoredPlan, decider: Decider) -> StoredPlan:
    """The plan stays open, since some hosts decline without asking anyone."""
    _log(db, plan, decider.event("declined"))
    return state.save(db, plan.having(declined=True))


def reject(db: Database, plan_id: str, decider: Decider, reason: str = "") -> StoredPlan:
    plan = existing(db, plan_id)
    if not (plan.waiting or plan.state == "paused"):
        raise _too_late(db, plan, decider, "rejected")
    # A command line can hold bytes that are not text.
    reason = reason.encode(errors="replace").decode().strip().replace("\r\n", "\n")
    if len(reason) > MAX_REASON:
        raise NotPossible(f"Nothing was decided: a reason may have {MAX_REASON:,} characters.")
    who = history.name_of(db, decider.person, decider.name)
    because = f' Their reason: "{inert(reason)}"' if reason else ""
    failure = Failure(
        "APPROVAL_DECLINED",
        f"The plan was rejected by {who}.{because} Nothing was changed.",
        "Tell the user. Do not plan the change again unless they ask.",
    )
    _log(db, plan, decider.event("rejected", reason=reason))
    closed = rejected(plan, Journal.read(db, plan.id), failure)
    if closed.state == "finished" and (partly := closed.progress.failure):
        closed = closed.having(failure=partly.but(message=partly.message + because))
    return state.save(db, closed)


def _log(db: Database, plan: StoredPlan, decision: Event) -> None:
    state.log(db, plan.id, decision)
    db.after_commit.append(partial(count_plan, plan.proposal.tool, decision.event))


def _too_late(db: Database, plan: StoredPlan, decider: Decider, wanted: str) -> NotPossible:
    """Says what happened first: a double tap, another person's decision, or the plan's end."""
    events = list(state.events(db, "plan_id = ? ORDER BY id", plan.id))
    rejection = history.latest(events, "rejected")
    approval = history.latest(events, "approved") if plan.progress.approval else None
    first = rejection or approval
    if first and first.event.event == wanted:
        if first.event.person == decider.person:
            return Repeated(f"You had already {wanted} this plan. That counts once.")
        who = history.doer_of(db, first.event)
        return NotPossible(f"It had already been {wanted} by {who}, so your answer was not needed.")
    if rejection:
        what = f"the plan had been rejected by {history.doer_of(db, rejection.event)}"
    elif plan.expired or (plan.state == "paused" and plan.progress.review):
        what = "the time to decide had run out"
    else:
        approved = (
            f"been approved by {history.doer_of(db, approval.event)}, and had " if approval else ""
        )
        what = f"the plan had {approved}{'gone out of date' if plan.state == 'stale' else 'been started'}"
    answer = "approval" if wanted == "approved" else "rejection"
    return NotPossible(f"Your {answer} came too late: {what}.")


def unresolved(db: Database, plan_id: str) -> tuple[StoredPlan, Journal]:
    plan = existing(db, plan_id)
    if not plan.unsettled:
        raise NotPossible(f"There is nothing to resolve. The plan's state is: {plan.status}.")
    if is_held(db, plan.id):
        raise NotPossible("The plan is being applied. Try again when that has ended.")
    return plan, Journal.read(db, plan.id)


def resolve(db: Database, seen: StoredPlan, person: Person, made: Mapping[str, bool]) -> StoredPlan:
    """Record whether each write in doubt was made, and close the plan. Nothing is sent."""
    plan, journal = unresolved(db, seen.id)
    if plan.revision != seen.revision:
        raise NotPossible("The plan has moved on meanwhile. Look at it again.")
    not_made = Failure("UPSTREAM_UNAVAILABLE", "A person checked, and found that it was not made.")
    for step in journal.having(*UNSURE):
        outcome, failure = ("done", None) if made[step] else ("refused", not_made)
        event = Event(outcome, person, "terminal", step, failure)
        journal.add(event, db.now)
        state.log(db, plan.id, event)
    plan = journal.applied_to(plan, db.now).but(state="finished")
    result = without_result("A person confirmed it.")
    plan = plan.having(failure=journal.failure(plan, final=True), result=result)
    state.log(db, plan.id, Event("resolved", person, "terminal", detail={"status": plan.status}))
    return state.save(db, plan)
