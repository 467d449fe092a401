"""The subcommands for people: plans, approve, reject, resolve and audit."""

from __future__ import annotations

import logging
import os
import signal
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from ..core.context import os_user
from ..core.options import StartError
from ..language.records import decode
from ..language.values import encode_json
from ..serving.server import Server
from ..store import Database, StoreError, current_store
from . import decisions, state
from .decisions import Decider, NotPossible
from .journal import UNSURE
from .model import LoggedEvent, Person, StoredPlan, timestamp
from .text import inert
from .view import PlanView, heading_of, view_of
from .view.changes import request_line
from .view.plain import plan_text

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace, _SubParsersAction

Command = Callable[["Namespace"], Awaitable[None]]


def add_commands(commands: _SubParsersAction[ArgumentParser]) -> None:
    def add(name: str, command: Command, help: str, nargs: str | None = None) -> ArgumentParser:
        parser = commands.add_parser(name, help=help, description=help)
        parser.add_argument("plan_id", metavar="PLAN_ID", nargs=nargs, type=str.strip)
        parser.set_defaults(run=partial(_run, command))
        return parser

    parser = add("plans", _plans, "list the plans that are open, or show one", "?")
    parser.add_argument("--all", action="store_true", help="list closed plans too")
    add("approve", _approve, "show a plan and ask whether to approve it")
    parser = add("reject", _reject, "reject a plan for good")
    parser.add_argument("--reason", default="", help="why, for the assistant and whoever asked")
    parser = add("resolve", _resolve, "record what became of a plan whose outcome is unknown")
    parser.add_argument("--outcome", choices=("made", "not-made"), help="in place of being asked")
    parser = add("audit", _audit, "who planned and approved, and what was sent", "?")
    parser.add_argument("--json", action="store_true", help="one JSON object a line")


async def _run(command: Command, server: Server, arguments: Namespace) -> int:
    # The message below says the same as the store's log line would.
    logging.disable(logging.WARNING)
    try:
        await command(arguments)
        sys.stdout.flush()
    except NotPossible as error:
        raise StartError(str(error)) from None
    except StoreError as error:
        raise StartError(f"Cannot use the store: {error.reason}") from None
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


async def _show(plan: StoredPlan, *, history: bool) -> PlanView:
    view = await current_store().read(lambda db: view_of(db, plan))
    print(f"Plan {plan.id}: {plan.status}\n\n{plan_text(view, history=history)}\n")
    return view


def _at_this_terminal() -> Decider:
    return Decider(Person.of(os_user()), "terminal")


def _ask(question: str, *answers: str) -> str:
    """The first letter is enough. An empty line, or the end of input, gives the last answer."""
    # asyncio's own handler would only take effect after a line has been typed.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    while True:
        try:
            typed = input(f"{question} [{'/'.join(answers)}] ").strip().lower()
        except EOFError:
            typed = ""
        for answer in reversed(answers):
            if answer.startswith(typed):
                return answer


def _is_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


async def _plans(arguments: Namespace) -> None:
    store = current_store()
    if arguments.plan_id:
        plan = await store.read(lambda db: decisions.existing(db, arguments.plan_id))
        await _show(plan, history=True)
        return
    listed: list[tuple[float, str]] = []

    def list_batch(db: Database, after: str) -> str | None:
        """Gives the id to go on from."""
        plans = state.batch(db, after) if arguments.all else state.unfinished(db)
        listed.extend(_listed(db, plan) for plan in plans)
        return plans[-1].id if plans and arguments.all else None

    last: str | None = ""
    while last is not None:
        last = await store.read(partial(list_batch, after=last))
    # A mistyped path, or another user's default, is an empty store too.
    where = f" in {inert(store.flags[-1])}" if store.flags else ""
    none = f"No plan is open{where}; --all lists the others."
    none = f"There are no plans{where}." if arguments.all else none
    print("\n".join(line for _, line in sorted(listed)) or none)


def _listed(db: Database, plan: StoredPlan) -> tuple[float, str]:
    heading = heading_of(db, plan)
    columns = (
        plan.id,
        heading.asked_at.iso,
        f"{plan.status:17}",
        heading.requester,
        heading.summary,
    )
    return plan.created_at, "  ".join(map(str, columns))


async def _approve(arguments: Namespace) -> None:
    if not _is_terminal():
        raise NotPossible("approve asks a person, so it runs only on a terminal, not in a pipe.")
    store, decider = current_store(), _at_this_terminal()
    plan = await store.read(
        lambda db: decisions.approvable(db, decisions.existing(db, arguments.plan_id), decider)
    )
    view = await _show(plan, history=False)
    # A long plan has scrolled its first lines away by now.
    print(
        *(f"WARNING: {warning}" for warning in view.warnings),
        f"Change: {view.heading.summary}",
        sep="\n",
    )
    if _ask("Approve?", "yes", "no") == "no":
        raise NotPossible("Not approved. The plan stays as it was.")
    await store.write(
        lambda db: decisions.approve(db, decisions.existing(db, plan.id), decider, view.stamp)
    )
    print("Approved. To have it carried out, tell the assistant to go ahead.")


async def _reject(arguments: Namespace) -> None:
    plan = await current_store().write(
        lambda db: decisions.reject(db, arguments.plan_id, _at_this_terminal(), arguments.reason)
    )
    print("Rejected.", "No more will be changed." if plan.changed_at else "Nothing was changed.")


async def _resolve(arguments: Namespace) -> None:
    store, person = current_store(), Person.of(os_user())
    plan, journal = await store.read(lambda db: decisions.unresolved(db, arguments.plan_id))
    await _show(plan, history=True)
    made = dict.fromkeys(journal.having(*UNSURE), arguments.outcome == "made")
    if made and not arguments.outcome:
        if not _is_terminal():
            raise NotPossible("Check the API, then give --outcome made or --outcome not-made.")
        for step in made:
            question = f"Check the API. Did {request_line(plan.request_of(step))} take effect?"
            if (answer := _ask(question, "yes", "no", "unsure")) == "unsure":
                raise NotPossible("Not resolved. The plan stays as it was.")
            made[step] = answer == "yes"
    plan = await store.write(lambda db: decisions.resolve(db, plan, person, made))
    print(f"Resolved as: {plan.status}. No more of this plan will be sent.")


async def _audit(arguments: Namespace) -> None:
    only = [inert(arguments.plan_id)] if arguments.plan_id else []
    condition = f"{'plan_id = ? AND ' * len(only)}id > ? ORDER BY id LIMIT 1000"
    last = 0

    def next_batch(db: Database) -> list[LoggedEvent]:
        return list(state.events(db, condition, *only, last))

    while batch := await current_store().read(next_batch):
        last = batch[-1].number
        for logged in batch:
            print(_json_line(logged) if arguments.json else _text_line(logged))
    if only and not last:
        raise NotPossible("The audit log has no such plan.")


def _json_line(logged: LoggedEvent) -> str:
    event = decode(encode_json(logged.event))
    detail = event.pop("detail", {})
    line = {"time": timestamp(logged.at), "plan_id": logged.plan_id, **event, **detail}
    return encode_json(line).decode()


def _text_line(logged: LoggedEvent) -> str:
    event = logged.event
    words = [f"write {event.step}"] if event.step else []
    words.append(event.event)
    if event.person:
        words.append(f"by {event.person.id}" + f" ({event.route})" * bool(event.route))
    shown = (
        "tool",
        "summary",
        "reason",
        "method",
        "url",
        "body",
        "status",
        "proof",
        "step",
        "outcome",
    )
    details = [str(event.detail[name]) for name in shown if event.detail.get(name)]
    details += [event.failure.message] if event.failure else []
    text = " ".join(words) + (f": {' '.join(details)}" if details else "")
    return f"{timestamp(logged.at)}  {logged.plan_id}  {inert(text)}"
