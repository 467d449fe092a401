"""Walks what the author wrote for an action."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import fields

from .. import ir, nodes
from ..actions import model


def parts_of(program: ir.Program, action: ir.Action) -> Iterator[model.Section | nodes.Scalar]:
    """Every section and scalar value of the action and of the flows that it uses."""
    used = {flow.name for flow in action.flows}
    return _inside(
        [action.syntax, *(f for name, f in program.syntax.flows.items() if name in used)]
    )


def _inside(part: object) -> Iterator[model.Section | nodes.Scalar]:
    match part:
        case nodes.Scalar():
            yield part
        case model.Section():
            yield part
            yield from _inside([getattr(part, field.name) for field in fields(part)])
        case nodes.Mapping(entries) | dict(entries):
            yield from _inside(list(entries.values()))
        case nodes.Sequence(items) | list(items):
            for item in items:
                yield from _inside(item)
