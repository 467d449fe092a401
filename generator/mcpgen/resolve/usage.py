"""Works out, for each step of a block, how its value is used."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from ..actions import model
from ..text import nodes
from ..text.frozen import frozen
from .graph import Way
from .mentions import (
    argument_names,
    attributes_read,
    bare_names,
    feeding,
    mentions,
    only_sent,
    sent_whole,
    worked_with,
)

Steps = Mapping[nodes.Word, model.Step]


@frozen
class Users:
    """The parts of the file that use a block's steps, by what they do with them."""

    deciding: object = ()
    writing: object = ()
    # Calls whose arguments may mention the steps.
    sending: object = ()
    # A value that goes into the tool's result.
    passing: nodes.Node | None = None
    # Any other use.
    reading: object = ()

    @classmethod
    def of_returns(cls, returns: nodes.Node | None, way: Way, rules: object = ()) -> Users:
        """For a flow or a nested block, whose `returns` is used as the step that holds it is."""
        return cls(
            deciding=[rules, way.acting and not way.passing and returns],
            writing=way.writing and returns,
            passing=returns if way.passing else None,
            reading=not way.passing and returns,
        )


@frozen
class Usage:
    ways: dict[str, Way]
    # The steps that stand alone as an argument of a call.
    sent: set[str]
    # The values among them that have no other use.
    only_sent: set[str]
    attributes: dict[str, frozenset[str]]


def usage_of(
    steps: Steps, order: Sequence[nodes.Word], users: Users, ruled: Collection[str]
) -> Usage:
    """`ruled` names the steps that hold a rule, at any depth."""
    arguments = argument_names([steps, users.sending])
    deciding = mentions([users.deciding, users.writing])
    acting = feeding(steps, [*deciding, *ruled, *arguments])
    writing = feeding(steps, mentions(users.writing))
    sent = sent_whole([steps, users.sending])
    consumed = {*deciding, *arguments, *mentions(users.reading), *worked_with(users.passing)}
    ways: dict[str, Way] = {}
    for name in reversed(order):
        step = steps[name]
        passing = name not in consumed and not step.require
        ways[name] = Way(name in acting, name in writing, passing, step.rules == "collect")
        sent |= set(bare_names(step.value)) if name in sent else set()
        if passing:
            consumed |= worked_with(step.value or step.returns)
            consumed |= mentions(replace(step, value=None, returns=None))
        else:
            consumed |= mentions(step)
    values = [name for name in order if name in sent and steps[name].value]
    everything = [steps, list(vars(users).values())]
    unused_otherwise = {str(name) for name in values if only_sent(name, everything)}
    return Usage(ways, sent, unused_otherwise, attributes_read(everything))
