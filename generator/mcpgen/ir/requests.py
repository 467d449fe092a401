"""The collected requests, and the scenarios that test them."""

from __future__ import annotations

from typing import Any

from ..text.frozen import frozen


@frozen
class Request:
    ask: str
    # Why no action serves it.
    left_out: str | None


@frozen
class Line:
    """One call of a method of the test harness. It is written into a test, or played at once."""

    method: str
    arguments: tuple[Any, ...]
    options: dict[str, Any]


@frozen
class Scenario:
    """Checked against the specs and the tools. Its id is a request's, unless it stands alone."""

    id: str
    ask: str
    left_out: bool
    # Who calls, and what the API answers.
    setup: tuple[Line, ...]
    calls: tuple[Line, ...]
    # The harness's `Write` for each write that the API must receive.
    writes: tuple[Any, ...]
    # Each fact of the answer, as the ways in which it may be worded.
    answer: tuple[tuple[str, ...], ...]
