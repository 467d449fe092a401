"""The one view of a plan. The page, the host's prompt and the terminal show nothing else."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from ...language.values import encode_json
from ...store import Database
from .. import state
from ..journal import Journal
from ..model import StoredPlan, digest
from ..text import Text, has_hidden_characters, inert
from . import history
from .changes import Change, Request, Writes, line_of
from .history import Entry, Moment, Outcome, Tone
from .notes import for_people, why_stale
from .values import Data, data, joined, leaves

__all__ = ["Heading", "PlanView", "heading_of", "view_of"]

_SUBJECTS_SHOWN = 5
# Past this many writes, each exact request takes as few lines as it can.
_ROOMY_WRITES = 10


class Heading(Struct, frozen=True):
    """A plan as a list shows it."""

    id: str
    summary: Text
    requester: str
    asked_at: Moment
    status: str
    tone: Tone
    # Until when it can be approved and applied; None once that has stopped mattering.
    deadline: Moment | None
    seconds_left: int


class PlanView(Struct, frozen=True):
    """Every `str` here is safe to show on one line."""

    heading: Heading
    # What will change, and for whom.
    warnings: Sequence[Text]
    affects: Text
    more_affected: Sequence[Text]
    changes_title: str
    changes: Sequence[Change]
    preview: Data
    # Who asked, and with what.
    account: str
    inputs: Data
    # What the action does, and what is at risk.
    description: Text
    risks: Sequence[str]
    # What has become of it.
    outcome: Outcome | None
    # What had changed under a stale plan.
    differences: Sequence[Text]
    result: Data
    timeline: Sequence[Entry]
    # Changes whenever there is something new to see before deciding.
    stamp: str
    _writes: Writes
    _write_count: int

    def requests(self, *, compact: bool = False) -> list[Request]:
        return self._writes.requests(compact=compact or self._write_count > _ROOMY_WRITES)


def heading_of(db: Database, plan: StoredPlan) -> Heading:
    proposal = plan.proposal
    # A `write` action has no summary.
    what = line_of(proposal.writes[0]) if proposal.writes else proposal.tool
    summary = proposal.summary or ": ".join(filter(None, (what, ", ".join(proposal.subjects))))
    if proposal.purged:
        summary = f"A plan for {proposal.tool}, whose details have been erased."
    return Heading(
        plan.id,
        Text.of(summary),
        history.requester_of(db, plan),
        Moment(plan.created_at),
        *history.status_of(plan),
        deadline=Moment(plan.expires_at) if plan.waiting else None,
        seconds_left=max(0, int(plan.expires_at - plan.read_at)),
    )


def view_of(db: Database, plan: StoredPlan) -> PlanView:
    proposal = plan.proposal
    events = list(state.events(db, "plan_id = ? ORDER BY id", plan.id))
    journal = Journal()
    for logged in events:
        journal.add(logged.event, logged.at, logged.reply, logged.number)
    writes = Writes(proposal.writes, journal)
    rejection = history.earlier_rejection(db, plan) if plan.waiting else None
    subjects = [Text.of(subject) for subject in proposal.subjects]
    failure = plan.progress.failure
    result = _without_files(failure.results if failure else plan.progress.result, plan)
    return PlanView(
        heading=heading_of(db, plan),
        warnings=_warnings(db, plan, journal, rejection) if plan.waiting else [],
        affects=joined(subjects[:_SUBJECTS_SHOWN]),
        more_affected=subjects[_SUBJECTS_SHOWN:],
        changes_title=_changes_title(plan, journal),
        changes=writes.changes(),
        preview=Data() if proposal.preview is None else data(proposal.preview, differences=True),
        account=inert(proposal.requester.id),
        inputs=data(proposal.input, differences=False) if proposal.input else Data(),
        description=Text.of(" ".join(proposal.description.split())),
        risks=list(_risks(plan)),
        outcome=history.outcome(db, plan, events),
        differences=why_stale(db, plan),
        result=data(result, differences=False) if result else Data(),
        timeline=history.timeline(db, plan, events),
        stamp=_stamp(plan, rejection),
        _writes=writes,
        _write_count=len(proposal.writes),
    )


def stamp_of(db: Database, plan: StoredPlan) -> str:
    return _stamp(plan, history.earlier_rejection(db, plan))


def _stamp(plan: StoredPlan, rejection: Text | None) -> str:
    """An approval counts only for what its person saw. All else in a plan is fixed."""
    asked_again = plan.progress.review and plan.progress.review.seen
    return digest(plan.id, plan.state, asked_again, plan.warnings, str(rejection))


def _warnings(
    db: Database, plan: StoredPlan, journal: Journal, rejection: Text | None
) -> list[Text]:
    """The stored warnings are worded for the model too, which has no list of the changes."""
    ledger = f" {journal.account(plan)}" if journal.steps else ""
    notes = [for_people(db, plan, note.removesuffix(ledger)) for note in plan.warnings]
    return [*notes, *([rejection] if rejection else [])]


def _changes_title(plan: StoredPlan, journal: Journal) -> str:
    if journal.steps:
        return (
            "What is done, and what is left"
            if plan.live
            else "What was planned, and what became of it"
        )
    return "What will be done" if plan.waiting else "What was planned"


def _risks(plan: StoredPlan) -> Iterator[str]:
    proposal = plan.proposal
    if proposal.destructive:
        yield "This may overwrite or remove something, or be hard to take back."
    else:
        yield "The action is marked as not destructive. Once made, it cannot be undone from here."
    if earlier := [bool(write.undo) for write in proposal.writes[:-1]]:
        if all(earlier):
            yield "If a refused change stops the plan, the server tries to undo those before it."
        else:
            stay = "some of those before it stay" if any(earlier) else "those before it stay"
            yield f"If one change fails, {stay} in place."
    sent = [proposal.summary, proposal.input, *(write.request for write in proposal.writes)]
    if _may_hide_characters(sent) and any(map(has_hidden_characters, _texts(sent))):
        yield "Some text holds hidden characters. Each is shown as a code, such as [U+200B]."
    if proposal.approver:
        yield f"It needs the approval of a second person with the role {inert(proposal.approver)}."


def _may_hide_characters(value: Any) -> bool:
    """A quick test. JSON writes a control character with a backslash, all but DEL."""
    text = encode_json(value)
    return not text.isascii() or b"\\" in text or b"\x7f" in text


def _texts(value: Any) -> Iterator[str]:
    for keys, leaf in leaves(value):
        items = leaf if isinstance(leaf, list) else [leaf]
        yield from (text for text in (*keys[-1:], *items) if isinstance(text, str))


def _without_files(value: Any, plan: StoredPlan) -> Any:
    """A stored result has `{plan_id: n}` in place of its nth file."""
    if isinstance(value, list):
        return [_without_files(item, plan) for item in value]
    if not isinstance(value, dict):
        return value
    if plan.id in value:
        return "(a file, which the assistant has)"
    return {key: _without_files(item, plan) for key, item in value.items()}
