"""The types and operations that numba needs in order to compile scripts and their table.

Every private part of numba that the scripted engine uses is used here, so this is the module to
mend when a release of numba changes one. It has four parts: sequences, a check of the user's
code, objects and primitives.
"""

import functools
import operator
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.compiler import Compiler
from numba.core.errors import TypingError
from numba.core.imputils import impl_ret_borrowed, lower_constant
from numba.core.ir import DynamicRaise
from numba.core.registry import cpu_target
from numba.core.typing.templates import AttributeTemplate
from numba.cpython.unicode import _get_code_point
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_builtin,
    lower_cast,
    lower_getattr_generic,
    lower_setattr_generic,
    make_attribute_wrapper,
    models,
    overload,
    overload_attribute,
    overload_method,
    register_model,
    unbox,
)

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.backends.scripted import primitives
from oldmaid_sim.backends.simd.jit import has_feature, helper, intrinsic, pointer_to
from oldmaid_sim.backends.simd.tracing import is_halted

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


# Sequences are tuples and lists of numbers, with the meaning that Python gives them.
#
# numba's own tuples can't be long, mixed or looped over when empty. Its arrays can, but they give
# `if`, `+`, `*` and `==` another meaning. So the items lie in an array, inside a type of our own.
# An operation that is not defined here doesn't compile, and the script then runs in plain Python.


class SequenceType(types.IterableType):
    """numba's type for a tuple or a list of any length, whose items can't be changed."""

    def __init__(self, item: Any, is_list: bool) -> None:
        self.dtype, self.is_list = item, is_list
        self.array = types.Array(item, 1, "C", readonly=True)
        super().__init__(f"{'list' if is_list else 'tuple'} of {item}")

    @property
    def iterator_type(self) -> Any:
        return self.array.iterator_type


# These never equal a tuple or a list, unless both are tuples or both are lists.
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


# These say how a sequence is laid out in memory.

register_model(NumpyFunction)(models.OpaqueModel)
register_model(SequenceType)(
    lambda manager, kind: models.StructModel(manager, kind, [("items", kind.array)])
)
make_attribute_wrapper(SequenceType, "items", "_items")


def _wrap(context: Any, builder: Any, kind: SequenceType, array: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [array], context.get_value_type(kind))


@lower_constant(SequenceType)
def _constant(context, builder, kind, value):
    items = context.make_constant_array(builder, kind.array, value.items)
    return _wrap(context, builder, kind, items)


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
        return impl_ret_borrowed(context, builder, kind, _wrap(context, builder, kind, values[1]))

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


# These give sequences Python's operations.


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


# The check refuses calls that numba would compile to something other than what Python does.

_WRITTEN_AS_IN_PYTHON = types.Integer, types.Boolean, types.UnicodeType, types.StringLiteral


class CheckingCompiler(Compiler):
    """Refuses to turn a float or a tuple into text, which numba writes as "<object type:...>"."""

    def compile_extra(self, function):
        compiled = super().compile_extra(function)
        for block in self.state.func_ir.blocks.values():
            # An error's message does not matter, since plain Python plays that game again.
            if not isinstance(block.terminator, DynamicRaise):
                for call in filter(self._writes_wrongly, block.find_exprs("call")):
                    raise TypingError("this text would not be what Python writes", call.loc)
        return compiled

    def _writes_wrongly(self, call):
        called = getattr(self.state.typemap[call.func.name], "typing_key", None)
        return called in (str, repr) and not all(
            isinstance(kind, _WRITTEN_AS_IN_PYTHON) for kind in self.state.calltypes[call].args
        )


# Objects, such as the table and a script, are plain pointers into an array of 64-bit cells.
# numba's own classes count references at every call, which would halve the speed.

_CELL = ir.IntType(64)
LIST = types.CPointer(types.int64)  # a list whose items follow in place, with no bounds check


class Field(NamedTuple):
    cell: int
    kind: Any
    settable: bool = False
    fixed: bool = False  # whether it keeps its value for as long as a kernel runs
    below: int = 0  # if set, its value is from 0 to one less than this


class _Object(types.Type):
    fields: Mapping[str, Field]


def object_type(name: str, fields: Mapping[str, Field]) -> Any:
    """Make a type of object. Its name must not have been used before."""
    kind = type(name, (_Object,), {"fields": fields})
    register_model(kind)(models.OpaqueModel)
    return kind(name)


def add_method(kind: Any, name: str, function: Callable[..., Any], **options: Any) -> None:
    typer = functools.wraps(function)(lambda *kinds, **named: function)
    overload_method(type(kind), name, jit_options=options)(typer)


def add_constant(kind: Any, name: str, value: object) -> None:
    overload_attribute(type(kind), name, jit_options=_INLINED)(lambda self: lambda self: value)


class Pointer:
    """An argument for a kernel, which sees the start of an array as an object of some type."""

    def __init__(self, kind: Any, cells: Array) -> None:
        self._numba_type_, self.cells, self.address = kind, cells, cells.ctypes.data


@unbox(_Object)
def _from_pointer(kind, pointer, unboxer):
    address = unboxer.pyapi.object_getattr_string(pointer, "address")
    start = unboxer.pyapi.long_as_voidptr(address)
    unboxer.pyapi.decref(address)
    return NativeValue(start)


def viewer(kind: Any) -> Any:
    """Make an intrinsic that treats another object as one of this type."""

    @intrinsic
    def view(typing: Any, source: Any) -> Any:
        return kind(source), lambda context, builder, signature, values: values[0]

    return view


def kind_of(value: object) -> Any:
    """The type under which `packed` can hold a value, or None if it must be a constant."""
    if type(value) is int and abs(value) < 2**63:
        return types.int64
    simple: dict[type, Any] = {bool: types.boolean, float: types.float64}
    return simple.get(type(value)) or sequence_type(value)


def packed(values: list[Any]) -> Array:
    """Give each value two cells. They hold a number, or a sequence's offset and its length."""
    heads, tails = np.zeros((len(values), 2), np.int64), []
    end = heads.size
    for at, value in enumerate(values):
        if isinstance(kind := kind_of(value), SequenceType):
            cells = np.zeros(len(value), np.int64)
            cells.view(str(kind.dtype))[: len(value)] = value
            heads[at] = end - 2 * at, len(value)
            tails.append(cells)
            end += len(cells)
        else:
            heads.view(np.float64 if kind == types.float64 else np.int64)[at, 0] = value
    return np.concatenate([heads.ravel(), *tails])


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Object

    def generic_resolve(self, kind: _Object, name: str) -> Any:
        return kind.fields[name].kind if name in kind.fields else None


def _address(builder: Any, start: Any, cells: Any) -> Any:
    first = pointer_to(_CELL, builder, start)
    return builder.gep(first, [cells], inbounds=True, source_etype=_CELL)


def _get(context: Any, builder: Any, owner: _Object, start: Any, name: str) -> Any:
    cell, kind, _, fixed, below = owner.fields[name]
    address = _address(builder, start, _CELL(cell))
    if kind == LIST:
        return address
    first = builder.load(address, typ=_CELL)
    if fixed:  # LLVM may then keep it in a register while the lists change
        first.set_metadata("invariant.load", builder.module.add_metadata([]))
    if below:  # LLVM then drops the checks that cannot fail, and merges others
        first.set_metadata("range", builder.module.add_metadata([_CELL(0), _CELL(below)]))
    if kind == types.float64:
        return builder.bitcast(first, ir.DoubleType())
    if kind in (types.int64, types.boolean):
        return context.cast(builder, first, types.int64, kind)
    length = builder.load(_address(builder, address, _CELL(1)), typ=_CELL)
    return _sequence_at(context, builder, kind, _address(builder, address, first), length)


def _sequence_at(context: Any, builder: Any, kind: SequenceType, items: Any, length: Any) -> Any:
    """A sequence whose items stay where they are, so that nothing is allocated."""
    array = context.make_array(kind.array)(context, builder)
    data = pointer_to(context.get_data_type(kind.dtype), builder, items)
    size = _CELL(np.dtype(str(kind.dtype)).itemsize)
    context.populate_array(
        array, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None
    )
    return _wrap(context, builder, kind, array._getvalue())


def _set(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    cell, _, settable, *_ = signature.args[0].fields[name]
    if not settable or isinstance(signature.args[1], types.Float):
        raise TypeError(f"cannot set {name} to that")
    value = context.cast(builder, values[1], signature.args[1], types.int64)
    builder.store(value, _address(builder, values[0], _CELL(cell)))


lower_getattr_generic(_Object)(_get)
lower_setattr_generic(_Object)(_set)


# These take the place of the plain functions in `primitives`.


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
    """Raise a bare error. The engine then plays the game in plain Python to get the message."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        with builder.if_then(cgutils.true_bit, likely=False):
            context.call_conv.return_user_exc(builder, primitives.TableError)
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
    """Search by halving, since the processor would mispredict a loop of uneven length."""
    position, jump = 0, 32
    while jump:
        below = _bit_count(mask & ((1 << position + jump) - 1))
        position += jump if below <= place else 0
        jump >>= 1
    return position


@intrinsic
def _tuple_at(typing: Any, items: Any, start: Any, size: Any) -> Any:
    kind = SequenceType(types.int64, is_list=False)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        items, start, size = values
        return _sequence_at(context, builder, kind, _address(builder, items, start), size)

    return kind(items, types.int64, types.int64), lower


@helper
def _code_point(text: str, at: int) -> Any:
    return _get_code_point(text, at)


def _two_seats(chosen: Any) -> Any:
    raise NotImplementedError


@_overload(_two_seats)
def _two_seats_compiled(chosen):
    if isinstance(chosen, types.BaseTuple) and len(chosen) == 2:
        return lambda chosen: (_whole(chosen[0]), _whole(chosen[1]))

    def unpacked(chosen):
        giver, taker = chosen
        return _whole(giver), _whole(taker)

    return unpacked


PRIMITIVES: dict[Any, Any] = {
    primitives.whole: _whole,
    primitives.fail: _fail,
    primitives.two_seats: _two_seats,
    primitives.tuple_at: _tuple_at,
    primitives.code_point: _code_point,
    primitives.is_halted: is_halted,
    primitives.bit_count: _bit_count,
    primitives.lowest_bit: _lowest_bit,
    primitives.nth_bit: _nth_bit_by_deposit if has_feature("bmi2") else _nth_bit,
}
