"""Joined records that count a game twice get a warning, and a resample gets none."""

from functools import cache

import pandas as pd
import pytest

import oldmaid_sim as om

pytestmark = pytest.mark.filterwarnings("error:records seems")

GAME = om.OldMaid(3)


@cache
def rows(games=400, seed=1, **changes):
    return om.records(GAME.replace(**changes), games, rng=seed)


JOINS = {
    "concat": pd.concat,
    "ignore_index": lambda runs: pd.concat(runs, ignore_index=True),
    "reset_index": lambda runs: pd.concat(runs).reset_index(),
    "keys": lambda runs: pd.concat(runs, keys=range(len(runs))),
    "labelled": lambda runs: pd.concat([run.assign(game=f"run {n}") for n, run in enumerate(runs)]),
    "filtered": lambda runs: pd.concat(runs).query("length > 14"),
}


@pytest.mark.parametrize("join", JOINS.values(), ids=JOINS)
def test_runs_join_unless_they_share_a_seed_and_rules(join):
    for runs in (
        [rows(), rows()],
        [rows(), rows(150)],
        [rows(150), rows()],
        [rows(seed=2), rows(), rows(order="reverse"), rows(150)],
    ):
        with pytest.warns(UserWarning, match="same games twice"):
            om.finishing_places(join(runs))
    for runs in (
        [rows(), rows(seed=2)],
        [rows(), rows(order="reverse")],
        [rows()[200:], rows(150)],
    ):
        assert om.finishing_places(join(runs)).loc[0, "count"].sum() == len(join(runs))


@pytest.mark.parametrize(
    "twice",
    [
        lambda: pd.concat([rows(), rows(150)]).sort_index(),
        lambda: pd.concat([rows(), rows(150)]).sort_values("length"),
        lambda: pd.concat([rows()[:3], rows()[:3]]),
    ],
    ids=["by number", "by length", "three games"],
)
def test_every_table_and_chart_warns(twice):
    tables = [om.loss_given_odd, om.loss_given_hand_size, om.idle_draws, om.purgatory]
    for use in [*tables, om.plot.places, om.plot.convergence]:
        with pytest.warns(UserWarning, match="with the seed 1 are joined"):
            use(twice())


@pytest.mark.parametrize(
    ("games", "seeds"), [(400, [1]), (10, [1]), (400, [1, 2])], ids=["400", "10", "two seeds"]
)
@pytest.mark.slow
def test_a_bootstrap_works(games, seeds):
    table = pd.concat([rows(seed=seed)[:games] for seed in seeds])
    for seed in range(12):
        for share in (0.2, 1, 5):
            drawn = table.sample(frac=share, replace=True, random_state=seed)
            for resample in (drawn, drawn.sort_index(), drawn.reset_index(drop=True)):
                assert om.finishing_places(resample).loc[0, "count"].sum() == len(drawn)


def test_a_block_bootstrap_gets_its_table():
    blocks = pd.concat([rows()[start : start + 100] for start in (200, 0, 200, 100)])
    with pytest.warns(UserWarning, match="unless you resampled the rows on purpose"):
        table = om.finishing_places(blocks)
    assert table.loc[(0, 3), "count"] == (blocks["loser"] == 0).sum()


def test_games_that_are_much_alike_still_join():
    runs = [om.records(om.OldMaid(2, om.Deck.pairs(1)), 5000, rng=seed) for seed in (1, 2)]
    for table in (pd.concat(runs), pd.concat(runs).sort_values(["loser", "length"])):
        assert om.finishing_places(table).loc[0, "count"].sum() == 10_000
