"""A server: its tools, its configuration and its lifetime."""

from __future__ import annotations

import asyncio
import hashlib
import logging
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Protocol

from ..core import clock
from ..core.config import DEFAULT_VERSION, ServerConfig
from ..core.context import DEADLINE_SECONDS, Caller, Context, os_user
from ..core.options import PROFILE, ROLE, Option, StartError
from ..core.plugins import Plugin
from ..language.values import encode_json, to_json
from ..tools.base import Action, Readable, Tool
from ..tools.calls import ToolRunner
from ..tools.catalog import Catalog
from ..tools.settings import ServerSettings, load_settings

if TYPE_CHECKING:
    from mcp.server.lowlevel import Server as McpServer

    from .protocol import Endpoint

__all__ = ["DEADLINE_SECONDS", "HttpTransport", "Server", "os_user"]


class Upstream(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def scope(self) -> str: ...
    @property
    def per_caller(self) -> bool: ...
    @property
    def plugins(self) -> Sequence[Plugin]: ...
    def problems(self) -> list[str]: ...
    async def close(self) -> None: ...


@dataclass(frozen=True)
class HttpTransport:
    options: Sequence[Option[Any]]
    # Takes the server and the name of its module, which each worker imports again.
    serve: Callable[[Server, str], None]


class Server(ServerConfig):
    def __init__(
        self,
        name: str,
        *,
        tools: Sequence[Action],
        version: str = DEFAULT_VERSION,
        instructions: str | None = None,
        timezone: str = "UTC",
        apis: Sequence[Upstream] = (),
        roles: Mapping[str, str | None] | None = None,
        profiles: Mapping[str, Sequence[Action]] | None = None,
        resources: Sequence[Readable] = (),
        settings: ServerSettings | None = None,
        claims: Sequence[str] = (),
        http: HttpTransport | None = None,
    ) -> None:
        super().__init__(
            name, version=version, instructions=instructions, roles=roles, claims=claims
        )
        self.http = http
        self.timezone = timezone
        self.apis = apis
        self.resources = resources
        self.settings = ServerSettings() if settings is None else settings
        self.tools = _by_name(tools)
        self.profiles = {name: _by_name(actions) for name, actions in (profiles or {}).items()}
        reading = [action for action in tools if all(tool.read_only for tool in action.tools)]
        self.profiles.setdefault("read-only", _by_name(reading))
        # The APIs' plugins come first, so that they stop last.
        users: list[Upstream | Tool[Any]] = [*apis, *self.tools.values()]
        self.plugins = list(dict.fromkeys(plugin for user in users for plugin in user.plugins))
        self._settings = b""
        self._users = 0
        self._lifetime = AsyncExitStack()

    def configure(self, *, signed_in: bool = False, problems: Sequence[str] = ()) -> None:
        """Read the environment before serving, and report all that is wrong with it at once."""
        problems = [*problems, *load_settings(self.settings)]
        for api in self.apis:
            problems += api.problems()
            if api.per_caller and not signed_in:
                problems.append(
                    f"The API {api.name} exchanges each caller's token, so it needs --http and --issuer."
                )
        try:
            self.configure_plugins()
        except StartError as error:
            problems += error.args
        if problems:
            raise StartError(*problems)
        self._settings = encode_json(to_json(self.settings))

    def configure_plugins(self) -> None:
        clock.use_timezone(self.timezone)
        for plugin in self.plugins:
            plugin.configure(self)

    @asynccontextmanager
    async def running(self, *, serving: bool = True) -> AsyncIterator[None]:
        """May be nested: the plugins start on the first entry, and stop on the last exit."""
        self._users += 1
        try:
            if self._users == 1:
                for api in self.apis:
                    self._lifetime.push_async_callback(api.close)
                for plugin in self.plugins:
                    self._lifetime.push_async_callback(plugin.stop)
                    if serving:
                        await plugin.start(self)
            yield
        finally:
            self._users -= 1
            if not self._users:
                await self._stop()

    async def _stop(self) -> None:
        from anyio import CancelScope

        # A write that is under way must be journalled, however the server came to stop.
        with CancelScope(shield=True):
            await self._lifetime.aclose()

    def context(self, caller: Caller) -> Context:
        deadline = asyncio.get_running_loop().time() + DEADLINE_SECONDS
        # One person acting for two tenants is two callers.
        who = caller.issuer, caller.id, caller.tenant
        credentials = {api.name: api.scope for api in self.apis}
        scope = _scope(who, self._settings, *credentials.values())
        return Context(
            caller,
            clock.now(),
            deadline,
            scope=scope,
            settings=self._settings,
            credentials=credentials,
        )

    def local_problems(self, roles: Sequence[str]) -> list[str]:
        """What is wrong with the roles of a caller who does not sign in."""
        known = ", ".join(self.roles) or "none"
        if self.roles and not roles:
            advice = f"Choose a role with --role or {self.variable(ROLE)}. The roles are: {known}."
            if all(tool.roles for tool in self.tools.values()):
                return [advice]
            logging.getLogger(__name__).warning(
                "Only the tools that need no role are served. %s", advice
            )
        return [
            f"There is no role {r}. The roles are: {known}." for r in roles if r not in self.roles
        ]

    def profile_problems(self, profile: str | None) -> list[str]:
        if profile is None or profile in self.profiles:
            return []
        return [f"There is no profile {profile}. The profiles are: {', '.join(self.profiles)}."]

    def catalog(self, tools: Mapping[str, Tool[Any]]) -> Catalog:
        """A profile of the author's has only the resources that its tools link to."""
        is_whole = tools.keys() in (self.tools.keys(), self.profiles["read-only"].keys())
        linked = [link for tool in tools.values() for link in tool.links]
        return Catalog(tools, [item for item in self.resources if is_whole or item in linked])

    def configure_local(
        self, roles: Sequence[str] | None = None, profile: str | None = None
    ) -> tuple[Catalog, Caller]:
        """Configure the server for this OS user. Gives what is served, and to whom."""
        roles = self.option(ROLE) if roles is None else roles
        profile = profile or self.option(PROFILE)
        self.public_url = None
        self.configure(problems=self.local_problems(roles) + self.profile_problems(profile))
        return self.catalog(self.profiles[profile] if profile else self.tools), os_user(roles)

    def endpoint(
        self,
        catalog: Catalog,
        caller_of: Callable[[Any], Caller],
        admit: Callable[[Caller], None] = lambda caller: None,
    ) -> Endpoint:
        """Imports the SDK. `caller_of` takes its request; `admit` may raise a ToolError."""
        from .protocol import Endpoint

        runner = ToolRunner(self, self.context, admit)
        return Endpoint(catalog, runner, caller_of, self.running)

    def local(
        self,
        roles: Sequence[str] | None = None,
        profile: str | None = None,
        caller: Caller | None = None,
    ) -> McpServer[Any]:
        """The MCP server for this OS user, for an `mcp.Client` in the same process."""
        catalog, user = self.configure_local(roles, profile)
        return self.endpoint(catalog, lambda request: caller or user).mcp_server()


@lru_cache(maxsize=1000)
def _scope(who: tuple[str, ...], settings: bytes, *credentials: str) -> str:
    upstream = b"[%b,%b]" % (settings, encode_json(credentials))
    return hashlib.sha256(encode_json(who) + upstream).hexdigest()


def _by_name(actions: Sequence[Action]) -> dict[str, Tool[Any]]:
    return {tool.name: tool for action in actions for tool in action.tools}
