"""The two databases that a server can keep its plans in, as a test reaches them."""

import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
import pytest

# For tests in which the database plays no part of its own.
sqlite_only = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


class SqliteStore:
    def __init__(self, folder: Path) -> None:
        self.location = str(folder / "store.sqlite3")

    def _connect(self):
        return closing(sqlite3.connect(self.location, timeout=60, isolation_level=None))

    def sql(self, statement: str) -> list[tuple]:
        with self._connect() as connection:
            return connection.execute(statement).fetchall()

    def refuse_events(self, condition: str) -> None:
        """Fail each transaction that logs an event for which the condition holds."""
        self.sql(
            f"CREATE TRIGGER refusal BEFORE INSERT ON events WHEN {condition} "
            "BEGIN SELECT RAISE(ABORT, 'journal point'); END"
        )

    def accept_events(self) -> None:
        self.sql("DROP TRIGGER refusal")

    def go_away(self, seconds: float) -> None:
        with self._connect() as connection:
            connection.execute("BEGIN EXCLUSIVE")
            time.sleep(seconds)


class PostgresStore:
    """Starts empty."""

    def __init__(self, cluster: str) -> None:
        self._admin = f"postgresql://postgres@/postgres?host={cluster}"
        self.location = f"postgresql://postgres@/store?host={cluster}"
        self.sql("DROP SCHEMA IF EXISTS mcpgen CASCADE")

    def sql(self, statement: str) -> list[tuple]:
        options = "-c search_path=mcpgen -c client_encoding=utf8"
        with psycopg.connect(self.location, autocommit=True, options=options) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def refuse_events(self, condition: str) -> None:
        self.sql(
            f"CREATE FUNCTION refusal() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
            f"IF {condition} THEN RAISE 'journal point'; END IF; RETURN NEW; END $$;"
            "CREATE TRIGGER refusal BEFORE INSERT ON events FOR EACH ROW EXECUTE FUNCTION refusal()"
        )

    def accept_events(self) -> None:
        self.sql("DROP FUNCTION refusal CASCADE")

    def go_away(self, seconds: float) -> None:
        with psycopg.connect(self._admin, autocommit=True) as admin:
            admin.execute("ALTER DATABASE store ALLOW_CONNECTIONS false")
            admin.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = 'store'"
            )
            time.sleep(seconds)
            admin.execute("ALTER DATABASE store ALLOW_CONNECTIONS true")


@contextmanager
def postgres_cluster():
    """A server of its own that listens only on a socket in a temporary folder. Gives the folder."""
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    initdb = shutil.which("initdb", path=os.pathsep.join([os.environ["PATH"], *debian]))
    if initdb is None:
        pytest.skip("needs PostgreSQL's initdb")
    with TemporaryDirectory(prefix="mcpgen-pg-") as folder:
        # PostgreSQL refuses to run as root.
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            shutil.chown(folder, user)

        def run(program: str, *arguments: str) -> None:
            command = [Path(initdb).resolve().with_name(program), *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-D", "data", "-U", "postgres", "-A", "trust", "--no-sync", "--no-locale")
        run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", f"-h '' -k {folder}")
        try:
            run("createdb", "-h", folder, "-U", "postgres", "store")
            yield folder
        finally:
            run("pg_ctl", "stop", "-D", "data", "-m", "immediate")
