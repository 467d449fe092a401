"""A legacy host on stdio is asked without the SDK, and must be treated as the SDK would."""

import json
import re
import signal

import pytest

from support.approving import Desktop
from support.raw_stdio import BY_THE_SDK, WITHOUT_THE_SDK, call, opened

VERSION = "2025-06-18"
YES = {"action": "accept", "content": {"approve": True}}
NOT_YES = [
    {"result": {"action": "decline"}},
    {"result": {"action": "cancel", "content": {"approve": True}}},
    {"result": {"action": "accept", "content": {"approve": "true"}}},
    {"result": {"action": "accept"}},
    {"result": {"action": "approve", "content": {"approve": True}}},
    {"result": {}},
    {"error": {"code": -32601, "message": "No forms here."}},
]


def start_apply(host, order):
    """Gives the host's next message."""
    planned = host.ask(call(VERSION, "plan_refund", json.dumps({"order": order})))
    arguments = {"plan_id": planned["result"]["structuredContent"]["plan_id"]}
    return host.ask(call(VERSION, "apply_refund", json.dumps(arguments), id="apply"))


def lasting(message):
    """Without the ids, times and trace that differ from run to run."""
    message.get("params", {}).pop("_meta", None)
    text = json.dumps(message | {"id": None}, sort_keys=True)
    return re.sub(r"pl_\w+|\d+ \w+ \d{4}, \d\d:\d\d|\d+ seconds", "", text)


def test_the_question_and_what_follows_each_answer_are_the_sdks(server, api):
    server.env["DESK_APPROVAL"] = "elicit"
    seen = {}
    for way in (BY_THE_SDK, WITHOUT_THE_SDK):
        with opened(server, way, VERSION, elicitation={}) as host:
            seen[way] = []
            for order, answer in enumerate(NOT_YES, 1001):
                question = start_apply(host, str(order))
                outcome = host.ask(id=question["id"], **answer)
                assert question["method"] == "elicitation/create" and outcome["result"]["isError"]
                seen[way] += [lasting(question), lasting(outcome)]
    assert seen[WITHOUT_THE_SDK] == seen[BY_THE_SDK]
    assert not api.writes


@pytest.mark.parametrize("capabilities", [{}, {"elicitation": {"url": {}}}])
def test_a_host_with_no_forms_is_not_asked(server, api, capabilities):
    server.env["DESK_APPROVAL"] = "elicit"
    with opened(server, WITHOUT_THE_SDK, VERSION, **capabilities) as host:
        error = start_apply(host, "1001")["result"]["structuredContent"]["error"]
    assert error["code"] == "APPROVAL_REQUIRED" and not api.writes


def test_only_the_answer_to_the_open_question_approves(server, api):
    with opened(server, WITHOUT_THE_SDK, VERSION, elicitation={}) as host:
        first = start_apply(host, "1001")
        withdrawn = host.ask(method="notifications/cancelled", params={"requestId": "apply"})
        assert withdrawn["params"]["requestId"] == first["id"]
        second = start_apply(host, "1002")
        host.send(id=first["id"], result=YES)
        host.send(json.dumps({"id": second["id"], "result": YES}))
        # A request of the host's own, which happens to have the question's id.
        assert host.ask(id=second["id"], method="ping", result=YES)["result"] == {}
        assert not api.writes
        applied = host.ask(id=str(second["id"]), result=YES)
    assert (applied["id"], applied["result"]["isError"]) == ("apply", False)
    assert ["1002" in write.path for write in api.writes] == [True]


def test_a_host_that_leaves_while_it_is_asked_opens_no_browser(server, api, tmp_path):
    desktop = Desktop(tmp_path)
    server.env |= {"BROWSER": str(desktop.script), "DESK_APPROVAL": "elicit,page"}
    with opened(server, WITHOUT_THE_SDK, VERSION, elicitation={}) as host:
        start_apply(host, "1001")
        assert host.end()[-1]["error"]["message"] == "Connection closed"
    assert not desktop.opened and not api.writes


def test_a_host_that_has_stopped_reading_does_not_hold_up_the_end(server):
    with opened(server, WITHOUT_THE_SDK, VERSION, elicitation={}) as host:
        start_apply(host, "1001")
        # Enough unread answers to fill the pipe.
        for id in range(20):
            host.send(call(VERSION, "plan_refund", id=f"{id}{'.' * 20_000}"))
        host.process.send_signal(signal.SIGTERM)
        assert host.process.wait(20) == 0
