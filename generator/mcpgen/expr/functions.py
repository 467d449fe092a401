"""The functions on lists, numbers and maps, and the conversions."""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import reduce

from . import access, blame, build, dates, grouping, spelling  # noqa: F401  (some only register functions)
from .absence import Expr, Need, derived, maybe_none, settled
from .collections import items_of, iterated
from .logic import can_match, choice, comparable, either_type, refuse_unordered, test, with_default
from .lower import absorbs_failure, lower, mismatch, operand
from .secrets import as_secret
from .signatures import Use, function
from .strings import lazily
from .syntax import fault, put_at, source_of, span_of
from .types import (
    BOOL,
    DATE,
    DATES,
    DATETIME,
    DECIMAL,
    INT,
    NUMBERS,
    ORDERED,
    Kind,
    Type,
    keep_whole,
    list_of,
)
from .unify import converted, loosely


@function("len(value)")
def _len(use: Use) -> Expr:
    value = use.value("value", "any", "list", "str", "map", "tuple", "bytes")
    if value.type.kind == "any":
        return derived(build.call("size_of", value.code, use.label("value")), INT, value)
    return derived(build.call("len", value.code), INT, value)


@function("sum(list, start?)")
def _sum(use: Use) -> Expr:
    items = use.full_items(*NUMBERS, "bool")
    start = [use.value("start", *NUMBERS, strict=True)] if "start" in use.arguments else []
    type = DECIMAL if "decimal" in (items.type.item.kind, *(s.type.kind for s in start)) else INT
    zero = [build.call("Decimal", build.constant(0))] if type is DECIMAL else []
    initial = [converted(s, type) for s in start] or zero
    return derived(build.call("sum", lazily(items.code), *initial), type, items, *start)


def _ordering(use: Use) -> tuple[Expr, dict[str, ast.expr]]:
    if "key" not in use.arguments:
        items = use.full_items(*ORDERED)
        item = Expr(build.name("item"), items.type.item)
        order = spelling.order_key(item, use.arguments["list"])
        return items, {} if order is item else {"key": build.function("item", order.code)}
    items = use.items(max(use.need, Need.VALUE))
    scope, variable, body = use.key_function(items.type.item)
    order = operand(body, scope, Need.EVERYTHING, *ORDERED, "any")
    if order.omitted or any(inner.optional for inner in order.type.walk()):
        raise maybe_none(body, "an order needs a value")
    refuse_unordered(order.type, body)
    if any(inner.kind not in ORDERED for inner in order.type.walk()):
        raise mismatch(body, order.type, "values that have an order", "use a field of it")
    return items, {"key": build.function(variable.id, spelling.order_key(order, body).code)}


@function("sorted(list, key=, reverse=)")
def _sorted(use: Use) -> Expr:
    items, keywords = _ordering(use)
    if "reverse" in use.arguments:
        keywords["reverse"] = test(use.arguments["reverse"], use.scope).as_bool
    code = build.call("sorted", iterated(items.code), **keywords)
    return derived(code, list_of(items.type.item), items)


@function("min(list, ..., key=, default=)", "max(list, ..., key=, default=)")
def _extreme(use: Use) -> Expr:
    if len(use.node.args) > 1:
        values = [
            spelling.read_members(operand(node, use.scope, Need.EVERYTHING, *ORDERED), node)
            for node in use.node.args
        ]
        for value, node in zip(values, use.node.args, strict=True):
            comparable(values[0].type, value.type, use.node, node)
        if use.node.keywords:
            raise fault(
                "bad-arguments", "`key` and `default` go with one list", use.node, "add [ ]"
            )
        type = reduce(loosely, (value.type for value in values))
        is_unclear = any(spelling.may_be_number(value.type) for value in values)
        key = {"key": build.name("by_value")} if is_unclear else {}
        code = build.call(use.name, *(converted(v, type) for v in values), **key)
        return derived(code, type, *values)
    items, keywords = _ordering(use)
    if "default" not in use.arguments:
        found = build.call("nonempty", items.code, use.label("list"))
        return derived(build.call(use.name, found, **keywords), items.type.item, items)
    best = Expr(build.call(use.name, items.code, **keywords), items.type.item)
    default = lower(use.arguments["default"], use.scope, use.need)
    value = choice(items.code, best, default, use.node)
    return derived(value.code, value.type, items)


@function("any(list)", "all(list)")
def _quantifier(use: Use) -> Expr:
    node = use.arguments["list"]
    if isinstance(node, (ast.GeneratorExp, ast.ListComp)):
        # Each item is a test, with a test's rules on absence.
        as_test = put_at(ast.Call(build.name("bool"), [node.elt], []), node.elt, node.elt)
        node = put_at(ast.ListComp(as_test, node.generators), node, node)
    items = items_of(node, use.scope, Need.EVERYTHING if use.scope.acting else use.need.shallow)
    if items.type.item.kind in NUMBERS:
        message = f"`{source_of(node)}` holds numbers, and 0 is not absence"
        raise fault("number-as-test", message, node, "test each with `> 0` or `is not None`")
    return derived(build.call(use.name, lazily(items.code)), BOOL, items)


@function("bool(value)")
def _bool(use: Use) -> Expr:
    return Expr(test(use.arguments["value"], use.scope).as_bool, BOOL)


def _unsliced(node: ast.expr) -> ast.expr:
    return (
        node.value
        if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice)
        else node
    )


@function("zip(list, ...)")
def _zip(use: Use) -> Expr:
    nodes = use.node.args or [use.arguments["list"]]
    lists = [items_of(node, use.scope, use.need) for node in nodes]
    type = list_of(Type("tuple", tuple(items.type.item for items in lists)))
    # Slices of one list, as in `zip(x, x[1:])`, differ in length on purpose.
    is_strict = len({source_of(_unsliced(node)) for node in nodes}) > 1
    pairs = build.call("zip", *(iterated(i.code) for i in lists), strict=build.constant(is_strict))
    label = blame.label(use.node, use.scope)
    code = build.call("paired", pairs, label) if is_strict else build.call("list", pairs)
    return derived(code, type, *lists)


@function("enumerate(list, start?)")
def _enumerate(use: Use) -> Expr:
    items = use.items()
    start = [use.value("start", "int", strict=True)] if "start" in use.arguments else []
    pairs = build.call("enumerate", iterated(items.code), *(s.code for s in start))
    type = list_of(Type("tuple", (INT, items.type.item)))
    return derived(build.call("list", pairs), type, items, *start)


@function("one(list)")
def _one(use: Use) -> Expr:
    items = use.items(use.need.shallow)
    return derived(build.call("one", items.code, use.label("list")), items.type.item, items)


@function("first(list)", "last(list)")
def _end(use: Use) -> Expr:
    items = use.items(use.need.shallow)
    if use.scope.writing:
        use.scope.unit.diagnostics.warn(
            "arbitrary-choice",
            f"`{use.name}` chooses silently among several, and a write depends on it",
            span_of(use.node),
            "use `one(...)` or `pick`, which refuse a tie",
        )
    if use.need and items.type.item.omitted:
        # An empty list must fail, and an item that is None by design must not.
        end = build.constant(0 if use.name == "first" else -1)
        return derived(build.call("at", items.code, end, use.label("list")), items.type.item, items)
    type = replace(items.type.item, missing=items.type.item.missing or source_of(use.node))
    return derived(build.call(use.name, items.code), type, items)


@function("unique(list)")
def _unique(use: Use) -> Expr:
    items = use.items(Need.EVERYTHING if use.scope.acting else None)
    keep_whole(items.type)
    code = build.call("unique", lazily(items.code), **spelling.told_apart(items.type.item))
    return derived(code, list_of(items.type.item), items)


@function("flatten(list)")
def _flatten(use: Use) -> Expr:
    items = use.items()
    inner = items.type.item
    if inner.kind == "any":
        inner = list_of(inner)
        kind = build.annotation(list_of(inner))
        items = derived(build.call("checked", items.code, kind, use.label("list")), inner, items)
    if inner.kind != "list":
        raise mismatch(use.arguments["list"], items.type, "a list of lists", "remove `flatten`")
    return derived(build.call("flatten", lazily(items.code)), list_of(inner.item), items)


@function("count(list, value)")
def _count(use: Use) -> Expr:
    need = Need.EVERYTHING if use.scope.acting else Need.NOTHING
    items = use.items(max(need, use.need.shallow))
    node = use.arguments["value"]
    value = settled(lower(node, use.scope, need))
    value, items = spelling.read_for_search(value, items, (node, use.arguments["list"]))
    can_match(items.type.item, value.type, use.node, node)
    return derived(build.call("count", items.code, value.code), INT, items)


@function("total(step)")
def _total(use: Use) -> Expr:
    node = use.arguments["step"]
    step = access.owner(node, use.scope, use.need)
    if not step.type.counted:
        raise mismatch(node, step.type, "a step that reads pages", "use `len(...)`")
    is_page = step.type.kind != "list"
    code = build.attribute(step.code, "total") if is_page else build.call("total_of", step.code)
    return derived(code, Type("int", missing=source_of(use.node)), step)


@function("abs(number)")
def _abs(use: Use) -> Expr:
    number = use.value("number", *NUMBERS, "duration")
    return derived(build.call("abs", number.code), Type(number.type.kind), number)


@function("round(number, ndigits?)")
def _round(use: Use) -> Expr:
    number = use.value("number", *NUMBERS)
    if "ndigits" not in use.arguments:
        return derived(build.call("int", build.call("rounded", number.code)), INT, number)
    digits = use.value("ndigits", "int", strict=True)
    code = build.call("rounded", number.code, digits.code)
    if number.type.kind == "int":
        return derived(build.call("int", code), INT, number, digits)
    return derived(code, DECIMAL, number, digits)


_CONVERSIONS: dict[str, tuple[str, Type, tuple[Kind, ...]]] = {
    "int": ("to_int", INT, ("any", "str", *NUMBERS, "bool")),
    "decimal": ("to_decimal", DECIMAL, ("any", "str", *NUMBERS)),
    "date": ("to_date", DATE, ("any", "str", *DATES)),
    "datetime": ("to_datetime", DATETIME, ("any", "str", *DATES)),
    "from_epoch": ("from_epoch", DATETIME, NUMBERS),
    "to_epoch": ("to_epoch", INT, DATES),
}


@function(*(f"{name}(value)" for name in _CONVERSIONS))
def _convert(use: Use) -> Expr:
    runtime, type, kinds = _CONVERSIONS[use.name]
    return use.applied(runtime, "value", kinds, type)


@function(".keys()", ".values()", ".items()")
def _map_method(use: Use) -> Expr:
    table = access.as_map(use.value("self"), use.arguments["self"])
    key, value = table.type.args
    item = {"keys": key, "values": value}.get(use.name, Type("tuple", (key, value)))
    view = table.code if use.name == "keys" else build.call(build.attribute(table.code, use.name))
    return derived(build.call("list", view), list_of(item), table)


@function(".get(key, default?)")
def _get(use: Use) -> Expr:
    owner = access.owner(use.arguments["self"], use.scope, Need.NOTHING)
    found = access.get(owner, use.arguments["key"], use.node, use.scope)
    if "default" not in use.arguments:
        return found
    if found.type.fallible:
        raise absorbs_failure(use.node)
    default = settled(lower(use.arguments["default"], use.scope, use.need))
    found, default = spelling.read_alternatives(found, default, use.node)
    type = either_type(found.type.present, default.type, use.node)
    return Expr(with_default(found, default, type, use.node), type)


@function("secret(value)")
def _secret(use: Use) -> Expr:
    value = settled(lower(use.arguments["value"], use.scope, use.need))
    keep_whole(value.type)
    return Expr(build.call("keep_secret", value.code), as_secret(value.type))
