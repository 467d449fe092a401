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
    # First come the steps that the block's own stop rules read, then those that hold one.
    own = frozenset[str]().union(*(rule.needs for rule in rules if rule.stop))
    guards = frozenset(step.name for step in steps if any(r.stop for r in _rules_within(step)))
    first, second = _needed_by(own, steps), _needed_by(own | guards, steps)
    gates = {
        step: own if step.name in second else own | guards
        for step in steps
        if step.name not in first and _quotes_data(step)
    }
    if any(gates.values()):
        steps = sorted(steps, key=lambda step: (step.name not in first, step.name not in second))
    return (
        tuple(replace(step, waits_for=gates[step]) if gates.get(step) else step for step in steps),
        tuple(replace(r, waits_for=guards) if r.needs and not r.stop else r for r in rules),
    )


def _needed_by(names: frozenset[str], steps: Sequence[ir.Step]) -> set[str]:
    needed = set(names)
    for step in reversed(steps):
        needed |= step.needs if step.name in needed else set()
    return needed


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
    work = step.work
    codes = [work.code] if isinstance(work, ir.Value) else []
    codes += [argument.code for argument in work.arguments] if isinstance(work, ir.Call) else []
    codes += work.arguments.values() if isinstance(work, ir.Use) else []
    if any(build.uses(code, name) for code in codes for name in ("pick", "one")):
        return True
    body = _body(step)
    return can_refuse(step) or any(map(_quotes_data, body.steps if body else ()))
