"""The label by which a runtime error names a value, marked with whose fault a bad one is."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from . import build
from .scope import Scope
from .syntax import free_names, source_of


def label(node: ast.expr, scope: Scope | None = None) -> ast.expr:
    """The model's if an input has a part in the value, since it can try another. Else the API's."""
    text, names = build.constant(source_of(node)), set(free_names(node))
    symbols = [scope.symbols[name] for name in names if name in scope.symbols] if scope else []
    if "input" in names or any(symbol.from_input for symbol in symbols):
        return build.call("FromInput", text)
    own = of_server(names, scope)
    return build.call(own, text) if own else text


def of_server(names: Iterable[str], scope: Scope | None) -> str | None:
    """Whose fault a value is that is made from these names, if they are all the server's own."""
    symbols = scope.symbols if scope else {}
    others = set(names) - {"settings", "now"}
    blamed = {symbols[name].blame if name in symbols else None for name in others}
    return None if None in blamed else "FromHook" if "FromHook" in blamed else "FromServer"


def is_from_input(node: ast.expr, scope: Scope) -> bool:
    """Whether it is made from inputs alone."""
    symbols = [scope.symbols.get(name) for name in free_names(node)]
    return bool(symbols) and all(symbol and symbol.from_input for symbol in symbols)


def label_of_code(code: ast.expr, source: str, scope: Scope) -> ast.expr:
    """As `label`, for a value that is compiled already. One that mentions nothing is the author's."""
    text, names = build.constant(source), set(free_names(code))
    used = {
        name: symbol
        for name, symbol in scope.symbols.items()
        if not names.isdisjoint(free_names(symbol.code))
    }
    if "hooks" in names:
        return build.call("FromHook", text)
    if any(symbol.from_input for symbol in used.values()):
        return build.call("FromInput", text)
    return build.call("FromServer", text) if used.keys() <= {"settings"} else text
