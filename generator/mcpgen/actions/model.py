"""The syntax of actions.yaml. The reader and the editor schema are both driven by these classes.

A trailing underscore keeps a key clear of Python's keywords. `Node` is a value: an expression,
a text, or a mapping or list of values.
"""

from __future__ import annotations

import dataclasses
from dataclasses import field
from datetime import timedelta
from decimal import Decimal
from typing import Annotated, Literal, TypeVar, dataclass_transform

from ..text.diagnostics import Span
from ..text.frozen import frozen
from ..text.nodes import Node, Word

Size = Annotated[int, range(2**31)]
Count = Annotated[int, range(1, 2**31)]
Status = Annotated[int, range(100, 600)]
T = TypeVar("T")


@dataclass_transform(
    eq_default=False, kw_only_default=True, frozen_default=True, field_specifiers=(field,)
)
def section(cls: type[T]) -> type[T]:
    return frozen(cls, eq=False, kw_only=True)


@section
class Section:
    span: Span
    # The keys that were written, each with the place of the key itself.
    written: dict[str, Span] = field(default_factory=dict)

    def at(self, key: str) -> Span:
        return self.written.get(key, self.span)


@section
class Field(Section):
    """An input, a shared field or the type of a hook: JSON Schema, plus `optional` and `like`."""

    type: Literal["string", "integer", "number", "boolean", "array", "object"] | None = None
    description: Word | None = None
    enum: list[Node] | None = None
    pattern: Word | None = None
    format: Word | None = None
    minimum: int | Decimal | None = None
    maximum: int | Decimal | None = None
    exclusiveMinimum: int | Decimal | None = None
    exclusiveMaximum: int | Decimal | None = None
    multipleOf: int | Decimal | None = None
    minLength: Size | None = None
    maxLength: Size | None = None
    minItems: Size | None = None
    maxItems: Size | None = None
    uniqueItems: bool | None = None
    items: Field | None = None
    properties: dict[Word, Field] | None = None
    required: list[Word] | None = None
    additionalProperties: bool | Field | None = None
    default: Node | None = None
    optional: bool | None = None
    like: Word | None = None
    secret: bool | None = None


@section
class Setting(Field):
    env: Word


@section
class Rule(Section):
    that: Node
    else_: Node
    code: Word | None = None
    next: Node | None = None
    for_: Word | None = None
    stop: bool = False


@section
class ErrorCase(Section):
    status: Status | list[Status] | None = None
    contains: Word | None = None
    code: Word | None = None
    say: Node | None = None
    next: Node | None = None
    retryable: bool | None = None
    value: Node | None = None


@section
class Paging(Section):
    page: Word | None = None
    first: Size | None = None
    offset: Word | None = None
    token: Word | None = None
    next: Node | None = None
    url: Node | None = None
    size: Word | None = None
    max_size: Count | None = None
    items: Node | None = None
    total: Node | None = None
    more: Node | None = None
    pages: Node | None = None
    id: Word | None = None


@section
class Poll(Section):
    until: Node
    every: timedelta = timedelta(seconds=1)
    within: timedelta = timedelta(seconds=10)


@section
class Call(Section):
    call: Word | None = None
    api: Word | None = None
    with_: dict[Word, Node] = field(default_factory=dict)
    body: Node | None = None
    errors: list[ErrorCase] = field(default_factory=list)
    content_type: Word | None = None
    keep_slashes: list[Word] = field(default_factory=list)
    unwrap: Node | None = None
    failed_when: Node | None = None
    timeout: timedelta | None = None


@section
class Read(Call):
    paging: Paging | Literal["none"] | None = None
    take: Count | None = None
    max: Count | None = None


@section
class Step(Read):
    """A step written as a bare expression, text or list is read as `value:`."""

    value: Node | None = None
    use: Word | None = None
    rules: Literal["collect"] | None = None
    pick: Node | None = None
    from_: Node | None = None
    by: Word | list[Word] | None = None
    steps: dict[Word, Step] | None = None
    returns: Node | None = None
    python: Word | None = None
    type: Field | Literal["string", "integer", "number", "boolean"] | None = None
    poll: Poll | None = None
    when: Node | None = None
    for_: Word | None = None
    require: list[Rule] = field(default_factory=list)
    optional: bool = False


@section
class Unsure(Read):
    done: Node


@section
class Write(Call):
    say: Node | None = None
    when: Node | None = None
    for_: Word | None = None
    max: Count | None = None
    expect: Rule | list[Rule] | None = None
    undo: Call | None = None
    if_unsure: Unsure | None = None
    on_error: Literal["continue"] | None = None
    absolute: bool | None = None


@section
class Explore(Section):
    sum: dict[Word, Node] = field(default_factory=dict)
    max: Count = 10_000


@section
class Rows(Read):
    explore: bool | Explore = False
    from_: Node | None = None
    as_: Word | None = None
    keep: Node | None = None
    limit: Count = 20
    steps: dict[Word, Step] = field(default_factory=dict)
    returns: Node


@section
class Flow(Section):
    description: Word | None = None
    takes: list[Word] | dict[Word, Field] = field(default_factory=list)
    steps: dict[Word, Step] = field(default_factory=dict)
    require: list[Rule] = field(default_factory=list)
    returns: Node | None = None


@section
class Action(Section):
    description: Word
    title: Word | None = None
    owner: Word | None = None
    requests: list[Word] = field(default_factory=list)
    roles: list[Word] | None = None
    input: dict[Word, Field] = field(default_factory=dict)
    at_least_one: list[Word | list[Word]] = field(default_factory=list)
    steps: dict[Word, Step] = field(default_factory=dict)
    require: list[Rule] = field(default_factory=list)
    max_bytes: Count | None = None
    timeout: timedelta | None = None
    allow: dict[Word, Word] = field(default_factory=dict)
    links: list[Word] = field(default_factory=list)


@section
class ListAction(Action):
    kind: Literal["list"]
    rows: Rows
    returns: Node | None = None
    empty: Node | None = None


@section
class DetailAction(Action):
    kind: Literal["detail"]
    returns: Node


@section
class ChangingAction(Action):
    subject: Node
    writes: dict[Word, Write]
    returns: Node
    after: dict[Word, Step] = field(default_factory=dict)
    destructive: bool = True


@section
class WriteAction(ChangingAction):
    kind: Literal["write"]


@section
class ToolNames(Section):
    plan: Word | None = None
    apply: Word | None = None


@section
class AlreadyDone(Section):
    when: Node
    say: Node


@section
class SecondApproval(Section):
    role: Word
    when: Node | None = None


@section
class PlanAction(ChangingAction):
    kind: Literal["plan"]
    summary: Node
    tools: ToolNames | None = None
    preview: Node | None = None
    unchanged: list[Node] = field(default_factory=list)
    already_done: AlreadyDone | None = None
    approval: Literal["user", "none"] | SecondApproval = "user"
    expires: timedelta | None = None
    together: Word | None = None


@section
class PrefixedVariable(Section):
    env: Word
    prefix: Word | None = None


Variable = Word | PrefixedVariable


@section
class BasicAuth(Section):
    username: Variable
    password: Variable | None = None


# A text that is sent as it is written, or `{env: NAME}`.
Parameter = Word | bool | int | PrefixedVariable
Algorithm = Literal["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"]


@section
class TokenGrant(Section):
    token_url: Word
    client_id: Variable
    client_secret: Variable | None = None
    private_key: Word | None = None
    key_id: Variable | None = None
    algorithm: Algorithm | None = None
    assertion_audience: Word | None = None
    scopes: list[Word] = field(default_factory=list)
    audience: Word | None = None
    resource: Word | None = None
    params: dict[Word, Parameter] = field(default_factory=dict)


@section
class OAuth2(TokenGrant):
    refresh_token: Variable | None = None
    authorize_url: Word | None = None
    authorize_params: dict[Word, Parameter] = field(default_factory=dict)
    redirect_uri: Word | None = None


@section
class JwtGrant(Section):
    token_url: Word
    private_key: Word
    issuer: Variable
    subject: Variable | None = None
    audience: Word | None = None
    scopes: list[Word] = field(default_factory=list)
    key_id: Variable | None = None
    algorithm: Algorithm | None = None


@section
class ServiceAccount(Section):
    key: Word
    scopes: list[Word]
    subject: Variable | None = None


@section
class GitHubApp(Section):
    app_id: Variable
    installation_id: Variable
    private_key: Word


@section
class LogInCall(Section):
    url: Word
    token: Word
    json: dict[Word, Parameter] = field(default_factory=dict)
    form: dict[Word, Parameter] = field(default_factory=dict)
    basic: BasicAuth | None = None
    expires_in: Word | None = None
    header: Word | None = None
    prefix: Word | None = None


@section
class Certificate(Section):
    cert: Word
    key: Word | None = None
    password: Variable | None = None


@section
class Auth(Section):
    bearer: Variable | None = None
    basic: BasicAuth | None = None
    header: dict[Word, Variable] = field(default_factory=dict)
    query: dict[Word, Variable] = field(default_factory=dict)
    oauth2: OAuth2 | None = None
    exchange: TokenGrant | None = None
    on_behalf_of: TokenGrant | None = None
    jwt: JwtGrant | None = None
    service_account: ServiceAccount | None = None
    github_app: GitHubApp | None = None
    session: LogInCall | None = None
    certificate: Certificate | None = None
    replaces: list[Word] = field(default_factory=list)


@section
class Idempotency(Section):
    header: Word | None = None
    field: Word | None = None
    also: list[Word] = dataclasses.field(default_factory=list)


@section
class Account(Call):
    id: Node


@section
class Api(Section):
    spec: Word
    overlays: list[Word] = field(default_factory=list)
    base_url: Word | None = None
    auth: Auth | Literal["none"] | None = None
    with_: dict[Word, Node] = field(default_factory=dict)
    paging: Paging | list[Paging] | None = None
    keep_slashes: list[Word] = field(default_factory=list)
    unwrap: Node | None = None
    failed_when: Node | None = None
    error_message: Node | None = None
    errors: list[ErrorCase] = field(default_factory=list)
    idempotency: Idempotency | None = None
    account: Account | None = None
    reads: list[Word] = field(default_factory=list)
    not_reads: list[Word] = field(default_factory=list)
    queries: list[Word] = field(default_factory=list)
    timeout: timedelta | None = None
    concurrency: Count | None = None


@section
class Resource(Read):
    uri: Word
    description: Word
    mime_type: Word | None = None
    roles: list[Word] | None = None
    file: Word | None = None


@section
class ScenarioCall(Section):
    tool: Word
    with_: dict[Word, Node] = field(default_factory=dict)
    expect: Node | None = None
    error: Word | None = None


@section
class ScenarioCaller(Section):
    id: Word | None = None
    roles: list[Word] | None = None
    claims: dict[Word, Node] = field(default_factory=dict)


@section
class Request(Section):
    ask: Word
    left_out: Word | None = None
    caller: ScenarioCaller | None = None
    given: dict[Word, Node] = field(default_factory=dict)
    calls: list[ScenarioCall] = field(default_factory=list)
    sends: list[Node] | None = None
    answer: list[Node] = field(default_factory=list)


@section
class Server(Section):
    name: Word
    instructions: Word | None = None
    prefix: Word | None = None
    timezone: Word | None = None
    tenant_claims: list[Word] | None = None
    version: Word | None = None
    dependencies: list[Word] | None = None
    http: bool | None = None
    feedback: bool = False


AnyAction = ListAction | DetailAction | PlanAction | WriteAction


@section
class ActionsFile(Section):
    version: Literal[1]
    server: Server
    apis: dict[Word, Api]
    actions: dict[Word, AnyAction]
    fields: dict[Word, Field] = field(default_factory=dict)
    flows: dict[Word, Flow] = field(default_factory=dict)
    settings: dict[Word, Setting] = field(default_factory=dict)
    roles: dict[Word, Word] = field(default_factory=dict)
    profiles: dict[Word, list[Word]] = field(default_factory=dict)
    resources: dict[Word, Resource] = field(default_factory=dict)
    # By id. The reader also takes a list of requests with an `id` each, or the path of a file.
    requests: dict[Word, Request] = field(default_factory=dict)
    # The path of a file of further scenarios, such as recorded ones.
    scenarios: Word | None = None
    # Entries left out because of a fault that is already reported, such as "flows.readiness".
    # A mention of one is no further fault. "requests" means that some may be missing.
    dropped: frozenset[str] = frozenset()
