"""Many signed-in callers at once on the order-support server: are there errors, does memory grow?

Each caller has a token from a real OpenID provider and calls without a pause; half use each protocol
era. Needs Node.js and `npm install --prefix tests/node`.
"""

import argparse
import asyncio
import sys
from collections import Counter
from dataclasses import dataclass, field
from statistics import quantiles
from time import perf_counter
from typing import Any

import aiohttp
import psutil
from harness import ROOT, WrongAnswer, check, listening, print_header, print_machine, print_row

EXAMPLE = ROOT / "examples/order-support"
MODERN, LEGACY = "2026-07-28", "2025-11-25"
SAMPLES = 6
# From the end of the first third, when caches and connection pools are full.
MOST_GROWTH = 0.05


@dataclass
class Tally:
    seconds: list[float] = field(default_factory=list)
    errors: Counter[str] = field(default_factory=Counter)


@dataclass
class Caller:
    url: str
    token: str
    version: str
    tally: Tally

    async def call(self, http: aiohttp.ClientSession, tool: str, **arguments: object) -> Any:
        params: dict[str, object] = {"name": tool, "arguments": arguments}
        if self.version == MODERN:
            params["_meta"] = {
                "io.modelcontextprotocol/protocolVersion": MODERN,
                "io.modelcontextprotocol/clientCapabilities": {},
            }
        headers = {
            "accept": "application/json, text/event-stream",
            "authorization": f"Bearer {self.token}",
            "mcp-protocol-version": self.version,
            "mcp-method": "tools/call",
            "mcp-name": tool,
        }
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        start = perf_counter()
        async with http.post(self.url, json=request, headers=headers) as reply:
            answer = await reply.json()
        self.tally.seconds.append(perf_counter() - start)
        if "result" not in answer or answer["result"]["isError"]:
            raise WrongAnswer(str(answer)[:300])
        return answer["result"]["structuredContent"]

    async def serve_a_customer(self, http: aiohttp.ClientSession) -> None:
        search = {"customer_email": "cleo@example.com"}
        first = await self.call(http, "find_orders", **search)
        second = await self.call(http, "find_orders", **search, cursor=first["next_cursor"])
        check(len({row["order_number"] for row in first["items"] + second["items"]}), 20)
        number = first["items"][5]["order_number"]
        details = await self.call(http, "get_order_details", order_number=number)
        check(details["order_number"], number)
        plan = await self.call(
            http, "prepare_return", order_number=number, skus=["PEN-11"], reason="damaged"
        )
        check(number in plan["summary"], True)

    async def keep_calling(self, until: float) -> None:
        async with aiohttp.ClientSession(raise_for_status=True) as http:
            while perf_counter() < until:
                try:
                    await self.serve_a_customer(http)
                except (WrongAnswer, aiohttp.ClientError, TimeoutError) as error:
                    self.tally.errors[repr(error)] += 1


def megabytes(pid: int) -> float:
    process = psutil.Process(pid)
    return sum(each.memory_info().rss for each in (process, *process.children())) / 1e6


async def soak(url: str, pid: int, tokens: list[str], seconds: float) -> bool:
    tally, start = Tally(), perf_counter()
    callers = [Caller(url, token, (MODERN, LEGACY)[n % 2], tally) for n, token in enumerate(tokens)]
    memory = []
    print_header("Seconds", "Calls", "Errors", "Memory, all processes")
    async with asyncio.TaskGroup() as tasks:
        for caller in callers:
            tasks.create_task(caller.keep_calling(start + seconds))
        for _ in range(SAMPLES):
            await asyncio.sleep(seconds / SAMPLES)
            memory.append(megabytes(pid))
            elapsed = f"{perf_counter() - start:.0f}"
            print_row(elapsed, len(tally.seconds), tally.errors.total(), f"{memory[-1]:.1f} MB")
    growth = memory[-1] / memory[SAMPLES // 3 - 1] - 1
    percentiles = quantiles(tally.seconds, n=100)
    print(
        f"\n{len(tally.seconds):,} calls, {len(tally.seconds) / (perf_counter() - start):.0f} a second; "
        f"median {percentiles[49] * 1000:.0f} ms, 99th percentile {percentiles[98] * 1000:.0f} ms; "
        f"{tally.errors.total()} errors; memory {growth:+.1%} over the last two thirds"
    )
    for error, count in tally.errors.most_common(5):
        print(f"{count} x {error}")
    return not tally.errors and growth <= MOST_GROWTH


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--callers", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--workers", default="2")
    options = parser.parse_args()

    sys.path.append(str(ROOT / "tests"))
    from support.listening import Listening  # type: ignore[import-not-found]
    from support.oidc import Provider  # type: ignore[import-not-found]
    from support.servers import Generated  # type: ignore[import-not-found]

    print_machine()
    users = {f"agent-{n}": ["agent"] for n in range(options.callers)}
    with listening(EXAMPLE / "api", "--port", "0") as api, Provider(users) as provider:
        server = Generated(EXAMPLE / "server", {"SHOP_BASE_URL": api, "SHOP_TOKEN": "demo-token"})
        flags = ["--issuer", provider.issuer, "--workers", options.workers, "--rate-limit", "0"]
        with Listening(server, *flags) as http:
            url = f"{http.url}/mcp"
            tokens = [provider.token(user, url) for user in users]
            sys.exit(not asyncio.run(soak(url, http.process.pid, tokens, options.seconds)))


if __name__ == "__main__":
    main()
