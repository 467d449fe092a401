"""`mcpgen diff` speaks of the parts of a spec that actions use, and of no others."""

import pytest
import yaml

from support.needs import ROOT
from support.wire import TEXT, content, document, listing, operation, parameter, record

SPEC = ROOT / "docs/diagnostics/openapi.yaml"
ACTIONS = """
flows:
  order_by_number:
    takes: [number]
    steps:
      order: {call: getOrder, with: {number: = number}}
    returns: = order
actions:
  find_orders:
    kind: list
    description: The orders.
    input:
      status: {like: listOrders.status}
    rows:
      call: listOrders
      with: {status: = input.status}
      as: order
      returns: {number: = order.number}
  get_order:
    kind: detail
    description: One order.
    input:
      number: {type: string}
    steps:
      order: {use: order_by_number, with: {number: = input.number}}
    returns:
      total: = order.total
      skus: = [line.sku for line in order.lines]
      customer: = order.customer
"""
ORDER = "components schemas Order properties"
LIST = "paths /orders get"


def diff(project, **edits):
    """Each edit is a path into the spec and its new value, or None to remove it."""
    spec = yaml.safe_load(SPEC.read_text())
    for path, value in edits.items():
        *parents, last = (int(key) if key.isdigit() else key for key in path.split())
        holder = spec
        for key in parents:
            holder = holder[key]
        if value is None:
            del holder[last]
        else:
            holder[last] = value
    project.write("new.json", spec)
    return project.define(ACTIONS, SPEC).run("diff", "new.json")


def test_unused_parts_are_not_mentioned(project):
    edits = {
        "paths /customers": None,
        f"{ORDER} due_on": None,
        f"{ORDER} id type": "string",
        f"{ORDER} total description": "Reworded.",
        f"{LIST} parameters 2": None,
    }
    assert diff(project, **edits).ok().out == "No action is affected.\n"


@pytest.mark.parametrize(
    ("path", "value", "action", "line"),
    [
        (f"{ORDER} total type", "string", "get_order", 'getOrder reply.total: type was "number", and is now "string"'),
        (f"{ORDER} lines items properties sku type", ["string", "null"], "get_order", "getOrder reply.lines[].sku: nullable was false, and is now true"),
        ("components schemas Customer properties ssn", {"type": "string"}, "get_order", "getOrder reply.customer.ssn is new"),
        ("components schemas Status enum", ["open", "shipped"], "find_orders", 'input status loses "delivered"'),
        (f"{LIST} parameters 3 schema default", "oldest", "find_orders", 'listOrders query.sort: default was not stated, and is now "oldest"'),
        (f"{LIST} deprecated", True, "find_orders", "listOrders is now deprecated"),
        ("servers 0 url", "https://v2.example.com", "API shop", 'and is now "https://v2.example.com"'),
    ],
)  # fmt: skip
def test_a_change_is_put_down_to_the_action_that_uses_it(project, path, value, action, line):
    out = diff(project, **{path: value}).ok().out
    assert [text for text in out.splitlines() if text.startswith("changes")] == [
        f"changes {action}"
    ]
    assert line in out


@pytest.mark.parametrize(
    ("path", "value", "action", "cause"),
    [
        (f"{ORDER} total", None, "get_order", "total"),
        ("paths /orders/{number} get", None, "get_order", "getOrder"),
        (f"{LIST} parameters 1 required", True, "find_orders", "customer_id"),
    ],
)
def test_a_break_exits_1_and_other_changes_are_still_listed(project, path, value, action, cause):
    run = diff(project, **{path: value, f"{ORDER} number format": "uuid"})
    assert run.code == 1
    assert [text for text in run.out.splitlines() if text.startswith("breaks")] == [
        f"breaks {action}"
    ]
    assert cause in run.out
    assert "listOrders reply[].number: format" in run.out


def test_a_request_that_would_be_sent_differently_is_a_change(project):
    def spec(media_type, most, *parameters, error="detail"):
        body = content(record(tags=listing(TEXT) | {"maxItems": most}), media_type)
        route, declared = operation("addNote", "POST /notes", *parameters, body=body)
        declared["responses"]["400"] = {"description": "No.", **content(record(**{error: TEXT}))}
        return document((route, declared))

    actions = """
    actions:
      add_note:
        kind: write
        description: Add a note.
        subject: the notes
        writes:
          added: {call: addNote, with: {order: SO-1, tags: [a]}}
        returns: {done: true}
    """
    keys = "auth: {bearer: TOKEN}\nidempotency: {header: x-key}\nerror_message: = body.detail"
    json, order, key = "application/json", parameter("order"), parameter("X-Key", "header")
    scheme = {"key": {"type": "apiKey", "in": "header", "name": "Key"}}
    keyed = {"security": [{"key": []}], "components": {"securitySchemes": scheme}}
    state = parameter("state", schema=TEXT | {"default": "open"})
    project.define(actions, spec(json, 9, order, key), keys)
    for said, new in {
        "No action is affected": spec(json, 9, order, key),
        "query.order is gone": spec(json, 9, parameter("order", "header"), key),
        "header.X-Key is gone": spec(json, 9, order),
        "no longer takes application/json": spec("multipart/form-data", 9, order, key),
        "maxItems was 9, and is now 1": spec(json, 1, order, key),
        'query.state is new, with the default "open"': spec(json, 9, order, key, state),
        "error.detail is gone": spec(json, 9, order, key, error="message"),
        "the API: security was []": spec(json, 9, order, key) | keyed,
    }.items():
        assert said in project.run("diff", project.write("new.json", new)).ok().out


def test_an_unknown_api_is_a_wrong_call(project):
    assert project.define(ACTIONS, SPEC).run("diff", SPEC, "--api", "shp").code == 2
