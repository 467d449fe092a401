"""Chooses how to reach the person, and tells the model what to ask of them."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..core.config import ServerConfig
from ..core.context import Context
from ..core.errors import ToolError
from ..core.options import StartError
from ..core.plugins import Plugin
from ..core.variables import server_prefix
from ..plans import decisions
from ..plans.decisions import Decider
from ..plans.model import Person, StoredPlan
from ..plans.names import name_in
from ..plans.shell import command_line, needs_store_variable
from ..serving.http.options import ISSUER
from ..store import Database, current_store
from ..tools.base import Invocation
from .options import CLIENT_ID, CLIENT_SECRET, ROUTES, WEBHOOK

if TYPE_CHECKING:
    from mcp.types import InputRequiredResult
    from starlette.routing import BaseRoute

    from .elicitation import Answer

log = logging.getLogger(__name__)

_STOP_SECONDS = 10
_REMEMBER_SILENCE = 3600


class _Approval(Plugin):
    options = (ROUTES, CLIENT_ID, CLIENT_SECRET, WEBHOOK)

    def __init__(self) -> None:
        self._announcing: set[asyncio.Task[None]] = set()

    def routes(self, server: ServerConfig) -> Sequence[BaseRoute]:
        if not _page_url(server):
            return ()
        from .sign_in import SignedInPage

        return SignedInPage(server).routes()

    async def start(self, server: ServerConfig) -> None:
        if server.option(WEBHOOK) and not _page_url(server):
            raise StartError(
                f"{server.variable(WEBHOOK)} links to the signed-in approval page, which needs "
                "--http, --issuer, --page-client-id and the route `page`."
            )
        if _signs_in(server) and "page" in server.option(ROUTES) and not _page_url(server):
            log.warning("There is no approval page without --page-client-id.")

    def announce(self, plan: StoredPlan, server: ServerConfig) -> None:
        """Tell the webhook, in the background, if the plan waits for a second person."""
        if not plan.proposal.approver or is_approved(plan, server):
            return
        if (webhook := server.option(WEBHOOK)) and (page := _page_url(server)):
            from .webhook import notify

            task = asyncio.create_task(notify(webhook, plan, f"{page}/{plan.id}"))
            self._announcing.add(task)
            task.add_done_callback(self._announcing.discard)

    async def stop(self) -> None:
        if self._announcing:
            _, late = await asyncio.wait(self._announcing, timeout=_STOP_SECONDS)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)


APPROVAL = _Approval()


def _signs_in(server: ServerConfig) -> bool:
    return bool(server.public_url and server.option(ISSUER))


def _page_url(server: ServerConfig) -> str | None:
    """The page that has its own sign-in, whose address is no secret."""
    served = _signs_in(server) and server.option(CLIENT_ID) and "page" in server.option(ROUTES)
    return f"{server.public_url}/approvals" if served else None


def is_approved(plan: StoredPlan, server: ServerConfig) -> bool:
    approval = plan.progress.approval
    return plan.routes is None or bool(approval and approval.route in server.option(ROUTES))


def advice(plan: StoredPlan, server: ServerConfig) -> str:
    """What the model should do with a new plan."""
    call = f"call {plan.proposal.tool} with this plan_id"
    if plan.proposal.approver and not is_approved(plan, server):
        return f"Show the user the summary. {_second_person(plan, server)}"
    asks = "" if is_approved(plan, server) else "; it asks for their approval"
    return f"Nothing has changed yet. Show the user the summary, then {call}{asks}."


def _second_person(plan: StoredPlan, server: ServerConfig) -> str:
    who = f"a second person with the role {plan.proposal.approver}"
    if url := _page_url(server):
        return f"Once {who} has approved it at {url}/{plan.id}, call {plan.proposal.tool}."
    return (
        f"Tell the user that only {who} can approve it, on a page that this server does not offer."
    )


async def seek_approval(
    ctx: Context, invocation: Invocation[Any], plan: StoredPlan
) -> StoredPlan | InputRequiredResult:
    """The plan once it is approved or can no longer be, or a question for the host to put."""
    from .elicitation import elicit

    server, store = invocation.server, current_store()
    if plan.proposal.approver:
        APPROVAL.announce(plan, server)
        message = f"The plan needs a second person's approval. {_so_far(plan)}"
        raise ToolError("APPROVAL_REQUIRED", message, next=_second_person(plan, server))
    routes = [route for route in server.option(ROUTES) if route in (plan.routes or ())]
    answer: Answer = "cannot ask"
    stamp = ""
    if "elicit" in routes:
        reply, stamp = await elicit(invocation.host, plan, ctx.deadline)
        if not isinstance(reply, str):
            return reply
        answer = reply

    def record(db: Database) -> tuple[StoredPlan, bool]:
        """Also gives whether the host has failed to get a yes before."""
        # While the host was asking, the plan may have expired or been decided elsewhere.
        current = decisions.existing(db, plan.id)
        decider = Decider(Person.of(ctx.caller), "elicit", name_in(ctx.caller.claims))
        failed_before = answer != "yes" and (
            current.progress.declined or bool(db.get(f"unanswered {plan.id}"))
        )
        if current.waiting and answer == "no":
            current = decisions.decline(db, current, decider)
        elif current.waiting and answer == "yes" and not is_approved(current, server):
            current = decisions.approve(db, current, decider, stamp)
        elif answer == "too late":
            db.put(f"unanswered {plan.id}", b"1", _REMEMBER_SILENCE)
        return current, failed_before

    try:
        current, failed_before = await store.write(record, durable=False)
    except decisions.NotPossible:
        raise ToolError(
            "APPROVAL_REQUIRED",
            f"There is something new that the user must see before approving. {_so_far(plan)}",
            next=f"Call {plan.proposal.tool} again, which asks them again.",
        ) from None
    if not current.waiting or (answer != "no" and is_approved(current, server)):
        return current
    # A first "no" or silence may well be the person's own, so it does not open their browser.
    may_open = answer == "cannot ask" or failed_before
    raise _not_approved(plan, answer, await _other_ways(ctx, server, plan, routes, may_open))


def _so_far(plan: StoredPlan) -> str:
    return "This call changed nothing." if plan.changed_at else "Nothing was changed."


def _not_approved(plan: StoredPlan, answer: Answer, ways: list[str]) -> ToolError:
    tool = plan.proposal.tool
    ask = f"ask them to {', or to '.join(ways)}, then call {tool} again"
    if answer == "no":
        otherwise = f" If they saw no question, the host declined by itself: {ask}." if ways else ""
        return ToolError(
            "APPROVAL_DECLINED",
            f"The approval was declined, and the plan is still pending. {_so_far(plan)}",
            next=f"If the user said no, stop.{otherwise}",
        )
    if answer == "too late":
        otherwise = f" If they need longer, or saw no question, {ask}." if ways else ""
        return ToolError(
            "APPROVAL_REQUIRED",
            f"The user did not answer in time, and a late answer does not count. {_so_far(plan)}",
            next=f"Tell the user. When they are ready, call {tool} again to ask again.{otherwise}",
        )
    nobody = "Tell the user that this host cannot ask them, and the server allows no other way."
    return ToolError(
        "APPROVAL_REQUIRED",
        f"The user has not approved the plan. {_so_far(plan)}",
        next=f"Only the user may approve: {ask}." if ways else nobody,
    )


async def _other_ways(
    ctx: Context, server: ServerConfig, plan: StoredPlan, routes: list[str], may_open: bool
) -> list[str]:
    ways = []
    if "page" in routes and (url := _page_url(server)):
        ways.append(f"approve it at {url}/{plan.id}")
    elif "page" in routes and not _signs_in(server):
        ways += await _local_page(ctx, plan, may_open)
    if "terminal" in routes:
        local = not _signs_in(server)
        command = f"run `{command_line('approve', plan.id, local=local)}` in a terminal"
        if needs_store_variable(local=local):
            command += f" where {server_prefix(server.name)}_STORE is set as it is for the server"
        ways.append(command if local else f"have the server's operator {command}")
    return ways


async def _local_page(ctx: Context, plan: StoredPlan, may_open: bool) -> list[str]:
    from ..core.browser import is_available
    from .local import open_page

    if not is_available():
        return []
    if not may_open:
        return ["approve it on a page, which the server tries to open if this happens again"]
    match await open_page(ctx.caller, plan):
        case b"opened":
            return ["approve it on the page that has opened in their browser"]
        case b"opening":
            return ["approve it in their browser if a page appears there (none has so far)"]
    return []
