"""Serves on stdin and stdout. Pipes on the event loop save the SDK's three thread hops a call."""

from __future__ import annotations

import asyncio
import os
import signal
import stat
import sys
from collections.abc import AsyncIterator
from typing import Any

import anyio
from mcp.server.lowlevel import Server as McpServer
from mcp.server.stdio import stdio_server

from .inputs import MAX_ARGUMENT_BYTES

# Arguments that are somewhat too large still reach the tool, which can say so.
_MAX_LINE = 4 * MAX_ARGUMENT_BYTES
_TOO_LONG = (
    '{"jsonrpc":"2.0","id":null,"error":{"code":-32600,'
    f'"message":"A message may have at most {_MAX_LINE} bytes."}}}}\n'
)


class _Pipes:
    """As much of a file as `stdio_server` uses."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader = reader
        self.writer = writer

    async def __aiter__(self) -> AsyncIterator[str]:
        skipping = False
        while True:
            try:
                line = await self.reader.readuntil()
            except asyncio.LimitOverrunError as overrun:
                await self.reader.readexactly(overrun.consumed)
                skipping = True
                continue
            except asyncio.IncompleteReadError as end:
                if not (line := end.partial):
                    return
            except ConnectionError:
                return
            if skipping:
                await self.write(_TOO_LONG)
                skipping = False
            else:
                yield line.decode(errors="replace")

    async def write(self, text: str) -> None:
        if not self.writer.is_closing():
            self.writer.write(text.encode())

    async def flush(self) -> None:
        try:
            await self.writer.drain()
        except ConnectionError:
            self.reader.set_exception(ConnectionResetError())


def _are_pipes() -> bool:
    """Node.js hosts give sockets, which work as well. A file, a terminal or Windows does not."""
    if sys.platform == "win32":
        return False
    ends = [os.fstat(descriptor) for descriptor in (0, 1, 2)]
    # Not blocking is a property of the pipe, so stdout must share its pipe with nothing.
    shared = os.path.samestat(ends[1], ends[0]) or os.path.samestat(ends[1], ends[2])
    return not shared and all(
        stat.S_ISFIFO(e.st_mode) or stat.S_ISSOCK(e.st_mode) for e in ends[:2]
    )


async def _open_pipes() -> _Pipes:
    source, sink = os.fdopen(os.dup(0), "rb", 0), os.fdopen(os.dup(1), "wb", 0)
    # From here on a stray print goes to stderr, and a child process cannot take a request.
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    loop = asyncio.get_running_loop()
    reader = asyncio.StreamReader(_MAX_LINE)
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), source)
    transport, protocol = await loop.connect_write_pipe(
        lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()), sink
    )
    transport.set_write_buffer_limits(0)
    return _Pipes(reader, asyncio.StreamWriter(transport, protocol, None, loop))


async def serve_stdio(mcp: McpServer[Any]) -> None:
    """Returns when stdin closes or a signal comes, once the plugins have stopped."""
    pipes: Any = await _open_pipes() if _are_pipes() else None
    with anyio.CancelScope() as scope:
        # The SDK's own reader blocks in a thread, which a signal cannot stop.
        if pipes:
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, scope.cancel)
        async with stdio_server(pipes, pipes) as (reading, writing):
            await mcp.run(reading, writing, mcp.create_initialization_options())
