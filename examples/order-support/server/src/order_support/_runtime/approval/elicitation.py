"""Asks the person through the host, in either protocol era."""

from __future__ import annotations

import asyncio
import hmac
from typing import Literal

from mcp import MCPError, types

from ..plans.model import StoredPlan
from ..plans.view import PlanView, stamp_of, view_of
from ..plans.view.plain import plan_text
from ..store import current_store
from ..tools.base import Host

Answer = Literal["yes", "no", "too late", "cannot ask"]

# Some hosts accept a form with no required field by themselves, and some preselect "true" unless
# there is a default.
_FORM = {
    "type": "object",
    "properties": {
        "approve": {"type": "boolean", "title": "Approve this change", "default": False}
    },
    "required": ["approve"],
}


async def elicit(
    host: Host | None, plan: StoredPlan, deadline: float
) -> tuple[Answer | types.InputRequiredResult, str]:
    """The answer, or a question that the host must put before it calls again.

    With it comes the stamp of the view that the person saw.
    """
    able = host.capabilities.elicitation if host and host.capabilities else None
    if host is None or able is None or (able.url is not None and able.form is None):
        return "cannot ask", ""
    if host.params and (answered := await _answer_within(host.params, plan)):
        return answered
    view = await current_store().read(lambda db: view_of(db, plan))
    asking = _question(plan, view) if host.params else _ask_and_wait(host, view, deadline)
    return await asking, view.stamp


async def _ask_and_wait(host: Host, view: PlanView, deadline: float) -> Answer:
    if host.elicit is None:
        return "cannot ask"
    seconds = round(deadline - asyncio.get_running_loop().time())
    limit = f"An answer after {seconds} seconds does not count; have the assistant ask again."
    message = f"Approve this change? {limit}\n{_shown(view)}"
    try:
        async with asyncio.timeout_at(deadline):
            return _answer(await host.elicit(message, _FORM))
    except TimeoutError:
        return "too late"
    except (MCPError, ValueError):
        return "cannot ask"


async def _question(plan: StoredPlan, view: PlanView) -> types.InputRequiredResult:
    message = f"Approve this change?\n{_shown(view)}"
    form = types.ElicitRequestFormParams(message=message, requested_schema=_FORM)
    return types.InputRequiredResult(
        input_requests={"approval": types.ElicitRequest(params=form)},
        request_state=await _seal(plan, view.stamp),
    )


async def _answer_within(
    params: types.CallToolRequestParams, plan: StoredPlan
) -> tuple[Answer, str] | None:
    """None unless the call answers the question that would be put now."""
    reply = (params.input_responses or {}).get("approval")
    if not isinstance(reply, types.ElicitResult):
        return None
    stamp = await current_store().read(lambda db: stamp_of(db, plan))
    echoed, seal = params.request_state or "", await _seal(plan, stamp)
    is_current = hmac.compare_digest(echoed.encode(errors="replace"), seal.encode())
    return (_answer(reply), stamp) if is_current else None


async def _seal(plan: StoredPlan, stamp: str) -> str:
    """Any answer changes the plan's revision, so each question can be answered only once."""
    key = await current_store().key("elicitation")
    return hmac.new(key, f"{plan.id} {plan.revision} {stamp}".encode(), "sha256").hexdigest()


def _shown(view: PlanView) -> str:
    # For hosts that draw Markdown. No line of the text can close the fence.
    return f"```\n{plan_text(view)}\n```"


def _answer(reply: types.ElicitResult) -> Answer:
    is_yes = reply.action == "accept" and (reply.content or {}).get("approve") is True
    return "yes" if is_yes else "no"
