"""The values that a scenario can state, and how they are compared with what happened."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any, Literal

import msgspec

ABSENT = object()


@dataclass(frozen=True)
class Now:
    """A time that is counted from the start of the test, so that the test does not age."""

    days: int = 0
    minutes: int = 0
    form: Literal["date-time", "date", "epoch"] = "date-time"

    def at(self, now: datetime) -> datetime:
        # Days are calendar days in the server's zone, as in its `days_since`.
        return (now + timedelta(days=self.days)).astimezone(UTC) + timedelta(minutes=self.minutes)

    def written(self, now: datetime) -> str | int:
        moment = self.at(now)
        if self.form == "date":
            return moment.astimezone(now.tzinfo).date().isoformat()
        return int(moment.timestamp()) if self.form == "epoch" else f"{moment:%Y-%m-%dT%H:%M:%SZ}"


@dataclass(frozen=True)
class Contains:
    text: str


def settled(value: Any, now: datetime) -> Any:
    """The value with each `Now` written out."""
    if isinstance(value, dict):
        return {key: settled(item, now) for key, item in value.items()}
    if isinstance(value, list):
        return [settled(item, now) for item in value]
    return value.written(now) if isinstance(value, Now) else value


def as_json(value: Any) -> str:
    return msgspec.json.Encoder(decimal_format="number").encode(value).decode()


def differences(expected: Any, actual: Any, place: str, *, exact: bool = False) -> Iterator[str]:
    """Unless `exact`, fields that are not expected are ignored, and None stands for absent."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key in expected | (actual if exact else {}):
            inner = f"{place}.{key}"
            yield from differences(
                expected.get(key, ABSENT), actual.get(key, ABSENT), inner, exact=exact
            )
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, (wanted, found) in enumerate(zip(expected, actual, strict=True)):
            yield from differences(wanted, found, f"{place}[{index}]", exact=exact)
    elif not _same(expected, None if actual is ABSENT and not exact else actual):
        yield f"{place} is {_shown(actual)}, but should be {_shown(expected)}"


def same_text(expected: Any, text: str) -> bool:
    """For URLs, headers and forms, where every value is text."""
    if expected is None or isinstance(expected, bool):
        return text == {None: "", True: "true", False: "false"}[expected]
    if isinstance(expected, int | Decimal):
        with suppress(ArithmeticError):
            return Decimal(text) == expected
    return _same(expected, text)


def _same(expected: Any, actual: Any) -> bool:
    if isinstance(expected, Contains):
        return isinstance(actual, str) and expected.text in actual
    if isinstance(expected, bool) != isinstance(actual, bool):
        return False
    return bool(expected == (Decimal(repr(actual)) if isinstance(actual, float) else actual))


def _shown(value: Any) -> str:
    if isinstance(value, Contains):
        return f"a text with {as_json(value.text)} in it"
    return "absent" if value is ABSENT else as_json(value)
