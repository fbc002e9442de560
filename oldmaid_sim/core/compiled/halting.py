"""Watching a `Halt` from compiled code. The load is atomic, or LLVM could move it out of a loop."""

from typing import Any

from numba import types

from oldmaid_sim.core.compiled.jit import array_parts, intrinsic
from oldmaid_sim.core.compiled.values import BUILDER, BYTE, Memory, Value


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
