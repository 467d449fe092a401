"""Checks the `paging` keys that read a page: `items`, `next`, `url`, `more`, `total` and `pages`."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..expr import build, values
from ..expr.absence import Need, settled
from ..expr.lower import lower, mismatch, operand
from ..expr.scope import Scope, Symbol
from ..expr.syntax import Template, is_expression, parse
from ..expr.types import FREE_TEXT, Type, map_of, untyped
from ..ir.paging import OfPage, Path
from ..runtime.core.paging_words import Meaning, field_of, word_at
from ..spec import Operation
from ..spec.paging import declares, lists_in, only_list, signs_in
from ..text import nodes
from ..text.diagnostics import error
from ..text.frozen import frozen
from .context import on_reply


@frozen
class PageValues:
    operation: Operation
    reply: Type
    scope: Scope

    def _scope(self, body: Type | None) -> Scope:
        links = Symbol(build.attribute("page", "links"), map_of(FREE_TEXT))
        return on_reply(self.scope, body, "page").with_symbols({"links": links})

    def items(self, node: nodes.Node | None, at: nodes.Word) -> tuple[OfPage, Type]:
        """The rows, and the type of one."""
        scope = self._scope(self.reply)
        tree = _expression(node or self._only_list(at), scope)
        found = operand(tree, scope, Need.VALUE, "list")
        code = (
            build.any_of([settled(found).code, build.sequence([])]) if found.guards else found.code
        )
        item = untyped("item") if found.type.item.kind == "nothing" else found.type.item
        return _of_page(tree, code), item

    def _only_list(self, at: nodes.Word) -> nodes.Node:
        schema = self.operation.reply.schema
        path = only_list(schema) if schema.kind in ("array", "any", "object") else None
        if path is None:
            lists = lists_in(schema)
            message = f"the reply of {self.operation.id} has {len(lists) or 'no'} lists"
            example = field_of("body", (lists or ["data"])[0])
            fix = f"say which holds the items: `paging: {{items: = {example}}}`"
            raise error("ambiguous", message, at.span, fix)
        return nodes.Scalar(nodes.Word("= " + field_of("body", *path), at.span), at.span)

    def scalar(self, node: nodes.Node | None, *meanings: Meaning) -> OfPage | None:
        """A value that means one of `meanings`. It is None on a page that lacks it."""
        if node is None:
            return None
        tree = _expression(node, self._scope(self.reply))
        body = None if self._is_left_out_of_spec(tree, meanings) else self.reply
        scope = self._scope(body).but(lenient=True)
        found = settled(lower(tree, scope))
        if "more" in meanings:
            # A header holds its flag as text.
            is_header = found.type.kind == "str" and any(_headers(tree))
            if found.type.kind not in ("bool", "any") and not is_header:
                raise mismatch(tree, found.type, "true or false")
        elif found.type.kind not in ("str", "int", "decimal", "datetime", "any"):
            raise mismatch(tree, found.type, "a text or a number")
        return _of_page(tree, found.code)

    def _is_left_out_of_spec(self, tree: ast.expr, meanings: tuple[Meaning, ...]) -> bool:
        """A usual name, such as `nextLink`, may be read though the spec has no field like it."""
        schema = self.operation.reply.schema
        path = next(_body_paths(tree), ())
        if declares(schema, path) or any(sign.meaning in meanings for sign in signs_in(schema)):
            return False
        words = (word_at(path[start:]) for start in range(len(path)))
        is_links = path[-1] in ("link", "links") and "link" in meanings
        return is_links or any(word and word.meaning in meanings for word in words)


def first_path(node: nodes.Node | None) -> Path | None:
    """The first field that an expression such as `body.links.next` reads."""
    word = getattr(node, "value", None)
    if not isinstance(word, nodes.Word) or not is_expression(word):
        return None
    return next(_body_paths(parse(word)), None) or None


def _expression(node: nodes.Node, scope: Scope) -> ast.expr:
    tree = values.tree_of(node, scope)
    if tree is None or (isinstance(tree, Template) and not tree.holes):
        raise error("missing-equals", "this must read the page", node.span, "write `= body.field`")
    return tree


def _of_page(tree: ast.expr, code: ast.expr) -> OfPage:
    negated = isinstance(tree, ast.UnaryOp) and isinstance(tree.op, ast.Not)
    paths, headers = tuple(_body_paths(tree)), tuple(_headers(tree))
    return OfPage(build.function("page", code), paths, headers, negated)


def _chain(node: ast.AST) -> tuple[ast.AST, Path]:
    """What a chain of fields starts from, and its keys."""
    match node:
        case (
            ast.Call(ast.Attribute(inner, "get"), [ast.Constant(str(key)), *_])
            | ast.Subscript(inner, ast.Constant(str(key)))
            | ast.Attribute(inner, key)
        ):
            root, keys = _chain(inner)
            return root, (*keys, key)
    return node, ()


def _chains(node: ast.AST) -> Iterator[tuple[str, Path]]:
    """Each name that an expression reads, with the keys below it. A value comes before its test."""
    root, keys = _chain(node)
    children: list[ast.AST]
    match root:
        case ast.Name(name):
            yield name, keys
            return
        case ast.IfExp(test, value, otherwise):
            children = [value, otherwise, test]
        case ast.Call(ast.Attribute(owner), arguments):
            # A method's name is no field.
            children = [owner, *arguments]
        case Template():
            children = list(root.holes)
        case _:
            children = list(ast.iter_child_nodes(root))
    for child in children:
        yield from _chains(child)


def _body_paths(tree: ast.expr) -> Iterator[Path]:
    return (keys for name, keys in _chains(tree) if name == "body")


def _headers(tree: ast.expr) -> Iterator[str]:
    for name, keys in _chains(tree):
        if name == "links":
            yield "link"
        elif name == "headers":
            yield from keys[:1]
