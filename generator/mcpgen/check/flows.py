"""Compiles a flow to a function, once for each way in which it is used.

A function's name must not depend on which actions exist. So the `flows` module holds only those
that take the usual types, named by their way of use. Any other is private to its caller.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace

from .. import ir, resolve
from ..actions import model
from ..expr import build, values
from ..expr.absence import Expr
from ..expr.collections import object_value, seal
from ..expr.names import Names, PrefixedNames, pascal
from ..expr.scope import Scope, Symbol
from ..expr.types import FLOWS, FREE_TEXT, NONE, Type, list_of
from ..ir.likeness import structure_of
from ..resolve.mentions import flows_reached, loop_variables, sections
from ..text import nodes
from ..text.diagnostics import Diagnostics, UserError
from ..text.frozen import frozen
from ..text.words import snake
from .context import Context, Function, Home, function_of
from .flow_arguments import flow_arguments, is_usual, widened
from .steps import check_block, check_name

# From the strictest way of use, each with the suffix that it gets if its code differs.
_WAYS = {
    "": resolve.Way(acting=True, writing=True),
    "_to_check": resolve.Way(acting=True),
    "_to_read": resolve.Way(),
    "_to_show": resolve.Way(passing=True),
}
_COLLECTING = ("", "_collected")


@frozen
class _Compiled:
    flow: ir.Flow
    function: Function
    home: Home
    # Reported only if an action uses the flow in this way.
    diagnostics: Diagnostics


class FlowCompiler:
    def __init__(self, context: Context) -> None:
        self._context = context
        names = Names.for_module(*context.api_modules)
        stems = {
            name: names.fresh(snake(name) + "_flow" * _is_shadowed(context, name))
            for name in context.file.flows
        }
        self._names = {
            (name, collecting + way): names.fresh(stem.rstrip("_") + collecting + way)
            if collecting + way
            else stem
            for name, stem in stems.items()
            for collecting in _COLLECTING
            for way in _WAYS
        }
        self._shared: dict[tuple[str, str], _Compiled] = {}
        self._private: dict[Hashable, _Compiled] = {}
        # Those of every function that was compiled, whether or not it is used.
        self.calls: set[ir.Call] = set()

    def homes_of(self, flows: set[ir.Flow]) -> Iterator[Home]:
        return iter(dict.fromkeys(c.home for c in self._shared.values() if c.flow in flows))

    def use(self, step: resolve.Step, scope: Scope) -> ir.Use:
        context, name = self._context, step.syntax.use
        assert name is not None
        if name not in context.file.flows:
            raise context.unknown("flows", name, context.file.flows)
        if not isinstance(step.inner, resolve.Flow):
            raise UserError
        arguments = flow_arguments(context, name, step.syntax, scope)
        takes = {key: widened(value.type) for key, value in arguments.items()}
        way = step.way
        if way.part is None and all(is_usual(context, name, *entry) for entry in takes.items()):
            rung = 0 if way.writing else 3 if way.passing else 1 if way.acting else 2
            compiled = self._shared_flow(name, takes, way.collects, rung)
        else:
            compiled = self._private_flow(step.inner, takes)
        flow, caller = compiled.flow, function_of(scope)
        context.diagnostics.add(*compiled.diagnostics)
        caller.include(compiled.function)
        caller.flows[flow] = None
        if flow.type.kind == "unknown":
            raise UserError
        is_local = flow.module == caller.module
        called = build.name(flow.function) if is_local else build.attribute(FLOWS, flow.function)
        codes = {flow.parameters[key]: value.code for key, value in arguments.items()}
        return ir.Use(flow, called, codes, collect=way.collects)

    def _shared_flow(
        self, name: nodes.Word, takes: dict[str, Type], collects: bool, rung: int
    ) -> _Compiled:
        """The function for this way, or the next stricter one if that has the same code."""
        suffix, way = list(_WAYS.items())[rung]
        key = name, _COLLECTING[collects] + suffix
        if key not in self._shared:
            resolved = self._context.resolver.flow(name, replace(way, collects=collects))
            assert resolved
            found = self._at_home(resolved, takes, self._names[key])
            if rung and not found.diagnostics.error_count:
                stricter = self._shared_flow(name, takes, collects, rung - 1)
                if not stricter.diagnostics.error_count:
                    renamed = self._at_home(resolved, takes, stricter.flow.function)
                    if structure_of(renamed.flow) == structure_of(stricter.flow):
                        found = replace(stricter, diagnostics=found.diagnostics)
            self._shared[key] = found
        return self._shared[key]

    def _at_home(self, flow: resolve.Flow, takes: dict[str, Type], function: str) -> _Compiled:
        context, prefixes = self._context, map(pascal, self._names.values())
        classes = PrefixedNames(pascal(function), pascal(flow.name), prefixes, context.class_names)
        with context.at(Home(FLOWS, classes, suffix=f"_for_{function}")):
            return self._compile(flow, takes, function)

    def _private_flow(self, flow: resolve.Flow, takes: dict[str, Type]) -> _Compiled:
        home = self._context.home
        key = home, flow, tuple(takes.items())
        if key not in self._private:
            wanted = snake(flow.name) + ("_stops" if flow.way.part else "") + home.suffix
            self._private[key] = self._compile(flow, takes, "_" + home.functions.fresh(wanted))
        return self._private[key]

    def _compile(self, resolved: resolve.Flow, takes: dict[str, Type], function: str) -> _Compiled:
        context, syntax, way = self._context, resolved.syntax, resolved.way
        with context.reporting_to(Diagnostics()) as diagnostics:
            scope = context.scope(context.home.module)
            scope = scope.but(acting=way.acting, writing=way.writing, hint=resolved.name)
            for key in (*syntax.takes, *syntax.steps):
                with diagnostics.recovering():
                    check_name(key, syntax.takes if key in syntax.steps else ())
            parameters = {key: scope.names.variable(key) for key in takes}
            symbols = {key: Symbol(build.name(parameters[key]), takes[key]) for key in takes}
            checked = check_block(context, resolved.body, scope.with_symbols(symbols))
            collects = way.collects and (way.part is None or way.part.fields != frozenset())
            ending = checked.after(with_rules=not collects).but(passing=way.passing)
            result = _result(resolved, ending, collects)
        flow = ir.Flow(
            name=str(resolved.name),
            function=function,
            parameters=parameters,
            takes={parameters[key]: type for key, type in takes.items()},
            body=checked.block(resolved.body.returns, result),
            type=seal(result.type),
            collects=collects,
            module=context.home.module,
        )
        self.calls.update(function_of(scope).calls)
        return _Compiled(flow, function_of(scope), context.home, diagnostics)


def warn_of_unused_flows(context: Context) -> None:
    file = context.file
    used = flows_reached(file.actions, file.flows)
    for name in file.flows:
        if name not in used and not file.dropped:
            message = f"no action uses the flow `{name}`, so it is not checked"
            context.diagnostics.warn("unused-flow", message, name.span, "use it, or remove it")


def _is_shadowed(context: Context, name: str) -> bool:
    """Whether a variable in some flow could hide this flow's function."""
    for flow in context.file.flows.values():
        parts = list(sections(flow))
        if any(isinstance(part, model.Step) and part.use == name for part in parts):
            local: list[str] = [
                *flow.takes,
                *(n for part in parts for n in getattr(part, "steps", None) or ()),
            ]
            local += [name for part in parts for name in loop_variables(part)]
            if snake(name) in map(snake, local):
                return True
    return False


def _result(flow: resolve.Flow, scope: Scope, collects: bool) -> Expr:
    name, syntax, returns = flow.name, flow.syntax, flow.body.returns
    if not collects:
        return values.result_field(returns, scope) if returns else Expr(build.constant(None), NONE)
    fields = values.result_fields(returns, scope) if isinstance(returns, nodes.Mapping) else {}
    if not syntax.require or "failed" in fields or (returns and not fields):
        message = f"`{name}` is used with `rules: collect`, which adds `failed` to its fields"
        fix = (
            "let `returns` name fields other than `failed`"
            if syntax.require
            else "remove `rules: collect`, since the flow has no `require` of its own"
        )
        scope.unit.diagnostics.error("misplaced-key", message, syntax.at("returns"), fix)
        return values.FAULTY
    failed = Expr(build.attribute("rules", "failed"), list_of(FREE_TEXT))
    return object_value({**fields, "failed": (failed, syntax.span)}, scope)
