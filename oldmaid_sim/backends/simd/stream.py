"""The random stream of `core.stream`, for a vector of games.

A vector of words fills four registers. Interleaved, the first has lanes 0, 4, 8 and so on, the
second 1, 5, 9: so each word lies where its lane's byte does.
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

_A_REGISTER = WIDTH // 4  # words
_WORDS = ir.VectorType(WORD, _A_REGISTER)


def interleaved(words: Value) -> Value:
    order = (lane for first in range(4) for lane in range(first, WIDTH, 4))
    return Value(_picked(words.ir, order))


def bytes_to_interleaved(small: Value) -> Value:
    fours = BUILDER.get().bitcast(small.ir, _WORDS)
    return Value(_picked(fours, [*range(_A_REGISTER)] * 4)) >> _shifts() & 0xFF


def interleaved_to_bytes(words: Value) -> Value:
    """Each must fit into a byte."""
    builder = BUILDER.get()
    moved = builder.shl(words.ir, _shifts().ir)
    registers = (_picked(moved, range(at, at + _A_REGISTER)) for at in range(0, WIDTH, _A_REGISTER))
    return Value(builder.bitcast(reduce(builder.or_, registers), ir.VectorType(BYTE, WIDTH)))


def _shifts() -> Value:
    """Where each word's byte is among four, on a little-endian processor."""
    shifts = [8 * (lane // _A_REGISTER) for lane in range(WIDTH)]
    return Value(ir.Constant(ir.VectorType(WORD, WIDTH), shifts))


def _picked(vector: Any, lanes: Iterable[int]) -> Any:
    order = list(lanes)
    mask = ir.Constant(ir.VectorType(WORD, len(order)), order)
    return BUILDER.get().shuffle_vector(vector, vector, mask)


START, STEP = range(2)  # a vector's rows in an array of streams


def open_streams(offset: Value, tweak: Value, first_game: Value, rows: Memory) -> None:
    """For a `RunKey` and the games from a number on."""
    mixed = lane_numbers(LONG) * stream.GOLDEN + (first_game * stream.GOLDEN + offset)
    mixed = (mixed ^ mixed >> 30) * stream.KEY_MIX_1 + tweak
    mixed = (mixed ^ mixed >> 27) * stream.KEY_MIX_2
    mixed ^= mixed >> 31
    rows[START], rows[STEP] = mixed, mixed >> 32 | 1


class Streams:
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
        """Uniform integers under bounds of at most 2**SMALL_BITS."""
        return under_small(bound, self.word(position)).to(bound.element)


class Picks:
    """`Streams.below` for bounds in bytes, at one position after another, but quicker."""

    def __init__(self, streams: Streams, position: Number) -> None:
        self._counter = Variable(interleaved(streams.counter(position)))
        self._step = interleaved(streams.step)

    def below(self, bound: Value) -> Value:
        word = word_at(self._counter.value)
        self._counter.value += self._step
        return interleaved_to_bytes(under_small(bytes_to_interleaved(bound), word))


def word_at(counter: Value) -> Value:
    mixed = (counter ^ counter >> 16) * stream.WORD_MIX_1
    return (mixed ^ mixed >> 15) * stream.WORD_MIX_2


def under_small(bound: Value, word: Value) -> Value:
    return (word >> SMALL_BITS) * bound >> 32 - SMALL_BITS


def under_any(bound: Value, word: Value) -> Value:
    """As `under_small`, for bounds up to 2**15."""
    wide = lanes(bound, WORD)
    word = where(wide <= 2**SMALL_BITS, word & -(2**SMALL_BITS), word)
    return (word >> 16) * wide + ((word & 0xFFFF) * wide >> 16) >> 16  # a product's top half
