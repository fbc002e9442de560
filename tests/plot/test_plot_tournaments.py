"""The chart of a tournament draws the right numbers."""

import pytest
from chart_checks import heights, legend_of, line_called, ticks_of
from chart_examples import contest

import oldmaid_sim as om
from oldmaid_sim import plot


@pytest.mark.parametrize("by", ["wins", "chips"])
def test_tournament(by):
    played = contest(om.Ochse(max_passes=60), 400)
    table, ax = getattr(played, by)(), plot.tournament(played, by)
    assert ticks_of(ax.xaxis) == legend_of(ax)[:3] == list(played.strategies)
    for lone, bars in zip(played.strategies, ax.containers, strict=False):
        assert heights(bars) == [table.loc[(lone, rest), "estimate"] for rest in played.strategies]
    best = played.best_replies(by)["best_reply"].dropna()
    assert len(best)
    assert {(round(x), y) for x, y in line_called(ax, "best reply").get_xydata()} == {
        (played.strategies.index(rest), table.loc[(lone, rest), "estimate"])
        for rest, lone in best.items()
    }
