"""What engines return for each game, the totals that a result keeps, and stopping an engine."""

import ctypes
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from fractions import Fraction
from types import FrameType
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.game import Game


@dataclass(frozen=True, eq=False)
class Tally:
    """The counts from some games. Two tallies of the same rules can be added."""

    games: int
    seat: Array  # games lost, or won, by each seat
    length: Array  # finished games of each length
    # One array for each of `Traits.counts`. It holds the games for each seat if the kind is
    # "seat", their total for a "flag", and the games for each seat and value for a "score".
    # For a "counter" it holds each seat's `CounterSums` as Python integers, which can't overflow,
    # and for a "table counter" one set of them. An older file may lack the flag "tied".
    counts: dict[str, Array]
    drawn: int = field(default=0, kw_only=True)  # finished games that name no seat
    shared: int = field(default=0, kw_only=True)  # games that name several
    sharers: int = field(default=0, kw_only=True)  # the seats that those games name, in all

    @property
    def finished(self) -> int:
        return int(self.seat.sum()) - self.sharers + self.shared + self.drawn

    @property
    def unfinished(self) -> int:
        return self.games - self.finished

    @property
    def timed(self) -> int:
        """The number of games whose length is known, or is known to be past the cap."""
        return int(self.length.sum()) + self.unfinished

    def __add__(self, other: "Tally") -> "Tally":
        length = np.zeros(max(len(self.length), len(other.length)), np.int64)
        length[: len(self.length)] += self.length
        length[: len(other.length)] += other.length
        both = [name for name in self.counts if name in other.counts]
        return Tally(
            self.games + other.games,
            self.seat + other.seat,
            length,
            {name: self.counts[name] + other.counts[name] for name in both},
            drawn=self.drawn + other.drawn,
            shared=self.shared + other.shared,
            sharers=self.sharers + other.sharers,
        )


@dataclass(frozen=True, eq=False)
class Observed(Tally):
    """Counts from games that people played. All are finished, and their lengths may be unknown."""

    names: tuple[str, ...] | None
    blank_rows: int  # the rows left out, whether blank or "?"
    # Whether the caller said who dealt the games that have names. Older files may not have.
    dealer_known: bool


@dataclass(frozen=True, eq=False)
class Probabilities:
    """An exact solution. `seat` and `mean` may hold Fractions."""

    seat: Array
    length: Array
    counts: dict[str, Array]
    mean: float | Fraction
    std: float
    longest: int | None  # None if there is no bound
    # A game that is solved has no cap, and names one seat.
    unfinished: ClassVar[int] = 0
    drawn: ClassVar[int] = 0
    shared: ClassVar[int] = 0


Frequencies = Tally | Probabilities


# In place of a seat: the game is unfinished, it is drawn, or several seats won or lost it.
NO_SEAT, NOBODY, SEVERAL = 255, 254, 253
NAMED = "(named)"  # No counter can have this name.

# Arrays whose last axis runs over games. "seat" holds the loser or the winner, and "length" holds
# the length. There is also one for each of `Traits.counts`. Under `Traits.any_seats`, NAMED holds
# a mask with a bit for each seat that won or lost.
Outcomes = dict[str, Array]


def blank_outcomes(game: Game, games: int) -> Outcomes:
    outcomes: Outcomes = {"seat": np.zeros(games, np.uint8), "length": np.zeros(games, np.uint32)}
    if game._traits.any_seats:
        outcomes[NAMED] = np.zeros(games, np.int64)
    for count in game._traits.counts:
        if count.kind == "score":
            narrowest = np.min_scalar_type(-max(-count.values[0], count.values[-1] + 1))
            outcomes[count.name] = np.zeros((game.players, games), narrowest)
        elif count.kind == "counter":
            outcomes[count.name] = np.zeros((game.players, games), np.int64)
        elif count.kind == "table counter":
            outcomes[count.name] = np.zeros(games, np.int64)
        else:
            outcomes[count.name] = np.zeros(games, np.uint8)
    return outcomes


def tally(game: Game, outcomes: Outcomes, count_values: Callable[[Array], Array]) -> Tally:
    """Add up the outcomes of some games."""

    def histogram(values: Array, size: int) -> Array:
        found = count_values(values)[:size]
        return np.concatenate([found, np.zeros(size - len(found), np.int64)])

    games, lengths = len(outcomes["seat"]), outcomes["length"]
    seat = histogram(outcomes["seat"], game.players)
    drawn = shared = sharers = 0
    if seat.sum() < games:
        lengths = lengths[outcomes["seat"] != NO_SEAT]
    if seat.sum() < len(lengths):
        masks = outcomes[NAMED][outcomes["seat"] == SEVERAL]
        by_seat = np.array([np.count_nonzero(masks >> each & 1) for each in range(game.players)])
        shared, sharers = len(masks), int(by_seat.sum())
        drawn, seat = len(lengths) - int(seat.sum()) - shared, seat + by_seat
    counts = {}
    for name, kind, _, values in game._traits.counts:
        column = outcomes[name]
        if kind == "seat":
            counts[name] = histogram(column, game.players)
        elif kind == "flag":
            counts[name] = np.array(np.count_nonzero(column), np.int64)
        elif kind == "counter":
            counts[name] = np.array([counter_sums(row) for row in column], object)
        elif kind == "table counter":
            counts[name] = np.array(counter_sums(column), object)
        else:
            from_zero = (column - values[0]).view(f"u{column.itemsize}")
            counts[name] = np.array([histogram(row, len(values)) for row in from_zero])
    length = count_values(lengths) if len(lengths) else np.zeros(1, np.int64)
    return Tally(games, seat, length, counts, drawn=drawn, shared=shared, sharers=sharers)


class CounterSums(NamedTuple):
    """What is kept of one seat's counter. It gives the mean, the spread and the skew exactly."""

    games: int
    total: int
    squares: int
    cubes: int
    negative: int  # the games that ended with the counter below 0


def counter_sums(values: Array) -> CounterSums:
    games, lowest, highest = len(values), int(values.min()), int(values.max())
    negative = int(np.count_nonzero(values < 0)) if lowest < 0 else 0
    if games * max(-lowest, highest) ** 3 < 2**63:
        squares = values * values
        sums = values.sum(), squares.sum(), np.einsum("i,i", squares, values)
    else:  # Sums of int64 could overflow, so they are made with Python's integers.
        distinct, times = (each.astype(object) for each in np.unique(values, return_counts=True))
        sums = times @ distinct, times @ distinct**2, times @ distinct**3
    return CounterSums(games, int(sums[0]), int(sums[1]), int(sums[2]), negative)


class Halted(Exception):
    """Raised in a worker whose run has been abandoned."""


class _Interrupt(BaseException):
    """Thrown into a worker's thread. A user's `except Exception` doesn't catch it."""


_Value = TypeVar("_Value")
_SECONDS_BETWEEN_INTERRUPTS = 0.05
# An interrupt could leave these packages with a lock held, or with an import or a kernel half made.
_LEFT_TO_FINISH = {"numba", "llvmlite", "importlib", "threading", "logging", "queue", "concurrent"}


class Halt:
    """A request to stop, as on Ctrl-C. It is kept in an array so that compiled code can read it."""

    def __init__(self) -> None:
        self.flag = np.zeros(1, np.uint8)
        self._lock = threading.Lock()
        self._running: dict[FrameType, int] = {}  # each call of `run`, and its thread

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | dict.fromkeys(vars(Halt()))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state | vars(Halt()))

    def set(self) -> None:
        self.flag[0] = 1
        if self._running:
            threading.Thread(target=self._interrupt, name="oldmaid_sim halt", daemon=True).start()

    def run(self, work: Callable[..., _Value], *arguments: Any) -> _Value:
        """Call plain Python that may never look at the flag, such as a user's endless loop."""
        try:
            try:
                self._running[sys._getframe()] = threading.get_ident()
                self.check()
                return work(*arguments)
            finally:
                with self._lock:  # so that no interrupt is thrown after this
                    self._running.pop(sys._getframe(), None)
        except _Interrupt:
            raise Halted from None

    def _interrupt(self) -> None:
        """Throw an exception into each call of `run`, again and again in case it is caught."""
        while self._running:
            time.sleep(_SECONDS_BETWEEN_INTERRUPTS)
            with self._lock:
                for call, thread in self._running.copy().items():
                    stack = sys._current_frames().get(thread)
                    frames = [frame for frame, _ in traceback.walk_stack(stack)] if stack else []
                    if call not in frames:  # an exception made it skip its own clearing up
                        del self._running[call]
                    elif _LEFT_TO_FINISH.isdisjoint(map(_package, frames[: frames.index(call)])):
                        throw = ctypes.pythonapi.PyThreadState_SetAsyncExc
                        throw(ctypes.c_ulong(thread), ctypes.py_object(_Interrupt))

    def watched(self) -> AbstractContextManager[None]:
        """The context in which a task runs. A subclass uses it to listen to another process."""
        return nullcontext()

    def check(self) -> None:
        if self.flag[0]:
            raise Halted


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]
