"""Orders steps and rules by the barrier first, and then so that no read waits for one that it does not need."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

from ..text.frozen import frozen
from .blocks import Block, Rule, Step, Use, Value
from .calls import Call

Node = Step | Rule


@frozen
class Together:
    """Branches that share nothing, and so run at the same time."""

    branches: list[list[Stage]]


@frozen
class Tasks:
    """Nodes whose needs cross in a way that no nesting of branches can express."""

    nodes: list[Node]


Stage = Node | Together | Tasks


def waits(work: Node | Block) -> bool:
    if isinstance(work, Block):
        return any(map(waits, work.steps))
    if isinstance(work, Rule) or isinstance(work.work, Value):
        return False
    if isinstance(work.work, Use):
        return waits(work.work.flow.body)
    return isinstance(work.work, Call) or waits(work.work)


def nodes_of(stages: Sequence[Stage]) -> Iterator[Node]:
    for stage in stages:
        if isinstance(stage, Together):
            for branch in stage.branches:
                yield from nodes_of(branch)
        else:
            yield from stage.nodes if isinstance(stage, Tasks) else [stage]


def barrier_of(block: Block) -> list[Stage]:
    return [stage for gate in block.gates for stage in _schedule(list(gate))]


def after_barrier(block: Block) -> list[Stage]:
    gated = {node for gate in block.gates for node in gate}
    nodes: list[Node] = [*block.steps, *block.rules]
    return _schedule([node for node in nodes if node not in gated])


def _schedule(nodes: list[Node]) -> list[Stage]:
    """Each node must come after the steps that it needs."""
    steps: dict[str, Step] = {}
    before: dict[Node, set[Node]] = {}
    for node in nodes:
        needed = [steps[name] for name in node.needs if name in steps]
        before[node] = set[Node](needed).union(*(before[step] for step in needed))
        if isinstance(node, Step):
            steps[node.name] = node
    return _Scheduler(before).stages(nodes)


@dataclass
class _Scheduler:
    # All that each node needs, directly or not.
    before: dict[Node, set[Node]]

    def stages(self, nodes: list[Node]) -> list[Stage]:
        # Compute last the values that no read or rule needs, so that a fault in one hides no rule.
        urgent = [n for n in nodes if isinstance(n, Rule) or n.rules or waits(n)]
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
        rules = sorted((n for n in left if isinstance(n, Rule)), key=lambda rule: rule.position)
        # Compute a value early only for the first rule, or for a rule that needs no more reads.
        due = [r for r in rules if not any(map(waits, self.before[r].intersection(left)))]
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

    def _concurrent(self, left: list[Node], reads: list[Node], rules: list[Rule]) -> Stage:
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
