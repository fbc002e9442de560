import itertools
import sqlite3
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path

import pandas as pd
import pytest
from support import python, wait_until

import oldmaid_sim as om
from oldmaid_sim.run import scheduler

GAME = om.OldMaid()
GRID = {"players": [3, 2], "match": ["rank", "Color"]}
NASTY = "<script>alert('$1')</script>'); DROP TABLE cells; --"


@pytest.fixture
def played(monkeypatch):
    """Every run of game numbers that is played."""
    runs, play = [], scheduler.play_and_count

    def spy(game, key, numbers, *rest):
        runs.append((game.players, numbers))
        return play(game, key, numbers, *rest)

    monkeypatch.setattr(scheduler, "play_and_count", spy)
    return runs


def test_each_cell_equals_simulate_whatever_the_order():
    runs = om.sweep(GAME, GRID, games=2000, rng=1)
    backwards = om.sweep(GAME, {k: v[::-1] for k, v in reversed(GRID.items())}, games=2000, rng=1)
    for players, match in itertools.product(*GRID.values()):
        alone = om.simulate(om.OldMaid(players, match=match), 2000, rng=1)
        assert runs.result(players=players, match=match) == alone
        assert backwards.result(players=players, match=match) == alone


def test_the_tables_are_tidy_and_in_the_grids_order():
    runs = om.sweep(GAME, GRID, games=2000, rng=2**80)
    summary, seats = runs.summary(), runs.seats()
    assert summary[["players", "match"]].to_numpy().tolist() == [
        [3, "rank"],
        [3, "colour"],
        [2, "rank"],
        [2, "colour"],
    ]
    assert summary["seed"].tolist() == [str(2**80)] * 4
    assert seats.groupby(["players", "match"])["estimate"].sum().tolist() == pytest.approx([1] * 4)
    last = runs.result(players=2, match="colour")
    columns = ["estimate", "low", "high"]
    assert (
        seats[columns].tail(2).to_numpy().tolist()
        == last.loss_by_seat()[columns].to_numpy().tolist()
    )
    assert summary.iloc[-1][["games", "mean_length", "gap_high"]].tolist() == [
        2000,
        last.length()["mean"],
        last.fairness()["high"],
    ]


def test_a_summary_can_give_the_chance_of_ending_in_time():
    runs = om.sweep(GAME, GRID, games=2000, rng=1)
    found = runs.summary(minutes=1, seconds_per_draw=4).filter(like="ends_within").to_numpy()
    assert found.tolist() == [result.ends_within(1, 4).iloc[:3].tolist() for result in runs]
    with pytest.raises(TypeError, match="seconds_per_draw must be"):
        runs.summary(minutes=1)


def test_decks_and_strategies_get_readable_distinct_labels():
    decks = [om.Deck.pairs(6), om.Deck.from_cards("aaaabbc"), om.Deck.from_cards("aaabbcc")]
    labels = om.sweep(GAME, {"deck": decks}, games=10).summary()["deck"].tolist()
    assert labels == ["6 pairs + 1", "7 cards in 3 groups", "7 cards in 3 groups #2"]
    strategies = ["greedy", om.Patient(3), ["random", "patient", "patient", "patient"]]
    runs = om.sweep(om.Ochse(max_passes=9), {"strategy": strategies}, games=10)
    assert runs.summary()["strategy"].tolist() == [
        "greedy",
        "patient(3)",
        "random / patient / patient / patient",
    ]
    assert runs.result(strategy=om.Patient(3)) == runs.result(strategy="patient(3)")


def test_lists_and_mappings_of_games():
    listed = om.sweep([om.preset("jackass"), om.MyShipSails(5)], games=10, rng=1)
    assert listed.summary()["game"].tolist() == ["Jackass, 4 players", "My Ship Sails, 5 players"]
    assert listed.seats()["outcome"].tolist() == ["loss"] * 4 + ["win"] * 5
    named = om.sweep({"a": GAME, "b": om.preset("peter")}, {"players": [2, 3]}, games=10, rng=1)
    assert named.result("b", players=3).game == om.preset("peter", players=3)
    assert named.compare("game")[["players", "variant"]].drop_duplicates().to_numpy().tolist() == [
        [2, "b"],
        [3, "b"],
    ]
    with pytest.raises(ValueError, match="2 cells match"):
        named.result("b")


def test_a_bad_cell_is_named_before_any_work(played):
    grid = {"deck": [om.Deck.pairs(9), om.Deck.pairs(2)], "players": [4, 6]}
    with pytest.raises(ValueError, match=r"cell deck='2 pairs \+ 1', players=6: players=6 is more"):
        om.sweep(GAME, grid, store="never.sqlite")
    assert not played
    assert not Path("never.sqlite").exists()
    runs = om.sweep(GAME, grid, games=10, skip_impossible=True)
    assert len(runs) == 3
    assert runs.skipped[["deck", "players"]].to_numpy().tolist() == [["2 pairs + 1", 6]]


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"player": [2]}, "did you mean 'players'"),
        ({"match": ["rank", "colur"]}, "did you mean 'colour'"),
        ({"players": []}, "is empty"),
        ({"players": [40]}, "every cell is impossible"),
        ({"players": itertools.count(2)}, "more than 100,000"),
        ([2, 3], "grid must map"),
    ],
)
def test_mistakes_are_not_skipped(grid, message):
    with pytest.raises((ValueError, TypeError), match=message):
        om.sweep(GAME, grid, skip_impossible=True)


def test_exact_where_it_fits_and_precision_elsewhere():
    runs = om.sweep(GAME, {"players": [3, 8]}, precision=0.02, rng=1, exact=True, store="s.sqlite")
    assert list(runs) == [
        om.exact(om.OldMaid(3)),
        om.simulate(om.OldMaid(8), precision=0.02, rng=1),
    ]
    assert runs.summary()["games"].tolist() == [pd.NA, 2401]
    assert list(om.load("s.sqlite")) == list(runs)


def test_a_sweeps_comparison_is_compares():
    runs = om.sweep(GAME, GRID, games=3000, rng=1)
    table = runs.compare("match").query("players == 2").drop(columns=["players", "p_holm"])
    alone = om.compare(om.OldMaid(2), {"colour": om.OldMaid(2, match="colour")}, games=3000, rng=1)
    assert table.reset_index(drop=True).equals(alone.drop(columns="p_holm"))
    assert set(runs.compare("match", baseline="color")["variant"]) == {"rank"}
    with pytest.raises(ValueError, match="does not vary 'order'"):
        runs.compare("order")


def test_a_store_plays_only_what_it_lacks(played):
    def run(players, games, **options):
        played.clear()
        runs = om.sweep(
            GAME, {"players": players}, games=games, store="s.sqlite", workers=1, **options
        )
        work = played.copy()
        assert list(runs) == [om.simulate(om.OldMaid(n), games, rng=5) for n in players]
        return work

    assert run([2], 100, rng=5) == [(2, range(100))]
    assert run([2], 100, rng=5) == []
    assert run([2], 300) == [(2, range(100, 300))]
    assert run([3, 2], 300) == [(3, range(300))]
    assert run([2], 50) == [(2, range(50))]
    held = om.load("s.sqlite").summary()
    assert held[["players", "games", "complete"]].to_numpy().tolist() == [
        [3, 300, True],
        [2, 300, True],
    ]
    with pytest.raises(ValueError, match="rng=6 differs from the seed 5"):
        run([2], 100, rng=6)


def test_a_store_keeps_every_sweep_apart():
    om.sweep(GAME, {"players": [2, 3]}, games=10, store="s.sqlite")
    om.sweep(om.OldMaid(2), {"order": ["offer", "reverse"]}, games=10, store="s.sqlite")
    assert om.load("s.sqlite").summary()[["players", "order"]].to_numpy().tolist() == [
        [2, "offer"],
        [2, "reverse"],
        [3, "offer"],
    ]


def test_labels_stay_text():
    deck = om.Deck.from_cards([NASTY, "a", "a"])
    runs = om.sweep({NASTY: om.OldMaid(2, deck), "007": GAME}, games=10, store="s?x=1#.sqlite")
    loaded = om.load("s?x=1#.sqlite")
    assert loaded.summary().equals(runs.summary())
    assert loaded.summary()["game"].tolist() == [NASTY, "007"]
    rude = type("Rude", (om.Strategy,), {"name": NASTY, "choose": lambda _, turn: turn.pick()})()
    shown = [loaded, om.replay(om.OldMaid(2, deck), 0, rng=1), om.simulate(om.Ochse(rude, 1), 1)]
    for each in shown:
        assert "<script>" not in each._repr_html_()
        assert "&lt;script&gt;" in each._repr_html_()


def other_database(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE cells (name)")


def newer_store(path):
    om.sweep(GAME, games=1, store=path)
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 5")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_text("my thesis", encoding="utf-8"), "not a"),
        (other_database, "not an oldmaid_sim store"),
        (newer_store, "newer"),
    ],
)
def test_a_foreign_or_newer_file_is_refused_and_untouched(make, message):
    path = Path("file")
    make(path)
    before = path.read_bytes()
    for call in (lambda: om.sweep(GAME, games=1, store=path), lambda: om.load(path)):
        with pytest.raises(ValueError, match=message):
            call()
    assert path.read_bytes() == before
    assert list(Path().iterdir()) == [path]


@pytest.mark.slow
def test_a_process_pool_gives_the_same_counts():
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        runs = om.sweep(GAME, GRID, games=70_000, rng=1, executor=pool, engine="numpy")
        assert om.simulate(om.Ochse(), 900, rng=1, executor=pool) == om.simulate(
            om.Ochse(), 900, rng=1
        )
    assert list(runs) == list(om.sweep(GAME, GRID, games=70_000, rng=1))


def test_a_listed_games_label_leaves_out_what_the_grid_changes():
    runs = om.sweep([GAME, om.preset("baba-nuki")], {"players": [2]}, games=10)
    assert runs.summary()["game"].tolist() == ["Old Maid", "Baba-nuki"]
    assert runs.result(om.OldMaid(2)) == runs.result("Old Maid")


def test_a_stores_rows_can_be_told_apart():
    for pairs in (5, 9):
        om.sweep(GAME, {"deck": {"small": om.Deck.pairs(pairs)}}, games=10, store="labels.sqlite")
    assert om.load("labels.sqlite").summary()["deck"].tolist() == ["small", "small #2"]
    om.sweep(GAME, {"players": [2, 3]}, games=10, store="s.sqlite")
    om.sweep([om.OldMaid(2), om.OldMaid(3)], games=10, store="s.sqlite")
    assert len(om.load("s.sqlite")) == 2
    om.sweep(GAME, {"players": [2, 3]}, exact=True, store="s.sqlite")
    both = om.load("s.sqlite")
    assert both.result(players=3, method="exact").games is None
    assert both.seats().groupby(["players", "method"])["estimate"].sum().tolist() == pytest.approx(
        [1] * 4
    )


def test_none_can_be_the_baseline():
    runs = om.sweep(om.OldMaid(2), {"bluff": [[3, 1], None]}, exact=True)
    assert set(runs.compare("bluff", baseline=None)["variant"]) == {"3 / 1"}


def test_rows_from_a_store_with_another_seed_are_refused():
    for seed, games in ((1, 100), (2, 200)):
        om.sweep(GAME, games=games, rng=seed, store=f"{seed}.sqlite")
    with closing(sqlite3.connect("1.sqlite", isolation_level=None)) as database:
        database.execute("ATTACH '2.sqlite' AS other")
        database.execute("REPLACE INTO results SELECT * FROM other.results")
    before = Path("1.sqlite").read_bytes()
    for use in (om.load, lambda path: om.sweep(GAME, games=300, store=path)):
        with pytest.raises(ValueError, match="has the seed 1, and holds a result of the seed 2"):
            use("1.sqlite")
    assert Path("1.sqlite").read_bytes() == before


def test_a_store_that_is_replaced_in_mid_run_takes_no_counts(monkeypatch):
    other = om.sweep(GAME, games=10, rng=2, store="other.sqlite")
    play = scheduler.play_and_count

    def swap_and_play(*task):
        Path("s.sqlite").write_bytes(Path("other.sqlite").read_bytes())
        return play(*task)

    monkeypatch.setattr(scheduler, "play_and_count", swap_and_play)
    with pytest.raises(ValueError, match="replaced by one with another seed"):
        om.sweep(GAME, games=100, rng=1, store="s.sqlite", workers=1)
    assert list(om.load("s.sqlite")) == list(other)


def test_counts_are_saved_while_a_slow_task_holds_up_the_next(monkeypatch):
    play = scheduler.play_and_count

    def held_up(game, *rest):
        if game.players == 3:
            wait_until(lambda: om.load("s.sqlite").summary()["games"].any())
        return play(game, *rest)

    monkeypatch.setattr(scheduler, "play_and_count", held_up)
    monkeypatch.setattr(sys.modules["oldmaid_sim.run.sweep"], "_CHECKPOINT_SECONDS", 0.5)
    runs = om.sweep(GAME, {"players": [2, 3]}, games=10, store="s.sqlite", engine="numpy")
    assert runs.summary()["complete"].all()


def test_a_finished_sweep_leaves_its_store_as_it_is():
    om.sweep(GAME, GRID, games=10, store="s.sqlite")
    before = Path("s.sqlite").read_bytes()
    om.sweep(GAME, GRID, games=10, store="s.sqlite")
    assert Path("s.sqlite").read_bytes() == before


def test_only_a_store_needs_sqlite():
    code = """
import sys
sys.modules["sqlite3"] = None
import oldmaid_sim as om
om.sweep(om.OldMaid(), games=10).result().save("r.json")
print(om.load("r.json").games)
om.sweep(om.OldMaid(), games=10, store="s.sqlite")
"""
    finished = python(code)
    assert finished.stdout == "10\n"
    assert finished.stderr.endswith("needs sqlite3, which this Python lacks\n")
