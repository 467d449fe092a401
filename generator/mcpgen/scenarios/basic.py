"""The test for a tool that no scenario calls: as strict as sample data allows."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from .. import ir
from ..expr.types import ShapeType
from ..ir.requests import Line
from ..ir.walk import parts
from ..runtime.language.validation import Checker
from .harness.matching import settled
from .samples import sample_argument
from .usage import code_of, pieces_of

# Functions that accept any sample data. With any other, a sound action may still refuse it.
_ACCEPT_ANYTHING = frozenset(
    {"clip", "join", "len", "first", "last", "quote", "str", "format", "text_of", "total_of"}
    | {"given", "given_only", "need", "not_blank", "iso", "later"}
)


def argument_faults(action: ir.Action, arguments: Mapping[str, Any]) -> list[str]:
    """What the server would say is wrong with these arguments."""
    schema = {
        "type": "object",
        "properties": {input.name: input.schema for input in action.inputs},
        "required": [input.name for input in action.inputs if input.required],
    }
    _, faults = Checker(schema).check(settled(dict(arguments), datetime.now(UTC)))
    groups = action.at_least_one
    if groups and not any(arguments.keys() >= set(group) for group in groups):
        faults.append(f"It needs {' or '.join(' with '.join(group) for group in groups)}.")
    return faults


def basic_test(action: ir.Action, names: Mapping[tuple[str, str], str]) -> Line:
    tool = action.tools[0]
    needed = action.at_least_one[0] if action.at_least_one else ()
    arguments = {
        i.name: sample_argument(i.schema, i.name)
        for i in action.inputs
        if i.required or i.name in needed
    }
    if argument_faults(action, arguments):
        # No valid sample could be made, as for a pattern with lookaheads.
        return Line("try_out", (tool, {}), {"may_refuse": True})

    def name(call: ir.Call) -> str:
        return names[call.endpoint.api, call.endpoint.operation.id]

    may_refuse = _may_refuse(action)
    reads = list(_certain_calls(action.body))
    returns = _certain_fields(action.result)
    if action.rows:
        reads += [action.rows.source] if isinstance(action.rows.source, ir.Call) else []
        # A list from anywhere else may be empty.
        if isinstance(action.rows.source, ir.Call) or isinstance(
            action.rows.source.code, ast.Attribute
        ):
            returns += [f"items.{key}" for key in _certain_fields(action.rows.row)]
    options: dict[str, Any] = {
        "apply": action.tools[1] if action.kind == "plan" else None,
        "reads": list(dict.fromkeys(name(read) for read in reads if not read.alternatives)),
        "returns": [] if may_refuse else returns,
        "may_refuse": may_refuse,
    }
    options = {key: value for key, value in options.items() if value}
    if action.change:
        writes = action.change.writes
        varies = any(write.when or write.loop or write.call.alternatives for write in writes)
        options["writes"] = None if varies else [name(write.call) for write in writes]
    return Line("try_out", (tool, arguments), options)


def _certain_calls(block: ir.Block) -> Iterator[ir.Call]:
    for step in block.steps:
        if step.when or step.loop or step.survivors:
            continue
        if isinstance(step.work, ir.Call):
            yield step.work
        elif isinstance(step.work, ir.Use | ir.Block):
            yield from _certain_calls(
                step.work.flow.body if isinstance(step.work, ir.Use) else step.work
            )


def _certain_fields(shape: ShapeType | None) -> list[str]:
    fields = shape.fields if shape else {}
    return [
        key
        for key, field in fields.items()
        if not field.type.omitted and field.type.kind not in ("any", "null")
    ]


def _depends_on_data(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name(name)):
            # A capital starts the name of a class that the action builds.
            return name not in _ACCEPT_ANYTHING and not name[0].isupper()
        case ast.Call() | ast.Subscript() | ast.Div() | ast.Compare(ops=[ast.Eq() | ast.NotEq()]):
            return True
        case ast.IfExp(test=ast.Compare(ops=[ast.Is() | ast.IsNot()])):
            return False
        case (
            ast.IfExp() | ast.comprehension(ifs=[_, *_]) | ast.Attribute(attr="caller" | "headers")
        ):
            return True
    return False


def _condition_of(part: object) -> object:
    if isinstance(part, (ir.Step, ir.Write)):
        return part.when
    if isinstance(part, ir.Loop):
        return part.condition
    return isinstance(part, (ir.Rule, ir.Expectation, ir.Poll))


def _may_refuse(action: ir.Action) -> bool:
    """Whether the action could be sound and still refuse sample data, or leave fields out."""
    pieces, rows, change = pieces_of(action), action.rows, action.change
    conditions = [
        *map(_condition_of, parts(pieces, object)),
        rows and (rows.keep or rows.keep_after_steps),
        change and change.second_approver,
    ]
    if any(conditions) or any(map(_depends_on_data, code_of(action))):
        return True
    endpoints = (*action.reads, *action.writes)
    # A reply with no schema has no fields to fill, and a body with variants may need optional inputs.
    types = [*(field.type for _, field in action.fields_read), *(e.result for e in action.reads)]
    untyped = any(inner.kind in ("any", "map") for found in types for inner in found.walk())
    # A sample is no resource name such as projects/*/topics/*.
    patterned = any(p.segments_pattern for e in endpoints for p in e.parameters.values())
    return untyped or patterned or any(endpoint.variants for endpoint in endpoints)
