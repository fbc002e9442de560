"""Compiles a program's order of play, its table and its scripts into one kernel, and runs it."""

import gc
import itertools
import linecache
import os
import re
import threading
import warnings
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba import types

from oldmaid_sim._util.arrays import Array
from oldmaid_sim._util.limits import MAX_PLAYERS
from oldmaid_sim.backends.scripted import numba_types
from oldmaid_sim.backends.scripted.fingerprint import (
    cache_key,
    is_script_class,
    is_user_code,
    members,
    methods_of,
    names_in,
    outside_values,
    resolved,
)
from oldmaid_sim.backends.scripted.numba_types import Field, Pointer
from oldmaid_sim.backends.scripted.program import Program
from oldmaid_sim.backends.scripted.script import Script, base_of, declaration_of
from oldmaid_sim.backends.scripted.table import (
    CHANGING_NUMBERS,
    FIXED_NUMBERS,
    LISTS,
    MAX_NAMES,
    STOCK,
    CompiledTable,
    Function,
    Table,
    caller,
    find_group,
    text_key,
)
from oldmaid_sim.backends.scripted.trial import Trial
from oldmaid_sim.core.family import CannotCompile
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import Halt, Outcomes

_INLINED = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
OUR_OPTIONS: dict[str, Any] = {**_INLINED, "error_model": "numpy"}
USERS_OPTIONS = {**_INLINED, "boundscheck": True, "pipeline_class": numba_types.CheckingCompiler}
_KERNEL_OPTIONS = {"nogil": True, "no_cfunc_wrapper": True, "error_model": "numpy"}

_SIZES = dict.fromkeys(FIXED_NUMBERS + CHANGING_NUMBERS, 1) | LISTS
_CELL_OF = dict(zip(_SIZES, itertools.accumulate(_SIZES.values(), initial=0), strict=False))


@dataclass
class _Kernel:
    """A compiled program, and what it has turned out to need from the table."""

    function: Any
    copy_room: int = 4096  # the cells for the copies that `table.hand` makes in one call
    names: frozenset[str] = frozenset()  # those that it has passed to `table.group_named`


_kernels: dict[Hashable, _Kernel | str] = {}  # by their code; text says why one can't be used
_compiling = threading.Lock()
_serial = itertools.count()


def play(
    program: Program, key: RunKey, numbers: range, halt: Halt, log: Any, cap: int, run: str
) -> Outcomes:
    code, values = code_and_values(program.scripts, run)
    outcomes, arguments = program.arguments(key, numbers, halt, log)
    with _compiling:
        if code not in _kernels:
            _kernels[code] = _compile(program, arguments)
    if isinstance(kernel := _kernels[code], str):
        raise CannotCompile(kernel)
    while True:
        room, names = kernel.copy_room, kernel.names
        cells = _table_cells(program, cap, room, names)
        try:
            kernel.function(Pointer(_TABLE, cells), Pointer(_SCRIPTS, values), *arguments)
        except Exception:
            index = numbers[int(cells[_CELL_OF["_row"]])]
        else:
            halt.check()
            return outcomes
        if cells[_CELL_OF["_copied"]] > room:
            kernel.copy_room = 4 * room
            continue
        table = _NameCollectingTable()
        program.set_table(table)
        program.play(table, key, range(index, index + 1), halt)  # raises a script's error in full
        if table.names <= names:
            reason = _kernels[code] = _difference_in(program, index)
            # Carrying on in plain Python would keep the games that this kernel has already played.
            raise ValueError(f"{reason}; mend that, or use engine='reference'")
        kernel.names |= table.names


def check_trial(program: Program, trial: Trial, run: str) -> None:
    """Raise CannotCompile unless the kernel plays a trial's games as plain Python did.

    A kernel that has played one game differently is never used again.
    """
    code, numbers = code_and_values(program.scripts, run)[0], range(len(trial.games))
    try:
        outcomes = play(program, trial.key, numbers, Halt(), None, trial.cap, run)
        if (index := trial.first_difference(outcomes)) is not None:
            _kernels[code] = _difference_in(program, index)
    except ValueError:
        if not isinstance(_kernels.get(code), str):
            raise
    if isinstance(reason := _kernels[code], str):
        raise CannotCompile(reason)


def is_compiled(program: Program, run: str) -> bool:
    return isinstance(_kernels.get(code_and_values(program.scripts, run)[0]), _Kernel)


def code_and_values(scripts: Sequence[Script], run: str) -> tuple[Hashable, Array]:
    """A key for all that a kernel is compiled from, and the values that it reads as it runs."""
    code, passed = [], []
    for script in scripts:
        declared, (methods, values) = declaration_of(script), members(script)
        kinds = {name: numba_types.kind_of(value) for name, value in values.items()}
        fixed = {name: str(kind) if kind else [values[name]] for name, kind in kinds.items()}
        code.append((base_of(script).noun, declared.name, declared.methods, methods, fixed))
        passed += [values[name] for name, kind in kinds.items() if kind]
    return cache_key(code, run), numba_types.packed(passed)


class _NameCollectingTable(Table):
    """Only Python can read a card's name, so a kernel learns each name from a plain game."""

    names: frozenset[str] = frozenset()

    def group_named(self, name: str) -> int:
        self.names |= {str(name)}
        return super().group_named(name)


def _table_cells(program: Program, cap: int, room: int, names: frozenset[str]) -> Array:
    groups = {name: find_group(program.deck, program.match, name) for name in names}
    known = [name for name, group in groups.items() if group is not None][:MAX_NAMES]
    settings: dict[str, Any] = program.settings(cap) | {
        "_copy_room": room,
        "_names": len(known),
        "_name_keys": list(map(text_key, known)),
        "_named_groups": [groups[name] for name in known],
    }
    cells = np.zeros(sum(_SIZES.values()) + room, np.int64)
    for name, value in settings.items():
        cells[_CELL_OF[name] :][: np.size(value)] = value
    return cells


def _difference_in(program: Program, index: int) -> str:
    return (
        f"{program.name_methods(index)}: the compiled {base_of(program.scripts[0]).noun} played "
        "differently from plain Python (common causes are that compiled whole numbers overflow "
        "past 2**63, and that 2**-n is 0 where 2.0**-n is right)"
    )


class Copier:
    """Makes compiled copies of plain functions, with their helpers and their current globals.

    numba freezes the globals that it sees, so each compilation needs copies of its own.
    """

    def __init__(self, options: dict[str, Any], *, lists_as_tuples: bool = False) -> None:
        self.options, self.lists_as_tuples = options, lists_as_tuples
        self.originals: list[FunctionType] = []
        self.has_lists = False
        self.kinds: list[Any] = []  # of the fields and the global lists
        self._compiled: dict[FunctionType, Any] = {}

    def compiled(self, function: FunctionType) -> Any:
        if function not in self._compiled:
            self._compiled[function] = None
            try:
                self._compiled[function] = numba.njit(self.copy(function), **self.options)
            except BaseException:
                del self._compiled[function]
                raise
        if self._compiled[function] is None:  # compiled, it could overflow the stack and crash
            raise RecursionError(f"{function.__name__} calls itself")
        return self._compiled[function]

    def copy(self, function: FunctionType) -> FunctionType:
        """A copy that is still plain Python, although everything that it calls is compiled."""
        self.originals.append(function)
        (used, closed), attributes = outside_values(function), names_in(function.__code__)[1]
        scope = {name: self.frozen(value, attributes) for name, value in used.items()}
        scope |= {"__name__": __name__, "__builtins__": __builtins__}
        cells = tuple(CellType(self.frozen(value, attributes)) for value in closed)
        copy = FunctionType(
            function.__code__, scope, function.__name__, function.__defaults__, cells
        )
        copy.__kwdefaults__ = function.__kwdefaults__
        return copy

    def frozen(self, value: Any, attributes: list[str]) -> Any:
        value = resolved(value)
        if isinstance(value, FunctionType) and is_user_code(value):
            return numba_types.PRIMITIVES.get(value) or self.compiled(value)
        if is_script_class(value) or (isinstance(value, ModuleType) and _is_numpys(value.__name__)):
            return self._as_module(value.__name__, methods_of(value, attributes), attributes)
        if isinstance(value, ModuleType) and is_user_code(value):
            return self._as_module(value.__name__, vars(value), attributes)
        if isinstance(value, np.ufunc) or (
            callable(value) and _is_numpys(getattr(value, "__module__", None) or "")
        ):
            return numba_types.taking_sequences(value)
        if isinstance(value, list):  # numba takes no global list
            if not self.lists_as_tuples and (kind := numba_types.sequence_type(value)):
                self.has_lists = True
                self.kinds.append(kind)
                return numba_types.Constant(kind, value)
            return tuple(self.frozen(item, attributes) for item in value)
        return value

    def check_type_tests(self) -> None:
        """Compiled, the 1 in (1, 0.5) is a float, and code must not be able to tell."""
        names = {name for each in self.originals for name in names_in(each.__code__)[0]}
        items = [getattr(kind, "dtype", None) for kind in self.kinds]
        if types.float64 in items and names & {"isinstance", "type"}:
            raise TypeError("the type of an item would not be the same as in Python")

    def _as_module(self, title: str, members: dict[str, Any], attributes: list[str]) -> ModuleType:
        module = ModuleType(title)
        for name in members.keys() & attributes:
            setattr(module, name, self.frozen(members[name], [a for a in attributes if a != name]))
        return module


def _is_numpys(module: str) -> bool:
    return module.partition(".")[0] == "numpy"


def _table_type() -> Any:
    fields = {
        name: Field(_CELL_OF[name], types.int64, fixed=True, below=2**62) for name in FIXED_NUMBERS
    }
    fields["_players"] = fields["_players"]._replace(below=MAX_PLAYERS + 1)
    fields |= {name: Field(_CELL_OF[name], types.int64, settable=True) for name in CHANGING_NUMBERS}
    fields |= {name: Field(_CELL_OF[name], numba_types.LIST) for name in LISTS}
    for name in ("players", "length", "last_turn"):
        fields[name] = fields[f"_{name}"]._replace(settable=False)
    fields["opening"] = Field(_CELL_OF["_opening"], types.boolean)
    table = numba_types.object_type("Table", fields)
    numba_types.add_constant(table, "stock", STOCK)
    for name, member in {**vars(Table), **vars(CompiledTable)}.items():
        if isinstance(member, FunctionType) and not name.startswith("__"):
            numba_types.add_method(table, name, _OURS.copy(member), **OUR_OPTIONS)
    return table


_OURS = Copier(OUR_OPTIONS)
_TABLE = _table_type()
_SCRIPTS = numba_types.object_type("Scripts", {})  # Each script sees its own fields in it.


def _compile(
    program: Program, arguments: tuple[Any, ...], *, lists_as_tuples: bool = False
) -> _Kernel | str:
    """Return the kernel, or the reason that there is none."""
    theirs = Copier(USERS_OPTIONS, lists_as_tuples=lists_as_tuples)
    scripts, cells = program.scripts, itertools.count(0, 2)
    names = [type(script).__name__ for script in scripts]
    compiling = names[0]
    kinds: list[Any] = []

    def bind(index: int, name: str) -> Function:
        nonlocal compiling
        compiling = f"{names[index]}.{name}"
        hooks = base_of(scripts[index]).hooks
        method = theirs.compiled(getattr(type(scripts[index]), name))
        own = [types.boolean if each is bool else types.int64 for each in hooks[name].arguments]
        method.compile((kinds[index], _TABLE, *own))  # now, so that an error names this method
        return caller(index, list(hooks).index(name), method, numba_types.viewer(kinds[index]))

    try:
        with warnings.catch_warnings(), _without_garbage_collection():
            warnings.simplefilter("ignore", numba.NumbaWarning)
            for script in scripts:
                compiling = type(script).__name__
                kinds.append(script_type(script, theirs, cells))
            order_of_play: Any = program.order_of_play(bind)
            theirs.check_type_tests()
            compiling = " or ".join(names)
            # Arguments of other types, such as a log, get a version of their own when first used.
            kernel = numba.njit(_OURS.copy(order_of_play), **_KERNEL_OPTIONS)
            kernel.compile((_TABLE, _SCRIPTS, *map(numba.typeof, arguments)))
            return _Kernel(kernel)
    except Exception as error:
        if theirs.has_lists:  # numba needs a tuple in a few places, as in f(*SEATS)
            return _compile(program, arguments, lists_as_tuples=True)
        where = _where(error, theirs.originals)
        return f"numba can't compile {compiling}{where}{_rewrites(theirs.originals)}"


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Compiling makes many objects, and searching them for garbage takes a tenth of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def script_type(script: Script, theirs: Copier, cells: "itertools.count[int]") -> Any:
    """Make numba's type for a script, with the methods and values that its code can reach."""
    methods, values = members(script)
    kinds = {name: numba_types.kind_of(value) for name, value in values.items()}
    theirs.kinds += kinds.values()
    fields = {name: Field(next(cells), kind, fixed=True) for name, kind in kinds.items() if kind}
    kind = numba_types.object_type(f"Script{next(_serial)}", fields)
    for name in values.keys() - fields.keys():
        numba_types.add_constant(kind, name, theirs.frozen(values[name], []))
    for name, method in methods.items():
        if isinstance(method, staticmethod):
            method = _without_self(method.__func__)
        numba_types.add_method(kind, name, theirs.copy(method), **USERS_OPTIONS)
    return kind


def _without_self(function: Function) -> Any:
    return lambda self, *arguments: function(*arguments)


def _rewrites(functions: list[FunctionType]) -> str:
    """Advise on two common things that numba can't compile, as its own errors don't."""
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
