"""An API's credentials."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import field
from typing import Literal

from ..text.frozen import frozen

Content = Literal["text", "private_key", "certificate", "service_account"]
Kind = Literal[
    "Bearer",
    "Basic",
    "HeaderKey",
    "QueryKey",
    "CookieKey",
    "OAuth2",
    "RefreshedOAuth2",
    "DesktopOAuth2",
    "Exchange",
    "OnBehalfOf",
    "JwtBearerGrant",
    "GoogleServiceAccount",
    "GitHubAppAuth",
    "LogInCall",
    "TlsClientAuth",
    "JwtKey",
]
_KEY_PLACES = {"HeaderKey": "header", "QueryKey": "query", "CookieKey": "cookie"}


@frozen
class Secret:
    variable: str
    prefix: str = ""
    holds: Content = "text"
    required: bool = True


@frozen
class Credential:
    """A call of the runtime's class `kind`."""

    kind: Kind
    # Each is a plain value, a Secret, a Credential, or a mapping of those.
    arguments: tuple[object, ...] = ()
    options: Mapping[str, object] = field(default_factory=dict)
    # The ids of the operations that get it. None is all of them.
    operations: tuple[str, ...] | None = None
    # The server starts without it, and then sends none.
    optional: bool = False

    @property
    def secrets(self) -> list[Secret]:
        return list(_secrets_in(self))

    @property
    def per_caller(self) -> bool:
        return self.kind in ("Exchange", "OnBehalfOf")

    @property
    def buys_tokens(self) -> bool:
        return self.kind not in ("Bearer", "Basic", "TlsClientAuth", *_KEY_PLACES)

    @property
    def place(self) -> str | None:
        """Such as "query.key". None for the Authorization header's usual schemes."""
        if self.kind == "LogInCall" and "header" in self.options:
            return f"header.{self.options['header']}"
        return f"{_KEY_PLACES[self.kind]}.{self.arguments[0]}" if self.kind in _KEY_PLACES else None

    def serves(self, operation: str) -> bool:
        return self.operations is None or operation in self.operations


def _secrets_in(value: object) -> Iterator[Secret]:
    if isinstance(value, Secret):
        yield value
    elif isinstance(value, Credential):
        for inner in (*value.arguments, value.options):
            yield from _secrets_in(inner)
    elif isinstance(value, Mapping):
        for inner in value.values():
            yield from _secrets_in(inner)
