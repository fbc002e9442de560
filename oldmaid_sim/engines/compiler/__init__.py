"""Compiles plain Python to machine code that gives exactly what Python gives, or gives up.

numba's own language wraps integers round, truncates and merges types, so this uses only the LLVM
that comes with numba. Every value keeps its Python type. Every operation must be in the table in
`allowed`, and where its answer might differ from Python's, a guard hands the game back to Python.
Errors are never raised here: they fail a guard too, and Python then raises them.
"""

import ctypes
import functools
import importlib.metadata
import linecache
import os
import pickle
import re
import sys
import threading
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import Any

import llvmlite
import numpy as np
from llvmlite import binding, ir

from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.engine import CannotCompile
from oldmaid_sim.engines import KernelFile
from oldmaid_sim.engines.compiler import machine as m
from oldmaid_sim.engines.compiler import values as v
from oldmaid_sim.engines.compiler.bytecode import NEWEST_PYTHON
from oldmaid_sim.engines.compiler.emitter import CELL_OF, NO_LINE, POINTER, WORD, Emitter, Facts
from oldmaid_sim.engines.compiler.translator import Input, Members, Translator
from oldmaid_sim.engines.scripted.fingerprint import CodeKey, key_of, library_of, reachable
from oldmaid_sim.engines.scripted.program import Batch
from oldmaid_sim.engines.scripted.script import Script
from oldmaid_sim.engines.scripted.table import CompiledTable, find_named
from oldmaid_sim.engines.simd import blaming_numba

_LONGEST_NAME = 100


@dataclass
class Kernel:
    """Machine code that takes the address of the cells, and the constants that it needs."""

    machine_code: bytes
    constants: v.Packer
    lines: dict[int, str]  # each of the user's lines in words, by the number that a guard returns
    may_be_kept: bool = True  # on disk
    is_compared: bool = False  # whether this process has seen it play as plain Python does

    def __post_init__(self) -> None:
        self.function = _loaded(self.machine_code)


kernels: dict[Hashable, Kernel | str] = {}  # Text says why there is none.
_compiling = threading.Lock()


def _shape(value: Any) -> v.Packed | None:
    try:
        return v.Packer(0).pack(value)._replace(bits=0)
    except (v.NotData, RecursionError):
        return None


def code_key(scripts: Sequence[Script], run: str) -> CodeKey:
    """A key for all that a kernel takes from some scripts, apart from their data.

    It is the same in every process, unless some of the code can't be seen into: then it is good
    for this `run` alone.
    """
    code = []
    for script in scripts:
        methods, values, shadowed = reachable(script)
        constants = {name: None if _shape(value) else [value] for name, value in values.items()}
        hooks = script._extends.noun, script._declaration.methods
        code.append([type(script).__name__, hooks, methods, shadowed, constants])
    added_to_table = [
        (name, member)
        for kind in CompiledTable.__mro__
        for name, member in vars(kind).items()
        if isinstance(code_of := getattr(member, "fget", member), FunctionType)
        and not library_of(code_of)
    ]
    return key_of([code, added_to_table], run)


class Inputs:
    """The slots of cells from which a kernel reads its arguments, and the values to put there."""

    def __init__(self) -> None:
        self.values: list[Any] = []
        self.shapes: list[Hashable] = []  # what the kernel's code depends on

    def add(self, value: Any) -> Any:
        """What stands for a value while compiling. Anything but data is a constant."""
        if (packed := _shape(value)) is None:
            return value
        self.shapes.append(packed)
        self.values.append(value)
        return Input(CELL_OF["data"] + len(self.values) - 1, packed)

    def add_argument(self, value: Any) -> Any:
        """Like `add`, but the kernel reads and writes an array where it lies."""
        if isinstance(value, tuple):
            return type(value)(*map(self.add_argument, value))
        if not isinstance(value, np.ndarray):
            return self.add(value)
        slot = CELL_OF["data"] + len(self.values)
        self.shapes.append((value.dtype, value.ndim))
        self.values += [value.ctypes.data, len(value), *value.strides]
        return m.Buffer(slot, value.dtype)


class CompiledBatch:
    """Plays a batch's games with a kernel, and in plain Python each one that fails a guard."""

    def __init__(self, batch: Batch, code: CodeKey) -> None:
        self.batch, self.lines_given_up_at, self._inputs = batch, list[str](), Inputs()
        add = self._inputs.add
        rows = add(0), add(0)  # `play` sets these two slots, and `_cells` the next three
        names = {"_names": add(("",)), "_named_groups": add((0,)), "_named_cards": add((0,))}
        table = Members(CompiledTable, names | {"_counter_names": add(batch.program.counter_names)})
        scripts = []
        for script in batch.program.scripts:
            methods, values, _ = reachable(script)
            given = {name: add(value) for name, value in values.items()}
            scripts.append(Members(type(script), given, methods))
        self._arguments = [table, scripts, *rows, *map(self._inputs.add_argument, batch.arguments)]
        self.code, self.key = code, (code, code.layout, *self._inputs.shapes)

    def is_ready(self) -> bool:
        """Whether the kernel is in memory, or can be loaded from the disk."""
        with _compiling:
            self._load()
        return isinstance(kernels.get(self.key), Kernel)

    def _file(self) -> KernelFile | None:
        if self.code.layout is None or os.environ.get("OLDMAID_SIM_NO_CODE_CACHE"):
            return None
        program = type(self.batch.program).__qualname__
        return KernelFile("script", (program, self.key, _toolchain()))

    def _load(self) -> None:
        with suppress(Exception):  # Compiling and saving again repairs any fault in the file.
            if self.key not in kernels and (file := self._file()) and (payload := file.read()):
                kernels[self.key] = Kernel(*pickle.loads(payload))

    def _save(self, kernel: Kernel | str) -> None:
        with suppress(Exception):
            if isinstance(kernel, Kernel) and kernel.may_be_kept and (file := self._file()):
                # A worker is given its key, and may have imported other code.
                here = code_key(self.batch.program.scripts, "")
                if (here, here.layout) == (self.code, self.code.layout):
                    file.write(pickle.dumps((kernel.machine_code, kernel.constants, kernel.lines)))

    @functools.cached_property
    def kernel(self) -> Kernel:
        with _compiling, blaming_numba():
            self._load()
            if self.key not in kernels:
                program = self.batch.program
                play: Any = program.order_of_play(program.bind)
                slots = len(self._inputs.values)
                kernels[self.key] = build(play, self._arguments, slots, program.scripts)
                self._save(kernels[self.key])
        if isinstance(kernel := kernels[self.key], str):
            raise CannotCompile(kernel)
        return kernel

    @functools.cached_property
    def _cells(self) -> Array:
        program, constants, values = self.batch.program, self.kernel.constants, self._inputs.values
        packer = constants.continued()
        slots = [packer.pack(value).bits for value in values]
        names = [name for name in packer.texts if len(name) <= _LONGEST_NAME]
        found = {n: its for n in names if (its := find_named(program.deck, program.match, n))}
        groups, cards = ([its[part] for its in found.values()] for part in (0, 1))
        slots[2:5] = (packer.pack(tuple(each)).bits for each in (found, groups, cards))
        cells = np.zeros(packer.first + len(packer.cells), np.int64)
        cells[CELL_OF["data"] :] = slots + packer.cells
        for name, value in program.settings(self.batch.cap).items():
            cells[CELL_OF[name] :][: np.size(value)] = value
        return cells

    def play(self, rows: range) -> None:
        cells, first = self._cells, rows.start
        while True:
            cells[CELL_OF["data"] :][:2] = first, rows.stop
            if not (line := self.kernel.function(cells.ctypes.data)):
                return self.batch.halt.check()
            row = int(cells[CELL_OF["_row"]])
            self.lines_given_up_at.append(self.kernel.lines.get(line, "a method's answer"))
            self.batch.play(range(row, first := row + 1))

    def compare_once(self, plain: Batch, games: int) -> None:
        """A defence against a fault in the compiler. This batch must have played those games."""
        if self.kernel.is_compared:
            return
        plain.play(range(games))
        for name, column in plain.outcomes.items():
            if not np.array_equal(column[..., :games], self.batch.outcomes[name][..., :games]):
                reason = f"{plain.program.name_methods()} played differently when compiled"
                kernels[self.key] = reason
                raise CannotCompile(reason)
        self.kernel.is_compared = True


def build(
    function: FunctionType, arguments: Sequence[Any], slots: int, scripts: Sequence[Script] = ()
) -> Kernel | str:
    """Compile a call of a function. If some of it is not allowed, say where and why."""
    if sys.version_info[:2] > NEWEST_PYTHON:
        return "this release can't compile your code on so new a Python"
    facts, found = None, Facts()
    while facts != found:
        facts, packer = found, v.Packer(CELL_OF["data"] + slots)
        translator = Translator(facts, packer, _features().get("bmi2", False))
        main = ir.Function(translator.unit.module, ir.FunctionType(WORD, [POINTER]), "main")
        e = Emitter(translator.unit, main, checked=False)
        given = [translator.given(e, each) for each in arguments]
        written = translator.written(function, given, None)
        answer = e.scratch(v.width(written.result) if written.result else 0)
        e.call(written.llvm, answer, *e.words(v.fixed(v.GROUP, *given)))
        e.b.ret(WORD(0))
        found = translator.unit.found
    lines = {number: _line_in_words(*line, scripts) for line, number in translator.lines.items()}
    for line, problem in written.problems:
        where = "a method's answer" if line == NO_LINE else lines[line]
        return f"{where} can't be compiled: {problem}"
    machine_code = _machine_code(str(translator.unit.module))
    return Kernel(machine_code, packer, lines, translator.may_be_kept)


def _line_in_words(code: CodeType, line: int, scripts: Sequence[Script]) -> str:
    names = (
        f"{type(script).__name__}.{name}"
        for script in scripts
        for name, method in reachable(script).methods.items()
        if getattr(method, "__code__", None) is code
    )
    name = next(names, code.co_qualname.partition(".<locals>.<")[0])
    source = linecache.getline(code.co_filename, line).strip()[:80]
    where = f"{name}, at line {line} of {os.path.basename(code.co_filename)}"
    return where + (source and f" (`{source}`)")


@functools.cache
def _features() -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    return binding.get_host_cpu_features()


@functools.cache
def _toolchain() -> object:
    processor = (
        binding.get_process_triple(),
        binding.get_host_cpu_name(),
        sorted(_features().items()),
    )
    versions = llvmlite.__version__, binding.llvm_version_info, importlib.metadata.version("numba")
    return processor, versions


def _target() -> Any:
    features, name = _features().flatten(), binding.get_host_cpu_name()
    target = binding.Target.from_triple(binding.get_process_triple())
    return target.create_target_machine(name, features, opt=2, codemodel="jitdefault", jit=True)


def _machine_code(text: str) -> bytes:
    target, module = _target(), binding.parse_assembly(text, binding.create_context())
    module.triple, module.data_layout = target.triple, str(target.target_data)
    module.verify()
    options = binding.create_pipeline_tuning_options(speed_level=2)
    # Loops over seats and hands are short, so vectors would only cost time.
    options.loop_vectorization = options.slp_vectorization = False
    passes = binding.create_pass_builder(target, options)
    passes.getModulePassManager().run(module, passes)
    # Cards are random, so LLVM must not turn a choice of values back into a branch.
    text = re.sub(r"(= select i1 [^!\n]*)\n", r"\1, !unpredictable !{}\n", str(module))
    return bytes(target.emit_object(binding.parse_assembly(text, binding.create_context())))


def _loaded(machine_code: bytes) -> Callable[[int], int]:
    """A function that ctypes calls without Python's lock."""
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _target())
    engine.add_object_file(binding.ObjectFileRef.from_data(machine_code))
    engine.finalize_object()
    kind = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)
    function: Any = kind(engine.get_function_address("main"))
    function.engine = engine  # The code lasts only as long as this does.
    return function  # type: ignore[no-any-return]
