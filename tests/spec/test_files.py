"""Reading the text of specs and overlays, and reporting what is wrong with it."""

import json
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest
import yaml

from mcpgen.spec import load_spec
from mcpgen.text.diagnostics import UserError

ENUM = "openapi: 3.0.3\npaths:\n  /a:\n    get:\n      parameters:\n        - {name: q, in: query, schema: {enum: %s}}\n"


def first_parameter(spec):
    return spec.operation("GET /a").parameters[0]


def refusal(work):
    with pytest.raises(UserError) as raised:
        work()
    return raised.value.diagnostics[0]


def test_yaml_is_read_as_1_2(load):
    spec = load(ENUM % "[on, NO, 12:30, 2027-01-02, 1_000, 010, 0x10, 1e3, 0.10, '1', !!str 2]")
    assert first_parameter(spec).schema.enum == (
        *("on", "NO", "12:30", "2027-01-02", "1_000"),
        *("010", 16, Decimal(1000), Decimal("0.10"), "1", "2"),
    )


@pytest.mark.parametrize("name", ["openapi.yaml", "OPENAPI.JSON", "openapi"])
def test_a_file_saved_on_windows(load, name):
    document = yaml.safe_load(ENUM % "[é]")
    text = yaml.dump(document) if name.endswith("yaml") else json.dumps(document, indent="\t")
    spec = load(text.replace("\n", "\r\n").encode("utf-8-sig"), name=name)
    assert first_parameter(spec).schema.enum == ("é",)


def test_half_a_surrogate_pair_can_be_written_out(load):
    text = r'{"openapi": "3.1.0", "info": {"title": "\ud83d \ud83d\ude00 \\ud83d"}}'
    assert load(text, name="a.json").title == "\ufffd \U0001f600 \\ud83d"


@pytest.mark.parametrize("lax", ["0", "NaN", '"two\r\nlines"'])
def test_json_numbers_keep_their_digits_in_strict_and_lax_files(load, lax):
    text = json.dumps(yaml.safe_load(ENUM % "[VALUES]") | {"x-lax": "LAX"}).replace('"LAX"', lax)
    spec = load(text.replace('"VALUES"', "0.10, 1e400, 36893488147419103233"), name="a.json")
    assert [*map(str, first_parameter(spec).schema.enum)] == ["0.10", "1E+400", str(2**65 + 1)]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
TOWER = "a0: &a0 x\n" + "".join(
    f"a{n + 1}: &a{n + 1} {'[' * 150}*a{n}{']' * 150}\n" for n in range(9)
)


@pytest.mark.parametrize(
    ("name", "text", "id"),
    [
        pytest.param("a.yaml", BOMB, "spec-limit", id="aliases"),
        pytest.param("a.yaml", TOWER, "spec-limit", id="deep aliases"),
        pytest.param("a.yaml", "- " * 1_000_000, "spec-limit", id="deep YAML"),
        pytest.param("a.yaml", "- " * 200 + "x", "spec-limit", id="one level too deep"),
        pytest.param("a.yaml", "- " * 199 + "x", "spec-version", id="just shallow enough"),
        pytest.param("a.json", "[" * 1_000_000, "spec-limit", id="deep JSON"),
        pytest.param("a.json", "[" * 300 + "]" * 300, "spec-limit", id="less deep JSON"),
        pytest.param("a.json", "9" * 5000, "spec-syntax", id="long number"),
        ("a.json", "1e99999999999999999999", "spec-syntax"),
        ("a.yaml", "a: &a [*a]", "spec-syntax"),
        ("a.yaml", "a: {{b}}", "spec-syntax"),
        ("a.yaml", "a: é\x07", "spec-syntax"),
        ("a.yaml", "a: 1\n---\nb: 2", "spec-syntax"),
        ("a.yaml", "a: é".encode("utf-16"), "spec-unreadable"),
        ("a.json", '{"a": "é"}'.encode("latin-1"), "spec-unreadable"),
        ("a.yaml", "", "spec-version"),
        ("a.yaml", "<html>", "spec-version"),
    ],
)
def test_unusable_text_is_refused(load, name, text, id):
    assert refusal(lambda: load(text, name=name)).id == id


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.yaml", "a:\n\tb: 1", "not tabs"),
        ("a.yaml", "a:\xa01\nb: 2", "no-break"),
        ("a.yaml", "```yaml\na: 1\n```", "Markdown fence"),
    ],
)
def test_a_cause_that_is_hard_to_see_is_named(load, name, text, cause):
    assert cause in refusal(lambda: load(text, name=name)).fix


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.json").open("wb") as file:
        file.truncate(65_000_000)
    assert refusal(lambda: load_spec(tmp_path / "a.json")).id == "spec-limit"


@pytest.mark.parametrize("target", ["notes.txt", "link.yaml", "{folder}/real.yaml", "a%00.yaml"])
def test_a_reference_reads_only_data_files_by_relative_path(load, project, target):
    project.write("notes.txt", "{name: q, in: query}")
    project.write("real.yaml", "{name: q, in: query}")
    (project.folder / "link.yaml").symlink_to("notes.txt")
    parameter = {"$ref": target.format(folder=project.folder)}
    spec = load(paths={"/a": {"get": {"parameters": [parameter]}}})
    assert "only JSON and YAML files" in refusal(lambda: first_parameter(spec)).message


@pytest.mark.parametrize("dump", [yaml.dump, json.dumps], ids=["yaml", "json"])
@pytest.mark.parametrize("in_other_file", [False, True])
@pytest.mark.parametrize(
    ("fault", "key"),
    [
        ({"schema": {"type": "strng"}}, "type"),
        ({"schema": {"type": "string", "maxLength": -1}}, "maxLength"),
        ({"schema": {"$ref": "#/components/schemas/Nothing"}}, "$ref"),
        ({"schema": {"allOf": "text"}}, "allOf"),
        ({"in": "url"}, "in"),
        ({"style": "comma", "schema": {"type": "array"}}, "style"),
    ],
)
def test_a_fault_is_shown_at_its_key_with_an_overlay_that_mends_it(
    load, project, dump, in_other_file, fault, key
):
    extension = "json" if dump is json.dumps else "yaml"
    route = "/é'\"😀"
    item = {"get": {"operationId": "a", "parameters": [{"name": "q", "in": "query"} | fault]}}
    project.write(f"item.{extension}", dump({route: item}))
    written = {"$ref": f"item.{extension}#/~1{route[1:]}"} if in_other_file else item
    text = dump({"openapi": "3.1.0", "paths": {route: written}})

    def use(*overlays):
        spec = load(text, overlays, name=f"openapi.{extension}")
        return spec.operation("a").parameters[0].schema.json_schema()

    found = refusal(use)
    assert found.span.source.path.stem == ("item" if in_other_file else "openapi")
    assert found.span.source.text[found.span.start : found.span.end].strip('"') == key
    assert isinstance(use(found.notes[-1]), dict)


SHARED_BY_ALIAS = """
openapi: 3.0.3
paths:
  /a:
    get: &get
      parameters: [{name: p, in: query}, {name: q, in: query}, {name: r, in: query}]
  /b:
    get: {<<: *get, summary: B}
"""


@pytest.mark.parametrize(
    ("action", "names"),
    [
        ({"target": "$.paths['/a'].get.parameters[?@.name != 'q']", "remove": True}, "q"),
        (
            {"target": "$.paths['/a'].get.parameters", "update": {"name": "s", "in": "query"}},
            "pqrs",
        ),
        ({"target": "$.paths['/a'].get.parameters[0]", "update": {"name": "x"}}, "xqr"),
        ({"target": "$.paths['/a'].get.parameters[0].name", "update": "y"}, "yqr"),
        (
            {
                "target": "$.paths['/a'].get.parameters[0]",
                "copy": "$.paths['/b'].get.parameters[2]",
            },
            "rq",
        ),
        ({"target": "$..[?@.internal]", "remove": True}, "pqr"),
    ],
)
def test_an_overlay_changes_only_its_target(load, action, names):
    spec = load(SHARED_BY_ALIAS, [[action]])
    assert "".join(p.name for p in spec.operation("GET /a").parameters) == names
    assert "".join(p.name for p in spec.operation("GET /b").parameters) == "pqr"


@pytest.mark.parametrize(
    ("actions", "id"),
    [
        ([{"target": "$..[?@.a=~/(/]", "remove": True}], "overlay-invalid"),
        ([{"target": "$", "remove": True}], "overlay-invalid"),
        ([{"target": "$.paths", "update": "text"}], "overlay-invalid"),
        ([{"target": "$.paths", "remove": "no"}], "overlay-invalid"),
        ([{"target": "$.paths"}], "overlay-invalid"),
        ([{"target": "$..get", "copy": "$"}] * 40, "spec-limit"),
    ],
)
def test_a_faulty_overlay_is_refused_at_its_place(load, actions, id):
    found = refusal(lambda: load(SHARED_BY_ALIAS, [actions]))
    assert (found.id, found.span.source.path.name) == (id, "overlay0.yaml")


def test_searching_does_not_import_the_validator():
    command = [sys.executable, "-X", "importtime", "-m", "mcpgen", "ops", "forms.yaml", "seed"]
    run = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True)
    assert "listSeeds" in run.stdout
    assert "openapi_pydantic" not in run.stderr
