"""The operations that become a few machine instructions, each with its guards.

numpy's numbers are treated as Python's. The guards also cover wherever those two differ.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from oldmaid_sim.engines.compiler import values as v
from oldmaid_sim.engines.compiler.emitter import (
    CELL_OF,
    DOUBLE,
    NOTHING,
    WORD,
    Emitter,
    Stopped,
    Unsupported,
)
from oldmaid_sim.engines.compiler.values import Value

_BIT = ir.IntType(1)


@dataclass(frozen=True)
class Instructions:
    """An operation that compiled code can call. `emit` takes an Emitter, and then the operands."""

    emit: Callable[..., Value]


def inline(emit: Callable[..., Value]) -> Callable[..., Any]:
    return Instructions(emit)  # type: ignore[return-value]


def constant_of(value: Value) -> Any:
    """A number that is known while compiling, or None."""
    return value.bits.constant if isinstance(value.bits, ir.Constant) else None


def _int(word: Any) -> Value:
    return Value(v.INT, word)


def _bool(e: Emitter, bit: Any) -> Value:
    return Value(v.BOOL, WORD(int(bit)) if isinstance(bit, bool) else e.b.zext(bit, WORD))


def _float(e: Emitter, number: Any) -> Value:
    e.guard(e.b.fcmp_ordered("ord", number, number))
    return Value(v.FLOAT, e.b.bitcast(number, WORD))


def _not_numpy_truths(e: Emitter, *operands: Value) -> None:
    """numpy's truth values are no numbers: True + True is True, and neither is an index."""
    if e.checked and e.unit.assumed.numpy and all(each.kinds & v.BOOL for each in operands):
        tags = e.b.or_(e.tag(operands[0]), e.tag(operands[-1]))
        e.guard(e.compare(tags, "!=", v.BOOL))


def _index(e: Emitter, value: Value) -> Any:
    value = e.narrowed(value, v.WHOLE)
    _not_numpy_truths(e, value)
    return value.bits


def _double(e: Emitter, number: Value, exactly: bool = False) -> Any:
    as_it_is = e.b.bitcast(number.bits, DOUBLE)
    if number.kinds == v.FLOAT:
        return as_it_is
    is_float = e.is_kind(number, v.FLOAT)
    if exactly:
        e.guard_below(e.b.select(is_float, WORD(0), e.b.add(number.bits, WORD(2**53))), WORD(2**54))
    return e.b.select(is_float, as_it_is, e.b.sitofp(number.bits, DOUBLE))


def _function(e: Emitter, name: str, *arguments: Any) -> Any:
    module, kind = e.unit.module, ir.FunctionType(arguments[0].type, [a.type for a in arguments])
    function = module.globals.get(name) or ir.Function(module, kind, name)
    if not name.startswith("llvm."):
        function.attributes.add("nobuiltin")  # LLVM's shortcuts, as for pow, may round otherwise.
    return e.b.call(function, arguments)


# Whole numbers


def _whole_arithmetic(name: str) -> Callable[..., Any]:
    def emit(e: Emitter, a: Value, b: Value) -> Value:
        if not e.checked:
            return _int(getattr(e.b, name)(a.bits, b.bits))
        _not_numpy_truths(e, a, b)
        outcome = getattr(e.b, f"s{name}_with_overflow")(a.bits, b.bits)
        e.guard(e.b.not_(e.b.extract_value(outcome, 1)))
        return _int(e.b.extract_value(outcome, 0))

    return inline(emit)


add, subtract, multiply = map(_whole_arithmetic, ("add", "sub", "mul"))


@inline
def divide_with_rest(e: Emitter, a: Value, b: Value) -> Value:
    """The processor rounds towards zero, and Python rounds down."""
    _not_numpy_truths(e, a, b)
    e.guard(e.b.and_(e.compare(b.bits, "!=", 0), e.compare(a.bits, "!=", -(2**63))))
    times, rest = e.b.sdiv(a.bits, b.bits), e.b.srem(a.bits, b.bits)
    over = e.b.and_(e.compare(rest, "!=", 0), e.compare(e.b.xor(rest, b.bits), "<", 0))
    times, rest = (
        e.b.sub(times, e.b.zext(over, WORD)),
        e.b.add(rest, e.b.select(over, b.bits, WORD(0))),
    )
    return v.fixed(v.TUPLE, _int(times), _int(rest))


@inline
def shift_left(e: Emitter, a: Value, b: Value) -> Value:
    _not_numpy_truths(e, a, b)
    e.guard_below(b.bits, WORD(64))
    shifted = e.b.shl(a.bits, b.bits)
    if e.checked:
        e.guard(e.compare(e.b.ashr(shifted, b.bits), "==", a.bits))
    return _int(shifted)


@inline
def shift_right(e: Emitter, a: Value, b: Value) -> Value:
    _not_numpy_truths(e, a, b)
    e.guard_below(b.bits, WORD(64))
    return _int(e.b.ashr(a.bits, b.bits))


def bitwise(name: str, kind: int) -> Callable[..., Any]:
    def emit(e: Emitter, a: Value, b: Value) -> Value:
        known = constant_of(a), constant_of(b)
        if None in known:
            return Value(kind, getattr(e.b, name)(a.bits, b.bits))
        return Value(kind, WORD(getattr(operator, name)(*known)))  # such as a set of kinds

    return inline(emit)


def compare_whole(sign: str) -> Callable[..., Any]:
    return inline(lambda e, a, b: _bool(e, e.compare(a.bits, sign, b.bits)))


as_int = inline(lambda e, a: _int(e.narrowed(a, v.WHOLE).bits))
as_index = inline(lambda e, a: _int(_index(e, a)))
only_int = inline(lambda e, a: e.narrowed(a, v.INT))
only_row = inline(lambda e, a: e.narrowed(a, v.TUPLE | v.LIST | v.ARRAY))
as_number = inline(lambda e, a: e.narrowed(a, v.NUMBER))
bit_count = inline(lambda e, mask: _int(e.b.ctpop(mask.bits)))
lowest_bit = inline(lambda e, mask: _int(e.b.cttz(mask.bits, _BIT(1))))
deposit = inline(lambda e, a, mask: _int(_function(e, "llvm.x86.bmi.pdep.64", a.bits, mask.bits)))


# Floats


def float_arithmetic(name: str) -> Callable[..., Any]:
    return inline(lambda e, a, b: _float(e, getattr(e.b, name)(_double(e, a), _double(e, b))))


@inline
def divide(e: Emitter, a: Value, b: Value) -> Value:
    """Python divides two whole numbers exactly, and rounds only once."""
    top, bottom = _double(e, a, exactly=True), _double(e, b, exactly=True)
    e.guard(e.b.fcmp_ordered("!=", bottom, DOUBLE(0)))
    return _float(e, e.b.fdiv(top, bottom))


def compare_floats(sign: str) -> Callable[..., Any]:
    return inline(
        lambda e, a, b: _bool(e, e.b.fcmp_ordered(sign, _double(e, a, True), _double(e, b, True)))
    )


def from_c(name: str) -> Callable[..., Any]:
    """A function of the C library that Python calls too. Python decides on any infinite answer."""

    def emit(e: Emitter, *numbers: Value) -> Value:
        answer = _function(e, name, *(_double(e, each, exactly=True) for each in numbers))
        e.guard(e.b.fcmp_ordered("<", _function(e, "llvm.fabs.f64", answer), DOUBLE(np.inf)))
        return _float(e, answer)

    return inline(emit)


def rounded(name: str) -> Callable[..., Any]:
    def emit(e: Emitter, number: Value) -> Value:
        _not_numpy_truths(e, number)
        whole = _function(e, f"llvm.{name}.f64", _double(e, number, exactly=True))
        e.guard(e.b.fcmp_ordered("<", _function(e, "llvm.fabs.f64", whole), DOUBLE(2.0**63)))
        return _int(e.b.fptosi(whole, WORD))

    return inline(emit)


as_float = inline(lambda e, number: _float(e, _double(e, number)))


# Any value


@inline
def truth(e: Emitter, value: Value) -> Value:
    if value.parts is not None:
        return _bool(e, bool(value.parts))
    if value.kinds & v.SIZED:
        return _bool(e, e.compare(e.load(value.bits, v.LENGTH), "!=", 0))
    if value.kinds == v.FLOAT:
        return _bool(e, e.b.fcmp_ordered("!=", _double(e, value), DOUBLE(0)))
    known = 0 if value.kinds == v.NONE else constant_of(value)
    return _bool(e, e.compare(value.bits, "!=", 0) if known is None else bool(known))


def negation(e: Emitter, truth: Value) -> Value:
    known = constant_of(truth)
    return _bool(e, e.compare(truth.bits, "==", 0) if known is None else not known)


@inline
def same_truth(e: Emitter, a: Value, b: Value) -> Value:
    _not_numpy_truths(e, a, b)
    return _bool(e, e.compare(a.bits, "==", b.bits))


@inline
def require(e: Emitter, condition: Value) -> Value:
    e.guard(e.compare(condition.bits, "!=", 0))
    return NOTHING


@inline
def give_up(e: Emitter, *ignored: Value) -> Value:
    raise Stopped


def _is_of(e: Emitter, value: Value, mask: int) -> Value:
    is_open = value.kinds & mask and value.kinds & ~mask
    return _bool(e, e.is_kind(value, mask) if is_open else bool(value.kinds & mask))


def always(answer: bool) -> Callable[..., Any]:
    return inline(lambda e, *ignored: _bool(e, answer))


is_kind = inline(lambda e, value, kinds: _is_of(e, value, constant_of(kinds)))
unchanged = inline(lambda e, value: value)
same_object = inline(lambda e, a, b: _bool(e, a.known is b.known))
same_kind = inline(lambda e, a, b: _bool(e, e.compare(e.tag(a), "==", e.tag(b))))
uses_numpy = inline(lambda e: _bool(e, e.unit.assumed.numpy))


# Sized values


@inline
def length(e: Emitter, sized: Value) -> Value:
    return _int(e.load(sized.bits, v.LENGTH) if sized.parts is None else WORD(len(sized.parts)))


def _place(e: Emitter, sized: Value, index: Value) -> Any:
    size, at = e.load(sized.bits, v.LENGTH), _index(e, index)
    at = e.b.add(at, e.b.select(e.compare(at, "<", 0), size, WORD(0)))
    e.guard_below(at, size)
    return at


@inline
def item(e: Emitter, sized: Value, index: Value) -> Value:
    at = constant_of(index) if index.kinds == v.INT else None
    if sized.parts and at is not None and -len(sized.parts) <= at < len(sized.parts):
        return sized.parts[int(at)]
    sized = e.boxed(sized)
    return e.item(sized, _place(e, sized, index))


@inline
def set_item(e: Emitter, sized: Value, index: Value, value: Value) -> Value:
    if e.checked:
        e.guard(e.compare(e.load(sized.bits, v.ROOM), "!=", v.READ_ONLY))
    e.set_item(sized, _place(e, sized, index) if e.checked else index.bits, value)
    return NOTHING


@inline
def set_cell(e: Emitter, sized: Value, which: Value, value: Value) -> Value:
    e.store(value.bits, sized.bits, constant_of(which))
    return NOTHING


@inline
def list_as(e: Emitter, kind: Value, items: Value) -> Value:
    """Treat a new list as another kind of collection."""
    mask = constant_of(kind)
    e.unit.note(numpy=mask == v.ARRAY)
    return Value(mask, items.bits, items=e.unit.assumed.stored if mask == v.TUPLE else 0)


@inline
def unsupported_dtype(e: Emitter) -> Value:
    raise Unsupported("numpy's other types of number wrap round or round", "use int, float or bool")


cell = inline(lambda e, sized, which: _int(e.load(sized.bits, constant_of(which))))
values_of = inline(lambda e, mapping: Value(v.LIST, e.load(mapping.bits, v.VALUES)))
keys_of = inline(lambda e, keyed: Value(v.LIST, keyed.bits))
# Every item of such a list must be set before it is read.
blank_list = inline(lambda e, size: Value(v.LIST, e.allocate(size.bits, size.bits)))
as_cards = inline(lambda e, cards: Value(v.TUPLE, cards.bits, items=v.INT))
part = inline(lambda e, whole, index: whole.parts[constant_of(index)])


# Ranges and iterators, which `Translator.advance` steps through


@inline
def make_range(e: Emitter, *bounds: Value) -> Value:
    words = [_index(e, bound) for bound in bounds]
    for word in words if e.checked else ():  # Then no step can overflow.
        e.guard_below(e.b.add(word, WORD(2**61)), WORD(2**62 + 1))
    start, stop, step = [*words, WORD(1)][:3] if words[1:] else [WORD(0), words[0], WORD(1)]
    if words[2:]:
        e.guard(e.compare(step, "!=", 0))
    return v.fixed(v.RANGE, _int(start), _int(stop), _int(step))


@inline
def iterate_sized(e: Emitter, sized: Value) -> Value:
    sized = e.boxed(sized)
    size = _int(e.load(sized.bits, v.LENGTH))
    return v.fixed(v.ITERATOR, sized, _int(WORD(0)), size, known="sized")


iterate_range = inline(lambda e, numbers: v.fixed(v.ITERATOR, *numbers.parts, known="range"))
zip_iterators = inline(lambda e, *iterators: v.fixed(v.ITERATOR, *iterators, known="zip"))


# The table's lists and the engines' arrays, which only the engines' own code can reach


class Buffer(NamedTuple):
    """A numpy array outside the cells. Its address, length and strides are from `slot` on."""

    slot: int
    dtype: np.dtype[Any]


@inline
def set_table_item(e: Emitter, cells: Value, index: Value, value: Value) -> Value:
    e.store(value.bits, index.bits, CELL_OF[cells.known], cells.known)
    return NOTHING


def _in_buffer(e: Emitter, buffer: Value, index: Value) -> Any:
    slot, dtype = buffer.known
    address = e.load_fixed(slot)
    for axis, at in enumerate(index.parts or [index]):
        address = e.b.add(address, e.b.mul(at.bits, e.load_fixed(slot + 2 + axis)))
    return e.b.inttoptr(address, ir.IntType(8 * dtype.itemsize).as_pointer())


@inline
def buffer_item(e: Emitter, buffer: Value, index: Value) -> Value:
    word = e.b.load(_in_buffer(e, buffer, index))
    word.set_metadata("tbaa", e.unit.region("buffers"))
    return _int((e.b.sext if buffer.known.dtype.kind == "i" else e.b.zext)(word, WORD))


@inline
def set_buffer_item(e: Emitter, buffer: Value, index: Value, value: Value) -> Value:
    word = e.b.trunc(value.bits, ir.IntType(8 * buffer.known.dtype.itemsize))
    e.b.store(word, _in_buffer(e, buffer, index)).set_metadata("tbaa", e.unit.region("buffers"))
    return NOTHING


@inline
def is_halted(e: Emitter, flag: Value) -> Value:
    """Another thread sets the flag, so it must be read afresh each time."""
    word = e.b.load_atomic(_in_buffer(e, flag, _int(WORD(0))), "monotonic", 1)
    word.set_metadata("tbaa", e.unit.region("buffers"))
    return Value(v.BOOL, e.b.zext(word, WORD))


table_item = inline(lambda e, cells, at: _int(e.load(at.bits, CELL_OF[cells.known], cells.known)))
buffer_length = inline(lambda e, buffer: _int(e.load_fixed(buffer.known.slot + 1)))
