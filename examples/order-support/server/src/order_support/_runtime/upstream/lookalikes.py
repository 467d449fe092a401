"""Replies that hold a declared field, and are still not what the spec describes."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from ..core.errors import ToolError
from .described import Described, outline, path_text
from .reply import Reply, unreadable
from .verdicts import YES_KEYS, is_error, says_yes, signs_of_failure

_LONGEST_NOTICE = 2_000
# Up to this size, a reply is parsed to see whether it is a notice even if it has no message.
_SHORT = 300
_MESSAGE_KEYS = ("message", "msg", "detail", "reason")
_MAY_HAVE_MESSAGE = re.compile(rb'"(?:%b)"' % "|".join(_MESSAGE_KEYS).encode())
# Notices have these as often as records do, so they show neither.
_COMMON_KEYS = frozenset({*YES_KEYS, *_MESSAGE_KEYS, "type", "title", "timestamp"})
# Some notices have these too, so it takes more to tell one from a sparse record.
_NAMING_KEYS = ("id", "name")
_WEAK_KEYS = _COMMON_KEYS.union(_NAMING_KEYS)
# Of the service, and not of a record: a payment can be declined, and a job can fail.
_TROUBLE = re.compile(
    r"maintenance|unavailable|try.?again|too.?many.?requests|rate.?limit|unauthori[sz]ed"
    r"|forbidden|not.?found|(internal|server).?error|bad.?gateway"
)
_IF_SUCCESS = (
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
    if not held <= _WEAK_KEYS:
        return None
    held -= _COMMON_KEYS
    messages, is_incomplete = (
        _messages(body, declared),
        bool(declared) and lacks_required(body, spec),
    )
    signs = signs_of_failure(body) if held else []
    # A declared sign may be the record's own state. Another may be why a field in use is absent.
    may_hide = not declared.issuperset(signs) and not body.keys() >= set(reply.fields_in_use)
    if signs and (is_incomplete or may_hide):
        return unreadable(f"a sign of failure and no data: {outline(body)}", _IF_SUCCESS)
    if says_yes(body, messages):
        return None
    is_in_doubt = any(messages) or is_incomplete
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
    return has_name and spec.fields.intersection(body) <= _WEAK_KEYS


def _nothing_else(body: dict[str, Any]) -> ToolError:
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


def refuse_failed_rows(reply: Reply[Any], spec: Described, in_use: Collection[str]) -> None:
    """An id and an error, in place of a row that the API could not load, would count as a row."""
    if not (spec.row_fields or spec.within) or not reply.mentions_error:
        return
    for row, declared in _rows(reply.described, spec, in_use):
        is_bare = declared.intersection(row) <= _WEAK_KEYS and not declared <= _WEAK_KEYS
        if is_bare and any(is_error(key) and key not in declared for key in signs_of_failure(row)):
            raise unreadable(f"an error in place of one of its rows: {outline(row)}", _IF_SUCCESS)


def _rows(
    body: Any, spec: Described, keys: Collection[str]
) -> Iterator[tuple[dict[str, Any], frozenset[str]]]:
    """Each row of the reply, or under one of its `keys`, with the fields that it should have."""
    if isinstance(body, list) and spec.row_fields:
        yield from ((row, spec.row_fields) for row in body if isinstance(row, dict))
    elif isinstance(body, dict):
        for key, inner in spec.within.items():
            if key in keys:
                yield from _rows(body.get(key), inner, inner.within)
