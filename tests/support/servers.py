"""Drives a generated server with the SDK's client, in either protocol era."""

import importlib
import importlib.util
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from anyio.from_thread import BlockingPortal, start_blocking_portal

_copies = count()


class Generated:
    """A generated project. `env` is added to the environment of everything started from it."""

    def __init__(self, folder: Path, env: dict[str, str] | None = None) -> None:
        self.folder = folder
        (self.package,) = (main.parent for main in folder.glob("src/*/__main__.py"))
        self._state = TemporaryDirectory(prefix="mcpgen-state-")
        prefix = self.package.name.upper()
        self.env = {
            f"{prefix}_STORE": str(Path(self._state.name, "store.sqlite3")),
            # The page would open a browser on a developer's desktop.
            f"{prefix}_APPROVAL": "elicit,terminal",
            **(env or {}),
        }

    def against(self, api, name: str = "shop", **env: str) -> "Generated":
        """Point the API of this name at a stand-in."""
        self.env |= {f"{name.upper()}_BASE_URL": api.url, **env}
        return self

    @property
    def command(self) -> list[str]:
        return [sys.executable, "-m", self.package.name]

    @property
    def process_env(self) -> dict[str, str]:
        return os.environ | {"PYTHONPATH": str(self.package.parent)} | self.env

    def run(self, *arguments: str, **options) -> subprocess.CompletedProcess[str]:
        """Run the server's own command line to its end."""
        options = {"input": "", "timeout": 120, "env": self.process_env} | options
        return subprocess.run(
            [*self.command, *arguments], capture_output=True, text=True, **options
        )

    @contextmanager
    def imported(self) -> Iterator[str]:
        """Load a private copy of the package, as a new process would. Gives its name."""
        name = f"{self.package.name}_copy{next(_copies)}"
        spec = importlib.util.spec_from_file_location(name, self.package / "__init__.py")
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            with patch.dict(os.environ, self.env):
                spec.loader.exec_module(sys.modules[name])
                yield name
        finally:
            for module in [m for m in list(sys.modules) if m.partition(".")[0] == name]:
                del sys.modules[module]

    @asynccontextmanager
    async def client(self, *arguments: str, era="modern", stdio=False, approve=None, **options):
        """The SDK's client. `approve`, True or False, is the person's answer to each question."""
        from mcp import Client, StdioServerParameters, stdio_client
        from mcp.types import ElicitResult

        async def answer(context, question):
            if approve:
                return ElicitResult(action="accept", content={"approve": True})
            return ElicitResult(action="decline")

        if approve is not None:
            options["elicitation_callback"] = answer
        mode = {"modern": "auto", "legacy": "legacy"}[era]
        async with AsyncExitStack() as stack:
            if stdio:
                program, *rest = [*self.command, *arguments]
                process = StdioServerParameters(command=program, args=rest, env=self.process_env)
                # The SDK's default is the stderr of its import, which may have been a capture.
                server = stdio_client(process, sys.stderr)
            else:
                server = stack.enter_context(self._in_process(arguments))
            yield await stack.enter_async_context(Client(server, mode=mode, **options))

    @contextmanager
    def _in_process(self, arguments: Sequence[str]):
        """The SDK's low-level server. Each `--option value` is given as its variable."""
        options: dict[str, list[str]] = {}
        for option, value in zip(arguments[::2], arguments[1::2], strict=True):
            variable = f"{self.package.name}_{option[2:]}".upper().replace("-", "_")
            options.setdefault(variable, []).append(value)
        variables = {variable: ",".join(values) for variable, values in options.items()}
        with self.imported() as name, patch.dict(os.environ, variables):
            yield importlib.import_module(f"{name}.server").SERVER.local()

    @contextmanager
    def connect(self, *arguments: str, **options) -> Iterator["Session"]:
        """As `client`, for tests that are not async."""
        with start_blocking_portal() as portal:
            connection = portal.wrap_async_context_manager(self.client(*arguments, **options))
            client = connection.__enter__()
            try:
                yield Session(portal, client)
            finally:
                # A failed assertion stays out of the SDK's task groups, which would wrap it.
                connection.__exit__(None, None, None)


class Session:
    def __init__(self, portal: BlockingPortal, client) -> None:
        self.portal = portal
        self.client = client

    def tools(self) -> dict:
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def result(self, tool: str, /, **arguments):
        """The SDK's whole CallToolResult."""
        return self.portal.call(partial(self.client.call_tool, tool, arguments))

    def call(self, tool: str, /, **arguments) -> dict:
        """The payload of a call that must succeed."""
        result = self.result(tool, **arguments)
        assert not result.is_error, result.structured_content
        return result.structured_content

    def fail(self, tool: str, /, **arguments) -> dict:
        """The error of a call that must fail."""
        result = self.result(tool, **arguments)
        assert result.is_error, result.structured_content
        return result.structured_content["error"]
