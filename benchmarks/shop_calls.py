"""The server of shop/actions.yaml, and checked calls to it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

import api
from harness import HERE, MCPGEN, Server, Session, check, generated, run

FIELDS = ("number", "status", "total", "currency", "placed_at")
# Each has 30 orders: of two lines, and of eight.
CUSTOMERS = (30, 8_000_030)


def build(
    folder: Path, base_url: str, *, approval: bool = True, mcpgen: Sequence[str] = MCPGEN
) -> Server:
    actions, name = HERE / "shop", "shop" if approval else "unasked"
    if not approval:
        text = (actions / "actions.yaml").read_text().replace("spec: ", f"spec: {actions}/")
        actions = folder / "unasked.yaml"
        actions.write_text(text.replace("kind: plan", "kind: plan\n    approval: none"))
    run(*mcpgen, "generate", actions, "--out", folder / name)
    env = {"SHOP_BASE_URL": base_url, "SHOP_TOKEN": "token"}
    return generated(folder / name, folder / f"{name}.sqlite3", env)


def number(size: int) -> str:
    return f"SO-{size:08}"


def page_kilobytes(customer: int) -> int:
    return round(len(api.page_of_orders(customer, 1, 30)) / 1000)


def check_order(answer: dict[str, Any], size: int) -> None:
    order = api.order(size, lines=0)
    check([answer[name] for name in FIELDS], [order[name] for name in FIELDS])


def check_orders(rows: list[dict[str, Any]], count: int) -> None:
    check(len(rows), count)
    for id, row in enumerate(rows, 1):
        # The API cancels a customer's last order.
        check_order(row | {"status": "delivered"} if id == count else row, id)


async def get_order(session: Session, size: int) -> None:
    check_order(await session.call("get_order", number=number(size)), size)


async def plan_and_apply(session: Session) -> None:
    text = uuid4().hex
    plan = await session.call("plan_note", number=number(3000), text=text)
    check((await session.call("apply_note", plan_id=plan["plan_id"]))["text"], text)
