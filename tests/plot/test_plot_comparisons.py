"""The forest plot draws the right numbers."""

import pytest
from chart_checks import BOUNDS, interval_ends, legend_of, ticks_of
from chart_examples import THREE, TWO, run, solution, up_to

import oldmaid_sim as om
from oldmaid_sim import plot


def test_forest():
    table = up_to(4).compare("match")
    losses, ax = table.query("measure == 'loss'"), plot.forest(table)
    assert interval_ends(ax, along=0) == pytest.approx(100 * losses[BOUNDS].to_numpy())
    dots = sorted(
        (y, x) for line in ax.lines if line.get_marker() == "o" for x, y in line.get_xydata()
    )
    assert [x for _, x in dots] == pytest.approx((100 * losses["estimate"]).tolist())
    assert ticks_of(ax.yaxis) == [f"colour pairs, {players} players" for players in (2, 3, 4)]
    assert ax.yaxis.get_inverted()
    assert ax.get_title() == "Compared with rank pairs: Old Maid"
    assert plot.forest(up_to(12).compare("match")).figure.bbox.height <= 750


def test_a_forest_speaks_of_tests_only_where_there_were_any():
    table = om.compare(run(THREE), {"late": run(THREE.replace(first=1)), "same": solution(THREE)})
    ax = plot.forest(table)
    dots = [line for line in ax.lines if line.get_marker() == "o"]
    filled = {x for dot in dots if dot.get_mfc() == dot.get_color() for x in dot.get_xdata()}
    clear = table.query("measure == 'loss' and p_holm < 0.05")
    assert filled == set(100 * clear["estimate"])
    assert 0 < len(filled) < 6
    assert "clear effect" in legend_of(ax)
    solved = om.sweep(TWO, {"first": [0, 1]}, exact=True).compare("first")
    assert plot.forest(solved, "gap").get_legend() is None
    assert legend_of(plot.forest(solved)) == ["dealer", "other seats, in order"]
