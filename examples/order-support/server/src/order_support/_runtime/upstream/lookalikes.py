"""Replies that hold a declared field, and are still not what the spec describes."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from ..core.errors import ToolError
from .described import Described, outline
from .reply import Reply, unreadable
from .verdicts import MESSAGE_KEYS, YES_KEYS, says_yes, signs_of_failure

_LONGEST_NOTICE = 2_000
# Up to this size, a reply is parsed to see whether it is a notice even if it has no message.
_SHORT = 300
_MAY_HAVE_MESSAGE = re.compile(rb'"(?:%b)"' % "|".join(MESSAGE_KEYS).encode())
# Notices have these as often as records do, so they show neither.
_COMMON_KEYS = frozenset({*YES_KEYS, *MESSAGE_KEYS, "type", "title", "timestamp"})
# Some notices have these too, so it takes more to tell one from a sparse record.
_NAMING_KEYS = ("id", "name")
WEAK_KEYS = _COMMON_KEYS.union(_NAMING_KEYS)
# Of the service, and not of a record: a payment can be declined, and a job can fail.
_TROUBLE = re.compile(
    r"maintenance|unavailable|try.?again|too.?many.?requests|rate.?limit|unauthori[sz]ed"
    r"|forbidden|not.?found|(internal|server).?error|bad.?gateway"
)
IF_SUCCESS = (
    "If that is one of its successes, actions.yaml needs a `failed_when` that holds for all of its "
    "failures."
)


def notice(reply: Reply[Any], spec: Described | None, *, is_wrapped: bool) -> ToolError | None:
    """The error for a message in place of data, such as `{"status": "down", "message": ...}`."""
    content = reply.response.content
    if is_wrapped and reply.reports_error and reply.described in (None, [], {}):
        return unreadable("a sign of failure, and no data")
    if spec is None or len(content) > _LONGEST_NOTICE:
        return None
    if len(content) > _SHORT and not _MAY_HAVE_MESSAGE.search(content):
        return None
    body, declared = reply.described, spec.fields
    if is_wrapped and body is None:
        # Go writes an empty list as null, but a failure's envelope holds a null too.
        body, declared = reply.json, frozenset()
    elif declared <= _COMMON_KEYS:
        return None
    if not isinstance(body, dict):
        return None
    held = {k for k, value in body.items() if k in declared and value not in (None, "")}
    if not held <= WEAK_KEYS:
        return None
    has_name = not held <= _COMMON_KEYS
    is_incomplete = bool(declared) and lacks_required(body, spec)
    if has_name and (signs := signs_of_failure(body)):
        # A declared sign may be the record's own state. Another may be why a field in use is absent.
        may_hide = not declared.issuperset(signs) and not body.keys() >= set(reply.fields_in_use)
        if is_incomplete or may_hide:
            return unreadable(f"a sign of failure and no data: {outline(body)}", IF_SUCCESS)
    messages = _messages(body, declared)
    is_only_a_message = any(messages) and not has_name
    is_bad_news = (any(messages) or is_incomplete) and _tells_of_trouble(body, reply)
    if (is_only_a_message or is_bad_news) and not says_yes(body, messages):
        return unreadable(f"a message and no data: {outline(body)}", IF_SUCCESS)
    return None


def lacks_required(body: dict[str, Any], spec: Described) -> bool:
    return len(spec.fields.intersection(body)) < spec.required


def _messages(body: dict[str, Any], declared: frozenset[str]) -> list[str]:
    return [body[k] for k in MESSAGE_KEYS if k not in declared and isinstance(body.get(k), str)]


def _tells_of_trouble(body: dict[str, Any], reply: Reply[Any]) -> bool:
    """A message that the action reads is data, whatever it says. So is a name beside an id."""
    if not set(reply.fields_in_use).isdisjoint(MESSAGE_KEYS):
        return False
    names = ("name", "title") if "id" in body else ()
    texts = (text for key, text in body.items() if isinstance(text, str) and key not in names)
    return any(_TROUBLE.search(text.lower()) for text in texts)


def refuse_mere_name(reply: Reply[Any], spec: Described, in_use: Iterable[str]) -> None:
    """An id or a name among strange keys is no record from which to conclude that it lacks a field."""
    content = reply.response.content
    if len(content) > _LONGEST_NOTICE:
        return
    wanted = [key for key in in_use if key not in WEAK_KEYS]
    if not wanted or any(f'"{key}"'.encode() in content for key in wanted):
        return
    body = reply.described
    if not is_mere_name(body, spec):
        return
    held, messages = spec.fields.intersection(body), _messages(body, spec.fields)
    # HAL, OData and JSON Schema add keys of their own to any record.
    strange = [key for key in body.keys() - held if not key.startswith(("_", "@", "$"))]
    is_whole = len(held) >= spec.required > 1 and not any(messages)
    is_mostly_strange = len(strange) + any(messages) > len(held)
    is_suspect = (is_mostly_strange and not is_whole) or (strange and lacks_required(body, spec))
    if is_suspect and not says_yes(body, messages):
        raise _nothing_else(body)


def message_for_receipt(reply: Reply[Any], spec: Described) -> ToolError | None:
    """The error for a write's reply that has an id, and a message in place of required fields."""
    body = reply.described
    if not (is_mere_name(body, spec) and lacks_required(body, spec)):
        return None
    messages = _messages(body, spec.fields)
    return _nothing_else(body) if any(messages) and not says_yes(body, messages) else None


def is_mere_name(body: Any, spec: Described) -> bool:
    """Whether it has an id or a name, and of the declared fields only those that notices have too."""
    has_name = isinstance(body, dict) and not body.keys().isdisjoint(_NAMING_KEYS)
    return has_name and spec.fields.intersection(body) <= WEAK_KEYS


def _nothing_else(body: dict[str, Any]) -> ToolError:
    return unreadable(f"{outline(body)}, and nothing else of the record", IF_SUCCESS)
