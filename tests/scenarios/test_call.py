import json
import signal
import subprocess
import sys
from io import StringIO

import pytest

from support.command import mcpgen
from support.shop import EXAMPLE, Shop

KETTLE = {"order_number": "SO-20000001", "skus": ["KETTLE-01"], "reason": "damaged"}


class Keyboard(StringIO):
    def isatty(self):
        return True


@pytest.fixture
def shop(tmp_path, monkeypatch):
    with Shop(tmp_path) as running:
        for name, value in (running.env | {"ORDER_SUPPORT_STORE": str(tmp_path / "store")}).items():
            monkeypatch.setenv(name, value)
        yield running


def call(tool, arguments, *options):
    return mcpgen("call", tool, "--args", json.dumps(arguments), "--actions", EXAMPLE, *options)


def test_a_mock_call_needs_no_api_and_shows_each_upstream_request():
    run = call("get_order_details", {"order_number": "SO-20000003"}, "--mock").ok()

    assert run.json["parcels"][0]["tracking_number"] == "tracking-number-1"
    assert "GET /shipments/{shipment_id}/tracking  getTracking  200" in run.err
    assert "5 upstream requests" in run.err
    assert f"{len(json.dumps(run.json, separators=(',', ':')))} bytes out" in run.err


def test_a_scenario_can_supply_the_replies_and_a_refusal_exits_1():
    boots = {"order_number": "SO-20000002", "skus": ["BOOTS-42"], "reason": "wrong_size"}
    run = call("prepare_return", boots, "--given", "return-too-late")

    assert (run.code, run.json["error"]["code"]) == (1, "RETURN_WINDOW_CLOSED")


def test_a_real_plan_is_applied_only_on_a_yes_from_a_terminal(shop, monkeypatch):
    monkeypatch.setattr("sys.stdin", StringIO("y\n"))
    assert "Nothing was changed" in call("prepare_return", KETTLE).ok().err
    monkeypatch.setattr("sys.stdin", Keyboard("\n"))
    assert "APPROVAL_DECLINED" in call("prepare_return", KETTLE).out
    assert shop.returns("SO-20000001") == []

    monkeypatch.setattr("sys.stdin", Keyboard("y\n"))
    run = call("prepare_return", KETTLE).ok()

    (made,) = shop.returns("SO-20000001")
    assert made["id"] in run.out
    assert "Return 1 x Gooseneck kettle" in run.err.partition("Apply this plan?")[0]
    assert "POST /returns  createReturn  201" in run.err


def test_a_plan_that_needs_no_approval_is_still_not_applied_unasked(project, api, monkeypatch):
    actions = """
        actions:
          discard:
            kind: plan
            description: Discard the book.
            approval: none
            subject: book
            summary: Discard the book.
            writes: {gone: {call: discard}}
            returns: {done: true}
    """
    operation = {"operationId": "discard", "responses": {"204": {"description": "Gone."}}}
    spec = {
        "openapi": "3.1.0",
        "info": {"title": "t", "version": "1"},
        "paths": {"/book": {"delete": operation}},
    }
    monkeypatch.setenv("SHOP_BASE_URL", api.url)
    monkeypatch.setenv("DEMO_STORE", str(project.folder / "store"))
    monkeypatch.setattr("sys.stdin", Keyboard("no\n"))

    run = project.define(actions, spec).run("call", "plan_discard")

    assert (run.code, api.requests) == (1, [])
    assert "Nothing was changed" in run.err


def test_ctrl_c_at_the_question_ends_the_command():
    command = [
        sys.executable,
        "-m",
        "mcpgen",
        "call",
        "prepare_return",
        "--args",
        json.dumps(KETTLE),
    ]
    with subprocess.Popen(
        [*command, "--given", "return-damaged-item"],
        cwd=EXAMPLE,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        assert any("Approve this change?" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert "POST /returns  createReturn" not in process.stderr.read()


def test_a_missing_secret_is_named(monkeypatch):
    monkeypatch.delenv("SHOP_TOKEN", raising=False)
    run = call("find_orders", {"order_number": "SO-20000001"})

    assert run.errors == ["cannot-run"]
    assert "SHOP_TOKEN" in run.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["find_order"], "did you mean `find_orders`"),
        (["find_orders", "--args", "{status: paid}"], "this is not JSON"),
        (["find_orders", "--args", '{"total": NaN}'], "NaN is not a number"),
        (["find_orders", "--args", "[]"], "give an object"),
        (["find_orders", "--given", "return-late"], "did you mean `return-too-late`"),
    ],
)
def test_a_wrong_call_exits_2(arguments, message):
    run = mcpgen("call", *arguments, "--actions", EXAMPLE)

    assert run.code == 2
    assert message in run.err
