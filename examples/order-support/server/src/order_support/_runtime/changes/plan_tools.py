"""The two tools of a `plan` action."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, Generic, Unpack

import msgspec

from ..approval.asking import APPROVAL, advice, is_approved, seek_approval
from ..approval.options import ROUTES
from ..core.context import Context
from ..core.errors import AlreadyDone, ToolError
from ..plans import state
from ..plans.answers import answer
from ..plans.applying import Apply
from ..plans.declared import Plan
from ..plans.differences import differences
from ..plans.model import Proposal, StoredPlan, timestamp
from ..plans.owners import Account, Owner
from ..plans.proposing import Action
from ..plans.secrecy import Secrecy, erase_after
from ..store import STORE, Database, current_store
from ..tools.base import Asker, InputT, Invocation, ResultT, Send, Tool, ToolKeys
from ..tools.inputs import Schema, ToolInput
from ..upstream import Api
from ..upstream.memory import export_reads, import_reads
from .base import WritingTool
from .plugin import LEASE, PLANS

_TEXT = {"type": "string"}
# A plan's circumstances can change again while the person reads about the last change.
_MOST_ASKINGS = 3


class PlanTools(Generic[InputT, ResultT]):
    """`second_approver` is the role that some of the action's plans may need."""

    def __init__(
        self,
        run: Callable[[Context, InputT], Awaitable[Plan[ResultT]]],
        *,
        plan_name: str,
        apply_name: str,
        description: str,
        input: type[InputT],
        result: type[ResultT],
        fingerprint: str,
        apis: Sequence[Api],
        settings: object = None,
        settings_in_use: Sequence[str] = (),
        accounts: Callable[[Context], Sequence[Account[Any]]] | None = None,
        wording: str = "",
        approval: bool = True,
        second_approver: str | None = None,
        expires: float | None = None,
        destructive: bool = True,
        secret_results: Sequence[Sequence[str]] = (),
        sends_secrets: bool = False,
        **keys: Unpack[ToolKeys],
    ) -> None:
        action = Action(
            run=run,
            input=input,
            fingerprint=fingerprint,
            plan_tool=plan_name,
            apply_tool=apply_name,
            description=description,
            destructive=destructive,
            expires=expires,
            wording=wording,
            apis=apis,
            settings=settings,
            settings_in_use=settings_in_use,
            accounts=accounts,
            secrecy=Secrecy(keys.get("secret_inputs", ()), secret_results, sends_secrets),
        )
        description = f"{description} Changes nothing yet: it gives a plan for {apply_name}."
        plan = _PlanTool(name=plan_name, description=description, input=input, **keys)
        plan.action, plan.approval = action, approval

        keys.pop("at_least_one", None)
        keys.pop("secret_inputs", None)
        if title := keys.get("title"):
            keys["title"] = f"{title} (apply)"
        who = f" Some plans need a second person ({second_approver})." if second_approver else ""
        asks = f" The server asks the user to approve it.{who}" if approval else ""
        description = f"Carry out a plan from {plan_name}.{asks} Calling it again repeats nothing."
        apply = _ApplyTool(name=apply_name, description=description, input=_PlanId, **keys)
        apply.action, apply.result, apply.destructive = action, result, destructive
        self.tools: Sequence[Tool[Any]] = (plan, apply)


class _PlanTool(Tool[InputT]):
    plugins = (STORE, APPROVAL, PLANS)
    action: Action
    approval: bool

    def result_schema(self) -> Mapping[str, Any]:
        texts = dict.fromkeys(("plan_id", "summary", "expires_at", "next", "message"), _TEXT)
        return {"properties": {**texts, "preview": {}}}

    async def call(self, ctx: Context, invocation: Invocation[InputT]) -> dict[str, Any]:
        owner, arguments = await self.action.begin(ctx), invocation.arguments
        request = owner.request(
            self.action.apply_tool, self.action.secrecy.compared_input(arguments)
        )
        routes = invocation.server.option(ROUTES) if self.approval else None
        try:
            _, proposal = await self.action.work_out(ctx, owner, arguments, request, routes)
            if not proposal.writes:
                raise AlreadyDone("There is nothing to change.")
            plan = await self._store(owner, proposal, arguments)
        except AlreadyDone as done:
            return {"message": done.message, "next": "Tell the user. There is no plan to apply."}
        if plan.proposal.secret_input:
            erase_after(plan.expires_at - plan.read_at)
        APPROVAL.announce(plan, invocation.server)
        shown = plan.proposal
        return {
            "plan_id": plan.id,
            "summary": " ".join([shown.summary, *plan.warnings]),
            **({} if shown.preview is None else {"preview": shown.preview}),
            "expires_at": timestamp(plan.expires_at),
            "next": advice(plan, invocation.server),
        }

    async def _store(self, owner: Owner, proposal: Proposal, arguments: Any) -> StoredPlan:
        """The same change, while it is pending, is the same plan."""

        def find_or_insert(db: Database, *, may_reuse: bool) -> StoredPlan:
            notes = self.action.notes(db, proposal, locked=False)
            last = next(state.with_request(db, proposal.request), None) if may_reuse else None
            if (
                last
                and last.state == "pending"
                and last.waiting
                and owner.owns(last)
                and _is_current(last, owner, self.action)
                and (last.proposal.notes, last.routes) == (notes, proposal.routes)
            ):
                return last
            noted = msgspec.structs.replace(proposal, notes=notes)
            plan = state.insert(db, noted, self.action.lifetime(proposal))
            self.action.secrecy.keep_input(db, plan, arguments)
            return plan

        write = partial(current_store().write, durable=False)
        plan = await write(partial(find_or_insert, may_reuse=True))
        # An earlier plan is decoded from the store, so only a new one shares this list.
        is_new = plan.proposal.writes is proposal.writes
        if is_new or await self._is_same(owner, plan.proposal, proposal, arguments):
            return plan
        return await write(partial(find_or_insert, may_reuse=False))

    async def _is_same(self, owner: Owner, old: Proposal, new: Proposal, arguments: Any) -> bool:
        """Apart from the time at which each was worked out."""
        if _shows_the_same(old, new):
            return True
        then = owner.ctx.but(now=old.now, reads={}, warnings=[])
        import_reads(then, export_reads(owner.ctx))
        try:
            _, new = await self.action.work_out(then, owner, arguments, new.request, new.routes)
        except (ToolError, AlreadyDone):
            return False
        return _shows_the_same(old, new)


def _shows_the_same(old: Proposal, new: Proposal) -> bool:
    return old.preview == new.preview and not any(differences(old, new))


def _is_current(plan: StoredPlan, owner: Owner, action: Action) -> bool:
    """Whether the plan's question to the person was put under today's action and credentials."""
    return (
        (plan.progress.review or plan.proposal).fingerprint == action.fingerprint
        and plan.proposal.wording == action.wording
        and not owner.has_new_credentials(plan)
    )


class _PlanId(ToolInput):
    plan_id: Annotated[str, Schema(type="string", description="As returned with the plan.")]


class _ApplyTool(WritingTool[_PlanId]):
    plugins = _PlanTool.plugins
    answers_in_time = True
    may_ask_host = True

    def new_asker(self, send: Send) -> Asker:
        # Imported here to keep the SDK out of the start.
        from ..approval.questions import Questions

        return Questions(send)

    async def call(self, ctx: Context, invocation: Invocation[_PlanId]) -> Any:
        owner, server = await self.action.begin(ctx), invocation.server
        plan = await current_store().read(lambda db: state.find(db, invocation.input.plan_id))
        if plan is None or plan.proposal.tool != self.name or not owner.owns(plan):
            raise ToolError(
                "PLAN_NOT_FOUND",
                f"There is no such plan for {self.name}. This call changed nothing.",
                next=f"Use the plan_id that {self.action.plan_tool} returned.",
            )

        def needs_approval(plan: StoredPlan) -> bool:
            return plan.waiting and not is_approved(plan, server)

        for is_checked in [False] + [True] * _MOST_ASKINGS:
            # A plan that may be out of date is checked first, so that the person is asked once.
            if needs_approval(plan) and (is_checked or _is_current(plan, owner, self.action)):
                decided = await self._ask(ctx, invocation, plan)
                if not isinstance(decided, StoredPlan):
                    return decided
                plan = decided
            review = plan.progress.review
            if plan.live:
                plan = await Apply(
                    self.action,
                    owner,
                    plan,
                    server.option(LEASE),
                    is_approved=lambda plan: is_approved(plan, server),
                    routes=server.option(ROUTES),
                    may_reopen=plan.state == "paused",
                ).outcome()
            if not needs_approval(plan):
                break
            if plan.progress.review != review:
                APPROVAL.announce(plan, server)
        return answer(await self.action.secrecy.collected(plan), self.action.plan_tool)

    async def _ask(self, ctx: Context, invocation: Invocation[_PlanId], plan: StoredPlan) -> Any:
        try:
            return await seek_approval(ctx, invocation, plan)
        except ToolError as error:
            # The model must be able to tell the user why they are asked a second time.
            if review := plan.progress.review:
                error.message = " ".join([error.message, *review.notes])
            raise
