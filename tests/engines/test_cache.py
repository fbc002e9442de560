"""The kernels' cache on disk, the halt flag, and a numba that can't compile."""

import errno
import os
import re
import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numba
import pytest
from llvmlite import ir
from support import python

import oldmaid_sim as om
from oldmaid_sim.core.tally import Halt
from oldmaid_sim.engines.simd.jit import NotCompiledError, helper, kernel, without_compiling
from oldmaid_sim.engines.simd.tracing import (
    BUILDER,
    BYTE,
    WIDTH,
    Memory,
    Variable,
    is_halted,
    may_go_on,
)
from oldmaid_sim.run import scheduler


def doubled(value):
    return 2 * value


inner = helper(doubled)


def outer(value):
    return inner(value) + 1


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def files(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def from_disk(value):
    with without_compiling():
        return kernel(outer)(value)


def test_a_kernel_is_compiled_once_for_each_signature(folder):
    with pytest.raises(NotCompiledError):
        from_disk(3)
    one, other = kernel(outer), kernel(outer)  # as in two processes
    assert (one(3), other(0.25)) == (7, 1.5)
    assert len(files(folder)) == 2
    assert (from_disk(3), from_disk(0.25)) == (7, 1.5)


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored, other: b"",
        lambda stored, other: stored[: len(stored) // 2],
        lambda stored, other: stored[:500] + bytes(200) + stored[700:],
        lambda stored, other: other,
    ],
    ids=["empty", "truncated", "zeroed", "swapped"],
)
def test_a_damaged_file_is_replaced(folder, damage):
    kernel(outer)(3)
    (path,) = files(folder)
    kernel(outer)(0.25)
    (other,) = set(files(folder)) - {path}
    path.write_bytes(damage(path.read_bytes(), other.read_bytes()))
    with pytest.raises(NotCompiledError):
        from_disk(3)
    assert kernel(outer)(3) == from_disk(3) == 7


def test_a_full_disk_leaves_nothing_behind(folder, monkeypatch):
    def write_a_little(path, data):
        path.write_text("the start", encoding="utf-8")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_a_little)
    assert kernel(outer)(3) == 7
    assert files(folder) == []


def test_the_folder_may_vanish_or_be_unusable(folder):
    first, second = kernel(outer), kernel(outer)
    kernel(outer)(3)
    shutil.rmtree(folder)
    assert first(3) == from_disk(3) == 7
    shutil.rmtree(folder)
    folder.write_text("not a folder", encoding="utf-8")
    assert second(3) == 7


def test_kernels_of_one_name_have_a_file_each(folder):
    def outer(value):
        return -value

    assert (kernel(outer)(3), kernel(globals()["outer"])(3)) == (-3, 7)


COUNT_AND_CACHE = """
import numpy as np
import oldmaid_sim
{meanwhile}
from oldmaid_sim.engines.simd.jit import count_values
print(count_values(np.zeros(3, np.uint8))[0])
"""


@pytest.mark.slow
def test_a_change_anywhere_in_the_source_is_compiled(tmp_path):
    package, folder = tmp_path / "oldmaid_sim", tmp_path / "cache"
    shutil.copytree(Path(om.__file__).parent, package, ignore=shutil.ignore_patterns("*.nbc"))
    counting = package / "engines" / "simd" / "jit.py"

    def run(meanwhile=""):
        env = os.environ | {"NUMBA_CACHE_DIR": str(folder)}
        finished = python(COUNT_AND_CACHE.format(meanwhile=meanwhile), env=env, cwd=tmp_path)
        return finished.stdout.strip(), len(files(folder))

    assert run() == ("3", 1)
    counting.write_bytes(counting.read_bytes().replace(b"+= 1", b"+= 10"))
    assert run() == ("30", 2)
    # A process that has imported older code must not save its kernels as the newer code's.
    assert run("with open('oldmaid_sim/core/stream.py', 'ab') as file: file.write(b'#')")[1] == 2
    assert run() == ("30", 3)


def test_each_processor_has_its_own_file(folder, monkeypatch):
    kernel(outer)(3)
    codegen = type(kernel(outer).targetctx.codegen())
    monkeypatch.setattr(codegen, "magic_tuple", lambda self: ("another", "processor", ""))
    assert kernel(outer)(3) == 7
    assert len(files(folder)) == 2


READY = """
import oldmaid_sim as om
engine = om.OldMaid()._game_engines()[0]
before = engine.is_ready(om.OldMaid())
import numba
print(before, engine.is_ready(om.OldMaid(3)))
"""


@pytest.mark.slow
def test_an_engine_is_ready_once_numba_is_imported_and_its_kernels_are_on_disk(tmp_path):
    om.simulate(om.OldMaid(), 10, engine="numba")
    assert python(READY).stdout.split() == ["False", "True"]
    empty = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert python(READY, env=empty).stdout.split() == ["False", "False"]
    assert files(tmp_path) == []


# Each of these breaks numba in a fresh process, as a later release might.
FAULTS = {
    "on import": "del numba.core.codegen.get_host_cpu_features",
    "in compiling": "del numba.core.cgutils.alloca_once",
}
WITH_A_BROKEN_NUMBA = """
import warnings
import numba, numba.core.codegen, numba.core.cgutils
import oldmaid_sim as om
from oldmaid_sim.run import scheduler

{fault}
scheduler._WORTH_COMPILING = 0
game, ochse = om.OldMaid(3), om.Ochse(max_passes=30)
calls = [
    lambda **how: om.simulate(game, 3000, workers=2, **how),
    lambda **how: om.sweep(game, dict(players=[2, 4]), games=50, **how).result(players=4),
    lambda **how: om.records(game, 50, **how).to_csv(),
    lambda **how: om.moves(ochse, 5, **how).to_csv(),
    lambda **how: om.tournament(ochse, ["patient", "greedy"], games=9, **how).wins().to_csv(),
    lambda **how: om.evening(game, 2, games=50, exact=False, **how).losses().to_csv(),
]
for call in calls:
    scheduler._failures.clear()
    scheduler.warn_once.cache_clear()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert call(rng=1) == call(rng=1) == call(rng=1, engine="numpy")
    (warning,) = caught
    assert warning.filename == "<string>"
    print(warning.message)
import llvmlite.binding
del llvmlite.binding.create_pass_builder  # A user's code needs only LLVM, so break that too.
with warnings.catch_warnings(record=True) as caught:
    ruled = game.replace(rules=om.GoAgain())
    assert om.simulate(ruled, 20, rng=1).engine == "reference"
    assert "numba can't compile" in str(caught[0].message)
om.simulate(game, 50, engine="numba")
"""


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_a_numba_that_cannot_compile_stops_no_run_under_auto(fault, tmp_path):
    empty = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    finished = python(WITH_A_BROKEN_NUMBA.format(fault=FAULTS[fault]), env=empty)
    last_error = finished.stderr.splitlines()[-1]
    assert re.match("ValueError: numba can't compile .*engine='auto'", last_error), finished.stderr
    warned = finished.stdout.splitlines()
    assert len(warned) == 6
    assert all(FAULTS[fault].split(".")[-1] in line and "numpy engine" in line for line in warned)


@pytest.mark.slow
@pytest.mark.parametrize(("rules", "plain"), [((), "numpy"), (om.GoAgain(), "reference")])
def test_a_worker_whose_numba_cannot_compile_plays_without_it(rules, plain, tmp_path, monkeypatch):
    monkeypatch.setattr(scheduler, "_WORTH_COMPILING", 0)
    scheduler.warn_once.cache_clear()
    game = om.OldMaid(3, rules=rules)
    fault = f"""
import llvmlite.binding, numba.core.codegen
numba.config.CACHE_DIR = {str(tmp_path)!r}
del llvmlite.binding.create_pass_builder
{FAULTS["on import"]}
"""
    with ProcessPoolExecutor(1, get_context("spawn"), exec, (fault, {})) as pool:
        with pytest.warns(UserWarning, match="numba can't compile") as caught:
            result = om.simulate(game, 1100, rng=1, executor=pool, workers=3)
        with pytest.raises(ValueError, match="engine='auto' would play without numba"):
            om.simulate(game, 10, engine="numba", executor=pool)
    assert [warning.filename for warning in caught] == [__file__]
    assert result.engine == plain
    here = om.simulate(game, 1100, rng=1)
    assert (here, here.engine) == (result, "numba")


def test_rows_are_made_afresh_if_a_later_kernel_fails(monkeypatch):
    monkeypatch.setattr(scheduler, "_WORTH_COMPILING", 0)
    monkeypatch.setattr(scheduler, "_failures", {})
    scheduler.warn_once.cache_clear()

    def half_done(*arguments):
        for column in arguments[-1]:  # the log
            column[...] = 1
        raise AttributeError("gone")

    monkeypatch.setattr("oldmaid_sim.games.old_maid.simd_engine.play_out", half_done)
    with pytest.warns(UserWarning, match="AttributeError: gone"):
        rows = om.records(om.OldMaid(), 50, rng=1)
    assert rows.equals(om.records(om.OldMaid(), 50, rng=1, engine="numpy"))


def test_memory_and_variables_need_no_typed_pointers():
    function = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), [ir.PointerType()]), "f")
    token = BUILDER.set(ir.IRBuilder(function.append_basic_block()))
    try:
        memory = Memory(function.args[0], BYTE, [2, 3, WIDTH])
        memory[0][1] = Variable(memory[1, 2]).value + memory[1, 2, 3]
        may_go_on(memory)
    finally:
        BUILDER.reset(token)
    for instruction in (f"load <{WIDTH} x i8>, ptr", "load i8, ptr", "load atomic i8, ptr"):
        assert instruction in str(function)


def test_the_halt_flag_is_read_anew_on_each_round_of_a_loop(folder):
    @kernel
    def rounds_until_halted(flag, most):
        rounds = 0
        while rounds < most and not is_halted(flag):
            rounds += 1
        return rounds

    halt = Halt()
    assert rounds_until_halted(halt.flag, 5) == 5
    halt.set()
    assert rounds_until_halted(halt.flag, 5) == 0
    (code,) = rounds_until_halted.inspect_llvm().values()
    assert re.search(r"load atomic i8", code)
