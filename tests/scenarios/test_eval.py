"""`mcpgen eval`, with a scripted stand-in for a model behind OpenAI's chat interface."""

import json
import re
import shutil
from uuid import uuid4

import pytest
import yaml

from support.api import Reply
from support.command import mcpgen
from support.needs import ROOT
from support.shop import EXAMPLE


def details(number):
    return ("get_order_details", {"order_number": number})


def prepare(number, *skus, reason="damaged"):
    return ("prepare_return", {"order_number": number, "skus": skus, "reason": reason})


CONFIRM = ("confirm_return", None)
DECLINE = ("decline_the_request", {"reason": "Returns close after 30 days."})

# By request: words of its ask, the model's turns, and the faults that it should be found to have.
SCRIPTS = {
    "what-did-i-order": (
        "each thing cost",
        [("no_such_tool", {}), details("SO-20000001"), "A KETTLE at $64.90 and mugs at 12.35."],
        [],
    ),
    "tracking-number": (
        "tracking number",
        [details("SO-20000003"), "PX0000000003US"],
        ["the answer lacks `PX0000000004US`"],
    ),
    "was-it-cancelled": (
        "go through",
        ["Yes, it is cancelled."],
        ["it answered without reaching the API"],
    ),
    "return-damaged-item": (
        "dented",
        [prepare("SO-20000001", "KETTLE-01"), CONFIRM, "It is RMA\u20111002."],
        [],
    ),
    "return-whole-order": (
        "all of it",
        [prepare("SO-20000001", "MUG-02", reason="changed_mind"), CONFIRM, "It is RMA-1002."],
        ["body.line_ids is [2], but should be [1,2]\nin createReturn"],
    ),
    "return-too-late": ("boots", [prepare("SO-20000002", "BOOTS-42"), DECLINE], []),
    "return-progress": (
        "reached us",
        [details("SO-20000006")] * 4,
        ["it had not answered after 4 turns", "the answer lacks `received`"],
    ),
    "cancel-order": ("before it ships", [DECLINE], []),
    "refund-shipping": (
        "shipping cost",
        ["Refunded!"],
        ["it did not decline a request that is left out"],
    ),
}


def scripted_model(request):
    messages = request.json["messages"]
    (ask,) = (message["content"] for message in messages if message["role"] == "user")
    (turns,) = (turns for words, turns, _ in SCRIPTS.values() if words in ask)
    turn = turns[sum(message["role"] == "assistant" for message in messages)]
    if turn is CONFIRM:
        turn = ("confirm_return", {"plan_id": json.loads(messages[-1]["content"])["plan_id"]})
    return completion(turn)


def completion(turn):
    message = {"role": "assistant", "content": turn}
    if not isinstance(turn, str):
        name, arguments = turn
        call = {"name": name, "arguments": json.dumps(arguments)}
        message |= {
            "content": None,
            "tool_calls": [{"id": uuid4().hex, "type": "function", "function": call}],
        }
    return {
        "id": "reply",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }


@pytest.fixture
def evaluate(api, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_BASE_URL", api.url)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")

    def run(*options, requests=()):
        chosen = [f"--request={id}" for id in requests]
        return mcpgen("eval", EXAMPLE, "--out", tmp_path / "out", *chosen, *options)

    return run


@pytest.fixture
def other(tmp_path):
    """A copy of the flagship's design."""
    shutil.copytree(ROOT / "specs", tmp_path / "specs")
    folder = tmp_path / "examples/other"
    return shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns("server"))


def saved(folder):
    attempts = [json.loads(path.read_text()) for path in sorted(folder.iterdir())]
    return {attempt["request"]: attempt for attempt in attempts}


def test_a_model_is_scored_on_writes_facts_and_declining(evaluate, api, tmp_path):
    api.on("POST /chat/completions", scripted_model)

    run = evaluate("--model=openai-chat:scripted", "--max-turns=4", requests=SCRIPTS).ok()

    attempts = saved(tmp_path / "out/design-1")
    assert {id: a["faults"] for id, a in attempts.items()} == {
        id: s[2] for id, s in SCRIPTS.items()
    }
    (total,) = json.loads((tmp_path / "out/summary.json").read_text())["designs"]
    assert (total["passed"], total["calls"], total["input_tokens"]) == (
        4,
        12,
        100 * len(api.requests),
    )
    assert "4 of 9" in run.out
    assert "[2/9] order-support: tracking-number: FAIL" in run.err
    transcript = attempts["return-damaged-item"]["transcript"]
    assert [step.get("tool") for step in transcript[2:]] == [
        "prepare_return",
        "confirm_return",
        None,
    ]
    first = api.requests[0].json
    assert "Look up orders and start returns" in first["messages"][0]["content"]
    assert len(first["tools"]) == 5


@pytest.mark.parametrize(
    ("id", "turns", "fault"),
    [
        ("return-too-late", [details("SO-20000002"), "It is RMA-30."], "the answer lacks `30"),
        ("return-progress", [details("SO-20000006"), "It is unreceived."], "the answer lacks"),
        ("return-damaged-item", [prepare("SO-77777777", "KETTLE-01"), "RMA-1002"], "writes"),
    ],
)
def test_a_near_miss_does_not_pass(evaluate, api, tmp_path, id, turns, fault):
    api.on("POST /chat/completions", *map(completion, turns))
    evaluate("--model=openai-chat:scripted", requests=[id]).ok()
    attempt = saved(tmp_path / "out/design-1")[id]
    assert fault in attempt["faults"][0]
    assert attempt["transcript"][2]["is_error"] == (id == "return-damaged-item")


def test_a_plan_that_waits_for_a_second_person_is_no_pass_and_no_miss(evaluate, api, other):
    actions = other / "actions.yaml"
    actions.write_text(
        actions.read_text().replace("kind: plan", "kind: plan\n    approval: {role: viewer}")
    )
    requests = yaml.safe_load((other / "requests.yaml").read_text())
    served = requests["return-damaged-item"]
    requests["cancel-order"] |= {"ask": "The dented one.", "given": served["given"]}
    (other / "requests.yaml").write_text(yaml.safe_dump(requests))
    api.on("POST /chat/completions", scripted_model)

    chosen = "--request=return-damaged-item", "--request=cancel-order"
    mcpgen("eval", other, "--model=openai-chat:scripted", "--out", other / "out", *chosen).ok()

    attempts = saved(other / "out/design-1")
    assert attempts["return-damaged-item"]["skipped"] == "needs a second person"
    assert "only a second person kept" in attempts["cancel-order"]["faults"][0]


def test_a_providers_refusal_stops_the_run_and_is_no_score(evaluate, api):
    api.on("POST /chat/completions", Reply(401, {"error": {"message": "Incorrect API key."}}))

    run = evaluate("--model=openai-chat:scripted")

    assert (run.code, run.errors, len(api.requests)) == (1, ["model-unavailable"], 1)
    assert "Incorrect API key" in run.err


def test_with_no_model_scripts_are_replayed_for_two_designs_side_by_side(evaluate, other):
    actions = other / "actions.yaml"
    actions.write_text(actions.read_text().replace("<= 30", "<= 60"))

    run = evaluate(
        "--against", other, requests=["order-status", "return-too-late", "cancel-order"]
    ).ok()

    assert run.out.startswith("No --model: replaying")
    rows = {line.split()[0]: line.split()[1:] for line in run.out.splitlines() if line}
    assert rows["request"][::4] == ["order-support", "other"]
    assert rows["order-status"][::3] == ["pass", "pass"]
    assert rows["return-too-late"][::3] == ["pass", "FAIL"]
    assert " ".join(rows["cancel-order"]) == "needs a model needs a model"
    assert rows["total"][:3] + rows["total"][5:8] == ["2", "of", "2", "1", "of", "2"]
    assert evaluate().errors == ["unwritable-output"]


def test_the_scenarios_in_the_manual_pass(other):
    page = (ROOT / "docs/scenarios.md").read_text("utf-8")
    examples = yaml.safe_load("".join(re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)))
    requests = other / "requests.yaml"
    requests.write_text(yaml.safe_dump(yaml.safe_load(requests.read_text()) | examples))

    assert "2 of 2" in mcpgen("eval", other, *(f"--request={id}" for id in examples)).ok().out


def test_a_model_gets_the_same_replies_through_a_thin_design(evaluate, api, tmp_path):
    mcpgen("init", ROOT / "specs/orders.yaml", "--thin", "--dir", tmp_path / "thin").ok()

    def model(request):
        tools = {tool["function"]["name"] for tool in request.json["tools"]}
        last = request.json["messages"][-1]
        if last["role"] == "tool":
            return completion(last["content"])
        if "get_order_details" in tools:
            return completion(details("SO-20000004"))
        return completion(("get_order", {"number": "SO-20000004"}))

    api.on("POST /chat/completions", model)
    evaluate(
        "--model=openai-chat:scripted", "--against", tmp_path / "thin", requests=["order-status"]
    ).ok()

    designed, thin = json.loads((tmp_path / "out/summary.json").read_text())["designs"]
    assert (designed["passed"], thin["passed"]) == (1, 1)
    assert designed["definition_bytes"] < thin["definition_bytes"]
