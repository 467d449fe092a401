"""The statements of a block: its steps, concurrent where they can be, and its rules."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .. import ir
from ..expr import build
from .code import (
    Lines,
    annotation,
    api_call,
    call,
    comprehension,
    loop_items,
    per_item,
    suite,
    target,
)
from .literals import argument, literal, source
from .schedule import Node, Stage, Tasks, Together, nodes_of, schedule, waits

# The most that `together` has a typed form for.
_AT_ONCE = 4


def statements(block: ir.Block, *, collects: bool = False) -> Lines:
    stages = schedule(block)
    ruled = [at for at, stage in enumerate(stages) if set(nodes_of([stage])) & {*block.rules}]
    # Even one rule must outrank the failures of the steps that run beside it.
    is_concurrent = any(not isinstance(stages[at], ir.Rule) for at in ruled)
    is_collected = collects or is_concurrent or _needs_collecting(block.rules)
    writer = _Writer(block, "rules" if is_collected else None)
    if not writer.rules:
        return writer.stages(stages)
    first, last = ruled[0], ruled[-1] + 1
    inside = suite(_rules_header(block.rules, "rules", collects), writer.stages(stages[first:last]))
    return [*writer.stages(stages[:first]), "", *inside, "", *writer.stages(stages[last:])]


def returning(block: ir.Block, last: Sequence[str] = (), *, collects: bool = False) -> Lines:
    assert block.result
    return _with_return([*statements(block, collects=collects), *last], source(block.result))


def _with_return(lines: Lines, value: str) -> Lines:
    if lines and lines[-1].startswith(f"{value} = ") and value.isidentifier():
        return [*lines[:-1], "return " + lines[-1].removeprefix(f"{value} = ")]
    return [*lines, f"return {value}"]


def definition(block: ir.Block) -> str:
    return "async def" if waits(block) else "def"


def _needs_collecting(rules: Sequence[ir.Rule]) -> bool:
    return len(rules) > 1 or any(rule.loop or rule.already_done for rule in rules)


def _rules_header(rules: Sequence[ir.Rule], name: str, collects: bool = False) -> str:
    stops = [rule.position for rule in rules if rule.stop]
    options = [f"stops={stops}"] * bool(stops) + ["collect=collect"] * collects
    return f"with {call('Rules', *options)} as {name}"


def _rule(rule: ir.Rule, collector: str | None) -> Lines:
    options = [f"code={literal(rule.code)}"] if rule.code else []
    options += [f"next={argument(rule.next)}"] if rule.next else []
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


def _own_rules(step: ir.Step) -> Lines:
    if not _needs_collecting(step.rules):
        return [line for rule in step.rules for line in _rule(rule, None)]
    name = f"{step.name.rstrip('_')}_rules"
    return suite(
        _rules_header(step.rules, name), [line for rule in step.rules for line in _rule(rule, name)]
    )


def _declared(step: ir.Step) -> str:
    return annotation(step.type) + (" | Failed" if step.optional or step.survivors else "")


def _work(step: ir.Step) -> tuple[Lines, str]:
    """The functions that a step needs, and the expression that does its work."""
    work, loop = step.work, step.loop
    if isinstance(work, ir.Block):
        body, header = returning(work), definition(work)
    else:
        code = work.code if isinstance(work, ir.Value) else _invocation(work)
        if loop is None:
            return [], source(code)
        if not waits(step):
            return [], source(comprehension(code, loop))
        if isinstance(loop.target, ast.Name):
            return [], source(
                build.call("each", build.function(loop.target.id, code), loop_items(loop))
            )
        body, header = [f"return await {source(code)}"], "async def"
    if loop is None:
        return suite(
            f"{header} load_{step.name}() -> {annotation(step.item)}", body
        ), f"load_{step.name}()"
    name, items = f"{step.name}_for", source(loop_items(loop))
    function = per_item(loop, f"{header} {name}", annotation(step.item), body)
    return function, call("each" if waits(step) else "for_each", name, items)


def _invocation(work: ir.Call | ir.Use) -> ast.expr:
    if isinstance(work, ir.Call):
        return api_call(work)
    collect = {"collect": build.constant(True)} if work.collect else {}
    return build.call(work.function, build.name("ctx"), **work.arguments, **collect)


def _is_inferred(step: ir.Step) -> bool:
    """Whether a type checker would find the step's type without being told."""
    if isinstance(step.work, ir.Call):
        return not any(case.value for case in step.work.errors) and not (
            step.loop and step.item.counted
        )
    if not isinstance(step.work, ir.Value):
        return not (step.loop and step.item.counted)
    kinds = {inner.kind for inner in step.type.walk()}
    code = step.work.code.elt if isinstance(step.work.code, ast.ListComp) else step.work.code
    is_direct = isinstance(code, (ast.Call, ast.Attribute, ast.Name, ast.Subscript))
    is_scalar = not (step.item.item if code is not step.work.code else step.item).args
    return not kinds & {"any", "nothing", "none", "null"} and (is_direct or is_scalar)


@dataclass
class _Writer:
    block: ir.Block
    # The name of the `Rules` around the block's rules, if they need one.
    rules: str | None

    def _is_wanted(self, step: ir.Step, apart_from: Sequence[Node] = ()) -> bool:
        nodes: list[Node] = [*self.block.steps, *self.block.rules]
        users = (node for node in nodes if node not in apart_from)
        return step.name in self.block.kept or any(step.name in node.needs for node in users)

    def stages(self, stages: Sequence[Stage]) -> Lines:
        lines: Lines = []
        for stage in stages:
            if isinstance(stage, Together):
                lines += self._together(stage)
            elif isinstance(stage, Tasks):
                lines += self._tasks(stage)
            else:
                lines += (
                    _rule(stage, self.rules) if isinstance(stage, ir.Rule) else self._step(stage)
                )
        return lines

    def _step(self, step: ir.Step) -> Lines:
        functions, work = _work(step)
        work = f"await {work}" if waits(step) else work
        is_used = self._is_wanted(step) or any(step.name in rule.needs for rule in step.rules)
        may_fail = bool(step.optional or step.survivors)
        is_branched = bool(step.when and (waits(step) or functions or step.rules))
        if isinstance(step.work, ir.Use) and step.item.kind == "none" and not step.loop:
            # A flow that only checks gives nothing to assign.
            functions, work, is_branched = [work], "None", bool(step.when)
        if step.when and not is_branched:
            work = (
                f"({work})"
                if isinstance(getattr(step.work, "code", None), ast.IfExp) and not step.loop
                else work
            )
            work = f"{work} if {source(build.grouped(step.when))} else None"
        if not is_used:
            assignment = (
                "" if work == "None" and functions else work if waits(step) else f"_ = {work}"
            )
        elif may_fail or is_branched or _is_inferred(step):
            assignment = f"{step.name} = {work}"
        else:
            assignment = f"{step.name}: {_declared(step)} = {work}"
        lines = [*functions, *filter(None, [assignment]), *_own_rules(step)]
        if step.when and is_branched:
            lines = suite(f"if {source(step.when)}", lines)
            lines += suite("else", [f"{step.name} = None"]) if may_fail and is_used else []
        if step.optional:
            lines = suite(f"with optional(ctx, {literal(step.optional)})", lines)
        if step.survivors:
            lines = suite(
                "if " + " and ".join(f"{name} is not FAILED" for name in step.survivors), lines
            )
        if is_used and (may_fail or is_branched):
            lines.insert(0, f"{step.name}: {_declared(step)} = {'FAILED' if may_fail else 'None'}")
        return lines

    def _together(self, stage: Together) -> Lines:
        lines: Lines = []
        targets, started = [], []
        for branch in stage.branches:
            nodes = list(nodes_of(branch))
            steps = [node for node in nodes if isinstance(node, ir.Step)]
            given = [step for step in steps if self._is_wanted(step, nodes)]
            names = ", ".join(step.name for step in given)
            targets.append(f"({names})" if len(given) > 1 else names or "_")
            only = steps[0]
            has_extras = only.when or only.rules or only.optional or only.survivors
            if len(nodes) == 1 and not has_extras and _is_inferred(only):
                functions, work = _work(only)
                lines += functions
                started.append(work)
                continue
            types = [_declared(step) for step in given]
            returns = f"tuple[{', '.join(types)}]" if len(given) > 1 else "".join(types) or "None"
            name = f"load_{(given if len(given) == 1 else [*filter(waits, steps)])[0].name}"
            body = _with_return(self.stages(branch), names) if given else self.stages(branch)
            if given and len(nodes) == 1 and only.when and not only.optional and not only.survivors:
                ran = _with_return(
                    self._step(replace(only, when=None, type=only.type.present)), names
                )
                body = (
                    [*suite(f"if {source(only.when)}", ran), "return None"]
                    if not only.item.optional
                    else body
                )
            lines += suite(f"async def {name}() -> {returns}", body)
            started.append(f"{name}()")
        return [*lines, _gathered(targets, started)]

    def _tasks(self, stage: Tasks) -> Lines:
        lines: Lines = []
        steps = {node.name: node for node in stage.nodes if isinstance(node, ir.Step)}
        targets, started = [], []
        for node in stage.nodes:
            body = [f"{name} = await {name}_task" for name in steps if name in node.needs]
            body += self.stages([node])
            name, returns = f"rule_{getattr(node, 'position', '')}", "None"
            if isinstance(node, ir.Step):
                name = node.name
                if self._is_wanted(node):
                    body, returns = _with_return(body, name), _declared(node)
            lines += suite(f"async def load_{name}() -> {returns}", body)
            lines.append(f"{name}_task = start(load_{name}())")
            is_given = isinstance(node, ir.Step) and self._is_wanted(node, stage.nodes)
            targets.append(name if is_given else "_")
            started.append(f"{name}_task")
        return [*lines, _gathered(targets, started)]


def _gathered(targets: list[str], started: list[str]) -> str:
    is_unused = set(targets) == {"_"}
    while len(started) > _AT_ONCE:
        groups = range(0, len(started), _AT_ONCE)
        targets = [
            "_"
            if {*targets[at : at + _AT_ONCE]} == {"_"}
            else _grouped("", targets[at : at + _AT_ONCE])
            for at in groups
        ]
        started = [_grouped("together", started[at : at + _AT_ONCE]) for at in groups]
    waiting = f"await {call('together', *started, spread=True)}"
    return waiting if is_unused else f"{', '.join(targets)} = {waiting}"


def _grouped(function: str, members: list[str]) -> str:
    return call(function, *members) if len(members) > 1 else members[0]
