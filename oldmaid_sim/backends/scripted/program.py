"""What a family tells the scripted engines about a game, and playing that in plain Python."""

from collections.abc import Callable, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any, ClassVar

import numpy as np

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.backends.numpy import open_streams
from oldmaid_sim.backends.scripted.script import Script, base_of, counters_of, declaration_of
from oldmaid_sim.backends.scripted.table import (
    Function,
    Table,
    TableError,
    caller,
    running_call,
    set_up,
    table_settings,
)
from oldmaid_sim.core.deck import Deck
from oldmaid_sim.core.game import traits_of
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import Halt, Outcomes, blank_outcomes

# Given a script's place in the list and the name of a hook, it returns a function that calls
# that method. The function takes the engine's scripts, the table and the hook's own arguments.
Bind = Callable[[int, str], Function]


class Program:
    """One game's scripts, deck and order of play. Each family has a subclass."""

    steps_a_turn: ClassVar[float]  # the work of a turn, where dealing a card is one step
    match = "rank"  # how the deck's cards fall into groups

    def __init__(self, game: Any, deck: Deck | None = None) -> None:
        """The deck may be passed on from an earlier program of the same run."""
        self.game, self._deck = game, deck

    @cached_property
    def deck(self) -> Deck:
        return self._deck or self.make_deck()

    @property
    def cap(self) -> int:
        return traits_of(self.game).cap or 0

    @property
    def scripts(self) -> Sequence[Script]:
        raise NotImplementedError

    def make_deck(self) -> Deck:
        raise NotImplementedError

    def typical_length(self) -> float:
        """A guess at a game's length, for use before any has been played."""
        raise NotImplementedError

    def play_settings(self, cap: int) -> dict[str, Any]:
        """What `table.play_settings` returns for this game."""
        raise NotImplementedError

    def order_of_play(self, bind: Bind) -> Function:
        """Make the function that plays games, in code that numba can compile.

        It takes the table, the scripts and then the `arguments`. It may depend on the scripts'
        classes, but not on their fields or on the game's options, since it is compiled once.
        """
        raise NotImplementedError

    def own_arguments(
        self, outcomes: Outcomes, start: Array, step: Array, halt: Halt, log: Any
    ) -> tuple[Any, ...]:
        """Any further arguments of that function. It is compiled again for other types."""
        return ()

    def settings(self, cap: int) -> dict[str, Any]:
        counters = counters_of(self.scripts)
        return table_settings(self.deck, self.match, counters) | self.play_settings(cap)

    def arguments(
        self, key: RunKey, numbers: range, halt: Halt, log: Any
    ) -> tuple[Outcomes, tuple[Any, ...]]:
        """Blank outcomes for some games, and the arguments through which they are filled in."""
        outcomes, counters = blank_outcomes(self.game, len(numbers)), counters_of(self.scripts)
        totals = np.zeros((len(counters) * self.game.players, len(numbers)), np.int64)
        by_counter = totals.reshape(len(counters), self.game.players, len(numbers))
        outcomes.update(zip(counters, by_counter, strict=True))
        start, step = open_streams(key, numbers)
        own = self.own_arguments(outcomes, start, step, halt, log)
        return outcomes, (
            start,
            step,
            halt.flag,
            outcomes["seat"],
            outcomes["length"],
            totals,
            *own,
        )

    def bind(self, index: int, name: str) -> Function:
        """The `Bind` for plain Python."""
        script = self.scripts[index]
        hook = list(base_of(script).hooks).index(name)
        return caller(index, hook, getattr(type(script), name), itemgetter(index))

    def set_table(self, table: Table, cap: int | None = None) -> None:
        counters = counters_of(self.scripts)
        set_up(table, self.settings(cap or self.cap), self.deck, self.match, counters)

    def play(
        self,
        table: Table,
        key: RunKey,
        numbers: range,
        halt: Halt,
        log: Any = None,
        bind: Bind | None = None,
    ) -> Outcomes:
        """Play some games in plain Python, at a table that has been set."""
        outcomes, (start, step, *rest) = self.arguments(key, numbers, halt, log)
        play_games = self.order_of_play(bind or self.bind)
        try:
            play_games(table, self.scripts, start.tolist(), step.tolist(), *rest)
        except Exception as error:
            row, script, hook = running_call(table)
            culprit = self.name_call(script, hook, numbers[row])
            raise ValueError(f"{culprit}: {_error_in_words(error, table)}") from error
        halt.check()
        return outcomes

    def name_call(self, index: int, hook: int, game_number: int) -> str:
        script = self.scripts[index]
        return f"{type(script).__name__}.{list(base_of(script).hooks)[hook]}, in game {game_number}"

    def name_methods(self, game_number: int) -> str:
        """Name every method that could be at fault, where the engine cannot tell which is."""
        declared = map(declaration_of, self.scripts)
        methods = " or ".join(f"{each.name}.{name}" for each in declared for name in each.methods)
        return f"{methods}, in game {game_number}"


def _error_in_words(error: Exception, table: Table) -> str:
    if isinstance(error, TableError):
        return str(error)
    if isinstance(error, AttributeError) and error.obj is table:
        calls = sorted(name for name in vars(Table) if not name.startswith("_"))
        return f"the table has no {error.name!r}; it has {', '.join(calls)}"
    # The user knows only `Table`, and not the subclasses that watch or record a game.
    return f"{type(error).__name__}: {error}".replace(type(table).__name__, "Table")
