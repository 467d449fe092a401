"""Locks that free themselves when their holder dies."""

from __future__ import annotations

import asyncio
import secrets
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress

from . import Database, StoreError, current_store


class Leases:
    """All of one holder's leases. They are taken together, so two holders cannot deadlock."""

    _renewal: asyncio.Handle | asyncio.Task[None]

    def __init__(self, names: Iterable[str], seconds: float) -> None:
        self.names = sorted(names)
        self.seconds = seconds
        self.holder = secrets.token_hex(8)
        self.taken = False

    def take(self, db: Database) -> bool:
        """A holder that loses one lease loses all, so finding one of them proves the rest."""
        select = "SELECT holder, keep_until FROM leases WHERE id = ?"
        earlier = dict(row for name in self.names for row in db.rows(select, name))
        if any(until > db.now for until in earlier.values()):
            return False
        self.taken = True
        for holder in earlier:
            db.change("DELETE FROM leases WHERE holder = ?", holder)
        until = db.now + self.seconds
        for name in self.names:
            db.change("INSERT INTO leases VALUES (?, ?, ?)", name, self.holder, until)
        return True

    def renew(self, db: Database) -> None:
        until = db.now + self.seconds
        db.change("UPDATE leases SET keep_until = ? WHERE holder = ?", until, self.holder)

    def release(self, db: Database) -> None:
        db.change("DELETE FROM leases WHERE holder = ?", self.holder)
        self.taken = False

    @asynccontextmanager
    async def kept(self) -> AsyncIterator[None]:
        """Whatever is taken within the block is renewed until its end, and then released."""
        self._renew_later()
        try:
            yield
        finally:
            self._renewal.cancel()
            if self.taken:
                with suppress(StoreError):
                    await current_store().write(self.release, durable=False)

    def _renew_later(self) -> None:
        """Only a timer until then, since most holders are done before the first renewal."""

        async def renew() -> None:
            with suppress(StoreError):
                await current_store().write(self.renew, durable=False)
            self._renew_later()

        def start() -> None:
            self._renewal = asyncio.create_task(renew())

        self._renewal = asyncio.get_running_loop().call_later(self.seconds / 4, start)


@asynccontextmanager
async def holding(name: str, seconds: float) -> AsyncIterator[None]:
    """Hold one lease within the block, waiting until it is free."""
    lease = Leases([name], seconds)
    async with lease.kept():
        while not await current_store().write(lease.take, durable=False):
            await asyncio.sleep(0.05)
        yield


def is_held(db: Database, name: str) -> bool:
    return bool(db.rows("SELECT 1 FROM leases WHERE id = ? AND keep_until > ?", name, db.now))
