"""A whole spec: its index of operations, and each operation once it is asked for."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from ..runtime.core.media import is_json
from ..text.diagnostics import Span, UserError, error, nearest
from ..text.frozen import frozen
from . import access, media, parameters, swagger
from .documents import Library, Place
from .model import Operation, OperationInfo, Reply, Scopes, Security, SecurityScheme
from .schema import Schema
from .subtypes import named_schemas

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")


def load_spec(path: Path, overlays: Sequence[Path] = (), *, at: Span | None = None) -> Spec:
    """`at` is where the path was written."""
    document = Library(path).open(path, at)
    for overlay in overlays:
        from .overlays import apply_overlay

        apply_overlay(overlay, document, at)
    return Spec(document.root)


@frozen
class _Entry:
    method: str
    path: str
    path_item: Place
    place: Place
    # The path item that has the `servers`, which may be on either side of a `$ref`.
    served_by: Place
    # The path's own entry, before any `$ref` is followed.
    written: Place

    @property
    def route(self) -> str:
        return f"{self.method} {self.path}"


class Spec:
    def __init__(self, root: Place) -> None:
        self._root = root
        self._is_swagger = _is_swagger(root)
        self._operations: dict[str, Operation] = {}
        # Paths that could not be read, which matters only if an operation is missed.
        self._unread: dict[str, UserError] = {}
        # Finding near names is slow, and a `like` with dots tries the same wrong ones often.
        self._nearest = cache(self._find_nearest)
        self.title = root["info"].text("title")
        self.version = root["info"].text("version")
        self.description = root["info"].text("description")

    @cached_property
    def base_url(self) -> str | None:
        return swagger.base_url(self._root) if self._is_swagger else access.server_url(self._root)

    @cached_property
    def security(self) -> Security:
        return access.security_of(self._root) or ()

    @cached_property
    def scopes(self) -> Scopes:
        return access.scopes_of(self._root)

    @cached_property
    def stated_security(self) -> set[Security]:
        """Each different `security` that an operation has of its own."""
        found = set()
        for entry in self._entries.values():
            with suppress(UserError):  # Reported if the operation is used.
                found.add(access.security_of(entry.place) or ())
        return found

    @cached_property
    def hints_at_credentials(self) -> bool:
        """An operation declares a 401, or a path is marked as one of the few that need none."""
        with suppress(UserError):
            return any(
                entry.place["responses"].get("401") is not None
                or any(key.endswith("-unauthenticated") for key in entry.path_item.entries())
                for entry in self._entries.values()
            )
        return False

    @cached_property
    def security_schemes(self) -> Mapping[str, SecurityScheme]:
        components = self._root["components"].followed()
        schemes = (
            self._root["securityDefinitions"] if self._is_swagger else components["securitySchemes"]
        )
        entries = schemes.followed().entries()
        return {name: access.security_scheme(place.followed()) for name, place in entries.items()}

    @cached_property
    def _entries(self) -> dict[str, _Entry]:
        """By id, which is the route where `operationId` is missing or repeated."""
        entries = list(self._find_entries())
        ids = [entry.place.text("operationId") for entry in entries]
        uses = Counter(ids)
        by_id = {}
        for id, entry in zip(ids, entries, strict=True):
            by_id[id if id and uses[id] == 1 and not _route(id) else entry.route] = entry
        return by_id

    def _find_entries(self) -> Iterator[_Entry]:
        # Azure lists paths that differ only by their query under a key of its own.
        paths = self._root["x-ms-paths"].followed().entries()
        for path, written in (self._root["paths"].followed().entries() | paths).items():
            if path.startswith("x-"):
                continue
            try:
                item = written.followed()
                # Keys beside a path's `$ref` add to it.
                keys = item.entries() | (written.entries() if item is not written else {})
                methods = {key.upper(): keys[key] for key in keys if key.lower() in _METHODS}
                methods |= item["additionalOperations"].entries()
            except UserError as fault:
                self._unread[path] = fault
                continue
            holder = written if written.get("parameters") else item
            served_by = written if written.get("servers") else item
            for method, place in methods.items():
                with suppress(UserError):  # Reported if the operation is used.
                    place = place.followed()
                if re.fullmatch("[A-Za-z-]+", method):
                    yield _Entry(method.upper(), path, holder, place, served_by, written)

    @cached_property
    def _ids_by_route(self) -> dict[str, str]:
        return {entry.route: id for id, entry in self._entries.items()}

    @cached_property
    def _named_schemas(self) -> Mapping[str, Place]:
        with suppress(UserError):
            return named_schemas(self._root.document)
        return {}

    @property
    def schema_names(self) -> Sequence[str]:
        return list(self._named_schemas)

    @cached_property
    def union_names(self) -> Mapping[Hashable, str]:
        """By a union's identity, the first name under which the spec declares it."""
        names: dict[Hashable, str] = {}
        for name, place in self._named_schemas.items():
            if any(map(place.get, ("oneOf", "anyOf", "discriminator"))):
                with suppress(UserError):
                    if (schema := Schema.at(place)).variants:
                        names.setdefault(schema.identity, name)
        return names

    @property
    def ids(self) -> Sequence[str]:
        """Of every operation, in the order of the document."""
        return list(self._entries)

    @cached_property
    def index(self) -> Sequence[OperationInfo]:
        return [_info(id, entry) for id, entry in self._entries.items()]

    def operation(self, name: str, at: Span | None = None) -> Operation:
        """By id, or as `GET /path/{id}`."""
        id = str(name) if name in self._entries else self._ids_by_route.get(_route(name) or "")
        if id is None:
            raise self._unknown(name, at)
        if id not in self._operations:
            self._operations[id] = self._read(id, self._entries[id])
        return self._operations[id]

    def argument_words(self, id: str) -> list[str]:
        """Names and enum values of what an operation takes, for search. Nothing is validated."""
        entry = self._entries[id]
        named: list[tuple[str, Place]] = []
        words = []
        with suppress(UserError):
            bodies = list(media.content_of(entry.place["requestBody"].followed()).values())[:1]
            for place in parameters.declared(entry.path_item, entry.place):
                if place.get("in") == "body":
                    bodies.append(place)
                elif place.get("in") != "path":
                    named.append(
                        (place.text("name"), place["schema"] if place.get("schema") else place)
                    )
            for body in bodies:
                named += body["schema"].followed()["properties"].entries().items()
        for name, schema in named:
            values = schema.get("enum")
            words += [name, *map(str, values[:12] if isinstance(values, list) else ())]
        return words

    def reply_words(self, id: str) -> list[str]:
        """Names of the fields of a reply, or of its items, for search. Nothing is validated."""
        operation = self._entries[id].place
        with suppress(UserError):
            response = operation["responses"]["200"].followed()
            for schema in self._content(operation, response).values():
                schema = schema.followed()
                schema = schema["items"].followed() if schema.get("items") else schema
                return list(schema["properties"].entries())
        return []

    def _unknown(self, name: str, at: Span | None) -> UserError:
        file = self._root.document.name
        routes = [e.route for e in self._entries.values() if e.place.text("operationId") == name]
        if routes:
            message = f"{len(routes)} operations of {file} have the id `{name}`"
            fix = "name one by its path: " + " or ".join(f"`{route}`" for route in routes[:5])
            return error("ambiguous-operation", message, at, fix)
        route = _route(name)
        if route and route.partition(" ")[2] in self._unread:
            return self._unread[route.partition(" ")[2]]
        notes = [f"{path} could not be read: {fault}" for path, fault in self._unread.items()]
        message = f"{file} has no operation `{name}`"
        return error("unknown-operation", message, at, self._nearest(str(name)), *notes[:3])

    def _find_nearest(self, name: str) -> str:
        choices = self._ids_by_route if _route(name) else self._entries
        return nearest(name, choices, "`mcpgen ops` searches the operations of a spec")

    def _read(self, id: str, entry: _Entry) -> Operation:
        place = entry.place.followed()
        place.expect(dict, "a mapping")
        declared = parameters.declared(entry.path_item, place)
        if self._is_swagger:
            simple = [p for p in declared if p.get("in") not in ("body", "formData")]
            found = [swagger.read_parameter(p) for p in simple]
            body = swagger.read_body(self._root, place, declared)
        else:
            found = [each for p in declared for each in parameters.read_parameter(p)]
            body = media.read_body(place["requestBody"])
        if body and entry.method in ("GET", "HEAD") and media.is_empty(body):
            body = None
        path, fitted = parameters.fitted(found, entry.path, entry.written)
        own_url = access.own_server_url(
            place if place.get("servers") else entry.served_by, self._root
        )
        info = _info(id, entry)
        return Operation(
            id,
            entry.method,
            path,
            entry.path,
            info.summary,
            info.description,
            place.pointer,
            fitted,
            body,
            self._reply(entry.method, place),
            self._error_schema(place),
            own_url if own_url and own_url != self.base_url else None,
            access.security_of(place),
            access.scopes_of(place),
        )

    def _content(self, operation: Place, response: Place) -> dict[str, Place]:
        response.expect(dict, "a mapping")
        if self._is_swagger:
            return swagger.response_content(self._root, operation, response)
        return {name: place["schema"] for name, place in media.content_of(response).items()}

    def _reply(self, method: str, operation: Place) -> Reply:
        responses = operation["responses"].followed().entries()
        statuses = [s for s in responses if s.startswith("2")]
        if not any(status.startswith(("2", "3")) for status in responses):
            statuses = [s for s in responses if s == "default"]
        found = {status: responses[status].followed() for status in statuses}
        contents = [
            {} if status == "204" or method == "HEAD" else self._content(operation, response)
            for status, response in found.items()
        ]
        declared = (response.get("headers") for response in found.values())
        headers = frozenset(
            n.lower() for names in declared if isinstance(names, dict) for n in names
        )
        reply = media.reply_of(operation["responses"], contents, headers)
        return replace(reply, statuses=tuple(statuses))

    def _error_schema(self, operation: Place) -> Schema | None:
        for status, response in operation["responses"].followed().entries().items():
            if status.startswith(("4", "default")):
                with suppress(UserError):  # No action depends on it.
                    for name, place in self._content(operation, response.followed()).items():
                        if is_json(name) and place.value:
                            return Schema.at(place)
        return None


def _is_swagger(root: Place) -> bool:
    if root.text("swagger").startswith("2"):
        return True
    if re.match(r"3(\.[012](\D|$)|$)", root.text("openapi")):
        return False
    key = next((key for key in ("openapi", "swagger", "swaggerVersion") if root.get(key)), None)
    if key:
        message = f"{key} {root.text(key)} is not supported"
        fix = "convert it to Swagger 2.0 or OpenAPI 3.0, 3.1 or 3.2"
        raise error("spec-version", message, root[key].span, fix)
    message = (
        f"{root.document.name} is not an OpenAPI document: it has no `openapi` or `swagger` key"
    )
    raise error("spec-version", message, root.span, "give the spec's top file")


def _route(name: str) -> str | None:
    match = re.fullmatch(r"([A-Za-z-]+)\s+(/.*)", name.strip())
    return f"{match[1].upper()} {match[2]}" if match else None


def _info(id: str, entry: _Entry) -> OperationInfo:
    place = entry.place
    tags = place.get("tags")
    return OperationInfo(
        id,
        entry.method,
        entry.path,
        place.text("summary") or entry.path_item.text("summary"),
        place.text("description"),
        tuple(map(str, tags)) if isinstance(tags, list) else (),
        place.get("deprecated") is True,
    )
