"""Sweeps and comparisons of different games, and parts of a sweep."""

import pandas as pd
import pytest

import oldmaid_sim as om
from oldmaid_sim.run import scheduler

GAMES = {"Maid": om.OldMaid(), "Ship": om.MyShipSails(), "Fish": om.GoFish()}
PACES = {"Maid": 4, "Ship": 3, "Fish": 8}
QUICK = {"games": 30, "rng": 1, "engine": "reference"}


@pytest.fixture(scope="module")
def runs():
    return om.sweep(GAMES, {"players": [3, 4]}, skip_impossible=True, **QUICK)


@pytest.mark.parametrize(
    ("selection", "cells", "skipped"),
    [
        ({"players": 3}, ["Maid 3", "Fish 3"], 1),
        ({"players": [4]}, ["Maid 4", "Ship 4", "Fish 4"], 0),
        ({"game": "Ship"}, ["Ship 4"], 1),
        ({"game": ["Fish", "Ship"], "players": 3}, ["Fish 3"], 1),
        ({"strategy": "patient"}, ["Ship 4"], 1),
        ({"game": om.GoFish(players=3)}, ["Fish 3"], 0),
    ],
)
def test_where_keeps_the_matching_cells_and_skipped_cells(runs, selection, cells, skipped):
    part = runs.where(**selection)
    wanted = [runs.result(name, players=int(size)) for name, size in map(str.split, cells)]
    assert list(part) == wanted
    assert len(part.skipped) == skipped


def test_where_says_why_nothing_matches(runs):
    with pytest.raises(ValueError, match="skipped ones, the first because players must"):
        runs.where(game="Ship", players=3)
    with pytest.raises(ValueError, match="no variant matches"):
        runs.where(players=[3, 9])
    with pytest.raises(ValueError, match="does not vary 'player'"):
        runs.where(player=3)


def test_an_axis_keeps_its_order_when_the_first_game_skips_a_value(runs):
    assert list(runs.where(game=["Ship", "Fish"])._grid.values_on("players")) == [3, 4]


def test_each_game_ends_in_time_at_its_own_pace(runs):
    table = runs.summary(minutes=2, seconds_per_draw=PACES)
    for row, result in zip(table.itertuples(), runs, strict=True):
        assert row.ends_within == result.ends_within(2, PACES[row.game])["estimate"]
    with pytest.raises(ValueError, match=r"needs a pace for \['Ship', 'Fish'\]"):
        runs.summary(minutes=2, seconds_per_draw={"Maid": 4, "fish": 8})


def test_different_games_are_compared_in_minutes_and_never_by_seat(runs):
    table = runs.where(players=4).compare("game", seconds_per_draw=PACES)
    rows = table[table["variant"] == "Fish"].set_index("measure")
    maid, fish = (runs.result(name, players=4) for name in ("Maid", "Fish"))
    before, after = maid.length()["mean"] * 4 / 60, fish.length()["mean"] * 8 / 60
    assert rows.loc["mean_minutes", "estimate"] == pytest.approx(after - before)
    assert rows.loc["mean_length_ratio", "estimate"] == pytest.approx(after / before)
    assert rows.loc["gap", "value"] == fish.fairness()["gap"]
    assert not {"loss", "win", "mean_length"} & set(table["measure"])
    direct = om.compare(maid, {"Fish": fish}, seconds_per_draw={"baseline": 4, "Fish": 8})
    assert direct["high"].tolist() == rows["high"].tolist()


def test_a_comparison_states_the_pace_that_it_assumed(runs):
    assert "5 seconds a turn in Go Fish" in runs.compare("players").attrs["source"]
    alike = runs.where(game="Maid").compare("players")
    assert "mean_length" in set(alike["measure"])
    assert "second" not in alike.attrs["source"]


def test_each_row_names_its_own_unit_and_a_gap_is_in_points(runs):
    assert runs.summary()["length_unit"].tolist() == ["draws", "draws", "passes", "turns", "turns"]
    assert " or " not in repr(runs)
    gaps = om.format_table(runs.summary()[["gap", "gap_low", "gap_high"]])
    assert gaps.count("points") == len(runs)
    assert "%" not in gaps


@pytest.mark.parametrize("table", [om.records, om.moves])
def test_rows_are_the_same_with_any_number_of_workers(table):
    one, two = (table(om.OldMaid(), 50, rng=1, engine="numpy", workers=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one, two)
    with pytest.raises(ValueError, match="workers must be"):
        table(om.OldMaid(), 50, workers=0)


@pytest.mark.parametrize("stored", [True, False])
def test_ctrl_c_says_that_games_are_saved_only_if_they_are(tmp_path, monkeypatch, stored):
    def interrupt(warning):
        raise KeyboardInterrupt

    monkeypatch.setattr(scheduler, "warn_once", interrupt)  # It is called after each batch.
    store = tmp_path / "runs.sqlite" if stored else None
    with pytest.raises(KeyboardInterrupt) as caught:
        om.sweep(om.OldMaid(), {"players": [2, 3]}, store=store, **QUICK)
    notes = " ".join(getattr(caught.value, "__notes__", ()))
    assert (f"saved in {store}; run the same sweep again" in notes) == stored
    if stored:
        assert om.load(store).summary()["games"].sum() > 0
