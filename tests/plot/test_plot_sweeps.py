"""The line chart of a sweep draws the right numbers."""

import numpy as np
import pandas as pd
import pytest
from chart_checks import BOUNDS, interval_ends, legend_of, line_called, ticks_of
from chart_examples import FOUR, MATCHES, grid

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
    assert list(ax.lines[0].get_ydata()) == runs.summary().query("players == 3")["gap"].tolist()
    assert ax.yaxis.get_major_formatter()(0.2) == "20"
    assert ax.get_ylabel().endswith("percentage points")
