"""A server on stdio, spoken to line by line, with or without the SDK's dispatch of tool calls."""

import json
import subprocess
import sys
from contextlib import contextmanager

META = "io.modelcontextprotocol/"
MODERN = "2026-07-28"

AS_IT_IS = ""
# While calls are traced, the SDK answers all of them.
BY_THE_SDK = """
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
trace.set_tracer_provider(TracerProvider())
"""
# A tool call that reaches the SDK's handler fails, which shows the ones that do not.
WITHOUT_THE_SDK = """
from {name}._runtime.serving.protocol import Endpoint
Endpoint.call_tool = None
"""


def command(server, way):
    script = f"{way}\nimport runpy\nrunpy.run_module('{{name}}', run_name='__main__')"
    return [sys.executable, "-c", script.format(name=server.package.name)]


def call(version, tool, arguments="{}", id=1, **meta):
    """As text, since the spelling of its numbers matters."""
    if version == MODERN:
        meta = {f"{META}protocolVersion": version, f"{META}clientCapabilities": {}} | meta
    params = f'"name":"{tool}","arguments":{arguments},"_meta":{json.dumps(meta)}'
    return f'{{"jsonrpc":"2.0","id":{json.dumps(id)},"method":"tools/call","params":{{{params}}}}}'


class Connection:
    def __init__(self, process):
        self.process = process

    def send(self, line=None, **members):
        print(
            line or json.dumps({"jsonrpc": "2.0", **members}), file=self.process.stdin, flush=True
        )

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, line=None, **members):
        self.send(line, **members)
        return self.receive()

    def end(self):
        """Close stdin, and give the messages that still come."""
        self.process.stdin.close()
        rest = [json.loads(line) for line in self.process.stdout]
        assert self.process.wait(60) == 0
        return rest


@contextmanager
def opened(server, way, version, **capabilities):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    arguments = [*command(server, way), "--role", "agent"]
    with subprocess.Popen(arguments, env=server.process_env, **pipes) as process:
        try:
            connection = Connection(process)
            if version != MODERN:
                client = {"name": "test", "version": "1"}
                params = {"protocolVersion": version, "capabilities": capabilities}
                connection.ask(id=0, method="initialize", params=params | {"clientInfo": client})
            # The first call is always the SDK's.
            connection.ask(call(version, "none"))
            yield connection
        finally:
            process.kill()
