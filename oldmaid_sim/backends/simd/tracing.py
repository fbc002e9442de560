"""Kernels that are written down by running them once, on stand-ins for their arguments.

That skips numba's type inference, which is most of its compile time, and lets a kernel use any
Python. So `for` and `if` happen while tracing, and leave straight code: `loop` and `when` are
the ones that happen while the kernel runs. What a `loop` or a `when` changes must be a
`Variable` or be in `Memory`; a plain name would start each round with its first value.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

from llvmlite import ir
from numba import types

from oldmaid_sim.backends.simd.jit import array_parts, intrinsic, kernel, pointer_to, stack_room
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
    """A kernel of arrays, integers, booleans, None and tuples of those.

    It is traced and compiled anew for other types, lengths of tuples or places of None.
    """

    @intrinsic
    def body(typing: Any, arguments: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
            token = BUILDER.set(builder)
            try:
                function(*_stand_in(context, builder, arguments, values[0]))
            finally:
                BUILDER.reset(token)

        return types.void(arguments), lower

    def entry(*arguments: Any) -> None:
        body(arguments)

    entry.__name__ = function.__name__
    entry.__qualname__ = f"{function.__module__}.{function.__qualname__}"
    return kernel(entry)


def _stand_in(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.NoneType):
        return None
    if isinstance(kind, types.BaseTuple):
        items = [
            _stand_in(context, builder, part, builder.extract_value(value, index))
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
    """A value that a `loop` or a `when` may change. It keeps the type of its first."""

    def __init__(self, first: Value) -> None:
        self._cell = stack_room(BUILDER.get(), first.ir.type)
        self._first = self.value = first

    @property
    def value(self) -> Value:
        return Value(BUILDER.get().load(self._cell, typ=self._first.ir.type))

    @value.setter
    def value(self, value: Number) -> None:
        BUILDER.get().store(in_common(self._first, value)[1].ir, self._cell)


def scratch(*shape: int, element: Any = BYTE) -> Memory:
    """Room on the stack for an array of vectors."""
    builder, vectors = BUILDER.get(), 1
    for size in shape:
        vectors *= size
    room = stack_room(builder, ir.VectorType(element, WIDTH), vectors)
    return Memory(pointer_to(element, builder, room), element, [*shape, WIDTH])


def when(condition: Value) -> AbstractContextManager[Any]:
    """`if`, for a `with` statement."""
    block: AbstractContextManager[Any] = BUILDER.get().if_then(condition.ir)
    return block


def loop_while(condition: Callable[[], Value]) -> Iterator[None]:
    """`while`, for a `for` statement."""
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
    """`range`, with a stop or a start and a stop."""
    start, stop = (0, *bounds)[-2:]
    index = Variable(scalar(start))

    def goes_on() -> Value:
        return (index.value < stop) & as_long_as() if as_long_as else index.value < stop

    for _ in loop_while(goes_on):
        yield index.value
        index.value += 1


@intrinsic
def is_halted(typing: Any, flag: Any) -> Any:
    """Whether `Halt.flag` is set."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data, _, _ = array_parts(context, builder, flag, values[0])
        return _is_set(builder, data)

    return types.boolean(flag), lower


def may_go_on(flag: Memory) -> Value:
    """The opposite, for a traced kernel."""
    return ~Value(_is_set(BUILDER.get(), flag.data))


def _is_set(builder: Any, byte: Any) -> Any:
    value = builder.load_atomic(byte, "monotonic", 1, typ=BYTE)
    return builder.icmp_unsigned("!=", value, value.type(0))
