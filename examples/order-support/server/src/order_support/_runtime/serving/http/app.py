"""The routes of one worker. It keeps no sessions, so any worker can answer any request."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from opentelemetry import metrics, trace
from starlette.applications import Starlette
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import BaseRoute, Mount, Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from ...core.context import os_user
from ...core.options import PROFILE, ROLE
from ...tools.base import Tool
from ...tools.inputs import MAX_ARGUMENT_BYTES
from ..server import Server
from .direct_calls import DirectCalls
from .limits import RateLimit
from .options import ALLOW_ORIGIN, ISSUER, NO_AUTH, RATE_LIMIT
from .owner import OwnerOnly, owner_token
from .streaming import StreamsProgress

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_READY_SECONDS = 5


def create_app(server: Server, port: int) -> ASGIApp:
    public_url = server.public_url or ""
    other_origins = server.option(ALLOW_ORIGIN)
    hosts = [urlsplit(public_url).netloc, *_LOOPBACK, *(f"{name}:*" for name in _LOOPBACK)]
    origins = [public_url, *other_origins, *(f"http://{name}:{port}" for name in _LOOPBACK)]
    managers, routes = _mcp_routes(
        server, TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)
    )
    pages = Router([route for plugin in server.plugins for route in plugin.routes(server)])
    by_host = TransportSecuritySettings(allowed_hosts=hosts, validate_origin=False)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for manager in managers:
                await stack.enter_async_context(manager.run())
            yield
        # A worker ends without the exit handlers that would send its last spans and metrics.
        for provider in (trace.get_tracer_provider(), metrics.get_meter_provider()):
            if flush := getattr(provider, "force_flush", None):
                flush()

    # Probes call a machine by its address, so these two answer to any host name.
    routes += [Route("/health", _health), Route("/ready", partial(_ready, server))]
    routes.append(Mount("", _Guarded(pages, by_host)))
    return Starlette(routes=routes, lifespan=lifespan)


def _mcp_routes(
    server: Server, security: TransportSecuritySettings
) -> tuple[list[StreamableHTTPSessionManager], list[BaseRoute]]:
    sign_in = token = None
    if server.option(ISSUER):
        from .bearer import SignIn

        sign_in = SignIn(server)
    elif not server.option(NO_AUTH):
        token = owner_token(server)
    user = os_user(server.option(ROLE))
    caller_of = sign_in.caller_of if sign_in else lambda scope: user
    limit = RateLimit(server.option(RATE_LIMIT))
    managers: list[StreamableHTTPSessionManager] = []
    routes: list[BaseRoute] = []
    for path, tools in _paths(server).items():
        endpoint = server.endpoint(
            server.catalog(tools), lambda call: caller_of(call.request.scope), limit.admit
        )
        manager_of = partial(
            StreamableHTTPSessionManager,
            endpoint.mcp_server(),
            stateless=True,
            max_request_body_size=2 * MAX_ARGUMENT_BYTES,
        )
        managers.append(manager_of(json_response=True))
        app: ASGIApp = StreamableHTTPASGIApp(managers[-1])
        if direct := endpoint.direct():
            app = DirectCalls(app, direct, caller_of)
        if long_tools := [name for name, tool in tools.items() if tool.background]:
            managers.append(manager_of(json_response=False))
            app = StreamsProgress(app, StreamableHTTPASGIApp(managers[-1]), long_tools)
        if sign_in:
            app = sign_in.protect(app, path)
            routes += sign_in.metadata_routes(path)
        elif token:
            app = OwnerOnly(app, token)
        if origins := server.option(ALLOW_ORIGIN):
            app = CORSMiddleware(app, origins, ["POST"], ["*"], expose_headers=["WWW-Authenticate"])
        routes.append(Route(path, _Guarded(app, security)))
    return managers, routes


def _paths(server: Server) -> dict[str, Mapping[str, Tool[Any]]]:
    """`--profile` bounds every path."""
    chosen = server.option(PROFILE)
    served = server.profiles[chosen] if chosen else server.tools
    paths: dict[str, Mapping[str, Tool[Any]]] = {"/mcp": served}
    for profile, tools in server.profiles.items():
        paths[f"/mcp/{profile}"] = {name: tool for name, tool in tools.items() if name in served}
    return paths


async def _health(request: Request) -> JSONResponse:
    return JSONResponse({"status": "ok"})


async def _ready(server: Server, request: Request) -> JSONResponse:
    """Anyone may ask, so the cause of a failure goes only to the log."""
    try:
        async with asyncio.timeout(_READY_SECONDS):
            ready = all([await plugin.is_ready() for plugin in server.plugins])
    except TimeoutError:
        ready = False
    return JSONResponse({"status": "ok" if ready else "unavailable"}, 200 if ready else 503)


class _Guarded:
    """Checks Host and Origin before anything else looks at a request."""

    def __init__(self, app: ASGIApp, settings: TransportSecuritySettings) -> None:
        self._app = app
        self._checks = TransportSecurityMiddleware(settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = await self._checks.validate_request(Request(scope))
        await (refusal or self._app)(scope, receive, send)
