"""The store of one machine: a file that only its owner can read."""

from __future__ import annotations

import sqlite3
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from .database import UNUSABLE, Database, Mode, StoreError, sqlite_path


class Sqlite(Database):
    connection: sqlite3.Connection
    _mode: Mode = "read"

    def __init__(self, server: str, location: str | None, wait: float) -> None:
        self.path = sqlite_path(server, location)
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(FileExistsError):
                self.path.touch(mode=0o600, exist_ok=False)
            self.connection = sqlite3.connect(
                self.path, timeout=wait, isolation_level=None, check_same_thread=False
            )
            # A commit changes a few bytes of many pages, and writes each of them whole.
            self.connection.execute("PRAGMA page_size = 1024")
            # The same 4 MB between checkpoints as with the default size of a page.
            self.connection.execute("PRAGMA wal_autocheckpoint = 4000")
            # On macOS, a plain fsync leaves the data in the drive's cache.
            self.connection.execute("PRAGMA fullfsync = ON")
            # Without it, what is erased stays readable in the file's free pages.
            self.connection.execute("PRAGMA secure_delete = ON")
            self._use_write_ahead_log(wait)
            for suffix in ("", "-wal", "-shm"):
                with suppress(FileNotFoundError):
                    Path(f"{self.path}{suffix}").chmod(0o600)
        except (OSError, sqlite3.Error) as error:
            raise self._fault(error) from None

    def _use_write_ahead_log(self, wait: float) -> None:
        # SQLite's own waiting does not cover workers that race to switch a new file.
        give_up = time.monotonic() + wait
        while True:
            try:
                self.connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if not _is_busy(error) or time.monotonic() >= give_up:
                    raise
                time.sleep(0.01)

    def begin(self, mode: Mode) -> None:
        if mode not in ("read", self._mode):
            self.change(f"PRAGMA synchronous = {'FULL' if mode == 'durable' else 'NORMAL'}")
            self._mode = mode
        self.change("BEGIN" if mode == "read" else "BEGIN IMMEDIATE")
        self.now = time.time()

    def discard_history(self) -> None:
        self.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def tables(self) -> list[str]:
        return [name for (name,) in self.rows("SELECT name FROM sqlite_master")]

    def rows(self, statement: str, *values: object) -> list[Any]:
        try:
            return self.connection.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise self._fault(error) from None

    def change(self, statement: str, *values: object) -> int:
        try:
            return self.connection.execute(statement, values).rowcount
        except sqlite3.Error as error:
            raise self._fault(error) from None

    def _fault(self, error: Exception) -> StoreError:
        lasting = None if _is_busy(error) else UNUSABLE
        return StoreError(f"{self.path}: {error}", lasting=lasting)


def _is_busy(error: Exception) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
