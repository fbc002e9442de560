"""The report of one game: its remedy, its heading and time limit, and what it leaves out."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import result_with, solved

import oldmaid_sim as om
from oldmaid_sim.analysis.fairest import _small_changes
from oldmaid_sim.reports.page import Page
from oldmaid_sim.results.findings import Findings, chance_in_words

FAIR = om.OldMaid(players=2, deck=om.Deck.pairs(2), order="reverse")


@pytest.fixture(autouse=True)
def no_images(monkeypatch):
    monkeypatch.setattr("oldmaid_sim.reports.page.rendered", lambda _, kinds: [b""] * len(kinds))


def test_a_chance_in_words_is_within_a_point():
    for chance in np.linspace(0.001, 0.999, 999):
        count, *_, games = chance_in_words(chance).replace(",", "").split()
        assert 0 < int(count) < int(games)
        assert int(count) / int(games) == pytest.approx(chance, abs=0.0100001)


@pytest.mark.parametrize(
    ("losses", "start"),
    [
        ([20_400, 39_400, 40_200], "The dealer loses about 1 game in 5, and the others about 2 "),
        ([33_000, 33_500, 33_500], "Every player loses about 1 game in 3."),
        ([20, 40, 40], "Seat 1 or seat 2 loses most (40% of games each)"),
    ],
)
def test_round_numbers_need_enough_games(losses, start):
    result = result_with(losses)
    assert Findings(result.game, result._frequencies).who_in_round_numbers().startswith(start)


@pytest.mark.parametrize(
    ("game", "instructions"),
    [
        (
            om.OldMaid(3, first=-1),
            {"keep all four queens and add a joker", "give the first turn to the dealer"},
        ),
        (om.preset("scabby-queen"), {"use the whole pack with one joker as the only odd card"}),
        (om.preset("black-peter"), {"take 1 pair out of the deck", "take 2 pairs out of the deck"}),
        (om.OldMaid(5), {"deal the first card to the player 2 places to the dealer's right"}),
        (om.preset("jiji-baba"), {"give the first turn to the player on the dealer's left"}),
    ],
)
def test_each_change_is_another_game_and_has_its_own_instruction(game, instructions):
    ways = _small_changes(game)
    said = [
        tuple(game._option_phrases.instruction(game, way, name) for name in names)
        for way, names in ways.items()
    ]
    assert len(set(said)) == len({repr(way._rules()) for way in ways}) == len(ways)
    assert instructions <= {each[0] for each in said if each}


def test_a_title_stays_text_and_a_fair_game_has_no_chart_of_seats():
    title = "<b>Al</b> & *Bo* [x](y)"
    text = om.report(solved(FAIR), "out", title=title, minutes=0.25, rng=1).read_text(
        encoding="utf-8"
    )
    assert text.startswith(r"# &lt;b&gt;Al&lt;/b&gt; &amp; \*Bo\* \[x\](y)")
    assert "<b>Al" not in Path("out/report.html").read_text(encoding="utf-8")
    share = solved(FAIR).length_distribution()["cumulative"][3]
    assert f"{share:.1%} of games are over within 0.25 minutes." in text
    assert f"title={title!r}, minutes=0.25)" in text
    assert {path.stem for path in Path("out").glob("*.svg")} == {"length", "still_playing"}


@pytest.mark.parametrize(
    "wrong",
    [
        {"focus": "match"},
        {"title": 3},
        {"title": " "},
        {"minutes": 0},
        {"seconds_per_draw": {"Maid": 4}},
    ],
)
def test_what_one_game_cannot_use_is_refused_before_the_run(wrong):
    with pytest.raises((TypeError, ValueError), match=next(iter(wrong))):
        om.report(FAIR, "out", games=1e12, **wrong)
    assert not Path("out").exists()


def test_a_phone_gets_a_table_in_place_of_a_wide_chart():
    page, table = Page("Title"), pd.DataFrame({"game": ["<i>"], "gap": ["2.5"]})
    page.chart("wide", None, "Gaps", "A sentence.", table, on_phone=table)
    narrow = page.files()["report.html"].decode().partition('class="narrow"')[2]
    assert ">&lt;i&gt;</td>" in narrow
    assert ">2.5</td>" in narrow
