"""The rows of a `list` action."""

from __future__ import annotations

from ..expr.types import ShapeType, Type
from ..text.frozen import frozen
from .blocks import Block, Value
from .calls import Call
from .slots import Code


@frozen
class Explore:
    """What a model may ask of a list's rows. Fields go by their names in the result."""

    # Each field that may be totalled, with the field that holds its unit.
    sums: dict[str, str | None]
    max: int
    # The row function's parameter that names the fields to compute.
    wanted: str
    # The steps that run only on demand, each with the fields that need it.
    on_demand: dict[str, frozenset[str]]
    # For a field that needs one of the action's own optional steps, whether that step failed.
    lost: dict[str, Code]


@frozen
class Rows:
    source: Call | Value
    # The attribute that holds the rows, in a reply that is neither a list nor paged.
    field: str | None
    variable: str
    item: Type
    body: Block
    row: ShapeType
    # A function of the item, or a test on the row's steps.
    keep: Code | None
    keep_after_steps: Code | None
    limit: int
    empty: Code | None
    explore: Explore | None = None
