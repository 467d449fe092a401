"""The types of expressions, and what is known about their absence."""

from __future__ import annotations

import ast
import string
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

from ..text.diagnostics import Span
from ..text.frozen import frozen
from .names import Names

Kind = Literal[
    "str", "int", "decimal", "bool", "date", "datetime", "duration", "bytes", "file", "any",
    "list", "map", "tuple", "record", "shape",
    # The literals None and NULL, the items of [], and what is left after an error.
    "none", "null", "nothing", "unknown",
]  # fmt: skip

# Attributes and positions, with None for every item of a list or a map.
Path = tuple[str | int | None, ...]

_SEPARATORS = str.maketrans("", "", string.punctuation + " ")
# The module of the flows that tools share.
FLOWS = "flows"

NUMBERS: tuple[Kind, ...] = ("decimal", "int")
DATES: tuple[Kind, ...] = ("datetime", "date")
PRINTABLE: tuple[Kind, ...] = ("str", *NUMBERS, "bool", *DATES, "duration")
ORDERED: tuple[Kind, ...] = (*NUMBERS, "str", *DATES, "duration", "bool", "tuple")


@frozen
class Type:
    kind: Kind
    # A list's item, a map's key and value, or a tuple's members.
    args: tuple[Type, ...] = ()
    record: RecordType | None = None
    shape: ShapeType | None = None
    # The values it can have. A reply's enum is open: the API may add to it.
    values: tuple[Any, ...] | None = None
    open: bool = False
    # It may be None by design.
    omitted: bool = False
    # It may be None from a reply; this names the field.
    missing: str | None = None
    # It may be NULL.
    null: bool = False
    # It may be None because an optional step failed.
    fallible: bool = False
    # Text that may hold anything, and text that has such text joined into it.
    free: bool = False
    unquoted: bool = False
    # Text that holds a `quote(...)` with no dialect, which OData would misread.
    default_quoted: bool = False
    # Text that its schema says is a number or a time, and is read as one where one is needed.
    spells: Kind | None = None
    # A list item whose schema allows null: a null there is data, not a missing value.
    nullable: bool = False
    # A list that is written out, with items that may all be None by design.
    may_vanish: bool = False
    # A field that holds a list or one item in its place is decoded as it is, then read as this.
    listed: Type | None = None
    # A step that is only sent is plain dicts and lists. This is the type that it was written as.
    written_as: Type | None = None
    # An object that the reply may leave out. It is then a false record, whose fields are absent.
    hollow: bool = False
    # An object inside a record, so that no check of the whole reply has looked at its list.
    nested: bool = False
    # It is masked wherever it would be shown or kept.
    secret: bool = False
    # The items of a paged call, which know the upstream's total.
    counted: bool = False

    @property
    def optional(self) -> bool:
        return self.omitted or self.missing is not None

    @property
    def present(self) -> Type:
        return replace(self, omitted=False, missing=None, fallible=False, nullable=False)

    @property
    def item(self) -> Type:
        return self.args[-1]

    def paths(self, path: Path = ()) -> Iterator[tuple[Path, Type]]:
        """This type and those inside it, each with its place. Records are not entered."""
        yield path, self
        for member in self.shape.fields.values() if self.shape else ():
            yield from member.type.paths((*path, member.attribute))
        if self.kind == "tuple":
            for position, inner in enumerate(self.args):
                yield from inner.paths((*path, position))
        elif self.args:
            yield from self.item.paths((*path, None))

    def walk(self) -> Iterator[Type]:
        return (inner for _, inner in self.paths())

    def __str__(self) -> str:
        if self.record:
            return self.record.name
        if self.kind in ("list", "map") and self.item.kind != "nothing":
            return f"a {self.kind} of {self.item.plural}"
        return KIND_WORDS[self.kind][0]

    @property
    def plural(self) -> str:
        return f"{self.record.name} objects" if self.record else KIND_WORDS[self.kind][1]


KIND_WORDS: dict[Kind, tuple[str, str]] = {
    "str": ("a text", "texts"),
    "int": ("an integer", "integers"),
    "decimal": ("a decimal", "decimals"),
    "bool": ("true or false", "booleans"),
    "date": ("a date", "dates"),
    "datetime": ("a date-time", "date-times"),
    "duration": ("a duration", "durations"),
    "bytes": ("bytes", "bytes"),
    "file": ("a file", "files"),
    "any": ("a value with no schema", "values with no schema"),
    "list": ("a list", "lists"),
    "map": ("a map", "maps"),
    "tuple": ("a tuple", "tuples"),
    "record": ("an object", "objects"),
    "shape": ("an object", "objects"),
    "none": ("None", "None"),
    "null": ("NULL", "NULL"),
    "nothing": ("nothing", "nothing"),
    "unknown": ("unknown", "unknown values"),
}

STR, INT, DECIMAL, BOOL = Type("str"), Type("int"), Type("decimal"), Type("bool")
DATE, DATETIME, DURATION = Type("date"), Type("datetime"), Type("duration")
ANY, NOTHING, UNKNOWN = Type("any", free=True), Type("nothing"), Type("unknown")
FREE_TEXT = Type("str", free=True)
NONE = Type("none", omitted=True)


def list_of(item: Type) -> Type:
    return Type("list", (item,))


def map_of(value: Type, key: Type = FREE_TEXT) -> Type:
    return Type("map", (key, value))


def untyped(label: str) -> Type:
    return replace(ANY, missing=label)


class SchemaView(Protocol):
    """What types are read from: a schema in a spec, or one written in actions.yaml."""

    @property
    def identity(self) -> Hashable: ...
    @property
    def name(self) -> str | None: ...
    @property
    def pointer(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def format(self) -> str | None: ...
    @property
    def enum(self) -> tuple[Any, ...] | None: ...
    @property
    def nullable(self) -> bool: ...
    @property
    def write_only(self) -> bool: ...
    @property
    def has_default(self) -> bool: ...
    @property
    def properties(self) -> Mapping[str, SchemaView]: ...
    @property
    def required(self) -> frozenset[str]: ...
    @property
    def items(self) -> SchemaView: ...
    @property
    def variants(self) -> tuple[SchemaView, ...]: ...
    @property
    def additional(self) -> SchemaView | None: ...


class TypeTable(Protocol):
    def field_type(self, record: RecordType, key: str) -> Type: ...


@dataclass(eq=False)
class RecordField:
    key: str
    attribute: str
    type: Type
    # As the spec says.
    required: bool = False
    nullable: bool = False
    # The attributes by which generated code reads it. See `reads.py`.
    spellings: set[str] = field(default_factory=set)


@dataclass(eq=False, repr=False)
class RecordType:
    """An object from outside. It gains a field when an expression first reads it."""

    name: str
    module: str
    schema: SchemaView
    table: TypeTable
    # An API's records are written as `shop.Order`; the others are imported by name.
    of_api: bool
    origin: str = ""
    # The API sends either the object or only its id.
    expandable: bool = False
    whole: bool = False
    fields: dict[str, RecordField] = field(default_factory=dict)
    attributes: Names = field(default_factory=Names.for_attributes)
    _spelt: dict[str, str] = field(default_factory=dict)

    def field(self, key: str) -> RecordField:
        if key not in self.fields:
            found = self.table.field_type(self, key)
            declared = self.schema.properties.get(key) if self.of_api else None
            self.fields[key] = RecordField(
                key,
                self._attribute(key),
                found,
                required=declared is not None and key in self.schema.required,
                nullable=declared is not None and declared.nullable,
            )
        return self.fields[key]

    def _attribute(self, key: str) -> str:
        """Keys that would be spelt alike are named in the schema's order, not in that of use."""
        alike = [other for other in self.schema.properties if _letters(other) == _letters(key)]
        for other in sorted(alike, key=lambda other: not other.islower()):
            if other not in self._spelt:
                self._spelt[other] = self.attributes.variable(other)
        return self._spelt.get(key) or self.attributes.variable(key)


def _letters(key: str) -> str:
    return key.lower().translate(_SEPARATORS)


@dataclass
class ShapeField:
    attribute: str
    type: Type
    span: Span | None = None


@dataclass(eq=False, repr=False)
class ShapeType:
    """An object that an action builds."""

    name: str
    module: str
    fields: dict[str, ShapeField] = field(default_factory=dict)
    # The code that builds it, while it can still be merged with a sibling.
    builders: list[ast.Call] = field(default_factory=list)


def mark_builder(code: ast.Call, shape: ShapeType) -> None:
    vars(code)["shape"] = shape


def built_by(code: ast.AST) -> ShapeType | None:
    """The class of the object that `code` builds, which a mix with other types would hide."""
    found: ShapeType | None = vars(code).get("shape")
    return found


def keep_whole(kept: Type) -> None:
    """A value that is sent, returned or compared whole keeps all of its fields."""
    for inner in kept.walk():
        if inner.record:
            inner.record.whole = True
