"""Hands for a vector of games, and dealing them as `ReferenceGame.deal` does.

Lanes of one byte fit the most games into a register, and processors count their bits fastest.
"""

from collections.abc import Iterable
from functools import lru_cache, reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np

from oldmaid_sim.backends.simd.batches import lane_array
from oldmaid_sim.backends.simd.lanes import locate, popcount, select, total, where
from oldmaid_sim.backends.simd.stream import Streams, under_any, under_small, word_at
from oldmaid_sim.backends.simd.tracing import Variable, loop, traced, when
from oldmaid_sim.backends.simd.values import Memory, Number, Value, lanes
from oldmaid_sim.core.stream import SMALL_BITS

PLANE_BITS = 8


class Hand:
    def __init__(self, planes: Iterable[Value]) -> None:
        self.planes = list(planes)

    @classmethod
    def load(cls, rows: Memory, planes: int, first: Number = 0) -> "Hand":
        return cls(rows[first + plane] for plane in range(planes))

    def store(self, rows: Memory, first: Number = 0) -> None:
        for plane, bits in enumerate(self.planes):
            rows[first + plane] = bits

    def __xor__(self, other: "Hand") -> "Hand":
        return Hand(ours ^ theirs for ours, theirs in zip(self.planes, other.planes, strict=True))

    def __and__(self, other: "Hand") -> "Hand":
        return Hand(ours & theirs for ours, theirs in zip(self.planes, other.planes, strict=True))

    def unless(self, condition: Value, other: "Hand") -> "Hand":
        """The other hand where a condition holds, and this one elsewhere."""
        both = zip(self.planes, other.planes, strict=True)
        return Hand(where(condition, theirs, ours) for ours, theirs in both)

    def is_empty(self) -> Value:
        return reduce(or_, self.planes) == 0

    def size(self) -> Value:
        return total([popcount(plane) for plane in self.planes])

    def card_at(self, place: Value) -> "Hand":
        """A hand of just the card that has `place` cards below it."""
        plane, place = locate([popcount(plane) for plane in self.planes], place)
        bit = _nth_bit(select(plane, self.planes), place)
        return Hand(where(plane == number, bit, 0) for number in range(len(self.planes)))

    def number(self) -> Value:
        """Which bit a hand of one card has set."""
        firsts = [where(bits == 0, 0, PLANE_BITS * plane) for plane, bits in enumerate(self.planes)]
        return total(firsts) + popcount(reduce(or_, self.planes) - 1)


def _nth_bit(byte: Value, place: Value) -> Value:
    """Drops the low half if the bit is in the high one, and then up to three lowest bits."""
    in_low_half = popcount(byte & 0x0F)
    is_low = place < in_low_half
    byte, place = where(is_low, byte, byte & 0xF0), where(is_low, place, place - in_low_half)
    for dropped in (place & 1, place >> 1, place >> 1):
        byte &= byte - dropped
    return byte & -byte


_SEATS_AT_ONCE = 3  # their work is independent, so the processor overlaps it


class DealPlan(NamedTuple):
    # For each card, in the order of dealing:
    on_offer: Any  # the free places that it may take
    bit: Any  # in its plane
    places: Any  # room for the place that it takes
    # For each run of cards in one plane:
    run_plane: Any
    run_start: Any  # and last the number of cards
    places_up_to: Any  # those of each seat and all before it
    all_cards: Any  # the planes of the whole deck, pairs cancelled
    dealt_seats: Any  # all, or all but the last if it just gets the rest


def plan_deal(
    bits: Iterable[int], on_offer: Iterable[int], sizes: Iterable[int], planes: int
) -> DealPlan:
    """For cards with these bits of a hand, in the order of dealing, and hands of these sizes."""
    deal = _plan_deal(tuple(bits), tuple(on_offer), tuple(sizes), planes)
    cards = len(deal.bit)
    return deal._replace(places=lane_array(cards, dtype=np.int8 if cards < 128 else np.int16))


@lru_cache(maxsize=256)  # or it would take as long as a small cell's games
def _plan_deal(
    bits: tuple[int, ...], on_offer: tuple[int, ...], sizes: tuple[int, ...], planes: int
) -> DealPlan:
    plane, bit = np.divmod(bits, PLANE_BITS)
    starts = np.flatnonzero(np.diff(plane, prepend=-1, append=-1))
    all_cards = np.zeros(planes, np.int64)
    np.bitwise_xor.at(all_cards, plane, 1 << bit)
    return DealPlan(
        on_offer=np.array(on_offer, np.uint32),
        bit=(1 << bit).astype(np.uint8),
        places=None,  # each thread needs its own
        run_plane=plane[starts[:-1]],
        run_start=starts,
        places_up_to=np.cumsum([*sizes, *[0] * _SEATS_AT_ONCE]),
        all_cards=all_cards,
        dealt_seats=len(sizes) - (sum(sizes) == len(bits)),
    )


@traced
def deal_hands(deal: DealPlan, streams: Memory, hands: Memory) -> None:
    """Fill `hands`, by vector, seat and plane. Two cards with the same bit cancel."""
    vectors, seats, planes, _ = hands.shape
    for vector in loop(vectors):
        roll_places(deal, Streams(streams[vector]))
        # At first each seat's rows get the cards of all seats up to it.
        up_to = hands[vector]
        for seat in loop(seats):
            for plane in loop(planes):
                up_to[seat, plane] = where(seat < deal.dealt_seats, 0, deal.all_cards[plane])
        for block in loop((deal.dealt_seats + _SEATS_AT_ONCE - 1) // _SEATS_AT_ONCE):
            _deal_up_to(deal, [_SEATS_AT_ONCE * block + n for n in range(_SEATS_AT_ONCE)], up_to)
        for from_last in loop(1, seats):
            for plane in loop(planes):
                up_to[seats - from_last, plane] ^= up_to[seats - from_last - 1, plane]


def roll_places(deal: DealPlan, streams: Streams) -> None:
    counter, step = Variable(streams.counter(0)), streams.step
    for card in loop(deal.places.shape[0]):
        word, on_offer = word_at(counter.value), deal.on_offer[card]
        counter.value += step
        with when(on_offer <= 2**SMALL_BITS):
            deal.places[card] = under_small(on_offer, word)
        with when(on_offer > 2**SMALL_BITS):
            deal.places[card] = under_any(on_offer, word)


def free_places(deal: DealPlan, seat: Value) -> Variable:
    """The places of a seat and of all before it, before any is taken."""
    return Variable(lanes(deal.places_up_to[seat], deal.places.element))


def take_place(deal: DealPlan, card: Value, free: Variable) -> Value:
    """Whether a card takes one of the first `free` places, which then are one fewer."""
    taken: Value = deal.places[card] < free.value
    free.value -= taken
    return taken


def _deal_up_to(deal: DealPlan, seats: list[Value], up_to: Memory) -> None:
    frees = [free_places(deal, seat) for seat in seats]
    for run in loop(deal.run_plane.shape[0]):
        planes = [Variable(lanes(0)) for _ in seats]
        for card in loop(deal.run_start[run], deal.run_start[run + 1]):
            for free, plane in zip(frees, planes, strict=True):
                plane.value ^= where(take_place(deal, card, free), deal.bit[card], 0)
        for seat, plane in zip(seats, planes, strict=True):
            with when(seat < deal.dealt_seats):
                up_to[seat, deal.run_plane[run]] ^= plane.value
