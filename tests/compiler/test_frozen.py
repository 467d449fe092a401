"""`frozen` stands in for `dataclass(frozen=True)`, whose equality and text reach generated names."""

from dataclasses import dataclass, field, replace

import pytest

from mcpgen.text.frozen import frozen


def define(decorator, *names):
    members = {"__annotations__": dict.fromkeys([*names, "note"], object)}
    return decorator(type("Thing", (), members | {"note": field(default=0, compare=False)}))


@pytest.mark.parametrize("names", ["", "a", "abc"])
def test_it_compares_hashes_and_prints_as_a_dataclass_does(names):
    ours, theirs = define(frozen, *names), define(dataclass(frozen=True), *names)
    thing = ours(*names)
    assert (repr(thing), hash(thing)) == (repr(theirs(*names)), hash(theirs(*names)))
    assert thing == replace(thing, note=1)
    assert all(thing != replace(thing, **{name: None}) for name in names)
    assert thing != theirs(*names)
    assert thing != frozen(type("Child", (ours,), {}))(*names)


def test_without_eq_each_is_its_own():
    kind = define(frozen(eq=False), "a")
    assert len({kind([]), kind([])}) == 2


def test_a_class_keeps_its_own_methods_and_hidden_fields():
    @frozen
    class Named:
        def __repr__(self):
            return "mine"

    @frozen
    class Holder:
        items: list
        hidden: int = field(repr=False)

    holder = Holder([Named()], 1)
    holder.items.append(holder)
    assert repr(holder).endswith(".Holder(items=[mine, ...])")
