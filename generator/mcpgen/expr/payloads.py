"""Turns values that are sent into nested dict and list literals, less what is None by design."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from ..text.frozen import frozen
from ..text.words import singular
from . import build
from .absence import Expr
from .names import Names
from .types import ANY, STR, Type, built_by, list_of, map_of

_NONE = build.constant(None)


@frozen
class Part:
    """The code for one part of a request."""

    code: ast.expr
    # It may be None, and is then left out of what holds it.
    omitted: bool = False
    # The same part for use inside `compact(...)`, without its own calls of `given_only`.
    # None if it may hold a JSON null, which `compact` would drop.
    bare: ast.expr | None = None
    # How many calls of `given_only` that saves.
    saved: int = 0

    @property
    def finished(self) -> ast.expr:
        """One `compact` around a literal reads better than a `given_only` at each level."""
        if self.saved < 2 or self.bare is None:
            return self.code
        code = build.call("compact", self.bare)
        return _or_none(code) if self.omitted else code


def leaf(value: Expr) -> Part:
    written = value.type.written_as or value.type
    may_hold_null = any(inner.kind == "any" or inner.nullable for inner in written.walk())
    return Part(value.code, value.type.omitted, None if may_hold_null else value.code)


def object_of(entries: Sequence[tuple[ast.expr, Part]], *, keep_empty: bool) -> Part:
    """Unless `keep_empty`, an object that loses all of its fields is left out too."""
    given = [(key, part) for key, part in entries if not _is_none(part.code)]
    if entries and not given and not keep_empty:
        return Part(_NONE, True, _NONE)
    keys = [key for key, _ in given]
    found = _container(partial(keyed_object, keys), [part for _, part in given], keep_empty)
    may_empty = bool(given) and all(part.omitted for _, part in given)
    return _as_it_is(found) if may_empty and keep_empty else found


def keyed_object(keys: list[ast.expr], codes: list[ast.expr]) -> ast.expr:
    if len(keys) == 1 or all(isinstance(key, ast.Constant) for key in keys):
        return ast.Dict([*keys], codes)
    pairs = (ast.Tuple([key, code], ast.Load()) for key, code in zip(keys, codes, strict=True))
    return build.call("distinct_keys", *pairs)


def list_of_parts(items: Sequence[Part], *, keep_empty: bool) -> Part:
    # `compact` drops neither an emptied list nor a list's emptied items.
    members = [_as_it_is(item) if item.omitted else item for item in items]
    found = _container(build.sequence, members, keep_empty)
    return _as_it_is(found) if found.omitted else found


def _container(
    literal: Callable[[list[ast.expr]], ast.expr],
    parts: Sequence[Part],
    keep_empty: bool,
) -> Part:
    code = literal([part.finished for part in parts])
    bare_parts = [part.bare for part in parts if part.bare]
    bare = literal(bare_parts) if len(bare_parts) == len(parts) else None
    saved = sum(part.saved for part in parts)
    if not any(part.omitted for part in parts):
        return Part(code, False, bare, saved)
    code = build.call("given_only", code)
    if keep_empty or not all(part.omitted for part in parts):
        return Part(code, False, bare, saved + 1)
    # An empty list or object may clear what is there, and nobody asked for that.
    return Part(_or_none(code), True, bare, saved + 1)


def _as_it_is(part: Part) -> Part:
    """A part that leaves out its own gaps, so that an enclosing `compact` finds none."""
    return Part(part.finished, part.omitted, part.bare and part.finished)


def _or_none(code: ast.expr) -> ast.expr:
    return build.any_of([code, _NONE])


def _is_none(code: ast.expr) -> bool:
    return isinstance(code, ast.Constant) and code.value is None


def payload(value: Expr, label: str, names: Names, *, keep_empty: bool) -> Part:
    """A value to send whole. A None from a reply, at any depth, fails with UPSTREAM_DATA."""
    type = value.type
    if type.written_as:
        if keep_empty or not may_empty(type.written_as):
            return leaf(value)
        return leaf(Expr(_or_none(value.code), replace(type, omitted=True)))
    if _is_api_object(type):
        return leaf(Expr(build.call("need", value.code, build.constant(label)), type))
    return _Builder(names).part(value.code, type, "value", keep_empty)


def as_literal(value: Expr, names: Names) -> Expr:
    """The settled value of a step that is only sent, so that its objects need no classes."""
    type, parts = value.type, list(value.type.walk())
    # What can fail must do so where it is sent, since that request may be skipped.
    if not any(inner.shape for inner in parts) or any(
        inner.missing or inner.fallible or inner.written_as or _is_api_object(inner)
        for inner in parts
    ):
        return value
    if type.kind not in ("shape", "list") or type.null or type.may_vanish:
        return value
    code = _Builder(names).part(value.code, type, "value", keep_empty=True).finished
    plain = map_of(ANY, STR) if type.shape else list_of(ANY)
    return Expr(code, replace(plain, omitted=type.omitted, written_as=type.present))


def _is_api_object(type: Type) -> bool:
    """An absent one is a false record, not None."""
    return bool(type.record and type.record.of_api and not type.omitted)


def may_empty(type: Type) -> bool:
    """Whether it is an object that may have no field left."""
    fields = [field.type for field in type.shape.fields.values()] if type.shape else []
    return bool(fields) and all(f.omitted or f.may_vanish or may_empty(f) for f in fields)


def _missing(member: Type, owner: Type) -> str | None:
    """What to name if this member is absent from a reply, or None if it cannot be."""
    if owner.kind in ("list", "map"):
        # Nulls inside a value with no schema, or that its schema allows, are sent unchanged.
        return None if member.kind == "any" or member.nullable else member.missing
    return member.missing or (str(member) if _is_api_object(member) else None)


def _members(type: Type) -> list[Type]:
    if type.shape:
        return [field.type for field in type.shape.fields.values()]
    return [type.item] if type.kind == "map" else list(type.args)


def _needs_rebuilding(type: Type) -> bool:
    """Whether its plain JSON form would hold a gap, or hide one."""
    return any(
        _missing(member, owner) or (member.omitted and not owner.shape) or may_empty(owner)
        for owner in type.walk()
        for member in _members(owner)
    )


class _Builder:
    """Rewrites code that builds objects into literals, and takes other values apart by type."""

    def __init__(self, names: Names) -> None:
        self._names = names.child()

    def part(self, code: ast.expr, type: Type, hint: str, keep_empty: bool) -> Part:
        is_plain = not any(inner.shape for inner in type.walk()) and not _needs_rebuilding(type)
        is_plain = is_plain and not any(map(built_by, ast.walk(code)))
        if is_plain or _is_none(code) or getattr(code, "id", "") == "NULL":
            return leaf(Expr(code, type))
        match code:
            case ast.IfExp(test, then, otherwise):
                one, other = (self.part(c, type, hint, keep_empty) for c in (then, otherwise))
                either = build.conditional(test, one.finished, other.finished)
                return Part(
                    either, one.omitted or other.omitted, one.bare and other.bare and either
                )
            case ast.Call(_, [], fields) if shape := built_by(code):
                codes = {field.arg or "": field.value for field in fields}
                return self._object(Type("shape", shape=shape), codes, keep_empty)
            case ast.BoolOp(ast.Or(), [*others, last]) if type.kind == "any":
                default = self.part(last, type, hint, keep_empty)
                return Part(build.any_of([*others, default.finished]), default.omitted)
            case ast.Call(ast.Name("either"), [first, last]):
                default = self.part(last, type, hint, keep_empty)
                return Part(build.call("either", first, default.finished), default.omitted)
            case ast.List(items) if type.kind == "list":
                parts = [self._item(item, type, hint) for item in items]
                return list_of_parts(parts, keep_empty=keep_empty)
            case ast.ListComp(item, clauses) if type.kind == "list":
                part = self._member(item, type.item, type, singular(hint))
                return self._many(ast.ListComp(part.finished, clauses), part)
        if not _needs_rebuilding(type):
            return leaf(Expr(code, type))
        is_repeated = type.kind in ("shape", "tuple")
        is_simple = build.is_chain(code) or not (is_repeated or type.optional)
        if type.null or not is_simple:
            variable = self._variable(hint, code)
            part = self._rebuilt(variable, type, hint, keep_empty)
            code = build.call("reshaped", code, build.function(variable.id, part.finished))
            return Part(code, part.omitted or type.omitted, part.bare and code)
        part = self._rebuilt(code, type, hint, keep_empty)
        if not type.optional:
            return part
        code = build.conditional(build.is_present(code), part.finished, _NONE)
        return Part(code, part.omitted or type.omitted, part.bare and code)

    def _rebuilt(self, code: ast.expr, type: Type, hint: str, keep_empty: bool) -> Part:
        if type.shape:
            attributes = (field.attribute for field in type.shape.fields.values())
            return self._object(type, {a: build.attribute(code, a) for a in attributes}, keep_empty)
        if type.kind == "tuple":
            members = [
                self._member(build.subscript(code, build.constant(at)), member, type, hint)
                for at, member in enumerate(type.args)
            ]
            return list_of_parts(members, keep_empty=True)
        item = self._variable(singular(hint) if singular(hint) != hint else "item", code)
        part = self._member(item, type.item, type, item.id)
        if type.may_vanish and not keep_empty:
            clause = ast.comprehension(item, code, [], 0)
            code = code if part.code is item else ast.ListComp(part.finished, [clause])
            code = build.call("given_only", code, or_none=build.constant(True))
            return Part(code, True, part.bare and code)
        if part.code is item:
            return self._many(code, part)
        if type.kind == "list":
            clause = ast.comprehension(item, code, [], 0)
            return self._many(ast.ListComp(part.finished, [clause]), part)
        key, entries = self._variable("key", code), build.call(build.attribute(code, "items"))
        clause = ast.comprehension(ast.Tuple([key, item], ast.Load()), entries, [], 0)
        return self._many(ast.DictComp(key, part.finished, [clause]), part)

    def _object(self, type: Type, codes: dict[str, ast.expr], keep_empty: bool) -> Part:
        assert type.shape
        entries = [
            (build.constant(key), self._member(codes[field.attribute], field.type, type, key))
            for key, field in type.shape.fields.items()
        ]
        return object_of(entries, keep_empty=keep_empty)

    def _item(self, code: ast.expr, owner: Type, hint: str) -> Part:
        if not isinstance(code, ast.Starred):
            return self._member(code, owner.item, owner, singular(hint))
        items = self.part(code.value, replace(owner.present, null=False), hint, keep_empty=True)
        spread = ast.Starred(items.finished, ast.Load())
        return Part(spread, False, items.bare and spread)

    def _member(self, code: ast.expr, type: Type, owner: Type, hint: str) -> Part:
        is_written = isinstance(code, (ast.Constant, ast.JoinedStr))
        if is_written and not _is_none(code):
            type = type.present
        elif (missing := _missing(type, owner)) and not is_written:
            code, type = build.call("need", code, build.constant(missing)), type.present
        # A list's items keep their places, even if they are empty.
        return self.part(code, type, hint, keep_empty=not owner.shape)

    def _many(self, code: ast.expr, item: Part) -> Part:
        code = build.call("given_only", code) if item.omitted else code
        return Part(code, False, item.bare and code)

    def _variable(self, hint: str, beside: ast.expr) -> ast.Name:
        """A name that hides none of those in `beside`, which may have loop variables of its own."""
        while build.uses(beside, name := self._names.variable(hint, "item")):
            continue
        return build.name(name)
