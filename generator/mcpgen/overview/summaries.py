"""What each tool takes, gives, calls and enforces, in words."""

from __future__ import annotations

from collections.abc import Sequence

from .. import ir
from ..ir.walk import result_fields
from ..runtime.language.values import encode_json
from ..runtime.tools.published import published
from ..spec import Operation
from ..text.frozen import frozen


@frozen
class Summary:
    """One action in words. Each text may hold anything that a user or a spec wrote."""

    action: ir.Action
    who: str
    effect: str
    # The operations that it writes with, and those that only undo an earlier write.
    changes: list[Operation]
    undos: list[Operation]
    # Name, type and description.
    inputs: list[tuple[str, str, str]]
    returns: list[str]
    rules: list[ir.WrittenRule]
    # Id and the asker's words.
    requests: list[tuple[str, str]]


def summarise(program: ir.Program, action: ir.Action) -> Summary:
    writes = action.change.writes if action.change else ()
    return Summary(
        action,
        who=_who(action.roles),
        effect=action.outline.effect,
        changes=list(dict.fromkeys(write.call.endpoint.operation for write in writes)),
        undos=list(dict.fromkeys(write.undo.endpoint.operation for write in writes if write.undo)),
        inputs=[
            *((i.name, _input_type(i), _input_description(i)) for i in action.inputs),
            *_explore_inputs(action),
        ],
        returns=[name for name, _ in result_fields(action)],
        rules=list(action.outline.rules),
        requests=[(id, r.ask) for id in action.requests if (r := program.requests.get(id))],
    )


def resource_rows(program: ir.Program) -> list[tuple[str, str, str]]:
    """Each resource's address, who may read it, and where its content comes from."""

    def origin(content: object) -> str:
        operation = content.endpoint.operation if isinstance(content, ir.Call) else None
        return f"{operation.method} {operation.path}" if operation else "a file"

    return [(r.uri, _who(r.roles), origin(r.content)) for r in program.resources]


def _explore_inputs(action: ir.Action) -> list[tuple[str, str, str]]:
    explore = action.rows.explore if action.rows else None
    if explore is None:
        return []
    sums = ", ".join(f"{name} by {unit}" if unit else name for name, unit in explore.sums.items())
    reach = f"Reads up to {explore.max:,} items."
    found = [
        ("where", "a list of tests", f"Filters the rows by the fields that they return. {reach}"),
        ("group_by", "a list of texts", "Counts the rows by one or two of those fields."),
        *([("sum", "a list of texts", f"Totals {sums}.")] if sums else []),
        ("order_by", "a text", "Orders the rows, or the groups."),
        ("fields", "a list of texts", "Which fields to return."),
        ("limit", "an integer", "How many items to return; 0 only counts."),
    ]
    return [(name, f"{kind}; optional", words) for name, kind, words in found]


def _who(roles: Sequence[str] | None) -> str:
    return ", ".join(roles) if roles else "anyone who can reach the server"


def _input_description(input: ir.Input) -> str:
    """With its limits, such as the largest amount. The type has the default and the choices."""
    limited = {key: value for key, value in input.schema.items() if key not in ("default", "enum")}
    return str(published(limited).get("description", ""))


def _input_type(input: ir.Input) -> str:
    schema = input.schema
    kind = f"one of {', '.join(map(str, schema['enum']))}" if "enum" in schema else str(input.type)
    if "default" in schema:
        return f"{kind}; default {encode_json(schema['default']).decode()}"
    return kind if input.required else f"{kind}; optional"
