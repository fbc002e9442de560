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


class Blame(om.CardGame):
    players: int = 4
    strategy: tuple[str, ...] = ("bold",)

    def take_turn(self, table):
        pass

    def is_over(self, table):
        return True

    def loser(self, table):
        return table.below(table.players)


def test_the_fair_line_of_a_game_that_names_a_loser():
    played = om.tournament(Blame(), ["bold", "shy"], games=20, rng=1, engine="reference")
    assert played.wins().loc[("shy", "shy"), "estimate"] == 0.75
    assert set(line_called(plot.tournament(played), "fair: 3/4").get_ydata()) == {0.75}


def test_each_bars_fair_line_leaves_out_its_unfinished_games():
    played = contest(om.Ochse(max_passes=30))
    table, ax = played.wins(), plot.tournament(played)
    assert table["unfinished"].nunique() > 3
    ends = line_called(ax, "fair: 1/4 of finished games").get_xydata().reshape(-1, 3, 2)[:, :2]
    bars = [bar.get_center()[0] for series in ax.containers[:3] for bar in series]
    assert ends[..., 0].mean(axis=1) == pytest.approx(bars)
    assert ends[:, 0, 1] == pytest.approx((1 - table["unfinished"].to_numpy()) / 4)
    # A strategy wins exactly its fair share against itself.
    assert ends[::4, 0, 1] == pytest.approx(table["estimate"].to_numpy()[::4])
