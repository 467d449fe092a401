"""Finds the parts of a piece of actions.yaml."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import fields
from typing import Any, TypeVar

from ..runtime.language.values import encode_json
from ..text.nodes import Node, Scalar, plain
from .model import Section

T = TypeVar("T")


def parts(root: object, kind: type[T]) -> Iterator[T]:
    """Everything of one class within a section. Flows that it uses are not entered."""
    if isinstance(root, kind):
        yield root
    inner: Any = ()
    if isinstance(root, dict):
        inner = root.values()
    elif isinstance(root, (list, tuple)):
        inner = root
    elif isinstance(root, Section):
        inner = (getattr(root, field.name) for field in fields(root))
    for part in inner:
        if part is not None:
            yield from parts(part, kind)


def written(node: Node) -> str:
    """A value as its author wrote it, less the `=` of an expression."""
    value = plain(node)
    text = (
        value
        if isinstance(node, Scalar) and isinstance(value, str)
        else encode_json(value).decode()
    )
    return " ".join(text.removeprefix("=").split())
