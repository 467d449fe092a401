"""What `explore` answers, what it refuses, and what it reads to do so."""

import gc
from decimal import Decimal

import msgspec
import pytest

from support.api import Reply
from support.checkers import assert_clean
from support.needs import ROOT
from support.wire import runtime


def orders(*fields):
    return [{"id": id, "status": "open", **each} for id, each in enumerate(fields, 100)]


def where(field, op, *values):
    return [{"field": field, "op": op, **({"values": list(values)} if values else {})}]


def test_the_generated_code_passes_the_checkers(explorable):
    assert_clean(explorable.folder)


def test_the_schema_is_closed_and_small(session):
    schema = session.tools()["orders"].input_schema
    added = {name: each for name, each in schema["properties"].items() if name != "cursor"}
    assert list(added) == ["where", "group_by", "sum", "order_by", "fields", "limit"]
    assert len(msgspec.json.encode(added)) < 900
    assert (
        schema["additionalProperties"] is added["where"]["items"]["additionalProperties"] is False
    )
    assert added["sum"]["items"]["enum"] == ["amount", "quantity", "fee"]
    assert "tags" in added["fields"]["items"]["enum"]
    assert "sum" not in session.tools()["recent"].input_schema["properties"]


def test_a_wide_row_adds_no_more(session):
    names = [f"a_rather_long_name_{n}" for n in range(40)]
    schemas = runtime("tools.explore.query").input_schemas(names, names)
    assert len(msgspec.json.encode(schemas)) < 900


def test_without_a_question_it_pages_as_any_list(session, serve):
    serve(orders(*[{}] * 400))
    page = session.call("orders")
    assert (len(page["items"]), page["total"], "matched" in page) == (7, 400, False)
    assert len(session.api.requests) == 1
    page = session.call("orders", fields=["id"], limit=2)
    after = session.call("orders", fields=["id"], limit=2, cursor=page["next_cursor"])
    assert after["items"] == [{"id": 102}, {"id": 103}]
    assert session.fail("orders", limit=0, cursor=page["next_cursor"])["code"] == "BAD_CURSOR"


def test_limit_0_only_counts(session, serve):
    serve(orders({}, {}, {"status": "held"}), size=2)
    assert session.call("orders", limit=0) == {
        "items": [],
        "next_cursor": None,
        "matched": 3,
        "total": 3,
    }
    assert session.call("orders", limit=9)["matched"] == 3
    message = session.call("orders", limit=0, group_by=["status"])["message"]
    assert message == "Groups in all: 2. Leave out `limit` to get them."
    serve([])
    assert session.call("orders", limit=0)["message"] == "There are no orders."


def test_sums_are_exact_and_by_unit(session, serve):
    large = Decimal("12345678901234567.89")
    amounts = [(Decimal("0.1"), "EUR"), (Decimal("0.2"), "EUR"), (large, "IDR"), (1, "IDR")]
    serve(orders(*({"amount": amount, "currency": unit} for amount, unit in amounts)))
    assert session.call("orders", sum=["amount"])["items"] == [
        {"currency": "EUR", "count": 2, "amount": 0.3},
        {"currency": "IDR", "count": 2, "amount": "12345678901234568.89"},
    ]


def test_groups_come_largest_first_and_periods_in_order(session, serve):
    serve(orders({}, {"due": "2026-03-01"}, {"due": "2026-03-09"}, {"due": "2026-01-31"}))
    assert session.call("orders", group_by=["due:month"])["items"] == [
        {"due": "2026-01", "count": 1},
        {"due": "2026-03", "count": 2},
        {"due": None, "count": 1},
    ]
    serve(orders({"note": "a"}, {"note": ""}, {"note": None}))
    assert session.call("orders", group_by=["note"])["items"] == [
        {"note": None, "count": 2},
        {"note": "a", "count": 1},
    ]


@pytest.mark.parametrize("lacking", ["amount", "currency"])
def test_a_sum_over_a_row_with_no_value_is_no_total(session, serve, lacking):
    whole = {"amount": 5, "currency": "EUR"}
    serve(orders(whole, whole | {lacking: None}))
    error = session.fail("orders", sum=["amount"])
    assert (error["code"], f"no `{lacking}`" in error["message"]) == ("UPSTREAM_DATA", True)
    found = session.call("orders", sum=["amount"], where=where(lacking, "present"))
    assert found["items"] == [{"currency": "EUR", "count": 1, "amount": 5}]


@pytest.mark.parametrize(
    ("field", "value"), [("quantity", "many"), ("status", None), ("tags", 7), ("due", "soon")]
)
def test_a_gap_is_a_warning_until_the_answer_needs_the_field(session, serve, field, value):
    serve(orders({}, {field: value}))
    found = session.call("orders", order_by="-id")
    assert field not in found["items"][0]
    assert f"`Order.{field}`" in found["warnings"][0]
    assert "warnings" not in session.call("orders", order_by="-id", fields=["id"])
    questions = [{"where": where(field, "absent")}, {"group_by": [field]}]
    questions += [{"order_by": field}] * (field != "tags") + [{"sum": [field]}] * (value == "many")
    for question in questions:
        assert session.fail("orders", **question)["code"] == "UPSTREAM_DATA"
    assert session.call("orders", where=where("id", "is", "100"), group_by=[field])["matched"] == 1


def test_a_text_that_should_spell_a_number_and_does_not_is_an_error(session, serve):
    serve(orders({"fee": "1.50"}, {"fee": "n/a"}))
    for question in ({"sum": ["fee"]}, {"order_by": "fee"}, {"where": where("fee", "above", "1")}):
        assert session.fail("orders", **question)["code"] == "UPSTREAM_DATA"


@pytest.mark.parametrize(("total", "requests"), [(True, 1), (False, 2)])
def test_a_list_past_max_is_an_error(session, serve, total, requests):
    serve(orders(*[{}] * 301), size=200, total=total)
    assert session.fail("orders", limit=0)["code"] == "TOO_MUCH_DATA"
    assert len(session.api.requests) == requests
    serve(orders(*[{}] * 300), size=200, total=total)
    assert session.call("orders", limit=0)["matched"] == 300


def test_a_part_of_a_list_is_never_counted(session, serve):
    part = {"data": orders({}), "total": 2}
    session.api.on("GET /orders", part, {"data": [], "total": 2}, part)
    assert session.fail("orders", limit=0)["code"] == "UPSTREAM_DATA"
    session.api.on("GET /recent", {"data": orders({}), "has_more": True})
    listed = session.call("recent", limit=5)
    assert ("matched" in listed, "incomplete" in listed["warnings"][0]) == (False, True)
    assert session.fail("recent", group_by=["status"])["code"] == "UPSTREAM_DATA"
    session.api.on("GET /orders", {"data": orders({}), "total": 2})
    assert "matched" not in session.call("one_reply", limit=5)
    assert session.fail("one_reply", limit=0)["code"] == "UPSTREAM_DATA"


def test_a_text_that_matches_nothing_gets_the_values_seen(session, serve):
    serve(orders({}, {"status": "cancelled"}))
    found = session.call("orders", where=where("status", "is", "OPEN", "canceled"), limit=0)
    assert found["matched"] == 1
    assert (
        found["message"]
        == "No row's `status` matches `canceled`. Values seen: `cancelled`, `open`."
    )
    both = where("id", "is", "100") + where("status", "is", "cancelled")
    assert session.call("orders", where=both)["message"] == "Nothing matches."


def test_secret_values_are_not_offered(session, serve):
    session.api.on("GET /recent", {"data": orders({"note": "hunter2"})})
    assert "hunter2" not in str(session.call("recent", where=where("code", "is", "x")))


def test_a_search_in_clipped_text_says_so(session, serve):
    serve(orders({"note": "x" * 30 + " refund"}, {"note": "refund"}))
    found = session.call("orders", where=where("note", "contains", "refund"), limit=0)
    assert (found["matched"], "cut short in 1 of" in found["warnings"][0]) == (1, True)


def test_clip_neither_makes_nor_hides_a_match(session, serve):
    whole = "x" * 30 + " refund"
    serve(orders({"note": whole}, {"note": "x" * 30 + " return"}, {"note": "y" * 30}))
    assert session.call("orders", where=where("note", "contains", "more"))["matched"] == 0
    for op in ("is", "is_not"):
        found = session.call("orders", where=where("note", op, whole), limit=0)
        assert "cut short in 2 of" in found["warnings"][0]
    assert "warnings" not in session.call("orders", where=where("note", "is", "refund"))
    assert "different texts" in session.call("orders", group_by=["note"])["warnings"][0]


def test_numbers_in_plain_texts_are_ordered_as_numbers(session, serve):
    ascending = ["-20", "-3.5", "9.50", "10", "10 kg", "983.31", "5000.00", "8963.77", "n/a"]
    serve(orders(*({"note": text} for text in sorted(ascending))))
    for question in ({"fields": ["note"], "limit": 9}, {"group_by": ["note"]}):
        found = session.call("orders", order_by="note", **question)
        assert [item["note"] for item in found["items"]] == ascending
    for op, count in (("below", 6), ("at_most", 7)):
        assert session.call("orders", where=where("note", op, "5000"), limit=0)["matched"] == count
    # It may be a code or a version, so it equals only its own spelling.
    assert session.call("orders", where=where("note", "is", "9.5", "010"))["matched"] == 0


def test_texts_that_read_the_same_match(session, serve):
    names = ["\u00c9mile", "E\u0301mile", "Emile", "\u0130zmir", "Straße"]
    serve(orders(*({"note": name} for name in names)))
    for text, count in (("\u00e9mile", 2), ("e\u0301mile", 2), ("izmir", 1), ("STRASSE", 1)):
        for op in ("is", "contains"):
            assert session.call("orders", where=where("note", op, text))["matched"] == count
    found = session.call("orders", group_by=["note"])
    assert (found["items"][0], "message" in found) == ({"note": names[0], "count": 2}, False)


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ({"group_by": ["tags"]}, "do not add up the groups"),
        ({"group_by": ["status"]}, "differ only in case"),
        ({"order_by": "-amount"}, "whatever its `currency`"),
        ({"where": where("amount", "above", "1")}, "whatever its `currency`"),
        ({"group_by": ["placed:month"]}, "Asia/Tokyo"),
        ({"where": where("placed", "is", "2026-02")}, "Asia/Tokyo"),
        ({"where": where("placed", "below", "2026-02-02T10:00")}, "Asia/Tokyo"),
        ({"where": where("placed", "below", "2026-02-02T10:00Z")}, None),
        ({"where": where("currency", "is", "EUR"), "order_by": "amount"}, None),
        ({"where": where("id", "is", "101"), "group_by": ["tags", "status"]}, None),
    ],
)
def test_an_answer_that_could_be_misread_says_how_it_was_made(session, serve, question, words):
    yen = {"amount": 900, "currency": "JPY", "tags": ["a", "b"], "placed": "2026-01-31T20:00:00Z"}
    serve(orders(yen, {"amount": 80, "currency": "EUR", "tags": ["a"], "status": "Open"}))
    message = session.call("orders", **question).get("message")
    assert words in message if words else message is None


def test_an_amount_comes_with_its_unit(session, serve):
    serve(orders({"amount": 900, "currency": "JPY"}))
    for question in ({}, {"order_by": "id"}):
        found = session.call("orders", fields=["amount"], **question)
        assert found["items"] == [{"amount": 900, "currency": "JPY"}]


def test_the_byte_budget_ends_a_page_and_a_shift_is_noticed(session, serve):
    rows = orders(*[{"note": "n" * 20, "quantity": 1}] * 40)
    serve(rows)
    first = session.call("orders", order_by="quantity", limit=40)
    assert len(msgspec.json.encode(first)) <= 900
    assert first["message"] == "The next item ties with the last on `quantity`."
    arguments = {"order_by": "quantity", "limit": 40, "cursor": first["next_cursor"]}
    second = session.call("orders", **arguments)
    assert (second["items"][0]["id"], "warnings" in second) == (100 + len(first["items"]), False)
    serve([*rows[1:], rows[0]])
    assert "list changed" in session.call("orders", **arguments)["warnings"][0]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"where": where("state", "is", "open")}, "use `id`, `status`"),
        ({"where": where("status", "is")}, "needs from 1"),
        ({"where": where("status", "is", "")}, "`absent`"),
        ({"where": where("status", "absent", "x")}, "takes no `values`"),
        ({"where": where("amount", "above", "1,000")}, "give a number"),
        ({"where": where("amount", "above", "1e999999")}, "give a number"),
        ({"where": where("amount", "contains", "1")}, "not a text"),
        ({"where": where("paid", "is", "maybe")}, "`true` or `false`"),
        ({"where": where("placed", "above", "2026-13")}, "give a time"),
        ({"where": where("due", "above", "last week")}, "give a date"),
        ({"group_by": ["status", "paid", "due"]}, "at most 2"),
        ({"group_by": ["status:month"]}, "not a date"),
        ({"group_by": ["due:hour"]}, "`:week`"),
        ({"group_by": ["due:year", "due:month"]}, "twice"),
        ({"group_by": ["fee"], "sum": ["fee"]}, "both"),
        ({"sum": ["id"]}, "amount"),
        ({"order_by": "count"}, "needs `group_by`"),
        ({"order_by": "amount desc"}, "`-name` to descend"),
        ({"where": where("due", "is", "null")}, "`absent`"),
        ({"order_by": "tags"}, "is a list"),
        ({"order_by": "id", "group_by": ["paid"]}, "use `count`, `paid`"),
        ({"fields": ["customer"]}, "status"),
        ({"limit": -1}, "at least 0"),
    ],
)
def test_a_faulty_question_is_refused_before_any_request(session, serve, arguments, words):
    error = session.fail("orders", **arguments)
    assert (error["code"], session.api.requests) == ("INVALID_INPUT", [])
    assert words in error["message"]


def test_an_empty_list_of_tests_is_none(session, serve):
    session.api.on("GET /recent", {"data": orders({"quantity": 1}, {"quantity": 5})})
    assert session.call("recent", where=[], group_by=[], limit=0)["matched"] == 2


def test_a_list_that_take_has_cut_cannot_be_explored(project):
    actions = """
        actions:
          find_orders:
            kind: list
            description: Orders.
            steps:
              latest: {call: listOrders, take: 5, paging: {page: page, items: = body.data}}
            rows: {from: = latest, explore: true, returns: {status: = row.status}}
        """
    run = project.define(actions, ROOT / "specs/orders.yaml").run("check")
    assert run.ids == ["bad-explore"], run.err


def test_a_row_may_have_its_own_count(session, serve):
    session.api.on("GET /recent", {"data": orders({"quantity": 1}, {"quantity": 5})})
    assert session.call("recent", order_by="-count", limit=1)["items"][0]["count"] == 5
    assert session.call("recent", group_by=["status"])["items"] == [{"status": "open", "count": 2}]


@pytest.fixture
def customers(session, serve):
    serve(orders({"customer": "a"}, {"customer": "b"}, {"customer": "c", "status": "held"}))
    for name in ("a", "b", "c", "house", "boss"):
        session.api.on(f"GET /customers/{name}", {"tier": f"tier {name}", "manager": "boss"})

    def read():
        names = {r.path.rpartition("/")[2] for r in session.api.requests} - {"orders", "house"}
        session.api.requests.clear()
        return names

    return read


def test_steps_run_only_for_the_fields_and_rows_that_need_them(session, customers):
    session.call("with_steps", group_by=["status"])
    session.call("with_steps", fields=["id"])
    assert customers() == set()
    found = session.call("with_steps", where=where("status", "is", "held"), group_by=["tier"])
    assert (found["items"], customers()) == ([{"tier": "tier c", "count": 1}], {"c"})
    found = session.call("with_steps", order_by="id", limit=1, fields=["manager_tier"])
    assert (found["items"], customers()) == ([{"manager_tier": "tier boss"}], {"a", "boss"})


@pytest.mark.parametrize(("step", "field"), [("boss", "manager_tier"), ("house", "house_tier")])
def test_a_failed_optional_step_decides_nothing(session, customers, step, field):
    session.api.on(f"GET /customers/{step}", Reply(403, {}))
    found = session.call("with_steps", order_by="tier")
    assert (field in found["items"][0], len(found["warnings"])) == (False, 1)
    for question in ({"where": where(field, "absent")}, {"group_by": [field]}, {"order_by": field}):
        assert session.fail("with_steps", **question)["code"] == "UPSTREAM_DATA"


def test_a_gap_that_reaches_a_field_through_a_step_decides_nothing(session, serve):
    serve(orders({"status": None}))
    assert session.fail("with_steps", group_by=["status"])["code"] == "UPSTREAM_DATA"


@pytest.mark.parametrize("question", [{"limit": 0}, {"fields": ["id"]}, {"group_by": ["id"]}])
def test_stop_rules_and_keep_run_whatever_is_asked(session, customers, question):
    session.api.on("GET /customers/b", {"tier": "test"})
    assert session.call("guarded", **question)["matched"] == 2
    assert customers() == {"a", "b", "c"}
    session.api.on("GET /customers/c", {"tier": "secret"})
    assert session.fail("guarded", **question)["message"] == "That is not for you."


@pytest.mark.parametrize("question", [{"group_by": ["customer"]}, {"order_by": "-amount"}])
def test_rows_are_not_held(session, serve, question):
    record, held = runtime("language.records").Record, []

    def page(request):
        start = (int(request.query["page"]) - 1) * 200
        if start == 3800:
            held.append(sum(issubclass(type(each), record) for each in gc.get_objects()))
        ids = range(start, start + 200)
        return {
            "data": [{"id": n, "customer": f"c{n % 3}", "amount": n} for n in ids],
            "total": 4000,
        }

    session.api.on("GET /orders", page)
    gc.collect()
    assert session.call("large", **question)["matched"] == 4000
    assert 0 < held[0] < 1000


def test_only_a_server_that_explores_carries_its_runtime(explorable, project):
    source = explorable.folder.parent
    actions = {"recent": {"kind": "list", "description": "Orders."}}
    actions["recent"]["rows"] = {"call": "listRecent", "returns": {"id": "= row.id"}}
    apis = {"shop": {"spec": str(source / "openapi.yaml"), "auth": "none"}}
    plain = project.define(
        {"version": 1, "server": {"name": "demo"}, "apis": apis, "actions": actions}
    )
    assert (explorable.package / "_runtime/tools/explore").exists()
    assert not (plain.generate().package / "_runtime/tools/explore").exists()
