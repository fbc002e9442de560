"""Every row of the allow-list, on edge values: Python's answer exactly, or a failed guard."""

import collections
import copy
import functools
import itertools
import math
import random
import warnings
from typing import NamedTuple

import numpy as np
import pytest

from oldmaid_sim.engines import compiler
from oldmaid_sim.engines.compiler import machine
from oldmaid_sim.engines.compiler import values as v
from oldmaid_sim.engines.compiler.allowed import ALLOWED
from oldmaid_sim.engines.compiler.emitter import _MOST_LOOPS, CELL_OF, NOTHING, WORD, Facts
from oldmaid_sim.engines.compiler.translator import Translator

pytestmark = pytest.mark.slow

ORDINARY = {
    v.NONE: [None], v.BOOL: [False, True], v.INT: [0, 1, 2, 3], v.FLOAT: [0.5, 2.0, 3.0],
    v.TEXT: ["a", "ab"], v.TUPLE: [(1, 2), (1, 0), (2, 0, 1)], v.LIST: [[1, 2], [1, 0], [2, 0, 1]],
    v.DICT: [{1: 2, 0: 3}, collections.Counter([2, 1, 1])], v.SET: [{1, 2}, {0, 1}],
    v.ARRAY: [np.array([1, 2]), np.array([2, 0, 1]), np.array([0.5, 2.0]), np.eye(3, dtype=int)],
    v.RANGE: [(0, 3, 1), (2, 0, -1)], v.SLICE: [(1, None, None), (None, None, -1)],
}  # fmt: skip
SMALL = [0, 1, -1, 2, 3, -2, -3, 7]
LARGE = [62, 63, 64, 2**31, 2**32, 2**52 - 1, 2**53, 2**53 + 1, 2**61 - 1, 2**61, 2**62, 2**63 - 1]
INTS = [*SMALL, *SMALL, *LARGE, *(-each for each in LARGE[6:]), -(2**63)]
FLOATS = [0.0, 0.1, 0.3, 0.5, 1.0, 1.5, 2.5, 7.0, 1e16, 2.0**53, 2.0**63, 1e308, 5e-324, math.inf]
FLOATS += [-each for each in FLOATS]
TEXTS = ["", "a", "b", "ab", "ba", "aab", "é♠"]

# How an operand that is not plain data is written. Each # is data of the kind beside it.
WRITTEN = {
    v.RANGE: [("range(#[0], #[1], #[2])", v.TUPLE)],
    v.SLICE: [("sliced(#[0], #[1], #[2])", v.TUPLE)],
    v.ITERATOR: [("(item for item in #)", v.LIST)],
    v.CLOSURE: [("lambda item: item % 2", 0)],
    v.OBJECT: [("int", 0), ("float", 0), ("bool", 0)],
}
LAZY = v.ITERATOR | v.RANGE
USUAL = v.INT, v.LIST, v.RANGE  # With fixed kinds, a row takes two of each, and these first.
NUMPY_TYPES = ["dtype=int", "dtype=np.float64", "dtype=np.bool_"]
SORTS = ["reverse=@", "key=abs", "key=lambda item: item % 2, reverse=@"]
# Each @ is one more operand. An operation that is not here is called with no keywords.
KEYWORDS = {
    sum: ["", "start=@"], enumerate: ["", "start=@"], zip: ["", "strict=@"],
    sorted: ["", *SORTS], "sort": ["", *SORTS],
    min: ["", "key=abs", "default=@"], max: ["", "key=lambda item: item % 2, default=@", "key=abs"],
    np.array: ["", *NUMPY_TYPES], np.zeros: ["", *NUMPY_TYPES], np.full: ["", "dtype=int"],
    np.argsort: ["kind='stable'"], np.bincount: ["", "minlength=@"],
}  # fmt: skip


class Call(NamedTuple):
    """One way to call a row."""

    operation: object
    row: tuple[int, ...]
    arguments: str  # as source, which reads the operands from `given`
    kinds: tuple[int, ...]  # what each operand may be


@functools.cache
def each_kind(kinds):
    return [1 << n for n in range(kinds.bit_length()) if kinds >> n & 1]


def calls_of(operation, row, data, mixed):
    """A row's calls: with kinds that are settled only as it runs, or else with each fixed kind."""
    choices = []
    for kinds in row:
        plain = [kinds & data] if mixed else each_kind(kinds & data)
        choices.append([("#", each, each) for each in plain if each])
        if not (mixed and choices[-1]):
            choices[-1] += [
                (*way, kind) for kind in WRITTEN if kind & kinds for way in WRITTEN[kind]
            ]
    if all(not kinds & ~v.NUMBER for kinds in row):
        chosen = list(itertools.product(*choices))
    else:
        turns = range(min(max(map(len, choices)), 2) if all(choices) else 0)
        choices = [sorted(each, key=lambda way: way[2] not in USUAL) for each in choices]
        chosen = [[each[turn % len(each)] for each in choices] for turn in turns]
    keywords = KEYWORDS.get(operation, [""])
    keywords = [each for each in keywords if not (row == (v.SET,) and "key" in each)]
    for turn in range(max(len(chosen), len(keywords)) if chosen else 0):
        sources, kinds = [], []
        for source, held, kind in chosen[turn % len(chosen)]:
            sources.append(source.replace("#", f"narrowed(given[{len(kinds)}], {held})"))
            kinds.append(kind if kind & (v.DATA | v.RANGE | v.SLICE) else held or v.NONE)
        named = keywords[turn % len(keywords)]
        sources.append(named.replace("@", f"narrowed(given[{len(kinds)}], {v.SCALAR & data})"))
        kinds += [v.SCALAR & data] * ("@" in named)
        yield Call(operation, row, ", ".join(filter(None, sources)), tuple(kinds))


class Edges:
    """Draws awkward values. They hold nothing of numpy's unless arrays are among the kinds."""

    def __init__(self, data):
        self.data, self.random = data, random.Random(data)
        self.pools = {
            kind: [self.value(kind) for _ in range(400)]
            for kind in each_kind(data | v.RANGE | v.SLICE)
        }

    def draw(self, kinds):
        return self.random.choice(self.pools[self.random.choice(each_kind(kinds))])

    def value(self, kinds, depth=0, ints=INTS):
        choice = self.random.choice
        kind = choice(each_kind(kinds))
        if kind & v.SCALAR:
            pools = {v.NONE: [None], v.BOOL: [False, True], v.INT: ints, v.FLOAT: FLOATS}
            value = choice(pools.get(kind, TEXTS))
            is_numpys = self.data & v.ARRAY and kind & v.NUMBER and choice([False, True])
            return np.array(value)[()] if is_numpys else value
        ints = choice([INTS, SMALL, SMALL, [0, 1, 2]])
        if kind & (v.RANGE | v.SLICE):
            parts = choice([v.INT, v.INT | v.NONE, v.INT | v.NONE, v.SCALAR & self.data])
            if kind == v.RANGE and self.data & v.ARRAY:
                ints = SMALL  # Python would look for one of numpy's numbers item by item.
            return tuple(self.value(v.INT if kind == v.RANGE else parts, 0, ints) for _ in "abc")
        size = choice([0, 1, 2, 2, 2, 3, 3, 5, 9][: 6 if depth else None])
        if kind == v.ARRAY:
            of, shape = choice(each_kind(v.NUMBER)), (size or 1, *choice([(), (), (), (2,)]))
            return np.reshape([self.value(of, 0, ints) for _ in range(math.prod(shape))], shape)
        inner = v.SCALAR if depth else v.SCALAR | v.TUPLE if kind & (v.SET | v.DICT) else v.DATA
        mixes = [v.INT, v.INT, v.BOOL, v.FLOAT, v.INT | v.FLOAT, v.NUMBER, v.TUPLE, v.LIST, inner]
        of = choice(mixes) & inner & self.data & ~(v.DICT | v.SET) or v.INT
        items = [self.value(of, depth + 1, ints) for _ in range(size)]
        if kind == v.DICT:
            mapping = {key: self.value(of, 1, ints) for key in items}
            return choice([mapping, mapping, collections.Counter(items)])
        return {v.TUPLE: tuple, v.LIST: list, v.SET: choice([set, set, frozenset])}[kind](items)


class Changeable(v.Packer):
    """Lays data out as if the method had made it."""

    def pack(self, value):
        is_counter = isinstance(value, collections.Counter)
        packed = super().pack(dict(value) if is_counter else value)
        if isinstance(value, list | dict | set | np.ndarray):
            self.cells[packed.bits - self.first + v.ROOM] = len(value)
        if isinstance(value, dict):
            values = self.cells[packed.bits - self.first + v.VALUES] - self.first
            self.cells[values + v.ROOM], self.cells[values + v.VALUES] = len(value), is_counter
        return packed


def described(value):
    """A value's kind and its exact contents. numpy's numbers count as Python's."""
    if isinstance(value, np.generic):
        assert value.dtype in (np.int64, np.float64, np.bool_)
        value = value.item()
    if isinstance(value, dict):
        return v.DICT, [*map(described, value)], [*map(described, value.values())]
    if isinstance(value, set | frozenset):
        return v.SET, sorted(map(described, value), key=repr)
    if kind := {tuple: v.TUPLE, list: v.LIST, np.ndarray: v.ARRAY}.get(type(value)):
        return kind, [*map(described, value)]
    return repr(value)


def read(cells, texts, kind, bits):
    """What `described` would say of a value in the cells."""
    if kind == v.TEXT:
        return repr(next(text for text in texts if texts[text] == bits))
    if kind & v.SCALAR:
        as_float = float(np.int64(bits).view(np.float64))
        as_bool = {0: False, 1: True}.get(bits)
        return repr({v.NONE: None, v.BOOL: as_bool, v.INT: bits, v.FLOAT: as_float}[kind])
    length, start, _, values = cells[bits : bits + 4].tolist()
    pairs = cells[start : start + 2 * length].reshape(-1, 2).tolist()
    items = [read(cells, texts, *pair) for pair in pairs]
    if kind == v.DICT:
        return kind, items, read(cells, texts, v.LIST, values)[1]
    return kind, sorted(items, key=repr) if kind == v.SET else items


@machine.inline
def keep(e, answer):
    answer = e.boxed(answer)
    for slot, word in enumerate([e.tag(answer), answer.bits]):
        e.store(word, WORD(CELL_OF["data"] + 2 + slot), 0, "answer")
    return NOTHING


@machine.inline
def tagged(e, answer):
    return v.fixed(v.TUPLE, answer, machine.is_kind.emit(e, answer, v.Value(v.INT, WORD(LAZY))))


def settled(answer):
    answer, is_lazy = tagged(answer)
    return list(answer) if is_lazy else answer


class Compiled:
    """One kernel for many functions of `given`, each of which is one line of source."""

    def __init__(self, sources, names, data):
        self.names, self.sources, self.refused = names | {"np": np}, sources, set()
        lines = ["def run(which, given):"]
        lines += [f" if which == {n}: return keep(settled({s}))" for n, s in enumerate(sources)]
        scope = self.names | {
            "__name__": __name__,
            "keep": keep,
            "settled": settled,
            "narrowed": machine.inline(lambda e, x, of: e.narrowed(x, machine.constant_of(of))),
            "sliced": machine.inline(lambda e, *parts: v.fixed(v.SLICE, *parts)),
        }
        exec("\n".join(lines), scope)
        inputs, write = compiler.Inputs(), Translator.written

        def written(translator, function, *arguments):
            """One line that is refused must not stop the others."""
            result = write(translator, function, *arguments)
            if function is scope["run"]:
                at = {
                    n: line for (c, line), n in translator.lines.items() if c is function.__code__
                }
                self.refused = {at[n] - 2 for n, _ in result.problems if n in at}
                result.problems = []
            return result

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Translator, "written", written)
            patch.setattr(compiler, "Facts", lambda: Facts(data, bool(data & v.ARRAY)))
            example = tuple(ORDINARY[kind][0] for kind in each_kind(data))
            self.kernel = compiler.build(scope["run"], [inputs.add(0), inputs.add(example)], 4)
        self.cells = np.zeros(CELL_OF["data"] + 100_000, np.int64)

    def compiled(self, which, given, changeable):
        """The answer and what became of the operands, or None if a guard failed."""
        packer, cells, data = self.kernel.constants.continued(), self.cells, CELL_OF["data"]
        packer.__class__ = Changeable if changeable else v.Packer
        address = packer.pack(given).bits
        cells[data : data + 4 + len(packer.cells)] = [which, address, 0, 0, *packer.cells]
        cells[CELL_OF["_made"]], cells[CELL_OF["_loops"]] = 0, _MOST_LOOPS - 5000
        if which in self.refused or self.kernel.function(cells.ctypes.data):
            return None
        answer = cells[data + 2 : data + 4].tolist()
        return [read(cells, packer.texts, *each) for each in (answer, (v.TUPLE, address))]

    def plain(self, which, given):
        given = tuple(map(copy.deepcopy, given))
        scope = self.names | {"given": given, "narrowed": lambda x, _: x, "sliced": slice}
        try:
            answer = eval(parsed(self.sources[which]), scope)
            is_data = answer is None or isinstance(answer, DATA_TYPES)
            answer = answer if is_data else list(itertools.islice(answer, 10_000))
        except Exception as error:
            return error
        return [described(answer), described(given)]


DATA_TYPES = int, float, str, tuple, list, dict, set, frozenset, np.generic, np.ndarray
parsed = functools.cache(lambda source: compile(source, "plain", "eval"))


def is_numpys(operation, row):
    module = getattr(operation, "__module__", None) or type(operation).__module__
    return module.startswith("numpy") or v.ARRAY in row


def source_of(call, number):
    if isinstance(call.operation, str):
        owner, _, rest = call.arguments.partition("), ")
        return f"{owner}{rest and ')'}.{call.operation}({rest})"
    source = f"operation{number}({call.arguments})"
    return f"len({source})" if call.operation is np.empty else source  # Its items are arbitrary.


ROWS = [
    (operation, row.kinds)
    for operation, rows in ALLOWED.items()
    for row in rows
    if not (row.kinds and row.kinds[0] in (v.CELLS, v.BUFFER))  # Every compiled game uses these.
]
PYTHONS = [row for row in ROWS if not is_numpys(*row)]
NUMPYS = [row for row in ROWS if is_numpys(*row)]
# The rows, the kinds of data, and whether an operand's kind is settled only as the code runs.
WALKS = {
    "fixed kinds": (PYTHONS, v.DATA ^ v.ARRAY, False),
    "mixed kinds and numpy's numbers": (PYTHONS, v.DATA, True),
    "numpy": (NUMPYS, v.DATA, True),
}
CASES = 45


@pytest.mark.parametrize("walk", WALKS)
def test_each_row_gives_pythons_answer_or_fails_a_guard(walk):
    rows, data, mixed = WALKS[walk]
    calls = [call for row in rows for call in calls_of(*row, data, mixed)]
    names = {f"operation{n}": call.operation for n, call in enumerate(calls)}
    code = Compiled([source_of(call, n) for n, call in enumerate(calls)], names, data)
    edges, wrong, answered = Edges(data), {}, set()
    warnings.simplefilter("ignore", RuntimeWarning)  # numpy's, for an infinite answer
    for which, call in enumerate(calls):
        for case in range(CASES * (1 + 2 * mixed)):
            is_ordinary = case < CASES // 3 * (1 + mixed)
            kinds = [edges.random.choice(each_kind(each)) for each in call.kinds]
            draw = (lambda kind: edges.random.choice(ORDINARY[kind])) if is_ordinary else edges.draw
            given = tuple(map(draw, kinds))
            if case % 2 and sorted(kinds) == [v.INT, v.FLOAT]:  # a float that is all but equal
                whole = given[kinds.index(v.INT)]
                given = tuple(whole if kind == v.INT else float(whole) for kind in kinds)
            has_counter = any(isinstance(each, collections.Counter) for each in given)
            if answer := code.compiled(which, given, has_counter or case % 4):
                answered |= {call[:2]} if is_ordinary else set()
                if not alike(answer, plain := code.plain(which, given), call):
                    wrong.setdefault(call[:2], f"{call} {given}: {answer}, not {plain!r}")
    assert not wrong, "\n".join(wrong.values())
    if rows is NUMPYS or not mixed:  # Where numpy is about, Python's rows give up more often.
        never = [str(row) for row in rows if row not in answered]
        assert not never, "\n".join(never)


def alike(compiled, plain, call):
    if is_numpys(call.operation, call.row):  # numpy's choice of 0.0 or -0.0 varies by processor.
        return repr(compiled).replace("'-0.0'", "'0.0'") == repr(plain).replace("'-0.0'", "'0.0'")
    return compiled == plain


def write_through_slices(numbers, first, second, target):
    array = np.array(numbers)
    one = array[::first][1:]
    other = array[::second]
    [array, one, other][target][1] = 99
    return array, one, other


def test_a_slice_of_an_array_shares_its_items():
    source = "write(list(given[0]), int(given[1]), int(given[2]), int(given[3]))"
    code = Compiled([source], {"write": write_through_slices}, v.DATA)
    for steps in itertools.product([1, -1, 2], [1, -1, 2], range(3)):
        given = [3, 1, 4, 1, 5], *steps
        answer = code.compiled(0, given, True)
        assert answer == code.plain(0, given) or (answer is None and steps[:2] != (1, 1))
