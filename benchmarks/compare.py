"""mcpgen beside its peers, interleaved on the same loopback API. Every answer is checked."""

import argparse
import asyncio
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import aiohttp
import msgspec
import peers
import shop_calls as shop
from harness import (
    HERE,
    ROOT,
    Server,
    Session,
    connect,
    interleaved,
    listening,
    milliseconds,
    print_header,
    print_machine,
    print_row,
)
from large_specs import GITHUB, STRIPE, add_stripe_option
from mcp import Client
from measures import calls_a_second, cpu_per_call, over_http, time_to_list
from ours import ORDER_NUMBER, Ours

ORDERS = ROOT / "specs/orders.yaml"
SHOP_OPERATIONS = ("getOrder", "listOrders", "createNote")


def report(measure: str, unit: str, figures: list[float], beside: str, target: float) -> None:
    ours, theirs = figures
    ratio = ours / theirs if unit == "calls/s" else theirs / ours
    result = f"{ratio:.2f}x", f"{target}x", "met" if ratio >= target else "missed"
    print_row(measure, f"{ours:,.2f} {unit}", beside, f"{theirs:,.2f} {unit}", *result)


@dataclass
class Bench:
    folder: Path
    url: str
    rounds: int
    seconds: float
    stripe: Path

    @cached_property
    def ours(self) -> Ours:
        return Ours(ROOT, self.folder, self.url, self.seconds)

    @property
    def fastmcp(self) -> Server:
        return peers.fastmcp(ORDERS, self.url, *SHOP_OPERATIONS)

    async def stdio(self) -> None:
        async def get(session: Session, size: int) -> None:
            shop.check_order(await session.call("getOrder", number=shop.number(size)), size)

        for size, target in ((3000, 3), (60_000, 5)):
            async with self.ours.detail(size) as ours, connect(self.fastmcp) as peer:
                theirs = partial(cpu_per_call, self.seconds, peer.pid, partial(get, peer, size))
                figures = await interleaved(self.rounds, ours, theirs)
            report(f"CPU per call on stdio, {size // 1000} KB", "ms", figures, "FastMCP", target)

    async def rows(self) -> None:
        async def get(session: Session, id: int) -> None:
            page = await session.call("listOrders", customer_id=id, page=1, per_page=30)
            shop.check_orders(page["result"]["data"], 30)

        for id in shop.CUSTOMERS:
            async with self.ours.rows(id) as ours, connect(self.fastmcp) as peer:
                theirs = partial(cpu_per_call, self.seconds, peer.pid, partial(get, peer, id))
                figures = await interleaved(self.rounds, ours, theirs)
            measure = f"CPU per call on stdio, 30 rows of a list, {shop.page_kilobytes(id)} KB"
            report(measure, "ms", figures, "FastMCP", 7)

    async def http(self) -> None:
        async def get(client: Client, size: int) -> None:
            result = await client.call_tool("getOrder", {"number": shop.number(size)})
            shop.check_order(result.structured_content, size)

        for size, target in ((3000, 2), (60_000, 3.5)):
            async with (
                self.ours.http(size) as ours,
                over_http(self.fastmcp, self.folder / "theirs.log") as (client, pid),
            ):
                theirs = partial(cpu_per_call, self.seconds, pid, partial(get, client, size))
                figures = await interleaved(self.rounds, ours, theirs)
            report(f"CPU per call over HTTP, {size // 1000} KB", "ms", figures, "FastMCP", target)

    async def throughput(self) -> None:
        size = 60_000
        # Skipping the lines keeps the cost of checking the peer's answers out of its figure.
        head = msgspec.json.Decoder(msgspec.defstruct("Order", shop.FIELDS)).decode

        async def get_text(session: Session) -> None:
            text = await session.call("getOrder", number=shop.number(size))
            shop.check_order(msgspec.to_builtins(head(text[text.index("{") :])), size)

        async with (
            self.ours.throughput(size) as ours,
            connect(peers.node_generator(self.url)) as peer,
        ):
            theirs = partial(calls_a_second, self.seconds, partial(get_text, peer))
            figures = await interleaved(self.rounds, ours, theirs)
        report("32 calls at a time, 60 KB", "calls/s", figures, "openapi-mcp-generator", 2)

    async def start(self) -> None:
        ours, fastmcp, node = await interleaved(
            self.rounds,
            self.ours.start(),
            partial(time_to_list, self.fastmcp, 3),
            partial(
                time_to_list,
                peers.node_generator(self.url),
                ORDERS.read_text().count("operationId:"),
            ),
        )
        measure = "Start to first `tools/list`, small spec"
        report(measure, "ms", [ours, fastmcp], "FastMCP", 1.8)
        report(measure, "ms", [ours, node], "openapi-mcp-generator", 2)

    async def large_spec(self, name: str, spec: Path, operations: dict[str, list[str]]) -> None:
        generating, ours, theirs = await interleaved(
            self.rounds,
            *self.ours.large(name, spec, operations),
            partial(time_to_list, peers.fastmcp(spec, self.url, *operations), 10),
        )
        if name == "Stripe":
            report("Start to first `tools/list`, Stripe", "ms", [ours, theirs], "FastMCP", 5)
        report(
            f"`generate`, ten actions, {name}", "ms", [generating, theirs], "FastMCP starting", 2
        )

    async def stripe_spec(self) -> None:
        if self.stripe.exists():
            await self.large_spec("Stripe", self.stripe, STRIPE)
        else:
            print_row("Stripe", *[""] * 5, "not run: give --stripe FILE")

    async def github_spec(self) -> None:
        await self.large_spec("GitHub", peers.github_spec(), GITHUB)

    async def latency(self) -> None:
        with self.ours.slow_shop() as url:
            headers = {"Authorization": "Bearer demo-token"}
            async with (
                self.ours.order_details(url) as details,
                aiohttp.ClientSession(url, headers=headers) as api,
            ):

                async def chain() -> None:
                    order = await send(api, "GET", f"/orders/{ORDER_NUMBER}")
                    shipments = await send(api, "GET", f"/shipments?order_id={order['id']}")
                    await send(api, "GET", f"/shipments/{shipments['data'][0]['id']}/tracking")

                ours, alone = await interleaved(
                    self.rounds, details, partial(milliseconds, chain, 5)
                )
        extra = (ours / alone - 1) * 100
        print_row(
            *("`get_order_details`, 50 ms upstream", f"{ours:.1f} ms"),
            *("its longest chain of calls", f"{alone:.1f} ms"),
            *(f"{extra:+.1f}%", "+10%", "met" if extra <= 10 else "missed"),
        )

    async def plan(self) -> None:
        async with (
            self.ours.plan(approval=False) as unasking,
            self.ours.plan(approval=True) as asking,
            aiohttp.ClientSession(self.url) as api,
        ):

            async def upstream() -> None:
                for _ in ("plan", "apply"):
                    await send(api, "GET", f"/orders/{shop.number(3000)}")
                await send(api, "POST", "/notes", {"order_id": 3000, "text": "A note."})

            unasked, approved, alone = await interleaved(
                self.rounds, unasking, asking, partial(milliseconds, upstream, 50)
            )
        for name, ours in (("Plan plus apply", unasked), ("The same with an approval", approved)):
            print_row(
                *(f"{name}, on SQLite", f"{ours:.2f} ms"),
                *("the upstream calls alone", f"{alone:.2f} ms"),
                *(f"{ours - alone:+.2f} ms", "+5 ms", "met" if ours - alone < 5 else "missed"),
            )


async def send(api: aiohttp.ClientSession, method: str, path: str, body: object = None) -> Any:
    async with api.request(method, path, json=body, raise_for_status=True) as reply:
        return await reply.json()


ROWS = {
    "stdio": Bench.stdio,
    "list": Bench.rows,
    "http": Bench.http,
    "throughput": Bench.throughput,
    "start": Bench.start,
    "stripe": Bench.stripe_spec,
    "github": Bench.github_spec,
    "latency": Bench.latency,
    "plan": Bench.plan,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(ROWS)}; default: all")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=1.5, help="for each side of a round")
    add_stripe_option(parser)
    options = parser.parse_args()
    if unknown := set(options.rows) - ROWS.keys():
        parser.error(f"no such row: {', '.join(sorted(unknown))}")

    print_machine()
    print(f"{peers.FASTMCP}, {peers.GENERATOR}; medians of {options.rounds} rounds")
    print_header("Measure", "mcpgen", "Beside", "Theirs", "Result", "Target", "")
    with TemporaryDirectory() as folder, listening(HERE / "api.py") as url:
        bench = Bench(Path(folder), url, options.rounds, options.seconds, options.stripe)
        for row in options.rows or ROWS:
            asyncio.run(ROWS[row](bench))


if __name__ == "__main__":
    main()
