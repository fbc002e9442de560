"""Hands of cards for a vector of games, and dealing them as `ReferenceGame.deal` does.

A hand is a bit mask that is split into bytes, called planes, and each plane is a vector with one
byte for each game. Bytes fit the most games into a register, and their bits are quickest to count.
"""

from collections.abc import Iterable
from functools import lru_cache, reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np

from oldmaid_sim.backends.simd.batches import lane_array
from oldmaid_sim.backends.simd.lanes import locate, popcount, select, total, where
from oldmaid_sim.backends.simd.stream import Streams, below_any, below_small, word_at
from oldmaid_sim.backends.simd.tracing import Variable, loop, traced, when
from oldmaid_sim.backends.simd.values import Memory, Number, Value, lanes
from oldmaid_sim.core.stream import SMALL_BITS

PLANE_BITS = 8


class Hand:
    """One hand in each game of a vector. Plane p holds bits 8p to 8p + 7 of every hand."""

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
        """The index of the one bit that is set in a hand of one card."""
        firsts = [where(bits == 0, 0, PLANE_BITS * plane) for plane, bits in enumerate(self.planes)]
        return total(firsts) + popcount(reduce(or_, self.planes) - 1)


def _nth_bit(byte: Value, place: Value) -> Value:
    """Keep only the set bit that has `place` set bits below it.

    This clears the low four bits if the wanted bit is above them, then clears up to three of the
    lowest set bits, and keeps the lowest that remains.
    """
    in_low_half = popcount(byte & 0x0F)
    is_low = place < in_low_half
    byte, place = where(is_low, byte, byte & 0xF0), where(is_low, place, place - in_low_half)
    for dropped in (place & 1, place >> 1, place >> 1):
        byte &= byte - dropped
    return byte & -byte


_SEATS_AT_ONCE = 3  # The processor overlaps the independent work of this many seats.


class DealPlan(NamedTuple):
    """The tables that the dealing kernel reads."""

    # For each card, in the order of dealing:
    on_offer: Any  # the number of free places that it may take
    bit: Any  # its bit within its plane
    places: Any  # scratch space for the place that it takes
    # For each run of consecutive cards that share a plane:
    run_plane: Any
    run_start: Any  # its first card, with the number of cards as a last entry
    # For the whole deal:
    places_up_to: Any  # for each seat, the size of its hand and of all earlier hands together
    all_cards: Any  # the planes of the whole deck, with pairs cancelled
    dealt_seats: Any  # the seats to compute, without the last if it simply gets the rest


def plan_deal(
    bits: Iterable[int], on_offer: Iterable[int], sizes: Iterable[int], planes: int
) -> DealPlan:
    """Plan a deal. `bits` has each card's bit in a hand, in the order of dealing."""
    deal = _plan_deal(tuple(bits), tuple(on_offer), tuple(sizes), planes)
    cards = len(deal.bit)
    return deal._replace(places=lane_array(cards, dtype=np.int8 if cards < 128 else np.int16))


@lru_cache(maxsize=256)  # Planning takes as long as playing a small cell of a sweep.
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
        draw_places(deal, Streams(streams[vector]))
        # Each seat first gets the cards of all seats up to it, and the last loop separates them.
        up_to = hands[vector]
        for seat in loop(seats):
            for plane in loop(planes):
                up_to[seat, plane] = where(seat < deal.dealt_seats, 0, deal.all_cards[plane])
        for block in loop((deal.dealt_seats + _SEATS_AT_ONCE - 1) // _SEATS_AT_ONCE):
            _deal_up_to(deal, [_SEATS_AT_ONCE * block + n for n in range(_SEATS_AT_ONCE)], up_to)
        for from_last in loop(1, seats):
            for plane in loop(planes):
                up_to[seats - from_last, plane] ^= up_to[seats - from_last - 1, plane]


def draw_places(deal: DealPlan, streams: Streams) -> None:
    """Draw the random place of every card, into `deal.places`."""
    counter, step = Variable(streams.counter(0)), streams.step
    for card in loop(deal.places.shape[0]):
        word, on_offer = word_at(counter.value), deal.on_offer[card]
        counter.value += step
        with when(on_offer <= 2**SMALL_BITS):
            deal.places[card] = below_small(on_offer, word)
        with when(on_offer > 2**SMALL_BITS):
            deal.places[card] = below_any(on_offer, word)


def free_places(deal: DealPlan, seat: Value) -> Variable:
    """A count of the free places of a seat and all earlier seats, as before the deal."""
    return Variable(lanes(deal.places_up_to[seat], deal.places.element))


def take_place(deal: DealPlan, card: Value, free: Variable) -> Value:
    """Whether a card takes one of the first `free` places. Where it does, `free` falls by one."""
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
