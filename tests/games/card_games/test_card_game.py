"""Card games written in plain Python: their numbers, where they work, and what is refused."""

import json
import pickle
import threading
from concurrent.futures import ProcessPoolExecutor
from math import comb, factorial
from multiprocessing import get_context
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from support import DATA, UNLIKELY, fit_p_value, means_agree, shares_agree

import oldmaid_sim as om
from oldmaid_sim.core.files import with_checksum
from oldmaid_sim.core.game import game_to_data
from oldmaid_sim.core.stream import run_key
from oldmaid_sim.core.tally import Halt, Halted
from oldmaid_sim.engines import compiler
from oldmaid_sim.games import game_from_data


class Frustration(om.CardGame, table_counters=["matches"]):
    """The player calls ace, two and so on while turning up the pack, and loses on a match."""

    players: int = 1

    def deal(self, table):
        pass

    def take_turn(self, table):
        card = table.move_top(table.stock, table.pile(0))
        if table.rank(card) == 2 + (table.length + 12) % 13:
            table.add_to("matches")

    def is_over(self, table):
        return table.total("matches") > 0 or table.size(table.stock) == 0

    def winner(self, table):
        return table.nobody if table.total("matches") else 0


@pytest.mark.slow
def test_frustration_agrees_with_its_rook_polynomial():
    rooks = np.ones(1, object)
    for _ in range(13):
        rooks = np.convolve(
            rooks, np.array([comb(4, k) ** 2 * factorial(k) for k in range(5)], object)
        )
    chance = sum((-1) ** k * n * factorial(52 - k) for k, n in enumerate(rooks)) / factorial(52)
    assert round(chance, 5) == 0.01623  # as at vamshij.com/books/riddler/read/133
    result = om.simulate(Frustration(), 4_000_000, rng=1, engine="numba")
    (won,), independent = result.win_by_seat()["count"], (12 / 13) ** 52
    wins = [won, result.games - won]
    assert fit_p_value(wins, [chance, 1 - chance]) > UNLIKELY
    assert fit_p_value(wins, [independent, 1 - independent]) < UNLIKELY
    assert result.mean("matches")["estimate"] == wins[1] / result.games
    plain, fast = (om.records(Frustration(), 300, rng=1, engine=e) for e in ("reference", "numba"))
    pd.testing.assert_frame_equal(fast, plain)


class Beggar(om.CardGame, counters=["tricks"]):
    """Beggar-my-neighbour. Memory 0 holds the cards that the seat in turn still owes."""

    players: int = 2
    ranks: tuple[int, ...] = ()  # a fixed deal: both piles from the top, with 2 for a plain card

    def deal(self, table):
        for place in range(52):
            card = table.card(table.stock, 0)
            for each in table.hand(table.stock) if self.ranks else table.hand(0):
                if max(table.rank(each), 10) == max(self.ranks[place], 10):
                    card = each
            table.move_under(card, table.stock, table.pile(place // 26))
        table.turn = 0

    def take_turn(self, table):
        seat, other, centre = table.turn, 1 - table.turn, table.pile(2)
        card, owed = table.card(table.pile(seat), 0), table.recall(0)
        table.move(card, table.pile(seat), table.pile(2))
        if table.rank(card) > 10 or not owed:
            table.remember(0, max(table.rank(card) - 10, 0))
            table.turn = other
            return
        table.remember(0, owed - 1)
        if owed == 1:
            for each in table.hand(centre)[::-1]:
                table.move_under(each, centre, table.pile(other))
            table.add_to("tricks", other)
            table.turn = other if table.size(table.pile(seat)) else seat

    def is_over(self, table):
        return table.size(table.pile(table.turn)) == 0

    def loser(self, table):
        if table.size(table.pile(2)):  # published counts include a last trick that is cut short
            table.add_to("tricks", 1 - table.turn)
        return table.turn


def beggar(deal):
    return Beggar(ranks=["-JQKA".index(card) + 10 for card in deal.replace("/", "")])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("deal", "cards", "tricks"),
    [  # from github.com/matthewmayer/beggarmypython
        ("---AJ--Q---------QAKQJJ-QK/-----A----KJ-K--------A---", 8344, 1164),
        ("----K---A--Q-A--JJA------J/-----KK---------A-JK-Q-Q-Q", 7972, 1106),
    ],
)
def test_beggar_my_neighbours_records_to_the_card(deal, cards, tricks):
    rows = om.records(beggar(deal), 3, rng=1, engine="numba")
    assert rows["length"].tolist() == [cards] * 3
    assert (rows["tricks_0"] + rows["tricks_1"]).tolist() == [tricks] * 3


@pytest.mark.slow
def test_beggar_my_neighbour_from_a_shuffled_pack_agrees_with_an_independent_program():
    values = json.loads((DATA / "card_values.json").read_text(encoding="utf-8"))
    row, games = next(row for row in values if row["game"].startswith("beggar")), 100_000
    rows = om.records(Beggar(), games, rng=1, engine="numba")
    lengths, theirs = rows["length"], row["games"]
    assert rows["finished"].all()
    assert shares_agree((rows["loser"] == 1).mean(), row["win"][0], games, theirs)
    assert means_agree(lengths.mean(), row["mean_length"], row["var_length"], games, theirs)
    squares = (lengths - lengths.mean()) ** 2
    assert means_agree(squares.mean(), row["var_length"], squares.var(), games, theirs)
    pd.testing.assert_frame_equal(om.records(Beggar(), 40, rng=1, engine="reference"), rows[:40])


@pytest.mark.slow
def test_an_endless_game_is_unfinished_and_can_be_halted():
    game = beggar("---K---Q-KQAJ-----AAJ--J--/----------Q----KQ-J-----KA")  # arXiv:2403.13855
    game = game.replace(max_turns=10**6)
    with pytest.warns(UserWarning, match="had not ended after 10,000 turns.*max_turns=1,000,000"):
        assert om.simulate(game, 3, rng=1, engine="numba").unfinished_share()["count"] == 3
    for engine in game._game_engines():
        halt = Halt()
        threading.Timer(0.1, halt.set).start()
        with pytest.raises(Halted):
            engine.play(game, run_key(game, 1), range(100_000), halt)


class HighCard(om.CardGame, counters=["tricks"]):
    """Each seat plays a card, and the last of the highest takes the trick."""

    players: int = 3
    rounds: int = 2
    strategy: tuple[str, ...] = "random"
    version = 1

    def make_deck(self):
        return om.Deck.piquet()

    def choose(self, table, seat):
        return table.hand(seat)[-1] if self.strategy[seat] == "high" else table.random_card(seat)

    def take_turn(self, table):
        best, taker = 0, 0
        for seat in range(table.players):
            card = self.choose(table, seat)
            table.move(card, seat, table.pile(0))
            if table.rank(card) >= best:
                best, taker = table.rank(card), seat
        table.discard(table.pile(0), table.card(table.pile(0), 0))
        table.add_to("tricks", taker)

    def is_over(self, table):
        return table.length == self.rounds

    def winner(self, table):
        return table.leader("tricks")


def variant(base=HighCard, name="Mine", **members):
    return type(name, (base,), members)


def test_a_replay_shows_each_card_that_moves():
    played, row = om.replay(HighCard(), 4, rng=1), om.records(HighCard(), 5, rng=1).iloc[4]
    assert (played.winner, played.length) == (row["winner"], 2)
    assert list(map(len, played.dealt)) == [10, 11, 11]
    moves, text = played.moves(), repr(played)
    assert moves["number"].tolist() == [1] * 4 + [2] * 4
    assert moves["giver"].tolist() == [0, 1, 2, "pile 0"] * 2
    for seat in range(3):
        gone = set(moves["card"][moves["giver"] == seat])
        assert gone == set(played.dealt[seat]) - set(played.final_hands[seat])
        assert all(f"{card} goes from seat {seat} to pile 0." in text for card in gone)
    assert played.standings().sum(axis=1).tolist() == [32, 29, 26]
    assert text.endswith(f"Seat {played.winner} wins after 2 turns.")
    assert "the stock, from the top: " in repr(om.replay(Frustration(), 0, rng=1))


def test_the_default_deal_is_the_same_when_a_subclass_calls_it():
    game = variant(deal=lambda self, table: om.CardGame.deal(self, table))()
    assert list(map(len, om.replay(game, 0, rng=1).dealt)) == [10, 11, 11]


@pytest.mark.slow
def test_it_works_in_sweeps_comparisons_tournaments_and_observed_games():
    game = HighCard()
    runs = om.sweep(game, {"rounds": [1, 3], "players": [2, 3]}, games=50, rng=1, workers=2)
    assert runs.result(rounds=3, players=2) == om.simulate(HighCard(2, 3), 50, rng=1)
    assert runs.summary()["mean_length"].tolist() == [1, 1, 3, 3]
    changes = om.compare(game, {"longer": game.replace(rounds=3)}, games=50, rng=1)
    assert {"win", "tricks"} <= set(changes["measure"])
    contest = om.tournament(game, ["random", "high"], games=60, rng=1)
    assert contest.best_replies()["best_reply"].tolist() == ["high", "high"]
    assert om.observed(game, [0, 2, 2]).win_by_seat()["count"].tolist() == [1, 0, 2]


@pytest.mark.slow
def test_a_report_describes_the_game():
    page = om.report(HighCard(), "out", games=50, rng=1).read_text(encoding="utf-8")
    assert "the last of the highest takes the trick" in page
    assert "HighCard(players=3, rounds=2, strategy=('random', 'random', 'random'))" in page


def test_it_is_identified_by_its_name_and_all_of_its_fields():
    game = HighCard()
    edited = variant(name="HighCard", rounds=3, version=1)
    assert edited()._rules_key == game.replace(rounds=3)._rules_key != game._rules_key
    assert edited(rounds=2) == game == HighCard(strategy=["random"] * 3)
    assert variant()() != game
    assert repr(variant(max_turns=50)(3, 2, "high", max_turns=1e4)).count("max_turns=10000") == 1
    assert variant(__annotations__={"stake": int})(stake=2).describe().endswith("It has stake=2.")


def test_a_released_file_opens_and_its_seed_gives_the_same_games():
    game = HighCard(strategy=["high", "random", "random"], max_turns=50)
    then, now = om.load(DATA / "format_3" / "card-game.json"), om.simulate(game, 200, rng=1)
    assert (then.game, then.seed) == (game, 1)
    for table in ("win_by_seat", "length_distribution"):  # it has no count of ties to compare
        pd.testing.assert_frame_equal(getattr(then, table)(), getattr(now, table)())
    pd.testing.assert_frame_equal(then.mean_by_seat("tricks"), now.mean_by_seat("tricks"))


def test_a_saved_game_loads_without_its_code():
    result = om.sweep(HighCard(), games=20, rng=1, store="s.sqlite").result()
    result.save("result.json")
    for loaded in (om.load("result.json"), om.load("s.sqlite").result()):
        assert (loaded, repr(loaded)) == (result, repr(result))
        assert pickle.loads(pickle.dumps(loaded)) == result
        assert not isinstance(loaded.game, HighCard)
        loaded.save("again.json")
        assert Path("again.json").read_bytes() == Path("result.json").read_bytes()
        with pytest.raises(ValueError, match="'HighCard' was loaded without its code"):
            om.simulate(loaded.game, 1)
    topped_up = om.sweep(HighCard(), games=30, store="s.sqlite").result()
    assert topped_up == om.simulate(HighCard(), 30, rng=1)


@pytest.mark.parametrize("field", ["x=print('run')", "__class__"])
def test_a_field_in_a_file_is_never_code(field, capsys):
    om.simulate(HighCard(), 5, rng=1).save("result.json")
    data = json.loads(Path("result.json").read_bytes())
    data["game"]["fields"][field] = 1
    del data["checksum"]
    Path("result.json").write_text(json.dumps(with_checksum(data)), encoding="utf-8")
    with pytest.raises(ValueError, match=r"damaged.*name"):
        om.load("result.json")
    assert not capsys.readouterr().out


def test_a_ready_made_game_is_saved_by_name_and_a_variant_as_a_users_game():
    class GoFish(om.GoFish):
        pass

    data = game_to_data(om.GoFish(3))
    assert (data["kind"], data["players"]) == ("go-fish", 3)
    assert game_from_data({"kind": "go-fish"}) == om.GoFish() != GoFish()
    assert om.GoFish(strategy=["random"] * 4)._rules_key == '{"game":"go-fish"}'
    assert game_to_data(GoFish())["kind"] == "card-game"
    assert game_to_data(GoFish())["fields"]["players"] == 4


@pytest.mark.slow
def test_changed_code_is_never_stale_and_a_changed_option_compiles_nothing():
    cell = {"om": om}
    source = """
SEAT, LABELS = 0, "ab"
class Mine(om.CardGame):
    shift: int = 0
    def make_deck(self): return om.Deck.from_cards(LABELS)
    def take_turn(self, table): pass
    def is_over(self, table): return True
    def loser(self, table): return SEAT + self.shift + table.group_named("b")
"""

    def loser(game):
        return om.simulate(game, 3, engine="numba").loss_by_seat()["count"].idxmax()

    exec(source, cell)
    game = cell["Mine"]()
    assert loser(game) == 1
    kernels = len(compiler.kernels)
    assert loser(game.replace(players=6, shift=4, max_turns=7)) == 5
    cell["LABELS"] = "ba"
    assert (loser(game), len(compiler.kernels)) == (0, kernels)
    cell["SEAT"] = 2
    assert loser(game) == 2


def test_a_class_from_a_notebook_cell_survives_the_trip_to_a_worker():
    in_a_cell = type("InACell", (HighCard,), {"__module__": "__main__"}, counters=["more"])
    sent = cloudpickle.dumps(in_a_cell(rounds=3, max_turns=9))
    cloudpickle.cloudpickle._DYNAMIC_CLASS_TRACKER_BY_ID.clear()  # as in another process
    arrived = pickle.loads(sent)
    assert type(arrived) is not in_a_cell
    assert om.simulate(arrived, 9, rng=1) == om.simulate(in_a_cell(3, 3, max_turns=9), 9, rng=1)


@pytest.mark.slow
def test_dask_and_a_process_pool():
    distributed = pytest.importorskip("distributed")
    game = variant(__module__="__main__")()
    with distributed.Client(
        n_workers=1, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"
    ) as client:
        assert om.simulate(game, 20, rng=1, executor=client) == om.simulate(game, 20, rng=1)
    with (
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
        pytest.raises(ValueError, match="can't import the game 'Mine'"),
    ):
        om.simulate(game, 5, executor=pool)


@pytest.mark.parametrize(
    ("method", "code", "message"),
    [
        ("take_turn", lambda self, t: t.size(3), "no seat 3"),
        ("take_turn", lambda self, t: t.card(t.pile(5), 0), "no card at place 0"),
        ("take_turn", lambda self, t: setattr(t, "turn", 3), "no seat 3"),
        ("take_turn", lambda self, t: setattr(self, "owed", 1), "a game can't keep state"),
        ("winner", lambda self, t: t.length > 0, "True is a truth value, not a seat"),
        ("deal", lambda self, t: t.move(32, t.stock, 0), "no card 32"),
        ("is_over", lambda self, t: t.pile(-1), "no pile -1"),
        ("winner", lambda self, t: None, "None is not a whole number"),
    ],
)
def test_a_wrong_game_is_named_with_its_method_and_number(method, code, message):
    game = variant(**{method: code})()
    with pytest.raises(ValueError, match=rf"Mine\.{method}, in game \d+: .*{message}"):
        om.simulate(game, 5, rng=1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: om.simulate(om.CardGame()), "must define take_turn, is_over and winner or loser"),
        (lambda: om.replay(variant(is_over=None)(), 0, rng=1), "Mine must define is_over;"),
        (lambda: om.simulate(variant(loser=lambda s, t: 0)()), "both winner and loser"),
        (lambda: om.simulate(variant(is_ovr=lambda s, t: 0)()), "did you mean 'is_over'"),
        (lambda: om.simulate(variant(make_deck=lambda s: [1])(), 1), "must return a Deck"),
        (lambda: variant(_rules=lambda s, card: 0), "Mine._rules is a name that CardGame uses"),
        (lambda: variant(_ready_made=True), "Mine._ready_made is a name that CardGame uses"),
        (lambda: HighCard(players=0), "players must be a whole number from 1 to 32"),
        (lambda: HighCard(max_turns=0), "max_turns must be"),
        (lambda: HighCard(3, 2, "high", 50), "too many positional"),
        (lambda: HighCard(round=2), "did you mean 'rounds'"),
        (lambda: HighCard(strategy=["high", "random"]), "each of the 3 seats"),
        (
            lambda: variant(__annotations__={"strategy": str})(strategy=["a", "b", "a"]),
            r"annotate it as tuple\[str, \.\.\.\]",
        ),
        (lambda: om.exact(HighCard()), "HighCard"),
        (lambda: om.markov_chain(HighCard()), "HighCard"),
        (lambda: om.moves(HighCard(), 1), "HighCard has no table of moves"),
        (lambda: om.evening(HighCard(), 2), "not HighCard"),
        (lambda: om.fairest_rules(HighCard()), "HighCard"),
        (lambda: om.replay(HighCard(), 0, rng=1).odds(), "not HighCard"),
        (lambda: om.tournament(Frustration(), ["a", "b"]), "Frustration has no strategies"),
        (lambda: om.simulate(HighCard(), 1, engine="numpy"), "does not cover HighCard"),
        (lambda: om.sweep([variant()(), variant()()], games=1), "both named 'Mine'"),
        (
            lambda: om.sweep(variant(__annotations__={"low": int})(low=1), {"low": [1, 2]}),
            "cannot vary the option 'low'",
        ),
        (lambda: om.OldMaid(rules=HighCard()), "must be a house rule"),
    ],
)
def test_what_does_not_apply_is_refused_by_name(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.parametrize("option", ["low", "seat", "games", "points", "points_gap_low"])
def test_a_store_keeps_an_option_apart_from_a_column_of_the_same_name(option):
    class Scored(om.HouseRule, counters=["points"]):
        version = 1

        def after_deal(self, table):
            table.add_to("points", 0)

    kind = variant(__annotations__={option: int}, version=1)
    for game in (om.OldMaid(3, rules=Scored()), kind(**{option: 7}), kind(**{option: 8})):
        om.sweep(game, games=5, rng=1, store="joined.sqlite")
    held, column = om.load("joined.sqlite"), f"{option} (option)"
    for table in (held.seats(), held.summary()):
        assert table.columns.is_unique
        assert table[column].dropna().unique().tolist() == [8, 7]
    assert held.seats()["points"].dropna().tolist() == [1, 0, 0]
    assert held.result(**{column: 7}).game == kind(**{option: 7})
    assert column in str(held)
