"""The allow-list: every operation that compiles, with the kinds of value that it may be given.

Code that needs anything else runs in plain Python. If a value's kind is settled only as a game is
played, the first row that fits is used, and a game that fits none goes back to Python. The tests
run every row on edge values, both plain and compiled.
"""

import math
import operator as op
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from oldmaid_sim.backends.scripted.compiled import library as lib
from oldmaid_sim.backends.scripted.compiled import machine as m
from oldmaid_sim.backends.scripted.compiled.values import (
    ANY,
    ARRAY,
    BOOL,
    BUFFER,
    CELLS,
    CLOSURE,
    DATA,
    DICT,
    FLOAT,
    INT,
    ITERABLE,
    ITERATOR,
    LIST,
    METHOD,
    NONE,
    NUMBER,
    OBJECT,
    RANGE,
    SCALAR,
    SEQUENCE,
    SET,
    SIZED,
    SLICE,
    TEXT,
    TUPLE,
    WHOLE,
)

# mypy: allow-untyped-calls

_FUNCTION = OBJECT | CLOSURE | METHOD
_ITEMS = TUPLE | LIST | ARRAY  # what numpy takes as an array
_KEY = SCALAR | TUPLE
_SIGNS = {op.eq: "==", op.ne: "!=", op.lt: "<", op.le: "<=", op.gt: ">", op.ge: ">="}
_BITWISE = {op.and_: "and_", op.or_: "or_", op.xor: "xor"}
_ON_ARRAYS = op.add, op.sub, op.mul, op.truediv, op.floordiv, op.mod, op.and_, op.or_, *_SIGNS
_MIN, _MAX = lib.extreme(op.lt), lib.extreme(op.gt)
_REDUCTIONS = {
    "sum": lib.whole_total, "min": min, "max": max, "any": any, "all": all,
    "argmin": lib.place_of(min), "argmax": lib.place_of(max),
}  # fmt: skip


def _with(count: range, *kinds: int) -> list[tuple[int, ...]]:
    """The kinds of a call whose later arguments are optional."""
    return [kinds[:given] for given in count]


# Each row has an operation, the kinds of its arguments, and what does it. Text names a method.
# Keyword arguments are those that the function in the last column takes.
_ROWS: list[tuple[Any, tuple[int, ...], Any]] = [
    # Numbers
    (op.add, (WHOLE, WHOLE), m.add),
    (op.add, (NUMBER, NUMBER), m.float_arithmetic("fadd")),
    (op.sub, (WHOLE, WHOLE), m.subtract),
    (op.sub, (NUMBER, NUMBER), m.float_arithmetic("fsub")),
    (op.mul, (WHOLE, WHOLE), m.multiply),
    (op.mul, (NUMBER, NUMBER), m.float_arithmetic("fmul")),
    (op.truediv, (NUMBER, NUMBER), m.divide),
    (op.floordiv, (WHOLE, WHOLE), lib.whole_quotient),
    (op.floordiv, (NUMBER, NUMBER), lib.float_quotient),
    (op.mod, (WHOLE, WHOLE), lib.whole_rest),
    (op.mod, (NUMBER, NUMBER), lib.float_rest),
    (divmod, (WHOLE, WHOLE), m.divide_with_rest),
    *((power, (WHOLE, WHOLE), lib.whole_power) for power in (op.pow, pow)),
    *((power, (NUMBER, NUMBER), m.from_c("pow")) for power in (op.pow, pow, math.pow)),
    (op.lshift, (WHOLE, WHOLE), m.shift_left),
    (op.rshift, (WHOLE, WHOLE), m.shift_right),
    *((each, (BOOL, BOOL), m.bitwise(name, BOOL)) for each, name in _BITWISE.items()),
    *((each, (WHOLE, WHOLE), m.bitwise(name, INT)) for each, name in _BITWISE.items()),
    (op.invert, (INT,), lib.inverted),
    (op.neg, (NUMBER,), lib.negative),
    (op.pos, (NUMBER,), lib.positive),
    (abs, (NUMBER,), lib.absolute),
    (int, (WHOLE,), m.as_int),
    (int, (FLOAT,), m.rounded("trunc")),
    (float, (NUMBER,), m.as_float),
    (round, (NUMBER,), m.rounded("rint")),
    (math.floor, (NUMBER,), m.rounded("floor")),
    (math.ceil, (NUMBER,), m.rounded("ceil")),
    *(
        (each, (NUMBER,), m.from_c(each.__name__))
        for each in (math.sqrt, math.exp, math.log, math.log2, math.log10, math.sin, math.cos)
    ),
    (math.log, (NUMBER, NUMBER), lib.logarithm),
    (math.gcd, (INT, INT), lib.greatest_divisor),
    # Truth and comparisons. Comparing a number with text is an error if the number is a card.
    *((bool, (kinds,), m.truth) for kinds in (WHOLE | NONE, FLOAT, SIZED ^ ARRAY)),
    *((each, (WHOLE, WHOLE), m.compare_whole(sign)) for each, sign in _SIGNS.items()),
    *((each, (NUMBER, NUMBER), m.compare_floats(sign)) for each, sign in _SIGNS.items()),
    *((each, (kind, kind), lib.ordering(each)) for each in _SIGNS for kind in (TUPLE, LIST)),
    *((each, (TEXT, TEXT), m.compare_whole(_SIGNS[each])) for each in (op.eq, op.ne)),
    *(
        (each, kinds, m.always((kinds == (NONE, NONE)) == (each is op.eq)))
        for each in (op.eq, op.ne)
        for kinds in [(NONE, NONE), (NONE, DATA ^ ARRAY), (DATA ^ ARRAY, NONE)]
    ),
    (op.is_, (NONE, NONE), m.always(True)),
    (op.is_, (BOOL, BOOL), m.same_truth),
    (op.is_, (OBJECT, OBJECT), m.same_object),
    *((op.is_, kinds, m.always(False)) for kinds in [(ANY, NONE), (NONE, ANY), (DATA, OBJECT)]),
    # Iteration
    *((range, kinds, m.make_range) for kinds in _with(range(1, 4), WHOLE, WHOLE, WHOLE)),
    (iter, (SEQUENCE | DICT,), m.iterate_sized),
    (iter, (RANGE,), m.iterate_range),
    (iter, (ITERATOR,), m.unchanged),
    (reversed, (SEQUENCE | RANGE,), lib.backwards),
    *((enumerate, kinds, lib.numbered) for kinds in _with(range(1, 3), ITERABLE, INT)),
    (zip, (ITERABLE, ITERABLE), lib.pairs),
    (zip, (ITERABLE, ITERABLE, ITERABLE), lib.triples),
    (map, (_FUNCTION, ITERABLE), lib.mapped),
    (filter, (_FUNCTION | NONE, ITERABLE), lib.filtered),
    (any, (ITERABLE,), lib.any_true),
    (all, (ITERABLE,), lib.all_true),
    *((sum, kinds, lib.total) for kinds in _with(range(1, 3), ITERABLE, NUMBER)),
    *(
        (each, kinds, functions[min(len(kinds), 3) - 1])
        for each, functions in {min: _MIN, max: _MAX}.items()
        for kinds in [(ITERABLE | SET,), *_with(range(2, 5), DATA, DATA, DATA, DATA)]
    ),
    (sorted, (ITERABLE | SET,), lib.in_order),
    # Tuples, lists, ranges and text
    *((tuple, kinds, lib.new_tuple) for kinds in _with(range(2), ITERABLE)),
    *((list, kinds, lib.new_list) for kinds in _with(range(2), ITERABLE)),
    (len, (SIZED,), m.length),
    (len, (RANGE,), lib.range_length),
    (op.getitem, (TUPLE | LIST | TEXT, WHOLE), m.item),
    (op.getitem, (RANGE, INT), lib.range_item),
    (op.getitem, (LIST, SLICE), lib.list_slice),
    (op.getitem, (TUPLE, SLICE), lib.as_tuple(lib.list_slice)),
    (op.setitem, (LIST, WHOLE, DATA), m.set_item),
    (op.delitem, (LIST, WHOLE), lib.delete),
    (op.contains, (_ITEMS | ITERATOR, _KEY | LIST), lib.contains),
    (op.contains, (RANGE, WHOLE), lib.in_range),
    (op.add, (LIST, LIST), lib.joined_lists),
    (op.add, (TUPLE, TUPLE), lib.as_tuple(lib.joined_lists)),
    (op.iadd, (LIST, ITERABLE ^ ARRAY), lib.extended),
    (op.mul, (LIST, WHOLE), lib.repeated_list),
    (op.mul, (TUPLE, WHOLE), lib.as_tuple(lib.repeated_list)),
    (op.mul, (WHOLE, LIST), lib.swapped(lib.repeated_list)),
    ("index", (TUPLE | LIST, _KEY), lib.index_of),
    ("count", (TUPLE | LIST, _KEY), lib.count),
    ("startswith", (TEXT, TEXT), lib.starts_with),
    ("append", (LIST, DATA), lib.append),
    ("extend", (LIST, ITERABLE), lib.extend),
    ("insert", (LIST, WHOLE, DATA), lib.insert),
    *(("pop", kinds, lib.pop) for kinds in _with(range(1, 3), LIST, WHOLE)),
    ("remove", (LIST, _KEY), lib.remove),
    ("clear", (LIST,), lib.clear),
    ("copy", (LIST,), lib.new_list),
    ("reverse", (LIST,), lib.reverse),
    ("sort", (LIST,), lib.sort),
    # Dicts and sets
    (dict, (), lib.new_dict),
    (op.contains, (DICT | SET, _KEY), lib.has_key),
    (op.getitem, (DICT, _KEY), lib.value_at),
    (op.setitem, (DICT, _KEY, DATA), lib.set_value),
    *(("get", kinds, lib.get) for kinds in _with(range(2, 4), DICT, _KEY, DATA)),
    ("setdefault", (DICT, _KEY, DATA), lib.set_default),
    ("keys", (DICT,), m.iterate_sized),
    ("values", (DICT,), lib.dict_values),
    ("items", (DICT,), lib.dict_items),
    *((set, kinds, lib.new_set) for kinds in _with(range(2), ITERABLE | SET)),
    ("add", (SET, _KEY), lib.add_member),
    ("update", (SET, ITERABLE | SET), lib.add_members),
    # numpy
    *((np.array, kinds, lib.new_array) for kinds in _with(range(1, 3), _ITEMS | RANGE, OBJECT)),
    *((np.zeros, kinds, lib.zeros) for kinds in _with(range(1, 3), INT | TUPLE, OBJECT)),
    *((np.ones, kinds, lib.ones) for kinds in _with(range(1, 3), INT | TUPLE, OBJECT)),
    *((np.full, kinds, lib.full) for kinds in _with(range(2, 4), INT | TUPLE, NUMBER, OBJECT)),
    *((np.arange, kinds, lib.whole_range) for kinds in _with(range(1, 3), INT, INT)),
    (op.getitem, (ARRAY, INT), m.item),
    (op.getitem, (ARRAY, TUPLE), lib.grid_item),
    (op.setitem, (ARRAY, INT, NUMBER), lib.set_array_item),
    (op.setitem, (ARRAY, TUPLE, NUMBER), lib.set_grid_item),
    *(
        (each, kinds, lib.elementwise(each))
        for each in _ON_ARRAYS
        for kinds in [(ARRAY, _ITEMS | NUMBER), (_ITEMS | NUMBER, ARRAY)]
    ),
    *(
        (getattr(op, f"i{name}"), (ARRAY, _ITEMS | NUMBER), lib.in_place(getattr(op, name)))
        for name in ("add", "sub", "mul", "truediv")
    ),
    *((name, (ARRAY,), lib.on_array(each)) for name, each in _REDUCTIONS.items()),
    *((getattr(np, name), (_ITEMS,), lib.on_array(each)) for name, each in _REDUCTIONS.items()),
    (np.count_nonzero, (_ITEMS,), lib.on_array(lib.true_count)),
    ("copy", (ARRAY,), lib.new_array),
    ("tolist", (ARRAY,), lib.array_to_list),
    # What only the engines' own code can reach
    (op.getitem, (CELLS, WHOLE), m.table_item),
    (op.setitem, (CELLS, WHOLE, WHOLE), m.set_table_item),
    (op.getitem, (BUFFER, WHOLE | TUPLE), m.buffer_item),
    (op.setitem, (BUFFER, WHOLE | TUPLE, WHOLE), m.set_buffer_item),
    (len, (BUFFER,), m.buffer_length),
]

# `a += b` is `a = a + b` for a value that can't change.
IN_PLACE = {
    getattr(op, f"i{each.__name__.rstrip('_')}"): each
    for each in (*_ON_ARRAYS[:8], op.xor, op.pow, op.lshift, op.rshift)
}
_ROWS += [
    (in_place, (kinds[0] & (NUMBER | TUPLE), *kinds[1:]), how)
    for in_place, plain in IN_PLACE.items()
    for each, kinds, how in _ROWS
    if each is plain and kinds[0] & (NUMBER | TUPLE)
]


class Row(NamedTuple):
    kinds: tuple[int, ...]
    how: Any


ALLOWED: dict[Any, list[Row]] = defaultdict(list)
for _operation, _kinds, _how in _ROWS:
    ALLOWED[_operation].append(Row(_kinds, _how))
ALLOWED = dict(ALLOWED)
