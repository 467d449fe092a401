"""Awkward text in a spec or in actions.yaml reaches clients unchanged, and never becomes code."""

import ast
import json
import keyword
import random
import re
from urllib.parse import parse_qsl, urlsplit

import pytest

from support.checkers import assert_clean

PIECES = [
    *"\"'\\{}#%$`\n\t é\u202e\u2028\x7f😀",
    *('"""', "'''", "\\N{", "\\x", "{7*7}", "{{ 7*7 }}", "{% raw %}", "# fmt: off", "\r\n"),
    *('"); LEAKED = 1; ("', "\nLEAKED = 1\n", "{LEAKED}", "a long run of ordinary words " * 3),
]
NAMES = [
    *keyword.kwlist,
    *("self", "ctx", "input", "str", "list", "date", "field", "shop", "Decimal", "Order", "l"),
    *("_raw", "__class__", "model_config", "x_or_none", "x", "a-b", "a_b", "a.b", "9lives"),
]


def awkward(chance):
    return "x" + "".join(chance.choices(PIECES, k=chance.randint(1, 8))) + "x"


def braces_doubled(text):
    return text.replace("{", "{{").replace("}", "}}")


@pytest.mark.parametrize("seed", [1])
def test_awkward_text_and_names_arrive_unchanged(project, api, seed):
    chance = random.Random(seed)
    paths, actions, cases = {}, {}, []
    names = chance.sample(NAMES, len(NAMES))
    for number in range(len(names) // 3):
        name, other, tool = names[3 * number : 3 * number + 3]
        tool = tool.replace(".", "-")
        enum = sorted({awkward(chance) for _ in range(3)})
        about, description, said, key = (awkward(chance) for _ in range(4))
        key = re.sub(r'["\\\x00-\x1f]', "", key)
        fields = {field: {"type": "string"} for field in (name, other, key)}
        schema = {"type": "string", "enum": enum}
        content = {"application/json": {"schema": {"type": "object", "properties": fields}}}
        paths[f"/things/{number}"] = {
            "get": {
                "operationId": tool.replace("-", " "),
                "description": about,
                "parameters": [
                    {"name": name, "in": "query", "description": about, "schema": schema}
                ],
                "responses": {"200": {"description": about, "content": content}},
            }
        }
        actions[tool] = {
            "kind": "detail",
            "title": said,
            "description": description,
            "input": {other: {"like": f"{tool.replace('-', ' ')}.query.{name}"}},
            "steps": {
                "thing": {"call": f"GET /things/{number}", "with": {name: f"= input[{other!r}]"}}
            },
            "returns": {
                name: f"= thing[{other!r}]",
                other: f"{braces_doubled(said)}{{thing[{name!r}]}}",
                key: f"= thing[{key!r}] + {said!r}",
            },
        }
        cases.append((tool, name, other, key, enum, about, description, said))
    instructions = awkward(chance)
    file = {
        "version": 1,
        "server": {"name": "demo", "instructions": instructions},
        "apis": {"shop": {"spec": "openapi.json"}},
        "actions": actions,
    }
    spec = {"openapi": "3.1.0", "info": {"title": awkward(chance), "version": "1"}, "paths": paths}
    project.write("openapi.json", json.dumps(spec).encode())
    escaped = json.dumps(file, indent=1).replace("\\ud83d\\ude00", "😀").replace("\x7f", "\\x7f")
    project.write("actions.yaml", escaped.encode())
    server = project.generate().against(api)

    assert_clean(server.folder)
    for path in server.folder.rglob("*.py"):
        tree = ast.parse(path.read_bytes())
        assert "LEAKED" not in {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    with server.connect() as session:
        assert session.client.instructions == instructions
        tools = session.tools()
        for tool, name, other, key, enum, about, description, said in cases:
            assert (tools[tool].description, tools[tool].title) == (description, said)
            expected = {"type": "string", "enum": enum, "description": about}
            assert tools[tool].input_schema["properties"] == {other: expected}
            api.on("*", {name: "one", other: "two", key: "three"})
            result = session.call(tool, **{other: enum[0]})
            assert result == {name: "two", other: f"{said}one", key: f"three{said}"}
            assert parse_qsl(urlsplit(api.requests[-1].target).query) == [(name, enum[0])]
