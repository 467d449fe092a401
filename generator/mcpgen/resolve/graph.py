"""An action's steps in the order of their needs, each with the way in which it is used."""

from __future__ import annotations

from dataclasses import replace

from ..actions import model
from ..text import nodes
from ..text.frozen import frozen


@frozen
class Part:
    """The part of a step that is wanted: its `stop` rules, and these fields of its value."""

    # None is the whole value.
    fields: frozenset[str] | None = frozenset()

    def __or__(self, other: Part) -> Part:
        if self.fields is None or other.fields is None:
            return Part(None)
        return Part(self.fields | other.fields)


@frozen
class Way:
    """How a step or a flow is used."""

    # It feeds a rule or a request, so an absent field must not pass for a no.
    acting: bool = False
    # It feeds a write.
    writing: bool = False
    # It is only copied into the tool's result.
    passing: bool = False
    # `rules: collect`.
    collects: bool = False
    # Set where it runs inside the barrier, and so must do no more than the barrier needs.
    part: Part | None = None


@frozen(eq=False)
class Step:
    name: nodes.Word
    syntax: model.Step
    way: Way
    # Those of its own rules that are checked here.
    rules: tuple[model.Rule, ...] = ()
    # It stands alone as an argument of a call.
    is_sent: bool = False
    # It is a value that has no other use.
    is_only_sent: bool = False
    # The attributes that are read from its name, such as `headers`.
    attributes: frozenset[str] = frozenset()
    # Its work was done earlier, and only its rules are left.
    has_run: bool = False
    # The steps under its own `steps`, or the flow that it uses.
    inner: Block | Flow | None = None

    @property
    def body(self) -> Block | None:
        return self.inner.body if isinstance(self.inner, Flow) else self.inner

    @property
    def waits(self) -> bool:
        """Whether it calls an API, at any depth."""
        inner = self.body.all_steps if self.body else ()
        return self.syntax.call is not None or any(step.waits for step in inner)

    @property
    def holds_a_stop(self) -> bool:
        """Whether a `stop` rule inside its block or flow can refuse the call."""
        gates = self.body.gates if self.body else ()
        return any(gate.rule is None or not self.way.collects for gate in gates)

    @property
    def can_refuse(self) -> bool:
        if self.rules or self.body is None:
            return bool(self.rules)
        is_ruled = bool(self.body.rules) and not self.way.collects
        return is_ruled or self.holds_a_stop or any(s.can_refuse for s in self.body.steps)


@frozen(eq=False)
class Gate:
    """One stage of the barrier: steps, then the block's `stop` rule that needs them, if any."""

    steps: tuple[Step, ...]
    rule: model.Rule | None = None


@frozen(eq=False)
class Block:
    """The gates run one after another. The other steps and rules run once all have passed."""

    gates: tuple[Gate, ...] = ()
    steps: tuple[Step, ...] = ()
    rules: tuple[model.Rule, ...] = ()
    returns: nodes.Node | None = None
    # Every step that was written, also one that is left out for a cycle.
    names: tuple[nodes.Word, ...] = ()
    # False if it was cut down to a `Part`, and that left something out.
    is_whole: bool = True

    @property
    def all_steps(self) -> tuple[Step, ...]:
        return (*(step for gate in self.gates for step in gate.steps), *self.steps)

    def as_written(self) -> dict[nodes.Word, model.Step]:
        """The steps that it runs, each with the rules that are checked on it."""
        found: dict[nodes.Word, model.Step] = {}
        for step in self.all_steps:
            known = found.get(step.name, step.syntax)
            syntax = known if step.has_run else step.syntax
            found[step.name] = replace(syntax, require=[*known.require, *step.rules])
        return found


@frozen(eq=False)
class Flow:
    name: nodes.Word
    syntax: model.Flow
    way: Way
    body: Block


@frozen(eq=False)
class Action:
    body: Block
    # A list's steps for each row, or a change's `after`.
    ending: Block
    # The syntax that comes after the body's steps and rules, and may mention them.
    later: object
