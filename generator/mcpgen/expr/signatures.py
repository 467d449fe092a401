"""Binds a call to the table of functions, and gives its handler the arguments."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import replace

from ..runtime.core.errors import ToolError
from ..runtime.language import functions as runtime_functions
from ..text.diagnostics import error, nearest
from ..text.frozen import frozen
from . import build
from .absence import Expr, Need, absent_like, derived, maybe_none, present, required
from .blame import label
from .collections import items_of
from .logic import refuse_unordered
from .lower import conform, lower, mismatch, operand, rule
from .scope import Scope
from .spelling import read_each, read_if_needed
from .syntax import fault, source_of, span_of
from .types import ANY, Kind, Type, keep_whole, list_of


@frozen
class Use:
    """One call of a function, with its arguments by name."""

    node: ast.Call
    arguments: dict[str, ast.expr]
    scope: Scope
    need: Need

    @property
    def name(self) -> str:
        return str(getattr(self.node.func, "id", None) or getattr(self.node.func, "attr", ""))

    def label(self, argument: str) -> ast.expr:
        return label(self.arguments[argument], self.scope)

    def value(self, argument: str, *kinds: Kind, strict: bool = False) -> Expr:
        need = Need.VALUE if strict else self.need.shallow
        node = self.arguments[argument]
        value = read_if_needed(operand(node, self.scope, need), node, kinds)
        return conform(value, node, need, *kinds)

    def key_function(self, item: Type) -> tuple[Scope, ast.Name, ast.expr]:
        """The scope within the `key` lambda, its variable and its body."""
        key = self.arguments["key"]
        if (
            not isinstance(key, ast.Lambda)
            or len(list(ast.iter_child_nodes(key.args))) != 1
            or not key.args.args
        ):
            fix = "write `key=lambda x: x.a`"
            raise fault("bad-arguments", "`key` is a lambda of one name", key, fix)
        return *self.scope.inner().bind(key.args.args[0].arg, item, "item"), key.body

    def applied(
        self, runtime: str, argument: str, kinds: tuple[Kind, ...], gives: Type, *more: Expr
    ) -> Expr:
        """A call of one of the runtime's functions that give None for None."""
        node = self.arguments[argument]
        value = read_if_needed(lower(node, self.scope, self.need.shallow), node, kinds)
        if gives.kind == "date" and _is_date_object(value.type):
            keep_whole(value.type)
            found = present(value, node)
            type = replace(ANY, missing=source_of(node))
            value = derived(build.call("to_json", found.code), type, found)
            value = required(value, self.need.shallow, node)
        if value.type.kind not in kinds or value.type.null:
            value = conform(present(value, node), node, self.need.shallow, *kinds)
        if gives.kind == value.type.kind == "str":
            gives = replace(value.type, values=None, spells=None)
        elif gives.kind == value.type.kind:
            return value
        if isinstance(value.code, ast.Constant) and value.type.kind == "str" and not more:
            try:
                getattr(runtime_functions, runtime)(value.code.value, "")
            except ToolError:
                raise mismatch(node, value.type, str(gives), "correct it") from None
        arguments = [value.code, *(extra.code for extra in more)]
        may_fail = runtime in ("to_int", "to_decimal", "from_epoch") or value.type.kind in (
            "str",
            "any",
        )
        arguments += [self.label(argument)] if may_fail and not more else []
        return derived(
            build.call(runtime, *arguments), absent_like(gives, value.type), value, *more
        )

    def items(self, need: Need | None = None) -> Expr:
        return items_of(self.arguments["list"], self.scope, self.need if need is None else need)

    def full_items(self, *kinds: Kind) -> Expr:
        """A list to sum or to order, so none of its items may be None."""
        node, items = self.arguments["list"], self.items(Need.EVERYTHING)
        item = items.type.item
        if item.nullable:
            source, item = build.constant(item.missing), item.present
            items = derived(build.call("need_each", items.code, source), list_of(item), items)
        if item.spells in kinds and "str" not in kinds:
            items = read_each(items, node)
            item = items.type.item
        if any(inner.optional for inner in item.walk()):
            raise maybe_none(getattr(node, "elt", node), f"`{self.name}` needs a value")
        if item.kind == "any" and self.name == "sum":
            type = list_of(Type(kinds[0]))
            code = build.call("checked", items.code, build.annotation(type), self.label("list"))
            return derived(code, type, items)
        refuse_unordered(item, node)
        if item.kind not in (*kinds, "nothing"):
            wanted = "a list of numbers" if self.name == "sum" else "values that have an order"
            raise mismatch(node, items.type, wanted, "use a field of each, or give a `key=`")
        return items


def _is_date_object(type: Type) -> bool:
    """As Google's APIs write a date."""
    return bool(type.record and set(type.record.schema.properties) == {"year", "month", "day"})


Handler = Callable[[Use], Expr]
FUNCTIONS: dict[str, tuple[str, Handler]] = {}
METHODS: dict[str, tuple[str, Handler]] = {}
_INSTEAD = {"float": "decimal", "set": "unique", "timedelta": "duration", "groupby": "group"}


def function(*signatures: str) -> Callable[[Handler], Handler]:
    """Register by signature: `?` marks what may be left out, and `=` what must also be named."""

    def register(handler: Handler) -> Handler:
        for signature in signatures:
            table = METHODS if signature.startswith(".") else FUNCTIONS
            table[signature.lstrip(".").partition("(")[0]] = (signature, handler)
        return handler

    return register


@rule.register
def _call(node: ast.Call, scope: Scope, need: Need) -> Expr:
    is_method = isinstance(node.func, ast.Attribute)
    name = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
    table = METHODS if is_method else FUNCTIONS
    if name is None or any(keyword.arg is None for keyword in node.keywords):
        return rule.dispatch(ast.expr)(node, scope, need)
    if name not in table:
        message = f"there is no {'method' if is_method else 'function'} `{name}`"
        meant = _INSTEAD.get(name, name)
        fix = f"write `{meant}(...)`" if meant in FUNCTIONS else nearest(name, table)
        fix = "write `now` or `date(now)`" if name in ("now", "today", "utcnow") else fix
        raise error("unknown-function", message, span_of(node.func), fix)
    signature, handler = table[name]
    parameters = signature.partition("(")[2].rstrip(")").replace(",", " ").split()
    positional = [p.rstrip("?") for p in parameters if not p.endswith("=")]
    named = {str(keyword.arg): keyword.value for keyword in node.keywords}
    arguments = dict(zip(positional, node.args, strict=False))
    is_wrong = (
        (len(node.args) > len(positional) and "..." not in parameters)
        or len(named) < len(node.keywords)
        or any(key in arguments or key not in [p.rstrip("?=") for p in parameters] for key in named)
        or any(p not in {**arguments, **named} for p in parameters if p[-1] not in "?=.")
    )
    if is_wrong:
        raise fault(
            "bad-arguments", f"these arguments do not fit `{name}`", node, f"write {signature}"
        )
    if isinstance(node.func, ast.Attribute):
        arguments["self"] = node.func.value
    return handler(Use(node, {**arguments, **named}, scope, need))
