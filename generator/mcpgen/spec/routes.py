"""What an operation is about, as far as its method, path and name tell."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import field
from functools import cached_property
from typing import Literal

from ..text.diagnostics import UserError
from ..text.frozen import frozen
from ..text.words import singular, words
from .api import Spec
from .model import Operation, OperationInfo
from .paging import rows_path

# `act` is a verb of the API's own, such as `POST /invoices/{id}/void`.
Effect = Literal["read", "create", "update", "delete", "act"]
# A path's segments, with `{}` for each parameter.
Pattern = tuple[str, ...]

# The last segment of a path that only says how its collection is read.
LISTING = ("search", "list", "json")

_EFFECT_OF_METHOD: dict[str, Effect] = {
    "GET": "read",
    "HEAD": "read",
    "QUERY": "read",
    "OPTIONS": "read",
    "DELETE": "delete",
    "PATCH": "update",
}
_EFFECT_OF_VERB: dict[str, Effect] = {
    "create": "create",
    "creates": "create",
    "add": "create",
    "update": "update",
    "updates": "update",
    "edit": "update",
    "delete": "delete",
}
_READING_VERB = re.compile(
    r"(search|list|find|get|read|query|retrieve|fetch|return|filter|look)(e?s)?"
)
_WRITING_VERB = re.compile(
    r"(create|add|new|make|save|store|update|edit|set|put|replace|delete|remove|start|run|submit"
    r"|send|import|append|insert|publish|register|upload)s?"
)
_VERSION_OR_PREFIX = re.compile(r"v?[0-9][\w.-]*|apis?|rest|json|")


@frozen(eq=False)
class Route:
    info: OperationInfo
    spec: Spec = field(repr=False)
    # What the project's `reads` or `not_reads` says of it, if either does.
    only_reads: bool | None = None

    @property
    def operation(self) -> Operation:
        """Raises UserError if the spec describes it faultily."""
        return self.spec.operation(self.info.id)

    @cached_property
    def segments(self) -> tuple[str, ...]:
        path = re.sub(r"(\.json)?([#?].*)?$", "", self.info.path)
        # Google's `/jobs/{id}:cancel`.
        path = re.sub(r"}:(?=\w+$)", "}/", path)
        # Slack's `/users.list`.
        if re.fullmatch(r"[\w/]*/[A-Za-z_]+(\.[A-Za-z_]+)+", path):
            path = path.replace(".", "/")
        return tuple(part for part in path.split("/") if not _VERSION_OR_PREFIX.fullmatch(part))

    @cached_property
    def pattern(self) -> Pattern:
        pattern = tuple("{}" if "{" in segment else segment for segment in self.segments)
        # `POST /runs/filter` lists runs, where `GET /users/filter` gives a filter.
        if pattern[1:] and pattern[-1] in ("filter", "query") and self._reads_by_post:
            return (*pattern[:-1], "search")
        return pattern

    @cached_property
    def _reads_by_post(self) -> bool:
        if self.info.method != "POST":
            return False
        return self._is_search() if self.only_reads is None else self.only_reads

    @cached_property
    def place(self) -> Pattern:
        """The pattern with singular nouns, so that `/silence/{id}` lies below `/silences`."""
        return tuple(part if part == "{}" else noun_of(part) for part in self.pattern)

    @property
    def names_one(self) -> bool:
        return self.pattern[-1:] == ("{}",)

    @cached_property
    def literals(self) -> list[str]:
        return [segment for segment in self.pattern if segment != "{}"]

    @cached_property
    def plural(self) -> str:
        nouns = [segment for segment in self.literals if segment.lower() not in LISTING]
        return "_".join(words(nouns[-1] if nouns else self.info.id))

    @property
    def noun(self) -> str:
        return singular(self.plural)

    @cached_property
    def owners(self) -> list[str]:
        """The nouns of the path before the last, nearest first."""
        nouns = [noun_of(segment) for segment in self.literals if segment.lower() not in LISTING]
        return nouns[-2::-1]

    @cached_property
    def effect(self) -> Effect:
        method = self.info.method
        if self.only_reads or self._reads_by_post:
            return "read"
        if effect := _EFFECT_OF_METHOD.get(method):
            return "act" if effect == "read" and self.only_reads is False else effect
        for word in words(self.info.summary)[:1] + words(self.info.id):
            if word in _EFFECT_OF_VERB:
                return _EFFECT_OF_VERB[word]
        if self.names_one or method == "PUT":
            return "update"
        return "create" if self.plural != self.noun else "act"

    def _is_search(self) -> bool:
        """A read needs no approval and is retried, so path, name and reply must all say so."""
        *outer, last = ("", *self.segments)
        if last not in ("search", "list", "filter"):
            return False
        has_id = " /" not in self.info.id
        names = [words(self.info.id) * has_id, words(self.info.summary)]
        says_read = any(_READING_VERB.fullmatch(word) for name in names for word in name[:1])
        # `list` and `filter` are nouns too, so in the path alone they prove nothing.
        if last != "search" and not says_read:
            return False
        collections = [words(segment) for segment in outer if segment and "{" not in segment]
        # In `read_runs`, at `/runs/filter`, the word is what is read.
        nouns = {
            singular(w) for each in collections for w in each if says_read and singular(w) != w
        }
        verbs = (word for name in names for word in name if singular(word) not in nouns)
        if any(map(_WRITING_VERB.fullmatch, verbs)):
            return False
        with suppress(UserError):
            reply = self.operation.reply
            creates = not {"201", "202"}.isdisjoint(reply.statuses)
            plural = "_".join(collections[-1] if collections else words(self.info.id))
            return not creates and rows_path(reply.schema, plural) is not None
        return False


def noun_of(segment: str) -> str:
    return singular("_".join(words(segment)))


def _plainest_first(route: Route) -> tuple[bool, ...]:
    by_id = "".join(route.segments[-1:]).lower().endswith("id}")
    return route.info.deprecated, "#" in route.info.path, not by_id


class Routes:
    def __init__(self, spec: Spec, only_reads: Mapping[str, bool] | None = None) -> None:
        self.all = [Route(info, spec, (only_reads or {}).get(info.id)) for info in spec.index]
        self.by_id = {route.info.id: route for route in self.all}
        # Leaves out HEAD and OPTIONS, which give no data.
        self.at: dict[Pattern, list[Route]] = {}
        for route in sorted(self.all, key=_plainest_first):
            if route.info.method not in ("HEAD", "OPTIONS"):
                self.at.setdefault(route.place, []).append(route)
        # How many operations lie at or below a pattern: the measure of what an API is about.
        self.weight = Counter(
            route.pattern[:length] for route in self.all for length in range(len(route.pattern) + 1)
        )

    def share(self, pattern: Pattern) -> float:
        return self.weight[pattern] / len(self.all)

    def below(self, route: Route) -> int:
        """How many operations lie at or below the last noun of a route."""
        nouns = (n for n, segment in enumerate(route.pattern) if segment not in ("{}", *LISTING))
        return self.weight[route.pattern[: max(nouns, default=0) + 1]]

    def own_ids(self, route: Route) -> int:
        """How many ids a request must give, not counting the tenant or project it is made in."""
        ids = (n for n, segment in enumerate(route.pattern) if segment == "{}")
        return sum(self.share(route.pattern[: n + 1]) < 0.4 or len(self.all) < 50 for n in ids)

    def find(self, effect: Effect, place: Pattern) -> Route | None:
        return next((route for route in self.at.get(place, ()) if route.effect == effect), None)

    def member(self, route: Route) -> Route | None:
        """The operation that reads one of the things that `route` lists."""
        return self.find("read", (*collection_of(route.place), "{}"))


def collection_of(place: Pattern) -> Pattern:
    is_listing = place[1:] and place[-1] in LISTING and place[-2] != "{}"
    return place[:-1] if is_listing else place
