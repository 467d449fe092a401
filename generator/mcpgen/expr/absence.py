"""The two kinds of None.

None by design (`omitted`: an input left out, a skipped step) makes the values built from it None.
None from a reply (`missing`) fails with UPSTREAM_DATA wherever a value is needed.
"""

from __future__ import annotations

import ast
from dataclasses import replace
from enum import IntEnum
from itertools import islice

from ..text.diagnostics import UserError
from ..text.frozen import frozen
from . import build
from .reads import as_needed, read_at
from .scope import Scope
from .syntax import fault, source_of
from .types import Type

_MAX_NODES = 5000


class Need(IntEnum):
    """How much of a value must not be None from a reply."""

    NOTHING = 0
    VALUE = 1
    EVERYTHING = 2

    @property
    def shallow(self) -> Need:
        return min(self, Need.VALUE)

    @property
    def of_members(self) -> Need:
        return self if self is Need.EVERYTHING else Need.NOTHING


@frozen
class Guard:
    """The value is None when `subject` is."""

    subject: ast.expr
    type: Type

    @property
    def test(self) -> ast.expr:
        return build.is_present(self.subject)


@frozen
class Expr:
    """`code` has `type` wherever all `guards` hold; elsewhere the value is None."""

    code: ast.expr
    type: Type
    guards: tuple[Guard, ...] = ()

    @property
    def omitted(self) -> bool:
        return self.type.omitted or any(guard.type.omitted for guard in self.guards)


def fact(code: ast.expr) -> str:
    """That `code` is not None."""
    return ast.dump(code)


def differs(code: ast.expr, value: object) -> str:
    return f"{ast.unparse(code)} is never {value!r}"


def derived(code: ast.expr, type: Type, *operands: Expr) -> Expr:
    """A value that is None when any of its operands is."""
    guards = {fact(guard.subject): guard for operand in operands for guard in operand.guards}
    return Expr(code, type, tuple(guards.values()))


def absent_like(type: Type, *others: Type) -> Type:
    each = (type, *others)
    return replace(
        type,
        omitted=any(t.omitted for t in each),
        missing=next((t.missing for t in each if t.missing), None),
        fallible=any(t.fallible for t in each),
        nullable=type.nullable and all(t.nullable for t in each if t.missing),
    )


def settled(value: Expr) -> Expr:
    """Fold the guards into the code: `x.a if x is not None else None`."""
    if not value.guards:
        return value
    test = build.all_of(guard.test for guard in value.guards)
    code = ast.IfExp(test, value.code, build.constant(None))
    return Expr(code, absent_like(value.type, *(guard.type for guard in value.guards)))


def present(value: Expr, node: ast.AST) -> Expr:
    """The opposite of `settled`: the test for None becomes a guard, and the type has no None."""
    if value.type.kind in ("none", "null") or value.type.null:
        which = "None" if value.type.kind == "none" else "NULL"
        raise fault("type-mismatch", f"{which} cannot be used here", node, "use a value")
    if not value.type.optional:
        return value
    code = value.code if build.is_chain(value.code) else build.call("given", value.code)
    guards = (*value.guards, Guard(repeatable(value.code, node), value.type))
    return Expr(code, value.type.present, guards)


def repeatable(code: ast.expr, node: ast.AST) -> ast.expr:
    """Code that is about to be written twice, which doubles its size at each level."""
    if next(islice(ast.walk(code), _MAX_NODES, None), None):
        raise fault(
            "too-complex", "too many parts of this may be None", node, "split it into steps"
        )
    return code


def _strictly(value: Expr) -> Expr:
    return Expr(as_needed(value.code), value.type.present, value.guards)


def narrowed(value: Expr, scope: Scope) -> Expr:
    """Drop the absence, and the values, that a surrounding test has ruled out."""
    if value.type.values and scope.facts and build.is_chain(value.code):
        left = [v for v in value.type.values if differs(value.code, v) not in scope.facts]
        value = replace(value, type=replace(value.type, values=tuple(left) or value.type.values))
    visible = scope.facts.get(fact(value.code)) if value.type.optional and scope.facts else None
    if visible is None or value.type.kind == "none":
        return value
    if read_at(value.code) and not value.type.omitted:
        return _strictly(value)
    if visible and build.is_chain(value.code):
        return Expr(value.code, value.type.present, value.guards)
    return Expr(build.call("given", value.code), value.type.present, value.guards)


def required(value: Expr, need: Need, node: ast.AST) -> Expr:
    """Make None from a reply fail with UPSTREAM_DATA."""
    if need is Need.NOTHING:
        return value
    code, type = value.code, value.type
    if type.missing and not type.omitted and read_at(code):
        return _strictly(value)
    if type.missing and type.omitted:
        raise maybe_none(node, f"that could not be told from a reply with no `{type.missing}`")
    if type.missing:
        code, type = _needed(code, type.missing), type.present
    has_gaps = type.kind == "list" and type.item.missing and not type.item.nullable
    if need is Need.EVERYTHING and has_gaps and not type.omitted:
        code = build.call("need_each", code, build.constant(type.item.missing))
        type = replace(type, args=(type.item.present,), counted=False)
    return Expr(code, type, value.guards)


def _needed(code: ast.expr, label: str) -> ast.expr:
    match code:
        case ast.Call(ast.Name("lookup"), arguments):
            return build.call("need_key", *arguments)
    return build.call("need", code, build.constant(label))


def complete(value: Expr, label: str) -> Expr:
    """Make None from a reply fail at any depth, in a value that is compared or merged whole."""
    code = value.code
    if value.type.record and value.type.record.of_api and not value.type.omitted:
        code = build.call("need", code, build.constant(label))
    for path, inner in list(value.type.paths())[1:]:
        is_item = path[-1] is None
        # Nulls inside a value with no schema are part of it, and are sent unchanged.
        missing = None if is_item and (inner.kind == "any" or inner.nullable) else inner.missing
        if inner.record and inner.record.of_api and not inner.omitted and not is_item:
            missing = missing or inner.record.name
        if missing:
            code = build.call(
                "need_within", code, build.constant(list(path)), build.constant(missing)
            )
    return Expr(code, value.type, value.guards)


def maybe_none(node: ast.AST, where: str) -> UserError:
    return fault(
        "maybe-none",
        f"`{source_of(node)}` may be None, and {where}",
        node,
        "guard it with `when`, `if` or `or`",
        "An input that is left out, and a step that is skipped, are None.",
    )
