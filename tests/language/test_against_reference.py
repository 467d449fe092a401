"""Random expressions, compiled into a real server, give what a simple interpreter gives."""

import json
import os
import random
from collections import Counter
from datetime import date
from decimal import Decimal
from fractions import Fraction

import pytest

from support.api import Reply
from support.checkers import assert_clean
from support.reference import Fails, Reference, Unspecified, absent

SEEDS = range(int(os.environ.get("EXPRESSION_SEEDS", "1")))
TEXT, INTEGER, NUMBER = {"type": "string"}, {"type": "integer"}, {"type": "number"}
LINE = {"type": "object", "properties": {"sku": TEXT, "count": INTEGER, "price": NUMBER}}
ORDER = {
    "note": TEXT,
    "count": INTEGER,
    "total": NUMBER,
    "paid": {"type": "boolean"},
    "due": {"type": "string", "format": "date"},
    "main": LINE,
    "lines": {"type": "array", "items": LINE},
    "tags": {"type": "array", "items": TEXT},
}
CONTENT = {"application/json": {"schema": {"type": "object", "properties": ORDER}}}
SPEC = {
    "openapi": "3.1.0",
    "info": {"title": "Shop", "version": "1"},
    "paths": {
        "/order": {
            "get": {
                "operationId": "getOrder",
                "responses": {"200": {"description": "", "content": CONTENT}},
            }
        }
    },
}
INPUT = {
    "which": INTEGER,
    "word": {**TEXT, "optional": True},
    "size": {**INTEGER, "optional": True},
    "amount": NUMBER,
}

# Each form names the types of its parts. LINE is a line in scope, or else the order's main one.
FORMS = {
    "int": [
        *("2", "0", "order.count", "input.size", "LINE.count", "len({lines})", "len({str})"),
        *("({int} + {int})", "({int} * {int})", "(-{int})", "abs({int})", "({int} or 7)"),
        *("sum({ints})", "max({ints})", "min({int}, {int})", "first({ints})", "one({ints})"),
        *(
            "round({num})",
            "int({num})",
            "({int} if {bool} else {int})",
            "({int} if {bool} else None)",
        ),
    ],
    "num": [
        *("0.1", "2.675", "order.total", "input.amount", "LINE.price", "last({lines}).price"),
        *(
            "({num} + {num})",
            "({num} - {int})",
            "({num} * {int})",
            "({int} / 8)",
            "round({num}, 2)",
        ),
        *(
            "({num} or 0)",
            "sum([x.price * x.count for x in {lines}])",
            "({num} if {bool} else {int})",
        ),
    ],
    "str": [
        *("'a'", "''", "order.note", "input.word", "LINE.sku", "{str}.upper()", "{str}.strip()"),
        *("({str} or {str})", "({str} + '!')", "str({int})", "join({strs})", "last({strs})"),
        *("f'<{{order.note}}>'", "f'{{input.size}} left'", "({str} if {bool} else {str})"),
    ],
    "date": ["order.due", "({date} + duration(days=30))"],
    "bool": [
        *("order.paid", "(order.paid or False)", "(not {bool})", "({bool} and {bool})"),
        *("({int} < {num})", "({int} == {int})", "({str} != {str})", "({str} in {strs})"),
        *("({date} >= {date})", "({int} is None)", "({str} is not None)", "(not {str})"),
        *(
            "({int} > 1 or {bool})",
            "any([{bool} for x in order.lines])",
            "all([{bool} for x in order.lines])",
        ),
        *("(input.size is not None and input.size > {int})", "(order.main is None)"),
    ],
    "lines": ["order.lines", "[x for x in order.lines if {bool}]"],
    "ints": ["[{int} for x in order.lines]", "[{int}, {int}]", "sorted({ints})", "unique({ints})"],
    "strs": ["order.tags", "[{str} for x in order.lines]", "[{str}, 'b']", "sorted({strs})"],
}
# The compiler asks for a guard where a None by design could give a wrong answer.
REFUSALS = {"maybe-none", "number-as-test", "unknown-value"}


def expression(chance, kind, depth, line="order.main"):
    forms = FORMS[kind]
    leaves = [form for form in forms if "{" not in form.replace("{{", "")]
    form = chance.choice(leaves if depth <= 0 and leaves else forms[:2] if depth <= 0 else forms)
    inner = "x" if " for x in order.lines" in form else line

    class Parts(dict):
        def __missing__(self, part):
            return expression(chance, part, depth - 1, inner)

    return form.format_map(Parts()).replace("LINE", line)


def some_order(chance):
    def maybe(fields):
        kept = {key: value for key, value in fields.items() if chance.random() < 0.9}
        return {key: value if chance.random() < 0.92 else None for key, value in kept.items()}

    def money():
        return Decimal(chance.choice([0, 5, 1005, 2675, -125, 1234567890123456789])) / 1000

    def line():
        return maybe({"sku": chance.choice("ab"), "count": chance.randint(0, 3), "price": money()})

    return maybe(
        {
            "note": chance.choice(["", " a", "b"]),
            "count": chance.randint(-1, 3),
            "total": money(),
            "paid": chance.random() < 0.5,
            "due": date(2024, chance.randint(1, 3), 28),
            "main": line(),
            "lines": [line() for _ in range(chance.randint(0, 3))],
            "tags": chance.sample(["a", "b", "c"], chance.randint(0, 2)),
        }
    )


def as_json(value):
    if isinstance(value, dict):
        return "{" + ",".join(f'"{key}":{as_json(item)}' for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(as_json, value)) + "]"
    return str(value) if isinstance(value, Decimal) else json.dumps(value, default=str)


def exact(value):
    if isinstance(value, dict):
        return {key: exact(item) for key, item in value.items()}
    if isinstance(value, list):
        return [exact(item) for item in value]
    if isinstance(value, date):
        return value
    return (
        Fraction(str(value))
        if isinstance(value, Decimal | float)
        else None
        if absent(value)
        else value
    )


def actions_for(values, rules):
    """Two tools, each with an input that chooses one of the expressions."""
    common = {"kind": "detail", "description": "Try one.", "input": INPUT}
    common["steps"] = {"order": {"call": "getOrder"}}
    fields = {
        f"v{n}": f"= {source} if input.which == {n} else None" for n, source in values.items()
    }
    tests = [
        {"that": f"= input.which != {n} or {source}", "else": "No."} for n, source in rules.items()
    ]
    return {
        "version": 1,
        "server": {"name": "demo"},
        "apis": {"shop": {"spec": "openapi.yaml"}},
        "actions": {
            "get_value": {**common, "returns": fields},
            "get_verdict": {**common, "require": tests, "returns": {"passed": True}},
        },
    }


def accepted(project, values, rules):
    found = project.define(actions_for(values, rules), SPEC).run("check", "--format", "json").json
    errors = [d for d in found["diagnostics"] if d["severity"] == "error"]
    assert {d["id"] for d in errors} <= REFUSALS, [d for d in errors if d["id"] not in REFUSALS]
    lines = (project.folder / "actions.yaml").read_text().splitlines()
    refused = "\n".join(lines[d["line"] - 1] for d in errors)
    return (
        {n: source for n, source in values.items() if f'"v{n}"' not in refused},
        {n: source for n, source in rules.items() if f"which != {n} or" not in refused},
    )


def outcome(result, which, kind):
    payload = result.structured_content
    if result.is_error:
        # An expression of literals alone that fails is the author's fault. Any other is a crash.
        error = payload["error"]
        assert error["code"] != "INTERNAL" or "own setup" in error["message"]
        is_verdict = payload["error"]["message"] == "No."
        return False if is_verdict else Fails
    value = payload.get("passed") or payload.get(f"v{which}")
    if value is not None and kind in ("int", "num", "ints"):
        numbers = [n and Fraction(str(n)) for n in (value if kind == "ints" else [value])]
        return numbers if kind == "ints" else numbers[0]
    return date.fromisoformat(value) if value and kind == "date" else value


@pytest.mark.parametrize("seed", SEEDS)
def test_compiled_expressions_agree_with_the_reference(project, api, seed):
    chance = random.Random(seed)
    kinds = [
        chance.choice(["int", "num", "str", "bool", "ints", "strs", "date"]) for _ in range(200)
    ]
    values = {n: expression(chance, kind, chance.randint(1, 3)) for n, kind in enumerate(kinds)}
    rules = {n: expression(chance, "bool", chance.randint(1, 3)) for n in range(80)}
    values, rules = accepted(project, values, rules)
    assert len(values) > 150
    assert len(rules) > 40
    server = project.define(actions_for(values, rules)).generate().against(api)
    assert_clean(server.folder)

    seen, wrong = Counter(), []
    cases = [("get_value", *case) for case in values.items()]
    cases += [("get_verdict", *case) for case in rules.items()]
    with server.connect() as session:
        for tool, which, source in cases * 4:
            order = some_order(chance)
            given = {"word": "a", "size": chance.randint(0, 2)}
            given = {key: value for key, value in given.items() if chance.random() < 0.7}
            given |= {"which": which, "amount": chance.choice([0.1, 19.99, 3])}
            api.on(
                "GET /order",
                Reply(200, as_json(order).encode(), {"Content-Type": "application/json"}),
            )
            in_rule = tool == "get_verdict"
            reference = Reference(exact({"order": order, "input": given}), in_rule=in_rule)
            try:
                expected = exact(reference(f"True if {source} else False" if in_rule else source))
            except Fails:
                expected = Fails
            except Unspecified:
                continue
            found = outcome(
                session.result(tool, **given), which, "bool" if in_rule else kinds[which]
            )
            if found != expected:
                wrong.append(
                    f"{tool}: {source} gave {found}, not {expected}, on {given} and {order}"
                )
            seen["failed" if expected is Fails else "absent" if expected is None else "value"] += 1
    assert not wrong, "\n".join(wrong)
    assert min(seen[kind] for kind in ("failed", "absent", "value")) > 20, seen
