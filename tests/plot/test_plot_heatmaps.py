"""The heatmaps draw the right numbers."""

import numpy as np
import pytest
from chart_checks import cell_figures, ticks_of
from chart_examples import FOUR, MATCHES, THREE, solution, up_to

import oldmaid_sim as om
from oldmaid_sim import plot


def test_seat_heatmap():
    ax = plot.seat_heatmap(om.sweep(FOUR, {"players": [3, 2]}, exact=True))
    losses = solution(THREE).loss_by_seat()["estimate"]
    assert ax.images[0].get_array()[1].tolist() == pytest.approx((3 * losses - 1).tolist())
    assert ax.images[0].get_array().mask[0].tolist() == [False, False, True]
    assert ticks_of(ax.yaxis) == ["2", "3"]
    assert [cell_figures(ax)[1, seat] for seat in range(3)] == ["−39%", "+18%", "+21%"]


def test_heatmap():
    runs = up_to(4)
    ax = plot.heatmap(runs, "gap", x="players", y="match")
    assert ticks_of(ax.xaxis) == ["2", "3", "4"]
    assert ticks_of(ax.yaxis) == ["rank pairs", "colour pairs"]
    assert (ax.get_xlim(), ax.get_ylim()) == ((-0.5, 2.5), (1.5, -0.5))
    for (row, column), drawn in np.ndenumerate(ax.images[0].get_array()):
        gap = runs.result(players=2 + column, match=MATCHES[row]).fairness()["gap"]
        assert (drawn, cell_figures(ax)[row, column]) == (gap, f"{100 * gap:.1f}")
    assert ax.images[0].norm.vmin == 0
    verdicts = cell_figures(plot.heatmap(runs, "verdict", "match", "players"))
    assert list(verdicts.values()) == runs.summary()["verdict"].tolist()
