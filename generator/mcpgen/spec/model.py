"""An operation as the compiler sees it, whichever version of OpenAPI described it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field
from typing import Any, Literal

from ..text.frozen import frozen
from .schema import Schema

Location = Literal["path", "query", "header", "cookie"]
# Alternatives, each naming the schemes that are needed together.
Security = tuple[tuple[str, ...], ...]
# For each of those alternatives, the scopes that each scheme needs.
Scopes = tuple[dict[str, tuple[str, ...]], ...]


@frozen
class OperationInfo:
    """What is known of an operation without resolving it."""

    id: str
    method: str
    path: str
    summary: str
    description: str
    tags: tuple[str, ...]
    deprecated: bool


@frozen
class SecurityScheme:
    kind: Literal["bearer", "basic", "header", "query", "cookie", "oauth2", "other"]
    name: str | None = None
    # Of the client-credentials flow, the only one that needs no person.
    token_url: str | None = None
    scopes: tuple[str, ...] = ()
    description: str = ""


@frozen
class Parameter:
    name: str
    location: Location
    required: bool
    schema: Schema
    description: str = ""
    style: str = "form"
    explode: bool = True
    allow_reserved: bool = False
    media_type: str | None = None
    # A path value that keeps its slashes, and a regular expression for all of it, if one is known.
    spans_segments: bool = False
    segments_pattern: str | None = None
    # A path value between apostrophes, as OData writes a key.
    is_quoted: bool = False
    # Scalars that the spec gives as examples. They are not validated.
    examples: tuple[Any, ...] = ()


@frozen
class Encoding:
    content_type: str | None = None
    style: str | None = None
    explode: bool | None = None


@frozen
class Media:
    schema: Schema
    encoding: Mapping[str, Encoding] = field(default_factory=dict)


@frozen
class Body:
    required: bool
    content: Mapping[str, Media]


@frozen
class Reply:
    kind: Literal["json", "text", "file", "none"]
    schema: Schema
    # Those to ask for. JSON has one, and `schema` is its schema.
    media_types: tuple[str, ...] = ()
    # The declared header names, in lower case.
    headers: frozenset[str] = frozenset()
    # The declared statuses of success, such as "201".
    statuses: tuple[str, ...] = ()
    # The body itself may be `null`. `schema.nullable` also holds where there may be no body.
    may_be_null: bool = False


@frozen(eq=False)
class Operation:
    id: str
    method: str
    # As it is sent, and as the spec has it, with any `#label` or `?query`.
    path: str
    written_path: str
    summary: str
    description: str
    pointer: str
    parameters: tuple[Parameter, ...]
    body: Body | None
    reply: Reply
    # The schema of the first JSON error reply, if one is declared.
    error: Schema | None
    # Only where the path or the operation has a server of its own.
    base_url: str | None
    # None inherits the spec's, and () is public.
    security: Security | None
    scopes: Scopes = field(default=(), compare=False)
