"""A checked scenario, in the terms of the harness."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .harness import Write

if TYPE_CHECKING:
    from .harness.rehearsal import Rehearsal


@dataclass(frozen=True)
class Line:
    """One call of a Rehearsal's method. It is written into a test, or played at once."""

    method: str
    arguments: tuple[Any, ...]
    options: dict[str, Any]

    def play(self, rehearsal: Rehearsal) -> Any:
        return getattr(rehearsal, self.method)(*self.arguments, **self.options)


@dataclass(frozen=True)
class Scenario:
    id: str
    ask: str
    left_out: bool
    given: list[Line]
    calls: list[Line]
    writes: list[Write]
    # Each fact, as the ways in which it may be worded.
    answer: list[list[str]]
