"""Each folder in cases/ is a spec that tools get wrong; its expect.md says what is right."""

import ast
from email import message_from_bytes
from pathlib import Path

import pytest

from support.api import Reply

CASES = Path(__file__).parent / "cases"
PNG = bytes.fromhex("89504E470D0A1A0A00FF")
PNG_BASE64 = "iVBORw0KGgoA/w=="


@pytest.fixture
def case(project, api):
    def generate(name, actions, keys="", **env):
        api.on("*", Reply(204))
        server = project.define(actions, CASES / name / "openapi.yaml", keys).generate()
        return server.against(api, SHOP_BASE_URL=f"{api.url}/v1", **env)

    return generate


def test_multipart_upload(case, api):
    actions = """
    actions:
      upload_scan:
        kind: write
        description: Upload a scan.
        input:
          image: {type: string, format: binary}
          about: {like: uploadScan.about}
        subject: scans
        writes:
          sent:
            call: uploadScan
            with: {image: = input.image, about: = input.about}
        returns: {uploaded: true}
    """
    with case("multipart-upload", actions).connect() as session:
        session.call("upload_scan", image=PNG_BASE64, about={"page": 2})
    (sent,) = api.requests
    form = message_from_bytes(sent.head.partition(b"\r\n")[2] + sent.body)
    assert (sent.line, form.get_content_type()) == ("POST /v1/scans", "multipart/form-data")
    assert [
        (
            part.get_param("name", header="content-disposition"),
            part.get_filename(),
            part["content-type"],
            part.get_payload(decode=True),
        )
        for part in form.get_payload()
    ] == [("image", "image", "image/png", PNG), ("about", None, "application/json", b'{"page":2}')]


def test_non_json_response(case, api):
    actions = """
    actions:
      get_label:
        kind: detail
        description: The label.
        steps: {label: {call: getLabel}}
        returns: {label: = label}
      get_stock:
        kind: detail
        description: The stock.
        steps: {stock: {call: getStock}}
        returns: {stock: = stock}
      next_job:
        kind: detail
        description: The next job.
        steps: {job: {call: nextJob}}
        returns: {job_id: = job.id}
    """
    server = case("non-json-response", actions)
    api.on("GET /v1/label", Reply(200, PNG, {"content-type": "image/png"}))
    latin = {"content-type": "text/csv; charset=iso-8859-1"}
    api.on("GET /v1/stock", Reply(200, "item,n\ncafé,2\n".encode("latin-1"), latin))
    with server.connect() as session:
        image = session.result("get_label").content[1]
        assert (image.type, image.mime_type, image.data) == ("image", "image/png", PNG_BASE64)
        assert session.call("get_stock") == {"stock": "item,n\ncafé,2\n"}
        assert session.call("next_job") == {}


def test_nullable(case, api):
    actions = """
    actions:
      clear_room:
        kind: write
        description: Take a lamp out of its room.
        input:
          id: {like: editLamp.id}
          watts: {like: editLamp.watts, optional: true}
        subject: lamp {input.id}
        writes:
          lamp:
            call: editLamp
            with: {id: = input.id, room: = NULL, watts: = input.watts}
        returns: {lamp: = lamp}
    """
    server = case("nullable", actions)
    api.on("*", {"room": None, "tint": None})
    with server.connect() as session:
        watts = session.tools()["clear_room"].input_schema["properties"]["watts"]
        assert session.call("clear_room", id=4) == {"lamp": {"room": None, "tint": None}}
    assert watts["exclusiveMinimum"] == 0
    (sent,) = api.requests
    assert (sent.line, sent.body) == ("PATCH /v1/lamps/4", b'{"room":null}')
    assert sent.headers["content-type"] == "application/merge-patch+json"


def test_oneof_allof_discriminator(case, api):
    actions = """
    actions:
      book_dispatch:
        kind: write
        description: Book a dispatch.
        input:
          via: {like: bookDispatch.via}
          slot: {like: bookDispatch.slot, optional: true}
          dock: {like: bookDispatch.dock, optional: true}
        subject: dispatches
        writes:
          booked:
            call: bookDispatch
            with: {via: = input.via, slot: = input.slot, dock: = input.dock}
        returns: {booked: true}
    """
    with case("oneof-allof-discriminator", actions).connect() as session:
        session.call("book_dispatch", via="locker", slot=3)
        error = session.fail("book_dispatch", via="locker", dock="D")
    assert [(r.line, r.body) for r in api.requests] == [
        ("POST /v1/dispatches", b'{"via":"locker","slot":3}')
    ]
    assert error["code"] == "INVALID_INPUT"
    assert "`slot`" in error["message"]


def test_output_mismatch(case, api):
    actions = """
    actions:
      make_booking:
        kind: write
        description: Make a booking.
        subject: bookings
        writes:
          booking: {call: makeBooking}
        returns: {id: = booking.id, remark: = booking.remark}
    """
    server = case("output-mismatch", actions)
    api.on("*", Reply(201, {"id": 8}), Reply(201, {"id": 9, "remark": None}))
    with server.connect() as session:
        results = [session.call("make_booking", idempotency_key=key) for key in ("first", "second")]
    assert results == [{"id": 8}, {"id": 9}]
    assert [(r.line, r.body) for r in api.requests] == [("POST /v1/bookings", b"")] * 2
    assert api.requests[0].headers["content-type"] is None


def reading(operation, *names):
    """An action that passes each of its optional inputs to the parameter of the same name."""
    inputs = ", ".join(f"{name}: {{like: {operation}.{name}, optional: true}}" for name in names)
    arguments = ", ".join(f"{name}: = input.{name}" for name in names)
    return f"""
    actions:
      read_all:
        kind: detail
        description: Read.
        input: {{{inputs}}}
        steps:
          reply: {{call: {operation}, with: {{{arguments}}}}}
        returns: {{reply: = reply}}
    """


def test_query_styles(case, api):
    actions = reading("listCrates", "tag", "bay", "size", "weight", "sealed", "note")
    with case("query-styles", actions).connect() as session:
        session.call(
            "read_all",
            tag=["red", "a,b"],
            bay=[1, 2],
            size=["s", "m"],
            weight={"min": 0, "max": 9},
            sealed=False,
        )
    assert api.lines == [
        "GET /v1/crates?tag=red,a%2Cb&bay=1&bay=2&size=s%7Cm"
        "&weight%5Bmin%5D=0&weight%5Bmax%5D=9&sealed=false"
    ]


def test_recursive_ref(case, api):
    actions = """
    actions:
      pack_box:
        kind: write
        description: Pack a box.
        input:
          label: {like: packBox.label}
          trays: {like: packBox.trays}
        subject: boxes
        writes:
          box:
            call: packBox
            with: {label: = input.label, trays: = input.trays}
        returns: {box: = box}
    """
    server = case("recursive-ref", actions)
    api.on("*", lambda request: Reply(201, request.json))
    box = {"label": "a", "trays": [{"box": {"label": "b", "trays": []}}]}
    with server.connect() as session:
        assert "$ref" not in session.tools()["pack_box"].model_dump_json()
        assert session.call("pack_box", **box) == {"box": box}
    assert [(r.line, r.json) for r in api.requests] == [("POST /v1/boxes", box)]


def test_spec_text_in_code(case, api):
    server = case("spec-text-in-code", reading("listSigns", "mark"))
    with server.connect() as session:
        mark = session.tools()["read_all"].input_schema["properties"]["mark"]
        session.call("read_all", mark="c\\d")
    assert mark["enum"] == ["it's", 'a"b', "c\\d"]
    assert api.lines == ["GET /v1/signs?mark=c%5Cd"]
    for file in server.folder.rglob("*.py"):
        nodes = ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        assert "LEAKED_INTO_CODE" not in {node.id for node in nodes if isinstance(node, ast.Name)}


def test_swagger2(case, api):
    actions = """
    actions:
      add_seed:
        kind: write
        description: Add a seed.
        input:
          beds: {like: addSeed.beds}
          kind: {like: addSeed.kind}
        subject: seeds
        writes:
          added:
            call: addSeed
            with: {beds: = input.beds, kind: = input.kind}
        returns: {added: true}
    """
    server = case("swagger2", actions)
    with server.connect() as session:
        session.call("add_seed", beds=["a", "b"], kind="pea")
    (sent,) = api.requests
    assert (sent.line, sent.body) == ("POST /v1/seeds?beds=a,b", b'{"kind":"pea"}')
    assert sent.headers["content-type"] == "application/json"
    assert '"http://127.0.0.1:18200/v1"' in (server.package / "api/shop.py").read_text()


def test_upstream_auth(case, api):
    actions = f"""{reading("listMeters", "zone")}
      get_health:
        kind: detail
        description: Health.
        steps: {{reply: {{call: getHealth}}}}
        returns: {{reply: = reply}}
    """
    keys = "auth: {bearer: SHOP_TOKEN, query: {app_key: SHOP_KEY}}"
    with case("upstream-auth", actions, keys, SHOP_TOKEN="T", SHOP_KEY="K").connect() as session:
        session.call("read_all", zone="z1")
        session.call("get_health")
    assert [(r.line, r.headers["authorization"]) for r in api.requests] == [
        ("GET /v1/meters?zone=z1&app_key=K", "Bearer T"),
        ("GET /v1/health", None),
    ]


def test_yaml_oddities(case, api):
    actions = reading("listSwitches", "state", "country", "day", "at")
    with case("yaml-oddities", actions).connect() as session:
        session.call("read_all", state="on", country="NO", day="2027-01-02", at="12:30")
    assert api.lines == ["GET /v1/switches?state=on&country=NO&day=2027-01-02&at=12%3A30"]


def test_every_case_has_a_test():
    assert {f"test_{case.name.replace('-', '_')}" for case in CASES.iterdir()} <= globals().keys()
