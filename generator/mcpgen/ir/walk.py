"""Finds the parts of a piece of the IR."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeVar

from ..expr.types import ShapeField
from .blocks import Flow, Use
from .calls import Call, Endpoint
from .program import Action

T = TypeVar("T")


def parts(root: object, kind: type[T]) -> Iterator[T]:
    """Everything of one class within a piece of the IR. Flows are not entered."""
    waiting: list[Any] = [root]
    while waiting:
        part = waiting.pop()
        if isinstance(part, kind):
            yield part
        if isinstance(part, (dict, list, tuple)):
            waiting += reversed(part.values() if isinstance(part, dict) else part)
        elif names := _fields_to_enter(part.__class__):
            waiting += [value for name in names if (value := getattr(part, name)) is not None]


def calls_in(root: object) -> Iterator[Call]:
    """The calls in a piece of the IR, and in the flows that it uses."""
    pending = [root]
    for part in pending:
        yield from parts(part, Call)
        flows = dict.fromkeys(use.flow.body for use in parts(part, Use))
        pending += [body for body in flows if body not in pending]


@cache
def _fields_to_enter(kind: type) -> list[str]:
    """Last first, for a stack."""
    is_ir = kind.__module__.startswith(f"{__package__}.") and not issubclass(kind, Flow | Endpoint)
    return [field.name for field in reversed(fields(kind))] if is_ir and is_dataclass(kind) else []


def result_fields(action: Action) -> list[tuple[str, ShapeField]]:
    """The fields of a row, then those of the result itself."""
    shapes = (action.rows and action.rows.row, action.result)
    return [field for shape in shapes if shape for field in shape.fields.items()]


def code_in(*roots: object) -> Iterator[ast.AST]:
    """Every node of the code in some pieces of the IR. Flows and endpoints are not entered."""
    return (node for code in parts(roots, ast.AST) for node in ast.walk(code))


def insides(piece: Flow | Endpoint) -> list[object]:
    """What `parts` does not enter by itself."""
    return [getattr(piece, field.name) for field in fields(piece)]
