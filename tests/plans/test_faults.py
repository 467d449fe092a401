"""No fault may double a write, hide one, misreport one or lock its subject for good.

FAULT_EPISODES and FAULT_SEED make a longer or another run; add `-s` for its counts.
"""

import os
import shutil
from collections import Counter, defaultdict

import pytest

from support.faults import FAULTS, WRITES, Trial, is_final
from support.payments import audit

EPISODES = int(os.environ.get("FAULT_EPISODES", len(FAULTS)))
SEED = int(os.environ.get("FAULT_SEED", 1))


@pytest.fixture(scope="session")
def impatient(generate):
    return generate("timeout: 20s", "timeout: 1s")


def violations(episodes, shop, log):
    events = defaultdict(list)
    for line in log:
        events[line["plan_id"]].append(line)
    journalled = Counter(
        (line["method"], line["url"], line.get("body", ""))
        for line in log
        if line["event"] == "sending"
    )
    received = Counter(
        (w.method, shop.api.url + w.target, w.body.decode()) for w in shop.api.writes
    )
    yield from (f"missing from the journal: {request}" for request in received - journalled)
    for episode in episodes:
        where = f"{episode.order} ({episode.action}, {episode.fault})"
        made = {thing: shop.effects[episode.order, thing] for thing in WRITES[episode.action]}
        if any(len(ids) > 1 for ids in [*made.values(), shop.effects[episode.order, "releases"]]):
            yield f"doubled: {where}"
        if episode.fault == "declined" and any(made.values()):
            yield f"unapproved: {where}"
        for plan_id, answers in episode.answers.items():
            names = [line["event"] for line in events[plan_id]]
            before_sending = names[: names.index("sending")] if "sending" in names else ["approved"]
            if episode.action != "remind" and "approved" not in before_sending:
                yield f"unapproved: {where}"
            final = [answer for answer in answers if is_final(answer)]
            # Of two rivals, the one that sent nothing does not answer for the other's write.
            own = made if "sending" in names or episode.fault != "rival" else {}
            undone = bool(shop.effects[episode.order, "releases"])
            if any(answer != final[0] for answer in final) or not is_true(final[0], own, undone):
                yield f"misreported: {where}: {final} but {made}"


def is_true(answer, made, undone) -> bool:
    if "error" not in answer:
        complete = bool(made) and all(made.values()) and not undone
        return complete and ("id" not in answer or [answer["id"]] == list(made.values())[-1])
    message = answer["error"]["message"]
    if "Nothing was changed" in message:
        return not any(made.values())
    for thing, ids in made.items():
        said = message.partition(f"{thing}: ")[2]
        truths = {
            "unknown": True,
            "done, but whether": bool(ids),
            "done": bool(ids) and not undone,
            "undone": bool(ids) and undone,
            "failed": not ids,
            "not tried": not ids,
        }
        if not next((truth for word, truth in truths.items() if said.startswith(word)), False):
            return False
    return True


def test_writes_survive_every_fault(deploy, folder, impatient, store, shop):
    server = deploy(impatient)
    trial = Trial(server, store, shop)
    episodes = trial.run(SEED, EPISODES)
    assert list(violations(episodes, shop, audit(server))) == []

    last = [answers[-1] for episode in episodes for answers in episode.answers.values()]
    outcomes = Counter(answer.get("error", {}).get("code", "applied") for answer in last)
    print(f"\n{len(last)} plans: {dict(outcomes)}\n{dict(sorted(trial.counts.items()))}")
    assert outcomes["applied"] and outcomes["OUTCOME_UNKNOWN"] and trial.counts["kills"] >= 4

    for line in server.run("plans").stdout.splitlines():
        if "outcome unknown" in line:
            resolved = server.run("resolve", line.split()[0], "--outcome", "not-made")
            assert resolved.returncode == 0, resolved.stderr
    with deploy(folder).connect() as session:
        for episode in episodes:
            session.call("add_note", order=episode.order, text="Not locked")


def test_without_the_conditional_update_a_write_is_doubled(deploy, folder, store, shop, tmp_path):
    (state,) = shutil.copytree(folder, tmp_path / "server").glob("src/*/_runtime/plans/state.py")
    condition = "AND revision = ? AND (SELECT COUNT(*) FROM leases WHERE holder = ?) = ?"
    assert condition in state.read_text()
    state.write_text(state.read_text().replace(condition, f"AND (TRUE {condition} OR TRUE)"))
    server = deploy(tmp_path / "server")
    episodes = Trial(server, store, shop).run(1, 3, ["freeze while checking"], lanes=1)
    assert any("doubled" in found for found in violations(episodes, shop, audit(server)))
