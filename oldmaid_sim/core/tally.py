"""What engines return for each game, and the counts or probabilities that a result keeps."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.core.game import Game, traits_of


@dataclass(frozen=True, eq=False)
class Tally:
    """Counts, which add."""

    games: int
    seat: Array  # games lost, or won, by each seat
    length: Array  # finished games of each length
    # The game's own: games by seat, in all, or by seat and value, as each `Count.kind` says.
    counts: dict[str, Array]

    @property
    def finished(self) -> int:
        return int(self.seat.sum())

    @property
    def timed(self) -> int:
        """The games whose length is known, or known to be past the cap."""
        return int(self.length.sum()) + self.games - self.finished

    def __add__(self, other: "Tally") -> "Tally":
        length = np.zeros(max(len(self.length), len(other.length)), np.int64)
        length[: len(self.length)] += self.length
        length[: len(other.length)] += other.length
        counts = {name: mine + other.counts[name] for name, mine in self.counts.items()}
        return Tally(self.games + other.games, self.seat + other.seat, length, counts)


@dataclass(frozen=True, eq=False)
class Observed(Tally):
    """Counts of games that people played: all finished, perhaps without lengths, and no others."""

    names: tuple[str, ...] | None
    blank_rows: int


@dataclass(frozen=True, eq=False)
class Probabilities:
    """An exact solution. `seat` and `mean` may hold Fractions."""

    seat: Array
    length: Array
    counts: dict[str, Array]
    mean: float | Fraction
    std: float
    longest: int | None  # None if there is no bound


Frequencies = Tally | Probabilities


NO_SEAT = 255

# Arrays whose last axis runs over games: "seat" is the loser or the winner, or NO_SEAT if the
# game is unfinished; then "length"; then one for each of the game's own counts.
Outcomes = dict[str, Array]


def blank_outcomes(game: Game, games: int) -> Outcomes:
    outcomes: Outcomes = {"seat": np.zeros(games, np.uint8), "length": np.zeros(games, np.uint32)}
    for count in traits_of(game).counts:
        if count.kind == "score":
            narrowest = np.min_scalar_type(-max(-count.values[0], count.values[-1] + 1))
            outcomes[count.name] = np.zeros((game.players, games), narrowest)
        else:
            outcomes[count.name] = np.zeros(games, np.uint8)
    return outcomes


def tally(game: Game, outcomes: Outcomes, count_values: Callable[[Array], Array]) -> Tally:
    def histogram(values: Array, size: int) -> Array:
        found = count_values(values)[:size]
        return np.concatenate([found, np.zeros(size - len(found), np.int64)])

    games, lengths = len(outcomes["seat"]), outcomes["length"]
    seat = histogram(outcomes["seat"], game.players)
    if seat.sum() < games:
        lengths = lengths[outcomes["seat"] != NO_SEAT]
    counts = {}
    for name, kind, _, values in traits_of(game).counts:
        column = outcomes[name]
        if kind == "seat":
            counts[name] = histogram(column, game.players)
        elif kind == "flag":
            counts[name] = np.array(np.count_nonzero(column), np.int64)
        else:
            from_zero = (column - values[0]).view(f"u{column.itemsize}")
            counts[name] = np.array([histogram(row, len(values)) for row in from_zero])
    length = count_values(lengths) if len(lengths) else np.zeros(1, np.int64)
    return Tally(games, seat, length, counts)


class Halted(Exception):
    """Raised in a worker whose run has been abandoned."""


class Halt:
    """Set by the main thread on Ctrl-C. It is an array so that compiled code can watch it."""

    def __init__(self) -> None:
        self.flag = np.zeros(1, np.uint8)

    def set(self) -> None:
        self.flag[0] = 1

    def watched(self) -> AbstractContextManager[None]:
        """A task runs inside this, so that a halt from another process can reach it."""
        return nullcontext()

    def check(self) -> None:
        if self.flag[0]:
            raise Halted
