"""Finds the inputs that end up in a spec's password field, by whatever route."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ..actions import model
from ..expr.secrets import Path
from ..expr.syntax import Template, parse, parse_loop, target_names
from ..text import nodes
from ..text.diagnostics import UserError
from ..text.frozen import frozen

_GIVE_AN_ITEM = ("first", "last", "one", "min", "max")
_GIVE_NO_CONTENT = ("len", "count", "any", "all", "bool")


@frozen(eq=False)
class _Source:
    """What a name stands for: the part of `value` at `within`."""

    value: object
    names: _Names
    within: Path = ()


@dataclass(eq=False)
class _Names:
    outer: _Names | None = None
    sources: dict[str, _Source] = field(default_factory=dict)

    def find(self, name: str, reader: object) -> _Source | None:
        """A step that mentions its own name means the one outside its block."""
        source = self.sources.get(name)
        if source and source.value is not reader:
            return source
        return self.outer.find(name, reader) if self.outer else None

    def looping(self, target: ast.expr, items: ast.expr) -> _Names:
        if isinstance(target, ast.Name):
            return _Names(self, {target.id: _Source(items, self, ("*",))})
        # `for key, value in map.items()` and `for n, item in enumerate(list)`: the last is the item.
        last = getattr(target, "elts", [target])[-1]
        is_zip = getattr(getattr(items, "func", None), "id", None) == "zip"
        names = target_names(target if is_zip else last)
        return _Names(self, {name: _Source(items, self, ("*",)) for name in names})

    def in_loop_of(self, section: object) -> _Names:
        with suppress(UserError):
            if loop := getattr(section, "for_", None):
                return self.looping(*parse_loop(loop))
        return self

    def with_steps(self, steps: Mapping[nodes.Word, model.Step] | None) -> _Names:
        inner = _Names(self)
        inner.sources = {str(name): _Source(step, inner) for name, step in (steps or {}).items()}
        return inner


class _Tracer:
    def __init__(
        self, flows: Mapping[nodes.Word, model.Flow], sent: Mapping[nodes.Scalar, list[Path]]
    ) -> None:
        self._flows, self._sent = flows, sent
        self._seen: set[tuple[_Source, Path]] = set()
        self._steps: list[model.Step] = []
        self.found: set[Path] = set()

    def visit(self, section: model.Section, names: _Names) -> None:
        """Trace each password that is sent in this section, or in a flow that it uses."""
        names = names.in_loop_of(section)
        if isinstance(section, model.Call):
            for node in _scalars([*section.with_.values(), section.body]):
                for path in self._sent.get(node, ()):
                    self._trace(node, path, names)
        if isinstance(section, model.Step) and section.use in self._flows:
            assert section.use
            self.visit(self._flows[section.use], self._arguments(section, names))
        if isinstance(section, model.Rows) and section.from_:
            names = _Names(names, {section.as_ or "row": _Source(section.from_, names, ("*",))})
        names = names.with_steps(getattr(section, "steps", None))
        names = names.with_steps(getattr(section, "after", None))
        for member in vars(section).values():
            for inner in member.values() if isinstance(member, dict) else [member]:
                if isinstance(inner, model.Call):
                    self.visit(inner, names)

    def _arguments(self, step: model.Step, names: _Names) -> _Names:
        return _Names(None, {str(key): _Source(node, names) for key, node in step.with_.items()})

    def _trace(self, value: object, path: Path, names: _Names) -> None:
        """Note the inputs from which the part of `value` at `path` is made."""
        match value:
            case nodes.Scalar(nodes.Word() as word):
                with suppress(UserError):
                    self._trace(parse(word), path, names)
            case nodes.Mapping(entries):
                for key, item in entries.items():
                    if not path or path[0] in ("*", key):
                        self._trace(item, path[1:], names)
            case nodes.Sequence(items):
                for item in items:
                    self._trace(item, path[1:], names)
            case model.Step():
                self._steps.append(value)
                self._trace_step(value, path[1:] if value.for_ else path, names.in_loop_of(value))
                self._steps.pop()
            case ast.Name("input"):
                self.found.add(path)
            case ast.Name(name):
                source = names.find(name, self._steps[-1] if self._steps else None)
                if source and (source, path) not in self._seen:
                    self._seen.add((source, path))
                    self._trace(source.value, (*source.within, *path), source.names)
            case ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
                for loop in value.generators:
                    names = names.looping(loop.target, loop.iter)
                made = value.value if isinstance(value, ast.DictComp) else value.elt
                self._trace(made, path[1:], names)
            case ast.expr():
                for operand, within in _operands(value, path):
                    self._trace(operand, within, names)

    def _trace_step(self, step: model.Step, path: Path, names: _Names) -> None:
        if step.use and (flow := self._flows.get(step.use)):
            self._trace(flow.returns, path, self._arguments(step, names).with_steps(flow.steps))
        elif step.python:
            for argument in step.with_.values():
                self._trace(argument, (), names)
        elif step.pick:
            self._trace(step.from_, ("*", *path), names)
        elif not step.call:
            self._trace(step.value or step.returns, path, names.with_steps(step.steps))


def _operands(node: ast.expr, path: Path) -> list[tuple[ast.expr, Path]]:
    """The values that pass into this one. A test or an index only chooses among them."""
    match node:
        case ast.Attribute(value, key) | ast.Subscript(value, ast.Constant(str(key))):
            return [(value, (key, *path))]
        case ast.Subscript(value, index):
            return [(value, path if isinstance(index, ast.Slice) else ("*", *path))]
        case ast.Dict(keys, values):
            return [
                (value, path[1:])
                for name, value in zip(keys, values, strict=True)
                if not path or path[0] in ("*", getattr(name, "value", None))
            ]
        case ast.List(values) | ast.Tuple(values):
            return [(value, path[1:]) for value in values]
        case ast.IfExp(_, one, other) | ast.BinOp(one, _, other):
            return [(one, path), (other, path)]
        case ast.BoolOp(ast.And(), values):
            return [(values[-1], path)]
        case ast.BoolOp(_, values):
            return [(value, path) for value in values]
        case Template():
            return [(hole, ()) for hole in node.holes]
        case ast.Call(ast.Attribute(owner, "get"), [key, *defaults]):
            return [(ast.Subscript(owner, key), path), *((value, path) for value in defaults)]
        case ast.Call(ast.Attribute(owner, method)):
            return [(owner, path if method in ("values", "items") else ())]
        case ast.Call(ast.Name(name), values) if name not in _GIVE_NO_CONTENT:
            is_item = name in _GIVE_AN_ITEM and len(values) == 1
            return [(value, ("*", *path) if is_item else path) for value in values]
    return []


def _scalars(values: list[nodes.Node | None]) -> Iterator[nodes.Scalar]:
    for node in values:
        if isinstance(node, nodes.Scalar):
            yield node
        elif node:
            members = node.items if isinstance(node, nodes.Sequence) else node.entries.values()
            yield from _scalars([*members])


def password_inputs(
    action: model.AnyAction,
    flows: Mapping[nodes.Word, model.Flow],
    sent: Mapping[nodes.Scalar, list[Path]],
) -> set[Path]:
    """`sent` has the arguments that fill a password field, and where in each that field is."""
    tracer = _Tracer(flows, sent)
    if sent:
        tracer.visit(action, _Names())
    return tracer.found


def marked(schema: dict[str, Any], path: Path) -> dict[str, Any]:
    """An input's schema with the part at `path` secret, unless the author has said either way."""
    if "secret" in schema or schema.get("format") == "password":
        return schema
    if schema.get("type") == "array":
        return schema | {"items": marked(schema.get("items", {}), path[1:])}
    properties = schema.get("properties", {})
    if chosen := [key for key in properties if not path or path[0] in ("*", key)]:
        changed = {key: marked(properties[key], path[1:]) for key in chosen}
        return schema | {"properties": properties | changed}
    others = schema.get("additionalProperties", True)
    if isinstance(others, dict):
        return schema | {"additionalProperties": marked(others, path[1:])}
    # An object that does not list its fields is secret as a whole.
    may_hold_it = not path or (others and schema.get("type", "object") == "object")
    return schema | {"secret": True} if may_hold_it and not properties else schema
