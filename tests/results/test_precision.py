"""Decimals, plain headings, translation and display in a notebook."""

import pickle
import re

import numpy as np
import pytest
from support import result_with

import oldmaid_sim as om
from oldmaid_sim.results.formatting import decimals_for, format_interval
from oldmaid_sim.results.statistics import wilson

GAME = om.OldMaid(players=3)


@pytest.fixture(scope="module")
def runs():
    grid = {"players": [2, 3], "match": ["rank", "colour"]}
    return om.sweep(om.OldMaid(), grid, games=5000, rng=1, engine="numpy")


@pytest.mark.parametrize(
    ("count", "games", "text"),
    [
        (21, 58, "36% [25%, 49%]"),
        (2_416_000, 10**7, "24.16% [24.13%, 24.19%]"),
        (1, 58, "2% [<1%, 9%]"),
        (58, 58, "100% [94%, 100%]"),
    ],
)
def test_a_summary_and_a_table_show_the_same_decimals(count, games, text):
    seen = om.observed(GAME, {0: count, 1: games - count})
    assert format_interval(*map(float, wilson(count, games, 0.95))) == text
    assert text in str(result_with([count, games - count]))
    assert text in om.format_table(seen.loss_by_seat())


def test_every_half_width_in_a_column_shows_one_or_two_digits():
    for widths in 10 ** np.random.default_rng(1).uniform(-7, 2, (200, 6)):
        shown = widths * 10.0 ** np.array(decimals_for(widths))
        assert ((shown >= 1) & (shown < 100)).all()
    assert decimals_for([1.2, 1.9, 2.4]) == [1, 1, 1]
    assert decimals_for([0, float("nan"), 5], exact=2) == [2, 2, 0]


def test_a_narrow_interval_among_wide_ones_is_still_visible(runs):
    table = runs.summary()[["mean_length", "length_low", "length_high"]]
    table.loc[0] = [6.8512, 6.8499, 6.8526]
    assert "6.851 [6.850, 6.853]" in om.format_table(table)


def test_a_reader_never_sees_the_librarys_abbreviations(runs):
    tables = [runs.summary(), runs.compare("match"), runs.compare("players"), runs.seats()]
    text = str(runs) + "".join(map(om.format_table, [*tables, next(iter(runs)).length()]))
    assert not re.search(r"_|holm|a cell|p9\d|\bstd\b| vs ", text)
    assert "ratio of mean lengths" in text


def test_words_replace_headings_labels_and_separators(runs):
    words = {"Players": "Spieler", "mean_length": "Dauer", "colour": "Farbe", ".": ",", ",": "."}
    table = runs.summary()[
        ["players", "match", "games", "mean_length", "length_low", "length_high"]
    ]
    heading, _, _, row, *_ = om.format_table(table, words=words).splitlines()
    assert heading.split()[1::2] == ["Spieler", "match", "games", "Dauer"]
    assert re.fullmatch(r"\| +2 \| Farbe \| 5\.000 \| 1\d,\d+ \[1\d,\d+; 1\d,\d+\] \|", row)
    with pytest.raises(TypeError, match="words must map"):
        om.format_table(table, words=["Spieler"])


@pytest.mark.parametrize("style", ["markdown", "html"])
def test_translations_stay_text(runs, style):
    words = dict.fromkeys(["points", "seat", "colour"], "<b>[a](b)")
    text = om.format_table(runs.compare("match"), style, words=words)
    assert "<b>" not in text
    assert style == "html" or "[a](b)" not in text


def test_a_swept_field_of_a_rule_is_never_rounded():
    game = om.OldMaid(2, rules=om.Forgetful(0.5))
    runs = om.sweep(game, {"rules.chance": [1 / 3, 0.5]}, games=2, rng=1, engine="reference")
    assert repr(1 / 3) in om.format_table(runs.summary())


def test_what_a_notebook_displays(runs):
    markdown, page = (om.format_table(runs.seats(), style) for style in ("markdown", "html"))
    assert (markdown._repr_markdown_(), page._repr_html_()) == (markdown, page)
    assert pickle.loads(pickle.dumps(markdown)) == markdown
    assert re.search(r"<td>6\.\d+ \[6\.\d+, 6\.\d+\]</td>", runs._repr_html_())
    game = om.OldMaid(2, om.Deck.from_cards(["<b>", "<b>", "a"]), hands=[["<b>", "a"], 1])
    assert "seat 0 holds &lt;b&gt; and a" in game._repr_html_()
    assert "<b>" not in game._repr_html_()
