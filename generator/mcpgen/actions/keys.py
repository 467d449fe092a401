"""The keys of each section of actions.yaml, as the reader and the editor schema see them."""

from __future__ import annotations

from dataclasses import MISSING, fields
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from ..text.frozen import frozen
from ..text.nodes import Node
from .model import Section

DURATION = r"([0-9]{1,8}(?:\.[0-9]{1,3})?) ?(ms|s|m|h|d)"

_NOT_KEYS = ("span", "written", "dropped")


@frozen
class Key:
    attribute: str
    type: Any
    required: bool
    may_be_empty: bool


@cache
def keys_of(section: type) -> dict[str, Key]:
    hints = get_type_hints(section, include_extras=True)
    return {
        field.name.removesuffix("_"): Key(
            field.name,
            hints[field.name],
            required=field.default is MISSING and field.default_factory is MISSING,
            may_be_empty=field.default_factory is not MISSING,
        )
        for field in fields(section)
        if field.name not in _NOT_KEYS
    }


@cache
def forms_of(hint: Any) -> tuple[Any, ...]:
    """The ways to write a value of this type. Any value at all is the one form `Node`."""
    forms = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    if get_args(Node)[0] in forms:
        return (Node,)
    return tuple(form for form in forms if form is not NoneType)


def is_section(form: Any) -> bool:
    return isinstance(form, type) and issubclass(form, Section)
