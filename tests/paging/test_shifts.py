"""Rows come and go between requests. One that stays is counted once, or the call says why not."""

import random
from itertools import count

import pytest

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
    parameter,
    record,
)

SIZE = 3
REPLY = content(record(data=listing(record(id=INTEGER)), total=INTEGER))
ASKS = (parameter(name, schema=INTEGER) for name in ("page", "offset", "size"))
SPEC = document(operation("listRows", "GET /rows", *ASKS, reply=REPLY))
STYLES = {"page": {"page": "page"}, "offset": {"offset": "offset"}, "url": {"url": "= links.next"}}
IDS = {"ids": "= [row.id for row in reply]"}


def readers(paging):
    rows = {"call": "listRows", "paging": paging, "limit": 50, "returns": {"id": "= row.id"}}
    lister = {"kind": "list", "description": "Lists rows.", "rows": rows}
    return {
        "step": detail("listRows", returns=IDS, paging=paging),
        "scan": lister,
        "explore": lister | {"rows": rows | {"explore": True}},
    }


ACTIONS = {
    f"{reader}_{style}": action
    for style, paging in STYLES.items()
    for reader, action in readers(paging | {"total": "= body.total"}).items()
}
BY_SIXES = ACTIONS["scan_page"] | {"rows": ACTIONS["scan_page"]["rows"] | {"limit": 6}}
CAPPED = readers({"page": "page", "size": "size"})["scan"]


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    server = generate(
        tmp_path_factory.mktemp("shifts"), SPEC, ACTIONS | {"by_sixes": BY_SIXES, "capped": CAPPED}
    )
    with connected(server) as session:
        yield session


class Table:
    """`changes` gives the places at which a row leaves and one arrives, after each request."""

    def __init__(self, length, changes=None, counts=True):
        self.ids, self.stayed = list(range(length)), set(range(length))
        self.changes, self.counts = changes or {}, counts
        self.requests, self.new_ids = count(1), count(100)

    def __call__(self, request):
        page = int(request.query.get("page", 1))
        start = int(request.query.get("offset", (page - 1) * SIZE))
        body = {"data": [{"id": id} for id in self.ids[start : start + SIZE]]}
        body |= {"total": len(self.ids)} if self.counts else {}
        has_more = start + SIZE < len(self.ids) and "offset" not in request.query
        leaves, arrives = self.changes.get(next(self.requests), (None, None))
        if leaves is not None:
            self.stayed.discard(self.ids.pop(leaves % len(self.ids)))
        if arrives is not None:
            self.ids.insert(arrives, next(self.new_ids))
        return Reply(200, body, {"link": f'<?page={page + 1}>; rel="next"'} if has_more else {})


def answer(session, tool):
    """The ids, or None where the call fails or says that a row came twice."""
    result = session.result(tool, **({"order_by": "id"} if tool.startswith("explore") else {}))
    found = result.structured_content
    if result.is_error or "warnings" in found:
        assert "changed while" in str(found) or "twice" in str(found)
        return None
    return found["ids"] if "ids" in found else [row["id"] for row in found["items"]]


@pytest.mark.parametrize("tool", ACTIONS)
@pytest.mark.parametrize(
    "changes",
    [{1: (0, 99)}, {2: (0, 99)}, {3: (0, None), 4: (None, 0)}, {2: (0, None), 3: (None, 0)}],
    ids=["the same total", "later", "moved back again", "moved back sooner"],
)
def test_a_row_that_slips_between_two_pages_is_noticed(session, upstream, tool, changes):
    upstream.on("*", Table(11, changes))
    assert answer(session, tool) is None


@pytest.mark.parametrize("tool", ACTIONS)
def test_each_row_that_stays_is_counted_once_or_the_call_fails(session, upstream, tool):
    chance, answered = random.Random(tool), 0
    for _ in range(30):
        length = chance.randint(4, 12)
        changes = {
            after: (chance.choice([None, *range(length)]), chance.choice([None, 0, 4, 99]))
            for after in chance.sample(range(1, 7), chance.randint(1, 3))
        }
        upstream.on("*", table := Table(length, changes, counts=chance.random() < 0.7))
        if (ids := answer(session, tool)) is not None:
            answered += 1
            assert len(ids) == len(set(ids)), changes
            assert table.stayed <= set(ids), changes
    assert answered >= 3


@pytest.mark.parametrize("tool", ACTIONS)
@pytest.mark.parametrize(("length", "requests"), [(0, 1), (3, 1), (4, 3), (9, 5)])
def test_each_page_but_the_last_is_read_twice(session, upstream, tool, length, requests):
    upstream.on("*", Table(length))
    assert answer(session, tool) == list(range(length))
    assert len(upstream.requests) == requests


def test_a_page_that_is_gone_when_it_is_read_again_is_a_shift(session, upstream):
    table = Table(9)
    upstream.on("*", table, table, table, Reply(404))
    assert session.fail("step_page")["code"] == "UPSTREAM_UNAVAILABLE"


def test_a_call_with_a_cursor_notices_a_row_that_leaves_above_its_pages(session, upstream):
    upstream.on("*", table := Table(20))
    cursor = session.call("by_sixes")["next_cursor"]
    # Before the last of its three pages a row leaves, and another takes its place before the check.
    table.requests, table.changes = count(1), {2: (0, None), 3: (None, 0)}
    assert "changed while" in session.fail("by_sixes", cursor=cursor)["message"]


def test_a_page_that_the_api_capped_is_not_taken_for_the_last(session, upstream):
    upstream.on("*", Table(SIZE + 1, {1: (0, None)}, counts=False))
    assert answer(session, "capped") is None
    upstream.on("*", Table(SIZE + 1, counts=False))
    assert answer(session, "capped") == [0, 1, 2, 3]
