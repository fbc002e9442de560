"""The rules in words."""

import re
from dataclasses import dataclass

import pytest
from support import Watcher

import oldmaid_sim as om
from oldmaid_sim.core.game import option_names

# For each option, a game that differs from its first in that option, and words that must follow.
CHANGES = {
    om.OldMaid(): {
        "players": ({"players": 5}, "5 players"),
        "deck": ({"deck": om.Deck.sets(3)}, "13 cards: 3 sets of 4 and 1 single card"),
        "match": ({"match": "colour"}, "same rank and colour"),
        "deal_from": ({"deal_from": 0}, "starting with seat 0 (the dealer)"),
        "first": ({"first": -1}, "first turn goes to seat 3 (on the dealer's right)"),
        "order": ({"order": "reverse"}, "takes a card unseen from"),
        "if_out": ({"if_out": "previous"}, "back to the previous"),
        "discard": ({"discard": "after_dealer_takes"}, "once the dealer has taken"),
        "bluff": ({"bluff": [1, 2.5, 1, 1]}, "bluffs are 1, 2.5, 1 and 1"),
        "read": ({"read": [3, 1, 1, 1]}, "reads 3, 1, 1 and 1"),
        "deal_by": ({"deal_by": 3}, "packets of 3"),
        "odd_cards": ({"odd_cards": 0, "deck": om.Deck.standard()}, "last player to go out loses"),
        "hands": ({"hands": ["QS ?", 0, 2, 1]}, "holds Q♠ and 1 unseen card; seat 1 is out"),
        "discarded": ({"hands": [1, 2, 2, 2], "discarded": "2H 2S"}, "include 2♥ and 2♠"),
        "rules": ({"rules": om.GoAgain()}, "the turn stays where it was"),
        "max_draws": ({"rules": om.GoAgain(), "max_draws": 70}, "after 70 draws"),
    },
    om.MyShipSails(): {
        "players": ({"players": 6}, "6 players"),
        "strategy": ({"strategy": om.Patient(3)}, "after receiving 3 cards in a row"),
        "tie": ({"tie": "highest"}, "the highest card"),
        "max_passes": ({"max_passes": 50}, "after 50 passes"),
    },
    om.Ochse(): {
        "strategy": (
            {"strategy": ["greedy", Watcher(), "random", "random"]},
            'Seat 1 follows the strategy "watcher". Each of seats 2 and 3 is random',
        ),
        "max_passes": ({"max_passes": 1}, "after 1 pass "),
    },
}


@pytest.mark.parametrize("game", CHANGES, ids=repr)
def test_every_option_is_described(game):
    assert set(CHANGES[game]) | {"players"} == set(option_names(game))
    for changes, words in CHANGES[game].values():
        assert words in game.replace(**changes).describe()
        assert words not in game.describe()


class Sudden(om.HouseRule):
    """The first to go out wins"""

    def is_over(self, table):
        return min(table.size(seat) for seat in range(table.players)) == 0

    def winner(self, table):
        return min(range(table.players), key=table.size)


@pytest.mark.parametrize(
    ("rule", "said", "overruled"),
    [
        (om.TakeFromAnyone("largest"), "the largest of the other hands", "lets the nearest"),
        (om.RandomOpener(), "first turn goes to a random seat", "goes to seat 0"),
        (om.MostPairsWins(), "the most pairs wins", "loses"),
        (om.Forgetful([0.25, 0, 0, 0]), "seat 0 25%, the rest 0%", "as they form"),
        (om.Peek([-1, 1]), "Each of seats 1 and 3 sees", "Peek"),
        (om.TakeNewest(2), "Seat 2 takes the card that the giver last drew", "TakeNewest"),
        (Sudden(), "Sudden() applies: The first to go out wins. That rule names a winner", "loses"),
    ],
)
def test_a_house_rule_takes_the_place_of_what_it_overrules(rule, said, overruled):
    text = om.OldMaid(rules=rule).describe()
    assert said in text
    assert overruled not in text


def test_presets_have_their_own_descriptions_without_code():
    texts = {om.preset(name).describe() for name in om.presets()["name"]}
    assert len(texts) == len(om.presets())
    assert not re.search("[=_]|None", " ".join(texts))


def test_an_added_option_is_described_plainly():
    @dataclass(frozen=True, repr=False)
    class Swapping(om.OldMaid):
        swap: bool = False

    assert Swapping(swap=True).describe() == om.OldMaid().describe() + " It has swap=True."


def test_one_of_a_thing_is_singular():
    text = str(om.simulate(om.MyShipSails(max_passes=1), 1, rng=1))
    assert "had not finished after 1 pass, and was stopped." in text
    assert str(om.Deck.from_cards(["a"])) == "1 card in 1 group"
