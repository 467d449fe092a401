"""Roles, profiles, resources and settings, for a caller who does not sign in."""

import getpass
import json

import pytest
from mcp import MCPError

from support.api import Reply
from support.servers import Generated

PLAN = {"plan_delete_ticket", "apply_delete_ticket"}


def read(session, uri):
    return session.portal.call(session.client.read_resource, uri).contents[0]


def test_what_a_role_lacks_is_neither_listed_nor_reachable(desk, api, era):
    api.on("GET /ticket", {"id": 1})
    with desk.connect("--role", "viewer", era=era) as viewer:
        assert not viewer.tools().keys() & {"run_hook", *PLAN}
        with pytest.raises(MCPError, match="Unknown tool"):
            viewer.result("plan_delete_ticket")
        resources = viewer.portal.call(viewer.client.list_resources).resources
        assert [resource.uri for resource in resources] == ["desk://policy"]
        with pytest.raises(MCPError, match="Unknown resource"):
            read(viewer, "desk://newest")
        assert api.requests == []
        assert [link.uri for link in viewer.result("get_ticket").content[1:]] == ["desk://policy"]


def test_profiles(desk):
    with desk.connect("--role", "agent", "--profile", "triage") as triage:
        assert triage.tools().keys() == {"find_tickets", *PLAN}
        with pytest.raises(MCPError, match="Unknown tool"):
            triage.result("who_am_i")
        with pytest.raises(MCPError):
            read(triage, "desk://newest")
    with desk.connect("--role", "agent", "--profile", "read-only") as reading:
        assert "find_tickets" in reading.tools()
        assert not reading.tools().keys() & PLAN
        assert read(reading, "desk://policy").text


def test_resources(session, api):
    policy = read(session, "desk://policy")
    assert (policy.text, policy.mime_type) == ("Be kind.\n", "text/markdown")
    api.on("GET /ticket", {"id": 4, "undeclared": True}, Reply(403, {}))
    assert json.loads(read(session, "desk://newest").text) == {"id": 4, "undeclared": True}
    with pytest.raises(MCPError) as refused:
        read(session, "desk://newest")
    assert refused.value.error.data["code"] in ("UPSTREAM_AUTH", "FORBIDDEN")


def test_the_caller_and_the_settings(session):
    assert session.call("who_am_i") == {
        "id": getpass.getuser(),
        "roles": ["agent"],
        "region": "eu",
        "ceiling": 10.5,
    }


def test_a_cursor_does_not_outlive_a_change_of_settings(desk, api):
    api.on("GET /tickets", [{"id": n} for n in range(3)])
    with desk.connect("--role", "agent") as first:
        cursor = first.call("find_tickets", owner="a")["next_cursor"]
    with desk.connect("--role", "agent") as same:
        assert same.call("find_tickets", owner="a", cursor=cursor)["items"] == [{"id": 2}]
    elsewhere = Generated(desk.folder, desk.env | {"DESK_REGION": "us"})
    with elsewhere.connect("--role", "agent") as other:
        assert other.fail("find_tickets", owner="a", cursor=cursor)["code"] == "BAD_CURSOR"


def test_everything_that_is_wrong_is_named_at_start(desk):
    faults = {"SHOP_TOKEN": "", "DESK_CEILING": "", "DESK_REGION": "asia", "DESK_PROFILE": "all"}
    run = desk.run(env=desk.process_env | faults | {"DESK_ROLE": ""})
    assert (run.returncode, run.stdout) == (1, "")
    for named in [
        "Choose a role with --role or DESK_ROLE. The roles are: viewer, agent.",
        "There is no profile all. The profiles are: triage, read-only.",
        '`DESK_REGION` is "asia", but must be one of ["eu","us"].',
        "`DESK_CEILING` is missing; give a number.",
        "SHOP_TOKEN",
    ]:
        assert named in run.stderr
    assert "Traceback" not in run.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--role", "agent", "--role", "boss"], 1, "There is no role boss"),
        (["--profile", ""], 2, "--profile is empty"),
        (["--port", "0"], 2, "--port needs --http"),
        (["--http", "--port", "x"], 2, "--port or DESK_PORT must be a whole number"),
    ],
)
def test_wrong_options(desk, arguments, status, message):
    run = desk.run(*arguments)
    assert run.returncode == status
    assert message in run.stderr
