"""State that outlives a call and is shared by all workers, in SQLite or PostgreSQL."""

from __future__ import annotations

import asyncio
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from .database import Database, StoreError
from .schema import migrate, remove_expired

__all__ = ["Database", "Store", "StoreError", "current_store", "use_store"]

T = TypeVar("T")

_TIDY_EVERY = 600.0


class Store:
    """Runs transactions on its own threads, so a slow disk or network stalls no other call."""

    def __init__(self, server: str, location: str | None) -> None:
        self.server = server
        self.location = location
        self.remote = "://" in (location or "")
        self._threads = ThreadPoolExecutor(4 if self.remote else 1, "store")
        self._local = threading.local()
        self._keys: dict[str, bytes] = {}
        self._tidy_at = 0.0

    async def read(self, work: Callable[[Database], T]) -> T:
        return await asyncio.wrap_future(self._threads.submit(self._run, work, False))

    async def write(self, work: Callable[[Database], T]) -> T:
        """Run `work` as one durable transaction. No two run at once, on any worker."""
        return await asyncio.wrap_future(self._threads.submit(self._run, work, True))

    async def key(self, name: str) -> bytes:
        """A random key that is made once and is the same for every worker."""

        def read_or_make(db: Database) -> bytes:
            made = secrets.token_bytes(32)
            db.change("INSERT INTO keys VALUES (?, ?) ON CONFLICT DO NOTHING", name, made)
            return bytes(db.rows("SELECT value FROM keys WHERE name = ?", name)[0][0])

        if name not in self._keys:
            self._keys[name] = await self.write(read_or_make)
        return self._keys[name]

    async def put(self, name: str, value: bytes, seconds: float) -> None:
        upsert = """INSERT INTO blobs VALUES (?, ?, ?) ON CONFLICT (id)
            DO UPDATE SET value = excluded.value, keep_until = excluded.keep_until"""
        await self.write(lambda db: db.change(upsert, name, value, db.now + seconds))

    async def get(self, name: str) -> bytes | None:
        select = "SELECT value FROM blobs WHERE id = ? AND keep_until > ?"
        rows = await self.read(lambda db: db.rows(select, name, db.now))
        return rows[0][0] if rows else None

    def _run(self, work: Callable[[Database], T], writing: bool) -> T:
        db = self._begin(writing)
        try:
            if writing and time.monotonic() >= self._tidy_at and remove_expired(db):
                self._tidy_at = time.monotonic() + _TIDY_EVERY
            result = work(db)
            db.change("COMMIT")
        except StoreError:
            self._disconnect()
            raise
        except BaseException:
            db.change("ROLLBACK")
            raise
        return result

    def _begin(self, writing: bool) -> Database:
        db: Database | None = getattr(self._local, "db", None)
        if db is not None:
            try:
                db.begin(writing)
                return db
            except StoreError:
                # An idle connection may have been dropped; nothing is lost by making another.
                self._disconnect()
        db = self._local.db = self._connect()
        try:
            migrate(db)
            db.begin(writing)
        except StoreError:
            self._disconnect()
            raise
        return db

    def _connect(self) -> Database:
        if self.location and self.remote:
            from .postgres import Postgres

            return Postgres(self.location)
        from .sqlite import Sqlite

        return Sqlite(self.server, self.location)

    def _disconnect(self) -> None:
        self._local.db.connection.close()
        self._local.db = None


_store: Store | None = None


def use_store(server: str, location: str | None) -> None:
    """Choose the store: a path, a `postgresql://` URL, or None for the user's state folder."""
    global _store
    _store = Store(server, location)


def current_store() -> Store:
    assert _store is not None, "use_store() comes first"
    return _store
