"""The words and flags with which a reply's body says that it succeeded, or that it failed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

_SUCCESS_FLAGS = ("ok", "success", "succeeded")
_VERDICT_KEYS = ("status", "result", "outcome", "state")
_ERROR_KEYS = ("error", "errors", "errorcode", "error_code", "errormessage", "error_message")
# In lower case.
SIGN_KEYS = frozenset({*_SUCCESS_FLAGS, *_VERDICT_KEYS, *_ERROR_KEYS})
YES_KEYS = ("success", "ok", "code", "status", "state")
MESSAGE_KEYS = ("message", "msg", "detail", "reason")
_STATUS_KEYS = {"status", "ok", "success", "code", "timestamp", *MESSAGE_KEYS}

_FAILED = re.compile(r"error|fail(ed|ure)?|declined|denied|refused|rejected|ko|nok")
_FAILED_STATUS = re.compile(r"[45]\d\d")
_NO_ERROR = re.compile(r"0*|none|null|false|ok|success|no.?errors?")
_SUCCESS_CODE = re.compile(r"true|0+|20\d+")
_SUCCESS_WORD = re.compile(
    r"\b(?:ok|success\w*|succeeded|done|completed?|finished|created|updated|deleted|removed"
    r"|saved|sent|accepted|queued|scheduled|pending|started|running|processing)\b"
)
_NEGATION = re.compile(r"\b(?:not|cannot|unable)\b|n't\b")


def says_yes(body: dict[str, Any], messages: Sequence[str]) -> bool:
    """A verdict outranks the message, whose words may be anything."""
    verdicts = [str(body[key]).lower() for key in YES_KEYS if body.get(key) is not None]
    if verdicts:
        return any(_SUCCESS_CODE.fullmatch(v) or _SUCCESS_WORD.fullmatch(v) for v in verdicts)
    return any(
        _SUCCESS_WORD.search(m) and not _NEGATION.search(m) for m in map(str.lower, messages)
    )


def is_plain_failure(body: dict[str, Any]) -> bool:
    """Whether it fails in one of the commonest ways, which needs no schema to tell."""
    is_no = body.get("status") in ("error", "fail") or any(
        body.get(k) is False for k in ("ok", "success")
    )
    is_no |= any(_FAILED_STATUS.fullmatch(str(body.get(k))) for k in ("status", "code"))
    # Beside other data, these may be a record's own, such as the status of a build.
    return bool(body.get("error") or body.get("errors")) or (
        is_no and not any(body[key] for key in body.keys() - _STATUS_KEYS)
    )


def signs_of_failure(body: dict[str, Any]) -> list[str]:
    """The keys that hold one."""
    return [key for key in body if key.lower() in SIGN_KEYS and _says_no(key.lower(), body[key])]


def is_success_flag(key: str) -> bool:
    return key.lower() in _SUCCESS_FLAGS


def is_error(key: str) -> bool:
    return key.lower() in _ERROR_KEYS


def is_verdict(key: str) -> bool:
    return key.lower() in _VERDICT_KEYS


def _says_no(key: str, value: object) -> bool:
    if key in _ERROR_KEYS:
        members = value.values() if isinstance(value, dict) else [value]
        return any(member and not _NO_ERROR.fullmatch(str(member).lower()) for member in members)
    word = str(value).lower() if isinstance(value, (str, int)) else ""
    if key in _SUCCESS_FLAGS:
        return word == "false"
    return bool(_FAILED.fullmatch(word) or (key == "status" and _FAILED_STATUS.fullmatch(word)))
