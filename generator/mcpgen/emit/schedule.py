"""Orders steps and rules so that no read waits for one that it does not need."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import takewhile

from .. import ir

Node = ir.Step | ir.Rule


@dataclass(frozen=True)
class Together:
    """Branches that share nothing, and so run at the same time."""

    branches: list[list[Stage]]


@dataclass(frozen=True)
class Tasks:
    """Nodes whose needs cross in a way that no nesting of branches can express."""

    nodes: list[Node]


Stage = Node | Together | Tasks


def waits(work: Node | ir.Block) -> bool:
    if isinstance(work, ir.Block):
        return any(map(waits, work.steps))
    if isinstance(work, ir.Rule) or isinstance(work.work, ir.Value):
        return False
    if isinstance(work.work, ir.Use):
        return waits(work.work.flow.body)
    return isinstance(work.work, ir.Call) or waits(work.work)


def nodes_of(stages: Sequence[Stage]) -> Iterator[Node]:
    for stage in stages:
        if isinstance(stage, Together):
            for branch in stage.branches:
                yield from nodes_of(branch)
        else:
            yield from stage.nodes if isinstance(stage, Tasks) else [stage]


def schedule(block: ir.Block) -> list[Stage]:
    nodes: list[Node] = [*block.steps, *block.rules]
    steps = {step.name: step for step in block.steps}
    before: dict[Node, set[Node]] = {}
    for node in nodes:
        needed = [steps[name] for name in node.needs | node.waits_for if name in steps]
        before[node] = set[Node](needed).union(*(before[step] for step in needed))
    return _Scheduler(before).stages(nodes)


@dataclass
class _Scheduler:
    # All that each node needs, directly or not.
    before: dict[Node, set[Node]]

    def stages(self, nodes: list[Node]) -> list[Stage]:
        # A value that nothing waits for comes last, so that its failure cannot hide a rule's.
        urgent = [n for n in nodes if isinstance(n, ir.Rule) or n.rules or waits(n)]
        early = set(urgent).union(*(self.before[node] for node in urgent))
        left = [node for node in nodes if node in early]
        stages: list[Stage] = []
        while left:
            stages.append(self._next(left))
            done = set(nodes_of(stages[-1:]))
            left = [node for node in left if node not in done]
        return stages + [node for node in nodes if node not in early]

    def _next(self, left: list[Node]) -> Stage:
        ready = [node for node in left if self.before[node].isdisjoint(left)]
        rules = sorted((n for n in left if isinstance(n, ir.Rule)), key=lambda rule: rule.position)
        # For the same reason a value waits its turn, unless the first rule needs it, or a rule
        # that needs no more reads and that no ownership check could hide.
        open_rules = takewhile(lambda rule: not rule.stop, rules)
        due = [r for r in open_rules if not any(map(waits, self.before[r].intersection(left)))]
        values = [n for r in (*rules[:1], *due) for n in ready if n in self.before[r]]
        values = [node for node in (values if rules else ready) if not waits(node)]
        if instant := [*(rule for rule in rules if rule in ready), *values]:
            return instant[0]
        reads = [node for node in left if waits(node)]
        reads.sort(key=lambda node: len(self.before[node].intersection(reads)))
        first = [node for node in reads if self.before[node].isdisjoint(reads)]
        if len(first) == 1:
            return next(n for n in ready if n is first[0] or n in self.before[first[0]])
        # The fewest reads that every later read needs anyway.
        cut = next(
            size
            for size in range(len(first), len(reads) + 1)
            if all(self.before[later].issuperset(reads[:size]) for later in reads[size:])
        )
        return self._concurrent(left, reads[:cut], rules)

    def _concurrent(self, left: list[Node], reads: list[Node], rules: list[ir.Rule]) -> Stage:
        def joined(groups: list[set[Node]], node: Node) -> list[set[Node]]:
            members = {node, *self.before[node].intersection(left)}
            apart = [group for group in groups if group.isdisjoint(members)]
            return [*apart, members.union(*(group for group in groups if group & members))]

        groups = reduce(joined, reads, list[set[Node]]())
        for rule in rules:
            # A rule stays with its reads, to be checked even if another read fails.
            needed = {node for node in self.before[rule].intersection(left) if waits(node)}
            if needed and needed < set(reads):
                groups = joined(groups, rule)
        if len(groups) == 1:
            return Tasks([node for node in left if node in groups[0]])
        branches = [[node for node in left if node in group] for group in groups]
        branches.sort(key=lambda branch: left.index(branch[0]))
        return Together([self.stages(branch) for branch in branches])
