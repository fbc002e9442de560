"""The table's memory belongs to a user's subclass, and the game says what has been seen."""

import pytest
from support import outcomes

import oldmaid_sim as om


def subclass(parent, method, wrapper):
    """All have one name, so that they get the same random numbers."""
    return type("Mine", (parent,), {method: wrapper})


@pytest.mark.parametrize(
    ("parent", "method", "options"),
    [
        (om.GoFish, "choose_ask", {"players": 2, "strategy": "remembers"}),
        (om.HappyFamilies, "choose_ask", {"families": 4, "strategy": "remembers"}),
        (om.Pig, "choose_card", {}),
        (om.TakeNewest, "choose_card", {"seats": [0, 1, 2]}),
    ],
)
def test_a_subclass_may_use_all_of_the_memory(parent, method, options):
    inherited = getattr(parent, method)

    def scribbling(self, table, *arguments):
        assert {table.recall(slot) for slot in range(64)} in ({0}, {-7})
        for slot in range(64):
            table.remember(slot, -7)
        return inherited(self, table, *arguments)

    def played(wrapper):
        script = subclass(parent, method, wrapper)(**options)
        game = om.OldMaid(rules=[script]) if parent is om.TakeNewest else script
        return outcomes(game, "reference", range(10))

    assert played(scribbling) == played(inherited)


@pytest.mark.parametrize(("parent", "things"), [(om.GoFish, 13), (om.HappyFamilies, 44)])
def test_known_to_hold_is_what_an_onlooker_knows(parent, things):
    known, sizes = set(), []

    def choose_ask(self, table, seat):
        if table.length == 0:
            known.clear()
        holds = table.count if parent is om.GoFish else table.holds
        in_play = {thing for thing in range(things) if any(holds(s, thing) for s in range(4))}
        said = {(s, t) for s in range(4) for t in range(things) if self.known_to_hold(table, s, t)}
        assert said == {(s, thing) for s, thing in known if thing in in_play}
        sizes.append(len(said))
        asked, thing = parent.choose_ask(self, table, seat)
        if parent is om.GoFish or table.holds(asked, thing):
            known.discard((asked, thing))
            known.add((seat, thing))
        return asked, thing

    outcomes(subclass(parent, "choose_ask", choose_ask)(), "reference", range(3))
    assert max(sizes) > 5
