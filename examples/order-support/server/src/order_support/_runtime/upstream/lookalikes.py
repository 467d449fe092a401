"""Replies that hold a declared field, and are still not what the spec describes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any

from ..core.errors import ToolError
from .described import Described, outline, path_text
from .reply import Reply, unreadable

_LONGEST_NOTICE = 2_000
_MESSAGE_KEYS = ("message", "msg", "detail", "reason")
_MAY_HAVE_MESSAGE = re.compile(rb'"(?:%b)"' % "|".join(_MESSAGE_KEYS).encode())
_VERDICT_KEYS = ("success", "ok", "code", "status", "state")
# Notices have these as often as records do, so they show neither.
_COMMON_KEYS = frozenset({*_VERDICT_KEYS, *_MESSAGE_KEYS, "type", "title", "timestamp"})
# Some notices have these too, so it takes more to tell one from a sparse record.
_NAMING_KEYS = ("id", "name")
_WEAK_KEYS = _COMMON_KEYS.union(_NAMING_KEYS)
# Of the service, and not of a record: a payment can be declined, and a job can fail.
_TROUBLE = re.compile(
    r"maintenance|unavailable|try.?again|too.?many.?requests|rate.?limit|unauthori[sz]ed"
    r"|forbidden|not.?found|(internal|server).?error|bad.?gateway"
)
_SUCCESS_CODE = re.compile(r"true|0+|20\d+")
_SUCCESS_WORD = re.compile(
    r"\b(?:ok|success\w*|succeeded|done|completed?|finished|created|updated|deleted|removed"
    r"|saved|sent|accepted|queued|pending|started|running|processing)\b"
)
_IF_SUCCESS = (
    "If that is one of its successes, actions.yaml needs `failed_when` to tell them apart."
)


def notice(reply: Reply[Any], spec: Described | None, *, is_wrapped: bool) -> ToolError | None:
    """The error for a message in place of data, such as `{"status": "down", "message": ...}`."""
    content = reply.response.content
    if is_wrapped and reply.reports_error and reply.described in (None, [], {}):
        return unreadable("a sign of failure, and no data")
    if spec is None or len(content) > _LONGEST_NOTICE or not _MAY_HAVE_MESSAGE.search(content):
        return None
    body, declared = reply.described, spec.fields
    if is_wrapped and body is None:
        # Go writes an empty list as null, but a failure's envelope holds a null too.
        body, declared = reply.json, frozenset()
    elif not declared - _COMMON_KEYS:
        return None
    if not isinstance(body, dict):
        return None
    held = {key for key in declared - _COMMON_KEYS if body.get(key) is not None}
    messages = _messages(body, declared)
    if not held <= _WEAK_KEYS or not any(messages) or _says_yes(body, messages):
        return None
    if held and not _tells_of_trouble(body, reply.fields_in_use):
        return None
    return unreadable(f"a message and no data: {outline(body)}", _IF_SUCCESS)


def _messages(body: dict[str, Any], declared: frozenset[str]) -> list[str]:
    return [body[k] for k in _MESSAGE_KEYS if k not in declared and isinstance(body.get(k), str)]


def _tells_of_trouble(body: dict[str, Any], in_use: Sequence[str]) -> bool:
    """A message that the action reads is data, whatever it says."""
    texts = (str(body[key]).lower() for key in _WEAK_KEYS.intersection(body))
    return not any(key in in_use for key in _MESSAGE_KEYS) and any(map(_TROUBLE.search, texts))


def _says_yes(body: dict[str, Any], messages: list[str]) -> bool:
    """A verdict outranks the message, whose words may be anything."""
    verdicts = [str(body[key]).lower() for key in _VERDICT_KEYS if body.get(key) is not None]
    if verdicts:
        return any(_SUCCESS_CODE.fullmatch(v) or _SUCCESS_WORD.fullmatch(v) for v in verdicts)
    return any(_SUCCESS_WORD.search(message.lower()) for message in messages)


def refuse_mere_name(reply: Reply[Any], spec: Described, in_use: Iterable[str]) -> None:
    """An id or a name among strange keys is no record from which to conclude that it lacks a field."""
    content = reply.response.content
    if len(content) > _LONGEST_NOTICE:
        return
    wanted = [key for key in in_use if key not in _WEAK_KEYS]
    if not wanted or any(f'"{key}"'.encode() in content for key in wanted):
        return
    body = reply.described
    if not isinstance(body, dict) or not any(key in body for key in _NAMING_KEYS):
        return
    held, messages = spec.fields.intersection(body), _messages(body, spec.fields)
    # HAL, OData and JSON Schema add keys of their own to any record.
    strange = [key for key in body.keys() - held if not key.startswith(("_", "@", "$"))]
    is_mostly_strange = len(strange) + any(messages) > len(held)
    is_suspect = is_mostly_strange or (strange and len(held) < spec.required)
    if is_suspect and held <= _WEAK_KEYS and not _says_yes(body, messages):
        raise unreadable(f"{outline(body)}, and nothing else of the record", _IF_SUCCESS)


def refuse_strange_rows(reply: Reply[Any], spec: Described, in_use: Iterable[str]) -> None:
    """Rows with none of their declared fields would pass no filter, and so count as none."""
    if spec.within and (keys := spec.doubtful(in_use, reply.response.content)):
        _refuse_strange(reply.described, spec, keys, ())


def _refuse_strange(body: Any, spec: Described, keys: Iterable[str], path: Sequence[str]) -> None:
    for key in keys if isinstance(body, dict) else ():
        value, inner = body.get(key), spec.within[key]
        # A value of another type is found out where it is read.
        if isinstance(value, dict if inner.fields else list) and not inner.recognises(value):
            where = path_text([*path, key])
            raise unreadable(f"{outline(value)} at `{where}`, in place of what its spec describes")
        _refuse_strange(value, inner, inner.within, [*path, key])
