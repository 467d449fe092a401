"""A sign-in service that replaces the refresh token at each use, on both stores."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor, wait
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
    """Takes only the newest tokens. By default an access token expires at once."""

    def __init__(self, api):
        self.valid, self.used, self.delay, self.rotates = "refresh-token-0", [], 0, True
        self.asked, self.lifetime, self.access = threading.Event(), 0, None
        api.on("POST /token", self.answer)
        api.on("GET /me", self.serve)

    def serve(self, request):
        return {} if request.headers["Authorization"] == f"Bearer {self.access}" else Reply(401)

    def answer(self, request):
        self.used.append(dict(parse_qsl(request.body.decode()))["refresh_token"])
        self.asked.set()
        if self.used[-1] != self.valid:
            return Reply(400, {"error": "invalid_grant"})
        self.access = f"access-token-{len(self.used)}" if self.lifetime else "access-token"
        answer = {"access_token": self.access, "expires_in": self.lifetime}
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
    assert b"-token" not in name.encode() + bytes(value)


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
def test_a_new_token_waits_for_a_store_that_is_failing(server, store, sign_in):
    with server.connect() as one, server.connect() as other, ThreadPoolExecutor() as threads:
        one.call("get_me")
        store.sql("CREATE TRIGGER full BEFORE INSERT ON blobs BEGIN SELECT RAISE(ABORT, 'x'); END")
        calls = [threads.submit(session.call, "get_me") for session in (one, other)]
        assert not wait(calls, timeout=0.5).done
        store.sql("DROP TRIGGER full")
        assert not any(call.exception() for call in calls)
    assert sign_in.used == first(3)


def test_workers_share_an_access_token_until_it_is_refused(server, sign_in):
    sign_in.lifetime = 3600
    with server.connect() as one, server.connect() as other:
        for revoked in (False, True):
            sign_in.access = None if revoked else sign_in.access
            for session in (one, other, one, other):
                session.call("get_me")
    assert sign_in.used == first(2)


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
