"""Tests, comparisons and choices, and what each proves to the code that it guards."""

from __future__ import annotations

import ast
from dataclasses import replace

from ..text.diagnostics import nearest
from ..text.frozen import frozen
from . import blame, build, spelling
from .absence import (
    Expr,
    Need,
    absent_like,
    complete,
    derived,
    differs,
    fact,
    maybe_none,
    present,
    repeatable,
    required,
    settled,
)
from .access import as_map
from .lower import as_id, conform, is_expandable, literal, lower, mismatch, rule
from .membership import searched
from .scope import UNSEEN, Scope
from .syntax import fault, put_at, source_of
from .types import BOOL, DATES, NONE, NUMBERS, ORDERED, STR, Type, keep_whole
from .unify import common, converted

_COUNTED = (*NUMBERS, "duration")
_LITERALS = (ast.Constant, ast.List, ast.Dict)


@frozen
class Test:
    code: ast.expr
    if_true: frozenset[str] = frozenset()
    if_false: frozenset[str] = frozenset()
    is_bool: bool = True

    @property
    def opposite(self) -> Test:
        code = build.negated(self.code)
        is_bool = isinstance(code, (ast.Compare, ast.UnaryOp))
        return Test(code, self.if_false, self.if_true, is_bool)

    @property
    def as_bool(self) -> ast.expr:
        if isinstance(self.code, ast.Constant):
            return build.constant(bool(self.code.value))
        return self.code if self.is_bool else build.call("bool", self.code)


def test(node: ast.expr, scope: Scope) -> Test:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return test(node.operand, scope).opposite
    if isinstance(node, ast.Compare) and len(node.ops) > 1:
        return test(_pairs(node), scope)
    if isinstance(node, ast.BoolOp) and not _has_default(node):
        return _junction(node, scope)
    if found := _presence(node, scope):
        # Where it proves presence it adds no other fact, so `if x` satisfies `when: x is not None`.
        holds, fails = _outcomes(found.code)
        return replace(found, if_true=found.if_true or holds, if_false=found.if_false or fails)
    found = _truth(node, scope)
    if isinstance(node, ast.Name):
        implied = {UNSEEN + fact for fact in scope.symbols[node.id].implies}
        found = replace(found, if_true=found.if_true | implied)
    holds, fails = _outcomes(found.code)
    return replace(found, if_true=found.if_true | holds, if_false=found.if_false | fails)


def _outcomes(code: ast.expr) -> tuple[frozenset[str], frozenset[str]]:
    """That a test holds, and that it fails. A step under the same `when` has then run."""
    return frozenset([f"holds {fact(code)}"]), frozenset([f"holds {fact(build.negated(code))}"])


def _probed(node: ast.expr, scope: Scope) -> Expr:
    """A value that is being tested for, so a key that is not there is None."""
    return lower(node, scope.but(lenient=True) if _is_path(node) else scope)


def _is_path(node: ast.expr) -> bool:
    match node:
        case ast.Attribute(owner) | ast.Subscript(
            owner, ast.Constant() | ast.Name() | ast.Attribute()
        ):
            return _is_path(owner)
    return isinstance(node, ast.Name)


def _has_default(node: ast.BoolOp) -> bool:
    return isinstance(node.op, ast.Or) and isinstance(node.values[-1], _LITERALS)


def _pairs(node: ast.Compare) -> ast.expr:
    sides = [node.left, *node.comparators]
    pairs = zip(sides, node.ops, sides[1:], strict=False)
    each = [put_at(build.compare(left, op, right), left, right) for left, op, right in pairs]
    return put_at(ast.BoolOp(ast.And(), each), node, node)


def _junction(node: ast.BoolOp, scope: Scope) -> Test:
    is_and = isinstance(node.op, ast.And)
    parts, known = [], frozenset[str]()
    for value in node.values:
        parts.append(test(value, scope.knowing(known)))
        known |= parts[-1].if_true if is_and else parts[-1].if_false
    code = build.joined(node.op, (part.code for part in parts))
    either = frozenset.intersection(*(p.if_false if is_and else p.if_true for p in parts))
    is_bool = all(part.is_bool for part in parts)
    if is_and:
        return Test(code, known, either | _outcomes(code)[1], is_bool)
    return Test(code, either | _outcomes(code)[0], known, is_bool)


def _guarded(value: Expr, code: ast.expr, is_bool: bool) -> Test:
    facts = frozenset([fact(value.code), *(fact(guard.subject) for guard in value.guards)])
    return Test(build.all_of([*(g.test for g in value.guards), code]), facts, is_bool=is_bool)


def _presence(node: ast.expr, scope: Scope) -> Test | None:
    """`x is None` and `x is not None`."""
    if not isinstance(node, ast.Compare):
        return None
    operator, right = node.ops[0], node.comparators[0]
    with_none = isinstance(right, ast.Constant) and right.value is None
    if not with_none or not isinstance(operator, (ast.Is, ast.IsNot, ast.Eq, ast.NotEq)):
        return None
    value = _probed(node.left, scope.guarding(node.left))
    is_fixed = not any(isinstance(part, ast.Name) for part in ast.walk(value.code))
    is_built = isinstance(value.code, (*_LITERALS, ast.Tuple, ast.ListComp))
    if value.type.record:
        found = _guarded(value, value.code, is_bool=False)
    elif (is_built or (is_fixed and not value.type.optional)) and not value.guards:
        found = Test(build.constant(value.type.kind != "none"))
    else:
        found = _guarded(value, build.is_present(value.code), is_bool=True)
    return found if isinstance(operator, (ast.IsNot, ast.NotEq)) else found.opposite


def _truth(node: ast.expr, scope: Scope) -> Test:
    if isinstance(node, ast.Compare):
        left, right = _sides(node, scope, in_test=True)
        value = _comparison(node, left, right)
        return _with_values(_guarded(value, value.code, is_bool=True), node, left, right.type)
    value = _probed(node, scope)
    if value.type.kind in _COUNTED:
        raise _number_as_test(node)
    if value.type.kind in ("record", "shape", "file", *DATES):
        value = _probed(node, scope.guarding(node))
    elif scope.acting:
        value = _acted_on(value, node, scope)
    is_bool = value.type.kind == "bool" and not value.type.optional
    return _guarded(value, value.code, is_bool)


def _with_values(found: Test, node: ast.Compare, left: Expr, right: Type) -> Test:
    """Comparing an enum with written values tells each branch which ones are left."""
    operator, other = node.ops[0], node.comparators[0]
    is_match = isinstance(operator, (ast.Eq, ast.NotEq)) or (
        isinstance(operator, (ast.In, ast.NotIn)) and right.args
    )
    if not (is_match and left.type.values and build.is_chain(left.code) and _is_written_out(other)):
        return found
    written = {member.value for member in ast.walk(other) if isinstance(member, ast.Constant)}
    unequal = frozenset(differs(left.code, v) for v in left.type.values if v in written)
    equal = frozenset(differs(left.code, v) for v in left.type.values if v not in written)
    if isinstance(operator, (ast.NotEq, ast.NotIn)):
        equal, unequal = unequal, equal
    return replace(found, if_true=found.if_true | equal, if_false=found.if_false | unequal)


def _acted_on(value: Expr, node: ast.expr, scope: Scope) -> Expr:
    if any(guard.type.missing for guard in value.guards) or isinstance(node, ast.IfExp):
        return lower(node, scope, Need.VALUE)
    return required(value, Need.VALUE, node)


def _number_as_test(node: ast.expr) -> Exception:
    text = source_of(node)
    return fault(
        "number-as-test",
        f"`{text}` is a number, and 0 is not absence",
        node,
        f"write `{text} is not None` or `{text} > 0`",
    )


@rule.register
def _compare(node: ast.Compare, scope: Scope, need: Need) -> Expr:
    if len(node.ops) > 1:
        return Expr(test(node, scope).as_bool, BOOL)
    if found := _presence(node, scope):
        return Expr(found.as_bool, BOOL)
    return _comparison(node, *_sides(node, scope, in_test=False))


def _sides(node: ast.Compare, scope: Scope, *, in_test: bool) -> tuple[Expr, Expr]:
    operator, nodes = node.ops[0], (node.left, node.comparators[0])
    if isinstance(operator, (ast.Is, ast.IsNot)):
        raise fault("unsupported-syntax", "`is` compares only with None", node, "use `==`")
    is_equality = isinstance(operator, (ast.Eq, ast.NotEq))
    is_membership = isinstance(operator, (ast.In, ast.NotIn))
    tolerant = (is_equality or is_membership) and not scope.acting
    need = Need.NOTHING if tolerant else Need.EVERYTHING
    left, right = (lower(side, scope, need) for side in nodes)
    if is_expandable(left.type) and any(inner.kind == "str" for inner in right.type.walk()):
        left = as_id(left, nodes[0], need)
    elif is_expandable(right.type) and left.type.kind == "str":
        right = as_id(right, nodes[1], need)
    for side, side_node in zip((left, right), nodes, strict=True):
        spread = any(guard.type.omitted for guard in side.guards)
        if (scope.in_rule and spread) or (in_test and not is_equality and side.omitted):
            constants = isinstance(nodes[1], (ast.List, ast.Tuple)) and side is left
            if not (constants and not spread):
                raise maybe_none(side_node, "the comparison would then be neither true nor false")
    for side, other, side_node in ((left, right, nodes[0]), (right, left, nodes[1])):
        decides = is_equality and (in_test or scope.acting)
        if decides and side.omitted and settled(other).type.optional:
            raise maybe_none(side_node, "it would then match whatever else is absent")
    if scope.acting:
        return complete(left, source_of(nodes[0])), complete(right, source_of(nodes[1]))
    return left, right


def _comparison(node: ast.Compare, left: Expr, right: Expr) -> Expr:
    operator, nodes = node.ops[0], (node.left, node.comparators[0])
    is_ordering = isinstance(operator, (ast.Lt, ast.LtE, ast.Gt, ast.GtE))
    if not isinstance(operator, (ast.In, ast.NotIn)):
        left, right = spelling.read_both(left, right, nodes, ordered=is_ordering)
    if isinstance(operator, (ast.Eq, ast.NotEq)):
        return _equality(settled(left), operator, settled(right), node)
    if isinstance(operator, (ast.In, ast.NotIn)):
        return _membership(left, operator, right, node)
    left, right = present(left, nodes[0]), present(right, nodes[1])
    kinds = [t.kind for t in (left.type, right.type) if t.kind in ORDERED and t.kind != "tuple"]
    if not kinds:
        refuse_unordered(left.type, nodes[0])
    allowed = (kinds[0], *ORDERED) if kinds and kinds[0] != "int" else ORDERED
    left = conform(left, nodes[0], Need.VALUE, *allowed)
    right = conform(right, nodes[1], Need.VALUE, *allowed)
    comparable(left.type, right.type, node, nodes[1])
    if left.type.kind == "str" and any(map(spelling.may_be_number, (left.type, right.type))):
        left, right = spelling.by_value(left), spelling.by_value(right)
    return derived(build.compare(left.code, operator, right.code), BOOL, left, right)


def refuse_unordered(type: Type, node: ast.expr) -> None:
    """As texts "9" comes after "10", and as numbers before."""
    if any(inner.kind == "any" for inner in type.walk()):
        fix = "say how to order it: with `decimal(...)`, `str(...)` or `datetime(...)`"
        raise mismatch(node, type, "values of a known type", fix)


def comparable(one: Type, other: Type, node: ast.expr, other_node: ast.expr) -> None:
    kinds = {one.kind, other.kind}
    if kinds == set(DATES):
        fix = "make both dates with `date(...)`, or both date-times with `datetime(...)`"
        raise fault("date-and-datetime", "a date is compared with a date-time", node, fix)
    if kinds & {"any", "nothing", "none"}:
        return
    if len(kinds) > 1 and kinds != set(NUMBERS):
        raise mismatch(other_node, other, str(one))
    if one.record is not other.record or one.shape is not other.shape:
        raise mismatch(other_node, other, "the same kind of object", "compare a field of each")
    if len(one.args) != len(other.args):
        raise mismatch(other_node, other, f"a tuple of {len(one.args)}")
    for inner, other_inner in zip(one.args, other.args, strict=True):
        comparable(inner, other_inner, node, other_node)


def can_match(one: Type, other: Type, node: ast.expr, other_node: ast.expr) -> None:
    comparable(one, other, node, other_node)
    keep_whole(one)
    keep_whole(other)
    if one.kind == other.kind == "str" and one.values and _is_written_out(other_node):
        for value in other.values or ():
            if value not in one.values and (value or not (one.open or one.optional)):
                note = "If the API has values that its spec leaves out, compare with `str(...)`."
                message = f"`{value}` is not one of the values that this can have"
                fix = nearest(value, one.values)
                raise fault("unknown-value", message, other_node, fix, *[note][: one.open])


def _is_written_out(node: ast.expr) -> bool:
    members = node.elts if isinstance(node, (ast.List, ast.Tuple)) else [node]
    return all(isinstance(member, ast.Constant) for member in members)


def _equality(left: Expr, operator: ast.cmpop, right: Expr, node: ast.Compare) -> Expr:
    nodes = [node.left, node.comparators[0]]
    if isinstance(node.left, ast.Constant):
        left, right, nodes = right, left, nodes[::-1]
    if not isinstance(nodes[0], ast.Constant):
        can_match(left.type, right.type, node, nodes[1])
    else:
        comparable(left.type, right.type, node, nodes[1])
    if {left.type.kind, right.type.kind} in ({"any", "date"}, {"any", "datetime"}):
        raise mismatch(nodes[0], left.type, str(right.type))
    if isinstance(left.code, ast.Constant) and isinstance(right.code, ast.Constant):
        return literal((left.code.value == right.code.value) == isinstance(operator, ast.Eq))
    if isinstance(right.code, ast.Constant) and isinstance(right.code.value, (bool, type(None))):
        operator = ast.Is() if isinstance(operator, ast.Eq) else ast.IsNot()
    return Expr(build.compare(left.code, operator, right.code), BOOL)


def _membership(left: Expr, operator: ast.cmpop, right: Expr, node: ast.Compare) -> Expr:
    left_node, right_node = node.left, node.comparators[0]
    if right.type.kind == "str" and not right.omitted and settled(right).type.optional:
        right = Expr(build.any_of([settled(right).code, build.constant("")]), right.type.present)
    right = present(right, right_node)
    if right.type.kind == "str":
        left = conform(present(left, left_node), left_node, Need.VALUE, "str")
    elif right.type.kind in ("list", "tuple"):
        left, right = spelling.read_for_search(left, right, (left_node, right_node))
        left = settled(left)
        for member in right.type.args:
            can_match(left.type, member, node, right_node)
            can_match(member, left.type, node, left_node)
        right = replace(right, code=searched(right.code, right.type, left.type))
    elif right.type.kind == "any":
        left = settled(left)
        found = build.call("holds", right.code, left.code, blame.label(right_node))
        return derived(found if isinstance(operator, ast.In) else build.negated(found), BOOL, right)
    else:
        left, right = settled(left), as_map(right, right_node)
        comparable(right.type.args[0], left.type, node, left_node)
    return derived(build.compare(left.code, operator, right.code), BOOL, left, right)


def choice(condition: ast.expr, one: Expr, other: Expr, node: ast.expr) -> Expr:
    one, other = spelling.read_alternatives(settled(one), settled(other), node)
    type = either_type(one.type, other.type, node)
    return Expr(ast.IfExp(condition, converted(one, type), converted(other, type)), type)


def either_type(one: Type, other: Type, node: ast.expr) -> Type:
    type = common(one, other)
    if type is None:
        message = f"this is {one} in one case and {other} in the other"
        raise fault("type-mismatch", message, node, "give both the same type")
    return type


@rule.register
def _conditional(node: ast.IfExp, scope: Scope, need: Need) -> Expr:
    condition = test(node.test, scope)
    one = lower(node.body, scope.knowing(condition.if_true), need)
    other = lower(node.orelse, scope.knowing(condition.if_false), need)
    return choice(condition.code, one, other, node)


@rule.register
def _and_or(node: ast.BoolOp, scope: Scope, need: Need) -> Expr:
    if isinstance(node.op, ast.Or):
        return _first_of(node.values, node, scope, need)
    head = put_at(ast.BoolOp(node.op, node.values[:-1]), node, node.values[-2])
    condition = test(head if len(node.values) > 2 else node.values[0], scope)
    last = settled(lower(node.values[-1], scope.knowing(condition.if_true), need))
    if last.type.kind == "bool":
        both = Test(build.all_of([condition.code, last.code]), is_bool=condition.is_bool).as_bool
        otherwise = build.conditional(condition.code, last.code, build.constant(False))
        return Expr(otherwise if last.type.optional else both, replace(last.type, values=None))
    return choice(condition.code, last, Expr(build.constant(None), NONE), node)


def _first_of(nodes: list[ast.expr], whole: ast.BoolOp, scope: Scope, need: Need) -> Expr:
    node = nodes[0]
    if len(nodes) == 1:
        return settled(lower(node, scope, need))
    if isinstance(node, (ast.Compare, ast.UnaryOp)) and not isinstance(
        getattr(node, "op", None), (ast.USub, ast.UAdd)
    ):
        # A test, whose failure may prove something to the rest.
        condition = test(node, scope)
        rest = put_at(ast.BoolOp(ast.Or(), nodes[1:]), nodes[1], whole)
        other = test(rest if len(nodes) > 2 else nodes[1], scope.knowing(condition.if_false))
        is_bool = condition.is_bool and other.is_bool
        return Expr(Test(build.any_of([condition.code, other.code]), is_bool=is_bool).as_bool, BOOL)
    left = _probed(node, scope.guarding(node))
    if left.type.kind == "bool" and not _has_default(whole):
        # Between two flags, `or` is a test and no guard.
        left = _probed(node, scope)
        left = _acted_on(left, node, scope) if scope.acting else left
    left = settled(left)
    right = _first_of(nodes[1:], whole, scope, need)
    if left.type.kind == "none":
        return right
    if left.type.kind in _COUNTED and not left.type.optional:
        raise _number_as_test(node)
    if left.type.spells in NUMBERS and right.type.kind in NUMBERS:
        # The text is read after the choice, so a blank one takes the default too.
        chosen = Expr(build.any_of([left.code, right.code]), absent_like(STR, right.type))
        kind = "decimal" if right.type.kind == "decimal" else left.type.spells
        return required(spelling.read(chosen, node, kind), need, whole)
    left, right = spelling.read_alternatives(left, right, whole)
    type = either_type(left.type.present, right.type, whole)
    if left.type.kind not in (*_COUNTED, "any"):
        return required(Expr(build.any_of([left.code, converted(right, type)]), type), need, whole)
    # 0 is a value, so Python's `or` would be wrong.
    if left.type.kind != "any":
        return required(Expr(with_default(left, right, type, node), type), need, whole)
    code: ast.expr = build.call("either", left.code, right.code)
    if not isinstance(nodes[-1], _LITERALS) or len(nodes) > 2:
        is_there = build.call("has_value", repeatable(left.code, node))
        code = build.conditional(is_there, left.code, right.code)
    return required(Expr(code, type), need, whole)


def with_default(value: Expr, default: Expr, type: Type, node: ast.expr) -> ast.expr:
    """The code for `default` in place of None. The default is computed only where it is needed."""
    is_simple = build.is_chain(value.code)
    if (
        not is_simple
        and isinstance(default.code, ast.Constant)
        and type.kind == value.type.kind != "decimal"
    ):
        return build.call("or_else", value.code, default.code)
    kept = Expr(value.code if is_simple else build.call("given", value.code), value.type.present)
    is_there = build.is_present(repeatable(value.code, node))
    return build.conditional(is_there, converted(kept, type), converted(default, type))
