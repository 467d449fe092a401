"""Calls of an API's operations."""

from __future__ import annotations

from typing import Any

from ..expr.types import Type
from ..spec import Operation, Parameter
from ..text.frozen import frozen
from .paging import Paging
from .slots import Code, Slot


@frozen
class Variant:
    required: tuple[str, ...]
    fixed: dict[str, tuple[Any, ...]]


@frozen
class Described:
    """The top of a reply's schema, by which the reply is recognised."""

    # Those of the object, and of the list's items. None where the reply is never of that kind.
    fields: tuple[str, ...] | None
    items: tuple[str, ...] | None
    # How many fields the spec requires.
    required: int = 0
    nullable: bool = False
    or_scalar: bool = False
    # The lists that the object wraps and the objects on the way to them, each after its key.
    within: tuple[tuple[str, Described], ...] = ()


@frozen(eq=False)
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
    # The keys down to the reply that the spec describes.
    unwrap: tuple[str, ...] = ()
    # The API's `failed_when` as it was parsed, for making replies that pass it.
    failure_test: Code | None = None
    # None where the spec declares no fields for the reply.
    described: Described | None = None
    # Its function is told which API to call.
    takes_api: bool = False
    # It has no function: that of another API with the same spec calls it.
    is_alternative: bool = False


@frozen
class Argument:
    slot: Slot
    name: str
    code: Code
    type: Type


@frozen
class ErrorCase:
    status: tuple[int, ...]
    contains: str | None
    code: str | None
    retryable: bool | None
    # Texts, or functions of the reply.
    say: Code | None
    next: Code | None
    value: Code | None


@frozen
class Poll:
    until: Code
    every: float
    within: float


@frozen(eq=False)
class Call:
    endpoint: Endpoint
    arguments: tuple[Argument, ...]
    type: Type
    errors: tuple[ErrorCase, ...] = ()
    timeout: float | None = None
    take: int | None = None
    max: int | None = None
    poll: Poll | None = None
    # A function of the reply. It replaces the API's.
    failed_when: Code | None = None
    # The author has said that the first reply will do.
    one_page: bool = False
    # Its step holds the reply, and not only the body, because its headers are read.
    keeps_reply: bool = False
    # It gives the rows of a list tool.
    gives_rows: bool = False
    # Where an input chooses the API: the code that gives it, and the call at each of the others.
    chosen_api: Code | None = None
    alternatives: tuple[Call, ...] = ()
