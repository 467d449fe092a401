"""Answers a plain `tools/call` as the SDK would, without its dispatch.

That dispatch takes over a quarter of a small call's CPU. The SDK keeps every message that is faulty
or unusual, all calls while they are traced, and those that may ask a host which only it can reach.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import msgspec
from mcp.types import INTERNAL_ERROR
from msgspec import UNSET, Struct, UnsetType, field

from ..core.context import Caller
from ..tools.base import Host
from ..tools.calls import ToolRunner, internal_error
from ..tools.catalog import Catalog, add_links
from ..tools.notifying import Report
from .eras import META, MODERN_VERSION, encoded, modern_envelope

LONGEST_MESSAGE = 65_536
# The SDK refuses a message that is nested deeper.
_MOST_BRACKETS = 200


class _Meta(Struct):
    progress_token: int | str | UnsetType = field(default=UNSET, name="progressToken")
    version: str | UnsetType = field(default=UNSET, name=f"{META}protocolVersion")
    capabilities: dict[str, dict[str, Any]] | UnsetType = field(
        default=UNSET, name=f"{META}clientCapabilities"
    )


class _Params(Struct, forbid_unknown_fields=True):
    name: str
    arguments: dict[str, Any] = {}
    meta: _Meta = field(default_factory=_Meta, name="_meta")


class PlainCall(Struct, forbid_unknown_fields=True):
    jsonrpc: Literal["2.0"]
    id: int | str
    method: Literal["tools/call"]
    params: _Params


_decode = msgspec.json.Decoder(PlainCall).decode


@dataclass(frozen=True)
class Direct:
    catalog: Catalog
    runner: ToolRunner

    def recognise(
        self, message: bytes, caller: Caller, version: str, *, has_host: bool = False
    ) -> PlainCall | None:
        """None for a message that is the SDK's. `version` is the one that the transport expects."""
        if len(message) > LONGEST_MESSAGE or sum(map(message.count, b"[{")) > _MOST_BRACKETS:
            return None
        try:
            call = _decode(message)
        except (msgspec.DecodeError, ValueError):
            return None
        meta, tool = call.params.meta, self.catalog.tool(call.params.name, caller)
        if version == MODERN_VERSION:
            is_of_era = meta.version == version and meta.capabilities is not UNSET
        else:
            is_of_era = meta.version is UNSET
        return call if is_of_era and tool and (has_host or not tool.may_ask_host) else None

    async def answer(
        self,
        call: PlainCall,
        caller: Caller,
        version: str,
        host: Host | None = None,
        report: Report | None = None,
    ) -> bytes:
        tool = self.catalog.tools[call.params.name]
        try:
            result = await self.runner.call(tool, caller, call.params.arguments, host, report)
            add_links(result, tool, caller, version)
            if version == MODERN_VERSION:
                result = result | modern_envelope(self.runner.server)
            else:
                result = {key: value for key, value in result.items() if key != "resultType"}
            return encoded(id=call.id, result=result)
        except Exception:
            failure = internal_error(tool.name, tool.read_only)
            return error_reply(call, INTERNAL_ERROR, failure.message)


def error_reply(call: PlainCall, code: int, message: str) -> bytes:
    return encoded(id=call.id, error={"code": code, "message": message})
