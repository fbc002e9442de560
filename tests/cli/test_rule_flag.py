"""House rules on the command line."""

import shlex

import pytest
from support import rows_of

import oldmaid_sim as om
from oldmaid_sim.cli import main
from oldmaid_sim.cli.parser import build_parser
from oldmaid_sim.cli.values import game_from

ALL = [
    om.TakeFromAnyone("smallest"),
    om.GoAgain(),
    om.RandomOpener(),
    om.MostPairsWins(),
    om.Forgetful([0, 0.5, 0, 0.125]),
    om.Peek(-1),
    om.TakeNewest([0, 2]),
]


def typed(line):
    return game_from(build_parser().parse_args(["run", *shlex.split(line)]))


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("go-again+most-pairs-wins", [om.GoAgain(), om.MostPairsWins()]),
        ("'Go Again, MOST_PAIRS_WINS'", [om.GoAgain(), om.MostPairsWins()]),
        ("go-again --rules peek:0", [om.GoAgain(), om.Peek(0)]),
        ("'[om.GoAgain(), Peek([0, 2])]'", [om.GoAgain(), om.Peek([0, 2])]),
        ("peek:0,-2,randomopener", [om.Peek([0, -2]), om.RandomOpener()]),
        ("take-from-anyone", om.TakeFromAnyone()),
        ("take-from-anyone:largest", om.TakeFromAnyone("largest")),
        ("'TakeFromAnyone(largest)'", om.TakeFromAnyone("largest")),
        ("forgetful:0/0.5/0/0", om.Forgetful([0, 0.5, 0, 0])),
        ("forgetful:chance=25%", om.Forgetful(0.25)),
        ("None", None),
    ],
)
def test_spellings(text, rules):
    assert typed(f"--rules {text}") == om.OldMaid(rules=rules)


@pytest.mark.parametrize("rule", ALL, ids=str)
def test_what_is_printed_can_be_typed(rule):
    for text in (str(rule), repr(rule)):
        assert typed(f"--rules {shlex.quote(text)}").rules == rule


def test_the_options_that_need_rules():
    game = typed("--rules go-again --max-draws 1k --odd-cards none")
    assert game == om.OldMaid(rules=om.GoAgain(), max_draws=1000, odd_cards=None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("go-agian", "did you mean 'go-again'"),
        ("go-again+", "joined by +"),
        ("'peek(0'", "joined by +"),
        ("go-again:1", "takes no values"),
        ("peek", "needs its seats"),
        ("peek:0:1", "one value for seats"),
        ("peek:seat=0", "one value for seats"),
        ("peek:9", "at a table of 4"),
        ("forgetful:0,5/0/0", "ambiguous"),
        ("forgetful:50", "from 0 to 0.99"),
        ("take-from-anyone:biggest", "'largest'"),
        ("peek:0+take-newest:1", "would decide the same thing"),
    ],
)
def test_mistakes(text, message, capsys):
    assert main(shlex.split(f"run --rules {text}")) == 2
    assert message in capsys.readouterr().err


def test_rules_in_sweeps_and_variants(capsys):
    rules = [None, om.Peek([0, 1]), [om.Peek(0), om.GoAgain()], [om.Peek(1), om.GoAgain()]]
    means = [om.simulate(om.OldMaid(rules=each), 20, rng=1).length()["mean"] for each in rules]
    line = "sweep --vary 'rules=none,Peek([0, 1]),peek:0-1+go-again' --games 20 --seed 1"
    assert main(shlex.split(line)) == 0
    rows = rows_of(capsys.readouterr().out)
    assert [float(row["mean_length"]) for row in rows] == pytest.approx(means)
    line = "compare --rules peek:0/1 --variant rules=none --games 20 --seed 1"
    assert main(shlex.split(line)) == 0
    (row,) = (row for row in rows_of(capsys.readouterr().out) if row["measure"] == "mean_length")
    assert [float(row["value"]), float(row["baseline"])] == pytest.approx(means[:2])
