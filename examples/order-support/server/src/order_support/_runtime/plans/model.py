"""A plan as it is stored. Old rows are read with these classes, so a new field needs a default."""

from __future__ import annotations

import re
import shlex
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, Literal, NamedTuple, Self

import msgspec
from msgspec import Struct

from ..core.clock import iso
from ..core.context import Caller
from ..core.errors import ToolError
from ..language.values import File, encode_json
from ..store import current_store
from ..store.digests import digest as digest
from ..upstream.later import Gap
from .shell import command_line

PLAN_ID = re.compile(r"pl_[0-9a-f]{20}")

# pending   Nothing has been changed. It waits for an approval, or for an apply.
# started   It is being applied, or was interrupted and may go on.
# paused    It is part-way, and goes on only with a new approval.
# finished, stale and rejected are final.
State = Literal["pending", "started", "paused", "finished", "stale", "rejected"]


class Person(Struct, frozen=True):
    id: str
    issuer: str

    @classmethod
    def of(cls, caller: Caller) -> Self:
        return cls(caller.id, caller.issuer)


class PlannedWrite(Struct, frozen=True, omit_defaults=True):
    label: str
    request: dict[str, Any]
    undo: dict[str, Any] | None = None
    absolute: bool = False
    # For people only: the author's line, or else the operation's summary.
    say: str = ""
    summary: str = ""
    undo_summary: str = ""
    # How each placeholder in the two requests reads.
    gaps: dict[str, list[str | Gap]] = {}


class Access(Struct, frozen=True, omit_defaults=True):
    """How the server reaches one API. The credentials and the account are digests."""

    api: str
    address: str
    credentials: str
    # Known only where the API names a read that identifies the account.
    account: str | None = None


class Proposal(Struct, frozen=True, kw_only=True):
    """What was planned. It never changes once stored, except to be erased."""

    requester: Person
    requester_name: str
    tenant: str
    server: str
    # The tool that applies it.
    tool: str
    # A digest of the caller and the APIs' addresses. Schema 1 had the credentials in it too.
    scope: str
    # A digest of the action's rules, approval and writes.
    fingerprint: str
    # A digest of the scope, the tool, and the input or the idempotency key.
    request: str
    # A digest of the writes, whoever makes them.
    change: str
    input: Any
    now: datetime
    subjects: list[str]
    # The name of a lock for each subject at each address, with the subject.
    locks: dict[str, str]
    summary: str
    preview: Any
    unchanged: list[Any]
    writes: list[PlannedWrite]
    # The ways in which it may be approved; None when it needs no approval.
    routes: list[str] | None
    # The role of the second person who must approve it.
    approver: str | None
    # What else the person should know before approving.
    notes: list[str] = []
    # What the action says of itself, for people only.
    description: str = ""
    destructive: bool = True
    # The APIs that the action writes to. None in a plan from schema 1.
    accesses: list[Access] | None = None
    # A slow digest of each setting that the action uses.
    settings: dict[str, str] = {}
    # A digest of how the action's summary and each `say` are written.
    wording: str = ""
    has_secrets: bool = False
    # Slow digests of the input, if part of it is secret and so masked, and of the writes' secrets.
    secret_input: str = ""
    secret_writes: str = ""
    # Its content has been erased. What is left stops a repeat from being sent again.
    purged: bool = False

    @property
    def words(self) -> str:
        """A digest of the sentences that the person reads."""
        return digest(self.summary, [write.say for write in self.writes])

    @property
    def awaits(self) -> str:
        """Who may approve it, as one of the values of `standing`."""
        capacity = [self.approver, self.tenant] if self.approver else [self.requester.id]
        return digest(self.requester.issuer, capacity)


def standing(caller: Caller) -> list[str]:
    """The values of `Proposal.awaits` that this caller may answer."""
    capacities = [[caller.id], *([role, caller.tenant] for role in caller.roles)]
    return [digest(caller.issuer, capacity) for capacity in capacities]


@lru_cache(maxsize=1000)
def inbox_key(shelf: Literal["asked", "decided"], person: Person) -> str:
    return digest(shelf, person.issuer, person.id)


class Failure(Struct, frozen=True, omit_defaults=True):
    code: str
    message: str
    next: str | None = None
    retryable: bool = False
    retry_after_ms: int | None = None
    # The fields of the action's result that come from the writes that were made.
    results: dict[str, Any] = {}
    # What had moved under a stale plan. The message has them too.
    causes: list[str] = []

    @classmethod
    def of(cls, error: ToolError) -> Self:
        return cls(error.code, error.message, error.next, error.retryable, error.retry_after_ms)

    def but(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)

    def error(self) -> ToolError:
        results = f" Results so far: {encode_json(self.results).decode()}" if self.results else ""
        return ToolError(
            self.code,
            self.message + results,
            next=self.next,
            retryable=self.retryable,
            retry_after_ms=self.retry_after_ms,
        )


class Approval(Struct, frozen=True):
    person: Person
    route: str


class Review(Struct, frozen=True, kw_only=True):
    """The circumstances in which a person is asked again. Their approval covers these alone."""

    notes: list[str]
    routes: list[str]
    accesses: list[Access]
    fingerprint: str
    subjects: list[str]
    words: str
    # The notes tell of other plans' writes up to this event of the audit log.
    seen: int


class Progress(Struct, frozen=True, omit_defaults=True):
    approval: Approval | None = None
    declined: bool = False
    review: Review | None = None
    # A write has left, and nobody knows whether it took effect.
    in_doubt: bool = False
    # The audit log's number for the last write that took effect, or may have.
    last_write: int = 0
    # The first answer, which every later apply gets again.
    result: dict[str, Any] = {}
    files: list[File] = []
    failure: Failure | None = None


class StoredPlan(Struct, frozen=True):
    id: str
    proposal: Proposal
    created_at: float
    expires_at: float
    state: State
    # Changes with every save, so that a save can be made conditional on it.
    revision: str
    progress: Progress
    # When its first write took effect; None if none did, or all were undone.
    changed_at: float | None
    # The store's clock when this was read.
    read_at: float

    @property
    def expired(self) -> bool:
        return self.state == "pending" and self.read_at >= self.expires_at

    @property
    def waiting(self) -> bool:
        """Whether an approval can be given now, or used."""
        is_open = self.state == "pending" or (self.state == "paused" and self.progress.review)
        return bool(is_open) and self.read_at < self.expires_at

    @property
    def awaits_approval(self) -> bool:
        return self.waiting and self.routes is not None and not self.progress.approval

    @property
    def resumable(self) -> bool:
        return self.state in ("started", "paused")

    @property
    def live(self) -> bool:
        """Whether an apply could still do anything."""
        return self.waiting or self.resumable

    @property
    def unsettled(self) -> bool:
        """Whether other plans on its subjects must know of it. A refusal is a known ending."""
        return self.progress.in_doubt or (self.resumable and not self.progress.failure)

    @property
    def routes(self) -> list[str] | None:
        """The ways in which it may be approved; None when it needs no approval."""
        return (self.progress.review or self.proposal).routes

    @property
    def warnings(self) -> list[str]:
        review = self.progress.review
        return [*self.proposal.notes, *(review.notes if review else ())]

    @property
    def results_so_far(self) -> dict[str, Any]:
        return self.progress.failure.results if self.progress.failure else {}

    def but(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)

    def having(self, **progress: Any) -> Self:
        return self.but(progress=msgspec.structs.replace(self.progress, **progress))

    def approved(self, approval: Approval) -> Self:
        return self.having(approval=approval)

    def command(self, name: str) -> str:
        store = current_store()
        if self.proposal.server != store.server:
            # Only the name of another server on the same store is known.
            return shlex.join([self.proposal.server, name, self.id, *store.flags])
        return command_line(name, self.id, local=self.proposal.requester.issuer == "local")

    def request_of(self, step: str) -> dict[str, Any]:
        write = self.proposal.writes[int(step.split()[0]) - 1]
        return write.undo if write.undo and step.endswith("undo") else write.request

    @property
    def status(self) -> str:
        """The state in a word or two, for people."""
        if self.waiting:
            if self.routes is None:
                return "ready"
            return "approved" if self.progress.approval else "awaiting approval"
        if self.state == "finished":
            if self.progress.in_doubt:
                return "outcome unknown"
            if self.progress.failure:
                return "partly applied" if self.changed_at else "failed"
            return "applied"
        return {"pending": "expired", "paused": "partly applied"}.get(self.state, self.state)


class Event(Struct, frozen=True, omit_defaults=True):
    """A line of the audit log. Those with a `step` are the plan's journal."""

    event: str
    person: Person | None = None
    route: str | None = None
    # "2" is the second write, and "2 undo" its undo.
    step: str | None = None
    failure: Failure | None = None
    detail: dict[str, Any] = {}


class LoggedEvent(NamedTuple):
    number: int
    plan_id: str
    at: float
    event: Event
    reply: str | None


def timestamp(seconds: float) -> str:
    return iso(datetime.fromtimestamp(int(seconds), UTC))
