"""Whether a type can be sent as a schema, at a place in a request."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from ..expr.text import QUOTED_KEY
from ..expr.types import DATES, Kind, Type
from ..spec import Schema
from ..text.diagnostics import Diagnostics, Span, UserError, error, nearest
from ..text.frozen import frozen
from .filters import Filter
from .slots import required_fields, takes_other_fields

JSON_KINDS: dict[str, tuple[Kind, ...]] = {
    "string": ("str", "bytes", "file", *DATES),
    "integer": ("int",),
    "number": ("int", "decimal"),
    "boolean": ("bool",),
    "array": ("list", "tuple"),
    "object": ("map", "record", "shape"),
}
# Fields that hold a search in any operation, such as one that deletes what it finds.
_QUERY_FIELDS = ("$filter", "cql", "filter", "jql", "kql", "q", "query", "soql", "sql", "where")
_ADVICE = {
    ("string", "int"): "write `str(...)`, or put the number in quotes",
    ("string", "decimal"): "write `str(...)`, or a text such as `'{amount:.2f}'`",
    ("integer", "decimal"): "write `int(...)` or `round(...)`",
    ("integer", "str"): "write `int(...)`",
    ("integer", "datetime"): "write `to_epoch(...)`",
    ("integer", "date"): "write `to_epoch(...)`",
    ("number", "str"): "write `decimal(...)`",
}


@frozen
class Place:
    """Where in a request a value goes."""

    name: str
    required: bool = False
    # Outside JSON everything is sent as text, so a number will do for a string.
    as_text: bool = False
    in_body: bool = True
    is_search: bool = False
    searches: Collection[str] = ()
    filters: Filter | None = None
    # That of the body, for a place in one.
    media_type: str = ""
    # A path key that stands between apostrophes, as in `/people('{login}')`.
    is_quoted_key: bool = False

    @property
    def dialect(self) -> str | None:
        if self.is_quoted_key:
            return QUOTED_KEY
        return "odata" if self.name.lower() in ("$filter", "$apply") else None

    @property
    def takes_a_query(self) -> bool:
        return self.is_search or self.name.lower() in _QUERY_FIELDS

    def member(self, key: str, required: bool = False) -> Place:
        is_search = self.is_search or key in self.searches
        return replace(self, name=key, required=required, is_search=is_search)

    @property
    def item(self) -> Place:
        return replace(self, required=False)


def field_schema(schema: Schema | None, key: str, place: Place, at: Span) -> Schema | None:
    if schema is None:
        return None
    found = schema.properties.get(key)
    if found and found.read_only:
        raise error("read-only-field", f"`{key}` is read-only: the API sets it", at, "remove it")
    if found or key in schema.required or takes_other_fields(schema):
        return found or schema.additional
    raise error(
        "unknown-field", f"`{place.name}` has no field `{key}`", at, nearest(key, schema.properties)
    )


def require_fields(schema: Schema | None, given: Collection[str], name: str, at: Span) -> None:
    if absent := [key for key in (required_fields(schema) if schema else ()) if key not in given]:
        listed = ", ".join(f"`{key}`" for key in absent)
        raise error("missing-argument", f"`{name}` needs {listed}", at, f"add {listed}")


def fit(type: Type, schema: Schema | None, place: Place, at: Span) -> None:
    """Raise unless every value of `type` can be sent here."""
    if type.written_as:
        type = replace(type.written_as, omitted=type.omitted)
    if type.fallible:
        message = f"`{place.name}` would be left out whenever an optional step fails"
        raise error("depends-on-optional", message, at, "remove `optional: true` from that step")
    if type.omitted and place.required:
        raise error(
            "maybe-none",
            f"`{place.name}` is required, but this may be None",
            at,
            "guard it with `when`, `if` or `or`",
            "An input that is left out, and a step that is skipped, are None.",
        )
    if type.null and not place.in_body:
        raise error("type-mismatch", "only a body can hold NULL", at, "use None to leave it out")
    if type.unquoted and place.takes_a_query:
        raise error(
            "unquoted-text",
            f"free text is joined into `{place.name}`, where it could change the query's meaning",
            at,
            "wrap it in `quote(...)`, or in `plain(...)` if the API takes plain text here",
        )
    if type.default_quoted and place.dialect:
        raise error(
            "unquoted-text",
            f"`{place.name}` is OData, but this was quoted elsewhere, with a backslash",
            at,
            "remove `quote`: the path has the quotation marks"
            if place.is_quoted_key
            else "write `quote(..., 'odata')` where the text is built",
        )
    if type.kind in ("none", "null", "nothing", "any", "unknown"):
        return
    faults = []
    for option in (schema.variants or (schema,)) if schema else (None,):
        try:
            return _fit_one(
                type, option if option and option.kind != "any" else None, schema, place, at
            )
        except UserError as fault:
            faults.append((not option or type.kind not in JSON_KINDS.get(option.kind, ()), fault))
    raise min(faults, key=lambda found: found[0])[1]


def _fit_one(
    type: Type, schema: Schema | None, whole: Schema | None, place: Place, at: Span
) -> None:
    if schema and whole:
        printed = (
            place.as_text and schema.kind == "string" and type.kind in ("int", "decimal", "bool")
        )
        if type.kind not in JSON_KINDS[schema.kind] and not printed:
            in_list = (
                "put it in a list: `[...]`" if schema.kind == "array" else f"give {wanted(whole)}"
            )
            fix = _ADVICE.get((schema.kind, type.kind), in_list)
            raise error(
                "type-mismatch", f"`{place.name}` takes {wanted(whole)}, not {type}", at, fix
            )
        if {type.kind, schema.format} in ({"date", "date-time"}, {"datetime", "date"}):
            message = f"`{place.name}` takes a {schema.format}, not {type}"
            raise error("date-and-datetime", message, at, "write `date(...)` or `datetime(...)`")
        _fit_enum(type, whole, place, at)
    if type.kind in ("list", "tuple"):
        for item in type.args:
            fit(item, schema and schema.items, place.item, at)
    elif type.kind == "map":
        fit(type.item, schema and schema.additional, place.item, at)
    elif type.shape:
        for key, member in type.shape.fields.items():
            inner = place.member(key, bool(schema and key in schema.required))
            fit(
                member.type,
                field_schema(schema, key, place, member.span or at),
                inner,
                member.span or at,
            )
        require_fields(schema, type.shape.fields, place.name, at)


def _fit_enum(type: Type, schema: Schema, place: Place, at: Span) -> None:
    options = [o for o in schema.variants or (schema,) if o.kind not in ("object", "array")]
    if not type.values or not options or not all(option.enum for option in options):
        return
    allowed: list[Any] = [value for option in options for value in option.enum or ()]
    spelt = [str(value).lower() if isinstance(value, bool) else str(value) for value in allowed]
    stray = [
        v
        for v in type.values
        if v not in allowed and (str(v).lower() if isinstance(v, bool) else str(v)) not in spelt
    ]
    if stray and (not type.open or len(stray) == len(type.values)):
        message = f"`{stray[0]}` is not a value of `{place.name}`"
        raise error("unknown-value", message, at, nearest(str(stray[0]), spelt))


def wanted(schema: Schema) -> str:
    words = {"string": "a text", "integer": "an integer", "number": "a number", "array": "a list"}
    words |= {"boolean": "true or false", "object": "an object", "any": "any value"}
    return " or ".join(dict.fromkeys(words[option.kind] for option in schema.variants or (schema,)))


def warn_of_base64(
    type: Type, schema: Schema | None, place: Place, at: Span, diagnostics: Diagnostics
) -> None:
    """A URL-encoded form cannot carry a file, and the API may store the base64 as its content."""
    is_form = place.media_type.lower().startswith("application/x-www-form-urlencoded")
    has_bytes = any(inner.kind in ("bytes", "file") for inner in type.walk())
    if is_form and has_bytes and not (schema and schema.format in ("byte", "base64")):
        diagnostics.warn(
            "bytes-as-text",
            f"`{place.name}` is sent as base64 text, since a URL-encoded form holds no files",
            at,
            "use `content_type: multipart/form-data` if the operation takes it",
            "If the API does want base64 here, give the field `format: byte` in an overlay.",
        )
