"""Class definitions: records from outside, the shapes that actions build, and inputs."""

from __future__ import annotations

import re
from collections.abc import Iterable

from .. import ir
from ..expr.types import RecordField, RecordType, ShapeType, Type
from .code import Lines, annotation, call, suite
from .literals import keywords, literal


def _annotated(type: str, marks: list[str]) -> str:
    return f"Annotated[{type}, {', '.join(marks)}]" if marks else type


def _field_annotation(type: Type, own_module: str = "") -> str:
    """The runtime reads `| None` as "may be absent", so `Any` needs it too."""
    return annotation(type, own_module) + " | None" * (type.kind == "any" and type.optional)


def _key(key: str, attribute: str) -> list[str]:
    is_evident = key == attribute and not key.endswith("_or_none")
    return [] if is_evident else [call("Key", literal(key))]


def _record_field(field: RecordField, own_module: str) -> Lines:
    key = _key(field.key, field.attribute)
    loose = _annotated(_field_annotation(field.type, own_module), key)
    if not field.strict:
        return [f"{field.attribute}: {loose}"]
    lines = [f"{field.attribute}: {_annotated(annotation(field.type.present, own_module), key)}"]
    return lines + [f"{field.attribute}_or_none: {loose}"] * bool(field.tolerant_reads)


def record_class(record: RecordType) -> Lines:
    own_module = record.module if record.of_api else ""
    fields = [line for field in record.fields.values() for line in _record_field(field, own_module)]
    whole = ", whole=True" if record.whole and record.of_api else ""
    return suite(f"class {record.name}(Record{whole})", fields or ["pass"])


def shape_class(shape: ShapeType) -> Lines:
    fields = []
    for key, field in shape.fields.items():
        type = _field_annotation(field.type)
        renamed = "" if key == field.attribute else f" = field(name={literal(key)})"
        fields.append(f"{field.attribute}: {type}{renamed}")
    return suite(f"class {shape.name}(Shape, kw_only=True)", fields or ["pass"])


def used_classes(classes: Iterable[ShapeType | RecordType], code: Iterable[Lines]) -> list[Lines]:
    """Those that `code` mentions, each after those that it mentions in turn."""
    unused = {declared.name: declared for declared in classes}
    found: list[Lines] = []

    def define_mentioned(lines: Lines) -> None:
        for word in re.findall(r"(?<![\w.])[A-Z]\w*", "\n".join(lines)):
            if declared := unused.pop(word, None):
                own = (
                    shape_class(declared)
                    if isinstance(declared, ShapeType)
                    else record_class(declared)
                )
                define_mentioned(own)
                found.append(own)

    for lines in code:
        define_mentioned(lines)
    return found


def schema_annotation(field: ir.Input, *marks: str) -> str:
    schema = call("Schema", *keywords(field.schema, keep_empty=True))
    return _annotated(_field_annotation(field.type), [*marks, schema])


def input_class(header: str, fields: Iterable[tuple[ir.Input, list[str]]]) -> Lines:
    lines = []
    for field, marks in fields:
        marks = [*marks, *_key(field.name, field.attribute)]
        shared = field.alias and _annotated(field.alias + " | None" * field.type.omitted, marks)
        lines.append(f"{field.attribute}: {shared or schema_annotation(field, *marks)}")
    return suite(f"class {header}", lines or ["pass"])
