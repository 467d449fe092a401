"""Actions, APIs and the server that holds them."""

from __future__ import annotations

from typing import Any, Literal

from ..actions import model
from ..expr.types import RecordField, RecordType, ShapeType, Type
from ..spec import Spec
from ..text.diagnostics import Span
from ..text.frozen import frozen
from .auth import Credential
from .blocks import Block, Flow
from .calls import Call, Endpoint, ErrorCase
from .changes import Change
from .lists import Rows
from .outline import Outline
from .packaging import Packaging
from .requests import Request, Scenario
from .slots import Code


@frozen
class Input:
    name: str
    attribute: str
    # JSON Schema, as the tool shows it. Numbers that are not integers are Decimals.
    schema: dict[str, Any]
    required: bool
    type: Type
    # The alias in the `fields` module, where the input is a shared field unchanged.
    alias: str | None = None


@frozen(eq=False)
class Action:
    name: str
    kind: Literal["list", "detail", "plan", "write"]
    syntax: model.AnyAction
    title: str | None
    description: str
    owner: str | None
    # None if it is open to all.
    roles: tuple[str, ...] | None
    # The ids of the collected requests that it serves.
    requests: tuple[str, ...]
    max_bytes: int | None
    outline: Outline
    module: str
    function: str
    # As hosts see them: one name, or the plan tool and the apply tool.
    tools: tuple[str, ...]
    inputs: tuple[Input, ...]
    at_least_one: tuple[tuple[str, ...], ...]
    body: Block
    # What `returns` gives; for a list, the fields beside the rows, if there are any.
    result: ShapeType | None
    rows: Rows | None
    change: Change | None
    # All that it may call or read, through flows too.
    reads: tuple[Endpoint, ...]
    writes: tuple[Endpoint, ...]
    flows: tuple[Flow, ...]
    fields_read: tuple[tuple[RecordType, RecordField], ...]
    # The reply fields that it only copies into its result, and so can do without.
    passed_on: dict[RecordField, RecordType]
    # Whether it reads a field that the spec requires in a way that allows for its absence.
    may_warn: bool
    # Paths of keys, with "*" for every item. Those of the result are only for a change.
    secret_inputs: tuple[tuple[str, ...], ...]
    secret_results: tuple[tuple[str, ...], ...]
    has_secrets: bool
    # The names of the settings that it reads.
    settings: tuple[str, ...]
    # For a change: a digest of what decides its rules, approval and writes.
    fingerprint: str | None
    links: tuple[Resource, ...]
    # The seconds that its reads may take in all. None for the usual time.
    timeout: float | None = None


@frozen(eq=False)
class Api:
    name: str
    syntax: model.Api
    spec: Spec
    module: str
    base_url: str | None
    auth: tuple[Credential, ...]
    # Functions of the reply.
    failed_when: Code | None
    error_message: Code | None
    errors: tuple[ErrorCase, ...]
    idempotency_header: str | None
    # In seconds.
    timeout: float | None
    concurrency: int | None
    calls: tuple[Call, ...]
    records: tuple[RecordType, ...]

    @property
    def endpoints(self) -> list[Endpoint]:
        return list(dict.fromkeys(call.endpoint for call in self.calls))


@frozen
class Setting:
    variable: str
    field: Input


@frozen(eq=False)
class Resource:
    name: str
    uri: str
    description: str
    roles: tuple[str, ...] | None
    constant: str
    mime_type: str
    content: str | bytes | Call


@frozen
class Hook:
    name: str
    takes: dict[str, Type]
    type: Type
    # The place of a step's `python` key.
    span: Span


@frozen(eq=False)
class Program:
    syntax: model.ActionsFile
    name: str
    package: str
    packaging: Packaging
    instructions: str | None
    timezone: str | None
    # Each with its description.
    roles: dict[str, str]
    # Each with the names of its actions.
    profiles: dict[str, tuple[str, ...]]
    requests: dict[str, Request]
    apis: tuple[Api, ...]
    actions: tuple[Action, ...]
    flows: tuple[Flow, ...]
    fields: tuple[Input, ...]
    settings: tuple[Setting, ...]
    resources: tuple[Resource, ...]
    hooks: tuple[Hook, ...]
    # The claims that are part of who a caller is.
    claims: tuple[str, ...]
    # The classes that belong to no API, each to be defined in its own `module`.
    classes: tuple[ShapeType | RecordType, ...]
    # The name of the tool that records unmet requests, if there is one.
    feedback_tool: str | None = None
    # Added once the rest is checked, since they are checked against it.
    scenarios: tuple[Scenario, ...] = ()
