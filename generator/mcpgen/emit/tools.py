"""An action's module: its input, its result, one function, and the tool that serves it."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable

from .. import ir
from ..actions import model
from ..expr import build
from .blocks import definition, returning, statements
from .classes import input_class
from .code import Lines, annotation, api_call, call, loop_items, method, number, per_item, suite
from .literals import argument, keywords, literal, source


def input_of(action: ir.Action) -> Lines:
    return input_class("Input(ToolInput)", ((field, []) for field in action.inputs))


def tool_function(action: ir.Action) -> Lines:
    result = action.result.name if action.result else ""
    if action.rows:
        returns, body = f"Page[{action.rows.row.name}]", _list(action, action.rows)
    elif action.change:
        returns, body = f"Plan[{result}]", _plan(action, action.change, result)
    else:
        returns, body = result, returning(action.body)
    return suite(f"async def {action.function}(ctx: Context, input: Input) -> {returns}", body)


def _list(action: ir.Action, rows: ir.Rows) -> Lines:
    dropping: Lines = []
    if rows.keep_after_steps:
        dropping = suite(f"if {source(build.negated(rows.keep_after_steps))}", ["return None"])
    body, returns = returning(rows.body, dropping), rows.row.name + " | None" * bool(dropping)
    header = (
        f"{definition(rows.body)} make_row({rows.variable}: {annotation(rows.item)}) -> {returns}"
    )
    items = source(api_call(rows.source) if isinstance(rows.source, ir.Call) else rows.source.code)
    if rows.field:
        items = f"(await {items}).{rows.field}"
    options = [f"keep={source(rows.keep)}"] if rows.keep else []
    options += [f"limit={rows.limit}", *([f"empty={argument(rows.empty)}"] if rows.empty else [])]
    page = "await " + call("page_of", "ctx", items, "make_row", *options)
    ending = [f"return {page}"]
    if action.body.result:
        ending = [f"page = {page}", f"return page.beside({source(action.body.result)})"]
    return [*statements(action.body), *suite(header, body), *ending]


def _plan(action: ir.Action, change: ir.Change, result: str) -> Lines:
    stated = {
        key: getattr(change, key)
        for key in ("subjects", "summary", "preview", "unchanged", "approver")
    }
    options = [f"{key}={argument(code)}" for key, code in stated.items() if code]
    lines = [
        *statements(action.body),
        "",
        f"plan = {call(f'Plan[{result}]', *options, spread=True)}",
    ]
    for write in change.writes:
        lines += _write(write)
    lines += suite(f"async def make_result() -> {result}", returning(change.after))
    return [*lines, "return plan.returning(make_result)"]


def _write(write: ir.Write) -> Lines:
    handle = build.name("write" if write.loop else write.name)
    declared = method(
        build.name("plan"),
        "write",
        build.constant(write.label),
        api_call(write.call),
        item=write.item,
        absolute=None if write.absolute is None else build.constant(write.absolute),
        keep_going=build.constant(True) if write.keep_going else None,
    )
    more = [
        method(
            handle,
            "expect",
            e.holds,
            e.message,
            code=build.constant(e.code) if e.code else None,
            next=e.next,
        )
        for e in write.expect
    ]
    if write.undo:
        more.append(method(handle, "undo", api_call(write.undo)))
    if write.if_unsure:
        more.append(
            method(handle, "if_unsure", api_call(write.if_unsure[0]), done=write.if_unsure[1])
        )
    type = f"Write[{annotation(write.call.type)}]"
    lines = [f"{handle.id} = {source(declared)}", *map(source, more)]
    unset = f"{write.name}: {type} | None = None"
    if loop := write.loop:
        unset = f"{write.name}: list[{type}] = []"
        lines = [*lines, "return write"] if more else [f"return {source(declared)}"]
        lines = per_item(loop, f"def {write.name}_for", type, lines)
        every = call("for_each", f"{write.name}_for", source(loop_items(loop)))
        lines.append(f"{write.name} = {every}" if write.is_read else every)
    elif not write.is_read and not more:
        lines = [source(declared)]
    if write.when:
        return [*[unset] * write.is_read, *suite(f"if {source(write.when)}", lines)]
    return lines


def tool_constant(action: ir.Action, behaviour: Iterable[Lines]) -> Lines:
    """`behaviour` is all the code that the action runs, for telling whether a plan is stale."""
    syntax = action.syntax
    keys = ("plan_name", "apply_name") if action.kind == "plan" else ("name",)
    options = keywords(dict(zip(keys, action.tools, strict=True)))
    options += keywords({"title": syntax.title, "description": syntax.description})
    options.append("input=Input")
    if action.rows:
        options.append(f"row={action.rows.row.name}")
    if action.result:
        options.append(f"{'beside' if action.rows else 'result'}={action.result.name}")
    groups = [list(group) for group in action.at_least_one]
    options += keywords(
        {"roles": syntax.roles, "at_least_one": groups, "max_bytes": syntax.max_bytes}
    )
    if action.links:
        options.append(
            f"links=[{', '.join(f'resources.{link.constant}' for link in action.links)}]"
        )
    if isinstance(syntax, model.PlanAction):
        second = syntax.approval.role if isinstance(syntax.approval, model.SecondApproval) else None
        options += keywords(
            {"approval": False if syntax.approval == "none" else None, "second_approver": second}
        )
        options += (
            [f"expires={source(number(syntax.expires.total_seconds()))}"] if syntax.expires else []
        )
    if isinstance(syntax, model.ChangingAction):
        options += [] if syntax.destructive else ["destructive=False"]
        decisive = [each for each in options if not each.startswith(("title=", "description="))]
        code = "\n".join([*(line for lines in behaviour for line in lines), *decisive])
        options.append(f"fingerprint={literal(hashlib.sha256(code.encode()).hexdigest()[:16])}")
    kind = {"list": "ListTool", "detail": "DetailTool", "plan": "PlanTools", "write": "WriteTool"}
    return [f"TOOL = {call(kind[action.kind], action.function, *options, spread=True)}"]


def flow_function(flow: ir.Flow) -> Lines:
    parameters = [f"{name}: {annotation(type)}" for name, type in flow.takes.items()]
    parameters += ["collect: bool = False"] * flow.collects
    signature = call(flow.function, "ctx: Context", *(["*", *parameters] if parameters else []))
    header = f"{definition(flow.body)} {signature} -> {annotation(flow.type)}"
    return suite(header, returning(flow.body, collects=flow.collects))
