"""What a family tells the scripted engines about a game, and playing that in plain Python."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, ClassVar

import numpy as np

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.backends.numpy import open_streams
from oldmaid_sim.backends.scripted.primitives import TableError
from oldmaid_sim.backends.scripted.script import Script, base_of, counters_of, declaration_of
from oldmaid_sim.backends.scripted.table import (
    CHANGING_NUMBERS,
    FIXED_NUMBERS,
    LISTS,
    MASK_BITS,
    Function,
    Table,
    caller,
    running_call,
)
from oldmaid_sim.core.deck import JOKER, Deck, groups_of, pack_order
from oldmaid_sim.core.game import traits_of
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import Halt, Halted, Outcomes, blank_outcomes

# Given a script's place in the list and the name of a hook, it returns a function that calls
# that method. The function takes the engine's scripts, the table and the hook's own arguments.
Bind = Callable[[int, str], Function]


class Program:
    """One game's scripts, deck and order of play. Each family has a subclass."""

    steps_a_turn: ClassVar[float]  # the work of a turn, where dealing a card is one step
    match = "rank"  # how the deck's cards fall into groups
    first = 1  # the seat that has the first turn
    reverse = False  # whether a seat takes a card on its turn, instead of giving one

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

    def dealt_to(self) -> list[int]:
        """The seat that gets each card of the usual deal."""
        raise NotImplementedError

    def order_of_play(self, bind: Bind) -> Function:
        """Make the function that plays games, in code that can be compiled.

        It takes the table, the scripts, the first and the end row, and a `Batch`'s arguments. It is
        compiled once for the scripts' classes, so it must not depend on fields or options.
        """
        raise NotImplementedError

    def own_arguments(
        self, outcomes: Outcomes, start: Array, step: Array, halt: Halt, log: Any
    ) -> tuple[Any, ...]:
        """Any further arguments of that function. It is compiled again for other types."""
        return ()

    def settings(self, cap: int) -> dict[str, Any]:
        """The numbers and lists of the table that stay the same for a whole run."""
        counters, dealt_to = counters_of(self.scripts), self.dealt_to()
        return _deck_settings(self.deck, self.match) | {
            "_players": self.game.players,
            "_scripts": len(self.scripts),
            "_cap": cap,
            "_first": self.first,
            "_reverse": self.reverse,
            "_dealt": len(dealt_to),
            "_dealt_to": dealt_to,
            "_counters": len(counters),
        }

    def bind(self, index: int, name: str) -> Function:
        """The `Bind` for plain Python."""
        script = self.scripts[index]
        hook = list(base_of(script).hooks).index(name)
        return caller(index, hook, getattr(type(script), name))

    def set_table(self, table: Table, cap: int) -> None:
        """Give a table in plain Python all of its state."""
        state: dict[str, Any] = dict.fromkeys(FIXED_NUMBERS + CHANGING_NUMBERS, 0)
        state |= {name: [0] * size for name, size in LISTS.items()}
        state |= self.settings(cap)
        state |= {
            "_deck": self.deck,
            "_match": self.match,
            "_counter_names": counters_of(self.scripts),
        }
        for name, value in state.items():
            setattr(table, name, value)

    def name_call(self, index: int, hook: int, game_number: int) -> str:
        script = self.scripts[index]
        return f"{type(script).__name__}.{list(base_of(script).hooks)[hook]}, in game {game_number}"

    def name_methods(self) -> str:
        """Name every method that could be at fault, where the engine cannot tell which is."""
        declared = map(declaration_of, self.scripts)
        return " or ".join(f"{each.name}.{name}" for each in declared for name in each.methods)


class Batch:
    """Some games of a program, with the outcomes that playing them fills in."""

    def __init__(
        self,
        program: Program,
        key: RunKey,
        numbers: range,
        halt: Halt,
        log: Any = None,
        cap: int | None = None,
    ) -> None:
        self.program, self.numbers, self.halt, self.cap = program, numbers, halt, cap or program.cap
        self.counters, players = counters_of(program.scripts), program.game.players
        self.outcomes = outcomes = blank_outcomes(program.game, len(numbers))
        totals = np.zeros((len(self.counters) * players, len(numbers)), np.int64)
        by_counter = totals.reshape(len(self.counters), players, len(numbers))
        outcomes.update(zip(self.counters, by_counter, strict=True))
        start, step = open_streams(key, numbers)
        own = program.own_arguments(outcomes, start, step, halt, log)
        self.arguments = start, step, halt.flag, outcomes["seat"], outcomes["length"], totals, *own
        self._plain: tuple[Table, Function] | None = None

    def use_table(self, table: Table, bind: Bind | None = None) -> None:
        self.program.set_table(table, self.cap)
        self._plain = table, self.program.order_of_play(bind or self.program.bind)

    def play(self, rows: range) -> None:
        """Play some of the games in plain Python."""
        if self._plain is None:
            self.use_table(Table())
        assert self._plain is not None
        (table, play), scripts = self._plain, self.program.scripts
        try:
            self.halt.run(play, table, scripts, rows.start, rows.stop, *self.arguments)
        except Halted:
            raise
        except Exception as error:
            row, script, hook = running_call(table)
            culprit = self.program.name_call(script, hook, self.numbers[row])
            raise ValueError(f"{culprit}: {_error_in_words(error, table)}") from error
        self.halt.check()


def _deck_settings(deck: Deck, match: str) -> dict[str, Any]:
    groups = groups_of(deck, match)
    group_of = [number for number, group in enumerate(groups) for _ in group]
    # A card without a rank or a suit ends up with -1 for both.
    faces = [
        pack_order(name) if deck.suited and name != JOKER else (-3, -1)
        for group in groups
        for name in group
    ]
    hideable = [card for card, n in enumerate(group_of) if deck.hidden and len(groups[n]) % 2 == 0]
    return {
        "_cards": len(deck),
        "_groups": len(groups),
        "_words": (len(deck) - 1) // MASK_BITS + 1,
        "_group": group_of,
        "_rank": [rank + 2 for rank, _ in faces],
        "_suit": [suit for _, suit in faces],
        "_odd": [len(group) % 2 for group in groups],
        "_first_card": [0, *accumulate(map(len, groups))],
        "_word_of": [card // MASK_BITS for card in range(len(deck))],
        "_bit_of": [1 << card % MASK_BITS for card in range(len(deck))],
        "_hideable": hideable,
        "_hideable_count": len(hideable),
    }


def _error_in_words(error: Exception, table: Table) -> str:
    if isinstance(error, TableError):
        return str(error)
    if isinstance(error, AttributeError) and error.obj is table:
        calls = sorted(name for name in vars(Table) if not name.startswith("_"))
        return f"the table has no {error.name!r}; it has {', '.join(calls)}"
    # The user knows only `Table`, and not the subclasses that watch or record a game.
    return f"{type(error).__name__}: {error}".replace(type(table).__name__, "Table")
