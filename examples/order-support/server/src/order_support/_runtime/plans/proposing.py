"""Works out what an action would change."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.context import Context
from ..core.lanes import fairly
from ..language.records import decode
from ..language.secrets import slow_digest
from ..language.values import encode_json, to_json
from ..store import Database, current_store
from ..upstream import Api
from ..upstream.later import Gap
from ..upstream.writes import describe, secrets_in
from . import history
from .declared import Plan, Write
from .model import Person, PlannedWrite, Proposal, digest
from .names import display_name
from .owners import Account, Owner, lock_name
from .secrecy import Secrecy

_LIFETIME = 600.0
_SECOND_PERSON_LIFETIME = 24 * 3600.0


@dataclass(frozen=True, kw_only=True)
class Action:
    run: Callable[[Context, Any], Awaitable[Plan[Any]]]
    input: Callable[[Any], Any]
    fingerprint: str
    # The same tool, for a `write` action.
    plan_tool: str
    apply_tool: str
    description: str
    destructive: bool
    expires: float | None = None
    wording: str = ""
    # The APIs that it writes to.
    apis: Sequence[Api]
    settings: object
    settings_in_use: Sequence[str]
    accounts: Callable[[Context], Sequence[Account[Any]]] | None
    secrecy: Secrecy

    @property
    def has_plan_tool(self) -> bool:
        return self.plan_tool != self.apply_tool

    def lifetime(self, proposal: Proposal) -> float:
        return self.expires or (_SECOND_PERSON_LIFETIME if proposal.approver else _LIFETIME)

    async def begin(self, ctx: Context) -> Owner:
        """The first step of every call of the action's tools."""
        ctx.action, ctx.replays = self.plan_tool, True
        values = to_json(self.settings) if self.settings_in_use else {}
        settings = {name: values.get(name) for name in self.settings_in_use}
        return await Owner.of(ctx, self.apis, settings, self.accounts(ctx) if self.accounts else ())

    def notes(self, db: Database, proposal: Proposal, *, locked: bool) -> list[str]:
        """What a person should know before approving. A `write` action has nobody to tell."""
        unfinished = history.warnings(db, proposal, locked=locked)
        return unfinished + history.repeat_warning(db, proposal) if self.has_plan_tool else []

    async def work_out(
        self, ctx: Context, owner: Owner, arguments: Any, request: str, routes: list[str] | None
    ) -> tuple[Plan[Any], Proposal]:
        plan = await fairly(self.run(ctx, self.input(arguments)))
        writes = [_planned(write) for write in plan.writes]
        apis = [write.call.api for write in plan.writes]
        # With a token for each caller, the same request can mean another person's data.
        targets = [owner.scope if api.per_caller else api.base_url for api in apis]
        calls = (call for write in plan.writes for call in (write.call, write.undoing) if call)
        secrets = (
            [found for call in calls for found in secrets_in(call)] if self.secrecy.applies else []
        )
        sent = [slow_digest(secrets)] if secrets else []
        return plan, Proposal(
            requester=Person.of(ctx.caller),
            requester_name=display_name(ctx.caller.claims, ctx.caller.id),
            tenant=ctx.caller.tenant,
            server=current_store().server,
            tool=self.apply_tool,
            scope=owner.scope,
            accesses=owner.accesses,
            settings=owner.setting_digests(),
            fingerprint=self.fingerprint,
            wording=self.wording,
            request=request,
            change=digest(targets, [write.request for write in writes], *sent),
            input=self.secrecy.shown_input(arguments),
            has_secrets=self.secrecy.applies,
            secret_input=slow_digest(arguments) if self.secrecy.inputs else "",
            secret_writes="".join(sent),
            now=ctx.now,
            subjects=list(plan.subjects),
            locks={
                lock_name(address, subject): subject
                for address in {api.base_url for api in apis}
                for subject in plan.subjects
            },
            summary=_with_chosen_apis(plan),
            preview=_plain(plan.preview),
            unchanged=_plain(list(plan.unchanged)),
            writes=writes,
            routes=routes,
            approver=plan.approver,
            description=self.description,
            destructive=self.destructive,
        )


def _with_chosen_apis(plan: Plan[Any]) -> str:
    """The same request means another thing at each API, and the author's summary may not say which."""
    calls = (call for write in plan.writes for call in (write.call, write.undoing) if call)
    names = dict.fromkeys(call.api.name for call in calls if call.is_api_chosen)
    return f"{plan.summary} (API: {', '.join(names)})".lstrip() if names else plan.summary


def _planned(write: Write[Any]) -> PlannedWrite:
    gaps: dict[str, list[str | Gap]] = {}
    return PlannedWrite(
        write.label,
        _stored(describe(write.call, gaps)),
        _stored(describe(write.undoing, gaps)) if write.undoing else None,
        write.absolute,
        say=write.say,
        summary=write.summary,
        undo_summary=write.undo_summary,
        gaps=gaps,
    )


def _plain(value: object) -> Any:
    return _stored(to_json(value))


def _stored(data: Any) -> Any:
    """Plain data as it will come back from the store."""
    return decode(encode_json([data]))[0]
