"""The functions of the expression language that Python lacks, or gets wrong for money."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, overload

from ..core.clock import in_zone, iso, midnight, parse_date, parse_datetime, zone
from ..core.errors import Refused, bad_data
from .absence import fields_of
from .blame import unusable
from .records import Record, exact_number, spelt_out
from .values import Shape, to_json

T = TypeVar("T")
A = TypeVar("A")
P = ParamSpec("P")
A_contra = TypeVar("A_contra", contravariant=True)
R_co = TypeVar("R_co", covariant=True)
Number = int | Decimal

_QUOTIENTS = Context(prec=28, rounding=ROUND_HALF_UP)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_CHOICES_SHOWN = 20
# For each dialect of `quote`: its quotation mark, and what it puts before one inside a text.
DIALECTS = {
    "backslash": ('"', "\\"),
    "doubled": ('"', '"'),
    "odata": ("'", "'"),
    "soql": ("'", "\\"),
}


class _PassesNone(Protocol[A_contra, P, R_co]):
    @overload
    def __call__(self, value: A_contra, /, *args: P.args, **kwargs: P.kwargs) -> R_co: ...
    @overload
    def __call__(
        self, value: A_contra | None, /, *args: P.args, **kwargs: P.kwargs
    ) -> R_co | None: ...


def _passes_none(function: Callable[Concatenate[A, P], T]) -> _PassesNone[A, P, T]:
    def guarded(value: Any, /, *args: Any, **kwargs: Any) -> Any:
        return None if value is None else function(value, *args, **kwargs)

    return guarded


def one(items: Sequence[T], source: str) -> T:
    if not items:
        raise Refused(
            f"Nothing was found for `{source}`.", code="NOT_FOUND", next="Check the input."
        )
    if len(items) > 1:
        message = f"{len(items)} were found for `{source}`, where exactly one is needed."
        raise Refused(message, next="Ask the user which one is meant.")
    return items[0]


def first(items: Sequence[T]) -> T | None:
    return items[0] if items else None


def last(items: Sequence[T]) -> T | None:
    return items[-1] if items else None


def pick(wanted: object, choices: Sequence[T], *by: Callable[[T], object]) -> T:
    """The one choice that `wanted` names, in any letter case, trying the fields in order."""
    name = text_of(wanted)

    def matches(value: object) -> bool:
        if isinstance(value, Decimal):
            return value == as_amount(name)
        return value is not None and text_of(value).casefold() == name.casefold()

    def listed(some: Sequence[T]) -> str:
        names = [
            join(unique(read(choice) for read in by), " / ") for choice in some[:_CHOICES_SHOWN]
        ]
        more = f" and {len(some) - len(names)} more" if len(some) > len(names) else ""
        return (join(quote(clip(name, 80)) for name in names) or "none") + more

    for read in by:
        found = [choice for choice in choices if matches(read(choice))]
        if len(found) == 1:
            return found[0]
        if found:
            message = f"{quote(name)} matches several: {listed(found)}."
            raise Refused(message, next="Ask the user which one is meant.")
    message = f"{quote(name)} matches nothing. The choices are: {listed(choices)}."
    raise Refused(message, code="NOT_FOUND", next="Use one of the choices, or ask the user.")


def paired(pairs: Iterable[T], source: str) -> list[T]:
    """A strict `zip`. If `when` has left items out of one list, the rest would pair wrongly."""
    try:
        return list(pairs)
    except ValueError:
        raise unusable(source, "pairs lists of different lengths") from None


def unique(items: Iterable[T], by: Callable[[T], object] | None = None) -> list[T]:
    kept: dict[object, T] = {}
    for item in items:
        kept.setdefault(hashable(by(item) if by else item), item)
    return list(kept.values())


def hashable(value: object) -> object:
    """A key that is equal for equal values, whatever the order of their fields."""
    if isinstance(value, (str, int)):
        return value
    if isinstance(value, (list, tuple)):
        return tuple(map(hashable, value))
    if isinstance(value, (Mapping, Record, Shape)):
        fields = to_json(value) if isinstance(value, Record) else fields_of(value, "")
        is_object = isinstance(fields, Mapping)
        return frozenset(map(hashable, fields.items())) if is_object else hashable(fields)
    return value


def flatten(lists: Iterable[Iterable[T] | None]) -> list[T]:
    return [item for items in lists for item in items or ()]


def count(items: Iterable[object], value: object) -> int:
    return sum(item == value for item in items)


def total_of(items: Sequence[object]) -> int | None:
    """The API's count, which the items of a paged call carry."""
    return getattr(items, "total", None)


def text_of(value: object) -> str:
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, date):
        return iso(value)
    if not isinstance(value, (str, int, timedelta)):
        raise bad_data("The API sent an object, a list or nothing where a text was expected.")
    return str(value)


def join(items: Iterable[object], sep: str = ", ") -> str:
    return sep.join(text_of(item) for item in items if item is not None)


@_passes_none
def clip(text: str, size: int) -> str:
    size = max(size, 0)
    return text if len(text) <= size else f"{text[:size]}… [{len(text) - size} more characters]"


def quote(text: str, dialect: str = "backslash") -> str:
    mark, escape = DIALECTS[dialect]
    if escape != mark:
        text = text.replace(escape, escape * 2)
    return mark + text.replace(mark, escape + mark) + mark


def nonzero(number: T, source: str) -> T:
    if number == 0:
        raise unusable(source, "is 0, so nothing can be divided by it")
    return number


def divide(dividend: Number, divisor: Number) -> Decimal:
    """Exact where the quotient ends, and otherwise to 28 digits."""
    quotient = Decimal(dividend) / divisor
    ends = len(quotient.as_tuple().digits) < 100
    return spelt_out(quotient if ends else _QUOTIENTS.divide(dividend, divisor))


def floored(dividend: Number, divisor: Number) -> tuple[Decimal, Decimal]:
    """`divmod` as it is for integers. Python's decimals round the quotient towards zero instead."""
    quotient, remainder = divmod(Decimal(dividend), divisor)
    if remainder and (remainder < 0) != (divisor < 0):
        return quotient - 1, remainder + divisor
    return quotient, remainder


def power(base: Number, exponent: int, source: str) -> Decimal:
    if abs(exponent) > 100 or (base == 0 and exponent <= 0):
        raise unusable(source, "is out of range")
    result = Decimal(base) ** abs(exponent)
    return result if exponent >= 0 else divide(1, result)


def rounded(number: Number, digits: int = 0) -> Decimal:
    unit = Decimal(1).scaleb(-max(-100, min(digits, 100)))
    return spelt_out(Decimal(number).quantize(unit, ROUND_HALF_UP))


def _converted(convert: Callable[[Any], T], value: object, source: str, wanted: str) -> T:
    try:
        return convert(value)
    except (ValueError, TypeError, ArithmeticError, AttributeError):
        raise unusable(source, f"is not {wanted}") from None


@_passes_none
def to_decimal(value: str | Number, source: str) -> Decimal:
    return _converted(exact_number, value, source, "a number")


def as_amount(text: T) -> Decimal | T:
    """For equality, where "14.1" is "14.10" and a text that is no number is only itself."""
    try:
        return exact_number(text)
    except (ValueError, ArithmeticError):
        return text


def with_amounts(value: object, paths: Sequence[Sequence[str | int]]) -> object:
    """As `as_amount`, for the texts at these paths within a value. "*" is every item."""
    if not paths or value is None:
        return value
    if not all(paths):
        return as_amount(value)

    def within(key: object, member: object) -> object:
        return with_amounts(member, [path[1:] for path in paths if path[0] in ("*", key)])

    if isinstance(value, Shape):
        value = {name: getattr(value, name) for name in value.__struct_fields__}
    if isinstance(value, Mapping):
        return {key: within(key, member) for key, member in value.items()}
    if isinstance(value, (list, tuple)):
        return tuple(within(at, member) for at, member in enumerate(value))
    return value


@_passes_none
def to_int(value: str | Number, source: str) -> int:
    number = value if isinstance(value, int) else to_decimal(value, source)
    if number != int(number):
        raise unusable(source, f"is {text_of(number)}, which is not a whole number")
    return int(number)


def local(moment: datetime) -> datetime:
    return in_zone(moment, zone())


@_passes_none
def to_date(value: str | date, source: str = "") -> date:
    if isinstance(value, date):
        return local(value).date() if isinstance(value, datetime) else value
    # .NET and Java write a date as the count of milliseconds until its midnight.
    if not isinstance(value, str) or len(value) <= 10 or value.startswith("/Date("):
        return _converted(parse_date, value, source, "a date")
    return local(to_datetime(value, source)).date()


@_passes_none
def to_datetime(value: str | date, source: str = "") -> datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return midnight(value)
    return _converted(parse_datetime, value, source, "a date and time")


@_passes_none
def from_epoch(seconds: Number, source: str) -> datetime:
    return _converted(
        lambda value: _EPOCH + timedelta(microseconds=int(value * 1_000_000)),
        seconds,
        source,
        "a time in seconds since 1970",
    )


@_passes_none
def to_epoch(moment: date) -> int:
    return (to_datetime(moment) - _EPOCH) // timedelta(seconds=1)


@_passes_none
def days_since(moment: date, now: datetime) -> int:
    """Calendar days in the server's time zone."""
    return (to_date(now) - to_date(moment)).days


def whole_days(length: timedelta, source: str) -> timedelta:
    if length % timedelta(days=1):
        raise unusable(source, "moves a date by part of a day")
    return length
