"""What the compiler refuses because it could give a wrong answer or a wrong write."""

from pathlib import Path

import pytest
import yaml

from support.needs import ROOT

SPEC = Path(__file__).with_name("openapi.yaml")
BASE = """
kind: plan
description: Edit an order.
input: {word: {type: string, optional: true}}
steps:
  order: {call: getOrder, with: {id: 1}}
subject: the order
summary: Edit it.
writes:
  edit: {call: updateOrder, with: {path.id: 1}}
returns: {done: true}
"""
FLOWS = yaml.safe_load("""
deny: {takes: [it], require: [{that: = not it, else: No.}]}
pay: {takes: {it: {type: object, required: [amount], properties: {amount: {type: string}}}}}
peek:
  steps: {other: {call: getOrder, with: {id: 2}, optional: true}}
  returns: {locked: = other.locked, total: = other.total, tags: = other.tags}
""")
# Each would take a failed read for a no, a zero or an empty list.
ABSORBING = [
    "returns: {free: = not seen.locked}",
    "returns: {total: = seen.total or 0}",
    """returns: {count: "= len([s for s in [seen] if s.locked])"}""",
    """returns: {tags: "= flatten(s.tags for s in [seen])"}""",
    """returns: {total: "= seen.get('total', 0)"}""",
    "after: {tags: {for: tag in seen.tags, value: = tag}}",
    "after: {note: {when: = seen.locked, value: Locked.}}",
    "after: {size: {python: measure, with: {it: = seen}, type: integer}}",
    "unchanged: [= seen]",
]
CASES = {
    **{use: ("depends-on-optional", f"steps: {{seen: {{use: peek}}}}\n{use}") for use in ABSORBING},
    **{
        f"a flow that is given {given}": (
            "type-mismatch",
            f"steps: {{paid: {{use: pay, with: {{it: {given}}}}}}}",
        )
        for given in ("5", "{amount: = input.word}", "{amount: 5}", "{other: 5}")
    },
    "a JSON Patch with no value": (
        "maybe-none",
        "writes: {edit: {call: updateOrder, with: {path.id: 1, labels: {op: add, path: a, value: = input.word}}}}",
    ),
    "a flow's rule inside an optional step": (
        "depends-on-optional",
        "steps: {check: {use: deny, with: {it: = order.locked}, optional: true}}",
    ),
    "a block's rule inside an optional step": (
        "depends-on-optional",
        """steps: {check: {optional: true, returns: = it,
                   steps: {it: {value: = order.id, require: [{that: = it > 0, else: No.}]}}}}""",
    ),
    "a step's rule on its optional self": (
        "depends-on-optional",
        "steps: {all: {call: listOrders, optional: true, require: [{that: = all, else: No.}]}}",
    ),
    "a flow's rule behind an optional step": (
        "depends-on-optional",
        """steps: {extra: {call: listOrders, optional: true},
                   check: {use: deny, with: {it: = len(extra) > 0}}}""",
    ),
    "a step's rule behind an optional step": (
        "depends-on-optional",
        """steps: {extra: {call: listOrders, optional: true},
                   size: {value: = len(extra), require: [{that: = order.id > 0, else: No.}]}}""",
    ),
    "two absent values that would be equal": (
        "maybe-none",
        """require: [{that: "= order.labels.get('owner') == caller.claims.get('email')", else: No.}]""",
    ),
    "a filter that would be lost with one of its parts": (
        "maybe-none",
        """steps: {found: {call: listOrders, with: {q: "id:{order.id} {quote(input.word)}"}}}""",
    ),
    "a step that the reply's status would hide": (
        "ambiguous",
        """{steps: {status: = order.id}, writes: {edit: {call: updateOrder, with: {path.id: 1},
                   undo: {call: updateOrder, with: {path.id: = status}}}}}""",
    ),
    "replies that may have shifted": (
        "write-decides",
        """writes: {all: {for: "n in [1, 2]", on_error: continue, call: updateOrder, with: {path.id: = n}},
                    again: {call: updateOrder, with: {path.id: "= all[1].id"}}}""",
    ),
    "an order on values with no schema": (
        "type-mismatch",
        """{steps: {data: {call: getAnything}}, returns: {most: = max(data.sizes)}}""",
    ),
    "paging that reads no page": (
        "missing-equals",
        "steps: {all: {call: listOrders, paging: {offset: customer_id, items: [{}]}}}",
    ),
    "a call with no equals sign": ("missing-equals", "returns: {count: len(order.lines)}"),
    "a hole in double braces": ("missing-equals", "summary: 'Edit {{ order.id }}.'"),
    "a date that is none": ("type-mismatch", """returns: {day: "= date('2024-13-01')"}"""),
}


def file_with(action, spec=SPEC):
    apis = {"shop": {"spec": str(spec)}}
    return {"version": 1, "server": {"name": "demo"}, "apis": apis, "actions": {"edit": action}}


@pytest.mark.parametrize(("id", "change"), CASES.values(), ids=list(CASES))
def test_it_is_refused(project, id, change):
    action, changed = yaml.safe_load(BASE), yaml.safe_load(change)
    action |= changed | {"steps": action["steps"] | changed.get("steps", {})}
    assert project.define(file_with(action) | {"flows": FLOWS}).run("check").errors == [id]


def test_every_error_of_an_action_is_reported_at_once(project):
    action = yaml.safe_load(BASE) | {"summary": "{order.nmae} {order.totl}", "subject": "= nobody"}
    action["writes"]["edit"] |= {
        "undo": {"call": "nothing"},
        "expect": {"that": "= body.x", "else": "No."},
    }
    action["returns"] = {"id": "= edit.idd"}
    found = project.define(file_with(action)).run("check").errors
    assert sorted(found) == [*["unknown-field"] * 4, "unknown-name", "unknown-operation"]


def test_roles_and_requests_need_no_list_of_their_own(project, api):
    read = {"kind": "detail", "description": "Say so.", "returns": {"done": True}}
    file = file_with({**read, "roles": ["agent"], "requests": ["any"]}, ROOT / "specs/orders.yaml")
    file["actions"]["look"] = read
    server = project.define(file).generate()
    with server.connect() as anyone:
        assert list(anyone.tools()) == ["look"]
    with server.connect("--role", "agent") as agent:
        assert list(agent.tools()) == ["edit", "look"]


@pytest.mark.parametrize(
    ("server", "change", "claims"),
    [
        ({}, {"summary": "For {caller.claims.org}."}, '["org"]'),
        ({"tenant_claims": ["tid"]}, {"summary": "For {caller.claims.org}."}, '["tid"]'),
        ({}, {"summary": "For {caller.claims[str(order.id)]}."}, None),
        ({}, {"summary": "For {caller.claims.org}.", "approval": {"role": "boss"}}, None),
    ],
)
def test_the_claims_that_name_a_tenant_are_known_or_asked_for(project, server, change, claims):
    file = file_with(yaml.safe_load(BASE) | change)
    file["server"] |= server
    file["actions"]["look"] = {
        "kind": "detail",
        "description": "Look.",
        "returns": "= caller.claims.amr",
    }
    assert project.define(file).run("generate").errors == ([] if claims else ["unclear-tenant"])
    if claims:
        assert f"claims={claims}" in (project.folder / "server/src/demo/server.py").read_text()
