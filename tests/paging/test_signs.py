"""A call with no paging, whose reply says that there is more. The spec declares none of the signs."""

import json
import random

import pytest

from mcpgen.runtime.upstream.reply import Reply as ApiReply
from mcpgen.runtime.upstream.reply import Response
from mcpgen.runtime.upstream.signs import may_say_more, signs_of
from support.api import Reply
from support.wire import (
    INTEGER,
    connected,
    content,
    detail,
    document,
    generate,
    listing,
    operation,
    record,
)

ROWS = [{"id": 1}, {"id": 2}]
WRAPPED = content(record(data=listing(record(id=INTEGER))))
SPEC = document(
    operation("anything", "GET /any", reply=content({})),
    operation("wrapped", "GET /wrapped", reply=WRAPPED),
    operation("bare", "GET /bare", reply=content(listing(record(id=INTEGER)))),
)
COUNT = {"count": "= len(reply.data)"}


def lister(call, **keys):
    rows = {"call": call, "returns": {"id": "= row.id"}, **keys}
    return {"kind": "list", "description": "Lists rows.", "rows": rows}


ACTIONS = {
    "read": detail("anything", returns={"reply": "= reply"}),
    "accept": detail("anything", returns={"reply": "= reply"}, paging="none"),
    "count": detail("wrapped", returns=COUNT),
    "first_two": detail("bare", returns={"count": "= len(reply)"}, take=2),
    "list_wrapped": lister("wrapped"),
    "list_bare": lister("bare"),
    "list_first": lister("wrapped", paging="none"),
}
URL = "https://inner.example/rows?page=2"

# Each reply, and the key of `paging` that its error must name.
PARTS = {
    "Spring Data": ({"content": ROWS, "last": False, "sort": []}, "more: = not body.last"),
    "Spring PagedModel": ({"content": ROWS, "page": {"totalPages": 3}}, "body.page.totalPages"),
    "Spring HAL": (
        {"_embedded": {"orders": ROWS}, "_links": {"next": {"href": URL}}},
        "url: = body['_links'].next.href",
    ),
    "ASP.NET PaginatedList": ({"items": ROWS, "hasNextPage": True}, "more: = body.hasNextPage"),
    "ABP": ({"items": ROWS, "totalCount": 3}, "total: = body.totalCount"),
    "DRF pages": ({"count": 3, "next": URL, "previous": None, "results": ROWS}, "url: = body.next"),
    "FastAPI": ({"items": ROWS, "total": 3, "page": 1, "size": 2}, "total: = body.total"),
    "FastAPI cursor": ({"items": ROWS, "next_page": "abc"}, "next: = body.next_page"),
    "OData 4": ({"value": ROWS, "@odata.nextLink": URL}, "url: = body['@odata.nextLink']"),
    "OData count": ({"value": ROWS, "@odata.count": 3}, "total: = body['@odata.count']"),
    "OData 2": ({"d": {"results": ROWS, "__next": URL}}, "url: = body.d['__next']"),
    "Azure": ({"value": ROWS, "nextLink": URL}, "url: = body.nextLink"),
    "Google": ({"books": ROWS, "nextPageToken": "x", "unreachable": []}, "body.nextPageToken"),
    "Google, an empty page": ({"nextPageToken": "x"}, "next: = body.nextPageToken"),
    "Google, a count as text": ({"books": ROWS, "totalSize": "3"}, "total: = body.totalSize"),
    "SCIM": ({"schemas": ["s"], "totalResults": 3, "Resources": ROWS}, "body.totalResults"),
    "JSON:API": ({"data": ROWS, "included": [], "links": {"next": URL}}, "url: = body.links.next"),
    "JSON:API meta": ({"data": ROWS, "meta": {"page": {"total": 3}}}, "body.meta.page.total"),
    "Kubernetes": ({"items": ROWS, "metadata": {"continue": "x"}}, "body.metadata['continue']"),
    "Stripe": ({"object": "list", "data": ROWS, "has_more": True}, "more: = body.has_more"),
    "Square": ({"refunds": ROWS, "cursor": "x"}, "next: = body.cursor"),
    "Elasticsearch": ({"hits": {"total": {"value": 3}, "hits": ROWS}}, "body.hits.total.value"),
    "FHIR": (
        {"id": "b", "link": [{"relation": "next", "url": URL}], "entry": ROWS},
        "l.relation == 'next'",
    ),
    "in an envelope": ({"data": {"keys": ROWS, "has_more": True}}, "body.data.has_more"),
    "a named list": ({"refunds": ROWS, "total": 3}, "total: = body.total"),
    "a null list": ({"data": None, "total": 3}, "total: = body.total"),
    "PostgREST": (Reply(200, ROWS, {"content-range": "0-1/3"}), "headers.get('content-range')"),
    "status 206": (Reply(206, ROWS), "offset: PARAMETER"),
    "Link": (Reply(200, ROWS, {"link": f"<{URL}>; rel=next"}), "url: = links.get('next')"),
    "X-Total-Count": (Reply(200, ROWS, {"X-Total-Count": "3"}), "headers.get('x-total-count')"),
    "X-Pagination": (Reply(200, ROWS, {"X-Pagination": '{"HasNext":true}'}), "x-pagination"),
    "with a BOM": (
        b"\xef\xbb\xbf" + json.dumps({"data": ROWS, "more": True}).encode(),
        "body.more",
    ),
}
WHOLES = {
    "an order": {"id": 7, "lines": ROWS, "total": 4200},
    "an order with no id": {"lines": ROWS, "total": 4200},
    "an order with items": {"number": "SO-1", "status": "paid", "items": ROWS, "total": 4200},
    "a cart": {"id": 7, "items": ROWS, "total_items": 5},
    "money": {"items": ROWS, "total": 42.5},
    "a book": {"title": "Walden", "authors": ROWS, "pages": 352},
    "a post": {"id": 7, "tags": ["a"], "links": {"next": URL}},
    "a customer's own metadata": {"id": 7, "tags": [], "metadata": {"total": "9"}},
    "a count alone": {"count": 12},
    "a last page": {"results": ROWS, "count": 2, "next": None, "total_pages": 1},
    "a cursor at the end": {"entries": ROWS, "cursor": "x", "has_more": False},
    "a cursor beside the count": {"entries": ROWS, "cursor": "x", "total": 2},
    "empty tokens": {"data": ROWS, "next_cursor": "", "next_page": 0, "links": {"last": URL}},
    "a sync token": {"items": ROWS, "nextSyncToken": "x"},
    "PostgREST, not counted": Reply(200, ROWS, {"content-range": "0-1/*"}),
}


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    with connected(generate(tmp_path_factory.mktemp("signs"), SPEC, ACTIONS)) as session:
        yield session


@pytest.mark.parametrize("name", PARTS)
def test_a_step_fails_and_names_the_paging_to_write(session, upstream, name):
    reply, paging = PARTS[name]
    is_bytes = isinstance(reply, bytes)
    upstream.on("*", Reply(200, reply, {"content-type": "application/json"}) if is_bytes else reply)
    error = session.fail("read")
    assert error["code"] == "UPSTREAM_DATA"
    assert paging in error["message"]
    assert "warnings" not in session.call("accept")


@pytest.mark.parametrize("name", WHOLES)
def test_a_record_or_a_whole_list_is_no_part(session, upstream, name):
    upstream.on("*", WHOLES[name])
    assert session.call("read")["reply"]


def test_a_list_tool_gives_its_rows_and_warns(session, upstream):
    upstream.on("GET /wrapped", {"data": ROWS, "meta": {"next_cursor": "x"}})
    upstream.on("GET /bare", Reply(200, ROWS, {"x-total-count": "9"}))
    for tool in ("list_wrapped", "list_bare"):
        page = session.call(tool)
        assert (page["items"], "incomplete" in page["warnings"][0]) == (ROWS, True)
    assert session.call("list_first") == {"items": ROWS, "next_cursor": None}
    assert session.fail("count")["code"] == "UPSTREAM_DATA"


def test_an_empty_part_of_a_list_is_not_said_to_be_no_match(session, upstream):
    upstream.on("GET /wrapped", {"data": [], "meta": {"next_cursor": "x"}})
    assert "there may be matches" in session.call("list_wrapped")["message"]
    upstream.on("GET /wrapped", {"data": []})
    assert session.call("list_wrapped")["message"] == "Nothing matches."


def test_take_needs_only_its_own_rows(session, upstream):
    counted = {"x-total-count": "9"}
    upstream.on("*", Reply(200, ROWS, counted), Reply(200, ROWS[:1], counted))
    assert session.call("first_two") == {"count": 2}
    assert session.fail("first_two")["code"] == "UPSTREAM_DATA"


def test_the_quick_test_passes_over_no_sign():
    chance = random.Random(1)
    names = ["id", "data", "items", "total", "next", "has_more", "cursor", "href", "note", "pages"]
    names += ["meta", "metadata", "links", "link", "paging", "result", "next_page_token"]

    def some_object(depth):
        values = [ROWS, 5, True, None, "a", "/next", [{"rel": "next", "href": "/2"}]]
        return {
            name: some_object(depth - 1)
            if depth and chance.random() < 0.4
            else chance.choice(values)
            for name in chance.sample(names, chance.randint(1, 4))
        }

    seen = set()
    for _ in range(10_000):
        body = some_object(2) | chance.choice([{}, {"data": ROWS}])
        reply = ApiReply(Response("", 200, {}, json.dumps(body).encode()), object)
        found = may_say_more(reply), signs_of(reply).of_more() is not None
        assert found != (False, True), body
        seen.add(found)
    assert len(seen) == 3
