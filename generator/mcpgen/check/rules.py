"""Rules, and the `for` clauses that rules, steps and writes share."""

from __future__ import annotations

import ast
from math import inf

from .. import ir
from ..actions import model
from ..expr import build, values
from ..expr.absence import Guard, Need
from ..expr.collections import bind, items_of
from ..expr.scope import Scope
from ..expr.syntax import parse_loop, source_of, target_names
from ..resolve.mentions import mentions
from ..text import nodes
from ..text.frozen import frozen
from .bounds import input_schema
from .context import function_of
from .sections import error_code

DEFAULT_MAX = 50


@frozen
class Looping:
    loop: ir.Loop
    # The list is None by design unless these hold.
    guards: tuple[Guard, ...]
    scope: Scope


def check_loop(
    clause: nodes.Word,
    when: nodes.Node | None,
    most: int | None,
    scope: Scope,
    *,
    default_max: int | None = None,
) -> Looping:
    """`default_max` limits a list that neither `most` nor an input's `maxItems` does."""
    target_node, items_node = parse_loop(clause)
    items = items_of(items_node, scope, Need.VALUE)
    inner, target = bind(target_node, items.type.item, items_node, scope)
    condition = when and values.condition(when, inner)
    longest = _longest(items.code, scope)
    most = most or (default_max if longest == inf else None)
    most = None if most and longest <= most else most
    label = source_of(items_node) if build.is_chain(items_node) else scope.hint
    loop = ir.Loop(
        target, items.code, items.type.item, condition.code if condition else None, most, str(label)
    )
    return Looping(loop, items.guards, inner.knowing(condition.if_true if condition else ()))


def _longest(items: ast.expr, scope: Scope) -> float:
    """The most items that the code can give, where that is known without running it."""
    match items:
        case ast.List(members) if not any(isinstance(m, ast.Starred) for m in members):
            return len(members)
        case ast.BoolOp(ast.Or(), options):
            return max(_longest(option, scope) for option in options)
    return float(input_schema(items, scope).get("maxItems", inf))


def _statement_loop(clause: nodes.Word, scope: Scope) -> Looping:
    """The variable of a `for` statement can be used again, but only for the same type."""
    earlier, names = function_of(scope).loops, scope.names.child()
    for loop, source in earlier:
        if source != " ".join(clause.split()):
            for variable in target_names(loop.target):
                names.fresh(variable)
    looping = check_loop(clause, None, None, scope.but(names=names))
    earlier.append((looping.loop, " ".join(clause.split())))
    return looping


def over_nothing_if_absent(looping: Looping) -> ir.Loop:
    loop = looping.loop
    if not looping.guards:
        return loop
    present = build.all_of(guard.test for guard in looping.guards)
    items = build.conditional(present, loop.items, build.sequence([]))
    return ir.Loop(loop.target, items, loop.item, loop.condition, loop.max, loop.source)


def python_names(part: object, variables: dict[str, str]) -> frozenset[str]:
    return frozenset(variables[name] for name in mentions(part) if name in variables)


def check_rules(
    rules: list[model.Rule], scope: Scope, variables: dict[str, str]
) -> tuple[list[ir.Rule], frozenset[str]]:
    """The rules, and the facts that hold once they have all passed."""
    checked: list[ir.Rule] = []
    proven: frozenset[str] = frozenset()
    for position, rule in enumerate(rules, 1):
        with scope.unit.diagnostics.recovering():
            inner, loop = scope.but(acting=True), None
            if rule.for_ is not None:
                looping = _statement_loop(rule.for_, inner)
                inner, loop = looping.scope, over_nothing_if_absent(looping)
            test = values.condition(rule.that, inner.but(in_rule=True))
            failed = inner.knowing(test.if_false).but(acting=False)
            proven |= frozenset() if loop else test.if_true
            checked.append(
                ir.Rule(
                    position=position,
                    needs=python_names(rule, variables),
                    broken=build.negated(test.code),
                    message=values.text(rule.else_, failed).code,
                    code=error_code(rule.code),
                    next=rule.next and values.text(rule.next, failed).code,
                    loop=loop,
                    stop=rule.stop,
                )
            )
    return checked, proven


def check_already_done(
    syntax: model.AlreadyDone, scope: Scope, variables: dict[str, str]
) -> ir.Rule:
    test = values.condition(syntax.when, scope.but(acting=True, in_rule=True))
    message = values.text(syntax.say, scope.knowing(test.if_true)).code
    return ir.Rule(0, python_names(syntax, variables), test.code, message, already_done=True)
