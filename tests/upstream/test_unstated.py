"""What a server does right although its actions.yaml says nothing about it."""

import pytest

from support.api import Reply
from support.wire import (
    INTEGER,
    TEXT,
    connected,
    content,
    detail,
    document,
    generate,
    listing,
    operation,
    parameter,
    record,
)

TOKEN = "abcDEF123+ghi/JKL456=="
KEY = "k3y-s3cr3t"
JOB = content(record(id=INTEGER, state=TEXT))
SPEC = document(
    operation("listJobs", "GET /jobs", reply=content(record(data=listing(record(id=INTEGER))))),
    operation(
        "findJob",
        "GET /job",
        parameter("tenant"),
        parameter("filter", schema={"type": "object", "additionalProperties": True}),
        reply=JOB,
    ),
    operation("pay", "POST /pay", body=content(record(amount={"type": "number"}))),
)
ACTIONS = {
    "list_jobs": {
        "kind": "list",
        "description": "Lists jobs.",
        "rows": {"call": "listJobs", "as": "job", "returns": {"id": "= job.id"}},
    },
    "find_job": detail(
        "findJob",
        {"tenant": "mine", "filter": "= input.filter"},
        {"filter": {"like": "findJob.filter", "optional": True}},
        {"state": "= reply.state"},
    ),
    "pay": {
        "kind": "write",
        "description": "Pays.",
        "input": {"amount": {"type": "number", "default": 1}},
        "subject": "the payment of {input.amount}",
        "writes": {"paid": {"call": "pay", "with": {"amount": "= input.amount"}}},
        "returns": {"paid": True},
    },
}


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    auth = {"bearer": "TOKEN", "header": {"X-Key": "KEY"}}
    server = generate(tmp_path_factory.mktemp("unstated"), SPEC, ACTIONS, auth=auth)
    with connected(server, TOKEN=TOKEN, KEY=KEY) as session:
        yield session


@pytest.mark.parametrize(
    ("tool", "code"),
    [
        ("list_jobs", "UPSTREAM_REJECTED"),
        ("find_job", "UPSTREAM_REJECTED"),
        ("pay", "OUTCOME_UNKNOWN"),
    ],
)
def test_an_error_in_a_200_is_no_success(session, upstream, tool, code):
    upstream.on("*", {"ok": False, "error": "account frozen", "data": None})
    error = session.fail(tool)
    assert (error["code"], "account frozen" in error["message"]) == (code, True)
    assert len(upstream.requests) == 1


def test_an_error_beside_the_data_is_data(session, upstream):
    upstream.on("*", {"state": "failed", "error": "disk full"})
    assert session.call("find_job") == {"state": "failed"}


def test_an_answer_that_is_not_ready_is_no_empty_list(session, upstream):
    upstream.on("*", Reply(202, {}))
    error = session.fail("list_jobs")
    assert (error["code"], error["isRetryable"]) == ("UPSTREAM_UNAVAILABLE", True)


@pytest.mark.parametrize(
    ("before", "quoted"),
    [
        ("", r"abcDEF123\u002Bghi/JKL456=="),
        ("", r"abcDEF123+ghi\/JKL456\u003d\u003d"),
        ("", "abcDEF123%2bghi%2fJKL456%3d%3d"),
        ("", "abcDEF123%2Bghi/JKL456=="),
        ("key%3D", KEY),
    ],
)
def test_a_secret_is_removed_however_it_is_escaped(session, upstream, before, quoted):
    body = f'{{"state": "{before}{quoted}!"}}'.encode()
    upstream.on("*", Reply(200, body, {"content-type": "application/json"}))
    assert session.call("find_job") == {"state": f"{before}REDACTED-CREDENTIAL!"}


def test_an_objects_field_cannot_override_another_parameter(session, upstream):
    upstream.on("*", {"state": "done"})
    assert session.fail("find_job", filter={"tenant": "theirs"})["code"] == "INVALID_INPUT"
    session.call("find_job", filter={"name": "a"})
    assert upstream.lines == ["GET /job?tenant=mine&name=a"]


@pytest.mark.parametrize(
    ("first", "second"), [(5, 5.0), ("12345678901234567.8", "12345678901234567.80")]
)
def test_a_number_spelt_another_way_does_not_pay_twice(session, upstream, first, second):
    upstream.on("*", Reply(204))
    session.call("pay", amount=first)
    assert session.call("pay", amount=second) == {"paid": True, "repeated": True}
    assert [request.body for request in upstream.requests] == [f'{{"amount":{first}}}'.encode()]
