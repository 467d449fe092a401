"""A real process, spoken to line by line, so that anything else on stdout would show."""

import json
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from support.api import Reply

ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


def line(tool, meta=None, **arguments):
    params = {"name": tool, "arguments": arguments, "_meta": ENVELOPE | (meta or {})}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    return json.dumps(request).encode() + b"\n"


def ask(process, request):
    process.stdin.write(request)
    process.stdin.flush()
    return json.loads(process.stdout.readline())


def payload(process, tool, meta=None, **arguments):
    return ask(process, line(tool, meta, **arguments))["result"]["structuredContent"]


@contextmanager
def started(desk, *arguments, command=None, **streams):
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
    command = [*(command or desk.command), "--role", "agent", *arguments]
    with subprocess.Popen(command, env=desk.process_env, **streams) as process:
        try:
            yield process
        finally:
            process.kill()


def test_the_sdk_client_in_both_eras(desk, era):
    with desk.connect("--role", "agent", era=era, stdio=True) as session:
        assert session.client.instructions == "A help desk."
        assert session.call("run_hook", text="zoë") == {"shouted": "ZOË"}


def test_stdout_carries_only_messages_and_stderr_a_structured_log(desk):
    with started(desk, "--log-level", "info") as process:
        assert payload(process, "run_hook", text="private argument")["shouted"]
        assert payload(process, "run_hook", text="crash")["error"]["code"] == "INTERNAL"
        assert (
            "at most 16000000 bytes" in ask(process, b"x" * 16_000_001 + b"\n")["error"]["message"]
        )
        not_a_number = payload(process, "echo", code="T-1", amount=float("nan"))
        assert not_a_number["error"]["code"] == "INVALID_INPUT"
        out, err = process.communicate(timeout=60)
    assert (process.returncode, out) == (0, b"")
    assert err.count(b"a stray print") == err.count(b"a stray write") == 2
    log = [json.loads(text) for text in err.splitlines() if text.startswith(b"{")]
    calls = [entry["outcome"] for entry in log if entry["message"] == "tool call"]
    assert calls == ["ok", "INTERNAL", "INVALID_INPUT"]
    assert any("the private cause" in entry.get("exception", "") for entry in log)
    assert b"private argument" not in err


def test_malformed_requests_are_answered_and_the_server_goes_on(desk):
    good = line("run_hook", text="a")
    malformed = [
        (b'{"jsonrpc":"2.0","id":7,"method":"tools/call","params":[]}\n', 7),
        (b'{"jsonrpc":"2.0","id":1.5,"method":"tools/list"}\n', None),
        (good.replace(b'"a"', rb'"\ud800"'), 1),
        (good.replace(b'"a"', b'"\xff"'), 1),
    ]
    with started(desk) as process:
        for request, id in malformed:
            reply = ask(process, b"not JSON\n\n" + request)
            assert (reply["id"], reply["error"]["code"]) == (id, -32600)
        assert ask(process, good.replace(b"\n", b"\r\n"))["result"]["isError"] is False
        # A client that stops listening ends the server.
        process.stdout.close()
        process.stdin.write(good)
        process.stdin.flush()
        assert process.wait(60) == 0


@pytest.mark.parametrize("one_socket", [False, True], ids=["as Node.js does", "as inetd does"])
def test_sockets_in_place_of_pipes(desk, one_socket):
    """One socket for both directions is served by the SDK's own stdio."""
    requests, stdin = socket.socketpair()
    replies, stdout = (requests, stdin) if one_socket else socket.socketpair()
    with requests, stdin, replies, stdout, started(desk, stdin=stdin, stdout=stdout) as process:
        replies.settimeout(60)
        requests.sendall(line("run_hook", text="a"))
        with replies.makefile("rb") as lines:
            assert json.loads(lines.readline())["result"]["structuredContent"] == {"shouted": "A"}
        requests.shutdown(socket.SHUT_WR)
        assert process.wait(60) == 0


def test_a_signal_lets_a_write_finish(desk, api):
    arrived = threading.Event()
    api.on("DELETE /ticket", lambda request: arrived.set() or Reply(204, delay=0.5))
    with started(desk) as process:
        plan_id = payload(process, "plan_delete_ticket")["plan_id"]
        process.stdin.write(line("apply_delete_ticket", plan_id=plan_id))
        process.stdin.flush()
        assert arrived.wait(60)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
    with desk.connect("--role", "agent") as later:
        assert later.call("apply_delete_ticket", plan_id=plan_id)["deleted"]
    assert len(api.writes) == 1


TRACED = """
import runpy, sys
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, export

exporter = export.ConsoleSpanExporter(out=sys.stderr, formatter=lambda s: s.to_json(None) + "\\n")
trace.set_tracer_provider(TracerProvider())
trace.get_tracer_provider().add_span_processor(export.SimpleSpanProcessor(exporter))
runpy.run_module("desk", run_name="__main__")
"""


def test_spans_join_the_clients_trace(desk, api):
    api.on("GET /ticket", Reply(404, {}))
    trace_id = "ab" * 16
    with started(desk, command=[sys.executable, "-c", TRACED]) as process:
        payload(process, "get_ticket", {"traceparent": f"00-{trace_id}-{'cd' * 8}-01"})
        _, err = process.communicate(timeout=60)
    upstream, call = [entry for entry in map(json.loads, err.splitlines()) if "context" in entry]
    assert (call["name"], call["context"]["trace_id"]) == ("tools/call get_ticket", f"0x{trace_id}")
    assert call["attributes"]["mcp.tool.error_code"] == "NOT_FOUND"
    assert upstream["parent_id"] == call["context"]["span_id"]
