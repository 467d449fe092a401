"""Picks the few fields of a resource that are worth a model's attention."""

from __future__ import annotations

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass

from ..spec import Schema
from .words import field_of, normal, snake, stems, unused

SCALARS = ("string", "integer", "number", "boolean")

_LABELS = ("login", "username", "name", "title", "display_name", "email", "ref")
_WRAPPERS = ("attributes", "metadata", "data", "commit")
_SECRET = re.compile(
    r"secret|password|passphrase|token|credential|(^|_)(key|hash|signature|pin|ssn|cvc)($|_)"
)
_LONG = re.compile(
    r"(.*_)?(body|description|content|text|html|message|summary|notes?|comments?|details|bio)"
)
_WORTH = [
    (re.compile(pattern), worth)
    for pattern, worth in (
        (r"id|sid|uuid|number|index", 7),
        (
            r"(full_|display_|friendly_|first_|last_|user|file|tag_)?names?|title|subject|login|summary",
            9,
        ),
        (r"status|state", 8),
        (r"amount|total|currency(_code)?|email(_address)?|price|amount_due|balance|from|to", 6.5),
        (r"(date_)?(created|creation)(_at|_on|_time|_date|_timestamp)?|dates?|due_(date|on|at)", 5),
        (r"(date_)?(updated|modified)(_at|_on|_time|_date)?", 4),
        (r"user|author|owner|assignees?|customer|contact|labels|tags|priority|reason", 4.5),
        (r"html_url|web_url|permalink|type|kind|version|size|phone(_number)?|active|enabled", 3),
        (r".*(url|uri|href|link|etag|node_id)s?|object|livemode|self", -9),
        (r".*_(status|state|number|name|amount|reason|id|code)", 2),
    )
]


@dataclass(frozen=True)
class _Candidate:
    name: str
    expression: str
    worth: float
    is_flat: bool = True


def is_secret(name: str) -> bool:
    return bool(_SECRET.search(normal(name)))


def worth_of(name: str, asked: Set[str]) -> float:
    """`asked` holds the stems of the requests, whose words make a field worth more."""
    name = normal(name)
    worth = next((worth for pattern, worth in _WORTH if pattern.fullmatch(name)), 1)
    parts = set(stems(name))
    return worth + (5 if parts <= asked else 1 if parts & asked else 0) - 0.3 * (len(parts) - 1)


def pick_fields(
    schema: Schema,
    owner: str,
    key: tuple[str, str] | None,
    asked: Set[str],
    *,
    count: int,
    flat: bool,
) -> dict[str, str]:
    """Result names with their expressions. `key` is the id's name in tools, and in the reply."""
    candidates = [
        c
        for c in _candidates(schema, owner, asked, flat)
        if c.worth > 0 and (c.is_flat or not flat)
    ]
    picked = {}
    if key:
        expression = field_of(owner, key[1])
        picked[key[0]] = f"= {expression}"
        # A second id, beside the one that the tools take, would be passed on by mistake.
        candidates = [
            c for c in candidates if c.expression != expression and c.name not in ("id", key[0])
        ]
    best = sorted(candidates, key=lambda c: -c.worth)[: count - len(picked)]
    for candidate in candidates:
        if candidate in best and (candidate.worth > 1 or not flat or len(picked) < 4):
            is_reserved = candidate.name in ("error", "warnings", "repeated")
            name = f"{owner}_{candidate.name}" if is_reserved else candidate.name
            picked[unused(name, picked)] = f"= {candidate.expression}"
    return picked


def _candidates(
    schema: Schema, owner: str, asked: Set[str], flat: bool, inner: bool = False
) -> Iterator[_Candidate]:
    for written, field in schema.readable_properties.items():
        name, value = snake(written), field_of(owner, written)
        if (
            is_secret(name)
            or field.write_only
            or field.deprecated
            or field.format in ("binary", "byte")
        ):
            continue
        worth = worth_of(written, asked) + (written in schema.required)
        if field.kind == "string" and _LONG.fullmatch(name) and not (field.enum or field.format):
            yield _Candidate(
                name,
                f"clip({value} or '', {200 if flat else 2000})",
                max(worth, 1.5 if flat else 7),
            )
        elif field.kind in SCALARS:
            yield _Candidate(name, value, worth + bool(field.enum and field.enum[1:]))
        elif field.variants:
            continue  # It may be a bare id, which has no fields.
        elif field.kind == "array" and field.items.kind in SCALARS:
            is_joined = flat and worth >= 5 and field.items.kind == "string" and not field.variants
            yield _Candidate(
                name, f"clip(join({value}), 200)" if is_joined else value, worth, is_joined
            )
        elif field.kind == "array" and (label := _label(field.items)):
            yield _Candidate(
                name, f"[{field_of('each', label)} for each in {value}]", worth, is_flat=False
            )
        elif name in _WRAPPERS and not inner:
            yield from _candidates(field, value, asked, flat, inner=True)
        elif label := _label(field):
            yield _Candidate(name, field_of(value, label), worth + 1)


def _label(schema: Schema) -> str | None:
    """The field by which a person knows an object."""
    if schema.kind != "object" or schema.variants:
        return None
    names = {snake(name): name for name in schema.readable_properties}
    labels = (names[label] for label in _LABELS if label in names)
    return next((name for name in labels if schema.properties[name].kind == "string"), None)
