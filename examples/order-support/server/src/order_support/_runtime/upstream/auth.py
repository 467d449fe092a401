"""Credentials, and how they are added to a request."""

from __future__ import annotations

import base64
import re
import ssl
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Protocol, Self
from urllib.parse import unquote

import msgspec

from ..core.context import Caller
from ..core.credentials import Secret
from ..core.plugins import Plugin
from .request import Request
from .styles import escape

if TYPE_CHECKING:
    from .transport import Transport

# Anything shorter turns up by chance even in an error's text.
SHORTEST_IN_ERRORS = 4
# A reply may quote a credential that has just been replaced.
_REMEMBERED_GRANTS = 3


@dataclass(frozen=True)
class Grant:
    """What one credential adds to a request."""

    place: Literal["header", "query", "cookie"]
    name: str
    value: str = field(repr=False)
    secrets: Sequence[str] = field(repr=False)

    @cached_property
    def traces(self) -> dict[str, bytes]:
        """Each secret's longest run of letters and digits, which no escaping changes."""
        return {s: max(re.findall(b"[A-Za-z0-9]*", s.encode()), key=len) for s in self.secrets}


class TokenHost(Protocol):
    """What a credential needs of its API in order to fetch a token."""

    name: str
    timeout: float

    @property
    def transport(self) -> Transport: ...

    def token_url(self, declared: str) -> str: ...


class Credential:
    secrets: Sequence[Secret]
    plugins: Sequence[Plugin] = ()
    per_caller = False
    # Whether asking again after a 401 gives another grant.
    renewable = False
    # It goes in the TLS handshake, through `add_to`, and has no grant.
    in_handshake = False
    _operations: frozenset[str] | None = None
    _is_optional = False

    def if_set(self) -> Self:
        self._is_optional = True
        return self

    @property
    def _is_left_out(self) -> bool:
        return self._is_optional and not any(secret.is_given for secret in self.secrets)

    def only_for(self, *operations: str) -> Self:
        self._operations = frozenset(operations)
        return self

    def serves(self, operation: str) -> bool:
        if self.in_handshake or self._is_left_out:
            return False
        return self._operations is None or operation in self._operations

    def problems(self) -> list[str]:
        if self._is_left_out:
            return []
        return list(filter(None, (secret.problem() for secret in self.secrets)))

    async def grant(self, api: TokenHost, caller: Caller, until: float) -> Grant:
        raise NotImplementedError

    def add_to(self, context: ssl.SSLContext) -> None:
        raise NotImplementedError

    def known_grants(self) -> Sequence[Grant]:
        """What to remove from any of the API's replies, whatever its request was sent with."""
        return ()

    def forget(self, grant: Grant) -> None:
        """The API refused `grant`."""


class FixedCredential(Credential):
    """Its secrets are sent as they are."""

    def __init__(self, *secrets: Secret) -> None:
        self.secrets = secrets
        self._grants: dict[tuple[str, ...], Grant] = {}

    def _make(self, *values: str) -> Grant:
        raise NotImplementedError

    def current(self) -> Grant:
        # Each is read once, so that what is redacted is what was sent.
        values = tuple([secret.bare for secret in self.secrets])
        if values not in self._grants:
            if len(self._grants) >= _REMEMBERED_GRANTS:
                del self._grants[next(iter(self._grants))]
            self._grants[values] = self._make(*values)
        return self._grants[values]

    async def grant(self, api: TokenHost, caller: Caller, until: float) -> Grant:
        return self.current()

    def known_grants(self) -> Sequence[Grant]:
        # Only a file's value can change.
        if not self._is_left_out and (not self._grants or any(s.path for s in self.secrets)):
            self.current()
        return list(self._grants.values())


class HeaderKey(FixedCredential):
    place: Literal["header", "query", "cookie"] = "header"

    def __init__(self, name: str, secret: Secret) -> None:
        super().__init__(secret)
        self.name = name

    def _make(self, *values: str) -> Grant:
        # A variable may hold `Token abc` whole, and a reply may quote only the key.
        has_scheme = self.name.lower().endswith("authorization")
        secrets = [*values, *(values[0].split(maxsplit=1)[1:] if has_scheme else ())]
        return Grant(self.place, self.name, self.secrets[0].prefix + values[0], secrets)


class QueryKey(HeaderKey):
    place = "query"


class CookieKey(HeaderKey):
    place = "cookie"


class Bearer(HeaderKey):
    def __init__(self, secret: Secret) -> None:
        super().__init__("Authorization", Secret(secret.variable, f"Bearer {secret.prefix}"))


class Basic(FixedCredential):
    def __init__(self, username: Secret, password: Secret | None = None) -> None:
        super().__init__(*filter(None, [username, password]))

    def _make(self, *values: str) -> Grant:
        parts = (secret.prefix + value for secret, value in zip(self.secrets, values, strict=True))
        username, password, *_ = [*parts, ""]
        encoded = base64.b64encode(f"{username}:{password}".encode()).decode()
        # Beside a real password the name is data (Twilio's is in every URL); else it is the key.
        key = values[0 if len(password) < SHORTEST_IN_ERRORS else 1]
        return Grant("header", "Authorization", f"Basic {encoded}", [encoded, key])


def passwords_in(fields: Mapping[str, object]) -> list[str]:
    """The variables of a sign-in request, less names and addresses, which replies have as data."""
    return [
        value.bare
        for name, value in fields.items()
        if isinstance(value, Secret)
        and re.search("pass|pwd|secret|key|token|jwt|assertion|credential", name, re.IGNORECASE)
    ]


def signed(request: Request, grants: Sequence[Grant]) -> Request:
    """A credential replaces whatever else the request has under its name."""
    url, headers = request.url, dict(request.headers)
    for grant in grants:
        if grant.place == "query":
            path, _, query = url.partition("?")
            others = [p for p in query.split("&") if p and unquote(p.split("=")[0]) != grant.name]
            url = f"{path}?{'&'.join([*others, f'{escape(grant.name)}={escape(grant.value)}'])}"
        elif grant.place == "cookie":
            cookies = headers.get("Cookie", "").split("; ")
            others = [c for c in cookies if c and c.split("=")[0] != grant.name]
            headers["Cookie"] = "; ".join([*others, f"{grant.name}={grant.value}"])
        else:
            headers = {k: v for k, v in headers.items() if k.lower() != grant.name.lower()}
            headers[grant.name] = grant.value
    return msgspec.structs.replace(request, url=url, headers=headers)
