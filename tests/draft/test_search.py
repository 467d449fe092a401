"""mcpgen ops and mcpgen show."""

from pathlib import Path
from textwrap import indent

import pytest

from support.command import mcpgen

DESK = Path(__file__).with_name("desk.yaml")


def ids(run):
    return [line.split()[0] for line in run.ok().out.splitlines()]


def test_without_words_every_operation_is_listed():
    assert ids(mcpgen("ops", DESK)) == [
        "listTickets",
        "getTicket",
        "editTicket",
        "deleteTicket",
        "listAgents",
    ]


@pytest.mark.parametrize(
    ("words", "best"),
    [
        ("Which tickets are still open?", "listTickets"),
        ("What happened with ticket 41?", "getTicket"),
        ("Close ticket 41, it is solved.", "editTicket"),
        ("Get rid of that spam ticket.", "deleteTicket"),
        ("Why is ticket 41 still open? Please take it down.", "deleteTicket"),
        ("We don't need ticket 41 any more.", "deleteTicket"),
        ("Kim wants to rename ticket 41.", "editTicket"),
        ("Could someone pull up TIC-41?", "getTicket"),
        ("Any new complaints?", "listTickets"),
        ("agent", "listAgents"),
        ("deleteTicket", "deleteTicket"),
    ],
)
def test_the_best_match_comes_first(words, best):
    assert ids(mcpgen("ops", DESK, words))[0] == best


def test_no_match_is_said():
    run = mcpgen("ops", DESK, "weather")
    assert (ids(run), run.err) == ([], "0 of 5 operations. Try other words.\n")


def test_show_lists_arguments_and_fields():
    rows = [
        line.split()
        for line in mcpgen("show", DESK, "PATCH", "/tickets/{index}").ok().out.splitlines()
    ]
    assert ["index*", "path", "integer"] in rows
    assert ["status", "body", "'open'", "|", "'closed'"] in rows
    assert ["name", "string"] in rows
    assert ["broken", "unreadable"] in [row[:2] for row in rows]


@pytest.mark.parametrize(
    ("operation", "step"), [("getTicket", "ticket"), ("listTickets", "tickets")]
)
def test_the_step_compiles_as_pasted(project, operation, step):
    pasted = mcpgen("show", DESK, operation).ok().out.partition("In an action\n")[2]
    rest = indent(f"kind: detail\ndescription: Show it.\nreturns: = {step}\n", "    ")
    project.define(f"actions:\n  show_it:\n{pasted}{rest}", spec=DESK).run("check").ok()


def test_text_from_a_spec_cannot_steer_the_terminal(project):
    paths = {"/a": {"get": {"operationId": "a", "summary": "Red \x1b[31m text"}}}
    spec = project.write("a.json", {"openapi": "3.1.0", "paths": paths})
    for run in (mcpgen("ops", spec), mcpgen("show", spec, "a")):
        assert "Red \ufffd[31m text" in run.ok().out
