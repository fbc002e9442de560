"""Turns a function, and all that it calls, into one LLVM module.

Each function is written once for each shape of its arguments. Calls and attributes are settled
here, and every other operation is looked up in the allow-list.
"""

import inspect
import math
import operator as op
import sys
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from oldmaid_sim.core.wording import listed
from oldmaid_sim.engines.compiler import allowed, library
from oldmaid_sim.engines.compiler import machine as m
from oldmaid_sim.engines.compiler import values as v
from oldmaid_sim.engines.compiler.allowed import ALLOWED
from oldmaid_sim.engines.compiler.bytecode import FINISHED, OPERATORS, Frame
from oldmaid_sim.engines.compiler.emitter import (
    NO_LINE,
    POINTER,
    WORD,
    Arrival,
    Emitter,
    Facts,
    Stopped,
    Unit,
    Unsupported,
)
from oldmaid_sim.engines.compiler.values import Value
from oldmaid_sim.engines.scripted import primitives
from oldmaid_sim.engines.scripted.fingerprint import (
    is_bare_named_tuple,
    is_user_code,
    library_of,
    resolved,
)
from oldmaid_sim.engines.scripted.table import CHANGING_NUMBERS, FIXED_NUMBERS, LISTS, CompiledTable

_SHORT_RANGE = 64
_SHORT_TUPLE = 8  # Up to this length, a constant tuple's items are known one by one.
_VIEW = object()  # marks a dict's keys, values or items, which `next` refuses
_DEEPEST = 3  # how often a function may be within itself, as `max` is if its key calls `max`
_IN_WORDS: dict[Any, str] = {operation: f"`{sign}`" for sign, operation in OPERATORS.items()} | {
    iter: "looping", bool: "testing the truth", op.is_: "`is`", op.contains: "`in`",
    op.getitem: "indexing", op.setitem: "setting an item", op.delitem: "`del`", op.neg: "`-`",
    op.pos: "`+`", op.invert: "`~`", op.call: "a call",
}  # fmt: skip
_MATHS_CONSTANTS = "pi", "e", "tau", "inf"
_PRIMITIVES: dict[Any, Any] = {
    primitives.whole: m.as_int,
    primitives.whole_seat: m.only_int,
    primitives.as_card: m.unchanged,
    primitives.as_cards: m.as_cards,
    primitives.blank_list: m.blank_list,
    primitives.fail: m.give_up,
    primitives.is_given: library.is_given,
    primitives.is_list: library.is_list,
    primitives.as_list: m.only_row,
    primitives.two_seats: library.two_seats,
    primitives.is_halted: m.is_halted,
    primitives.bit_count: m.bit_count,
    primitives.lowest_bit: m.lowest_bit,
}


class Input(NamedTuple):
    """Data that a kernel reads as it runs, so that it can change without compiling again."""

    slot: int
    packed: v.Packed


class Members(NamedTuple):
    """What code can reach through `self`, or through the table."""

    kind: type
    values: Mapping[str, Any]
    methods: Collection[str] = ()  # those of a script that the kernel's key covers


@dataclass
class Function:
    """A function that has been written for one shape of arguments."""

    llvm: Any
    arguments: Sequence[Value]  # kept alive, since their shape holds ids
    is_written: bool = False
    result: Value | None = None  # None if it never returns or, in a generator, never yields
    state_width: int = 0
    problems: list[tuple[int, str]] = field(default_factory=list)


class Translator:
    def __init__(self, facts: Facts, packer: v.Packer, has_deposit: bool) -> None:
        self.unit, self.packer = Unit(facts), packer
        self.lines: dict[tuple[CodeType, int], int] = {}  # numbered, for a failed guard to return
        self.may_be_kept = True  # whether the key covers every constant, in any process
        nth_bit = library.nth_bit_by_deposit if has_deposit else library.nth_bit_by_halving
        self._primitives = _PRIMITIVES | {primitives.nth_bit: nth_bit}
        self._functions: dict[tuple[FunctionType, Hashable], Function] = {}
        self._inner: dict[tuple[int, int], FunctionType] = {}
        self._constants: dict[int, tuple[object, Value]] = {}

    def line_number(self, function: FunctionType, positions: Any) -> int | None:
        """The number that stands for a line of the user's."""
        if not positions.lineno or _is_engines(function) or _is_librarys(function):
            return None
        line = function.__code__, positions.lineno
        return self.lines.setdefault(line, NO_LINE + 1 + len(self.lines))

    # Values from outside

    def constant(self, value: Any) -> Value:
        if id(value) not in self._constants:
            self._constants[id(value)] = value, self._new_constant(value)
        return self._constants[id(value)][1]

    def _new_constant(self, value: Any) -> Value:
        if isinstance(value, slice):
            return v.fixed(v.SLICE, *map(self.constant, (value.start, value.stop, value.step)))
        if type(value) is range and max(map(abs, (value.start, value.stop, value.step))) < 2**61:
            return v.fixed(v.RANGE, *map(self.constant, (value.start, value.stop, value.step)))
        if isinstance(value, MethodType) and isinstance(value.__self__, type):  # a class method
            return v.fixed(v.METHOD, self.constant(value.__self__), known=value.__func__)
        if isinstance(value, m.Buffer):
            return v.fixed(v.BUFFER, known=value)
        if is_bare_named_tuple(type(value)):
            return v.fixed(v.TUPLE, *map(self.constant, value), known=type(value))
        try:
            packed = self.packer.pack(value)
        except (v.NotData, RecursionError):
            if type(value) is tuple:
                return v.fixed(v.TUPLE, *map(self.constant, value))
            return v.fixed(v.OBJECT, known=value)
        data = self._data(packed, WORD(packed.bits))
        if packed.kind == v.TUPLE and len(value) <= _SHORT_TUPLE:
            return data._replace(parts=tuple(map(self.constant, value)), items=0)
        return data

    def _data(self, packed: v.Packed, bits: Any) -> Value:
        in_place = packed.kind in (v.TUPLE, v.TEXT)  # `Emitter.item` knows the kinds of their items
        self.unit.note(packed.deeper | (0 if in_place else packed.items), packed.numpy)
        return Value(packed.kind, bits, items=packed.items if packed.kind == v.TUPLE else 0)

    def given(self, e: Emitter, value: Any) -> Value:
        if isinstance(value, Input):
            return self._data(value.packed, e.load_fixed(value.slot))
        if isinstance(value, Members):
            return v.fixed(v.TABLE if value.kind is CompiledTable else v.SCRIPT, known=value)
        if type(value) is list:
            return v.fixed(v.TUPLE, *(self.given(e, each) for each in value))
        return self.constant(value)

    def inner_function(self, frame: Frame, code: Value) -> FunctionType:
        scope = frame.function.__globals__
        cells = tuple(CellType() for _ in code.known.co_freevars)
        function = FunctionType(code.known, scope, closure=cells)
        return self._inner.setdefault((id(code.known), id(scope)), function)

    # Attributes

    def attribute(self, frame: Frame, owner: Value, name: str) -> Value:
        e, known = frame.e, owner.known
        if owner.kinds == v.TABLE and not e.checked:
            if name in LISTS:
                return v.fixed(v.CELLS, known=sys.intern(name))
            if name in FIXED_NUMBERS + CHANGING_NUMBERS:
                return Value(v.INT, e.field(name))
        if owner.kinds == v.TABLE and name.startswith("_") and e.checked:
            raise Unsupported("it uses a private part of the table", "use the documented calls")
        if owner.kinds in (v.TABLE, v.SCRIPT):
            if name in known.values:
                value = known.values[name]
                return self.given(e, value) if isinstance(value, Input) else self.constant(value)
            if owner.kinds == v.SCRIPT and name not in known.methods and hasattr(known.kind, name):
                reason = f"an edit to `{name}` would go unnoticed from here"
                raise Unsupported(reason, "call it from one of the class's own methods")
            return self._member(frame, known.kind.__mro__, owner, name)
        if owner.kinds == v.GROUP and owner.parts:  # from `super`
            order = owner.parts[0].known.kind.__mro__
            return self._member(frame, order[order.index(known) + 1 :], owner.parts[0], name)
        if owner.kinds == v.OBJECT:
            found = resolved(inspect.getattr_static(known, name, self))
            if isinstance(found, staticmethod | classmethod) and isinstance(known, type):
                return self.constant(getattr(known, name))
            is_own = isinstance(known, type | ModuleType) or name in getattr(known, "__dict__", ())
            is_plain = not hasattr(found, "__get__") or (is_own and callable(found))
            if found is not self and is_plain and _looks_up_plainly(known):
                self._check_covered(frame.function, known, name, found)
                return self.constant(found)
            if isinstance(found, FunctionType) and _looks_up_plainly(known):
                return v.fixed(v.METHOD, owner, known=found)
        elif owner.parts and name in getattr(known, "_fields", ()) and owner.kinds == v.TUPLE:
            return owner.parts[int(known._fields.index(name))]
        elif kinds := owner.kinds & reduce(op.or_, (r.kinds[0] for r in ALLOWED.get(name, ())), 0):
            return v.fixed(v.METHOD, e.narrowed(owner, kinds), known=sys.intern(name))
        elif owner.kinds & v.TUPLE and not any(hasattr(each, name) for each in (dict, list, str)):
            reason = f"`.{name}` is read from a value that was kept in a list or may be another"
            raise Unsupported(reason, "take a named tuple's fields by position")
        raise _not_allowed(name, [owner])

    def _check_covered(self, reader: FunctionType, owner: Any, name: str, found: Any) -> None:
        """Deal with the attributes that a kernel's key leaves out."""
        if library_of(reader):
            return
        if name.startswith("__"):
            raise Unsupported(f"an edit to `{name}` would go unnoticed", "read it in a property")
        # The key knows a library by name alone, but a program may keep a setting in one.
        is_named = isinstance(owner, type | ModuleType | FunctionType) and library_of(owner)
        if is_named and not (owner in (math, np) and name in _MATHS_CONSTANTS):
            is_code = callable(found) or isinstance(found, ModuleType)
            self.may_be_kept &= bool(is_code and library_of(found))

    def _member(self, frame: Frame, classes: Sequence[type], owner: Value, name: str) -> Value:
        member = next((vars(kind)[name] for kind in classes if name in vars(kind)), None)
        if isinstance(member, FunctionType):
            return v.fixed(v.METHOD, owner, known=member)
        if isinstance(member, staticmethod):
            return self.constant(member.__func__)
        if isinstance(member, property) and owner.kinds == v.TABLE:
            return self.call(frame, self.constant(member.fget), [owner], {})
        if member is None:
            raise Stopped
        raise Unsupported(
            f"`{name}` is not an ordinary method", "read it from `self`, or make it one"
        )

    def set_attribute(self, frame: Frame, owner: Value, name: str, value: Value) -> None:
        member = getattr(CompiledTable, name, None)
        if owner.kinds != v.TABLE:
            raise Unsupported("it sets an attribute", "keep state with table.remember")
        if isinstance(member, property) and member.fset:
            self.call(frame, self.constant(member.fset), [owner, value], {})
        elif name in CHANGING_NUMBERS and not frame.e.checked:
            frame.e.set_field(name, frame.e.narrowed(value, v.WHOLE).bits)
        else:
            raise Stopped

    # Calls

    def call(
        self, frame: Frame, function: Value, given: Sequence[Value], named: Mapping[str, Value]
    ) -> Value:
        known = function.known
        if function.kinds == v.METHOD and function.parts:
            given = [*function.parts, *given]
            if isinstance(known, str):
                answer = self.apply(frame, known, given, named)
                is_view = given[0].kinds == v.DICT and answer.kinds == v.ITERATOR
                return v.fixed(v.ITERATOR, answer, known=_VIEW) if is_view else answer
        elif function.kinds == v.CLOSURE:
            return self._call_python(frame, known, given, named, function)
        elif function.kinds != v.OBJECT:
            raise _not_allowed(op.call, [function])
        if isinstance(known, m.Instructions):
            return known.emit(frame.e, *given)
        if isinstance(known, Hashable) and known in self._primitives:
            return self.call(frame, self.constant(self._primitives[known]), given, named)
        if isinstance(known, Hashable) and known in ALLOWED:
            return self.apply(frame, known, given, named)
        if isinstance(known, FunctionType) and is_user_code(known):
            return self._call_python(frame, known, given, named)
        is_super = known is super and [each.kinds for each in given] == [v.OBJECT, v.SCRIPT]
        if is_super and given[0].known in given[1].known.kind.__mro__:
            return v.fixed(v.GROUP, given[1], known=given[0].known)
        if isinstance(known, type) and is_bare_named_tuple(known):
            fields = self._bound(known, given, named).values()
            return v.fixed(v.TUPLE, *fields, known=known)
        raise _not_allowed(known, [])

    def apply(
        self,
        frame: Frame,
        operation: Any,
        operands: Sequence[Value],
        named: Mapping[str, Value] | None = None,
    ) -> Value:
        """Do an operation by the first row of the allow-list that fits."""
        if operation in (iter, next) and operands and operands[0].known is _VIEW:
            if operation is next or not operands[0].parts:
                raise Stopped
            return operands[0].parts[0]
        e, arrivals, any_fits = frame.e, list[Arrival](), False
        for kinds, how in ALLOWED.get(operation, ()):
            pairs = list(zip(operands, kinds, strict=False))
            if len(kinds) != len(operands) or not all(each.kinds & mask for each, mask in pairs):
                continue
            if named and not _keywords_of(how).issuperset(named):
                raise _not_allowed(operation, [], named)
            any_fits, next_row = True, None
            for each, mask in pairs:
                if each.kinds & ~mask:
                    e.branch_unless(e.is_kind(each, mask), next_row := next_row or e.new_block())
            fitted = [e.assuming(each, mask) for each, mask in pairs]
            try:
                answer = self.call(frame, self.constant(how), fitted, named or {})
                arrivals.append((e.b.block, answer))
            except Stopped:
                e.give_up()
            except Unsupported as error:
                frame.problems.append((e.line, str(error)))
                e.give_up()
            if next_row is None:
                return e.merge(arrivals)
            e.b.position_at_end(next_row)
        if not any_fits:
            raise _not_allowed(operation, operands)
        e.give_up()
        return e.merge(arrivals)

    def _bound(self, function: Any, given: Sequence[Value], named: Any) -> dict[str, Value]:
        try:
            bound = inspect.signature(function, follow_wrapped=False).bind(*given, **named)
        except TypeError as error:
            reason = f"the call doesn't fit {function.__name__} ({error})"
            raise Unsupported(reason, "correct its arguments") from None
        bound.apply_defaults()
        values = {}
        for name, value in bound.arguments.items():
            kind = bound.signature.parameters[name].kind
            if kind == inspect.Parameter.VAR_KEYWORD:
                raise Unsupported(f"it takes **{name}", "name each argument")
            value = v.fixed(v.TUPLE, *value) if kind == inspect.Parameter.VAR_POSITIONAL else value
            values[name] = value if isinstance(value, Value) else self.constant(value)
        return values

    def _call_python(
        self,
        frame: Frame,
        function: FunctionType,
        given: Sequence[Value],
        named: Mapping[str, Value],
        closure: Value | None = None,
    ) -> Value:
        e, code, free = frame.e, function.__code__, None
        if closure and closure.parts:
            free, function.__defaults__ = closure.parts[0].parts or (), closure.parts[1].parts
        takes_more = code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
        if named or takes_more or code.co_kwonlyargcount or len(given) != code.co_argcount:
            bound = self._bound(function, given, named)
            given = [bound[name] for name in code.co_varnames[: len(bound)]]
        if code.co_name == "<genexpr>":  # Python starts on the outermost loop at once.
            given = [self.apply(frame, iter, given)]
        written = self.written(function, given, free)
        frame.problems += [
            (e.line if line == NO_LINE else line, words) for line, words in written.problems
        ]
        if not written.is_written:
            if _is_librarys(function):  # as for tuples within tuples, which Python compares
                raise Stopped
            raise Unsupported(f"{function.__name__} calls itself", "write a loop")
        arguments = v.fixed(v.GROUP, *given, *free or ())
        words = e.words(arguments)
        if code.co_flags & inspect.CO_GENERATOR:
            words = [WORD(0), *words, *[WORD(0)] * (written.state_width - len(words))]
            state = tuple(Value(v.INT, word) for word in words)
            captures = closure.captures | arguments.captures if closure else arguments.captures
            return Value(v.ITERATOR, known=written, parts=state, captures=captures)
        answer = e.scratch(v.width(written.result) if written.result else 0)
        e.call(written.llvm, answer, *words)
        if written.result is None:
            raise Stopped
        return e.read(written.result, answer)

    def written(
        self, function: FunctionType, given: Sequence[Value], free: Sequence[Value] | None
    ) -> Function:
        arguments = v.fixed(v.GROUP, *given, *free or ())
        key = function, v.shape(arguments)
        if key in self._functions:
            return self._functions[key]
        unfinished = [each for (each, _), f in self._functions.items() if not f.is_written]
        if unfinished.count(function) == _DEEPEST:
            return Function(None, given)
        is_generator = function.__code__.co_flags & inspect.CO_GENERATOR
        words = [] if is_generator else [WORD] * v.width(arguments)
        kind = ir.FunctionType(WORD, [POINTER, POINTER, *words])
        llvm = ir.Function(self.unit.module, kind, f"f{len(self._functions)}")
        llvm.linkage = "internal"
        if is_generator or not _is_librarys(function):  # LLVM judges the others by their size.
            llvm.attributes.add("alwaysinline")
        written = self._functions[key] = Function(llvm, [arguments])
        wider: dict[int, Value] = {}
        while True:
            e = Emitter(self.unit, llvm, checked=not _is_engines(function))
            frame = Frame(self, e, function, free is not None, wider)
            frame.follow(given, free or ())
            if not frame.widened:
                break
        if frame.results:
            written.result = e.merge(frame.results)
            first = 1 + frame.state_width if is_generator else 0
            e.write(e.words(written.result), llvm.args[1], first)
            e.b.ret(WORD(0))
        written.is_written, written.state_width = True, frame.state_width
        written.problems = frame.problems
        return written

    def advance(self, frame: Frame, iterator: Value, ended: Any) -> tuple[Value, Value]:
        """An iterator after one more step, and its item. With no item left, go to `ended`."""
        e, b, parts, known = frame.e, frame.e.b, iterator.parts, iterator.known
        if iterator.kinds != v.ITERATOR or parts is None:
            raise _not_allowed(iter, [iterator])
        if known == "zip":
            parts, items = zip(*(self.advance(frame, each, ended) for each in parts), strict=True)
            return iterator._replace(parts=parts), v.fixed(v.TUPLE, *items)
        if known == "range":
            at, stop, step = (part.bits for part in parts)
            ahead = b.select(
                e.compare(step, ">", 0), e.compare(at, "<", stop), e.compare(at, ">", stop)
            )
            e.branch_unless(ahead, ended)
            # Only a long range needs counting, and LLVM can often tell that one is short.
            with b.if_then(b.icmp_unsigned(">", b.sub(stop, at), WORD(_SHORT_RANGE)), likely=False):
                e.count_loop()
            onward = Value(v.INT, b.add(at, step, flags=["nsw"]))
            return iterator._replace(parts=(onward, *parts[1:])), parts[0]
        if known == "sized":
            sized, index, size = parts
            # A list may change as it is looped over, and a dict must not.
            now = e.load(sized.bits, v.LENGTH) if sized.kinds & (v.LIST | v.DICT) else size.bits
            if sized.kinds & v.DICT:
                e.guard(e.compare(now, "==", size.bits))
            e.branch_unless(e.compare(index.bits, "<", now), ended)
            onward = Value(v.INT, b.add(index.bits, WORD(1), flags=["nsw"]))
            return iterator._replace(parts=(sized, onward, size)), e.item(sized, index.bits)
        state = e.scratch(len(parts) + (v.width(known.result) if known.result else 0))
        e.write(e.words(iterator), state)
        e.call(known.llvm, state)
        iterator = e.read(iterator, state)
        e.branch_unless(e.compare(b.load(state), "!=", FINISHED), ended)
        if known.result is None:
            raise Stopped
        return iterator, e.read(known.result, state, len(parts))


def _is_engines(function: FunctionType) -> bool:
    return bool(function.__globals__.get("COMPILES_UNCHECKED") is True)


def _is_librarys(function: FunctionType) -> bool:
    return function.__module__ in (library.__name__, allowed.__name__)


def _looks_up_plainly(owner: object) -> bool:
    return not isinstance(type(owner).__getattribute__, FunctionType)


def _keywords_of(how: Any) -> set[str]:
    given = inspect.signature(how).parameters.values() if isinstance(how, FunctionType) else ()
    return {each.name for each in given if each.kind != each.POSITIONAL_ONLY}


def _not_allowed(
    operation: Any, operands: Sequence[Value], keywords: Iterable[str] = ()
) -> Unsupported:
    if unusable := [each for each in operands if each.kinds == v.MIXED]:
        return Unsupported(*unusable[0].known)
    what = _IN_WORDS.get(operation) if isinstance(operation, Hashable) else None
    what = f"`.{operation}`" if isinstance(operation, str) else what or _named(operation)
    on = listed([*map(_in_words, operands), *(f"{each}=" for each in keywords)])
    kinds = [each.kinds for each in operands]
    if keywords:
        rewrite = "pass it by position, or do without it"
    elif v.SET in kinds:
        rewrite = "use a list, or sorted(the_set)"
    elif v.ARRAY in kinds or isinstance(operation, np.ufunc) or "numpy" in str(type(operation)):
        rewrite = "use a list, with Python's own sum, min, max or sorted"
    elif operation is print:
        rewrite = "remove it, and read a replay"
    elif hasattr(operation, "py_func") or hasattr(operation, "__wrapped__"):
        rewrite = "remove its decorator"
    elif v.CLOSURE in kinds or v.METHOD in kinds:
        rewrite = "call the function directly, and choose between functions with `if`"
    else:
        rewrite = "write it with loops, numbers and lists or, if it never changes, in a property"
    return Unsupported(f"the compiler doesn't know {what}{on and f' with {on}'}", rewrite)


def _in_words(value: Value) -> str:
    if value.kinds == v.OBJECT:
        return _named(value.known)
    kinds = value.kinds & ~v.BOOL if value.kinds & v.INT else value.kinds
    return " or ".join(words for kind, words in v.WORDS.items() if kind & kinds) or "this value"


def _named(known: Any) -> str:
    if type(known) is int:
        return "a number of over 64 bits"
    if isinstance(known, np.ndarray):
        return f"an array of {known.size} {known.dtype}"
    return f"`{known.__name__}`" if hasattr(known, "__name__") else f"this {type(known).__name__}"
