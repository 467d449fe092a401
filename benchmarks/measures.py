"""How any server is measured: its CPU for a call, its calls a second, and its start."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from time import perf_counter

from harness import Server, check, connect, cpu_seconds
from loopback import free_ports, running
from mcp import Client

Work = Callable[[], Awaitable[object]]
# Takes one sample.
Measure = Callable[[], Awaitable[float]]


async def repeat(seconds: float, work: Work) -> int:
    calls, end = 0, perf_counter() + seconds
    while perf_counter() < end:
        await work()
        calls += 1
    return calls


async def cpu_per_call(seconds: float, pid: int, work: Work) -> float:
    before = cpu_seconds(pid)
    calls = await repeat(seconds, work)
    return (cpu_seconds(pid) - before) * 1000 / calls


async def calls_a_second(seconds: float, work: Work) -> float:
    start = perf_counter()
    calls = await asyncio.gather(*(repeat(seconds, work) for _ in range(32)))
    return sum(calls) / (perf_counter() - start)


async def time_to_list(server: Server, tools: int) -> float:
    start = perf_counter()
    async with connect(server) as session:
        check(len(await session.tools()), tools)
        return (perf_counter() - start) * 1000


@asynccontextmanager
async def over_http(server: Server, log: Path, *flags: str) -> AsyncIterator[tuple[Client, int]]:
    [port] = free_ports(1)

    def ready() -> bool:
        with socket.create_connection(("127.0.0.1", port)):
            return True

    command = [*map(str, server.command), *flags, "--port", str(port)]
    with running(command, log, ready, env=server.whole_env) as process:
        async with Client(f"http://127.0.0.1:{port}/mcp") as client:
            yield client, process.pid
