"""Nothing is sent or said ahead of a `stop` rule that fails."""

import getpass
import os
import random
from dataclasses import dataclass, field

import pytest

from support import small
from support.api import Reply
from support.checkers import assert_clean
from support.needs import ROOT

SEEDS = range(int(os.environ.get("EXPRESSION_SEEDS", "2")))
SPEC = ROOT / "tests/language/openapi.yaml"
PRIVATE = Reply(409, {"message": "A secret."})


def test_a_failed_read_of_a_stop_rule_hides_its_siblings_failure(case, api):
    api.on("GET /o", Reply(403, delay=0.05))
    api.on("GET /p", PRIVATE)
    error = case("stop-read-fails-leak").fail("my_payments")
    assert (error["code"], api.lines) == ("FORBIDDEN", ["GET /o"])
    assert "secret" not in error["message"]


def test_stop_rules_on_two_steps_run_in_written_order(case, api):
    session = case("two-stops-leak")
    api.on("GET /orders/1", Reply(403), {"owner": getpass.getuser()})
    api.on("GET /orders/1/risk", {"blocked": True, "reason": "a secret"})
    assert session.fail("get_order", id="1")["code"] == "FORBIDDEN"
    assert api.lines == ["GET /orders/1"]
    assert session.fail("get_order", id="1")["message"] == "Blocked: a secret"


def collecting(project, test, code=None, *, has_own_step=False):
    """An action that collects the rules of a flow, to which the caller's id comes in many ways."""
    rule = {"that": test, "else": "Not yours.", "stop": True} | ({"code": code} if code else {})
    steps = {
        "is_mine": "= word.text == me",
        "me": "= caller.id",
        "word": {"call": "word"},
        "compared": {"use": "is_caller", "with": {"name": "= word.text"}},
        "each": {
            "for": "name in [me]",
            "steps": {"same": "= name == word.text"},
            "returns": "= same",
        },
    }
    if has_own_step:
        steps["allowed"] = {"value": test, "require": [rule | {"that": "= allowed"}]}
    own = [{"that": "= word.text != ''", "else": "Empty."}, *[rule] * (not has_own_step)]
    returns = {name: f"= {name}" for name in ("who", "is_mine", "compared", "each")}
    use = {"use": "owned", "with": {"who": "= id"}, "rules": "collect"}
    flows = {
        "is_caller": {"takes": ["name"], "returns": "= name == caller.id"},
        "owned": {"takes": ["who"], "steps": steps, "require": own, "returns": returns},
        "outer": {"takes": ["id"], "steps": {"found": use}, "returns": "= found"},
    }
    outer = {"me": "= caller.id", "found": {"use": "outer", "with": {"id": "= me"}}}
    action = small.detail({"who": "= found.who", "failed": "= found.failed"}, outer)
    spec = small.spec_of(get=[small.operation("word", small.object_of(text=small.TEXT))])
    return project.define(small.file_of({"get_word": action}) | {"flows": flows}, spec)


@pytest.mark.parametrize(
    ("test", "code"),
    [
        ("= word.text == caller.id", None),
        ("= word.text == who", None),
        ("= is_mine", None),
        ("= compared", None),
        ("= any(each)", None),
        ("= word.text == 'mine'", "FORBIDDEN"),
        ("= word.text == 'mine'", "NOT_FOUND"),
    ],
)
def test_collecting_a_flows_rules_does_not_open_its_ownership_check(project, api, test, code):
    assert collecting(project, test, code).run("generate").errors == ["collected-access-rule"]
    api.on("*", {"text": "a secret"})
    server = collecting(project, test, code, has_own_step=True).generate()
    with server.against(api).connect() as session:
        assert session.fail("get_word")["message"] == "Not yours."


def test_any_other_collected_stop_rule_gets_a_warning(project):
    assert "collected-stop" in collecting(project, "= word.text == 'mine'").run("check").ok().ids


@dataclass
class Value:
    """A word that an expression can mention, with what it takes to get it."""

    code: str
    reads: set[str]
    # Those within it, on it, and on the steps that it needs.
    stops: set[int]


@dataclass
class Graph:
    """A random action, and for each of its stop rules the reads and the stops that it needs."""

    chance: random.Random
    name: str
    flows: dict = field(default_factory=dict)
    needs: dict[int, Value] = field(default_factory=dict)
    # The stop rules in written order. Those of a flow stand where it is used.
    written: list[int] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    count: int = 0

    def some(self, values, most=2):
        chosen = self.chance.sample(values, min(len(values), self.chance.randint(0, most)))
        code = f"join(['x', {', '.join(value.code for value in chosen)}])"
        return Value(
            code, *(set().union(*(getattr(v, k) for v in chosen)) for k in ("reads", "stops"))
        )

    def rules(self, values):
        """Some rules on `values`, and the numbers of the stops among them."""
        rules, stops = [], set()
        for _ in range(self.chance.choice([0, 0, 1, 1, 2])):
            self.count += 1
            on, is_stop = self.some(values), self.chance.random() < 0.5
            text = f"Stop {self.count}." if is_stop else "A secret rule."
            test = f"= len({on.code}) > 0 and {self.count} not in input_broken"
            rules.append({"that": test, "else": text, "stop": is_stop})
            if is_stop:
                self.needs[self.count] = on
                self.written.append(self.count)
                stops.add(self.count)
        return rules, stops

    def block(self, outer, depth):
        steps, values = {}, list(outer)
        for _ in range(self.chance.randint(1, 2) if depth else self.chance.randint(2, 5)):
            self.count += 1
            name = f"s{self.count}"
            steps[name], own = self.step(name, values, depth)
            steps[name]["require"], stops = self.rules([*values, *own])
            for number in stops:
                # A step's rule is checked on the finished step.
                self.needs[number].reads |= self.always
                self.needs[number].stops |= own[0].stops
            values += [Value(value.code, value.reads, value.stops | stops) for value in own]
        return steps, values

    def step(self, name, values, depth):
        on = self.some(values)
        kinds = ["call", "call", "value", "when", "loop", "pick", *["block", "flow"] * (2 - depth)]
        kind = self.chance.choice(kinds)
        self.always = on.reads
        if kind == "value":
            return {"value": f"= {on.code}"}, [Value(name, on.reads, on.stops)]
        if kind == "pick":
            step = {"pick": "= 'x'", "from": f"= [{{'key': 'x', 'word': {on.code}}}]", "by": "key"}
            return step, [Value(f"{name}.word", on.reads, on.stops)]
        if kind in ("block", "flow"):
            return self.nested(name, kind, on, depth)
        self.reads.append(name)
        self.always = on.reads | {name}
        step = {"call": "getSlow", "with": {"name": f"= '{name}'", "after": f"= plain({on.code})"}}
        step["errors"] = [{"status": 409, "say": f"Read {name}."}]
        step |= {"when": {"when": "= len(input_broken) < 99"}, "loop": {"for": "n in [1, 2]"}}.get(
            kind, {}
        )
        code = {"when": f"({name}.word or 'x')", "loop": f"{name}[0].word"}.get(
            kind, f"{name}.word"
        )
        return step, [Value(code, self.always, on.stops)]

    def nested(self, name, kind, on, depth):
        before = len(self.written)
        given = Value("given" if kind == "flow" else on.code, on.reads, on.stops)
        steps, values = self.block([given], depth + 1)
        require = self.rules(values)[0] if kind == "flow" else None
        within = set(self.written[before:])
        fields = {"one": self.some(values), "two": self.some(values)}
        returns = {key: f"= {value.code}" for key, value in fields.items()}
        step = {"steps": steps, "returns": returns}
        if kind == "flow":
            flow = f"{self.name}_{name}"
            self.flows[flow] = {"takes": ["given", "input_broken"], **step, "require": require}
            step = {
                "use": flow,
                "with": {"given": f"= {on.code}", "input_broken": "= input_broken"},
            }
        for number in within:
            self.needs[number].reads |= on.reads
            self.needs[number].stops |= on.stops
        self.always = on.reads
        is_loop = self.chance.random() < 0.2
        step |= {"for": "n in [1, 2]"} if is_loop else {}
        # The fields of a loop's items are not told apart.
        every = set().union(*(value.reads for value in fields.values())) if is_loop else set()
        return step, [
            Value(
                f"{name}{'[0]' * is_loop}.{key}", value.reads | on.reads | every, within | on.stops
            )
            for key, value in fields.items()
        ]

    def action(self):
        steps, values = self.block([], 0)
        return {
            "kind": "detail",
            "description": "A graph.",
            "input": {"broken": {"type": "array", "items": {"type": "integer"}, "minItems": 0}},
            "steps": {"input_broken": "= input.broken", **steps},
            "require": self.rules(values)[0],
            "returns": {f"v{at}": f"= {value.code}" for at, value in enumerate(values)},
        }

    def allowed_until(self, stop):
        """The stops that may answer, and the reads that may be sent, if this stop fails."""
        stops = set(self.written[: self.written.index(stop) + 1])
        while more := set().union(*(self.needs[number].stops for number in stops)) - stops:
            stops |= more
        return stops, set().union(*(self.needs[number].reads for number in stops))


@pytest.mark.parametrize("seed", SEEDS)
def test_no_request_and_no_text_gets_ahead_of_a_failed_stop_rule(project, api, seed):
    chance = random.Random(seed)
    graphs = [Graph(chance, f"graph_{number}") for number in range(20)]
    actions = {graph.name: graph.action() for graph in graphs}
    flows = {name: flow for graph in graphs for name, flow in graph.flows.items()}
    file = {"version": 1, "server": {"name": "demo"}, "apis": {"shop": {"spec": str(SPEC)}}}
    server = project.define(file | {"flows": flows, "actions": actions}).generate()
    assert_clean(server.folder)
    held_back = 0
    with server.against(api).connect() as session:
        for graph in graphs:
            api.reset()
            api.on("*", {"word": "w"})
            assert session.call(graph.name, broken=[])
            assert {request.path for request in api.requests} == {f"/slow/{r}" for r in graph.reads}
            for stop in graph.written:
                stops, reads = graph.allowed_until(stop)
                others = [n for n in range(graph.count + 1) if chance.random() < 0.5]
                api.reset()
                api.on("*", {"word": "w"})
                for read in (read for read in graph.reads if chance.random() < 0.2):
                    api.on(f"GET /slow/{read}", PRIVATE)
                said = session.fail(graph.name, broken=[stop, *others])["message"]
                sent = {request.path.removeprefix("/slow/") for request in api.requests}
                assert sent <= reads, (graph.name, stop)
                texts = [f"Stop {n}." for n in stops] + [f"Read {read}." for read in reads]
                assert said in texts, (graph.name, stop)
                held_back += len(graph.reads) - len(sent)
    assert held_back > 100
