"""Locks that free themselves when their holder dies."""

from __future__ import annotations

import asyncio
import secrets
from collections.abc import Iterable
from contextlib import suppress

from ..store import Database, StoreError, current_store


class Leases:
    """All of one apply's leases. They are taken together, so two applies cannot deadlock."""

    def __init__(self, names: Iterable[str], seconds: float) -> None:
        self.names = sorted(names)
        self.seconds = seconds
        self.holder = secrets.token_hex(8)
        self.taken = False

    @property
    def held(self) -> tuple[str, int]:
        return self.holder, len(self.names)

    def take(self, db: Database) -> bool:
        if any(is_held(db, name) for name in self.names):
            return False
        self.taken = True
        for name in self.names:
            db.change(
                "INSERT INTO leases VALUES (?, ?, ?) ON CONFLICT (id) "
                "DO UPDATE SET holder = excluded.holder, keep_until = excluded.keep_until",
                *(name, self.holder, db.now + self.seconds),
            )
        return True

    def renew(self, db: Database) -> None:
        until = db.now + self.seconds
        db.change("UPDATE leases SET keep_until = ? WHERE holder = ?", until, self.holder)

    def release(self, db: Database) -> None:
        db.change("DELETE FROM leases WHERE holder = ?", self.holder)
        self.taken = False

    async def keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(self.seconds / 4)
            with suppress(StoreError):
                await current_store().write(self.renew, durable=False)


def is_held(db: Database, name: str) -> bool:
    return bool(db.rows("SELECT 1 FROM leases WHERE id = ? AND keep_until > ?", name, db.now))
