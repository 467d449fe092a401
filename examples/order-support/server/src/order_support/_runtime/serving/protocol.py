"""Answers MCP requests, in both protocol eras, with what the caller may see."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from mcp import MCPError, types
from mcp.server.caching import CacheHint
from mcp.server.context import HandlerResult, ServerRequestContext
from mcp.server.lowlevel import Server as McpServer
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from opentelemetry import trace

from ..core.context import Caller
from ..core.errors import foreseen
from ..tools.base import Host
from ..tools.calls import ToolRunner, internal_error
from ..tools.catalog import Catalog, add_links, is_allowed
from .direct import Direct

Request = ServerRequestContext[Any]


@dataclass(frozen=True)
class Endpoint:
    catalog: Catalog
    runner: ToolRunner
    caller_of: Callable[[Request], Caller]
    running: Callable[[], AbstractAsyncContextManager[None]]

    def mcp_server(self) -> McpServer[Any]:
        server = self.runner.server
        mcp: McpServer[Any] = McpServer(
            server.name,
            version=server.version,
            instructions=server.instructions,
            lifespan=lambda _: self.running(),
            # No argument is mirrored in a header. Without this, each HTTP call lists the tools.
            get_tool_input_schema=lambda name: None,
            cache_hints=dict.fromkeys(
                ("tools/list", "resources/list", "resources/read"), CacheHint()
            ),
        )
        if not _is_traced():
            _remove_tracing(mcp)
        mcp.add_request_handler("tools/list", types.PaginatedRequestParams, self.list_tools)
        mcp.add_request_handler("tools/call", types.CallToolRequestParams, self.call_tool)
        if self.catalog.resources:
            paged = types.PaginatedRequestParams
            mcp.add_request_handler("resources/list", paged, self.list_resources)
            mcp.add_request_handler("resources/templates/list", paged, _no_templates)
            mcp.add_request_handler("resources/read", types.ReadResourceRequestParams, self.read)
        return mcp

    def direct(self) -> Direct | None:
        """None while calls are traced, since it is the SDK that opens their spans."""
        return None if _is_traced() else Direct(self.catalog, self.runner)

    async def list_tools(self, request: Request, params: object) -> HandlerResult:
        tools = self.catalog.tool_definitions(self.caller_of(request))
        return {"tools": tools, "resultType": "complete"}

    async def call_tool(
        self, request: Request, params: types.CallToolRequestParams
    ) -> HandlerResult:
        caller = self.caller_of(request)
        if (tool := self.catalog.tool(params.name, caller)) is None:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {params.name[:100]}")
        report = partial(_report, request) if "progress_token" in (request.meta or ()) else None
        host = _host_of(request, params) if tool.may_ask_host else None
        result: HandlerResult = await self.runner.call(
            tool, caller, params.arguments or {}, host, report
        )
        if not isinstance(result, dict):
            return result
        if result["isError"]:
            code = result["structuredContent"]["error"]["code"]
            trace.get_current_span().set_attribute("mcp.tool.error_code", code)
        add_links(result, tool, caller, request.protocol_version)
        return result

    async def list_resources(self, request: Request, params: object) -> HandlerResult:
        visible = self.catalog.resource_definitions(self.caller_of(request))
        return {"resources": visible, "resultType": "complete"}

    async def read(
        self, request: Request, params: types.ReadResourceRequestParams
    ) -> HandlerResult:
        caller = self.caller_of(request)
        resource = next((item for item in self.catalog.resources if item.uri == params.uri), None)
        if resource is None or not is_allowed(resource, caller):
            raise MCPError(types.INVALID_PARAMS, f"Unknown resource: {params.uri[:200]}")
        try:
            self.runner.admit(caller)
            contents = await resource.contents(self.runner.context(caller))
        except Exception as error:
            known = foreseen(error) or internal_error(resource.uri, True)
            raise MCPError(types.INTERNAL_ERROR, known.message, {"code": known.code}) from None
        return {"contents": [contents], "resultType": "complete"}


def _host_of(request: Request, params: types.CallToolRequestParams) -> Host:
    session = request.session
    if request.protocol_version in MODERN_PROTOCOL_VERSIONS:
        return Host(session.client_capabilities, params=params)
    elicit = partial(session.elicit_form, related_request_id=request.request_id)
    return Host(session.client_capabilities, elicit if session.can_send_request else None)


async def _report(request: Request, progress: float, message: str) -> None:
    await request.session.report_progress(progress, None, message)


def _is_traced() -> bool:
    return not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)


async def _no_templates(request: Request, params: object) -> HandlerResult:
    return types.ListResourceTemplatesResult(resource_templates=[])


def _remove_tracing(mcp: McpServer[Any]) -> None:
    """The SDK opens a span for each request, which costs time even if nothing records it."""
    # The class is private, so an SDK that has moved it just keeps its spans.
    with suppress(ImportError):
        from mcp.server._otel import OpenTelemetryMiddleware

        mcp.middleware[:] = [
            m for m in mcp.middleware if not isinstance(m, OpenTelemetryMiddleware)
        ]
