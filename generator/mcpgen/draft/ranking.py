"""Ranks a spec's operations against words or a request in plain English, offline.

A score is a sum of log odds. The weights here and in `index.py` began as a logistic regression on
requests in benchmarks/ranking/tuning, and were rounded and adjusted against the same requests.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from heapq import nlargest
from math import exp
from typing import NamedTuple

from ..spec import OperationInfo, Spec
from . import english
from .index import Entry, Index, Place
from .reading import Reading, Term, read, without_values

# How well each kind of operation suits each intent.
_KINDS =       ("list", "one", "part", "create", "update", "delete", "act")  # fmt: skip
_SUITS = {
    "read":    ( 3.0,  2.6,  3.4,  0.0, -1.5, -1.1, -0.9),
    "create":  (-2.5, -2.9, -2.1,  2.3, -0.8, -1.0,  1.6),
    "want":    (-0.9, -1.0, -0.7,  1.3, -0.3, -0.6,  0.3),
    "add":     (-2.1, -2.5, -1.7,  2.2,  0.0, -1.0,  0.7),
    "update":  (-1.8, -2.1, -1.4, -0.1,  2.1, -0.7,  0.0),
    "end":     (-2.1, -2.5, -1.7, -0.7,  1.0,  0.3,  1.0),
    "delete":  (-2.0, -2.4, -1.6, -0.9, -1.0,  2.2,  1.1),
    "act":     (-2.1, -2.5, -1.7,  1.2,  0.0, -0.6,  1.0),
    "unclear": ( 0.0, -0.2, -0.2, -0.3,  0.0, -0.8, -0.3),
}  # fmt: skip
# By how a request speaks of a thing: what an operation gains if it takes the thing's id, or
# lists, creates or otherwise is about such things.
_MENTIONS = {
    "new": {"id": -1.8, "list": -0.4, "create": 2.0, "other": 0.2},
    "known": {"id": 1.6, "list": -0.8, "create": -0.8, "other": -0.7},
    "many": {"id": -1.7, "list": 1.2, "create": -1.0, "other": -0.7},
    "verb": {"create": 1.4},  # "Refund it" makes a refund.
}
_VAGUE = ("want", "unclear")
# What a word counts for, where that is not 1.
_ROLES = {"aside": 0.8, "hint": 0.8, "name": 0.6, "filler": 0.6}
_SYNONYM = 0.65
# A word that the API itself uses for a resource hardly means another.
_SYNONYM_OF_SUBJECT = 0.5
# From this share of the theme, an operation may serve a request that has no word of it.
_THEME = 1 / 3
# The difference in score at which a match has 1/e of the best one's share.
_SPREAD = 2.0
# A wrong write is worse than none, so it takes this score to draft one unasked.
_LEAST_FOR_WRITE = 5.0


@dataclass(frozen=True)
class Match:
    operation: OperationInfo
    # How near it comes to the best match, whose share is 1.
    share: float
    # False when too little speaks for it to draft it unasked.
    is_plausible: bool


class _Word(NamedTuple):
    term: Term
    # The spec's stems that it may stand for, each with how far that is trusted.
    meanings: tuple[tuple[str, float], ...]


class _Query(NamedTuple):
    reading: Reading
    words: tuple[_Word, ...]

    @property
    def spoken(self) -> set[str]:
        return {term for word in self.words for term, trust in word.meanings if trust == 1}


class Ranker:
    def __init__(self, spec: Spec, requests: Iterable[str] = ()) -> None:
        """`requests` are all that will be ranked: a terse one is read in the light of the rest."""
        self._index = Index(spec)
        self._meanings = cache(self._find_meanings)
        self._query = cache(self._find_query)
        self._evidence = cache(self._find_evidence)
        self._fits = cache(self._find_fits)
        self._ranked = cache(self._rank)
        self._theme = self._find_theme(requests)

    def rank(self, text: str, limit: int) -> list[Match]:
        return self._ranked(self._query(without_values(text)), limit)

    def _find_query(self, text: str) -> _Query:
        reading = read(text, self._index.verbs)
        # Each of the spec's stems counts once, for the word that says it if there is one.
        taken = {term.stem for term in reading.terms if term.role != "filler"}
        found = []
        for term in reading.terms:
            known = self._meanings(term.stem, term.role)
            if meanings := tuple(m for m in known if m[0] == term.stem or m[0] not in taken):
                taken.update(meant for meant, _ in meanings)
                found.append(_Word(term, meanings))
        # Without the words that match nothing, many requests are one query.
        return _Query(reading._replace(terms=()), tuple(found))

    def _find_meanings(self, said: str, role: str) -> list[tuple[str, float]]:
        places, subjects = self._index.places, self._index.subjects
        trust = _SYNONYM_OF_SUBJECT if said in subjects else _SYNONYM
        found = dict.fromkeys(sorted(english.SYNONYMS.get(said, ())), trust)
        is_plain = said in english.PLAIN_VERBS and (role == "verb" or said not in subjects)
        if role == "pair":
            if said.partition(" ")[0] not in english.STOP_WORDS:
                found[said.replace(" ", "")] = 1
        elif role != "filler" and not is_plain:
            found[said] = 1
            for ending in english.ENDINGS if len(said) > 3 else ():
                found[said + ending] = 1
                if len(root := said.removesuffix(ending)) > 3:
                    found.setdefault(root, trust)
            if role == "hint" and said not in places:  # INV-42 is an invoice.
                found |= {term: 1 for term in sorted(subjects) if term.startswith(said)}
        return [(term, trust) for term, trust in found.items() if term in places]

    def _find_theme(self, requests: Iterable[str]) -> dict[Entry, float]:
        """How much the requests as a whole speak of each operation's subject, from 0 to 1."""
        subjects = self._index.subjects
        said: Counter[str] = Counter()
        for text, count in Counter(map(without_values, requests)).items():
            for term, meanings in self._query(text).words:
                for meant in [term.stem] if term.stem in subjects else dict(meanings):
                    said[meant] += count
        routes = self._index.routes
        theme = {
            entry: count * routes.below(entry.route) ** 0.5
            for entry in self._index.entries
            if (count := min(map(said.__getitem__, entry.subject), default=0))
        }
        most = max(theme.values(), default=0)
        return {entry: weight / most for entry, weight in theme.items()}

    def _rank(self, query: _Query, limit: int) -> list[Match]:
        fits = self._fits(query.reading)
        scores = {entry: fits[entry] for entry, share in self._theme.items() if share > _THEME}
        for word in query.words:
            for entry, worth in self._evidence(word).items():
                scores[entry] = scores.get(entry, fits[entry]) + worth
        best = nlargest(limit, scores, key=scores.__getitem__)
        return [
            Match(
                entry.route.info,
                exp((scores[entry] - scores[best[0]]) / _SPREAD),
                self._is_plausible(entry, query, scores[entry]),
            )
            for entry in best
        ]

    def _find_fits(self, reading: Reading) -> dict[Entry, float]:
        """Each operation's score for a request of this shape, before any word is matched."""
        suits = dict(zip(_KINDS, _SUITS[reading.intent], strict=True))
        if reading.wants_many:
            suits["one"] -= 0.5
        elif reading.names_one:
            suits["list"] -= 0.5
        elif reading.intent == "read":
            suits["part"] += 1.5
        fits = {}
        for entry in self._index.entries:
            fit = entry.prior + suits[entry.kind] - sum(entry.topics.values())
            fit += 1.5 * self._theme.get(entry, 0)
            fit += 1.3 * (entry.intent == reading.intent != "read")
            fit -= 0.4 * min(3, entry.own_ids) + 2 * (reading.has_id and not entry.own_ids)
            fits[entry] = fit - 1.2 * (entry.is_bulk and not reading.wants_many)
        return fits

    def _find_evidence(self, word: _Word) -> dict[Entry, float]:
        """What one word says for each operation that has it, or a synonym."""
        role = word.term.role
        gains = _MENTIONS.get(word.term.mention, {}) if role not in _ROLES else {}
        worths: dict[Entry, float] = {}
        excused: dict[Entry, float] = defaultdict(float)
        for term, trust in word.meanings:
            weight = _ROLES.get(role, 1) * (1 + 1.3 * self._index.rarity(term))
            # Mentioning a part of the path wins back what `_find_fits` took for it.
            excuse = _ROLES.get(role, 1) * min(1, 1.3 * trust)
            for entry, place in self._index.places[term].items():
                worth = weight * place
                is_subject = term in entry.subject[-1:]
                if term in entry.identified:
                    worth += gains.get("id", 0)
                elif is_subject:
                    worth += gains.get(entry.kind, gains.get("other", 0))
                # "Drop Jo from the list" does not drop the list.
                worth -= 1.4 * (is_subject and role == "context")
                worths[entry] = max(worths.get(entry, 0), trust * worth)
                excused[entry] += excuse * entry.topics.get(term, 0)
        return {entry: worth + excused[entry] for entry, worth in worths.items()}

    def _is_plausible(self, entry: Entry, query: _Query, score: float) -> bool:
        reading, is_read = query.reading, entry.route.effect == "read"
        if not _may_serve(entry, query):
            return False
        # "Close 41", among requests about tickets.
        if self._theme.get(entry, 0) > _THEME and reading.intent not in _VAGUE:
            is_about_another = (query.spoken & self._index.subjects) - entry.topics.keys()
            takes_the_id = reading.has_id and entry.own_ids == 1 and not is_about_another
            if takes_the_id or (is_read and reading.names_one):
                return True
        if not is_read and score < _LEAST_FOR_WRITE:
            return False
        if reading.intent in _VAGUE:
            return not query.spoken.isdisjoint(entry.topics)
        # More than a stray word of its description, or a synonym of one, must speak for it.
        return any(
            self._index.places[term].get(entry, Place.PROSE) != Place.PROSE
            and (trust == 1 or term in entry.topics)
            for word in query.words
            for term, trust in word.meanings
        )


def _may_serve(entry: Entry, query: _Query) -> bool:
    """A question never drafts a write, nor a command a read."""
    intent, effect = query.reading.intent, entry.route.effect
    if "read" in (intent, effect):
        return intent in ("read", *_VAGUE) and effect == "read"
    # "Cancel it" may delete, and "close it" may not.
    if any(word.term.role == "verb" and entry.verb in dict(word.meanings) for word in query.words):
        return True
    if effect == "delete":
        return intent == "delete"
    return intent == "unclear" or _SUITS[intent][_KINDS.index(entry.kind)] >= 0
