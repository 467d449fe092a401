"""Finds the `stop` rules that `rules: collect` turns into messages, and so into no barrier."""

from __future__ import annotations

from collections.abc import Mapping

from ..actions import model
from ..resolve.mentions import loop_variables, mentions
from ..text import nodes
from .context import Context

_DENIALS = ("FORBIDDEN", "NOT_FOUND")
_CALLER = frozenset({"caller"})
_MOVE_IT = (
    "move its test to a step that has the rule, which still refuses: "
    "`allowed: {value: = TEST, require: [{that: = allowed, stop: true, else: ...}]}`"
)

Steps = Mapping[nodes.Word, model.Step]
# The names whose values are worked out from who the caller is.
OfCaller = frozenset[str]


class CollectedStops:
    """One that may guard access is an error, and any other a warning."""

    def __init__(self, context: Context) -> None:
        self._flows = context.file.flows
        self._diagnostics = context.diagnostics
        self._within: dict[tuple[str, OfCaller], OfCaller] = {}

    def check(self, action: model.AnyAction) -> None:
        known = self._follow(action.steps, _CALLER)
        if isinstance(action, model.ListAction):
            self._follow(action.rows.steps, known)
        elif isinstance(action, model.ChangingAction):
            self._follow(action.after, known)

    def _follow(self, steps: Steps, known: OfCaller) -> OfCaller:
        """Steps are written in any order, so this goes on until it finds no more."""
        while found := {n for n, s in steps.items() if self._is_of_caller(s, known)} - known:
            known |= found
        return known

    def _is_of_caller(self, step: model.Step, known: OfCaller) -> bool:
        """A reply is not, even if its request names the caller: most rules on it are no check of access."""
        if step.for_ and mentions(step) & known:
            known |= loop_variables(step)
        if step.use in self._flows:
            return self._use(step, known)
        if step.steps:
            return bool(mentions(step.returns) & self._follow(step.steps, known))
        return bool(
            not step.call and mentions([step.value, step.pick, step.from_, step.with_]) & known
        )

    def _use(self, step: model.Step, known: OfCaller) -> bool:
        assert step.use
        flow = self._flows[step.use]
        given = _CALLER.union(key for key, value in step.with_.items() if mentions(value) & known)
        if (step.use, given) not in self._within:
            # Set first, in case the flow uses itself.
            self._within[step.use, given] = given
            self._within[step.use, given] = self._follow(flow.steps, given)
        within = self._within[step.use, given]
        if step.rules == "collect":
            self._judge(step, [rule for rule in flow.require if rule.stop], within)
        return bool(mentions(flow.returns) & within)

    def _judge(self, step: model.Step, stops: list[model.Rule], of_caller: OfCaller) -> None:
        guards = [r for r in stops if r.code in _DENIALS or mentions(r.that) & of_caller]
        for rule in guards:
            message = f"`rules: collect` would let a caller past this `stop` rule of `{step.use}`"
            self._diagnostics.error("collected-access-rule", message, rule.span, _MOVE_IT)
        if stops and not guards:
            message = (
                f"the `stop` rules of `{step.use}` refuse nobody here, since they are collected"
            )
            fix = f"if one checks access, {_MOVE_IT}"
            self._diagnostics.warn("collected-stop", message, step.at("rules"), fix)
