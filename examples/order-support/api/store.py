"""The shop's records: JSON documents in SQLite, one table a resource."""

import json
import sqlite3
from collections.abc import Mapping
from datetime import datetime
from typing import Any

Record = dict[str, Any]

TABLES = (
    "customers",
    "orders",
    "line_items",
    "events",
    "shipments",
    "tracking",
    "returns",
    "refunds",
    "notes",
    "replies",
)


def timestamp(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


class Store:
    def __init__(self, path: str) -> None:
        self._db = sqlite3.connect(path)
        for table in TABLES:
            self._db.execute(f"CREATE TABLE IF NOT EXISTS {table} (id PRIMARY KEY, doc TEXT)")

    def transaction(self) -> sqlite3.Connection:
        return self._db

    def next_id(self, table: str) -> int:
        count: int = self._db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
        return count + 1

    def put(self, table: str, key: int | str, record: Record) -> Record:
        self._db.execute(
            f"INSERT INTO {table} VALUES (?, ?) ON CONFLICT DO UPDATE SET doc = excluded.doc",
            (key, json.dumps(record)),
        )
        return record

    def add(self, table: str, /, **fields: Any) -> Record:
        key = self.next_id(table)
        return self.put(table, key, {"id": key, **fields})

    def get(self, table: str, key: int | str) -> Record | None:
        row = self._db.execute(f"SELECT doc FROM {table} WHERE id = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    def find(self, table: str, filters: Mapping[str, object], order: str = "rowid") -> list[Record]:
        """Records whose fields equal the filters, compared as text in any case."""
        tests = "".join(
            f" AND CAST(json_extract(doc, '$.{field}') AS TEXT) = ? COLLATE NOCASE"
            for field in filters
        )
        rows = self._db.execute(
            f"SELECT doc FROM {table} WHERE TRUE{tests} ORDER BY {order}",
            [str(value) for value in filters.values()],
        )
        return [json.loads(doc) for (doc,) in rows]
