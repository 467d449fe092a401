"""One API: its address, credentials and limits."""

from __future__ import annotations

import hashlib
import os
import ssl
from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from ..core.context import Context
from ..core.variables import api_prefix
from .auth import Credential, Grant
from .failures import TELL_OPERATOR, Fault, Wording
from .reply import Reply, Response
from .request import Request
from .room import Room
from .slots import Slots
from .tls import Tls
from .urls import origin, resolve

if TYPE_CHECKING:
    from .transport import Transport


# Given a call, its request and the function that would send it.
Interceptor = Callable[[Any, Request, Callable[[], Awaitable[Response]]], Awaitable[Response]]


class Service:
    # If set, every request goes through it. A tool that tests the server watches them here.
    intercept: Interceptor | None = None

    def __init__(
        self,
        name: str,
        *,
        base_url: str | None = None,
        auth: Sequence[Credential] = (),
        failed_when: Callable[[Reply[Any]], object] | None = None,
        error_message: Callable[[Reply[Any]], object] | None = None,
        errors: Sequence[Wording] = (),
        idempotency_header: str | None = None,
        timeout: float = 20.0,
        concurrency: int | None = None,
    ) -> None:
        self.name = name
        self.auth = auth
        self.failed_when = failed_when
        self.error_message = error_message
        self.errors = errors
        self.idempotency_header = idempotency_header
        self.timeout = timeout
        self.per_caller = any(credential.per_caller for credential in auth)
        self.plugins = [plugin for credential in auth for plugin in credential.plugins]
        self._default_url = _normal_url(base_url or "")
        self._prefix = api_prefix(name)
        self.slots = Slots(concurrency)
        self.room = Room()
        self._secrets = [secret for credential in auth for secret in credential.secrets]
        self._fingerprinted: tuple[list[str], str] | None = None

    def _setting(self, suffix: str) -> str:
        return os.environ.get(f"{self._prefix}_{suffix}", "").strip()

    @cached_property
    def base_url(self) -> str:
        given = self._setting("BASE_URL")
        return _normal_url(given) if given else self._default_url

    def own_server(self, declared: str) -> str:
        """An operation's own server moves with the base URL, or staging would write to production."""
        url = _normal_url(resolve(f"{self._default_url or self.base_url}/", declared) or "")
        if url and self.base_url == self._default_url:
            return url
        same_path = urlsplit(self.base_url).path == urlsplit(self._default_url).path
        return self._moved(url) if url and same_path else self.base_url

    def token_url(self, declared: str) -> str:
        return self._sign_in_url("TOKEN_URL", declared)

    def authorize_url(self, declared: str) -> str:
        return self._sign_in_url("AUTHORIZE_URL", declared)

    def _sign_in_url(self, setting: str, declared: str) -> str:
        if given := self._setting(setting):
            return resolve("", given) or ""
        url = resolve(f"{self.base_url}/", declared) or ""
        return self._moved(url) if origin(url) == origin(self._default_url) else url

    def _moved(self, url: str) -> str:
        return f"{origin(self.base_url)}{url.removeprefix(origin(url) or '')}"

    @property
    def scope(self) -> str:
        """A fingerprint of the base URL and the credentials, as they are now."""
        values = [secret.value for secret in self._secrets]
        if self._fingerprinted is None or self._fingerprinted[0] != values:
            # It is stored: slow down guessing a weak password from it, without slowing the start.
            material, salt = repr(values).encode(), self.base_url.encode()
            self._fingerprinted = values, hashlib.pbkdf2_hmac("sha256", material, salt, 5_000).hex()
        return self._fingerprinted[1]

    def has_new_credentials(self, ctx: Context) -> bool:
        """Whether a file has replaced one since the tool call began."""
        return self.name in ctx.credentials and ctx.credentials[self.name] != self.scope

    def grants_to_redact(self, sent: Sequence[Grant]) -> list[Grant]:
        known = [g for credential in self.auth for g in credential.known_grants() if g not in sent]
        return [*sent, *known]

    def problems(self) -> list[str]:
        """What is wrong with this API's environment variables."""
        found = [problem for credential in self.auth for problem in credential.problems()]
        for suffix in ("BASE_URL", "TOKEN_URL"):
            if self._setting(suffix) and not _normal_url(self._setting(suffix)):
                found.append(
                    f"{self._prefix}_{suffix} must be an http:// or https:// URL "
                    "with no user name, password or query."
                )
        if not self.base_url and not self._setting("BASE_URL"):
            found.append(f"{self._prefix}_BASE_URL is not set.")
        try:
            if ca_file := self._setting("CA_FILE"):
                ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(ca_file)
        except OSError:
            found.append(f"{self._prefix}_CA_FILE is not a readable file of PEM certificates.")
        return list(dict.fromkeys(found))

    @cached_property
    def transport(self) -> Transport:
        from .transport import Transport

        if problems := self.problems():
            raise Fault("INTERNAL", " ".join(problems), sent=False, next=TELL_OPERATOR)
        certificate = next((each for each in self.auth if each.in_handshake), None)
        tls = Tls(self._setting("CA_FILE"), certificate)
        return Transport(self.name, f"{self._prefix}_CA_FILE", tls)

    async def close(self) -> None:
        if "transport" in self.__dict__:
            await self.transport.close()


def _normal_url(url: str) -> str:
    """One spelling of a base URL, since locks are scoped by it. Empty if it cannot be one."""
    return "" if "?" in url else (resolve("", url) or "").rstrip("/")
