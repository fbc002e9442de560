"""Follows one function's bytecode, and has a `Translator` write each step.

It reads bytecode because a notebook's or a prompt's code may have no source. Where branches meet,
the shapes of their values are joined. If a loop widens a shape, the function is followed again.
`try` needs nothing: a game that raises an error is played in Python, which runs the handler.
"""

import builtins
import dis
import operator as op
import sys
from collections import ChainMap
from collections.abc import Sequence
from functools import lru_cache
from inspect import CO_GENERATOR
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any

from llvmlite import ir

from oldmaid_sim.engines.compiler import library
from oldmaid_sim.engines.compiler import machine as m
from oldmaid_sim.engines.compiler import values as v
from oldmaid_sim.engines.compiler.allowed import IN_PLACE
from oldmaid_sim.engines.compiler.emitter import (
    NOTHING,
    WORD,
    Arrival,
    Emitter,
    Junction,
    Stopped,
    Unsupported,
)
from oldmaid_sim.engines.compiler.values import Value
from oldmaid_sim.engines.scripted.fingerprint import resolved

if TYPE_CHECKING:
    from oldmaid_sim.engines.compiler.translator import Translator

NEWEST_PYTHON = (3, 15)  # Bytecode changes with each version, and a later one has not been tested.
FINISHED = -1  # a generator's place once it has returned

OPERATORS = {
    "+": op.add, "-": op.sub, "*": op.mul, "/": op.truediv, "//": op.floordiv, "%": op.mod,
    "**": op.pow, "<<": op.lshift, ">>": op.rshift, "&": op.and_, "|": op.or_, "^": op.xor,
}  # fmt: skip
OPERATORS |= {
    f"{s}=": each for each, plain in IN_PLACE.items() for s in OPERATORS if OPERATORS[s] is plain
}
OPERATORS |= {"==": op.eq, "!=": op.ne, "<": op.lt, "<=": op.le, ">": op.gt, ">=": op.ge}
OPERATORS |= {"[]": op.getitem, "@": op.matmul, "@=": op.imatmul}
_UNARY = {"UNARY_NEGATIVE": op.neg, "UNARY_POSITIVE": op.pos, "UNARY_INVERT": op.invert}
_IGNORED = {"NOP", "RESUME", "PRECALL", "EXTENDED_ARG", "NOT_TAKEN", "MAKE_CELL", "COPY_FREE_VARS"}
_ENDS = {"RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE"}
_NULL, _UNSET = v.fixed(v.NULL), Value(v.UNSET, WORD(0))
_REFUSALS = {
    ("STORE_GLOBAL", "DELETE_GLOBAL"): ("it writes to a global", "keep state with table.remember"),
    ("FORMAT_", "CONVERT_VALUE", "BUILD_STRING"): ("it builds text", "pick the text from a tuple"),
    ("IMPORT_",): ("it imports", "import at the top of the file or the cell"),
    ("MATCH_", "GET_LEN"): ("it matches a pattern", "use `if`"),
    ("STORE_SLICE",): ("it assigns to a slice", "set each item in a loop"),
    ("DICT_",): ("it unpacks a dict with **", "write each item out"),
    ("GET_YIELD_FROM", "SEND"): ("it uses `yield from`", "yield each item in a `for` loop"),
    ("",): ("it uses a part of Python that doesn't compile", "use plain loops and `if`"),
}


@lru_cache(maxsize=1024)
class Code:
    """What can be told of some bytecode without knowing any value."""

    def __init__(self, code: CodeType) -> None:
        self.steps = list(dis.get_instructions(code))
        self.index_at = {step.offset: index for index, step in enumerate(self.steps)}
        cells = [name for name in code.co_cellvars if name not in code.co_varnames]
        self.names = [*code.co_varnames, *cells, *code.co_freevars]  # by slot
        self.first_free = len(self.names) - len(code.co_freevars)
        onward = list(map(self._onward, range(len(self.steps))))
        self.loops = {
            later for index, each in enumerate(onward) for later in each if later <= index
        }
        # For each step, the slots that may yet be read, and whether it can still reach a `return`
        # or a `yield`. Steps that can't, such as those that word an error, are left to Python.
        self.live: list[set[int]] = [set() for _ in self.steps]
        self.can_end = [each.opname.startswith(("RETURN_", "YIELD_")) for each in self.steps]
        before = None
        while before != (now := (sum(map(len, self.live)), sum(self.can_end))):
            before = now
            for index in reversed(range(len(self.steps))):
                self.can_end[index] |= any(self.can_end[later] for later in onward[index])
                live = set().union(*(self.live[later] for later in onward[index]))
                for action, slot in reversed(accesses(self.steps[index])):
                    live = live - {slot} if action == "STORE" else live | {slot}
                # A bare super() reads `self`, though no step says so.
                self.live[index] = live | {0} if self.steps[index].argval == "super" else live

    def _onward(self, index: int) -> list[int]:
        step = self.steps[index]
        jumps = [self.index_at[step.argval]] if step.opcode in dis.hasjrel else []
        goes_on = step.opname not in _ENDS and not _always_jumps(step)
        return jumps + [index + 1] * (goes_on and index + 1 < len(self.steps))

    def becomes_tuple(self, index: int) -> bool:
        """Whether the list that is built here is only the way to a tuple, as in f(a, *b)."""
        depth = 0
        for step in self.steps[index + 1 :]:
            if "LIST_TO_TUPLE" in step.opname + step.argrepr and not step.opname.startswith("LOAD"):
                return depth == 0
            depth += dis.stack_effect(step.opcode, step.arg)
            if depth < 0 or not step.opname.startswith(("LOAD_", "LIST_")):
                break
        return False


def _always_jumps(step: dis.Instruction) -> bool:
    return step.opname.startswith(("JUMP_FORWARD", "JUMP_BACKWARD"))


def accesses(step: dis.Instruction) -> list[tuple[str, int]]:
    """The slots that a step loads or stores. Newer Pythons do two of those in one step."""
    if step.arg is None or not any(part in step.opname for part in ("_FAST", "_DEREF", "_CLOSURE")):
        return []
    actions = [word for word in step.opname.split("_") if word in ("LOAD", "STORE", "DELETE")]
    return list(zip(actions, divmod(step.arg, 16) if actions[1:] else [step.arg], strict=True))


class Frame:
    """One attempt at a function. `wider` holds the shapes that earlier attempts found in loops."""

    def __init__(
        self,
        translator: "Translator",
        e: Emitter,
        function: FunctionType,
        is_closure: bool,
        wider: dict[int, Value],
    ) -> None:
        self.t, self.e, self.function, self.is_closure = translator, e, function, is_closure
        self.code, self.wider, self.widened = Code(function.__code__), wider, False
        self.results: list[Arrival] = []  # what it returns or, in a generator, yields
        self.state_width = 0  # the words that a generator keeps between its items
        self.problems: list[tuple[int, str]] = []  # each with its line
        self._waiting: dict[int, list[Arrival]] = {}
        self._done: dict[int, Junction | None] = {}
        self._slots: dict[int, Value] = {}
        self._stack: list[Value] = []
        self._keywords: tuple[str, ...] = ()
        self._resume: Any = None

    def follow(self, arguments: Sequence[Value], free: Sequence[Value]) -> None:
        e, start = self.e, v.fixed(v.GROUP, *arguments, *free)
        if self.function.__code__.co_flags & CO_GENERATOR:
            # The caller keeps the state: the place to resume at, and then the variables.
            self._resume = e.b.switch(e.b.load(e.function.args[1]), ended := e.new_block())
            ir.IRBuilder(ended).ret(WORD(0))
            given = self._resumed(start).parts
        else:
            given = v.from_words(start, iter(e.function.args[2:])).parts
        assert given is not None
        self._slots = dict(enumerate(given[: len(arguments)]))
        self._slots |= dict(enumerate(given[len(arguments) :], self.code.first_free))
        self._go_to(0)
        while self._waiting:
            index = min(self._waiting)
            arrivals = self._waiting.pop(index)
            also = [self.wider[index]] if index in self.wider else []
            if also or arrivals[1:] or index in self.code.loops:
                junction = self._done[index] = Junction(e, arrivals, *also)
                self._restore(index, junction.value)
                self._keep_constants(arrivals)
            else:
                self._done[index] = None
                self._restore(index, e.merge(arrivals))
            self._follow_block(index)

    def _follow_block(self, index: int) -> None:
        try:
            while True:
                step = self.code.steps[index]
                self.e.line = self.t.line_number(self.function, step.positions) or self.e.line
                if not self.code.can_end[index]:
                    raise Stopped
                if not self._step(step, index):
                    return
                index += 1
                if self.code.steps[index].is_jump_target:
                    self._go_to(index)
                    return
        except Unsupported as error:
            self.problems.append((self.e.line, str(error)))
        except Stopped:
            pass
        self.e.give_up()

    # The state between blocks is one value, which holds the live variables and the stack.

    def _state(self, index: int) -> Value:
        slots = (self._slots.get(slot, _UNSET) for slot in sorted(self.code.live[index]))
        return v.fixed(v.GROUP, *slots, *self._stack)

    def _restore(self, index: int, state: Value) -> None:
        live, parts = sorted(self.code.live[index]), list(state.parts or ())
        self._slots, self._stack = dict(zip(live, parts, strict=False)), parts[len(live) :]

    def _keep_constants(self, arrivals: Sequence[Arrival]) -> None:
        """From Python 3.12 a comprehension loops while a call's earlier arguments are stacked."""
        for at in range(-len(self._stack), 0):
            first, *others = ((state.parts or ())[at] for _, state in arrivals)
            if m.constant_of(first) is not None and all(each is first for each in others):
                self._stack[at] = first

    def _go_to(self, index: int) -> None:
        state = self._state(index)
        if index not in self._done:
            self._waiting.setdefault(index, []).append((self.e.b.block, state))
            return
        junction = self._done[index]
        both = v.joined(junction.value, state) if junction else state
        if junction and v.shape(both) == v.shape(junction.value):
            junction.add(state)
        else:
            self.wider[index], self.widened = both, True
            self.e.give_up()

    def _branch(self, truth: Value, if_true: int, if_false: int, keep: Value | None = None) -> None:
        """The stack holds `keep` only on the way to `if_true`."""
        known, other = m.constant_of(truth), None
        if known is None:
            self.e.branch_unless(self.e.compare(truth.bits, "!=", 0), other := self.e.new_block())
        stack = self._stack
        for taken, index in ((True, if_true), (False, if_false)):
            if known is None or bool(known) == taken:
                if other and not taken:
                    self.e.b.position_at_end(other)
                self._stack = [*stack, keep] if keep and taken else stack
                if index in self._done and self.code.steps[index].opname != "FOR_ITER":
                    self.e.count_loop()
                self._go_to(index)

    def _resumed(self, state: Value) -> Value:
        self.e.b.position_at_end(self.e.new_block())
        self._resume.add_case(len(self._resume.cases), self.e.b.block)
        self.state_width = max(self.state_width, v.width(state))
        return self.e.read(state, self.e.function.args[1], 1)

    def _pop(self, count: int) -> list[Value]:
        self._stack, popped = self._stack[: len(self._stack) - count], self._stack[-count:]
        return popped[:count]

    def _load(self, slot: int, opname: str = "LOAD_DEREF") -> Value:
        if slot >= self.code.first_free and not self.is_closure:
            closure = self.function.__closure__ or ()
            return self.t.constant(closure[slot - self.code.first_free].cell_contents)
        value, name = self._slots.get(slot, _UNSET), self.code.names[slot]
        if "CLEAR" in opname:  # A comprehension puts a variable aside as it is.
            self._slots[slot] = _UNSET
            return value
        # Two copies of an iterator would not move on together. `library` only asks for its kind.
        if v.holds_iterator(value) and self.function.__module__ != library.__name__:
            self._slots[slot] = v.USED_UP
        is_shared = name in self.function.__code__.co_cellvars or slot >= self.code.first_free
        if is_shared and not opname.endswith(("DEREF", "CHECK")):  # A closure takes it as it is.
            return value
        if value.kinds == v.MIXED:
            raise Unsupported(*value.known)
        return self.e.narrowed(value, ~v.UNSET)

    def _store(self, slot: int, value: Value) -> None:
        if slot >= self.code.first_free:
            raise Unsupported(
                "it sets a variable of an outer function", "return the value, or use a `for` loop"
            )
        shared = {self.code.names[slot]}.intersection(self.function.__code__.co_cellvars)

        def outdated(each: Value) -> Value:
            return v.OUTDATED if shared & each.captures else each

        self._slots = {at: outdated(each) for at, each in (self._slots | {slot: value}).items()}
        self._stack = list(map(outdated, self._stack))

    def _call(self, arguments: list[Value], keywords: Sequence[str] = ()) -> Value:
        # The function lies on the stack with a placeholder, or else with its first argument.
        function, *arguments = [each for each in self._pop(2) if each.kinds != v.NULL] + arguments
        if function.known is super and not arguments and "__class__" in self.code.names:
            arguments = [self._load(self.code.names.index("__class__")), self._load(0)]
        given = len(arguments) - len(keywords)
        named = dict(zip(keywords, arguments[given:], strict=True))
        return self.t.call(self, function, arguments[:given], named)

    def _step(self, step: dis.Instruction, index: int) -> bool:
        """Write one step, and return whether its block goes on."""
        t, e, name, arg, push = self.t, self.e, step.opname, step.arg or 0, self._push
        effect = dis.stack_effect(step.opcode, step.arg, jump=False)

        def apply(operation: object, *operands: Value) -> Value:
            return t.apply(self, operation, operands)

        if name == "CALL_INTRINSIC_1":
            name = step.argrepr.removeprefix("INTRINSIC_")
        if name in _IGNORED:
            return True
        if slots := accesses(step):
            for action, slot in slots:
                if action != "STORE":
                    push(self._load(slot, name))
                if action != "LOAD":
                    (value,) = self._pop(1)
                    self._store(slot, value if action == "STORE" else _UNSET)
            return True
        if "JUMP_" in name or name == "FOR_ITER":
            self._jump(step, index)
            return False
        match name:
            case "POP_TOP" | "END_FOR" | "POP_ITER":
                self._pop(-effect)
            case "PUSH_NULL":
                push(_NULL)
            case "RETURN_GENERATOR":
                # A generator that is dropped runs its handlers, though no error was raised.
                if not self._resume or any(s.opname == "PUSH_EXC_INFO" for s in self.code.steps):
                    raise Unsupported("it has a generator with `try`", "return a list")
                push(NOTHING)
            case "COPY" if not v.holds_iterator(self._stack[-arg]):
                push(self._stack[-arg])
            case "SWAP":
                self._stack[-1], self._stack[-arg] = self._stack[-arg], self._stack[-1]
            case "LOAD_CONST" | "LOAD_SMALL_INT":
                push(t.constant(step.argval))
            case "LOAD_COMMON_CONSTANT":
                push(t.constant(vars(dis)["_common_constants"][arg]))
            case "LOAD_GLOBAL":
                scope = ChainMap(self.function.__globals__, vars(builtins))
                if step.argval not in scope:
                    raise Stopped
                push(*[_NULL] * (effect - 1), t.constant(resolved(scope[step.argval])))
            case "LOAD_ATTR" | "LOAD_METHOD":
                push(t.attribute(self, self._pop(1)[0], step.argval), *[_NULL] * effect)
            case "LOAD_SUPER_ATTR":
                function, *arguments = self._pop(3)
                parent = t.call(self, function, arguments, {})
                push(t.attribute(self, parent, step.argval), *[_NULL] * (effect + 2))
            case "STORE_ATTR":
                value, owner = self._pop(2)
                t.set_attribute(self, owner, step.argval, value)
            case "BINARY_OP" | "COMPARE_OP":
                sign = step.argrepr if name == "BINARY_OP" else step.argval
                answer = apply(OPERATORS[sign], *self._pop(2))
                push(apply(bool, answer) if step.argrepr.startswith("bool(") else answer)
            case "IS_OP" | "CONTAINS_OP":
                a, b = self._pop(2)
                answer = apply(op.is_, a, b) if name == "IS_OP" else apply(op.contains, b, a)
                push(m.negation(e, answer) if arg else answer)
            case "TO_BOOL" | "UNARY_NOT":
                truth = apply(bool, *self._pop(1))
                push(truth if name == "TO_BOOL" else m.negation(e, truth))
            case "UNARY_NEGATIVE" | "UNARY_POSITIVE" | "UNARY_INVERT":
                push(apply(_UNARY[name], *self._pop(1)))
            case "BINARY_SUBSCR":
                push(apply(op.getitem, *self._pop(2)))
            case "BINARY_SLICE":
                sized, *bounds = self._pop(3)
                push(apply(op.getitem, sized, v.fixed(v.SLICE, *bounds, NOTHING)))
            case "BUILD_SLICE":
                push(v.fixed(v.SLICE, *[*self._pop(arg), NOTHING][:3]))
            case "STORE_SUBSCR":
                value, sized, at = self._pop(3)
                apply(op.setitem, sized, at, value)
            case "DELETE_SUBSCR":
                apply(op.delitem, *self._pop(2))
            case "BUILD_TUPLE":
                push(v.fixed(v.TUPLE, *self._pop(arg)))
            case "BUILD_LIST" if self.code.becomes_tuple(index):
                push(v.fixed(v.TUPLE, *self._pop(arg)))
            case "BUILD_LIST":
                push(e.filled(v.LIST, self._pop(arg), room=8))
            case "BUILD_SET":
                push(apply(set, v.fixed(v.TUPLE, *self._pop(arg))))
            case "BUILD_MAP" | "BUILD_CONST_KEY_MAP":
                if name == "BUILD_MAP":
                    flat = self._pop(2 * arg)
                    keys, values = flat[::2], flat[1::2]
                else:
                    keys = list(map(t.constant, self.code.steps[index - 1].argval))
                    values = self._pop(arg + 1)[:-1]
                push(apply(dict))
                for key, value in zip(keys, values, strict=True):
                    apply(op.setitem, self._stack[-1], key, value)
            case "LIST_APPEND" | "LIST_EXTEND" if self._stack[-arg - 1].kinds == v.TUPLE:
                first, more = self._pop(2)
                more = v.fixed(v.TUPLE, more) if name == "LIST_APPEND" else more
                if first.parts is None or more.parts is None or more.kinds != v.TUPLE:
                    push(apply(op.add, first, apply(tuple, more)))
                else:
                    push(v.fixed(v.TUPLE, *first.parts, *more.parts))
            case "LIST_APPEND" | "LIST_EXTEND" | "SET_ADD" | "SET_UPDATE":
                (value,) = self._pop(1)
                apply(name.partition("_")[2].lower(), self._stack[-arg], value)
            case "MAP_ADD":
                key, value = self._pop(2)
                apply(op.setitem, self._stack[-arg], key, value)
            case "LIST_TO_TUPLE":
                if self._stack[-1].kinds != v.TUPLE:
                    push(apply(tuple, *self._pop(1)))
            case "UNPACK_SEQUENCE":
                push(*reversed(self._unpacked(self._pop(1)[0], arg)))
            case "UNPACK_EX":
                rest, (after, before) = apply(list, *self._pop(1)), divmod(arg, 256)
                head = [apply("pop", rest, t.constant(0)) for _ in range(before)]
                push(*[apply("pop", rest) for _ in range(after)], rest, *reversed(head))
            case "GET_ITER":
                push(apply(iter, *self._pop(1)), *[_NULL] * effect)
            case "KW_NAMES":
                self._keywords = self.function.__code__.co_consts[arg]
            case "CALL" | "CALL_KW":
                if name == "CALL_KW":
                    self._keywords = self.code.steps[index - 1].argval
                    self._pop(1)
                keywords, self._keywords = self._keywords, ()
                push(self._call(self._pop(arg), keywords))
            case "CALL_FUNCTION_EX":
                has_named = self._pop(1)[0].kinds != v.NULL if step.arg is None else arg
                (given,) = self._pop(1)
                if has_named or given.parts is None or given.kinds != v.TUPLE:
                    raise Unsupported("it unpacks a collection as arguments", "write each one out")
                push(self._call(list(given.parts)))
            case "MAKE_FUNCTION":
                inner, nothing = t.inner_function(self, *self._pop(1)), v.fixed(v.TUPLE)
                push(v.fixed(v.CLOSURE, nothing, nothing, known=inner))
                for flag in (8, 4, 2, 1):  # Before Python 3.13, this one step sets all the parts.
                    if arg & flag:
                        self._set_function_part(flag)
            case "SET_FUNCTION_ATTRIBUTE":
                self._set_function_part(arg)
            case "RETURN_VALUE" | "RETURN_CONST":
                result = t.constant(step.argval) if name == "RETURN_CONST" else self._stack[-1]
                if self._resume is None:
                    self.results.append((e.b.block, result))
                else:
                    e.write([WORD(FINISHED)], e.function.args[1])
                    e.b.ret(WORD(0))
                return False
            case "YIELD_VALUE" if not (
                self._stack[-1].captures or v.holds_iterator(self._stack[-1])
            ):
                (item,) = self._pop(1)
                state = self._state(index + 1)
                e.write([WORD(len(self._resume.cases)), *e.words(state)], e.function.args[1])
                self.results.append((e.b.block, item))
                self._restore(index + 1, self._resumed(state))
                push(NOTHING)
            case _:
                raise Unsupported(
                    *next(why for of, why in _REFUSALS.items() if name.startswith(of))
                )
        return True

    def _push(self, *values: Value) -> None:
        self._stack = [*self._stack, *values]

    def _jump(self, step: dis.Instruction, index: int) -> None:
        t, e, name, target = self.t, self.e, step.opname, self.code.index_at[step.argval]
        if name == "FOR_ITER":
            stack, ended, start = self._stack, e.new_block(), e.b.block
            e.b.position_at_end(ended)
            self._stack = stack[:-1] if sys.version_info < (3, 12) else [*stack, _NULL]
            self._go_to(target)
            e.b.position_at_end(start)
            at = -2 if stack[-1].kinds == v.NULL else -1  # Python 3.15 keeps an index there too.
            self._stack = stack.copy()
            self._stack[at], item = t.advance(self, stack[at], ended)
            self._push(item)
            self._go_to(index + 1)
        elif _always_jumps(step):
            self._branch(t.constant(True), target, target)
        else:
            (value,) = self._pop(1)
            test = (op.is_, [value, NOTHING]) if name.endswith("NONE") else (bool, [value])
            truth = t.apply(self, *test)
            truth = m.negation(e, truth) if "FALSE" in name or "NOT_NONE" in name else truth
            self._branch(truth, target, index + 1, value if name.endswith("OR_POP") else None)

    def _unpacked(self, value: Value, count: int) -> Sequence[Value]:
        if value.kinds == v.TUPLE and value.parts is not None and len(value.parts) == count:
            return value.parts
        if value.kinds & ~(v.SEQUENCE | v.SCALAR):
            value = self.t.apply(self, tuple, [value])
        value = self.e.boxed(self.e.narrowed(value, v.SEQUENCE))
        self.e.guard(self.e.compare(self.e.load(value.bits, v.LENGTH), "==", count))
        return [self.e.item(value, WORD(index)) for index in range(count)]

    def _set_function_part(self, flag: int) -> None:
        """A closure gets copies of the variables. `_store` spoils it if one of them changes."""
        part, closure = self._pop(2)
        cells, defaults = closure.parts or ()
        if flag == 2 or (flag in (1, 8) and (part.parts is None or v.holds_iterator(part))):
            reason = "an inner function uses an outer iterator, or a keyword-only default"
            raise Unsupported(reason, "pass that as an ordinary argument")
        cells, defaults = part if flag == 8 else cells, part if flag == 1 else defaults
        closure = v.fixed(v.CLOSURE, cells, defaults, known=closure.known)
        names = closure.known.__code__.co_freevars
        self._push(closure._replace(captures=closure.captures.union(names)))
