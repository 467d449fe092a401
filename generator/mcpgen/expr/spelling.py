"""Texts that spell a number or a time. They stay texts, and are read where a text would mislead."""

from __future__ import annotations

import ast
from collections.abc import Callable

from . import blame, build
from .absence import Expr, absent_like, derived
from .types import DATES, NUMBERS, Kind, Path, Type, list_of

_READERS = {"int": "to_int", "decimal": "to_decimal", "date": "to_date", "datetime": "to_datetime"}


def read(value: Expr, node: ast.expr, kind: Kind | None = None) -> Expr:
    """The number or time that a text spells. Any other value is returned as it is."""
    kind = kind or value.type.spells
    if value.type.kind != "str" or kind is None or value.type.null:
        return value
    code = build.call(_READERS[kind], value.code, blame.label(node))
    return derived(code, absent_like(Type(kind), value.type), value)


def read_each(items: Expr, node: ast.expr) -> Expr:
    return _each(items, lambda item: read(item, getattr(node, "elt", node)))


def _each(items: Expr, change: Callable[[Expr], Expr]) -> Expr:
    code = items.code
    if not isinstance(code, ast.ListComp):
        code = ast.ListComp(
            build.name("text"), [ast.comprehension(build.name("text"), code, [], 0)]
        )
    item = change(Expr(code.elt, items.type.item))
    return derived(ast.ListComp(item.code, code.generators), list_of(item.type), items)


def read_members(value: Expr, node: ast.expr) -> Expr:
    """As `read`, and within a tuple too: for a value that decides an order."""
    if value.type.kind != "tuple" or not any(inner.spells for inner in value.type.walk()):
        return read(value, node)
    return _members(value, lambda member: read_members(member, node))


def _members(value: Expr, change: Callable[[Expr], Expr]) -> Expr:
    members = []
    for at, type in enumerate(value.type.args):
        code = value.code
        code = (
            code.elts[at]
            if isinstance(code, ast.Tuple)
            else build.subscript(code, build.constant(at))
        )
        members.append(change(Expr(code, type)))
    code = ast.Tuple([member.code for member in members], ast.Load())
    return derived(code, Type("tuple", tuple(member.type for member in members)), value)


def may_be_number(type: Type) -> bool:
    """A text from an API whose schema says nothing of it. FastAPI describes a `Decimal` so."""
    return type.kind == "str" and type.open and type.free and not (type.spells or type.null)


def by_value(text: Expr) -> Expr:
    return derived(build.call("by_value", text.code), text.type, text)


def order_key(value: Expr, node: ast.expr) -> Expr:
    """What a value is sorted by."""
    if may_be_number(value.type):
        return by_value(value)
    if value.type.kind == "tuple" and any(map(may_be_number, value.type.walk())):
        return _members(value, lambda member: order_key(member, node))
    return read_members(value, node)


def read_if_needed(value: Expr, node: ast.expr, kinds: tuple[Kind, ...]) -> Expr:
    """As `read`, where one of `kinds` is wanted and a text will not do."""
    return read(value, node) if value.type.spells in kinds and "str" not in kinds else value


def read_alternatives(one: Expr, other: Expr, node: ast.expr) -> tuple[Expr, Expr]:
    """Two values of which one is chosen. Beside a number, a text that spells one is read."""
    if one.type.spells in NUMBERS and other.type.kind in NUMBERS:
        return read(one, node), other
    if other.type.spells in NUMBERS and one.type.kind in NUMBERS:
        return one, read(other, node)
    return one, other


def read_for_search(
    value: Expr, items: Expr, nodes: tuple[ast.expr, ast.expr]
) -> tuple[Expr, Expr]:
    """A value, and the list in which it is looked for."""
    item, is_list = items.type.item, items.type.kind == "list"
    if item.kind in (*NUMBERS, *DATES):
        return read(value, nodes[0]), items
    if is_list and item.spells and value.type.kind in (*NUMBERS, *DATES):
        return value, read_each(items, nodes[1])
    if is_list and _are_amounts(value, Expr(items.code, item)):
        return _as_amount(value), _each(items, _as_amount)
    if is_list and (paths := _amounts_within(value.type, item)):
        return _with_amounts(value, paths), _each(items, lambda each: _with_amounts(each, paths))
    return value, items


def _are_amounts(*texts: Expr) -> bool:
    """Whether one spells a decimal, and the others may: "10.0" and "10.00" are the same amount."""
    return any(text.type.spells == "decimal" for text in texts) and all(
        text.type.kind == "str" and not text.type.null and not _is_word(text.code) for text in texts
    )


def _is_word(code: ast.expr) -> bool:
    return isinstance(code, ast.Constant) and not any(map(str.isdigit, str(code.value)))


def _as_amount(text: Expr) -> Expr:
    return derived(build.call("as_amount", text.code), text.type, text)


def _amounts_within(*types: Type) -> list[Path]:
    """Where lists, tuples or objects that are compared hold a text that spells a decimal."""
    if not all(type.args or type.shape for type in types):
        return []
    found = (path for type in types for path, inner in type.paths() if inner.spells == "decimal")
    return list(dict.fromkeys(found))


def _with_amounts(value: Expr, paths: list[Path]) -> Expr:
    written = build.constant([["*" if key is None else key for key in path] for path in paths])
    return derived(build.call("with_amounts", value.code, written), value.type, value)


def told_apart(type: Type) -> dict[str, ast.expr]:
    """The keyword that makes `unique` or `grouped` agree with `==`, if one is needed."""
    if type.spells == "decimal":
        return {"by": build.name("as_amount")}
    if paths := _amounts_within(type):
        compared = _with_amounts(Expr(build.name("value"), type), paths)
        return {"by": build.function("value", compared.code)}
    return {}


def read_to_pick(field: Expr, wanted: Expr) -> Expr:
    """A field as `pick` needs it, which matches a decimal by its amount and the rest as texts."""
    is_whole_number = "int" in (field.type.kind, field.type.spells)
    meets_decimal = is_whole_number and "decimal" in (wanted.type.kind, wanted.type.spells)
    is_amount = field.type.spells == "decimal" or meets_decimal or _are_amounts(field, wanted)
    return _as_amount(field) if is_amount else field


def read_both(
    left: Expr, right: Expr, nodes: tuple[ast.expr, ast.expr], *, ordered: bool
) -> tuple[Expr, Expr]:
    """The sides of a comparison. Two texts are equal as texts unless one spells a decimal."""
    if ordered and left.type.kind == right.type.kind == "tuple":
        return read_members(left, nodes[0]), read_members(right, nodes[1])
    if not ordered and (paths := _amounts_within(left.type, right.type)):
        return _with_amounts(left, paths), _with_amounts(right, paths)
    spelt = left.type.spells or right.type.spells
    if spelt is None:
        return left, right
    family = NUMBERS if spelt in NUMBERS else DATES
    kinds = {left.type.kind, right.type.kind}
    if kinds == {"str"} and not ordered:
        if left.type.spells == right.type.spells == "decimal":
            return read(left, nodes[0]), read(right, nodes[1])
        # An integer may be an id, which is only ever its own text.
        return (_as_amount(left), _as_amount(right)) if _are_amounts(left, right) else (left, right)
    if not kinds <= {"str", *family}:
        return left, right
    return (
        read(left, nodes[0], left.type.spells or spelt),
        read(right, nodes[1], right.type.spells or spelt),
    )
