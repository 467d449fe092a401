"""OAuth 2 with a refresh token, which the sign-in service may replace at each use."""

from __future__ import annotations

import asyncio
import hmac
import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from ..context import Caller
from ..plugins import Plugin
from ..store import STORE, StoreError, current_store
from ..store.leases import holding
from .api import Api
from .auth import Secret
from .failures import TELL_OPERATOR, TRY_LATER, Fault
from .oauth import Token, TokenClient

_STOP_SECONDS = 30


class RefreshedOAuth2(TokenClient, Plugin):
    """Only the newest token works, and using an older one may revoke them all.

    So workers take turns, and leave the newest in the store. It is encrypted with the configured
    one, which the store never sees; a newly configured token therefore starts afresh.
    """

    def __init__(
        self,
        *,
        token_url: str,
        client_id: Secret,
        refresh_token: Secret,
        client_secret: Secret | None = None,
        scopes: Sequence[str] = (),
    ) -> None:
        super().__init__(token_url, client_id, client_secret, scopes)
        self.secrets = [*self.secrets, refresh_token]
        self.plugins = (STORE, self)
        self._configured = refresh_token
        self._unsaved: str | None = None

    def _form(self, caller: Caller) -> dict[str, str | None]:
        return {"grant_type": "refresh_token", "scope": self._scope}

    def _received(self, answer: dict[str, Any]) -> None:
        self._unsaved = str(answer.get("refresh_token") or "") or self._unsaved

    def _derived(self, purpose: str) -> bytes:
        return hmac.digest(self._configured.value.encode(), purpose.encode(), "sha512")

    async def _fetch(self, api: Api, form: dict[str, str | None]) -> Token:
        self._name = f"refresh token {self._derived(api.token_url(self.token_url))[:16].hex()}"
        try:
            async with holding(self._name):
                token = await super()._fetch(api, form | {"refresh_token": await self._newest()})
                await self._save()
                return token
        except StoreError as error:
            advice = TRY_LATER if error.retryable else TELL_OPERATOR
            raise Fault(error.code, error.message, sent=False, next=advice) from None

    async def _newest(self) -> str:
        if self._unsaved:
            return self._unsaved
        if sealed := await current_store().get(self._name):
            return AESSIV(self._derived("key")).decrypt(bytes(sealed), None).decode()
        return self._configured.value

    async def _save(self) -> None:
        """What the store does not take now is offered again at the next refresh, and at the stop."""
        if self._unsaved:
            sealed = AESSIV(self._derived("key")).encrypt(self._unsaved.encode(), None)
            with suppress(StoreError):
                await current_store().put(self._name, sealed, math.inf, durable=True)
                self._unsaved = None

    async def stop(self) -> None:
        if self._fetching:
            await asyncio.wait(self._fetching.values(), timeout=_STOP_SECONDS)
        await self._save()
