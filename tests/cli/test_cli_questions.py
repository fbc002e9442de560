import json
import shlex
from pathlib import Path

import pytest
from support import rows_of

import oldmaid_sim as om
from oldmaid_sim.cli import main


def test_evening(run):
    night = om.evening(om.OldMaid(3), 10, "loser")
    assert (
        run("evening --players 3 --rounds 10 --dealer loser --out e.csv --plot e.svg")
        == f"{night}\n"
    )
    assert "the loser deals" in Path("e.svg").read_text(encoding="utf-8")
    written = [float(row["estimate"]) for row in rows_of(Path("e.csv").read_text(encoding="utf-8"))]
    assert written == night.losses()["estimate"].tolist()
    data = json.loads(
        run("evening --bluff 3/1/1/1 --rounds 2 --simulate --games 1k --seed 0 --json")
    )
    night = om.evening(om.OldMaid(bluff=[3, 1, 1, 1]), 2, games=1000, rng=0, exact=False)
    assert (data["games"], data["seed"], data["dealer"]) == (1000, "0", "left")
    assert data["distribution"] == night.distribution().reset_index().to_dict("records")


def test_tournament(run):
    line = "tournament ochse --strategies greedy,patient:3 --max-passes 80 --games 200 --seed 1"
    contest = om.tournament(om.Ochse(max_passes=80), ["greedy", om.Patient(3)], games=200, rng=1)
    assert run(f"{line} --plot t.png") == f"{contest}\n"
    assert Path("t.png").read_bytes().startswith(b"\x89PNG")
    chips = [float(row["low"]) for row in rows_of(run(f"{line} --out -")) if row["by"] == "chips"]
    assert chips == contest.chips()["low"].tolist()
    data = json.loads(run("tournament --max-passes 5 --games 1 --json"))
    assert (data["game"]["kind"], len(data["scores"])) == ("my-ship-sails", 16)
    assert {row["best_reply"] for row in data["best_replies"]} == {None}


def test_a_sweep_with_minutes(run):
    line = "sweep --vary players=3 --games 1k --seed 1 --minutes 1,5 --seconds-per-draw 5"
    (row,) = rows_of(run(line))
    chance = om.simulate(om.OldMaid(3), 1000, rng=1).ends_within(1.5, 5)
    assert [float(row[f"ends_within{end}"]) for end in ("", "_low", "_high")] == list(chance)[:3]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evening", "--rounds"),
        ("evening --rounds 0", "--rounds must be a whole number"),
        ("evening --rounds 3 --dealer right", "--dealer must be one of"),
        ("evening ochse --rounds 3", "is for Old Maid"),
        ("tournament old-maid", "Old Maid has no strategies"),
        ("tournament --strategy greedy", "list them with --strategies"),
        ("tournament --strategies greedy", "at least 2"),
        ("tournament --strategies greedy,patent", "in --strategies, each strategy must be"),
        ("sweep --vary players=3 --games 1e12 --seconds-per-draw 3", "needs --minutes"),
        ("sweep --vary players=3 --games 1e12 --minutes 3 --seconds-per-draw 0", "above 0"),
        ("sweep --vary players=3 --seats --minutes 3 --seconds-per-draw 1", "not allowed with"),
    ],
)
def test_a_mistake_is_one_line_before_any_work(line, message, capsys):
    assert main(shlex.split(line)) == 2
    (error,) = capsys.readouterr().err.splitlines()
    assert message in error
