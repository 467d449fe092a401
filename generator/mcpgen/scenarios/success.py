"""Finds the values that keep the usual forms of `failed_when` false, from its compiled code."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from .. import ir
from ..text.frozen import frozen

Path = list[str]


@frozen
class FailureTest:
    # Every key that it reads, at any depth.
    keys: set[str]
    # The fields of the whole reply that a success must have.
    success: list[tuple[Path, Any]]


def failure_test(api: ir.Api, operation_id: str) -> FailureTest:
    """All the tests on one operation's replies: the API's, and its calls' own."""
    own = (call.failed_when for call in api.calls if call.endpoint.operation.id == operation_id)
    tests = [test.body for test in (api.failed_when, *own) if isinstance(test, ast.Lambda)]
    paths = (_path(node) for test in tests for node in ast.walk(test))
    keys = {key for path in paths for key in path or ()}
    return FailureTest(keys, [found for test in tests for found in _for_success(test)])


def _for_success(test: ast.expr) -> Iterator[tuple[Path, Any]]:
    value: Any
    match test:
        case ast.BoolOp(values=parts):
            for part in parts:
                yield from _for_success(part)
            return
        case ast.UnaryOp(ast.Not(), field) | ast.Compare(
            field, [ast.Eq() | ast.Is()], [ast.Constant(False)]
        ):
            value = True
        case ast.Compare(
            field, [ast.NotEq() | ast.IsNot()], [ast.Constant(expected)]
        ) | ast.Compare(
            field,
            [ast.NotIn()],
            [
                ast.Tuple([ast.Constant(expected), *_])
                | ast.List([ast.Constant(expected), *_])
                | ast.Set([ast.Constant(expected), *_])
            ],
        ):
            value = expected
        case ast.Compare(field, [ast.Eq() | ast.In()]):
            value = "fine"
        case _:
            return
    if path := _path(field):
        yield path, value


def _path(node: ast.AST) -> Path | None:
    """The keys that the code reads from the reply's body."""
    match node:
        case ast.Attribute(ast.Name("reply"), "json"):
            return []
        case ast.Call(ast.Name("peek" | "lookup"), [inner, ast.Constant(str(key)), *_]):
            return None if (outer := _path(inner)) is None else [*outer, key]
        case ast.Call(ast.Name("checked" | "need" | "given" | "has_value"), [inner, *_]):
            return _path(inner)
    return None
