"""The table's counters, direction, places, hands, names and piles, plain and compiled."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from support import UNLIKELY, fit_p_value

import oldmaid_sim as om
from oldmaid_sim import Deck, OldMaid


def rule(counters=(), **methods):
    return type("Mine", (om.HouseRule,), methods, counters=counters)()


def seen_at_the_deal(look, **options):
    """What a function of the table returns, with the whole deck in the stock."""
    seen = []

    def deal(self, table):
        seen.append(look(table))

    om.replay(OldMaid(rules=rule(["n"], deal=deal), **options), 0, rng=1)
    return seen[0]


class Reverse(om.HouseRule, counters=["reversals"]):
    """Pairing eights reverses the direction of play."""

    def after_draw(self, table, giver, taker, card, paired):
        if paired and table.rank(card) == 8:
            table.direction = -table.direction
            table.add_to("reversals", taker)


@pytest.mark.slow
def test_a_reverse_card_agrees_with_an_independent_simulator():
    result = om.simulate(om.preset("baba-nuki", rules=Reverse()), 400_000, rng=1, engine="numba")
    losses = result.loss_by_seat()["estimate"].to_numpy()[2:]
    error = np.sqrt(2 / 9 * (1 / 60_000 + 1 / 400_000))  # the other simulator played 60,000 games
    assert np.abs(losses - [0.333, 0.334]).max() < 4 * error
    assert np.abs(losses - [0.373, 0.297]).min() > 4 * error  # where `if_out` always moves left


@pytest.mark.parametrize("if_out", ["next", "previous"])
@pytest.mark.parametrize("order", ["offer", "reverse"])
def test_play_to_the_right_follows_the_seats_that_are_still_in(order, if_out):
    to_the_right = rule(after_deal=lambda self, table: setattr(table, "direction", -1))
    game = OldMaid(5, Deck.pairs(9), order=order, if_out=if_out, rules=to_the_right)
    for index in range(20):
        played, turn = om.replay(game, index, rng=1), 0
        for move, sizes in zip(
            played.moves().itertuples(), played.standings().to_numpy(), strict=False
        ):
            while not sizes[turn]:
                turn = (turn + (-1 if if_out == "next" else 1)) % 5
            neighbour = next(s % 5 for s in range(turn - 1, turn - 5, -1) if sizes[s % 5])
            seats = (turn, neighbour) if order == "offer" else (neighbour, turn)
            assert (move.giver, move.taker) == seats
            turn = neighbour


class FirstOutWins(om.HouseRule):
    def is_over(self, table):
        return self.winner(table) >= 0

    def winner(self, table):
        for seat in range(table.players):
            if table.place(seat) == 1:
                return seat
        return -1


@pytest.mark.slow
def test_first_out_wins_agrees_with_the_exact_chances_of_going_out_first():
    game = OldMaid(3, rules=FirstOutWins())
    wins = om.simulate(game, 200_000, rng=1, engine="numba").win_by_seat()["count"]
    assert fit_p_value(wins, om.exact(OldMaid(3)).first_out_by_seat()["estimate"]) > UNLIKELY
    rows = om.records(game, 5000, rng=1, engine="numba")
    assert (
        rows["winner"] == (rows.filter(like="place_") == 1).to_numpy(bool, na_value=0).argmax(1)
    ).all()
    assert rows.filter(like="place_").eq(2).any(axis=None)  # one draw can empty two hands
    assert "results count wins" in game.describe()
    assert "wins" not in OldMaid(rules=Reverse()).describe()


class Busy(om.HouseRule, counters=["score", "größe"]):
    """Uses each of the calls, with many snapshots alive at once and a name that is seldom used."""

    looks: int = 1
    prize: str = "queen of spades"

    def _cards(self, table, seat):
        return table.hand(seat)

    def deal(self, table):
        for card in table.hand(table.stock)[:40]:
            table.move(card, table.stock, card % table.players)

    def after_draw(self, table, giver, taker, card, paired):
        hands = [self._cards(table, seat) for seat in range(table.players)]
        for _ in range(self.looks):
            table.add_to("größe", giver, len(table.hand(table.stock)))
        if table.size(taker):
            table.move(table.random_card(taker), taker, table.pile(63))
        if table.size(table.pile(63)) > 3:
            table.shuffle(table.pile(63))
            table.move_under(table.card(table.pile(63), 2), table.pile(63), table.stock)
            table.move(table.hand(table.pile(63))[-1], table.pile(63), table.stock)
            table.discard(table.stock, table.random_card(table.stock))
            table.direction = -table.direction
        table.add_to("score", taker, sum(hands[taker]) - 50 * table.place(table.players - 1))
        table.add_to("score", giver, n=-table.count(table.stock, table.group_named(self.prize)))
        if table.below(5000) == 0:
            table.add_to("score", 0, table.group_named("7D") + table.total("score", 1))

    def winner(self, table):
        return table.leader("score")


@pytest.mark.slow
@pytest.mark.parametrize(("looks", "games"), [(1, 900), (500, 5)])
def test_every_call_gives_the_same_when_compiled(looks, games):
    game = OldMaid(3, rules=Busy(looks))
    plain, fast = (om.records(game, games, rng=1, engine=each) for each in ("reference", "numba"))
    pd.testing.assert_frame_equal(fast, plain)
    assert (plain["winner"] == plain.filter(like="score").to_numpy().argmax(1)).mean() > 0.9


def test_piles_keep_their_order():
    def look(table):
        one, other, stock = table.pile(0), table.pile(1), table.hand(table.stock)
        for card in stock[:3]:
            table.move(card, table.stock, one)
        before = table.hand(one)
        table.move_under(stock[3], table.stock, one)
        table.move(stock[1], one, other)
        table.move_under(stock[4], table.stock, table.stock)
        for _ in range(600):  # more than once round the ring
            table.move_under(table.card(one, 0), one, one)
        places = {card: place for place, card in enumerate(stock)}
        piles = before, table.hand(one), table.hand(other), table.hand(table.stock)[-2:]
        return [[places[card] for card in pile] for pile in piles]

    assert seen_at_the_deal(look) == [[2, 1, 0], [2, 0, 3], [1], [50, 4]]


def test_shuffles_random_cards_and_ties_are_uniform():
    def look(table):
        pile, orders, picks, leaders = table.pile(0), Counter(), Counter(), Counter()
        for card in (0, 1, 2):
            table.move(card, table.stock, pile)
            table.move(card + 3, table.stock, 0)
        table.add_to("n", 1, -1)
        for _ in range(3000):
            for card in (0, 1, 2):
                table.move(card, pile, pile)
            table.shuffle(pile)
            orders[table.hand(pile)] += 1
            picks[table.random_card(0)] += 1
            leaders[table.leader("n")] += 1
        return orders, picks, leaders

    orders, picks, leaders = seen_at_the_deal(look)
    assert (len(orders), sorted(picks), sorted(leaders)) == (6, [3, 4, 5], [0, 2, 3])
    for counts in (orders, picks, leaders):
        assert fit_p_value(list(counts.values()), [1 / len(counts)] * len(counts)) > UNLIKELY


def test_a_card_is_found_by_its_name_or_label():
    def named(name, **options):
        return seen_at_the_deal(lambda table: table.group_named(name), **options)

    assert named("QS") == named("queen of clubs") == 10
    assert named("QS", deck=Deck.standard(remove="QC", odd="QS")) == 11
    assert named("Witch", deck=Deck.from_cards(["a", "a", "Witch", "b", "b"])) == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: t.add_to("m", 0), "no counter 'm'; the counters are 'n'"),
        (lambda t: t.total("n", t.stock), "needs a seat"),
        (lambda t: t.add_to("n", 0, 0.5), "not a whole number"),
        (lambda t: [t.add_to("n", 0, 2**62) for _ in "ab"], r"within 2\*\*62"),
        (lambda t: t.group_named("QH"), "has no card 'QH'"),
        (lambda t: t.group_named("Witch"), "has no card 'Witch'"),
        (lambda t: t.group_named("Q"), "has no card 'Q'; give a rank and a suit"),
        (lambda t: t.count(0, "QS"), "'QS' is not a whole number; table.card_named gives"),
        (lambda t: t.pile(64), "no pile 64"),
        (lambda t: t.shuffle(0), "needs a pile"),
        (lambda t: t.move_under(0, t.stock, 1), "needs a pile"),
        (lambda t: t.move(0, t.pile(0), 1), "not in the hand or pile"),
        (lambda t: t.random_card(0), "no card to pick"),
        (lambda t: setattr(t, "direction", 0), "must be 1 or -1, not 0"),
    ],
)
def test_a_wrong_call_is_named(call, message):
    with pytest.raises(ValueError, match=rf"Mine\.deal, in game 0: .*{message}"):
        seen_at_the_deal(call)


def test_counters_are_inherited_shared_and_saved_and_change_no_game():
    class More(Reverse, counters=["draws"]):
        pass

    count = rule(["draws"], after_draw=lambda self, t, giver, *rest: t.add_to("draws", giver))
    game = OldMaid(rules=[More(), count])
    assert [each.name for each in game._traits.counts] == ["first_out", "reversals", "draws"]
    rows = om.records(game, 30, rng=1)
    assert rows.filter(like="draws_").sum(axis=1).tolist() == rows["length"].tolist()
    silent = om.records(OldMaid(rules=[More(), rule()]), 30, rng=1)
    assert silent["length"].tolist() == rows["length"].tolist()
    result = om.simulate(game, 30, rng=1)
    result.save("result.json")
    assert om.load("result.json") == result
    assert om.load("result.json").game._traits.counts == game._traits.counts


@pytest.mark.parametrize(
    ("counters", "message"),
    [("score", "a list of names"), (["length"], "clash"), (map(str, range(17)), "more than 16")],
)
def test_wrong_counters_are_refused_when_they_are_declared(counters, message):
    with pytest.raises((TypeError, ValueError), match=message):
        rule(counters)


def test_a_store_keeps_decks_apart_that_differ_only_in_their_labels():
    blame = rule(version=1, loser=lambda self, table: table.group_named("Witch"))
    decks = [Deck.from_cards([*"aabb", "Witch"]), Deck.from_cards(["Witch", "Witch", *"bbc"])]
    for deck in decks:
        om.sweep(OldMaid(3, deck, rules=blame), games=10, rng=1, store="s.sqlite")
    losses = [each.loss_by_seat()["count"].tolist() for each in om.load("s.sqlite")]
    assert losses == [[10, 0, 0], [0, 0, 10]]
