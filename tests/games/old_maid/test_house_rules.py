"""Rules in plain Python: what they can do, and that compiling changes nothing."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    ROOT,
    UNLIKELY,
    fit_p_value,
    game_named,
    old_maid_games,
    other_deals,
    outcomes,
    positions,
)

import oldmaid_sim as om
from oldmaid_sim import Deck, OldMaid

pytestmark = pytest.mark.xdist_group("house rules")  # one process compiles them

MANUAL = {}
PAGE = (ROOT / "docs" / "house-rules.md").read_text(encoding="utf-8")
for block in re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL):
    exec(block.partition("\nom.simulate")[0], MANUAL)


class Usual(om.HouseRule):
    def discard(self, table, seat):
        table.discard_pairs(seat)

    def choose_seats(self, table):
        return table.usual_seats()

    def choose_card(self, table, giver, taker):
        return table.usual_card(giver, taker)


WEIGHTS = [3, 1, 2]


def score(rule, table, card):
    return WEIGHTS[table.group(card) % 3] + rule.bonus * table.is_odd(card) + table.suit(card)


class Everything(om.HouseRule):
    """Uses all that the table offers, and every kind of field."""

    mood: str = "restless"
    bonus: float = 1
    stops: tuple[int, ...] = (40, 45)
    generous: bool = True
    nothing: None = None
    GRID = ((1, 2), (3, 4))

    @staticmethod
    def _twice(number):
        return 2 * number

    def _best(self, table, seat):
        cards = [table.card(seat, place) for place in range(table.size(seat))]
        return cards[
            np.argmax(np.array([score(self, table, card) + table.random() for card in cards]))
        ]

    def after_deal(self, table):
        table.remember(63, self._twice(self.GRID[1][0]) + table.last_turn)

    def choose_card(self, table, giver, taker):
        return self._best(table, giver)

    def after_draw(self, table, giver, taker, card, paired):
        if self.mood.startswith("rest") and table.holds(taker, card) and not table.below(4):
            table.move(card, taker, table.stock)
            table.move(table.card(table.stock, 0), table.stock, table.right_of(taker))
        elif self.generous and self.nothing is None and table.count(giver, 0) and table.rank(card):
            table.move(table.card(giver, 0), giver, table.stock)
        table.remember(0, table.recall(0) + paired + table.recall(63))

    def is_over(self, table):
        return table.length in self.stops

    def loser(self, table):
        return (table.recall(0) + table.pairs(0)) % table.players


def with_rules(game, rules):
    return game.replace(rules=rules, discard="at_once", bluff=None, read=None, max_draws=300)


ANY_GAME = old_maid_games() | other_deals() | positions()


@pytest.mark.slow
@settings(max_examples=60)
@given(
    ANY_GAME,
    st.sampled_from(
        [Everything(), Everything("calm", 0.5, 7, False), om.Forgetful(0.4), om.TakeNewest([0, -1])]
    ),
)
def test_plain_and_compiled_games_are_equal(game, rules):
    game = with_rules(game, rules)
    assert outcomes(game, "numba", range(5, 20)) == outcomes(game, "reference", range(5, 20))


@pytest.mark.slow
def test_plain_and_compiled_rows_are_equal_and_tell_the_replays():
    game = OldMaid(5, rules=Everything(), max_draws=38)
    for make in (om.records, om.moves):
        table = make(game, 60, rng=1, engine="reference")
        pd.testing.assert_frame_equal(make(game, 60, rng=1, engine="numba"), table)
    rows = om.records(game, 60, rng=1)
    assert 0 < rows["finished"].sum() < 60
    for index, row in rows.iterrows():
        played, draws = om.replay(game, index, rng=1), table[table["game"] == index]
        assert (row["loser"], row["length"]) == (
            -1 if played.loser is None else played.loser,
            played.length,
        )
        assert draws["taker"].tolist() == played.moves()["taker"].tolist()
        assert (
            draws.filter(like="hand").to_numpy().tolist()
            == played.standings()[1:].to_numpy().tolist()
        )
        places = row.filter(like="place").dropna().sort_values()
        assert [int(name[6:]) for name in places.index] == list(played.finishing_order)


def agreement(played, solved):
    lengths = played.length_distribution()["probability"] * played.games
    return min(
        fit_p_value(played.loss_by_seat()["count"], solved.loss_by_seat()["estimate"]),
        fit_p_value(played.first_out_by_seat()["count"], solved.first_out_by_seat()["estimate"]),
        fit_p_value(lengths.round(), solved.length_distribution()["probability"]),
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "game",
    [
        OldMaid(3),
        OldMaid(5, Deck.pairs(4), order="reverse", if_out="previous", first=-1),
        OldMaid(3, Deck.sets(8, 10), deal_by=4),
        OldMaid(3, Deck.from_cards("aaaabbccdd"), odd_cards=0),
        OldMaid(3, Deck.from_cards("aaaabbccxxx", hidden=True), odd_cards=2),
        OldMaid(hands=["QS ? ? 2C 2D", 2, 0, 2], discarded="3C"),
        om.preset("jiji-nuki", players=3, hands=["2S 3S", 3, 2]),
    ],
    ids=repr,
)
def test_a_rule_that_changes_nothing_agrees_with_exact(game):
    played = om.simulate(game.replace(rules=Usual()), 100_000, rng=1, engine="numba")
    assert agreement(played, om.exact(game)) > UNLIKELY
    assert agreement(played, om.exact(game.replace(first=game.first + 1))) < UNLIKELY


@pytest.mark.slow
@pytest.mark.parametrize("name", ["game", "stock", "threes", "wild", "lucky", "lowest"])
def test_the_manuals_recipes_compile(name):
    game = MANUAL[name]
    assert om.simulate(game, 100, rng=1, engine="numba") == om.simulate(
        game, 100, rng=1, engine="reference"
    )


def test_the_manuals_recipes_do_what_they_say():
    for index in range(10):
        stock, threes, wild, lucky, lowest = (
            om.replay(MANUAL[name], index, rng=1)
            for name in ("stock", "threes", "wild", "lucky", "lowest")
        )
        assert (list(map(len, stock.dealt)), len(stock.set_aside)) == ([5] * 4, 31)
        assert f"{stock.set_aside[0]} goes from the stock to seat" in repr(stock)
        assert set(np.diff(threes.standings().sum(axis=1))) <= {0, -3}
        assert "Maid" in threes.final_hands[threes.loser]
        assert wild.final_hands[wild.loser] != ("Joker",)
        assert lucky.final_hands[lucky.winner][0].startswith("Q")
        first = lowest.moves().iloc[0]
        assert first["card"] == lowest._transcript.after_discard[first["giver"]][0]


@pytest.mark.parametrize(("players", "cards"), [(2, 5), (2, 2), (4, 5), (6, 4)])
def test_with_the_manuals_stock_the_loser_holds_the_odd_card(players, cards):
    game = OldMaid(players, rules=MANUAL["Stock"](cards))
    for index in range(30):
        played = om.replay(game, index, rng=1)
        (card,) = played.final_hands[played.loser]
        assert card.startswith("Q")


class PeekLate(om.Peek):
    version: int = 1
    seats = [0, 1]  # noqa: RUF012 (as a user would write it)
    after: int = 5

    def is_late(self, table):
        return table.length >= self.after

    def choose_card(self, table, giver, taker):
        if self.is_late(table):
            return om.Peek.choose_card(self, table, giver, taker)
        return table.usual_card(giver, taker)


@pytest.mark.slow
def test_a_subclass_changes_a_default_and_extends_a_method():
    assert repr(PeekLate()) == "PeekLate(seats=(0, 1), after=5)"
    assert (PeekLate(2, 7).after, PeekLate(2, 7)._declaration.version) == (7, "1")
    game = OldMaid(rules=PeekLate())
    assert outcomes(game, "numba", range(50)) == outcomes(game, "reference", range(50))
    assert om.simulate(game, 2000, rng=1, engine="numba").loss_by_seat()["estimate"][0] < 0.2


def test_the_table_shows_the_game():
    seen = []

    class Look(om.HouseRule):
        def discard(self, table, seat):
            seen.append((table.opening, table.length, table.last_turn, table.turn))
            table.discard_pairs(seat)

        def after_deal(self, table):
            cards = [table.card(0, place) for place in range(table.size(0))]
            seen.append([(table.rank(c), table.suit(c), table.is_odd(c)) for c in cards])
            seen.append((table.pairs(0), table.pairs(1), table.left_of(2), table.right_of(0)))

    hands = ["AS 2C 2D 2H Joker", "AH", "2S"]
    om.replay(om.preset("baba-nuki", players=3, hands=hands, first=1, rules=Look()), 0, rng=1)
    assert seen[:3] == [(True, 0, -1, 1)] * 3
    assert seen[3:5] == [[(2, 2, False), (14, 3, False), (-1, -1, True)], (1, 0, 0, 2)]
    assert seen[5] == (False, 1, -1, 1)


def test_every_after_method_runs_in_order_with_its_own_memory():
    seen = []

    class Note(om.HouseRule):
        number: int

        def after_deal(self, table):
            seen.append((self.number, table.recall(0)))
            table.remember(0, self.number)

        def after_draw(self, table, giver, taker, card, paired):
            seen.append((self.number, table.recall(0)))

    om.replay(OldMaid(rules=[Note(1), Note(2), Note(3)]), 0, rng=1)
    assert seen[:6] == [(1, 0), (2, 0), (3, 0), (1, 1), (2, 2), (3, 3)]


@pytest.mark.slow
def test_a_winner_makes_every_table_and_chart_one_of_wins():
    game = OldMaid(3, rules=om.MostPairsWins())
    runs = om.sweep(game, {"first": [0, 1]}, games=200, rng=1)
    result = runs.result(first=0)
    assert result.win_by_seat()["count"].sum() == 200
    assert result.fairness()["worst_seat"] == result.win_by_seat()["count"].idxmin()
    assert set(runs.seats()["outcome"]) == {"win"}
    assert runs.compare("first")["measure"].iloc[0] == "win"
    assert "wins after" in repr(om.replay(game, 0, rng=1))
    page = om.report(game, "out", games=50, rng=1).read_text(encoding="utf-8")
    assert "win_by_seat.svg" in page
    exec(re.search(r"```python\n(.*)```", page, re.DOTALL)[1], {})
    assert om.load("report/result.json") == om.load("out/result.json")
    for call, message in [
        (result.loss_by_seat, "use win_by_seat"),
        (lambda: om.loss_given_odd(om.records(game, 5)), "loser|winner"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()


def test_unfinished_games_stay_in_the_denominators():
    game = OldMaid(rules=om.GoAgain(), max_draws=35)
    result, table = om.simulate(game, 400, rng=1), om.records(game, 400, rng=1)
    unfinished = result.unfinished_share()["estimate"]
    assert 0.1 < unfinished == (table["loser"] == -1).mean()
    assert result.loss_by_seat()["estimate"].sum() + unfinished == pytest.approx(1)
    assert table["length"].max() == 35
    assert "had not finished after 35 draws" in repr(result)
    last = om.finishing_places(table).xs(4, level="place")["estimate"]
    assert last.tolist() == result.loss_by_seat()["estimate"].tolist()
    assert "unfinished" in set(om.compare(OldMaid(), {"again": result}, games=10)["measure"])
    with pytest.raises(ValueError, match="higher max_draws"):
        result.ends_within(10, 1)


@pytest.mark.parametrize(
    "call",
    [
        "TakeFromAnyone('Largest')",
        "[GoAgain(), RandomOpener(), MostPairsWins()]",
        "Forgetful([0, 0.5, 0, 0])",
        "Peek({2, 0})",
        "TakeNewest(-1)",
    ],
)
def test_ready_made_rules_print_as_their_call_and_load_playable(call):
    game = OldMaid(rules=game_named(call))
    assert game_named(repr(game)) == game
    result = om.sweep(game, games=20, rng=1, store="s.sqlite").result()
    result.save("result.json")
    for loaded in (om.load("result.json"), om.load("s.sqlite").result()):
        assert om.simulate(loaded.game, 20, rng=1) == result == loaded


def test_a_users_rule_loads_without_its_code():
    result = om.simulate(OldMaid(rules=[Everything(bonus=2), om.GoAgain()]), 20, rng=1)
    result.save("result.json")
    loaded = om.load("result.json")
    assert (loaded, repr(loaded)) == (result, repr(result))
    loaded.save("again.json")
    assert Path("again.json").read_bytes() == Path("result.json").read_bytes()
    with pytest.raises(ValueError, match="'Everything' was loaded without its code"):
        om.simulate(loaded.game, 1)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["rule", "strategy"])
def test_a_store_keeps_own_code_by_its_version(kind):
    def game(version, place):
        members = {"version": version} if version else {}
        if kind == "rule":
            members["choose_card"] = lambda self, table, giver, taker: table.card(
                giver, place * table.below(table.size(giver))
            )
            return OldMaid(2, rules=type("Mine", (om.HouseRule,), members)())
        members |= {"name": "mine", "choose": lambda self, turn: turn.pick(turn.suit_of != place)}
        return om.Ochse([type("Mine", (om.Strategy,), members)(), *["greedy"] * 3], 60)

    first = om.sweep(game(1, 0), games=50, rng=1, store="s.sqlite").result()
    second = om.sweep(game(2, 1), games=50, store="s.sqlite").result()
    same_code = om.sweep(game(3, 1), games=20, store="s.sqlite").result()
    assert list(om.load("s.sqlite")) == [same_code, second, first]
    unversioned = om.simulate(game(None, 1), 50, rng=1)
    assert second.length().equals(unversioned.length())
    assert not second.length().equals(first.length())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("OldMaid(rules=GoAgain)", r"write GoAgain\(\)"),
        ("OldMaid(rules='GoAgain')", "must be a house rule"),
        ("OldMaid(rules=[Peek(0), TakeNewest(1)])", "Peek.choose_card and TakeNewest.choose_card"),
        ("OldMaid(rules=GoAgain(), discard='after_dealer_takes')", "excludes discard"),
        ("OldMaid(rules=GoAgain(), read=[2, 1, 1, 1])", "excludes read"),
        ("OldMaid(rules=RandomOpener(), first=1)", "excludes first"),
        ("OldMaid(rules=Peek(4))", "Peek's seats .* from -4 to 3"),
        ("OldMaid(rules=TakeNewest([]))", "TakeNewest's seats"),
        ("preset('jiji-nuki', rules=Peek(0))", "excludes a hidden card"),
        ("OldMaid(rules=Forgetful([0, 0.5]))", "each of the 4 seats"),
        ("Forgetful(1)", "from 0 to 0.99"),
        ("Forgetful()", "missing .* 'chance'"),
        ("Peek({0: 1})", "since it is saved"),
        ("TakeFromAnyone('larges')", "did you mean 'largest'"),
        ("OldMaid(max_draws=50)", "only with rules"),
        ("OldMaid(rules=GoAgain(), max_draws=10**6 + 1)", "1,000,000"),
        ("exact(OldMaid(2, rules=GoAgain()))", "rules.*simulate"),
        ("replay(OldMaid(2, rules=GoAgain()), 0, rng=1).odds()", "rules"),
        ("simulate(OldMaid(rules=GoAgain()), 1, engine='numpy')", "does not cover rules=GoAgain"),
        ("OldMaid(rules=type('GoAgain', (HouseRule,), {})())", "name of a ready-made rule"),
        (
            "OldMaid(rules=type('Mine', (HouseRule,), {'after_drawn': lambda self: 0})())",
            "did you mean 'after_draw'",
        ),
        (
            "OldMaid(rules=type('Mine', (GoAgain,), {'setup': lambda self, table: 0})())",
            "nothing would call Mine.setup",
        ),
        (
            "OldMaid(deal_by=2, rules=type('D', (HouseRule,), {'deal': lambda s, t: 0})())",
            "excludes deal_by",
        ),
        (
            "OldMaid(rules=[MostPairsWins(), type('L', (HouseRule,), {'loser': max})()])",
            "same thing",
        ),
        ("sweep([OldMaid(rules=type('A', (HouseRule,), {})()) for _ in 'ab'])", "both named 'A'"),
        ("evening(OldMaid(rules=Peek(0)), 3)", "seats"),
    ],
)
def test_what_does_not_go_together_is_refused_by_name(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        game_named(call)
