"""What the compiler knows about a value, and how values lie in memory."""

import enum
import math
from collections.abc import Hashable, Iterator
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np

# A kind is a bit, so a set of kinds is a mask. Data can be of one kind or another as a game runs.
NONE, BOOL, INT, FLOAT, TEXT, TUPLE, LIST, DICT, SET, ARRAY, UNSET = (1 << n for n in range(11))
# These are settled while compiling. MIXED is what is left if they can't be, and has no use.
RANGE, SLICE, ITERATOR, OBJECT, CLOSURE, METHOD = (1 << n for n in range(11, 17))
TABLE, SCRIPT, CELLS, BUFFER, GROUP, NULL, MIXED = (1 << n for n in range(17, 24))

WHOLE = BOOL | INT
NUMBER = WHOLE | FLOAT
SCALAR = NUMBER | NONE | TEXT
SEQUENCE = TUPLE | LIST | ARRAY | TEXT
SIZED = SEQUENCE | DICT | SET
DATA = SCALAR | SIZED
ITERABLE = SEQUENCE | DICT | RANGE | ITERATOR  # not a set, whose order is Python's own
ANY = MIXED - 1

WORDS = {
    NONE: "None", INT: "a whole number", BOOL: "a truth value", FLOAT: "a float", TEXT: "text",
    TUPLE: "a tuple", LIST: "a list", DICT: "a dict", SET: "a set", ARRAY: "an array",
    RANGE: "a range", SLICE: "a slice", ITERATOR: "an iterator", TABLE: "the table",
    CLOSURE: "a function", METHOD: "a method", SCRIPT: "`self`",
}  # fmt: skip

# Memory is one array of 64-bit cells. A sized value is the address of these four cells, and each
# of its items takes two more: a kind, and the bits. A dict holds its keys, and VALUES is a list.
LENGTH, START, ROOM, VALUES = range(4)
READ_ONLY = -1  # the ROOM of whatever outlives a game
_MOST_KEYS = 1000  # Keys are searched one by one, so Python is quicker with more.


class Value(NamedTuple):
    """Either data, which has `bits`, or something with fixed `parts`, such as a short tuple."""

    kinds: int
    bits: Any = None  # an LLVM value: a number, or the address of a sized value
    tag: Any = None  # an LLVM value that says which kind it is, if there are several
    items: int = 0  # the kinds of a tuple's items
    known: Any = None  # the Python object that it stands for
    parts: tuple["Value", ...] | None = None
    captures: frozenset[str] = frozenset()  # the outer variables that a closure has copied


# Each of these is refused if it is ever used, with this reason and this rewrite.
UNUSABLE, USED_UP, OUTDATED = (
    Value(MIXED, known=words, parts=())
    for words in [
        (
            "a function, an object or a range is chosen during a game",
            "choose with `if` at each use",
        ),
        ("an iterator is used twice", "put list(...) round it where it is made"),
        (
            "an inner function or generator calls itself, or reads a variable that changed after "
            "it was made",
            "write a loop, or pass the variable as an argument",
        ),
    ]
)


def fixed(kinds: int, *parts: Value, known: Any = None) -> Value:
    captures = frozenset().union(*(part.captures for part in parts))
    return Value(kinds, known=known, parts=parts, captures=captures)


def has_tag(kinds: int) -> bool:
    return bool(kinds & kinds - 1)


def is_data(value: Value) -> bool:
    # In memory a named tuple loses its names, and these two would then mean a tuple's methods.
    if value.kinds == TUPLE and {"count", "index"} & {*getattr(value.known, "_fields", ())}:
        return False
    return not value.kinds & ~(DATA | UNSET) and all(map(is_data, value.parts or ()))


def holds_iterator(value: Value) -> bool:
    return value.kinds == ITERATOR or any(map(holds_iterator, value.parts or ()))


def tuple_items(value: Value) -> int:
    return reduce(or_, (part.kinds for part in value.parts or ()), value.items)


def shape(value: Value) -> Hashable:
    """All that is known of a value before a game is played."""
    if value.parts is None:
        return value.kinds, value.items
    return value.kinds, id(value.known), value.captures, *map(shape, value.parts)


def joined(one: Value, other: Value) -> Value:
    """A value whose shape can hold either of two."""
    alike = one.kinds == other.kinds and one.known is other.known
    if alike and one.parts is not None and other.parts is not None:  # noqa: SIM102
        if len(one.parts) == len(other.parts):
            parts = tuple(map(joined, one.parts, other.parts))
            captures = one.captures | other.captures
            return Value(one.kinds, known=one.known, parts=parts, captures=captures)
    if is_data(one) and is_data(other):
        return Value(one.kinds | other.kinds, items=tuple_items(one) | tuple_items(other))
    return next((each for each in (one, other) if each.kinds == MIXED), UNUSABLE)


def width(value: Value) -> int:
    """How many machine words a value takes."""
    return 1 + has_tag(value.kinds) if value.parts is None else sum(map(width, value.parts))


def from_words(like: Value, words: Iterator[Any]) -> Value:
    if like.parts is not None:
        parts = tuple(from_words(part, words) for part in like.parts)
        return like._replace(bits=None, parts=parts)
    return Value(like.kinds, next(words), next(words) if has_tag(like.kinds) else None, like.items)


class Packed(NamedTuple):
    kind: int
    bits: int
    items: int = 0  # the kinds of its own items
    deeper: int = 0  # the kinds of the items within those
    numpy: bool = False  # whether any number in it is not of Python's own types


class NotData(Exception):
    """Raised for a Python object that cells can't hold exactly."""


_KINDS: dict[type, int] = {
    type(None): NONE, bool: BOOL, int: INT, float: FLOAT, str: TEXT, tuple: TUPLE, list: LIST,
    dict: DICT, set: SET, frozenset: SET, np.ndarray: ARRAY, np.bool_: BOOL, np.int64: INT,
    np.float64: FLOAT,
}  # fmt: skip
_OPERATORS = {*vars(int)} - {*vars(enum.Enum), *vars(enum.IntEnum), "from_bytes"}


def _is_plain_int_enum(value: Any) -> bool:
    """Whether it is an IntEnum's member, and its class has no operators of its own."""
    return isinstance(value, enum.IntEnum) and all(
        getattr(type(value), name) is getattr(int, name) for name in _OPERATORS
    )


class Packer:
    """Lays Python's data out in cells, from the address `first` on."""

    def __init__(self, first: int) -> None:
        self.first = first
        self.cells: list[int] = []
        self.texts: dict[str, int] = {}  # Each is kept once, so equal texts have equal addresses.

    def continued(self) -> "Packer":
        other = Packer(self.first)
        other.cells, other.texts = self.cells.copy(), self.texts.copy()
        return other

    def pack(self, value: Any) -> Packed:
        kind = INT if _is_plain_int_enum(value) else _KINDS.get(type(value), 0)
        numpy = isinstance(value, np.generic | np.ndarray | enum.IntEnum)
        if kind == NONE:
            return Packed(kind, 0)
        if kind & WHOLE and -(2**63) <= int(value) < 2**63:
            return Packed(kind, int(value), numpy=numpy)
        if kind == FLOAT and not math.isnan(value):  # Without NaN, floats have one order.
            return Packed(kind, int(np.float64(value).view(np.int64)), numpy=numpy)
        if kind == TEXT:
            if value not in self.texts:
                self.texts[value] = self._reserve(len(value))
                self._fill(self.texts[value], value)
            return Packed(kind, self.texts[value])
        if kind == ARRAY and (value.dtype.hasobject or not (value.ndim and value.size)):
            raise NotData
        if not kind & SIZED or (kind & (DICT | SET) and len(value) > _MOST_KEYS):
            raise NotData
        address = self._reserve(len(value))
        inner = self._fill(address, value)
        if kind == DICT:
            values = self.cells[address - self.first + VALUES] = self._reserve(len(value))
            inner += self._fill(values, value.values())
        items = reduce(or_, (each.kind for each in inner), 0)
        deeper = reduce(or_, (each.items | each.deeper for each in inner), 0)
        return Packed(kind, address, items, deeper, numpy or any(each.numpy for each in inner))

    def _reserve(self, length: int) -> int:
        address = self.first + len(self.cells)
        self.cells += [length, address + 4, READ_ONLY, 0, *[0, 0] * length]
        return address

    def _fill(self, address: int, values: Any) -> list[Packed]:
        items, start = list(map(self.pack, values)), address - self.first + 4
        self.cells[start : start + 2 * len(items)] = [cell for item in items for cell in item[:2]]
        return items
