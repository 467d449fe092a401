"""JSON values as a person reads them: labelled fields, tables, and tables of differences."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from ...language.values import encode_json, encode_sorted
from ..text import Text, inert

Path = tuple[str, ...]
Reader = Callable[[str], Text]

_PAIRS = (("before", "after"), ("old", "new"), ("current", "new"), ("current", "proposed"))
_ABSENT = object()
_BETWEEN = " \u203a "


class Field(NamedTuple):
    label: str
    value: Text
    # How many items it has, if it is a list.
    items: int = 0


class Table(Struct, frozen=True):
    columns: Sequence[str]
    rows: Sequence[Sequence[Text]]
    title: str = ""
    # The last two columns are the value before and the value after.
    is_difference: bool = False
    note: str = ""


class Data(Struct, frozen=True):
    fields: Sequence[Field] = ()
    tables: Sequence[Table] = ()

    def __bool__(self) -> bool:
        return bool(self.fields or self.tables)


def label(path: Sequence[str]) -> str:
    """`("shipping", "post_code")` reads as words. A key that is not a plain name is data."""
    words = _BETWEEN.join(
        key.replace("_", " ") if re.fullmatch("[a-z]+(_[a-z]+)+", key) else inert(key)
        for key in path
    )
    return words[:1].upper() + words[1:]


def shown(value: Any, read: Reader = Text.of) -> Text:
    """A value that needs no labels of its own."""
    if value is _ABSENT or value is None:
        return Text.of("(none)")
    if isinstance(value, bool):
        return Text.of("yes" if value else "no")
    if value in ("", [], {}):
        return Text.of("(empty)")
    if isinstance(value, str):
        return read(value)
    if not isinstance(value, list):
        return Text.of(encode_json(value).decode())
    return joined([shown(item, read) for item in value])


def joined(items: Sequence[Text]) -> Text:
    """With commas between, unless that would hide where an item ends."""
    if any(len(item.lines) > 1 or "," in str(item) for item in items):
        return Text(tuple(line for item in items for line in item.lines))
    comma = Text.of(", ").lines[0]
    return Text((tuple(span for item in items for span in (*comma, *item.lines[0]))[1:],))


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Each plain value, or list of plain values, with the keys that lead to it."""
    if isinstance(value, Mapping) and value:
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    elif isinstance(value, list) and not _is_flat(value):
        for number, item in enumerate(value, 1):
            yield from leaves(item, (*path, str(number)))
    else:
        yield path, value


def fields(value: Any, path: Path = ()) -> list[Field]:
    return [
        Field(label(keys) or "Value", shown(leaf), len(leaf) if isinstance(leaf, list) else 0)
        for keys, leaf in leaves(value, path)
    ]


def data(value: Any, *, differences: bool) -> Data:
    """With `differences`, each `before` and `after` becomes a row of one table."""
    sorter = _Sorter(differences)
    sorter.add(value, ())
    return Data(sorter.fields, [*sorter.difference_table(), *sorter.tables])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _is_flat(items: list[Any]) -> bool:
    return not any(isinstance(item, (Mapping, list)) for item in items)


def _pair(records: Sequence[Mapping[str, Any]]) -> tuple[str, str] | None:
    """The keys of the old and the new value. Either may be missing from some of the records."""
    keys = {key.lower(): key for record in records for key in record}
    return next(((keys[a], keys[b]) for a, b in _PAIRS if a in keys and b in keys), None)


class _Sorter:
    """Sorts the parts of a value into fields, tables and differences."""

    def __init__(self, differences: bool) -> None:
        self.fields: list[Field] = []
        self.tables: list[Table] = []
        self._finds_differences = differences
        self._differences: list[list[Text]] = []
        self._unchanged = 0

    def add(self, value: Any, path: Path) -> None:
        if isinstance(value, Mapping) and value:
            if pair := self._finds_differences and _pair([value]):
                self._compare(value, pair, path)
            for key, item in value.items():
                if key not in (pair or ()):
                    self.add(item, (*path, key))
        elif isinstance(value, list) and value and all(isinstance(v, Mapping) for v in value):
            self._add_records(value, path)
        else:
            self.fields += fields(value, path=path)

    def _add_records(self, records: list[Mapping[str, Any]], path: Path) -> None:
        if pair := self._finds_differences and _pair(records):
            for number, record in enumerate(records, 1):
                rest = list(leaves({k: v for k, v in record.items() if k not in pair} or number))
                named = [f"{label(keys)}: " * (len(rest) > 1) + str(shown(v)) for keys, v in rest]
                self._compare(record, pair, path, "; ".join(named))
            return
        rows = [dict(leaves(record)) for record in records]
        columns = list(dict.fromkeys(keys for row in rows for keys in row))
        # Records with little in common would make a huge and nearly empty table.
        if len(columns) > 12:
            self.fields += fields(records, path=path)
            return
        cells = [[shown(row.get(keys, _ABSENT)) for keys in columns] for row in rows]
        self.tables.append(Table([label(keys) or "Value" for keys in columns], cells, label(path)))

    def _compare(
        self, record: Mapping[str, Any], pair: tuple[str, str], path: Path, name: str = ""
    ) -> None:
        """`name` comes from the record's own values, so it stays as it is spelt."""
        before, after = (dict(leaves(record[key])) if key in record else {} for key in pair)
        for keys in before | after:
            old, new = before.get(keys, _ABSENT), after.get(keys, _ABSENT)
            if keys and _ABSENT not in (old, new) and encode_sorted(old) == encode_sorted(new):
                self._unchanged += 1
            else:
                names = (label(path), name, label(keys)) if name else (label((*path, *keys)),)
                what = Text.of(_BETWEEN.join(filter(None, names)) or "Value")
                self._differences.append([what, shown(old), shown(new)])

    def difference_table(self) -> list[Table]:
        if not (self._differences or self._unchanged):
            return []
        note = f"Not listed: {counted(self._unchanged, 'unchanged value')}." * bool(self._unchanged)
        return [Table(("What", "Before", "After"), self._differences, "", True, note)]
