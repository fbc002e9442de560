"""What a sweep and its store cost beyond the games themselves."""

import itertools
import os
import statistics
import time

from harness import (
    ROUNDS,
    describe_machine,
    fresh_process,
    heading,
    median_ratio,
    row,
    scratch,
    seconds,
)

import oldmaid_sim as om

GRID = {"players": range(2, 13), "match": ["rank", "colour"]}
STORES = (scratch() / f"{number}.sqlite" for number in itertools.count())
OWN_GAME_TWICE = """
import time
import oldmaid_sim as om

class Race(om.CardGame):
    players: int = 4
    target: int = 3

    def deal(self, table):
        table.deal(1)

    def take_turn(self, table):
        table.move_top(table.stock, table.turn)
        table.turn = table.left_of(table.turn)

    def is_over(self, table):
        return not table.size(table.stock) or self.winner(table) != table.nobody

    def winner(self, table):
        for seat in range(table.players):
            if sum(table.suit(card) == 0 for card in table.hand(seat)) >= self.target:
                return seat
        return table.nobody

om.simulate(Race(), 9, engine="numba")
for _ in range(2):
    began = time.perf_counter()
    grid = {"players": range(2, 6), "target": range(2, 7)}
    om.sweep(Race(), grid, games=10_000, rng=1, progress=False)
    print(time.perf_counter() - began)
"""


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


def first_sweep() -> None:
    heading("A game of one's own in a new process, 20 cells of 10,000 games")
    printed = (
        fresh_process(OWN_GAME_TWICE, NUMBA_CACHE_DIR=str(scratch() / f"cache-{number}"))[2]
        for number in range(ROUNDS)
    )
    pairs = [tuple(map(float, each.split())) for each in printed]
    ratio = statistics.median(first / repeat for first, repeat in pairs)
    note = f"{statistics.median(first for first, _ in pairs):.2f} s"
    row("the first sweep after compiling, over a repeat", ratio, "×", most=1.5, note=note)


def main() -> None:
    describe_machine()
    first_sweep()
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
