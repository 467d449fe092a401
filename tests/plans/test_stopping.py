"""A server that is cancelled, stopped or killed while a write is at the API."""

import asyncio
import signal
from contextlib import suppress

import pytest
from mcp.types import ElicitResult

from support.listening import Listening
from support.payments import Gate, after_effect, age, audit

pytestmark = pytest.mark.anyio


async def apply_until_held(http, action: str, gate: Gate) -> str:
    """Apply a plan, and hang up once its write has reached the gate."""

    async def approve(context, question):
        return ElicitResult(action="accept", content={"approve": True})

    async with http.client(elicitation_callback=approve) as client:
        planned = await client.call_tool(f"plan_{action}", {"order": "7"})
        arguments = {"plan_id": planned.structured_content["plan_id"]}
        call = asyncio.create_task(client.call_tool(f"apply_{action}", arguments))
        assert await asyncio.to_thread(gate.reached.wait, 60)
        call.cancel()
        with suppress(asyncio.CancelledError):
            await call
    return arguments["plan_id"]


async def test_a_stop_waits_for_a_plan_whose_call_was_cancelled(server, shop):
    shop.will("7", "holds", gate := Gate())
    with Listening(server) as http:
        plan_id = await apply_until_held(http, "ship", gate)
        assert "being applied" in server.run("resolve", plan_id).stderr
        http.process.send_signal(signal.SIGTERM)
        await asyncio.sleep(0.5)
        gate.open.set()
        assert http.process.wait(60) == 0
    assert audit(server)[-1]["status"] == "applied"
    assert shop.count("7", "shipments") == 1


@pytest.mark.parametrize(("seconds", "requests"), [(60, 2), (7200, 1)])
async def test_after_a_crash_a_key_is_trusted_for_an_hour(
    server, shop, store, api, seconds, requests
):
    shop.will("7", "charges", after_effect(gate := Gate()))
    with Listening(server) as http:
        plan_id = await apply_until_held(http, "charge", gate)
        http.process.kill()
    gate.open.set()
    age(store, seconds)
    async with server.client() as client:
        blocked = await client.call_tool("add_note", {"order": "7", "text": "a"})
        assert blocked.structured_content["error"]["code"] == "OUTCOME_UNKNOWN"
        answer = await client.call_tool("apply_charge", {"plan_id": plan_id})
    assert (answer.is_error, len(api.writes)) == (requests == 1, requests)
    assert shop.count("7", "charges") == 1
