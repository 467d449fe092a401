"""The expression language as a plain interpreter, to compare the compiler with.

It shares no code with the compiler: absence is two marker values, and numbers are fractions.
"""

import ast
import math
import operator
from datetime import date, timedelta
from fractions import Fraction

OMITTED, MISSING = type("Omitted", (), {})(), type("Missing", (), {})()
OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda a, b: Fraction(a) / b,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.In: lambda a, b: a in b,
    ast.NotIn: lambda a, b: a not in b,
}


class Fails(Exception):
    """The call must fail."""


class Unspecified(Exception):
    """One operand is omitted and another fails, so the answer may be None or a failure."""


def absent(value):
    return value is OMITTED or value is MISSING


def distinct(items):
    """The two kinds of None are one value, which may be from a reply if either is."""
    none = MISSING if MISSING in items else OMITTED
    return list(dict.fromkeys(none if absent(item) else item for item in items))


def needed(value):
    if value is MISSING or (isinstance(value, list) and any(item is MISSING for item in value)):
        raise Fails
    return value


def half_up(number, digits=0):
    scaled = abs(Fraction(number)) * 10**digits
    return Fraction(math.floor(scaled + Fraction(1, 2)) * (1 if number >= 0 else -1), 10**digits)


def only(items):
    if len(items) != 1:
        raise Fails
    return items[0]


def whole(number):
    if number != int(number):
        raise Fails
    return int(number)


def extreme(choose):
    return lambda *values: choose(values) if len(values) > 1 else choose(values[0] or only([]))


# These give None for a None from a reply. Every other function fails on it.
TOLERANT = {
    "len": len,
    "abs": abs,
    "round": half_up,
    "int": whole,
    "one": only,
    "first": lambda items: items[0] if items else MISSING,
    "last": lambda items: items[-1] if items else MISSING,
    "unique": distinct,
    "lower": str.lower,
    "upper": str.upper,
    "strip": str.strip,
}
STRICT = {
    "sum": sum,
    "min": extreme(min),
    "max": extreme(max),
    "sorted": sorted,
    "str": str,
    "join": lambda items: ", ".join(str(item) for item in items if item is not OMITTED),
}


class Reference:
    def __init__(self, names, *, in_rule):
        self.names = names
        self.in_rule = in_rule

    def __call__(self, source):
        return self.value(ast.parse(source, mode="eval").body)

    def value(self, node):
        return getattr(self, type(node).__name__)(node)

    def truth(self, node):
        if isinstance(node, ast.BoolOp) and not isinstance(node.values[-1], ast.Constant):
            return (all if isinstance(node.op, ast.And) else any)(map(self.truth, node.values))
        value = self.value(node)
        if self.in_rule and value is MISSING:
            raise Fails
        return not absent(value) and bool(value)

    def applied(self, function, nodes, *, strict):
        """None by design spreads; None from a reply fails, or spreads where that is harmless."""
        values, failed = [], False
        for node in nodes:
            try:
                values.append(needed(self.value(node)) if strict else self.value(node))
            except Fails:
                failed = True
        if any(value is OMITTED for value in values):
            if failed or any(value is MISSING for value in values):
                raise Unspecified
            return OMITTED
        if failed:
            raise Fails
        return MISSING if any(value is MISSING for value in values) else function(*values)

    def Constant(self, node):
        if node.value is None:
            return OMITTED
        return Fraction(str(node.value)) if isinstance(node.value, float) else node.value

    def Name(self, node):
        return self.names[node.id]

    def Attribute(self, node):
        owner = self.value(node.value)
        if owner is OMITTED:
            return OMITTED
        found = None if owner is MISSING else owner.get(node.attr)
        if found is None and ast.unparse(node.value) == "input":
            return OMITTED
        return found if found is not None else [] if node.attr in ("lines", "tags") else MISSING

    def List(self, node):
        return [self.value(item) for item in node.elts]

    def ListComp(self, node):
        (clause,) = node.generators
        items = self.value(clause.iter)
        if absent(items):
            return items
        scopes = (
            Reference({**self.names, clause.target.id: item}, in_rule=self.in_rule)
            for item in items
        )
        return [inner.value(node.elt) for inner in scopes if all(map(inner.truth, clause.ifs))]

    def JoinedStr(self, node):
        parts = [
            getattr(part, "value", part) if hasattr(part, "conversion") else part
            for part in node.values
        ]
        return self.applied(lambda *texts: "".join(map(str, texts)), parts, strict=True)

    def IfExp(self, node):
        return self.value(node.body if self.truth(node.test) else node.orelse)

    def UnaryOp(self, node):
        if isinstance(node.op, ast.Not):
            return not self.truth(node.operand)
        return self.applied(operator.neg, [node.operand], strict=True)

    def BinOp(self, node):
        return self.applied(OPERATORS[type(node.op)], [node.left, node.right], strict=True)

    def BoolOp(self, node):
        left, right = node.values
        if isinstance(node.op, ast.And):
            return self.truth(left) and self.value(right)
        value = self.value(left)
        is_number = isinstance(value, int | Fraction) and not isinstance(value, bool)
        return value if is_number or (not absent(value) and value) else self.value(right)

    def Compare(self, node):
        (kind,), sides = map(type, node.ops), [node.left, *node.comparators]
        if kind in (ast.Is, ast.IsNot):
            return absent(self.value(node.left)) == (kind is ast.Is)
        if kind not in (ast.Eq, ast.NotEq, ast.In, ast.NotIn):
            return self.applied(OPERATORS[kind], sides, strict=True)
        left, right = (needed(v) if self.in_rule else v for v in map(self.value, sides))
        if isinstance(right, list):
            right = [None if absent(item) else item for item in right]
        elif right is OMITTED and kind in (ast.In, ast.NotIn):
            raise Unspecified
        return OPERATORS[kind](*(None if absent(side) else side for side in (left, right)))

    def Call(self, node):
        name = getattr(node.func, "id", None) or node.func.attr
        nodes = [node.func.value] if isinstance(node.func, ast.Attribute) else node.args
        if name in ("any", "all"):
            (loop,) = nodes
            test = ast.IfExp(loop.elt, ast.Constant(True), ast.Constant(False))
            items = self.value(loop.generators[0].iter)
            results = (
                Reference(
                    {**self.names, loop.generators[0].target.id: item}, in_rule=self.in_rule
                ).value(test)
                for item in items
            )
            return (any if name == "any" else all)(results)
        if name == "days_since":
            return self.applied(lambda day: (date.today() - day).days, nodes, strict=False)
        if name == "duration":
            return timedelta(days=node.keywords[0].value.value)
        return self.applied({**TOLERANT, **STRICT}[name], nodes, strict=name in STRICT)
