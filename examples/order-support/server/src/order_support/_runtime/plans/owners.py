"""Whose a plan is: one caller's, at the APIs' addresses, under the settings that its action uses."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Struct

from ..core.context import Context
from ..core.errors import ToolError
from ..language.values import encode_sorted, to_json
from ..store import Database, current_store
from ..store.digests import settings_digest
from ..upstream import Api, Call, Reply
from . import state
from .model import Access, Person, StoredPlan, digest

log = logging.getLogger(__name__)

T = TypeVar("T")

_MOST_REMEMBERED = 10_000
_accounts: dict[tuple[str, str], str] = {}


@dataclass(frozen=True)
class Account(Generic[T]):
    """A read that says whose an API's credentials are."""

    read: Call[T]
    id: Callable[[Reply[T]], object]

    async def identify(self, caller: str) -> str | None:
        """A digest of the account's id, read once for each credential. None if it cannot be."""
        api = self.read.api
        key = api.scope, caller if api.per_caller else ""
        if key not in _accounts:
            try:
                id = to_json(self.id(await self.read.fresh()))
            except ToolError as error:
                log.warning("The %s API's account could not be read: %s", api.name, error.message)
                return None
            if not id:
                return None
            if len(_accounts) >= _MOST_REMEMBERED:
                _accounts.clear()
            _accounts[key] = digest(id)
        return _accounts[key]


def lock_name(address: str, subject: str) -> str:
    # Many APIs ignore case, and a lock too many does no harm.
    return digest(address, subject.casefold().split())


class Owner(Struct, frozen=True):
    """The caller of one tool call, and what the server would write with."""

    ctx: Context
    caller: str
    accesses: list[Access]
    # The values of those that the action uses.
    settings: Mapping[str, object]
    # A digest of the caller and the APIs' addresses.
    scope: str

    @classmethod
    async def of(
        cls,
        ctx: Context,
        apis: Sequence[Api],
        settings: Mapping[str, object],
        accounts: Sequence[Account[Any]],
    ) -> Owner:
        who = ctx.caller.issuer, ctx.caller.id, ctx.caller.tenant
        caller, scope = _caller_and_scope(who, frozenset(api.base_url for api in apis))
        ids = {account.read.api.name: await account.identify(caller) for account in accounts}
        accesses = [Access(api.name, api.base_url, api.scope, ids.get(api.name)) for api in apis]
        return cls(ctx, caller, accesses, settings, scope)

    def setting_digests(self) -> dict[str, str]:
        return {name: settings_digest(encode_sorted(v)) for name, v in self.settings.items()}

    def _has_changed(self, setting: str, stored: str) -> bool:
        if setting not in self.settings:
            return False
        value = self.settings[setting]
        # The first stores of schema 2 hold a quick digest. A plan that is missed could be doubled.
        return stored != settings_digest(encode_sorted(value)) and stored != digest(value)

    def request(self, tool: str, asked: object, scope: str | None = None) -> str:
        """The digest under which a call's input, or its idempotency key, is stored."""
        return digest(current_store().server, scope or self.scope, tool, asked)

    def earlier_plans(
        self, db: Database, tool: str, asked: object, *, aliases: bool
    ) -> Iterator[StoredPlan]:
        """The newest plan for the same call, under each name that it may have been stored by."""
        old_scopes = msgspec.json.decode(db.get(f"scopes {self.caller}") or b"[]")
        for scope in (self.scope, *old_scopes):
            request = self.request(tool, asked, scope)
            if plan := next(filter(self.owns, state.with_request(db, request)), None):
                yield plan
            if aliases and (plan := state.known_as(db, request)) and self.owns(plan):
                yield plan

    def owns(self, plan: StoredPlan) -> bool:
        proposal, caller = plan.proposal, self.ctx.caller
        if (proposal.requester, proposal.tenant) != (Person.of(caller), caller.tenant):
            return False
        if any(self._has_changed(name, old) for name, old in proposal.settings.items()):
            return False
        if proposal.accesses is None:
            # Schema 1 kept the addresses only within the names of the locks.
            is_unchanged = proposal.scope == self.ctx.scope
            return (
                is_unchanged
                or proposal.purged
                or all(
                    any(lock == lock_name(access.address, subject) for access in self.accesses)
                    for lock, subject in proposal.locks.items()
                )
            )
        return all(
            any(_may_be_same(old, access) for access in self.accesses) for old in proposal.accesses
        )

    def has_new_credentials(self, plan: StoredPlan) -> bool:
        """Whether they have been replaced, with nothing to show that the account is the same."""
        earlier = (plan.progress.review or plan.proposal).accesses
        if earlier is None:
            return plan.proposal.scope != self.ctx.scope
        return not all(any(_is_same(old, access) for access in self.accesses) for old in earlier)


@lru_cache(maxsize=1000)
def _caller_and_scope(who: tuple[str, ...], addresses: frozenset[str]) -> tuple[str, str]:
    caller = digest(*who)
    return caller, digest(caller, sorted(addresses))


def _is_same(old: Access, new: Access) -> bool:
    same_account = old.account is not None and old.account == new.account
    return old.address == new.address and (old.credentials == new.credentials or same_account)


def _may_be_same(old: Access, new: Access) -> bool:
    is_unknown = old.account is None or new.account is None
    return _is_same(old, new) or (old.address == new.address and is_unknown)
