"""Intervals against published values and scipy, where coverage alone would miss a mistake."""

import dataclasses

import numpy as np
import pytest
from scipy import stats
from support import result_with

import oldmaid_sim as om

# R. G. Newcombe, "Interval estimation for the difference between independent proportions",
# Statistics in Medicine 17 (1998), table II, method 10: two shares, and their difference's limits.
NEWCOMBE = [
    ((56, 70), (48, 80), (0.0524, 0.3339)),
    ((9, 10), (3, 10), (0.1705, 0.8090)),
    ((6, 7), (2, 7), (0.0582, 0.8062)),
    ((5, 56), (0, 29), (-0.0381, 0.1926)),
    ((0, 10), (0, 20), (-0.1611, 0.2775)),
    ((0, 10), (0, 10), (-0.2775, 0.2775)),
    ((10, 10), (0, 20), (0.6791, 1.0)),
]
BOUNDS = ["low", "high"]


@pytest.mark.parametrize(("first", "second", "limits"), NEWCOMBE)
def test_a_difference_has_newcombes_limits(first, second, limits):
    variant, baseline = (
        dataclasses.replace(result_with([lost, games - lost]), seed=seed)
        for seed, (lost, games) in enumerate([first, second])
    )
    losses = om.compare(baseline, {"variant": variant}).query("measure == 'loss'")
    low, high = limits
    # Seat 1 loses the other games, so its difference is the mirror image.
    assert losses[BOUNDS].to_numpy() == pytest.approx(
        np.array([[low, high], [-high, -low]]), abs=5e-5
    )


@pytest.mark.parametrize("simultaneous", [False, True])
def test_a_sweeps_seats_share_the_risk_within_each_cell(simultaneous):
    runs = om.sweep(om.OldMaid(), {"players": [2, 5]}, games=300, rng=1)
    for row in runs.seats(0.9, simultaneous).itertuples():
        level = 1 - 0.1 / (row.players if simultaneous else 1)
        expected = stats.binomtest(round(row.estimate * 300), 300).proportion_ci(level, "wilson")
        assert (row.low, row.high) == pytest.approx(expected)


@pytest.mark.parametrize(("simultaneous", "level"), [(False, 0.9), (True, 0.975)])
def test_chips_have_students_interval(simultaneous, level):
    table = om.simulate(om.Ochse(), 2000, rng=1).chips_by_seat(0.9, simultaneous)
    chips = om.records(om.Ochse(), 2000, rng=1).filter(like="chips_")
    expected = stats.ttest_1samp(chips, 0).confidence_interval(level)
    assert table[BOUNDS].to_numpy() == pytest.approx(np.transpose(expected))


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("old-maid", "loss_by_seat"),
        ("old-maid", "first_out_by_seat"),
        ("scabby-queen", "raps_by_seat"),
        ("ochse", "win_by_seat"),
    ],
)
def test_every_other_table_by_seat_shares_the_risk(name, table):
    by_seat = getattr(om.simulate(om.preset(name), 300, rng=1), table)
    together = by_seat(0.9, simultaneous=True)[BOUNDS].to_numpy()
    assert together == pytest.approx(by_seat(0.975)[BOUNDS].to_numpy())
