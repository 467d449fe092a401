"""What a spec's names say about paging: where a reply keeps its rows, and how to ask for more."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from ..runtime.core import paging_words as words
from ..runtime.core.media import is_json
from ..runtime.core.paging_words import Certainty, Meaning, bare, field_of
from ..text.frozen import frozen
from .model import Location, Operation, Parameter
from .schema import Schema

Path = tuple[str, ...]
Role = Literal["page", "offset", "token", "size"]

_NUMBERS = ("integer", "number")
_KINDS: dict[Meaning, tuple[str, ...]] = {
    "link": ("string",),
    "token": ("string", "integer"),
    "more": ("boolean",),
    "cut": ("boolean",),
    "last": ("boolean",),
    "pages": _NUMBERS,
    "total": (*_NUMBERS, "string"),
}
# The object that wraps a list is small; anything large is a record.
_MOST_WRAPPER_FIELDS = 12
_LARGEST_SUGGESTED_SIZE = 200


@frozen
class Input:
    """A parameter or a body field, or a field inside one."""

    location: Location | Literal["body"]
    path: Path
    schema: Schema
    parameter: Parameter | None = None

    @property
    def name(self) -> str:
        return ".".join(self.path)


class Sign(NamedTuple):
    """A reply's field that tells of the rest of its list."""

    path: Path
    meaning: Meaning
    certainty: Certainty
    schema: Schema


def inputs_of(operation: Operation, body: Schema | None) -> list[Input]:
    """Everything that could hold a position or a size, the outermost first."""
    found = [
        Input(p.location, (p.name,), p.schema, p)
        for p in operation.parameters
        if p.location in ("query", "header")
    ]
    fields = body.readable_properties if body and body.kind == "object" else {}
    found += [Input("body", (name,), field) for name, field in fields.items()]
    return found + [
        Input(outer.location, (*outer.path, name), field, outer.parameter)
        for outer in found
        if outer.schema.kind == "object"
        and (outer.location == "query" or words.SECTION.fullmatch(bare(outer.name)))
        for name, field in outer.schema.readable_properties.items()
    ]


def _role_of_name(name: str) -> Role | None:
    patterns: dict[Role, Any] = {
        "page": words.PAGE,
        "offset": words.OFFSET,
        "token": words.TOKEN,
        "size": words.SIZE,
    }
    name = bare(name.lower().removeprefix("x-"))
    return next((role for role, pattern in patterns.items() if pattern.fullmatch(name)), None)


def is_paging_knob(name: str) -> bool:
    """Whether a parameter's name is that of a position or a page size."""
    return bool(_role_of_name(name)) or bare(name) in ("endingbefore", "usemarker")


def _role_of(input: Input, inputs: list[Input]) -> Role | None:
    schema, name = input.schema, bare(input.path[-1])
    if schema.kind in ("object", "array", "boolean") or schema.format in ("date", "date-time"):
        return None
    role = _role_of_name(input.name)
    if len(input.path) > 1 and bare(input.path[0]) not in ("filter", "where"):
        role = role or _role_of_name(input.path[-1])
    if name in ("start", "startat", "from"):
        # These also begin a range of times or of lines.
        others = {bare(other.path[-1]) for other in inputs}
        is_range = bool(others & {"end", "endat", "stop", "to", "until"})
        is_sized = name != "from" or "size" in others
        return "offset" if schema.kind in _NUMBERS and is_sized and not is_range else None
    return role


def _by_role(inputs: list[Input]) -> dict[Role, Input]:
    found: dict[Role, Input] = {}
    for input in sorted(inputs, key=is_whole_list_cap):
        if role := _role_of(input, inputs):
            found.setdefault(role, input)
    return found


def position_of(operation: Operation, body: Schema | None) -> Input | None:
    """An input that looks like a page's position."""
    found = _by_role(inputs_of(operation, body))
    return next((input for role, input in found.items() if role != "size"), None)


def is_whole_list_cap(input: Input) -> bool:
    return bare(input.path[-1]) == words.WHOLE_LIST_CAP


def first_position(schema: Schema) -> int | None:
    """The number of the first page or row, if the spec's `default` or `minimum` gives it."""
    stated = schema.json_schema()
    above = stated.get("exclusiveMinimum")
    least = above + 1 if isinstance(above, int | float) else stated.get("minimum")
    # The default comes first: some APIs that count from 1 also take 0 for the first page.
    return next((int(n) for n in (schema.default, least) if n in (0, 1, "0", "1")), None)


def lists_in(reply: Schema) -> list[str]:
    """The reply's own fields that are lists."""
    fields = reply.readable_properties if reply.kind == "object" else {}
    return [key for key, field in fields.items() if field.kind == "array" and not field.write_only]


def only_list(reply: Schema) -> Path | None:
    """Where the reply's one list is, with no guess: () if the reply is not an object."""
    if reply.kind != "object":
        return ()
    lists = lists_in(reply)
    if len(lists) > 1:
        lists = [name for name in lists if bare(name) not in words.NOT_ROWS]
    return (lists[0],) if len(lists) == 1 else None


def may_be_list(reply: Schema) -> bool:
    """False only if the reply is surely no page of a list."""
    if any(variant.kind == "array" for variant in reply.variants):
        return True
    if reply.kind == "object" and reply.properties:
        inner = (lists_in(field) for field in reply.readable_properties.values())
        return bool(lists_in(reply)) or ("id" not in reply.properties and any(inner))
    return reply.kind in ("array", "any", "object")


def rows_path(reply: Schema, plural: str = "") -> Path | None:
    """The likely place of a list's rows: () for a bare array, and None if the reply is no list."""
    if reply.kind == "array":
        return ()
    is_record = "id" in reply.properties
    arrays = [
        (path, field)
        for path, field in _fields(reply, 1 if is_record else 2)
        if field.kind == "array" and bare(path[-1]) not in words.NOT_ROWS
    ]
    for wanted in (bare(plural), *words.ROW_NAMES):
        for path, _ in sorted(arrays, key=lambda found: len(found[0])):
            if bare(path[-1]) == wanted:
                return path
    objects = [
        path
        for path, field in arrays
        if path[:-1] in ((), ("_embedded",)) and field.items.kind == "object"
    ]
    is_wrapper = len(reply.properties) <= 8 and not is_record and "name" not in reply.properties
    return objects[0] if len(objects) == 1 and is_wrapper else None


def at_path(schema: Schema, path: Path) -> Schema:
    for name in path:
        schema = schema.properties[name]
    return schema


def declares(schema: Schema, path: Path) -> bool:
    return not path or (
        path[0] in schema.properties and declares(schema.properties[path[0]], path[1:])
    )


def requires(schema: Schema, path: Path) -> bool:
    return declares(schema, path) and all(
        name in at_path(schema, path[:depth]).required for depth, name in enumerate(path)
    )


def signs_in(reply: Schema, rows: Path = ()) -> list[Sign]:
    """The reply's next links and tokens, has-more flags and counts, the surest first."""
    found: dict[Path, Sign] = {}
    for wrapper in (rows[:depth] for depth in range(max(len(rows), 1))):
        for path, field in _fields(at_path(reply, wrapper), 3) if declares(reply, wrapper) else ():
            if word := words.word_at(path):
                meaning = word.meaning
                if meaning == "token" and field.format in ("uri", "url", "uri-reference"):
                    meaning = "link"
                if field.kind in _KINDS[meaning]:
                    found[wrapper + path] = Sign(wrapper + path, meaning, word.certainty, field)
    return sorted(found.values(), key=lambda sign: -sign.certainty)


def tells_of_more(reply: Schema) -> bool:
    """Whether a list's reply has a place to say that it is not all."""
    return any(sign.meaning != "total" for sign in signs_in(reply))


def id_path(row: Schema) -> Path | None:
    """The field that tells one row from another."""
    fields = row.readable_properties if row.kind == "object" else {}
    scalars = {bare(k): k for k, field in fields.items() if field.kind in ("string", "integer")}
    for name in (*words.ID_NAMES, bare(row.name or "") + "id"):
        if name in scalars:
            return (scalars[name],)
    if "metadata" in fields and "uid" in fields["metadata"].readable_properties:
        return ("metadata", "uid")
    if "name" in fields and "resource name" in fields["name"].description.lower():
        return ("name",)
    return None


def suggest_paging(operation: Operation, rows: Path) -> dict[str, Any] | None:
    """The `paging` keys for an operation, if its names show a style."""
    inputs = inputs_of(operation, _body_of(operation))
    uses = Counter(input.name for input in inputs)
    roles = _by_role(inputs)
    names = {r: i.name if uses[i.name] == 1 else f"{i.location}.{i.name}" for r, i in roles.items()}
    signs = signs_in(operation.reply.schema, rows)
    paging = _style(operation, rows, roles, names, signs)
    if paging is None:
        return None
    size = roles.get("size")
    if (
        size
        and size.schema.kind in _NUMBERS
        and ("offset" in paging or not is_whole_list_cap(size))
    ):
        paging["size"] = names["size"]
        if (most := size.schema.json_schema().get("maximum")) and most >= 1:
            paging["max_size"] = min(int(most), _LARGEST_SUGGESTED_SIZE)
    if paging.keys() & {"page", "offset"}:
        # One test for the end is enough. A bare `count` may be that of the page.
        ends = (s for s in signs if s.certainty > Certainty.VAGUE or s.path == ("total",))
        by_meaning = {sign.meaning: sign for sign in reversed(list(ends))}
        keys: list[Meaning] = ["total", "more", "pages"] if "page" in paging else ["total", "more"]
        if key := next((key for key in keys if key in by_meaning), None):
            paging[key] = _read(by_meaning[key].path)
    if rows:
        paging["items"] = _read(rows)
    return paging


def _style(
    operation: Operation,
    rows: Path,
    roles: dict[Role, Input],
    names: dict[Role, str],
    signs: list[Sign],
) -> dict[str, Any] | None:
    def sign(meaning: Meaning, *kinds: str) -> Sign | None:
        fitting = (s for s in signs if s.meaning == meaning and s.schema.kind in kinds)
        return next(fitting, None)

    token, link, more = sign("token", "string"), sign("link", "string"), sign("more", "boolean")
    numbered = [r for r in ("page", "offset") if r in roles and roles[r].schema.kind in _NUMBERS]
    # Some APIs call their token `offset` or `page`.
    holder = next(
        (r for r in ("token", "offset", "page") if r in roles and r not in numbered), None
    )
    # Box takes a marker only when asked to, and an offset always.
    if numbered and any(p.name == "usemarker" for p in operation.parameters):
        holder = None
    if holder and token:
        ending = {"more": _read(more.path)} if more else {}
        return {"token": names[holder], "next": _read(token.path), **ending}
    row = at_path(operation.reply.schema, rows).items
    if holder and more and "after" in bare(names[holder]) and "id" in row.properties:
        last, test = f"last({field_of('body', *rows)}).id", field_of("body", *more.path)
        return {"token": names[holder], "next": f"= {last} if {test} else None"}
    if link and operation.method == "GET":
        return {"url": _read(link.path)}
    if numbered:
        return {numbered[0]: names[numbered[0]]}
    if "link" in operation.reply.headers:
        return {"url": "= links.get('next')"}
    return None


def _read(path: Path) -> str:
    return "= " + field_of("body", *path)


def _body_of(operation: Operation) -> Schema | None:
    content = operation.body.content if operation.body else {}
    return next((content[t].schema for t in sorted(content, key=lambda t: not is_json(t))), None)


def _fields(schema: Schema, levels: int) -> Iterator[tuple[Path, Schema]]:
    if schema.kind == "object" and levels:
        for name, field in schema.readable_properties.items():
            yield (name,), field
            if levels > 1 and len(field.properties) <= _MOST_WRAPPER_FIELDS:
                yield from (((name, *path), inner) for path, inner in _fields(field, levels - 1))
