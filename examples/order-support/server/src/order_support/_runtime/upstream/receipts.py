"""Tells whether the 2xx that answers a write shows that it was made."""

from __future__ import annotations

import re
from typing import Any

from ..core.errors import ToolError
from .call import Call
from .lookalikes import is_mere_name, lacks_required, strange_receipt
from .reply import Reply

_FAILED = re.compile("(?i)error|fail(ed|ure)?|declined|denied|refused|rejected|ko|nok")
_VERDICT_KEYS = ("status", "result", "outcome", "state")
_SUCCESS_FLAGS = ("ok", "success", "succeeded")
_ERROR_KEYS = ("error", "errors")
# The fields that a failure has too, so that they do not show that a write was made.
_ENVELOPE = {*_VERDICT_KEYS, *_ERROR_KEYS, "ok", "success", "code", "message", "msg", "detail"}


def doubt_of(call: Call[Any], reply: Reply[Any]) -> ToolError | None:
    """Why a 2xx does not look like a success, with the API's own words."""
    # `failed_when` replaces the guesses.
    may_guess = not (call.failure_test or call.is_download)
    if may_guess and _shows_failure(call, reply):
        message = f"The {call.api.name} API answered {reply.status} with a sign of failure."
    elif mismatch := call.unrecognised(reply) or (
        strange_receipt(reply, call.described) if may_guess and call.described else None
    ):
        message = mismatch.message
    else:
        return None
    if (wording := call.wording(reply)).say:
        return call.error(reply, wording)
    words = call.reason(reply)
    return ToolError("OUTCOME_UNKNOWN", f"{message} It said: {words}" if words else message)


def _shows_failure(call: Call[Any], reply: Reply[Any]) -> bool:
    """Whether it has a sign of failure that cannot be taken for the state of a record that was made."""
    if not isinstance(reply.json, dict):
        return False
    if call.holds_only_error(reply):
        return True
    signs = [key for key, value in reply.json.items() if _says_no(key.lower(), value)]
    if not signs:
        return False
    body, spec = reply.described if isinstance(reply.described, dict) else {}, call.described
    if spec and spec.fields:
        undeclared = [key.lower() for key in signs if call.unwrap or key not in spec.fields]
        if any(key in _SUCCESS_FLAGS for key in undeclared):
            return True
        if is_mere_name(body, spec) and (undeclared or lacks_required(body, spec)):
            return True
    # With no field in use, any other field will do: the status may be a record's own.
    in_use = [key for key in reply.fields_in_use if key.lower() not in _ENVELOPE]
    evidence = in_use or [key for key in body if key.lower() not in _ENVELOPE]
    return all(body.get(key) in (None, "", [], {}) for key in evidence)


def _says_no(key: str, value: object) -> bool:
    if key in _VERDICT_KEYS:
        return isinstance(value, str) and _FAILED.fullmatch(value) is not None
    return value is False if key in _SUCCESS_FLAGS else key in _ERROR_KEYS and bool(value)
