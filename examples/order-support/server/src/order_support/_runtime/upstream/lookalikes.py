"""Replies that hold a declared field, and are still not what the spec describes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any

from ..core.errors import ToolError
from .described import Described, outline, path_text
from .reply import Reply, unreadable

_LONGEST_NOTICE = 2_000
# Up to this size, a reply is parsed to see whether it is a notice even if it has no message.
_SHORT = 300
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
    if spec is None or len(content) > _LONGEST_NOTICE:
        return None
    if not ((spec.required and len(content) <= _SHORT) or _MAY_HAVE_MESSAGE.search(content)):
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
    if not held <= _WEAK_KEYS or _says_yes(body, messages := _messages(body, declared)):
        return None
    is_in_doubt = any(messages) or (bool(declared) and lacks_required(body, spec))
    if (any(messages) and not held) or (is_in_doubt and _tells_of_trouble(body, reply)):
        return unreadable(f"a message and no data: {outline(body)}", _IF_SUCCESS)
    return None


def lacks_required(body: dict[str, Any], spec: Described) -> bool:
    return len(spec.fields.intersection(body)) < spec.required


def _messages(body: dict[str, Any], declared: frozenset[str]) -> list[str]:
    return [body[k] for k in _MESSAGE_KEYS if k not in declared and isinstance(body.get(k), str)]


def _tells_of_trouble(body: dict[str, Any], reply: Reply[Any]) -> bool:
    """A message that the action reads is data, whatever it says. So is a name beside an id."""
    if not set(reply.fields_in_use).isdisjoint(_MESSAGE_KEYS):
        return False
    names = ("name", "title") if "id" in body else ()
    texts = (text for key, text in body.items() if isinstance(text, str) and key not in names)
    return any(_TROUBLE.search(text.lower()) for text in texts)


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
    if not is_mere_name(body, spec):
        return
    held, has_message = spec.fields.intersection(body), any(_messages(body, spec.fields))
    is_whole = len(held) >= spec.required > 1 and not has_message
    is_mostly_strange = len(_strange_keys(body, spec)) + has_message > len(held)
    if error := _strange_record(body, spec, is_suspect=is_mostly_strange and not is_whole):
        raise error


def strange_receipt(reply: Reply[Any], spec: Described) -> ToolError | None:
    """The error for a write's reply that has an id, but strange keys in place of required fields."""
    if not spec.required or len(reply.response.content) > _LONGEST_NOTICE:
        return None
    body = reply.described
    return _strange_record(body, spec, is_suspect=False) if is_mere_name(body, spec) else None


def is_mere_name(body: Any, spec: Described) -> bool:
    """Whether it has an id or a name, and of the declared fields only those that notices have too."""
    has_name = isinstance(body, dict) and not body.keys().isdisjoint(_NAMING_KEYS)
    return has_name and spec.fields.intersection(body) <= _WEAK_KEYS


def _strange_keys(body: dict[str, Any], spec: Described) -> list[str]:
    # HAL, OData and JSON Schema add keys of their own to any record.
    return [key for key in body.keys() - spec.fields if not key.startswith(("_", "@", "$"))]


def _strange_record(body: dict[str, Any], spec: Described, *, is_suspect: bool) -> ToolError | None:
    is_suspect |= lacks_required(body, spec) and bool(_strange_keys(body, spec))
    if not is_suspect or _says_yes(body, _messages(body, spec.fields)):
        return None
    return unreadable(f"{outline(body)}, and nothing else of the record", _IF_SUCCESS)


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
