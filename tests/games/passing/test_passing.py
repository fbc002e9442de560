from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from support import UNLIKELY, Watcher, outcomes, passing_games

import oldmaid_sim as om
from oldmaid_sim.core.deck import RANKS


def longest_suit(hand):
    return max(Counter(card[-1] for card in hand).values())


@given(passing_games())
def test_cards_are_conserved_and_a_winner_holds_the_suit(game):
    need = 8 if isinstance(game, om.Ochse) else 7
    for index, row in om.records(game, 6, rng=1).iterrows():
        played = om.replay(game, index, rng=1)
        hands = [set(hand) for hand in played.dealt]
        assert len(set().union(*hands, played.set_aside)) == (32 if need == 8 else 52)
        for move in played.moves().itertuples():
            hands[move.giver].remove(move.card)
            hands[move.taker].add(move.card)
            assert move.taker == (move.giver + 1) % game.players
        assert hands == [set(hand) for hand in played.final_hands]
        complete = [seat for seat, hand in enumerate(hands) if longest_suit(hand) == need]
        assert (row["length"], row["tied"]) == (played.length, len(complete) > 1)
        if complete:
            assert played.winner == row["winner"]
            assert played.winner in complete
        else:
            assert (played.winner, row["winner"], played.length) == (None, -1, game.max_passes)


@given(passing_games())
def test_wins_and_unfinished_add_up(game):
    result = om.simulate(game, 300, rng=1)
    assert result.win_by_seat()["count"].sum() + result.unfinished_share()["count"] == 300
    assert result.win_by_seat()["estimate"].sum() + result.length()["unfinished"] == pytest.approx(
        1
    )
    last = result.length_distribution()["cumulative"].iloc[-1]
    assert last == pytest.approx(1 - result.length()["unfinished"])


def test_chips():
    game = om.Ochse(max_passes=40)
    table = om.records(game, 3000, rng=1)
    chips = table.filter(like="chips")
    assert (chips.sum(axis=1) == 0).all()
    assert (chips[~table["finished"]] == 0).all(axis=None)
    by_seat = om.simulate(game, 3000, rng=1).chips_by_seat()
    assert by_seat["estimate"].tolist() == pytest.approx(chips.mean().tolist())
    assert (by_seat["high"] - by_seat["low"]).tolist() == pytest.approx(
        (2 * 1.96 * chips.sem()).tolist(), rel=1e-3
    )
    for index in table.index[table["finished"]][:20]:
        played = om.replay(game, index, rng=1)
        for seat in {0, 1, 2, 3} - {played.winner}:
            assert chips.iloc[index, seat] == longest_suit(played.final_hands[seat]) - 8


@pytest.mark.parametrize("tie", ["call", "highest"])
@pytest.mark.parametrize("strategy", ["patient", "stubborn", "greedy"])
def test_my_ship_sails_is_symmetric(strategy, tie):
    game = om.MyShipSails(5, strategy, tie, max_passes=50)
    assert om.simulate(game, 200_000, rng=1, engine="numba").fairness()["p_value"] > UNLIKELY


def test_one_seats_strategy_breaks_the_symmetry():
    game = om.MyShipSails(strategy=["random", "patient", "patient", "patient"])
    fairness = om.simulate(game, 5000, rng=1).fairness()
    assert (fairness["worst_seat"], fairness["verdict"]) == (0, "unfair")


@pytest.mark.parametrize(("tie", "always"), [("highest", True), ("call", False)])
def test_the_highest_card_settles_a_tie(tie, always):
    game = om.MyShipSails(tie=tie)
    table = om.records(game, 600, rng=1)
    highest_won = []
    for index in table.index[table["tied"]]:
        played = om.replay(game, index, rng=1)
        tops = [
            max(RANKS.index(card[:-1]) for card in hand) * (longest_suit(hand) == 7)
            for hand in played.final_hands
        ]
        highest_won.append(tops[played.winner] == max(tops))
    assert len(highest_won) > 30
    assert all(highest_won) == always


def test_a_run_in_which_nothing_finishes():
    result = om.simulate(om.Ochse("random", max_passes=2), 50, rng=1)
    assert result.win_by_seat()["estimate"].tolist() == [0] * 4
    assert (result.win_by_seat()["high"] > 0).all()
    assert np.isnan(result.length()["mean"])
    assert result.length()[["median", "max", "unfinished"]].tolist() == [np.inf, np.inf, 1]
    assert result.fairness()[["worst_seat", "verdict"]].tolist() == [None, "undecided"]
    chips = result.chips_by_seat()
    assert ((chips["low"] < 0) & (chips["estimate"] == 0) & (chips["high"] > 0)).all()
    assert "Of the 50 games, 50 (100%" in str(result)


def test_a_quantile_past_the_cap_is_infinite():
    length = om.simulate(om.MyShipSails(strategy="greedy", max_passes=50), 5000, rng=1).length()
    assert length["median"] < 50
    assert length["p90"] == length["max"] == np.inf


def test_the_wrong_method_names_the_right_one():
    with pytest.raises(TypeError, match=r"use win_by_seat\(\)"):
        om.simulate(om.Ochse(), 10).loss_by_seat()
    with pytest.raises(TypeError, match=r"use loss_by_seat\(\)"):
        om.simulate(om.OldMaid(), 10).win_by_seat()
    with pytest.raises(AttributeError, match=r"use \.winner"):
        _ = om.replay(om.Ochse(), 0, rng=1).loser


@pytest.mark.parametrize(
    "game",
    [
        om.MyShipSails(5, [Watcher(), "greedy", Watcher(), "patient", "random"], max_passes=30),
        om.Ochse(Watcher(), max_passes=70),
    ],
)
def test_an_own_strategy_plays_the_same_games_alone_and_in_batches(game):
    expected = outcomes(game, "reference", range(40))
    assert outcomes(game, "numpy", range(40)) == expected
    assert len(set(expected["length"])) > 5
    assert om.replay(game, 7, rng=1).length == expected["length"][7]


def test_an_own_strategy_sees_its_own_hand_and_what_it_received():
    seen = []

    class Spy(om.Strategy):
        name = "spy"

        def choose(self, turn):
            seen.append((np.flatnonzero(turn.hand[0]), turn.received[0], turn.number[0]))
            return turn.pick()

    played = om.replay(om.Ochse(["patient", "patient", Spy(), "patient"], max_passes=12), 0, rng=1)
    names = np.array([rank + suit for suit in "♣♦♥♠" for rank in RANKS[5:]])
    received = played.moves().query("taker == 2")["card"].tolist()
    assert [names[card] for _, card, _ in seen] == received
    assert [number for *_, number in seen] == [0, 1, 2]
    assert set(names[seen[0][0]]) == {*played.dealt[2], received[0]}


@pytest.mark.parametrize("engine", ["numpy", "reference"])
@pytest.mark.parametrize(
    "choose",
    [
        lambda turn: turn.hand.argmin(axis=1),
        lambda turn: np.full(len(turn.hand), -1),
        lambda turn: np.full(len(turn.hand), 99),
        lambda turn: turn.pick() * 1.0,
        lambda turn: None,
        lambda turn: turn.hand.fill(True) or np.zeros(len(turn.hand), int),
    ],
)
def test_an_illegal_choice_names_the_strategy_and_seat(choose, engine):
    cheat = type("Cheat", (om.Strategy,), {"name": "cheat", "choose": staticmethod(choose)})()
    with pytest.raises(ValueError, match="strategy 'cheat' at seat 2"):
        om.simulate(
            om.MyShipSails(strategy=["greedy", "greedy", cheat, "greedy"]), 50, rng=1, engine=engine
        )


@pytest.mark.parametrize(
    "choose",
    [
        lambda turn: 0 if turn.received < 0 else turn.received,
        lambda turn: int(turn.received),
        lambda turn: {0: 1}[turn.number],
        lambda turn: turn.hand.argmax(),
    ],
)
def test_a_strategy_written_for_one_game_is_told_that_it_gets_arrays(choose):
    mine = type("Mine", (om.Strategy,), {"name": "mine", "choose": staticmethod(choose)})()
    with pytest.raises((ValueError, TypeError), match="arrays with a row for each game"):
        om.simulate(om.Ochse(mine), 50, rng=1)


def test_an_own_strategy_is_known_by_its_name():
    game = om.Ochse(Watcher(), max_passes=50)
    result = om.simulate(game, 100, rng=1)
    result.save("own.json")
    loaded = om.load("own.json")
    assert loaded == result
    with pytest.raises(ValueError, match="'watcher' was loaded without its code"):
        om.simulate(loaded.game)
    with pytest.raises(ValueError, match="does not cover a user's own strategy"):
        om.simulate(game, engine="numba")
    assert list(om.sweep([game], games=10, store="own.sqlite")) == list(om.load("own.sqlite"))
    renamed = Watcher()
    renamed.name = "lookout"
    assert outcomes(game, "numpy", range(20)) != outcomes(
        game.replace(strategy=renamed), "numpy", range(20)
    )
    renamed.name = "Greedy"
    with pytest.raises(ValueError, match="name must be text that no built-in"):
        om.Ochse(renamed)


def test_unlike_strategies_cannot_share_a_name():
    one, other = Watcher(), Watcher()
    assert len(om.sweep(om.Ochse(max_passes=1), {"strategy": [one, other]}, games=1)) == 2
    other.memory = 5
    with pytest.raises(ValueError, match="both named 'watcher'"):
        om.sweep(om.Ochse(), {"strategy": [one, other]})
    with pytest.raises(ValueError, match="both named 'watcher'"):
        om.compare(om.Ochse(one), {"other": om.Ochse(other)})


@pytest.mark.parametrize("engine", ["numpy", "reference"])
def test_memory_can_be_replaced_as_well_as_written_to(engine):
    checked = []

    class Counting(om.Strategy):
        name, memory = "counting", 1

        def choose(self, turn):
            checked.append((turn.memory[:, 0] == 2 * turn.number).all())
            turn.memory += 1
            turn.memory = turn.memory + 1
            return turn.pick()

    om.simulate(om.Ochse(Counting(), max_passes=12), 1, rng=1, engine=engine)
    assert checked == [True] * 12
