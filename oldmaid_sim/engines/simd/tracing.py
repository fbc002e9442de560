"""Builds a kernel by tracing: its Python function runs once, and each operation emits LLVM code.

The function's arguments are placeholders (`Value` and `Memory`) and not real numbers. Tracing skips
numba's type inference, which is most of its compile time, and lets a kernel use any Python.

Python's own `for` and `if` run during tracing, so they are unrolled. For a loop or a branch that
runs in the compiled kernel, use `loop` and `when`. Anything that these change must be a `Variable`
or be in `Memory`, because a plain name would start every iteration with its first value.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from math import prod
from typing import Any

from llvmlite import ir
from numba import types

from oldmaid_sim.engines.simd.jit import (
    array_parts,
    has_feature,
    intrinsic,
    kernel,
    pointer_to,
    stack_space,
)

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
    """One integer, or a vector with a lane for each game. Each operation emits an LLVM instruction.

    Operators work lane by lane and wrap on overflow. They use the type of the operand that is a
    vector, or else of the left one. Comparisons are signed and give a mask.
    """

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


def traced(function: Callable[..., None]) -> Any:
    """Make a kernel whose arguments are arrays, integers, booleans, None and tuples of those.

    It is traced and compiled again when the types differ. The length of a tuple is part of its
    type, and so is whether an item is None.
    """

    @intrinsic
    def body(typing: Any, arguments: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
            token = BUILDER.set(builder)
            try:
                function(*_placeholder(context, builder, arguments, values[0]))
            finally:
                BUILDER.reset(token)

        return types.void(arguments), lower

    def entry(*arguments: Any) -> None:
        body(arguments)

    entry.__name__ = function.__name__
    entry.__qualname__ = f"{function.__module__}.{function.__qualname__}"
    return kernel(entry)


def _placeholder(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """The object that stands for one of a kernel's arguments during tracing."""
    if isinstance(kind, types.NoneType):
        return None
    if isinstance(kind, types.BaseTuple):
        items = [
            _placeholder(context, builder, part, builder.extract_value(value, index))
            for index, part in enumerate(kind)
        ]
        return kind.instance_class(*items) if hasattr(kind, "fields") else tuple(items)
    if isinstance(kind, types.Array):
        assert kind.layout == "C"
        data, element, sizes = array_parts(context, builder, kind, value)
        signed = getattr(kind.dtype, "signed", False)
        return Memory(data, element, list(map(Value, sizes)), signed=signed)
    return Value(value)


class Variable:
    """A value that a `loop` or a `when` may change. It keeps the type of its first value."""

    def __init__(self, first: Value) -> None:
        self._cell = stack_space(BUILDER.get(), first.ir.type)
        self._first = self.value = first

    @property
    def value(self) -> Value:
        return Value(BUILDER.get().load(self._cell, typ=self._first.ir.type))

    @value.setter
    def value(self, value: Number) -> None:
        BUILDER.get().store(in_common(self._first, value)[1].ir, self._cell)


def scratch(*shape: int, element: Any = BYTE) -> Memory:
    """An uninitialised array of vectors on the stack."""
    builder = BUILDER.get()
    space = stack_space(builder, ir.VectorType(element, WIDTH), prod(shape))
    return Memory(pointer_to(element, builder, space), element, [*shape, WIDTH])


def when(condition: Value) -> AbstractContextManager[Any]:
    """An `if` in the compiled kernel, written as ``with when(condition):``."""
    block: AbstractContextManager[Any] = BUILDER.get().if_then(condition.ir)
    return block


def loop_while(condition: Callable[[], Value]) -> Iterator[None]:
    """A `while` in the compiled kernel, written as ``for _ in loop_while(condition):``."""
    builder = BUILDER.get()
    test, body, end = (builder.append_basic_block() for _ in range(3))
    builder.branch(test)
    builder.position_at_end(test)
    builder.cbranch(condition().ir, body, end)
    builder.position_at_end(body)
    yield
    # LLVM's own unrolling and vectorising would only make these loops slower, and slow to compile.
    hints = [["llvm.loop.unroll.disable"], ["llvm.loop.vectorize.enable", BIT(0)]]
    nodes = list(map(builder.module.add_metadata, hints))
    name = builder.module.add_metadata([f"loop {len(builder.module.metadata)}", *nodes])
    name.operands = (name, *nodes)
    builder.branch(test).set_metadata("llvm.loop", name)
    builder.position_at_end(end)


def loop(*bounds: Number, as_long_as: Callable[[], Value] | None = None) -> Iterator[Value]:
    """A loop over `range(*bounds)` in the compiled kernel, which `as_long_as` can end early."""
    start, stop = (0, *bounds)[-2:]
    index = Variable(scalar(start))

    def goes_on() -> Value:
        return (index.value < stop) & as_long_as() if as_long_as else index.value < stop

    for _ in loop_while(goes_on):
        yield index.value
        index.value += 1


@intrinsic
def is_halted(typing: Any, flag: Any) -> Any:
    """Whether `Halt.flag` is set, for a kernel that numba compiles without tracing."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data, _, _ = array_parts(context, builder, flag, values[0])
        return _is_set(builder, data)

    return types.boolean(flag), lower


def may_go_on(flag: Memory) -> Value:
    """Whether `Halt.flag` is clear, for a traced kernel."""
    return ~Value(_is_set(BUILDER.get(), flag.data))


def _is_set(builder: Any, byte: Any) -> Any:
    value = builder.load_atomic(byte, "monotonic", 1, typ=BYTE)
    return builder.icmp_unsigned("!=", value, value.type(0))
