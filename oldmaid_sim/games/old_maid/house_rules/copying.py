"""Compiled copies of plain functions, with their helpers and their globals as they are now."""

from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import overload

from oldmaid_sim.backends.simd.jit import has_feature, helper, intrinsic
from oldmaid_sim.backends.simd.tracing import is_halted
from oldmaid_sim.games.old_maid.house_rules import primitives, sequences
from oldmaid_sim.games.old_maid.house_rules.source import (
    is_rule_class,
    is_users,
    loaded,
    methods_of,
    names_in,
    outside_values,
)

_INNER = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
OUR_OPTIONS: dict[str, Any] = {**_INNER, "error_model": "numpy"}
USERS_OPTIONS = {**_INNER, "boundscheck": True}


class Copier:
    """numba freezes the globals that it sees, so each compilation needs copies of its own."""

    def __init__(self, options: dict[str, Any], *, lists_as_tuples: bool = False) -> None:
        self.options, self.lists_as_tuples = options, lists_as_tuples
        self.originals: list[FunctionType] = []
        self.has_lists = False
        self._compiled: dict[FunctionType, Any] = {}

    def compiled(self, function: FunctionType) -> Any:
        if function not in self._compiled:
            self._compiled[function] = None
            try:
                self._compiled[function] = numba.njit(self.copy(function), **self.options)
            except BaseException:
                del self._compiled[function]
                raise
        if self._compiled[function] is None:  # compiled, it could overflow the stack and crash
            raise RecursionError(f"{function.__name__} calls itself")
        return self._compiled[function]

    def copy(self, function: FunctionType) -> FunctionType:
        """It is still plain, but all that it calls is compiled."""
        self.originals.append(function)
        (used, closed), attributes = outside_values(function), names_in(function.__code__)[1]
        scope = {name: self.frozen(value, attributes) for name, value in used.items()}
        scope |= {"__name__": __name__, "__builtins__": __builtins__}
        cells = tuple(CellType(self.frozen(value, attributes)) for value in closed)
        copy = FunctionType(
            function.__code__, scope, function.__name__, function.__defaults__, cells
        )
        copy.__kwdefaults__ = function.__kwdefaults__
        return copy

    def frozen(self, value: Any, attributes: list[str]) -> Any:
        value = loaded(value)
        if isinstance(value, FunctionType) and is_users(value):
            return _PRIMITIVES.get(value) or self.compiled(value)
        if is_rule_class(value) or (isinstance(value, ModuleType) and _is_numpys(value.__name__)):
            return self._as_module(value.__name__, methods_of(value, attributes), attributes)
        if isinstance(value, ModuleType) and is_users(value):
            return self._as_module(value.__name__, vars(value), attributes)
        if isinstance(value, np.ufunc) or (
            callable(value) and _is_numpys(getattr(value, "__module__", None) or "")
        ):
            return sequences.taking_sequences(value)
        if isinstance(value, list):  # numba takes no global list
            if not self.lists_as_tuples and (kind := sequences.sequence_type(value)):
                self.has_lists = True
                return sequences.Constant(kind, value)
            return tuple(self.frozen(item, attributes) for item in value)
        return value

    def _as_module(self, title: str, members: dict[str, Any], attributes: list[str]) -> ModuleType:
        module = ModuleType(title)
        for name in members.keys() & attributes:
            setattr(module, name, self.frozen(members[name], [a for a in attributes if a != name]))
        return module


def _is_numpys(module: str) -> bool:
    return module.partition(".")[0] == "numpy"


@intrinsic
def _whole(typing: Any, value: Any) -> Any:
    """A number that may be None is checked when the game is played. A float doesn't compile."""
    if not isinstance(getattr(value, "type", value), types.Integer | types.Boolean):
        return None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.cast(builder, values[0], value, types.int64)

    return types.int64(value), lower


@intrinsic
def _fail(typing: Any, problem: Any, value: Any) -> Any:
    """The game is then played again in plain Python, which words the error."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        with builder.if_then(cgutils.true_bit, likely=False):
            context.call_conv.return_user_exc(builder, primitives.RuleError)
        return context.get_dummy_value()

    return types.none(problem, value), lower


@intrinsic
def _bit_count(typing: Any, mask: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, values: builder.ctpop(values[0])


@intrinsic
def _lowest_bit(typing: Any, mask: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(
        values[0], cgutils.true_bit
    )


@intrinsic
def _nth_bit_by_deposit(typing: Any, mask: Any, place: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        mask, place = values
        kind = ir.FunctionType(mask.type, [mask.type] * 2)
        deposit = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.bmi.pdep.64")
        bit = builder.call(deposit, [builder.shl(mask.type(1), place), mask])
        return builder.cttz(bit, cgutils.true_bit)

    return types.int64(types.int64, types.int64), lower


@helper
def _nth_bit(mask: int, place: int) -> int:
    """By halving, since a loop of uneven length would be mispredicted."""
    position, jump = 0, 32
    while jump:
        below = _bit_count(mask & ((1 << position + jump) - 1))
        position += jump if below <= place else 0
        jump >>= 1
    return position


def _two_seats(chosen: Any) -> Any:
    raise NotImplementedError


@overload(_two_seats, jit_options=OUR_OPTIONS)
def _two_seats_compiled(chosen):  # type: ignore[no-untyped-def]
    if isinstance(chosen, types.BaseTuple) and len(chosen) == 2:
        return lambda chosen: (_whole(chosen[0]), _whole(chosen[1]))

    def unpacked(chosen):  # type: ignore[no-untyped-def]
        giver, taker = chosen
        return _whole(giver), _whole(taker)

    return unpacked


_PRIMITIVES: dict[Any, Any] = {
    primitives.whole: _whole,
    primitives.fail: _fail,
    primitives.two_seats: _two_seats,
    primitives.is_halted: is_halted,
    primitives.bit_count: _bit_count,
    primitives.lowest_bit: _lowest_bit,
    primitives.nth_bit: _nth_bit_by_deposit if has_feature("bmi2") else _nth_bit,
}
