"""What an operation takes, and the names by which `with` refers to it."""

from __future__ import annotations

import re

from ..ir import Slot
from ..runtime.core.media import essence
from ..spec import Media, Operation, Schema, is_json
from ..spec.parameters import HEADER_NAME
from ..text.diagnostics import error, nearest
from ..text.frozen import frozen
from ..text.nodes import Word

BODY = Slot("body", None)
_FORM = "application/x-www-form-urlencoded"
_SET_ELSEWHERE = {
    **dict.fromkeys(("authorization", "proxy-authorization", "cookie"), "the API's `auth`"),
    "content-type": "`content_type`",
    **dict.fromkeys(
        ("host", "content-length", "transfer-encoding", "connection", "upgrade"), "the HTTP client"
    ),
}


@frozen
class Target:
    slot: Slot
    # None for a header or a body field that the spec does not describe.
    schema: Schema | None
    required: bool
    description: str = ""


def has_fields(media_type: str) -> bool:
    return is_json(media_type) or media_type.lower().startswith((_FORM, "multipart/"))


def media_type_of(operation: Operation, written: Word | None, at: Word | None = None) -> str | None:
    """The media type of the body. Where the choice changes the meaning, the author makes it."""
    offered = list(operation.body.content) if operation.body else []
    if written is not None:
        if written not in offered:
            fix = nearest(written, offered, "" if offered else "remove it: there is no body")
            raise error(
                "unknown-value", f"{operation.id} does not take {written}", written.span, fix
            )
        return str(written)
    for usual in ("application/json", _FORM, "multipart/form-data", "multipart/.*"):
        if found := [name for name in offered if re.fullmatch(usual, essence(name))]:
            return found[0]
    if len(patches := [name for name in offered if "patch" in name]) > 1 and at is not None:
        message = f"{operation.id} takes several kinds of patch, which mean different things"
        raise error(
            "ambiguous", message, at.span, "add `content_type:` with one of " + ", ".join(patches)
        )
    return next(filter(is_json, offered), offered[0] if offered else None)


def takes_other_fields(schema: Schema) -> bool:
    return schema.kind == "any" or not schema.properties or schema.additional is not None


def required_fields(schema: Schema) -> list[str]:
    fields = schema.properties
    return sorted(key for key in schema.required if key not in fields or not fields[key].read_only)


def undeclared_header(name: Word) -> list[Slot]:
    """The slot of `header.If-Match`, in one spelling whatever the case that it was written in."""
    location, _, key = name.partition(".")
    if location != "header" or not HEADER_NAME.fullmatch(key):
        return []
    if setter := _SET_ELSEWHERE.get(key.lower()):
        raise error("misplaced-key", f"`{key}` is set by {setter}", name.span, "remove it")
    return [Slot("header", "-".join(word.capitalize() for word in key.split("-")))]


class Targets:
    def __init__(self, operation: Operation, media_type: str | None) -> None:
        self.operation = operation
        self.media: Media | None = None
        self.parameters = {Slot(p.location, p.name): p for p in operation.parameters}
        self._fields: Schema | None = None
        if operation.body and media_type:
            self.media = operation.body.content[media_type]
            is_object = self.media.schema.kind in ("object", "any") and has_fields(media_type)
            self._fields = self.media.schema if is_object else None

    def target(self, slot: Slot) -> Target:
        if parameter := self.parameters.get(slot):
            return Target(slot, parameter.schema, parameter.required, parameter.description)
        if slot.location == "header":
            return Target(slot, None, required=False)
        assert self.media
        schema = self.media.schema
        if slot.key is None:
            return Target(slot, schema, bool(self.operation.body and self.operation.body.required))
        found = schema.properties.get(slot.key) or schema.additional
        return Target(slot, found, slot.key in schema.required)

    @property
    def takes_fields(self) -> bool:
        return self._fields is not None

    @property
    def body_fields(self) -> list[Slot]:
        fields = [*self._fields.properties, *sorted(self._fields.required)] if self._fields else []
        return [Slot("body", key) for key in dict.fromkeys(fields)]

    def matches(self, name: str) -> list[Slot]:
        slots = [*self.parameters, *self.body_fields]

        def is_named(slot: Slot, spelt: str) -> bool:
            return spelt.lower() == name.lower() if slot.location == "header" else spelt == name

        by_place = [slot for slot in slots if is_named(slot, str(slot))]
        exact = [slot for slot in slots if slot.key == name]
        found = by_place or exact or [slot for slot in slots if is_named(slot, slot.key or "")]
        if (
            not found
            and name.startswith("body.")
            and self._fields
            and takes_other_fields(self._fields)
        ):
            return [Slot("body", name.removeprefix("body."))]
        return found

    def find(self, name: Word) -> Target:
        found = self.matches(name) or undeclared_header(name)
        if len(found) > 1:
            fix = "write " + " or ".join(f"`{slot}`" for slot in found)
            raise error(
                "ambiguous", f"{self.operation.id} has `{name}` in several places", name.span, fix
            )
        if not found:
            known = [slot.key or "" for slot in (*self.parameters, *self.body_fields)]
            notes = []
            if self._fields and takes_other_fields(self._fields):
                notes = [f"The body may have other fields: write `body.{name}` to send one."]
            elif self.media and not self._fields:
                notes = ["Its body has no fields: give it whole, as `body:` beside `with`."]
            if "-" in name and "." not in name:
                notes.append(f"To send a header that the spec omits, write `header.{name}`.")
            message = f"{self.operation.id} takes no `{name}`"
            raise error("unknown-parameter", message, name.span, nearest(name, known), *notes)
        return self.target(found[0])
