"""What the protocol's two eras put around a message, for the answers that the SDK does not make."""

from __future__ import annotations

from typing import Any

import msgspec

from ..core.config import ServerConfig

LEGACY_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
MODERN_VERSION = "2026-07-28"
META = "io.modelcontextprotocol/"


def encoded(**members: object) -> bytes:
    return msgspec.json.encode({"jsonrpc": "2.0", **members})


def server_info(server: ServerConfig) -> dict[str, str]:
    return {"name": server.name, "version": server.version}


def modern_envelope(server: ServerConfig) -> dict[str, Any]:
    return {"resultType": "complete", "_meta": {f"{META}serverInfo": server_info(server)}}
