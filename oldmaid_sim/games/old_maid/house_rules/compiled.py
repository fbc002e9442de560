"""The numba engine for house rules: the plain engine's own source, compiled with the rules'."""

import itertools
import linecache
import os
import re
import threading
import warnings
from collections.abc import Hashable, Sequence
from types import CodeType, FunctionType
from typing import Any

import numba
import numpy as np
from numba import types

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.backends.numpy import open_streams
from oldmaid_sim.core.family import CannotCompile
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import Halt, Outcomes, blank_outcomes
from oldmaid_sim.games.old_maid.house_rules import memory, plain
from oldmaid_sim.games.old_maid.house_rules.copying import OUR_OPTIONS, USERS_OPTIONS, Copier
from oldmaid_sim.games.old_maid.house_rules.memory import Field
from oldmaid_sim.games.old_maid.house_rules.opening import settings, unseen_groups
from oldmaid_sim.games.old_maid.house_rules.play import Function, caller, make_play
from oldmaid_sim.games.old_maid.house_rules.rule import HouseRule
from oldmaid_sim.games.old_maid.house_rules.source import cache_key, members
from oldmaid_sim.games.old_maid.house_rules.table import LISTS, NUMBERS, Table
from oldmaid_sim.games.old_maid.house_rules.trial import Trial, difference_in, first_difference
from oldmaid_sim.games.old_maid.log import Log, blank_log
from oldmaid_sim.games.old_maid.rules import OldMaid, rules_of

_SIZES = dict.fromkeys(NUMBERS, 1) | LISTS
_CELL_OF = dict(zip(_SIZES, itertools.accumulate(_SIZES.values(), initial=0), strict=False))
_ARGUMENTS = {"discard": 1, "choose_card": 2, "after_draw": 3}  # seats and cards, after the table

_OURS = Copier(OUR_OPTIONS)
_kernels: dict[Hashable, Any] = {}  # by their code; the reason, for those that can't be used
_compiling = threading.Lock()
_serial = itertools.count()


def _table_type() -> Any:
    fields = {name: Field(_CELL_OF[name], types.int64, settable=True) for name in NUMBERS}
    fields |= {name: Field(_CELL_OF[name], memory.LIST) for name in LISTS}
    for name, member in vars(Table).items():
        if isinstance(member, property):
            kind = types.boolean if name == "opening" else types.int64
            fields[name] = Field(_CELL_OF[f"_{name}"], kind)
    table = memory.object_type("Table", fields)
    for name, member in vars(Table).items():
        if isinstance(member, FunctionType) and not name.startswith("__"):
            memory.add_method(table, name, _OURS.copy(member), **OUR_OPTIONS)
    return table


_TABLE = _table_type()
_as_table = memory.viewer(_TABLE)
_as_rules = memory.viewer(types.voidptr)


def play(
    game: OldMaid,
    key: RunKey,
    numbers: range,
    halt: Halt,
    log: Log | None,
    max_draws: int,
    run: str,
) -> Outcomes:
    table = np.zeros(sum(_SIZES.values()), np.int64)
    for name, value in settings(game, max_draws).items():
        table[_CELL_OF[name] :][: np.size(value)] = value
    code, values = _code_and_values(rules_of(game), run)
    with _compiling:
        if code not in _kernels:
            _kernels[code] = _compile(rules_of(game))
    if isinstance(kernel := _kernels[code], str):
        raise CannotCompile(kernel)
    outcomes = blank_outcomes(game, len(numbers))
    start, step = open_streams(key, numbers)
    unseen = unseen_groups(game, start, step, halt)
    log = blank_log(0, 0) if log is None else log
    try:
        kernel(table, values, start, step, unseen, halt.flag, *outcomes.values(), log)
    except Exception:
        index = numbers[int(table[_CELL_OF["_row"]])]
    else:
        halt.check()
        return outcomes
    plain.play(game, key, range(index, index + 1), halt)  # raises the error, in full
    reason = _kernels[code] = difference_in(game, index)
    # Going on in plain Python would keep the games that this kernel has already played.
    raise ValueError(f"{reason}; mend that, or use engine='reference'")


def check_same(game: OldMaid, trial: Trial, run: str) -> None:
    """Raises CannotCompile unless the kernel plays a trial's games as plain Python did.

    A kernel that has played one game differently is never used again.
    """
    code, numbers = _code_and_values(rules_of(game), run)[0], range(len(trial.games))
    try:
        outcomes = play(game, trial.key, numbers, Halt(), None, trial.max_draws, run)
        if (index := first_difference(trial, outcomes)) is not None:
            _kernels[code] = difference_in(game, index)
    except ValueError:
        if not isinstance(_kernels.get(code), str):
            raise
    if isinstance(reason := _kernels[code], str):
        raise CannotCompile(reason)


def is_ready(game: OldMaid, run: str) -> bool:
    return not isinstance(_kernels.get(_code_and_values(rules_of(game), run)[0], ""), str)


def _code_and_values(rules: Sequence[HouseRule], run: str) -> tuple[Hashable, Array]:
    """All that a kernel is compiled from, as a key; and the values that it reads as it runs."""
    code, passed = [], []
    for rule in rules:
        methods, values = members(rule)
        kinds = {name: memory.kind_of(value) for name, value in values.items()}
        fixed = {name: str(kind) if kind else [values[name]] for name, kind in kinds.items()}
        code.append((rule._name, rule._methods, methods, fixed))
        passed += [values[name] for name, kind in kinds.items() if kind]
    return cache_key(code, run), memory.packed(passed)


def _compile(rules: Sequence[HouseRule], *, lists_as_tuples: bool = False) -> Any:
    """The kernel, or in words why there is none."""
    theirs = Copier(USERS_OPTIONS, lists_as_tuples=lists_as_tuples)
    cells = itertools.count(0, 2)
    running = rules[0]._name
    kinds: list[Any] = []

    def bind(index: int, name: str, method: Any) -> Function:
        nonlocal running
        running = f"{rules[index]._name}.{name}"
        compiled = theirs.compiled(method)
        arguments = [types.int64] * _ARGUMENTS.get(name, 0) + [types.boolean] * (
            name == "after_draw"
        )
        compiled.compile((kinds[index], _TABLE, *arguments))  # now, to know which one fails
        return caller(index, name, compiled, memory.viewer(kinds[index]))

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", numba.NumbaWarning)
            for rule in rules:
                running = rule._name
                kinds.append(_rule_type(rule, theirs, cells))
            play_games: Any = make_play(rules, bind)
            running = " or ".join(rule._name for rule in rules)
            return _kernel(_OURS.compiled(play_games))
    except Exception as error:
        if theirs.has_lists:  # numba needs a tuple in a few places, as in f(*SEATS)
            return _compile(rules, lists_as_tuples=True)
        where = _where(error, theirs.originals)
        return f"numba can't compile {running}{where}{_rewrites(theirs.originals)}"


def _rule_type(rule: HouseRule, theirs: Copier, cells: "itertools.count[int]") -> Any:
    methods, values = members(rule)
    kinds = {name: memory.kind_of(value) for name, value in values.items()}
    fields = {name: Field(next(cells), kind) for name, kind in kinds.items() if kind}
    rule_type = memory.object_type(f"Rule{next(_serial)}", fields)
    for name in values.keys() - fields.keys():
        memory.add_constant(rule_type, name, theirs.frozen(values[name], []))
    for name, method in methods.items():
        if isinstance(method, staticmethod):
            method = _without_self(method.__func__)
        memory.add_method(rule_type, name, theirs.copy(method), **USERS_OPTIONS)
    return rule_type


def _without_self(function: Function) -> Any:
    return lambda self, *arguments: function(*arguments)


def _kernel(play_games: Any) -> Any:
    def kernel(
        table: Array, values: Array, start: Array, step: Array, unseen: Array, halt: Array,
        seats: Array, lengths: Array, first_out: Array, log: Log,
    ) -> None:  # fmt: skip
        play_games(
            _as_table(table),
            _as_rules(values),
            start,
            step,
            unseen,
            halt,
            seats,
            lengths,
            first_out,
            log,
        )

    kinds = "int64", "int64", "uint32", "uint32", "int16", "uint8", "uint8", "uint32", "uint8"
    arrays = [types.Array(getattr(types, kind), 1 + (kind == "int16"), "C") for kind in kinds]
    signature = *arrays, numba.typeof(blank_log(0, 0))
    return numba.njit(signature, nogil=True, no_cfunc_wrapper=True)(kernel)


def _rewrites(functions: list[FunctionType]) -> str:
    """How to write two common things that numba doesn't take. Its own errors don't say."""
    advice = []
    for code in (function.__code__ for function in functions):
        if any(
            isinstance(each, CodeType) and each.co_name == "<genexpr>" for each in code.co_consts
        ):
            advice.append("for a generator, write a list, as in sum([f(x) for x in xs])")
        if any(isinstance(each, tuple) and "key" in each for each in code.co_consts):
            for best in sorted({"max", "min"}.intersection(code.co_names)):
                rewrite = f"xs[np.arg{best}(np.array([f(x) for x in xs]))]"
                advice.append(f"for {best}(xs, key=f), write {rewrite}")
    return f" ({'; '.join(dict.fromkeys(advice))})" if advice else ""


def _where(error: Exception, functions: list[FunctionType]) -> str:
    """The first line of the user's that numba's error names."""
    files = {os.path.basename(each.__code__.co_filename): each.__code__ for each in functions}
    place = getattr(error, "loc", None)
    text = f"{error} {place.strformat() if hasattr(place, 'strformat') and place else ''}"
    named = re.findall(r'File "([^"]+)", line (\d+)|(?:at|in) (\S+) \((\d+)\)', text)
    lines = [(os.path.basename(a or c), int(b or d)) for a, b, c, d in named]
    lines += [(name, code.co_firstlineno) for name, code in reversed(files.items())]
    for name, line in lines:
        if name in files:
            source = linecache.getline(files[name].co_filename, line).strip()[:80]
            return f", at line {line} of {name}" + (f" (`{source}`)" if source else "")
    return ""
