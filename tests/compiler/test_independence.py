"""What an action compiles to depends on that action alone, and a fingerprint on less than that."""

import random
from copy import deepcopy
from dataclasses import replace

import pytest
import yaml

from mcpgen.compiler import check
from mcpgen.emit import generate
from mcpgen.emit.modules import Modules
from mcpgen.text.diagnostics import Diagnostics
from support.needs import ROOT
from support.small import file_of
from support.wire import (
    INTEGER,
    TEXT,
    content,
    detail,
    document,
    listing,
    operation,
    parameter,
    record,
)


def schema(name):
    return {"$ref": f"#/components/schemas/{name}"}


def required(fields):
    return fields | {"required": list(fields["properties"])[:2]}


SPEC = document(
    operation(
        "getOrder", "GET /orders/{id}", parameter("id", "path"), reply=content(schema("shop.Order"))
    ),
    operation(
        "getOld", "GET /old/{id}", parameter("id", "path"), reply=content(schema("old.Order"))
    ),
    operation(
        "listOrders",
        "GET /orders",
        parameter("page", schema=INTEGER),
        parameter("status"),
        reply=content(record(data=listing(schema("shop.Order")), total=INTEGER)),
    ),
    operation(
        "editOrder",
        "PATCH /orders/{id}",
        parameter("id", "path"),
        body=content(record(id=TEXT, note=TEXT, status=TEXT)),
        reply=content(schema("shop.Order")),
    ),
)
ORDER = record(id=TEXT, status=TEXT, note=TEXT, Note=TEXT, lines=listing(record(sku=TEXT)))
SPEC["components"] = {
    "schemas": {"shop.Order": required(ORDER), "old.Order": ORDER, "OrderLine": ORDER}
}
FLOWS = {
    "order_of": {
        "takes": ["id"],
        "steps": {"order": {"call": "getOrder", "with": {"id": "= id"}}},
        "returns": {"order": "= order", "note": "= order.note", "is_plain": "= order.note == 'x'"},
    },
    "open_order": {
        "takes": ["id"],
        "steps": {"found": {"use": "order_of", "with": {"id": "= id"}}},
        "require": [
            {"that": "= found.order.id != 'theirs'", "else": "Not yours.", "stop": True},
            {"that": "= found.order.status == 'open'", "else": "It is closed."},
        ],
        "returns": {"order": "= found.order", "note": "= found.note", "is_plain": True},
    },
}
HEAD = {
    "version": 1,
    "server": {"name": "demo"},
    "apis": {"shop": {"spec": "openapi.yaml", "paging": {"page": "page", "total": "= body.total"}}},
    "flows": FLOWS,
}


def some_action(chance):
    id = chance.choice([{"type": "string"}, {"type": "integer"}, {"enum": ["a", "b"]}])
    flow = {"use": chance.choice(list(FLOWS)), "with": {"id": "= input.id"}}
    flow |= {"rules": "collect"} if flow["use"] == "open_order" and chance.random() < 0.4 else {}
    steps = {
        "found": flow,
        "old": {"call": "getOld", "with": {"id": "= input.id"}},
        "all": {"call": "listOrders", **chance.choice([{}, {"with": {"status": "open"}}])},
        "one": {"call": "listOrders", "paging": "none"},
    }
    texts = ["found.note", "found.order.status", "found.order.Note", "old.note", "old.Note"]
    texts += ["first(found.order.lines).sku", "first(all).note", "first(one.data).id"]

    def value():
        text = chance.choice(texts)
        return chance.choice(
            [f"= {text}", f"= {text} or 'none'", f"{{{text}}}!", {"inner": f"= {text}"}]
        )

    returns = {name: value() for name in chance.sample(["item", "line", "order", "value"], 2)}
    returns |= {"lines": {"is_plain": "= found.is_plain"}} if chance.random() < 0.5 else {}
    action = {"description": "Random.", "input": {"id": id}, "steps": steps, "returns": returns}
    if chance.random() < 0.4:
        rule = {"that": f"= {chance.choice(texts)} != 'no'", "else": "No."}
        action["require"] = [rule | {"stop": chance.random() < 0.5}]
    kind = chance.choice(["detail", "list", "plan"])
    if kind == "list":
        row = {"id": "= row.id", "note": f"= {chance.choice(['row.note', 'row.status'])}"}
        action["rows"] = {"call": "listOrders", "returns": row}
    if kind == "plan":
        sent = {"path.id": "= input.id", chance.choice(["note", "body.id"]): "= found.order.status"}
        action |= {"subject": "order", "summary": "Edit."}
        action["writes"] = {"edit": {"call": "editOrder", "with": sent}}
    return action | {"kind": kind}


def tools_of(project, actions):
    """Each action's file, and the text of every shared flow."""
    project.define(HEAD | {"actions": actions}, SPEC)
    files = dict(Modules(check(project.folder, Diagnostics())).all())
    return {name: files[f"tools/{name}.py"] for name in actions}, files.get("flows.py", "")


@pytest.mark.parametrize("seed", range(3))
def test_other_actions_change_no_byte_of_a_tool_or_of_the_flows_that_it_calls(project, seed):
    chance = random.Random(seed)
    pool = {f"action_{number}": some_action(chance) for number in range(12)}
    alone = {name: tools_of(project, {name: action}) for name, action in pool.items()}
    assert any("fingerprint=" in files[name] for name, (files, _) in alone.items())
    for _ in range(6):
        chosen = chance.sample(list(pool), chance.randint(2, len(pool)))
        files, flows = tools_of(project, {name: pool[name] for name in chosen})
        for name in chosen:
            assert files[name] == alone[name][0][name], (name, chosen)
            for definition in alone[name][1].split("\n\n\n")[1:]:
                assert definition.strip() in flows, (name, chosen)


def test_classes_whose_names_collide_are_named_by_the_spec_alone(project):
    either = {"oneOf": [schema("Order"), schema("OrderLine")]}
    schemas = {
        "Order": record(
            line_item=record(a=TEXT),
            tax=record(a=TEXT, rate=record(a=TEXT)),
            taxes=listing(record(a=TEXT)),
            tax_rate=record(a=TEXT),
            a=TEXT,
        ),
        "OrderLine": record(item=record(a=TEXT), a=TEXT),
        "order_line": record(a=TEXT),
        "Found": {"oneOf": [schema("Order"), schema("order_line")]},
        "Recent": {"anyOf": [schema("order_line"), schema("Order")]},
    }
    reply = record(
        **{name: schema(name) for name in schemas},
        a_b=record(a=TEXT),
        a=record(b=record(a=TEXT)),
        source=either,
        target=either,
        unnamed=schemas["Found"],
    )
    spec = document(operation("get", "GET /it", reply=content(reply)))
    paths = ["Order.line_item", "OrderLine.item", "Order.tax", "Order.taxes[0]", "Order.tax.rate"]
    paths += ["Order.tax_rate", "OrderLine", "order_line", "a_b", "a.b", "source", "target"]
    paths += ["Found", "Recent", "unnamed"]
    actions = {
        f"read_{at}": detail("get", returns={"a": f"= reply.{path}.a"})
        for at, path in enumerate(paths)
    }

    def files(names):
        chosen = {name: actions[name] for name in names}
        project.define(file_of(chosen), spec | {"components": {"schemas": schemas}})
        found = dict(Modules(check(project.folder, Diagnostics())).all())
        return {name: found[f"tools/{name}.py"] for name in names}

    forwards = files(actions)
    assert forwards == files(list(actions)[::-1])
    assert "shop.OrderLineItem_2" in forwards["read_0"]


PLAN = """
kind: plan
description: Notes the status.
input:
  id: {type: string, description: The order.}
steps:
  found: {use: open_order, with: {id: = input.id}}
  old: {call: getOld, with: {id: = input.id}, errors: [{status: 404, say: It is gone.}]}
  extra: {call: listOrders}
require:
  - {that: = old.status != 'held', else: It is held.}
subject: order {input.id}
summary: Note it.
writes:
  edit: {call: editOrder, with: {path.id: = input.id, note: = found.order.status}}
returns: {count: = len(extra), note: = found.note}
"""


def fingerprint_of(project, text=PLAN, flows=FLOWS):
    project.define(HEAD | {"flows": flows, "actions": {"note": yaml.safe_load(text)}}, SPEC)
    return check(project.folder, Diagnostics()).actions[0].fingerprint


def test_a_fingerprint_is_the_same_in_every_release(project):
    """Stored plans hold it. If this fails, an upgrade would make them all stale."""
    assert fingerprint_of(project) == "52d0d35301e2a071"


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("Notes the status.", "Other words.", True),
        ("The order.", "Other words.", True),
        ("It is held.", '"Held, as are {len(extra)} more."', True),
        ("It is gone.", "Other words., code: GONE", True),
        ("Note it.", "Note {len(extra)}.", True),
        ("count: = len(extra)", "count: = len(extra), more: = old.note", True),
        ("extra: {call: listOrders}", "extra: {call: listOrders, take: 3}", True),
        ("old.status != 'held'", 'old.status!=("held")', True),
        ("'held'", "'frozen'", False),
        ("note: = found.order.status", "status: = found.order.status", False),
        ("getOld", "getOrder", False),
        ("say: It is gone.", "value: {status: open}", False),
        ("summary:", "approval: none\nsummary:", False),
        ("summary:", "unchanged: [= old.note]\nsummary:", False),
        (
            "extra: {call: listOrders}",
            "extra: {call: listOrders, require: [{that: = len(extra) > 1, else: Few.}]}",
            False,
        ),
    ],
)
def test_a_fingerprint_follows_rules_approval_and_writes_alone(project, old, new, is_same):
    assert old in PLAN
    assert (fingerprint_of(project, PLAN.replace(old, new)) == fingerprint_of(project)) == is_same


def test_a_fingerprint_follows_a_flows_rules_but_not_its_other_fields(project):
    flows = deepcopy(FLOWS)
    flows["order_of"]["returns"]["note"] = "= order.Note"
    flows["open_order"]["require"][1]["else"] = "Other words."
    assert fingerprint_of(project, flows=flows) == fingerprint_of(project)
    flows["open_order"]["require"][1]["that"] = "= found.order.status == 'new'"
    assert fingerprint_of(project, flows=flows) != fingerprint_of(project)


def test_no_generated_byte_comes_from_the_syntax():
    program = check(ROOT / "examples/order-support", Diagnostics())
    blanked = replace(
        program,
        syntax=None,
        apis=tuple(replace(api, syntax=None) for api in program.apis),
        actions=tuple(replace(action, syntax=None) for action in program.actions),
    )
    assert generate(blanked) == generate(program)
