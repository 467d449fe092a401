"""Parses expressions, texts with holes, and `for` clauses."""

from __future__ import annotations

import ast
import keyword
import re
import warnings
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Any

from ..text import nodes
from ..text.diagnostics import Span, UserError, error
from ..text.frozen import frozen
from ..text.nodes import Word

MAX_LENGTH = 4000
MAX_DEPTH = 32

_STRING = (
    r"""(?:'{3}(?:\\.|[^\\])*?'{3}|"{3}(?:\\.|[^\\])*?"{3}|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")"""
)
_TOKEN = re.compile(rf"(?P<f>\b[fF])?{_STRING}|(?<![^\w)\]]\d)\.(?P<member>[A-Za-z]+)\b|#", re.S)
_HOLE_TOKEN = re.compile(rf"{_STRING}|[][(){{}}:]", re.S)


class Template(ast.expr):
    """A text with holes: a whole YAML string, or an f-string in an expression."""

    _fields = ("holes",)

    def __init__(self, parts: list[str | Hole]) -> None:
        super().__init__()
        self.parts = parts
        self.holes = [part.value for part in parts if isinstance(part, Hole)]


@frozen
class Hole:
    value: ast.expr
    format: str


@frozen
class Place:
    word: Word
    start: int
    end: int


def _place(node: ast.AST) -> Place:
    place: Place = vars(node)["place"]
    return place


def put_at(node: ast.expr, first: ast.AST, last: ast.AST) -> ast.expr:
    """Give a rewritten node the place of the nodes that it stands for."""
    vars(node)["place"] = Place(_place(first).word, _place(first).start, _place(last).end)
    return node


def span_of(node: ast.AST) -> Span:
    place = _place(node)
    member = len(node.attr) if isinstance(node, ast.Attribute) else place.end - place.start
    return place.word.part(place.end - member, place.end)


def source_of(node: ast.AST) -> str:
    place = _place(node)
    return " ".join(place.word[place.start : place.end].split())


def fault(id: str, message: str, node: ast.AST, fix: str, *notes: str) -> UserError:
    place = _place(node)
    return error(id, message, place.word.part(place.start, place.end), fix, *notes)


def is_expression(word: Word) -> bool:
    return word.startswith("=")


def parse(word: Word) -> ast.expr:
    """A YAML string as an expression or, without `=`, a `Template`."""
    return _parse(word, word.span)


@lru_cache(maxsize=4096)
def _parse(word: Word, _: Span) -> ast.expr:
    return _expression(word, 1, len(word)) if is_expression(word) else _template(word)


def parse_loop(word: Word) -> tuple[ast.expr, ast.expr]:
    """The target and the items of `x in items`."""
    clause = re.match(r"=?\s*([\w\s,()]+?)\s+in\b", word[:MAX_LENGTH])
    if not clause:
        raise error("bad-loop", "`for` needs a name and a list", word.span, "write `item in items`")
    return _expression(word, *clause.span(1)), _expression(word, clause.end(), len(word))


def parse_path(root: str, path: Word) -> ast.expr:
    """`a.b` as the fields of `root`."""
    node: ast.expr = ast.Name(root, ast.Load())
    vars(node)["place"] = Place(Word(root, path.span), 0, len(root))
    for key in re.finditer(r"[^.]+", path):
        node = ast.Attribute(node, key[0], ast.Load())
        vars(node)["place"] = Place(path, 0, key.end())
    return node


def _expression(word: Word, start: int, end: int) -> ast.expr:
    if end - start > MAX_LENGTH:
        raise _too_complex(word, f"longer than {MAX_LENGTH} characters")
    text = word[start:end]
    if not text.strip():
        raise error(
            "syntax", "the expression is empty", word.span, "write one, or `= ''` for no text"
        )

    def mask(token: re.Match[str]) -> str:
        """Hide from Python's parser what differs between its versions, or what it reserves."""
        if token[0] == "#":
            place = word.part(start + token.start(), start + token.end())
            raise error("syntax", "an expression cannot hold `#`", place, "put it in quotes")
        if token["f"]:
            return "u" + token[0][1:]
        return "." + "_" * len(token["member"]) if keyword.iskeyword(token["member"]) else token[0]

    masked = "(" + _TOKEN.sub(mask, text).replace("\r", "\n") + "\n)"
    lines = masked.split("\n")
    starts = [start - 1]
    for line in lines:
        starts.append(starts[-1] + len(line) + 1)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(masked, mode="eval").body
    except (SyntaxError, ValueError) as problem:
        row, column = getattr(problem, "lineno", None) or 1, getattr(problem, "offset", None) or 1
        at = max(start, min(starts[row - 1] + column - 1, end - 1))
        reason = getattr(problem, "msg", "a character that cannot be written here")
        fix = "write a Python expression; text with no `=` or braces needs none"
        raise error(
            "syntax", f"this is not an expression: {reason}", word.part(at, at + 1), fix
        ) from None
    except (RecursionError, MemoryError):
        raise _too_complex(word, f"nested deeper than {MAX_DEPTH}") from None

    def offset(row: int, column: int) -> int:
        found = starts[row - 1] + len(lines[row - 1].encode()[:column].decode())
        return max(start, min(found, end))

    def locate(node: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise _too_complex(word, f"nested deeper than {MAX_DEPTH}")
        if isinstance(node, list):
            return [locate(item, depth) for item in node]
        if not isinstance(node, ast.AST):
            return node
        for name, child in ast.iter_fields(node):
            setattr(node, name, locate(child, depth + 1))
        if not isinstance(node, (ast.expr, ast.keyword)):
            return node
        first = offset(node.lineno, node.col_offset)
        last = offset(node.end_lineno or 1, node.end_col_offset or 0)
        return _restore(node, Place(word, first, last))

    located: ast.expr = locate(tree, 0)
    return located


def _restore(node: Any, place: Place) -> Any:
    """Undo the masking, and read numbers exactly."""
    written = place.word[place.start : place.end]
    if isinstance(node, ast.Attribute) and not node.attr.strip("_"):
        node.attr = written[-len(node.attr) :]
    elif isinstance(node, ast.Constant) and isinstance(node.value, float):
        vars(node)["value"] = Decimal(written)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        prefixes = {bool(token["f"]) for token in _TOKEN.finditer(written)}
        span = place.word.part(place.start, place.end)
        if len(prefixes) > 1:
            raise error(
                "syntax", "an f-string stands next to a plain string", span, "join them with `+`"
            )
        if True in prefixes:
            node = _template(Word(node.value, span))
    vars(node)["place"] = place
    return node


def _too_complex(word: Word, how: str) -> UserError:
    return error("too-complex", f"the expression is {how}", word.span, "split it into steps")


def _template(word: Word) -> Template:
    parts: list[str | Hole] = []
    text, position = [], 0
    braces = re.compile(r"\{\{|\}\}|[{}]")
    while brace := braces.search(word, position):
        text.append(word[position : brace.start()])
        position = brace.end()
        if len(brace[0]) == 2:
            text.append(brace[0][0])
            continue
        closing = _hole_end(word, position) if brace[0] == "{" else None
        if closing is None:
            fix = f"write `{brace[0] * 2}` for a brace"
            raise error(
                "syntax", f"this `{brace[0]}` has no partner", word.part(*brace.span()), fix
            )
        colon, end = closing
        parts += ["".join(text), Hole(_expression(word, position, colon), word[colon + 1 : end])]
        text, position = [], end + 1
    parts.append("".join(text) + word[position:])
    template = Template([part for part in parts if part != ""])
    vars(template)["place"] = Place(word, 0, len(word))
    return template


def _hole_end(word: Word, start: int) -> tuple[int, int] | None:
    """Where the hole's expression ends, and where its closing brace is."""
    depth = 0
    for token in _HOLE_TOKEN.finditer(word, start):
        if depth == 0 and token[0] in (":", "}"):
            end = word.find("}", token.start())
            return (token.start(), end) if end >= 0 else None
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
    return None


def target_names(target: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(target) if isinstance(node, ast.Name)}


def scoped_children(
    node: ast.AST, bound: frozenset[str]
) -> Iterator[tuple[ast.AST, frozenset[str]]]:
    """Each child, with the names that lambdas and loops have bound where it stands."""
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Lambda):
        bound |= {parameter.arg for parameter in node.args.args}
    elif isinstance(node, (ast.ListComp, ast.GeneratorExp, ast.DictComp)):
        for clause in node.generators:
            yield clause.iter, bound
            bound |= target_names(clause.target)
            children = [*(child for child in children if child is not clause), *clause.ifs]
    for child in children:
        yield child, bound


def free_names(node: ast.AST, bound: frozenset[str] = frozenset()) -> Iterator[str]:
    """The names that it takes from its surroundings, apart from those of functions."""
    if isinstance(node, ast.Name) and node.id not in bound:
        yield node.id
    function = node.func if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else None
    for child, inner in scoped_children(node, bound):
        if child is not function:
            yield from free_names(child, inner)


def handed_on(tree: ast.expr) -> Iterator[ast.expr]:
    """The parts of an expression that go into its value as they are."""
    yield tree
    match tree:
        case (
            ast.Attribute(part)
            | ast.Subscript(part, ast.Constant(str()))
            | ast.ListComp(part)
            | ast.DictComp(_, part)
        ):
            yield from handed_on(part)
        case ast.List(parts) | ast.Dict(_, parts):
            for part in parts:
                yield from handed_on(part)


def names_in(node: nodes.Node) -> set[str]:
    """The names that a value mentions. What does not parse is reported when it is checked."""
    if isinstance(node, nodes.Scalar):
        try:
            return (
                set(free_names(parse(node.value))) if isinstance(node.value, nodes.Word) else set()
            )
        except UserError:
            return set()
    if isinstance(node, nodes.Sequence):
        return set().union(*map(names_in, node.items))
    keys = [nodes.Scalar(key, key.span) for key in node.entries if "{" in key]
    return set().union(*map(names_in, [*keys, *node.entries.values()]))
