"""The working tree's speed as a multiple of a commit's, on one thread.

    python benchmarks/against.py COMMIT [avx2] [native] [numpy] [start]

The commit must be version 1.1 or later. Each tree runs in a process of its own. They take
turns, and each one's best turn counts.
"""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from harness import AVX2_ONLY, as_installed, describe_machine, fresh_process, heading, row, scratch

TURNS = 12
TREE = Path(__file__).resolve().parents[1]

# Reads calls, and prints the processor time of each.
PLAYER = """
import os, sys, time
import numpy as np
import oldmaid_sim as om

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # records would use every core

class Own(om.Strategy):
    name = "keep the longest suit"

    def choose(self, turn):
        return turn.pick(turn.suit_of != turn.suit_lengths.argmax(axis=1)[:, None])

def grid(game, **options):
    om.sweep(game, {"players": range(2, 13), "match": ["rank", "colour"]}, **options)

simulate, records = om.simulate, om.records

for call in sys.stdin:
    began = time.process_time()
    eval(call)
    print(time.process_time() - began, flush=True)
"""


class Job(NamedTuple):
    name: str
    game: str
    games: int
    function: str = "simulate"
    engines: tuple[str, ...] = ("numba", "numpy")


JOBS = [
    Job("the default game", "OldMaid()", 1_000_000),
    Job("2 players", "OldMaid(2)", 1_000_000),
    Job("8 players", "OldMaid(8)", 400_000),
    Job("32 players", "OldMaid(32)", 40_000),
    Job("colour matching", "OldMaid(match='colour')", 400_000),
    Job("My Ship Sails", "MyShipSails()", 400_000),
    Job("Ochse", "Ochse()", 400_000),
    Job("bluffing", "OldMaid(bluff=[3, 1, 1, 1])", 200_000),
    Job("a late discard", "OldMaid(discard='after_dealer_takes')", 400_000),
    Job("a position", "OldMaid(hands=['QS ? ? ? ?', 3, 5, 2])", 200_000),
    Job("a house rule", "OldMaid(rules=om.Peek(0))", 60_000, engines=("numba",)),
    Job("a sweep of 2 to 12 players by rank and colour", "OldMaid()", 100_000, "grid"),
    Job("records", "OldMaid()", 300_000, "records"),
    Job(
        "one seat with its own Strategy",
        "MyShipSails(4, [Own(), *['patient'] * 3])",
        180_000,
        engines=("numpy",),
    ),
]


class Player:
    def __init__(self, tree: Path, environment: dict[str, str]) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-c", PLAYER],
            cwd=tree,  # which puts it first on the path
            env=os.environ | environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def seconds(self, call: str) -> float:
        assert self.process.stdin
        assert self.process.stdout
        print(call, file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline())


def unpack(commit: str) -> Path:
    archive = subprocess.check_output(["git", "archive", commit, "oldmaid_sim"], cwd=TREE)
    subprocess.run(["tar", "-x", "-C", scratch()], input=archive, check=True)
    as_installed(scratch())
    return scratch()


def compare(theirs: Path, engine: str, environment: dict[str, str]) -> None:
    players = [Player(tree, environment) for tree in (TREE, theirs)]
    for job in (job for job in JOBS if engine in job.engines):
        games = job.games // 6 if engine == "numpy" else job.games
        options = f"games={games}, rng=1, engine={engine!r}, progress=False"
        call = f"{job.function}(om.{job.game}, {options})"
        turns = [[player.seconds(call) for player in players] for _ in range(TURNS)]
        ours, other = map(min, zip(*turns, strict=True))
        row(job.name, other / ours, "×", note=f"{ours:.3f} s")
    for player in players:
        player.process.communicate()


def first_results(theirs: Path) -> None:
    heading("A process's first result on numba")
    for number, game in enumerate(("OldMaid()", "MyShipSails()", "OldMaid(rules=om.Peek(0))")):
        for name in ("compiling", "from the cache"):
            ours, other = (
                fresh_process(
                    f"import sys; sys.path.insert(0, {str(tree)!r}); import oldmaid_sim as om\n"
                    f"om.simulate(om.{game}, 1000, engine='numba')",
                    NUMBA_CACHE_DIR=str(scratch() / f"cache-{number}"),
                )[0]
                for tree in (TREE, theirs)
            )
            row(f"{game}, {name}", ours, "s", note=f"{other:.2f} s there")


def main(commit: str, *parts: str) -> None:
    describe_machine()
    theirs = unpack(commit)
    if not parts or "avx2" in parts:
        heading(f"Beside {commit}, both compiled for AVX2 only")
        compare(theirs, "numba", AVX2_ONLY)
    if not parts or "native" in parts:
        heading(f"Beside {commit}, both compiled for this processor")
        compare(theirs, "numba", {})
    if not parts or "numpy" in parts:
        heading(f"Beside {commit}, on numpy")
        compare(theirs, "numpy", {})
    if not parts or "start" in parts:
        first_results(theirs)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not {"avx2", "native", "numpy", "start"}.issuperset(sys.argv[2:]):
        sys.exit(__doc__)
    main(*sys.argv[1:])
