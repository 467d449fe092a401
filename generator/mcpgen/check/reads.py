"""What an action reads, over its own code and that of the flows and endpoints that it uses."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable

from .. import ir
from ..expr.reads import Read, read_at
from ..expr.types import FLOWS, RecordField, RecordType, Type
from ..ir.walk import code_in, insides
from ..text.frozen import frozen


@frozen
class Reading:
    passed_on: dict[RecordField, RecordType]
    may_warn: bool
    settings: tuple[str, ...]


def reading_of(
    own: object, flows: Collection[ir.Flow], endpoints: Iterable[ir.Endpoint], settings: Type
) -> Reading:
    """`own` is the action's IR. Declares each attribute by which its tool's file reads a field."""
    private = [insides(flow) for flow in flows if flow.module != FLOWS]
    shared = [insides(flow) for flow in flows if flow.module == FLOWS]
    in_file = list(code_in(own, private))
    everything = [*in_file, *code_in(shared, [insides(endpoint) for endpoint in endpoints])]
    reads = _reads(everything)
    worked_with = {read.field for read in reads if read.mode != "passed"}
    passed_on = {read.field: read.record for read in reads if read.field not in worked_with}
    for read in _reads(in_file):
        read.field.spellings.add(read.spelling(passed_on))
    may_warn = any(read.field.required and read.mode in ("guarded", "passed") for read in reads)
    return Reading(passed_on, may_warn, _settings_read(everything, settings))


def declare_shared_reads(*pieces: object) -> None:
    """For code that stands outside the tools' files."""
    for read in _reads(code_in(*pieces)):
        read.field.spellings.add(read.spelling())


def _reads(code: Iterable[ast.AST]) -> list[Read]:
    return [read for node in code if isinstance(node, ast.Attribute) and (read := read_at(node))]


def _settings_read(code: list[ast.AST], settings: Type) -> tuple[str, ...]:
    attributes = {
        node.attr
        for node in code
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "settings"
    }
    fields = settings.record.fields.values() if settings.record else ()
    return tuple(sorted(field.key for field in fields if field.attribute in attributes))
