"""The three things that callers can create. Money is added up as decimals."""

from datetime import datetime
from decimal import Decimal
from secrets import token_hex
from typing import Annotated, Literal

from msgspec import Meta, Struct
from store import Record, Store, timestamp

RowId = Annotated[int, Meta(ge=1, le=2**62)]
WAREHOUSE = {
    "name": "Returns desk",
    "line1": "400 Depot Road",
    "city": "Columbus",
    "region": "OH",
    "postal_code": "43219",
    "country": "US",
}


class Problem(Exception):
    def __init__(self, status: int, detail: str) -> None:
        self.status = status
        self.detail = detail


def cost(lines: list[Record]) -> Decimal:
    return sum((Decimal(str(line["price"])) * line["quantity"] for line in lines), Decimal(0))


def log_event(store: Store, order: Record, topic: str, description: str, at: datetime) -> None:
    store.add(
        "events",
        order_id=order["id"],
        topic=topic,
        description=description,
        source=f"{topic}-service",
        trace_id=token_hex(16),
        occurred_at=timestamp(at),
    )


class Change(Struct, forbid_unknown_fields=True):
    order_id: RowId

    def order(self, store: Store) -> Record:
        order = store.get("orders", self.order_id)
        if order is None:
            raise Problem(422, f"No order has the id {self.order_id}.")
        return order


class NewReturn(Change):
    line_ids: Annotated[list[int], Meta(min_length=1)]
    reason: (
        Literal["damaged", "wrong_item", "wrong_size", "not_as_described", "changed_mind"] | None
    ) = None

    def create(self, store: Store, now: datetime) -> Record:
        order = self.order(store)
        on_order = store.find("line_items", {"order_id": self.order_id})
        lines = [line for line in on_order if line["id"] in self.line_ids]
        if len(lines) != len(self.line_ids):
            raise Problem(422, "Each of line_ids must be a different line of this order.")
        return_id = f"RMA-{1000 + store.next_id('returns')}"
        for line in lines:
            if line["return_id"]:
                raise Problem(409, f"{line['name']} is already in return {line['return_id']}.")
            store.put("line_items", line["id"], line | {"return_id": return_id})
        log_event(store, order, "return", f"Return {return_id} opened", now)
        record = {
            "id": return_id,
            "order_id": self.order_id,
            "status": "open",
            "reason": self.reason,
            "line_ids": self.line_ids,
            "refund_amount": float(cost(lines)),
            "label_url": f"https://shop.example/labels/{return_id}.pdf",
            "return_address": WAREHOUSE,
            "created_at": timestamp(now),
        }
        return store.put("returns", return_id, record)


class NewRefund(Change):
    amount: Annotated[float, Meta(gt=0)]
    reason: str | None = None

    def create(self, store: Store, now: datetime) -> Record:
        order = self.order(store)
        earlier = [refund["amount"] for refund in store.find("refunds", {"order_id": order["id"]})]
        refunded = sum(Decimal(str(amount)) for amount in [*earlier, self.amount])
        if refunded > Decimal(str(order["total"])):
            raise Problem(409, "The refunds would be more than the order's total.")
        log_event(store, order, "payment", f"Refunded {self.amount:.2f} {order['currency']}", now)
        return store.add(
            "refunds",
            order_id=self.order_id,
            amount=self.amount,
            currency=order["currency"],
            reason=self.reason,
            status="pending",
            created_at=timestamp(now),
        )


class NewNote(Change):
    text: Annotated[str, Meta(min_length=1, max_length=2000)]

    def create(self, store: Store, now: datetime) -> Record:
        order = self.order(store)
        return store.add("notes", order_id=order["id"], text=self.text, created_at=timestamp(now))
