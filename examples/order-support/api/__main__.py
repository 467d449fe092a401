"""The shop behind the order-support example: `python examples/order-support/api`."""

import argparse
import os
import socket
from datetime import UTC, datetime

from aiohttp import web
from routes import make_app
from seed import seed
from store import Store


def main() -> None:
    parser = argparse.ArgumentParser(description="Serve specs/orders.yaml on loopback.")
    parser.add_argument("--port", type=int, default=8780, help="0 picks a free one")
    parser.add_argument("--db", default=":memory:", help="an SQLite file; seeded if it is new")
    parser.add_argument(
        "--latency", type=float, default=0, metavar="MS", help="added to each reply"
    )
    options = parser.parse_args()

    try:
        listener = socket.create_server(("127.0.0.1", options.port))
    except OSError as fault:
        parser.error(f"cannot listen on port {options.port}: {fault.strerror}")
    store = Store(options.db)
    if store.get("customers", 1) is None:
        with store.transaction():
            seed(store, datetime.now(UTC))
    app = make_app(store, os.environ.get("SHOP_TOKEN", "demo-token"), options.latency / 1000)
    print(f"Listening on http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    web.run_app(app, sock=listener, print=None, access_log=None)


main()
