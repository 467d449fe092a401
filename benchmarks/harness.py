"""What the benchmarks share: processes, a light MCP client, interleaved rounds and tables."""

import asyncio
import os
import platform
import subprocess
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import msgspec
import psutil

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
MCPGEN = [sys.executable, "-c", "from mcpgen.cli import main; main()"]

# So that the benchmarks can import the examples' helpers.
sys.path.append(str(ROOT / "examples"))


class WrongAnswer(Exception):
    pass


def check(actual: object, expected: object) -> None:
    if actual != expected:
        raise WrongAnswer(f"expected {expected!r:.500}, got {actual!r:.500}")


def run(*command: str | Path, cwd: Path | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


@dataclass(frozen=True)
class Server:
    """How to start an MCP server on stdio."""

    command: Sequence[str | Path]
    env: Mapping[str, str] = field(default_factory=dict)

    @property
    def whole_env(self) -> dict[str, str]:
        # Nothing else is inherited: no proxy, and no setting that stops bytecode being cached.
        return {"PATH": os.environ["PATH"], "HOME": str(Path.home()), **self.env}


def generated(project: Path, state: Path, env: Mapping[str, str], *arguments: str) -> Server:
    """The server in a generated project, with its store at `state`."""
    [package] = (main.parent for main in project.glob("src/*/__main__.py"))
    prefix = package.name.upper()
    own = {
        "PYTHONPATH": str(package.parent),
        f"{prefix}_STORE": str(state),
        f"{prefix}_APPROVAL": "elicit",
    }
    return Server([sys.executable, "-m", package.name, *arguments], {**own, **env})


@contextmanager
def listening(*arguments: str | Path) -> Iterator[str]:
    """Run a Python script whose first line of output ends with its URL."""
    command = [sys.executable, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env={}) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().split()[-1]
        finally:
            process.kill()


class Session:
    """JSON-RPC on stdio. The SDK's client would use more CPU than the servers being measured."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.process = process
        self.pid = process.pid
        self._ids = count(1)
        self._waiting: dict[int, asyncio.Future[Any]] = {}

    def send(self, **message: object) -> None:
        assert self.process.stdin
        self.process.stdin.write(msgspec.json.encode({"jsonrpc": "2.0", **message}) + b"\n")

    async def request(self, method: str, **params: object) -> Any:
        id = next(self._ids)
        self._waiting[id] = answer = asyncio.get_running_loop().create_future()
        self.send(id=id, method=method, params=params)
        return await answer

    async def tools(self) -> list[dict[str, Any]]:
        return list((await self.request("tools/list"))["tools"])

    async def call(self, tool: str, /, **arguments: object) -> Any:
        """The structured result, or the text where there is none."""
        result = await self.request("tools/call", name=tool, arguments=arguments)
        if result.get("isError"):
            raise WrongAnswer(f"{tool}: {result['content']}")
        if "structuredContent" in result:
            return result["structuredContent"]
        return "".join(part["text"] for part in result["content"])

    async def read(self) -> None:
        assert self.process.stdout
        async for line in self.process.stdout:
            message = msgspec.json.decode(line)
            if message.get("method") == "elicitation/create":
                self.send(
                    id=message["id"], result={"action": "accept", "content": {"approve": True}}
                )
            elif "result" in message:
                self._waiting.pop(message["id"]).set_result(message["result"])
            elif "error" in message:
                self._waiting.pop(message["id"]).set_exception(WrongAnswer(message["error"]))
        for answer in self._waiting.values():
            answer.set_exception(WrongAnswer("the server stopped"))


@asynccontextmanager
async def connect(server: Server) -> AsyncIterator[Session]:
    process = await asyncio.create_subprocess_exec(
        *server.command,
        env=server.whole_env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        limit=2**28,
    )
    session = Session(process)
    reader = asyncio.create_task(session.read())
    try:
        await session.request(
            "initialize",
            protocolVersion="2025-06-18",
            capabilities={"elicitation": {}},
            clientInfo={"name": "benchmark", "version": "1"},
        )
        session.send(method="notifications/initialized")
        yield session
    finally:
        reader.cancel()
        if process.returncode is None:
            process.kill()
        await process.wait()


def cpu_seconds(pid: int) -> float:
    process = psutil.Process(pid)
    times = [each.cpu_times() for each in (process, *process.children(recursive=True))]
    return float(sum(time.user + time.system for time in times))


async def milliseconds(work: Callable[[], Awaitable[object]], times: int = 1) -> float:
    """The median time that `work` takes."""
    samples = []
    for _ in range(times):
        start = perf_counter()
        await work()
        samples.append(perf_counter() - start)
    return median(samples) * 1000


async def interleaved(rounds: int, *sides: Callable[[], Awaitable[float]]) -> list[float]:
    """Each side's median, after a round to warm up. The order alternates, to cancel any drift."""
    samples: list[list[float]] = [[] for _ in sides]
    for round in range(rounds + 1):
        for side, taken in list(zip(sides, samples, strict=True))[:: -1 if round % 2 else 1]:
            taken.append(await side())
    return [median(taken[1:]) for taken in samples]


def print_machine() -> None:
    system = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{system}, Python {platform.python_version()}, load {psutil.getloadavg()[0]:.1f}")


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
