"""An API's module: its settings, the records in use, and a function for each operation in use."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import replace

from .. import ir
from ..expr import build
from ..expr.names import Names
from ..expr.types import Type
from ..ir.calls import Described
from ..runtime.core.media import essence
from ..spec import Parameter, is_json
from ..text.words import snake
from .auth import credential_code
from .classes import record_class
from .code import Lines, annotation, call, case_keywords, number, suite
from .literals import keywords, literal, source
from .paging import paged
from .uses import define, ref

_KEYWORDS = {"path": "path", "query": "query", "header": "headers", "cookie": "cookies"}


def api_definitions(api: ir.Api, actions: Sequence[ir.Action]) -> list[Lines]:
    records = [record_class(record) for record in api.records]
    constants = _described_constants(api)
    described = [[f"{name} = {source(_described(reply))}"] for reply, name in constants.items()]
    return [_api_constant(api), *records, *described, *_api_functions(api, actions).values()]


def _described_constants(api: ir.Api) -> dict[Described, str]:
    """One constant for each distinct description of a reply."""
    names, constants = Names(), dict[Described, str]()
    for endpoint in api.endpoints:
        if (
            endpoint.described
            and endpoint.described not in constants
            and not endpoint.is_alternative
        ):
            record = next((inner.record for inner in endpoint.reply.walk() if inner.record), None)
            stem = snake(record.name if record else endpoint.function).removesuffix("_reply")
            suffix = "fields" if endpoint.described.fields else "list_fields"
            constants[endpoint.described] = names.fresh(f"{stem}_{suffix}".upper())
    return constants


def _field_names(keys: Sequence[str]) -> ast.expr:
    are_words = all(key.split() == [key] for key in keys)
    return build.constant(" ".join(keys) if are_words else list(keys))


def _used_by(endpoint: ir.Endpoint, actions: Sequence[ir.Action]) -> dict[str, ast.expr]:
    """The reply's fields that each action reads. Its class has those of all the actions."""
    record, found = endpoint.reply.record, {}
    for action in actions if record and not endpoint.paging else ():
        keys = [field.key for owner, field in action.fields_read if owner is record]
        if keys and endpoint in (*action.reads, *action.writes):
            found[action.tools[0]] = _field_names(keys)
    return found


def _described(reply: Described) -> ast.expr:
    flags = {key: build.constant(True) for key, value in vars(reply).items() if value is True}
    fields = [] if reply.fields is None else [_field_names(reply.fields)]
    items = {} if reply.items is None else {"items": _field_names(reply.items)}
    if reply.within:
        items["within"] = build.mapping({key: _described(inner) for key, inner in reply.within})
    if reply.required:
        items["required"] = build.constant(reply.required)
    return build.call("Described", *fields, **items, **flags)


def _api_constant(api: ir.Api) -> Lines:
    options = keywords({"base_url": api.base_url})
    if api.auth:
        options.append(f"auth=[{', '.join(map(credential_code, api.auth))}]")
    for key, code in (("failed_when", api.failed_when), ("error_message", api.error_message)):
        options += [f"{key}={source(code)}"] if code else []
    if api.errors:
        wordings = (build.call("Wording", **case_keywords(case)) for case in api.errors)
        options.append(f"errors={source(build.sequence(wordings))}")
    options += keywords({"idempotency_header": api.idempotency_header})
    options += [f"timeout={source(number(api.timeout))}"] if api.timeout else []
    options += keywords({"concurrency": api.concurrency})
    return [f"API = {call('Api', literal(api.name), *options, spread=True)}"]


def _api_functions(api: ir.Api, actions: Sequence[ir.Action]) -> dict[ir.Endpoint, Lines]:
    calls: dict[ir.Endpoint, list[ir.Call]] = {}
    for made in api.calls:
        if not made.endpoint.is_alternative:
            calls.setdefault(made.endpoint, []).append(made)
    constants, functions = _described_constants(api), {}
    for endpoint, all_made in calls.items():
        on_reply: dict[str, ast.expr] = {}
        if endpoint.described:
            on_reply["described"] = build.name(constants[endpoint.described])
        if used_by := _used_by(endpoint, actions):
            on_reply["used_by"] = build.mapping(used_by)
        functions[endpoint] = _function(endpoint, all_made, on_reply)
    return functions


def _accepted(type: Type) -> list[str]:
    """The annotations that admit a value of `type`, without the classes of other modules."""
    if type.kind in ("any", "nothing"):
        return ["object"]
    members = [_union(_accepted(member)) for member in type.args]
    if type.kind in ("record", "shape"):
        found = ref("Record" if type.kind == "record" else "Shape")
    elif type.kind in ("list", "tuple"):
        found = f"{ref('Sequence')}[{members[0] if type.kind == 'list' else 'object'}]"
    elif type.kind == "map":
        found = f"{ref('Mapping')}[{'str' if members[0] == 'str' else ref('Any')}, {members[1]}]"
    else:
        found = annotation(replace(type.present, null=False))
    return [found, *([ref("Null")] if type.null else []), *["None"] * type.optional]


def _union(members: list[str]) -> str:
    ordered = sorted(dict.fromkeys(members), key=lambda member: member == "None")
    return "object" if "object" in members else " | ".join(ordered)


def _function(endpoint: ir.Endpoint, calls: list[ir.Call], on_reply: dict[str, ast.expr]) -> Lines:
    given: dict[ir.Slot, list[ir.Argument]] = {}
    for made in calls:
        for argument in made.arguments:
            given.setdefault(argument.slot, []).append(argument)
    parameters, sent, optional = [], dict(endpoint.defaults), set[ir.Slot]()
    for slot, arguments in given.items():
        name, is_always_given = define(arguments[0].name), len(arguments) == len(calls)
        accepted = [member for argument in arguments for member in _accepted(argument.type)]
        accepted += [] if is_always_given else ["None"]
        parameters.append(f"{name}: {_union(accepted)}{'' if is_always_given else ' = None'}")
        sent[slot] = build.name(name)
        if not is_always_given or any(argument.type.omitted for argument in arguments):
            optional.add(slot)
            if slot in endpoint.defaults:
                sent[slot] = build.conditional(
                    build.is_present(build.name(name)), sent[slot], endpoint.defaults[slot]
                )
    optional |= {
        slot for slot, code in endpoint.defaults.items() if not isinstance(code, ast.Constant)
    }
    own, paging = endpoint.module, endpoint.paging
    request = source(_request(endpoint, sent, optional, on_reply), own)
    if paging:
        declared = f": {ref('Call')}[{ref('Any')}]" if endpoint.reply.kind == "any" else ""
        body = [f"call{declared} = {request}", f"return {source(paged(paging), own)}"]
        returns = f"{ref('Pages')}[{annotation(endpoint.result.item, own)}]"
    else:
        body, returns = [f"return {request}"], f"{ref('Call')}[{annotation(endpoint.result, own)}]"
    leading = [f"ctx: {ref('Context')}", *([f"api: {ref('Api')}"] if endpoint.takes_api else [])]
    signature = call(endpoint.function, *leading, *(["*", *parameters] if parameters else []))
    return suite(f"def {signature} -> {returns}", body)


def _request(
    endpoint: ir.Endpoint,
    sent: dict[ir.Slot, ast.expr],
    optional: set[ir.Slot],
    on_reply: dict[str, ast.expr],
) -> ast.expr:
    operation, reply = endpoint.operation, endpoint.operation.reply
    options: dict[str, ast.expr] = {}
    for location, keyword in _KEYWORDS.items():
        values = {
            parameter.name: _styled(parameter, sent[slot])
            for slot, parameter in endpoint.parameters.items()
            if slot.location == location and slot in sent
        }
        undeclared = (s for s in sent if s.location == location and s not in endpoint.parameters)
        values |= {slot.key or "": sent[slot] for slot in sorted(undeclared, key=str)}
        options |= {keyword: build.mapping(values)} if values else {}
    if endpoint.media_type:
        options["body"] = _body(endpoint, sent, optional)
    accept = None
    if reply.kind in ("text", "file"):
        accept = ", ".join(reply.media_types) or ("text/*" if reply.kind == "text" else None)
    elif reply.media_types and reply.media_types[0] != "application/json":
        accept = reply.media_types[0]
    plain = {
        "accept": accept,
        "unwrap": list(endpoint.unwrap),
        "base_url": endpoint.base_url,
        "chosen": endpoint.takes_api and not endpoint.is_read,
        "public": operation.security == () or None,
        "idempotency_field": endpoint.idempotency and str(endpoint.idempotency),
    }
    options |= {key: build.constant(value) for key, value in plain.items() if value}
    options |= on_reply
    kind = (
        build.name("object")
        if endpoint.reply.kind == "any"
        else build.annotation(endpoint.reply.present)
    )
    fixed = map(build.constant, (operation.id, operation.method, operation.path))
    api = "api" if endpoint.takes_api else "API"
    return build.call(build.attribute(api, "call"), build.name("ctx"), *fixed, kind, **options)


def _styled(parameter: Parameter, value: ast.expr) -> ast.expr:
    usual = ("form", True) if parameter.location in ("query", "cookie") else ("simple", False)
    is_scalar = (
        parameter.schema.kind not in ("array", "object", "any") and not parameter.schema.variants
    )
    is_usual = (parameter.style, parameter.explode) == usual
    is_usual |= is_scalar and parameter.style not in ("label", "matrix")
    if parameter.media_type:
        return build.call("Styled", value, media_type=build.constant(parameter.media_type))
    if parameter.is_quoted:
        return build.call("Styled", value, style=build.constant("quoted"))
    if parameter.spans_segments and is_usual and parameter.schema.kind not in ("array", "object"):
        pattern = parameter.segments_pattern
        checked = {"pattern": build.constant(pattern)} if pattern else {}
        return build.call("Styled", value, style=build.constant("segments"), **checked)
    if is_usual and not parameter.allow_reserved:
        return value
    options = {"style": parameter.style, "explode": parameter.explode}
    options |= {"allow_reserved": True} if parameter.allow_reserved else {}
    return build.call("Styled", value, **{key: build.constant(v) for key, v in options.items()})


def _body(endpoint: ir.Endpoint, sent: dict[ir.Slot, ast.expr], optional: set[ir.Slot]) -> ast.expr:
    assert endpoint.operation.body
    assert endpoint.media_type
    media_type, whole = endpoint.media_type, sent.get(ir.Slot("body", None))
    given = {s.key: code for s, code in sent.items() if s.location == "body" and s.key is not None}
    # In the spec's order, so that the bytes do not depend on which action came first.
    declared = endpoint.operation.body.content[media_type].schema.properties
    fields = {key: given[key] for key in (*declared, *sorted(given)) if key in given}
    value: ast.expr = build.mapping(fields)
    if any(ir.Slot("body", key) in optional for key in fields):
        value = build.call("given_only", value)
    if whole:
        value = build.call("with_fields", whole, value) if fields else whole
    options: dict[str, ast.expr] = {}
    kind = "Json" if is_json(media_type) else "Raw"
    if media_type.lower().startswith(("application/x-www-form-urlencoded", "multipart/")):
        kind = "Multipart" if media_type.lower().startswith("multipart/") else "Form"
        encodings = {
            key: build.call("Encoding", **{k: build.constant(v) for k, v in stated.items()})
            for key, encoding in endpoint.operation.body.content[media_type].encoding.items()
            if (whole or key in fields)
            and (stated := {k: v for k, v in vars(encoding).items() if v is not None})
        }
        options |= {"encoding": build.mapping(encodings)} if encodings else {}
        if kind == "Multipart" and essence(media_type) != "multipart/form-data":
            options["media_type"] = build.constant(media_type)
    elif media_type != "application/json":
        options["media_type"] = build.constant(media_type)
    if endpoint.variants:
        options["variants"] = build.sequence(map(_variant, endpoint.variants))
    return build.call(kind, value, **options)


def _variant(variant: ir.Variant) -> ast.expr:
    stated = {
        "required": list(variant.required),
        "fixed": {k: list(v) for k, v in variant.fixed.items()},
    }
    return build.call("Variant", **{key: build.constant(v) for key, v in stated.items() if v})
