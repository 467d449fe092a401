"""Reads types from schemas, making a record class for each object that is reached."""

from __future__ import annotations

import re
from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any

from ..spec import Schema, Spec
from ..spec.spellings import may_be_one_item, number_or_text, spelt_by, spelt_by_input
from ..text.frozen import frozen
from ..text.words import singular
from .class_names import ClassNames
from .names import Names, pascal
from .secrets import as_secret, is_marked
from .types import ANY, UNKNOWN, Kind, RecordType, SchemaView, Type, list_of, map_of, untyped

_SCALARS: dict[str, Kind] = {"integer": "int", "number": "decimal", "boolean": "bool"}
_FORMATS: dict[str | None, Kind] = {"date": "date", "date-time": "datetime"}
# Anchored, and made only of pieces that cannot match a quote, a space or an operator.
_HARMLESS_PATTERN = re.compile(r"\^(?:[\w+*?{},-]|\\[dw.-]|\[(?:[\w.-]|\\[dw.-])+\])*\$")
_MAX_NESTING = 8


@frozen(eq=False)
class WrittenSchema:
    """A JSON Schema from actions.yaml, seen as a spec's schemas are."""

    data: dict[str, Any]
    name: str | None = None
    pointer = ""
    nullable = False
    write_only = False
    variants = ()

    @property
    def identity(self) -> Hashable:
        return self

    @property
    def _variants(self) -> list[dict[str, Any]]:
        return [self.data, *self.data.get("anyOf", ())]

    @property
    def kind(self) -> str:
        return str(self.data.get("type", "any"))

    @property
    def format(self) -> str | None:
        return self.data.get("format")

    @property
    def enum(self) -> tuple[Any, ...] | None:
        return tuple(self.data["enum"]) if "enum" in self.data else None

    @property
    def has_default(self) -> bool:
        return "default" in self.data

    @cached_property
    def properties(self) -> dict[str, WrittenSchema]:
        merged: dict[str, dict[str, Any]] = {}
        for variant in self._variants:
            for key, schema in variant.get("properties", {}).items():
                known = merged.setdefault(key, schema)
                if known != schema:
                    same = known.get("type") == schema.get("type") != "array"
                    merged[key] = {"type": schema["type"]} if same and "type" in schema else {}
        return {key: WrittenSchema(schema) for key, schema in merged.items()}

    @property
    def required(self) -> frozenset[str]:
        each = [frozenset(variant.get("required", ())) for variant in self._variants]
        return each[0] | frozenset.intersection(*each[1:] or each)

    @cached_property
    def items(self) -> WrittenSchema:
        return WrittenSchema(self.data.get("items", {}))

    @cached_property
    def additional(self) -> WrittenSchema | None:
        schema = self.data.get("additionalProperties")
        return WrittenSchema(schema) if isinstance(schema, dict) else None


class Types:
    """The types of one API's replies or, without `of_api`, of what actions.yaml declares."""

    def __init__(
        self, module: str, names: Names, *, of_api: bool, spec: Spec | None = None
    ) -> None:
        self._class_names = spec and ClassNames(spec)
        self.module = module
        self.names = names
        self.of_api = of_api
        self.records: dict[Hashable, RecordType] = {}

    def of(self, schema: SchemaView, hint: str, depth: int = 0) -> Type:
        """The type of a value that is there. `hint` names its class if the schema has no name."""
        found = self._of(schema, hint, depth)
        return as_secret(found) if is_marked(schema) else found

    def _of(self, schema: SchemaView, hint: str, depth: int) -> Type:
        if depth > _MAX_NESTING:
            return ANY
        if schema.kind == "array":
            return list_of(self._element(schema.items, singular(hint), depth))
        if schema.kind == "object" and schema.properties:
            return Type("record", record=self._record(schema, hint))
        if schema.kind == "object":
            values = schema.additional
            # APIs often blank an entry with null, whatever their specs say.
            entry = values and self._element(values, hint, depth, may_be_null=self.of_api)
            return map_of(entry or untyped(hint))
        if schema.kind == "string":
            return self._string(schema)
        if schema.kind in _SCALARS:
            return Type(_SCALARS[schema.kind], values=schema.enum, open=self.of_api)
        if isinstance(schema, Schema) and (number := number_or_text(schema)):
            return Type(number)
        return UNKNOWN if schema.kind == "unknown" else ANY

    def field_type(self, record: RecordType, key: str) -> Type:
        schema = record.schema.properties.get(key) or record.schema.additional
        hint = pascal(key) if record.name in ("Input", "Settings") else record.name + pascal(key)
        found = self.of(schema, hint) if schema else ANY
        if isinstance(schema, Schema) and may_be_one_item(schema):
            return replace(untyped(f"{record.name}.{key}"), listed=found)
        if not self.of_api:
            filled = record.name in ("Input", "Settings") and schema and schema.has_default
            return replace(found, omitted=key not in record.schema.required and not filled)
        if found.kind in ("list", "map", "record"):
            return found
        return replace(found, missing=f"{record.name}.{key}")

    def _element(
        self, schema: SchemaView, hint: str, depth: int, may_be_null: bool = False
    ) -> Type:
        element = self.of(schema, hint, depth + 1)
        is_scalar = element.kind not in ("list", "map", "record")
        if element.kind == "any" or (is_scalar and (schema.nullable or may_be_null)):
            is_declared = schema.nullable and not may_be_null and element.kind != "any"
            return replace(element, missing=hint, nullable=is_declared)
        return element

    def _string(self, schema: SchemaView) -> Type:
        if schema.format in _FORMATS and not schema.enum:
            return Type(_FORMATS[schema.format])
        if schema.format == "binary" and not self.of_api:
            return Type("bytes")
        pattern = schema.data.get("pattern", "") if isinstance(schema, WrittenSchema) else ""
        tame = schema.enum or schema.format == "uuid" or _HARMLESS_PATTERN.fullmatch(pattern)
        if isinstance(schema, Schema):
            spells = spelt_by(schema)
        else:
            spells = None if schema.enum else spelt_by_input(schema.format, pattern)
        return Type("str", values=schema.enum, open=self.of_api, free=not tame, spells=spells)

    def _record(self, schema: SchemaView, hint: str) -> RecordType:
        if schema.identity not in self.records:
            short = self._class_name(schema, hint)
            name = self.names.fresh(short, pascal(f"{self.module} {short}"))
            self.records[schema.identity] = RecordType(
                name,
                self.module,
                schema,
                self,
                self.of_api,
                expandable=any(v.kind == "string" and not v.enum for v in schema.variants),
            )
        return self.records[schema.identity]

    def _class_name(self, schema: SchemaView, hint: str) -> str:
        if self._class_names and isinstance(schema, Schema):
            return self._class_names.name(schema)
        return pascal(schema.name or hint) or "Object"
