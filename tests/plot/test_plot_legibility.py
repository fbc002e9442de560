"""Every word on a chart can be read, in any style and layout."""

import os

import matplotlib as mpl
import matplotlib.pyplot as plt
import pytest
from chart_checks import NO_WARNINGS, STYLES, faults, figure_of, shared_grid
from chart_examples import AWKWARD, EVERY_CHART, FOUR, LONG, ONE_AXES, run

import oldmaid_sim as om
from oldmaid_sim import plot

pytestmark = NO_WARNINGS


def cases():
    """Yield one style and layout for each chart, or every combination with EVERY_PAGE=1."""
    styles = list(STYLES)
    for turn, name in enumerate(EVERY_CHART):
        for s, style in enumerate(styles):
            for n, layout in enumerate([2, 12, "grid"]):
                if layout != "grid" or name in ONE_AXES:
                    usual = s == turn % len(styles) and n == (1, 2, 1, 0, 2)[turn % 5]
                    # This combination leaves the least room.
                    usual |= (name, style, layout) == ("evening", "serif", "grid")
                    if usual or os.environ.get("EVERY_PAGE"):
                        yield name, style, layout


@pytest.mark.parametrize(("name", "style", "layout"), list(cases()))
@pytest.mark.slow
def test_every_word_can_be_read(name, style, layout):
    chart = EVERY_CHART[name]
    with plt.style.context(STYLES[style]):
        settings = dict(mpl.rcParams)
        if layout == "grid":
            figure = shared_grid([chart(players) for players in (2, 12, 12, 2)])
        else:
            figure = figure_of(chart(layout)())
        assert faults(figure) == []
        assert dict(mpl.rcParams) == settings


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.slow
def test_an_awkward_chart_can_be_read(name):
    ax = AWKWARD[name]()
    assert faults(ax.figure) == []
    assert ax.get_title()
    assert ax.get_xlabel() or ax.get_ylabel()


def test_a_small_figure_thins_its_tick_labels():
    _, ax = plt.subplots(figsize=(3.5, 3.5), layout="constrained")
    plot.loss_by_seat({LONG: run(om.OldMaid(32), 200)}, ax=ax)
    assert faults(ax.figure) == []


def test_the_check_notices_each_fault():
    ax = plot.loss_by_seat(run(FOUR))
    ax.text(1.5, 0.3, "one", in_layout=False)
    ax.text(1.5, 0.3, "two", in_layout=False)
    ax.text(2, 0.1, "navy on blue", color="navy", ha="center", size=6)
    ax.figure.text(0.99, 0.5, "outside")
    assert sorted(kind for kind, *_ in faults(ax.figure)) == ["cut off", "faint", "overlap"]
