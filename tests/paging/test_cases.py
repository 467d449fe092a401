"""APIs whose lists once gave a wrong answer. Each folder of cases/ is a spec and its actions."""

import shutil
from contextlib import contextmanager
from pathlib import Path

from support.api import StandIn

CASES = Path(__file__).parent / "cases"


@contextmanager
def serving(case, project, api):
    shutil.copytree(CASES / case, project.folder, dirs_exist_ok=True)
    with project.generate().against(api, "shop").against(api, "demo").connect() as session:
        yield session


def rows(count):
    return [{"id": id, "amount": 10, "name": f"row {id}"} for id in range(count)]


def crate_ids(page):
    assert (page["next_cursor"], page.get("warnings")) == (None, None)
    return [row["crate_id"] for row in page["items"]]


def test_paging_dotted_body(project, api):
    api.on("*", lambda request: {"data": rows(2) if request.json["page.number"] == 1 else []})
    with serving("paging-dotted-body", project, api) as session:
        assert session.call("t") == {"count": 2, "total": 20}
    assert api.requests[0].json == {"page.number": 1}


def test_paging_string_offset(project, api):
    api.on("*", lambda request: {"data": rows(2)[int(request.json["offset"]) :]})
    with serving("paging-string-offset", project, api) as session:
        assert session.call("t") == {"count": 2, "total": 20}
    assert api.requests[0].json == {"offset": "0", "limit": "50"}


def test_paging_in_object(project, api):
    def crates(request):
        page = int(request.query["page"])
        content = rows(4)[2 * page : 2 * page + 2]
        return {"content": content, "totalElements": 4, "totalPages": 2, "last": page >= 1}

    api.on("*", crates)
    with serving("paging-in-object", project, api) as session:
        assert crate_ids(session.call("list_crates")) == [0, 1, 2, 3]
    assert api.lines[:2] == ["GET /crates?size=2&page=0", "GET /crates?size=2&page=1"]


def test_short_of_total(project, api):
    api.on("*", lambda request: {"data": rows(100)[int(request.query["offset"]) :], "total": 250})
    with serving("short-of-total", project, api) as session:
        error = session.fail("total_refunded")
    assert error["code"] == "UPSTREAM_DATA"
    assert "only 100 of the 250" in error["message"]


def test_overlap_counted_twice(project, api):
    def refunds(request):
        start = max(int(request.query["startIndex"]), 1) - 1
        return {"data": rows(7)[start : start + 3], "total": 7}

    api.on("*", refunds)
    with serving("overlap-counted-twice", project, api) as session:
        assert session.call("total_refunded") == {"count": 7, "total": 70}
    assert {request.query["startIndex"] for request in api.requests} == {"1", "4", "7"}


def test_next_link_in_body(project, api):
    api.on("*", {"value": rows(2), "nextLink": f"{api.url}/crates?after=1"})
    with serving("next-link-in-body", project, api) as session:
        error = session.fail("count_crates")
    assert error["code"] == "UPSTREAM_DATA"
    assert "`paging: {url: = body.nextLink}`" in error["message"]


def test_next_link_origin(project, api):
    with StandIn() as inner, serving("next-link-origin", project, api) as session:
        first = {"count": 4, "next": f"{inner.url}/crates?page=2", "results": rows(2)}
        api.on("GET /crates", first)
        api.on("GET /crates?page=2", {"count": 4, "next": None, "results": rows(4)[2:]})
        assert crate_ids(session.call("list_crates")) == [0, 1, 2, 3]
    assert (set(api.lines), inner.requests) == ({"GET /crates", "GET /crates?page=2"}, [])


def test_deleted_between_pages(project, api):
    def refunds(request):
        start = 3 * (int(request.query["page"]) - 1)
        return rows(7)[len(api.requests) > 1 :][start : start + 3]

    api.on("*", refunds)
    with serving("deleted-between-pages", project, api) as session:
        assert session.fail("total_refunded")["isRetryable"]
        assert session.call("total_refunded") == {"count": 6, "total": 60}


def test_zero_based_page(project, api):
    api.on("*", {"content": [], "totalElements": 5})
    api.on("GET /refunds?page=0", {"content": rows(5), "totalElements": 5})
    with serving("zero-based-page", project, api) as session:
        assert session.call("total_refunded") == {"count": 5, "total": 50}


def test_scroll_token(project, api):
    api.on("*", *({"items": rows(6)[at : at + 2], "scroll": "same"} for at in (0, 2, 4, 6)))
    with serving("scroll-token", project, api) as session:
        assert crate_ids(session.call("list_crates")) == [0, 1, 2, 3, 4, 5]
