"""Resolves an action's blocks of steps, and each flow for each way in which it is used."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from ..actions import model
from ..text import nodes
from ..text.diagnostics import Diagnostics
from ..text.frozen import frozen
from .barrier import Barrier, ResolveStep, Stop
from .graph import Action, Block, Flow, Part, Step, Way
from .mentions import bare_names, has_rules, loop_variables
from .order import in_order_of_need
from .usage import Steps, Users, usage_of

MAX_NESTING = 16
GLOBALS = frozenset({"input", "caller", "settings", "now", "NULL"})


@frozen
class _Written:
    """A block as it stands in the file."""

    steps: Steps
    # The names that it can see outside itself.
    outer: frozenset[str]
    users: Users
    require: Sequence[model.Rule] = ()
    returns: nodes.Node | None = None


@dataclass
class Resolver:
    file: model.ActionsFile
    diagnostics: Diagnostics
    _flows: dict[tuple[str, Way], Flow] = field(default_factory=dict)
    _in_progress: list[str] = field(default_factory=list)

    def action(self, syntax: model.AnyAction) -> Action:
        def keys(*names: str) -> list[object]:
            return [getattr(syntax, name, None) for name in names]

        writes: dict[nodes.Word, model.Write] = getattr(syntax, "writes", {})
        outer, rows = GLOBALS.union(syntax.steps, writes), getattr(syntax, "rows", None)
        if rows:
            users = Users(passing=rows.returns, reading=rows.keep)
            ending = _Written(rows.steps, outer | {rows.as_ or "row"}, users, (), rows.returns)
        else:
            users = Users(passing=syntax.returns)
            ending = _Written(getattr(syntax, "after", {}), outer, users, (), syntax.returns)
        # The steps after the action's own, with what they give.
        later = rows or model.Step(
            span=syntax.span, steps=dict(ending.steps), returns=ending.returns
        )
        is_ruled = has_rules(later, self.file.flows)
        users = Users(
            deciding=[
                *keys("require", "already_done", "subject", "summary", "approval", "unchanged"),
                is_ruled and ending.steps,
            ],
            writing=writes,
            sending=[writes, later],
            passing=syntax.returns,
            reading=[rows, ending.steps, *keys("empty", "preview")],
        )
        body = self._block(_Written(syntax.steps, GLOBALS, users, syntax.require), Way())
        texts = keys("subject", "summary", "approval", "unchanged", "empty", "preview")
        return Action(
            body, self._block(ending, Way()), [later, writes, rows and syntax.returns, *texts]
        )

    def flow(self, name: nodes.Word, way: Way) -> Flow | None:
        """None for one that is not there, or that uses itself."""
        syntax = self.file.flows.get(name)
        if syntax is None:
            return None
        if name in self._in_progress or len(self._in_progress) >= MAX_NESTING:
            path = " -> ".join([*self._in_progress, name])
            message = f"flows cannot use themselves, or nest over {MAX_NESTING} deep: {path}"
            fix = "use `for` or `poll` to repeat something"
            self.diagnostics.error("cycle", message, name.span, fix)
            return None
        way = replace(way, acting=way.acting or has_rules(syntax, self.file.flows))
        if (name, way) not in self._flows:
            users = Users.of_returns(syntax.returns, way, syntax.require)
            outer = GLOBALS.union(syntax.takes)
            self._in_progress.append(name)
            written = _Written(syntax.steps, outer, users, syntax.require, syntax.returns)
            self._flows[name, way] = Flow(name, syntax, way, self._block(written, way))
            self._in_progress.pop()
        return self._flows[name, way]

    def _block(self, written: _Written, way: Way) -> Block:
        steps, part = written.steps, way.part
        order = in_order_of_need(steps, written.outer, self.diagnostics)
        ruled = {name for name in steps if has_rules(steps[name], self.file.flows)}
        usage = usage_of(steps, order, written.users, ruled)

        @cache
        def resolve(name: nodes.Word, part: Part | None) -> Step:
            outer = written.outer | (steps.keys() - {name})
            step = self._step(name, steps[name], replace(usage.ways[name], part=part), outer)
            if part and (step.body is None or step.body.is_whole):
                return resolve(name, None)
            return replace(
                step,
                attributes=usage.attributes.get(name, frozenset()),
                is_sent=name in usage.sent,
                is_only_sent=name in usage.only_sent,
            )

        # Collected rules refuse nobody, so they matter only to what reads the flow's value.
        require = () if way.collects and part == Part() else written.require
        stops = [Stop(None, rule) for rule in require if rule.stop]
        for name in (name for name in order if name in ruled):
            stops += [Stop(name, None)] * resolve(name, None).holds_a_stop
            stops += [Stop(name, rule) for rule in steps[name].require if rule.stop]
        barrier = Barrier(order, stops, resolve)
        barrier.pass_all(runs_the_rest=part is None)

        rules = tuple(rule for rule in require if not rule.stop)
        if part is None:
            rest = _after_barrier(order, steps, barrier, resolve)
            return Block(tuple(barrier.gates), rest, rules, written.returns, tuple(steps))
        returns = _cut_down(written.returns, part)
        kept_rules = rules if way.collects else ()
        rest = tuple(barrier.steps_for([returns, kept_rules]))
        is_whole = (
            not _after_barrier(order, steps, barrier, resolve)
            and all(rule in require and (rule.stop or way.collects) for rule in written.require)
            and (returns is written.returns or _only_names(written.returns))
        )
        return Block(tuple(barrier.gates), rest, kept_rules, returns, tuple(steps), is_whole)

    def _step(self, name: nodes.Word, syntax: model.Step, way: Way, outer: Collection[str]) -> Step:
        syntax = replace(syntax, require=[]) if syntax.require else syntax
        if syntax.use is not None:
            return Step(name, syntax, way, inner=self.flow(syntax.use, way))
        if not (syntax.steps and syntax.returns):
            return Step(name, syntax, way)
        users = Users.of_returns(syntax.returns, way)
        visible = frozenset([*outer, *loop_variables(syntax)])
        body = self._block(_Written(syntax.steps, visible, users, (), syntax.returns), way)
        if not body.is_whole:
            syntax = replace(syntax, steps=body.as_written(), returns=body.returns)
        return Step(name, syntax, way, inner=body)


def _after_barrier(
    order: Sequence[nodes.Word], steps: Steps, barrier: Barrier, resolve: ResolveStep
) -> tuple[Step, ...]:
    """Each step that has not run whole, and the other rules of those that have."""
    rest = []
    for name in order:
        rules = tuple(rule for rule in steps[name].require if not rule.stop)
        has_run = name in barrier.ran and barrier.ran[name] is None
        if rules or not has_run:
            rest.append(replace(resolve(name, None), rules=rules, has_run=has_run))
    return tuple(rest)


def _cut_down(returns: nodes.Node | None, part: Part) -> nodes.Node | None:
    if part.fields is not None and not part.fields:
        return None
    if part.fields is None or not isinstance(returns, nodes.Mapping):
        return returns
    # Any other name is a method, such as `items`, or the `failed` of collected rules.
    if not part.fields - {"failed"} < returns.entries.keys():
        return returns
    kept = {key: value for key, value in returns.entries.items() if key in part.fields}
    return nodes.Mapping(kept, returns.span) if kept else None


def _only_names(returns: nodes.Node | None) -> bool:
    """Whether it only hands steps on, and so cannot fail."""
    values = returns.entries.values() if isinstance(returns, nodes.Mapping) else [returns]
    return all(isinstance(value, nodes.Scalar) and any(bare_names(value)) for value in values)
