"""A program as its reviewers see it: what each tool takes, gives, calls and enforces."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from typing import Any, TypeVar

from . import ir
from .actions import model
from .diagnostics import Span
from .expr.types import ShapeField, Type
from .nodes import Node, Scalar, plain
from .runtime.values import encode_json

T = TypeVar("T")


@dataclass(frozen=True)
class Coverage:
    """Request ids: those that actions serve (with their tools), those left out, and the rest."""

    served: dict[str, list[str]]
    left_out: list[str]
    unclaimed: list[str]


@dataclass(frozen=True)
class Rule:
    test: str
    message: str
    # Where it applies, if not once to the action itself.
    scope: str


@dataclass(frozen=True)
class Summary:
    """One action in words. Each text may hold anything that a user or a spec wrote."""

    action: ir.Action
    who: str
    effect: str
    # Name, type and description.
    inputs: list[tuple[str, str, str]]
    returns: list[str]
    rules: list[Rule]
    # Id and the asker's words.
    requests: list[tuple[str, str]]


def coverage(program: ir.Program) -> Coverage:
    tools: dict[str, list[str]] = {}
    for action in program.actions:
        for id in action.syntax.requests:
            tools.setdefault(id, []).extend(action.tools)
    requests = program.syntax.requests
    rest = [id for id in requests if id not in tools]
    return Coverage(
        {id: tools[id] for id in requests if id in tools},
        [id for id in rest if requests[id].left_out],
        [id for id in rest if not requests[id].left_out],
    )


def summarise(program: ir.Program, action: ir.Action) -> Summary:
    syntax = action.syntax
    return Summary(
        action,
        who=_who(syntax.roles),
        effect=_effect(syntax),
        inputs=[(i.name, _input_type(i), i.schema.get("description", "")) for i in action.inputs],
        returns=[name for name, _ in result_fields(action)],
        rules=list(_rules(program, action)),
        requests=[(id, r.ask) for id in syntax.requests if (r := program.syntax.requests.get(id))],
    )


def resource_rows(program: ir.Program) -> list[tuple[str, str, str]]:
    """Each resource's address, who may read it, and where its content comes from."""

    def origin(content: object) -> str:
        operation = content.endpoint.operation if isinstance(content, ir.Call) else None
        return f"{operation.method} {operation.path}" if operation else "a file"

    return [(r.syntax.uri, _who(r.syntax.roles), origin(r.content)) for r in program.resources]


def _who(roles: Sequence[str] | None) -> str:
    return ", ".join(roles) if roles else "anyone who can reach the server"


def actions_at(span: Span | None, program: ir.Program) -> list[ir.Action]:
    """The action that is written at this place, or those that use the flow that is."""

    def holds(section: model.Section) -> bool:
        outer = section.span
        return bool(
            span and span.source.path == outer.source.path and outer.start <= span.start < outer.end
        )

    flows = {name for name, flow in program.syntax.flows.items() if holds(flow)}
    return [a for a in program.actions if holds(a.syntax) or any(f.name in flows for f in a.flows)]


def result_fields(action: ir.Action) -> list[tuple[str, ShapeField]]:
    """The fields of a row, then those of the result itself."""
    shapes = (action.rows and action.rows.row, action.result)
    return [field for shape in shapes if shape for field in shape.fields.items()]


def json_size(value: Any) -> int:
    return len(encode_json(value))


def parts(root: object, kind: type[T]) -> Iterator[T]:
    """Everything of one class within a piece of syntax or of the IR. Flows are not entered."""
    if isinstance(root, kind):
        yield root
    inner: Any = ()
    if isinstance(root, dict):
        inner = root.values()
    elif isinstance(root, list | tuple):
        inner = root
    elif isinstance(root, model.Section) or (is_dataclass(root) and _is_ir(root)):
        inner = (getattr(root, field.name) for field in fields(root))
    for part in inner:
        yield from parts(part, kind)


def calls_in(root: object) -> Iterator[ir.Call]:
    """The calls in a piece of the IR, and in the flows that it uses."""
    pending = [root]
    for part in pending:
        yield from parts(part, ir.Call)
        flows = dict.fromkeys(use.flow.body for use in parts(part, ir.Use))
        pending += [body for body in flows if body not in pending]


def _is_ir(value: object) -> bool:
    return type(value).__module__ == ir.__name__ and not isinstance(value, ir.Flow | ir.Endpoint)


def written(node: Node) -> str:
    """A value as its author wrote it, less the `=` of an expression."""
    value = plain(node)
    text = (
        value
        if isinstance(node, Scalar) and isinstance(value, str)
        else encode_json(value).decode()
    )
    return " ".join(text.removeprefix("=").split())


def innermost(type: Type) -> Type:
    return innermost(type.item) if type.kind == "list" else type


def _effect(syntax: model.AnyAction) -> str:
    if not isinstance(syntax, model.ChangingAction):
        return "Only reads."
    change = "Makes a destructive change" if syntax.destructive else "Makes a change"
    approval = syntax.approval if isinstance(syntax, model.PlanAction) else "none"
    if not isinstance(approval, model.SecondApproval):
        return f"{change} {'with no approval' if approval == 'none' else 'once the user approves'}."
    second = f"a second person with the role {approval.role} approves"
    if approval.when is None:
        return f"{change} once {second}."
    return f"{change} once the user approves, or, when {written(approval.when)}, once {second}."


def _input_type(input: ir.Input) -> str:
    schema = input.schema
    kind = f"one of {', '.join(map(str, schema['enum']))}" if "enum" in schema else str(input.type)
    if "default" in schema:
        return f"{kind}; default {encode_json(schema['default']).decode()}"
    return kind if input.required else f"{kind}; optional"


def _rules(program: ir.Program, action: ir.Action) -> Iterator[Rule]:
    used = {flow.name for flow in action.flows}
    flows = {name: flow for name, flow in program.syntax.flows.items() if name in used}
    holders: list[model.Section] = [*flows.values(), action.syntax]

    @cache
    def scope_of(holder: model.Section) -> list[str]:
        """A flow's rules hold only where the flow is used."""
        name = next((name for name, flow in flows.items() if flow is holder), None)
        if name is None:
            return []
        uses = [
            [*scope_of(user)[1:], *conditions, *["its failures are collected"] * bool(step.rules)]
            for user in holders
            for step, conditions in _conditions(user, model.Step).items()
            if step.use == name
        ]
        either = ", or ".join(dict.fromkeys("; ".join(use) for use in uses))
        return [f"in {name}", either] if all(uses) else [f"in {name}"]

    for holder in holders:
        for rule, conditions in _conditions(holder, model.Rule).items():
            scope = "; ".join([*scope_of(holder), *conditions])
            yield Rule(written(rule.that), written(rule.else_), scope)


def _conditions(holder: model.Section, kind: type[T]) -> dict[T, list[str]]:
    """For each part of one kind, what it takes for that part to be reached."""
    found: dict[T, list[str]] = {part: [] for part in parts(holder, kind)}
    for part in parts([getattr(holder, key, None) for key in ("writes", "after")], kind):
        found[part].append("after the write")
    for owner in parts(holder, model.Section):
        loop, when = getattr(owner, "for_", None), getattr(owner, "when", None)
        for part in parts(owner, kind) if loop or when else ():
            found[part] += [f"for {loop}"] if loop else []
            found[part] += [f"when {written(when)}"] if when else []
    return found
