"""What an operation takes, under the names that `with` uses."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

from ..check.slots import media_type_of
from ..spec import Operation, Schema

_PLACES = ("path.", "query.", "header.", "cookie.", "body.")


@dataclass(frozen=True)
class Argument:
    name: str
    # The name, with its place where that alone would be ambiguous. "" is the whole body.
    key: str
    location: str
    required: bool
    schema: Schema
    description: str

    @property
    def is_fixed(self) -> bool:
        """The compiler sends it unasked."""
        is_single = len(self.schema.enum or ()) == 1
        return (
            self.required and self.location == "header" and (is_single or self.schema.has_default)
        )


def content_type_of(operation: Operation) -> str | None:
    """The compiler will not choose among kinds of patch. A merge does the least harm."""
    offered = list(operation.body.content) if operation.body else []
    patches = sorted((name for name in offered if "patch" in name), key=lambda n: "/merge" not in n)
    return patches[0] if patches[1:] and "application/json" not in offered else None


def body_of(operation: Operation) -> Schema | None:
    media_type = content_type_of(operation) or media_type_of(operation, None)
    return operation.body.content[media_type].schema if operation.body and media_type else None


def arguments_of(operation: Operation) -> list[Argument]:
    found = [
        Argument(p.name, p.name, p.location, p.required, p.schema, p.description)
        for p in operation.parameters
    ]
    if operation.body and (body := body_of(operation)):
        fields = {name: field for name, field in body.properties.items() if not field.read_only}
        if body.kind == "object" and fields and body.required <= body.properties.keys():
            found += [
                Argument(name, name, "body", name in body.required, field, field.description)
                for name, field in fields.items()
            ]
        elif operation.body.required or body.kind != "object" or body.additional or body.required:
            found.append(
                Argument("body", "", "body", operation.body.required, body, body.description)
            )
    uses = Counter(argument.key for argument in found)
    return [
        replace(a, key=f"{a.location}.{a.name}")
        if a.key and (uses[a.key] > 1 or a.key.startswith(_PLACES))
        else a
        for a in found
    ]
