"""What has happened to a plan, who did it, and what to do next."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import Literal, NamedTuple

from ...core import clock
from ...store import Database
from .. import state
from ..model import Event, LoggedEvent, Person, StoredPlan, digest, timestamp
from ..names import name_within
from ..text import Span, Text, inert

Tone = Literal["waiting", "good", "attention", "closed"]

_KEEP_NAMES = 400 * state.DAY
_ROUTES = {
    "page": "on the approval page",
    "elicit": "in the assistant",
    "terminal": "at a terminal",
}
_ENDINGS = {
    "applied": "Finished",
    "failed": "Failed, with nothing changed",
    "partly applied": "Stopped part-way",
    "outcome unknown": "Stopped, with the outcome unknown",
}
_HAPPENINGS = {
    "started": "The server began to make the change",
    "resumed": "The server went on with the change",
    "put off": "Put off, since the change could not be made yet",
    "paused": "Stopped part-way",
    "asked again": "A new approval was asked for",
    "stale": "Closed, since things had changed",
}
_STATUSES: dict[str, tuple[str, Tone]] = {
    "awaiting approval": ("Awaiting approval", "waiting"),
    "approved": ("Approved", "good"),
    "ready": ("Ready", "good"),
    "started": ("Under way or interrupted", "attention"),
    "applied": ("Done", "good"),
    "stale": ("Out of date", "closed"),
    "partly applied": ("Partly done", "attention"),
    "outcome unknown": ("Outcome unknown", "attention"),
}
_ASK_AGAIN = "If the change is still wanted, ask the assistant to plan it again."
_PLAN_THE_REST = "If the rest is still wanted, ask the assistant to plan only what is not done."


class Moment(NamedTuple):
    """A time on the store's clock."""

    seconds: float

    @property
    def iso(self) -> str:
        return timestamp(self.seconds)

    @property
    def span(self) -> Span:
        return Span(str(self), "time", self.iso)

    def __str__(self) -> str:
        return _to_the_minute(self.seconds // 60 * 60, clock.zone())


@lru_cache(maxsize=64)
def _to_the_minute(seconds: float, zone: tzinfo | None) -> str:
    local = datetime.fromtimestamp(seconds, UTC).astimezone(zone)
    return f"{local.day} {local:%b %Y, %H:%M %Z}"


class Entry(NamedTuple):
    at: Moment
    what: str
    reason: Text | None = None


@dataclass(frozen=True)
class Outcome:
    why: str
    # Whether anything was changed.
    changed: str
    next: str
    # The reason that was given for a rejection.
    reason: Text | None = None


def status_of(plan: StoredPlan) -> tuple[str, Tone]:
    return _STATUSES.get(plan.status, (plan.status.capitalize(), "closed"))


def remember_name(db: Database, person: Person, name: str) -> None:
    """Many access tokens carry no name, so the one from a person's sign-in is kept."""
    db.put(digest("name", person.issuer, person.id), name.encode(), _KEEP_NAMES)


def name_of(db: Database, person: Person, given: str = "") -> str:
    if given or person.issuer == "local":
        return inert(given or person.id)
    known = db.get(digest("name", person.issuer, person.id))
    return inert(known.decode() if known else f"an account with no name ({person.id})")


def requester_of(db: Database, plan: StoredPlan) -> str:
    person = plan.proposal.requester
    return name_of(db, person, name_within(plan.proposal.requester_name, person.id))


def doer_of(db: Database, event: Event) -> str:
    return name_of(db, event.person, event.detail.get("name", "")) if event.person else "someone"


def latest(events: Sequence[LoggedEvent], name: str) -> LoggedEvent | None:
    return next((each for each in reversed(events) if each.event.event == name), None)


def timeline(db: Database, plan: StoredPlan, events: Sequence[LoggedEvent]) -> list[Entry]:
    entries = [Entry(Moment(plan.created_at), f"Asked for by {requester_of(db, plan)}")]
    for logged in events:
        event = logged.event
        if event.step is None and (what := _happening(db, event)):
            reason = event.detail.get("reason")
            entries.append(Entry(Moment(logged.at), what, Text.of(reason) if reason else None))
    if plan.expired:
        entries.append(Entry(Moment(plan.expires_at), "Expired"))
    return entries


def _happening(db: Database, event: Event) -> str | None:
    match event.event:
        case "approved" | "rejected" as decision:
            where = _ROUTES.get(event.route or "", "")
            return f"{decision.capitalize()} by {doer_of(db, event)} {where}"
        case "declined":
            return "Declined in the assistant, which may not have asked anyone"
        case "resolved":
            return f"Checked and closed by {doer_of(db, event)}"
        case "finished":
            return _ENDINGS.get(event.detail.get("status", ""), "Finished")
    return _HAPPENINGS.get(event.event)


def outcome(db: Database, plan: StoredPlan, events: Sequence[LoggedEvent]) -> Outcome | None:
    """None while the plan waits for a decision."""
    changed = "Part of the change was made." if plan.changed_at else "Nothing was changed."
    if rejection := latest(events, "rejected"):
        what = "The rest was rejected" if plan.changed_at else "Rejected"
        reason = rejection.event.detail.get("reason")
        why = f"{what} by {doer_of(db, rejection.event)}."
        advice = _PLAN_THE_REST if plan.changed_at else _ASK_AGAIN
        return Outcome(why, changed, advice, Text.of(reason) if reason else None)
    match plan.status:
        case "awaiting approval":
            return None
        case "approved" | "ready":
            approval = latest(events, "approved")
            return Outcome(
                f"Approved by {doer_of(db, approval.event)}."
                if approval
                else "It needs no approval.",
                "The rest has not been done yet."
                if plan.changed_at
                else "Nothing has changed yet.",
                "Whoever asked can now tell the assistant to go ahead.",
            )
        case "rejected":
            return Outcome("It was rejected.", changed, _ASK_AGAIN)
        case "expired":
            missed = "applied" if plan.progress.approval or not plan.routes else "approved"
            return Outcome(f"The plan was not {missed} in time.", changed, _ASK_AGAIN)
        case "stale":
            return Outcome("Things changed after the plan was made.", changed, _ASK_AGAIN)
        case "applied":
            return Outcome("The change was made.", "", "There is nothing more to do.")
        case "failed":
            return Outcome("The change could not be made.", "Nothing is left changed.", _ASK_AGAIN)
        case "outcome unknown":
            return Outcome(
                "No clear answer came back for a change that was sent.",
                "It may or may not have been made.",
                "Do not repeat it. Check in the system itself, and have whoever runs this server "
                "record what you find, with its resolve command.",
            )
    if plan.state == "finished":
        return Outcome("The plan stopped part-way.", changed, _PLAN_THE_REST)
    asks = ", which asks for a new approval" if plan.state == "paused" else ""
    return Outcome(
        "The plan stopped part-way." if asks else "The plan was started, and is not finished.",
        changed if plan.changed_at else "It may have changed something.",
        f"To finish it, whoever asked can tell the assistant to apply it again{asks}. "
        "What is done will not be repeated.",
    )


def earlier_rejection(db: Database, plan: StoredPlan) -> Text | None:
    """A warning, if the same request or the same writes have been rejected in another plan."""
    proposal = plan.proposal
    rejected = [
        other
        for column, value in (("request", proposal.request), ("change", proposal.change))
        for other in state.select(
            db, f"{column} = ? AND state = 'rejected' ORDER BY created_at DESC LIMIT 10", value
        )
        # A reason is not for another tenant's eyes.
        if (other.proposal.tenant, other.proposal.requester.issuer)
        == (proposal.tenant, proposal.requester.issuer)
    ]
    if not rejected:
        return None
    newest = max(rejected, key=lambda other: other.created_at)
    logged = latest(list(state.events(db, "plan_id = ? ORDER BY id", newest.id)), "rejected")
    if logged is None:
        return Text.of("The same change has been rejected before.")
    reason = logged.event.detail.get("reason")
    who = doer_of(db, logged.event)
    return Text.of(
        f"The same change was rejected by {who} on ",
        Moment(logged.at).span,
        f": {reason}" if reason else ".",
    )
