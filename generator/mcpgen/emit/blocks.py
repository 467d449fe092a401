"""The statements of a block: its steps, concurrent where they can be, and its rules."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .. import ir
from ..expr import build
from ..expr.names import stem_of
from ..ir.order import Node, Stage, Tasks, Together, after_barrier, barrier_of, nodes_of, waits
from .code import (
    Lines,
    annotation,
    api_call,
    call,
    comprehension,
    item_function,
    item_taker,
    loop_items,
    method,
    suite,
    variables_of,
)
from .literals import literal, source
from .rules import needs_collecting, own_rules, rule_lines, rules_header
from .uses import ref

# The most that `together` has a typed form for.
_AT_ONCE = 4


def statements(block: ir.Block, *, collects: bool = False) -> Lines:
    barrier, stages = barrier_of(block), after_barrier(block)
    if collects:
        inside = _Writer(block, "rules").stages([*barrier, *stages])
        return suite(rules_header("rules", collects=True), inside)
    alone = _Writer(block, None)
    lines = [*alone.stages(barrier), ""] if barrier else []
    rules = [node for node in nodes_of(stages) if isinstance(node, ir.Rule)]
    ruled = [at for at, stage in enumerate(stages) if set(nodes_of([stage])) & {*rules}]
    # Even one rule must outrank the failures of the steps that run beside it.
    is_concurrent = any(not isinstance(stages[at], ir.Rule) for at in ruled)
    if not (is_concurrent or needs_collecting(rules)):
        return [*lines, *alone.stages(stages)]
    first, last = ruled[0], ruled[-1] + 1
    inside = suite(rules_header("rules"), _Writer(block, "rules").stages(stages[first:last]))
    return [*lines, *alone.stages(stages[:first]), "", *inside, "", *alone.stages(stages[last:])]


def returning(block: ir.Block, last: Sequence[str] = (), *, collects: bool = False) -> Lines:
    assert block.result
    return _with_return([*statements(block, collects=collects), *last], source(block.result))


def _with_return(lines: Lines, value: str) -> Lines:
    if lines and lines[-1].startswith(f"{value} = ") and value.isidentifier():
        return [*lines[:-1], "return " + lines[-1].removeprefix(f"{value} = ")]
    return lines if value == "None" and any(lines) else [*lines, f"return {value}"]


def definition(block: ir.Block) -> str:
    return "async def" if waits(block) else "def"


def _declared(step: ir.Step) -> str:
    declared = annotation(step.type)
    if isinstance(step.work, ir.Call) and step.work.keeps_reply:
        declared = f"{ref('Reply')}[{annotation(step.item)}]{' | None' if step.when else ''}"
    return declared + (f" | {ref('Failed')}" if step.optional or step.survivors else "")


def _work(step: ir.Step) -> tuple[Lines, ast.expr]:
    """The functions that a step needs, and the expression that does its work."""
    work, loop = step.work, step.loop
    if isinstance(work, ir.Block):
        body, header = returning(work), definition(work)
    else:
        code = work.code if isinstance(work, ir.Value) else _invocation(work)
        if loop is None:
            return [], code
        # A type checker refuses the value of a flow that only checks, even as an item.
        only_checks = isinstance(work, ir.Use) and step.item.kind == "none"
        if not waits(step) and not only_checks:
            return [], comprehension(code, loop)
        if waits(step) and isinstance(loop.target, ast.Name):
            return [], build.call("each", build.function(loop.target.id, code), loop_items(loop))
        body, header = [source(code)], "def"
        if waits(step):
            body, header = [f"return await {source(code)}"], "async def"
    returns = annotation(step.item)
    if loop is None:
        name = f"load_{stem_of(step.name)}"
        return suite(f"{header} {name}() -> {returns}", body), build.call(name)
    name = f"{stem_of(step.name)}_for"
    function = item_function(loop, f"{header} {name}", returns, body)
    if waits(step):
        return function, build.call("each", item_taker(name, loop), loop_items(loop))
    if step.item.kind == "none":
        return function, build.call("for_each", item_taker(name, loop), loop_items(loop))
    return function, comprehension(build.call(name, *variables_of(loop)), loop)


def _assignment(step: ir.Step, is_expression: bool, is_used: bool, is_declared: bool) -> Lines:
    functions, code = _work(step)
    if step.when and is_expression:
        code = build.conditional(step.when, code, build.constant(None))
    work = f"await {source(code)}" if waits(step) else source(code)
    if isinstance(step.work, ir.Use | ir.Block) and step.item.kind == "none" and not step.loop:
        # A flow or a block that only checks gives nothing to assign.
        return [*functions, work, *[f"{step.name} = None"] * is_used]
    if not is_used:
        return [*functions, work if waits(step) else f"_ = {work}"]
    typed = "" if is_declared or _is_inferred(step) else f": {_declared(step)}"
    return [*functions, f"{step.name}{typed} = {work}"]


def _invocation(work: ir.Call | ir.Use) -> ast.expr:
    if isinstance(work, ir.Call):
        return method(api_call(work), "with_headers") if work.keeps_reply else api_call(work)
    return build.call(work.function, build.name("ctx"), **work.arguments)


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
    # A field that is only passed on is declared as if it were never None.
    if any(member.missing for member in step.type.args):
        return False
    return not kinds & {"any", "nothing", "none", "null"} and (is_direct or is_scalar)


@dataclass
class _Writer:
    block: ir.Block
    # The name of the `Rules` around the block's rules, if they need one.
    rules: str | None

    def _is_wanted(self, step: ir.Step, apart_from: Sequence[Node] = ()) -> bool:
        nodes: list[Node] = [*self.block.steps, *self.block.rules]
        users = (node for node in nodes if node not in apart_from)
        is_mentioned = any(step.name in node.needs for node in users)
        return not step.has_run and (is_mentioned or step.name in self.block.kept)

    def stages(self, stages: Sequence[Stage]) -> Lines:
        lines: Lines = []
        for stage in stages:
            if isinstance(stage, Together):
                lines += self._together(stage)
            elif isinstance(stage, Tasks):
                lines += self._tasks(stage)
            else:
                lines += (
                    rule_lines(stage, self.rules)
                    if isinstance(stage, ir.Rule)
                    else self._step(stage)
                )
        return lines

    def _step(self, step: ir.Step) -> Lines:
        if step.has_run:
            checks = own_rules(step)
            return suite(f"if {source(step.when)}", checks) if step.when else checks
        name = step.name
        is_used = self._is_wanted(step) or any(name in rule.needs for rule in step.rules)
        may_fail = bool(step.optional or step.survivors)
        is_expression = isinstance(step.work, ir.Value) and not step.rules
        when = None if is_expression else step.when
        is_declared = is_used and bool(may_fail or when)
        lines = [*_assignment(step, is_expression, is_used, is_declared), *own_rules(step)]
        if when:
            lines = suite(f"if {source(when)}", lines)
            lines += suite("else", [f"{name} = None"]) if may_fail and is_used else []
        if step.optional:
            lines = suite(f"with {call('optional', 'ctx', literal(step.optional))}", lines)
        if step.survivors:
            worked = " and ".join(f"{other} is not {ref('FAILED')}" for other in step.survivors)
            lines = suite(f"if {worked}", lines)
        unset = f"{name}: {_declared(step)} = {ref('FAILED') if may_fail else 'None'}"
        return [unset, *lines] if is_declared else lines

    def _together(self, stage: Together) -> Lines:
        lines: Lines = []
        targets, started = [], []
        for branch in stage.branches:
            nodes = list(nodes_of(branch))
            given = [n for n in nodes if isinstance(n, ir.Step) and self._is_wanted(n, nodes)]
            functions, work = self._branch(branch, given)
            lines += functions
            targets.append(_grouped("", [step.name for step in given] or ["_"]))
            started.append(source(work))
        return [*lines, _gathered(targets, started)]

    def _branch(self, branch: list[Stage], given: list[ir.Step]) -> tuple[Lines, ast.expr]:
        """What to await for the steps in `given`: the work of a lone step, or else a function."""
        reads = [node for node in nodes_of(branch) if isinstance(node, ir.Step) and waits(node)]
        lone = (
            reads[0]
            if branch == reads[:1] and not (reads[0].optional or reads[0].survivors)
            else None
        )
        if lone and not (lone.when or lone.rules) and _is_inferred(lone):
            return _work(lone)
        names, types = ", ".join(step.name for step in given), [_declared(step) for step in given]
        if lone and lone.when and given and not lone.item.optional:
            ran = self._step(replace(lone, when=None, type=lone.type.present))
            body = [*suite(f"if {source(lone.when)}", _with_return(ran, names)), "return None"]
        else:
            body = _with_return(self.stages(branch), names) if given else self.stages(branch)
        returns = f"tuple[{', '.join(types)}]" if len(given) > 1 else "".join(types) or "None"
        is_nested = any(isinstance(stage, (Together, Tasks)) for stage in branch)
        named = [reads[0], reads[-1]] if is_nested else given if len(given) == 1 else reads[:1]
        name = "load_" + "_and_".join(stem_of(step.name) for step in named)
        return suite(f"async def {name}() -> {returns}", body), build.call(name)

    def _tasks(self, stage: Tasks) -> Lines:
        lines: Lines = []
        steps = {node.name: node for node in stage.nodes if isinstance(node, ir.Step)}
        targets, started = [], []
        for node in stage.nodes:
            body = [
                f"await {stem_of(name)}_task"
                if step.has_run
                else f"{name} = await {stem_of(name)}_task"
                for name, step in steps.items()
                if name in node.needs and step is not node
            ]
            body += self.stages([node])
            name, returns = f"rule_{getattr(node, 'position', '')}", "None"
            if isinstance(node, ir.Step):
                name = node.name
                if self._is_wanted(node):
                    body, returns = _with_return(body, name), _declared(node)
            lines += suite(f"async def load_{stem_of(name)}() -> {returns}", body)
            lines.append(f"{stem_of(name)}_task = {ref('start')}(load_{stem_of(name)}())")
            is_given = isinstance(node, ir.Step) and self._is_wanted(node, stage.nodes)
            targets.append(name if is_given else "_")
            started.append(f"{stem_of(name)}_task")
        return [*lines, _gathered(targets, started)]


def _gathered(targets: list[str], started: list[str]) -> str:
    is_unused = set(targets) == {"_"}
    while len(started) > _AT_ONCE:
        groups = [slice(at, at + _AT_ONCE) for at in range(0, len(started), _AT_ONCE)]
        targets = ["_" if {*targets[g]} == {"_"} else _grouped("", targets[g]) for g in groups]
        started = [_grouped("together", started[group]) for group in groups]
    waiting = f"await {call('together', *started, spread=True)}"
    return waiting if is_unused else f"{', '.join(targets)} = {waiting}"


def _grouped(function: str, members: list[str]) -> str:
    return call(function, *members) if len(members) > 1 else members[0]
