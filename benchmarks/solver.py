"""The exact solver's time and memory for every preset, each in a new process."""

from harness import describe_machine, heading, row, seconds
from scale import IMPORT, timed

import oldmaid_sim as om


def refusal_seconds(game: om.Game) -> float:
    def attempt() -> None:
        try:
            om.exact(game)
        except ValueError:
            return
        raise AssertionError(f"{game} was not refused")

    return seconds(attempt)


def main() -> None:
    describe_machine()
    names = [name for name in om.presets()["name"] if isinstance(om.preset(name), om.OldMaid)]
    for players, most in ((2, 1), (3, 1), (4, 15)):
        heading(f"{players} players: the worst of {len(names)} presets, imports of scipy included")
        costs = {
            name: timed(f"om.exact(om.preset({name!r}, players={players}))", IMPORT)
            for name in names
        }
        slowest = max(costs, key=lambda name: costs[name][0])
        largest = max(costs, key=lambda name: costs[name][1])
        row("time", costs[slowest][0], "s", most=most, note=slowest)
        row("peak memory", costs[largest][1], "MB", most=2000, note=largest)
    heading("Refusing a game that is too large")
    row("8 players", refusal_seconds(om.OldMaid(8)), "s", most=2)
    row("32 players, 255 pairs", refusal_seconds(om.OldMaid(32, om.Deck.pairs(255))), "s", most=2)


if __name__ == "__main__":
    main()
