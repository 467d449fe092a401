"""What a `plan` or `write` action changes."""

from __future__ import annotations

from ..text.frozen import frozen
from .blocks import Block, Loop
from .calls import Call
from .slots import Code


@frozen
class Expectation:
    holds: Code
    message: Code
    code: str | None
    next: Code | None


@frozen(eq=False)
class Write:
    label: str
    name: str
    call: Call
    # For people only: the author's line, and the summaries of the two operations.
    say: Code | None
    summary: str
    undo_summary: str | None
    when: Code | None
    loop: Loop | None
    item: Code | None
    expect: tuple[Expectation, ...]
    undo: Call | None
    if_unsure: tuple[Call, Code] | None
    keep_going: bool
    # False where the API is sent an idempotency key that it is not known to honour.
    trusts_key: bool
    undo_trusts_key: bool
    # Whether later code mentions its reply.
    is_read: bool
    absolute: bool | None


@frozen
class Account:
    """A read that says whose an API's credentials are."""

    read: Call
    # A function of the reply.
    id: Code


@frozen
class Change:
    subjects: Code
    summary: Code | None
    # A digest of how `summary` and each `say` are written, to tell new words from new facts.
    wording: str | None
    preview: Code | None
    unchanged: Code | None
    approver: Code | None
    writes: tuple[Write, ...]
    after: Block
    # The result's fields that come from the writes' replies, for a plan that stops part-way.
    partial_results: dict[str, Code]
    accounts: tuple[Account, ...]
    destructive: bool
    # False for a `write` action, and for `approval: none`.
    needs_approval: bool
    # The role of the second person, where one may be needed.
    second_approver: str | None
    # In seconds.
    expires: float | None
