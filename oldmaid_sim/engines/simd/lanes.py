"""The parts that kernels are built from: vectors of games, their chance, hands and batches.

A mask is a vector with a true or false in each lane, as a comparison gives.
"""

import ctypes
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import accumulate, pairwise
from math import prod
from operator import or_
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numpy.typing import DTypeLike

from oldmaid_sim.core import stream
from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.stream import SMALL_BITS, RunKey
from oldmaid_sim.core.tally import Halt
from oldmaid_sim.engines.simd.tracing import (
    BIT,
    BUILDER,
    BYTE,
    LONG,
    WIDTH,
    WORD,
    Memory,
    Number,
    Value,
    Variable,
    in_common,
    lanes,
    loop,
    loop_while,
    scalar,
    scratch,
    traced,
    when,
)

MOST_IN_A_BYTE = 255


def where(condition: Value, chosen: Number, otherwise: Number) -> Value:
    """Like `np.where`. If a mask chooses between two single numbers, the result is in bytes."""
    both = in_common(chosen, otherwise)
    if condition.is_vector and not both[0].is_vector:
        both = [lanes(chosen), lanes(otherwise)]
    return Value(BUILDER.get().select(condition.ir, both[0].ir, both[1].ir))


def greater_of(one: Value, other: Number) -> Value:
    return where(one > other, one, other)


def lesser_of(one: Value, other: Number) -> Value:
    return where(one < other, one, other)


def popcount(value: Value) -> Value:
    builder, kind = BUILDER.get(), value.ir.type
    name = f"llvm.ctpop.{f'v{WIDTH}' if value.is_vector else ''}{value.element}"
    count = builder.module.declare_intrinsic(name, fnty=ir.FunctionType(kind, [kind]))
    return Value(builder.call(count, [value.ir]))


def lane_numbers(element: Any = BYTE) -> Value:
    return Value(ir.Constant(ir.VectorType(element, WIDTH), list(range(WIDTH))))


def first_lanes(count: Value) -> Value:
    """A mask of the first `count` lanes. The count may be negative or exceed the width."""
    return lane_numbers() <= greater_of(lesser_of(count, WIDTH), 0) - 1


def _as_bits(mask: Value) -> Value:
    return Value(BUILDER.get().bitcast(mask.ir, ir.IntType(WIDTH)))


def any_lane(mask: Value) -> Value:
    return _as_bits(mask) != 0


def count_lanes(mask: Value) -> Value:
    return popcount(_as_bits(mask)).to(LONG)


def each_lane(mask: Value, *vectors: Value) -> Iterator[list[Value]]:
    """Loop over a mask's true lanes, giving each one's number and the vectors' values there."""
    copies = [_in_memory(vector) for vector in vectors]
    waiting = Variable(_as_bits(mask))
    for _ in loop_while(lambda: waiting.value != 0):
        lane = Value(BUILDER.get().cttz(waiting.value.ir, BIT(1))).to(LONG)
        waiting.value &= waiting.value - 1
        yield [lane, *(copy[0, lane] for copy in copies)]


def look_up(table: Memory, index: Value) -> Value:
    """``table[index]``, lane by lane."""
    indexes, found = _in_memory(index), scratch(1, element=table.element)
    for first in loop(WIDTH // 8):
        for lane in (8 * first + offset for offset in range(8)):
            found[0, lane] = table[indexes[0, lane]]
    entries: Value = found[0]
    return entries


def _in_memory(vector: Value) -> Memory:
    copy = scratch(1, element=BYTE if vector.element.width == 1 else vector.element)
    copy[0] = vector
    return copy


def locate(sizes: Sequence[Value], place: Value) -> tuple[Value, Value]:
    """Of consecutive lists with these sizes, find which holds the item at `place`, and where."""
    index = before = lanes(0)
    for so_far in accumulate(sizes[:-1]):
        past = so_far <= place
        index, before = index + past, where(past, so_far, before)
    return index, place - before


def select(index: Value, choices: Sequence[Value]) -> Value:
    """``choices[index]``, lane by lane."""
    chosen = choices[0]
    for number, choice in enumerate(choices[1:], 1):
        chosen = where(index == number, choice, chosen)
    return chosen


def total(values: Sequence[Value]) -> Value:
    return sum(values[1:], values[0])


def count_rows(rows: Number, marks: Callable[[Value], Value]) -> Value:
    """In each lane, the number of rows for which `marks` gives true."""
    count = Variable(lanes(0))
    for row in loop(scalar(rows)):
        count.value += marks(row)
    return count.value


def nth_row(rows: Number, marks: Callable[[Value], Value], place: Value) -> Value:
    """In each lane, the marked row with `place` marked rows before it; `rows` if there is none."""
    found, seen = Variable(lanes(0)), Variable(lanes(0))
    for row in loop(scalar(rows)):
        seen.value += marks(row)
        found.value += seen.value <= place
    return found.value


# A vector of 32-bit words fills four registers. `Picks` keeps them interleaved: the first register
# has lanes 0, 4, 8 and so on, and the second has lanes 1, 5, 9. Each word then lies over its lane's
# byte, so converting between words and bytes needs only shifts.
_WORDS_A_REGISTER = WIDTH // 4
_WORDS = ir.VectorType(WORD, _WORDS_A_REGISTER)


def _interleaved(words: Value) -> Value:
    order = (lane for first in range(4) for lane in range(first, WIDTH, 4))
    return Value(_shuffled(words.ir, order))


def _bytes_to_interleaved(small: Value) -> Value:
    fours = BUILDER.get().bitcast(small.ir, _WORDS)
    return Value(_shuffled(fours, [*range(_WORDS_A_REGISTER)] * 4)) >> _shifts() & 0xFF


def _interleaved_to_bytes(words: Value) -> Value:
    """Pack interleaved words into a vector of bytes. Each word must be below 256."""
    builder = BUILDER.get()
    moved = builder.shl(words.ir, _shifts().ir)
    registers = (
        _shuffled(moved, range(at, at + _WORDS_A_REGISTER))
        for at in range(0, WIDTH, _WORDS_A_REGISTER)
    )
    return Value(builder.bitcast(reduce(builder.or_, registers), ir.VectorType(BYTE, WIDTH)))


def _shifts() -> Value:
    """The offset in bits of each lane's byte within its word, on a little-endian processor."""
    shifts = [8 * (lane // _WORDS_A_REGISTER) for lane in range(WIDTH)]
    return Value(ir.Constant(ir.VectorType(WORD, WIDTH), shifts))


def _shuffled(vector: Any, lanes: Iterable[int]) -> Any:
    order = list(lanes)
    mask = ir.Constant(ir.VectorType(WORD, len(order)), order)
    return BUILDER.get().shuffle_vector(vector, vector, mask)


START, STEP = range(2)  # the two rows that each vector has in an array of streams


def open_streams(offset: Value, tweak: Value, first_game: Value, rows: Memory) -> None:
    """Write into `rows` the streams of a `RunKey` for the games from `first_game` on."""
    mixed = lane_numbers(LONG) * stream.GOLDEN + (first_game * stream.GOLDEN + offset)
    mixed = (mixed ^ mixed >> 30) * stream.KEY_MIX_1 + tweak
    mixed = (mixed ^ mixed >> 27) * stream.KEY_MIX_2
    mixed ^= mixed >> 31
    rows[START], rows[STEP] = mixed, mixed >> 32 | 1


class Streams:
    """The random streams of `core.stream`, for one vector of games."""

    def __init__(self, rows: Memory) -> None:
        self._rows = rows

    @property
    def step(self) -> Value:
        step: Value = self._rows[STEP]
        return step

    def counter(self, position: Number) -> Value:
        counter: Value = self._rows[START] + self.step * position
        return counter

    def word(self, position: Number) -> Value:
        return word_at(self.counter(position))

    def below(self, bound: Value, position: Number) -> Value:
        """Uniform integers below bounds of at most 2**SMALL_BITS."""
        return below_small(bound, self.word(position)).to(bound.element)


class Picks:
    """A faster `Streams.below` for bounds in bytes, at one position after another.

    A lane whose bound is 0 stays at its position.
    """

    def __init__(self, streams: Streams, position: Number) -> None:
        self._counter = Variable(_interleaved(streams.counter(position)))
        self._step = _interleaved(streams.step)

    def below(self, bound: Value) -> Value:
        word, wide = word_at(self._counter.value), _bytes_to_interleaved(bound)
        self._counter.value += where(wide == 0, 0, self._step)
        return _interleaved_to_bytes(below_small(wide, word))


def word_at(counter: Value) -> Value:
    mixed = (counter ^ counter >> 16) * stream.WORD_MIX_1
    return (mixed ^ mixed >> 15) * stream.WORD_MIX_2


def below_small(bound: Value, word: Value) -> Value:
    """Scale a random word to an integer below a bound of at most 2**SMALL_BITS."""
    return (word >> SMALL_BITS) * bound >> 32 - SMALL_BITS


def below_any(bound: Value, word: Value) -> Value:
    """Like `below_small`, for bounds up to 2**15."""
    wide = lanes(bound, WORD)
    word = where(wide <= 2**SMALL_BITS, word & -(2**SMALL_BITS), word)
    # The top half of a 64-bit product.
    return (word >> 16) * wide + ((word & 0xFFFF) * wide >> 16) >> 16


PLANE_BITS = 8


class Hand:
    """One hand in each game of a vector, as a bit mask that is split into bytes, called planes.

    Plane p is a vector with bits 8p to 8p + 7 of every hand. Bytes fit the most games into a
    register, and their bits are quickest to count.
    """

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
        ends = list(accumulate(popcount(plane) for plane in self.planes[:-1]))
        byte, before = self.planes[0], lanes(0)
        for end, plane in zip(ends, self.planes[1:], strict=True):
            byte, before = where(end > place, byte, plane), where(end > place, before, end)
        bit = _nth_bit(byte, place - before)
        # The bit in the plane that has the card and in all later ones.
        onwards = [lanes(0), *(where(end > place, bit, 0) for end in ends), bit]
        return Hand(one ^ other for one, other in pairwise(onwards))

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
    """Deal as `ReferenceGame.deal` does, into `hands` by vector, seat and plane.

    Two cards with the same bit cancel.
    """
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


# A batch of this size makes Python's overhead negligible, and still fits the processor's cache.
_BATCH_BYTES = 2**20
_OWN_BYTES = 13  # what the arrays of a `Batch` need for each game
_CACHE_LINE = 64


class Batch(NamedTuple):
    """The games that one call of a kernel plays. The last vector may have unused lanes."""

    first_row: int  # the index of its first game within the run
    games: int
    # These arrays have an entry for each vector.
    streams: Any
    rows: Any  # the index within the run of each lane's game
    playing: Any  # nonzero for each lane with a game, until a kernel clears it at the game's end
    holes: Any  # scratch space for `compact`


def vectors_for(games: Any) -> Any:
    return (games + WIDTH - 1) // WIDTH


def lane_array(*shape: int, dtype: DTypeLike = np.uint8) -> Array:
    """An uninitialised array of vectors, aligned so that no vector spans two cache lines."""
    buffer = np.empty(prod(shape) * WIDTH * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(buffer.data))  # `buffer.ctypes` is slow
    return np.ndarray((*shape, WIDTH), dtype, buffer, offset=-address % _CACHE_LINE)


def batch_vectors(games: int, bytes_a_game: int) -> int:
    """The number of vectors in a batch, for a kernel whose state takes `bytes_a_game`."""
    vectors: int = vectors_for(min(games, _BATCH_BYTES // (bytes_a_game + _OWN_BYTES)))
    return vectors


def batches(key: RunKey, numbers: range, vectors: int, halt: Halt) -> Iterator[Batch]:
    """Yield a run's batches. There is always one, so that an empty run compiles the kernels."""
    run = np.array([*key, numbers.start], np.uint64)
    streams, rows = lane_array(vectors, 2, dtype=np.uint32), lane_array(vectors, dtype=np.uint32)
    playing, holes = lane_array(vectors), np.empty(vectors * WIDTH, np.uint32)
    for first_row in range(0, len(numbers) or 1, max(vectors, 1) * WIDTH):
        games = min(vectors * WIDTH, len(numbers) - first_row)
        batch = Batch(first_row, games, streams[: vectors_for(games)], rows, playing, holes)
        _open_batch(run, batch)
        yield batch
        halt.check()


@traced
def _open_batch(run: Memory, batch: Batch) -> None:
    """Fill in a new batch. `run` holds the run's key and the number of its first game."""
    for vector in loop(batch.streams.shape[0]):
        first_row = batch.first_row + WIDTH * vector
        open_streams(run[0], run[1], run[2] + first_row, batch.streams[vector])
        batch.rows[vector] = lane_numbers(WORD) + first_row
        batch.playing[vector] = first_lanes(batch.games - WIDTH * vector)


def compact(
    batch: Batch, state: Sequence[Memory], games: Value, playing: Value, in_use: Value | None = None
) -> None:
    """Move the games that are still playing into the first lanes, so they fill fewer vectors.

    `games` is the number of lanes in use, and `playing` the number of games that have not ended.
    `state` holds the kernel's own arrays by vector, whose rows move with their games. If `in_use`
    is given, only that many rows of each array are moved.
    """
    holes = Variable(scalar(0))
    for vector in loop(vectors_for(playing)):
        kept = first_lanes(playing - WIDTH * vector)
        for (lane,) in each_lane(kept & (batch.playing[vector] == 0)):
            batch.holes[holes.value] = WIDTH * vector + lane
            holes.value += 1
    for vector in loop(playing // WIDTH, vectors_for(games)):
        beyond = ~first_lanes(playing - WIDTH * vector)
        for (lane,) in each_lane(beyond & (batch.playing[vector] != 0)):
            holes.value -= 1
            hole = batch.holes[holes.value]
            for array in (batch.streams, batch.rows, *state):
                rows = array.as_rows()
                count = rows.shape[1] if in_use is None else lesser_of(in_use, rows.shape[1])
                for row in loop(count):
                    rows[hole // WIDTH, row, hole % WIDTH] = rows[vector, row, lane]
    for vector in loop(vectors_for(playing)):
        batch.playing[vector] = first_lanes(playing - WIDTH * vector)
