"""Plans in the store. Each function runs inside a transaction, on either database."""

from __future__ import annotations

import secrets
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from typing import Any, Literal

import msgspec

from ..core.metrics import count_plan
from ..language.values import encode_json
from ..store import Database, current_store
from .model import PLAN_ID, Event, LoggedEvent, Progress, Proposal, StoredPlan, inbox_key
from .secrecy import input_name

_NEVER = 1e18
DAY = 24 * 3600.0
# How long a finished plan can be answered again, and its idempotency key is remembered.
KEEP_FINISHED = 30 * DAY

_SHELVES: dict[str, Literal["asked", "decided"]] = {
    "planned": "asked",
    "approved": "decided",
    "rejected": "decided",
}

_proposal = msgspec.json.Decoder(Proposal, float_hook=Decimal).decode
_progress = msgspec.json.Decoder(Progress, float_hook=Decimal).decode
_event = msgspec.json.Decoder(Event, float_hook=Decimal).decode


class Superseded(Exception):
    """Someone else has moved the plan on since it was read, or has taken one of its leases."""


def select(db: Database, condition: str, *values: object) -> list[StoredPlan]:
    """Several servers may share a store, and each sees its own plans."""
    return select_from_all(db, f"server = ? AND {condition}", current_store().server, *values)


def select_from_all(db: Database, condition: str, *values: object) -> list[StoredPlan]:
    rows = db.rows(
        "SELECT id, proposal, created_at, expires_at, state, revision, progress, changed_at "
        f"FROM plans JOIN proposals ON plan_id = id WHERE {condition}",
        *values,
    )
    return [
        StoredPlan(
            id, _proposal(what), made, expires, state, revision, _progress(how), changed, db.now
        )
        for id, what, made, expires, state, revision, how, changed in rows
    ]


def find(db: Database, plan_id: str) -> StoredPlan | None:
    found = select(db, "id = ?", plan_id) if PLAN_ID.fullmatch(plan_id) else []
    return found[0] if found else None


def with_request(db: Database, request: str) -> Iterator[StoredPlan]:
    """Newest first. The first is usually the one that is wanted, so it is read alone."""
    newest = "request = ? ORDER BY created_at DESC LIMIT ? OFFSET ?"
    read = 0
    while plans := select(db, newest, request, read + 1, read):
        yield from plans
        read += len(plans)


def know_also_as(db: Database, plan: StoredPlan, request: str) -> None:
    db.put(f"plan {request}", plan.id.encode(), DAY)


def known_as(db: Database, request: str) -> StoredPlan | None:
    plan_id = db.get(f"plan {request}")
    return find(db, plan_id.decode()) if plan_id else None


def waiting(db: Database, awaits: str) -> list[StoredPlan]:
    return [plan for plan in _in_time(db, "AND awaits = ?", awaits) if plan.waiting]


def _in_time(db: Database, condition: str = "", *values: object) -> list[StoredPlan]:
    return select(
        db, f"state IN ('pending', 'paused') AND expires_at > ? {condition}", db.now, *values
    )


def batch(db: Database, after: str) -> list[StoredPlan]:
    return select(db, "id > ? ORDER BY id LIMIT 1000", after)


def unfinished(db: Database) -> list[StoredPlan]:
    plans = _in_time(db) + select(db, "state = 'paused'") + select(db, "keep_until IS NULL")
    return list({plan.id: plan for plan in plans}.values())


def insert(db: Database, proposal: Proposal, lifetime: float) -> StoredPlan:
    id, expires = f"pl_{secrets.token_hex(10)}", db.now + lifetime
    plan = StoredPlan(id, proposal, db.now, expires, "pending", "", Progress(), None, db.now)
    db.change(
        "INSERT INTO plans VALUES (?, ?, ?, ?, ?, ?, ?, 'pending', '', ?, NULL, ?)",
        *(id, proposal.server, proposal.request, proposal.change, proposal.awaits),
        *(db.now, expires, encode_json(plan.progress), _keep_until(db, plan)),
    )
    db.change("INSERT INTO proposals VALUES (?, ?)", id, encode_json(proposal))
    shown = ("tool", "subjects", "summary", "notes", "writes")
    detail = {name: getattr(proposal, name) for name in shown}
    log(db, id, Event("planned", proposal.requester, detail=detail))
    db.after_commit.append(partial(count_plan, proposal.tool, "planned"))
    return plan


def save(
    db: Database, plan: StoredPlan, *, revision: str | None = None, holder: str = ""
) -> StoredPlan:
    """The one conditional update, through which every change to a plan goes.

    It succeeds only if nobody has saved the plan since it was read, and if the `holder`, where
    one is given, still has its leases.
    """
    saved = plan.but(revision=revision or secrets.token_hex(8), read_at=db.now)
    changed = db.change(
        "UPDATE plans SET state = ?, revision = ?, progress = ?, expires_at = ?, changed_at = ?, "
        "keep_until = ? WHERE id = ? "
        "AND revision = ? AND EXISTS (SELECT 1 FROM leases WHERE holder = ?) = ?",
        *(saved.state, saved.revision, encode_json(saved.progress), saved.expires_at),
        *(saved.changed_at, _keep_until(db, saved), plan.id, plan.revision, holder, bool(holder)),
    )
    if not changed:
        raise Superseded
    _mark_subjects(db, plan)
    if plan.proposal.has_secrets:
        _keep_secrets(db, saved)
    if not plan.resumable:
        erase_replies(db, plan.id)
    return saved


def _keep_secrets(db: Database, plan: StoredPlan) -> None:
    """Only for as long as the plan could still be applied."""
    name = input_name(plan.id)
    if not (plan.resumable or plan.state == "pending"):
        db.change("DELETE FROM blobs WHERE id = ?", name)
        db.after_commit.append(db.discard_history)
        return
    until = (_keep_until(db, plan) or _NEVER) if plan.resumable else plan.expires_at
    db.change("UPDATE blobs SET keep_until = ? WHERE id = ?", until, name)


def _mark_subjects(db: Database, plan: StoredPlan) -> None:
    """Keep up the two tables by which `history` finds the plans on a subject."""

    def for_each_subject(statement: str, *values: object) -> None:
        for lock in plan.proposal.locks:
            # A plan's rows change together, so if one is already right, all are.
            if not db.change(statement, plan.id, lock, *values):
                break

    if plan.unsettled:
        for_each_subject(
            "INSERT INTO open_subjects (plan_id, subject) VALUES (?, ?) ON CONFLICT DO NOTHING"
        )
        return
    for_each_subject("DELETE FROM open_subjects WHERE plan_id = ? AND subject = ?")
    if plan.changed_at:
        for_each_subject(
            "INSERT INTO subject_writes VALUES (?, ?, ?) ON CONFLICT (plan_id, subject) "
            "DO UPDATE SET turn = excluded.turn WHERE subject_writes.turn <> excluded.turn",
            plan.progress.last_write,
        )


def erase_replies(db: Database, plan_id: str) -> None:
    """What the API said is kept only while the plan might be resumed. Every ending comes here."""
    db.change("UPDATE events SET reply = NULL WHERE plan_id = ? AND reply IS NOT NULL", plan_id)


def _keep_until(db: Database, plan: StoredPlan) -> float | None:
    if plan.unsettled:
        return None
    if plan.state in ("finished", "paused"):
        return db.now + KEEP_FINISHED
    # A person who was asked, or who decided, may come back to see what became of it.
    was_seen = plan.proposal.approver or plan.progress.approval or plan.state == "rejected"
    return plan.expires_at + (KEEP_FINISHED if was_seen else DAY)


def last_event(db: Database) -> int:
    """Events are numbered in the order of their transactions, whatever the clocks say."""
    number: int = db.rows("SELECT COALESCE(MAX(id), 0) FROM events")[0][0]
    return number


def log(db: Database, plan_id: str, event: Event, reply: str | None = None) -> None:
    shelf = _SHELVES.get(event.event)
    db.change(
        "INSERT INTO events "
        "VALUES ((SELECT COALESCE(MAX(id), 0) + 1 FROM events), ?, ?, ?, ?, ?, ?)",
        *(current_store().server, plan_id, db.now, encode_json(event)),
        None if reply is None else reply.encode(),
        inbox_key(shelf, event.person) if shelf and event.person else None,
    )


def events(db: Database, condition: str, *values: object) -> Iterator[LoggedEvent]:
    rows: list[Any] = db.rows(
        f"SELECT id, plan_id, at, event, reply FROM events WHERE server = ? AND {condition}",
        current_store().server,
        *values,
    )
    for number, plan_id, at, event, reply in rows:
        yield LoggedEvent(number, plan_id, at, _event(event), reply and reply.decode())
