"""Hands for the passing games' numpy engine: one integer each, with a bit for each card.

A card is its number, as a byte, and a suit is the number of its lowest card. A number of 64 or more
has no bit and no suit, so passing it changes nothing.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.backends.numpy import deal_hands, moved, word_at
from oldmaid_sim.games.passing.strategies import WORDS_A_TURN, Turn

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
