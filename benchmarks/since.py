"""Our side of each row of compare.py, interleaved with the same row at an earlier commit."""

import argparse
import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import peers
import shop_calls as shop
from harness import (
    HERE,
    ROOT,
    interleaved,
    listening,
    print_header,
    print_machine,
    print_row,
    run,
)
from large_specs import GITHUB, STRIPE, add_stripe_option
from measures import Measure
from ours import Ours


@dataclass
class Bench:
    then: Ours
    now: Ours
    rounds: int
    stripe: Path

    async def row(self, name: str, then: Measure, now: Measure, unit: str = "ms") -> None:
        old, new = await interleaved(self.rounds, then, now)
        is_worse = new < old if unit == "calls/s" else new > old
        figures = f"{old:,.2f} {unit}", f"{new:,.2f} {unit}", f"{new / old - 1:+.1%}"
        print_row(name, *figures, "worse" if is_worse else "")

    async def served(
        self,
        name: str,
        measure_of: Callable[[Ours], AbstractAsyncContextManager[Measure]],
        unit: str = "ms",
    ) -> None:
        async with measure_of(self.then) as then, measure_of(self.now) as now:
            await self.row(name, then, now, unit)

    async def stdio(self) -> None:
        for size in (3000, 60_000):
            name = f"CPU per call on stdio, {size // 1000} KB"
            await self.served(name, partial(Ours.detail, size=size))

    async def rows(self) -> None:
        for id in shop.CUSTOMERS:
            name = f"CPU per call on stdio, 30 rows of a list, {shop.page_kilobytes(id)} KB"
            await self.served(name, partial(Ours.rows, customer=id))

    async def http(self) -> None:
        for size in (3000, 60_000):
            name = f"CPU per call over HTTP, {size // 1000} KB"
            await self.served(name, partial(Ours.http, size=size))

    async def throughput(self) -> None:
        measure_of = partial(Ours.throughput, size=60_000)
        await self.served("32 calls at a time, 60 KB", measure_of, "calls/s")

    async def start(self) -> None:
        name = "Start to first `tools/list`, small spec"
        await self.row(name, self.then.start(), self.now.start())

    async def large_spec(self, name: str, spec: Path, operations: dict[str, list[str]]) -> None:
        then, now = (side.large(name, spec, operations) for side in (self.then, self.now))
        await self.row(f"`generate`, ten actions, {name}", then[0], now[0])
        if name == "Stripe":
            await self.row("Start to first `tools/list`, Stripe", then[1], now[1])

    async def stripe_spec(self) -> None:
        if self.stripe.exists():
            await self.large_spec("Stripe", self.stripe, STRIPE)
        else:
            print_row("Stripe", "", "", "", "not run: give --stripe FILE")

    async def github_spec(self) -> None:
        await self.large_spec("GitHub", peers.github_spec(), GITHUB)

    async def latency(self) -> None:
        with self.now.slow_shop() as url:
            name = "`get_order_details`, 50 ms upstream"
            await self.served(name, partial(Ours.order_details, url=url))

    async def plan(self) -> None:
        await self.served("Plan plus apply, on SQLite", partial(Ours.plan, approval=False))
        await self.served("The same with an approval", partial(Ours.plan, approval=True))
        await self.served("A `write` action, on SQLite", Ours.write)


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


def side(checkout: Path, folder: Path, url: str, seconds: float) -> Ours:
    folder.mkdir()
    return Ours(checkout, folder, url, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(ROWS)}; default: all")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--seconds", type=float, default=1.0, help="for each side of a round")
    add_stripe_option(parser)
    options = parser.parse_args()
    if unknown := set(options.rows) - ROWS.keys():
        parser.error(f"no such row: {', '.join(sorted(unknown))}")

    print_machine()
    print_header("Measure", options.commit, "Now", "Change", "")
    with TemporaryDirectory() as temporary, listening(HERE / "api.py") as url:
        folder = Path(temporary)
        run("git", "archive", "--prefix=old/", "-o", folder / "old.tar", options.commit, cwd=ROOT)
        run("tar", "-xf", "old.tar", cwd=folder)
        then = side(folder / "old", folder / "then", url, options.seconds)
        now = side(ROOT, folder / "now", url, options.seconds)
        for row in options.rows or ROWS:
            asyncio.run(ROWS[row](Bench(then, now, options.rounds, options.stripe)))


if __name__ == "__main__":
    main()
