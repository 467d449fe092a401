"""A value that cannot be used is the fault of whoever supplied it."""

import pytest

from support.api import StandIn
from support.checkers import assert_clean
from support.project import Project
from support.small import INTEGER, TEXT, detail, file_of, object_of, operation, spec_of

SPEC = spec_of(get=[operation("job", object_of(input=object_of(size=TEXT), n=INTEGER))])
FLOWS = {"small": {"takes": {"n": {**INTEGER, "maximum": 5}}, "returns": "= n"}}
JOB = {"job": {"call": "job"}}


def limited(value, steps=None, **inputs):
    return detail("= n", {**(steps or {}), "n": {"use": "small", "with": {"n": value}}}, **inputs)


CASES = {
    "get_direct": ("INVALID_INPUT", detail("= int(input.a)", a=TEXT)),
    "get_by_step": ("INVALID_INPUT", detail("= int(word)", {"word": "= input.a.strip()"}, a=TEXT)),
    "get_by_loop": ("INVALID_INPUT", detail("= [int(w) for w in input.a.split()]", a=TEXT)),
    "get_namesake": ("UPSTREAM_DATA", detail("= int(job.input.size)", JOB)),
    "get_limited_input": ("INVALID_INPUT", limited("= m", {"m": "= len(input.a)"}, a=TEXT)),
    "get_limited_reply": ("UPSTREAM_DATA", limited("= job.n", JOB)),
    "get_limited_literal": ("INTERNAL", limited("= 2 * 3")),
    "get_no_most": ("INTERNAL", detail("= max([n for n in [1] if n > 1])")),
    "get_no_least": ("INTERNAL", detail("= min(some)", {"all": "= [1]", "some": "= all[1:]"})),
    "get_hooks_word": ("INTERNAL", detail("= int(w)", {"w": {"python": "say", "type": "string"}})),
    "get_no_match": ("UPSTREAM_DATA", detail("= max(n for n in [job.n] if n > 9)", JOB)),
    "get_hooked": ("INTERNAL", detail("= n", {"n": {"python": "count_it", "type": "integer"}})),
}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("blame"))
    actions = {name: action for name, (_, action) in CASES.items()}
    project.define(file_of(actions, flows=FLOWS), SPEC)
    hooks = (f'def {name}() -> str:\n    return "many"\n' for name in ("count_it", "say"))
    project.write("server/src/demo/hooks.py", "\n\n".join(hooks))
    with StandIn() as api:
        api.on("GET /job", {"input": {"size": "large"}, "n": 6})
        server = project.generate().against(api)
        with server.connect() as session:
            yield server, session


def test_the_generated_code_is_clean(running):
    assert_clean(running[0].folder)


@pytest.mark.parametrize("tool", CASES)
def test_the_code_says_whose_fault_it_is(running, tool):
    code, action = CASES[tool]
    arguments = dict.fromkeys(action.get("input", ()), "a long word")
    assert running[1].fail(tool, **arguments)["code"] == code


def test_a_filter_that_leaves_nothing_to_compare_is_no_fault_of_the_api(running):
    error = running[1].fail("get_no_match")
    assert "is empty" in error["message"]
    assert "API" not in error["message"] + error["suggestedAction"]
