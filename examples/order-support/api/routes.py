"""The fourteen operations of specs/orders.yaml."""

import asyncio
from datetime import UTC, datetime
from hmac import compare_digest
from typing import Annotated

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler
from changes import NewNote, NewRefund, NewReturn, Problem
from store import Store

STORE = web.AppKey("store", Store)
NEWEST_FIRST = "json_extract(doc, '$.placed_at') DESC"


class Paging(msgspec.Struct):
    page: Annotated[int, msgspec.Meta(ge=1)] = 1
    per_page: Annotated[int, msgspec.Meta(ge=1, le=100)] = 20


def listing(table: str, *fields: str, order: str = "rowid") -> Handler:
    async def handle(request: web.Request) -> web.Response:
        if "order_id" in fields and "order_id" not in request.query:
            raise Problem(422, "order_id is required.")
        paging = msgspec.convert(dict(request.query), Paging, strict=False)
        filters = {field: request.query[field] for field in fields if field in request.query}
        matches = request.app[STORE].find(table, filters, order)
        data = matches[(paging.page - 1) * paging.per_page :][: paging.per_page]
        return web.json_response(
            {"data": data, "page": paging.page, "per_page": paging.per_page, "total": len(matches)}
        )

    return handle


def single(table: str, field: str, noun: str) -> Handler:
    async def handle(request: web.Request) -> web.Response:
        matches = request.app[STORE].find(table, {field: request.match_info["key"]})
        if not matches:
            raise Problem(404, f"{noun} not found.")
        return web.json_response(matches[0])

    return handle


def creating(kind: type[NewReturn | NewRefund | NewNote]) -> Handler:
    async def handle(request: web.Request) -> web.Response:
        store = request.app[STORE]
        change = msgspec.json.decode(await request.read(), type=kind)
        key = request.headers.get("Idempotency-Key")
        with store.transaction():
            first = store.get("replies", key) if key else None
            if first and first["request"] != repr(change):
                raise Problem(422, "This Idempotency-Key was used for a different request.")
            reply = first["reply"] if first else change.create(store, datetime.now(UTC))
            if key:
                store.put("replies", key, {"request": repr(change), "reply": reply})
        return web.json_response(reply, status=201)

    return handle


def make_app(store: Store, token: str, latency: float) -> web.Application:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        await asyncio.sleep(latency)
        sent = request.headers.get("Authorization", "").encode(errors="replace")
        try:
            if not compare_digest(sent, f"Bearer {token}".encode()):
                raise Problem(401, "The bearer token is missing or wrong.")
            return await handler(request)
        except Problem as problem:
            return web.json_response({"detail": problem.detail}, status=problem.status)
        except msgspec.DecodeError as fault:
            return web.json_response({"detail": str(fault)}, status=422)

    app = web.Application(middlewares=[guard])
    app[STORE] = store
    app.add_routes(
        [
            web.get("/customers", listing("customers", "email", "name")),
            web.get("/customers/{key}", single("customers", "id", "Customer")),
            web.get(
                "/orders", listing("orders", "customer_id", "number", "status", order=NEWEST_FIRST)
            ),
            web.get("/orders/{key}", single("orders", "number", "Order")),
            web.get("/order-events", listing("events", "order_id", "topic")),
            web.get("/line-items", listing("line_items", "order_id")),
            web.get("/shipments", listing("shipments", "order_id")),
            web.get("/shipments/{key}/tracking", single("tracking", "shipment_id", "Shipment")),
            web.get("/returns", listing("returns", "order_id", "status")),
            web.post("/returns", creating(NewReturn)),
            web.get("/refunds", listing("refunds", "order_id")),
            web.post("/refunds", creating(NewRefund)),
            web.get("/notes", listing("notes", "order_id")),
            web.post("/notes", creating(NewNote)),
        ]
    )
    return app
