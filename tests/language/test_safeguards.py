"""Where features meet, and a gap between them would give a wrong answer or a wrong write."""

from pathlib import Path

import pytest
import yaml

from support.api import Hangup, Reply
from support.checkers import assert_clean
from support.project import Project
from support.servers import Generated
from support.wire import INTEGER, TEXT, content, document, listing, operation, parameter, record

HERE = Path(__file__).parent
ORDERS = listing({"$ref": "#/components/schemas/Order"})
MORE = document(
    operation(
        "findOrders",
        "GET /found",
        parameter("notes", schema=listing(TEXT)),
        parameter("filter", schema=record(note=TEXT), style="deepObject"),
        reply=content(ORDERS),
    ),
    operation(
        "searchOrders",
        "POST /found",
        body=content(record(where=record(note=TEXT))),
        reply=content(ORDERS),
    ),
    operation(
        "deleteOrders",
        "DELETE /found",
        parameter("tags", schema=listing(TEXT)),
        parameter("reason"),
    ),
    operation("closeNotes", "POST /closing", body=content(record(text=TEXT))),
    operation("addNote", "POST /notes", body=content(record(text=TEXT, tenant=TEXT))),
    operation(
        "pageOrders",
        "GET /pages",
        parameter("page", schema=INTEGER),
        reply=content(record(data=ORDERS, total=INTEGER)),
    ),
)
HOOKS = """
def measure(tags: list[str]) -> int:
    tags.sort()
    return len(tags)
"""
SECRET = {"id": 2, "note": "secret", "locked": False, "lines": [{"sku": "secret"}]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    spec = yaml.safe_load((HERE / "openapi.yaml").read_text())
    spec["paths"] |= MORE["paths"]
    project = Project(tmp_path_factory.mktemp("safeguards"))
    project.write("server/src/demo/hooks.py", HOOKS)
    return project.define((HERE / "safeguards.yaml").read_text(), spec).generate().folder


@pytest.fixture
def session(folder, api):
    with Generated(folder).against(api).connect(approve=True) as session:
        yield session


def test_the_generated_code_is_clean(folder):
    assert_clean(folder)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("plan_owned_in_a_flow", {"done": True}),
        ("plan_owned_in_a_flow", {"done": False}),
        ("owned_beside_a_pick", {}),
        ("owned_beside_another_stop", {}),
        ("owned_on_a_step", {}),
    ],
)
def test_nothing_is_said_past_an_ownership_check(session, api, tool, arguments):
    def said(first_order):
        api.reset()
        api.on("GET /orders/1", first_order)
        api.on("GET /orders/2", SECRET)
        return session.result(tool, **arguments).content[0].text

    assert "secret" in said({"id": 1, "note": "mine"})
    assert said(Reply(200, {"id": 1, "note": "theirs"}, delay=0.05)).startswith("Not yours.")
    assert "secret" not in said(Reply(404, delay=0.05))


@pytest.mark.parametrize("form", ["list", "computed", "object", "holes", "body"])
def test_a_blank_never_becomes_a_filter(session, api, form):
    api.on("GET /orders/1", {"note": " "}, {"note": "x"})
    api.on("*", [{"id": 7}])
    assert "nothing to search for" in session.fail("filter_by_note", form=form)["message"]
    assert api.lines == ["GET /orders/1"]
    assert session.call("filter_by_note", form=form) == {"found": 1}


def test_a_write_takes_a_blank_in_its_query_only_where_it_says_so(session, api):
    api.on("GET /orders/1", {"tags": []}, {"tags": ["old"]})
    api.on("DELETE /found", Reply(204))
    assert session.fail("delete_by_tags")["code"] == "UPSTREAM_DATA"
    session.call("delete_by_tags")
    assert [write.line for write in api.writes] == ["DELETE /found?tags=old&reason="]


@pytest.mark.parametrize(
    ("total", "second", "code"),
    [
        (5, Reply(200), "UPSTREAM_DATA"),
        (5, {"message": "maintenance"}, "UPSTREAM_DATA"),
        (None, {"status": "error"}, "UPSTREAM_REJECTED"),
        (None, {"success": False}, "UPSTREAM_REJECTED"),
        (5, {"data": [], "total": 5}, "UPSTREAM_DATA"),
        (None, {"data": []}, None),
    ],
)
def test_only_a_true_page_ends_a_list(session, api, total, second, code):
    first = {"data": [{"total": 10}], "total": total}
    api.on("GET /pages", lambda request: first if request.query["page"] == "1" else second)
    if code:
        assert session.fail("count_pages")["code"] == code
    else:
        assert session.call("count_pages")["sum"] == 10


@pytest.mark.parametrize(
    ("listed", "is_proven"),
    [(Reply(200), False), ([{"id": 1}], False), ([{"id": 3}, {"id": 2}, {"id": 1}], True)],
)
def test_a_missing_body_proves_no_write(session, api, listed, is_proven):
    api.on("DELETE /found", Hangup())
    api.on("GET /orders", [{"id": 1}], listed)
    answer = session.result("remove").structured_content
    assert answer == {"done": True} if is_proven else answer["error"]["code"] == "OUTCOME_UNKNOWN"


def test_a_flow_gets_only_what_it_takes(session):
    assert session.call("within_bounds", amount=100, word="a") == {"said": "100 a"}
    error = session.fail("within_bounds", amount=5000, word="a")
    assert error["message"] == "`input.amount` is 5000, but must be at most 100."
    assert "must be one of" in session.fail("within_bounds", amount=1, word="a OR b")["message"]


def test_what_a_later_write_lacks_fails_the_plan(session, api):
    api.on("GET /orders/1", {"total": 1.25, "lines": [{"sku": "A"}]})
    assert session.fail("plan_two_edits")["code"] == "UPSTREAM_DATA"


def test_amounts_are_spelt_out_and_advice_may_name_an_earlier_reply(session, api):
    api.on("GET /orders/1", {"total": 1.25, "lines": [{"price": 1}]})
    api.on("PATCH /orders/1", {"id": 9, "total": 800, "locked": False})
    plan = session.call("plan_two_edits")
    assert plan["summary"] == "Pay 800 and 0.000000125."
    error = session.fail("apply_two_edits", plan_id=plan["plan_id"])
    assert [write.body for write in api.writes] == [b'{"total":800}', b'{"total":799.00}']
    assert error["suggestedAction"].startswith("Look at order 9.")


def test_a_write_action_that_sends_nothing_says_so(session, api):
    api.on("GET /orders/1", {"id": 1, "locked": True})
    assert "nothing was sent" in session.call("lock_if_open")["warnings"][0]
    assert api.writes == []


def test_each_item_of_a_loop_has_a_name_of_its_own(session, api):
    api.on("GET /orders/1", {"lines": [{"sku": sku} for sku in "ABA"]})
    api.on("PATCH /orders/1", {}, {}, Reply(400))
    plan = session.call("plan_edit_each_line")
    message = session.fail("apply_edit_each_line", plan_id=plan["plan_id"])["message"]
    assert "edit (A): done; edit (B): done; edit (A) #2: failed" in message


def test_a_poll_waits_through_an_excused_failure(session, api):
    api.on("GET /orders/1", Reply(404), {"status": "open"})
    assert session.call("wait_until_there") == {"status": "open"}


@pytest.mark.parametrize("never", ["9999-12-31T23:59:59Z", "9999-12-31T23:59:59.9999999"])
def test_the_last_day_of_the_calendar(session, api, never):
    api.on("GET /orders/1", {"delivered_at": never})
    assert session.call("far_dates", later=0) == {"is_ahead": True, "year": "9999"}
    assert session.fail("far_dates", later=30)["code"] == "UPSTREAM_DATA"
    assert "too far off" in session.call("far_extra")["warnings"][0]


def test_a_null_in_a_map_spoils_no_other_entry(session, api):
    api.on("GET /orders/1", {"labels": {"a": "x", "b": None}})
    assert session.call("one_label") == {"a": "x", "b": "none"}


def test_a_field_that_failed_inside_a_flow_is_left_out(session, api):
    api.on("GET /orders/1", Reply(404))
    api.on("GET /orders/2", {"note": "n"})
    result = session.call("hand_on")
    assert (result["count"], result["notes"]) == (2, [{"id": 1}, {"id": 2, "note": "n"}])
    assert "left out" in result["warnings"][0]


def test_a_blank_inside_an_input_is_no_filter_and_a_written_blank_is_sent(session, api):
    api.on("*", [])
    assert (
        "nothing to search for" in session.fail("filter_by_input", filter={"note": ""})["message"]
    )
    assert session.call("filter_by_input", filter={"note": "x"}) == {"found": 0}
    assert set(api.lines) == {"GET /orders?q=", "GET /found?filter%5Bnote%5D=x", "POST /found"}


def test_a_later_write_needs_at_the_plan_what_it_will_need_and_no_more(session, api):
    api.on("GET /orders/1", {}, {"note": "n"})
    api.on("PATCH /orders/1", {"id": 9})
    assert session.fail("plan_note_both")["code"] == "UPSTREAM_DATA"
    session.call("apply_note_both", plan_id=session.call("plan_note_both")["plan_id"])
    assert api.writes[1].json == {"note": "9, 9: n", "tags": ["9"]}


def test_lists_of_different_lengths_are_paired_only_as_slices_of_one(session, api):
    api.on("GET /orders", [{"id": 1}, {"id": 2}], [{"id": 1, "locked": True}, {"id": 2}])
    assert session.call("pair_up") == {"pairs": ["1 1", "2 2"], "next": [2]}
    assert "different lengths" in session.fail("pair_up")["message"]


def test_unique_agrees_with_equality(session, api):
    lines = b'{"sku": "A", "price": 2.5}, {"price": 2.50, "sku": "A"}, {"sku": "B", "price": 2.5}'
    api.on("*", Reply(200, b'{"lines": [%s]}' % lines, {"Content-Type": "application/json"}))
    assert session.call("count_distinct") == {"objects": 2, "tuples": 2}


def test_a_hook_changes_no_data_and_keeps_to_its_type(session, api):
    api.on("*", {"tags": ["b", "a"]}, {"tags": ["a", "b", "c"]})
    assert session.call("through_a_hook") == {"size": 2, "first": "b"}
    message = session.fail("through_a_hook")["message"]
    assert message == "The result of the hook `measure()` is 3, but must be at most 2."


def test_a_whole_body_gets_the_apis_values_too(session, api):
    api.on("*", Reply(204))
    session.call("note_whole")
    assert api.writes[0].json == {"tenant": "acme", "text": "Hello"}


def test_an_inner_optional_step_fails_apart_from_its_namesake(session, api):
    api.on("GET /orders/1", {"id": 1})
    api.on("GET /orders/2", Reply(404))
    assert session.call("shadowed")["inner"] == {}


def test_an_empty_reply_is_no_empty_list(session, api):
    api.on("*", Reply(200))
    assert session.fail("pair_up")["code"] == "UPSTREAM_DATA"
    assert session.fail("count_pages")["code"] == "UPSTREAM_DATA"


def test_a_post_with_no_fields_still_sends_json(session, api):
    api.on("*", Reply(204))
    session.call("note_nothing")
    assert (api.writes[0].headers["Content-Type"], api.writes[0].json) == ("application/json", {})


def test_a_stop_rule_on_the_input_runs_before_any_read(session, api):
    assert (session.fail("input_before_owner", id=0)["message"], api.lines) == ("No such id.", [])


def test_a_total_that_was_stated_once_still_counts(session, api):
    pages = {"1": {"data": [{"total": 1}], "total": 3}, "2": {"data": [{"total": 2}]}, "3": {}}
    api.on("*", lambda request: pages[request.query["page"]])
    assert "only 2 of the 3" in session.fail("count_pages")["message"]


def test_a_records_own_status_is_no_verdict_on_the_write(session, api):
    api.on("*", Reply(201, {"id": 7, "status": "error"}))
    result = session.call("note_nothing")
    assert result["done"] and "shows a failure in `status`" in result["warnings"][0]


def test_signs_on_signs(session):
    assert session.call("negated_twice", n=3) == {"same": 3, "is_there": True}
