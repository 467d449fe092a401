"""Frozen dataclasses that are quick to define.

`dataclass(frozen=True)` compiles six methods for each class, and every command would pay for that
at its start. Here only `__init__` is compiled. It is mypy that refuses an assignment to a field.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import partial
from operator import attrgetter
from reprlib import recursive_repr
from typing import Any, TypeVar, dataclass_transform, overload

T = TypeVar("T")


@overload
def frozen(cls: type[T], /, *, eq: bool = True, kw_only: bool = False) -> type[T]: ...
@overload
def frozen(*, eq: bool = True, kw_only: bool = False) -> Callable[[type[T]], type[T]]: ...
@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: Any = None, /, *, eq: bool = True, kw_only: bool = False) -> Any:
    if cls is None:
        return partial(frozen, eq=eq, kw_only=kw_only)
    # Without a docstring, `dataclass` works out a signature to serve as one.
    cls.__doc__ = cls.__doc__ or cls.__name__
    dataclass(cls, eq=False, repr=False, kw_only=kw_only)
    methods = {"__repr__": _repr, **(_comparisons(cls) if eq else {})}
    for name, method in methods.items():
        if vars(cls).get(name) is None:
            setattr(cls, name, method)
    return cls


@recursive_repr()
def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _comparisons(cls: Any) -> dict[str, Callable[..., object]]:
    names = [each.name for each in fields(cls) if each.compare]
    values = _tuple_getter(names)

    def equal(self: object, other: object) -> Any:
        return values(self) == values(other) if type(other) is type(self) else NotImplemented

    return {"__eq__": equal, "__hash__": lambda self: hash(values(self))}


def _tuple_getter(names: list[str]) -> Callable[[Any], tuple[Any, ...]]:
    if len(names) > 1:  # Only then does `attrgetter` give a tuple.
        return attrgetter(*names)
    return lambda self: tuple(getattr(self, name) for name in names)
