"""The identifiers that are made from a step's name."""

import re

import pytest

from support.checkers import assert_clean
from support.small import TEXT, detail, file_of, object_of, operation, spec_of

SPEC = spec_of(get=[operation("word", object_of(text=TEXT), after=TEXT)], post=[operation("send")])


def reading(*names):
    return {"call": "word", "with": {"after": f"= plain({' + '.join(f'{n}.text' for n in names)})"}}


def test_a_step_with_a_reserved_name_gives_no_double_underscore(project):
    block = {"for": "n in [1, 2]", "steps": {"word": {"call": "word"}}, "returns": "= word.text"}
    # These needs cross, so each step becomes a task.
    tasks = {"sum": {"call": "word"}, "min": {"call": "word"}, "rule_1": reading("sum")}
    tasks |= {"max": reading("sum", "min")}
    rule = {"that": "= min.text != 'no'", "else": "No."}
    actions = {
        "looped": detail({"words": "= each"}, {"each": block}),
        "crossed": detail({"a": "= rule_1.text", "b": "= max.text"}, tasks) | {"require": [rule]},
        "sent": {
            "kind": "plan",
            "description": "Sends twice.",
            "subject": "it",
            "summary": "Send.",
            "writes": {"each": {"call": "send", "for": "n in [1, 2]"}},
            "returns": {"ok": True},
        },
    }
    server = project.define(file_of(actions), SPEC).generate()
    assert_clean(server.folder)
    code = "".join((server.folder / f"src/demo/tools/{name}.py").read_text() for name in actions)
    assert ("def each_for(" in code, "sum_task = " in code) == (True, True)
    assert set(re.findall(r"\b[a-z]\w*__\w+", code)) <= {"rule_1__task"}


@pytest.mark.parametrize("twin", ["getWord", "get_word_", "get-word"])
def test_two_actions_never_contend_for_a_file(project, twin):
    action = detail({"text": "= word.text"}, {"word": {"call": "word"}})
    run = project.define(file_of({twin: action, "get_word": action}), SPEC).run("generate")
    assert "both be written to `tools/get_word.py`" in run.err and run.errors == ["bad-name"]
