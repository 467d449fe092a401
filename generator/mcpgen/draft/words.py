"""Words of names and sentences, and names made of words."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections.abc import Container
from functools import lru_cache

from inflection import singularize
from Stemmer import Stemmer  # type: ignore[import-not-found]

_WORD = re.compile(
    r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z]+[0-9]*|[0-9]+|[^\W\x00-\x7f]+"
)
_STEMMER = Stemmer("english")
# The stemmer would make other words of these.
_WHOLE = frozenset({"customer", "setting", "marketing", "community"})
_MAX_NAME = 34  # With `apply_`, a tool's name stays within 40.


def words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]


@lru_cache(maxsize=100_000)
def singular(word: str) -> str:
    return (
        singularize(word)
        if word.endswith("s") and not word.endswith(("ss", "us", "sms", "dns"))
        else word
    )


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    noun = word.removesuffix("s")
    return noun if noun in _WHOLE else str(_STEMMER.stemWord(word[:40]))


@lru_cache(maxsize=100_000)
def normal(name: str) -> str:
    """For comparing names, however they are cased."""
    return "_".join(words(name))


def noun_of(segment: str) -> str:
    return singular(normal(segment))


def stems(text: str) -> list[str]:
    return [stem(word) for word in words(text)]


def snake(text: str, otherwise: str = "value") -> str:
    """A name that can be written bare in an expression."""
    name = "_".join(words(unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()))
    if len(name) > _MAX_NAME:
        name = name[: _MAX_NAME + 1].rpartition("_")[0] or name[:_MAX_NAME]
    if keyword.iskeyword(name):
        return f"{name}_{otherwise}"
    return name if name[:1].isalpha() else f"{otherwise}_{name}".rstrip("_")


def unused(name: str, taken: Container[str]) -> str:
    found, number = name, 1
    while found in taken:
        number += 1
        found = f"{name}_{number}"
    return found


def field_of(owner: str, *names: str) -> str:
    """The expression that reads a field, however it is named."""
    for name in names:
        is_plain = re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name) and not keyword.iskeyword(name)
        owner += f".{name}" if is_plain else f"[{name!a}]"
    return owner
