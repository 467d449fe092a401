"""The tools and resources of one profile, and which of them a caller may see."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.context import Caller
from .base import Readable, Tool


def is_allowed(item: Tool[Any] | Readable, caller: Caller) -> bool:
    return not item.roles or any(role in caller.roles for role in item.roles)


def add_links(result: dict[str, Any], tool: Tool[Any], caller: Caller, version: str) -> None:
    # Older clients reject a kind of content that they do not know.
    if tool.links and not result["isError"] and version >= "2025-06-18":
        links = (link for link in tool.links if is_allowed(link, caller))
        result["content"] += [{"type": "resource_link", **link.definition} for link in links]


@dataclass(frozen=True)
class Catalog:
    tools: Mapping[str, Tool[Any]]
    resources: Sequence[Readable]

    def tool(self, name: str, caller: Caller) -> Tool[Any] | None:
        tool = self.tools.get(name)
        return tool if tool and is_allowed(tool, caller) else None

    def tool_definitions(self, caller: Caller) -> list[dict[str, Any]]:
        return [tool.definition for tool in self.tools.values() if is_allowed(tool, caller)]

    def resource_definitions(self, caller: Caller) -> list[dict[str, Any]]:
        return [item.definition for item in self.resources if is_allowed(item, caller)]
