"""Tables on a terminal, the fairest rules, minutes and names."""

import json
import shlex
import sys
from pathlib import Path

import pytest

import oldmaid_sim as om
from oldmaid_sim.cli import main

SWEEP = "sweep --vary players=2-3 --exact"


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (SWEEP, "19.80 points"),
        (f"{SWEEP} --seats", "20.42%"),
        (f"{SWEEP} --minutes 2 --seconds-per-draw 5", "88.98%"),
        (f"{SWEEP} --vary match=rank,colour --compare match", "× 2.039"),
        ("compare --players 2 --exact --variant match=colour", "× 2.039"),
    ],
)
def test_a_terminal_gets_a_short_table_and_a_pipe_gets_csv(run, monkeypatch, command, words):
    piped = run(command)
    assert "\r\n" in piped
    assert words not in piped
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    shown = run(command)
    assert words in shown
    assert "_" not in shown
    assert max(map(len, shown.splitlines())) <= 100
    if command.startswith("compare"):
        assert run(f"{command} --out -") == piped


def test_fairest(run):
    best = om.fairest_rules(om.OldMaid(3, om.Deck.pairs(4)), exact=True)
    command = "fairest --players 3 --deck pairs:4 --exact"
    assert run(f"{command} --out ranks.csv") == f"{best}\n"
    assert len(Path("ranks.csv").read_text(encoding="utf-8").splitlines()) == 13
    data = json.loads(run(f"{command} --json"))
    assert [row["gap"] for row in data["ranking"]] == best.ranking["gap"].tolist()


def test_minutes_and_names(run):
    command = "exact --names 'Al, Bo,Cy' --minutes 2 --seconds-per-draw 5"
    text = run(command)
    assert "Cy loses most (40.2% of games), and Al loses least" in text
    assert "Ends within 2 minutes, at 5 seconds a draw: 88.975%." in text
    data = json.loads(run(f"{command} --json"))
    assert data["names"] == ["Al", "Bo", "Cy"]
    assert data["ends_within"]["estimate"] == pytest.approx(0.88975, abs=1e-5)
    assert "0 Al, Jr (deals first)" in run("evening --rounds 3 --names 'Al, Jr/Bo'")


def test_a_run_is_kept_when_its_games_stopped_before_the_minutes(capsys):
    words = "run ochse --max-passes 2 --games 99 --engine numpy --minutes 9 --seconds-per-draw 1"
    assert main(words.split()) == 0
    printed = capsys.readouterr()
    assert "99 games" in printed.out
    assert "ends_within is blank" in printed.err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run --names Al,Bo --players 3", "--names has 2 names, but there are 3 players"),
        ("run ochse --names Al,Bo", "--names has 2 names, but there are 4 players"),
        ("run --names Al,,Bo", "a different name for each seat"),
        ("run --names Al,Al", "a different name for each seat"),
        ("run --seconds-per-draw 3", "needs --minutes"),
        ("fairest --first 1", "tries every value of --first"),
    ],
)
def test_mistakes_are_refused_before_the_run(capsys, command, message):
    assert main(shlex.split(f"{command} --games 1e12")) == 2
    assert message in capsys.readouterr().err
