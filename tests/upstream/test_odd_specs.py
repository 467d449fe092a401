"""Specs of odd shapes: one page never passes for a whole list, and each request goes as meant."""

import pytest

from support.api import Reply
from support.project import Project
from support.wire import (
    INTEGER,
    TEXT,
    content,
    detail,
    document,
    generate,
    listing,
    operation,
    parameter,
    record,
)

ROWS = listing(record(id=INTEGER))
PAGE = parameter("page", schema=INTEGER)
COUNT = {"count": "= len(reply)"}


def errors(folder, declared, action, **api):
    apis = {"shop": {"spec": "openapi.yaml", **api}}
    file = {"version": 1, "server": {"name": "demo"}, "apis": apis, "actions": {"get_it": action}}
    return Project(folder).define(file, document(declared)).run("check").errors


@pytest.mark.parametrize(
    ("parameters", "reply"),
    [
        ([PAGE], record(result=record(items=ROWS))),
        ([PAGE], {}),
        ([PAGE], {"oneOf": [ROWS, record(message=TEXT)]}),
        ([parameter("X-Continuation-Token", "header")], record(data=ROWS)),
    ],
)
def test_a_wrapped_list_looks_paged_too(tmp_path, parameters, reply):
    declared = operation("listAll", "GET /all", *parameters, reply=content(reply))
    assert errors(tmp_path, declared, detail("listAll")) == ["unpaged"]


def test_each_style_finds_the_operation_that_it_fits(tmp_path, api):
    linked = record(value=ROWS, **{"@odata.nextLink": TEXT})
    spec = document(
        operation("byLink", "GET /linked", reply=content(linked)),
        operation("byPage", "GET /paged", PAGE, reply=content(record(data=ROWS))),
        operation("atOnce", "GET /once", reply=content(record(data=ROWS))),
    )
    actions = {
        "by_link": detail("byLink", returns=COUNT),
        "by_page": detail("byPage", returns=COUNT),
        "at_once": detail("atOnce", returns={"count": "= len(reply.data)"}),
    }
    paging = [{"url": "= body['@odata.nextLink']"}, {"page": "page"}]
    one, two, job = [{"id": 1}], [{"id": 2}], Reply(202, {"job": "j"})
    api.on("GET /linked", {"value": one, "@odata.nextLink": "/linked?n=2"}, {"value": two})
    # Each page is read again at the end.
    api.on("GET /paged?page=1", {"data": one}, {"data": one}, job)
    api.on("GET /paged?page=2", {"data": two})
    api.on("GET /paged?page=3", {})
    api.on("GET /once", Reply(200, {"data": one}, {"link": '</once?n=2>; rel="next"'}), job)
    with generate(tmp_path, spec, actions, paging=paging).against(api).connect() as session:
        assert session.call("by_link") == session.call("by_page") == {"count": 2}
        assert "only the first part" in session.fail("at_once")["message"]
        for tool in ("by_page", "at_once"):
            assert "still working" in session.fail(tool)["message"]


@pytest.mark.parametrize(
    ("path", "sent"), [("/sandbox/v1", "/sandbox/v1"), ("/live/v1", "/live/v2")]
)
def test_a_written_base_url_moves_an_operations_own_server(tmp_path, api, path, sent):
    live = api.url if path.startswith("/sandbox") else "http://127.0.0.1:9"
    own = operation("getIt", "GET /it", reply=content(ROWS), servers=[{"url": f"{live}/live/v2"}])
    spec = document(own, server=f"{live}/live/v1")
    api.on("*", [])
    server = generate(tmp_path, spec, {"get_it": detail("getIt")}, base_url=api.url + path)
    with server.connect() as session:
        session.call("get_it")
    assert api.lines == [f"GET {sent}/it"]


def test_a_model_cannot_override_a_field_that_the_action_fixes(tmp_path, api):
    extra = {"type": "object", "additionalProperties": TEXT}
    form = content(
        record(amount=INTEGER, extra=extra),
        "application/x-www-form-urlencoded",
        encoding={"extra": {"style": "form", "explode": True}},
    )
    spec = document(
        operation("byForm", "POST /form", body=form),
        operation("byJson", "POST /json", body=content(record(tenant=TEXT))),
    )
    given, done = {"given": extra}, {"done": True}
    actions = {
        "by_form": detail("byForm", {"amount": 5, "extra": "= input.given"}, given, done),
        "by_json": detail("byJson", None, given, done, body="= input.given"),
    }
    keys = {"reads": ["byForm", "byJson"], "with": {"tenant": "mine"}}
    with generate(tmp_path, spec, actions, **keys).against(api).connect() as session:
        assert session.fail("by_form", given={"amount": "9"})["code"] == "INVALID_INPUT"
        assert session.fail("by_json", given={"tenant": "theirs"})["code"] == "INVALID_INPUT"
    assert api.requests == []


def test_data_is_not_sent_as_json_under_another_name(tmp_path):
    declared = operation("find", "POST /find", body=content(record(id=INTEGER), "application/xml"))
    action = detail("find", body={"id": 1})
    assert errors(tmp_path, declared, action, reads=["find"]) == ["type-mismatch"]


def test_codes_keep_their_spelling(project, api):
    spec = """
    openapi: 3.0.3
    paths:
      /it:
        $ref: "#/x-it"
        servers: [{url: /v2}]
    x-it:
      get:
        operationId: getIt
        parameters:
          - {name: branch, in: query, required: true, schema: {type: string, enum: [001]}}
          - {name: month, in: query, required: true, schema: {type: integer, enum: [07]}}
          - {name: phone, in: query, schema: {type: string}}
        responses: {"204": {description: Done.}}
    """
    actions = """
    actions:
      get_it:
        kind: detail
        description: It.
        steps:
          it: {call: getIt, with: {phone: +4479460000}}
        returns: {done: true}
    """
    api.on("*", Reply(204))
    with project.define(actions, spec).generate().against(api).connect() as session:
        session.call("get_it")
    assert api.lines == ["GET /v2/it?branch=001&month=7&phone=%2B4479460000"]


@pytest.mark.parametrize("twin", ["my-shop", "my--shop", "My__Shop"])
def test_two_apis_never_share_a_variable(project, twin):
    spec = document(operation("getIt", "GET /it"))
    apis = {name: {"spec": "openapi.yaml"} for name in (twin, "my_shop")}
    actions = {"get_it": detail("getIt", api="my_shop")}
    file = {"version": 1, "server": {"name": "demo"}, "apis": apis, "actions": actions}
    assert project.define(file, spec).run("check").errors == ["bad-name"]
