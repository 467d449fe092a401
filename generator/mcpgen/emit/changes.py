"""The body of a `plan` or `write` action's function, and the options of its tools."""

from __future__ import annotations

import ast

from .. import ir
from ..expr import build
from ..expr.names import stem_of
from .blocks import returning, statements
from .code import Lines, annotation, api_call, call, loop_items, method, number, per_item, suite
from .literals import argument, keywords, source
from .uses import ref


def change_body(action: ir.Action, change: ir.Change, result: str) -> Lines:
    stated = {
        key: getattr(change, key)
        for key in ("subjects", "summary", "preview", "unchanged", "approver")
    }
    options = [f"{key}={argument(code)}" for key, code in stated.items() if code]
    plan = f"{ref('Plan')}[{result}]"
    lines = [
        *statements(action.body),
        "",
        f"plan = {call(plan, *options, spread=True)}",
    ]
    for write in change.writes:
        lines += _write(write)
    if change.partial_results:
        fields = {key: build.function("", code) for key, code in change.partial_results.items()}
        lines.append(source(method(build.name("plan"), "if_part_way", build.mapping(fields))))
    lines += suite(f"async def make_result() -> {result}", returning(change.after))
    return [*lines, "return plan.returning(make_result)"]


def _write(write: ir.Write) -> Lines:
    handle = build.name("write" if write.loop else write.name)
    declared = method(
        build.name("plan"),
        "write",
        build.constant(write.label),
        api_call(write.call),
        say=write.say,
        summary=None if write.say else build.constant(write.summary),
        item=write.item,
        absolute=None if write.absolute is None else build.constant(write.absolute),
        keep_going=build.constant(True) if write.keep_going else None,
        trusts_key=_unless(write.trusts_key),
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
        summary = build.constant(write.undo_summary)
        trusts_key = _unless(write.undo_trusts_key)
        more.append(
            method(handle, "undo", api_call(write.undo), summary=summary, trusts_key=trusts_key)
        )
    if write.if_unsure:
        more.append(
            method(handle, "if_unsure", api_call(write.if_unsure[0]), done=write.if_unsure[1])
        )
    type = f"{ref('Write')}[{annotation(write.call.type)}]"
    lines = [f"{handle.id} = {source(declared)}", *map(source, more)]
    unset = f"{write.name}: {type} | None = None"
    if loop := write.loop:
        unset = f"{write.name}: list[{type}] = []"
        lines = [*lines, "return write"] if more else [f"return {source(declared)}"]
        lines = per_item(loop, f"def {stem_of(write.name)}_for", type, lines)
        every = call("for_each", f"{stem_of(write.name)}_for", source(loop_items(loop)))
        lines.append(f"{write.name} = {every}" if write.is_read else every)
    elif not write.is_read and not more:
        lines = [source(declared)]
    if write.when:
        return [*[unset] * write.is_read, *suite(f"if {source(write.when)}", lines)]
    return lines


def _unless(is_default: bool) -> ast.expr | None:
    return None if is_default else build.constant(False)


def change_options(action: ir.Action, change: ir.Change) -> list[str]:
    is_unapproved = action.kind == "plan" and not change.needs_approval
    options = keywords(
        {"approval": False if is_unapproved else None, "second_approver": change.second_approver}
    )
    options += [f"expires={source(number(change.expires))}"] if change.expires else []
    options += [] if change.destructive else ["destructive=False"]
    modules = dict.fromkeys(endpoint.module for endpoint in action.writes)
    options.append(f"apis={source(build.sequence(build.attribute(m, 'API') for m in modules))}")
    if change.accounts:
        reads = (build.call("Account", api_call(each.read), each.id) for each in change.accounts)
        options.append(f"accounts={source(build.function('ctx', build.sequence(reads)))}")
    if action.settings:
        options.append(f"settings={ref('settings')}")
        options += keywords({"settings_in_use": list(action.settings)})
    return options + keywords({"wording": change.wording})
