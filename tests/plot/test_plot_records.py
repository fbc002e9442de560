"""The charts of records draw the right numbers."""

import numpy as np
import pandas as pd
import pytest
from chart_checks import (
    BOUNDS,
    dashed_level,
    filled_shapes,
    heights,
    interval_ends,
    legend_of,
    line_called,
    ticks_of,
)
from chart_examples import GREEDY, THREE, rows, run, solution

import oldmaid_sim as om
from oldmaid_sim import plot


def test_places():
    games, ax = rows(THREE), plot.places(rows(THREE))
    assert legend_of(ax) == ["3 (loses)", "2", "1 (first out)"]
    for place, bars in enumerate(ax.containers, 1):
        for seat, bar in enumerate(bars):
            assert bar.get_center()[0] == pytest.approx(seat)
            assert bar.get_height() == pytest.approx((games[f"place_{seat}"] == place).mean())
            assert bar.get_y() == pytest.approx((games[f"place_{seat}"] < place).mean())


@pytest.mark.parametrize(("game", "column"), [(THREE, "loser"), (GREEDY, "winner")])
def test_convergence(game, column):
    games = rows(game)
    ax = plot.convergence(games, seat=-1)
    counts, shares = line_called(ax, "estimate").get_data()
    last = game.players - 1
    assert shares == pytest.approx([(games[column][:n] == last).mean() for n in counts])
    assert counts[-1] == len(games)
    table = getattr(run(game), f"{game._traits.outcome}_by_seat")()
    (outline,) = filled_shapes(ax)
    band = outline.vertices
    assert np.unique(band[band[:, 0] == len(games), 1]) == pytest.approx(table.loc[last, BOUNDS])
    assert ax.get_ylabel() == f"Games {'lost' if column == 'loser' else 'won'} by seat {last}"


def test_convergence_marks_the_exact_chance_of_its_seat():
    ax = plot.convergence(pd.DataFrame({"loser": [0.0, 1.0, 1.0]}), 2, solution(THREE))
    assert dashed_level(ax) == solution(THREE).loss_by_seat()["estimate"][2]


def test_given():
    table = om.loss_given_odd(rows(THREE))
    ax = plot.given(table)
    assert legend_of(ax) == ["starts with no odd card", "starts with an odd card", "95% interval"]
    for holds, bars in zip((False, True), ax.containers, strict=False):
        assert heights(bars) == table.xs(holds, level="holds_odd")["estimate"].tolist()
    assert interval_ends(ax) == pytest.approx(table.swaplevel().sort_index()[BOUNDS].to_numpy())

    table = om.loss_given_hand_size(rows(THREE)).query("seat > 0 and games > 20")
    ax = plot.given(table)
    assert legend_of(ax)[:2] == ["seat 1", "seat 2"]
    for seat, line in enumerate(ax.lines, 1):
        assert dict(line.get_xydata()) == table.loc[seat, "estimate"].to_dict()

    table = om.idle_draws(rows(THREE))
    ax = plot.given(table)
    assert heights(ax.patches) == table["estimate"].tolist()
    assert "%" not in "".join(ticks_of(ax.yaxis))


def test_seats_from_one_are_noticed_where_the_table_size_is_unknown():
    with pytest.warns(UserWarning, match="numbered from 0"):
        plot.convergence(pd.DataFrame({"loser": [1, 2, 3] * 20}))
