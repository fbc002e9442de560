"""A chart that would mislead is refused before anything is drawn."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from chart_examples import (
    FOUR,
    GREEDY,
    MATCHES,
    THREE,
    TWO,
    both_matches,
    contest,
    grid,
    rows,
    run,
    solution,
    up_to,
)

import oldmaid_sim as om
from oldmaid_sim import plot


def from_one(table):
    return table.assign(loser=table["loser"] + 1)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plot.loss_by_seat(run(GREEDY)), "use win_by_seat"),
        (lambda: plot.loss_by_seat({"a": run(FOUR), "b": run(GREEDY)}), "use win_by_seat"),
        (lambda: plot.loss_by_seat(FOUR), "must come from simulate"),
        (lambda: plot.loss_by_seat({}), "result is empty"),
        (lambda: plot.loss_by_seat(run(THREE), om.exact(THREE.replace(first=1))), "another game"),
        (lambda: plot.loss_by_seat(both_matches(3), solution(TWO)), "another game"),
        (lambda: plot.loss_by_seat(run(THREE), names=["Ann", "Bo"]), "each of the 3 seats"),
        (lambda: plot.loss_by_seat(run(THREE), names={3: "Di"}), "a seat in names"),
        (lambda: plot.loss_by_seat(run(THREE), title=3), "title must be text"),
        (lambda: plot.loss_by_seat(run(THREE), legend=["a"]), "legend must be"),
        (lambda: plot.loss_by_seat(run(THREE), words={"seat": 1}), "words must map"),
        (lambda: plot.convergence(run(FOUR)), "not a Result"),
        (lambda: plot.convergence(rows(THREE, 9), 0, solution(TWO)), "another game"),
        (lambda: plot.convergence(rows(THREE, 9), 3), "seat must be"),
        (
            lambda: plot.convergence(pd.DataFrame({"loser": [1, 2, 3]}), 0, solution(THREE)),
            "loser 3, which is not a seat.*subtract 1",
        ),
        (
            lambda: plot.convergence(pd.DataFrame({"loser": [0, np.nan]})),
            "no loser in the row 1; leave out blank rows",
        ),
        (lambda: plot.convergence(pd.DataFrame({"winner": ["Ann"]})), "not a seat"),
        (lambda: plot.convergence(from_one(rows(THREE))), "not a seat"),
        (lambda: plot.given(om.loss_given_odd(from_one(rows(THREE)))), "not a seat"),
        (lambda: plot.places(from_one(rows(THREE))), "not a seat"),
        (lambda: plot.places(rows(THREE).assign(place_1=0)), "not a place"),
        (lambda: plot.given(om.loss_given_odd(rows(THREE)).loc[0]), "for each seat"),
        (lambda: plot.given(rows(THREE)), "columns estimate, low and high"),
        (lambda: plot.seat_heatmap(up_to(3)), "where="),
        (
            lambda: plot.seat_panels(
                grid(TWO, {"first": [0, 1], "deal_from": [0, 1], "match": MATCHES}, 1), "match"
            ),
            "where=",
        ),
        (lambda: plot.seat_panels(up_to(3), "order"), "does not vary 'order'"),
        (lambda: plot.trend(up_to(3), "verdict"), "not a number"),
        (lambda: plot.trend(up_to(3), "ends_within"), "needs minutes"),
        (lambda: plot.trend(up_to(3), hue="players"), "one variant for each"),
        (lambda: plot.trend(up_to(3), where={"players": [2, 9]}), "no variant matches"),
        (lambda: plot.trend(up_to(3), where={"players": []}), "no variant matches"),
        (lambda: plot.seat_heatmap(up_to(3).compare("match"), where={"seats": 2}), "an option in"),
        (lambda: plot.seat_heatmap(up_to(3).compare("match"), limit=5), "0.05 for 5 points"),
        (lambda: plot.seat_heatmap(up_to(3), where={"match": "rank"}, limit=0), "limit must be"),
        (
            lambda: plot.seat_heatmap(up_to(3).compare("match").query("measure == 'mean_length'")),
            "draw it with forest",
        ),
        (lambda: plot.heatmap(up_to(3), "gap", "players", "match", limits=(0, 20)), "units of"),
        (lambda: plot.heatmap(up_to(3), "gap", "players", "match", limits=(1, 0)), "low end first"),
        (lambda: plot.heatmap(up_to(3), "gap", "players", "match", limits=0.2), "a low and a high"),
        (lambda: plot.heatmap(up_to(3), "verdict", "players", "match", limits=(0, 1)), "no limits"),
        (lambda: plot.seat_panels(up_to(3), relative="yes"), "relative must be"),
        (lambda: plot.words(run(TWO)), "one of these charts"),
        (lambda: plot.length(om.observed(TWO, [0, 1])), "lengths"),
        (lambda: plot.odds(om.replay(GREEDY, 0, rng=1)), "only for Old Maid"),
        (lambda: plot.chain(om.markov_chain(THREE)), "at most 30"),
        (lambda: plot.evening({n: om.evening(run(TWO), n) for n in (2, 3)}), "equally many"),
        (lambda: plot.tournament(contest(GREEDY), "chips"), "by must be"),
        (lambda: plot.length(run(TWO), "survival"), "kind must be"),
    ],
)
def test_a_chart_that_would_mislead_is_refused(draw, message):
    with pytest.raises((ValueError, TypeError), match=message):
        draw()
    assert not plt.get_fignums()
