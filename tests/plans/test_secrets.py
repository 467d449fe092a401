"""A planted secret reaches the API, and nothing that is shown or kept."""

import html
import json
import logging
from pathlib import Path
from urllib.parse import quote

import pytest

from mcpgen.runtime.language.secrets import slow_digest
from mcpgen.runtime.store.digests import digest
from support.api import Hangup, Reply
from support.approving import until
from support.checkers import assert_clean
from support.payments import age, at_terminal
from support.servers import Generated
from support.stores import SqliteStore, sqlite_only

# It is spelt differently in JSON, in a URL and in a repr, and always holds CORE.
CORE = "zq81x"
SECRET = f'Pa"ss w{CORE}/é\\'
TABLES = ("plans", "proposals", "events", "blobs", "open_subjects", "subject_writes")


@pytest.fixture
def server(generate_case, api, store):
    api.on("GET /users/ada", {"name": "Ada", "password": SECRET})
    api.on("GET /notes/old", {"data": {"pass": SECRET}})
    api.on("POST /users/ada/keys", Reply(201, {"id": "k1", "value": SECRET}))
    api.on("*", lambda request: Reply(200, request.json) if request.body else Reply(204))
    return Generated(generate_case("secrets"), {"SHOP_STORE": store.location}).against(api)


def stored(store) -> str:
    if isinstance(store, SqliteStore):
        return str([file.read_bytes() for file in Path(store.location).parent.glob("store.*")])
    return str([store.sql(f"SELECT * FROM {table}") for table in TABLES])


def printed(server, plan_id=None) -> str:
    runs = [server.run("audit", "--json"), *([server.run("plans", plan_id)] if plan_id else [])]
    assert all(run.returncode == 0 for run in runs)
    return "".join(run.stdout + run.stderr for run in runs)


def assert_absent(*texts) -> None:
    for text in texts:
        assert CORE not in str(text).lower()


@pytest.mark.parametrize(
    ("action", "store"),
    [("store_pin", "postgres"), *((a, "sqlite") for a in ("store_pin", "copy_user", "move_note"))],
    indirect=["store"],
)
def test_a_plan_sends_its_secret_and_shows_it_nowhere(action, server, store, api, person, capfd):
    server.env["SHOP_LOG_LEVEL"] = "debug"
    with server.connect(stdio=True, elicitation_callback=person) as session:
        planned = session.result(
            f"plan_{action}", **({"pin": SECRET} if action == "store_pin" else {})
        )
        plan_id = planned.structured_content["plan_id"]
        applied = session.result(f"apply_{action}", plan_id=plan_id)
        assert not applied.is_error
        (sent,) = api.writes
        assert json.dumps(SECRET)[1:-1] in json.dumps(sent.json)
        assert "<secret>" in person.questions[0]
        # While the server runs, so that its write-ahead log is still there.
        assert_absent(stored(store))
    assert_absent(planned, applied, person.questions, printed(server, plan_id), capfd.readouterr())


@sqlite_only
@pytest.mark.parametrize(
    ("action", "arguments"),
    [
        ("reset_password", {"name": "grace", "word": SECRET}),
        ("reset_passwords", {"users": [{"name": "grace", "password": SECRET}]}),
        ("create_team", {"users": [{"name": "grace", "password": SECRET}]}),
        ("copy_team", {"name": "grace", "word": SECRET + "1"}),
    ],
)
def test_what_fills_a_password_field_is_secret_everywhere(
    action, arguments, session, store, api, person
):
    team = {"groups": [{"users": [{"name": "ada", "password": SECRET}]}]}
    api.on("GET /teams", {"parent": team})
    api.on("POST /teams", Reply(204))
    planned = session.call(f"plan_{action}", **arguments)
    session.call(f"apply_{action}", plan_id=planned["plan_id"])
    assert json.dumps(SECRET) in json.dumps(api.writes[0].json)
    assert "grace" in str(planned)
    assert_absent(planned, person.questions, stored(store))


@sqlite_only
def test_what_is_not_secret_is_still_shown(session, person, api):
    planned = session.call("plan_store_pin", pin=SECRET)
    assert planned["summary"] == "Store <secret> as <secret>."
    assert planned["preview"] == {"address": "<secret>", "loud": "<secret>", "note": "db"}
    session.call("apply_store_pin", plan_id=planned["plan_id"])
    assert "billing" in person.questions[0]
    assert api.writes[0].query == {"pin": SECRET}
    assert api.writes[0].json["data"]["address"] == f"postgres://app:{SECRET}@db"
    assert session.call("plan_copy_user")["preview"]["user"] == {
        "name": "Ada",
        "password": "<secret>",
    }
    assert "secret" not in session.tools()["plan_store_pin"].input_schema["properties"]["pin"]


def test_a_secret_result_is_given_once(session, server, store, api, person):
    plan_id = session.call("plan_issue_key")["plan_id"]
    assert session.call("apply_issue_key", plan_id=plan_id) == {"id": "k1", "value": SECRET}
    assert api.writes[1].json == {"data": {"header": f"Bearer {SECRET}"}}
    again = session.call("apply_issue_key", plan_id=plan_id)
    assert (again["id"], again["value"]) == ("k1", "<secret>")
    assert "given once" in again["warnings"][0]
    assert_absent(stored(store), person.questions, printed(server, plan_id))


@sqlite_only
def test_an_undo_sends_the_secret_and_the_failure_does_not_quote_it(session, server, store, api):
    api.on("POST /notes/issued", lambda request: Reply(422, {"detail": f"Bad: {request.json}"}))
    plan_id = session.call("plan_issue_key")["plan_id"]
    error = session.fail("apply_issue_key", plan_id=plan_id)
    assert CORE in api.writes[-1].target and api.writes[-1].method == "DELETE"
    assert "Bad:" in error["message"]
    assert_absent(error, stored(store), printed(server, plan_id))


@sqlite_only
@pytest.mark.parametrize(
    "reply",
    [
        lambda request: Reply(400, {"detail": f"Weak password {request.json['password']}"}),
        lambda request: Reply(400, request.body.decode()),
        lambda request: Reply(400, {"detail": "x" * 280 + request.json["password"] * 40}),
        lambda request: Reply(500, {"detail": repr(request.json)}),
        lambda request: Reply(200, {"error": request.json["password"]}),
        lambda request: Reply(400, {"detail": html.escape(request.json["password"])}),
        lambda request: Reply(400, {"detail": request.body.decode().replace("/", "\\/")}),
        lambda request: Reply(400, {"detail": json.dumps(request.body.decode())}),
        lambda request: Reply(400, {"detail": quote(request.json["password"]).lower()}),
        lambda request: Hangup(),
    ],
)
def test_an_api_that_quotes_the_secret_does_not_leak_it(reply, session, server, store, api, caplog):
    caplog.set_level(logging.INFO)
    api.on("PUT /users/ada", reply)
    error = session.fail("set_password", word=SECRET)
    assert_absent(error, caplog.text, stored(store))


@sqlite_only
def test_a_refused_input_is_not_quoted(session):
    errors = [
        session.fail("plan_store_pin", pin=pin) for pin in (SECRET * 9, [SECRET], SECRET + "!")
    ]
    assert [error["code"] for error in errors[:2]] == ["INVALID_INPUT"] * 2
    assert errors[2]["message"].startswith("The pin <secret> must not end")
    assert_absent(errors)


@sqlite_only
def test_masked_calls_are_still_told_apart(session, api, store):
    plans = [session.call("plan_store_pin", pin=pin)["plan_id"] for pin in ("one", "one", "two")]
    assert plans[0] == plans[1] != plans[2]
    session.call("apply_store_pin", plan_id=plans[2])
    assert api.writes[0].query == {"pin": "two"}

    session.call("set_password", word=SECRET, idempotency_key="k")
    assert session.call("set_password", word=SECRET, idempotency_key="k")["repeated"]
    assert (
        session.fail("set_password", word="other", idempotency_key="k")["code"] == "INVALID_INPUT"
    )
    assert len(api.writes) == 2
    assert_absent(stored(store))


@sqlite_only
@pytest.mark.parametrize("action", ["copy_user", "move_note"])
def test_a_plan_is_stale_once_its_secret_has_changed(action, session, api):
    plan_id = session.call(f"plan_{action}")["plan_id"]
    api.on("GET /users/ada", {"name": "Ada", "password": SECRET + "2"})
    api.on("GET /notes/old", {"data": {"pass": SECRET + "2"}})
    error = session.fail(f"apply_{action}", plan_id=plan_id)
    assert (error["code"], api.writes) == ("PLAN_STALE", [])
    assert_absent(error)


def test_a_part_way_plan_keeps_its_secret_until_it_ends(server, store, api):
    api.on("POST /notes/issued", Reply(429, None, {"retry-after": "3600"}))
    with server.connect(approve=True) as session:
        plan_id = session.call("plan_issue_key")["plan_id"]
        error = session.fail("apply_issue_key", plan_id=plan_id)
    assert_absent(error, printed(server, plan_id))
    api.on("POST /notes/issued", lambda request: Reply(200, request.json))
    with server.connect(approve=True) as session:
        assert session.call("apply_issue_key", plan_id=plan_id)["value"] == SECRET
        assert api.writes[-1].json == {"data": {"header": f"Bearer {SECRET}"}}
        assert_absent(stored(store))


@sqlite_only
def test_a_rejected_plan_leaves_no_secret(session, server, store):
    plan_id = session.call("plan_store_pin", pin=SECRET)["plan_id"]
    assert CORE in stored(store)
    status, screen = at_terminal(server, "reject", plan_id, typed="yes\n")
    assert status == 0
    assert_absent(screen, stored(store))


def test_the_next_server_erases_an_expired_plans_secret(server, store):
    with server.connect() as session:
        session.call("plan_store_pin", pin=SECRET)
    age(store, 3600)
    with server.connect() as session:
        session.call("plan_issue_key")
        assert_absent(stored(store))


def test_an_idle_server_erases_it_too(case, api, tmp_path):
    server = case("secrets", "    subject: note db\n", "    subject: note db\n    expires: 1s\n")
    with server.connect() as session:
        session.call("plan_store_pin", pin=SECRET)
        until(lambda: CORE not in stored(SqliteStore(tmp_path)))


def test_a_reply_that_echoes_a_secret_is_given_once(case, api, tmp_path):
    api.on("*", lambda request: Reply(200, request.json))
    server = case("secrets", "returns: {note: db}", "returns: {data: = stored.data}")
    with server.connect(approve=True) as session:
        plan_id = session.call("plan_store_pin", pin=SECRET)["plan_id"]
        assert SECRET in session.call("apply_store_pin", plan_id=plan_id)["data"]["address"]
        again = session.call("apply_store_pin", plan_id=plan_id)
    assert again["data"] == {"address": "<secret>", "owner": "billing"}
    assert_absent(stored(SqliteStore(tmp_path)))


def test_the_generated_code_is_clean(generate_case):
    assert_clean(generate_case("secrets"))


def test_a_setting_is_stored_under_no_quick_digest(case, api, tmp_path):
    api.on("*", {"id": 1, "amount": 5})
    edits = (
        *("actions:", "settings: {pin: {env: PIN, type: integer}}\nactions:"),
        *("amount: = input.amount}", "amount: = input.amount + settings.pin}"),
    )
    with case("rotation-doubles", *edits, SHOP_TOKEN="token", PIN="4821").connect() as session:
        session.call("pay", amount=5)
    kept = stored(SqliteStore(tmp_path))
    assert slow_digest(4821) in kept and digest(4821) not in kept
