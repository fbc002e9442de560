"""The text on a chart is plain, is shown as typed, and can be replaced."""

import re
from functools import partial
from pathlib import Path

import matplotlib as mpl
import pytest
from chart_checks import (
    NO_WARNINGS,
    drawn_texts,
    figure_of,
    words_on,
)
from chart_examples import (
    BIG,
    EVERY_CHART,
    FOUR,
    LONG,
    THREE,
    TWO,
    grid,
    run,
    ship,
)
from matplotlib.backends.backend_pgf import FigureCanvasPgf, RendererPgf
from matplotlib.figure import Figure
from matplotlib.text import Text

import oldmaid_sim as om
from oldmaid_sim import plot
from oldmaid_sim.core.game import option_names
from oldmaid_sim.core.wording import option_in_words, title_in_words

pytestmark = NO_WARNINGS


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
@pytest.mark.slow
def test_every_word_can_be_replaced_or_left_out(name):
    def words_of(chart):
        figure = figure_of(chart)
        for ax in figure.axes:
            ax.get_xticklabels(), ax.get_yticklabels()
        texts = [text.get_text() for text in figure.findobj(Text) if text.get_visible()]
        return {word for text in texts for word in re.findall(r"[^\W\d]+", text)}

    draw = EVERY_CHART[name](3)
    phrases = plot.words(draw())
    assert not re.search(r"\bcell\b|holm|_", " ".join(phrases))
    translated = draw(title="Titel", caption="Quelle", words=dict.fromkeys(phrases, "ж"))
    assert words_of(translated) == {"ж", "Titel", "Quelle"}
    assert words_of(draw(words=dict.fromkeys(phrases, "ж"))) == {"ж"}
    bare = draw(title=False, caption=False, legend=False)
    figure = figure_of(bare)
    assert words_of(bare).isdisjoint({"Maid", "Ship", "seed", "interval", "fair"})
    assert not figure.legends
    assert not [ax for ax in figure.axes if ax.get_legend() or ax.get_label() == "<colorbar>"]


def test_words_lists_phrases_without_numbers_or_the_users_own_text():
    ax = plot.loss_by_seat(run(THREE), names=["Ann", "Bo", "Cy"], words={"fair": "gerecht"})
    assert set(plot.words(ax)) == {
        *("Who loses", "Old Maid", "players", "Games lost", "Seat, clockwise from the dealer"),
        *("dealer", "fair", "interval", "games", "seed"),
    }


def test_legend_renames_whole_labels_phrases_and_swept_values():
    legend = {"fair": "gerecht", "95% interval": "KI", "nobody (unfinished)": "niemand"}
    ax = plot.win_by_seat(run(ship(2)), legend=legend, names=list("ABCD"), words={".": ","})
    shown = words_on(ax.figure)
    assert {"gerecht: 1/4 of finished games", "KI", "niemand", "A"} <= set(shown)
    assert [text for text in shown if re.fullmatch(r"\d+,\d%", text)]
    assert "seat 0 greedy, the rest stubborn" in " ".join(ax.get_title().split())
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
        (
            om.OldMaid(2, hands=[2, 1], first=-1),
            "Old Maid, 2 players, seat 1 starts, hands of 2 and 1",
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
    with pytest.warns(UserWarning, match="renames 'fair share'.* has 'dealer', 'fair: 1/3'"):
        plot.loss_by_seat(run(THREE), legend={"fair share": "gerecht"})
    plot.seat_panels(grid(TWO, {"players": [2, 3]}), legend={"fair share": "a", "2 players": "b"})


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
