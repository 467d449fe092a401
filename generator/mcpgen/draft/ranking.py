"""Ranks a spec's operations against words or a request in plain English, offline."""

from __future__ import annotations

import re
from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import dropwhile
from math import log

from ..spec import OperationInfo, Spec
from . import english
from .routes import LISTING, Route, Routes
from .words import singular, stem, stems, words

# How much a word counts, by where in an operation it is found.
_SUBJECT, _NAME, _ARGUMENT, _FIELD, _PROSE = 3.0, 2.0, 1.1, 0.75, 0.7
_SYNONYM = 0.7
_THEME = 5.0
_LONGEST_REQUEST = 600
# "the Pirate Coding Workshop" is not about code.
_PROPER_NAME = re.compile(r"(?<= [a-z]{3} )[A-Z][a-z]+( [A-Z][a-z]+){2,}")
_IDENTIFIER = re.compile(
    r"(?<![\w.$])#?[\w-]*[0-9][\w-]*(?![\w%]|\.[0-9]| (day|hour|week|month|year|minute)s?\b)"
)


@dataclass(frozen=True)
class Match:
    operation: OperationInfo
    score: float
    # False when too little speaks for it to draft it unasked.
    is_plausible: bool


@dataclass(frozen=True)
class _Query:
    terms: tuple[tuple[str, ...], ...]  # Each word's stem, then its synonyms.
    effects: frozenset[str]
    verb: str
    names_one: bool
    has_id: bool
    wants_many: bool


class Ranker:
    def __init__(self, spec: Spec, requests: Iterable[str] = ()) -> None:
        """`requests` are all that will be ranked: a terse one is read in the light of the rest."""
        self.routes = Routes(spec)
        self._postings: dict[str, dict[Route, float]] = defaultdict(dict)
        self._topics: dict[Route, list[tuple[frozenset[str], float]]] = {}
        self._priors: dict[Route, float] = {}
        self._own_verbs: set[str] = set()
        self._path_terms = {
            route: set(stems(" ".join(route.literals))) for route in self.routes.all
        }
        self._verbs: dict[Route, str] = {}
        self._own_ids = {route: self.routes.own_ids(route) for route in self.routes.all}
        self._subjects = {term for route in self.routes.all for term in stems(route.plural)[-1:]}
        for route in self.routes.all:
            self._add(
                route,
                spec.argument_words(route.info.id),
                spec.reply_words(route.info.id) if route.effect == "read" else [],
            )
        count = len(self.routes.all)
        self._rarity = {
            term: log(2 + count / sum(min(1, weight / _NAME) for weight in found.values()))
            for term, found in self._postings.items()
        }
        self._ranked: dict[tuple[_Query, int], list[Match]] = {}
        self._evidence = cache(self._find_evidence)
        self._theme = self._find_theme(requests)
        for route, share in self._theme.items():
            self._priors[route] *= 1 + 0.5 * share

    def _add(self, route: Route, arguments: list[str], fields: list[str]) -> None:
        info = route.info
        subject = [route.plural, *route.literals[-1:]]
        for weight, texts in (
            (_PROSE, [info.description[:400]]),
            (_FIELD, fields),
            (_ARGUMENT, [*arguments, *info.tags]),
            (_NAME, [info.id, info.summary[:200], *route.literals]),
            (_SUBJECT, subject),
        ):
            for term in stems(" ".join(texts)):
                self._postings[term][route] = weight
        if route.effect != "read":
            self._own_verbs.update(stems(info.summary)[:1], stems(" ".join(subject)))
            for verb in {*stems(info.summary or info.id)[:1]} - english.PLAIN_VERBS:
                self._verbs[route] = verb
        # Each part of the path is a topic. One that a request does not mention counts against the
        # operation, unless much of the API lies below it.
        self._topics[route] = [
            (frozenset(stems(segment)), 1 - min(1, 3 * self.routes.share(route.pattern[: n + 1])))
            for n, segment in enumerate(route.pattern)
            if segment != "{}" and segment not in LISTING and words(segment)
        ]
        last = max(
            (n for n, s in enumerate(route.pattern) if s != "{}" and s not in LISTING), default=0
        )
        below = self.routes.weight[route.pattern[: last + 1]]
        self._priors[route] = (1 + 0.08 * log(below)) * (0.5 if info.deprecated else 1)
        # These only tell whether something exists.
        if info.method in ("HEAD", "OPTIONS") or info.summary.lower().startswith("check if"):
            self._priors[route] /= 2

    def _find_theme(self, requests: Iterable[str]) -> dict[Route, float]:
        """How much the requests as a whole speak of each operation's resource, from 0 to 1."""
        said: Counter[str] = Counter()
        for ask in requests:
            for own, *synonyms in self._query(ask).terms:
                said.update([own] if own in self._subjects else synonyms)
        theme = {
            route: min(map(said.__getitem__, stems(route.plural)), default=0)
            * self._priors[route] ** 4
            for route in self.routes.all
        }
        most = max(theme.values(), default=0)
        return {route: share / most for route, share in theme.items() if share > most / 3}

    def _query(self, text: str) -> _Query:
        text, addresses = re.subn(r"\S+@\S+", "", text[:_LONGEST_REQUEST])
        text = _PROPER_NAME.sub("this", text)
        said = words(text)
        terms: list[tuple[str, ...]] = [("", "email")] * (addresses and "email" in self._postings)
        for term in dict.fromkeys(map(stem, said)):
            is_noun = term in self._subjects and term != stem(said[0])
            is_plain_verb = term in english.PLAIN_VERBS and not is_noun
            is_empty = term in english.STOP_WORDS or is_plain_verb or term.isdigit()
            synonyms = sorted(english.SYNONYMS.get(term, set()) & self._postings.keys())
            own = term if term in self._postings and not is_empty else ""
            if own or synonyms:
                terms.append((own, *synonyms))
        has_id = bool(_IDENTIFIER.search(text))
        names_one = has_id or bool({"this", "that"} & set(said))
        plurals = [
            w for w in said if singular(w) != w and len(w) > 1 and stem(w) not in english.STOP_WORDS
        ]
        wants_many = bool(plurals or english.OF_MANY & set(said))
        return _Query(tuple(terms), *self._intent(text), names_one, has_id, wants_many)

    def _intent(self, text: str) -> tuple[frozenset[str], str]:
        """What the request is for, and its verb, from the first clause that shows it."""
        for clause in re.split(r"[.,;:?!]\s", english.without_idioms(text)):
            said = words(clause)
            first, second, *_ = [*dropwhile(english.OPENERS.__contains__, said), "", ""]
            if first in english.QUESTIONS:
                if said[0] in ("i", "we"):
                    continue  # "We are moving" is no question.
                return frozenset({"read"}), ""
            if effects := english.effects_of(first):
                return (effects, "") if "read" in effects else (effects | {"act"}, stem(first))
            is_known = self._own_verbs & english.meanings(stem(first))
            has_object = english.BEFORE_OBJECTS & set(said) or any(map(str.isdigit, said))
            is_verb = second in english.BEFORE_OBJECTS or (is_known and has_object)
            if is_verb and singular(first) == first and stem(first) not in english.STOP_WORDS:
                return frozenset({"create", "update", "act"}), stem(first)
        return frozenset({"read"} if text.rstrip().endswith("?") else ()), ""

    def rank(self, text: str, limit: int) -> list[Match]:
        key = self._query(text), limit
        if key not in self._ranked:
            self._ranked[key] = self._rank(*key)
        return self._ranked[key]

    def _rank(self, query: _Query, limit: int) -> list[Match]:
        spoken = {terms[0] for terms in query.terms}
        theme = 1 if spoken & self._subjects else _THEME
        scores = {route: share * theme for route, share in self._theme.items()}
        named: list[set[Route]] = []
        for own, *synonyms in query.terms:
            worths, telling = self._evidence(own, *(s for s in synonyms if s not in spoken))
            named.append(telling)
            for route, worth in worths.items():
                scores[route] = scores.get(route, 0) + worth
        scores = {route: score * self._priors[route] for route, score in scores.items()}
        mentioned = {term for terms in query.terms for term in terms}
        best: list[Match] = []
        for route in sorted(scores, key=scores.__getitem__, reverse=True):
            if len(best) == limit and scores[route] <= best[-1].score:
                break  # A fit is at most 1.
            score = scores[route] * self._fit(route, query, mentioned)
            if len(best) < limit or score > best[-1].score:
                is_plausible = self._is_plausible(route, query, any(route in n for n in named))
                insort(best, Match(route.info, score, is_plausible), key=lambda match: -match.score)
                del best[limit:]
        return best

    def _is_plausible(self, route: Route, query: _Query, is_named: bool) -> bool:
        """A wrong write is worse than none, so it takes more to suggest one."""
        if query.effects and (route.effect == "read") != ("read" in query.effects):
            return False
        by_theme = route in self._theme
        spoken = {terms[0] for terms in query.terms}
        own = self._path_terms[route]
        if not query.effects:
            return bool(spoken & own) and route.effect != "delete"
        if route.effect == "read":
            return is_named or (by_theme and query.names_one)
        if route.effect not in query.effects:
            return False
        if spoken & own or (by_theme and query.has_id):
            return True
        meant = {
            term for terms in query.terms for term in terms if terms[0] not in ("", query.verb)
        }
        is_about_another = spoken & self._subjects
        return not is_about_another and bool(meant & own or (is_named and self._own_ids[route]))

    def _find_evidence(self, own: str, *synonyms: str) -> tuple[dict[Route, float], set[Route]]:
        """What one word says for each operation, and those that it is more than a stray word of."""
        # A word that the API itself uses for a resource hardly means another.
        trust = _SYNONYM / 2 if own in self._subjects else _SYNONYM
        # An everyday verb, such as "move", seldom means the one operation that has its name.
        literal = 0.6 if english.effects_of(own) and own not in self._subjects else 1
        worths: dict[Route, float] = {}
        telling = set()
        for term, share in ((own, literal), *((synonym, trust) for synonym in synonyms)):
            for route, weight in self._postings.get(term, {}).items():
                worths[route] = max(worths.get(route, 0), weight * share * self._rarity[term])
                if weight >= (_FIELD if term == own else _SUBJECT):
                    telling.add(route)
        return worths, telling

    def _fit(self, route: Route, query: _Query, mentioned: set[str]) -> float:
        fit = 1.0
        for terms, strangeness in self._topics[route]:
            fit *= 1 - 0.4 * strangeness * len(terms - mentioned) / len(terms)
        if query.effects and route.effect not in query.effects:
            is_far = route.effect in ("read", "delete") or "read" in query.effects
            fit *= 0.25 if is_far else 0.55
        elif route.effect == "delete" and not query.effects:
            fit *= 0.6
        if self._verbs.get(route) not in english.meanings(query.verb):
            fit *= 0.7
        ids = self._own_ids[route]
        if ids > 1 or (query.has_id and not ids and not query.wants_many):
            fit *= 0.7
        if route.effect == "read" and query.names_one != query.wants_many:
            takes_id = route.names_one if query.wants_many else "{}" in route.pattern[-2:]
            fit *= 1 if takes_id == query.names_one else 0.7
        return fit
