"""The order-support example's own API, as a real process."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import httpx2

from .needs import ROOT

EXAMPLE = ROOT / "examples/order-support"


class Shop:
    def __init__(self, folder: Path) -> None:
        self._database = folder / "shop.sqlite3"

    def __enter__(self) -> "Shop":
        command = [sys.executable, EXAMPLE / "api", "--port", "0", "--db", self._database]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env={})
        url = self._process.stdout.readline().split()[-1]
        self.env = {"SHOP_BASE_URL": url, "SHOP_TOKEN": "demo-token"}
        headers = {"Authorization": "Bearer demo-token"}
        self.http = httpx2.Client(base_url=url, headers=headers, trust_env=False, timeout=60)
        return self

    def __exit__(self, *_) -> None:
        self.http.close()
        with self._process:
            self._process.terminate()

    def order(self, number: str) -> dict:
        return self.http.get(f"/orders/{number}").json()

    def returns(self, number: str) -> list[dict]:
        query = {"order_id": self.order(number)["id"]}
        return self.http.get("/returns", params=query).json()["data"]

    def edit(self, table: str, id: int, **fields) -> None:
        """Change a record, as another system would."""
        with closing(sqlite3.connect(self._database)) as db, db:
            statement = f"UPDATE {table} SET doc = json_patch(doc, ?) WHERE id = ?"
            db.execute(statement, (json.dumps(fields), id))
