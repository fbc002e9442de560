"""A game's order of play, and how its games are played or recorded in plain Python."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, ClassVar

import numpy as np

from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.deck import JOKER, Deck, groups_of, pack_order
from oldmaid_sim.core.engine import Hands
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import NO_SEAT, Halt, Halted, Outcomes, blank_outcomes
from oldmaid_sim.engines.numpy import open_streams
from oldmaid_sim.engines.scripted.chance import refuse_outside_chance
from oldmaid_sim.engines.scripted.primitives import TableError, never_equals
from oldmaid_sim.engines.scripted.script import Script, counters_of
from oldmaid_sim.engines.scripted.table import (
    CHANGING_NUMBERS,
    FIRST_PILE,
    FIXED_NUMBERS,
    LISTS,
    MASK_BITS,
    NOWHERE,
    STOCK,
    Function,
    Table,
    caller,
)

# Given a script's place in the list and the name of a hook, it returns a function that calls
# that method. The function takes the engine's scripts, the table and the hook's own arguments.
Bind = Callable[[int, str], Function]


class Program:
    """One game's scripts, deck and order of play. Each kind of game has a subclass."""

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
        return self.game._traits.cap or 0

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
        hook = list(script._extends.hooks).index(name)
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
        return f"{type(script).__name__}.{list(script._extends.hooks)[hook]}, in game {game_number}"

    def name_methods(self) -> str:
        """Name every method that could be at fault, where the engine cannot tell which is."""
        declared = (each._declaration for each in self.scripts)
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
            culprit = self.program.name_call(table._script, table._hook, self.numbers[table._row])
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
    words = f"{type(error).__name__}: {error}"
    if words.endswith("requires string as left operand, not Numbered"):
        return str(never_equals("text"))
    # The user knows only `Table` and `int`, and not their subclasses.
    return words.replace(type(table).__name__, "Table").replace("'Numbered'", "'int'")


class RecordingTable(Table):
    """Records one game. A subclass overrides the methods whose names begin with `on_`."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.names = [name for group in groups_of(program.deck, program.match) for name in group]

    def on_event(self, event: int, giver: int, taker: int, card: int) -> None:
        """The order of play has reached a step. Each program numbers its own events."""

    def on_move(self, card: int, source: int, target: int, words: str) -> None:
        """A script has moved a card. The words say where, as in "from seat 1 to the stock"."""

    def on_discard(self, holder: int, card: int) -> None:
        """A card has gone out of play."""

    def on_shuffle(self, pile: int) -> None:
        """A script has shuffled a pile."""

    def play_game(self, key: RunKey, index: int) -> int | None:
        """Play one game, and return its loser or winner, or None if it is unfinished."""
        for script in self.program.scripts:
            refuse_outside_chance(script)
        batch = Batch(self.program, key, range(index, index + 1), Halt())
        batch.use_table(self)
        batch.play(range(1))
        (seat,) = batch.outcomes["seat"]
        return None if seat == NO_SEAT else int(seat)

    def hands(self) -> tuple[tuple[int, ...], ...]:
        return tuple(tuple(map(int, self.hand(seat))) for seat in range(self.players))

    def named_cards(self, holder: int) -> tuple[str, ...]:
        return tuple(self.names[card] for card in self.hand(holder))

    def named_hands(self) -> Hands:
        return tuple(map(self.named_cards, range(self.players)))

    def named_piles(self) -> dict[str, tuple[str, ...]]:
        """The cards of each numbered pile that has any, from the top."""
        piles = (pile for pile in range(FIRST_PILE, len(self._sizes)) if self.size(pile))
        return {holder_in_words(pile): self.named_cards(pile) for pile in piles}

    def undealt(self) -> tuple[str, ...]:
        """Any hidden card, and then the stock from the top."""
        hidden = () if self._hidden == NOWHERE else (self.names[self._hidden],)
        return hidden + self.named_cards(STOCK)

    def length_when_out(self, seat: int) -> int:
        return self._out_at[seat]

    def move(self, card: int, source: int, target: int) -> None:
        super().move(card, source, target)
        words = f"from {holder_in_words(source)} to {holder_in_words(target)}"
        self.on_move(int(card), int(source), int(target), words)

    def move_under(self, card: int, source: int, pile: int) -> None:
        super().move_under(card, source, pile)
        words = f"from {holder_in_words(source)} to the bottom of {holder_in_words(pile)}"
        self.on_move(int(card), int(source), int(pile), words)

    def shuffle(self, pile: int) -> None:
        super().shuffle(pile)
        self.on_shuffle(int(pile))

    def discard(self, seat: int, card: int) -> None:
        super().discard(seat, card)
        if seat >= STOCK:  # `_throw` reports a discard from a hand
            self.on_discard(int(seat), int(card))

    def _throw(self, seat: int, card: int) -> None:
        super()._throw(seat, card)
        self.on_discard(seat, card)

    def _notify(self, event: int, giver: int, taker: int, card: int) -> None:
        self.on_event(event, giver, taker, card)


def holder_in_words(holder: int) -> str:
    if holder < STOCK:
        return f"seat {int(holder)}"
    return "the stock" if holder == STOCK else f"pile {holder - FIRST_PILE}"
