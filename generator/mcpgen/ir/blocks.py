"""Steps, rules and flows."""

from __future__ import annotations

from ..expr.types import Type
from ..text.frozen import frozen
from .calls import Call
from .slots import Code


@frozen
class Loop:
    target: Code
    items: Code
    item: Type
    condition: Code | None = None
    max: int | None = None
    source: str = ""


@frozen(eq=False)
class Rule:
    position: int
    needs: frozenset[str]
    broken: Code
    message: Code
    code: str | None = None
    next: Code | None = None
    loop: Loop | None = None
    stop: bool = False
    already_done: bool = False


@frozen
class Value:
    code: Code


@frozen
class Use:
    flow: Flow
    function: Code
    arguments: dict[str, Code]
    collect: bool


@frozen(eq=False)
class Step:
    name: str
    needs: frozenset[str]
    work: Value | Call | Use | Block
    # Of one run of the work, and of the whole step.
    item: Type
    type: Type
    when: Code | None = None
    loop: Loop | None = None
    rules: tuple[Rule, ...] = ()
    # The name to give in a warning, if the step is optional.
    optional: str | None = None
    # The optional steps without which this one does not run.
    survivors: tuple[str, ...] = ()
    # Its work was done in the barrier, and only its rules are left.
    has_run: bool = False


@frozen(eq=False)
class Block:
    """Steps in dependency order, the rules on them, and what comes of it."""

    steps: tuple[Step, ...]
    rules: tuple[Rule, ...]
    # The steps that the code after them mentions.
    kept: frozenset[str]
    result: Code | None = None
    # The barrier: those of the steps and rules that come first, one group after another.
    gates: tuple[tuple[Step | Rule, ...], ...] = ()


@frozen(eq=False)
class Flow:
    name: str
    function: str
    # From the names under `takes` to those of the parameters, and from those to their types.
    parameters: dict[str, str]
    takes: dict[str, Type]
    body: Block
    type: Type
    collects: bool
    # The module that defines it: the shared `flows`, or that of the one tool that it is made for.
    module: str
