"""What plays or solves a game: the interfaces `Engine` and `Solver`, and what they return.

Their methods take `game: Any`, so that each subclass can narrow that argument to its own game.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.columns import free_name
from oldmaid_sim.core.game import Game
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import NAMED, NO_SEAT, NOBODY, Halt, Outcomes, Probabilities
from oldmaid_sim.core.wording import counted, listed

if TYPE_CHECKING:
    from scipy import sparse


Hands = tuple[tuple[str, ...], ...]


class Move(NamedTuple):
    """One card changing hands, in the `number`-th draw, pass or turn."""

    number: int
    giver: int | str  # a seat or, in a card game, the name of a pile
    taker: int | str
    card: str
    paired_with: str | None = None


@dataclass(frozen=True, kw_only=True)
class Transcript:
    """Everything that happened in one game. Each game's subclass puts it into words."""

    length: int
    seats: tuple[int, ...] | None  # the losers or the winners; None if the game is unfinished
    dealt: Hands
    final_hands: Hands
    set_aside: tuple[str, ...]
    moves: Sequence[Move]
    standings: Sequence[tuple[int, ...]]  # a number for each seat, at each length from 0
    finishing_order: tuple[int, ...] = ()

    standing: ClassVar[str]  # what the numbers in `standings` measure, such as "Cards in hand"
    move_columns: ClassVar[tuple[str, ...]] = Move._fields

    @property
    def seat(self) -> int | None:
        """The loser or the winner, if there is exactly one."""
        return self.seats[0] if self.seats and len(self.seats) == 1 else None

    def lines(self) -> Iterator[str]:
        """The lines of the printed replay, below its heading."""
        raise NotImplementedError

    def marked(self) -> tuple[str, list[tuple[bool, ...]]] | None:
        """A state that charts should mark, if any: its name, and who is in it at each length."""
        return None

    def _ending_line(self, verdict: str, step: str) -> str:
        """The last line, where the verdict is "wins" or "loses"."""
        after = f"after {counted(self.length, step)}."
        if self.seats is None:
            return f"Unfinished {after}"
        if len(self.dealt) == 1:
            return f"{'Won' if bool(self.seats) == (verdict == 'wins') else 'Lost'} {after}"
        if not self.seats:
            return f"Drawn {after}"
        if len(self.seats) > 1:
            return f"Seats {listed(self.seats)} {verdict.removesuffix('s')} {after}"
        return f"Seat {self.seat} {verdict} {after}"

    def _deal_lines(self, heading: str = "Dealt") -> Iterator[str]:
        yield from hand_lines(heading, self.dealt)
        if self.set_aside:
            yield f"Set aside: {' '.join(self.set_aside)}"


def hand_lines(heading: str, hands: Hands) -> Iterator[str]:
    yield f"{heading}:"
    for seat, hand in enumerate(hands):
        yield f"  seat {seat}: {' '.join(hand) or 'nothing'}"


# A table's columns by name. A column with missing values is a masked array.
Columns = dict[str, Array]
# Plays a range of games. Its argument is the game's log to fill in, or None.
Play = Callable[[Any], Outcomes]


class CannotCompile(ValueError):
    """Raised when numba cannot compile a user's code, which can still run in plain Python."""


class OptionSupport:
    """The base of engines and solvers, which list the options that they implement.

    Neither is given a game that changes any other option, so a new option cannot be ignored.
    """

    options: ClassVar[frozenset[str]]

    def unsupported(self, game: Any) -> str | None:
        """Name a part of the game that this cannot handle, or return None if there is none."""
        for option, value in game._in_force.items():
            if option not in self.options:
                return f"{option}={checks.shown(value)}"
        return None


class Engine(OptionSupport):
    """One implementation of play. All of a game's engines give the same outcomes for a seed."""

    name: ClassVar[str]  # "numba", "numpy" or "reference"

    def play(self, game: Any, key: RunKey, numbers: range, halt: Halt, log: Any = None) -> Outcomes:
        """Play the games with these numbers, and fill in the game's log if one is given."""
        raise NotImplementedError

    def seconds(self, game: Any) -> float:
        """Estimate the time that one game takes. This guides scheduling and affects no result."""
        return 1e-4

    def prepared(self, game: Any, key: RunKey) -> Self:
        """Check any user's code, and return the engine for one run or raise `CannotCompile`."""
        return self

    def is_ready(self, game: Any) -> bool:
        """Whether the engine can start without compiling."""
        return True

    def count_values(self, values: Array) -> Array:
        """Count how often each whole number occurs. An engine may have a faster way."""
        return np.bincount(values)


class LabelledChain(NamedTuple):
    """A solver's Markov chain with a label for each state, from which `MarkovChain` is made."""

    states: list[str]
    start: Array  # the probability of starting in each state
    transitions: "sparse.csr_array"
    draws_before_start: int
    cards_left: Array  # the number of cards in play in each state
    probabilities: Array  # the entries of `transitions` in order, as floats or Fractions
    losses: Callable[[], Array]  # computes each seat's chance of losing from each state


class Solver(OptionSupport):
    """Computes a game's exact probabilities. A `max_states` of None means the default limits."""

    def fits(self, game: Any) -> bool:
        """Whether the game is within the default limits on time and memory."""
        raise NotImplementedError

    def is_quick(self, game: Any) -> bool:
        """Whether the game is supported and should be solved within a couple of seconds."""
        raise NotImplementedError

    def solve(
        self, game: Any, max_states: int | None, progress: bool | str, *, fractions: bool
    ) -> Probabilities:
        raise NotImplementedError

    def labelled(self, game: Any, max_states: int | None, *, fractions: bool) -> LabelledChain:
        raise NotImplementedError

    def odds(self, game: Any, transcript: Any) -> tuple[Sequence[Game], Array]:
        """Work out each seat's chance of losing through one replayed game.

        Returns the early positions, which are too large to solve and so must be simulated, and
        a row of exact chances for each later position.
        """
        raise NotImplementedError


def outcome_columns(game: Game, outcomes: Outcomes, details: Columns | None = None) -> Columns:
    """The columns of `records`. Any `details` that only this game has follow the length."""
    traits, seat = game._traits, outcomes["seat"]
    seat_column, verb = ("loser", "lost") if traits.outcome == "loss" else ("winner", "won")
    columns = {
        # No single seat is -1, because pandas would leave a missing value out of a mean.
        seat_column: np.maximum(seat.view(np.int8), -1, dtype=np.int64),
        "length": outcomes["length"].astype(np.int64),
        **(details or {}),
        "finished": seat != NO_SEAT,
    }
    if game.players == 1:
        columns[free_name("won", game)] = seat == (NOBODY if traits.outcome == "loss" else 0)
    elif traits.any_seats:
        columns[free_name("drawn", game)] = seat == NOBODY
        bits = 1 << np.arange(game.players, dtype=np.int64)[:, None]
        columns |= by_seat(free_name(verb, game), outcomes[NAMED] & bits != 0)
    for name, kind, *_ in traits.counts:
        if kind == "score":
            columns |= by_seat(name, outcomes[name].astype(np.int32))
        elif kind == "counter":
            columns |= by_seat(name, outcomes[name])
        elif kind != "table counter":
            columns[name] = outcomes[name].view(bool if kind == "flag" else np.int8)
    if game.players == 1:
        columns.pop("tied", None)
    for name in game._table_counter_names:
        if name in columns:
            raise ValueError(f"records has its own column {name!r}; rename that table counter")
        columns[name] = outcomes[name]
    return columns


def by_seat(name: str, rows: Array) -> Columns:
    """Make a column for each seat, named `name_0`, `name_1` and so on."""
    return {f"{name}_{seat}": row for seat, row in enumerate(rows)}
