"""Writes the LLVM instructions of one function: memory, guards, and the meeting of branches."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import accumulate
from typing import Any, NamedTuple

from llvmlite import ir

from oldmaid_sim.core.checks import MAX_PLAYERS
from oldmaid_sim.engines.compiler import values as v
from oldmaid_sim.engines.compiler.values import Value
from oldmaid_sim.engines.scripted.table import CHANGING_NUMBERS, FIXED_NUMBERS, LISTS

WORD, DOUBLE = ir.IntType(64), ir.DoubleType()
POINTER = WORD.as_pointer()
NOTHING = Value(v.NONE, WORD(0))

# The cells hold the table, the sized values that one call of a method makes, their items, and
# then the game's data. Items lie apart so that LLVM can tell that setting one changes no length.
_ROOM = 2**20
_SIZES = dict.fromkeys(FIXED_NUMBERS + CHANGING_NUMBERS, 1) | LISTS
_SIZES |= {"made": _ROOM, "items": _ROOM, "data": 0}
CELL_OF = dict(zip(_SIZES, accumulate(_SIZES.values(), initial=0), strict=False))
# A method that loops more often goes back to Python, where Ctrl-C can stop it.
_MOST_LOOPS = 2**24

# A function returns 0, or else the number of the user's line at which a guard failed.
NO_LINE = 1


class Unsupported(Exception):
    """Raised for code that is not allowed."""

    def __init__(self, reason: str, rewrite: str) -> None:
        super().__init__(f"{reason}; {rewrite}")


class Stopped(Exception):
    """Raised where the code that is being compiled always goes back to Python."""


class Facts(NamedTuple):
    """What holds for a whole program. It is compiled again until these stop growing."""

    stored: int = v.WHOLE  # the kinds that are ever put into a list, a dict, a set or an array
    numpy: bool = False  # whether a number or a truth value may be numpy's


class Unit:
    """One LLVM module, and the facts that it assumes and finds."""

    def __init__(self, assumed: Facts) -> None:
        self.module, self.assumed, self.found = ir.Module(), assumed, assumed
        self._regions: dict[str, Any] = {}

    def note(self, stored: int = 0, numpy: bool = False) -> None:
        self.found = Facts(self.found.stored | stored, self.found.numpy or numpy)

    def region(self, name: str) -> Any:
        """Marks a load or a store, so that LLVM knows that it touches no other region."""
        if name not in self._regions:
            add = self.module.add_metadata
            kind = add([name, add(["cells"]), WORD(0)])
            self._regions[name] = add([kind, kind, WORD(0)])
        return self._regions[name]


Arrival = tuple[Any, Value]  # an open block, and the value that it has come to


class Emitter:
    """`checked` is false for the engines' own code, which is known not to overflow or hang."""

    def __init__(self, unit: Unit, function: Any, checked: bool) -> None:
        function.blocks.clear()
        self.unit, self.function, self.checked = unit, function, checked
        self.cells, self.line = function.args[0], NO_LINE
        self._entry = ir.IRBuilder(function.append_basic_block())
        self.b = ir.IRBuilder(function.append_basic_block())
        self._entry.position_before(self._entry.branch(self.b.block))
        self._exits: dict[int, Any] = {}

    def new_block(self) -> Any:
        return self.function.append_basic_block()

    def branch_unless(self, condition: Any, otherwise: Any) -> Any:
        """Carry on if a condition holds, and otherwise go to a block."""
        onward = self.new_block()
        branch = self.b.cbranch(condition, onward, otherwise)
        self.b.position_at_end(onward)
        return branch

    def guard(self, condition: Any) -> None:
        if self.line not in self._exits:
            self._exits[self.line] = self.new_block()
            ir.IRBuilder(self._exits[self.line]).ret(WORD(self.line))
        self.branch_unless(condition, self._exits[self.line]).set_weights([2000, 1])

    def give_up(self) -> None:
        if not self.b.block.is_terminated:
            self.b.ret(WORD(self.line))

    def call(self, function: Any, *arguments: Any) -> None:
        """Call another function, and pass on its failure with the innermost line that is known."""
        status, failed = self.b.call(function, [self.cells, *arguments]), self.new_block()
        way_out = ir.IRBuilder(failed)
        has_no_line = way_out.icmp_signed("==", status, WORD(NO_LINE))
        way_out.ret(way_out.select(has_no_line, WORD(self.line), status))
        self.branch_unless(self.compare(status, "==", 0), failed).set_weights([2000, 1])

    def count_loop(self) -> None:
        if self.checked:
            loops = self.b.add(self.field("_loops"), WORD(1))
            self.set_field("_loops", loops)
            self.guard(self.compare(loops, "<", _MOST_LOOPS))

    def compare(self, word: Any, sign: str, other: Any) -> Any:
        return self.b.icmp_signed(sign, word, WORD(other) if isinstance(other, int) else other)

    def guard_below(self, word: Any, limit: Any) -> None:
        """Guard that a number is from 0 to one less than a limit."""
        self.guard(self.b.icmp_unsigned("<", word, limit))

    # Memory

    def scratch(self, words: int) -> Any:
        return self._entry.alloca(WORD, max(words, 1))

    def at(self, pointer: Any, index: Any) -> Any:
        return self.b.gep(pointer, [WORD(index) if isinstance(index, int) else index], True)

    def load(self, address: Any, offset: int = 0, region: str = "sized") -> Any:
        word = self.b.load(self.at(self.at(self.cells, offset), address))
        word.set_metadata("tbaa", self.unit.region(region))
        return word

    def store(self, word: Any, address: Any, offset: int = 0, region: str = "sized") -> None:
        place = self.at(self.at(self.cells, offset), address)
        self.b.store(word, place).set_metadata("tbaa", self.unit.region(region))

    def load_fixed(self, address: int) -> Any:
        """Load a cell that never changes while a kernel runs."""
        word = self.b.load(self.at(self.cells, address))
        word.set_metadata("invariant.load", self.unit.module.add_metadata([]))
        return word

    def field(self, name: str) -> Any:
        """One of the table's numbers."""
        if name not in FIXED_NUMBERS:
            return self.load(0, CELL_OF[name], name)
        # LLVM drops the checks that these bounds make needless.
        word, below = (
            self.load_fixed(CELL_OF[name]),
            MAX_PLAYERS + 1 if name == "_players" else 2**32,
        )
        word.set_metadata("range", self.unit.module.add_metadata([WORD(0), WORD(below)]))
        return word

    def set_field(self, name: str, word: Any) -> None:
        self.store(word, 0, CELL_OF[name], name)

    def allocate(self, length: Any, room: Any) -> Any:
        """The address of a new sized value. It lasts until the engine next calls a method."""
        b, made = self.b, self.field("_made")
        self.guard_below(room, WORD(_ROOM))
        end = b.add(made, b.add(b.shl(room, WORD(1)), WORD(4)))
        self.guard_below(end, WORD(_ROOM))
        self.set_field("_made", end)
        address = b.add(made, WORD(CELL_OF["made"]))
        for cell, word in {
            v.LENGTH: length,
            v.START: b.add(address, WORD(_ROOM)),
            v.ROOM: room,
        }.items():
            self.store(word, address, cell)
        return address

    def _item_address(self, sized: Value, index: Any) -> Any:
        return self.b.add(self.load(sized.bits, v.START), self.b.shl(index, WORD(1)))

    def item(self, sized: Value, index: Any) -> Value:
        stored = self.unit.assumed.stored
        kinds = sized.items | sized.kinds & v.TEXT
        kinds |= stored if sized.kinds & ~(v.TUPLE | v.TEXT) else 0
        if not kinds:
            raise Stopped
        address = self._item_address(sized, index)
        tag = self.load(address, 0, "tags") if v.has_tag(kinds) else None
        return Value(kinds, self.load(address, 1, "items"), tag, stored if kinds & v.TUPLE else 0)

    def set_item(self, sized: Value, index: Any, item: Value) -> None:
        item, address = self.boxed(item), self._item_address(sized, index)
        self.unit.note(item.items | (0 if sized.kinds == v.TUPLE else item.kinds))
        self.store(self.tag(item), address, 0, "tags")
        self.store(item.bits, address, 1, "items")

    def filled(self, kind: int, items: Sequence[Value], room: int = 0) -> Value:
        sized = Value(kind, self.allocate(WORD(len(items)), WORD(max(room, len(items)))))
        for index, item in enumerate(items):
            self.set_item(sized, WORD(index), item)
        return sized

    def boxed(self, value: Value) -> Value:
        """A value as data. A tuple with fixed parts is put into memory."""
        if value.parts is None:
            return value
        if not v.is_data(value):
            raise Unsupported(
                "a list, a dict or a long tuple can hold only numbers, text, None and other such "
                "collections",
                "choose between functions or objects with `if`, and put list(...) round a range",
            )
        bits = self.filled(v.TUPLE, value.parts).bits if value.bits is None else value.bits
        return Value(v.TUPLE, bits, items=v.tuple_items(value))

    # Kinds

    def tag(self, value: Value) -> Any:
        return WORD(value.kinds) if value.tag is None else value.tag

    def is_kind(self, value: Value, kinds: int) -> Any:
        return self.compare(self.b.and_(self.tag(value), WORD(kinds)), "!=", 0)

    def assuming(self, value: Value, kinds: int) -> Value:
        kinds &= value.kinds
        tag, items = value.tag if v.has_tag(kinds) else None, value.items if kinds & v.TUPLE else 0
        return value._replace(kinds=kinds, tag=tag, items=items)

    def narrowed(self, value: Value, kinds: int) -> Value:
        """A value after a guard that it is of one of these kinds."""
        if not value.kinds & kinds:
            raise Stopped
        if value.kinds & ~kinds:
            self.guard(self.is_kind(value, kinds))
        return self.assuming(value, kinds)

    def words(self, value: Value, like: Value | None = None) -> list[Any]:
        """A value's machine words, in its own shape or in a wider one."""
        like = like or value
        if like.parts is None:
            return [self.boxed(value).bits, *([self.tag(value)] if v.has_tag(like.kinds) else [])]
        pairs = zip(value.parts or (), like.parts, strict=False)
        return [word for part, its_like in pairs for word in self.words(part, its_like)]

    def write(self, words: Iterable[Any], pointer: Any, first: int = 0) -> None:
        for index, word in enumerate(words, first):
            self.b.store(word, self.at(pointer, index))

    def read(self, like: Value, pointer: Any, first: int = 0) -> Value:
        indexes = range(first, first + v.width(like))
        return v.from_words(like, (self.b.load(self.at(pointer, index)) for index in indexes))

    def merge(self, arrivals: Sequence[Arrival]) -> Value:
        """Carry on where some branches meet, with the value of whichever was taken."""
        if not arrivals:
            raise Stopped
        if len(arrivals) == 1:
            self.b.position_at_end(arrivals[0][0])
            return arrivals[0][1]
        return Junction(self, arrivals).value


class Junction:
    """A block at which branches meet. A loop adds its own branch to it later."""

    def __init__(self, e: Emitter, arrivals: Sequence[Arrival], *also: Value) -> None:
        like = reduce(v.joined, [*also, *(value for _, value in arrivals)])
        self._e, self._block = e, e.new_block()
        start = ir.IRBuilder(self._block)
        self._phis = [start.phi(WORD) for _ in range(v.width(like))]
        self.value = v.from_words(like, iter(self._phis))
        for block, value in arrivals:
            e.b.position_at_end(block)
            self.add(value)
        e.b.position_at_end(self._block)

    def add(self, value: Value) -> None:
        for phi, word in zip(self._phis, self._e.words(value, self.value), strict=True):
            phi.add_incoming(word, self._e.b.block)
        self._e.b.branch(self._block)
