"""Checks a scenario's `given` and `sends` against the specs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from .. import ir
from ..check.slots import Targets, media_type_of
from ..ir.requests import Line
from ..spec import Operation
from ..spec.paging import only_list
from ..text import nodes
from ..text.diagnostics import UserError, error, nearest
from ..text.frozen import frozen
from .harness import Write
from .harness.operations import with_value
from .replies import listing_of
from .stage import endpoints_of, operation_names
from .stated import Reader, text_of
from .views import ANYTHING, View

_HEADER_NAME = re.compile(r"[A-Za-z0-9_.-]+")


@frozen
class _Target:
    name: str
    operation: Operation
    # None where no action calls it.
    endpoint: ir.Endpoint | None

    @property
    def arguments(self) -> Targets:
        chosen = self.endpoint.media_type if self.endpoint else None
        return Targets(self.operation, chosen or media_type_of(self.operation, None))


class Upstream:
    def __init__(self, program: ir.Program, reader: Reader) -> None:
        self._apis = {api.name: (api, endpoints_of(api)) for api in program.apis}
        self._names = operation_names(program)
        self._reader = reader
        self._matcher = replace(reader, matching=True)
        self._diagnostics = reader.diagnostics

    def given(self, word: nodes.Word, node: nodes.Node) -> Iterator[Line]:
        """A reply that no action asks for is checked too, since another design may."""
        target = self._target(word)
        cases: list[Mapping[str, nodes.Node]] = [{"body": node}]
        if isinstance(node, nodes.Mapping) and list(node.entries) == ["replies"]:
            (replies,) = node.entries.values()
            if not isinstance(replies, nodes.Sequence):
                raise error(
                    "scenario-syntax",
                    "`replies` must be a list",
                    replies.span,
                    "start each reply with `- `",
                )
            cases = [
                _keys(item, "with", "after", "status", "headers", "body") for item in replies.items
            ]
        for case in cases:
            line = self._reply(target, case)
            if target.endpoint:
                yield line

    def sent(self, node: nodes.Node, *, must_be_possible: bool) -> Write:
        keys = _keys(node, "call", "with", "body")
        if "call" not in keys:
            raise error(
                "scenario-syntax", "a write needs `call`", node.span, "add `call: OPERATION`"
            )
        target = self._write(keys["call"], must_be_possible)
        arguments = self._arguments(target, keys.get("with"))
        if "body" in keys:
            media = target.arguments.media
            body = self._matcher.value(
                keys["body"], media.schema if media else ANYTHING, "the body"
            )
            arguments |= (
                {f"body.{k}": v for k, v in body.items()}
                if isinstance(body, dict)
                else {"body": body}
            )
        return Write(target.name, arguments)

    def _reply(self, target: _Target, case: Mapping[str, nodes.Node]) -> Line:
        options: dict[str, Any] = {}
        if when := self._arguments(target, case.get("with")):
            options["when"] = when
        if "after" in case:
            options["after"] = self._write(case["after"], False).name
        status = nodes.plain(case["status"]) if "status" in case else 200
        if not isinstance(status, int) or not (200 <= status < 300 or 400 <= status < 600):
            raise error(
                "scenario-syntax",
                "`status` must be a success or an error",
                case["status"].span,
                "write a number such as 201 or 404",
            )
        if status != 200:
            options["status"] = status
        if "headers" in case:
            options["headers"] = dict(_headers(case["headers"]))
        if "body" not in case:
            return Line("given", (target.name,), options)
        body = self._body(target, case["body"]) if status < 300 else nodes.plain(case["body"])
        return Line("given", (target.name, body), options)

    def _body(self, target: _Target, node: nodes.Node) -> Any:
        reply, name = target.operation.reply, f"the reply of {target.operation.id}"
        if reply.kind == "none":
            # Many specs say nothing of a reply that does have a body.
            return self._reader.value(node, ANYTHING, name) or None
        if reply.kind != "json":
            return text_of(node)
        listing = listing_of(target.endpoint) if target.endpoint else None
        path = listing.items if listing else list(only_list(reply.schema) or ())
        if not isinstance(node, nodes.Sequence) or not path:
            return self._reader.value(node, reply.schema, name)
        schema: View = reply.schema
        for key in path:
            schema = schema.properties.get(key, ANYTHING)
        items = self._reader.value(node, schema, name)
        return items if listing else with_value(None, path, items)

    def _arguments(self, target: _Target, node: nodes.Node | None) -> dict[str, Any]:
        targets, arguments = target.arguments, {}
        for key, value in _entries(node).items() if node else ():
            with self._diagnostics.recovering():
                found = targets.find(key)
                arguments[str(found.slot)] = self._matcher.value(
                    value, found.schema or ANYTHING, f"`{key}`"
                )
        return arguments

    def _write(self, node: nodes.Node, must_be_possible: bool) -> _Target:
        target = self._target(nodes.Word(text_of(node), node.span))
        if target.endpoint.is_read if target.endpoint else must_be_possible:
            writes = [
                e.operation.id
                for _, used in self._apis.values()
                for e in used.values()
                if not e.is_read
            ]
            raise error(
                "scenario-write",
                f"no action writes with {target.operation.id}",
                node.span,
                nearest(target.name, writes),
            )
        return target

    def _target(self, word: nodes.Word) -> _Target:
        prefix, _, rest = word.partition(".")
        choices = [(name, str(word)) for name in self._apis] + [(prefix, rest)] * (
            prefix in self._apis
        )
        found = []
        for api_name, name in choices:
            api, used = self._apis[api_name]
            with suppress(UserError):
                operation = api.spec.operation(name)
                known_as = self._names.get((api_name, operation.id), operation.id)
                found.append(_Target(known_as, operation, used.get(operation.id)))
        found = [target for target in found if target.endpoint] or found[:1]
        if len(found) > 1:
            fix = "write " + " or ".join(f"`{target.name}`" for target in found)
            raise error("scenario-operation", f"several APIs have `{word}`", word.span, fix)
        if not found:
            ids = [info.id for api, _ in self._apis.values() for info in api.spec.index]
            raise error(
                "scenario-operation",
                f"no API has a usable operation `{word}`",
                word.span,
                nearest(word, ids),
            )
        return found[0]


def _entries(node: nodes.Node) -> dict[nodes.Word, nodes.Node]:
    if not isinstance(node, nodes.Mapping):
        raise error(
            "scenario-syntax", "this must be a mapping", node.span, "write `key: value` pairs"
        )
    return node.entries


def _keys(node: nodes.Node, *allowed: str) -> dict[str, nodes.Node]:
    for key in _entries(node):
        if key not in allowed:
            raise error("scenario-syntax", f"unknown key `{key}`", key.span, nearest(key, allowed))
    return {str(key): value for key, value in _entries(node).items()}


def _headers(node: nodes.Node) -> Iterator[tuple[str, str]]:
    for name, value in _entries(node).items():
        if not _HEADER_NAME.fullmatch(name) or not text_of(value).isprintable():
            raise error(
                "scenario-syntax",
                "this cannot be sent as a header",
                name.span,
                "write `Name: one line`",
            )
        yield str(name), text_of(value)
