"""How the operator lets plans be approved."""

from __future__ import annotations

from functools import cache

from ..core.options import Option, names
from ..serving.http.options import secure_url

_ALL = ["elicit", "page", "terminal"]


@cache
def _routes(text: str) -> list[str]:
    chosen = set(names(text.lower()))
    if not chosen or chosen - set(_ALL):
        raise ValueError(f"some of {', '.join(_ALL)}, with commas between")
    return [route for route in _ALL if route in chosen]


ROUTES = Option(
    "approval", "the ways to approve a plan (default: elicit,page,terminal)", _routes, _ALL, "WAYS"
)
CLIENT_ID: Option[str | None] = Option(
    "page-client-id", "with --issuer, the approval page's OpenID client", str, None, "ID"
)
CLIENT_SECRET: Option[str | None] = Option(
    "page-client-secret", "that client's secret, if it has one", str, None, secret=True
)
# Whoever knows a chat service's webhook address can post to it, so it is a secret.
WEBHOOK: Option[str | None] = Option(
    "approval-webhook", "where to announce a plan that waits", secure_url, None, secret=True
)
