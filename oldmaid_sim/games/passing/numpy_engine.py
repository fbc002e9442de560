"""The passing games' numpy engine.

The overhead of one numpy call equals its work on thousands of games, so neighbouring seats that
choose their cards in the same way share each call.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import groupby
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.engine import Engine
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import NO_SEAT, Halt, Outcomes, blank_outcomes
from oldmaid_sim.engines.numpy import (
    GameArrays,
    choose_row,
    deal_hands,
    moved,
    play_in_pool,
    small_below,
    word_at,
)
from oldmaid_sim.engines.scripted.chance import refuse_outside_chance
from oldmaid_sim.engines.scripted.fingerprint import CodeAtStart
from oldmaid_sim.games.passing.game import (
    FIRST_TARGET,
    NEW_TARGET,
    OPTIONS,
    WINNER_TIE,
    MyShipSails,
    Ochse,
    PassingGame,
    PassLog,
    seat_strategies,
    seconds_on_numpy,
    setup_of,
)
from oldmaid_sim.games.passing.strategies import (
    WORDS_A_TURN,
    OwnStrategy,
    Strategy,
    Turn,
    ask,
    memory_size,
    patience_of,
)

# Hands for the passing games' numpy engine: one integer each, with a bit for each card.
#
# A card is its number, as a byte, and a suit is the number of its lowest card. A number of 64 or
# more has no bit and no suit, so passing it changes nothing.


_BITS = 1 << np.arange(8, dtype=np.uint8)[:, None]
# Entry ``place << 8 | byte`` is the byte's set bit that has `place` set bits below it.
_SO_FAR = (np.arange(256) & _BITS != 0).cumsum(axis=0)
_NTH_BIT = np.concatenate([(place < _SO_FAR).argmax(axis=0) for place in range(8)]).astype(np.uint8)


class Packing:
    """Operations on packed hands, for a pack with this many ranks."""

    def __init__(self, ranks: int) -> None:
        self.ranks, self.cards = ranks, 4 * ranks
        self.dtype = np.dtype("<u4" if self.cards <= 32 else "<u8")
        self.suits = np.arange(4, dtype=np.uint8)[:, None] * ranks
        self._suit_masks = self.suit_mask(self.suits)
        self._byte_ones = int.from_bytes(b"\1" * self.dtype.itemsize)

    def deal(self, hand_sizes: Sequence[int], start: Array, step: Array) -> Array:
        """Hands of shape (seats, games)."""
        words = deal_hands(range(self.cards), hand_sizes, start, step)
        hands = np.empty((len(hand_sizes), len(start)), self.dtype)
        parts = hands.view("<u2").reshape(*hands.shape, -1)
        for word in range(words.shape[1]):
            parts[..., word] = words[:, word]
        return hands

    def mask(self, card: Array) -> Array:
        mask = card.astype(self.dtype)
        np.left_shift(1, mask, out=mask)
        return mask

    def suit_mask(self, suit: Array) -> Array:
        mask = suit.astype(self.dtype)
        np.left_shift(2**self.ranks - 1, mask, out=mask)
        return mask

    def suit_of(self, card: Array) -> Array:
        suit: Array = card // self.ranks
        suit *= self.ranks
        return suit

    def suit_lengths(self, hand: Array) -> Array:
        """Count each hand's cards of each suit, along a new first axis."""
        lengths = np.empty((4, *hand.shape), np.uint8)
        for mask, length in zip(self._suit_masks, lengths, strict=True):
            np.bitwise_count(hand & mask, out=length)
        return lengths

    def lowest(self, hand: Array, suit: Array) -> Array:
        """Each hand's lowest card of a suit that it holds."""
        rest = (hand >> suit.astype(self.dtype)).astype(np.uint32, copy=False)
        card: Array = np.bitwise_count(~rest & (rest - 1))
        return card + suit

    def pick(self, hand: Array, below: Callable[[Array], Array]) -> Array:
        """Pick a card from each hand. `below` is given the hands' sizes, and chooses its index."""
        # Multiplying by a 1 in each byte adds every byte to all the bytes above it.
        so_far = np.bitwise_count(hand.view(np.uint8))
        whole = so_far.view(self.dtype)
        whole *= self._byte_ones
        sizes = so_far[..., self.dtype.itemsize - 1 :: self.dtype.itemsize]
        place = below(sizes).astype(np.uint8)
        # This array is reused, to stay within the processor's cache.
        wide = place.astype(self.dtype)
        wide *= self._byte_ones
        np.less_equal(so_far, wide.view(np.uint8), out=wide.view(bool))
        wide *= 0xFF  # a mask of the bytes below the card's
        card: Array = np.bitwise_count(wide)
        wide &= hand
        place -= np.bitwise_count(wide)
        wide[...] = card
        byte = np.right_shift(hand, wide, out=wide).astype(np.uint8)
        card += _NTH_BIT.take(place.astype(np.uint16) << 8 | byte)
        return card

    def unpacked(self, hand: Array) -> Array:
        """Turn hands into an array of booleans, of shape (games, cards)."""
        flags = np.unpackbits(hand.view(np.uint8), bitorder="little").reshape(len(hand), -1)
        return np.ascontiguousarray(flags[:, : self.cards]).view(bool)

    def packed(self, flags: Array) -> Array:
        """The inverse of `unpacked`. It follows the memory layout, as numpy packs rows slowly."""
        games = len(flags)
        hands = np.zeros(games, self.dtype)
        if flags.flags.f_contiguous:
            parts = hands.view(np.uint8).reshape(games, -1)
            for first in range(0, self.cards, 8):
                eight = flags.T[first : first + 8].view(np.uint8)
                parts[:, first // 8] = np.bitwise_or.reduce(eight * _BITS[: len(eight)])
            return hands
        bits = np.append(np.packbits(flags, bitorder="little"), np.zeros(8, np.uint8))
        for row in (0, 1):  # two rows fill a whole number of bytes
            offset, shift = divmod(row * self.cards, 8)
            every_other = hands[row::2]
            words: Array = np.ndarray(len(every_other), self.dtype, bits, offset, (self.ranks,))
            np.right_shift(words, shift, out=every_other)
        hands &= 2**self.cards - 1
        return hands


class TurnSource(NamedTuple):
    """The engine's own arrays, from which a `LazyTurn` computes its attributes."""

    packing: Packing
    hand: Array
    counter: Array  # each game's stream at this turn
    step: Array


class LazyTurn(Turn):
    """A `Turn` that computes each array only when a strategy reads it.

    Its narrow tables are stored by column, because numpy then reduces their rows much faster.
    """

    _source: TurnSource

    def __new__(cls, **arrays: Array) -> Turn:  # type: ignore[misc]
        # `dataclasses.replace` passes every array and no source, and `copy.copy` nothing.
        return Turn(**arrays) if arrays else object.__new__(cls)

    @classmethod
    def of(cls, source: TurnSource, received: Array, number: Array, memory: Array) -> Self:
        turn = object.__new__(cls)
        turn._source, turn.received, turn.number, turn.memory = source, received, number, memory
        return turn

    @cached_property
    def hand(self) -> Array:  # type: ignore[override]
        return self._source.packing.unpacked(self._source.hand)

    @cached_property
    def random(self) -> Array:  # type: ignore[override]
        positions = np.arange(1, WORDS_A_TURN)[:, None]
        return word_at(moved(self._source.counter, self._source.step, positions)).T / 2**32

    @cached_property
    def _pick_random(self) -> Array:  # type: ignore[override]
        return word_at(self._source.counter) * 2.0**-32

    @cached_property
    def suit_lengths(self) -> Array:
        return self._source.packing.suit_lengths(self._held()).astype(np.int64).T

    def pick(self, allowed: ArrayLike = True) -> Array:
        packing, held = self._source.packing, self._held()
        flags = np.broadcast_to(np.asarray(allowed, dtype=bool), (len(held), packing.cards))
        among = held & packing.packed(flags if flags.strides[0] else flags[:1])
        if not among.all():
            np.copyto(among, held, where=among == 0)
        return packing.pick(among, lambda sizes: self._pick_random * sizes).astype(np.int64)

    @property
    def _ranks(self) -> int:
        return self._source.packing.ranks

    def _held(self) -> Array:
        if "hand" in vars(self):  # the strategy has seen it, and may have written to it
            return self._source.packing.packed(np.asarray(self.hand, dtype=bool))
        return self._source.hand


@dataclass
class GameStates(GameArrays):
    hands: Array  # (seats, games), in the form of `packed_hands`
    suit_lengths: Array  # (suits, seats, games): keeping count is quicker than counting bits
    target: Array  # (seats, games)
    misses: Array  # (seats, games): cards in a row that were not of the target suit
    received: Array  # (seats, games): kept for users' strategies only
    memory: Array  # (seats with a user's strategy, slots, games)
    start: Array  # the stream at position 0
    counter: Array  # (givers in a pass, games): the stream at their next choices
    step: Array
    length: Array
    playing: Array


class PassPlan(NamedTuple):
    """Who takes part in one pass. A row is a giver's index among that pass's givers."""

    givers: slice
    runs: list[tuple[slice, slice]]  # the rows and seats of neighbours that choose alike
    routes: list[tuple[slice, slice]]  # rows, and the seats that take their cards


def play(
    game: PassingGame, key: RunKey, numbers: range, halt: Halt, log: PassLog | None = None
) -> Outcomes:
    outcomes = blank_outcomes(game, len(numbers))
    play_in_pool(PassingPoolEngine(game, outcomes, log), key, numbers, halt)
    return outcomes


class UncompiledEngine(Engine):
    """An engine that can call a user's strategy."""

    options = OPTIONS
    play_games: ClassVar[Callable[..., Outcomes]]
    code: CodeAtStart | None = None  # `prepared` sets this on a copy of the engine

    def prepared(self, game: PassingGame, key: RunKey) -> Self:
        engine, strategies = copy.copy(self), [own.code for own in game._traits.own_code]
        for strategy in strategies:
            refuse_outside_chance(strategy)
        engine.code = CodeAtStart(strategies) if strategies else None
        return engine

    def play(self, game: Any, key: RunKey, numbers: range, halt: Halt, log: Any = None) -> Outcomes:
        if self.code:
            self.code.refuse_stale_worker([own.code for own in game._traits.own_code])
        outcomes = halt.run(type(self).play_games, game, key, numbers, halt, log)
        if 1 in numbers:  # once in a run, as soon as one game could affect another
            halt.run(refuse_outside_state, game, key, halt)
        return outcomes


class Vectorised(UncompiledEngine):
    name = "numpy"
    play_games = staticmethod(play)
    seconds = staticmethod(seconds_on_numpy)


class PassingPoolEngine:
    def __init__(self, game: PassingGame, outcomes: Outcomes, log: PassLog | None) -> None:
        self.game = game
        self.outcomes = outcomes
        self.log = log
        self.setup = setup_of(game)
        self.pool_size = 2**16 if self.setup.givers == 1 else 2**15  # to fit the processor's cache
        self.packing = Packing(len(self.setup.ranks))
        self.suits = self.packing.suits[:, None]
        self.strategies = seat_strategies(game)
        patience = [patience_of(each) or 0 for each in self.strategies]
        self.patience = np.array(patience, np.min_scalar_type(max(patience)))[:, None]
        self.has_targets = any(patience)
        self.own_seats = [
            seat for seat, each in enumerate(self.strategies) if isinstance(each, OwnStrategy)
        ]
        if isinstance(game, Ochse):
            self.passes = [self._plan(range(seat, seat + 1)) for seat in (1, 2, 3, 0)]
        else:
            self.passes = [self._plan(range(game.players))]

    def _plan(self, givers: range) -> PassPlan:
        def method(seat: int) -> object:
            if seat in self.own_seats:
                return seat
            return "by target" if self.patience[seat] else self.strategies[seat]

        first, past, runs = givers.start, givers.stop, []
        for _, neighbours in groupby(givers, method):
            run = list(neighbours)
            low, high = run[0], run[-1] + 1
            runs.append((slice(low - first, high - first), slice(low, high)))
        onward = min(past, self.game.players - 1) - first  # the last seat's card goes round to 0
        routes = [(slice(onward), slice(first + 1, first + 1 + onward))] if onward else []
        if onward < len(givers):
            routes.append((slice(onward, None), slice(1)))
        return PassPlan(slice(first, past), runs, routes)

    def deal(self, row: Array, start: Array, step: Array) -> GameStates:
        players = self.game.players
        seats = np.arange(players)[:, None]
        hands = self.packing.deal([self.setup.hand_size] * players, start, step)
        lengths = self.packing.suit_lengths(hands)
        target = np.zeros(hands.shape, np.uint8)
        if self.has_targets:
            target = self._longest(lengths, moved(start, step, FIRST_TARGET - seats))
        slots = max(map(memory_size, self.strategies))
        return GameStates(
            row,
            hands,
            lengths,
            target,
            np.zeros(hands.shape, self.patience.dtype),
            np.full((players if self.own_seats else 0, len(row)), -1, np.int8),
            np.zeros((len(self.own_seats), slots, len(row)), np.int64),
            start,
            moved(start, step, self.packing.cards + WORDS_A_TURN * seats[: self.setup.givers]),
            step,
            np.zeros(len(row), np.uint32),
            lengths.max(axis=(0, 1)) < self.setup.hand_size,
        )

    def play_round(self, games: GameStates) -> Array:
        pass_step = games.step * (WORDS_A_TURN * self.setup.givers)
        for plan in self.passes:
            chosen = [self._choose(games, seats, games.counter[rows]) for rows, seats in plan.runs]
            cards = np.concatenate(chosen) if len(chosen) > 1 else chosen[0]
            cards |= games.playing.view(np.uint8) - 1  # 255, which is no card, if a game is over
            if self.log is not None:
                self._note(self.log, games, cards)
            games.counter += pass_step
            games.length += games.playing
            self._hand_on(games, cards, plan)
            games.playing &= games.length < self.game.max_passes
        return ~games.playing

    def _note(self, log: PassLog, games: GameStates, cards: Array) -> None:
        lanes = np.flatnonzero(games.playing)
        first = log.first_move[games.row[lanes]] + games.length[lanes] * len(cards)
        log.card[first + np.arange(len(cards))[:, None]] = cards[:, lanes]

    def _hand_on(self, games: GameStates, cards: Array, plan: PassPlan) -> None:
        masks, suit = self.packing.mask(cards), self.packing.suit_of(cards)
        in_suit = (suit == self.suits).view(np.uint8)
        games.hands[plan.givers] ^= masks
        games.suit_lengths[:, plan.givers] -= in_suit
        for rows, takers in plan.routes:
            games.hands[takers] |= masks[rows]
            lengths = games.suit_lengths[:, takers]
            lengths += in_suit[:, rows]
            games.playing &= np.maximum.reduce(lengths, (0, 1)) < self.setup.hand_size
            if self.own_seats:
                games.received[takers] = cards[rows]
            if self.has_targets:
                misses = games.misses[takers]
                misses += 1
                misses *= (suit[rows] != games.target[takers]).view(np.uint8)

    def _choose(self, games: GameStates, seats: slice, counter: Array) -> Array:
        """The cards that neighbours with one way of choosing pass, of shape (seats, games)."""
        strategy, hands, packing = self.strategies[seats.start], games.hands[seats], self.packing
        if isinstance(strategy, OwnStrategy):
            return self._ask(games, seats.start, strategy, counter[0])[None]
        if strategy == "greedy":
            lengths = games.suit_lengths[:, seats] - 1  # an empty suit wraps round to the longest
            suit = choose_row(lengths == lengths.min(axis=0), counter) * packing.ranks
            return packing.lowest(hands, suit)
        if strategy == "random":
            # In Ochse, all but the first to pass have just been handed a card.
            size = self.setup.hand_size + (isinstance(self.game, Ochse) and seats.start != 1)
            return packing.pick(hands, lambda _: small_below(size, counter))
        self._change_targets(games, seats, counter)
        unwanted = ~packing.suit_mask(games.target[seats])
        unwanted &= hands
        return packing.pick(unwanted, lambda sizes: small_below(sizes.astype(np.uint32), counter))

    def _change_targets(self, games: GameStates, seats: slice, counter: Array) -> None:
        due = np.flatnonzero(games.misses[seats] == self.patience[seats])
        if len(due):
            counter = moved(counter.take(due), games.step.take(due, mode="wrap"), NEW_TARGET)
            due += seats.start * len(games)
            others = games.suit_lengths.reshape(4, -1).take(due, axis=1) + 1
            others *= (games.target.take(due) != self.packing.suits).view(np.uint8)
            games.target.put(due, self._longest(others, counter))
            games.misses.put(due, 0)

    def _longest(self, lengths: Array, counter: Array) -> Array:
        return choose_row(lengths == lengths.max(axis=0), counter) * self.packing.ranks

    def _ask(self, games: GameStates, seat: int, strategy: OwnStrategy, counter: Array) -> Array:
        """The card that a user's strategy passes in each game."""
        card = np.zeros(len(games), np.uint8)
        lanes = np.flatnonzero(games.playing)  # a strategy never sees a game that is over
        if not len(lanes):
            return card
        own = self.own_seats.index(seat)
        kept = games.memory[own, : memory_size(strategy)]
        hand, counter, step, received, length, memory = (
            array.take(lanes, axis=-1)
            for array in (
                games.hands[seat],
                counter,
                games.step,
                games.received[seat],
                games.length,
                kept,
            )
        )
        passes_a_turn = self.game.players // self.setup.givers
        turn = LazyTurn.of(
            TurnSource(self.packing, hand, counter, step),
            received=received.astype(np.int64),
            number=(length // passes_a_turn).astype(np.int64),
            memory=memory.T,
        )
        card[lanes] = ask(strategy, seat, turn, hand)
        for slot, values in zip(kept, memory, strict=True):
            slot[lanes] = values
        return card

    def record(self, games: GameStates, lanes: Array) -> None:
        rows = games.row[lanes].astype(np.intp)
        longest = games.suit_lengths.max(axis=0).take(lanes, axis=1)
        complete = longest == self.setup.hand_size
        completed = complete.sum(axis=0, dtype=np.uint8)
        if isinstance(self.game, MyShipSails) and self.game.tie == "highest":
            tied = np.flatnonzero(completed > 1)
            _, past_top_card = np.frexp(games.hands[:, lanes[tied]])
            top_rank = (past_top_card - 1) % self.packing.ranks * complete[:, tied]
            complete[:, tied] &= top_rank == top_rank.max(axis=0)
        winner = choose_row(complete, moved(games.start[lanes], games.step[lanes], WINNER_TIE))
        self.outcomes["seat"][rows] = np.where(completed, winner, NO_SEAT)
        self.outcomes["length"][rows] = games.length[lanes]
        self.outcomes["tied"][rows] = completed > 1
        if isinstance(self.game, Ochse):
            paid = (8 - longest.astype(np.int8)) * (completed > 0)
            is_winner = winner == np.arange(4, dtype=np.uint8)[:, None]
            self.outcomes["chips"][:, rows] = is_winner * paid.sum(axis=0, dtype=np.int8) - paid


# Checks that a user's strategy answers from its own row of the `Turn` alone.


_GAMES, _PASSES = 32, 12
_SOME_ROWS = slice(None, None, -2)


class _Recorded(Strategy):
    """Keeps some rows of each turn that a strategy is shown, with its answer and its memory."""

    def __init__(self, code: Strategy) -> None:
        self.code, self.name, self.memory = code, code.name, code.memory
        self.calls: list[tuple[Turn, Array, Array]] = []

    def choose(self, turn: Turn) -> Any:
        shown = Turn(*(getattr(turn, each.name)[_SOME_ROWS].copy() for each in fields(turn)))
        memory, cards = turn.memory, self.code.choose(turn)
        memory[...] = turn.memory  # in case it was replaced, and not written to
        self.calls.append((shown, np.array(cards), memory[_SOME_ROWS].copy()))
        return cards

    def answers_alike(self, turn: Turn, cards: Array, memory_after: Array) -> bool:
        memory, again = turn.memory, self.code.choose(turn)
        memory[...] = turn.memory
        return np.array_equal(again, cards[_SOME_ROWS]) and np.array_equal(memory, memory_after)


def refuse_outside_state(game: PassingGame, key: RunKey, halt: Halt) -> None:
    """Play the start of some games, and then put each turn again, backwards and with fewer rows."""
    seated, records = list(seat_strategies(game)), []
    for seat, each in enumerate(seated):
        if isinstance(each, OwnStrategy) and each.code is not None:
            records.append(_Recorded(each.code))
            seated[seat] = replace(each, code=records[-1])
    if records:
        short = game.replace(strategy=seated, max_passes=min(game.max_passes, _PASSES))
        play(short, key, range(_GAMES), halt)
    for record in records:
        problem = ValueError(
            f"{type(record.code).__name__}.choose did something else when it was shown the same "
            "turn again, so a seed's games would not repeat. Keep state only in turn.memory, take "
            "chance only from turn.random and turn.pick, and don't let one row affect another"
        )
        try:
            is_steady = all(record.answers_alike(*call) for call in reversed(record.calls))
        except Exception as error:  # such as from an array that it kept for another number of rows
            raise problem from error
        if not is_steady:
            raise problem
