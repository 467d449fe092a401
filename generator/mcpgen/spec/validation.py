"""Validates one object of a spec at a time with openapi-pydantic, once it is reached.

Only the keys that are read are handed over, so a fault in an example or an extension is no error.
The library is slow to import, so that waits for the first call.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, Literal, overload

from ..text.diagnostics import UserError
from .documents import Place
from .openapi_models import model_named

if TYPE_CHECKING:
    import openapi_pydantic as oas
    from pydantic_core import ErrorDetails

_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_EXAMPLES = {"in": "query", "name": "NAME", "url": "https://HOST", "default": "VALUE"}
_Changes = Mapping[str, Any] | None


@overload
def validated(
    m: Literal["Schema"], p: Place, k: Iterable[str], c: _Changes = None, /
) -> oas.Schema: ...
@overload
def validated(
    m: Literal["Parameter"], p: Place, k: Iterable[str], c: _Changes = None, /
) -> oas.Parameter: ...
@overload
def validated(
    m: Literal["RequestBody"], p: Place, k: Iterable[str], c: _Changes = None, /
) -> oas.RequestBody: ...
@overload
def validated(
    m: Literal["Encoding"], p: Place, k: Iterable[str], c: _Changes = None, /
) -> oas.Encoding: ...
@overload
def validated(
    m: Literal["Server"], p: Place, k: Iterable[str], c: _Changes = None, /
) -> oas.Server: ...
def validated(model: str, place: Place, keys: Iterable[str], changes: _Changes = None, /) -> Any:
    """The `keys` at `place`, as an OpenAPI 3.1 object. `changes` mend what is known to differ."""
    from pydantic import ValidationError

    place.expect(dict, "a mapping")
    data = {key: place.get(key) for key in keys} | dict(changes or {})
    try:
        return model_named(model).model_validate(
            {key: value for key, value in data.items() if value is not None}
        )
    except ValidationError as invalid:
        raise _fault(model, place, invalid.errors(include_url=False)[0]) from None


def _fault(model: str, place: Place, detail: ErrorDetails) -> UserError:
    key = str(detail["loc"][0])
    faulty = place[key]
    instead = {key: _EXAMPLES[key]} if key in _EXAMPLES else None
    if faulty.value is None:
        message = f"this {model.lower()} has no `{key}`"
        return faulty.fault("spec-invalid", message, f"add `{key}`", instead)
    if key == "type":
        close = get_close_matches(str(faulty.value).lower(), _TYPES, n=1, cutoff=0.55)
        message = f"`{faulty.value}` is not a type"
        fix = f"use one of {', '.join(_TYPES)}"
        return faulty.fault("spec-invalid", message, fix, {key: close[0]} if close else None)
    problem = detail["msg"].removeprefix("Input ")
    message = f"`{key}` of this {model.lower()} is invalid: {problem}"
    return faulty.fault("spec-invalid", message, f"correct `{key}`", instead)
