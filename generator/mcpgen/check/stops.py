"""Holds back whatever could answer a caller whom a `stop` rule would turn away."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from .. import ir
from ..expr import build


def behind_stops(
    steps: Sequence[ir.Step], rules: Collection[ir.Rule]
) -> tuple[tuple[ir.Step, ...], tuple[ir.Rule, ...]]:
    """Rules and picks quote data, so they wait for the ownership checks. Other reads do not."""
    guards = frozenset(step.name for step in steps if any(r.stop for r in _rules_within(step)))
    gates = guards.union(*(rule.needs for rule in rules if rule.stop))
    early = set(gates)
    for step in reversed(steps):
        early |= step.needs if step.name in early else set()
    held = {step for step in steps if gates and step.name not in early and _quotes_data(step)}
    if held:
        steps = sorted(steps, key=lambda step: step.name not in early)
    return (
        tuple(replace(step, waits_for=gates) if step in held else step for step in steps),
        tuple(replace(rule, waits_for=guards) for rule in rules),
    )


def _body(step: ir.Step) -> ir.Block | None:
    work = step.work.flow.body if isinstance(step.work, ir.Use) else step.work
    return work if isinstance(work, ir.Block) else None


def _rules_within(step: ir.Step) -> list[ir.Rule]:
    """Those that can refuse the call."""
    body = _body(step)
    is_collected = isinstance(step.work, ir.Use) and step.work.collect
    return [
        *step.rules,
        *(body.rules if body and not is_collected else ()),
        *(rule for inner in (body.steps if body else ()) for rule in _rules_within(inner)),
    ]


def can_refuse(step: ir.Step) -> bool:
    return bool(_rules_within(step))


def _quotes_data(step: ir.Step) -> bool:
    if isinstance(step.work, ir.Value) and build.uses(step.work.code, "pick"):
        return True
    body = _body(step)
    return can_refuse(step) or any(map(_quotes_data, body.steps if body else ()))
