"""mcpgen's side of each row, as one checkout's compiler builds it. Every answer is checked."""

from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from uuid import uuid4

import shop_calls as shop
from harness import MCPGEN, Server, check, connect, generated, listening, milliseconds, run
from large_specs import write_actions
from measures import Measure, calls_a_second, cpu_per_call, over_http, time_to_list

ORDER_NUMBER = "SO-20000003"


@dataclass
class Ours:
    checkout: Path
    folder: Path
    url: str
    seconds: float

    @property
    def mcpgen(self) -> list[str]:
        source = f"PYTHONPATH={self.checkout / 'generator'}"
        return ["env", "-u", "PYTHONDONTWRITEBYTECODE", source, *MCPGEN]

    @cached_property
    def server(self) -> Server:
        return shop.build(self.folder, self.url, mcpgen=self.mcpgen)

    @asynccontextmanager
    async def detail(self, size: int) -> AsyncIterator[Measure]:
        async with connect(self.server) as session:
            get = partial(shop.get_order, session, size)
            yield partial(cpu_per_call, self.seconds, session.pid, get)

    @asynccontextmanager
    async def rows(self, customer: int) -> AsyncIterator[Measure]:
        async with connect(self.server) as session:

            async def get() -> None:
                page = await session.call("list_orders", customer_id=customer)
                shop.check_orders(page["items"], 30)

            yield partial(cpu_per_call, self.seconds, session.pid, get)

    @asynccontextmanager
    async def http(self, size: int) -> AsyncIterator[Measure]:
        # A limit that is counted against but never reached. The peer asks for no token either.
        options = {"SHOP_RATE_LIMIT": "1000000000", "SHOP_NO_AUTH": "true"}
        unlimited = replace(self.server, env={**self.server.env, **options})
        async with over_http(unlimited, self.folder / "ours.log", "--http") as (client, pid):

            async def get() -> None:
                result = await client.call_tool("get_order", {"number": shop.number(size)})
                shop.check_order(result.structured_content, size)

            yield partial(cpu_per_call, self.seconds, pid, get)

    @asynccontextmanager
    async def throughput(self, size: int) -> AsyncIterator[Measure]:
        async with connect(self.server) as session:
            yield partial(calls_a_second, self.seconds, partial(shop.get_order, session, size))

    @asynccontextmanager
    async def plan(self, *, approval: bool) -> AsyncIterator[Measure]:
        server = shop.build(self.folder, self.url, approval=approval, mcpgen=self.mcpgen)
        async with connect(server) as session:
            yield partial(milliseconds, partial(shop.plan_and_apply, session), 50)

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Measure]:
        async with connect(self.server) as session:

            async def add_note() -> None:
                text = uuid4().hex
                check((await session.call("add_note", order_id=1, text=text))["text"], text)

            yield partial(milliseconds, add_note, 50)

    def slow_shop(self) -> AbstractContextManager[str]:
        """The URL of the API of examples/order-support, which takes 50 ms for each reply."""
        api = self.checkout / "examples/order-support/api"
        return listening(api, "--port", "0", "--latency", "50")

    @asynccontextmanager
    async def order_details(self, url: str) -> AsyncIterator[Measure]:
        project = self.checkout / "examples/order-support/server"
        env = {"SHOP_BASE_URL": url, "SHOP_TOKEN": "demo-token"}
        server = generated(project, self.folder / "store", env, "--role", "agent")
        async with connect(server) as session:

            async def details() -> None:
                order = await session.call("get_order_details", order_number=ORDER_NUMBER)
                check([len(order["items"]), len(order["parcels"])], [2, 2])

            yield partial(milliseconds, details, 5)

    def start(self) -> Measure:
        return partial(time_to_list, self.server, 7)

    def large(
        self, name: str, spec: Path, operations: dict[str, list[str]]
    ) -> tuple[Measure, Measure]:
        """The time to generate a project on a large spec, and the time for its server to start."""
        folder = self.folder / name
        folder.mkdir()
        write_actions(folder / "actions.yaml", spec.resolve(), operations)

        async def generate() -> None:
            run(*self.mcpgen, "generate", folder, "--out", folder / uuid4().hex)

        run(*self.mcpgen, "generate", folder)
        env = {"API_BASE_URL": self.url, "API_TOKEN": "token"}
        server = generated(folder / "server", folder / "store", env)
        return partial(milliseconds, generate), partial(time_to_list, server, 10)
