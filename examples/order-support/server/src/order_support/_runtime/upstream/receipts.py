"""Tells whether the 2xx that answers a write shows that it was made."""

from __future__ import annotations

from typing import Any

from ..core.errors import ToolError
from .call import Call
from .lookalikes import is_mere_name, lacks_required, message_for_receipt
from .reply import Reply
from .verdicts import SIGN_KEYS, is_success_flag, is_verdict, signs_of_failure

# The fields that a failure has too, so that they do not show that a write was made.
_ENVELOPE = {*SIGN_KEYS, "code", "message", "msg", "detail"}
_VERBS = {"declined": "decline", "denied": "deny", "refused": "refuse", "rejected": "reject"}


def doubt_of(call: Call[Any], reply: Reply[Any]) -> ToolError | None:
    """Why a 2xx does not look like a success, with the API's own words."""
    if call.heeds_signs and _shows_failure(call, reply):
        message = f"The {call.api.name} API answered {reply.status} with a sign of failure."
    elif mismatch := call.unrecognised(reply) or (
        message_for_receipt(reply, call.described) if call.heeds_signs and call.described else None
    ):
        message = mismatch.message
    else:
        return None
    if (wording := call.wording(reply)).say:
        return call.error(reply, wording)
    words = call.reason(reply)
    return ToolError("OUTCOME_UNKNOWN", f"{message} It said: {words}" if words else message)


def unheeded_signs(call: Call[Any], reply: Reply[Any]) -> list[str]:
    """The keys with a sign of failure that the action neither reads nor asked for."""
    if not call.heeds_signs or reply.is_replaced or not isinstance(reply.json, dict):
        return []
    body = reply.described if isinstance(reply.described, dict) else {}
    of_envelope = signs_of_failure(reply.json) if call.unwrap else []
    return of_envelope + [
        key
        for key in signs_of_failure(body)
        if key not in reply.fields_in_use and not (is_verdict(key) and _asks_for(call, body[key]))
    ]


def _asks_for(call: Call[Any], state: object) -> bool:
    """As a write that declines an invitation does, or one that reports a failed build."""
    word = str(state).lower()
    is_named = word in _VERBS and _VERBS[word] in f"{call.operation} {call.template}".lower()
    return is_named or repr(word) in repr((call.arguments.query, call.arguments.body)).lower()


def _shows_failure(call: Call[Any], reply: Reply[Any]) -> bool:
    """Whether it has a sign of failure that cannot be taken for the state of a record that was made."""
    if not isinstance(reply.json, dict):
        return False
    if call.holds_only_error(reply):
        return True
    has_signs = bool(signs_of_failure(reply.json))
    if not (has_signs or call.unwrap):
        return False
    body, spec = reply.described if isinstance(reply.described, dict) else {}, call.described
    if spec and spec.fields and (signs := unheeded_signs(call, reply)):
        has_false_flag = any(is_success_flag(key) and key not in spec.fields for key in signs)
        if has_false_flag or is_mere_name(body, spec) or lacks_required(body, spec):
            return True
    if not has_signs:
        return False
    # With no field in use, any other field will do: the status may be a record's own.
    in_use = [key for key in reply.fields_in_use if key.lower() not in _ENVELOPE]
    evidence = in_use or [key for key in body if key.lower() not in _ENVELOPE]
    return all(body.get(key) in (None, "", [], {}) for key in evidence)
