"""Runs a generated server inside this process, for `call`, `check` and `verify`.

Each run imports the package and its runtime afresh under a name of its own, so no state is shared.
The SDK is slow to import, and is loaded only for a call that may ask for approval.
"""

from __future__ import annotations

import itertools
import logging
import os
import sys
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from io import StringIO
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

import msgspec
from anyio.from_thread import BlockingPortal, start_blocking_portal

from ..scenarios.harness.portal import Asker, as_sent, result_of
from ..scenarios.harness.session import Approve, Caller, DidNotStart, Result

# The runtime's `Api.intercept`: takes a call, its request, and a function that sends it.
Intercept = Callable[[Any, Any, Callable[[], Awaitable[Any]]], Awaitable[Any]]

_runs = itertools.count(1)


class LocalSession:
    def __init__(self, name: str, portal: BlockingPortal, approve: Approve, log: StringIO) -> None:
        self._name = name
        self._portal = portal
        self._asker = Asker(portal, approve)
        self._log = log
        self.server: Any = import_module(f"{name}.server").SERVER

    def runtime(self, module: str) -> Any:
        return import_module(f"{self._name}._runtime.{module}")

    def configure(self, caller: Caller | None, *, read_only: bool) -> None:
        catalog, user = self.server.configure_local()
        offered = {n: tool for n, tool in catalog.tools.items() if tool.read_only or not read_only}
        self._catalog = replace(catalog, tools=offered)
        self._caller = replace(user, id=caller.id, claims=caller.claims) if caller else user

    @property
    def instructions(self) -> str | None:
        return str(self.server.instructions or "") or None

    def tools(self) -> list[dict[str, Any]]:
        return list(self._catalog.tool_definitions(self._caller))

    def call(self, tool: str, arguments: Mapping[str, Any]) -> Result:
        found = self._catalog.tools[tool]
        call = self._run if found.read_only else self._run_through_client
        return self._asker.wait_for(partial(call, found, as_sent(arguments)))

    async def _run(self, tool: Any, arguments: dict[str, Any]) -> Result:
        runner = self.runtime("tools.calls").ToolRunner(self.server, self.server.context)
        result = await runner.call(tool, self._caller, arguments)
        text = "\n".join(part["text"] for part in result["content"] if part["type"] == "text")
        return Result(result["isError"], result["structuredContent"], text)

    async def _run_through_client(self, tool: Any, arguments: dict[str, Any]) -> Result:
        from mcp import Client

        served = self.server.endpoint(self._catalog, lambda request: self._caller).mcp_server()
        async with Client(served, elicitation_callback=self._asker.elicit) as client:
            return result_of(await client.call_tool(tool.name, arguments))

    def read_again(self, call: Any, arguments: Any, link: str | None = None) -> None:
        """Send an intercepted call again, with other arguments or to a link from its reply.

        The intercept sees the outcome. A link is followed on the API's own origin only.
        """

        async def read() -> None:
            context = self.server.context(self._caller)
            fresh = msgspec.structs.replace(call, ctx=context, arguments=arguments, polling=None)
            with suppress(self.runtime("core.errors").ToolError, ValueError):
                request = fresh.request()
                if link:
                    own, linked = urlsplit(request.url), urlsplit(urljoin(request.url, link))
                    url = own._replace(path=linked.path, query=linked.query).geturl()
                    request = msgspec.structs.replace(request, url=url)
                await fresh.fetch(request, fresh=True)

        self._portal.call(read)

    def use_store(self, location: Path) -> Callable[[], None]:
        """Move all but the credentials to another store. Gives a function that closes the first.

        An API may replace a refresh token on use, and the new one must not be thrown away.
        """
        plugin = self.runtime("store").STORE
        plugin.configure(self.server)
        usual = plugin.store
        for name, module in list(sys.modules.items()):
            is_upstream = name.startswith(f"{self._name}._runtime.upstream.")
            if is_upstream and "current_store" in vars(module):
                vars(module)["current_store"] = lambda: usual
        os.environ[self.server.variable(*plugin.options[:1])] = str(location)
        return partial(self._portal.call, usual.close)

    def logged(self) -> str:
        return self._log.getvalue()


@contextmanager
def serve(
    package: Path,
    env: Mapping[str, str],
    caller: Caller | None = None,
    approve: Approve = lambda plan: True,
    *,
    intercept: Intercept | None = None,
    read_only: bool = False,
) -> Iterator[LocalSession]:
    """`env` is the process's whole environment meanwhile. With no `caller`, it is the OS user.

    A `read_only` server lacks the tools that write, and keeps its plans beside the package.
    """
    # The stack is closed by hand: a failure passed into the portal's task group comes out wrapped.
    stack = ExitStack()
    try:
        stack.enter_context(_environment(env))
        name = stack.enter_context(_importable(package))
        log = stack.enter_context(_captured_log(name))
        portal = stack.enter_context(start_blocking_portal())
        try:
            session = LocalSession(name, portal, approve, log)
            if read_only:
                stack.callback(session.use_store(package.with_name(f"{name}.sqlite3")))
            session.configure(caller, read_only=read_only)
            for api in session.server.apis:
                api.intercept = intercept
            stack.enter_context(portal.wrap_async_context_manager(session.server.running()))
        except Exception as fault:
            raise DidNotStart(str(fault) or repr(fault)) from fault
        yield session
    finally:
        stack.close()


@contextmanager
def _environment(env: Mapping[str, str]) -> Iterator[None]:
    def become(variables: Mapping[str, str]) -> None:
        os.environ.clear()
        os.environ.update(variables)

    before = dict(os.environ)
    become(dict(env))
    try:
        yield
    finally:
        become(before)


@contextmanager
def _importable(package: Path) -> Iterator[str]:
    name = f"_mcpgen_server_{next(_runs)}"
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = [str(package)]
    sys.modules[name] = module_from_spec(spec)
    try:
        yield name
    finally:
        for module in [module for module in sys.modules if module.partition(".")[0] == name]:
            del sys.modules[module]


@contextmanager
def _captured_log(name: str) -> Iterator[StringIO]:
    log, logger = StringIO(), logging.getLogger(name)
    handler = logging.StreamHandler(log)
    handler.setLevel(logging.ERROR)
    logger.propagate = False
    logger.addHandler(handler)
    try:
        yield log
    finally:
        logger.removeHandler(handler)
