"""Orders steps and rules so that no read waits for one that it does not need."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf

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
        needed = [steps[name] for name in node.needs if name in steps]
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
            ready = [node for node in left if self.before[node].isdisjoint(left)]
            instant = [node for node in ready if not waits(node)]
            if instant or len(ready) == 1:
                stages.append(min(instant or ready, key=lambda node: self._first_rule(node, left)))
            else:
                stages.append(self._concurrent(left, len(ready)))
            done = set(nodes_of(stages[-1:]))
            left = [node for node in left if node not in done]
        return stages + [node for node in nodes if node not in early]

    def _first_rule(self, node: Node, left: list[Node]) -> tuple[bool, float]:
        """Rules that are ready come first, and then what the earliest of the others needs."""
        rules = (
            r for r in left if isinstance(r, ir.Rule) and (r is node or node in self.before[r])
        )
        return not isinstance(node, ir.Rule), min((rule.position for rule in rules), default=inf)

    def _concurrent(self, left: list[Node], ready: int) -> Stage:
        """The fewest reads that every later read needs anyway."""
        reads = [node for node in left if waits(node)]
        reads.sort(key=lambda node: len(self.before[node].intersection(reads)))
        cut = next(
            size
            for size in range(ready, len(reads) + 1)
            if all(self.before[later].issuperset(reads[:size]) for later in reads[size:])
        )
        head = set(reads[:cut]).union(*(self.before[node] for node in reads[:cut]))
        groups: list[set[Node]] = []
        for node in left:
            needs = self.before[node].intersection(left)
            joined = [group for group in groups if group & needs]
            if node in head:
                groups = [g for g in groups if g not in joined] + [{node}.union(*joined)]
            elif (
                not waits(node)
                and len(joined) == 1
                and needs <= joined[0]
                and self._decides(node, left)
            ):
                # A rule stays with its step, to be checked even if another branch fails.
                joined[0].add(node)
        branches = [[node for node in left if node in group] for group in groups]
        if len(branches) == 1:
            return Tasks(branches[0])
        branches.sort(key=lambda branch: left.index(branch[0]))
        return Together([self.stages(branch) for branch in branches])

    def _decides(self, node: Node, left: list[Node]) -> bool:
        """Whether it is a rule, or feeds one that needs no other read."""
        rules = [rule for rule in left if isinstance(rule, ir.Rule)]
        own = self.before[node]
        return node in rules or any(
            node in self.before[rule]
            and not any(waits(n) for n in (self.before[rule] - own) & set(left))
            for rule in rules
        )
