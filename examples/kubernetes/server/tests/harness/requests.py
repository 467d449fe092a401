"""A request that the stand-in received, read back into the arguments that made it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from .matching import ABSENT, differences, same_text

_LIST_INDEX = re.compile(r"\[\d*\]")


@dataclass
class Request:
    """Arguments go by place: `path.id`, `query.page`, `header.x-key`, `body.name`, or `body`."""

    operation: str
    # From the URL, the headers or a form. A repeated name has several.
    texts: dict[str, list[str]] = field(default_factory=dict)
    # From a JSON body.
    values: dict[str, Any] | None = None

    def add(self, place: str, text: str) -> None:
        self.texts.setdefault(_LIST_INDEX.sub("", place), []).append(text)

    def add_json(self, body: Any) -> None:
        is_object = isinstance(body, dict)
        self.values = {f"body.{k}": v for k, v in body.items()} if is_object else {"body": body}

    def number(self, place: str | None, otherwise: int) -> int:
        if place is None:
            return otherwise
        if place in self.texts:
            return int(self.texts[place][0])
        top, *inner = re.split(r"(?<!^body)\.", place)
        value = (self.values or {}).get(top)
        for key in inner:
            value = (value or {}).get(key)
        return otherwise if value is None else int(value)

    def differences(
        self, arguments: Mapping[str, Any], *, exact: bool = False, implied: Collection[str] = ()
    ) -> Iterator[str]:
        """If `exact`, an argument that is neither expected nor `implied` is a difference too."""
        unexpected = {**self.texts, **(self.values or {})}
        wanted_texts: dict[str, list[Any]] = {}
        for place, value in arguments.items():
            if self.values is not None and place.startswith("body"):
                yield from differences(value, unexpected.pop(place, ABSENT), place, exact=exact)
            elif value is None and not exact:
                wanted_texts[place] = []
            else:
                for name, leaf in _flattened(_LIST_INDEX.sub("", place), value):
                    wanted_texts.setdefault(name, []).append(leaf)
        for place, wanted in wanted_texts.items():
            texts = unexpected.pop(place, [])
            if not _same_texts(wanted, texts):
                yield from differences(_alone(wanted), _alone(texts), place, exact=True)
        for place, value in unexpected.items():
            if exact and place not in implied:
                yield from differences(
                    ABSENT, _alone(value) if place in self.texts else value, place, exact=True
                )


def _flattened(place: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flattened(f"{place}[{key}]", item)
    elif isinstance(value, list):
        for item in value:
            yield from _flattened(place, item)
    else:
        yield place, value


def _same_texts(wanted: list[Any], texts: list[str]) -> bool:
    """A list is sent as a repeated name, or as one text with a separator."""
    readings = [texts, *(texts[0].split(separator) for separator in ",| \t" if len(texts) == 1)]
    return any(
        len(wanted) == len(found) and all(map(same_text, wanted, found)) for found in readings
    )


def _alone(values: list[Any]) -> Any:
    return values if values[1:] else values[0] if values else ABSENT
