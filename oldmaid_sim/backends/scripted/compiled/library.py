"""Python's built-in functions and methods, written in the part of Python that compiles.

These are only ever compiled. Wherever Python would raise an error, they fail a guard.
"""

# Each is compiled for the kinds of its arguments, so annotations would all be `Any`.
# mypy: allow-untyped-defs, allow-untyped-calls
# The shorter forms that these checks ask for are what is being defined.
# ruff: noqa: B905, C416, SIM110

import math
import operator
import sys

import numpy as np

from oldmaid_sim.backends.scripted.compiled import machine as m
from oldmaid_sim.backends.scripted.compiled import values as v
from oldmaid_sim.backends.scripted.compiled.machine import is_kind, require

_SUM_CORRECTS = sys.version_info >= (3, 12)
_fmod, _floor = m.from_c("fmod"), m.from_c("floor")

# Numbers


def whole_quotient(a, b):
    return m.divide_with_rest(a, b)[0]


def whole_rest(a, b):
    return m.divide_with_rest(a, b)[1]


def float_rest(a, b):
    rest = _fmod(a, b)
    return rest + b if rest and (b < 0) != (rest < 0) else rest


def float_quotient(a, b):
    rest = _fmod(a, b)
    times = (a - rest) / b - (1.0 if rest and (b < 0) != (rest < 0) else 0.0)
    below = _floor(times)
    return below + 1 if times - below > 0.5 else below


def whole_power(base, exponent):
    base, exponent, power = m.as_index(base), m.as_index(exponent), 1
    require(exponent >= 0)
    while exponent:
        power *= base if exponent & 1 else 1
        exponent >>= 1
        base *= base if exponent else 1
    return power


def negative(number):
    return 0 - (number if is_kind(number, v.FLOAT) else m.as_index(number))


def positive(number):
    return negative(negative(number))


def absolute(number):
    return negative(number) if number < 0 else positive(number)


def inverted(number):
    return number ^ -1


def logarithm(number, base):
    return math.log(number) / math.log(base)


def greatest_divisor(a, b):
    a, b = abs(a), abs(b)
    while b:
        a, b = b, a % b
    return a


def nth_bit_by_deposit(mask, place):
    return m.lowest_bit(m.deposit(1 << place, mask))


def nth_bit_by_halving(mask, place):
    """The processor would mispredict a loop of uneven length."""
    position, jump = 0, 32
    while jump:
        below = m.bit_count(mask & ~(-1 << position + jump))
        position += jump if below <= place else 0
        jump >>= 1
    return position


# Iteration


def range_length(numbers):
    return max(0, -((m.part(numbers, 0) - m.part(numbers, 1)) // m.part(numbers, 2)))


def in_range(numbers, number):
    times, rest = divmod(number - m.part(numbers, 0), m.part(numbers, 2))
    return rest == 0 and 0 <= times < len(numbers)


def range_item(numbers, index):
    require(-len(numbers) <= index < len(numbers))
    return m.part(numbers, 0) + index % len(numbers) * m.part(numbers, 2)


def backwards(items):
    return (items[index] for index in range(len(items) - 1, -1, -1))


def numbered(items, /, start=0):
    return zip(range(start, 2**61), items)


def pairs(first, second, /):
    return m.zip_iterators(iter(first), iter(second))


def triples(first, second, third, /):
    return m.zip_iterators(iter(first), iter(second), iter(third))


def mapped(function, items, /):
    return (function(item) for item in items)


def filtered(function, items, /):
    return (item for item in items if (item if function is None else function(item)))


def any_true(items, /):
    for item in items:
        if item:
            return True
    return False


def all_true(items, /):
    return not any(not item for item in items)


def contains(items, wanted):
    for item in items:
        if item == wanted:
            return True
    return False


def total(items, /, start=0):
    """From Python 3.12, `sum` makes up for the rounding of floats that are not numpy's."""
    lost = 0.0
    for item in items:
        before, start = start, start + m.as_number(item)
        if _SUM_CORRECTS and is_kind(before, v.FLOAT):
            larger, smaller = (before, item) if abs(before) >= abs(item) else (item, before)
            error = larger - start + smaller
            require(error == 0 or (is_kind(item, v.FLOAT) and not m.uses_numpy()))
            lost += error
    if _SUM_CORRECTS and is_kind(start, v.FLOAT):
        return start + lost
    return start


def extreme(beats):
    """Make `min` or `max`, for one collection and for several arguments."""

    def of_items(items, /, *, key=None, default=...):
        best = best_key = None
        found = False
        for item in m.keys_of(items) if is_kind(items, v.SET) and key is None else items:
            its_key = item if key is None else key(item)
            if not found or beats(its_key, best_key):
                best, best_key, found = item, its_key, True
        if default is ...:
            require(found)
            return best
        return best if found else default

    def of_two(a, b, /, *, key=None):
        return b if (beats(b, a) if key is None else _second_beats(beats, key(a), key(b))) else a

    def of_several(*items, key=None):
        return of_items(items, key=key)

    return of_items, of_two, of_several


def _second_beats(beats, first, second):
    return beats(second, first)


# Tuples, lists and text


def find(items, wanted):
    for index in range(len(items)):
        if items[index] == wanted:
            return index
    return -1


def index_of(items, wanted, /):
    index = find(items, wanted)
    require(index >= 0)
    return index


def count(items, wanted, /):
    return sum(item == wanted for item in items)


def starts_with(text, start, /):
    return len(start) <= len(text) and all(a == b for a, b in zip(text, start))


def ordering(compare):
    def compare_items(first, second):
        for one, other in zip(first, second):
            if one != other:
                return compare is operator.ne or (
                    compare is not operator.eq and compare(one, other)
                )
        return compare(len(first), len(second))

    return compare_items


def _resize(items, size):
    room = m.cell(items, v.ROOM)
    if size > room:
        require(room != v.READ_ONLY)
        larger = m.blank_list(2 * size + 8)
        for index in range(len(items)):
            larger[index] = items[index]
        m.set_cell(items, v.START, m.cell(larger, v.START))
        m.set_cell(items, v.ROOM, len(larger))
    m.set_cell(items, v.LENGTH, size)


def append(items, item, /):
    _resize(items, len(items) + 1)
    items[-1] = item


def extend(items, more, /):
    # A list that is extended by itself takes only the items that it had.
    for item in more[:] if is_kind(more, v.LIST) else more:
        items.append(item)


def extended(items, more):
    items.extend(more)
    return items


def insert(items, index, item, /):
    place = _bound(index, 0, len(items), 0)
    items.append(item)
    for later in range(len(items) - 1, place, -1):
        items[later] = items[later - 1]
    items[place] = item


def pop(items, index=-1, /):
    item = items[index]
    for later in range(m.as_index(index) % len(items) + 1, len(items)):
        items[later - 1] = items[later]
    _resize(items, len(items) - 1)
    return item


def delete(items, index):
    items.pop(index)


def remove(items, wanted, /):
    items.pop(items.index(wanted))


def clear(items, /):
    _resize(items, 0)


def reverse(items, /):
    for index, item in enumerate(items[::-1]):
        items[index] = item


def new_list(items=(), /):
    return [item for item in items]


def new_tuple(items=(), /):
    return m.list_as(v.TUPLE, list(items))


def _bound(index, missing, size, lowest):
    if index is None:
        return missing
    index = m.as_index(index)
    return min(max(index + size if index < 0 else index, lowest), size + lowest)


def _indexes(items, part):
    start, stop, step = m.part(part, 0), m.part(part, 1), m.part(part, 2)
    size, step = len(items), 1 if step is None else m.as_index(step)
    if step < 0:
        return range(_bound(start, size - 1, size, -1), _bound(stop, -1, size, -1), step)
    return range(_bound(start, 0, size, 0), _bound(stop, size, size, 0), step)


def list_slice(items, part):
    return [items[index] for index in _indexes(items, part)]


def joined_lists(first, second):
    return [*first, *second]


def repeated_list(items, times):
    times = max(m.as_index(times), 0)
    repeated = m.blank_list(len(items) * times)
    for index in range(len(repeated)):
        repeated[index] = items[index % len(items) if len(items) > 1 else 0]
    return repeated


def as_tuple(function):
    return lambda first, second: m.list_as(v.TUPLE, function(first, second))


def swapped(function):
    return lambda first, second: function(second, first)


def in_order(items, /, *, key=None, reverse=False):
    """An insertion sort, which is stable and is the quickest for a hand of cards."""
    ordered = list(m.keys_of(items) if is_kind(items, v.SET) and key is None else items)
    keys = ordered[:] if key is None else [key(item) for item in ordered]
    descending = m.as_index(reverse)
    for index in range(1, len(keys)):
        item, its_key, place = ordered[index], keys[index], index
        while place and (keys[place - 1] < its_key if descending else its_key < keys[place - 1]):
            ordered[place], keys[place] = ordered[place - 1], keys[place - 1]
            place -= 1
        ordered[place], keys[place] = item, its_key
    return ordered


def sort(items, /, *, key=None, reverse=False):
    before = items[:]
    items.clear()  # as in Python, where `key` sees an empty list
    ordered = sorted(before, key=key, reverse=reverse)
    require(not items)
    items.extend(ordered)


# Dicts and sets


def _find_key(keyed, key):
    if is_kind(key, v.TUPLE):
        for item in key:
            require(is_kind(item, v.SCALAR))
    require(is_kind(key, v.SCALAR | v.TUPLE))
    return find(m.keys_of(keyed), key)


def has_key(keyed, key):
    return _find_key(keyed, key) >= 0


def new_dict():
    mapping = m.list_as(v.DICT, [])
    m.set_cell(mapping, v.VALUES, [])
    return mapping


def value_at(mapping, key):
    index = _find_key(mapping, key)
    require(index >= 0)
    return m.values_of(mapping)[index]


def get(mapping, key, default=None, /):
    index = _find_key(mapping, key)
    return default if index < 0 else m.values_of(mapping)[index]


def set_value(mapping, key, value):
    index = _find_key(mapping, key)
    if index < 0:
        m.keys_of(mapping).append(key)
        m.values_of(mapping).append(value)
    m.values_of(mapping)[index] = value


def set_default(mapping, key, default=None, /):
    if key not in mapping:
        mapping[key] = default
    return mapping[key]


def dict_items(mapping):
    return zip(mapping, m.values_of(mapping))


def dict_values(mapping):
    return (value for _, value in mapping.items())


def add_member(members, member, /):
    if member not in members:
        m.keys_of(members).append(member)


def add_members(members, more, /):
    for member in m.keys_of(more) if is_kind(more, v.SET) else more:
        members.add(member)


def new_set(items=(), /):
    members = m.list_as(v.SET, [])
    members.update(items)
    return members


# Arrays. Their items are all whole numbers, all floats or all truth values, or else rows.


def _converted(number, like):
    number = m.as_number(number)
    if is_kind(like, v.FLOAT):
        return float(number)
    require(is_kind(like, v.WHOLE))
    return int(number) if is_kind(like, v.INT) else bool(number)


def _zero_of(dtype):
    if dtype is bool or dtype is np.bool_:
        return False
    if dtype is int or dtype is np.int64:
        return 0
    return 0.0 if dtype is float or dtype is np.float64 else m.unsupported_dtype()


def new_array(items, /, dtype=None):
    require(len(items) > 0)  # With no items, the type would be lost.
    like = False if dtype is None else _zero_of(dtype)
    if dtype is None:
        for item in items:
            like = like if is_kind(item, v.BOOL) else like + 0 * _zero_like(item)
    return m.list_as(v.ARRAY, [_converted(item, like) for item in items])


def _zero_like(number):
    return 0.0 if is_kind(number, v.FLOAT) else 0


def full(shape, fill_value, dtype=None):
    if is_kind(shape, v.TUPLE):
        rows, columns = shape
        require(m.only_int(rows) > 0)
        return m.list_as(v.ARRAY, [_row(columns, fill_value, dtype) for _ in range(rows)])
    return _row(shape, fill_value, dtype)


def _row(size, value, dtype):
    return new_array([value] * m.only_int(size), dtype)


def zeros(shape, dtype=float):
    return full(shape, 0.0, dtype)


def ones(shape, dtype=float):
    return full(shape, 1.0, dtype)


def whole_range(*bounds):
    return new_array(range(*bounds))


def set_array_item(array, index, number):
    m.set_item(array, index, _converted(number, array[index]))


def grid_item(array, indexes):
    row, column = indexes
    return array[m.only_int(row)][m.only_int(column)]


def set_grid_item(array, indexes, number):
    row, column = indexes
    array[m.only_int(row)][m.only_int(column)] = number


def array_to_list(array):
    return [m.as_number(item) for item in array]


def elementwise(operation):
    def on_items(a, b):
        first = np.array([a] * len(b) if is_kind(a, v.NUMBER) else a)
        second = np.array([b] * len(a) if is_kind(b, v.NUMBER) else b)
        require(len(first) == len(second))
        return np.array([operation(m.as_number(x), m.as_number(y)) for x, y in zip(first, second)])

    return on_items


def in_place(operation):
    def on_array(array, other):
        for index, number in enumerate(operation(array, other)):
            require(m.same_kind(number, array[index]))
            array[index] = number
        return array

    return on_array


def on_array(function):
    return lambda items: function(np.array(items))


def whole_total(array):
    """numpy adds floats in an order of its own."""
    return sum(m.as_int(item) for item in array)


def true_count(array):
    return sum(bool(m.as_number(item)) for item in array)


def place_of(extreme):
    return lambda array: find(array, extreme(array))


# What the table and the order of play call


def two_seats(chosen):
    require(is_kind(chosen, v.TUPLE | v.LIST | v.ARRAY))
    giver, taker = chosen
    return m.only_int(giver), m.only_int(taker)
