"""Checks a resolved block: its barrier, then its other steps and its rules."""

from __future__ import annotations

import ast
import keyword
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from .. import ir, resolve
from ..actions import model
from ..expr import build, values
from ..expr.absence import Expr, Need, settled
from ..expr.blame import of_server
from ..expr.collections import seal
from ..expr.logic import test
from ..expr.payloads import as_literal
from ..expr.scope import Scope, Symbol
from ..expr.types import NONE, UNKNOWN, Type, list_of
from ..resolve.mentions import mentions
from ..text import nodes
from ..text.diagnostics import UserError, error
from ..text.words import singular
from .calls import READ_KEYS, check_call
from .context import Context
from .pure import check_hook, check_pick
from .replies import header_names
from .rules import check_loop, check_rules, python_names
from .sections import one_of, refuse_keys

_OWN_KEYS = {
    # `max` also goes with `for`, on any kind of step.
    "call": {*READ_KEYS, "poll"} - {"max"},
    "value": set(),
    "use": {"with", "rules"},
    "pick": {"from", "by"},
    "returns": {"steps"},
    "python": {"with", "type"},
}


@dataclass
class Checked:
    scope: Scope
    steps: list[ir.Step] = field(default_factory=list)
    rules: list[ir.Rule] = field(default_factory=list)
    gates: list[tuple[ir.Step | ir.Rule, ...]] = field(default_factory=list)
    # Each step's Python variable.
    variables: dict[str, str] = field(default_factory=dict)
    # The facts that hold once the block's own rules have passed.
    proven: frozenset[str] = frozenset()

    def after(self, *, with_rules: bool = True) -> Scope:
        """The scope of the code after the steps, when they have all passed their own rules."""
        symbols = self.scope.symbols
        facts = [fact for name in self.variables for fact in symbols[name].proves]
        return self.scope.knowing([*(self.proven if with_rules else ()), *facts], visible=False)

    def block(self, later: object, result: Expr | None = None) -> ir.Block:
        """`later` is the syntax that may mention the steps after them."""
        kept, code = python_names(later, self.variables), result.code if result else None
        return ir.Block(tuple(self.steps), tuple(self.rules), kept, code, tuple(self.gates))


def check_name(name: nodes.Word, taken: Collection[str] = ()) -> None:
    if not name.isidentifier() or not name.isascii() or keyword.iskeyword(name):
        fix = "use letters, digits and `_`, and no Python keyword"
        raise error("bad-name", f"an expression could not mention `{name}`", name.span, fix)
    if name in resolve.GLOBALS or name in taken:
        raise error("bad-name", f"`{name}` already means something here", name.span, "rename it")


def check_block(context: Context, block: resolve.Block, scope: Scope) -> Checked:
    for name in block.names:
        with context.diagnostics.recovering():
            check_name(name)
    checker = _BlockChecker(context, block, scope)
    checked = checker.checked
    for gate in block.gates:
        steps = checker.steps(gate.steps)
        checked.gates.append((*steps, *checker.rules([gate.rule] if gate.rule else [])))
    checker.steps(block.steps)
    checker.rules(block.rules)
    return checked


class _BlockChecker:
    def __init__(self, context: Context, block: resolve.Block, outer: Scope) -> None:
        self.context, self.outer = context, outer
        self.variables = {str(name): outer.names.variable(name) for name in block.names}
        # A mention of a step that has a fault is no further fault.
        unchecked = Symbol(build.constant(None), UNKNOWN)
        own = {str(name): unchecked for name in block.names if name not in outer.symbols}
        self.checked = Checked(outer.with_symbols(own))
        self.last_runs: dict[str, ir.Step] = {}

    def rules(self, rules: Collection[model.Rule]) -> list[ir.Rule]:
        checked = self.checked
        found, proven = check_rules(list(rules), checked.after(with_rules=False), checked.variables)
        checked.rules += found
        checked.proven |= proven
        return found

    def steps(self, steps: Collection[resolve.Step]) -> list[ir.Step]:
        found = []
        for step in steps:
            with self.context.diagnostics.recovering():
                found.append(self._only_rules(step) if step.has_run else self._step(step))
        self.checked.steps += found
        return found

    def _scope_of(self, step: resolve.Step) -> tuple[Scope, list[str]]:
        """With the optional steps that it depends on."""
        way, name = step.way, step.name
        scope = self.checked.scope.but(acting=way.acting, writing=way.writing, hint=name)
        # Outside its rules, a step's own name can only mean a step of an outer block.
        symbols = {key: symbol for key, symbol in scope.symbols.items() if key != name}
        symbols |= {name: self.outer.symbols[name]} if name in self.outer.symbols else {}
        others = sorted(mentions([step.syntax, step.rules]) - {name})
        mentioned = {other: symbols[other] for other in others if other in symbols}
        facts = (fact for symbol in mentioned.values() for fact in symbol.proves)
        risky = [
            n for n, symbol in mentioned.items() if symbol.may_fail and n not in scope.survivors
        ]
        return scope.but(symbols=symbols, passing=False).knowing(facts, visible=False), risky

    def _step(self, step: resolve.Step) -> ir.Step:
        name, syntax, checked = step.name, step.syntax, self.checked
        outer, risky = self._scope_of(step)
        scope = outer.but(survivors=outer.survivors | set(risky))
        when, loop, runs_if, inner = None, None, frozenset[str](), scope
        if syntax.for_ is not None:
            own_names = scope.but(names=scope.names.child())
            looping = check_loop(syntax.for_, syntax.when, syntax.max, own_names, default_max=50)
            loop, inner = looping.loop, looping.scope.but(hint=singular(name))
            when = build.all_of(guard.test for guard in looping.guards) if looping.guards else None
        elif syntax.when:
            condition = values.condition(syntax.when, scope)
            when, runs_if = condition.code, condition.if_true
            inner, outer = scope.knowing(runs_if), outer.knowing(runs_if)
        work, item = _work(self.context, step, inner, is_optional=when is not None)
        headers = frozenset[str]()
        if isinstance(work, ir.Call) and not loop:
            headers = header_names(work) & step.attributes
            work = replace(work, keeps_reply=True) if headers else work
        finished = list_of(seal(item)) if loop else seal(item)
        type = replace(finished, omitted=True) if when else finished
        variable = self.variables[name]
        if step.way.part:
            variable = self.outer.names.variable(f"{name}_so_far")
        checked.variables.pop(name, None)
        needs = python_names([syntax, step.rules], checked.variables)
        checked.variables[name] = variable
        itself = Symbol(build.name(variable), finished, written=bool(headers), header_names=headers)
        rules, proven = check_rules(
            list(step.rules), outer.with_symbols({name: itself}), checked.variables
        )
        may_fail = syntax.optional or bool(risky)
        if may_fail and step.can_refuse:
            raise _skipped_rules(name, [*risky, name][0])
        is_test = type.kind == "bool" and not when and not loop
        sources = [outer.symbols.get(other) for other in mentions(syntax.value)]
        self._declare(
            name,
            replace(
                itself,
                type=UNKNOWN if item.kind == "unknown" else finished if headers else type,
                runs_if=frozenset() if finished.omitted and not headers else runs_if,
                proves=frozenset() if when or may_fail else proven,
                implies=_implied(syntax, scope) if is_test else frozenset(),
                may_fail=may_fail,
                from_input=bool(sources) and all(s and s.from_input for s in sources),
                blame=_blame(syntax, outer),
            ),
        )
        self.last_runs[name] = ir.Step(
            name=variable,
            needs=needs,
            work=work,
            item=item,
            type=type,
            when=when,
            loop=loop,
            rules=tuple(rules),
            optional=str(name) if syntax.optional else None,
            survivors=tuple(getattr(scope.symbols[n].code, "id", "") for n in risky),
        )
        return self.last_runs[name]

    def _only_rules(self, step: resolve.Step) -> ir.Step:
        name, checked = step.name, self.checked
        if name not in self.last_runs:
            raise UserError
        ran, symbol = self.last_runs[name], checked.scope.symbols[name]
        scope, risky = self._scope_of(step)
        if symbol.may_fail or risky:
            raise _skipped_rules(name, [*risky, name][0])
        itself, when = symbol, ran.when
        if when:
            if step.syntax.when and not ran.loop:
                scope = scope.knowing(values.condition(step.syntax.when, scope).if_true)
            finished = list_of(ran.item) if ran.loop else ran.item
            may_be_none = finished.optional and not symbol.written
            code = symbol.code if may_be_none else build.call("given", symbol.code)
            itself = Symbol(
                code, finished, written=symbol.written, header_names=symbol.header_names
            )
        scope = scope.knowing(symbol.proves, visible=False).with_symbols({name: itself})
        rules, proven = check_rules(list(step.rules), scope, checked.variables)
        self._declare(name, symbol if when else replace(symbol, proves=symbol.proves | proven))
        return ir.Step(
            name=ran.name,
            needs=python_names([step.syntax.when, step.rules], checked.variables),
            work=ir.Value(symbol.code),
            item=ran.item,
            type=ran.type,
            when=when,
            rules=tuple(rules),
            has_run=True,
        )

    def _declare(self, name: str, symbol: Symbol) -> None:
        scope = self.checked.scope
        # A step of the same name in an outer block may have survived; this one is another.
        self.checked.scope = scope.with_symbols({name: symbol}).but(
            survivors=scope.survivors - {name}
        )


def _blame(syntax: model.Step, scope: Scope) -> str | None:
    if syntax.value:
        return of_server(mentions(syntax), scope)
    return "FromHook" if syntax.python else None


def _skipped_rules(name: nodes.Word, optional: str) -> UserError:
    message = f"the rules within `{name}` would be skipped whenever `{optional}` fails"
    return error(
        "depends-on-optional", message, name.span, "remove `optional: true` from that step"
    )


def _kind_of(syntax: model.Step) -> str:
    if "steps" in syntax.written and "returns" not in syntax.written:
        raise error("incomplete", "`steps` needs `returns`", syntax.at("steps"), "add `returns:`")
    kind = one_of(syntax, _OWN_KEYS, "a step")
    others = set().union(*_OWN_KEYS.values()) - _OWN_KEYS[kind]
    others |= set() if kind == "call" or syntax.for_ else {"max"}
    refuse_keys(syntax, others, f"has no use in a `{kind}` step")
    return kind


def _implied(syntax: model.Step, scope: Scope) -> frozenset[str]:
    """A step that names a test guards what the test itself would."""
    tree = syntax.value and values.tree_of(syntax.value, scope)
    is_test = tree and any(
        isinstance(node, (ast.Is, ast.IsNot, ast.And)) for node in ast.walk(tree)
    )
    return test(tree, scope).if_true if tree and is_test else frozenset()


def _work(
    context: Context, step: resolve.Step, scope: Scope, *, is_optional: bool
) -> tuple[ir.Value | ir.Call | ir.Use | ir.Block, Type]:
    syntax, kind = step.syntax, _kind_of(step.syntax)
    # These become functions of their own.
    if kind == "returns" or (syntax.for_ and (step.waits or (step.body and not step.body.returns))):
        scope = scope.inner()
    if kind == "call":
        call = check_call(context, syntax, scope)
        return call, call.type
    if kind == "use":
        use = context.flows.use(step, scope)
        return use, use.flow.type
    if isinstance(step.inner, resolve.Block):
        checked, returns = check_block(context, step.inner, scope), step.inner.returns
        result = Expr(build.constant(None), NONE)
        if returns:
            result = values.result_field(returns, checked.after().but(passing=step.way.passing))
        return checked.block(returns, result), result.type
    if kind == "pick":
        value = check_pick(syntax, scope)
    elif kind == "python":
        value = check_hook(context, syntax, scope)
    else:
        value = _value(step, scope, is_optional)
    value = settled(value)
    return ir.Value(value.code), value.type


def _value(step: resolve.Step, scope: Scope, is_optional: bool) -> Expr:
    node = step.syntax.value or step.syntax.returns
    if node is None:
        raise UserError
    value = settled(values.value(node, scope.but(passing=step.way.passing)))
    type = replace(value.type, omitted=value.type.omitted or is_optional)
    # In a request, a None by design must be told from one that came from a reply.
    is_ambiguous = any(inner.omitted and inner.missing for inner in type.walk())
    is_body = step.is_only_sent and any(inner.shape for inner in type.walk())
    if (step.is_sent and is_ambiguous) or is_body:
        value = settled(values.value(node, scope, Need.EVERYTHING))
    return as_literal(value, scope.names) if step.is_only_sent else value
