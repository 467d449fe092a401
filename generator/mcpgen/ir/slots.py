"""Code, and the places in a request that it fills."""

from __future__ import annotations

import ast
from typing import Literal

from ..text.frozen import frozen

Code = ast.expr


@frozen
class Slot:
    """A place in a request: a parameter, a top-level body field, or (with no key) the body."""

    location: Literal["path", "query", "header", "cookie", "body"]
    key: str | None

    def __str__(self) -> str:
        return self.location if self.key is None else f"{self.location}.{self.key}"
