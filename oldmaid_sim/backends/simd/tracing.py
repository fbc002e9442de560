"""Builds a kernel by tracing: its Python function runs once, and each operation emits LLVM code.

The function's arguments are placeholders (`Value` and `Memory`) and not real numbers. Tracing skips
numba's type inference, which is most of its compile time, and lets a kernel use any Python.

Python's own `for` and `if` run during tracing, so they are unrolled. For a loop or a branch that
runs in the compiled kernel, use `loop` and `when`. Anything that these change must be a `Variable`
or be in `Memory`, because a plain name would start every iteration with its first value.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from math import prod
from typing import Any

from llvmlite import ir
from numba import types

from oldmaid_sim.backends.simd.jit import array_parts, intrinsic, kernel, pointer_to, stack_space
from oldmaid_sim.backends.simd.values import (
    BIT,
    BUILDER,
    BYTE,
    WIDTH,
    Memory,
    Number,
    Value,
    in_common,
    scalar,
)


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
