"""The solver on positions, deals in packets, and no odd card or two."""

import json
import random
from fractions import Fraction

import brute_force
import numpy as np
import pytest
from support import DATA, UNLIKELY, agreement, game_named, means_agree, shares_agree

import oldmaid_sim as om

pytestmark = pytest.mark.filterwarnings("error:solving this game")

ROWS = json.loads((DATA / "house_values.json").read_text(encoding="utf-8"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "row", [row for row in ROWS if "rules=" not in row["game"]], ids=lambda row: row["game"]
)
def test_known_values(row):
    result = om.exact(game_named(row["game"]))
    losses, length = result.loss_by_seat()["estimate"].tolist(), result.length()
    if row["method"] == "exact":
        assert losses == pytest.approx(row["loss"], abs=1e-9)
        assert length["mean"] == pytest.approx(row["mean_draws"], abs=1e-9)
        assert length["std"] ** 2 == pytest.approx(row["var_draws"], abs=5e-8)
    else:
        assert shares_agree(row["loss"], losses, row["games"], rounding=5e-7)
        assert means_agree(row["mean_draws"], length["mean"], row["var_draws"], row["games"])


def tiny_game(seed, position):
    """A random game of up to 9 cards. A position is cut from a real shuffle, so it can arise."""
    rng = random.Random(seed)
    while True:
        players, odd_cards = rng.randint(2, 5), rng.randint(0, 2)
        hidden = odd_cards > 0 and rng.random() < 0.4
        cards = [group for group in "ABCD"[: rng.randint(1, 4)] for _ in range(rng.choice([2, 4]))]
        cards += rng.sample("ABXY", odd_cards - hidden)
        options = {
            "odd_cards": odd_cards,
            "first": rng.randrange(players),
            "order": rng.choice(["offer", "reverse"]),
            "if_out": rng.choice(["next", "previous"]),
        }
        if odd_cards == 1 and not hidden and rng.random() < 0.5:
            options["bluff"] = rng.choices([0.5, 1, 3], k=players)
        if position:
            options |= cut_position(rng, cards, players, hidden)
        else:
            late = "bluff" not in options and rng.random() < 0.3
            options |= {"deal_by": rng.randint(1, 3), "deal_from": rng.randrange(players)}
            options["discard"] = "after_dealer_takes" if late else "at_once"
        try:
            if len(cards) <= (9 if position else 7):
                return om.OldMaid(players, om.Deck.from_cards(cards, hidden=hidden), **options)
        except ValueError:  # such as a seat that is dealt nothing
            pass


def cut_position(rng, cards, players, hidden):
    hands, discarded = [[] for _ in range(players)], []
    for card in rng.sample(cards, len(cards) - hidden):
        rng.choice(hands).append(card)
    seen = rng.choice([0, 0.4, 0.7, 1])
    for seat, hand in enumerate(hands):
        kept = brute_force.unpaired(hand)
        for card in kept:
            hand.remove(card)
        if rng.random() < 0.8:  # otherwise its pairs are still in the hand, and named
            discarded += [card for card in hand if rng.random() < 0.4]
            hand.clear()
        hands[seat] += [card if rng.random() < seen else "?" for card in kept]
    return {"hands": hands, "discarded": discarded}


@pytest.mark.parametrize("seed", range(120))
def test_brute_force_over_every_arrangement(seed):
    brute_force.check_solver(tiny_game(seed, position=True))


@pytest.mark.parametrize("seed", range(50))
def test_brute_force_over_every_deal(seed):
    brute_force.check_solver(tiny_game(seed, position=False))


def at_a_full_table(hands):
    return [hands.get(seat, 0) for seat in range(32)]


@pytest.mark.parametrize(
    "game",
    [
        om.OldMaid(hands=["QS 2H ? ?", "3D ? ?", 4, 2], discarded="QC 5H 5S 7D", read=[3, 1, 1, 1]),
        om.preset("jiji-baba", hands=["2S 3S ?", 3, 2, 4], order="reverse"),
        om.preset("jiji-baba", players=3, deal_by=3, discard="after_dealer_takes"),
        om.OldMaid(3, om.Deck.piquet(), odd_cards=0, deal_by=5, order="reverse"),
        om.OldMaid(2, hands=[12, 11]),
        om.OldMaid(3, om.Deck.pairs(60), hands=["A B C" + " ?" * 20, 30, 28]),
        om.OldMaid(32, hands=at_a_full_table({3: "QS ?", 9: 1, 17: 2, 30: 1, 31: 3}), first=18),
    ],
    ids=repr,
)
def test_simulation_agrees(game):
    assert agreement(om.simulate(game, 40_000, rng=1), om.exact(game)) > UNLIKELY


def test_empty_seats_change_nothing():
    seats = [0, 7, 22, 31]
    hands = ["QS ? ? ? ?", 3, 5, 2]
    large = om.exact(om.OldMaid(32, hands=at_a_full_table(dict(zip(seats, hands, strict=True)))))
    small = om.exact(om.OldMaid(hands=hands))
    losses = large.loss_by_seat()["estimate"].to_numpy()
    assert losses[seats] == pytest.approx(small.loss_by_seat()["estimate"].to_numpy(), abs=1e-12)
    assert not np.delete(losses, seats).any()


def test_a_short_game_among_32_seats_that_all_have_cards():
    """Each seat takes its neighbour's card and pairs it, though most such hands would not."""
    deck = om.Deck.pairs(15)
    hands = [[card] for card in sorted(deck.cards, key=deck.cards.index)] + [0]
    result = om.exact(om.OldMaid(32, deck, hands=hands, order="reverse"), fractions=True)
    assert result.loss_by_seat()["estimate"][30] == 1
    assert result.length()["mean"] == 15


@pytest.mark.parametrize(
    "game",
    [
        om.OldMaid(12, hands=[3] * 11 + [2]),
        om.OldMaid(32, hands=[1] * 31 + [0]),
        om.OldMaid(8, hands=["AS 2S 3S 4S 5S 6S 7S", 5, 5, 5, 5, 5, 5, 4]),
    ],
    ids=repr,
)
def test_a_position_that_is_too_large_is_refused(game):
    with pytest.raises(ValueError, match=r"too large.*simulate\(\)"):
        om.exact(game)


def test_who_should_take_first():
    """https://math2345.blogspot.com/2013/10/blog-post.html"""
    game = om.OldMaid(2, om.Deck.pairs(5), hands=["A B C D E", "A B C D E Maid"], first=1)
    assert om.exact(game, fractions=True).loss_by_seat()["estimate"][1] == Fraction(4, 7)


@pytest.mark.parametrize(("ranks", "share"), [(2, Fraction(19, 35)), (3, Fraction(3, 11))])
def test_over_on_the_deal(ranks, share):
    """https://yarb.hatenadiary.org/entry/20100503/p1"""
    game = om.OldMaid(2, om.Deck.from_cards(list(range(ranks)) * 4), odd_cards=0)
    start = om.markov_chain(game, fractions=True).start
    assert start["seat 0 loses"] == start["seat 1 loses"] == share / 2
    assert om.exact(game).length_distribution()["probability"][0] == pytest.approx(float(share))


def test_two_jokers():
    """The end of https://www.nikkei-science.com/page/magazine/alice/201404/question.html"""
    deck = om.Deck.from_cards(list("AABBCCDDXY"))
    game = om.OldMaid(2, deck, odd_cards=2, hands=["A B C D X", "A B C D Y"], first=1)
    chain = om.markov_chain(game, fractions=True)
    assert chain.start.idxmax() == "odd at 0, odd at 1, 4 pairs at 0+1; turn 1"
    assert chain.loss_by_state().loc[chain.start.idxmax(), 0] == Fraction(27, 35)
