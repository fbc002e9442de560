"""All charts describe observed games, house rules and unfinished games correctly."""

import re

import pytest
from chart_checks import (
    dashed_level,
    figure_of,
    heights,
    legend_of,
    line_called,
    steps_of,
    ticks_of,
    title_of,
    words_on,
)
from chart_examples import (
    GREEDY,
    THREE,
    grid,
    run,
    solution,
    up_to,
)
from matplotlib.text import Text

import oldmaid_sim as om
from oldmaid_sim import plot


def test_observed_games_keep_their_names_and_are_never_called_simulated():
    names = ["Ann", "Bo", "Cy"]
    seen = om.observed(THREE, ["Ann", "Bo", "Bo"], names=names, dealers="same", lengths=[9, 12, 30])
    ax = plot.loss_by_seat(seen, solution(THREE))
    assert heights(ax.patches) == [1 / 3, 2 / 3, 0]
    night, both = (
        plot.evening(om.evening(seen, 5)),
        plot.loss_by_seat({"us": seen, "model": run(THREE)}),
    )
    assert (
        ticks_of(ax.xaxis) == ticks_of(night.xaxis) == ticks_of(both.xaxis) == ["Ann", "Bo", "Cy"]
    )
    for chart in (
        ax,
        night,
        plot.length(seen),
        plot.forest(om.compare(solution(THREE), {"us": seen})),
    ):
        shown = " ".join(text.get_text() for text in chart.figure.findobj(Text))
        assert "3 observed games" in shown
        assert not re.search("simulat|seed", shown)


def test_a_seat_with_no_cards_has_no_part_in_the_fair_share():
    game = om.OldMaid(hands=["QS ?", 0, 2, 1])
    ax = plot.loss_by_seat(om.exact(game))
    assert (dashed_level(ax), legend_of(ax)) == (1 / 3, ["equal share: 1/3"])
    assert ticks_of(ax.xaxis)[1] == "1 out"
    shades = plot.seat_heatmap(om.sweep(game, exact=True)).images[0].get_array()[0]
    assert shades.mask.tolist() == [False, True, False, False]
    assert shades[0] == pytest.approx(3 * om.exact(game).loss_by_seat()["estimate"][0] - 1)


def test_a_position_has_no_dealer_or_verdict_and_says_that_unseen_cards_are_a_model():
    game = om.OldMaid(3, hands=["QS ?", 2, 1])
    runs = om.sweep(game, {"bluff": [[1, 1, 1], [3, 1, 1]], "order": ["offer"]}, exact=True)
    games, replay = om.records(game, 100, rng=1, engine="numpy"), om.replay(game, 0, rng=1)
    for chart in (
        plot.loss_by_seat(solution(game)),
        plot.length(solution(game)),
        plot.seat_panels(runs, "bluff", relative=True),
        plot.seat_heatmap(runs, where={"bluff": [3, 1, 1]}),
        plot.seat_heatmap(runs.compare("bluff")),
        plot.forest(runs.compare("bluff")),
        plot.trend(runs, "gap", "bluff"),
        plot.places(games),
        plot.given(om.loss_given_odd(games)),
        plot.hand_sizes(replay),
        plot.odds(replay),
    ):
        shown = " ".join(words_on(figure_of(chart)))
        assert not re.search("dealer|fair", shown)
        assert shown.count("model of the unseen cards") == 1
    with pytest.raises(ValueError, match="no verdict"):
        plot.heatmap(runs, "verdict", "bluff", "order")


class SeatOneWins(om.HouseRule):
    def winner(self, table):
        return 1


def test_charts_say_wins_where_a_house_rule_names_a_winner():
    game = om.OldMaid(3, rules=SeatOneWins())
    result, games = (
        play(game, 20, rng=1, engine="reference") for play in (om.simulate, om.records)
    )
    assert heights(plot.win_by_seat(result).patches) == [0, 1, 0]
    assert plot.convergence(games, 1).get_ylabel() == "Games won by seat 1"
    assert legend_of(plot.places(games))[0] == "3 (last)"
    title = title_of(plot.hand_sizes(om.replay(game, 0, rng=1)))
    assert title == "One game of Old Maid, 3 players, seat one wins: seat 1 wins"
    with pytest.raises(TypeError, match="use win_by_seat"):
        plot.loss_by_seat(result)


def test_charts_show_the_unfinished_games_of_a_house_rule():
    game = om.OldMaid(3, rules=om.GoAgain(), max_draws=14)
    result, games = (
        play(game, 100, rng=1, engine="reference") for play in (om.simulate, om.records)
    )
    unfinished = (games["loser"] == -1).mean()
    assert 0 < unfinished < 1
    assert heights(plot.loss_by_seat(result).patches)[-1] == unfinished
    assert (
        line_called(plot.convergence(games, -1), "estimate").get_ydata()[-1]
        == (games["loser"] == 2).mean()
    )
    ax = plot.places(games)
    assert legend_of(ax)[:2] == ["none (still in at the end)", "3 (loses)"]
    assert heights(ax.containers[-1]) == pytest.approx(games.filter(like="place").isna().mean())
    still, edges = steps_of(plot.length(result, "playing"))
    assert (still[-1], edges[-1]) == (pytest.approx(unfinished), 15)
    stopped = om.replay(game, int(games["loser"].idxmin()), rng=1)
    assert title_of(plot.hand_sizes(stopped)).endswith("at most 14 draws: unfinished")


def test_a_figure_of_finished_games_says_so_and_gives_the_unfinished_share():
    runs = grid(GREEDY, {"strategy": ["patient", "greedy"], "players": [4]}, 300)
    share = runs.result(strategy="greedy").unfinished_share()["estimate"]
    assert share > 0.1
    table = runs.compare("strategy")
    stripped = table.copy()
    stripped.attrs = {}
    seen = om.observed(GREEDY, [0, 1, 2])
    for ax in (
        plot.trend(runs, "mean_length", x="strategy"),
        plot.heatmap(runs, "gap", "strategy", "players"),
        plot.seat_heatmap(runs, where={"strategy": "greedy"}),
        plot.forest(table.query("measure == 'mean_length_ratio'")),
        plot.forest(stripped, "gap"),
        plot.forest(om.compare(runs.result(strategy="greedy"), {"us": seen})),
    ):
        shown = " ".join(words_on(ax.figure))
        assert f"finished games only: {100 * share:.3g}% unfinished" in shown
        assert shown.count("finished games") >= 2
    for ax in (
        plot.trend(runs, "median_length", x="strategy"),
        plot.forest(table, "win"),
        plot.trend(up_to(3)),
    ):
        assert "finished" not in " ".join(words_on(ax.figure))
