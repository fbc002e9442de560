"""The numbers and arrays of a traced kernel. Each operation on them emits an LLVM instruction.

A `Value` is one integer, or a vector with a lane for each game. Operators work lane by lane and
wrap on overflow. They use the type of the operand that is a vector, or else of the left one.
Comparisons are signed and give a mask. LLVM translates all this for the processor in use.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from math import prod
from typing import Any

from llvmlite import ir

from oldmaid_sim.backends.simd.jit import has_feature, pointer_to

BIT, BYTE, WORD, LONG = map(ir.IntType, (1, 8, 32, 64))
DOUBLE = ir.DoubleType()

BUILDER: ContextVar[Any] = ContextVar("builder")  # LLVM's builder for the kernel being traced

# The number of lanes in a vector, which is the number of bytes in the processor's widest register.
WIDTH = 64 if has_feature("avx512bw") else 32 if has_feature("avx2") else 16


def _arithmetic(instruction: str, *, swapped: bool = False) -> Callable[["Value", Any], "Value"]:
    def operate(self: "Value", other: Any) -> "Value":
        left, right = in_common(other, self) if swapped else in_common(self, other)
        name = f"f{instruction}" if left.element == DOUBLE else instruction
        return Value(getattr(BUILDER.get(), name)(left.ir, right.ir))

    return operate


def _comparison(sign: str) -> Callable[["Value", Any], "Value"]:
    def compare(self: "Value", other: Any) -> "Value":
        left, right = in_common(self, other)
        name = "fcmp_ordered" if left.element == DOUBLE else "icmp_signed"
        return Value(getattr(BUILDER.get(), name)(sign, left.ir, right.ir))

    return compare


class Value:
    def __init__(self, value: Any) -> None:
        self.ir = value
        self.is_vector = isinstance(value.type, ir.VectorType)
        self.element = value.type.element if self.is_vector else value.type

    def to(self, element: Any) -> "Value":
        """Convert to another element type, treating the value as unsigned."""
        if element == self.element:
            return self
        if element == DOUBLE:
            name = "uitofp"
        else:
            name = "zext" if element.width > self.element.width else "trunc"
        kind = ir.VectorType(element, WIDTH) if self.is_vector else element
        return Value(getattr(BUILDER.get(), name)(self.ir, kind))

    def __bool__(self) -> bool:
        raise TypeError("a value is known only when the kernel runs; use when() or where()")

    def __invert__(self) -> "Value":
        return self ^ -1

    def __neg__(self) -> "Value":
        return 0 - self

    __add__, __radd__ = _arithmetic("add"), _arithmetic("add", swapped=True)
    __sub__, __rsub__ = _arithmetic("sub"), _arithmetic("sub", swapped=True)
    __mul__, __rmul__ = _arithmetic("mul"), _arithmetic("mul", swapped=True)
    __floordiv__, __mod__ = _arithmetic("udiv"), _arithmetic("urem")
    __and__, __or__, __xor__ = _arithmetic("and_"), _arithmetic("or_"), _arithmetic("xor")
    __lshift__, __rshift__ = _arithmetic("shl"), _arithmetic("lshr")
    __eq__, __ne__ = _comparison("=="), _comparison("!=")  # type: ignore[assignment]
    __lt__, __le__ = _comparison("<"), _comparison("<=")
    __gt__, __ge__ = _comparison(">"), _comparison(">=")


Number = Value | int


def scalar(value: Number, element: Any = LONG) -> Value:
    return value.to(element) if isinstance(value, Value) else Value(ir.Constant(element, value))


def lanes(value: Number, element: Any = BYTE) -> Value:
    """Convert to a vector with this element type. A single number is copied into every lane."""
    value = scalar(value, element)
    if value.is_vector:
        return value
    builder, blank = BUILDER.get(), ir.Constant(ir.VectorType(element, WIDTH), ir.Undefined)
    first = builder.insert_element(blank, value.ir, WORD(0))
    everywhere = ir.Constant(ir.VectorType(WORD, WIDTH), None)
    return Value(builder.shuffle_vector(first, blank, everywhere))


def in_common(*numbers: Number) -> list[Value]:
    """Convert numbers to one type: that of the first vector, or else of the first `Value`."""
    values = [each for each in numbers if isinstance(each, Value)] or [scalar(0)]
    model = next((each for each in values if each.is_vector), values[0])
    return [(lanes if model.is_vector else scalar)(each, model.element) for each in numbers]


class Memory:
    """A C-contiguous array, without bounds checks.

    With an index for every axis it gives one number, widened to 64 bits. With one index fewer it
    gives a vector, and the last axis must be `WIDTH` long. With fewer still it gives a view.
    """

    def __init__(
        self, data: Any, element: Any, shape: Sequence[Number], *, signed: bool = False
    ) -> None:
        self.data, self.element, self.shape, self.signed = data, element, shape, signed

    def __getitem__(self, index: Any) -> Any:
        pointer, rest = self._locate(index)
        if len(rest) > 1:
            return Memory(pointer, self.element, rest, signed=self.signed)
        kind = ir.VectorType(self.element, WIDTH) if rest else self.element
        value = Value(BUILDER.get().load(pointer, align=1, typ=kind))
        if rest or self.element == DOUBLE:
            return value
        return Value(BUILDER.get().sext(value.ir, LONG)) if self.signed else value.to(LONG)

    def __setitem__(self, index: Any, value: Number) -> None:
        pointer, rest = self._locate(index)
        BUILDER.get().store((lanes if rest else scalar)(value, self.element).ir, pointer, align=1)

    def as_rows(self) -> "Memory":
        """A view in which all axes between the first and the last are merged into one."""
        shape = [self.shape[0], prod(self.shape[1:-1]), WIDTH]
        return Memory(self.data, self.element, shape, signed=self.signed)

    def _locate(self, index: Any) -> tuple[Any, Sequence[Number]]:
        """The address that an index points to, and the sizes of the remaining axes."""
        index = index if isinstance(index, tuple) else (index,)
        rest = self.shape[len(index) :]
        offset = scalar(index[0])
        for axis, size in enumerate([*self.shape[1:-1], WIDTH] if rest else self.shape[1:], 1):
            offset = offset * size + index[axis] if axis < len(index) else offset * size
        pointer = BUILDER.get().gep(
            self.data, [offset.ir], inbounds=True, source_etype=self.element
        )
        if len(rest) == 1:
            return pointer_to(ir.VectorType(self.element, WIDTH), BUILDER.get(), pointer), rest
        return pointer, rest
