"""How a server is shipped."""

from __future__ import annotations

from ..text.frozen import frozen


@frozen
class Packaging:
    # None for the runtime's default.
    version: str | None = None
    # Requirements of the author's own, for hooks.
    dependencies: tuple[str, ...] = ()
    http: bool = True
