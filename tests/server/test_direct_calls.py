"""A plain call is answered without the SDK's dispatch, and must get the SDK's own answer."""

import json
import random
import subprocess
import threading
from http.client import HTTPConnection
from types import SimpleNamespace

import httpx2
import pytest

from support.api import Reply
from support.listening import Listening
from support.raw_stdio import (
    AS_IT_IS,
    BY_THE_SDK,
    META,
    MODERN,
    WITHOUT_THE_SDK,
    Connection,
    call,
    command,
    opened,
)

VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", MODERN)

NUMBERS = ["5", "5.0", "-0", "-0.0", "1e2", "0.07", "1e-7", "9007199254740993", "1" + "0" * 30]
NUMBERS += ["0.1234567890123456789", "1e308", '"12345678901234567.89"', "true", "null"]
TEXTS = ['"a"', '""', r'"\u0000\n\"\\"', r'"\ud83d\ude00"', '"zoë \u2028"', "5", "[]", "{}"]


def plain_calls(version, count):
    chance = random.Random(version)
    tools = ("get_ticket", "get_attachment", "who_am_i", "find_tickets")
    calls = [call(version, tool, id=id) for tool, id in zip(tools, (0, "", "7", -1), strict=True)]
    calls.append(call(version, "get_ticket", progressToken=1, other={"a": None}))
    for _ in range(count):
        values = {name: chance.choice(NUMBERS) for name in ("count", "amount", "price")}
        values |= {"note": chance.choice(TEXTS), "tags": f"[{chance.choice(TEXTS)}]"}
        given = "".join(f',"{k}":{v}' for k, v in chance.sample(list(values.items()), 2))
        calls.append(call(version, "echo", f'{{"code":"T-1"{given}}}'))
    return calls


def unusual_calls(version):
    good = call(version, "who_am_i")
    return [
        call(version, "no_such_tool"),
        call(version, "who_am_i", "null"),
        call(version, "who_am_i", "[]"),
        call(version, "who_am_i", progressToken=1.5),
        call(version, "echo", '{"code":"T-1","amount":1e999}'),
        call(version, "echo", f'{{"code":{"[" * 300}{"]" * 300}}}'),
        call(version, "apply_delete_ticket", '{"plan_id":"none"}'),
        call(VERSIONS[0] if version == MODERN else MODERN, "who_am_i").replace("2026", "2099"),
        good.replace('"id":1', '"id":true'),
        good.replace('"2.0"', '"1.0"'),
        good.replace(f"{META}clientCapabilities", "other"),
    ]


@pytest.fixture
def api(api):
    ticket = {"id": 2**60, "cost": 0.1, "text": "é", "extra": {"none": None, "list": [None]}}
    api.on("GET /ticket", Reply(200, ticket))
    api.on("GET /attachment", Reply(200, b"\x89PNG", {"content-type": "image/png"}))
    return api


def answers(desk, way, version, lines):
    with opened(desk, way, version) as server:
        return [server.ask(line) for line in lines]


@pytest.mark.parametrize("version", ["2025-03-26", "2025-11-25", MODERN])
def test_on_stdio_the_answers_are_the_sdks(desk, api, version):
    plain, unusual = plain_calls(version, 150), unusual_calls(version)
    expected = answers(desk, BY_THE_SDK, version, plain + unusual)
    assert answers(desk, WITHOUT_THE_SDK, version, plain) == expected[: len(plain)]
    assert answers(desk, AS_IT_IS, version, unusual) == expected[len(plain) :]
    outcomes = [answer["result"]["isError"] for answer in expected[: len(plain)]]
    assert outcomes[:3] == [False] * 3 and 20 < sum(outcomes) < len(plain) - 20


def headers_for(version, line):
    headers = {
        "content-type": "application/json",
        "accept": "application/json, text/event-stream",
        "mcp-protocol-version": version,
    }
    name = json.loads(line)["params"]["name"]
    return headers | ({"mcp-method": "tools/call", "mcp-name": name} if version == MODERN else {})


def answers_over_http(desk, way, requests):
    server = SimpleNamespace(
        command=command(desk, way), process_env=desk.process_env, package=desk.package, env=desk.env
    )
    with Listening(server, "--role", "agent", "--no-auth") as http, httpx2.Client() as client:
        replies = [client.post(f"{http.url}/mcp", content=b, headers=h) for b, h in requests]
    return [
        (reply.status_code, reply.json() if reply.text.startswith("{") else reply.text)
        for reply in replies
    ]


def test_over_http_the_answers_are_the_sdks(desk, api):
    plain = [(line, headers_for(v, line)) for v in VERSIONS for line in plain_calls(v, 10)]
    unusual = [(line, headers_for(v, line)) for v in VERSIONS[3:] for line in unusual_calls(v)]
    for version in VERSIONS[3:]:
        good = headers_for(version, line := call(version, "who_am_i"))
        for name in good:
            unusual.append((line, good | {name: "other"}))
            unusual.append((line, {key: value for key, value in good.items() if key != name}))
            unusual.append((line, [(name, "other"), *good.items()]))
    expected = answers_over_http(desk, BY_THE_SDK, plain + unusual)
    assert answers_over_http(desk, WITHOUT_THE_SDK, plain) == expected[: len(plain)]
    assert answers_over_http(desk, AS_IT_IS, unusual) == expected[len(plain) :]
    assert {status for status, _ in expected} >= {200, 400, 406}


@pytest.mark.parametrize("version", ["2025-11-25", MODERN])
def test_progress_cancelling_and_the_end_of_the_input(desk, api, version):
    ended = threading.Event()
    api.on("GET /ticket", lambda request: ended.wait(60) and Reply(200, {"id": 1}))
    try:
        with opened(desk, WITHOUT_THE_SDK, version) as server:
            progress = server.ask(call(version, "get_ticket", id=2, progressToken="mine"))
            server.send(method="notifications/cancelled", params={"requestId": "2"})
            server.send(call(version, "get_ticket", id=3))
            rest = server.end()
    finally:
        ended.set()
    assert progress == {
        "jsonrpc": "2.0",
        "method": "notifications/progress",
        "params": {
            "progressToken": "mine",
            "progress": 1,
            "message": "The API has not answered yet.",
        },
    }
    replies = [reply for reply in rest if "id" in reply]
    closed = {"code": -32000, "message": "Connection closed"}
    assert replies == [{"jsonrpc": "2.0", "id": 3, "error": closed}]


def test_only_a_calls_own_id_cancels_it(desk, api):
    api.on("GET /ticket", Reply(200, {"id": 1}, delay=0.3))
    with opened(desk, WITHOUT_THE_SDK, VERSIONS[3]) as server:
        server.send(call(VERSIONS[3], "get_ticket", id=1))
        server.send(method="notifications/cancelled", params={"requestId": True})
        server.send(call(VERSIONS[3], "get_ticket", id=2))
        assert server.receive()["id"] + server.receive()["id"] == 3


def test_a_connection_that_the_sdk_opened_as_legacy_takes_no_modern_call(desk):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    arguments = [*command(desk, AS_IT_IS), "--role", "agent"]
    with subprocess.Popen(arguments, env=desk.process_env, **pipes) as process:
        server = Connection(process)
        # The opening leaves a version that it does not know to the SDK.
        params = {"protocolVersion": "2020-01-01", "capabilities": {}}
        params["clientInfo"] = {"name": "test", "version": "1"}
        assert "result" in server.ask(id=0, method="initialize", params=params)
        assert "error" in server.ask(call(MODERN, "get_ticket"))
        server.end()


def test_a_request_that_is_cut_short_is_not_run(desk, api):
    line = call(VERSIONS[3], "get_ticket")
    with Listening(desk, "--role", "agent", "--no-auth") as http:
        headers = headers_for(VERSIONS[3], line)
        connection = HTTPConnection(http.url.removeprefix("http://"))
        connection.request("POST", "/mcp", line, headers | {"content-length": len(line) + 1})
        connection.close()
        assert httpx2.post(f"{http.url}/mcp", content=line, headers=headers).status_code == 200
    assert api.lines == ["GET /ticket"]
