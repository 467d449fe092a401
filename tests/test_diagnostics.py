"""Runs the cases in docs/diagnostics/, and keeps those pages complete."""

import ast
import re
import shlex
from dataclasses import dataclass

import pytest

from support.needs import ROOT

PAGES = ROOT / "docs" / "diagnostics"
BLOCK = re.compile(r"^```(\w+) *(.*)\n((?:.*\n)*?)```$", re.MULTILINE)
TESTED_IN = re.compile(r"<!-- tested in (\S+) -->")


@dataclass(frozen=True)
class Case:
    id: str
    text: str
    # The blocks above a page's first heading, which every case on the page starts from.
    shared: str


def read_cases():
    for page in sorted(PAGES.glob("*.md")):
        shared, *sections = re.split(r"^## ", page.read_text("utf-8"), flags=re.MULTILINE)
        for section in sections:
            heading, _, text = section.partition("\n")
            if found := re.fullmatch(r"`([a-z0-9-]+)`", heading):
                yield Case(found[1], text, shared)


CASES = list(read_cases())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)
def test_case_gives_its_diagnostic(case, project):
    if elsewhere := TESTED_IN.search(case.text):
        assert f'"{case.id}"' in (ROOT / elsewhere[1]).read_text("utf-8")
        return
    project.write("openapi.yaml", (PAGES / "openapi.yaml").read_bytes())
    arguments, expected = ["check"], []
    for language, name, text in BLOCK.findall(case.shared) + BLOCK.findall(case.text):
        if name:
            project.write(name, text.encode())
        elif language == "yaml":
            project.define(text)
        elif language == "sh":
            arguments = shlex.split(text)[1:]
        else:
            expected += text.splitlines()

    run = project.run(*arguments)

    assert case.id in run.ids, run.err
    assert set(run.errors) <= {case.id}, run.err
    assert run.code == (1 if run.errors else 0)
    for line in expected:
        assert line.strip() in run.err, run.err


def ids_in_source():
    """Each literal first argument of `error`, `warn`, `fault` or `Diagnostic` in the generator."""
    for path in (ROOT / "generator" / "mcpgen").rglob("*.py"):
        if "runtime" in path.relative_to(ROOT).parts:
            continue
        for call in ast.walk(ast.parse(path.read_bytes())):
            match call:
                case ast.Call(
                    ast.Name(name) | ast.Attribute(attr=name), [ast.Constant(str(id)), _, *_]
                ) if re.search("error|warn|^_?fault|Diagnostic", name) and re.fullmatch(
                    "[a-z0-9-]+", id
                ):
                    yield id


def test_every_id_has_a_case():
    assert sorted(set(ids_in_source()) - {case.id for case in CASES}) == []
