"""The heatmaps draw the right numbers."""

import numpy as np
import pytest
from chart_checks import cell_figures, legend_of, ticks_of
from chart_examples import FOUR, MATCHES, THREE, grid, solution, up_to

import oldmaid_sim as om
from oldmaid_sim import plot


def test_seat_heatmap():
    ax = plot.seat_heatmap(om.sweep(FOUR, {"players": [3, 2]}, exact=True))
    losses = solution(THREE).loss_by_seat()["estimate"]
    assert ax.images[0].get_array()[1].tolist() == pytest.approx((3 * losses - 1).tolist())
    assert ax.images[0].get_array().mask[0].tolist() == [False, False, True]
    assert ticks_of(ax.yaxis) == ["2", "3"]
    assert [cell_figures(ax)[1, seat] for seat in range(3)] == ["−38.7%", "+18.1%", "+20.7%"]


def test_seat_heatmap_of_a_comparison_sets_noise_apart():
    table = grid(FOUR, {"players": [5, 2, 3], "first": [0, 1]}).compare("first")
    ax = plot.seat_heatmap(table)
    assert ticks_of(ax.yaxis) == ["2", "3", "5"]
    losses, figures = table.query("measure == 'loss'"), cell_figures(ax)
    assert len(figures) == len(losses)
    assert 0 < (losses["p_holm"] < 0.05).sum() < len(losses)
    for row in losses.itertuples():
        cell = [2, 3, 5].index(row.players), row.seat
        assert ax.images[0].get_array()[cell] == row.estimate
        assert figures[cell].startswith("(") == (row.p_holm >= 0.05)
        points = float(figures[cell].strip("()").replace("−", "-"))
        assert points == pytest.approx(100 * row.estimate, abs=0.5)
    assert legend_of(ax) == ["in brackets: may be noise"]
    some = plot.seat_heatmap(table, where={"players": [2, 5], "first": 1})
    assert ticks_of(some.yaxis) == ["2", "5"]
    solved = om.sweep(FOUR, {"players": [2, 3], "first": [0, 1]}, exact=True).compare("first")
    assert plot.seat_heatmap(solved).get_legend() is None


def test_a_comparison_of_several_variants_has_a_row_for_each():
    ax = plot.seat_heatmap(grid(THREE, {"first": [0, 1, 2]}).compare("first"))
    assert ticks_of(ax.yaxis) == ["seat 1 starts", "seat 2 starts"]


def test_charts_share_a_colour_scale_that_stops_at_what_is_possible():
    runs = up_to(12)
    wide, narrow = (plot.seat_heatmap(runs, where={"match": "rank"}, limit=n) for n in (2, 0.5))
    assert (wide.images[0].get_clim(), narrow.images[0].get_clim()) == ((-1, 2), (-0.5, 0.5))
    assert [ax.images[0].colorbar.extend for ax in (wide, narrow)] == ["neither", "both"]
    assert wide.images[0].to_rgba(0.0) == pytest.approx(narrow.images[0].to_rgba(0.0), abs=0.01)
    low, high = plot.seat_heatmap(runs, where={"match": "rank"}).images[0].get_clim()
    assert (low, high > 1) == (-1, True)
    assert plot.seat_heatmap(runs.compare("match"), limit=0.1).images[0].get_clim() == (-0.1, 0.1)
    gaps = plot.heatmap(runs, "gap", "players", "match", limits=(0.1, 0.3))
    assert gaps.images[0].get_clim() == (0.1, 0.3)


def test_where_takes_several_values_unless_the_list_is_itself_a_value():
    ax = plot.heatmap(up_to(6), "gap", "players", "match", where={"players": [3, 5]})
    assert ticks_of(ax.xaxis) == ["3", "5"]
    bluffs = [[1, 2], [2, 1], [3, 1], [1, 3]]
    runs = grid(om.OldMaid(2), {"bluff": bluffs, "first": [0, 1]}, 10)
    assert len(plot.seat_panels(runs, "bluff", where={"bluff": [1, 2]})) == 1
    assert len(plot.seat_panels(runs, "bluff", where={"bluff": bluffs[:3]})) == 3


def test_a_heatmap_names_a_worst_seat_only_where_the_games_single_one_out():
    # With 3 players, seats 1 and 2 are under a point apart. With 9, seat 7 leads by 5 points.
    runs = grid(FOUR, {"players": [3, 9], "match": ["rank"]}, 8000)
    assert runs.summary()["worst_seat"].notna().tolist() == [False, True]
    assert cell_figures(plot.heatmap(runs, "worst_seat", "players", "match")) == {(0, 1): "7"}


def test_heatmap():
    runs = up_to(4)
    ax = plot.heatmap(runs, "gap", x="players", y="match")
    assert ticks_of(ax.xaxis) == ["2", "3", "4"]
    assert ticks_of(ax.yaxis) == ["rank pairs", "colour pairs"]
    assert (ax.get_xlim(), ax.get_ylim()) == ((-0.5, 2.5), (1.5, -0.5))
    for (row, column), drawn in np.ndenumerate(ax.images[0].get_array()):
        gap = runs.result(players=2 + column, match=MATCHES[row]).fairness()["gap"]
        assert (drawn, cell_figures(ax)[row, column]) == (gap, f"{100 * gap:.0f}")
    assert ax.images[0].norm.vmin == 0
    verdicts = cell_figures(plot.heatmap(runs, "verdict", "match", "players"))
    assert list(verdicts.values()) == runs.summary()["verdict"].tolist()


def test_plain_chances_are_shaded_by_their_distance_from_fair():
    ax = plot.seat_heatmap(om.sweep(FOUR, {"players": [3]}, exact=True), relative=False)
    losses = solution(THREE).loss_by_seat()["estimate"]
    assert list(cell_figures(ax).values()) == [f"{share:.1%}" for share in losses]
    assert ax.images[0].get_array()[0].tolist() == pytest.approx((losses - 1 / 3).tolist())


def test_a_small_difference_stays_pale():
    runs = om.sweep(FOUR, {"players": [2], "match": MATCHES}, exact=True)
    for ax in (
        plot.seat_heatmap(runs.compare("match")),
        plot.seat_heatmap(runs, where={"match": "rank"}, relative=False),
        plot.heatmap(runs, "gap", "players", "match"),
    ):
        assert ax.images[0].get_clim()[1] == 0.1
    runs = om.sweep(FOUR, {"players": [2], "first": [0, 1]}, exact=True)
    (image,) = plot.heatmap(runs, "mean_length", "players", "first").images
    assert np.ptp(image.get_clim()) == pytest.approx(runs.summary()["mean_length"].max() / 4)


def test_numbers_too_wide_for_their_cells_stand_upright():
    runs = om.sweep(FOUR, {"players": [2, 3], "match": MATCHES}, exact=True)
    ax = plot.heatmap(runs, "mean_length", "players", "match")
    ax.figure.set_layout_engine("none")
    ax.set_position([0.4, 0.2, 0.055, 0.6])
    ax.figure.draw_without_rendering()
    numbers = [text for text in ax.texts if text.xycoords == "data"]
    assert [(text.get_visible(), text.get_rotation()) for text in numbers] == [(True, 90)] * 4
