"""Tools for numpy engines, which play a pool of games in lock step.

The last axis of every array runs over games, and an index along it is called a lane. A hand is a
bit mask in 16-bit words, of shape (words, games). New games replace finished ones in the pool, so a
long game holds up no other.

Chance comes from the stream of `core.stream`, here for arrays. A counter is a game's
``start + position * step``, which `word_at` hashes to the random word at that position.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, reduce
from itertools import accumulate
from typing import Protocol, Self, TypeVar

import numpy as np

from oldmaid_sim.core import stream
from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.stream import SMALL_BITS, RunKey
from oldmaid_sim.core.tally import Halt

WORD_BITS = 16
# Clearing out finished games copies the pool, so it waits until this share has finished.
_CLEAR_AT = 0.35
_REFILL_AT = 0.25  # New games are dealt once the pool is down to this share of its size.


def open_streams(key: RunKey, numbers: range) -> tuple[Array, Array]:
    """Return each game's counter at position 0, and the step from one position to the next."""
    mixed = np.arange(numbers.start, numbers.stop, dtype=np.uint64)
    mixed *= np.uint64(stream.GOLDEN)
    mixed += np.uint64(key.offset)
    mixed ^= mixed >> 30
    mixed *= np.uint64(stream.KEY_MIX_1)
    mixed += np.uint64(key.tweak)
    mixed ^= mixed >> 27
    mixed *= np.uint64(stream.KEY_MIX_2)
    mixed ^= mixed >> 31
    return mixed.astype(np.uint32), (mixed >> 32).astype(np.uint32) | 1


def moved(counter: Array, step: Array, positions: int | Array) -> Array:
    """Move counters on by some positions, or back if `positions` is negative."""
    further: Array = counter + step * np.asarray(positions).astype(np.uint32)
    return further


def word_at(counter: Array) -> Array:
    word: Array = counter >> 16
    word ^= counter
    word *= stream.WORD_MIX_1
    word ^= word >> 15
    word *= stream.WORD_MIX_2
    return word


def small_below(bound: int | Array, counter: Array) -> Array:
    """Uniform integers below bounds of at most 64. A bound of 0 gives 0."""
    pick = word_at(counter)
    pick >>= SMALL_BITS
    pick *= bound
    pick >>= 32 - SMALL_BITS
    return pick


def below(bound: int | Array, counter: Array) -> Array:
    """Uniform integers below bounds of any size."""
    small = small_below(bound, counter)
    if np.max(bound, initial=0) <= 2**SMALL_BITS:
        return small
    large = word_at(counter).astype(np.uint64) * bound >> 32
    return np.where(bound <= 2**SMALL_BITS, small, large.astype(np.uint32))


def choose_row(allowed: Array, counter: Array) -> Array:
    """For each game, the index of a uniformly chosen true row of `allowed`."""
    dtype = np.uint8 if len(allowed) < 256 else np.uint16
    counts = allowed.view(np.uint8)
    pick = small_below if len(allowed) <= 2**SMALL_BITS else below
    place = pick(counts.sum(axis=0, dtype=dtype), counter).astype(dtype)
    seen, row = np.zeros_like(place), np.zeros_like(place)
    for count in counts:  # This is faster than np.cumsum along the first axis.
        seen += count
        row += (seen <= place).view(np.uint8)
    return row


@cache
def _set_bit_table() -> Array:
    """Entry ``k << 16 | word`` is the word's k-th lowest set bit, or 0 if it has too few."""
    table = np.zeros((WORD_BITS, 2**WORD_BITS), np.uint16)
    rest = np.arange(2**WORD_BITS, dtype=np.uint16)
    for row in table:
        row[:] = rest & -rest
        rest ^= row
    return table.ravel()


def _set_bit(word: Array, place: Array) -> Array:
    """Keep only the set bit of each word that has `place` set bits below it.

    `place` must be 32 bits wide, and is overwritten.
    """
    place <<= WORD_BITS
    place |= word
    return _set_bit_table().take(place.astype(np.intp), mode="wrap")


def _word_sizes(words: Array) -> Array:
    """Count the set bits in each word, by way of bytes, which numpy counts several times faster."""
    sizes: Array = np.bitwise_count(np.ascontiguousarray(words).view(np.uint8)).view(np.uint16)
    sizes *= 0x101  # adds the low byte to the high one
    sizes >>= 8
    return sizes


def pick_card(hand: Array, counter: Array) -> Array:
    """A mask of one uniformly chosen card of each hand; an empty hand gives an empty mask."""
    sizes = _word_sizes(hand)
    if len(hand) == 1:
        return _set_bit(hand[0], small_below(sizes[0], counter))[None]
    pick = small_below if len(hand) * WORD_BITS <= 2**SMALL_BITS else below
    places = np.empty_like(hand)
    places[0] = pick(reduce(np.add, sizes), counter)
    for word in range(1, len(hand)):
        np.subtract(places[word - 1], sizes[word - 1], out=places[word])
    # In later words, the place has wrapped round to a large number.
    here = (places < sizes).astype(np.uint16)
    place = reduce(np.minimum, places).astype(np.uint32)
    here *= _set_bit(reduce(np.bitwise_or, hand * here), place)
    return here


def holds_cards(hand: Array) -> Array:
    """Whether each hand, or each of a stack of hands, has any cards."""
    merged = hand[..., 0, :]
    for word in range(1, hand.shape[-2]):  # For so few words, numpy's reductions are slower.
        merged = merged | hand[..., word, :]
    holds: Array = merged != 0
    return holds


def cards_held(hand: Array) -> Array:
    """The size of each hand, or of each of a stack of hands."""
    sizes: Array = _word_sizes(hand).sum(axis=-2, dtype=np.uint16)
    return sizes


def deal_cards(
    on_offer: Sequence[int], hand_sizes: Sequence[int], start: Array, step: Array
) -> Iterator[Array]:
    """Deal the cards as `ReferenceGame.deal` does, and yield an array for each card.

    The array has a row for each seat, with 1 where the card goes to that seat or an earlier one.
    Each card takes a uniformly chosen place among the first `on_offer[card]` free places. Counting
    the free places of seats 0 to s together makes that one comparison for each seat. If all cards
    are dealt, the last row would be all 1, and is left out.
    """
    cards = len(on_offer)
    up_to = [places for places in accumulate(hand_sizes) if places < cards]
    dtype = np.uint8 if cards < 256 else np.uint16
    free = np.repeat(np.array(up_to, dtype)[:, None], len(start), axis=1)
    counter = start.copy()
    for left in on_offer:
        place = (small_below if left <= 2**SMALL_BITS else below)(left, counter)
        taken = (place.astype(dtype) < free).view(np.uint8)
        free -= taken
        counter += step
        yield taken


def deal_hands(
    bit_of_card: Sequence[int],
    hand_sizes: Sequence[int],
    start: Array,
    step: Array,
    on_offer: Sequence[int] = (),
) -> Array:
    """Deal hands of shape (seats, words, games).

    Two cards with the same bit cancel, as a pair does.
    """
    words = max(bit_of_card) // WORD_BITS + 1
    # Gathering a byte at a time halves the work of the inner loop.
    halves = np.zeros((2 * words, len(hand_sizes), len(start)), np.uint8)
    dealing = deal_cards(on_offer or range(len(bit_of_card), 0, -1), hand_sizes, start, step)
    for bit, taken in zip(bit_of_card, dealing, strict=True):
        half, mask = halves[bit // 8], 1 << bit % 8
        taken *= mask
        half[: len(taken)] ^= taken
        if len(taken) < len(half):
            half[-1] ^= mask
    up_to = (halves[1::2].astype(np.uint16) << 8 | halves[0::2]).swapaxes(0, 1)
    hands: Array = up_to.copy()
    hands[1:] ^= up_to[:-1]
    return hands


@dataclass
class GameArrays:
    """The base class for the state of a pool: arrays whose last axis runs over the same games."""

    row: Array  # each game's index in the arrays of outcomes

    def __len__(self) -> int:
        return len(self.row)

    def only(self, lanes: Array) -> Self:
        return type(self)(*(array.take(lanes, -1, mode="wrap") for array in vars(self).values()))

    def joined(self, others: Self) -> Self:
        both = zip(vars(self).values(), vars(others).values(), strict=True)
        return type(self)(*(np.concatenate(pair, axis=-1) for pair in both))


_Pool = TypeVar("_Pool", bound=GameArrays)


class PoolEngine(Protocol[_Pool]):
    """The steps that a numpy engine provides for `play_in_pool`."""

    pool_size: int

    def deal(self, row: Array, start: Array, step: Array) -> _Pool:
        """Start new games, given their rows and their streams."""

    def play_round(self, games: _Pool) -> Array:
        """Play once round the table, and return which games are over.

        Finished games must not change.
        """

    def record(self, games: _Pool, lanes: Array) -> None:
        """Write down the outcomes of the finished games in these lanes."""


_busy_threads: set[int] = set()  # those that are playing a pool


@contextmanager
def _busy() -> Iterator[None]:
    _busy_threads.add(threading.get_ident())
    try:
        yield
    finally:
        _busy_threads.discard(threading.get_ident())


@_busy()
def play_in_pool(engine: PoolEngine[_Pool], key: RunKey, numbers: range, halt: Halt) -> None:
    """Play the games with these numbers, and top the pool up as games finish."""

    def pool_size() -> int:
        # Threads compete for Python's lock after each array operation. A larger pool fits the
        # processor's cache less well, but it needs fewer operations.
        return engine.pool_size * min(len(_busy_threads), 2)

    def deal(first: int, count: int) -> _Pool:
        batch = numbers[first : first + count]
        return engine.deal(
            np.arange(first, first + len(batch), dtype=np.uint32), *open_streams(key, batch)
        )

    # Allocating and freeing one large block raises glibc's threshold for returning memory to the
    # system. Otherwise every step would return its temporary arrays and fault them in again.
    np.empty(2**24, np.uint8)
    games = deal(0, pool_size())
    dealt = len(games)
    while len(games):
        halt.check()
        over = engine.play_round(games)
        if np.count_nonzero(over) < _CLEAR_AT * len(games):
            continue
        engine.record(games, np.flatnonzero(over))
        games = games.only(np.flatnonzero(~over))
        if dealt < len(numbers) and len(games) < (size := pool_size()) * _REFILL_AT:
            fresh = deal(dealt, size - len(games))
            dealt += len(fresh)
            games = games.joined(fresh)
