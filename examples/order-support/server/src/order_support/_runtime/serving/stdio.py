"""Serves one client on stdin and stdout."""

from __future__ import annotations

import asyncio
import signal
import threading
from contextlib import suppress
from importlib import import_module

from ..core.context import Caller
from ..tools.catalog import Catalog
from .collector import start_collecting
from .lines import take_stdio
from .opening import Opening
from .server import Server

# Long enough for the opening exchange, which an import in another thread would slow down.
_IMPORT_AFTER_SECONDS = 0.1


async def serve_stdio(server: Server) -> None:
    """Returns when stdin closes or a signal comes, once the writes under way have finished."""
    catalog, caller = server.configure_local()
    async with server.running():
        serving = asyncio.create_task(_serve(server, catalog, caller))
        # Windows has no signal handlers on the loop.
        with suppress(NotImplementedError):
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, serving.cancel)
        with suppress(asyncio.CancelledError):
            await serving


async def _serve(server: Server, catalog: Catalog, caller: Caller) -> None:
    lines = await take_stdio()
    opening = Opening(server, catalog, caller)
    # The SDK loads while the host waits for its user, so that the first call need not wait.
    preload = threading.Timer(_IMPORT_AFTER_SECONDS, import_module, (".session", __package__))
    preload.start()
    try:
        while (line := await lines.read()) and (reply := opening.answer(line)) is not None:
            if reply:
                await lines.write(reply)
    finally:
        preload.cancel()
        preload.join()
    if line == b"":
        return
    from .session import serve_session

    endpoint = server.endpoint(catalog, lambda request: caller)
    start_collecting()
    await serve_session(endpoint, caller, lines, opening, line)
