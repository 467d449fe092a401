"""The store of several machines. Its tables are in a schema of their own, `mcpgen`."""

from __future__ import annotations

from typing import Any

from .database import UNUSABLE, WAIT_SECONDS, Database, Mode, StoreError

# Settings are local to each transaction, so that a connection pooler keeps them. A worker that
# freezes inside a transaction is cut off before the others give up waiting for it.
_BEGIN = f"""BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL search_path = mcpgen;
    SET LOCAL synchronous_commit = on;
    SET LOCAL lock_timeout = '{WAIT_SECONDS}s';
    SET LOCAL idle_in_transaction_session_timeout = '{WAIT_SECONDS - 1}s';"""
# Writers take turns, as they do in SQLite, so one state machine is right for both.
_TAKE_TURN = "SELECT pg_advisory_xact_lock(120282512975214);"
_CLOCK = "SELECT extract(epoch FROM clock_timestamp())::float8"


class Postgres(Database):
    def __init__(self, url: str) -> None:
        try:
            import psycopg
        except ImportError:
            reason = "PostgreSQL needs this project's `postgres` extra: pip install '.[postgres]'"
            raise StoreError(reason, lasting=UNUSABLE) from None
        self._error = psycopg.Error
        try:
            self.connection = psycopg.connect(
                url,
                autocommit=True,
                prepare_threshold=None,
                client_encoding="utf8",
                connect_timeout=WAIT_SECONDS,
                tcp_user_timeout=2000 * WAIT_SECONDS,
                keepalives_idle=WAIT_SECONDS,
            )
        except psycopg.ProgrammingError:
            # The driver's message would quote the URL, password and all.
            raise StoreError("the postgresql:// URL is malformed", lasting=UNUSABLE) from None
        except psycopg.Error as error:
            raise StoreError(error) from None

    def begin(self, mode: Mode) -> None:
        # Every commit is durable, since after a failover other workers live on with what they saw.
        cursor = self._execute(_BEGIN + _TAKE_TURN * (mode != "read") + _CLOCK, ())
        self.now = cursor.set_result(-1).fetchone()[0]

    def tables(self) -> list[str]:
        select = "SELECT tablename FROM pg_tables WHERE schemaname = 'mcpgen'"
        return [name for (name,) in self.rows(select)]

    def make_room(self) -> None:
        # IF NOT EXISTS would ask for the right to create even where there is nothing to create.
        if not self.rows("SELECT 1 FROM pg_namespace WHERE nspname = 'mcpgen'"):
            self.change("CREATE SCHEMA mcpgen")

    def rows(self, statement: str, *values: object) -> list[Any]:
        return list(self._execute(statement, values))

    def change(self, statement: str, *values: object) -> int:
        return int(self._execute(statement, values).rowcount)

    def _execute(self, statement: str, values: tuple[object, ...]) -> Any:
        try:
            return self.connection.execute(statement.replace("?", "%s"), values or None)
        except self._error as error:
            raise StoreError(error) from None
