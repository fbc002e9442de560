"""Sweeping one field of a house rule."""

import io

import pandas as pd
import pytest

import oldmaid_sim as om
from oldmaid_sim.cli import main


class Blame(om.HouseRule):
    """One seat loses some percent of the games, and seat 0 the rest."""

    percent: int = 50
    seats: tuple[int, ...] = (1,)
    version = 1

    def loser(self, table):
        return self.seats[0] if table.below(100) < self.percent else 0


class Idle(om.HouseRule):
    percent: int = 1
    version = 1


GAME = om.OldMaid(players=3, deck=om.Deck.pairs(2), rules=Blame())
RUN = {"games": 40, "rng": 1, "engine": "reference"}
PERCENTS = {"rules.percent": [0, 50, 100]}


def test_each_cell_has_the_rule_with_that_field():
    runs = om.sweep(GAME, PERCENTS, **RUN)
    assert list(runs) == list(om.sweep(GAME, {"rules": map(Blame, [0, 50, 100])}, **RUN))
    assert list(runs.seats())[:2] == ["rules.percent", "seat"]
    assert runs.summary()["rules.percent"].tolist() == [0, 50, 100]
    assert runs.result(**{"rules.percent": 100}).game.rules == Blame(100)
    effects = runs.compare("rules.percent").query("measure == 'loss' and seat == 1")
    assert effects["variant"].tolist() == [50, 100]
    assert effects["estimate"].iloc[1] == 1


def test_a_store_keeps_the_column_and_shares_its_games():
    om.sweep(GAME, {"rules": [Blame(100)]}, **RUN, store="s.sqlite")
    grid = {**PERCENTS, "rules.seats": [[1], [2, 1]]}
    runs = om.sweep(GAME, grid, **RUN, store="t.sqlite")
    loaded = om.load("t.sqlite")
    assert loaded.seats().equals(runs.seats())
    assert "rules" not in loaded.seats()
    assert loaded.compare("rules.percent").equals(runs.compare("rules.percent"))
    assert loaded.result(**{"rules.percent": 0, "rules.seats": [2, 1]}).game.rules == Blame(
        0, [2, 1]
    )

    om.sweep(GAME, PERCENTS, **RUN, store="s.sqlite")
    om.sweep(GAME.replace(rules=None), **RUN, store="s.sqlite")
    summary = om.load("s.sqlite").summary()
    assert summary["rules.percent"].fillna(-1).tolist() == [-1, 0, 50, 100]
    assert summary["rules"].tolist() == ["none", *["Blame(percent, 1)"] * 3]


def test_with_several_rules_a_shared_field_needs_its_rules_name():
    game = GAME.replace(rules=[Idle(), om.GoAgain(), Blame()])
    runs = om.sweep(game, {"rules.Blame.percent": [0, 9], "rules.seats": [2]}, **RUN)
    assert [each.game.rules for each in runs] == [
        (Idle(), om.GoAgain(), Blame(p, 2)) for p in (0, 9)
    ]
    assert list(runs.seats())[:3] == ["rules.Blame.percent", "rules.seats", "seat"]
    with pytest.raises(TypeError, match=r"rules\.Idle\.percent, rules\.Blame\.percent"):
        om.sweep(game, PERCENTS, **RUN)


def test_rules_and_their_field_can_be_swept_together():
    runs = om.sweep(GAME, {"rules": [Blame(), Idle()], "rules.percent": [0, 100]}, **RUN)
    assert [each.game.rules for each in runs] == [Blame(0), Blame(100), Idle(0), Idle(100)]
    assert set(runs.compare("rules.percent")["rules"]) == {"Blame(percent, 1)", "Idle(percent)"}
    assert set(runs.compare("rules")["rules.percent"]) == {0, 100}


@pytest.mark.parametrize(
    ("game", "grid", "message"),
    [
        (GAME, {"rules.precent": [1]}, r"use one of rules\.Blame\.percent"),
        (GAME, {"deck.percent": [1]}, r"use one of rules\.Blame\.percent"),
        (GAME, {"percent": [1]}, r"is a field of Blame, so write 'rules\.percent'"),
        (om.OldMaid(), PERCENTS, "no such field"),
        (GAME, {**PERCENTS, "rules.Blame.percent": [1]}, "given twice"),
    ],
)
def test_a_field_that_cannot_be_swept_is_refused(game, grid, message):
    with pytest.raises(TypeError, match=message):
        om.sweep(game, grid, skip_impossible=True, **RUN)


def test_fractions_are_numbers_in_tables_and_charts():
    game, chances = GAME.replace(rules=om.Forgetful(0.1)), [0, 0.1, 0.5]
    runs = om.sweep(game, {"rules.chance": [*chances, 2]}, skip_impossible=True, **RUN)
    assert runs.summary()["rules.chance"].tolist() == chances
    assert runs.skipped["rules.chance"].tolist() == [2]
    ax = om.plot.trend(runs, x="rules.chance")
    assert ax.get_xlabel() == "Forgetful chance"
    assert chances in [list(line.get_xdata()) for line in ax.lines]


@pytest.mark.parametrize("name", ["rules.chance", "rules.Forgetful.chance"])
@pytest.mark.parametrize("rule", ["forgetful", "forgetful:0.1"])
def test_the_command_line(rule, name, capsys):
    command = f"sweep --deck pairs:3 --rules {rule} --vary {name}=0,0.25,50% --games 40"
    assert main([*command.split(), "--seed", "1", "--plot", "chance.png"]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert table[name].tolist() == [0, 0.25, 0.5]
    assert "rules" not in table
    half = om.simulate(om.OldMaid(deck=om.Deck.pairs(3), rules=om.Forgetful(0.5)), 40, rng=1)
    assert table["mean_length"][2] == pytest.approx(half.length()["mean"])


@pytest.mark.parametrize(
    ("flags", "baseline"),
    [
        ("--rules forgetful:0.1 --variant rules.chance=0.5", om.Forgetful(0.1)),
        ("--rules forgetful:0.1 --variant rules.Forgetful.chance=50%", om.Forgetful(0.1)),
        ("--variant rules=forgetful rules.chance=0.5", None),
    ],
)
def test_a_variant_changes_a_field(flags, baseline, capsys):
    assert main(f"compare --deck pairs:3 {flags} --games 40 --seed 1".split()) == 0
    row = pd.read_csv(io.StringIO(capsys.readouterr().out)).set_index("measure").loc["mean_length"]
    for column, rules in {"baseline": baseline, "value": om.Forgetful(0.5)}.items():
        result = om.simulate(om.OldMaid(deck=om.Deck.pairs(3), rules=rules), 40, rng=1)
        assert row[column] == pytest.approx(result.length()["mean"])


@pytest.mark.parametrize(
    "command",
    [
        "compare --rules forgetful --variant rules.chance=0.5",
        "sweep --rules forgetful+peek --vary rules.seats=0,1",
    ],
)
def test_a_field_that_nothing_sets_is_asked_for(command, capsys):
    assert main(command.split()) == 2
    assert "forgetful needs its chance" in capsys.readouterr().err
