"""Whatever tells values apart agrees with `==` on texts that spell an amount."""

import pytest

from support.checkers import assert_clean
from support.small import TEXT, detail, list_of, object_of, operation, spec_of
from support.wire import connected, generate

FEE = object_of(
    name=TEXT,
    price={"type": "string", "format": "decimal"},
    id={"type": "string", "format": "int64"},
    version=TEXT,
    rate={"type": "number"},
    days={"type": "integer"},
)
FEES = [
    {"name": "a", "price": "1.0", "id": "7", "version": "1.1", "rate": 0.5, "days": 1},
    {"name": "b", "price": "1.00", "id": "07", "version": "1.10", "rate": 1, "days": 1},
    {"name": "c", "price": "2.50", "id": "8", "version": "1.2", "rate": 2, "days": 3},
    {"name": "d", "price": "free", "id": "9", "version": "2", "rate": 3, "days": 4},
]
VALUES = {
    "unique(f.price for f in fees)": ["1.0", "2.50", "free"],
    "len(unique((f.days, f.price) for f in fees))": 3,
    "len(unique([f.price] for f in fees))": 3,
    "len(unique({'cost': f.price, 'days': f.days} for f in fees))": 3,
    "len(unique({f.days: f.price for f in [fee]} for fee in fees))": 3,
    "{p: len(fs) for p, fs in group(fees, key=lambda f: f.price)}": {
        "1.0": 2,
        "2.50": 1,
        "free": 1,
    },
    "[len(fs) for _, fs in group(fees, key=lambda f: (f.price, f.days))]": [2, 1, 1],
    "(fees[0].price, 1) == (fees[1].price, 1)": True,
    "[fees[0].price] != ['1']": False,
    "(1, '1') in [(f.days, f.price) for f in fees]": True,
    "[f.name for f in fees if (f.price, 1) in [(g.price, 1) for g in fees[:1]]]": ["a", "b"],
    "count([(f.days, f.price) for f in fees], (1, '1.000'))": 2,
    "unique(f.id for f in fees)": ["7", "07", "8", "9"],
    "len(group(fees, key=lambda f: f.version))": 4,
    "len(unique((f.version, f.price) for f in fees))": 4,
    "len(unique(str(f.price) for f in fees))": 4,
}
STEPS = {"fees": {"call": "fees"}}


def picker(by, wanted=TEXT):
    fee = {"pick": "= input.wanted", "from": "= fees", "by": by}
    return detail({"name": "= fee.name"}, STEPS | {"fee": fee}, wanted=wanted)


ACTIONS = {
    "values": detail({f"n{at}": f"= {value}" for at, value in enumerate(VALUES)}, STEPS),
    "by_price": picker(["name", "price"]),
    "by_rate": picker("rate"),
    "by_days": picker("days", {"type": "string", "format": "decimal"}),
    "by_label": picker(["id", "version"]),
    "by_version": picker("version", {"type": "number"}),
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    spec = spec_of(get=[operation("fees", list_of(FEE))])
    return generate(tmp_path_factory.mktemp("amounts"), spec, ACTIONS, auth="none")


@pytest.fixture(scope="module")
def session(server):
    with connected(server) as session:
        session.api.on("*", FEES)
        yield session


def test_the_generated_code_is_clean(server):
    assert_clean(server.folder)


def test_equal_amounts_are_one_value_and_other_texts_are_not(session):
    assert dict(zip(VALUES, session.call("values").values(), strict=True)) == VALUES


@pytest.mark.parametrize(
    ("tool", "wanted", "name"),
    [
        ("by_price", "2.5", "c"),
        ("by_price", "FREE", "d"),
        ("by_rate", "0.50", "a"),
        ("by_days", "3.0", "c"),
        ("by_label", "07", "b"),
        ("by_label", "1.10", "b"),
        ("by_version", 1.1, "a"),
    ],
)
def test_pick_finds_an_amount_however_it_is_spelt(session, tool, wanted, name):
    assert session.call(tool, wanted=wanted) == {"name": name}


def test_two_spellings_of_one_amount_are_a_tie(session):
    assert "matches several" in session.fail("by_price", wanted="1.0")["message"]
