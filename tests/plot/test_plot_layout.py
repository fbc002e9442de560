"""Charts fit into the user's own figure, and leave the user's settings alone."""

import matplotlib as mpl
import matplotlib.pyplot as plt
import pytest
from chart_checks import NO_WARNINGS, STYLES, drawn_texts, faults, figure_of, words_on
from chart_examples import EVERY_CHART, ONE_AXES, THREE, TWELVE, TWO, run

from oldmaid_sim import plot

pytestmark = NO_WARNINGS


@pytest.mark.parametrize("games", [(THREE, TWELVE), (TWELVE, THREE)])
def test_a_plain_figure_with_shared_axes_hides_nothing(games):
    figure, axes = plt.subplots(1, 2, sharex=True, sharey=True)
    for ax, game in zip(axes, games, strict=True):
        assert plot.loss_by_seat(run(game), ax=ax) is ax
    assert faults(figure) == []
    assert (plt.get_fignums(), figure.get_layout_engine()) == ([figure.number], None)
    for ax in axes:
        assert all(
            ax.viewLim.count_contains(b.get_bbox().padded(-1e-9).corners()) == 4 for b in ax.patches
        )
    assert [ax.get_ylabel() for ax in axes] == ["Games lost", ""]


@pytest.mark.parametrize("name", ONE_AXES)
@pytest.mark.slow
def test_no_chart_narrows_the_limits_that_it_shares(name):
    _, (first, second) = plt.subplots(1, 2, sharex=True, sharey=True, layout="constrained")
    EVERY_CHART[name](5)(ax=first)
    before = first.viewLim.frozen()
    EVERY_CHART[name](2)(ax=second)
    assert (first.viewLim.min <= before.min).all()
    assert (first.viewLim.max >= before.max).all()


@pytest.mark.parametrize(
    "names", [("loss_by_seat", "convergence"), ("convergence", "loss_by_seat")]
)
def test_a_logarithmic_scale_hides_no_neighbour(names):
    figure, axes = plt.subplots(2, sharex=True, layout="constrained")
    for name, ax in zip(names, axes, strict=True):
        EVERY_CHART[name](2)(ax=ax)
    assert faults(figure) == []
    assert axes[0].get_xlim()[0] < -0.35
    assert EVERY_CHART["convergence"](2)().get_xscale() == "log"


def test_fixed_limits_widen_for_data_and_margins_that_were_set_stay():
    figure, (mine, guest) = plt.subplots(1, 2, sharey=True, gridspec_kw={"left": 0.01})
    figure.subplots_adjust(bottom=0.02)
    mine.set_ylim(-1, 0.1)
    plot.loss_by_seat(run(THREE), ax=guest)
    assert mine.get_ylim()[0] == -1
    assert mine.get_ylim()[1] > 0.4
    assert figure.subplotpars.bottom == 0.02


def test_panels_made_by_hand_say_each_label_once_a_row_or_column():
    figure, axes = plt.subplots(2, 2, sharey=True, layout="constrained")
    for ax in axes.flat:
        plot.loss_by_seat(run(TWO), ax=ax, legend=False)
    assert faults(figure) == []
    assert [bool(ax.get_xlabel()) for ax in axes.flat] == [False, False, True, True]
    assert [bool(ax.get_ylabel()) for ax in axes.flat] == [True, False, True, False]
    assert axes[0, 0].get_legend_handles_labels()[1] == ["fair: 1/2", "95% interval"]


def test_charts_that_share_an_axis_keep_their_own_labels():
    _, axes = plt.subplots(2, sharex=True, layout="constrained")
    plot.loss_by_seat(run(TWO), ax=axes[0], names=["Ann", "Bo"])
    plot.loss_by_seat(run(THREE), ax=axes[1], names=["Cy", "Di", "Ed"])
    shown = [[label.get_text() for label in ax.get_xticklabels()] for ax in axes]
    assert shown == [["Ann", "Bo"], ["Cy", "Di", "Ed"]]


@pytest.mark.parametrize("usual", ["center", "left", "right"])
@pytest.mark.parametrize("mine", ["Mine", ""])
def test_set_title_replaces_the_title(usual, mine):
    with mpl.rc_context({"axes.titlelocation": usual}):
        ax = plot.loss_by_seat(run(THREE))
        assert ax.get_title(usual) == "Who loses: Old Maid, 3 players"
        ax.set_title(mine)
        ax.figure.draw_without_rendering()
    assert "".join(ax.get_title(place) for place in ("left", "center", "right")) == mine


def test_a_title_on_the_left_replaces_a_centred_one():
    ax = plot.loss_by_seat(run(THREE))
    ax.figure.draw_without_rendering()
    ax.set_title("Mine", loc="left")
    assert [text for text in words_on(ax.figure) if "Mine" in text or "Who" in text] == ["Mine"]


@pytest.mark.parametrize("side", ["left", "right"])
def test_panels_obey_the_title_location(side):
    with mpl.rc_context({"axes.titlelocation": side}):
        panels = EVERY_CHART["seat_panels"](3)()
    figure = panels[0].figure
    assert [ax.get_title(side) for ax in panels] == ["2 players", "3 players"]
    (title,) = (text for text in drawn_texts(figure) if "Who loses" in text.get_text())
    assert title.get_horizontalalignment() == side
    assert faults(figure) == []


@pytest.mark.parametrize("name", ["loss_by_seat", "seat_heatmap", "seat_panels"])
def test_text_is_fitted_again_when_the_figure_is_resized(name):
    figure = figure_of(EVERY_CHART[name](6)(legend=name != "seat_panels"))
    figure.draw_without_rendering()
    figure.set_size_inches(0.6 * figure.get_figwidth(), figure.get_figheight())
    assert faults(figure) == []


def test_an_axes_can_be_cleared_and_used_again():
    ax = plot.loss_by_seat(run(TWELVE))
    ax.clear()
    plot.length(run(TWO), ax=ax)
    assert faults(ax.figure) == []
    assert "dealer" not in plot.words(ax)


def test_the_users_words_stay_as_the_user_set_them():
    _, ax = plt.subplots(layout="constrained")
    ax.set(title="Before", ylabel="Mine")
    plot.loss_by_seat(run(THREE), ax=ax)
    ax.set_xlabel("$x^2$", fontsize=15)
    ax.set_xticks([0, 2], ["a", "b"])
    shown = words_on(ax.figure)
    assert {"Before", "Mine", "$x^2$", "a", "b"} <= set(shown)
    assert not [text for text in shown if "Who loses" in text]
    assert (ax.xaxis.label.get_parse_math(), ax.xaxis.label.get_fontsize()) == (True, 15)


def test_the_font_and_its_size_are_the_users():
    with plt.style.context(STYLES["serif"]):
        ax = plot.loss_by_seat(run(THREE))
        ax.set_xlabel("Mine")
    texts = drawn_texts(ax.figure)
    assert {tuple(text.get_fontfamily()) for text in texts} == {("serif",)}
    assert min(text.get_fontsize() for text in texts) >= 0.8 * 18
    assert ax.yaxis.label.get_fontsize() == ax.get_xticklabels()[0].get_fontsize() == 18
