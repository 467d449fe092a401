"""Imports the few models of openapi-pydantic that are used, and not the rest.

The library's `__init__` files build every model of OpenAPI 3.0 and 3.1, which takes several times
as long. So its packages are left empty while the modules of these models are imported.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any

from ..text.words import snake

_PACKAGES = ("openapi_pydantic", "openapi_pydantic.v3", "openapi_pydantic.v3.v3_1")


@cache
def model_named(name: str) -> Any:
    """The class that is `openapi_pydantic.<name>`."""
    with ExitStack() as stack:
        for package in _PACKAGES:
            stack.enter_context(_left_empty(package))
        model = _imported(name)
        if not model.__pydantic_complete__:
            # The one forward reference among them, which the package's `__init__` would resolve.
            model.model_rebuild(_types_namespace={"Header": _imported("Header")})
    return model


def _imported(name: str) -> Any:
    return getattr(import_module(f"{_PACKAGES[-1]}.{snake(name)}"), name)


@contextmanager
def _left_empty(package: str) -> Iterator[None]:
    """Afterwards, an ordinary import of the package gives all of it."""
    spec = None if package in sys.modules else find_spec(package)
    if spec:
        sys.modules[package] = module_from_spec(spec)
    try:
        yield
    finally:
        if spec:
            del sys.modules[package]
