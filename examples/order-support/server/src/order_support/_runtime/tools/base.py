"""What every kind of tool has, and the simplest kind."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypedDict, TypeVar, Unpack

from msgspec import Struct

from ..core.config import ServerConfig
from ..core.context import Context
from ..core.lanes import fairly
from ..core.plugins import Plugin
from ..core.progress import Progress
from ..language.values import Shape, to_json
from .inputs import Inputs, ToolInput
from .outputs import output_schema, schema_of
from .published import published
from .results import portable

if TYPE_CHECKING:
    from mcp.types import CallToolRequestParams, ClientCapabilities, ElicitResult

InputT = TypeVar("InputT", bound=ToolInput)
ResultT = TypeVar("ResultT", bound=Shape)


class Readable(Protocol):
    """A resource, as a server and the tools that link to it see it."""

    uri: str
    roles: Sequence[str]

    @property
    def definition(self) -> dict[str, Any]: ...

    async def contents(self, ctx: Context) -> dict[str, Any]: ...


class Background(Plugin, ABC):
    """Lets a call's work go on after it has answered. Only servers with a long action have one."""

    needs: Sequence[Plugin]
    answer_within: float

    @abstractmethod
    async def answer(
        self,
        tool: Tool[Any],
        ctx: Context,
        invocation: Invocation[Any],
        work: Callable[[], Awaitable[dict[str, Any]]],
        shown: Progress,
    ) -> dict[str, Any]:
        """The result of `work`, or of the same work that an earlier call began.

        Raises IN_PROGRESS if there is none in time. Meanwhile `shown` follows that work.
        """


class ToolKeys(TypedDict, total=False):
    """What an action of any kind may declare."""

    title: str | None
    roles: Sequence[str]
    at_least_one: Sequence[Sequence[str]]
    max_bytes: int
    # Paths within the arguments.
    secret_inputs: Sequence[Sequence[str]]
    links: Sequence[Readable]
    timeout: float
    background: Background


class Host(Struct, frozen=True):
    """The client that made a call, for a tool that asks its user something."""

    capabilities: ClientCapabilities | None
    # For a legacy client: shows it a message and a form. None if the transport cannot carry that.
    elicit: Callable[[str, dict[str, Any]], Awaitable[ElicitResult]] | None = None
    # For a modern client, which is asked in a result and answers in the params of its next call.
    params: CallToolRequestParams | None = None


# Sends one message to the client.
Send = Callable[[bytes], Awaitable[None]]


class Asker(Protocol):
    """Asks a legacy client on stdio, for a call that the SDK does not handle."""

    async def elicit(self, message: str, form: dict[str, Any]) -> ElicitResult: ...

    def take_answer(self, line: bytes) -> bool: ...


class Invocation(Struct, Generic[InputT], frozen=True):
    input: InputT
    # The same arguments as plain JSON, with exact decimals.
    arguments: dict[str, Any]
    # Those of the tool's `extra_inputs` that were given.
    extra: dict[str, Any]
    server: ServerConfig
    # None for a call that comes from no host, which therefore cannot be asked anything.
    host: Host | None


class Tool(ABC, Generic[InputT]):
    plugins: Sequence[Plugin] = ()
    extra_inputs: Mapping[str, Mapping[str, Any]] = {}
    # Those of them that may hold a secret.
    secret_extra_inputs: Sequence[str] = ()
    default_max_bytes = 24_000
    read_only = True
    destructive = False
    idempotent = True
    # It answers by the call's deadline, and itself sees to work that goes on after that.
    answers_in_time = False
    # It may put a question to the user, through the `host` of its invocation.
    may_ask_host = False

    def __init__(
        self, *, name: str, description: str, input: type[InputT], **keys: Unpack[ToolKeys]
    ) -> None:
        self.name = name
        self.description = description
        self.input = input
        self.title = keys.get("title")
        self.roles = keys.get("roles", ())
        self.secret_inputs = keys.get("secret_inputs", ())
        self.links = keys.get("links", ())
        self.max_bytes = keys.get("max_bytes", self.default_max_bytes)
        self.timeout = keys.get("timeout")
        self.background = keys.get("background")
        if self.background:
            self.plugins = (*self.plugins, *self.background.needs, self.background)
        self.inputs = Inputs(input, keys.get("at_least_one", ()), self.extra_inputs)

    @abstractmethod
    def result_schema(self) -> Mapping[str, Any]:
        """The `properties` and `required` of a success. Warnings and errors are added."""

    @abstractmethod
    async def call(self, ctx: Context, invocation: Invocation[InputT]) -> Any:
        """A shape, a mapping or an `InputRequiredResult`. A failure is a ToolError."""

    def new_asker(self, send: Send) -> Asker | None:
        """A tool that asks brings the code for it, so that other servers do not carry that."""
        return None

    def may_take_long(self, invocation: Invocation[InputT]) -> bool:
        """Whether the tool's `timeout` applies to this call."""
        return True

    @property
    def tools(self) -> Sequence[Tool[Any]]:
        return (self,)

    @cached_property
    def definition(self) -> dict[str, Any]:
        return {
            "name": self.name,
            **({"title": self.title} if self.title else {}),
            "description": " ".join(filter(None, (self.description, self.inputs.choice))),
            "inputSchema": portable(to_json(published(self.inputs.schema))),
            "outputSchema": output_schema(self.result_schema()),
            "annotations": {
                "readOnlyHint": self.read_only,
                "destructiveHint": self.destructive,
                "idempotentHint": self.idempotent,
                "openWorldHint": True,
            },
        }


class Action(Protocol):
    """One tool, or the two tools of a plan."""

    @property
    def tools(self) -> Sequence[Tool[Any]]: ...


class DetailTool(Tool[InputT], Generic[InputT, ResultT]):
    def __init__(
        self,
        run: Callable[[Context, InputT], Awaitable[ResultT]],
        *,
        name: str,
        description: str,
        input: type[InputT],
        result: type[ResultT],
        **keys: Unpack[ToolKeys],
    ) -> None:
        super().__init__(name=name, description=description, input=input, **keys)
        self._run = run
        self._result = result

    def result_schema(self) -> Mapping[str, Any]:
        return schema_of(self._result)

    async def call(self, ctx: Context, invocation: Invocation[InputT]) -> ResultT:
        return await fairly(self._run(ctx, invocation.input))
