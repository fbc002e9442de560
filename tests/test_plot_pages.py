"""Charts as guests: in the writer's style, figure and language."""

import os
import re
from functools import partial
from pathlib import Path

import matplotlib as mpl
import matplotlib.pyplot as plt
import pytest
from gallery import AWKWARD, BIG, EVERY_CHART, FOUR, LONG, THREE, TWELVE, TWO, grid, run, ship
from matplotlib.backends.backend_pgf import FigureCanvasPgf, RendererPgf
from matplotlib.figure import Figure
from matplotlib.text import Text
from pages import STYLES, drawn_texts, faults, figure_of, shared_grid, words_on

import oldmaid_sim as om
from oldmaid_sim import plot
from oldmaid_sim.core.game import option_names
from oldmaid_sim.core.phrases import option_in_words, title_in_words

pytestmark = pytest.mark.filterwarnings(
    "error::UserWarning",
    "error::RuntimeWarning",
    "ignore::DeprecationWarning",  # between an old matplotlib and a new pyparsing, it is both
)

ONE_AXES = [name for name in EVERY_CHART if name != "seat_panels"]


def cases():
    """Each chart meets one style and layout, in turn; with EVERY_PAGE=1, all."""
    styles = list(STYLES)
    for turn, name in enumerate(EVERY_CHART):
        for s, style in enumerate(styles):
            for n, layout in enumerate([2, 12, "grid"]):
                if layout != "grid" or name in ONE_AXES:
                    usual = s == turn % len(styles) and n == (1, 2, 1, 0, 2)[turn % 5]
                    usual |= (name, style, layout) == ("evening", "serif", "grid")  # the tightest
                    if usual or os.environ.get("EVERY_PAGE"):
                        yield name, style, layout


@pytest.mark.parametrize(("name", "style", "layout"), list(cases()))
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
def test_an_awkward_chart_can_be_read(name):
    ax = AWKWARD[name]()
    assert faults(ax.figure) == []
    assert ax.get_title("left")
    assert ax.get_xlabel() or ax.get_ylabel()


def test_the_check_notices_each_fault():
    ax = plot.loss_by_seat(run(FOUR))
    ax.text(1.5, 0.3, "one", in_layout=False)
    ax.text(1.5, 0.3, "two", in_layout=False)
    ax.text(2, 0.1, "navy on blue", color="navy", ha="center", size=6)
    ax.figure.text(0.99, 0.5, "outside")
    assert sorted(kind for kind, *_ in faults(ax.figure)) == ["cut off", "faint", "overlap"]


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
        assert ax.get_title("left") == "Who loses: Old Maid, 3 players"
        ax.set_title(mine)
        ax.figure.draw_without_rendering()
    assert "".join(ax.get_title(place) for place in ("left", "center", "right")) == mine


def test_the_writers_words_stay_as_the_writer_set_them():
    _, ax = plt.subplots(layout="constrained")
    ax.set(title="Before", ylabel="Mine")
    plot.loss_by_seat(run(THREE), ax=ax)
    ax.set_xlabel("$x^2$", fontsize=15)
    ax.set_xticks([0, 2], ["a", "b"])
    shown = words_on(ax.figure)
    assert {"Before", "Mine", "$x^2$", "a", "b"} <= set(shown)
    assert not [text for text in shown if "Who loses" in text]
    assert (ax.xaxis.label.get_parse_math(), ax.xaxis.label.get_fontsize()) == (True, 15)


def test_the_font_and_its_size_are_the_writers():
    with plt.style.context(STYLES["serif"]):
        ax = plot.loss_by_seat(run(THREE))
        ax.set_xlabel("Mine")
    texts = drawn_texts(ax.figure)
    assert {tuple(text.get_fontfamily()) for text in texts} == {("serif",)}
    assert min(text.get_fontsize() for text in texts) >= 0.8 * 18
    assert ax.yaxis.label.get_fontsize() == ax.get_xticklabels()[0].get_fontsize() == 18


def test_latex_gets_no_bare_percent_sign():
    with mpl.rc_context({"text.usetex": True}):
        ax = plot.loss_by_seat({"R&D_1": run(THREE), "♠": run(TWO)}, title="50% #1")
        ax.get_yticklabels()
    texts = {text.get_text(): text.get_usetex() for text in ax.figure.findobj(Text)}
    assert (texts[r"50\% \#1"], texts[r"20\%"], texts["R&D_1"]) == (True, True, False)
    assert not [
        text for text, usetex in texts.items() if usetex and re.search(r"(?<!\\)[%&_]", text)
    ]


def test_labels_stay_text():
    labels = [r"$\broken{$", "_hidden", LONG]
    results = dict(zip(labels, map(run, (TWO, THREE, FOUR)), strict=True))
    for ax in (plot.length(results), plot.loss_by_seat(run(THREE), names=labels)):
        ax.figure.canvas.draw()
        assert set(labels) <= set(words_on(ax.figure))
        assert not [t for t in drawn_texts(ax.figure) if "$" in t.get_text() and t.get_parse_math()]


@pytest.mark.parametrize("name", EVERY_CHART)
def test_every_word_can_be_replaced_or_left_out(name):
    def words_of(chart):
        figure = figure_of(chart)
        for ax in figure.axes:
            ax.get_xticklabels(), ax.get_yticklabels()
        texts = [text.get_text() for text in figure.findobj(Text) if text.get_visible()]
        return {word for text in texts for word in re.findall(r"[^\W\d]+", text)}

    draw = EVERY_CHART[name](3)
    english = words_of(draw())
    assert words_of(draw(title="Titel", caption="Quelle", words=dict.fromkeys(english, "ж"))) == {
        "ж",
        "Titel",
        "Quelle",
    }
    bare = draw(title=False, caption=False, legend=False)
    figure = figure_of(bare)
    assert words_of(bare).isdisjoint({"Maid", "Ship", "seed", "interval", "fair"})
    assert not figure.legends
    assert not [ax for ax in figure.axes if ax.get_legend() or ax.get_label() == "<colorbar>"]


def test_legend_renames_whole_labels_phrases_and_swept_values():
    legend = {"fair": "gerecht", "95% interval": "KI", "nobody (unfinished)": "niemand"}
    ax = plot.win_by_seat(run(ship(2)), legend=legend, names=list("ABCD"), words={".": ","})
    shown = words_on(ax.figure)
    assert {"gerecht: 1/4 of finished games", "KI", "niemand", "A"} <= set(shown)
    assert [text for text in shown if re.fullmatch(r"\d+,\d%", text)]
    assert "seat 0 greedy, the rest stubborn" in " ".join(ax.get_title("left").split())
    trend = partial(
        plot.trend, grid(TWO, {"first": [0, 1], "match": ["rank", "colour"]}), x="first"
    )
    assert {"Rang", "Farbe"} <= set(
        words_on(trend(legend={"rank": "Rang", "colour pairs": "Farbe"}).figure)
    )


@pytest.mark.parametrize(
    ("game", "words"),
    [
        (om.OldMaid(deal_from=0), "Old Maid, 4 players, first card to the dealer"),
        (om.preset("black-peter", first=2), "Black Peter, 4 players, seat 2 starts"),
        (
            om.OldMaid(3, bluff=[2, 1, 1]),
            "Old Maid, 3 players, bluffing: seat 0 at 2, the rest at 1",
        ),
        (
            om.OldMaid(hands=["QS ? ? ? ?", 3, 5, 2], discarded="2S 2H"),
            "Old Maid, 4 players, hands of Q♠ + 4, 3, 5 and 2, 2♥ 2♠ discarded",
        ),
        (
            om.OldMaid(rules=[om.TakeFromAnyone("largest"), om.Peek([0, 2])]),
            "Old Maid, 4 players, taking from the largest hand and the dealer and seat 2 peeking",
        ),
        (om.OldMaid(deal_by=3), "Old Maid, 4 players, dealt 3 at a time"),
        (om.Ochse(["patient"] * 4), "Ochse, leg dich! 4 players, all patient"),
        (
            om.MyShipSails(5, ["greedy", "random", "random", "greedy", "random"], "highest"),
            "My Ship Sails, 5 players, seats 0 and 3 greedy, the rest random, "
            "ties to the highest card",
        ),
    ],
)
def test_titles_are_words(game, words):
    assert title_in_words(game) == words


@pytest.mark.parametrize(
    "game",
    [
        FOUR,
        BIG,
        om.Ochse(),
        ship(3),
        om.OldMaid(rules=[om.Forgetful(0.2), om.TakeNewest(-1), om.RandomOpener()]),
    ],
    ids=repr,
)
def test_no_option_is_worded_as_code(game):
    for option in option_names(game):
        assert re.fullmatch(r"[^=_/\[\]]+", option_in_words(game, option))


def test_a_label_that_the_legend_lacks_is_pointed_out():
    with pytest.warns(UserWarning, match="renames 'fair share'.* has 'fair: 1/3', '95% interval'"):
        plot.loss_by_seat(run(THREE), legend={"fair share": "gerecht"})
    plot.seat_panels(grid(TWO, {"players": [2, 3]}), legend={"fair share": "a", "2 players": "b"})


def test_lengths_are_captioned_with_the_games_that_have_one():
    seen = om.observed(THREE, [0, 1, 2, 1], lengths=[10, 12, None, None])
    assert "2 with a length, of 4 observed games" in words_on(plot.length(seen).figure)


def test_the_pgf_back_end_gets_escaped_text(monkeypatch):
    def measure(renderer, text, font, ismath):
        """Stand in for LaTeX, which stops at a bare special character."""
        assert not re.search(r"(?<!\\)[&#_]", text)
        return 0.5 * len(text) * font.get_size(), font.get_size(), 0

    monkeypatch.setattr(RendererPgf, "get_text_width_height_descent", measure)
    figure = Figure(layout="constrained")
    FigureCanvasPgf(figure)
    ax = figure.subplots()
    plot.loss_by_seat({"R&D": run(TWO)}, names=["A&B", "#2"], title="Q&A", ax=ax)
    figure.savefig("chart.pgf")
    written = Path("chart.pgf").read_text(encoding="utf-8")
    assert all(text in written for text in (r"A\&B", r"\#2", r"R\&D", r"Q\&A"))

    ax = plot.loss_by_seat(run(TWO), names=["A&B", "C"])
    ax.figure.savefig("later.pgf")
    assert r"A\&B" in Path("later.pgf").read_text(encoding="utf-8")
    assert "A&B" in words_on(ax.figure)
