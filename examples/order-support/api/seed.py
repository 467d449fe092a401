"""Model-written sample data. Dates count back from today, so the return window stays put."""

from datetime import datetime, timedelta
from decimal import Decimal

from changes import NewReturn, cost, log_event
from store import Record, Store, timestamp

PRODUCTS = {
    "KETTLE-01": ("Gooseneck kettle", 64.9),
    "MUG-02": ("Stoneware mug", 12.35),
    "BOOTS-42": ("Walking boots", 129.0),
    "RUG-07": ("Wool rug", 210.0),
    "LAMP-03": ("Desk lamp", 48.5),
    "NOTEBOOK-A5": ("Dotted notebook", 9.99),
    "PEN-11": ("Fountain pen", 31.2),
    "SCARF-09": ("Linen scarf", 18.0),
    "HEADPHONES-05": ("Wireless headphones", 149.99),
}
FINAL_SALE = {"SCARF-09"}
SHIPPING_COST = Decimal("4.95")
JOURNEY = ("Picked up by the carrier", "Arrived at the sorting centre", "Delivered")


def seed(store: Store, now: datetime) -> None:
    def ago(days: int) -> datetime:
        return now - timedelta(days=days)

    ada, ben, cleo = (
        add_customer(store, name, ago(400))
        for name in ("Ada Okafor", "Ben Lindqvist", "Cleo Marsh")
    )
    ship(store, add_order(store, ada, {"KETTLE-01": 1, "MUG-02": 2}, ago(8)), ago(7), now)
    ship(store, add_order(store, ada, {"BOOTS-42": 1}, ago(44)), ago(43), now)

    split = add_order(store, ada, {"RUG-07": 1, "LAMP-03": 1}, ago(4))
    ship(store, split, ago(3), now, only="RUG-07")
    ship(store, split, ago(1), now, only="LAMP-03")

    add_order(store, ben, {"NOTEBOOK-A5": 3, "PEN-11": 1}, ago(1))

    cancelled = add_order(store, ben, {"LAMP-03": 1}, ago(6))
    update(store, cancelled, status="cancelled", cancelled_at=timestamp(ago(5)))
    log_event(store, cancelled, "order", "Cancelled by the customer", ago(5))

    mixed = add_order(store, ben, {"SCARF-09": 1, "HEADPHONES-05": 1, "PEN-11": 1}, ago(13))
    ship(store, mixed, ago(12), now)
    opened = NewReturn(mixed["id"], [mixed["lines"][1]["id"]], "damaged").create(store, ago(8))
    store.put("returns", opened["id"], opened | {"status": "received"})

    # A regular customer, whose orders fill several pages.
    for age in range(27, 3, -1):
        ship(
            store, add_order(store, cleo, {"MUG-02": age, "PEN-11": 1}, ago(age)), ago(age - 1), now
        )


def add_customer(store: Store, name: str, joined: datetime) -> Record:
    phone = f"+1 555 010{store.next_id('customers')}"
    address = {
        "name": name,
        "company": None,
        "line1": f"{len(name)} Orchard Street",
        "line2": "Apartment 4",
        "city": "Springfield",
        "region": "IL",
        "postal_code": "62704",
        "country": "US",
        "phone": phone,
        "latitude": 39.7817,
        "longitude": -89.6501,
        "residential": True,
        "validated": True,
    }
    return store.add(
        "customers",
        email=f"{name.split()[0].lower()}@example.com",
        name=name,
        phone=phone,
        locale="en-US",
        tier="standard",
        tax_exempt=False,
        addresses=[address],
        marketing={"email": True, "sms": False, "consent_source": "checkout"},
        tags=["newsletter"],
        created_at=timestamp(joined),
    )


def add_line(store: Store, order_id: int, sku: str, quantity: int) -> Record:
    name, price = PRODUCTS[sku]
    line: Record = {
        "id": store.next_id("line_items"),
        "sku": sku,
        "name": name,
        "price": price,
        "quantity": quantity,
        "tax_lines": [
            {"title": title, "rate": rate, "amount": round(price * quantity * rate / 1.0975, 2)}
            for title, rate in (("State sales tax", 0.0625), ("City sales tax", 0.035))
        ],
    }
    product = {
        "vendor": "Northfield Goods",
        "description_html": f"<h2>{name}</h2><p>Made in small batches and checked before it is "
        "packed. Ships in recycled card, with care instructions and a two-year guarantee.</p>",
        "barcode": f"0400{sum(sku.encode()):09}",
        "weight_grams": 450,
        "hs_code": "9999.00",
        "country_of_origin": "PT",
        "images": [f"https://shop.example/images/{sku}/{view}.jpg" for view in ("front", "side")],
    }
    item = {"order_id": order_id, "final_sale": sku in FINAL_SALE, "return_id": None}
    store.put("line_items", line["id"], line | item | {"product": product})
    return line


def add_order(store: Store, customer: Record, goods: dict[str, int], placed: datetime) -> Record:
    order_id = store.next_id("orders")
    lines = [add_line(store, order_id, sku, quantity) for sku, quantity in goods.items()]
    order = store.add(
        "orders",
        number=f"SO-{20_000_000 + order_id}",
        customer_id=customer["id"],
        email=customer["email"],
        status="paid",
        currency="USD",
        subtotal=float(cost(lines)),
        shipping_cost=float(SHIPPING_COST),
        total=float(cost(lines) + SHIPPING_COST),
        lines=lines,
        shipping_address=customer["addresses"][0],
        billing_address=customer["addresses"][0],
        payment={
            "gateway": "cardpay",
            "transaction_id": f"txn_{order_id:024}",
            "card_brand": "visa",
            "card_last4": "4242",
            "avs_result": "Y",
            "cvv_result": "M",
            "three_d_secure": True,
        },
        risk={
            "score": 7,
            "recommendation": "accept",
            "signals": [
                "The billing address matches the card's.",
                "The order was placed near the shipping address.",
                "There was one payment attempt.",
            ],
        },
        client={
            "ip": "203.0.113.24",
            "user_agent": "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 "
            "(KHTML, like Gecko) Version/18.1 Safari/605.1.15",
            "accept_language": "en-US,en;q=0.9",
            "landing_page": "https://shop.example/new?utm_source=newsletter&utm_medium=email",
            "referrer": "https://mail.example/",
        },
        metadata={"cart_id": f"cart_{order_id:024}", "checkout_version": "7", "gift_wrap": "no"},
        placed_at=timestamp(placed),
        delivered_at=None,
        cancelled_at=None,
    )
    log_event(store, order, "order", "Order placed", placed)
    log_event(store, order, "payment", "Payment captured", placed)
    return order


def ship(store: Store, order: Record, sent: datetime, now: datetime, only: str = "") -> None:
    """A parcel moves one stage a day. The order is as far along as the parcel shipped last."""
    number = f"PX{store.next_id('shipments'):010}US"
    shipment = store.add(
        "shipments",
        order_id=order["id"],
        carrier="Parcel Express",
        service="ground",
        tracking_number=number,
        line_ids=[line["id"] for line in order["lines"] if only in ("", line["sku"])],
        warehouse="CMH-1",
        to_address=order["shipping_address"],
        parcel={"length_cm": 40, "width_cm": 30, "height_cm": 20, "weight_grams": 1800},
        label_url=f"https://shop.example/labels/{number}.pdf",
        shipped_at=timestamp(sent),
    )
    stages = {sent + timedelta(days=day): stage for day, stage in enumerate(JOURNEY)}
    arrival = max(stages)
    reached = {at: stage for at, stage in stages.items() if at <= now}
    for at, stage in reached.items():
        log_event(store, order, "shipment", stage, at)
    tracking = {
        "shipment_id": shipment["id"],
        "status": "delivered" if arrival in reached else "in_transit",
        "estimated_delivery": None if arrival in reached else arrival.date().isoformat(),
        "url": f"https://parcel.example/track/{number}",
        "checkpoints": [
            {
                "description": stage,
                "location": "Springfield, IL" if at == arrival else "Columbus, OH",
                "carrier_code": stage[:2].upper(),
                "occurred_at": timestamp(at),
            }
            for at, stage in reached.items()
        ],
    }
    store.put("tracking", shipment["id"], tracking)
    if arrival in reached:
        update(store, order, status="delivered", delivered_at=timestamp(arrival))
    else:
        update(store, order, status="shipped", delivered_at=None)


def update(store: Store, order: Record, **fields: object) -> None:
    order.update(fields)
    store.put("orders", order["id"], order)
