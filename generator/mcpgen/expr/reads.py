"""Reads of a reply's fields, and what each does when the field is not there.

| Mode | Spelt | If it is absent | If it cannot be read |
|---|---|---|---|
| needed | `x` | fails | fails |
| nullable | `x_or_null` | fails if its key is missing; None for null | fails |
| guarded | `x_or_none` | None | fails |
| passed | `x` in a tool that only passes it on, else as guarded | None | None, with a warning |

A mode that gives None for a field which the spec requires adds a warning too.
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Literal

from ..text.frozen import frozen
from . import build
from .types import RecordField, RecordType

Mode = Literal["needed", "nullable", "guarded", "passed"]

CONTAINERS = ("list", "map", "record")
# They give None for None, and decide nothing.
_PASSING_FUNCTIONS = ("clip", "date", "datetime")


@frozen
class Read:
    record: RecordType
    field: RecordField
    mode: Mode

    def spelling(self, passed_on: Collection[RecordField] = ()) -> str:
        """`passed_on` holds the fields that the tool in whose file it stands only passes on."""
        # An optional list or object is empty when absent, so it needs no second name.
        is_never_absent = self.field.type.kind in CONTAINERS and not self.field.required
        if self.mode == "needed" or is_never_absent or self.field in passed_on:
            return self.field.attribute
        return self.field.attribute + ("_or_null" if self.mode == "nullable" else "_or_none")


def reading(owner: ast.expr, read: Read) -> ast.Attribute:
    """The node has the plain name in every mode, so that a test on one read covers another."""
    code = build.attribute(owner, read.field.attribute)
    vars(code)["read"] = read
    return code


def read_at(code: ast.AST) -> Read | None:
    found: Read | None = vars(code).get("read")
    return found


def as_needed(code: ast.expr) -> ast.Attribute:
    read = read_at(code)
    assert read
    assert isinstance(code, ast.Attribute)
    return reading(code.value, replace(read, mode="needed"))


def passed_parts(tree: ast.expr, is_value: bool = True) -> Iterator[tuple[ast.expr, bool]]:
    """The parts that a result only copies. Each is a value itself, or leads to one."""
    yield tree, is_value
    match tree:
        case ast.Attribute(owner) | ast.Subscript(owner, ast.Constant(str())):
            yield from passed_parts(owner, is_value=False)
        case _ if not is_value:
            pass
        case ast.ListComp(part) | ast.DictComp(_, part):
            yield from passed_parts(part)
        case ast.Call(ast.Name(name), [part, *_]) if name in _PASSING_FUNCTIONS:
            yield from passed_parts(part)
        case ast.IfExp(_, one, other):
            yield from (found for part in (one, other) for found in passed_parts(part))
        case ast.List(parts) | ast.Dict(_, parts):
            yield from (found for part in parts for found in passed_parts(part))


def guarded_parts(tree: ast.expr, is_direct: bool = True) -> Iterator[tuple[ast.expr, bool]]:
    """The parts whose absence a guard on `tree` allows for: directly, or through a function."""
    yield tree, is_direct
    match tree:
        case ast.Attribute(owner) | ast.Subscript(owner):
            yield from guarded_parts(owner, is_direct)
        case ast.IfExp(_, one, other):
            yield from (found for part in (one, other) for found in guarded_parts(part, is_direct))
        case ast.Call(ast.Attribute(part)) | ast.Call(ast.Name(), [part, *_]):
            yield from guarded_parts(part, is_direct=False)
