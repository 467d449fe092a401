"""What one tool call carries."""

from __future__ import annotations

import getpass
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

import msgspec

from .progress import Progress

# Many hosts give up on a call after 60 seconds.
DEADLINE_SECONDS = 45.0
# For an action whose author has raised a limit on what it reads.
LARGE_READ_SECONDS = 600.0
# A poll ends this long before the deadline, to leave time for the later steps.
SECONDS_AFTER_POLL = 5.0


@dataclass(frozen=True)
class Caller:
    id: str
    issuer: str
    roles: list[str] = field(default_factory=list)
    claims: dict[str, Any] = field(default_factory=dict)
    # Only ever sent to the token exchange endpoint.
    token: str | None = field(default=None, repr=False)
    # The values of the claims that tell tenants apart.
    tenant: str = ""


def os_user(roles: Sequence[str] = ()) -> Caller:
    try:
        name = getpass.getuser()
    except (KeyError, OSError):
        # A container may run under an id that has no name.
        name = f"uid {os.getuid()}"
    return Caller(name, "local", list(roles))


class Context(msgspec.Struct):
    caller: Caller
    now: datetime
    # On the event loop's clock.
    deadline: float
    # Identical reads within one call are sent once.
    reads: dict[str, Any] = {}
    warnings: list[str] = []
    # A fingerprint of the caller, the settings and each API's address and credentials. Cursors are
    # bound to it. So were the plans of store schema 1, which only this exact digest finds again.
    scope: str = ""
    # The server's settings, as JSON.
    settings: bytes = b""
    # Each API's fingerprint of its credentials when the call began. A file may replace them.
    credentials: dict[str, str] = {}
    # The running action, by its first tool's name.
    action: str = ""
    # How long the action's reads may take.
    seconds: float = DEADLINE_SECONDS
    # Whether the action is run again on `reads`, which must then hold every reply.
    replays: bool = False
    progress: Progress = msgspec.field(default_factory=Progress)

    def but(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)

    def new_deadline(self) -> float:
        """For reads that begin now."""
        # The clock of the event loop. The compiler imports this module, and has no use for asyncio.
        return time.monotonic() + self.seconds
