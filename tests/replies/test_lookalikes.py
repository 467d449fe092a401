"""A notice that shares an id or a name with the record, and strange rows deep in a reply."""

from itertools import count

import pytest

from support.wire import (
    INTEGER,
    TEXT,
    connected,
    content,
    detail,
    document,
    generate,
    listing,
    operation,
    parameter,
    record,
)

REFUNDS = listing(record(id=INTEGER, state=TEXT, amount=INTEGER))
ORDER = record(id=TEXT, name=TEXT, status=TEXT, note=TEXT, refunds=REFUNDS)
RECEIPT = record(id=TEXT, order=TEXT, note=TEXT, state=TEXT) | {"required": ["id", "order", "note"]}
SEARCH = record(
    took=INTEGER,
    _shards=record(failures=listing(record(reason=TEXT))),
    hits=record(max_score=INTEGER, hits=REFUNDS),
)
DEEP = record(data=record(shop=record(refunds=REFUNDS)))
SPEC = document(
    operation("getOrder", "GET /order", reply=content(ORDER)),
    operation(
        "getStrict", "GET /strict", reply=content(ORDER | {"required": ["id", "status", "note"]})
    ),
    operation("getNamed", "GET /named", reply=content(ORDER | {"required": ["id", "name"]})),
    operation("addStrict", "POST /strict", reply=content(RECEIPT)),
    operation("pageOrder", "GET /pages", parameter("page"), reply=content(ORDER)),
    operation("search", "GET /search", reply=content(SEARCH)),
    operation("pageSearch", "GET /hits", parameter("page"), reply=content(SEARCH)),
    operation("listRefunds", "GET /refunds", reply=content(REFUNDS)),
    operation("getDeep", "GET /deep", reply=content(DEEP)),
    operation("addOrder", "POST /order", parameter("status"), reply=content(ORDER)),
    operation("declineOrder", "POST /decline", reply=content(ORDER)),
)


def counting(call, rows, **keys):
    return detail(
        call, returns={"open": f"= len([r for r in {rows} if r.state == 'open'])"}, **keys
    )


def adding(call, arguments=None, **returns):
    return {
        "kind": "write",
        "description": "Adds an order.",
        "subject": "order {input.n}",
        "input": {"n": INTEGER},
        "writes": {"added": {"call": call} | ({"with": arguments} if arguments else {})},
        "returns": returns,
    }


ACTIONS = {
    "order": counting("getOrder", "reply.refunds"),
    "strict": counting("getStrict", "reply.refunds"),
    "named": counting("getNamed", "reply.refunds"),
    "tested": counting("getOrder", "reply.refunds", failed_when="= body.status == 'down'"),
    "order_pages": counting("pageOrder", "reply", paging={"page": "page"}),
    "name": detail("getOrder", returns={"name": "= reply.name"}),
    "message": detail("getOrder", returns={"message": "= reply['message']"}),
    "search": counting("search", "reply.hits.hits"),
    "search_pages": counting(
        "pageSearch", "reply", paging={"page": "page", "items": "= body.hits.hits"}
    ),
    "took": detail("search", returns={"took": "= reply.took"}),
    "bare": counting("listRefunds", "reply"),
    "deep": counting("getDeep", "reply.data.shop.refunds"),
    "add": adding("addOrder", id="= added.id", note="= added.note"),
    "add_status": adding("addOrder", id="= added.id", status="= added.status"),
    "decline": adding("declineOrder", id="= added.id"),
    "report": adding("addOrder", {"query.status": "failed"}, id="= added.id"),
    "add_strict": adding("addStrict", id="= added.id"),
}
NONE_OPEN, OPEN, STRANGE = {"open": 0}, [{"state": "open"}], [{"doc": {"state": "open"}}]
FAILED = {"id": 1, "state": "gone", "error": "Not found"}
_numbers = count()


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    with connected(generate(tmp_path_factory.mktemp("lookalikes"), SPEC, ACTIONS)) as session:
        yield session


@pytest.mark.parametrize(
    ("tool", "reply", "named"),
    [
        ("order", {"id": "a1", "message": "Back at 5"}, "`id`, `message`"),
        ("order", {"name": "Upgrade", "from": 4, "until": 5}, "`name`, `from`, `until`"),
        ("order", {"id": "a1", "status": "maintenance", "message": "Back at 5"}, "`status`"),
        ("order", {"name": "RateLimited", "refunds": None, "message": "Wait."}, "`refunds`"),
        ("strict", {"id": "a1", "status": "down", "until": 5}, "`until`"),
        ("strict", {"id": "a1", "status": "maintenance"}, "`status`"),
        ("order", {"id": "a1", "success": False}, "`success`"),
        ("order", {"id": "a1", "status": "ok", "errorCode": "E42"}, "`errorCode`"),
        ("strict", {"id": "a1", "status": 404}, "`status`"),
        ("strict", {"id": "a1", "notice": "Down for maintenance"}, "`notice`"),
        ("named", {"id": "a1", "name": "Upgrade", "a": 1, "message": "Back at 5"}, "`message`"),
        ("order_pages", {"id": "a1", "message": "Back at 5"}, "`id`, `message`"),
        ("name", {"name": "SERVICE_UNAVAILABLE", "message": "Back at 5"}, "`name`, `message`"),
        ("search", {"hits": {"hits": STRANGE}}, "`doc` at `body.hits.hits`"),
        ("search", {"took": 1, "hits": {"results": OPEN}}, "`results` at `body.hits`"),
        ("search", {"hits": {"hits": [*OPEN, FAILED]}}, "one of its rows"),
        ("order_pages", {"id": "a1", "refunds": [FAILED]}, "one of its rows"),
        ("bare", [*OPEN, FAILED], "one of its rows"),
        ("search_pages", {"hits": {"hits": STRANGE}}, "`doc` at `body.hits.hits`"),
        ("order_pages", {"id": "a1", "refunds": STRANGE}, "`doc` at `body.refunds`"),
        ("deep", {"data": {"shop": {"refunds": STRANGE}}}, "`body.data.shop.refunds`"),
    ],
)
def test_a_lookalike_is_an_error_that_names_its_keys(session, upstream, tool, reply, named):
    upstream.on("*", reply)
    error = session.fail(tool)
    assert (error["code"], named in error["message"]) == ("UPSTREAM_DATA", True), error


@pytest.mark.parametrize(
    ("tool", "reply", "result"),
    [
        ("order", {"id": "a1"}, NONE_OPEN),
        ("order", {"id": "a1", "new": 1}, NONE_OPEN),
        ("order", {"id": "a1", "_links": {}, "@odata.etag": "1", "$schema": "a"}, NONE_OPEN),
        ("order", {"id": "a1", "note": None, "a": 1, "b": 2, "message": "Hello"}, NONE_OPEN),
        ("order", {"id": "a1", "status": "failed", "message": "Card declined"}, NONE_OPEN),
        ("order", {"id": "a1", "success": True, "message": "No refunds"}, NONE_OPEN),
        ("strict", {"id": "a1"}, NONE_OPEN),
        ("strict", {"id": "a1", "name": "Maintenance"}, NONE_OPEN),
        ("strict", {"id": "a1", "status": "maintenance", "note": "Hello"}, NONE_OPEN),
        ("named", {"id": "a1", "name": "Ann", "a": 1, "b": 2, "c": 3}, NONE_OPEN),
        ("name", {"id": "a1", "name": "Maintenance", "message": "Noted"}, {"name": "Maintenance"}),
        ("tested", {"id": "a1", "message": "Hello"}, NONE_OPEN),
        ("name", {"name": "Maintenance", "a": 1, "b": 2}, {"name": "Maintenance"}),
        ("message", {"id": "a1", "message": "Host not found"}, {"message": "Host not found"}),
        ("search", {"hits": {"hits": [*STRANGE, *OPEN]}}, {"open": 1}),
        ("search", {"hits": {"max_score": None}}, NONE_OPEN),
        ("search", {"took": 1, "hits": {}}, NONE_OPEN),
        ("search", {"_shards": {"failures": STRANGE}, "hits": {"hits": []}}, NONE_OPEN),
        ("bare", [{"id": 1, "state": "open", "error": None}, FAILED | {"amount": 5}], {"open": 1}),
        ("took", {"took": 1, "hits": {"hits": [FAILED]}}, {"took": 1}),
        ("took", {"took": 1, "hits": {"hits": STRANGE}}, {"took": 1}),
    ],
)
def test_a_sparse_reply_still_answers(session, upstream, tool, reply, result):
    upstream.on("*", reply)
    assert session.call(tool) == result


def test_an_id_shows_that_a_write_was_made_unless_it_comes_with_bad_news(session, upstream):
    upstream.on("*", {"id": "a1", "message": "Thank you"}, {"id": "b2", "message": "Try again"})
    assert session.call("add", n=next(_numbers)) == {"id": "a1"}
    assert session.fail("add", n=next(_numbers))["code"] == "OUTCOME_UNKNOWN"


@pytest.mark.parametrize(
    ("tool", "beside_the_id"),
    [
        ("add", {"error": "Card declined"}),
        ("add", {"result": "DECLINED"}),
        ("add", {"status": "failed"}),
        ("add", {"status": 422, "title": "Validation failed"}),
        ("add", {"errorCode": "E42"}),
        ("add", {"success": "false"}),
        ("add", {"id": "", "message": "Not saved"}),
        ("add_strict", {"order": "7", "error": "The order is closed"}),
        ("decline", {"status": "error"}),
        ("add", {"note": "Echoed", "success": False}),
        ("add_strict", {"status": "error", "message": "Card declined"}),
        ("add_strict", {"state": "declined"}),
        ("add_strict", {"ok": False}),
        ("add_strict", {"errors": [{"message": "Locked"}]}),
        ("add_strict", {"message": "Back at 5"}),
        ("add_strict", {"state": "maintenance"}),
    ],
)
def test_an_id_does_not_outweigh_a_sign_of_failure(session, upstream, tool, beside_the_id):
    upstream.on("*", {"id": "a1"} | beside_the_id)
    assert session.fail(tool, n=next(_numbers))["code"] == "OUTCOME_UNKNOWN"


@pytest.mark.parametrize(
    ("tool", "beside_the_id"),
    [
        ("add", {"error": {"code": 0, "message": ""}, "errors": "none"}),
        ("add_strict", {"key": "A-1", "self": "/a1"}),
        ("add_strict", {"message": "Maintenance fee scheduled"}),
        ("add_status", {"status": "failed"}),
        ("decline", {"status": "declined"}),
        ("report", {"status": "failed"}),
        ("add", {"error": None, "success": True}),
        ("add", {"name": "Maintenance", "message": "Logged"}),
        ("add_strict", {}),
        ("add_strict", {"state": "new", "_links": {}}),
        ("add_strict", {"message": "Created"}),
    ],
)
def test_a_record_that_was_made_may_be_sparse_or_have_failed(
    session, upstream, tool, beside_the_id
):
    upstream.on("*", {"id": "a1"} | beside_the_id)
    result = session.call(tool, n=next(_numbers))
    assert (result["id"], result.get("warnings")) == ("a1", None)


@pytest.mark.parametrize("sign", [{"state": "declined"}, {"error": "No funds"}])
def test_a_whole_record_with_a_failure_that_the_action_ignores_is_not_silent(
    session, upstream, sign
):
    upstream.on("*", {"id": "a1", "order": "7", "note": ""} | sign)
    n = next(_numbers)
    first, repeat = session.call("add_strict", n=n), session.call("add_strict", n=n)
    for result in (first, repeat):
        assert f"shows a failure in `{next(iter(sign))}` of added" in result["warnings"][0]
