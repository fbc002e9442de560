"""Reports that are ready to publish."""

import re

import pytest

import oldmaid_sim as om

SMALL = om.OldMaid(players=2, deck=om.Deck.pairs(2))
POSITION = om.OldMaid(
    players=2,
    deck=om.Deck.from_cards(["<b>", "<b>", "```", "Patient", "Patient"]),
    hands=[["<b>", "```"], 1],
)


@pytest.mark.parametrize(
    ("game", "words"),
    [
        (POSITION, r"seat 0 holds &lt;b&gt; and \`\`\`"),
        (SMALL.replace(rules=[om.Forgetful(0.1), om.MostPairsWins()]), "the most pairs wins"),
    ],
)
def test_a_report_describes_the_game_and_reproduces_it(game, words):
    text = om.report(game, "first", games=200).read_text(encoding="utf-8")
    prose, _, code = re.fullmatch(r"(.*?)\n(```+)python\n(.*)\n\2\n", text, re.DOTALL).groups()
    assert words in prose
    assert "<b>" not in prose
    exec(code, {})
    assert om.load("report/result.json") == om.load("first/result.json")
