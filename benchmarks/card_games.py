"""The ready-made card games on one thread, beside the same games in plain C."""

import json
import os
import subprocess
import time
from pathlib import Path

from harness import describe_machine, heading, row, scratch, seconds

import oldmaid_sim as om

TURNS = 9
ONE_REMEMBERS = ["remembers", "random", "random", "random"]
GAMES = [  # each with its name in the C program, and the games in one turn
    (om.HappyFamilies(), "happy-families", 20_000),
    (om.HappyFamilies(strategy=ONE_REMEMBERS), "happy-families", 20_000),
    (om.HappyFamilies(3, 8, "remembers"), "happy-families", 30_000),
    (om.GoFish(), "go-fish", 50_000),
    (om.GoFish(strategy=ONE_REMEMBERS), "go-fish", 50_000),
    (om.GoFish(2, "remembers"), "go-fish", 50_000),
    (om.Pig(), "pig", 300_000),
    (om.Pig(8), "pig", 100_000),
    (om.Snap(), "snap", 150_000),
    (om.Snap(4, [2, 1, 1, 1]), "snap", 150_000),
]


def rate_in_c(program: Path, game: om.CardGame, name: str, games: int) -> float:
    """The C program's games a second of processor time."""
    by_seat = getattr(game, "speed", None) or ()
    if hasattr(game, "strategy"):
        by_seat = map(int, game.seats_playing("remembers"))
    command = [program, name, *map(str, [game.players, games, 1, *by_seat])]
    families = {"FAMILIES": str(getattr(game, "families", 0))}
    return json.loads(subprocess.check_output(command, env=os.environ | families))["games_per_s"]


def rate_here(game: om.CardGame, games: int) -> float:
    began = time.process_time()
    om.simulate(game, games, rng=1, engine="numba", workers=1, progress=False)
    return games / (time.process_time() - began)


def main() -> None:
    os.environ["NUMBA_CACHE_DIR"] = str(scratch() / "cache")  # so that it has to compile
    describe_machine()
    program, source = scratch() / "card_games", Path(__file__).with_suffix(".c")
    subprocess.run(["cc", "-O3", "-march=native", "-o", program, source], check=True)

    heading("Compiling")
    for game in (om.HappyFamilies(), om.GoFish(), om.Pig(), om.Snap()):
        row(type(game).__name__, seconds(lambda game=game: rate_here(game, 9)), "s")

    heading(f"On one thread, beside card_games.c: the best of {TURNS} turns each")
    for game, name, games in GAMES:
        turns = [
            (rate_here(game, games), rate_in_c(program, game, name, games)) for _ in range(TURNS)
        ]
        ours, theirs = map(max, zip(*turns, strict=True))
        note = f"{ours / 1e6:.2f} million games a second; {game}"
        row(name, ours / theirs, "×", least=0.25, note=note)


if __name__ == "__main__":
    main()
