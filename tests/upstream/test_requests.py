"""The exact requests that a generated server sends."""

from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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

SCHEMAS = {"s": TEXT, "a": listing(TEXT), "o": record(R=INTEGER, G=INTEGER)}
VALUES = {"s": "blue", "a": ["blue", "black"], "o": {"R": 100, "G": 200}}

# From the table of style examples in the OpenAPI specification, for a text, an array and an object.
STYLES = {
    ("path", "simple", False): "/blue/blue,black/R,100,G,200",
    ("path", "simple", True): "/blue/blue,black/R=100,G=200",
    ("path", "label", False): "/.blue/.blue,black/.R,100,G,200",
    ("path", "label", True): "/.blue/.blue.black/.R=100.G=200",
    ("path", "matrix", False): "/;s=blue/;a=blue,black/;o=R,100,G,200",
    ("path", "matrix", True): "/;s=blue/;a=blue;a=black/;R=100;G=200",
    ("query", "form", False): "?s=blue&a=blue,black&o=R,100,G,200",
    ("query", "form", True): "?s=blue&a=blue&a=black&R=100&G=200",
    ("query", "spaceDelimited", False): "?s=blue&a=blue%20black&o=R%20100%20G%20200",
    ("query", "pipeDelimited", False): "?s=blue&a=blue%7Cblack&o=R%7C100%7CG%7C200",
    ("query", "deepObject", True): "?s=blue&a%5B0%5D=blue&a%5B1%5D=black&o%5BR%5D=100&o%5BG%5D=200",
    ("header", "simple", False): "blue blue,black R,100,G,200",
    ("header", "simple", True): "blue blue,black R=100,G=200",
    ("cookie", "form", False): "s=blue; a=blue,black; o=R,100,G,200",
    ("cookie", "form", True): "s=blue; a=blue; a=black; R=100; G=200",
}


def name_of(where, style, explode):
    return f"{where}_{style.lower()}{'_exploded' * explode}"


def styled(where, style, explode):
    name = name_of(where, style, explode)
    parameters = [parameter(n, where, s, style=style, explode=explode) for n, s in SCHEMAS.items()]
    return operation(name, f"GET /{name}{'/{s}/{a}/{o}' * (where == 'path')}", *parameters)


NUMBER = {"type": "number"}
BINARY = {"type": "string", "format": "binary"}
LINES = listing(record(sku=TEXT, price=NUMBER))
FIELDS = record(text=TEXT, tags=listing(TEXT), lines=LINES, meta=record(a=TEXT))
DEEP = {"style": "deepObject", "explode": True}
FORM = "application/x-www-form-urlencoded"

SPEC = document(
    *(styled(*style) for style in STYLES),
    operation("getFile", "GET /files/{name}/meta", parameter("name", "path")),
    operation(
        "search",
        "GET /search",
        parameter("q"),
        parameter("next", allowReserved=True),
        parameter("ids", schema=listing(INTEGER)),
        parameter("least", schema=NUMBER),
        {"name": "where", "in": "query", **content(record(a=INTEGER))},
        parameter("X-Note", "header"),
        parameter("Transfer-Encoding", "header"),
        parameter("visit", "cookie"),
    ),
    operation(
        "versioned",
        "GET /versioned",
        parameter("X-Version", "header", {**TEXT, "default": "2027-01"}, required=True),
        parameter("X-Mode", "header", {**TEXT, "enum": ["strict"]}, required=True),
    ),
    operation("postJson", "POST /json", body=content(FIELDS, "application/vnd.shop+json")),
    operation("postForm", "POST /form", body=content(FIELDS, FORM)),
    operation(
        "postDeep",
        "POST /deep",
        body=content(
            FIELDS, FORM, encoding={"lines": DEEP, "meta": DEEP, "tags": {"explode": False}}
        ),
    ),
    operation("postParts", "POST /parts", body=content(FIELDS, "multipart/form-data")),
    operation("postBytes", "POST /bytes", body=content(BINARY, "application/pdf")),
    operation("postText", "POST /text", body=content(TEXT, "text/plain")),
)
BODIES = ["postJson", "postForm", "postDeep", "postParts"]


def passing(call, schemas, **step):
    inputs = {name: {**schema, "optional": True} for name, schema in schemas.items()}
    return detail(call, {name: f"= input.{name}" for name in schemas}, inputs, **step)


ACTIONS = {
    **{
        name_of(*style): detail(name_of(*style), {n: f"= input.{n}" for n in SCHEMAS}, SCHEMAS)
        for style in STYLES
    },
    "get_file": detail("getFile", {"name": "= input.name"}, {"name": TEXT}),
    "find": passing(
        "search",
        {
            "next": TEXT,
            "ids": {**listing(INTEGER), "minItems": 0},
            "least": NUMBER,
            "where": record(a=INTEGER),
        },
    ),
    "find_text": detail("search", {"q": "= input.text", "visit": "= input.text"}, {"text": TEXT}),
    "annotate": detail(
        "search", {"X-Note": "= input.text", "Transfer-Encoding": "chunked"}, {"text": TEXT}
    ),
    "versioned": detail("versioned"),
    **{call.lower(): passing(call, FIELDS["properties"]) for call in BODIES},
    "post_nested": detail(
        "postJson",
        {"text": "= NULL", "meta": {"a": "= input.a"}, "lines": [{"sku": "= NULL"}]},
        {"a": {**TEXT, "optional": True}},
    ),
    "post_bytes": detail("postBytes", input={"file": BINARY}, body="= input.file"),
    "post_text": detail("postText", input={"text": TEXT}, body="= input.text"),
}


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    reads = [*BODIES, "postBytes", "postText"]
    with connected(generate(tmp_path_factory.mktemp("requests"), SPEC, ACTIONS, reads=reads)) as it:
        yield it


@pytest.fixture
def sent(session, upstream):
    def call(tool, **arguments):
        upstream.on("*", Reply(204))
        session.call(tool, **arguments)
        return upstream.requests[-1]

    return call


@pytest.mark.parametrize("style", STYLES, ids=lambda style: name_of(*style))
def test_each_style(sent, style):
    request = sent(name_of(*style), **VALUES)
    written = {
        "header": " ".join(str(request.headers[name]) for name in VALUES),
        "cookie": request.headers["cookie"],
    }.get(style[0], request.target.removeprefix(f"/{name_of(*style)}"))
    assert written == STYLES[style]


@pytest.mark.parametrize(
    ("arguments", "query"),
    [
        ({}, ""),
        ({"next": "/a?b=c&d#e+f%"}, "?next=/a?b=c%26d%23e%2Bf%25"),
        ({"least": 1e-7}, "?least=0.0000001"),
        ({"where": {"a": 1}}, "?where=%7B%22a%22%3A1%7D"),
        # Left out, the filter would match everything.
        ({"ids": []}, "?ids="),
    ],
)
def test_query_values(sent, arguments, query):
    assert sent("find", **arguments).target == f"/search{query}"


def test_an_item_that_holds_its_separator_is_refused(session, upstream):
    error = session.fail("query_pipedelimited", **{**VALUES, "a": ["x|y"]})
    assert (error["code"], upstream.requests) == ("INVALID_INPUT", [])


@settings(max_examples=40)
@given(st.text(min_size=1) | st.text("/.?#%&=;+\\ \r\n2Fe", min_size=3))
def test_any_text_stays_one_value(sent, text):
    request = sent("find_text", text=text)
    assert request.query == {"q": text}
    name, value = request.headers["cookie"].split("=")
    assert (name, unquote(value)) == ("visit", text)
    if text not in (".", ".."):
        segments = sent("get_file", name=text).target.split("/")
        assert [unquote(segment) for segment in segments] == ["", "files", text, "meta"]


def test_the_client_does_not_rewrite_a_path(sent):
    assert sent("get_file", name="../a/b:c").target == "/files/..%2Fa%2Fb%3Ac/meta"


@pytest.mark.parametrize("name", ["", ".", ".."])
def test_a_path_value_cannot_change_the_path(session, upstream, name):
    assert session.fail("get_file", name=name)["code"] == "INVALID_INPUT"
    assert upstream.requests == []


@pytest.mark.parametrize("text", ["a\r\nX-Admin: 1", "a\nb", "a\rb", "a\0b", "a\u2028b"])
def test_a_line_break_never_reaches_a_header(session, upstream, text):
    assert session.fail("annotate", text=text)["code"] == "INVALID_INPUT"
    assert upstream.requests == []


def test_an_argument_cannot_change_how_a_request_is_framed(sent):
    headers = sent("annotate", text="hi").headers
    assert (headers["x-note"], headers["transfer-encoding"]) == ("hi", None)


def test_required_headers_with_one_value_are_filled_in(sent):
    headers = sent("versioned").headers
    assert (headers["x-version"], headers["x-mode"]) == ("2027-01", "strict")


ORDER = {
    "text": "é &",
    "tags": ["a", "b"],
    "lines": [{"sku": "x", "price": 0.1}],
    "meta": {"a": "1"},
}


@pytest.mark.parametrize(
    ("tool", "media_type", "body"),
    [
        (
            "postjson",
            "application/vnd.shop+json",
            '{"text":"é &","tags":["a","b"],"lines":[{"sku":"x","price":0.1}],"meta":{"a":"1"}}',
        ),
        (
            "postform",
            FORM,
            "text=%C3%A9%20%26&tags=a&tags=b"
            "&lines=%7B%22sku%22%3A%22x%22%2C%22price%22%3A0.1%7D&meta=%7B%22a%22%3A%221%22%7D",
        ),
        (
            "postdeep",
            FORM,
            "text=%C3%A9%20%26&tags=a,b"
            "&lines%5B0%5D%5Bsku%5D=x&lines%5B0%5D%5Bprice%5D=0.1&meta%5Ba%5D=1",
        ),
    ],
)
def test_bodies(sent, tool, media_type, body):
    request = sent(tool, **ORDER)
    assert (request.headers["content-type"], request.body.decode()) == (media_type, body)


def test_multipart_fields(sent):
    request = sent("postparts", text="é\r\n--", tags=["a", "b"])
    boundary = request.headers.get_param("boundary")
    parts = [("text", "é\r\n--"), ("tags", "a"), ("tags", "b")]
    head = f'--{boundary}\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n'
    assert request.body.decode() == "".join(head % part for part in parts) + f"--{boundary}--\r\n"


def test_omitted_is_not_null_at_any_depth(sent):
    assert sent("post_nested").body == b'{"text":null,"lines":[{"sku":null}]}'


def test_raw_bodies(sent):
    file, text = sent("post_bytes", file="AP8="), sent("post_text", text="é")
    assert (file.headers["content-type"], file.body) == ("application/pdf", b"\0\xff")
    assert (text.headers["content-type"], text.body) == ("text/plain; charset=utf-8", "é".encode())


def test_swaggers_collection_formats(tmp_path, api):
    formats = ["csv", "ssv", "tsv", "pipes", "multi"]
    parameters = [
        {"name": name, "in": "query", **listing(TEXT), "collectionFormat": name} for name in formats
    ]
    route, declared = operation("search", "GET /search", *parameters)
    spec = {"swagger": "2.0", "info": SPEC["info"], "paths": {"/search": {"get": declared}}}
    actions = {"find": detail("search", {name: ["a", "b"] for name in formats})}
    api.on(route, Reply(204))
    with generate(tmp_path, spec, actions).against(api).connect() as session:
        session.call("find")
    assert api.lines == ["GET /search?csv=a,b&ssv=a%20b&tsv=a%09b&pipes=a%7Cb&multi=a&multi=b"]
