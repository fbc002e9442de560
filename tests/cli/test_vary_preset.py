"""Sweeps of several presets, and the flags for paces and reports."""

import io

import pandas as pd
import pytest

import oldmaid_sim as om
from oldmaid_sim.cli import main

QUICK = " --games 20 --seed 1 --engine reference"
BOTH = "sweep --vary preset=old-maid,go-fish"


def test_each_preset_takes_the_flags_that_fit_it_and_its_own_pace(capsys):
    flags = " --vary players=2,3 --match colour --minutes 3 --seconds-per-draw go-fish=4,old-maid=9"
    assert main((BOTH + flags + QUICK).split()) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    games = {"Maid": om.OldMaid(match="colour"), "Fish": om.GoFish()}
    runs = om.sweep(games, {"players": [2, 3]}, games=20, rng=1, engine="reference")
    wanted = runs.summary(minutes=3, seconds_per_draw={"Maid": 9, "Fish": 4})
    for column in ("mean_length", "ends_within"):
        assert table[column].tolist() == pytest.approx(wanted[column].tolist())


def test_minutes_alone_say_which_pace_they_assume(capsys):
    assert main(f"sweep --vary players=2,3 --minutes 1{QUICK}".split()) == 0
    assert "assumes 5 seconds" in capsys.readouterr().err
    assert main(f"run --minutes 1{QUICK}".split()) == 0
    assert "at 5 seconds a draw" in capsys.readouterr().out


def test_a_report_gets_the_minutes_the_focus_and_the_title(tmp_path, monkeypatch):
    given = {}
    monkeypatch.setattr(om, "report", lambda runs, **arguments: given.update(arguments))
    flags = f"{BOTH} --minutes 10 --focus preset --title Tonight{QUICK} --report"
    assert main([*flags.split(), str(tmp_path)]) == 0
    assert (given["minutes"], given["focus"], given["title"]) == (10, "game", "Tonight")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--vary match=rank,colour", "--vary match is for Old Maid, not go-fish"),
        ("--tie call", "not Old Maid and Go Fish"),
        ("baba-nuki", "both fixed and in --vary"),
        ("--minutes 3 --seconds-per-draw old-maid=4", "needs a pace for go-fish"),
        ("--focus preset", "--focus needs --report"),
        ("--focus match --report post", "--focus must be"),
    ],
)
def test_flags_that_do_not_fit_are_refused(capsys, flags, cause):
    assert main(f"{BOTH} {flags}{QUICK}".split()) == 2
    assert cause in capsys.readouterr().err
