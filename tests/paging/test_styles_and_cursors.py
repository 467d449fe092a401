"""Paged steps and list tools, against an API that pages in every style."""

import base64
import json
import string
from dataclasses import dataclass
from datetime import timedelta
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.api import Reply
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

ITEM = record(id=INTEGER, text=TEXT, open={"type": "boolean"})
SHEET = content(record(data=listing(ITEM), total=INTEGER, more=TEXT))
ASKS = {"page": INTEGER, "offset": INTEGER, "after": TEXT, "size": INTEGER, "q": TEXT}
SIZED = {"size": "size", "max_size": 7, "items": "= body.data", "total": "= body.total"}
PAGING = {
    "page": {"page": "page", **SIZED},
    "offset": {"offset": "offset", **SIZED},
    "token": {"token": "after", "next": "= body.more", **SIZED},
    "url": {"url": "= links.next", **SIZED},
}
STYLES = {
    **{style: ("listItems", paging) for style, paging in PAGING.items()},
    **{f"body_{style}": ("searchItems", PAGING[style]) for style in ("page", "offset", "token")},
}
SPEC = document(
    operation(
        "listItems", "GET /items", *(parameter(n, schema=s) for n, s in ASKS.items()), reply=SHEET
    ),
    operation("searchItems", "POST /items", body=content(record(**ASKS)), reply=SHEET),
    operation("getItem", "GET /items/{id}", parameter("id", "path", INTEGER), reply=content(ITEM)),
)
ROW = {"id": "= item.id", "text": "= item.text"}
IDS = {"ids": "= [item.id for item in reply]", "total": "= total(reply)"}


def lister(style, top=None, **rows):
    call, paging = STYLES[style]
    source = {"call": call, "with": {"q": "= input.q"}, "paging": paging}
    return {
        "kind": "list",
        "description": "Lists items.",
        "input": {"q": {**TEXT, "optional": True}},
        "max_bytes": 600,
        "rows": {**source, "as": "item", "limit": 4, "returns": ROW, **rows},
        **(top or {}),
    }


LOOKED_UP = {"full": {"call": "getItem", "with": {"id": "= item.id"}}}
ACTIONS = {
    **{f"all_{s}": detail(call, returns=IDS, paging=p) for s, (call, p) in STYLES.items()},
    **{f"list_{style}": lister(style) for style in STYLES},
    **{f"open_{style}": lister(style, keep="= item.open", max=9) for style in STYLES},
    "looked_up": lister("page", steps=LOOKED_UP, keep="= full.open"),
    "held": lister("page", {"steps": {"items": {"call": "listItems", "paging": PAGING["page"]}}})
    | {
        "rows": {"from": "= items", "as": "item", "limit": 4, "keep": "= item.open", "returns": ROW}
    },
    "worded": lister("page", {"empty": "No item is like {input.q or 'that'}."}),
    "first_three": detail("listItems", returns=IDS, paging=PAGING["page"], take=3),
    "at_most_ten": detail("listItems", returns=IDS, paging=PAGING["page"], max=10),
    "or_none": detail(
        "listItems", returns=IDS, paging=PAGING["token"], errors=[{"status": 403, "value": []}]
    ),
    "texts": detail(
        "listItems", returns={"texts": "= [item.text for item in reply]"}, paging=PAGING["page"]
    ),
}


@dataclass
class Shelf:
    """Caps page sizes silently. With `gaps`, every other page of tokens is empty."""

    items: list
    cap: int = 100
    counts: bool = False
    gaps: bool = False
    padding: int = 0

    def __call__(self, request):
        if request.path != "/items":
            return next(i for i in self.items if request.path == f"/items/{i['id']}")
        asked = request.json if request.method == "POST" else request.query
        size = min(int(asked.get("size", 5)), self.cap)
        after = asked.get("after", "0").lstrip("x")
        start = int(after.rstrip("!")) + int(asked.get("offset", 0))
        start += (int(asked.get("page", 1)) - 1) * size
        numbered = "page" in asked or "offset" in asked
        skipped = self.gaps and not numbered and not after.endswith("!")
        data = [] if skipped else self.items[start : start + size]
        end = start + len(data)
        more = f"{'x' * self.padding}{end}{'!' * skipped}" if end < len(self.items) else ""
        links = f'</items?after=0>; rel="first", <?after={more}&size={size}>; rel="next"'
        body = {"data": data, "more": more, "total": len(self.items) if self.counts else None}
        return Reply(200, body, {"link": links} if more else {})


def items(*ids):
    return [{"id": id, "text": "", "open": True} for id in ids]


def ids(page):
    return [row["id"] for row in page["items"]]


def walk(session, tool, cursor=None):
    rows = []
    for _ in range(100):
        result = session.result(tool, **({"cursor": cursor} if cursor else {}))
        page = result.structured_content
        assert not result.is_error, page
        assert len(result.content[0].text.encode()) <= 600
        assert len(page["items"]) <= 4
        assert "warnings" not in page
        rows += ids(page)
        if (cursor := page["next_cursor"]) is None:
            return rows
        assert len(cursor) == 64
    raise AssertionError("the list does not end")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("paging"), SPEC, ACTIONS, reads=["searchItems"])


@pytest.fixture(scope="module")
def session(server):
    with connected(server) as session:
        yield session


shelves = st.builds(
    Shelf,
    st.integers(0, 24)
    .flatmap(
        lambda count: st.lists(
            st.tuples(st.sampled_from([0, 0, 90, 170]), st.booleans()),
            min_size=count,
            max_size=count,
        )
    )
    .map(lambda rows: [{"id": i, "text": "é" * n, "open": o} for i, (n, o) in enumerate(rows)]),
    cap=st.integers(1, 8),
    counts=st.booleans(),
    gaps=st.booleans(),
    padding=st.sampled_from([0, 300]),
)


@pytest.mark.parametrize("style", STYLES)
@settings(max_examples=10)
@given(shelf=shelves)
def test_no_row_is_lost_or_repeated(session, upstream, style, shelf):
    upstream.on("*", shelf)
    every = [item["id"] for item in shelf.items]
    assert session.call(f"all_{style}")["ids"] == every
    assert walk(session, f"list_{style}") == every
    assert walk(session, f"open_{style}") == [item["id"] for item in shelf.items if item["open"]]


@pytest.mark.parametrize("tool", ["looked_up", "held"])
@settings(max_examples=10)
@given(shelf=shelves)
def test_no_row_is_lost_with_row_steps_or_from_a_value(session, upstream, tool, shelf):
    upstream.on("*", shelf)
    assert walk(session, tool) == [item["id"] for item in shelf.items if item["open"]]


@pytest.mark.parametrize("style", ["page", "offset"])
@pytest.mark.parametrize(
    "change",
    [
        lambda before: items(90) + before,
        lambda before: items(90, 91, 92) + before,
        lambda before: before[2:],
        lambda before: before[:4] + before[8:],
        lambda before: before[:8] + before[9:],
    ],
    ids=["one added", "three added", "two gone", "last page gone", "next row gone"],
)
def test_a_cursor_finds_its_row_when_the_list_shifts(session, upstream, style, change):
    upstream.on("*", shelf := Shelf(items(*range(20))))
    tool = f"list_{style}"
    cursor = session.call(tool, cursor=session.call(tool)["next_cursor"])["next_cursor"]
    shelf.items = change(shelf.items)
    assert walk(session, tool, cursor) == [i["id"] for i in shelf.items if 8 <= i["id"] < 90]


def test_a_place_that_is_lost_is_said_to_be(session, upstream):
    upstream.on("*", shelf := Shelf(items(*range(20))))
    cursor = session.call("list_page")["next_cursor"]
    shelf.items = items(*range(50, 70))
    assert "changed" in session.call("list_page", cursor=cursor)["warnings"][0]


def test_numbered_pages_end_at_the_total_or_an_empty_page(session, upstream):
    upstream.on("*", Shelf(items(1, 2, 3), cap=2, counts=True))
    assert session.call("all_page") == {"ids": [1, 2, 3], "total": 3}
    upstream.on("*", Shelf(items(1, 2, 3), cap=2))
    assert session.call("all_offset") == {"ids": [1, 2, 3]}
    assert [request.target for request in upstream.requests] == [
        *(f"/items?size=7&page={page}" for page in (1, 2, 1)),
        *(f"/items?size=7&offset={offset}" for offset in (0, 2, 3, 0)),
    ]


def test_a_page_of_rows_takes_one_request(session, upstream):
    upstream.on("*", Shelf(items(*range(50))))
    assert ids(session.call("list_page")) == [0, 1, 2, 3]
    assert session.call("first_three") == {"ids": [0, 1, 2]}
    assert upstream.lines == ["GET /items?size=5&page=1", "GET /items?size=3&page=1"]


def test_a_step_fails_rather_than_answer_from_part_of_the_data(session, upstream):
    upstream.on("*", Shelf(items(*range(10))))
    assert len(session.call("at_most_ten")["ids"]) == 10
    upstream.on("*", Shelf(items(*range(11))))
    assert session.fail("at_most_ten")["code"] == "TOO_MUCH_DATA"
    upstream.on("*", Reply(403))
    assert session.call("or_none") == {"ids": []}
    upstream.on("*", Shelf(items(*range(10))), Reply(403))
    assert session.fail("or_none")["code"] == "FORBIDDEN"


@pytest.mark.parametrize("style", PAGING)
def test_an_api_that_ignores_paging_is_noticed(session, upstream, style):
    body = {"data": items(1, 2, 3, 4), "more": "same"}
    upstream.on("*", lambda r: Reply(200, body | {"echo": r.target}, {"link": "<?p=2>; rel=next"}))
    assert session.fail(f"all_{style}")["code"] == "UPSTREAM_DATA"
    assert session.fail(f"list_{style}")["code"] == "UPSTREAM_DATA"


def test_pages_that_only_look_alike_are_not_repeats(session, upstream):
    upstream.on("*", Shelf(items(*range(21))))
    assert session.call("texts") == {"texts": [""] * 21}


def test_no_match_an_unfinished_scan_and_a_failure_differ(session, upstream):
    upstream.on("*", Shelf([]))
    none = {"items": [], "next_cursor": None, "message": "No item is like x."}
    assert session.call("worded", q="x") == none
    upstream.on("*", Shelf([item | {"open": False} for item in items(*range(30))]))
    unfinished = session.call("open_page")
    assert (unfinished["items"], len(unfinished["next_cursor"])) == ([], 64)
    assert "not finished" in unfinished["message"]
    upstream.on("*", Reply(500))
    assert session.fail("worded")["code"] == "UPSTREAM_UNAVAILABLE"


def test_a_row_past_the_budget_is_cut_and_the_list_goes_on(session, upstream):
    upstream.on("*", Shelf([{"id": 1, "text": "x" * 5000}, *items(2)]))
    first = session.call("list_page")
    assert (ids(first), "5,000 characters" in first["warnings"][0]) == ([1], True)
    assert walk(session, "list_page", first["next_cursor"]) == [2]


@pytest.mark.parametrize("padding", [0, 300], ids=["short token", "long token"])
def test_a_cursor_is_opaque_bound_and_works_in_another_process(server, api, padding):
    api.on("*", Shelf(items(*range(20)), cap=2, padding=padding))
    with server.against(api).connect() as session:
        cursor = session.call("list_token", q="a")["next_cursor"]
        for tool, q in [("list_token", "b"), ("list_url", "a")]:
            assert session.fail(tool, q=q, cursor=cursor)["code"] == "BAD_CURSOR"
    assert not any(word in base64.urlsafe_b64decode(cursor) for word in (b"xxxx", b"\0\0\0\0"))
    with server.connect() as session:
        assert ids(session.call("list_token", q="a", cursor=cursor)) == [4, 5, 6, 7]
        clock = runtime("core.clock")
        with patch.object(clock, "now", return_value=clock.now() + timedelta(minutes=61)):
            assert "expired" in session.fail("list_token", q="a", cursor=cursor)["message"]
    for other in ({"LOGNAME": "someone-else"}, {"SHOP_BASE_URL": f"{api.url}/other"}):
        with patch.dict(server.env, other), server.connect() as session:
            assert session.fail("list_token", q="a", cursor=cursor)["code"] == "BAD_CURSOR"


ALPHABET = string.ascii_letters + string.digits + "-_"


@settings(max_examples=100)
@given(
    start=st.integers(0, 64),
    length=st.integers(0, 3),
    text=st.text(max_size=3) | st.text(ALPHABET + "+/= \n", max_size=70),
)
def test_a_changed_cursor_is_refused_before_any_request(session, upstream, start, length, text):
    upstream.on("*", Shelf(items(*range(20))))
    cursor = session.call("list_page")["next_cursor"]
    changed = cursor[:start] + text + cursor[start + length :]
    sent = len(upstream.requests)
    if changed != cursor:
        error = session.fail("list_page", cursor=changed)
        assert (error["code"], len(upstream.requests)) == ("BAD_CURSOR", sent), json.dumps(error)


def changing(shelf, change):
    """Answers as the shelf does, and then changes it."""

    def answer(request):
        reply = shelf(request)
        shelf.items = change(shelf.items)
        return reply

    return answer


@pytest.mark.parametrize("tool", ["all_page", "all_offset", "all_url", "open_page"])
@pytest.mark.parametrize(
    ("change", "counts"),
    [(lambda before: items(90) + before, False), (lambda before: before[1:], True)],
    ids=["one added", "one gone"],
)
def test_a_list_that_shifts_during_a_call_is_not_answered(session, upstream, tool, change, counts):
    shelf = Shelf(items(*range(10)), cap=3, counts=counts)
    upstream.on("*", changing(shelf, change), shelf)
    error = session.fail(tool)
    assert (error["code"], error["isRetryable"]) == ("UPSTREAM_UNAVAILABLE", True)
    assert "changed while it was being read" in error["message"]


def test_rows_added_at_the_end_are_no_shift(session, upstream):
    shelf = Shelf(items(1, 2, 3, 4), cap=3, counts=True)
    upstream.on("*", changing(shelf, lambda before: before + items(5)), shelf)
    assert session.call("all_offset")["ids"] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("style", PAGING)
def test_a_cursor_between_two_pages_notices_a_shift(session, upstream, style):
    shelf = Shelf([item | {"open": not 4 <= item["id"] < 14} for item in items(*range(20))])
    upstream.on("*", shelf)
    cursor = session.call(f"open_{style}")["next_cursor"]
    del shelf.items[:3]
    assert walk(session, f"open_{style}", cursor) == [14, 15, 16, 17, 18, 19]


def test_a_row_that_moves_down_takes_no_others_with_it(session, upstream):
    upstream.on("*", shelf := Shelf(items(*range(20))))
    cursor = session.call("list_page")["next_cursor"]
    shelf.items = items(0, 1, 2, 3, 5, 6, 7, 4, *range(8, 20))
    page = session.call("list_page", cursor=cursor)
    assert (ids(page), "changed" in page["warnings"][0]) == ([5, 6, 7, 4], True)
