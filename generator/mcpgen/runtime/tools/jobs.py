"""Work that outlives its call, and the entry in the store by which other workers find it.

The result stays in the memory of the worker that made it. Another worker asks for it by putting a
public key in the entry, and gets it encrypted. Whoever removes the entry has collected the result.
"""

from __future__ import annotations

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import msgspec

from ..core.context import Context
from ..store import Database, StoreError, current_store
from ..store.digests import digest, settings_digest

Result = dict[str, Any]

# An entry lapses this long after its worker has died.
LEASE_SECONDS = 15.0
# A result that nobody has collected by then is too old to give.
KEEP_SECONDS = 120.0
# The result of a change cannot be read again, and may hold a secret that is given only once.
_KEEP_CHANGE_SECONDS = 600.0
TEND_SECONDS = 0.5
_DAY = 24 * 3600.0


class Entry(msgspec.Struct):
    job: str
    progress: str
    is_finished: bool
    # The caller's last write that the result allows for. None for a change that is under way.
    last_write: bytes | None
    wanted_by: bytes = b""
    sealed: bytes = b""
    saved_at: float = 0

    @staticmethod
    def read(db: Database, name: str) -> Entry | None:
        stored = db.get(name)
        return msgspec.msgpack.decode(stored, type=Entry) if stored else None

    def save(self, db: Database, name: str) -> None:
        self.saved_at = db.now
        db.put(name, msgspec.msgpack.encode(self), LEASE_SECONDS)


def remove_entry(db: Database, name: str, job: str) -> bool:
    """False if the job's entry is gone already."""
    entry = Entry.read(db, name)
    return bool(entry and entry.job == job and db.change("DELETE FROM blobs WHERE id = ?", name))


def stored_scope(ctx: Context) -> str:
    """As `ctx.scope`, which is not stored: it binds cursors, and would make a setting cheap to guess."""
    caller = ctx.caller
    settings = settings_digest(ctx.settings)
    return digest(caller.issuer, caller.id, caller.tenant, settings, ctx.credentials)


def _writes_of(ctx: Context) -> str:
    return f"last write {current_store().server} {stored_scope(ctx)}"


def last_write(db: Database, ctx: Context) -> bytes:
    """A mark that changes whenever the caller uses a tool that writes, on any worker."""
    return db.get(_writes_of(ctx)) or b""


async def mark_write(ctx: Context) -> None:
    with suppress(StoreError):
        await current_store().put(_writes_of(ctx), secrets.token_bytes(8), _DAY)


class Job:
    def __init__(
        self, name: str, ctx: Context, work: Callable[[], Awaitable[Result]], mark: bytes | None
    ) -> None:
        """`mark` is the caller's last write, or None for work that itself writes."""
        self.id = secrets.token_hex(8)
        self.name = name
        self.ctx = ctx
        self.last_write = mark
        self.is_change = mark is None
        self.is_listed = False
        self._began = time.monotonic()
        self._ended: float | None = None
        self.task = asyncio.create_task(self._run(work))

    async def _run(self, work: Callable[[], Awaitable[Result]]) -> Result:
        result = await work()
        if self.is_change and self.is_listed:
            with suppress(StoreError):
                self.last_write = await current_store().read(lambda db: last_write(db, self.ctx))
        self._ended = time.monotonic()
        return result

    @property
    def progress(self) -> str:
        seconds = time.monotonic() - self._began
        return f"It has run for {seconds:.0f} s. {self.ctx.progress}"

    @property
    def is_too_old(self) -> bool:
        most = _KEEP_CHANGE_SECONDS if self.is_change else KEEP_SECONDS
        return self._ended is not None and time.monotonic() - self._ended > most

    async def tend(self) -> bool:
        """Bring the entry up to date. False once it is gone, or another job has the name."""
        is_finished = self._ended is not None
        own = Entry(self.id, "" if is_finished else self.progress, is_finished, self.last_write)

        def update(db: Database) -> Entry | None:
            entry = Entry.read(db, self.name)
            if entry is None:
                if self.is_listed:
                    return None
            elif entry.job != self.id:
                return None
            elif entry.is_finished:
                if db.now - entry.saved_at > LEASE_SECONDS / 4:
                    entry.save(db, self.name)
                return entry
            own.save(db, self.name)
            return own

        try:
            entry = await current_store().write(update, durable=False)
            self.is_listed = True
            if entry and entry.wanted_by and not entry.sealed:
                await self._hand_over(entry.wanted_by)
        except StoreError:
            # The same worker can still give the result.
            return True
        return entry is not None

    async def _hand_over(self, recipient: bytes) -> None:
        from .sealing import seal

        sealed = seal(msgspec.json.encode(self.task.result()), recipient)

        def attach(db: Database) -> None:
            entry = Entry.read(db, self.name)
            if entry and (entry.job, entry.wanted_by) == (self.id, recipient):
                entry.sealed = sealed
                entry.save(db, self.name)

        await current_store().write(attach, durable=False)

    async def withdraw(self) -> bool:
        """Remove the entry. False if another worker has collected the result first."""
        with suppress(StoreError):
            return not self.is_listed or await current_store().write(
                lambda db: remove_entry(db, self.name, self.id), durable=False
            )
        return True


async def collect_from_other_worker(name: str, job: str) -> Result | None:
    """The result of a finished job. None if it has gone, or its worker is slow to answer."""
    from .sealing import KeyPair

    keys = KeyPair()

    def ask_or_take(db: Database) -> bytes | None:
        entry = Entry.read(db, name)
        if entry is None or entry.job != job:
            return None
        if entry.wanted_by != keys.public:
            entry.wanted_by, entry.sealed = keys.public, b""
            # Only the job's own worker may extend the entry's life.
            db.change(
                "UPDATE blobs SET value = ? WHERE id = ?", msgspec.msgpack.encode(entry), name
            )
        elif entry.sealed:
            remove_entry(db, name, job)
        return entry.sealed

    give_up = time.monotonic() + 6 * TEND_SECONDS
    while (sealed := await current_store().write(ask_or_take, durable=False)) is not None:
        if sealed:
            result: Result = msgspec.json.decode(keys.unseal(sealed))
            return result
        if time.monotonic() > give_up:
            break
        await asyncio.sleep(TEND_SECONDS / 5)
    return None
