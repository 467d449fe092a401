"""The OAuth resource server: each MCP request needs an access token that is meant for it."""

from __future__ import annotations

import logging
import time
from typing import Any

from mcp.server.auth.middleware.bearer_auth import BearerAuthBackend, RequireAuthMiddleware
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.routes import build_resource_metadata_url, cors_middleware
from pydantic import AnyHttpUrl
from starlette.authentication import AuthenticationError
from starlette.middleware.authentication import AuthenticationMiddleware
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Scope

from ...core.context import Caller
from ..server import Server
from .discovery import ProviderUnavailable
from .identity import Provider, TokenRefused
from .options import ADVERTISED_SCOPES, AUDIENCE, SCOPES
from .roles import scopes_of

log = logging.getLogger(__name__)

_REMEMBERED_TOKENS = 2000
_REMEMBERED_SECONDS = 30


class _Verified(AccessToken):
    caller: Any
    recheck_at: float


class _Verifier:
    """Remembers good tokens briefly: a check costs a signature, or a request to the provider."""

    def __init__(self, provider: Provider, audiences: list[str], scopes: list[str]) -> None:
        self._provider = provider
        self._audiences = audiences
        self._required = scopes
        self._good: dict[str, _Verified] = {}

    async def verify_token(self, token: str) -> AccessToken | None:
        known = self._good.get(token)
        if known and time.time() < known.recheck_at:
            return known
        try:
            claims = await self._provider.access_claims(token, self._audiences)
        except TokenRefused as error:
            log.warning("token refused", extra={"fields": {"cause": str(error)[:500]}})
            return None
        except ProviderUnavailable:
            raise AuthenticationError from None
        scopes = scopes_of(claims)
        if missing := [scope for scope in self._required if scope not in scopes]:
            cause = f"it lacks the scope {missing[0]}, and has {scopes}"
            log.warning("token refused", extra={"fields": {"cause": cause[:500]}})
        if len(self._good) >= _REMEMBERED_TOKENS:
            self._good.clear()
        self._good[token] = _Verified(
            token=token,
            client_id=claims["sub"],
            scopes=scopes,
            expires_at=int(claims["exp"]) if claims.get("exp") else None,
            caller=self._provider.caller(claims, token),
            recheck_at=time.time() + _REMEMBERED_SECONDS,
        )
        return self._good[token]


class SignIn:
    def __init__(self, server: Server) -> None:
        self._provider = Provider(server)
        self._url = server.public_url
        self._audience = server.option(AUDIENCE)
        self._scopes = server.option(SCOPES)
        self._advertised = server.option(ADVERTISED_SCOPES) or self._scopes

    def protect(self, app: ASGIApp, path: str) -> ASGIApp:
        """A token for /mcp is good for every profile, and a token for a profile for that alone."""
        resource = f"{self._url}{path}"
        audiences = [self._audience] if self._audience else [resource, f"{self._url}/mcp"]
        metadata = build_resource_metadata_url(AnyHttpUrl(resource))
        required = RequireAuthMiddleware(
            app, self._scopes, metadata, scopes_supported=self._advertised or None
        )
        backend = BearerAuthBackend(_Verifier(self._provider, audiences, self._scopes))
        return AuthenticationMiddleware(required, backend, _provider_down)

    def metadata_routes(self, path: str) -> list[Route]:
        """RFC 9728: tells a client where to sign in."""
        document = {
            "resource": f"{self._url}{path}",
            "authorization_servers": [self._provider.issuer],
            "bearer_methods_supported": ["header"],
            **({"scopes_supported": self._advertised} if self._advertised else {}),
        }

        async def describe(request: Request) -> Response:
            return JSONResponse(document)

        methods = ["GET", "OPTIONS"]
        address = f"/.well-known/oauth-protected-resource{path}"
        return [Route(address, cors_middleware(describe, methods), methods=methods)]

    @staticmethod
    def caller_of(scope: Scope) -> Caller:
        caller: Caller = scope["user"].access_token.caller
        return caller


def _provider_down(connection: HTTPConnection, error: AuthenticationError) -> Response:
    """Not a 401, which would make clients throw away a good token."""
    body = {"error": "temporarily_unavailable", "error_description": "Tokens cannot be checked now"}
    return JSONResponse(body, 503, {"Retry-After": "10"})
