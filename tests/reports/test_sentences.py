"""Each kind of sentence in a report, against a known answer. No chart is drawn."""

import html
import re
from dataclasses import replace
from unittest.mock import MagicMock

import numpy as np
import pandas as pd
import pytest
from support import covers_about_95_percent, result_with, solved

import oldmaid_sim as om
from oldmaid_sim.analysis import fairest
from oldmaid_sim.core.tally import Tally
from oldmaid_sim.reports import of_game, of_sweep
from oldmaid_sim.reports.page import Page
from oldmaid_sim.results.findings import Findings, duration

# The dealer loses 2 games in 5, and a game takes 2 draws on average. Reverse order is fair.
SMALL = om.OldMaid(players=2, deck=om.Deck.pairs(2))
THREE = om.OldMaid(players=3)  # The seats lose 20.4%, 39.4% and 40.2%, in 18.0 draws.
SHIPS = om.MyShipSails(players=4, max_passes=40)


@pytest.fixture
def text_of(monkeypatch):
    monkeypatch.setattr(of_game, "plot", MagicMock())
    monkeypatch.setattr(of_sweep, "plot", MagicMock())
    monkeypatch.setattr(Page, "chart", lambda page, _, ax, *words, **__: page.paragraph(*words[:2]))

    def text_of(subject, **options):
        page = om.report(subject, "out", overwrite=True, **options).with_suffix(".html")
        return html.unescape(page.read_text(encoding="utf-8"))

    return text_of


def findings(result, names=None):
    return Findings(result.game, result._frequencies, names)


def says(text, *sentences):
    for sentence in sentences:
        assert sentence in text


def counted(game, seats, lengths=None, unfinished=0):
    """A simulated result with these counts."""
    lengths = lengths or {1: sum(seats)}
    length = np.bincount(list(lengths), list(lengths.values())).astype(int)
    counts = {count.name: np.array(0) for count in game._traits.counts if count.kind == "flag"}
    tally = Tally(sum(seats) + unfinished, np.array(seats), length, counts)
    return om.Result(game, 1, "numpy", 1, tally)


@pytest.mark.parametrize(
    ("result", "names", "sentence"),
    [
        (
            result_with([300, 600, 100]),
            None,
            "Seat 1 loses most (60% of games), and seat 2 loses least (10.0% of games).",
        ),
        (
            counted(SHIPS, [250, 450, 50, 250]),
            None,
            "Seat 1 wins most (45% of games), and seat 2 wins least (5.0% of games).",
        ),
        (
            counted(SHIPS, [50, 370, 380, 200]),
            ["al", "Bo", "Cy", "Di"],
            "Bo or Cy wins most (37% to 38% of games each), and al wins least (5.0% of games).",
        ),
        (
            result_with([500, 100, 100, 100, 100, 100]),
            None,
            "The dealer loses most (50% of games), and one of 5 seats loses least "
            "(10.0% of games each).",
        ),
        (
            result_with([35, 30, 35]),
            None,
            "No seat clearly loses more than another: their shares of the 100 games are "
            "30% to 35%.",
        ),
        (
            counted(SHIPS, [0, 0, 0, 0], unfinished=9),
            None,
            "The games say nothing about which seat wins most.",
        ),
    ],
)
def test_who_loses_or_wins(result, names, sentence):
    assert findings(result, names).who() == sentence


def test_exactly_equal_seats():
    result = solved(SMALL.replace(order="reverse"))
    assert findings(result).who() == "Every seat in play loses 50.0% of games."
    assert findings(result).how_fair().endswith("the seats in play have exactly equal chances.")


@pytest.mark.parametrize(
    ("losses", "verdict", "gap"),
    [
        # The margins are 1.96 * sqrt((1 - gap**2) / games): 6.1, 0.2 and 1.0 points.
        ([400, 600], "The game is unfair", "20 percentage points apart (95% interval 14 to 26)"),
        ([500_000, 500_000], "The game is fair to within 1 point", "at most 0.2 percentage"),
        ([20_100, 19_900], "The game is nearly fair", "at most 1.5 "),
        ([508_500, 491_500], "The game is nearly fair", "1.7 percentage"),
        ([5400, 4600], "The game is a little uneven", "8.0 percentage"),
        ([2000, 4000, 4000], "The game is very unfair", "20.0 percentage"),
        ([38, 62], "The game is uneven, and more games would show by how much", "24 percentage"),
        ([45, 55], "Fairness is undecided without more games", "at most 3"),
    ],
)
def test_how_fair(losses, verdict, gap):
    said = findings(result_with(losses)).how_fair()
    assert said.startswith(f"{verdict}: the worst and best seats are {gap}")


def test_unfinished_games():
    result = counted(SHIPS, [600, 80, 80, 40], {10: 400, 30: 400}, unfinished=200)
    assert findings(result).how_many_unfinished() == (
        "Of the 1,000 games, 200 (20%) had not finished after 40 passes, and were stopped."
    )
    assert findings(result).how_long(6) == (
        "A game that finishes takes 20.0 passes on average, which is about two minutes if a pass "
        "takes 6 seconds."
    )
    assert "in the games that finish are 70 percentage points" in findings(result).how_fair()
    assert "A higher max_passes" in findings(counted(SHIPS, [0, 0, 0, 0], unfinished=9)).how_fair()
    assert findings(counted(SHIPS, [1, 1, 1, 1])).how_many_unfinished() == ""


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        (3, "15 seconds"),
        (12, "a minute"),
        (17, "a minute and a half"),
        (30, "two and a half minutes"),
        (58, "five minutes"),
        (300, "25 minutes"),
        (2160, "three hours"),
    ],
)
def test_durations(steps, words):
    assert duration(steps, 5) == words


def odd_card_rows(games):
    """Records from the number of games for each (seat with the odd card, loser)."""
    holder, loser = np.repeat(list(games), list(games.values()), axis=0).T
    return pd.DataFrame({"loser": loser, "holds_odd_0": holder == 0, "holds_odd_1": holder == 1})


@pytest.mark.parametrize(
    ("games", "sentence"),
    [
        (
            # The margin is 1.96 * sqrt(0.9 * 0.1 / 1000 + 0.6 * 0.4 / 1000), or 3.6 points.
            {(0, 0): 900, (0, 1): 100, (1, 0): 400, (1, 1): 600},
            "The average seat loses 75% of the games that it starts with one, and 25% of the "
            "others, a difference of 50 points (95% interval 46 to 54).",
        ),
        (
            {(0, 0): 100, (0, 1): 900, (1, 0): 600, (1, 1): 400},
            "The average seat loses 25% of the games that it starts with one, and 75% of the "
            "others, a difference of -50 points (95% interval -54 to -46).",
        ),
    ],
)
def test_the_odd_card(games, sentence):
    assert of_game.how_odd_card_matters(*of_game.odd_card_effect(odd_card_rows(games))) == sentence


@pytest.mark.parametrize(
    "games",
    [
        # Seat 0 holds the card more often and loses more often, but not because of it.
        {(0, 0): 1440, (0, 1): 360, (1, 0): 160, (1, 1): 40},
        {(0, 0): 5, (0, 1): 5},
    ],
)
def test_an_odd_card_with_no_clear_effect_gets_no_section(games):
    page = Page("Title")
    of_game._odd_card(page, solved(SMALL), None, odd_card_rows(games))
    assert page.files()["report.md"] == b"# Title\n"


def test_the_odd_cards_interval_covers_the_truth():
    # A margin that takes the two seats as independent covers 83% of the time.
    kinds = [(0, 0), (0, 1), (1, 0), (1, 1)]
    samples = np.random.default_rng(1).multinomial(400, [0.35, 0.15, 0.2, 0.3], 500)
    effects = (
        of_game.odd_card_effect(odd_card_rows(dict(zip(kinds, each, strict=True))))
        for each in samples
    )
    assert covers_about_95_percent([low <= 0.7 - 0.4 <= high for _, (_, low, high) in effects])


def test_the_sentences_of_a_simulated_game(text_of):
    text = text_of(SMALL, games=20_000, rng=1, engine="numpy")
    first = om.replay(SMALL, 0, rng=1)
    says(
        text,
        "Seat 0 deals, and numbers rise clockwise. Source: 20,000 games, seed 1.",
        "To make it fairer, ",
        "the share of games that a seat loses. A fair share is 1 in 2. The diamonds mark the exact",
        "The exact mean is 2.0 draws.",
        "This uses the first 20,000 games.",
        f"and {['the dealer', 'seat 1'][first.loser]} loses after {first.length} draw",
    )
    # With the odd card the dealer loses 2/3 of the games and seat 1 loses 7/9: 72.2% on average.
    for pattern, truth in {
        r"best seats from ([\d.]+) points to (?:at most )?([\d.]+\d)": [20, 0],
        r"loses ([\d.]+)% of the games that it starts with one, and ([\d.]+)%": [72.2, 27.8],
    }.items():
        found = [float(number) for number in re.search(pattern, text).groups()]
        assert found == pytest.approx(truth, abs=2.8)  # four standard errors of a gap


def test_the_sentences_of_an_exact_result(text_of, monkeypatch):
    monkeypatch.setattr(fairest, "_MOST_GAMES", 2000)
    says(
        text_of(solved(THREE), rng=1, seconds_per_draw=6),
        "With 3 players, Old Maid is very unfair: the worst and best seats are 19.8 percentage "
        "points apart. The dealer loses about 1 game in 5, and the others about 2 games in 5 each.",
        "To make it fairer, keep all four queens and add a joker. That cuts the gap between the "
        "worst and best seats from 19.8 points to ",
        "picked from 37 small changes, so its gap was measured again on 10,000 new games",
        "These chances are exact.",
        "At least half of the games are over within 17 draws.",
        "At least 90% of the games are over within 25 draws, or about two and a half minutes. "
        "That assumes 6 seconds",
        # With the deal passing, each chair has three of each seat and then its own seat again.
        "loses 2.0 to 4.0 of 10 rounds if one person always deals, and 3.2 to 3.4 if the deal",
    )


def test_the_sentences_of_a_game_with_a_winner(text_of):
    first = om.replay(SHIPS, 0, rng=1)
    names = ["Al", "Bo", "Cy", "Di"]
    winner = "it is stopped" if first.winner is None else f"{names[first.winner]} wins"
    result = counted(SHIPS, [600, 80, 80, 40], {10: 550, 30: 250}, unfinished=200)
    says(
        text_of(result, names=names, minutes=10),
        "At that pace, at least 80% of games are over within 10 minutes.",
        "Al wins most (60% of games)",
        "In that order, the players are Al, Bo, Cy and Di.",
        "the share of games that a seat wins. A fair share is 1 in 4 of finished games.",
        "At least half of the games are over within 10 passes.",
        "Fewer than 90% of the games finish.",
        f"and {winner} after {first.length} pass",
    )


def test_a_counters_least_and_greatest_means(text_of):
    class Paid(om.HouseRule, counters=["pay"]):
        def after_deal(self, table):
            table.add_to("pay", 0, 5)
            table.add_to("pay", 1, 2)

    om.simulate(SMALL.replace(rules=Paid()), 50, rng=1, engine="reference").save("paid.json")
    text = text_of(om.load("paid.json"))
    assert re.search(r"The seats' mean pay in a game: 2[.0]*( \[.*\])? to 5[.0]*( \[.*\])?\.", text)


def test_the_sentences_of_real_games(text_of):
    seen = om.observed(SMALL, {0: 700, 1: 300}, lengths={1: 600, 6: 400})
    says(
        text_of(seen),
        "1,000 real games of",
        "The dealer loses most (70% of games), and seat 1 loses least (30% of games).",
        "The games do not fit the theory of who loses",
        "They show that the game is unfair (p",
        "which is about 15 seconds",
        "lengths differ from the theory",
    )


def test_what_a_report_assumes_about_real_games(text_of):
    seen = om.observed(SMALL, ["Al", "", "Bo", ""], names=["Al", "Bo"], dealers="same")
    assert "Left out: 2 blank rows or unrecorded games." in text_of(seen)
    assert "Assumed" not in text_of(seen)
    # A saved result may have names without saying who dealt.
    unsaid = replace(seen._frequencies, dealer_known=False)
    assert "Assumed: Al dealt" in text_of(om.Result(SMALL, None, "observed", None, unsaid))
