"""Once a write has left, no failure may escape unrecorded."""

from __future__ import annotations

import logging

from ..errors import ToolError

log = logging.getLogger(__name__)


def as_tool_error(error: Exception) -> ToolError:
    if isinstance(error, ToolError):
        return error
    log.error("unexpected failure", exc_info=error)
    return ToolError("INTERNAL", "The server failed; its log has the cause.")
