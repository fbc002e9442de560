"""Tuples and lists of numbers for compiled code, with the meaning that Python gives them.

numba's own tuples can't be long, mixed or looped over when empty. Its arrays can, but they give
`if`, `+`, `*` and `==` another meaning. So the items lie in an array, inside a type of our own.
An operation that is not defined here doesn't compile, and the rule then runs in plain Python.
"""

import functools
import operator
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed, lower_constant
from numba.core.registry import cpu_target
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    make_attribute_wrapper,
    models,
    overload,
    overload_method,
    register_model,
)

# numba refuses an overload whose annotations differ from those of the function that it returns.
# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators, allow-subclassing-any


_INLINED = {"forceinline": True, "boundscheck": True}
_overload = functools.partial(overload, jit_options=_INLINED)
_COMPARISONS = operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge
_ARITHMETIC = (
    operator.add, operator.sub, operator.mul, operator.truediv, operator.floordiv, operator.mod,
    operator.pow, operator.and_, operator.or_, operator.xor, operator.matmul,
    operator.iadd, operator.isub, operator.imul, operator.itruediv,
)  # fmt: skip


class SequenceType(types.IterableType):
    """numba's type for a tuple or a list of any length, whose items can't be changed."""

    def __init__(self, item: Any, is_list: bool) -> None:
        self.dtype, self.is_list = item, is_list
        self.array = types.Array(item, 1, "C", readonly=True)
        super().__init__(f"{'list' if is_list else 'tuple'} of {item}")

    @property
    def iterator_type(self) -> Any:
        return self.array.iterator_type


# What never equals a tuple or a list, unless it is another of the same kind.
_NEVER_EQUAL = SequenceType, types.List, types.BaseTuple, types.Number, types.Boolean


def sequence_type(value: Any) -> SequenceType | None:
    """The type for a plain tuple or list, if one array can hold its items exactly."""
    if type(value) not in (tuple, list) or not set(map(type, value)) <= {bool, int, float}:
        return None
    kinds = set(map(type, value))
    item = types.float64 if float in kinds else types.boolean if kinds == {bool} else types.int64
    limit = 2**53 if float in kinds else 2**63
    if any(type(each) is int and abs(each) >= limit for each in value):
        return None
    return SequenceType(item, type(value) is list)


class Constant:
    """A global list, as it was when the code was compiled."""

    def __init__(self, kind: SequenceType, items: list[Any]) -> None:
        self._numba_type_, self.items = kind, np.array(items, str(kind.dtype))


class NumpyFunction(types.Callable, types.Opaque):
    """numba's type for a function of numpy's that takes these sequences as arrays."""

    def __init__(self, inner: Any) -> None:
        self.inner = inner
        super().__init__(f"{inner} on sequences")

    @property
    def key(self) -> Any:
        return self.inner

    def get_call_type(self, context, arguments, named):
        named = {name: _as_array(kind) for name, kind in dict(named).items()}
        return self.inner.get_call_type(context, tuple(map(_as_array, arguments)), named)

    def get_call_signatures(self):
        return self.inner.get_call_signatures()

    def get_impl_key(self, signature):
        return self.inner.get_impl_key(signature)


def taking_sequences(function: Callable[..., Any]) -> Any:
    """What compiled code should call in place of something of numpy's."""
    if function is np.array:  # numba makes np.array([... for ...]) faster only if it sees this one
        return function
    cpu_target.target_context.refresh()  # numba learns of numpy's functions here
    cpu_target.typing_context.refresh()
    try:
        kind = cpu_target.typing_context.resolve_value_type(function)
    except ValueError:  # numba doesn't know it, and says so if the code really calls it
        return function
    if isinstance(kind, types.Function):
        return SimpleNamespace(_numba_type_=NumpyFunction(kind))
    return function


def _as_array(kind: Any) -> Any:
    if isinstance(kind, types.UniTuple | types.Tuple) and any(map(_is_ours, kind)):
        return types.BaseTuple.from_types([_as_array(each) for each in kind])
    return kind.array if _is_ours(kind) else kind


def _is_ours(kind: Any) -> bool:
    return isinstance(kind, SequenceType)


def _is_like(kind: Any, ours: SequenceType) -> bool:
    """Whether both are tuples or both are lists. Python never joins or equates one of each."""
    if _is_ours(kind):
        return bool(kind.is_list == ours.is_list)
    return isinstance(kind, types.List if ours.is_list else types.BaseTuple)


# How the type lies in memory.

register_model(NumpyFunction)(models.OpaqueModel)
register_model(SequenceType)(
    lambda manager, kind: models.StructModel(manager, kind, [("items", kind.array)])
)
make_attribute_wrapper(SequenceType, "items", "_items")


def wrap(context: Any, builder: Any, kind: SequenceType, array: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [array], context.get_value_type(kind))


@lower_constant(SequenceType)
def _constant(context, builder, kind, value):
    items = context.make_constant_array(builder, kind.array, value.items)
    return wrap(context, builder, kind, items)


@lower_cast(SequenceType, types.Array)
def _unwrap(context, builder, kind, array, value):
    return builder.extract_value(value, 0)


@lower_builtin("getiter", SequenceType)
def _iterate(context, builder, signature, values):
    iterate = context.get_function("getiter", signature.return_type(signature.args[0].array))
    return iterate(builder, [builder.extract_value(values[0], 0)])


@intrinsic
def _like(typing, model, array):
    """A tuple or a list, whichever `model` is, of the items of a contiguous array."""
    kind = SequenceType(array.dtype, model.is_list)

    def lower(context, builder, signature, values):
        return impl_ret_borrowed(context, builder, kind, wrap(context, builder, kind, values[1]))

    return kind(model, array), lower


def _items(sequence):
    """The items of any tuple or list of numbers, as an array."""


@_overload(_items)
def _items_compiled(sequence):
    if _is_ours(sequence):
        return lambda sequence: sequence._items
    if isinstance(sequence, types.Array):
        return lambda sequence: sequence
    if isinstance(sequence, types.BaseTuple) and not len(sequence):
        return lambda sequence: np.zeros(0, np.bool_)
    return lambda sequence: np.array(sequence)


@_overload(np.array)
def _new_array(object, dtype=None):
    if not _is_ours(object):
        return None
    if cgutils.is_nonelike(dtype):
        return lambda object, dtype=None: object._items.copy()
    return lambda object, dtype=None: object._items.astype(dtype)


# Python's operations.


@_overload(len)
def _length(sequence):
    return (lambda sequence: len(sequence._items)) if _is_ours(sequence) else None


@_overload(bool)
def _truth(sequence):
    return (lambda sequence: len(sequence) > 0) if _is_ours(sequence) else None


@_overload(operator.not_)
def _is_empty(sequence):
    return (lambda sequence: len(sequence) == 0) if _is_ours(sequence) else None


@_overload(operator.getitem)
def _item(sequence, at):
    if _is_ours(sequence) and isinstance(at, types.Integer | types.Boolean):
        return lambda sequence, at: sequence._items[np.int64(at)]
    if _is_ours(sequence) and isinstance(at, types.SliceType):
        return lambda sequence, at: _like(sequence, np.ascontiguousarray(sequence._items[at]))
    if isinstance(sequence, types.Array) and _is_ours(at) and at.is_list:
        return lambda sequence, at: sequence[at._items]
    return None


@_overload(sum)
def _sum(sequence, start=0):
    return (lambda sequence, start=0: sum(sequence._items, start)) if _is_ours(sequence) else None


@_overload(any)
def _any(sequence):
    return (lambda sequence: sequence._items.any()) if _is_ours(sequence) else None


@_overload(all)
def _all(sequence):
    return (lambda sequence: sequence._items.all()) if _is_ours(sequence) else None


@_overload(operator.contains)
def _contains(sequence, value):
    return (lambda sequence, value: sequence.count(value) > 0) if _is_ours(sequence) else None


@overload_method(SequenceType, "count", jit_options=_INLINED)
def _count(sequence, value):
    def count(sequence, value):
        found = 0
        for item in sequence._items:
            found += item == value
        return found

    return count


@overload_method(SequenceType, "index", jit_options=_INLINED)
def _index(sequence, value):
    return lambda sequence, value: list(sequence).index(value)


@_overload(operator.add)
def _joined(left, right):
    if _is_ours(left) and _is_like(right, left):
        return lambda left, right: _like(left, np.concatenate((left._items, _items(right))))
    if _is_ours(right) and _is_like(left, right):
        return lambda left, right: _like(right, np.concatenate((_items(left), right._items)))
    return None


@_overload(operator.iadd)
def _extended(left, right):
    return (lambda left, right: left + right) if _is_ours(left) and not left.is_list else None


@_overload(operator.mul)
def _repeated(left, right):
    if _is_ours(left) and isinstance(right, types.Integer):
        return lambda left, right: _like(left, np.array(list(left) * right))
    if _is_ours(right) and isinstance(left, types.Integer):
        return lambda left, right: right * left
    return None


def _add_comparison(compare: Callable[[Any, Any], Any]) -> None:
    def item_by_item(left, right):
        first, second = _items(left), _items(right)
        for at in range(min(len(first), len(second))):
            if first[at] != second[at]:
                return compare(first[at], second[at])
        return compare(len(first), len(second))

    @_overload(compare)
    def comparison(left, right):
        ours, other = (left, right) if _is_ours(left) else (right, left)
        if not _is_ours(ours):
            return None
        if _is_like(other, ours):
            return item_by_item
        if isinstance(other, _NEVER_EQUAL) and compare in (operator.eq, operator.ne):
            return lambda left, right: compare(0, 1)
        return None


def _add_with_arrays(operation: Callable[[Any, Any], Any]) -> None:
    """Beside an array, Python too treats a sequence as an array."""

    @_overload(operation)
    def with_array(left, right):
        if any(map(_is_ours, (left, right))) and types.Array in (type(left), type(right)):
            return lambda left, right: operation(_items(left), _items(right))
        return None


for _operation in _COMPARISONS:
    _add_comparison(_operation)
for _operation in (*_COMPARISONS, *_ARITHMETIC):
    _add_with_arrays(_operation)
