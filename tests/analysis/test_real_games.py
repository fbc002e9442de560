"""Observed games in which the deal moves, and the number of games that a test needs."""

import io
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, binomtest

import oldmaid_sim as om
from oldmaid_sim.results.statistics import fit_test

GAME = om.OldMaid(players=3)
NAMES = ["Al", "Bo", "Cy"]


@pytest.fixture(scope="module")
def model():
    return om.exact(GAME)


def counts(seen):
    return seen.loss_by_seat()["count"].tolist()


@pytest.mark.parametrize("way", ["same", "left", "loser"])
def test_chairs_become_the_seats_that_lost(way):
    seats = np.random.default_rng(1).choice(3, 60, p=[0.2, 0.3, 0.5])
    dealers, losers = [0], []
    for seat in seats:
        losers.append((dealers[-1] + seat) % 3)
        dealers.append({"same": 0, "left": (dealers[-1] + 1) % 3, "loser": losers[-1]}[way])
    named = [NAMES[chair].lower() for chair in losers]
    for given in (way, dealers[:-1], [NAMES[chair] for chair in dealers[:-1]]):
        for column in (losers, named):
            seen = om.observed(GAME, column, names=NAMES, dealers=given)
            assert counts(seen) == np.bincount(seats).tolist()
            assert ("Bo" in str(seen)) == (way == "same")
            assert "Assumed" not in str(seen)


def test_an_unrecorded_game_moves_the_deal():
    losers, lengths = ["Al", "?", "Bo", "Cy"], [9, 50, 11, None]
    seen = om.observed(GAME, losers, names=NAMES, dealers="left", lengths=lengths)
    assert (counts(seen), seen.length()["mean"]) == ([1, 0, 2], 10)
    assert "Left out: 1 blank row or unrecorded game." in str(seen)


@pytest.mark.parametrize("way", ["left", "loser"])
def test_rows_after_the_last_recorded_game_change_no_dealer(way):
    assert counts(om.observed(GAME, [1, 2, "", "?", None], dealers=way)) == [0, 2, 0]


def test_the_advice_for_a_blank_gives_either_meaning():
    column = pd.Series(["Al", None, "Bo", "Cy"])
    for unclear in (column, column.dropna()):
        with pytest.raises(ValueError, match=r"played.*write '\?' in its row.*\.tolist\(\)"):
            om.observed(GAME, unclear, names=NAMES, dealers="left")
    for clear, expected in ((column.fillna("?"), [1, 0, 2]), (column.dropna().tolist(), [3, 0, 0])):
        assert counts(om.observed(GAME, clear, names=NAMES, dealers="left")) == expected


# Al deals first. The deal passes left, which here is also to each loser, so seat 1 always loses.
PLAYED = pd.Series(["Bo", "Cy", "Al"] * 2)


@pytest.mark.parametrize("way", ["left", "loser"])
@pytest.mark.parametrize(
    "column",
    [
        PLAYED.drop(2),
        PLAYED.drop(2).to_frame(),
        PLAYED[1:],
        PLAYED[::-1],
        PLAYED.sort_values(),
        pd.concat([PLAYED, PLAYED]),
        PLAYED.set_axis(pd.date_range("2024-01-01", periods=6)),
        PLAYED.set_axis(pd.Index([2, 3, 4, 5, 6, 7], name="game")),
        PLAYED.set_axis(pd.Index([None, 2, 3, 4, 5, 6], "Int64", name="game")),
        PLAYED.set_axis(pd.MultiIndex.from_product([[0, 1], [0, 1, 2]])),
    ],
)
def test_the_deal_is_not_followed_through_rows_that_may_be_dropped_or_sorted(column, way):
    with pytest.raises(ValueError, match="needs every game in the order of play"):
        om.observed(GAME, column, names=NAMES, dealers=way)


@pytest.mark.parametrize("way", ["left", "loser"])
def test_the_deal_is_followed_through_a_whole_column(way):
    numbered = PLAYED.set_axis(pd.RangeIndex(1, 7, name="game"))
    for column in (PLAYED, PLAYED.sort_values().sort_index(), numbered):
        assert counts(om.observed(GAME, column, names=NAMES, dealers=way)) == [0, 6, 0]


SHEET = pd.DataFrame(
    {
        "dealer": ["Cy", "Al", "?", "Bo", "Bo", "Al", "Cy"],
        "loser": ["Al", "Cy", "?", "Cy", "Bo", None, "Al"],
        "length": [10, 20, 900, 30, 40, 800, 50],
    }
)


@pytest.mark.parametrize(
    "index", [range(7), list("gfedcba"), pd.MultiIndex.from_product([["Monday"], range(7)])]
)
@pytest.mark.parametrize("sorted_one", list(SHEET))
def test_columns_are_paired_by_their_index(sorted_one, index):
    table = dict(SHEET.set_axis(index).items())
    table[sorted_one] = table[sorted_one].sort_values()
    seen = om.observed(
        GAME, table["loser"], names=NAMES, dealers=table["dealer"], lengths=table["length"]
    )
    assert (counts(seen), seen.length()["mean"]) == ([1, 3, 1], 30)


def test_columns_of_one_table_are_paired_whatever_its_index():
    table = pd.concat([SHEET, SHEET]).dropna().sort_values("length")
    seen = om.observed(GAME, table["loser"].str.upper(), names=NAMES, dealers=table["dealer"])
    assert counts(seen) == [2, 6, 2]


@pytest.mark.parametrize(("option", "heading"), [("dealers", "dealer"), ("lengths", "length")])
def test_columns_that_cannot_be_paired(option, heading):
    losers, other, twice = SHEET["loser"], SHEET[heading], pd.concat([SHEET, SHEET])
    one_day = SHEET.set_axis(["Monday"] * 7)
    for ours, theirs, message in [
        (losers[1:], other[:-1], "indexes differ"),
        (twice["loser"].sort_values(), twice[heading], "repeat a label"),
        (one_day["loser"].sort_values(), one_day[heading], "repeat a label"),
        (losers.sort_values(), other.tolist(), "out of order"),
        (losers.tolist(), other.sort_values(), "out of order"),
        (losers.dropna().reset_index(drop=True), other, "has 7 rows and losers 6"),
    ]:
        with pytest.raises(ValueError, match=message):
            om.observed(GAME, ours, names=NAMES, **{"dealers": "same", option: theirs})


def test_a_position_takes_names_without_dealers():
    seen = om.observed(om.OldMaid(2, hands=["QS ?", 1]), ["Bo"], names=["Al", "Bo"])
    assert counts(seen) == [0, 1]
    assert "Assumed" not in str(seen)


def test_an_older_file_still_says_who_was_assumed_to_deal():
    older = om.load(Path(__file__).parents[1] / "data" / "format_2" / "observed.json")
    assert "Assumed: Al dealt every game" in str(older)


def test_one_dealer_keeps_the_names_in_the_result_and_its_file():
    table = pd.read_csv(io.StringIO("loser,dealer\n1,1\n,\n2,1\n"))
    seen = om.observed(GAME, table["loser"], names=NAMES, dealers=table["dealer"])
    assert counts(seen) == [1, 1, 0]
    assert "0 Bo (dealer)" in str(seen)
    seen.save("seen.json")
    assert str(om.load("seen.json")) == str(seen)


@pytest.mark.parametrize(
    ("game", "losers", "dealers", "message"),
    [
        (GAME, [0, None, 1], "loser", "row 2 of losers is blank"),
        (GAME, [0, " ", 1], "left", "row 2 of losers is blank"),
        (GAME, [0, "?", 1], "loser", r"row 2 of losers is '\?', so the next dealer is not known"),
        (GAME, [0, 1], [0, "?"], r"row 2 of dealers is blank or '\?'"),
        (GAME, pd.Series([0, 1])[::-1], pd.Series([0, None]), "row 2 of dealers is blank"),
        (GAME, {0: 4, 1: 5}, "left", "not counts"),
        (GAME, pd.Series([0, 1, 1]).value_counts(), [0, 1, 2], "not counts"),
        (GAME, [0, 1], {0: 1, 1: 1}, "not counts"),
        (GAME, [0, 1], [0], "dealers has 1 row and losers 2"),
        (GAME, [0, 1], [], "dealers has 0 rows"),
        (GAME, [0, 1], [0, ""], "row 2 of dealers is blank"),
        (GAME, [0, 1], [0, 3], "row 2 of dealers is 3"),
        (GAME, [0, 1], "right", "dealers must be one of .* or a column of who dealt each game"),
        (GAME, [0, 1], "lfet", "did you mean 'left'"),
        (GAME, [0, "-", 1], "left", r"row 2 of losers is '-'.* '\?' for what was not recorded"),
        (om.Ochse(), [0, 1], "loser", "no loser to deal next"),
        (om.OldMaid(2, hands=["QS ?", 1]), [0, 1], "left", "position has no dealer"),
    ],
)
def test_dealers_that_cannot_be_followed(game, losers, dealers, message):
    with pytest.raises(ValueError, match=message):
        om.observed(game, losers, dealers=dealers)


def test_skills_by_seat_do_not_follow_a_moving_deal():
    with pytest.warns(UserWarning, match="skills are by seat"):
        om.observed(GAME.replace(bluff=[3, 1, 1]), [0, 1], dealers="left")


@pytest.mark.slow
@pytest.mark.parametrize(("power", "level"), [(0.8, 0.05), (0.95, 0.01)])
def test_the_power_is_about_what_was_asked(model, power, level):
    chances, trials = model.loss_by_seat()["estimate"].to_numpy(), 400
    rng, error = np.random.default_rng(1), math.sqrt(power * (1 - power) / trials)

    def rejected(games):
        samples = rng.multinomial(games, chances, trials)
        return np.mean([fit_test(s, np.ones(3), sampled=False).p_value < level for s in samples])

    needed = model.games_needed(power=power, level=level)
    assert rejected(needed) > power - 3 * error > rejected(needed * 2 // 3)


@pytest.mark.parametrize("lost", [5, 10, 20, 25, 30, 40])
def test_the_power_holds_in_a_few_games(lost):
    game = om.OldMaid(players=2)
    needed = om.observed(game, {0: lost * 10**4, 1: (100 - lost) * 10**4}).games_needed()
    rejected = [count for count in range(needed + 1) if binomtest(count, needed).pvalue < 0.05]
    assert 0.78 < binom.pmf(rejected, needed, lost / 100).sum() < 0.95


def test_games_needed(model):
    assert model.games_needed() == 129
    assert model.games_needed(model) == math.inf
    assert model.games_needed(om.exact(GAME.replace(match="colour"))) > 10_000
    assert om.observed(GAME, {0: 20_422, 1: 39_357, 2: 40_222}).games_needed() == 129
    with pytest.warns(UserWarning, match="too few to say"):
        om.observed(GAME, {0: 20, 1: 39, 2: 41}).games_needed()


def test_one_game_that_a_model_rules_out_rejects_it(model):
    without_seat_0 = om.exact(GAME.replace(hands=[0, "QS ?", 1], first=1))
    assert model.games_needed(without_seat_0) <= math.ceil(math.log(0.2) / math.log(1 - 0.2042))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"power": 80}, "power"),
        ({"power": 0.01}, "power"),
        ({"level": 0}, "level"),
        ({"against": "old-maid"}, "against must"),
        ({"against": om.observed(om.OldMaid(), [0])}, "against must be of a game with 3 players"),
    ],
)
def test_games_needed_refuses(model, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        model.games_needed(**arguments)


def test_a_class_that_is_named_as_one_table_is_noticed():
    names, game = list("ABCDEF"), om.OldMaid(players=6)
    dealers, losers = list("ABCDEF") * 3, list("BCAEFD") * 3
    with pytest.warns(UserWarning, match="2 groups that never meet"):
        om.observed(game, losers, names=names, dealers=dealers)
    assert om.observed(game, list("BCDEFA") * 3, names=names, dealers=dealers).games == 18
