"""How a family of games is played and solved. Code outside `games/` knows no more than this."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from oldmaid_sim._util import checks
from oldmaid_sim._util.arrays import Array
from oldmaid_sim._util.words import listed
from oldmaid_sim.core.flags import Flag, Grid
from oldmaid_sim.core.game import (
    Game,
    option_names,
    options_in_force,
    register,
    registered_class,
    registered_family,
    traits_of,
)
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import NO_SEAT, Halt, Outcomes
from oldmaid_sim.core.transcript import Transcript
from oldmaid_sim.core.wording import Phrases

Columns = dict[str, Array]  # of a table; a masked array has missing values
Play = Callable[[Any], Outcomes]  # plays some games, and fills in the family's log unless None


class CannotCompile(ValueError):
    """A user's code that numba doesn't take. It can still run in plain Python."""


class Method:
    """An engine or a solver. It is never given a game with an option that it doesn't list."""

    options: ClassVar[frozenset[str]]

    def gap(self, game: Any) -> str | None:
        """What it lacks for a game, in words; None if it lacks nothing."""
        for option, value in options_in_force(game).items():
            if option not in self.options:
                return f"{option}={checks.shown(value)}"
        return None


class Engine(Method):
    """One way to play. All of a game's engines give the same outcomes."""

    name: ClassVar[str]  # "numba", "numpy" or "reference"

    def play(self, game: Any, key: RunKey, numbers: range, halt: Halt, log: Any = None) -> Outcomes:
        raise NotImplementedError

    def seconds(self, game: Any) -> float:
        """A guess at what one game takes, good to a small factor. It affects no result."""
        return 1e-4

    def prepared(self, game: Any, key: RunKey) -> Self:
        """The engine for one run, after any checks of a user's code. It may raise CannotCompile."""
        return self

    def is_ready(self, game: Any) -> bool:
        """Whether it can start without compiling."""
        return True

    def count_values(self, values: Array) -> Array:
        return np.bincount(values)


class Family:
    """Subclass it with ``games=[...]``, and those classes can be played, saved and loaded."""

    engines: ClassVar[Sequence[Engine]]  # the fastest first
    # For the command line. An option that isn't listed gets a flag by the type of its default.
    flags: ClassVar[Mapping[str, Flag]] = {}
    phrases: ClassVar[Phrases] = Phrases()

    def __init_subclass__(cls, games: Sequence[type[Game]] = ()) -> None:
        for kind in games:
            register(kind, cls())

    def engines_of(self, game: Any) -> Sequence[Engine]:
        """Those that might play a game."""
        return self.engines

    def settle_flags(self, game: Any, grid: Grid) -> Grid:
        """The changes to a game's options that some flags' values stand for."""
        return grid

    def sentences(self, game: Any) -> Iterable[str]:
        """The rules in plain words, which cover every option."""
        options = [name for name in option_names(registered_class(game)) if name != "players"]
        values = listed(f"{name}={getattr(game, name)!r}" for name in options)
        return [
            f"{game.players} players play {traits_of(game).name}{values and f', with {values}'}."
        ]

    def contenders(self, game: Any, counts: Mapping[str, Array]) -> tuple[int, ...]:
        """The game's contenders, with the help of a result's counts where options can't tell."""
        return traits_of(game).contenders

    def solver(self, game: Any) -> Any:
        """What solves the game exactly, or None."""
        return None

    def story(self, game: Any, key: RunKey, index: int) -> Transcript:
        """One game, move by move."""
        raise TypeError(f"{traits_of(game).name} has no replays")

    def records(self, game: Any, games: int, play: Play) -> Columns:
        """A row for each of some games."""
        return outcome_columns(game, play(None))

    def record_bytes(self, game: Any) -> int:
        """The memory that `records` allows for a row. Raising it would refuse released calls."""
        return 72

    def moves(self, game: Any, lengths: Array, play: Play) -> Columns:
        """The rows of `moves` for some games of these lengths, without their numbers."""
        raise TypeError(f"{traits_of(game).name} has no table of moves")

    def moves_a_step(self, game: Any) -> int:
        return 1

    def mean_raps(self, game: Any) -> float | None:
        """The loser's mean penalty in raps, or None if the game has no such thing."""
        return None

    def pays_raps(self, game: Any) -> bool:
        """Whether summaries should show that penalty."""
        return False

    def evening_round(self, game: Any, dealer: int) -> Game:
        """The game that is played once the player who began in this seat is the dealer."""
        raise ValueError(
            f"an evening is for Old Maid, with a loser every round, not {traits_of(game).name}"
        )

    def fairness_options(self, game: Any) -> dict[str, Sequence[Any]]:
        """The options among which `fairest_rules` looks, with their values."""
        return {}


def family_of(game: Game) -> Family:
    family: Family = registered_family(game)
    return family


def outcome_columns(game: Game, outcomes: Outcomes) -> Columns:
    """Outcomes as `records` shows them."""
    finished = outcomes["seat"] != NO_SEAT
    columns = {
        # -1 and not a missing value, which pandas would drop from denominators.
        "loser" if traits_of(game).outcome == "loss" else "winner": outcomes["seat"]
        .view(np.int8)
        .astype(np.int64),
        "length": outcomes["length"].astype(np.int64),
        "finished": finished,
    }
    for name, kind, *_ in traits_of(game).counts:
        if kind == "score":
            columns |= by_seat(name, outcomes[name].astype(np.int32))
        else:
            columns[name] = outcomes[name].view(bool if kind == "flag" else np.int8)
    return columns


def by_seat(name: str, rows: Array) -> Columns:
    return {f"{name}_{seat}": row for seat, row in enumerate(rows)}
