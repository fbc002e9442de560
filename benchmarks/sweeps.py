"""What a sweep and its store cost beyond the games themselves."""

import itertools
import os
import statistics
import time

from harness import describe_machine, heading, median_ratio, row, scratch, seconds

import oldmaid_sim as om

GRID = {"players": range(2, 13), "match": ["rank", "colour"]}
STORES = (scratch() / f"{number}.sqlite" for number in itertools.count())


def stored_sweep() -> None:
    om.sweep(om.OldMaid(), GRID, games=10_000_000, rng=1, store=next(STORES), progress=False)


def one_by_one() -> None:
    for players, match in itertools.product(*GRID.values()):
        om.simulate(om.OldMaid(players, match=match), 10_000_000, rng=1, progress=False)


def small_cells(cells: int, workers: int | None = None) -> float:
    """Seconds for cells of 10,000 games, with the same mix of costs at any multiple of 100."""
    grid = {"first": range(-5, 5), "deck": [om.Deck.pairs(n) for n in range(10, 20)]}
    games = [om.OldMaid(6, deal_from=n % 6) for n in range(cells // 100)]
    return seconds(
        lambda: om.sweep(
            games, grid, games=10_000, rng=1, store=next(STORES), workers=workers, progress=False
        )
    )


def compilations() -> int:
    from oldmaid_sim.games.old_maid import simd_engine as play

    return len(play.play_out.signatures)


def main() -> None:
    describe_machine()
    heading("Many cells of 10,000 games, with a store")
    small_cells(1000)
    row("kernels compiled for 1,000 cells", compilations(), "", most=3)
    began = time.process_time()
    wall = small_cells(1000)
    row(
        "cores busy, 1,000 cells",
        (time.process_time() - began) / wall,
        "",
        least=0.8 * (os.cpu_count() or 1),
        note=f"{wall:.1f} s",
    )
    ratio, _ = median_ratio(lambda: small_cells(1000, workers=1), lambda: small_cells(1000))
    row("speed on all cores beside one", ratio, "×")
    ratio, _ = median_ratio(lambda: small_cells(10_000), lambda: small_cells(1000))
    row("time, 10,000 cells beside 1,000", ratio, "×", most=12)

    heading("2 to 12 players by rank and colour, ten million games a cell")
    pairs = [(seconds(stored_sweep), seconds(one_by_one)) for _ in range(3)]
    ratio = statistics.median(stored / plain for stored, plain in pairs)
    note = f"{statistics.median(stored for stored, _ in pairs):.1f} s"
    row("a stored sweep beside its cells one by one", ratio, "×", most=1.1, note=note)


if __name__ == "__main__":
    main()
