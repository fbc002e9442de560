"""The line or bar chart of a sweep draws the right numbers."""

import numpy as np
import pandas as pd
import pytest
from chart_checks import (
    BOUNDS,
    cell_figures,
    heights,
    interval_ends,
    legend_of,
    line_called,
    ticks_of,
)
from chart_examples import FOUR, MATCHES, grid

import oldmaid_sim as om
from oldmaid_sim import plot


def test_trend():
    runs = grid(FOUR, {"players": [5, 2, 3], "match": MATCHES})
    ax = plot.trend(runs, "mean_length", x="players", hue="match", confidence=0.9)
    assert legend_of(ax) == ["rank pairs", "colour pairs", "90% interval"]
    for match in MATCHES:
        line = line_called(ax, f"{match} pairs")
        table = pd.DataFrame(runs.result(players=n, match=match).length(0.9) for n in (2, 3, 5))
        assert line.get_xydata().tolist() == np.c_[[2, 3, 5], table["mean"]].tolist()
        assert interval_ends(ax, colour=line.get_color()) == pytest.approx(table[BOUNDS].to_numpy())

    ax = plot.trend(runs, "gap", x="match", where={"players": 3})
    assert ticks_of(ax.xaxis) == ["rank pairs", "colour pairs"]
    assert heights(ax.patches) == runs.summary().query("players == 3")["gap"].tolist()
    assert ax.yaxis.get_major_formatter()(0.2) == "20"
    assert ax.get_ylabel().endswith("percentage points")


class Counting(om.HouseRule, counters=["gaps", "unfinished_sets", "run_length"]):
    def after_deal(self, table):
        table.add_to("gaps", 0, 3)
        table.add_to("unfinished_sets", 0, 3)
        table.add_to("run_length", 0, 3)


def test_a_counters_name_does_not_choose_its_unit():
    game, options = om.OldMaid(rules=Counting()), {"players": [2, 3], "order": ["offer"]}
    runs = om.sweep(game, options, games=20, rng=1, engine="reference")
    for column in ("gaps_gap", "unfinished_sets_gap", "run_length_gap"):
        ax = plot.trend(runs, column)
        assert list(ax.lines[0].get_ydata()) == [3, 3]
        assert ax.yaxis.get_major_formatter()(3) == "3"
        assert ", in " not in ax.get_ylabel()
        shaded = plot.heatmap(runs, column, "players", "order", limits=(0, 5))
        assert [float(text) for text in cell_figures(shaded).values()] == [3, 3]
