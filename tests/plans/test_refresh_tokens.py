"""A sign-in service that replaces the refresh token at each use, on both stores."""

import asyncio
import threading
from urllib.parse import parse_qsl

import pytest

from support.api import Reply
from support.checkers import assert_clean
from support.servers import Generated
from support.stores import sqlite_only
from support.wire import TEXT, content, detail, document, generate, operation, record

SPEC = document(operation("getMe", "GET /me", reply=content(record(name=TEXT))))
GRANT = {"token_url": "http://127.0.0.1:9/token", "client_id": "ID", "refresh_token": "REFRESH"}


class SignIn:
    """Takes each token once. Its access tokens expire at once, so every call refreshes."""

    def __init__(self, api):
        self.valid, self.used, self.delay, self.rotates = "refresh-token-0", [], 0, True
        self.asked = threading.Event()
        api.on("POST /token", self.answer)
        api.on("GET /me", {"name": "Ada"})

    def answer(self, request):
        self.used.append(dict(parse_qsl(request.body.decode()))["refresh_token"])
        self.asked.set()
        if self.used[-1] != self.valid:
            return Reply(400, {"error": "invalid_grant"})
        answer = {"access_token": "access", "expires_in": 0}
        if self.rotates:
            answer["refresh_token"] = self.valid = f"refresh-token-{len(self.used)}"
        return Reply(200, answer, delay=self.delay)


def first(count):
    return [f"refresh-token-{number}" for number in range(count)]


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("refresh")
    return generate(folder, SPEC, {"get_me": detail("getMe")}, auth={"oauth2": GRANT})


@pytest.fixture
def sign_in(api):
    return SignIn(api)


@pytest.fixture
def server(generated, store, api):
    env = {"DEMO_STORE": store.location, "ID": "app", "REFRESH": "refresh-token-0"}
    return Generated(generated.folder, env).against(api)


def test_the_generated_code_is_clean(generated):
    assert_clean(generated.folder)


def test_the_newest_token_outlasts_a_restart_and_is_not_readable(server, store, sign_in):
    for _ in range(2):
        with server.connect() as session:
            session.call("get_me")
            session.call("get_me")
    assert sign_in.used == first(4)
    ((name, value),) = store.sql("SELECT id, value FROM blobs")
    assert b"refresh-token" not in name.encode() + bytes(value)


@pytest.mark.anyio
async def test_workers_take_turns(server, sign_in):
    sign_in.delay = 0.05
    async with server.client() as one, server.client() as other:
        for _ in range(3):
            results = await asyncio.gather(*(c.call_tool("get_me", {}) for c in (one, other)))
            assert not any(result.is_error for result in results)
    assert sign_in.used == first(6)


@sqlite_only
def test_a_reply_with_no_new_token_keeps_the_last(server, sign_in):
    with server.connect() as session:
        session.call("get_me")
        sign_in.rotates = False
        session.call("get_me")
        session.call("get_me")
    assert sign_in.used == [*first(2), "refresh-token-1"]


@sqlite_only
def test_a_newly_configured_token_replaces_the_stored_one(server, sign_in):
    with server.connect() as session:
        session.call("get_me")
    server.env["REFRESH"] = sign_in.valid = "signed-in-again"
    with server.connect() as session:
        session.call("get_me")
    assert sign_in.used == ["refresh-token-0", "signed-in-again"]


@sqlite_only
def test_a_token_that_the_store_refused_is_saved_later(server, store, sign_in):
    with server.connect() as session:
        session.call("get_me")
        store.sql("CREATE TRIGGER full BEFORE INSERT ON blobs BEGIN SELECT RAISE(ABORT, 'x'); END")
        session.call("get_me")
        session.call("get_me")
        store.sql("DROP TRIGGER full")
    with server.connect() as session:
        session.call("get_me")
    assert sign_in.used == first(4)


@sqlite_only
@pytest.mark.anyio
async def test_a_stop_waits_for_a_refresh_under_way(server, sign_in):
    sign_in.delay = 0.3
    async with server.client() as client:
        call = asyncio.create_task(client.call_tool("get_me", {}))
        assert await asyncio.to_thread(sign_in.asked.wait, 60)
        call.cancel()
    async with server.client() as client:
        assert not (await client.call_tool("get_me", {})).is_error
    assert sign_in.used == first(2)
