"""What people decide about plans. Each function runs inside a transaction."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ..store import Database
from ..store.leases import is_held
from . import state
from .journal import UNSURE, Journal, without_result
from .model import Approval, Event, Failure, Person, StoredPlan


class NotPossible(Exception):
    """The message is for the person."""


def existing(db: Database, plan_id: str) -> StoredPlan:
    if plan := state.find(db, plan_id):
        return plan
    raise NotPossible("There is no such plan in this store.")


def undecided(db: Database, plan_id: str) -> StoredPlan:
    plan = existing(db, plan_id)
    if not plan.waiting:
        raise NotPossible(f"It is too late for that. The plan's state is: {plan.status}.")
    return plan


def check_route(plan: StoredPlan, route: str) -> None:
    if plan.proposal.routes is None:
        raise NotPossible("This plan needs no approval.")
    if plan.proposal.approver and route != "page":
        role = plan.proposal.approver
        raise NotPossible(f"A second person ({role}) must approve this plan, on the approval page.")
    if route not in plan.proposal.routes:
        allowed = ", ".join(plan.proposal.routes)
        raise NotPossible(f"The server takes no approval by {route}, only by: {allowed}.")


def approve(db: Database, plan_id: str, person: Person, route: str) -> StoredPlan:
    plan = undecided(db, plan_id)
    check_route(plan, route)
    state.log(db, plan.id, Event("approved", person, route))
    return state.save(db, plan.having(approval=Approval(person, route)))


def decline(db: Database, plan_id: str, person: Person) -> StoredPlan:
    """The plan stays pending, since some hosts decline without asking anyone."""
    plan = undecided(db, plan_id)
    state.log(db, plan.id, Event("declined", person, "elicit"))
    return state.save(db, plan.having(declined=True))


def reject(db: Database, plan_id: str, person: Person, route: str) -> StoredPlan:
    plan = undecided(db, plan_id)
    failure = Failure(
        "APPROVAL_DECLINED",
        "A person rejected the plan. Nothing was changed.",
        "Tell the user. Do not plan the change again unless they ask.",
    )
    state.log(db, plan.id, Event("rejected", person, route))
    return state.save(db, replace(plan.having(failure=failure), state="rejected"))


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
        journal = journal.after(event, db.now)
        state.log(db, plan.id, event)
    plan = replace(journal.applied_to(plan, db.now), state="finished")
    result = without_result("A person confirmed it.")
    plan = plan.having(failure=journal.failure(plan, final=True), result=result)
    state.log(db, plan.id, Event("resolved", person, "terminal", detail={"status": plan.status}))
    return state.save(db, plan)
