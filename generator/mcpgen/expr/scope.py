"""What an expression can see, and what is known where it stands."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..text import nodes
from ..text.diagnostics import Diagnostics
from ..text.frozen import frozen
from . import build
from .names import Names
from .reads import guarded_parts
from .types import RecordField, RecordType, ShapeType, Type

FieldsRead = dict[tuple[RecordType, RecordField], None]
# Marks a fact that a Python type checker cannot see, wherever it is used.
UNSEEN = "~"
ANY_CLAIM = ""


@frozen
class Symbol:
    code: ast.expr
    type: Type
    # A skipped step is known to have run where these facts hold: they are its `when`.
    runs_if: frozenset[str] = frozenset()
    # Facts that hold once the step is finished, thanks to its rules.
    proves: frozenset[str] = frozenset()
    # Facts that hold where it is true.
    implies: frozenset[str] = frozenset()
    # An optional step, or one that depends on one.
    may_fail: bool = False
    # A name of the reply that would hide a step or a variable.
    clashes: bool = False
    # Only its fields are values.
    namespace: bool = False
    # A write, or a step whose headers are read: `code` is a handle, and its `body` is the value.
    written: bool = False
    # It is made from the tool's inputs alone, so the model can correct a bad value.
    from_input: bool = False
    # Where neither an API nor an input has a part in it: the runtime's name for whose fault it is.
    blame: str | None = None
    # The attributes of such a name that mean the handle's `headers`.
    header_names: frozenset[str] = frozenset()


@dataclass
class Unit:
    """The function being compiled, and what it has used so far."""

    diagnostics: Diagnostics
    module: str
    class_names: Names
    shapes: list[ShapeType]
    api_modules: list[str]
    # Each read of the caller's claims, with the one that it names.
    claims: dict[ast.expr, str]
    fields_read: FieldsRead = field(default_factory=dict)
    # The types of the expressions lowered so far whose parent is still being lowered.
    operands: list[Type] = field(default_factory=list)
    has_secrets: bool = False
    # The arguments that fill a password field with an unmarked value, and where in each it is.
    passwords: dict[nodes.Scalar, list[tuple[str, ...]]] = field(default_factory=dict)


@frozen
class Scope:
    unit: Unit
    names: Names
    symbols: Mapping[str, Symbol]
    # Each fact, and whether a Python type checker can see it from here too.
    facts: Mapping[str, bool] = field(default_factory=dict)
    # The optional steps that are known to have worked.
    survivors: frozenset[str] = frozenset()
    # The parts of the expression that go into its value as they are.
    handed_on: frozenset[ast.expr] = frozenset()
    # The value only goes into the tool's result.
    passing: bool = False
    # Of the expression at hand, as `reads.passed_parts` and `reads.guarded_parts` give them.
    passed: Mapping[ast.expr, bool] = field(default_factory=dict)
    guarded: Mapping[ast.expr, bool] = field(default_factory=dict)
    # The value decides a rule or a request, so a test on an absent field must not pass for a no.
    acting: bool = False
    writing: bool = False
    in_rule: bool = False
    # A missing key is None: under a guard, and on the replies of a whole API.
    lenient: bool = False
    # The dialect of `quote`, where the parameter that is being filled implies one.
    dialect: str | None = None
    # What to call the class of an object built here.
    hint: str = "Value"

    def but(self, **changes: Any) -> Scope:
        return replace(self, **changes)

    def guarding(self, node: ast.expr) -> Scope:
        """For a value whose absence the author allows for."""
        return self.but(guarded=dict(guarded_parts(node)))

    def with_symbols(self, symbols: Mapping[str, Symbol]) -> Scope:
        return self.but(symbols={**self.symbols, **symbols})

    def with_reply(self, symbols: Mapping[str, Symbol]) -> Scope:
        marked = {name: replace(s, clashes=name in self.symbols) for name, s in symbols.items()}
        return self.with_symbols(marked)

    def knowing(self, facts: Iterable[str], *, visible: bool = True) -> Scope:
        new = {
            fact.lstrip(UNSEEN): visible and not fact.startswith(UNSEEN)
            for fact in sorted(facts)[::-1]
        }
        return self.but(facts={**new, **self.facts}) if new else self

    def knows(self, facts: Iterable[str]) -> bool:
        return all(fact.lstrip(UNSEEN) in self.facts for fact in facts)

    def inner(self) -> Scope:
        """The scope of a nested function."""
        return self.but(names=self.names.child(), facts=dict.fromkeys(self.facts, False))

    def bind(self, name: str, bound: Type, *alternatives: str) -> tuple[Scope, ast.Name]:
        variable = build.name(self.names.variable(name, *alternatives))
        return self.with_symbols({name: Symbol(variable, bound)}), variable
