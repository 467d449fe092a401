"""Generates the order-support server, and uses it through a real MCP client against its API."""

import asyncio
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

HERE = Path(__file__).resolve().parent
TOKEN = "demo-token"


@contextmanager
def shop_api() -> Iterator[str]:
    command = [sys.executable, str(HERE / "api"), "--port", "0"]
    env = os.environ | {"SHOP_TOKEN": TOKEN}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as api:
        try:
            assert api.stdout is not None
            yield api.stdout.readline().split()[-1]
        finally:
            api.terminate()


async def approve(context: Any, params: Any) -> ElicitResult:
    print("\nThe server asks the person, not the model:\n")
    print(indent(params.message, "  | ", lambda line: True))
    print("\nThe demo approves.")
    return ElicitResult(action="accept", content={"approve": True})


async def show(client: Client, tool: str, *, refused: bool = False, **arguments: Any) -> Any:
    print(f"\n> {tool} {json.dumps(arguments)}")
    result = await client.call_tool(tool, arguments)
    print(indent(json.dumps(result.structured_content, indent=2), "  "))
    if bool(result.is_error) != refused:
        raise RuntimeError(f"{tool} did not answer as the demo expects")
    return result.structured_content


async def tour(server: StdioServerParameters) -> None:
    async with Client(server, elicitation_callback=approve) as client:
        print("Tools:", ", ".join(tool.name for tool in (await client.list_tools()).tools))

        print(
            "\n== Ada's kettle arrived dented. Find her delivered orders, and look at the latest."
        )
        found = await show(
            client, "find_orders", customer_email="ada@example.com", status="delivered"
        )
        recent, old = (row["order_number"] for row in found["items"])
        details = await show(client, "get_order_details", order_number=recent)

        print("\n== Prepare the return, which changes nothing yet, and confirm it.")
        skus = [details["items"][0]["sku"]]
        plan = await show(
            client, "prepare_return", order_number=recent, skus=skus, reason="damaged"
        )
        await show(client, "confirm_return", plan_id=plan["plan_id"])

        print("\n== Confirming again gives the same return, not a second one.")
        await show(client, "confirm_return", plan_id=plan["plan_id"])

        print("\n== Her boots are past the return window.")
        boots = {"order_number": old, "skus": ["BOOTS-42"], "reason": "wrong_size"}
        await show(client, "prepare_return", refused=True, **boots)


def main() -> None:
    if subprocess.run([sys.executable, "-m", "mcpgen", "generate", str(HERE)]).returncode:
        sys.exit(1)
    with shop_api() as url, TemporaryDirectory() as state:
        server = StdioServerParameters(
            command=sys.executable,
            args=["-m", "order_support", "--role", "agent", "--approval", "elicit"],
            env={
                "PYTHONPATH": str(HERE / "server" / "src"),
                "ORDER_SUPPORT_STORE": str(Path(state, "store.sqlite3")),
                "SHOP_BASE_URL": url,
                "SHOP_TOKEN": TOKEN,
            },
        )
        asyncio.run(tour(server))


if __name__ == "__main__":
    main()
