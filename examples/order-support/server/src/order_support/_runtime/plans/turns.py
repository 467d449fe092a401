"""One worker's turn at a plan. Whatever happens in it is journalled and saved in one transaction."""

from __future__ import annotations

import asyncio
import secrets
import time
from dataclasses import dataclass
from typing import Any

from ..core.metrics import count_plan
from ..store import Database, StoreError, current_store
from ..store.leases import Leases
from . import state
from .journal import Journal
from .model import Event, Person, State, StoredPlan

# How long to wait for the store: briefly before a write, whose checks are ageing, and long after.
_PATIENCE_BEFORE, _PATIENCE_AFTER = 10.0, 300.0


@dataclass
class Turn:
    """It lasts while the worker holds the leases. After a failed `record`, it is of no more use."""

    plan: StoredPlan
    journal: Journal
    leases: Leases
    person: Person
    started_here: bool = False

    async def end(self, state: State, **answer: Any) -> None:
        """Store the answer that later applies get, and free the subjects."""
        ended = self.plan.having(**answer).but(state=state)
        if state == "paused":
            ended = ended.having(approval=None, review=None)
        failure = ended.progress.failure and ended.progress.failure.but(results={})
        # A plan with no writes goes straight from pending to finished.
        unstarted = self.plan.state == "pending" and state == "finished"
        event = Event(state, failure=failure, detail={"status": ended.status})
        await self.record(event, state=state, progress=ended.progress)
        self.started_here |= unstarted
        count_plan(ended.proposal.tool, ended.status.replace(" ", "_"))

    async def record(self, event: Event, reply: str | None = None, **changes: Any) -> None:
        """Journal an event and save the plan with it, or raise `Superseded`."""
        revision = secrets.token_hex(8)
        sending = event.event == "sending"
        # If a power cut loses a plan's ending, its journal leads to the same ending again.
        durable = event.event != "finished"
        starting = self.plan.state == "pending" and event.step is not None
        if starting:
            changes["state"] = "started"

        def write(db: Database) -> StoredPlan:
            # The store may have failed only in confirming the previous try.
            if failures and (saved := state.find(db, self.plan.id)) and saved.revision == revision:
                return saved
            if starting and db.now >= self.plan.expires_at:
                raise state.Superseded
            self.journal.add(event, db.now, reply, state.last_event(db) + 1 if sending else 0)
            plan = self.journal.applied_to(self.plan.but(**changes), db.now)
            # A write's outcome is worth keeping even from a worker that has lost its leases.
            holder = self.leases.holder if sending else ""
            saved = state.save(db, plan, revision=revision, holder=holder)
            if starting:
                state.log(db, plan.id, Event("started", self.person), self.journal.reads)
            state.log(db, plan.id, event, reply)
            if plan.state != "started":
                self.leases.release(db)
            return saved

        failures = 0
        give_up = time.monotonic() + (_PATIENCE_BEFORE if sending else _PATIENCE_AFTER)
        while True:
            try:
                self.plan = await current_store().write(write, durable=durable)
                self.started_here |= starting
                return
            except StoreError:
                if time.monotonic() > give_up:
                    raise
                failures += 1
                await asyncio.sleep(min(0.05 * failures, 1.0))
            except state.Superseded:
                if event.step and not (sending or starting):
                    await self._log_late(event)
                raise

    async def _log_late(self, event: Event) -> None:
        detail = {"step": event.step, "outcome": event.event, **event.detail}
        late = Event("late reply", failure=event.failure, detail=detail)
        await current_store().write(lambda db: state.log(db, self.plan.id, late))
