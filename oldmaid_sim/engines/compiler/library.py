"""Python's built-in functions and methods, written in the part of Python that compiles.

These are only ever compiled. Wherever Python would raise an error, they fail a guard.
"""

# Each is compiled for the kinds of its arguments, so annotations would all be `Any`.
# mypy: allow-untyped-defs, allow-untyped-calls
# The shorter forms that these checks ask for are what is being defined.
# ruff: noqa: B905, SIM110, UP028

import math
import operator
import sys

import numpy as np

from oldmaid_sim.engines.compiler import machine as m
from oldmaid_sim.engines.compiler import values as v
from oldmaid_sim.engines.compiler.machine import is_kind, require

_FROM_3_12 = sys.version_info >= (3, 12)
_ROW = v.TUPLE | v.LIST | v.ARRAY
_fmod, _floor = m.from_c("fmod"), m.from_c("floor")

# Numbers


def float_rest(a, b):
    rest = _fmod(a, b) or 0.0 * b
    return rest + b if rest and (b < 0) != (rest < 0) else rest


def float_quotient(a, b):
    rest = _fmod(a, b)
    times = (a - rest) / b - (1.0 if rest and (b < 0) != (rest < 0) else 0.0)
    below = _floor(times or 0.0 * (a / b))
    return below + 1 if times - below > 0.5 else below


def whole_power(base, exponent):
    base, exponent, power = m.as_index(base), m.as_index(exponent), 1
    require(exponent >= 0)
    while exponent:
        power *= base if exponent & 1 else 1
        exponent >>= 1
        base *= base if exponent else 1
    return power


def signed(sign):
    return lambda number: sign * (number if is_kind(number, v.FLOAT) else m.as_index(number))


def absolute(number):
    return -number if number < 0 else +number + 0  # Adding 0 turns -0.0 into 0.0.


def greatest_divisor(a, b):
    a, b = abs(a), abs(b)
    while b:
        a, b = b, a % b
    return a


def whole_root(number):
    require(number < 2**52)
    return int(math.sqrt(number))


def combinations(items, chosen):
    require(min(items, chosen) >= 0)
    ways = int(chosen <= items)
    for taken in range(min(chosen, items - chosen)):
        ways = ways * (items - taken) // (taken + 1)
    return ways


def bit_length(number):
    require(not m.uses_numpy())  # numpy's numbers have no such method.
    return sum(abs(number) >> place > 0 for place in range(63))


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
    require(start < 2**60)
    return zip(range(start, 2**61), items)


def pairs(first, second, /, *, strict=None):
    both = m.zip_iterators(iter(first), iter(second))
    return both if strict is None else _ending_together(both, strict, first, second, second)


def triples(first, second, third, /, *, strict=None):
    each = m.zip_iterators(iter(first), iter(second), iter(third))
    return each if strict is None else _ending_together(each, strict, first, second, third)


def _ending_together(zipped, strict, first, second, third):
    for items in zipped:
        yield items
    require(not strict or len(first) == len(second) == len(third))


def filtered(function, items, /):
    return (item for item in items if (item if function is None else function(item)))


def first(items, default=..., /):
    for item in items:
        return item
    return m.give_up() if default is ... else default


def any_true(items, /):
    for item in items:
        if item:
            return True
    return False


def contains(items, wanted):
    for item in items:
        if item == wanted:
            return True
    return False


def total(items, /, start=0):
    """From Python 3.12, `sum` makes up for the rounding of floats that are not numpy's."""
    require(is_kind(start, v.INT | v.FLOAT))
    lost = 0.0
    for item in items:
        before, start = start, start + m.as_number(item)
        if _FROM_3_12 and is_kind(before, v.FLOAT):
            larger, smaller = (before, item) if abs(before) >= abs(item) else (item, before)
            error = larger - start + smaller
            require(error == 0 or (is_kind(item, v.FLOAT) and not m.uses_numpy()))
            lost += error
    return start + lost if _FROM_3_12 and is_kind(start, v.FLOAT) and lost else start


def extreme(beats):
    """Make `min` or `max`, for one collection and for several arguments."""

    def of_items(items, /, *, key=None, default=...):
        best = best_key = None
        found = False
        for item in items:
            its_key = item if key is None else key(item)
            if not found or beats(its_key, best_key):
                best, best_key, found = item, its_key, True
        if default is ...:
            require(found)
            return best
        return best if found else default

    def of_two(a, b, /, *, key=None):
        return (b if beats(b, a) else a) if key is None else of_items((a, b), key=key)

    def of_set(members, /, *, default=...):
        return of_items(sorted(members), default=default)

    return of_set, of_items, of_two, lambda *items, key=None: of_items(items, key=key)


# Tuples, lists and text


def find(items, wanted, /):
    for index in range(len(items)):
        if items[index] == wanted:
            return index
    return -1


def find_text(text, wanted, /):
    for start in range(len(text) - len(wanted) + 1):
        if all(text[start + index] == letter for index, letter in enumerate(wanted)):
            return start
    return -1


def found(index):
    require(index >= 0)
    return index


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
    for item in more:
        items.append(item)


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


def nothing(ignored):
    return None


def clear(items, /):
    _resize(items, 0)


def reverse(items, /):
    for index, item in enumerate(items[::-1]):
        items[index] = item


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


def repeated_list(items, times):
    times = max(m.as_index(times), 0)
    repeated = m.blank_list(len(items) * times)
    for index in range(len(repeated)):
        repeated[index] = items[index % len(items) if len(items) > 1 else 0]
    return repeated


def as_tuple(function):
    return lambda first, second: m.list_as(v.TUPLE, function(first, second))


def in_order(items, /, *, key=None, reverse=0):
    """An insertion sort, which is stable and is the quickest for a hand of cards."""
    ordered = list(items)
    keys = ordered[:] if key is None else [key(item) for item in ordered]
    descending = bool(reverse) if _FROM_3_12 else m.as_index(reverse)
    require(0 <= descending <= 1)
    for index in range(1, len(keys)):
        item, its_key, place = ordered[index], keys[index], index
        while place and (keys[place - 1] < its_key if descending else its_key < keys[place - 1]):
            ordered[place], keys[place] = ordered[place - 1], keys[place - 1]
            place -= 1
        ordered[place], keys[place] = item, its_key
    return ordered


def sort(items, /, *, key=None, reverse=0):
    before = items[:]
    items.clear()  # as in Python, where `key` sees an empty list
    ordered = sorted(before, key=key, reverse=reverse)
    require(not items)
    items.extend(ordered)


# Dicts and sets. In the list of a dict's values, the spare cell says whether it is a Counter.


def _find_key(keyed, key):
    if is_kind(key, v.TUPLE):
        for item in key:
            require(is_kind(item, v.SCALAR))
    require(is_kind(key, v.SCALAR | v.TUPLE))
    return find(m.keys_of(keyed), key)


def has_key(keyed, key):
    return _find_key(keyed, key) >= 0


def new_dict(is_counter=False, /):
    mapping, values = m.list_as(v.DICT, []), m.blank_list(0)
    m.set_cell(values, v.VALUES, is_counter)
    m.set_cell(mapping, v.VALUES, values)
    return mapping


def _is_counter(mapping):
    return m.cell(m.values_of(mapping), v.VALUES)


def new_counter(items=(), /):
    counts = new_dict(True)
    for item in items:
        counts[item] += 1
    return counts


def most_common(counts, n=None):
    require(_is_counter(counts) and (n is None or m.only_int(n) >= 0))
    return in_order(counts.items(), key=lambda pair: pair[1], reverse=1)[:n]


def get(mapping, key, default=None, /):
    index = _find_key(mapping, key)
    return default if index < 0 else m.values_of(mapping)[index]


def value_at(mapping, key):
    index = _find_key(mapping, key)
    return 0 if index < 0 and _is_counter(mapping) else m.values_of(mapping)[found(index)]


def set_value(mapping, key, value):
    index = _find_key(mapping, key)
    if index < 0:
        m.keys_of(mapping).append(key)
        m.values_of(mapping).append(value)
    m.values_of(mapping)[index] = value


def set_default(mapping, key, default, /):
    if key not in mapping:
        mapping[key] = default
    return mapping[key]


def _changeable(members):
    require(m.cell(members, v.ROOM) != v.READ_ONLY)  # It may be a frozenset.
    return m.keys_of(members)


def add_member(members, member, /):
    keys = _changeable(members)
    if member not in members:
        keys.append(member)


def add_members(members, more, /):
    _changeable(members)
    for member in more:
        members.add(member)


def discard(members, member, /):
    keys = _changeable(members)
    if member in members:
        keys.remove(member)


def new_set(items=(), /):
    members = m.list_as(v.SET, [])
    members.update(items)
    return members


def combined_sets(keeps):
    def combine(first, second):
        members = [*m.keys_of(first), *m.keys_of(second)]
        for member in members:  # Python may keep either of 1 and 1.0.
            require(is_kind(member, v.INT | v.TEXT))
        kept = {each for each in members if keeps(each in first, each in second)}
        if m.cell(first, v.ROOM) == v.READ_ONLY:
            m.set_cell(kept, v.ROOM, v.READ_ONLY)
        return kept

    return combine


# Arrays. Their items are all whole numbers, all floats or all truth values, or else rows.
# An empty one has lost its type, so `np.array` gives up on it, and so does most of what follows.

_SHARED = 0  # the ROOM of an array whose items are also a slice's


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


def _array(items):
    return m.list_as(v.ARRAY, items)


def _flat(items, dtype=None):
    require(len(items) > 0)
    like = False if dtype is None else _zero_of(dtype)
    for item in items if dtype is None else ():
        if is_kind(item, v.FLOAT) or is_kind(like, v.BOOL):
            like = m.as_number(item)
    return _array([_converted(item, like) for item in items])


def new_array(items, /, dtype=None):
    if not is_kind(items[0], _ROW):
        return _flat(items, dtype)
    width, numbers = len(items[0]), []
    for row in items:
        require(is_kind(row, _ROW) and len(row) == width)
        numbers += list(row)
    flat = list(_flat(numbers, dtype))
    return _array([_array(flat[start : start + width]) for start in range(0, len(flat), width)])


def full(shape, fill_value, dtype=None):
    if is_kind(shape, v.TUPLE):
        rows, columns = shape
        require(m.only_int(rows) > 0)
        return _array([_flat([fill_value] * m.only_int(columns), dtype) for _ in range(rows)])
    return _flat([fill_value] * shape, dtype)


def filled_with(number):
    return lambda shape, dtype=None: full(shape, number, dtype)


def array_slice(array, part):
    """A slice shares its array's items. If it can't, neither of them may change again."""
    view, room = _array(list_slice(array, part)), m.cell(array, v.ROOM)
    indexes = _indexes(array, part)
    shares = m.part(indexes, 2) == 1 and room != v.READ_ONLY
    require(shares or room != _SHARED)
    if shares:
        m.set_cell(view, v.START, m.cell(array, v.START) + 2 * m.part(indexes, 0))
    room = _SHARED if shares else v.READ_ONLY
    m.set_cell(array, v.ROOM, room)
    m.set_cell(view, v.ROOM, room)
    return view


def chosen_items(array, chosen):
    chosen = _flat(chosen)
    if is_kind(chosen[0], v.BOOL):
        require(len(chosen) == len(array))
        chosen = true_places(chosen)
    return _array([m.as_number(array[m.only_int(index)]) for index in chosen])


def set_array_item(array, index, number):
    m.set_item(array, index, _converted(number, array[index]))


def grid_item(array, indexes):
    row, column = indexes
    return array[m.only_int(row)][m.only_int(column)]


def set_grid_item(array, indexes, number):
    row, column = indexes
    array[m.only_int(row)][m.only_int(column)] = number


def _spread(value, like):
    array = _flat([value] * len(like) if is_kind(value, v.NUMBER) else value)
    require(is_kind(like, v.NUMBER) or len(array) == len(like))
    return array


def elementwise(operation):
    def on_items(a, b):
        both = zip(_spread(a, b), _spread(b, a))
        return _array([operation(m.as_number(x), m.as_number(y)) for x, y in both])

    return on_items


def in_place(operation):
    def on_array(array, other):
        for index, number in enumerate(operation(array, other)):
            require(m.same_kind(number, array[index]))
            array[index] = number
        return array

    return on_array


def on_array(function):
    return lambda items: function(_flat(items))


def array_total(array):
    """numpy adds floats in an order of its own, so no order may round them."""
    answer = 0
    for item in (m.as_number(each) for each in array):
        require(is_kind(item, v.WHOLE) or (abs(item) < 2**22 and item * 1024 % 1 == 0))
        answer += item
    return answer


def running_totals(array):
    for index in range(1, len(totals := array + 0)):
        totals[index] = m.as_number(totals[index]) + m.as_number(totals[index - 1])
    return totals


def true_places(array):
    return _array([index for index, item in enumerate(array) if m.as_number(item)])


def sorting_order(items, /, *, kind):
    require(kind == "stable")
    array = _flat(items)
    return _array(sorted(range(len(array)), key=lambda index: m.as_number(array[index])))


def bin_counts(items, /, minlength=0):
    numbers = [m.only_int(item) for item in _flat(items)]
    counts = [0] * max(max(numbers) + 1, found(m.only_int(minlength)))
    for number in numbers:
        counts[found(number)] += 1
    return _array(counts)


def where(condition, a, b, /):
    both = _flat([*_spread(a, condition), *_spread(b, condition)])
    return both[[at + len(condition) * (not each) for at, each in enumerate(_flat(condition))]]


# What the table and the order of play call


def is_given(argument):
    return not m.same_object(argument, ...)


def is_list(value):
    return is_kind(value, _ROW)


def two_seats(chosen):
    require(is_list(chosen))
    giver, taker = chosen
    return m.only_int(giver), m.only_int(taker)
