"""Rules as statements."""

from __future__ import annotations

from collections.abc import Sequence

from .. import ir
from .code import (
    Lines,
    call,
    suite,
    target,
)
from .literals import argument, literal, source


def needs_collecting(rules: Sequence[ir.Rule]) -> bool:
    return len(rules) > 1 or any(rule.loop or rule.already_done for rule in rules)


def rules_header(rules: Sequence[ir.Rule], name: str, collects: bool = False) -> str:
    stops = [rule.position for rule in rules if rule.stop]
    options = [f"stops={stops}"] * bool(stops) + ["collect=collect"] * collects
    return f"with {call('Rules', *options)} as {name}"


def rule_lines(rule: ir.Rule, collector: str | None) -> Lines:
    options = [f"code={literal(rule.code)}"] if rule.code else []
    options += [f"next={argument(rule.next)}"] if rule.next else []
    options += ["stop=True"] * rule.stop
    failure = call(
        "AlreadyDone" if rule.already_done else "Refused", source(rule.message), *options
    )
    lines = suite(f"if {source(rule.broken)}", [f"raise {failure}"])
    if collector:
        lines = suite(f"with {collector}.check({rule.position})", lines)
    return (
        suite(f"for {target(rule.loop)} in {source(rule.loop.items)}", lines)
        if rule.loop
        else lines
    )


def own_rules(step: ir.Step) -> Lines:
    if not needs_collecting(step.rules):
        return [line for rule in step.rules for line in rule_lines(rule, None)]
    name = f"{step.name.rstrip('_')}_rules"
    return suite(
        rules_header(step.rules, name),
        [line for rule in step.rules for line in rule_lines(rule, name)],
    )
