"""The charts by seat draw the right numbers."""

import pytest
from chart_checks import (
    BOUNDS,
    cell_figures,
    dashed_level,
    heights,
    interval_ends,
    legend_of,
    line_called,
    middles,
    ticks_of,
    words_on,
)
from chart_examples import GREEDY, MATCHES, THREE, TWO, grid, run, ship, solution, up_to

import oldmaid_sim as om
from oldmaid_sim import plot


def test_loss_by_seat():
    result, solved = run(THREE), solution(THREE)
    table, ax = result.loss_by_seat(0.8), plot.loss_by_seat(result, solved, confidence=0.8)
    assert heights(ax.patches) == table["estimate"].tolist()
    assert middles(ax.patches) == pytest.approx([0, 1, 2])
    assert dashed_level(ax) == 1 / 3
    assert list(line_called(ax, "exact").get_ydata()) == solved.loss_by_seat()["estimate"].tolist()
    assert interval_ends(ax) == pytest.approx(table[BOUNDS].to_numpy())
    assert legend_of(ax) == ["dealer", "fair: 1/3", "80% interval", "exact"]
    assert legend_of(plot.loss_by_seat(solved)) == ["dealer", "fair: 1/3"]


@pytest.mark.parametrize(("games", "decimals"), [(58, 0), (20_000, 1), (300_000, 2)])
def test_a_bars_label_has_the_decimals_that_the_games_support(games, decimals):
    shares = run(TWO, games).loss_by_seat()["estimate"]
    labels = cell_figures(plot.loss_by_seat(run(TWO, games))).values()
    assert list(labels) == [f"{share:.{decimals}%}" for share in shares]


def test_a_legend_lists_only_what_can_be_seen_and_explains_the_dealers_colour():
    ax = plot.loss_by_seat(run(TWO, 300_000))
    assert legend_of(ax) == ["dealer", "fair: 1/2"]
    dealer, other = (bar.get_facecolor() for bar in ax.patches)
    assert ax.get_legend().legend_handles[0].get_facecolor() == dealer != other
    assert "dealer" not in legend_of(plot.loss_by_seat({"a": run(TWO), "b": run(THREE)}))


def test_a_label_stays_on_its_bar_when_the_fair_line_is_just_above():
    ax = plot.loss_by_seat(om.exact(TWO))
    ax.figure.draw_without_rendering()
    labels = [text for text in ax.texts if text.xycoords == "data"]
    lifts = [
        label.get_window_extent().y0 - bar.get_window_extent().y1
        for label, bar in zip(labels, ax.patches, strict=True)
    ]
    assert lifts[0] == pytest.approx(lifts[1])
    assert 0 < lifts[0] < 6


def test_relative_panels_show_multiples_of_a_fair_share_of_the_finished_games():
    runs = grid(GREEDY, {"players": [4, 6]}, 300)
    for result, ax in zip(runs, plot.seat_panels(runs, relative=True), strict=True):
        wins = result.win_by_seat()["estimate"]
        assert wins.sum() < 1
        assert heights(ax.patches) == pytest.approx((wins / wins.mean()).tolist())
        assert dashed_level(ax) == 1
    assert "finished games only" in " ".join(words_on(ax.figure))


def test_win_by_seat_shows_unfinished_games_and_each_seats_strategy():
    result = run(ship(2))
    unfinished, ax = result.unfinished_share()["estimate"], plot.win_by_seat(result)
    assert heights(ax.patches) == [*result.win_by_seat()["estimate"], unfinished]
    assert dashed_level(ax) == (1 - unfinished) / 4
    assert ticks_of(ax.xaxis)[::2] == ["0 dealer greedy", "2 stubborn", "nobody (unfinished)"]
    assert ax.get_title() == "Who wins: My Ship Sails, 4 players, at most 30 passes"


def test_grouped_bars_stand_at_their_seats_with_their_labels_colour():
    results = {"two": run(TWO), "three": run(THREE)}
    ax = plot.loss_by_seat(results, {"three": solution(THREE)})
    assert legend_of(ax)[:4] == ["two", "three", "fair: 1/2", "fair: 1/3"]
    keys = ax.get_legend().legend_handles
    for result, bars, key in zip(results.values(), ax.containers, keys, strict=False):
        assert heights(bars) == result.loss_by_seat()["estimate"].tolist()
        assert middles(bars).round().tolist() == list(range(result.game.players))
        assert {bar.get_facecolor() for bar in bars} == {key.get_facecolor()}
    assert keys[0].get_facecolor() != keys[1].get_facecolor()
    assert line_called(ax, "exact").get_xdata() == pytest.approx(
        middles(ax.containers[1]), abs=0.15
    )


def test_seat_panels_have_one_scale_and_one_legend():
    runs = up_to(6)
    panels = plot.seat_panels(runs, by="players")
    for players, ax in zip(range(2, 7), panels, strict=True):
        assert ax.get_title() == f"{players} players"
        assert ax.get_ylim() == panels[0].get_ylim()
        assert dashed_level(ax) == 1 / players
        for match, bars in zip(MATCHES, ax.containers, strict=False):
            table = runs.result(players=players, match=match).loss_by_seat()
            assert heights(bars) == table["estimate"].tolist()
    shown = words_on(panels[0].figure)
    for once in ("rank pairs", "colour pairs", "Games lost", "Seat, clockwise from the dealer"):
        assert shown.count(once) == 1
    by_match = plot.seat_panels(runs, "match", where={"players": 3})
    assert [len(ax.patches) for ax in by_match] == [3, 3]


def test_mean_by_seat():
    result = run(om.Ochse(), 300)
    table, ax = (
        result.mean_by_seat("chips", 0.8),
        plot.mean_by_seat(result, "chips", confidence=0.8),
    )
    assert heights(ax.patches) == table["estimate"].tolist()
    assert interval_ends(ax) == pytest.approx(table[BOUNDS].to_numpy())
    assert ax.get_ylim()[0] < table["low"].min() < 0
    grouped = plot.mean_by_seat({"a": result, "b": run(om.Ochse(), 200)}, "chips")
    assert legend_of(grouped) == ["a", "b", "95% interval"]
