"""The random stream of `core.stream`, for a vector of games.

A vector of 32-bit words fills four registers. `Picks` keeps them interleaved: the first register
has lanes 0, 4, 8 and so on, and the second has lanes 1, 5, 9. Each word then lies over its lane's
byte, so converting between words and bytes needs only shifts.
"""

from collections.abc import Iterable
from functools import reduce
from typing import Any

from llvmlite import ir

from oldmaid_sim.backends.simd.lanes import lane_numbers, where
from oldmaid_sim.backends.simd.tracing import Variable
from oldmaid_sim.backends.simd.values import (
    BUILDER,
    BYTE,
    LONG,
    WIDTH,
    WORD,
    Memory,
    Number,
    Value,
    lanes,
)
from oldmaid_sim.core import stream
from oldmaid_sim.core.stream import SMALL_BITS

_WORDS_A_REGISTER = WIDTH // 4
_WORDS = ir.VectorType(WORD, _WORDS_A_REGISTER)


def interleaved(words: Value) -> Value:
    order = (lane for first in range(4) for lane in range(first, WIDTH, 4))
    return Value(_shuffled(words.ir, order))


def bytes_to_interleaved(small: Value) -> Value:
    fours = BUILDER.get().bitcast(small.ir, _WORDS)
    return Value(_shuffled(fours, [*range(_WORDS_A_REGISTER)] * 4)) >> _shifts() & 0xFF


def interleaved_to_bytes(words: Value) -> Value:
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
    """The random streams of one vector of games."""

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
    """A faster `Streams.below` for bounds in bytes, at one position after another."""

    def __init__(self, streams: Streams, position: Number) -> None:
        self._counter = Variable(interleaved(streams.counter(position)))
        self._step = interleaved(streams.step)

    def below(self, bound: Value) -> Value:
        word = word_at(self._counter.value)
        self._counter.value += self._step
        return interleaved_to_bytes(below_small(bytes_to_interleaved(bound), word))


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
