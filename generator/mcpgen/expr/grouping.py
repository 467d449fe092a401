"""`group` and `merge`."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce

from . import build
from .absence import Expr, Need, complete, derived, present, repeatable, settled
from .access import as_map
from .collections import iterated, seal
from .lower import lower
from .payloads import may_empty, payload
from .signatures import Use, function
from .spelling import told_apart
from .syntax import fault, source_of
from .types import NOTHING, Type, keep_whole, list_of, map_of
from .unify import loosely


@function("group(list, key=)")
def _group(use: Use) -> Expr:
    if "key" not in use.arguments:
        message = "`group` needs a `key`"
        raise fault("bad-arguments", message, use.node, "add `key=lambda x: x.a`")
    items = use.items(max(use.need, Need.VALUE) if use.scope.acting else None)
    item = seal(items.type.item)
    scope, variable, body = use.key_function(item)
    key = settled(lower(body, scope, Need.EVERYTHING if use.scope.acting else Need.NOTHING))
    keep_whole(seal(key.type))
    key_of = build.function(variable.id, key.code)
    code = build.call("grouped", iterated(items.code), key=key_of, **told_apart(key.type))
    return derived(code, list_of(Type("tuple", (key.type, list_of(item)))), items)


@function("merge(map, ...)")
def _merge(use: Use) -> Expr:
    nodes = use.node.args or [use.arguments["map"]]
    # A None from a reply must not pass for "nothing to merge".
    values = [lower(node, use.scope, Need.EVERYTHING) for node in nodes]
    tables = [as_map(present(v, node), node) for v, node in zip(values, nodes, strict=True)]
    keys = reduce(loosely, (table.type.args[0] for table in tables), NOTHING)
    item = reduce(lambda a, b: loosely(a, b, top=False), (t.type.item for t in tables), NOTHING)
    codes = []
    for value, table, node in zip(values, tables, nodes, strict=True):
        if value.type.shape and item.kind == "any":
            # The merged map forgets the types within, so their gaps are closed here.
            part = payload(settled(value), source_of(node), use.scope.names, keep_empty=True)
            whole = build.call("fields_of", part.finished, build.constant(source_of(node)))
            table = Expr(whole, table.type)
        elif value.type.shape or (value.type.record and use.scope.acting):
            table = as_map(present(complete(value, source_of(node)), node), node)
        is_input = bool(value.type.record and not value.type.record.of_api)
        if (table.type.item.omitted or is_input) and not table.type.item.nullable:
            table = derived(build.call("given_only", table.code), table.type, table)
        code = settled(table).code
        codes.append(build.any_of([code, build.constant(None)]) if may_empty(value.type) else code)
    code = build.call("merged", *codes)
    type = map_of(replace(item, omitted=False), replace(keys, values=None))
    if not all(value.omitted or may_empty(value.type) for value in values):
        return Expr(code, type)
    # With nothing given, an empty map could clear a field.
    is_given = build.any_of(build.is_present(repeatable(part, use.node)) for part in codes)
    return Expr(
        build.conditional(is_given, code, build.constant(None)), replace(type, omitted=True)
    )
