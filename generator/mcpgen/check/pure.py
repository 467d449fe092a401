"""The steps that compute without calling an API: `pick` and `python`."""

from __future__ import annotations

import ast
import keyword
from dataclasses import replace

from .. import ir
from ..actions import model
from ..expr import build, values
from ..expr.absence import Expr, Need, derived, settled
from ..expr.collections import items_of
from ..expr.lower import lower, operand
from ..expr.names import pascal
from ..expr.schemas import WrittenSchema
from ..expr.scope import Scope
from ..expr.secrets import as_secret, secret_paths, with_paths
from ..expr.spelling import read_to_pick
from ..expr.syntax import parse_path
from ..expr.text import printable
from ..expr.types import ANY, Type
from ..expr.unify import loosely
from ..text import nodes
from ..text.diagnostics import UserError, error
from .bounds import within_bounds
from .context import Context
from .inputs import schema_of


def expression(node: nodes.Node, scope: Scope) -> ast.expr:
    tree = values.tree_of(node, scope)
    if tree is None:
        raise error("missing-equals", "this must be an expression", node.span, "start it with `= `")
    return tree


def check_pick(syntax: model.Step, scope: Scope) -> Expr:
    if not (syntax.pick and syntax.from_ and syntax.by):
        raise error("incomplete", "`pick` needs `from` and `by`", syntax.at("pick"), "add both")
    name = expression(syntax.pick, scope)
    wanted = printable(operand(name, scope, Need.VALUE), name)
    choices = items_of(expression(syntax.from_, scope), scope, Need.VALUE)
    inner, variable = scope.but(names=scope.names.child()).bind("choice", choices.type.item)
    readers = []
    for path in syntax.by if isinstance(syntax.by, list) else [syntax.by]:
        tree = parse_path("choice", path)
        field = settled(printable(lower(tree, inner), tree))
        # A miss lists the choices.
        code = with_paths("keep_secret", field.code, secret_paths(field.type))
        compared = read_to_pick(Expr(code, field.type), wanted)
        readers.append(build.function(variable.id, compared.code))
    code = build.call("pick", wanted.code, choices.code, *readers)
    return derived(code, choices.type.item, wanted, choices)


def check_hook(context: Context, syntax: model.Step, scope: Scope) -> Expr:
    name = syntax.python
    if name is None or syntax.type is None:
        fix = "say what it returns, such as `type: string`"
        raise error("incomplete", "`python` needs `type`", syntax.at("python"), fix)
    for word in (name, *syntax.with_):
        if not word.isidentifier() or not word.isascii() or keyword.iskeyword(word):
            raise error(
                "bad-name", f"`{word}` is not a Python name", word.span, "use letters and `_`"
            )
    field = syntax.type if isinstance(syntax.type, model.Field) else None
    schema = schema_of(context, field) if field else {"type": syntax.type}
    type = context.types(scope.unit.module).of(WrittenSchema(schema), pascal(scope.hint))
    type = replace(type, omitted=bool(field and field.optional))
    arguments = {}
    for key, node in syntax.with_.items():
        value = values.whole(node, scope, Need.EVERYTHING)
        if paths := secret_paths(value.type):
            value, type = (
                Expr(with_paths("keep_secret", value.code, paths), value.type),
                as_secret(type),
            )
        arguments[str(key)] = _plain(value)
    if any(value.type.kind == "unknown" for value in arguments.values()):
        raise UserError
    _declare(context, name, {key: value.type for key, value in arguments.items()}, type, syntax)
    call = build.call(
        build.attribute("hooks", str(name)), **{k: v.code for k, v in arguments.items()}
    )
    kind = build.annotation(type.present)
    label = build.call("FromHook", build.constant(f"{name}()"))
    code = build.call("from_hook" if type.omitted else "checked", call, kind, label)
    # As an open type, since nothing has yet compared it with the enum.
    unchecked = Expr(code, replace(type, open=True))
    return Expr(within_bounds(unchecked, schema, f"{name}()", scope), type)


def _plain(value: Expr) -> Expr:
    """A hook takes objects as dicts, so that it does not depend on generated classes.

    It gets copies, so that sorting one in place changes nothing that is sent later.
    """
    if _has_objects(value.type):
        value = Expr(build.call("to_json", value.code), ANY)
    is_scalar = not value.type.args and value.type.kind != "any"
    return value if is_scalar else Expr(build.call("deepcopy", value.code), value.type)


def _has_objects(type: Type) -> bool:
    return any(
        inner.record or inner.shape or inner.kind == "file" or inner.null for inner in type.walk()
    )


def _declare(
    context: Context, name: nodes.Word, takes: dict[str, Type], type: Type, syntax: model.Step
) -> None:
    type = ANY if _has_objects(type) else type
    takes = {key: replace(taken, counted=False) for key, taken in takes.items()}
    if known := context.hooks.get(name):
        if known.takes.keys() != takes.keys():
            fix = "give " + (", ".join(f"`{key}`" for key in known.takes) or "none")
            raise error(
                "bad-arguments",
                f"`{name}` is called with other arguments elsewhere",
                name.span,
                fix,
            )
        takes = {key: loosely(taken, takes[key], top=False) for key, taken in known.takes.items()}
    context.hooks[name] = ir.Hook(str(name), takes, type, syntax.at("python"))
