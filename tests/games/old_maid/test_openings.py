"""Positions, packets, and games with no odd card or two."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from support import UNLIKELY, fit_p_value, game_named, other_deals, outcomes, positions

import oldmaid_sim as om
from oldmaid_sim import Deck, OldMaid
from oldmaid_sim.core.stream import run_key
from oldmaid_sim.core.tally import Halt
from oldmaid_sim.engines.numpy import open_streams
from oldmaid_sim.games.old_maid import positions as arrangements
from oldmaid_sim.games.old_maid.game import card_names, hand_sizes, position_of
from oldmaid_sim.games.old_maid.positions import place_all
from oldmaid_sim.run.scheduler import engines_for

EXAMPLE = OldMaid(hands=["QS ? ? ? ?", 3, 5, 2])


@settings(max_examples=80)
@given(other_deals() | positions())
def test_the_engines_play_the_same_games(game):
    first, *others = (outcomes(game, name, range(7, 32)) for name in engines_for(game))
    assert others
    assert all(other == first for other in others)


@settings(max_examples=20)
@given(other_deals() | positions())
def test_a_game_prints_as_its_call_and_survives_a_file(game):
    assert game_named(repr(game)) == game
    result = om.simulate(game, 20, rng=1)
    result.save("result.json")
    assert om.load("result.json") == result


def shared_out(cards, sizes):
    """Every way to fill piles of these sizes, each followed by the cards that are over."""
    if not sizes:
        yield [cards]
        return
    for chosen in combinations(range(len(cards)), sizes[0]):
        others = [card for at, card in enumerate(cards) if at not in chosen]
        for later in shared_out(others, sizes[1:]):
            yield [[cards[at] for at in chosen], *later]


def every_arrangement(game):
    """By plain enumeration of the unnamed physical cards: hands and the hidden card, by label."""
    hands = [[] if isinstance(h, int) else [c for c in h if c != "?"] for h in game.hands]
    sizes = [h if isinstance(h, int) else h.count("?") for h in game.hands] + [game.deck.hidden]
    discarded = list(game.discarded or ())
    free = list((Counter(game.deck.cards) - Counter(sum(hands, discarded))).elements())
    held = [[card for card in set(hand) if hand.count(card) % 2] for hand in hands] + [[]]
    found = Counter()
    for *piles, rest in shared_out(free, sizes):
        whole = [known + pile for known, pile in zip(held, piles, strict=True)]
        if (
            all(len(set(hand)) == len(hand) for hand in whole)
            and all(count % 2 == 0 for count in Counter(rest + discarded).values())
            and all(game.deck.cards.count(card) % 2 == 0 for card in piles[-1])
        ):
            found[tuple(frozenset(pile) for pile in piles)] += 1
    return found


def sampled_p_value(game, plan, truth):
    labels = np.array(list(dict.fromkeys(card_names(game))))
    cards = labels[place_all(plan, *open_streams(run_key(game, 1), range(20_000)), Halt())]
    seats = np.repeat(plan.seats, plan.cards)
    piles = [map(frozenset, cards[seats == seat].T.tolist()) for seat in range(game.players + 1)]
    piles = [list(pile) or [frozenset()] * 20_000 for pile in piles]
    seen = Counter(zip(*piles, strict=True))
    assert set(seen) <= set(truth)
    return fit_p_value([seen[key] for key in truth], np.array([*truth.values()]) / truth.total())


SMALL = [
    OldMaid(3, Deck.from_cards("aaaabbccx"), hands=[2, 2, 1]),
    OldMaid(3, Deck.from_cards("aaaabbbbccx"), hands=["a ?", "b ?", "c ? ?"]),
    OldMaid(3, Deck.from_cards("aaaabbbbccddx"), hands=["a a ?", 2, 2], discarded="b c d"),
    OldMaid(2, Deck.from_cards("aaaabbcc", hidden=True), hands=["a ?", 1]),
    OldMaid(2, Deck.from_cards("aaaabbccxxx", hidden=True), odd_cards=2, hands=["x ?", 2]),
    OldMaid(3, Deck.from_cards("aaaabbbbccdd"), odd_cards=0, hands=["a ? ?", "b ?", "d ? ?"]),
]


@pytest.mark.parametrize("game", SMALL, ids=repr)
def test_every_arrangement_of_the_unseen_cards_is_equally_likely(game):
    position, truth = position_of(game), every_arrangement(game)
    assert len(truth) > 2
    assert sampled_p_value(game, arrangements.plan_for(position), truth) > UNLIKELY


@pytest.mark.parametrize("game", SMALL[1::4], ids=repr)
def test_throwing_attempts_away_is_as_uniform(game, monkeypatch):
    monkeypatch.setattr(arrangements, "_KEPT_PLENTY", 0)
    plan = arrangements.plan_for.__wrapped__(position_of(game))
    assert plan.attempts > 1.1
    assert sampled_p_value(game, plan, every_arrangement(game)) > UNLIKELY


def test_a_sampler_that_forgets_the_physical_cards_fails():
    game = SMALL[0]
    plan = arrangements.plan_for(position_of(game))
    evenly = plan.limits.copy()
    for node, (first, stop) in enumerate(zip(plan.first_edge, plan.first_edge[1:], strict=False)):
        evenly[first:stop] = (node << 32) + np.linspace(0, 2**32, stop - first + 1)[1:]
    assert sampled_p_value(game, plan._replace(limits=evenly), every_arrangement(game)) < UNLIKELY


def test_an_unseen_card_is_any_of_its_group():
    game = OldMaid(2, hands=["2S ?", "2H"])
    seen = Counter(om.replay(game, n, rng=1).dealt[0][1] for n in range(600))
    assert fit_p_value([seen[card] for card in ("Q♣", "Q♦", "Q♠")], [1 / 3] * 3) > UNLIKELY


@pytest.mark.parametrize(
    ("players", "match", "named"),
    [(2, "colour", 0), (2, "rank", 0.5), (5, "colour", 0.5), (7, "rank", 0.4), (12, "rank", 0.3)],
)
def test_the_largest_positions_of_one_pack_work(players, match, named):
    game = OldMaid(players, match=match)
    fullest = int(om.records(game, 20_000, rng=1).filter(like="hand").sum(axis=1).idxmax())
    hands = [
        [*hand[: round(named * len(hand))], *"?" * (len(hand) - round(named * len(hand)))]
        for hand in om.replay(game, fullest, rng=1)._transcript.after_discard
    ]
    position = game.replace(hands=hands)
    assert outcomes(position, "numpy", range(5)) == outcomes(position, "reference", range(5))


def test_two_hands_of_twelve():
    assert om.simulate(OldMaid(2, hands=[13, 12]), 1000, rng=1).length()["low"] > 12


@pytest.mark.parametrize(
    "hand",
    ["qs ????", "?,?, queen of spades,? ?", ["?", "Q♠", "?", "?", "?"], np.array(["QS", *"????"])],
    ids=str,
)
def test_hands_as_people_type_them(hand):
    assert OldMaid(hands=[hand, "3", np.int8(5), "? ?"], discarded="") == EXAMPLE


def test_labels_of_any_deck_can_be_named():
    deck = Deck.from_cards(["Big cat", "Big cat", 7, 7, "owl"])
    game = OldMaid(2, deck, hands=["big cat, 7", ["Big cat", 7, "OWL"]])
    assert game.hands == (("Big cat", "7"), ("Big cat", "7", "owl"))
    assert OldMaid(2, deck, hands=["7", 2]).hands == (("7",), 2)
    renamed = OldMaid(2, Deck.pairs(2), hands=["A B", "A B Maid"])
    assert outcomes(game, "numpy", range(30)) == outcomes(renamed, "numpy", range(30))


def test_named_pairs_are_discarded_and_counted():
    game = OldMaid(3, Deck.pairs(3), hands=["A A", "B C", "B C Maid"])
    table = om.records(game, 50, rng=1)
    assert table[
        ["hand_0", "pairs_0", "place_0", "out_at_0"]
    ].drop_duplicates().to_numpy().tolist() == [[0, 1, 1, 0]]
    assert "At the start:\n  seat 0: A A" in repr(om.replay(game, 0, rng=1))


def test_a_seat_without_cards_is_left_out_of_the_fair_share():
    game = OldMaid(4, Deck.pairs(2), hands=[0, "A B Maid", "", "A B"], first=1)
    runs = om.sweep(game, games=4000, rng=1)
    assert runs.seats()["fair"].tolist() == [0, 0.5, 0, 0.5]
    fairness, losses = runs.result().fairness(), runs.result().loss_by_seat()["estimate"]
    assert (fairness["worst_seat"], fairness["best_seat"]) == (1, 3)
    assert fairness["gap"] == pytest.approx(losses[1] - losses[3])
    assert fairness["chi_square"] == pytest.approx(4000 * fairness["gap"] ** 2)
    alone = om.simulate(OldMaid(2, hands=["QS", 0]), 10)
    assert (alone.fairness()["gap"], alone.length()["max"]) == (0, 0)


class UsualDiscard(om.HouseRule):
    def discard(self, table, seat):
        table.discard_pairs(seat)


@pytest.mark.parametrize("rules", [None, om.Forgetful(0), om.Forgetful(0.3), UsualDiscard()])
def test_a_seat_with_only_pairs_is_never_the_best_seat(rules):
    game = OldMaid(3, hands=["QS 2C 3C", "2D 3D", "4C 4D"], rules=rules)
    runs = om.sweep(game, games=300, rng=1, engine="reference")
    assert runs.seats()["fair"].tolist() == [0.5, 0.5, 0]
    assert set(runs.result().fairness()[["worst_seat", "best_seat"]]) == {0, 1}


def test_a_seat_that_a_rule_keeps_in_play_shares_the_fair_share():
    class NoOpeningDiscard(om.HouseRule):
        def discard(self, table, seat):
            if not table.opening:
                table.discard_pairs(seat)

    game = OldMaid(3, hands=["QS 2C 3C", "2D 3D", "4C 4D"], rules=NoOpeningDiscard())
    runs = om.sweep(game, games=300, rng=1, engine="reference")
    assert runs.seats()["fair"].tolist() == pytest.approx([1 / 3] * 3)


def test_packets():
    assert hand_sizes(OldMaid(deal_by=3)) == [12, 15, 12, 12]
    assert hand_sizes(OldMaid(3, Deck.pairs(5), deal_by=4, deal_from=-1)) == [4, 3, 4]


def test_with_no_odd_card_the_last_taker_loses_and_with_two_whoever_has_both():
    for index in range(20):
        played = om.replay(OldMaid(3, Deck.standard(), odd_cards=0), index, rng=1)
        assert played.loser == played.moves()["taker"].iloc[-1]
        played = om.replay(om.preset("jiji-baba"), index, rng=1)
        left, (hidden,) = played.final_hands[played.loser], played.set_aside
        assert (left[0][:-1], left[1:]) == (hidden[:-1], ("Joker",))


@pytest.mark.parametrize(("ranks", "share"), [(2, Fraction(19, 35)), (3, Fraction(3, 11))])
def test_the_published_shares_that_are_over_on_the_deal(ranks, share):
    """https://yarb.hatenadiary.org/entry/20100503/p1"""
    game = OldMaid(2, Deck.from_cards([*range(ranks)] * 4), odd_cards=0)
    table = om.records(game, 50_000, rng=1)
    losers = table.loc[table["length"] == 0, "loser"]
    counts = [*np.bincount(losers), 50_000 - len(losers)]
    assert fit_p_value(counts, [share / 2, share / 2, 1 - share]) > UNLIKELY


def test_positions_sweep_into_a_store():
    grid = {"hands": [["QS ? ? ? ?", 3, 5, 2], [4, 3, 5, 2], [5, 3, 5, 2]], "first": [0, 1]}
    runs = om.sweep(EXAMPLE, grid, games=50, rng=1, store="s.sqlite", skip_impossible=True)
    assert runs.summary()["hands"].unique().tolist() == ["Q♠ ? ? ? ? / 3 / 5 / 2", "5 / 3 / 5 / 2"]
    assert list(om.load("s.sqlite")) == list(runs)
    assert runs.result(hands=grid["hands"][0], first=0) == om.simulate(EXAMPLE, 50, rng=1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("OldMaid(hands=['QS ? ? ?', 3, 5, 2])", "add up to 14 cards, an even number"),
        ("OldMaid(2, Deck.standard(), odd_cards=0, hands=[2, 1])", "must be even"),
        ("OldMaid(hands=['QS', 'QS ?', 2, 2])", "Q♠ is named 2 times"),
        ("OldMaid(hands=['QS', 2, 2, 2], discarded='QS')", "Q♠ is named 2 times"),
        ("OldMaid(hands=['QH', 2, 2, 2])", "Q♥, which is not in the deck"),
        ("OldMaid(hands=['QX', 2, 2, 2])", r"hands\[0\] must name a card"),
        ("OldMaid(hands=[14, 5, 5, 5])", "14 cards is too large to hold no pair"),
        ("OldMaid(hands=[3, 3, 3])", "3 hands, but players=4.*say players=3"),
        ("OldMaid(hands='QS ? ?')", "a list with one hand a seat"),
        ("OldMaid(hands=[-1, 2, 2, 2])", r"hands\[0\] must be a whole number"),
        ("OldMaid(hands=[True, 2, 2, 2])", "not True"),
        ("OldMaid(hands=[None, 2, 2, 3])", r"hands\[0\] must be a list of cards"),
        ("OldMaid(5, hands=[11] * 5)", "only 51 of the deck's are left"),
        ("OldMaid(2, hands=['2S 3S', 'QS'])", "somebody must still hold a card like each of"),
        ("OldMaid(2, hands=[9, 2])", "can't arise"),
        ("preset('baba-nuki', hands=[1, 2, 2, 2], discarded='joker')", "match Joker"),
        ("OldMaid(hands=[1, 2, 2, 2], discarded='?')", "takes no '\\?'"),
        ("OldMaid(discarded='QS QD')", "needs hands"),
        ("OldMaid(hands=[1, 2, 2, 2], deal_by=2)", "hands excludes deal_by"),
        ("OldMaid(hands=[1, 2, 2, 2], deal_from=0)", "hands excludes deal_from"),
        ("OldMaid(hands=[3, 2, 2, 2], discard='after_dealer_takes')", "hands excludes discard"),
        ("OldMaid(2, Deck.standard(packs=2, odd='QS', remove='QC'), hands=['QS', 2])", "ambiguous"),
        ("OldMaid(30, Deck.sets(60, 8), hands=[15] * 29 + [14])", "too large to sample"),
        ("OldMaid(12, deal_by=5)", "leaves a seat with no cards"),
        ("OldMaid(6, deal_by=10, discard='after_dealer_takes')", "two cards for every seat"),
        ("OldMaid(deal_by=0)", "deal_by must be"),
        ("OldMaid(odd_cards=0)", "odd_cards=0, but .* 1 group is odd"),
        ("OldMaid(deck=Deck.standard())", "say odd_cards=0"),
        ("OldMaid(deck=Deck.from_cards('aaxyz'), odd_cards=3)", "circle for ever"),
        ("OldMaid(odd_cards=None)", "with rules"),
        ("OldMaid(2, Deck.from_cards('xxx', True), odd_cards=2)", "from an even group"),
        ("OldMaid(2, Deck.standard(), odd_cards=0, read=[1, 2])", "needs one odd card"),
    ],
)
def test_an_impossible_opening_is_refused_in_a_players_words(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        game_named(call)
