"""A checked program. Everything in it is known to be right, so later stages never blame the user.

Names of variables, functions and modules are already Python identifiers. `syntax` fields lead
back to what the user wrote, for the stages that describe a program rather than emit it.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass
from typing import Any, Literal

from .actions import model
from .expr.types import RecordField, RecordType, ShapeType, Type
from .spec import Operation, Parameter, Spec

Code = ast.expr


@dataclass(frozen=True)
class Slot:
    """A place in a request: a parameter, a top-level body field, or (with no key) the body."""

    location: Literal["path", "query", "header", "cookie", "body"]
    key: str | None

    def __str__(self) -> str:
        return self.location if self.key is None else f"{self.location}.{self.key}"


@dataclass(frozen=True)
class Paging:
    style: Literal["page", "offset", "token", "url"]
    position: Slot | None
    first: int
    size: Slot | None
    max_size: int | None
    # Functions of one page.
    items: Code
    next: Code | None
    total: Code | None
    # What the user wrote, with a step's keys merged over the API's.
    syntax: model.Paging


@dataclass(frozen=True)
class Variant:
    required: tuple[str, ...]
    fixed: dict[str, tuple[Any, ...]]


@dataclass(frozen=True, eq=False)
class Endpoint:
    """One function of an API's module."""

    api: str
    module: str
    function: str
    operation: Operation
    is_read: bool
    parameters: dict[Slot, Parameter]
    # Values that the function supplies itself, such as the API's `with`.
    defaults: dict[Slot, Code]
    media_type: str | None
    variants: tuple[Variant, ...]
    reply: Type
    # What awaiting it gives: the reply, or the items of all pages.
    result: Type
    paging: Paging | None
    idempotency: Slot | None
    # Only where the operation has a server of its own.
    base_url: str | None


@dataclass(frozen=True)
class Argument:
    slot: Slot
    name: str
    code: Code
    type: Type


@dataclass(frozen=True)
class ErrorCase:
    status: tuple[int, ...]
    contains: str | None
    code: str | None
    retryable: bool | None
    # Texts, or functions of the reply.
    say: Code | None
    next: Code | None
    value: Code | None


@dataclass(frozen=True)
class Poll:
    until: Code
    every: float
    within: float


@dataclass(frozen=True, eq=False)
class Call:
    endpoint: Endpoint
    arguments: tuple[Argument, ...]
    type: Type
    errors: tuple[ErrorCase, ...] = ()
    timeout: float | None = None
    take: int | None = None
    max: int | None = None
    poll: Poll | None = None
    # The author has said that the first reply will do.
    one_page: bool = False


@dataclass(frozen=True)
class Loop:
    target: Code
    items: Code
    item: Type
    condition: Code | None = None
    max: int | None = None
    source: str = ""


@dataclass(frozen=True, eq=False)
class Rule:
    position: int
    needs: frozenset[str]
    broken: Code
    message: Code
    code: str | None = None
    next: Code | None = None
    loop: Loop | None = None
    stop: bool = False
    already_done: bool = False
    # The ownership checks that must pass first, though it does not mention them.
    waits_for: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Value:
    code: Code


@dataclass(frozen=True)
class Use:
    flow: Flow
    function: Code
    arguments: dict[str, Code]
    collect: bool


@dataclass(frozen=True, eq=False)
class Step:
    name: str
    needs: frozenset[str]
    work: Value | Call | Use | Block
    # Of one run of the work, and of the whole step.
    item: Type
    type: Type
    when: Code | None = None
    loop: Loop | None = None
    rules: tuple[Rule, ...] = ()
    # The name to give in a warning, if the step is optional.
    optional: str | None = None
    # The optional steps without which this one does not run.
    survivors: tuple[str, ...] = ()
    # As for a rule.
    waits_for: frozenset[str] = frozenset()


@dataclass(frozen=True, eq=False)
class Block:
    """Steps in dependency order, the rules on them, and what comes of it."""

    steps: tuple[Step, ...]
    rules: tuple[Rule, ...]
    # The steps that the code after them mentions.
    kept: frozenset[str]
    result: Code | None = None


@dataclass(frozen=True, eq=False)
class Flow:
    name: str
    function: str
    # From the names under `takes` to those of the parameters, and from those to their types.
    parameters: dict[str, str]
    takes: dict[str, Type]
    body: Block
    type: Type
    collects: bool


@dataclass(frozen=True)
class Expectation:
    holds: Code
    message: Code
    code: str | None
    next: Code | None


@dataclass(frozen=True, eq=False)
class Write:
    label: str
    name: str
    call: Call
    when: Code | None
    loop: Loop | None
    item: Code | None
    expect: tuple[Expectation, ...]
    undo: Call | None
    if_unsure: tuple[Call, Code] | None
    keep_going: bool
    # Whether later code mentions its reply.
    is_read: bool
    absolute: bool | None


@dataclass(frozen=True)
class Input:
    name: str
    attribute: str
    # JSON Schema, as the tool shows it. Numbers that are not integers are Decimals.
    schema: dict[str, Any]
    required: bool
    type: Type
    # The alias in the `fields` module, where the input is a shared field unchanged.
    alias: str | None = None


@dataclass(frozen=True)
class Rows:
    source: Call | Value
    # The attribute that holds the rows, in a reply that is neither a list nor paged.
    field: str | None
    variable: str
    item: Type
    body: Block
    row: ShapeType
    # A function of the item, or a test on the row's steps.
    keep: Code | None
    keep_after_steps: Code | None
    limit: int
    empty: Code | None


@dataclass(frozen=True)
class Change:
    subjects: Code
    summary: Code | None
    preview: Code | None
    unchanged: Code | None
    approver: Code | None
    writes: tuple[Write, ...]
    after: Block


@dataclass(frozen=True, eq=False)
class Action:
    name: str
    kind: Literal["list", "detail", "plan", "write"]
    syntax: model.AnyAction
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
    links: tuple[Resource, ...]


@dataclass(frozen=True)
class Secret:
    variable: str
    prefix: str = ""


@dataclass(frozen=True)
class Credential:
    """`kind` is the runtime's class for it."""

    kind: Literal["Bearer", "Basic", "HeaderKey", "QueryKey", "CookieKey", "OAuth2", "Exchange"]
    arguments: tuple[str | Secret | None, ...]
    options: dict[str, str | Secret | list[str]]

    @property
    def secrets(self) -> list[Secret]:
        return [v for v in (*self.arguments, *self.options.values()) if isinstance(v, Secret)]


@dataclass(frozen=True, eq=False)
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
    calls: tuple[Call, ...]
    records: tuple[RecordType, ...]

    @property
    def endpoints(self) -> list[Endpoint]:
        return list(dict.fromkeys(call.endpoint for call in self.calls))


@dataclass(frozen=True)
class Setting:
    variable: str
    field: Input


@dataclass(frozen=True, eq=False)
class Resource:
    name: str
    syntax: model.Resource
    constant: str
    mime_type: str
    content: str | bytes | Call


@dataclass(frozen=True)
class Hook:
    name: str
    takes: dict[str, Type]
    type: Type
    syntax: model.Step


@dataclass(frozen=True, eq=False)
class Program:
    # Its `requests`, `roles`, `profiles` and `server` are checked, and used as they are.
    syntax: model.ActionsFile
    name: str
    package: str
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
