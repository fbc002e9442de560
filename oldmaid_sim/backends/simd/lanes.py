"""Operations on the vectors of a traced kernel, beyond the operators of `Value`.

A mask is a vector with a true or false in each lane, as a comparison gives.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import Any

from llvmlite import ir

from oldmaid_sim.backends.simd.tracing import Variable, loop, loop_while, scratch
from oldmaid_sim.backends.simd.values import (
    BIT,
    BUILDER,
    BYTE,
    LONG,
    WIDTH,
    Memory,
    Number,
    Value,
    in_common,
    lanes,
    scalar,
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
