"""The tool of a `write` action. It plans and applies in one call, with no approval."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Generic, Unpack

from ..core.context import Context
from ..core.errors import ToolError
from ..language.secrets import slow_digest
from ..plans import history, state
from ..plans.answers import answer
from ..plans.applying import Apply
from ..plans.declared import Plan
from ..plans.model import StoredPlan, digest, timestamp
from ..plans.owners import Account, Owner
from ..plans.proposing import Action
from ..plans.secrecy import Secrecy
from ..store import STORE, Database, current_store
from ..tools.base import InputT, Invocation, ResultT, ToolKeys
from ..upstream import Api
from .base import WritingTool
from .plugin import LEASE, PLANS

_REPEAT_WINDOW = 3600.0
_MOST_PLANS = 3


class WriteTool(WritingTool[InputT], Generic[InputT, ResultT]):
    plugins = (STORE, PLANS)
    idempotent = False
    extra_inputs = {  # noqa: RUF012
        "idempotency_key": {
            "type": "string",
            "maxLength": 200,
            "description": "Give a new key to make the same change a second time on purpose.",
        }
    }

    def __init__(
        self,
        run: Callable[[Context, InputT], Awaitable[Plan[ResultT]]],
        *,
        name: str,
        description: str,
        input: type[InputT],
        result: type[ResultT],
        fingerprint: str,
        apis: Sequence[Api],
        settings: object = None,
        settings_in_use: Sequence[str] = (),
        accounts: Callable[[Context], Sequence[Account[Any]]] | None = None,
        destructive: bool = True,
        secret_results: Sequence[Sequence[str]] = (),
        sends_secrets: bool = False,
        **keys: Unpack[ToolKeys],
    ) -> None:
        super().__init__(name=name, description=description, input=input, **keys)
        self.action = Action(
            run=run,
            input=input,
            fingerprint=fingerprint,
            plan_tool=name,
            apply_tool=name,
            description=description,
            destructive=destructive,
            apis=apis,
            settings=settings,
            settings_in_use=settings_in_use,
            accounts=accounts,
            secrecy=Secrecy(keys.get("secret_inputs", ()), secret_results, sends_secrets),
        )
        self.result = result
        self.destructive = destructive

    def result_schema(self) -> Mapping[str, Any]:
        properties = super().result_schema()["properties"]
        return {"properties": {**properties, "repeated": {"type": "boolean"}}}

    async def call(self, ctx: Context, invocation: Invocation[InputT]) -> dict[str, Any]:
        key, arguments = invocation.extra.get("idempotency_key"), invocation.arguments
        owner, stale = await self.action.begin(ctx), 0
        while True:
            plan, first = await self._plan(owner, arguments, key), False
            if key and not plan.proposal.purged and not _has_input(plan, arguments):
                message = "This idempotency_key was used with other arguments. Nothing was changed."
                raise ToolError("INVALID_INPUT", message, next="Use a new key for a new change.")
            if plan.changed_at and owner.has_new_credentials(plan):
                raise _repeat_across_credentials(plan.changed_at)
            if plan.live:
                apply = Apply(self.action, owner, plan, invocation.server.option(LEASE))
                plan, first = await apply.outcome(), apply.started_here
            # Nobody approved a stale plan, so it can simply be made again.
            stale += plan.state != "finished"
            if first or stale == _MOST_PLANS or _answers_repeats(plan, key):
                plan = await self.action.secrecy.collected(plan)
                return answer(plan, self.name) | ({} if first else {"repeated": True})

    async def _plan(self, owner: Owner, arguments: dict[str, Any], key: str | None) -> StoredPlan:
        """The plan of an earlier call that this one repeats, or else a new plan."""
        asked = self.action.secrecy.compared_input(arguments)

        def earlier(db: Database) -> StoredPlan | None:
            for plan in owner.earlier_plans(db, self.name, key or asked, aliases=not key):
                if _answers_repeats(plan, key) and (key or not _is_overwritten(db, plan)):
                    return plan
            return None

        def insert(db: Database) -> StoredPlan:
            self.action.notes(db, proposal, locked=False)
            plan = state.insert(db, proposal, self.action.lifetime(proposal))
            self.action.secrecy.keep_input(db, plan, arguments)
            if key:
                # A model may drop the key when it tries again.
                state.know_also_as(db, plan, owner.request(self.name, asked))
            return plan

        # A repeat is answered before the rules run, since the first call may have broken them.
        if plan := await current_store().read(earlier):
            return plan
        ctx, request = owner.ctx.but(reads={}), owner.request(self.name, key or asked)
        try:
            _, proposal = await self.action.work_out(ctx, owner, arguments, request, None)
        except ToolError:
            if plan := await current_store().read(earlier):
                return plan
            raise
        return await current_store().write(lambda db: earlier(db) or insert(db), durable=False)


def _has_input(plan: StoredPlan, arguments: dict[str, Any]) -> bool:
    if plan.proposal.secret_input:
        return plan.proposal.secret_input == slow_digest(arguments)
    return digest(plan.proposal.input) == digest(arguments)


def _answers_repeats(plan: StoredPlan, key: str | None) -> bool:
    """Whether a later call with the same key or arguments gets this plan's answer."""
    if plan.live or plan.progress.in_doubt:
        return True
    if plan.changed_at is None:
        return False
    is_recent = plan.read_at - plan.changed_at < _REPEAT_WINDOW
    return bool(key) or (is_recent and not any(write.absolute for write in plan.proposal.writes))


def _is_overwritten(db: Database, plan: StoredPlan) -> bool:
    """After closed and then open, a second closed is a new change."""
    is_settled = plan.state == "finished" and not plan.unsettled
    return is_settled and bool(history.written_since(db, plan, plan.progress.last_write))


def _repeat_across_credentials(made_at: float) -> ToolError:
    return ToolError(
        "CREDENTIALS_CHANGED",
        f"The same call made its change at {timestamp(made_at)}. The server's credentials for the "
        "API have been replaced since, and may be another account's. Nothing was changed now.",
        next="Tell the user. Only if they want the change made a second time, or on the new "
        "account, call again with a new idempotency_key.",
    )
