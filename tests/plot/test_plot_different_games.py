"""Charts that set different games side by side."""

from functools import cache

import numpy as np
import pytest
from chart_checks import (
    cell_figures,
    faults,
    figure_of,
    heights,
    interval_ends,
    ticks_of,
    title_of,
    words_on,
)

import oldmaid_sim as om
from oldmaid_sim import plot

PACES = {"Maid": 4, "Fish": 8, "Ship": 3}


@cache
def family():
    games = {"Maid": om.OldMaid(), "Fish": om.GoFish(), "Ship": om.MyShipSails()}
    return om.sweep(
        games, {"players": [3, 4]}, games=40, rng=1, engine="reference", skip_impossible=True
    )


def four(label):
    return family().result(label, players=4)


@pytest.mark.parametrize("paces", [PACES, None])
def test_lengths_are_bars_of_minutes_at_each_games_pace(paces):
    ax = plot.trend(family(), x="game", where={"players": 4}, seconds_per_draw=paces)
    seconds = paces or dict.fromkeys(PACES, 5)
    minutes = np.array(
        [four(game).length()[["mean", "low", "high"]] * seconds[game] / 60 for game in PACES], float
    )
    assert ticks_of(ax.xaxis) == list(PACES)
    assert heights(ax.patches) == pytest.approx(minutes[:, 0])
    assert interval_ends(ax) == pytest.approx(minutes[:, 1:])
    assert ax.get_ylabel() == "Mean length, in minutes"
    assert f"{seconds['Fish']} seconds a turn (Fish)" in " ".join(words_on(ax.figure))


def test_a_skipped_cell_leaves_its_place_empty():
    three, four_players = plot.trend(family(), "gap", x="game").containers[:2]
    assert np.isnan(heights(three)).tolist() == [False, False, True]
    assert heights(four_players) == [four(game).fairness()["gap"] for game in PACES]


def test_numbered_games_are_not_joined_by_a_line():
    runs = om.sweep({1: om.OldMaid(2), 10: om.OldMaid(3)}, games=20, rng=1, engine="reference")
    ax = plot.trend(runs, x="game")
    assert heights(ax.patches) == runs.summary()["mean_length"].tolist()
    assert ax.get_ylabel() == "Mean length, in draws"


def test_length_spreads_a_slow_games_share_over_its_longer_step():
    ax = plot.length({game: four(game) for game in PACES}, seconds_per_draw=PACES)
    assert ax.get_ylabel() == "Games that end in a span of 3 seconds"
    for game, patch in zip(PACES, ax.patches, strict=True):
        shares, edges, _ = patch.get_data()
        weights = shares * np.diff(edges) * 60 / 3
        assert weights.sum() == pytest.approx(1)
        mean = four(game).length()["mean"] * PACES[game] / 60
        assert weights @ (edges[1:] + edges[:-1]) / 2 == pytest.approx(mean)
    with pytest.raises(ValueError, match=r"needs a pace for .*Fish"):
        plot.length({game: four(game) for game in PACES}, seconds_per_draw={"Maid": 4})


def test_a_panel_shows_losses_or_wins_and_says_which():
    lost, won = plot.seat_panels(family(), where={"players": 3})
    assert [title_of(lost), title_of(won)] == ["3 players Who loses", "3 players Who wins"]
    maid, fish = (family().result(game, players=3) for game in ("Maid", "Fish"))
    assert heights(lost.patches) == maid.loss_by_seat()["estimate"].tolist()
    assert heights(won.patches) == fish.win_by_seat()["estimate"].tolist()


def test_a_comparison_of_losers_with_winners_shows_the_gap():
    table = family().compare("game", seconds_per_draw=PACES)
    gaps = table.query("measure == 'gap'")["estimate"].tolist()
    assert plot.seat_heatmap(table).images[0].get_array().ravel().tolist() == gaps
    ax = plot.forest(table)
    assert "gap" in ax.get_xlabel()
    assert "seconds" not in " ".join(words_on(ax.figure))
    assert plot.forest(table, "mean_minutes").get_xlabel() == "Change in mean length, in minutes"


def test_an_option_compared_within_each_game_leaves_no_game_out():
    table = family().compare("players")
    ax = plot.seat_heatmap(table)
    assert [tick.split()[-1] for tick in ticks_of(ax.yaxis)] == ["(losing)", "(winning)"]
    changes = table.query("measure in ('loss', 'win')")["estimate"].dropna()
    assert ax.images[0].get_array().compressed().tolist() == changes.tolist()


def test_a_heatmap_with_the_users_title_says_what_it_shows():
    ax = plot.heatmap(family(), "mean_length", "players", "game", title="Bedtime")
    assert "Mean length, in minutes" in words_on(ax.figure)
    assert len(cell_figures(ax)) == len(family())


@pytest.mark.slow
def test_the_text_fits():
    for chart in (
        plot.trend(family(), x="game", seconds_per_draw=PACES),
        plot.seat_panels(family(), "game"),
        plot.seat_heatmap(family().compare("game")),
    ):
        assert not faults(figure_of(chart))
