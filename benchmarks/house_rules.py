"""House rules for four players: their speed compiled and plain, compiling, and threads."""

import os
from pathlib import Path

from harness import (
    describe_machine,
    fresh_process,
    heading,
    median_ratio,
    rate,
    row,
    scratch,
    seconds,
    yardstick,
)

import oldmaid_sim as om

GAMES = 500_000


class RobTheRich(om.HouseRule):
    percent: int = 50

    def choose_seats(self, table: om.Table) -> tuple[int, int]:
        giver = table.left_of(table.turn)
        if table.below(100) < self.percent:
            for seat in range(table.players):
                if seat != table.turn and table.size(seat) > table.size(giver):
                    giver = seat
        return giver, table.turn


RULES = [
    RobTheRich(80),
    om.TakeFromAnyone(),
    om.TakeFromAnyone("largest"),
    om.GoAgain(),
    om.RandomOpener(),
    om.MostPairsWins(),
    om.Forgetful(0.3),
    om.Peek(0),
    om.TakeNewest(0),
]
FIRST_RESULT = "import oldmaid_sim as om; om.simulate({}, 10_000, engine='numba', progress=False)"
OWN_RULE = f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r}); import house_rules; "


def first_result(game: str, setup: str = "") -> float:
    """The seconds of a new process. The first one to play a game compiles it."""
    code = setup + FIRST_RESULT.format(game)
    return fresh_process(code, NUMBA_CACHE_DIR=str(scratch() / "cache"))[0]


def main() -> None:
    os.environ["NUMBA_CACHE_DIR"] = str(scratch() / "this-process")  # so that it has to compile
    describe_machine()
    heading("A second process's first result, beside Old Maid's")
    first = first_result("om.OldMaid(rules=om.Peek(0))")
    first_result("om.OldMaid()")
    for name, *game in [
        ("a house rule of one's own", "om.OldMaid(rules=house_rules.RobTheRich())", OWN_RULE),
        ("Go Fish", "om.GoFish()"),
    ]:
        ratio, wait = median_ratio(
            lambda game=game: first_result(*game), lambda: first_result("om.OldMaid()")
        )
        row(name, ratio, "×", most=1.5, note=f"{wait:.1f} s")

    heading("Compiling")
    row("a process's first rule, imports included", first, "s", most=10)
    games = [om.OldMaid(rules=rule) for rule in RULES]
    times = [seconds(lambda game=game: om.simulate(game, 9, engine="numba")) for game in games]
    row("a further rule, at worst", max(times[1:]), "s", most=10)

    heading("Compiled, on one thread, beside the yardstick")
    for game in games:
        ratio, speed = median_ratio(lambda g=game: rate(g, GAMES, "numba"), lambda: yardstick(4))
        note = f"{speed / 1e6:.2f} million games a second"
        row(str(game.rules), ratio, "×", least=0.25, note=note)

    heading(str(RULES[0]))
    game = games[0]
    ratio, _ = median_ratio(
        lambda: rate(game, 8 * GAMES, "numba", workers=2), lambda: rate(game, 4 * GAMES, "numba")
    )
    row("two threads beside one", ratio, "×", least=1.8)
    ratio, _ = median_ratio(
        lambda: rate(game, GAMES, "numba"), lambda: rate(game, 3000, "reference")
    )
    row("compiled beside plain Python", ratio, "×")


if __name__ == "__main__":
    main()
