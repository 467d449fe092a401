"""One kind of thing in an API: the operations that give and take its id, and how it is found."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

from inflection import pluralize

from ..text.diagnostics import UserError
from ..text.frozen import frozen
from ..text.words import singular, snake, words
from .model import Parameter
from .paging import only_list, rows_path, tells_of_more
from .records import (
    NAMES,
    OPAQUE_IDS,
    SCALARS,
    Field,
    FieldPath,
    fields_of,
    is_opaque_id,
    label_of,
    plain_value,
    texts_among,
)
from .routes import Pattern, Route, Routes, collection_of
from .schema import Schema

T = TypeVar("T")

SEARCHES = ("q", "query", "search", "search_term", "filter_term", "keyword", "keywords", "term")
_KEY_WORDS = (*OPAQUE_IDS, "key", "name", "number", "slug", "index", "code", "sha", "identifier")
_SAME_FIELD = {"index": "number", "username": "login", "identifier": "id"}
# Things that a business gathers without limit, and whose names repeat.
_CROWD = re.compile(
    r"(.*_)?(account|alert|article|booking|call|charge|comment|company|contact|conversation"
    r"|customer|deal|document|email|entry|event|file|incident|invoice|issue|item|job|lead|log"
    r"|message|note|order|page|patient|payment|people|person|post|product|profile|record|request"
    r"|run|subscriber|task|ticket|transaction)"
)
_TIME_FILTER = re.compile(r"since|until|(date_)?(created|updated|modified)(_.*)?")


@frozen
class Subject:
    """Where a reply holds the record that it is about."""

    schema: Schema
    path: FieldPath = ()
    # Rows are in a list, and some APIs answer for one record with a list of one.
    is_in_list: bool = False


@frozen
class Key:
    """A path parameter that says which thing is meant."""

    # Its one name in every tool, such as `issue_number`.
    name: str
    parameter: Parameter
    # The names that a record may have for it, best first.
    fields: tuple[str, ...]

    def field_in(self, record: Schema) -> Field | None:
        if record.kind in SCALARS:
            return Field((), record)
        fields = fields_of(record)
        found = (plain_value(fields[name]) for name in self.fields if name in fields)
        return next(filter(None, found), None)


@frozen
class Lookup:
    """How to find a thing by name: list it, and compare these fields."""

    route: Route
    names: tuple[Field, ...]
    key: Field
    # Narrows the list at the API. Without one, the whole list is read.
    filter: Parameter | None


def _once(find: Callable[[Route], T]) -> Callable[[Route], T]:
    """Remembers the answer for each route, for as long as its spec lives."""
    known: WeakKeyDictionary[Route, T] = WeakKeyDictionary()

    @wraps(find)
    def remembered(route: Route) -> T:
        if route not in known:
            known[route] = find(route)
        return known[route]

    return remembered


@_once
def rows_of(route: Route) -> FieldPath | None:
    """Where the rows are, if the operation is a list."""
    with suppress(UserError):
        reply = route.operation.reply
        if route.effect != "read" or reply.kind != "json":
            return None
        if route.names_one and reply.schema.kind != "array":
            return None
        fields = reply.schema.readable_properties
        if len(fields) == 1 and next(iter(fields.values())).kind == "array":
            return tuple(fields)
        if "keys" in fields and len(fields) <= 3 and fields["keys"].kind == "array":
            return ("keys",)
        found = rows_path(reply.schema, route.plural)
        is_page = found is None and "id" not in fields and tells_of_more(reply.schema)
        return only_list(reply.schema) or None if is_page else found
    return None


@_once
def subject_of(route: Route) -> Subject:
    schema = route.operation.reply.schema
    if (rows := rows_of(route)) is not None:
        for name in rows:
            schema = schema.properties[name]
        return Subject(schema.items, rows, is_in_list=True)
    fields = {snake(name): (name, field) for name, field in schema.readable_properties.items()}
    if "id" in fields:
        return Subject(schema)
    if route.plural in fields and len(fields) <= 3:
        name, inner = fields[route.plural]
        if inner.kind == "array" and inner.items.kind == "object":
            return Subject(inner.items, (name,), is_in_list=True)
    for wrapper in (route.noun, *route.owners[:1], "data", "result"):
        name, inner = fields.get(wrapper, ("", schema))
        if name and len(fields) <= 4 and inner.kind == "object" and inner.properties:
            return Subject(inner, (name,))
    return Subject(schema)


def is_readable(route: Route | None) -> bool:
    """Whether it gives JSON, and the spec describes it without fault."""
    if route is None:
        return False
    with suppress(UserError):
        reply = route.operation.reply
        # Many specs leave out what a GET's 200 holds.
        is_unstated = (
            route.info.method == "GET" and reply.kind == "none" and "200" in reply.statuses
        )
        return (reply.kind == "json" or is_unstated) and bool(subject_of(route).schema.kind)
    return False


def scope_of(place: Pattern) -> Pattern:
    """The part of a path up to its last parameter."""
    return place[: max((n + 1 for n, part in enumerate(place) if part == "{}"), default=0)]


def is_within(place: Pattern, outer: Pattern) -> bool:
    """Whether knowing the parameters of `outer` is enough to call an operation at `place`."""
    scope = scope_of(place)
    return outer[: len(scope)] == scope


class Thing:
    def __init__(self, routes: Routes, place: Pattern, below: list[Route]) -> None:
        """`place` is that of its collection, and `below` has every operation at or under it."""
        self._routes = routes
        self.place = place
        self.below = below
        # Gitea names a repository by two parameters.
        lengths = (n for n in (1, 2, 3) if (*place, *["{}"] * n) in routes.at)
        self.member_place: Pattern = (*place, *["{}"] * next(lengths, 1))

    def __repr__(self) -> str:
        return f"Thing({'/'.join(self.place)})"

    @cached_property
    def path_noun(self) -> str:
        # Vault has both `/entity/id/{id}` and `/entity/name/{name}`.
        nouns = [
            p for p in self.place if p not in ("{}", "") and p not in ("id", "uid", "name", "by_id")
        ]
        return nouns[-1] if nouns else "record"

    @cached_property
    def noun(self) -> str:
        """The path's noun, or its schema's if the spec speaks of it so: `pull_request` for `pull`."""
        if self.read and (name := words(subject_of(self.read).schema.name or "")):
            is_longer = name[:-1] == [self.path_noun] or "".join(name) == self.path_noun
            if is_longer and f" {' '.join(name)}." in f" {self.read.info.summary.lower()}.":
                return "_".join(name)
        # `/policies/acl/{name}` is one kind of policy.
        outer, last = (
            ("", "", *self.below[0].pattern[: len(self.place)])[-2:] if self.below else ("", "")
        )
        is_kind = self.read and singular(last) == last and singular(outer) != outer
        return f"{self.path_noun}_{self.place[-2]}" if is_kind else self.path_noun

    @property
    def plural(self) -> str:
        plural = pluralize(self.noun)
        return plural if plural.endswith(("s", "people", "data")) else f"{self.noun}s"

    @cached_property
    def read(self) -> Route | None:
        """The operation that gives one."""
        routes = self._routes.at.get(self.member_place, ())
        reads = (r for r in routes if r.effect == "read" and is_readable(r))
        return next((route for route in reads if rows_of(route) is None), None)

    @cached_property
    def listing(self) -> Route | None:
        """The operation at its own path that lists them."""
        places = (self.place, (*self.place, "list"), (*self.place, "search"))
        routes = (
            r for p in places if collection_of(p) == self.place for r in self._routes.at.get(p, ())
        )
        lists = [route for route in routes if rows_of(route) is not None and is_readable(route)]
        return min(lists, key=lambda r: (r.info.deprecated, r.info.method != "GET"), default=None)

    @cached_property
    def gets(self) -> list[Route]:
        """The reads at its own paths, found without resolving any."""
        places = (self.place, (*self.place, "list"), (*self.place, "search"), self.member_place)
        return [
            r for place in places for r in self._routes.at.get(place, ()) if r.info.method == "GET"
        ]

    @cached_property
    def update(self) -> Route | None:
        """A PATCH is preferred, since a PUT may clear what it is not given."""
        places = (self.member_place, (*self.member_place, "update"))
        routes = [r for p in places for r in self._routes.at.get(p, ()) if r.effect == "update"]
        return min(
            routes, key=lambda r: (r.info.deprecated, r.info.method != "PATCH"), default=None
        )

    @cached_property
    def create(self) -> Route | None:
        places = (self.place, (*self.place, "create"))
        routes = (r for place in places for r in self._routes.at.get(place, ()))
        return next((r for r in routes if r.effect == "create" and r.info.method == "POST"), None)

    @cached_property
    def attached(self) -> list[Route]:
        """The operations one segment below a single thing: its children, parts and verbs."""
        return [r for r in self.below if r.place[:-1] == self.member_place and not r.names_one]

    @cached_property
    def records(self) -> list[Schema]:
        """Its schemas: as a row, and when read alone."""
        return [subject_of(route).schema for route in (self.listing, self.read) if route]

    @cached_property
    def fields(self) -> dict[str, Field]:
        return {name: f for record in self.records for name, f in fields_of(record).items()}

    @cached_property
    def label(self) -> Field | None:
        return label_of(subject_of(self.read).schema, self.noun) if self.read else None

    @property
    def is_crowd(self) -> bool:
        return bool(_CROWD.fullmatch(self.noun))

    @cached_property
    def keys(self) -> tuple[Key, ...]:
        """Empty if no operation takes its id."""
        size = len(self.member_place)
        takers = [self.read, *self._routes.at.get(self.member_place, ()), *self.below]
        for route in (r for r in takers if r and r.place[:size] == self.member_place):
            with suppress(UserError):
                found = [parameter_at(route, n) for n in range(len(self.place), size)]
                if all(found):
                    return tuple(self._key(p, is_alone=len(found) == 1) for p in found if p)
        return ()

    def _key(self, parameter: Parameter, *, is_alone: bool) -> Key:
        said = words(parameter.name)
        rest = [word for word in said if singular(word) not in self.noun.split("_")]
        whole = "_".join(said)
        if rest and rest[-1] not in _KEY_WORDS:
            # It has a name of its own, such as `owner` or `username`.
            return Key(whole, parameter, (whole, _SAME_FIELD.get(whole, whole)))
        described = [word for word in words(parameter.description)[:4] if word in _KEY_WORDS]
        kinds = [_SAME_FIELD.get(word, word) for word in (*rest[-1:], *rest, *described)]
        kinds = [kind for kind in kinds if kind in _KEY_WORDS]
        # A bare `{repo}` that is text, where the record's id is a number, takes the name.
        is_text = parameter.schema.kind == "string" and not kinds
        has_number = "id" in self.fields and self.fields["id"].schema.kind == "integer"
        kinds = kinds or (["name", "slug", "id"] if is_text and has_number else ["id", "name"])
        wanted = [whole, *(name for kind in kinds for name in (kind, f"{self.noun}_{kind}"))]
        if kinds[0] in OPAQUE_IDS:
            wanted += OPAQUE_IDS
        found = next((name for name in wanted if name in self.fields), kinds[0])
        kind = found.rpartition("_")[2]
        # `eventId` is what the API's other fields will call it too.
        noun = (
            "_".join(said[:-1])
            if said[1:] and (len(rest) == 1 or found not in self.fields)
            else self.noun
        )
        name = f"{noun}_{kind}" if kind in _KEY_WORDS and (is_alone or rest) else whole
        # Only the field that was found: another record's `id` would be a different value.
        same = [name for name in wanted if name.rpartition("_")[2] == kind]
        return Key(name, parameter, tuple(dict.fromkeys([found, *same])))

    @property
    def has_opaque_id(self) -> bool:
        return len(self.keys) == 1 and is_opaque_id(self.keys[0].name)

    def id_in(self, record: Schema) -> Field | None:
        """What other records use to point at this one."""
        if self.has_opaque_id:
            return self.keys[0].field_in(record)
        fields = fields_of(record)
        names = (name for kind in OPAQUE_IDS for name in (kind, f"{self.noun}_{kind}"))
        found = (fields[name] for name in names if name in fields)
        return next((field for field in found if field.schema.kind in SCALARS), None)

    @cached_property
    def lookup(self) -> Lookup | None:
        """None if it has no name, or if there may be too many to read and no way to narrow them."""
        if not self.listing:
            return None
        row = subject_of(self.listing).schema
        own = (f"{self.noun}_name", f"{self.noun}_title")
        names, key = texts_among(fields_of(row), (*NAMES, *own)), self.id_in(row)
        if not names or not key:
            return None
        query = {
            snake(p.name): p for p in self.listing.operation.parameters if p.location == "query"
        }
        grows = self.is_crowd or any(map(_TIME_FILTER.fullmatch, query))
        if not grows and scope_of(self.place):
            return Lookup(self.listing, tuple(names[:3]), key, None)
        wanted = {*SEARCHES, *(field.name for field in names)}
        texts = {name: p for name, p in query.items() if name in wanted and _takes_plain_text(p)}
        by_name = next((field for field in names if field.name in texts), None)
        search = next((texts[name] for name in SEARCHES if name in texts), None)
        if by_name and (not search or len(names) == 1 or by_name.name == "name"):
            return Lookup(self.listing, (by_name,), key, texts[by_name.name])
        if search or not grows:
            return Lookup(self.listing, tuple(names[:3]), key, search)
        return None


def parameter_at(route: Route, position: int) -> Parameter | None:
    """The first parameter in a segment of the path."""
    named = re.search(r"\{(.*?)\}", route.segments[position])
    parameters = (p for p in route.operation.parameters if p.location == "path")
    return next((p for p in parameters if named and p.name == named[1]), None)


def _takes_plain_text(parameter: Parameter) -> bool:
    schema = parameter.schema.items if parameter.schema.kind == "array" else parameter.schema
    is_language = re.search(
        r"(?i)query language|syntax|\b[a-z]ql\b|expression", parameter.description
    )
    return schema.kind == "string" and not schema.enum and not is_language
