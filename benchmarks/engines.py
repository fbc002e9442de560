"""Games a second as multiples of the yardstick; threads; and the cost of variants."""

import os
import subprocess
import sys

from harness import AVX2_ONLY, describe_machine, heading, median_ratio, rate, row, yardstick

import oldmaid_sim as om

GAMES = {"numba": 16_000_000, "numpy": 2_000_000}


def speed(game: om.Game, engine: str, share: float = 1, workers: int = 1) -> float:
    return rate(game, int(GAMES[engine] * share), engine, workers)


def beside_yardstick(name: str, game: om.Game, engine: str, least: float, share: float = 1) -> None:
    ratio, games = median_ratio(lambda: speed(game, engine, share), lambda: yardstick(game.players))
    row(name, ratio, "×", least=least, note=f"{games / 1e6:.1f} million games a second")


def default_game(engine: str, name: str, floors: tuple[float, float, float]) -> None:
    for players, least in zip((2, 4, 8), floors, strict=True):
        beside_yardstick(f"{name}, {players} players", om.OldMaid(players), engine, least)


def draws_a_second(game: om.Game, engine: str) -> float:
    mean = om.simulate(game, 100_000, rng=1, engine=engine).length()["mean"]
    return speed(game, engine, share=16 / mean) * mean


def main() -> None:
    describe_machine()
    heading("The default game on one thread, beside the yardstick with as many players")
    default_game("numba", "numba", (26, 18, 11))
    subprocess.run([sys.executable, __file__, "avx2"], env=os.environ | AVX2_ONLY, check=True)
    default_game("numpy", "numpy", (2.8, 1.9, 1.1))

    heading("The passing games on one thread, beside the yardstick's 4-player Old Maid")
    for engine, least in (("numba", 3), ("numpy", 0.5)):
        for name in ("my-ship-sails", "ochse-leg-dich"):
            beside_yardstick(f"{engine}, {name}", om.preset(name), engine, least, share=0.25)

    heading("Positions, on one thread")
    unseen = om.OldMaid(hands=["QS ? ? ? ?", 3, 5, 2])
    beside_yardstick("numba, 14 cards unseen, beside the yardstick", unseen, "numba", 3, share=0.25)
    beside_yardstick("numpy, likewise", unseen, "numpy", 0, share=0.25)
    named = om.OldMaid(hands=om.replay(om.OldMaid(), 0, rng=1).dealt)
    ratio, _ = median_ratio(lambda: speed(named, "numba"), lambda: speed(om.OldMaid(), "numba"))
    row("numba, all 51 named, beside the dealt game", ratio, "×", least=1)

    heading("Two threads beside one")
    for engine, least in (("numba", 1.8), ("numpy", 1.5)):
        ratio, _ = median_ratio(
            lambda e=engine: speed(om.OldMaid(), e, share=3, workers=2),
            lambda e=engine: speed(om.OldMaid(), e, share=3),
        )
        row(engine, ratio, "×", least=least)

    ratio, _ = median_ratio(
        lambda: speed(om.OldMaid(), "numpy", share=3, workers=16),
        lambda: speed(om.OldMaid(), "numpy", share=3),
    )
    row("numpy with workers=16", ratio, "×", least=1)

    heading("The cost of a draw, beside the default game's")
    variants = {
        "colour matching": om.OldMaid(match="colour"),
        "reverse order": om.OldMaid(order="reverse"),
        "a hidden card": om.preset("jiji-nuki"),
        "12 players": om.OldMaid(12),
    }
    for engine in GAMES:
        for name, game in variants.items():
            ratio, _ = median_ratio(
                lambda e=engine: draws_a_second(om.OldMaid(), e),
                lambda e=engine, g=game: draws_a_second(g, e),
            )
            row(f"{engine}, {name}", ratio, "×", most=2)


if __name__ == "__main__":
    if sys.argv[1:] == ["avx2"]:
        default_game("numba", "numba for AVX2 only", (16, 10, 5.5))
    else:
        main()
