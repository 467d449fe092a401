"""Reads a request's body, and leaves it to be read again."""

from __future__ import annotations

from starlette.types import Message, Receive


async def peek(receive: Receive, most_bytes: int) -> tuple[bytes, Receive]:
    """The body, or its start if it is longer, and what to pass on in place of `receive`."""
    received: list[Message] = []
    body = bytearray()
    while len(body) <= most_bytes:
        received.append(await receive())
        body += received[-1].get("body", b"")
        if not received[-1].get("more_body"):
            break

    async def receive_again() -> Message:
        return received.pop(0) if received else await receive()

    return bytes(body), receive_again
