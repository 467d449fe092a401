"""Answers a client's first requests as the SDK would, before the SDK is imported.

The import takes longer than some hosts wait for a tool list. Any message that is not plainly
one of these few is left to the SDK, and so is everything after it.
"""

from __future__ import annotations

from typing import Any

import msgspec

from ..core.config import ServerConfig
from ..core.context import Caller
from ..tools.catalog import Catalog
from .eras import LEGACY_VERSIONS, META, MODERN_VERSION, encoded, modern_envelope, server_info

_UNSUPPORTED_VERSION = -32022


class Opening:
    def __init__(self, server: ServerConfig, catalog: Catalog, caller: Caller) -> None:
        self._server = server
        self._catalog = catalog
        self._caller = caller
        # The legacy handshake so far. The SDK must see it too, to know the client.
        self.handshake: list[bytes] = []
        self.version = MODERN_VERSION
        self.capabilities: dict[str, Any] = {}

    def answer(self, line: bytes) -> bytes | None:
        """The reply: b"" for a message that needs none, and None for one that is the SDK's."""
        try:
            message = msgspec.json.decode(line)
        except (ValueError, RecursionError, msgspec.DecodeError):
            return None
        match message:
            case {"jsonrpc": "2.0", "id": id, "method": method} if type(id) in (int, str):
                reply = self._reply(method, message.get("params", {}))
                if reply is None:
                    return None
                if method == "initialize":
                    self.handshake.append(line)
                return encoded(id=id, **reply)
            case {"method": "notifications/initialized"} if len(self.handshake) == 1:
                self.handshake.append(line)
                return b""
        return None

    def _reply(self, method: object, params: Any) -> dict[str, Any] | None:
        meta = params.get("_meta", {}) if isinstance(params, dict) else None
        if not isinstance(meta, dict):
            return None
        version = meta.get(f"{META}protocolVersion")
        lists_tools = method == "tools/list" and params.keys() <= {"_meta"}
        if self.handshake:
            return {"result": self._tools()} if lists_tools and version is None else None
        if method == "initialize":
            return self._initialize(params)
        if not isinstance(version, str) or not _are_capabilities(
            meta.get(f"{META}clientCapabilities")
        ):
            return None
        if method == "server/discover":
            return self._discover(version)
        return self._modern(self._tools()) if lists_tools and version == MODERN_VERSION else None

    def _initialize(self, params: dict[str, Any]) -> dict[str, Any] | None:
        match params:
            case {
                "protocolVersion": version,
                "capabilities": capabilities,
                "clientInfo": {"name": str(), "version": str()},
            } if version in LEGACY_VERSIONS and _are_capabilities(capabilities):
                self.version, self.capabilities = version, capabilities
                agreed = {"protocolVersion": version, "serverInfo": server_info(self._server)}
                return {"result": agreed | self._offer()}
        return None

    def _discover(self, version: str) -> dict[str, Any]:
        """Does not settle the era, as the SDK would: a client may yet send `initialize`."""
        if version == MODERN_VERSION:
            return self._modern({"supportedVersions": [version], **self._offer()})
        data = {"supported": [MODERN_VERSION], "requested": version}
        message = "Unsupported protocol version"
        return {"error": {"code": _UNSUPPORTED_VERSION, "message": message, "data": data}}

    def _modern(self, result: dict[str, Any]) -> dict[str, Any]:
        uncached = {"ttlMs": 0, "cacheScope": "private"}
        return {"result": result | uncached | modern_envelope(self._server)}

    def _offer(self) -> dict[str, Any]:
        capabilities = {"tools": {"listChanged": False}}
        if self._catalog.resources:
            capabilities["resources"] = {"listChanged": False, "subscribe": False}
        instructions = self._server.instructions
        return {"capabilities": capabilities} | (
            {"instructions": instructions} if instructions else {}
        )

    def _tools(self) -> dict[str, Any]:
        return {"tools": self._catalog.tool_definitions(self._caller)}


def _are_capabilities(value: object) -> bool:
    return isinstance(value, dict) and all(isinstance(each, dict) for each in value.values())
