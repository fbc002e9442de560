"""Happy Families, Go Fish, Pig, Snap and the manual's games, against independent programs."""

import json
import pickle
import random
import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import DATA, ROOT, game_named, means_agree, outcomes, shares_agree

import oldmaid_sim as om
from oldmaid_sim.cli import main
from oldmaid_sim.core.stream import run_key
from oldmaid_sim.core.tally import NOBODY, Halt
from oldmaid_sim.core.wording import title_of
from oldmaid_sim.engines import compiler
from oldmaid_sim.engines.scripted.program import Batch
from oldmaid_sim.games.card_games.engine import CardProgram

VALUES = json.loads((DATA / "card_values.json").read_text(encoding="utf-8"))
GAMES = [om.HappyFamilies(3, 5), om.GoFish(3), om.Pig(3), om.Snap(3)]
ONE_REMEMBERS = ["remembers", "random", "random", "random"]


@cache
def in_the_manual(name):
    page, classes = (ROOT / "docs" / "card-games.md").read_text(encoding="utf-8"), {"om": om}
    for source in re.findall(r"^class .*\n(?:(?: .*)?\n)+", page, re.MULTILINE):
        exec(source, classes)
    return classes[name]


def agrees(game, row, games=100_000):
    rows = om.records(game, games, rng=1, engine="numba")
    wins = [(rows["winner"] == seat).mean() for seat in range(game.players)]
    sets = rows.filter(like="sets_")
    return (
        rows["finished"].mean() == 1 - row["unfinished"]
        and shares_agree(wins, row["win"], games, row["games"])
        and means_agree(
            rows["length"].mean(), row["mean_length"], row["var_length"], games, row["games"]
        )
        and means_agree(
            rows["length"].var(),
            row["var_length"],
            ((rows["length"] - rows["length"].mean()) ** 2).var(),
            games,
            row["games"],
        )
        and means_agree(sets.mean(), row.get("sets", []), sets.var(), games, row["games"])
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "row", [row for row in VALUES if "beggar" not in row["game"]], ids=lambda row: row["game"]
)
def test_a_game_agrees_with_an_independent_program(row):
    game = game_named(row["game"])
    assert agrees(game, row)
    plain, fast = (om.records(game, 40, rng=2, engine=e) for e in ("reference", "numba"))
    pd.testing.assert_frame_equal(fast, plain)


def variant(base, **members):
    return type("Mine", (base,), members)


def row_of(call):
    return next(row for row in VALUES if row["game"] == call)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("base", "method", "code"),
    [
        (
            om.HappyFamilies,
            "next_turn",
            lambda s, t, seat, asked, got: seat if got else t.left_of(seat),
        ),
        (om.GoFish, "next_turn", lambda self, t, seat, asked, got_it: seat if got_it else asked),
        (om.Pig, "passes_to", lambda self, t, seat: t.left_of(seat) if t.length else seat),
        (om.Snap, "first_to_call", lambda self, t, played: played),
    ],
)
def test_a_changed_rule_compiles_and_is_told_from_the_true_one(base, method, code):
    assert not agrees(variant(base, **{method: code})(), row_of(f"{base.__name__}()"))


@pytest.mark.parametrize(
    ("base", "method", "code"),
    [
        (om.HappyFamilies, "winner", lambda self, t: 0),
        (om.GoFish, "hand_size", lambda self, t: 7),
        (om.GoFish, "choose_ask", lambda s, t, seat: (t.left_of(seat), t.group(t.card(seat, 0)))),
        (om.GoFish, "is_over", lambda self, t: t.length == 5),
        (om.Pig, "choose_card", lambda self, t, seat: t.card(seat, 0)),
        (om.Pig, "has_won", lambda self, t, seat: t.count(seat, t.group(t.card(seat, 1))) > 2),
        (om.Snap, "is_snap", lambda self, t, card, under: t.suit(card) == t.suit(under)),
    ],
)
def test_overriding_one_method_changes_the_games(base, method, code):
    # Both classes have one name, and so the same random numbers.
    changed, same = variant(base, **{method: code})(max_turns=300), variant(base)(max_turns=300)
    assert outcomes(changed, "reference", range(10)) != outcomes(same, "reference", range(10))
    assert "a variant of" in changed.describe()


@pytest.mark.parametrize("base", [om.HappyFamilies, om.GoFish])
@pytest.mark.parametrize("ask", [lambda t, seat: (seat, 0), lambda t, seat: (t.left_of(seat), 0)])
def test_an_ask_against_the_rules_is_an_error(base, ask):
    game = variant(base, choose_ask=lambda self, table, seat: ask(table, seat))()
    with pytest.raises(ValueError, match=r"Mine.take_turn, in game \d+: .*choose_ask must return"):
        om.simulate(game, 5, rng=1)


def test_a_mistyped_override_is_refused():
    with pytest.raises(TypeError, match=r"nothing would call Mine\.chose_ask.*'choose_ask'"):
        om.simulate(variant(om.GoFish, chose_ask=lambda self, table, seat: (0, 0))(), 1)


@pytest.mark.slow
def test_each_game_compiles_once_whatever_its_options():
    for first, *others in [
        [om.HappyFamilies(), om.HappyFamilies(8, 2, "remembers"), om.HappyFamilies(2, 13)],
        [om.GoFish(), om.GoFish(strategy=ONE_REMEMBERS), om.GoFish(6, "remembers", max_turns=40)],
        [om.Pig(), om.Pig(13, max_turns=500)],
        [om.Snap(), om.Snap(8), om.Snap(3, [2, 0.5, 1])],
    ]:
        om.simulate(first, 1, engine="numba")
        kernels = len(compiler.kernels)
        for game in others:
            plain, fast = (om.simulate(game, 9, rng=1, engine=e) for e in ("reference", "numba"))
            assert (fast, len(compiler.kernels)) == (plain, kernels)


@pytest.mark.slow
def test_the_manuals_two_warnings_are_true():
    two = om.simulate(om.HappyFamilies(2), 20_000, rng=1, engine="numba")
    assert two.win_by_seat().loc[1, "estimate"] > 0.999
    sets = om.records(om.GoFish(6), 50_000, rng=1, engine="numba").filter(like="sets_")
    assert shares_agree((sets.sum(axis=1) == 0).mean(), 0.32, 50_000, rounding=0.005)


@pytest.mark.slow
def test_my_ship_sails_as_a_card_game_agrees_with_the_built_in_game():
    games = 40_000
    theirs = om.records(om.MyShipSails(strategy="greedy", max_passes=60), games, rng=1)

    def is_the_same(cards):
        ours = om.records(in_the_manual("TwoCardShips")(cards=cards), games, rng=1, engine="numba")
        shares = [np.bincount(rows["winner"] + 1) / games for rows in (ours, theirs)]
        ended = [[(rows["length"] <= n).mean() for n in (5, 10, 20, 40)] for rows in (ours, theirs)]
        return shares_agree(*shares, games, games) and shares_agree(*ended, games, games)

    assert is_the_same(1)
    assert not is_the_same(2)


def changed_choices(game, method):
    """Count the choices that change when the cards that a seat can't see are moved around."""
    choose, shuffler, changed = getattr(type(game), method), random.Random(1), []

    def twice(self, table, seat):
        unseen = [each for each in (*range(table.players), table.stock) if each != seat]
        holders, cards = zip(*[(h, card) for h in unseen for card in table.hand(h)], strict=True)
        position, first = table._position, choose(self, table, seat)
        moves = list(zip(cards, holders, shuffler.sample(holders, len(holders)), strict=True))
        for card, source, target in moves:
            table.move(card, source, target)
        table._position = position
        changed.append(choose(self, table, seat) != first)
        for card, source, target in moves:
            table.move(card, target, source)
        return first

    watched = variant(type(game), **{method: twice})(**vars_of(game))
    Batch(CardProgram(watched), run_key(game, 1), range(8), Halt()).play(range(8))
    assert len(changed) > 50
    return sum(changed)


def vars_of(game):
    return {name: getattr(game, name) for name in game.__dataclass_fields__ if name in vars(game)}


@pytest.mark.parametrize("strategy", ["random", "remembers"])
@pytest.mark.parametrize("kind", [om.HappyFamilies, om.GoFish])
def test_an_asker_uses_no_card_that_it_cannot_see(kind, strategy):
    assert changed_choices(kind(strategy=strategy), "choose_ask") == 0


def test_a_passer_uses_no_card_that_it_cannot_see_but_a_cheat_is_caught():
    assert changed_choices(om.Pig(), "choose_card") == 0

    def peek(self, table, seat):
        group = table.group(table.random_card(seat))
        others = [other for other in range(table.players) if other != seat]
        return max(others, key=lambda other: table.count(other, group)), group

    assert changed_choices(variant(om.GoFish, choose_ask=peek)(), "choose_ask") > 0


@pytest.mark.parametrize("game", GAMES, ids=repr)
def test_a_game_works_in_every_entry_point(game):
    result = om.simulate(game, 30, rng=1, workers=2)
    runs = om.sweep(game, {"players": [3, 4]}, games=30, rng=1, store="s.sqlite")
    result.save("result.json")
    for again in (runs.result(players=3), om.load("s.sqlite").result(players=3)):
        assert again == result == om.load("result.json") == pickle.loads(pickle.dumps(result))
    assert om.simulate(om.load("result.json").game, 30, rng=1) == result
    assert "win" in set(om.compare(game, {"cut": game.replace(max_turns=99)}, games=9)["measure"])
    assert om.observed(game, [0, 2, 2]).win_by_seat()["count"].tolist() == [1, 0, 2]
    row, played = om.records(game, 3, rng=1).iloc[2], om.replay(game, 2, rng=1)
    assert (played.winner, played.length) == (row["winner"], row["length"])
    assert len(re.findall(" goes from | discards ", repr(played))) == len(played.moves()) > 0
    for refused in (om.exact, lambda game: om.moves(game, 1), lambda game: om.evening(game, 2)):
        with pytest.raises((TypeError, ValueError), match=title_of(game).partition(",")[0]):
            refused(game)


@pytest.mark.slow
@pytest.mark.parametrize("game", GAMES, ids=repr)
def test_a_report_ends_with_a_call_that_reproduces_it(game):
    page = om.report(game, "out", games=30, rng=1).read_text(encoding="utf-8")
    assert game.describe().partition(".")[0] in page
    assert f"import {type(game).__name__}, report" in page
    assert om.load(Path("out") / "result.json") == om.simulate(game, 30, rng=1)


@pytest.mark.slow
def test_the_games_play_on_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.Client(
        n_workers=1, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"
    ) as client:
        for game in GAMES:
            there = om.simulate(game, 20, rng=1, engine="reference", executor=client)
            assert there == om.simulate(game, 20, rng=1)


def test_memory_wins_a_tournament(run):
    contest = om.tournament(om.GoFish(2), ["random", "remembers"], games=100, rng=1)
    assert contest.best_replies()["best_reply"].tolist() == ["remembers"] * 2
    assert "remembers" in run("tournament quartett --players 3 --families 3 --games 20 --seed 1")


@pytest.mark.parametrize(
    ("words", "game"),
    [
        ("'Happy Family' --families 5 --strategy remembers", om.HappyFamilies(4, 5, "remembers")),
        ("go-fish --players 2 --strategy remembers/random", om.GoFish(2, ["remembers", "random"])),
        ("spoons --players 5 --max-turns 30", om.Pig(5, max_turns=30)),
        ("snap --speed 2/1.5", om.Snap(speed=[2, 1.5])),
        ("donkey", om.OldMaid(deck=om.Deck.pairs(17))),
    ],
)
def test_presets_and_flags(run, words, game):
    run(f"run {words} --games 10 --seed 1 --save result.json")
    assert om.load("result.json") == om.simulate(game, 10, rng=1)


def test_a_flag_of_another_game_is_refused(capsys):
    assert main(["run", "pig", "--strategy", "random"]) != 0
    assert "Ochse, leg dich!, Happy Families and Go Fish, not Pig" in capsys.readouterr().err


def test_the_donkey_preset_leaves_old_titles_alone():
    assert title_of(om.preset("donkey")) == "Old Maid, 4 players, 17 pairs + 1"


def test_a_description_covers_every_option():
    games = [
        *(om.HappyFamilies(**o) for o in ({}, {"families": 9}, {"strategy": ONE_REMEMBERS})),
        *(om.GoFish(**o) for o in ({}, {"players": 2}, {"strategy": "remembers"})),
        *(om.Pig(), om.Pig(max_turns=5), om.Snap(), om.Snap(speed=[2, 1])),
    ]
    assert len({game.describe() for game in games}) == len(games)
    assert "Each of seats 1, 2 and 3 asks at random. Seat 0 remembers" in games[2].describe()
    assert "each with 7 cards" in games[4].describe()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("HappyFamilies(9)", "players must be a whole number from 2 to 8"),
        ("HappyFamilies(families=14)", "families must be a whole number from 2 to 13"),
        ("HappyFamilies(strategy='remember')", "did you mean 'remembers'"),
        ("HappyFamilies(strategy=None)", "strategy must be one of"),
        ("GoFish(7)", "from 2 to 6"),
        ("GoFish(strategy=['random'] * 3)", "each of the 4 seats"),
        ("Pig(2)", "from 3 to 13"),
        ("Snap(9)", "from 2 to 8"),
        ("Snap(speed=2)", "each of the 2 seats"),
        ("Snap(speed=[1, 0])", "speed must be a number above 0"),
        ("Snap(speed=[1, 'fast'])", "speed must be a number above 0"),
    ],
)
def test_a_wrong_option_is_refused(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        game_named(call)


class Cut(om.CardGame):
    """Each of two seats cuts a card. Equal ranks are a draw."""

    players: int = 2

    def deal(self, table):
        table.deal(1)

    def take_turn(self, table):
        pass

    def is_over(self, table):
        return True

    def winner(self, table):
        lead = table.rank(table.card(0, 0)) - table.rank(table.card(1, 0))
        return table.nobody if lead == 0 else 0 if lead > 0 else 1


@pytest.mark.slow
def test_one_cut_in_17_is_drawn():
    result = om.simulate(Cut(), 200_000, rng=1, engine="numba")
    drawn = result.drawn_share()["estimate"]
    assert shares_agree(drawn, 1 / 17, result.games)
    assert not shares_agree(drawn, 1 / 13, result.games)  # as if the first card were put back
    assert shares_agree(result.win_by_seat()["estimate"], 8 / 17, result.games)


@pytest.mark.slow
def test_clock_comes_out_once_in_13_games():
    result = om.simulate(in_the_manual("Clock")(), 400_000, rng=1, engine="numba")
    won = result.win_by_seat()["estimate"]
    assert shares_agree(won, 1 / 13, result.games)
    assert not shares_agree(won, 1 / 14, result.games)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["CrazyEights", "Clock", "War", "TwoCardShips", "ToTheEnd"])
def test_a_game_in_the_manual_compiles_to_the_same_games(name):
    game = in_the_manual(name)()
    assert outcomes(game, "numba", range(30)) == outcomes(game, "reference", range(30))


@pytest.mark.slow
def test_crazy_eights_is_drawn_only_when_no_hand_is_empty():
    game = in_the_manual("CrazyEights")()
    seats = outcomes(game, "numba", range(1000))["seat"]  # 1.4% are drawn
    for seat in (0, 1, 2, 3, NOBODY):
        hands = om.replay(game, seats.index(seat), rng=1).final_hands
        assert [each for each in range(4) if not hands[each]] == [seat] * (seat != NOBODY)


@pytest.mark.parametrize(
    ("game", "score"),
    [
        (om.GoFish(6), "sets_"),
        (om.HappyFamilies(3, 6), "sets_"),
        (om.OldMaid(rules=om.MostPairsWins()), "pairs_"),
    ],
    ids=str,
)
def test_a_game_is_tied_when_several_seats_have_the_best_score(game, score):
    scores = om.records(game, 100, rng=1, engine="reference").filter(like=score)
    tied = (scores.eq(scores.max(axis=1), axis=0).sum(axis=1) > 1).sum()
    assert 0 < tied == om.simulate(game, 100, rng=1, engine="reference").tied_share()["count"]


def test_pig_is_tied_when_several_seats_have_four_of_a_kind():
    hands = (om.replay(om.Pig(3), index, rng=1).final_hands for index in range(30))
    tied = [sum(len({card[:-1] for card in hand}) == 1 for hand in each) > 1 for each in hands]
    assert 0 < sum(tied) < 30
    assert outcomes(om.Pig(3), "reference", range(30))["tied"] == tied
