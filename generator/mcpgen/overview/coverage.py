"""What is known of each collected request: claimed, tested, left out or unclaimed."""

from __future__ import annotations

from collections.abc import Collection

from .. import ir
from ..text.frozen import frozen


@frozen
class Coverage:
    """Request ids. Those that an action serves are either tested or only claimed."""

    # With the tools that serve them.
    served: dict[str, list[str]]
    # Their scenario calls one of those tools. Of these, `tested` has those seen to pass.
    scripted: list[str]
    tested: list[str]
    claimed: list[str]
    left_out: list[str]
    unclaimed: list[str]


def coverage(program: ir.Program, passed: Collection[str] = ()) -> Coverage:
    """`passed` has the ids of the scenarios that were played, and passed."""
    tools: dict[str, list[str]] = {}
    for action in program.actions:
        for id in action.requests:
            tools.setdefault(id, []).extend(action.tools)
    requests = program.requests
    served = {id: tools[id] for id in requests if id in tools}
    scripted = _scripted(program)
    tested = scripted & set(passed)
    rest = [id for id in requests if id not in tools]
    return Coverage(
        served,
        scripted=[id for id in served if id in scripted],
        tested=[id for id in served if id in tested],
        claimed=[id for id in served if id not in tested],
        left_out=[id for id in rest if requests[id].left_out],
        unclaimed=[id for id in rest if not requests[id].left_out],
    )


def _scripted(program: ir.Program) -> set[str]:
    """The requests whose scenario calls a tool of an action that claims them."""
    claims = {tool: action.requests for action in program.actions for tool in action.tools}
    return {
        scenario.id
        for scenario in program.scenarios
        if any(scenario.id in claims[line.arguments[0]] for line in scenario.calls)
    }
