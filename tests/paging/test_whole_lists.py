"""Paged lists as frameworks serve them, and the ways in which their pages fail to add up."""

import json
from functools import partial

import pytest

from support.api import Hangup, Reply, StandIn
from support.project import Project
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
    runtime,
)

ROW = record(id=INTEGER, amount=INTEGER, note=TEXT)
ROWS = listing(ROW)
BOOLEAN = {"type": "boolean"}
PAGEABLE = record(page=INTEGER | {"minimum": 0}, size=INTEGER)
PAGE = parameter("page", schema=INTEGER)


def get(name, *parameters, **fields):
    return operation(
        name, f"GET /{name}", *parameters, reply=content(record(**fields or {"data": ROWS}))
    )


SPEC = document(
    get(
        "spring", parameter("pageable", schema=PAGEABLE, required=True), content=ROWS, last=BOOLEAN
    ),
    get(
        "jsonapi",
        parameter("page", schema=record(number=INTEGER, size=INTEGER), style="deepObject"),
        data=ROWS,
        included=ROWS,
        meta=record(pages=INTEGER),
    ),
    get(
        "loopback",
        {"name": "filter", "in": "query", **content(record(skip=INTEGER, where=record(kind=TEXT)))},
    ),
    get("odata", parameter("$skip", schema=INTEGER), parameter("$top", schema=INTEGER), value=ROWS),
    get("azure", value=ROWS),
    get("numbered", PAGE),
    get("skipping", parameter("offset", schema=INTEGER)),
    get("tokens", parameter("after"), data=ROWS, more=TEXT),
    get("plain"),
    operation(
        "stripe",
        "GET /stripe",
        parameter("starting_after"),
        reply=content(record(data=ROWS, has_more=BOOLEAN) | {"required": ["data", "has_more"]}),
    ),
    operation(
        "search",
        "POST /search",
        body=content(record(pagination=record(page=INTEGER, order=TEXT))),
        reply=content(record(data=ROWS)),
    ),
)
SUM = {"sum": "= sum(row.amount for row in reply)"}
COUNTED = {"page": "page", "total": "= body.total"}
SCROLL = {"token": "after", "next": "= body.more"}


def summed(call, paging, arguments=None, **step):
    return detail(call, arguments, returns=SUM, paging=paging, **step)


def lister(call, **keys):
    rows = {"call": call, "limit": 3, "returns": {"amount": "= row.amount"}, **keys}
    return {"kind": "list", "description": "Lists rows.", "rows": rows}


ACTIONS = {
    "spring": summed(
        "spring",
        {"page": "pageable.page", "size": "size", "max_size": 2, "more": "= not body.last"},
    ),
    "jsonapi": summed(
        "jsonapi", {"page": "page[number]", "pages": "= body.meta.pages"}, {"page": {"size": 2}}
    ),
    "loopback": summed("loopback", {"offset": "filter.skip"}, {"filter": {"where": {"kind": "a"}}}),
    "odata": summed("odata", {"offset": "$skip", "size": "$top", "max_size": 2}),
    "azure": summed("azure", {"url": "= body.nextLink"}),
    "search": summed("search", {"page": "pagination.page"}, {"pagination": {"order": "asc"}}),
    "numbered": summed("numbered", {"page": "page"}),
    "counted": summed("numbered", COUNTED),
    "ruled": summed("numbered", COUNTED, require=[{"that": "= len(reply) < 99", "else": "Many."}]),
    "estimated": summed("numbered", {"page": "page", "total": "none"}),
    "flagged": summed("numbered", {"page": "page", "more": "= body.has_more"}),
    "shared_ids": summed("numbered", {"page": "page", "id": "none"}),
    "first_two": summed("numbered", COUNTED, take=2),
    "skipping": summed("skipping", {"offset": "offset"}),
    "tokens": summed("tokens", SCROLL),
    "stripe": summed(
        "stripe",
        {"token": "starting_after", "next": "= last(body.data).id if body.has_more else None"},
    ),
    "tested": summed("numbered", COUNTED, failed_when="= body.stale"),
    # As the errors of unpaged calls suggest them.
    "fhir": summed("azure", {"url": "= first([l.url for l in body.link if l.relation == 'next'])"}),
    "postgrest": summed(
        "skipping", {"offset": "offset", "total": "= headers.get('content-range').split('/')[1]"}
    ),
    "list_counted": lister("numbered", paging=COUNTED),
    "list_tokens": lister("tokens", paging=SCROLL),
    "list_plain": lister("plain"),
    # It shares the record of the rows, and reads a field that the others do not.
    "notes": detail("plain", returns={"notes": "= [row.note for row in reply.data]"}),
}


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    server = generate(tmp_path_factory.mktemp("whole"), SPEC, ACTIONS, reads=["search"])
    with connected(server) as session:
        yield session


def rows(*ids):
    """Each row has a digit of its own in a sum, so a row that is lost or doubled shows."""
    return [{"id": id, "amount": 10**id} for id in ids]


FIVE, WHOLE = rows(*range(5)), {"sum": 11111}


def two_from(start):
    return FIVE[start : start + 2]


def pages(*bodies):
    return lambda request: bodies[min(int(request.query["page"]), len(bodies)) - 1]


def amounts(session, tool):
    found, warnings, cursor = [], [], {}
    while cursor is not None:
        page = session.call(tool, **cursor)
        found += [row["amount"] for row in page["items"]]
        warnings.append(" ".join(page.get("warnings", ())))
        cursor = page["next_cursor"] and {"cursor": page["next_cursor"]}
    return sum(found), warnings


def test_a_has_more_test_and_a_position_in_an_exploded_object(session, upstream):
    def spring(request):
        page = int(request.query["page"])
        return {"content": two_from(2 * page), "last": page == 2, "totalElements": 5}

    upstream.on("*", spring)
    assert session.call("spring") == WHOLE
    assert set(upstream.lines) == {f"GET /spring?size=2&page={page}" for page in range(3)}


def test_a_page_count_and_a_position_in_a_deep_object(session, upstream):
    by_number = {"1": two_from(0), "2": [], "3": FIVE[2:]}
    upstream.on("*", lambda r: {"data": by_number[r.query["page[number]"]], "meta": {"pages": 3}})
    assert session.call("jsonapi") == WHOLE
    assert upstream.requests[0].query == {"page[size]": "2", "page[number]": "1"}


def test_a_position_joins_the_fields_that_the_step_gives(session, upstream):
    upstream.on(
        "GET /loopback", lambda r: {"data": two_from(json.loads(r.query["filter"])["skip"])}
    )
    upstream.on("POST /search", lambda r: {"data": two_from(2 * r.json["pagination"]["page"] - 2)})
    assert session.call("loopback") == session.call("search") == WHOLE
    assert json.loads(upstream.requests[0].query["filter"]) == {"where": {"kind": "a"}, "skip": 0}
    assert upstream.writes[0].json == {"pagination": {"order": "asc", "page": 1}}


def test_top_is_a_page_size_beside_skip(session, upstream):
    upstream.on("*", lambda r: {"value": two_from(int(r.query["$skip"])), "@odata.count": 5})
    assert session.call("odata") == WHOLE


@pytest.mark.parametrize("path", ["/azure", ""], ids=["same path", "a proxy's prefix"])
def test_a_link_that_the_spec_omits_is_followed_on_the_configured_origin(session, upstream, path):
    with StandIn() as inner:
        upstream.on("GET /azure", {"value": FIVE[:2], "nextLink": f"{inner.url}{path}?at=a%2Fb"})
        upstream.on("GET /azure?at=a%2Fb", {"value": FIVE[2:]})
        assert session.call("azure") == WHOLE
    assert inner.requests == []


def test_a_link_that_is_no_web_address_is_refused(session, upstream):
    upstream.on("*", {"value": FIVE, "nextLink": "mailto:ada@example.com"})
    assert (session.fail("azure")["code"], len(upstream.requests)) == ("UPSTREAM_DATA", 1)


@pytest.mark.parametrize("tool", ["numbered", "counted"])
@pytest.mark.parametrize(
    "sign", [{"total": 9}, {"meta": {"total_count": 9}}, {"has_more": True}, {"total_pages": 4}]
)
def test_a_list_that_ends_before_its_replies_say_so_fails(session, upstream, tool, sign):
    upstream.on("*", pages({"data": FIVE, **sign}, {"data": [], **sign}))
    assert session.fail(tool)["code"] == "UPSTREAM_DATA"


def test_a_list_tool_warns_on_its_last_page_and_take_needs_only_its_rows(session, upstream):
    upstream.on("*", pages({"data": FIVE, "total": 9}, {"data": [], "total": 9}))
    total, (first, last) = amounts(session, "list_counted")
    assert (total, first, "only 5 of the 9" in last) == (11111, "", True)
    assert session.call("first_two") == {"sum": 11}
    assert session.call("estimated") == WHOLE


def test_a_token_that_the_paging_does_not_read_is_noticed(session, upstream):
    upstream.on("*", {"data": FIVE, "nextPageToken": "x"})
    assert "next: = body.nextPageToken" in session.fail("tokens")["message"]


def test_a_required_field_that_is_absent_does_not_end_a_list(session, upstream):
    upstream.on("*", {"data": FIVE[:2], "has_more": True}, {"data": FIVE[2:], "has_more": False})
    assert session.call("stripe") == WHOLE
    upstream.on("*", {"data": FIVE[:2]})
    assert "has_more`" in session.fail("stripe")["message"]


def test_a_calls_own_failure_test_sees_each_page(session, upstream):
    upstream.on("*", pages({"data": FIVE[:2], "total": 5}, {"data": FIVE[2:], "stale": True}))
    assert session.fail("tested")["code"] == "UPSTREAM_REJECTED"


def test_a_link_among_links_and_a_total_in_a_range(session, upstream):
    links = [{"relation": "self", "url": "/azure"}, {"relation": "next", "url": "/azure?at=2"}]
    upstream.on("GET /azure", {"value": FIVE[:2], "link": links})
    upstream.on("GET /azure?at=2", {"value": FIVE[2:], "link": links[:1]})
    upstream.on("GET /skipping", Reply(200, {"data": FIVE}, {"content-range": "0-4/5"}))
    assert session.call("fhir") == session.call("postgrest") == WHOLE
    assert len(upstream.requests) == 3


def test_a_total_of_one_page_does_not_end_a_list_that_goes_on(session, upstream):
    first = {"data": FIVE[:2], "total": 2, "next_page": 2}
    upstream.on("*", pages(first, {"data": FIVE[2:], "total": 3}, {"data": [], "next_page": 4}))
    assert session.call("counted") == WHOLE


def test_a_has_more_test_ends_the_list_only_when_it_is_false(session, upstream):
    upstream.on("*", pages({"data": FIVE[:2]}, {"data": FIVE[2:], "has_more": False}, Reply(500)))
    assert session.call("flagged") == WHOLE


def test_an_error_past_the_counted_rows_is_the_end(session, upstream):
    upstream.on("GET /numbered", pages({"data": FIVE, "count": 5}, Reply(404)))
    counted = Reply(206, {"data": FIVE}, {"content-range": "0-4/5"})
    upstream.on("GET /skipping", lambda r: counted if r.query["offset"] == "0" else Reply(416))
    assert session.call("numbered") == session.call("skipping") == WHOLE
    upstream.on("GET /numbered", pages({"data": FIVE, "count": 6}, Reply(404)))
    assert session.fail("numbered")["code"] == "UPSTREAM_UNAVAILABLE"


def test_only_the_first_page_can_be_not_found(session, upstream):
    upstream.on("GET /numbered", pages({"data": FIVE}, Reply(404)))
    error = session.fail("numbered")
    assert error["code"] == "UPSTREAM_DATA"
    assert "`errors: [{status: 404, value: []}]`" in error["message"]
    upstream.on("GET /numbered", Reply(404))
    assert session.fail("numbered")["code"] == "NOT_FOUND"


def test_a_row_that_comes_twice_never_reaches_a_sum(session, upstream):
    upstream.on("GET /numbered", pages(*({"data": rows(*p)} for p in ([0, 1], [2, 3], [4, 0], []))))
    assert "the same row twice" in session.fail("numbered")["message"]
    assert session.call("shared_ids") == {"sum": 11112}
    upstream.on("GET /tokens", {"data": rows(0, 1), "more": "x"})
    upstream.on("GET /tokens?after=x", {"data": [{"id": 1, "amount": 7}]})
    assert "the same row twice" in session.fail("tokens")["message"]
    assert "repeated" in session.call("list_tokens")["warnings"][0]


def test_equal_rows_with_no_id_are_told_from_one_row_that_comes_twice(session, upstream):
    def skipping(first, amounts, request):
        start = max(int(request.query["offset"]) - first, 0)
        return {"data": [{"amount": amount} for amount in amounts[start : start + 3]]}

    upstream.on("*", partial(skipping, 0, [1, 20, 300, 300, 4000]))
    assert session.call("skipping") == {"sum": 4621}
    upstream.on("*", partial(skipping, 1, [1, 20, 300, 4000]))
    assert "`first: 1`" in session.fail("skipping")["message"]


@pytest.mark.parametrize("after_requests", [1, 2, 3])
@pytest.mark.parametrize("tool", ["numbered", "ruled"])
def test_one_row_gone_and_one_added_is_noticed(session, upstream, tool, after_requests):
    def numbered(request):
        now = FIVE if len(upstream.requests) <= after_requests else rows(1, 2, 3, 4, 5)
        start = 2 * int(request.query["page"]) - 2
        return {"data": now[start : start + 2], **({"total": 5} if tool == "ruled" else {})}

    upstream.on("*", numbered)
    assert "changed while" in session.fail(tool)["message"]
    assert session.call(tool) == {"sum": 111110}


def test_a_field_that_changes_by_itself_moves_no_row(session, upstream):
    def stamped(rows):
        return {"data": [row | {"note": str(len(upstream.requests))} for row in rows]}

    upstream.on("GET /numbered", lambda r: stamped(two_from(2 * int(r.query["page"]) - 2)))
    upstream.on("GET /plain", lambda r: stamped(FIVE))
    assert session.call("numbered") == WHOLE
    assert amounts(session, "list_counted") == amounts(session, "list_plain") == (11111, ["", ""])


class Scroll:
    """One token for all pages. A request without it starts again."""

    def __init__(self, lost_request=None):
        self.lost_request = lost_request
        self.requests = self.at = 0

    def __call__(self, request):
        self.requests += 1
        self.at = self.at + 2 if "after" in request.query else 0
        body = {"data": two_from(self.at), "more": "same"}
        return Hangup() if self.requests == self.lost_request else body


def test_a_scroll_is_read_whole_by_a_step_and_across_cursors(session, upstream):
    upstream.on("*", Scroll())
    assert session.call("tokens") == WHOLE
    assert amounts(session, "list_tokens") == (11111, ["", ""])


def test_a_scroll_whose_page_was_lost_fails(session, upstream):
    upstream.on("*", Scroll(lost_request=2))
    assert "may have been lost" in session.fail("tokens")["message"]


def test_a_stream_gives_each_page_and_then_any_fault(session, upstream, monkeypatch):
    seen, paging = [], runtime("upstream.paging")

    async def streamed(self):
        async for page in self.stream():
            seen.append([row.amount for row in page.items])
        assert not self.call.ctx.reads
        return []

    monkeypatch.setattr(paging.Pages, "__await__", lambda self: streamed(self).__await__())
    upstream.on("*", pages({"data": FIVE[:2], "total": 3}, {"data": FIVE[2:3], "total": 3}))
    session.call("counted")
    assert seen == [[1, 10], [100]]
    upstream.on("*", pages({"data": FIVE[:2], "total": 3}, {"data": []}))
    assert (session.fail("counted")["code"], seen[2:]) == ("UPSTREAM_DATA", [[1, 10]])


@pytest.mark.parametrize(
    ("parameters", "is_paged"),
    [
        *(([name], True) for name in ("start", "startIndex", "$skip", "page[number]", "skipCount")),
        *(
            ([name], True)
            for name in ("$skiptoken", "pageToken", "continuationToken", "PageNumber")
        ),
        (["from", "size"], True),
        (["start", "end"], False),
        (["limit"], False),
    ],
)
def test_counting_an_unpaged_list_is_refused_for_any_position(tmp_path, parameters, is_paged):
    spec = document(get("rows", *(parameter(name, schema=INTEGER) for name in parameters)))
    actions = """
        actions:
          count_rows:
            kind: detail
            description: How many rows there are.
            steps: {rows: {call: rows}}
            returns: {count: = len(rows.data)}
    """
    assert ("unpaged" in Project(tmp_path).define(actions, spec).run("check").errors) == is_paged
