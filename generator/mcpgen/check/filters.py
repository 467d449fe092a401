"""Finds the arguments that select what a request is about, and so must not turn out blank."""

from __future__ import annotations

import ast
import re

from .. import ir
from ..expr.absence import Expr
from ..expr.types import Type

_SEARCH = re.compile("search|query|find|list|filter", re.IGNORECASE)


def is_filter(endpoint: ir.Endpoint, slot: ir.Slot) -> bool:
    operation = endpoint.operation
    if slot.location == "body" and endpoint.is_read:
        return endpoint.result.kind == "list" or bool(_SEARCH.search(operation.id + operation.path))
    return slot.location == "query"


def may_be_blank(value: Expr, *, is_read: bool) -> bool:
    """Whether it holds a text or a list that neither the author nor a checked input spelt out."""
    match value.code:
        # The fields of an input that is an object may be blank.
        case ast.Attribute(ast.Name("input" | "settings")) if not _has_fields(value.type):
            return False
        case ast.JoinedStr(parts) if any(_is_written(part) for part in parts):
            return False
        # How a write says that it may clear something.
        case ast.BoolOp(ast.Or(), [*_, ast.Constant("") | ast.List([])]) if not is_read:
            return False
        case ast.Constant():
            return False
        case ast.List(items) if all(isinstance(item, ast.Constant) for item in items):
            return False
    kinds = ("str", "list", "tuple", "map", "shape", "record", "any")
    return value.type.kind in kinds and (value.type.open or not value.type.values)


def _has_fields(type: Type) -> bool:
    return any(inner.kind in ("record", "map") for inner in type.walk())


def _is_written(part: ast.expr) -> bool:
    return isinstance(part, ast.Constant) and bool(str(part.value).strip())
