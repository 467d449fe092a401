"""Keys and plans belong to an address and to the settings in use, and outlast a credential."""

import pytest

from mcpgen.runtime.language.secrets import slow_digest
from mcpgen.runtime.store.digests import digest
from support.api import Reply
from support.checkers import assert_clean
from support.payments import after_effect, drop, plan, refuse
from support.stores import SqliteStore, sqlite_only

MADE = {"id": 1, "amount": 5}
ACCOUNT = "    error_message: = body.detail"


def test_a_repeat_across_a_new_credential_is_refused(case, api):
    api.on("*", MADE)
    with case("rotation-doubles", SHOP_TOKEN="first-token").connect() as session:
        session.call("pay", amount=5, idempotency_key="k1")
    with case("rotation-doubles", SHOP_TOKEN="second-token").connect() as session:
        for key in ("k1", None):
            error = session.fail("pay", amount=5, idempotency_key=key)
            assert error["code"] == "CREDENTIALS_CHANGED"
        assert len(api.writes) == 1
        assert session.call("pay", amount=5, idempotency_key="k2") == {"id": 1}


def test_plans_go_on_under_a_new_credential_with_an_approval_that_says_so(case, api, person):
    api.on("*", MADE)
    api.on("POST /payments", Reply(401), MADE)
    with case("rotation-doubles", SHOP_TOKEN="first-token").connect(approve=True) as session:
        started, pending = plan(session, "two", amount=5), plan(session, "two", amount=6)
        assert session.fail("apply_two", plan_id=started)["isRetryable"]
    server = case("rotation-doubles", SHOP_TOKEN="second-token")
    with server.connect(elicitation_callback=person) as session:
        for plan_id in (started, pending):
            assert session.call("apply_two", plan_id=plan_id) == {"id": 1}
    assert ["another account's" in question for question in person.questions] == [True, True]
    assert [write.path for write in api.writes].count("/holds") == 2


@sqlite_only
def test_an_approval_does_not_carry_over_to_a_new_credential(session, deploy, folder, shop):
    shop.will("7", "refunds", refuse(429))
    approved, unapproved = plan(session, "refund"), plan(session, "remind", order="8")
    session.fail("apply_refund", plan_id=approved)
    with deploy(folder, SHOP_TOKEN="an0ther-t0ken").connect() as other:
        assert other.fail("apply_refund", plan_id=approved)["code"] == "APPROVAL_REQUIRED"
        assert other.fail("apply_remind", plan_id=unapproved)["code"] == "PLAN_STALE"


@sqlite_only
def test_a_key_is_not_resent_to_what_may_be_another_account(session, deploy, folder, shop, api):
    shop.will("7", "charges", after_effect(drop), refuse(409, **{"retry-after": "60"}))
    plan_id = plan(session, "charge")
    assert session.fail("apply_charge", plan_id=plan_id)["code"] == "IN_PROGRESS"
    with deploy(folder, SHOP_TOKEN="an0ther-t0ken").connect(approve=True) as other:
        assert other.fail("apply_charge", plan_id=plan_id)["code"] == "OUTCOME_UNKNOWN"
    assert len(api.writes) == 2


@pytest.fixture(scope="module")
def identified(generate):
    read = "{call: getOrder, with: {order: me}, id: = body.address}"
    return generate(ACCOUNT, f"{ACCOUNT}\n    account: {read}")


def test_the_code_that_reads_the_account_is_clean(identified):
    assert_clean(identified)


@sqlite_only
def test_a_read_of_the_account_makes_rotation_seamless(deploy, identified, shop, api, person):
    note = {"order": "7", "text": "a", "idempotency_key": "k1"}
    with deploy(identified).connect() as session:
        session.call("add_note", **note)
        plan_id = plan(session, "refund", order="8")
    assert api.lines.count("GET /orders/me") == 1
    with deploy(identified, SHOP_TOKEN="same-account").connect(elicitation_callback=person) as same:
        assert same.call("add_note", **note) == {"id": "notes-7-1", "repeated": True}
        same.call("apply_refund", plan_id=plan_id)
    assert "credentials" not in person.questions[0]

    shop.will("me", "order", refuse(403))
    shop.orders["me"]["address"] = "Another account"
    with deploy(identified, SHOP_TOKEN="other-account").connect() as other:
        assert other.fail("add_note", **note)["code"] == "CREDENTIALS_CHANGED"
        assert other.call("add_note", **note) == {"id": "notes-7-2"}
        assert other.fail("apply_refund", plan_id=plan_id)["code"] == "PLAN_NOT_FOUND"


def test_a_key_belongs_to_the_settings_that_its_action_uses(case, api):
    api.on("*", MADE)
    edits = (
        *(
            "actions:",
            "settings: {fee: {env: FEE, type: integer}, tone: {env: TONE, type: string}}\nactions:",
        ),
        *("amount: = input.amount}", "amount: = input.amount + settings.fee}"),
    )
    repeats = []
    for fee, tone in (("1", "dry"), ("1", "warm"), ("2", "warm"), ("1", "dry")):
        server = case("rotation-doubles", *edits, SHOP_TOKEN="first-token", FEE=fee, TONE=tone)
        with server.connect() as session:
            repeats.append("repeated" in session.call("pay", amount=5, idempotency_key="k1"))
    assert repeats == [False, True, False, True]


def test_a_key_is_found_where_the_store_has_a_quick_digest_of_its_setting(case, api, tmp_path):
    api.on("*", MADE)
    edits = (
        *("actions:", "settings: {fee: {env: FEE, type: integer}}\nactions:"),
        *("amount: = input.amount}", "amount: = input.amount + settings.fee}"),
    )
    with case("rotation-doubles", *edits, SHOP_TOKEN="token", FEE="1").connect() as session:
        session.call("pay", amount=5, idempotency_key="k1")
        quick = f"replace(proposal, '{slow_digest(1)}', '{digest(1)}')"
        [(stored,)] = SqliteStore(tmp_path).sql(
            f"UPDATE proposals SET proposal = CAST({quick} AS BLOB) RETURNING proposal"
        )
        assert digest(1).encode() in stored
    with case("rotation-doubles", *edits, SHOP_TOKEN="token", FEE="1").connect() as session:
        assert session.call("pay", amount=5, idempotency_key="k1")["repeated"]
    assert len(api.writes) == 1
