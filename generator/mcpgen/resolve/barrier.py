"""The barrier: `stop` rules and the steps that they need run first, in written order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..actions import model
from ..text import nodes
from ..text.frozen import frozen
from .graph import Gate, Part, Step
from .mentions import fields_used, mentions

# Resolves a step without its own rules. Given a Part, it cuts the step down to that.
ResolveStep = Callable[[nodes.Word, Part | None], Step]


@frozen(eq=False)
class Stop:
    """A rule of the block, a rule of one of its steps, or (with no rule) those inside a step."""

    step: nodes.Word | None
    rule: model.Rule | None

    @property
    def position(self) -> int:
        written = self.rule or self.step
        assert written is not None
        return written.span.start


class Barrier:
    """`order` lists a block's steps, each after those that it needs."""

    def __init__(
        self, order: Sequence[nodes.Word], stops: Sequence[Stop], resolve: ResolveStep
    ) -> None:
        self._order = order
        self._waiting = sorted(stops, key=lambda stop: stop.position)
        self._resolve = resolve
        # How much of each step has run. None is all of it.
        self.ran: dict[str, Part | None] = {}
        self.gates: list[Gate] = []

    def pass_all(self, *, runs_the_rest: bool) -> None:
        while self._waiting:
            stop = self._waiting[0]
            # Where the next stop needs this step, it passes it first, and reads it in the same run.
            for following in self._waiting[1:]:
                if stop.rule or stop.step not in self._wanted(following):
                    break
                stop = following
            # The last can run whole, unless other items of a loop have yet to pass.
            is_last = runs_the_rest and stop is self._waiting[-1]
            is_loop = stop.step and self._resolve(stop.step, None).syntax.for_
            self._pass(stop, None if is_last and not is_loop else Part())

    def steps_for(self, users: object) -> list[Step]:
        """The steps that `users` need, less what has run."""
        return self._run(self._needs(users, {}))

    def _pass(self, stop: Stop, part: Part | None) -> None:
        """`part` is how much to run of the step that holds the stop, if it is one within a step."""
        self._waiting.remove(stop)
        wanted = self._wanted(stop)
        earlier = [
            other
            for other in self._waiting
            if other.step in wanted and (other.step != stop.step or other.position < stop.position)
        ]
        for other in earlier:
            if other in self._waiting and other.step:
                # A step's value is read along with its stops only if no other stop comes between.
                self._pass(other, wanted[other.step] if other is earlier[-1] else Part())
        if stop.step is None:
            self.gates.append(Gate(tuple(self._run(wanted)), stop.rule))
        elif stop.rule is None:
            whole = self._needs(self._resolve(stop.step, part).syntax, {}) | {stop.step: part}
            self.gates.append(Gate(tuple(self._run(whole))))
        else:
            check = replace(self._resolve(stop.step, None), has_run=True, rules=(stop.rule,))
            self.gates += [Gate(tuple(self._run(wanted))), Gate((check,))]

    def _wanted(self, stop: Stop) -> dict[str, Part | None]:
        if stop.step is None:
            return self._needs(stop.rule, {})
        if stop.rule is None:
            return self._needs(self._resolve(stop.step, None).syntax, {})
        return self._needs(stop.rule, {stop.step: Part(fields_used(stop.step, stop.rule))})

    def _needs(self, users: object, known: dict[str, Part | None]) -> dict[str, Part | None]:
        found, parts, mentioned = dict(known), [users], set(mentions(users))
        for name in reversed(self._order):
            if name in mentioned or name in found:
                found.setdefault(name, Part(fields_used(name, parts)))
                parts.append(self._resolve(name, found[name]).syntax)
                mentioned |= mentions(parts[-1])
        return found

    def _run(self, wanted: dict[str, Part | None]) -> list[Step]:
        steps = []
        for name in (name for name in self._order if name in wanted):
            part = wanted[name]
            if name in self.ran:
                done = self.ran[name]
                part = done and part and done | part
                if part == done:
                    continue
            steps.append(self._resolve(name, part))
            self.ran[name] = steps[-1].way.part
        return steps
