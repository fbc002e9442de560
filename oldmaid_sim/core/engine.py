"""What plays or solves a game: the interfaces `Engine` and `Solver`, and what they return.

A family is a set of game classes that share their engines, such as the two passing games. Code
outside `games/` reaches a family only through `Family`, `Engine` and `Solver`. Their methods take
`game: Any`, so that each family can narrow that argument to its own class.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.flags import Flag, OptionValues
from oldmaid_sim.core.game import Game, option_names, register, registered_family
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import NO_SEAT, Halt, Outcomes, Probabilities
from oldmaid_sim.core.wording import Phrases, listed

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
    """Everything that happened in one game. Each family's subclass puts it into words."""

    length: int
    seat: int | None  # the loser or the winner; None if the game is unfinished
    dealt: Hands
    final_hands: Hands
    set_aside: tuple[str, ...]
    moves: Sequence[Move]
    standings: Sequence[tuple[int, ...]]  # a number for each seat, at each length from 0
    finishing_order: tuple[int, ...] = ()

    standing: ClassVar[str]  # what the numbers in `standings` measure, such as "Cards in hand"
    move_columns: ClassVar[tuple[str, ...]] = Move._fields

    def lines(self) -> Iterator[str]:
        """The lines of the printed replay, below its heading."""
        raise NotImplementedError

    def marked(self) -> tuple[str, list[tuple[bool, ...]]] | None:
        """A state that charts should mark, if any: its name, and who is in it at each length."""
        return None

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
# Plays a range of games. Its argument is the family's log to fill in, or None.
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
        """Play the games with these numbers, and fill in the family's log if one is given."""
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


class Family:
    """Everything that the package asks of a family of games.

    A subclass declared with ``games=[...]`` registers those classes, after which they can be
    played, saved and loaded. Only `engines` is required.
    """

    engines: ClassVar[Sequence[Engine]]  # the fastest first
    # The command line's flags. Any other option gets a flag that suits the type of its default.
    flags: ClassVar[Mapping[str, Flag]] = {}
    phrases: ClassVar[Phrases] = Phrases()

    def __init_subclass__(cls, games: Sequence[type[Game]] = ()) -> None:
        for kind in games:
            register(kind, cls())

    def engines_of(self, game: Any) -> Sequence[Engine]:
        """The engines to consider for a game. Some of them may not support its options."""
        return self.engines

    def settle_flags(self, game: Any, values: OptionValues) -> OptionValues:
        """Turn the values of flags into values of options, where several flags build one option."""
        return values

    def sentences(self, game: Any) -> Iterable[str]:
        """Describe the rules in plain words. The sentences must cover every option."""
        options = [name for name in option_names(game._base) if name != "players"]
        values = listed(f"{name}={getattr(game, name)!r}" for name in options)
        who = "1 player plays" if game.players == 1 else f"{game.players} players play"
        return [f"{who} {game._traits.name}{values and f', with {values}'}."]

    def contenders(self, game: Any, counts: Mapping[str, Array]) -> tuple[int, ...]:
        """`Traits.contenders`, corrected by a result's counts where the options cannot tell."""
        return tuple(game._traits.contenders)

    def solver(self, game: Any) -> Solver | None:
        return None

    def transcript(self, game: Any, key: RunKey, index: int) -> Transcript:
        """Play one game and record it move by move."""
        raise TypeError(f"{game._traits.name} has no replays")

    def records(self, game: Any, games: int, play: Play) -> Columns:
        """Play some games, and return the columns of `records` with a row for each game."""
        return outcome_columns(game, play(None))

    def record_bytes(self, game: Any) -> int:
        """The memory that `records` allows for a row. Raising it refuses calls that once worked."""
        return 72

    def moves(self, game: Any, lengths: Array, play: Play) -> Columns:
        """Play games of known lengths, and return the columns of `moves` without the numbering."""
        raise TypeError(f"{game._traits.name} has no table of moves")

    def moves_a_step(self, game: Any) -> int:
        """The number of rows that `moves` has for each step of a game's length."""
        return 1

    def penalties(self, game: Any) -> Sequence[str]:
        """The names of the penalties that this game's loser pays by custom, for summaries."""
        return ()

    def mean_penalty(self, game: Any, name: str) -> float | None:
        """The mean size of a named penalty for the loser, or None if the game cannot have it."""
        return None

    def evening_round(self, game: Any, dealer: int) -> Game:
        """The game that is played once the player who began in this seat is the dealer."""
        raise ValueError(
            f"an evening is for Old Maid, with a loser every round, not {game._traits.name}"
        )

    def fairness_options(self, game: Any) -> dict[str, Sequence[Any]]:
        """The options that `fairest_rules` varies, each with the values to try."""
        return {}


def family_of(game: Game) -> Family:
    family: Family = registered_family(game)
    return family


def outcome_columns(game: Game, outcomes: Outcomes) -> Columns:
    """The columns of `records` that every game has."""
    seat_column = "loser" if game._traits.outcome == "loss" else "winner"
    columns = {
        # An unfinished game gets -1, because pandas would leave a missing value out of a mean.
        seat_column: outcomes["seat"].view(np.int8).astype(np.int64),
        "length": outcomes["length"].astype(np.int64),
        "finished": outcomes["seat"] != NO_SEAT,
    }
    for name, kind, *_ in game._traits.counts:
        if kind == "score":
            columns |= by_seat(name, outcomes[name].astype(np.int32))
        elif kind != "counter":
            columns[name] = outcomes[name].view(bool if kind == "flag" else np.int8)
    return columns | counter_columns(game, outcomes)


def counter_columns(game: Game, outcomes: Outcomes) -> Columns:
    columns: Columns = {}
    for name in game._counter_names:
        columns |= by_seat(name, outcomes[name])
    return columns


def by_seat(name: str, rows: Array) -> Columns:
    """Make a column for each seat, named `name_0`, `name_1` and so on."""
    return {f"{name}_{seat}": row for seat, row in enumerate(rows)}
