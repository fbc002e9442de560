"""Draws, shared wins, patiences, ties and table counters in sweeps, files and stores."""

import io
import json
import multiprocessing
import pickle
import shutil
from concurrent.futures import ProcessPoolExecutor

import pandas as pd
import pytest
from support import DATA

import oldmaid_sim as om
from oldmaid_sim.cli import main
from oldmaid_sim.core import columns
from oldmaid_sim.engines.scripted import script
from oldmaid_sim.results.sweep import seats_summary
from oldmaid_sim.run import sweep

OLD = DATA / "format_3"
RUN = {"games": 200, "rng": 1, "engine": "reference"}
BOUNDS = ["estimate", "low", "high"]


class Cut(om.CardGame, table_counters=["pips"]):
    """The top card decides: a draw, a win for all, a tie, or a win for seat 0."""

    players: int = 2

    def deal(self, table):
        pass

    def take_turn(self, table):
        pass

    def is_over(self, table):
        return True

    def winner(self, table):
        rank = table.rank(table.card(table.stock, 0))
        table.add_to("pips", rank)
        if rank < 5:
            return table.nobody
        if rank < 10:
            return list(range(table.players))
        return table.break_tie(range(table.players)) if rank < 13 else 0


class LoseTheCut(Cut):
    winner, loser = None, Cut.winner


class Named(Cut, counters=["shared"], table_counters=["drawn"]):
    tied: int = 1
    won: int = 1

    def deal(self, table):
        table.add_to("drawn", 7)
        table.add_to("shared", 0, self.tied)


def interval(row, name):
    return [row[name + end] for end in ("", "_low", "_high")]


@pytest.fixture(scope="module")
def mixed():
    return om.sweep(Cut(), {"players": [1, 2, 3]}, **RUN)


def test_a_summary_has_the_shares_and_means_of_each_cell(mixed):
    alone, *others = mixed.summary(confidence=0.9).to_dict("records")
    for row, result in zip(others, list(mixed)[1:], strict=True):
        assert interval(row, "drawn") == result.drawn_share(0.9)[BOUNDS].tolist()
        assert interval(row, "tied") == result.tied_share(0.9)[BOUNDS].tolist()
        assert interval(row, "pips") == result.mean("pips", 0.9)[BOUNDS].tolist()
        assert pd.isna(row["won"])
    assert interval(alone, "won") == mixed.seats(0.9).loc[0, BOUNDS].tolist()
    assert all(pd.isna(alone[name]) for name in ("drawn", "tied", "gap", "verdict", "best_seat"))


def test_the_fair_share_is_the_mean_of_the_seats_chances(mixed):
    seats = mixed.seats()
    assert pd.isna(seats.loc[0, "fair"])
    means = seats.groupby("players")["estimate"].transform("mean")
    assert seats["fair"][1:].tolist() == pytest.approx(means[1:].tolist())
    assert means.iloc[-1] > 0.4  # three seats' chances add to more than 1


def test_printed_tables_have_the_drawn_and_the_tied_share(mixed):
    by_seat = seats_summary(mixed, mixed.seats()).table
    for table in (mixed._summary().table, by_seat):
        assert all("%" in table[name].iloc[-1] for name in ("drawn", "tied"))


@pytest.mark.parametrize("kind", [Cut, LoseTheCut])
def test_a_sweep_of_patiences_is_won_or_lost(kind):
    runs = om.sweep(kind(1), {"max_turns": [5, 6]}, **RUN)
    named = runs.seats()["estimate"]
    expected = named if kind is Cut else 1 - named
    assert runs.summary()["won"].tolist() == pytest.approx(expected.tolist())
    printed = repr(runs) + " ".join(seats_summary(runs, runs.seats()).table)
    assert not any(word in printed for word in ("seat", "gap", "fair", "draw", "tied"))


def test_games_without_draws_or_ties_get_no_columns_for_them():
    runs = om.sweep([om.OldMaid(2), om.OldMaid(3)], games=20, exact=True)
    assert not {"drawn", "tied", "won"} & {*runs.summary()}


def test_a_users_names_keep_their_columns():
    runs = om.sweep(Named(), {"players": [1, 2], "tied": [1, 2], "won": [5]}, store="s", **RUN)
    table = runs.summary()
    assert table[["tied", "won", "drawn"]].to_numpy().tolist() == [[1, 5, 7], [2, 5, 7]] * 2
    last = list(runs)[-1]
    assert table["drawn (outcome)"].iloc[-1] == last.drawn_share()["estimate"]
    assert table["tied (outcome)"].iloc[-1] == last.tied_share()["estimate"]
    assert table["won (outcome)"][0] == runs.seats()["estimate"][0]
    assert "drawn (outcome)" in repr(runs)
    effects = runs.compare("tied").query("seat == 0 and measure == 'shared'")
    assert effects["estimate"].tolist() == [1, 1]
    pd.testing.assert_frame_equal(om.load("s").summary(), table)


def test_an_option_cannot_be_swept_under_a_table_counters_name():
    class Both(Cut):
        pips: int = 1

    with pytest.raises(ValueError, match="cannot vary the option 'pips'"):
        om.sweep(Both(), {"pips": [1, 2]}, **RUN)


def test_files_and_topped_up_stores_keep_every_count(mixed):
    om.sweep(Cut(), {"players": [1, 2, 3]}, store="s", **RUN | {"games": 70})
    om.sweep(Cut(), {"players": [1, 2, 3]}, store="s", **RUN)
    pd.testing.assert_frame_equal(om.load("s").summary(), mixed.summary())
    for stored, result in zip(om.load("s"), mixed, strict=True):
        result.save("r.json")
        assert om.load("r.json") == stored == result
        assert repr(om.load("r.json")) == repr(result)


@pytest.mark.slow
def test_other_processes_give_the_same_counts(mixed):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        runs = om.sweep(Cut(), {"players": [1, 2, 3]}, executor=pool, **RUN)
    pd.testing.assert_frame_equal(runs.summary(), mixed.summary())
    assert list(runs) == list(mixed)


def test_precision_holds_when_the_chances_do_not_add_to_one():
    seats = om.sweep(Cut(), {"players": [1, 3]}, precision=0.06, rng=1, engine="reference").seats()
    assert (seats["high"] - seats["estimate"]).max() <= 0.06
    assert (seats["estimate"] - seats["low"]).max() <= 0.06


def test_an_old_store_is_topped_up_and_its_ties_stay_unrecorded(monkeypatch):
    path = shutil.copyfile(OLD / "before-ties.sqlite", "s")
    before = om.load(path)
    assert [result.games for result in before] == [40] * 8
    games = {name: before.result(name).game for name in ("most-pairs", "go-again", "pig", "snap")}
    held, job_for = [], sweep._job_for
    monkeypatch.setattr(
        sweep, "_job_for", lambda c, *rest: held.append(c.played) or job_for(c, *rest)
    )
    om.sweep(games | {"new": om.GoFish(6)}, store=path, **RUN | {"games": 50})
    assert held == [40, 40, 40, 40, 0]
    after = om.load(path)
    tied = after.summary().set_index("game")["tied"]
    assert tied[["most-pairs", "pig", "families", "bare"]].isna().all()
    assert tied["new"] > 0 == tied["go-again"]
    printed = after._summary().table.set_index("game")["tied"]
    assert (printed == "not recorded").tolist() == tied.isna().tolist()
    assert after.result("counting") == before.result("counting")


def test_old_files_open_with_names_that_are_now_taken(monkeypatch):
    monkeypatch.setattr(columns, "_TAKEN_NAMES", columns._TAKEN_NAMES | {"drawn", "won"})
    script._loaded_class.cache_clear()
    result = om.load(OLD / "later-names.json")
    assert result.mean_by_seat("drawn")["estimate"].tolist() == [0, 2]
    result.save("again.json")
    assert om.load("again.json") == result == pickle.loads(pickle.dumps(result))

    path = shutil.copyfile(OLD / "later-names.sqlite", "s")
    table = om.load(path).summary()
    assert table["tied"].tolist() == [1, 1, 2, 2]
    assert table["_table_counter_names_"].tolist() == ["few", "many"] * 2
    assert table["drawn_gap"].tolist() == [2, 2, 4, 4]
    assert table["tied (outcome)"].isna().all()
    om.sweep(om.OldMaid(), store=path, **RUN)
    assert list(om.load(path))[1:] == list(om.load(OLD / "later-names.sqlite"))


def test_the_command_line_gives_ties(capsys):
    flags = ["go-fish", "--games", "30", "--seed", "1", "--engine", "reference"]
    tied = om.simulate(om.GoFish(6), 30, rng=1, engine="reference").tied_share()["estimate"]
    main(["run", *flags, "--players", "6", "--json"])
    assert json.loads(capsys.readouterr().out)["tied_share"]["estimate"] == tied > 0
    main(["sweep", *flags, "--vary", "players=6"])
    assert pd.read_csv(io.StringIO(capsys.readouterr().out))["tied"][0] == pytest.approx(tied)
