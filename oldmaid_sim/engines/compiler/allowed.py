"""The allow-list: every operation that compiles, with the kinds of value that it may be given.

Code that needs anything else runs in plain Python. If a value's kind is settled only as a game is
played, the first row that fits is used, and a game that fits none goes back to Python. The tests
run every row on edge values, both plain and compiled.
"""

import math
import operator as op
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np

from oldmaid_sim.engines.compiler import library as lib
from oldmaid_sim.engines.compiler import machine as m
from oldmaid_sim.engines.compiler.values import (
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
_ON_SETS = {op.and_: op.and_, op.or_: op.or_, op.sub: op.gt}  # of whether a member is in each
# These are both methods of an array and functions of numpy's.
_OF_ARRAY: dict[str, Any] = {
    "sum": lib.array_total, "min": min, "max": max, "any": any, "all": all,
    "cumsum": lib.running_totals,
    "argmin": lambda array: lib.find(array, min(array)),
    "argmax": lambda array: lib.find(array, max(array)),
}  # fmt: skip
_FROM_C = math.sqrt, math.exp, math.log, math.log2, math.log10, math.tanh, math.fabs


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
    (op.floordiv, (WHOLE, WHOLE), lambda a, b: m.divide_with_rest(a, b)[0]),
    (op.floordiv, (NUMBER, NUMBER), lib.float_quotient),
    (op.mod, (WHOLE, WHOLE), lambda a, b: m.divide_with_rest(a, b)[1]),
    (op.mod, (NUMBER, NUMBER), lib.float_rest),
    (divmod, (WHOLE, WHOLE), m.divide_with_rest),
    *((power, (WHOLE, WHOLE), lib.whole_power) for power in (op.pow, pow)),
    *((power, (NUMBER, NUMBER), m.from_c("pow")) for power in (op.pow, pow, math.pow)),
    (op.lshift, (WHOLE, WHOLE), m.shift_left),
    (op.rshift, (WHOLE, WHOLE), m.shift_right),
    *((each, (BOOL, BOOL), m.bitwise(name, BOOL)) for each, name in _BITWISE.items()),
    *((each, (WHOLE, WHOLE), m.bitwise(name, INT)) for each, name in _BITWISE.items()),
    (op.invert, (INT,), lambda number: number ^ -1),
    (op.neg, (NUMBER,), lib.signed(-1)),
    (op.pos, (NUMBER,), lib.signed(1)),
    (abs, (NUMBER,), lib.absolute),
    (int, (WHOLE,), m.as_int),
    (int, (FLOAT,), m.rounded("trunc")),
    (float, (NUMBER,), m.as_float),
    (round, (NUMBER,), m.rounded("rint")),
    (math.floor, (NUMBER,), m.rounded("floor")),
    (math.ceil, (NUMBER,), m.rounded("ceil")),
    *((each, (NUMBER,), m.from_c(each.__name__)) for each in (*_FROM_C, math.sin, math.cos)),
    (math.log, (NUMBER, NUMBER), lambda number, base: math.log(number) / math.log(base)),
    (math.isinf, (NUMBER,), lambda number: abs(float(number)) == math.inf),
    (math.gcd, (INT, INT), lib.greatest_divisor),
    (math.isqrt, (INT,), lib.whole_root),
    (math.comb, (INT, INT), lib.combinations),
    ("bit_length", (INT,), lib.bit_length),
    ("bit_count", (INT,), lambda number: m.bit_count(abs(number))),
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
    (map, (_FUNCTION, ITERABLE), lambda function, items, /: (function(each) for each in items)),
    (filter, (_FUNCTION | NONE, ITERABLE), lib.filtered),
    *((next, kinds, lib.first) for kinds in _with(range(1, 3), ITERATOR, DATA)),
    (any, (ITERABLE,), lib.any_true),
    (all, (ITERABLE,), lambda items, /: not any(not item for item in items)),
    *((sum, kinds, lib.total) for kinds in _with(range(1, 3), ITERABLE, NUMBER)),
    *(
        (each, kinds, functions[min(place, 3)])
        for each, functions in {min: _MIN, max: _MAX}.items()
        for place, kinds in enumerate([(SET,), (ITERABLE,), *_with(range(2, 5), *[DATA] * 4)])
    ),
    (sorted, (ITERABLE,), lib.in_order),
    (sorted, (SET,), lambda members, /, *, reverse=0: sorted(m.keys_of(members), reverse=reverse)),
    # Tuples, lists, ranges and text
    (tuple, (), lambda: ()),
    (tuple, (ITERABLE,), lambda items, /: m.list_as(TUPLE, list(items))),
    (list, (), lambda: []),
    (list, (ITERABLE,), lambda items, /: [item for item in items]),  # noqa: C416
    (len, (SIZED,), m.length),
    (len, (RANGE,), lib.range_length),
    (op.getitem, (TUPLE | LIST | TEXT, WHOLE), m.item),
    (op.getitem, (RANGE, INT), lib.range_item),
    (op.getitem, (LIST, SLICE), lib.list_slice),
    (op.getitem, (TUPLE, SLICE), lib.as_tuple(lib.list_slice)),
    (op.setitem, (LIST, WHOLE, DATA), m.set_item),
    (op.delitem, (LIST, WHOLE), lambda items, index: lib.nothing(items.pop(index))),
    (op.contains, (TUPLE | LIST, _KEY | LIST), lib.contains),
    (op.contains, (ARRAY | ITERATOR, SCALAR), lib.contains),
    (op.contains, (TEXT, TEXT), lambda text, wanted: lib.find_text(text, wanted) >= 0),
    (op.contains, (RANGE, WHOLE), lib.in_range),
    (op.add, (LIST, LIST), lambda first, second: [*first, *second]),
    (op.add, (TUPLE, TUPLE), lib.as_tuple(lambda first, second: [*first, *second])),
    (op.iadd, (LIST, ITERABLE ^ ARRAY), lambda items, more: items.extend(more) or items),
    (op.mul, (LIST, WHOLE), lib.repeated_list),
    (op.mul, (TUPLE, WHOLE), lib.as_tuple(lib.repeated_list)),
    (op.mul, (WHOLE, LIST | TUPLE), lambda times, items: items * times),
    ("index", (TUPLE | LIST, _KEY), lambda items, wanted, /: lib.found(lib.find(items, wanted))),
    ("index", (TEXT, TEXT), lambda text, wanted, /: lib.found(lib.find_text(text, wanted))),
    ("count", (TUPLE | LIST, _KEY), lambda items, wanted, /: sum(each == wanted for each in items)),
    ("startswith", (TEXT, TEXT), lambda text, start, /: lib.find_text(text, start) == 0),
    ("append", (LIST, DATA), lib.append),
    ("extend", (LIST, LIST), lambda items, more, /: lib.extend(items, more[:])),  # may be itself
    ("extend", (LIST, ITERABLE), lib.extend),
    ("insert", (LIST, WHOLE, DATA), lib.insert),
    *(("pop", kinds, lib.pop) for kinds in _with(range(1, 3), LIST, WHOLE)),
    ("remove", (LIST, _KEY), lambda items, item, /: lib.nothing(items.pop(items.index(item)))),
    ("clear", (LIST,), lib.clear),
    ("copy", (LIST,), lambda items, /: items[:]),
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
    ("values", (DICT,), lambda mapping: (value for _, value in mapping.items())),
    ("items", (DICT,), lambda mapping: lib.pairs(mapping, m.values_of(mapping))),
    *((Counter, kinds, lib.new_counter) for kinds in _with(range(2), ITERABLE ^ DICT)),
    *(("most_common", kinds, lib.most_common) for kinds in _with(range(1, 3), DICT, INT)),
    *((set, kinds, lib.new_set) for kinds in _with(range(2), ITERABLE | SET)),
    ("add", (SET, _KEY), lib.add_member),
    ("update", (SET, ITERABLE), lib.add_members),
    ("update", (SET, SET), lambda members, more, /: members.update(m.keys_of(more))),
    (op.ior, (SET, SET), lambda members, more: members.update(more) or members),
    ("discard", (SET, _KEY), lib.discard),
    *((each, (SET, SET), lib.combined_sets(keeps)) for each, keeps in _ON_SETS.items()),
    # numpy. Zeros are as good as anything in `np.empty`.
    *((np.array, kinds, lib.new_array) for kinds in _with(range(1, 3), _ITEMS | RANGE, OBJECT)),
    *(
        (each, kinds, lib.filled_with(number))
        for each, number in {np.zeros: 0.0, np.empty: 0.0, np.ones: 1.0}.items()
        for kinds in _with(range(1, 3), INT | TUPLE, OBJECT)
    ),
    *((np.full, kinds, lib.full) for kinds in _with(range(2, 4), INT | TUPLE, NUMBER, OBJECT)),
    *((np.arange, kinds, lambda *to: np.array(range(*to))) for kinds in [(INT,), (INT, INT)]),
    (np.int64, (NUMBER,), lambda number, /: m.only_int(np.full(1, number, int)[0])),
    (op.getitem, (ARRAY, INT), m.item),
    (op.getitem, (ARRAY, SLICE), lib.array_slice),
    (op.getitem, (ARRAY, ARRAY | LIST), lib.chosen_items),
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
    *((name, (ARRAY,), lib.on_array(each)) for name, each in _OF_ARRAY.items()),
    *((getattr(np, name), (_ITEMS,), lib.on_array(each)) for name, each in _OF_ARRAY.items()),
    (np.abs, (INT | FLOAT,), lambda number, /: m.as_number(np.full(1, abs(number))[0])),
    (np.abs, (_ITEMS,), lib.on_array(lambda a: np.array([abs(m.as_number(x)) for x in a]))),
    (np.sort, (_ITEMS,), lib.on_array(lambda array: array[np.argsort(array, kind="stable")])),
    (np.argsort, (_ITEMS,), lib.sorting_order),
    (np.bincount, (_ITEMS,), lib.bin_counts),
    (np.flatnonzero, (_ITEMS,), lib.on_array(lib.true_places)),
    (np.count_nonzero, (_ITEMS,), lambda items, /: len(np.flatnonzero(items))),
    (np.where, (_ITEMS,), lambda items, /: (np.flatnonzero(items),)),
    (np.where, (_ITEMS, _ITEMS | NUMBER, _ITEMS | NUMBER), lib.where),
    ("copy", (ARRAY,), lambda array, /: np.array(array)),
    ("tolist", (ARRAY,), lambda array, /: [m.as_number(item) for item in array]),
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
