"""The charts of an evening draw the right numbers."""

import pytest
from chart_checks import BOUNDS, dashed_level, heights, interval_ends
from chart_examples import THREE, run

import oldmaid_sim as om
from oldmaid_sim import plot


def test_evening():
    night = om.evening(run(THREE), 10, "loser")
    ax = plot.evening(night)
    assert heights(ax.patches) == night.losses()["estimate"].tolist()
    assert interval_ends(ax) == pytest.approx(night.losses()[BOUNDS].to_numpy())
    assert dashed_level(ax) == 10 / 3
    assert ax.get_title().endswith("10 rounds, the loser deals")
    for player, line in enumerate(plot.evening(night, "distribution").lines):
        chances = night.distribution().loc[player, "estimate"]
        assert list(line.get_ydata()) == chances[line.get_xdata().astype(int)].tolist()
        assert line.get_ydata().sum() > 0.999


def test_no_evening_is_hidden_by_a_label_that_reads_the_same():
    night = om.evening(run(THREE), 10)
    with pytest.raises(ValueError, match="two labels of evening read the same"):
        plot.evening({1: night, "1": night})
