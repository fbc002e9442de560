"""The charts of length draw the right numbers."""

import numpy as np
import pytest
from chart_checks import NO_WARNINGS, legend_of, steps_of, words_on
from chart_examples import (
    GREEDY,
    THREE,
    run,
    solution,
)

import oldmaid_sim as om
from oldmaid_sim import plot
from oldmaid_sim.plot.style import rendered

pytestmark = NO_WARNINGS


def test_length():
    solved = solution(THREE)
    chances = solved.length_distribution()["probability"]
    shares, edges = steps_of(plot.length(solved))
    assert shares.tolist() == chances[: len(shares)].tolist()
    assert edges[17] == 16.5
    assert shares.sum() > 0.999
    still, minutes = steps_of(plot.length(solved, "playing", seconds_per_draw=6))
    assert minutes[20] == pytest.approx(2)
    assert still[20] == pytest.approx(1 - solved.ends_within(2, 6)["estimate"])

    ax = plot.length({"greedy": run(GREEDY)}, "playing")
    unfinished = run(GREEDY).unfinished_share()["estimate"]
    still, _ = steps_of(ax)
    assert still[-1] == pytest.approx(unfinished, abs=0.001)
    assert legend_of(ax) == [f"greedy ({unfinished:.1%} unfinished)"]


def test_a_charts_size_does_not_grow_with_the_longest_game():
    game = om.MyShipSails(strategy="random", max_passes=20_000)
    result = om.simulate(game, 40, rng=1, engine="numba")
    chances = result.length_distribution()["probability"].to_numpy()
    assert len(chances) > 10_000
    shares, edges = steps_of(plot.length(result))
    assert len(shares) <= 1024
    assert shares @ np.diff(edges) == pytest.approx(chances.sum())
    still, edges = steps_of(plot.length(result, "playing"))
    drawn = np.repeat(still, np.diff(edges).astype(int))
    assert len(still) <= 1024
    assert drawn[: len(chances)] == pytest.approx(1 - chances.cumsum(), abs=0.002)

    replay = om.replay(om.Ochse("random", max_passes=3000), 0, rng=1)
    ax = plot.hand_sizes(replay)
    assert (replay.length, ax.images[0].get_array().shape) == (3000, (4, 1024))
    assert ax.images[0].get_array()[:, -1].tolist() == replay.standings().iloc[-1].tolist()
    assert ax.get_xlim() == (-0.5, 3000.5)
    assert len(rendered(ax, ["svg"])[0]) < 150_000


def test_lengths_are_captioned_with_the_games_that_have_one():
    seen = om.observed(THREE, [0, 1, 2, 1], lengths=[10, 12, None, None])
    assert "2 with a length, of 4 observed games" in words_on(plot.length(seen).figure)
