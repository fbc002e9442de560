"""A game's order of play, and how its games are played or recorded in plain Python."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, ClassVar, NamedTuple

import numpy as np

from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.deck import JOKER, Deck, groups_of, pack_order
from oldmaid_sim.core.engine import Hands
from oldmaid_sim.core.stream import U32, RunKey
from oldmaid_sim.core.tally import (
    NAMED,
    NO_SEAT,
    NOBODY,
    SEVERAL,
    Halt,
    Halted,
    Outcomes,
    blank_outcomes,
)
from oldmaid_sim.engines.numpy import open_streams
from oldmaid_sim.engines.scripted.chance import refuse_outside_chance
from oldmaid_sim.engines.scripted.primitives import (
    TableError,
    as_list,
    fail,
    is_list,
    lowest_bit,
    never_equals,
    whole,
    whole_seat,
)
from oldmaid_sim.engines.scripted.script import Script
from oldmaid_sim.engines.scripted.table import (
    ACE,
    CHANGING_NUMBERS,
    FIRST_PILE,
    FIXED_NUMBERS,
    HOLDERS,
    LISTS,
    MASK_BITS,
    MEMORY,
    NOWHERE,
    STOCK,
    WORDS,
    Function,
    Table,
)

COMPILES_UNCHECKED = True
# Given a script's place in the list and the name of a hook, it returns a function that calls
# that method. The function takes the engine's scripts, the table and the hook's own arguments.
Bind = Callable[[int, str], Function]


class Program:
    """One game's scripts, deck and order of play. Each kind of game has a subclass."""

    steps_a_turn: ClassVar[float]  # the work of a turn, where dealing a card is one step
    match = "rank"  # how the deck's cards fall into groups
    first = 1  # the seat that has the first turn
    reverse = False  # whether a seat takes a card on its turn, instead of giving one
    seats_leave = False  # whether the scripts put seats out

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
    def counter_names(self) -> tuple[str, ...]:
        return *self.game._counter_names, *self.game._table_counter_names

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
        dealt_to = self.dealt_to()
        return _deck_settings(self.deck, self.match) | {
            "_players": self.game.players,
            "_scripts": len(self.scripts),
            "_cap": cap,
            "_first": self.first % self.game.players,
            "_seats_leave": self.seats_leave,
            "_reverse": self.reverse,
            "_dealt": len(dealt_to),
            "_dealt_to": dealt_to,
            "_counters": len(self.counter_names),
            "_seat_counters": len(self.game._counter_names),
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
        state |= {"_deck": self.deck, "_match": self.match, "_counter_names": self.counter_names}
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
        game, counters, games = program.game, program.counter_names, len(numbers)
        self.outcomes = outcomes = blank_outcomes(game, games)
        totals = np.zeros((len(counters), game.players, games), np.int64)
        for name, rows in zip(counters, totals, strict=True):
            outcomes[name] = rows if name in game._counter_names else rows[0]
        self.ends = Ends(
            outcomes["seat"],
            outcomes.get(NAMED, np.zeros(games, np.int64)),
            outcomes.get("tied", np.zeros(games, np.uint8)),
            outcomes["length"],
            totals.reshape(len(counters) * game.players, games),
        )
        start, step = open_streams(key, numbers)
        own = program.own_arguments(outcomes, start, step, halt, log)
        self.arguments = start, step, halt.flag, self.ends, *own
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


# The steps that every order of play has. Like the table's methods, they may be compiled.


class Ends(NamedTuple):
    """The arrays that take each game's outcomes."""

    seat: Array
    named: Array
    tied: Array
    length: Array
    totals: Array  # by counter and seat


def caller(script: int, hook: int, method: Function) -> Function:
    """Wrap a method of the script that has this place in the list."""

    def call(scripts: Any, table: Table, *arguments: Any) -> Any:
        table._script, table._hook = script, hook
        table._made = table._loops = 0
        answer = method(scripts[script], table, *arguments)
        table._as_seat(table._turn)
        if table._direction != 1 and table._direction != -1:
            fail("table.direction must be 1 or -1, not {}", table._direction)
        return answer

    return call


def begin_game(table: Table, row: int, start: int, step: int) -> None:
    """Clear the table, and open the game's random stream."""
    table._row, table._step = row, whole(step)
    table._position = (whole(start) - table._step) & U32
    table._turn, table._direction, table._last_turn = table._first, 1, -1
    table._length, table._opening, table._holding, table._seats_in = 0, 1, 0, table._players
    table._hidden = table._hidden_group = NOWHERE
    for seat in range(table._players):
        table._sizes[seat] = table._discarded[seat] = 0
        table._place[seat] = table._out_at[seat] = 0
        table._left[seat], table._right[seat] = seat + 1, seat - 1
    table._left[table._players - 1], table._right[0] = 0, table._players - 1
    for pile in range(STOCK, HOLDERS):
        table._sizes[pile] = 0
    for at in range(table._players * WORDS):
        table._masks[at] = table._doubles[at] = 0
    for at in range(table._players * table._groups):
        table._counts[at] = 0
    for at in range(2 * table._scripts * MEMORY):
        table._memory[at] = 0
    for at in range(table._counters * table._players):
        table._totals[at] = 0


def end_game(table: Table, decide: Function, scripts: Any, finished: bool, ends: Ends) -> None:
    """Ask `winner` or `loser` about a game that is finished, and write down its outcomes."""
    row, seat, named = table._row, NO_SEAT, 0
    table._tied = 0
    if finished:
        answer = decide(scripts, table)
        if is_list(answer):
            for each in as_list(answer):
                named = table._with_seat(named, each)
        elif whole_seat(answer) != NOBODY:
            named = table._with_seat(0, answer)
        seat = NOBODY if not named else SEVERAL if named & (named - 1) else lowest_bit(named)
    ends.seat[row], ends.named[row], ends.tied[row] = seat, named, table._tied
    ends.length[row] = table._length
    for at in range(len(ends.totals)):
        ends.totals[at, row] = table._totals[at]


def _shuffle_deck(table: Table) -> int:
    """Shuffle all but a hidden card into the stock's ring, and return how many there are."""
    if table._hideable_count:
        table._hide(table._hideable[table._below(table._hideable_count)])
    size = 0
    for card in range(table._cards):
        if card != table._hidden:
            other = table._below(size + 1)
            table._rings[size] = table._rings[other]
            table._rings[other] = card
            size += 1
    return size


def usual_deal(scripts: Any, table: Table) -> None:
    """Shuffle the deck and deal all of it, for scripts that don't override `deal`."""
    for place in range(_shuffle_deck(table)):
        table._put(table._dealt_to[place], table._rings[place])


def make_stock(scripts: Any, table: Table) -> None:
    """Shuffle the deck and make it the stock, for a script that overrides `deal`."""
    size = _shuffle_deck(table)
    table._sizes[STOCK], table._top[STOCK] = size, size - 1
    for place in range(size):
        table._holder[table._rings[place]] = STOCK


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
    first_of_rank, next_of_rank = [NOWHERE] * (ACE + 1), [NOWHERE] * len(deck)
    for card, (rank, _) in enumerate(faces):
        if rank >= 0:
            next_of_rank[card], first_of_rank[rank + 2] = first_of_rank[rank + 2], card
    return {
        "_suited": deck.suited,
        "_first_of_rank": first_of_rank,
        "_next_of_rank": next_of_rank,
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

    def play_game(self, key: RunKey, index: int) -> tuple[int, ...] | None:
        """Play one game, and return its losers or winners, or None if it is unfinished."""
        for script in self.program.scripts:
            refuse_outside_chance(script)
        batch = Batch(self.program, key, range(index, index + 1), Halt())
        batch.use_table(self)
        batch.play(range(1))
        seats = tuple(seat for seat in range(self.players) if batch.ends.named[0] >> seat & 1)
        return None if batch.ends.seat[0] == NO_SEAT else seats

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
