"""What an operation is about, as far as its method, path and name tell."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from ..spec import OperationInfo, Spec
from .words import normal, noun_of, singular, words

_EFFECTS = {
    "GET": "read",
    "HEAD": "read",
    "QUERY": "read",
    "OPTIONS": "read",
    "DELETE": "delete",
    "PATCH": "update",
}
_NAMED_EFFECTS = {
    **dict.fromkeys(("create", "creates", "add"), "create"),
    **dict.fromkeys(("update", "updates", "edit"), "update"),
    "delete": "delete",
}
_NOISE = re.compile(r"v?[0-9][\w.-]*|apis?|rest|json|")
# The last segment of a path that only says how its collection is read.
LISTING = ("search", "list", "json")


@dataclass(frozen=True, eq=False)
class Route:
    info: OperationInfo

    @cached_property
    def segments(self) -> tuple[str, ...]:
        path = re.sub(r"(\.json)?([#?].*)?$", "", self.info.path)
        return tuple(segment for segment in path.split("/") if not _NOISE.fullmatch(segment))

    @cached_property
    def pattern(self) -> tuple[str, ...]:
        """The segments, with every parameter alike."""
        return tuple("{}" if "{" in segment else segment for segment in self.segments)

    @property
    def names_one(self) -> bool:
        return self.pattern[-1:] == ("{}",)

    @cached_property
    def literals(self) -> list[str]:
        return [segment for segment in self.pattern if segment != "{}"]

    @cached_property
    def plural(self) -> str:
        nouns = [segment for segment in self.literals if segment.lower() not in LISTING]
        return normal(nouns[-1]) if nouns else normal(self.info.id)

    @property
    def noun(self) -> str:
        return singular(self.plural)

    @cached_property
    def owners(self) -> list[str]:
        """The nouns of the path before the last, nearest first."""
        nouns = [noun_of(segment) for segment in self.literals if segment.lower() not in LISTING]
        return nouns[-2::-1]

    @cached_property
    def effect(self) -> str:
        """read, create, update, delete, or act for a verb of the API's own."""
        method = self.info.method
        if method in _EFFECTS:
            return _EFFECTS[method]
        if method == "POST" and self.pattern[-1:] in (("search",), ("list",)):
            return "read"
        for word in words(self.info.summary)[:1] + words(self.info.id):
            if word in _NAMED_EFFECTS:
                return _NAMED_EFFECTS[word]
        if self.names_one or method == "PUT":
            return "update"
        return "create" if self.plural != self.noun else "act"


def _oddness(route: Route) -> tuple[bool, ...]:
    """Of operations on one path, the plain one, by id, comes first."""
    by_id = "".join(route.segments[-1:]).lower().endswith("id}")
    return route.info.deprecated, "#" in route.info.path, not by_id


class Routes:
    def __init__(self, spec: Spec) -> None:
        self.all = [Route(info) for info in spec.index]
        self.by_id = {route.info.id: route for route in self.all}
        self._by_pattern: dict[tuple[str, ...], list[Route]] = {}
        for route in sorted(self.all, key=_oddness):
            self._by_pattern.setdefault(route.pattern, []).append(route)
        # How many operations lie at or below a path: the measure of what an API is about.
        self.weight = Counter(
            route.pattern[:length] for route in self.all for length in range(len(route.pattern) + 1)
        )

    def share(self, pattern: tuple[str, ...]) -> float:
        return self.weight[pattern] / len(self.all)

    def below(self, route: Route) -> int:
        """How many operations lie at or below the last noun of a route."""
        nouns = (n for n, segment in enumerate(route.pattern) if segment not in ("{}", *LISTING))
        return self.weight[route.pattern[: max(nouns, default=0) + 1]]

    def own_ids(self, route: Route) -> int:
        """How many ids a request must give, not counting the tenant or project it is made in."""
        ids = (n for n, segment in enumerate(route.pattern) if segment == "{}")
        return sum(self.share(route.pattern[: n + 1]) < 0.4 or len(self.all) < 50 for n in ids)

    def find(self, effect: str, pattern: tuple[str, ...]) -> Route | None:
        found = (
            r for r in self._by_pattern.get(pattern, ()) if r.info.method not in ("HEAD", "OPTIONS")
        )
        return next((route for route in found if route.effect == effect), None)

    def collection(self, pattern: tuple[str, ...]) -> Route | None:
        """The operation that lists the things at `pattern`."""
        found = (self.find("read", (*pattern, *last)) for last in ((), ("list",), ("search",)))
        return next(filter(None, found), None)

    def member(self, pattern: tuple[str, ...]) -> Route | None:
        """The operation that reads one of the things at `pattern`."""
        pattern = pattern[:-1] if pattern[-1:] and pattern[-1] in LISTING else pattern
        return self.find("read", (*pattern, "{}"))
