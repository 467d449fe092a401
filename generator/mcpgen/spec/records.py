"""The fields of a record, and which of them hold its name and its state."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from ..text.frozen import frozen
from ..text.words import snake
from .schema import Schema

FieldPath = tuple[str, ...]

SCALARS = ("string", "integer", "number", "boolean")
# The last word of a value that only a machine would know.
OPAQUE_IDS = ("id", "sid", "uuid", "uid", "gid", "guid")
# Fields that people type to say which record they mean, best first.
NAMES = ("login", "username", "user_name", "name", "title", "display_name", "friendly_name", "email", "email_address", "full_name", "slug", "hostname")  # fmt: skip
_PERSONAL = frozenset(("email", "avatar_url", "full_name", "first_name", "display_name", "name"))
_LABELS = (*NAMES, "subject", "summary", "display", "label", "filename", "number", "ref")
# Objects whose fields are really those of the record around them.
_WRAPPERS = ("attributes", "metadata", "fields", "properties", "data", "commit", "snippet", "spec")
_SECRET = re.compile(
    r"secret|password|passphrase|token(?!_(ttl|max_ttl|policies|type))|credential"
    r"|(^|_)(key|hash|signature|pin|ssn|cvc)($|_)"
)


@frozen
class Field:
    path: FieldPath
    schema: Schema
    required: bool = False

    @property
    def name(self) -> str:
        return snake(self.path[-1]) if self.path else ""

    def then(self, inner: Field) -> Field:
        return Field((*self.path, *inner.path), inner.schema)


def is_secret(name: str) -> bool:
    return bool(_SECRET.search(snake(name)))


def may_be_secret(name: str, schema: Schema) -> bool:
    """`token_ttl` and `has_password` only speak of a secret."""
    is_code = bool(re.search(r"(^|_)(pin|ssn|cvc)$", snake(name)))
    return is_secret(name) and (is_code or schema.kind not in ("integer", "number", "boolean"))


def is_opaque_id(name: str) -> bool:
    return snake(name).rpartition("_")[2].removesuffix("s") in OPAQUE_IDS


def is_record(schema: Schema) -> bool:
    """An object in every variant. Stripe's links may be bare ids, which have no fields."""
    return schema.kind == "object" and all(each.kind == "object" for each in schema.variants)


def takes_bare_id(schema: Schema) -> bool:
    """Whether it is an object or else only that object's id."""
    return schema.kind == "object" and any(v.kind in ("string", "integer") for v in schema.variants)


def fields_of(schema: Schema) -> dict[str, Field]:
    """By snake_case name, with the fields of wrappers such as JSON:API's `attributes` in place."""
    fields: dict[str, Field] = {}
    wrapped: list[Field] = []
    for name, value in schema.readable_properties.items():
        field = Field((name,), value, name in schema.required)
        if field.name in _WRAPPERS and is_record(value) and value.properties:
            inner = value.readable_properties.items()
            wrapped += [field.then(Field((key,), each)) for key, each in inner]
        elif not value.write_only:
            fields.setdefault(field.name or name, field)
    for field in wrapped:
        # A branch's `commit.id` is not the branch's.
        if not field.schema.write_only and (field.name != "id" or field.path[0] == "data"):
            fields.setdefault(field.name, field)
    return fields


def texts_among(fields: Mapping[str, Field], names: Iterable[str]) -> list[Field]:
    # A connection's login is not its name.
    is_person = len(fields) <= 3 or not _PERSONAL.isdisjoint(fields)
    names = (name for name in names if is_person or name not in ("login", "username", "user_name"))
    found = (fields[name] for name in names if name in fields)
    return [f for f in found if f.schema.kind == "string" and not f.schema.enum]


def label_of(schema: Schema, noun: str = "") -> Field | None:
    """The field by which a person knows a record."""
    if not is_record(schema):
        return None
    own = (f"{noun}_name", f"{noun}_title", f"{noun}_number")
    fields = fields_of(schema)
    # A person's title is their job.
    names = [name for name in (*_LABELS, *own) if name != "title" or "first_name" not in fields]
    return next(iter(texts_among(fields, names)), None)


def plain_value(field: Field) -> Field | None:
    """The field itself, or what stands for it if it is a small object: `{value, label}`."""
    if field.schema.kind in SCALARS:
        return field
    if not is_record(field.schema):
        return None
    inner = fields_of(field.schema)
    named = [
        inner[name] for name in ("value", "amount", "phase", "state", "status") if name in inner
    ]
    is_holder = len(inner) <= 4 or field.name in ("state", "status")
    value = next((f for f in named if is_holder and f.schema.kind in SCALARS), None)
    value = value or label_of(field.schema, field.name)
    return value and field.then(value)


def state_of(fields: Mapping[str, Field], noun: str) -> Field | None:
    names = ("status", "state", f"{noun}_status", f"{noun}_state")
    found = (plain_value(fields[name]) for name in names if name in fields)
    return next((field for field in found if field and field.schema.kind == "string"), None)
