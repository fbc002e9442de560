"""Objects for compiled code that are plain pointers into an array of 64-bit cells.

numba's own classes count references at every call, which would halve the speed.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload_attribute,
    overload_method,
    register_model,
)

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.backends.simd.jit import intrinsic
from oldmaid_sim.games.old_maid.house_rules.sequences import SequenceType, sequence_type, wrap

_CELL = ir.IntType(64)
LIST = types.CPointer(types.int64)  # its items follow in place, and are not checked


class Field(NamedTuple):
    cell: int
    kind: Any
    settable: bool = False


class _Object(types.Type):  # type: ignore[misc]
    fields: Mapping[str, Field]


def object_type(name: str, fields: Mapping[str, Field]) -> Any:
    """A new type, whose name must be new too."""
    kind = type(name, (_Object,), {"fields": fields})
    register_model(kind)(models.OpaqueModel)
    return kind(name)


def add_method(kind: Any, name: str, function: Callable[..., Any], **options: bool) -> None:
    typer = functools.wraps(function)(lambda *kinds, **named: function)
    overload_method(type(kind), name, jit_options=options)(typer)


def add_constant(kind: Any, name: str, value: object) -> None:
    overload_attribute(type(kind), name)(lambda self: lambda self: value)


def viewer(kind: Any) -> Any:
    """An intrinsic that sees the start of an array, or another object, as this type."""

    @intrinsic
    def view(typing: Any, source: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            start = values[0]
            if isinstance(source, types.Array):
                start = context.make_array(source)(context, builder, start).data
            return builder.bitcast(start, cgutils.voidptr_t)

        return kind(source), lower

    return view


def kind_of(value: object) -> Any:
    """The type under which `packed` can hold a value, or None if it must be a constant."""
    if type(value) is int and abs(value) < 2**63:
        return types.int64
    simple: dict[type, Any] = {bool: types.boolean, float: types.float64}
    return simple.get(type(value)) or sequence_type(value)


def packed(values: list[Any]) -> Array:
    """Two cells a value: a number, or where a sequence starts from that cell, and its length."""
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
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _Object

    def generic_resolve(self, kind: _Object, name: str) -> Any:
        return kind.fields[name].kind if name in kind.fields else None


def _address(builder: Any, start: Any, cells: Any) -> Any:
    return builder.gep(
        builder.bitcast(start, _CELL.as_pointer()), [cells], inbounds=True, source_etype=_CELL
    )


def _get(context: Any, builder: Any, owner: _Object, start: Any, name: str) -> Any:
    cell, kind, _ = owner.fields[name]
    address = _address(builder, start, _CELL(cell))
    if kind == LIST:
        return address
    first = builder.load(address, typ=_CELL)
    if kind == types.float64:
        return builder.bitcast(first, ir.DoubleType())
    if kind in (types.int64, types.boolean):
        return context.cast(builder, first, types.int64, kind)
    items, length = (
        _address(builder, address, first),
        builder.load(_address(builder, address, _CELL(1)), typ=_CELL),
    )
    array = context.make_array(kind.array)(context, builder)
    data = builder.bitcast(items, array.data.type)
    size = _CELL(np.dtype(str(kind.dtype)).itemsize)
    context.populate_array(
        array, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None
    )
    return wrap(context, builder, kind, array._getvalue())


def _set(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    cell, _, settable = signature.args[0].fields[name]
    if not settable or isinstance(signature.args[1], types.Float):
        raise TypeError(f"cannot set {name} to that")
    value = context.cast(builder, values[1], signature.args[1], types.int64)
    builder.store(value, _address(builder, values[0], _CELL(cell)))


lower_getattr_generic(_Object)(_get)
lower_setattr_generic(_Object)(_set)
