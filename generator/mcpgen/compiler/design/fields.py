"""Warnings on what tools take and return."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ... import ir
from ...actions import model
from ...expr.secrets import is_unmarked_secret
from ...expr.types import NUMBERS, Type
from ...ir.walk import result_fields
from ...text.diagnostics import Span
from ...text.frozen import frozen
from ...text.nodes import Mapping, Node, Scalar, Word
from ...text.words import snake
from .finding import Finding, input_span, warning

_WIDEST_ROW = 12
_ID = re.compile(r"(.+_)?(id|uuid|guid|gid|sid)s?")
_LONG_TEXT = "body|description|text|content|message|notes?|comment|html|markdown|bio|transcript"
_EVERYTHING = re.compile(
    r"(include|with|show)_(all|everything|details?|full|raw)(_fields)?"
    r"|expand(ed)?|full|verbose|detailed|details|raw|all_fields|fields|include"
)
_KNOB = re.compile(
    r"page(_number|_size|_token)?|per_page|offset|skip|limit|max_results|next_token"
    r"|sort(_by|_order|_direction|_key)?|order_by"
)
_REWORKED = re.compile(
    r"^f['\"]|^(str|int|clip)\(|\.(lower|upper|replace|split)\(|:[^]]*]$|['\"] *\+|\+ *['\"]"
)


@frozen
class _Use:
    """A name in a tool's inputs or, at any depth, in its result."""

    action: ir.Action
    name: str
    type: Type
    span: Span | None
    # The field that holds it, if it is nested.
    within: str | None = None


def review(program: ir.Program) -> Iterator[Finding]:
    taken = [
        _Use(action, input.name, input.type, input_span(action, input))
        for action in program.actions
        for input in action.inputs
    ]
    returned = [use for action in program.actions for use in _returned(action)]
    yield from _two_types([*taken, *returned])
    yield from _inputs(taken, returned)
    yield from _results(returned)
    for action in program.actions:
        yield from _reworked_ids(action)
        yield from _row(action)


def _returned(action: ir.Action) -> Iterator[_Use]:
    for name, field in result_fields(action):
        yield _Use(action, name, field.type, field.span)
        yield from _nested(action, name, field.type, field.span)


def _nested(action: ir.Action, name: str, type: Type, span: Span | None) -> Iterator[_Use]:
    type = innermost(type)
    for key, field in type.shape.fields.items() if type.shape else ():
        yield _Use(action, key, field.type, field.span or span, name)
        yield from _nested(action, key, field.type, field.span or span)
    # An object that is returned whole shows all its fields. Their types are the API's affair.
    for key in type.record.schema.properties if type.record else ():
        yield _Use(action, key, Type("any"), span, name)


def _family(type: Type) -> str | None:
    """Types that a model can pass from one tool to the next share a family."""
    if type.kind in ("any", "none", "null", "nothing", "unknown"):
        return None
    if type.kind in ("list", "tuple"):
        return "a list"
    return (
        "a number"
        if type.kind in NUMBERS
        else "an object"
        if type.record or type.kind == "map"
        else str(type)
    )


def _two_types(uses: list[_Use]) -> Iterator[Finding]:
    firsts: dict[str, _Use] = {}
    for use in uses:
        if _family(use.type) and use.name != "result":
            first = firsts.setdefault(use.name, use)
            if _family(first.type) != _family(use.type):
                yield warning(
                    "name-with-two-types",
                    use.action,
                    use.span,
                    f"`{use.name}` is {use.type} here, and {first.type} in `{first.action.name}`",
                    "give both the same type, or rename one",
                    "a model passes a value on unchanged when the names match",
                )


def _inputs(taken: list[_Use], returned: list[_Use]) -> Iterator[Finding]:
    # A tool that only echoes its input is no source of that id.
    echoes = {(use.action, use.name) for use in taken}
    sources = {
        use.name for use in returned if use.action.rows or (use.action, use.name) not in echoes
    }
    for use in taken:
        name, action = snake(use.name), use.action
        if _ID.fullmatch(name) and not sources & {
            use.name,
            use.name.removesuffix("s"),
            f"{use.name}s",
        }:
            yield warning(
                "unreturned-id",
                action,
                use.span,
                f"`{action.name}` takes `{use.name}`, which no tool returns without being given it",
                "return it under this name from a tool that finds things, or take a name instead",
                "a model that cannot look an id up will guess one",
            )
        if action.change:
            continue
        if _EVERYTHING.fullmatch(name):
            yield warning(
                "include-everything-flag",
                action,
                use.span,
                f"`{use.name}` lets the model ask for everything",
                "keep this result small, and add a `detail` action for the rest",
                "a model sets such a flag to be safe, and fills its context",
            )
        if _KNOB.fullmatch(name):
            yield warning(
                "paging-input",
                action,
                use.span,
                f"`{use.name}` leaves paging or sorting to the model",
                "fix the order and `limit` in the action; a list already takes a `cursor`",
                "a model that does page arithmetic skips and repeats rows",
            )


def _results(returned: list[_Use]) -> Iterator[Finding]:
    for use in returned:
        if use.name == "id" and use.within not in (None, "result"):
            yield warning(
                "nested-id",
                use.action,
                use.span,
                f"the id of `{use.within}` is nested in it as `id`",
                "return it as a field with a name of its own, such as `customer_id`",
                "a model finds an id by the name that the next tool takes",
            )
        if is_unmarked_secret(use.name, use.type):
            yield warning(
                "secret-in-result",
                use.action,
                use.span,
                f"`{use.action.name}` returns `{use.name}`, which looks like a secret",
                "leave it out, or wrap it in `secret(...)` if the request needs it",
                "whatever a tool returns ends up in transcripts",
            )


def _returned_texts(returns: Node | None) -> Iterator[tuple[Word, Word]]:
    for name, node in returns.entries.items() if isinstance(returns, Mapping) else ():
        if isinstance(node, Scalar) and isinstance(node.value, Word):
            yield name, node.value


def _reworked_ids(action: ir.Action) -> Iterator[Finding]:
    syntax = action.syntax
    row = syntax.rows.returns if isinstance(syntax, model.ListAction) else None
    for name, text in (*_returned_texts(row), *_returned_texts(syntax.returns)):
        reworked = _REWORKED.search(text[1:].strip()) if text.startswith("=") else "{" in text
        if reworked and _ID.fullmatch(snake(name)):
            yield warning(
                "re-encoded-id",
                action,
                text.span,
                f"`{name}` is not the id as the API gave it",
                "return the id unchanged",
                "other tools and servers know only the original",
            )


def _row(action: ir.Action) -> Iterator[Finding]:
    if not (action.rows and isinstance(action.syntax, model.ListAction)):
        return
    rows, fields = action.syntax.rows, action.rows.row.fields
    reason = "each field is paid for in every row, and a full result ends its page early"
    fix = "keep what is needed to choose a row, and move the rest to a `detail` action"
    if len(fields) > _WIDEST_ROW:
        message = f"a row of `{action.name}` has {len(fields)} fields; {_WIDEST_ROW} are enough"
        yield warning("wide-row", action, rows.at("returns"), message, fix, reason)
    for name, field in fields.items():
        if innermost(field.type).kind in ("record", "shape", "map", "tuple"):
            message = f"`{name}` nests {field.type} in every row"
            yield warning(
                "nested-row", action, field.span or rows.at("returns"), message, fix, reason
            )
    for name, text in _returned_texts(rows.returns):
        whole = re.fullmatch(rf"= *[\w.]+\.(\w+_)?({_LONG_TEXT})( or .*)?", text.strip())
        if whole and name in fields and fields[name].type.kind in ("str", "any"):
            clipped = f"shorten it: `= clip({text[1:].strip()}, 200)`"
            yield warning(
                "unclipped-text", action, text.span, f"`{name}` may be long", clipped, reason
            )


def innermost(type: Type) -> Type:
    return innermost(type.item) if type.kind == "list" else type
