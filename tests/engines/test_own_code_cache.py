"""The cache on disk of house rules and card games. A stale kernel must never be played."""

import builtins
import math
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import pytest
from support import python

import oldmaid_sim as om
from oldmaid_sim import engines
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import Halt
from oldmaid_sim.engines import KernelFile, compiler

GAME = """
import math
import oldmaid_sim as om
{imports}
GLOBAL = 1
FAST, SLOW = object(), object()
MODE = FAST

def helper(default=1):
    return default + 1

def adder(held):
    return lambda: held

closure = adder(1)

class Settings:
    bonus = 1

class Toy(om.CardGame):
    players: int = 2

    def take_turn(self, table):
        pass

    def is_over(self, table):
        return True

    def winner(self, table):
        total = 1 + GLOBAL + helper() + closure() + Settings.bonus + (MODE is FAST)
        return (total + {more}) % 2
"""
EDITS = {
    "method": ("total = 1", "total = 2"),
    "helper": ("default + 1", "default + 2"),
    "global": ("GLOBAL = 1", "GLOBAL = 2"),
    "default": ("default=1", "default=2"),
    "closure": ("adder(1)", "adder(2)"),
    "class attribute": ("bonus = 1", "bonus = 2"),
    "which object": ("MODE = FAST", "MODE = SLOW"),
}


def source(more="0", imports=""):
    return GAME.format(more=more, imports=imports)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.delenv("OLDMAID_SIM_NO_CODE_CACHE")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(compiler, "kernels", {})
    monkeypatch.setattr(engines, "IMPORTED_AT", math.inf)  # The checkout may be being edited.
    return tmp_path / "cache" / "oldmaid_sim"


def toy(text):
    scope = {"__name__": "toy"}
    exec(compile(text, "toy.py", "exec"), scope)
    return scope["Toy"]()


def winner(text, from_disk=True):
    if from_disk:
        compiler.kernels.clear()
    return om.simulate(toy(text), 5, rng=1, engine="numba").win_by_seat()["count"].idxmax()


def test_a_kernel_is_loaded_and_not_compiled_again(folder, monkeypatch):
    assert winner(source()) == 1
    monkeypatch.delattr(compiler, "build")
    assert winner(source()) == 1


def test_code_that_cannot_be_fingerprinted_is_not_kept(folder):
    assert winner(source("sys.maxsize % 2", "import sys")) == 0
    assert not folder.exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("owner", "more"), [(math, "math.extra()"), (builtins, "extra()"), (om.Table, "table.extra()")]
)
def test_what_a_program_adds_to_a_library_is_never_stale(owner, more, folder, monkeypatch):
    monkeypatch.setattr(owner, "extra", lambda table=None: 0, raising=False)
    assert winner(source(more)) == 1
    monkeypatch.setattr(owner, "extra", lambda table=None: 1)
    assert winner(source(more)) == 0


def test_a_worker_keeps_no_kernel_under_the_key_of_other_code(folder):
    games = [toy(source()), toy(source().replace(*EDITS["which object"]))]
    engine = games[0]._game_engines()[0].prepared(games[0], RunKey(1, 1))
    shutil.rmtree(folder)
    compiler.kernels.clear()
    engine.play(games[1], RunKey(1, 1), range(5), Halt())
    assert not folder.exists()


def test_an_attribute_that_the_key_leaves_out_is_not_compiled(folder):
    with pytest.raises(ValueError, match="an edit to `__bonus__` would go unnoticed"):
        winner(source("Settings.__bonus__").replace("bonus = 1", "bonus = __bonus__ = 1"))


@pytest.mark.slow
def test_a_warning_names_the_line_where_it_is_now(folder):
    text = source("(table.players << 70)")
    for blanks, from_disk in [(0, True), (0, True), (2, True), (3, False)]:
        moved = "\n" * blanks + text
        with pytest.warns(UserWarning, match=f"at line {len(moved.splitlines())} of toy.py"):
            winner(moved, from_disk)


def test_the_least_recently_used_of_our_files_are_removed(folder, monkeypatch):
    monkeypatch.setattr(engines, "_MOST_CACHE_BYTES", 3500)
    older_release = folder.with_name("simd_1") / f"play-{'0' * 24}.nbc"
    others = [folder / "notes.txt", folder / "module.function-12.py311.1.nbc"]
    for path in (older_release, *others):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(1000))
        os.utime(path, (0, 0))
    files = [KernelFile(f"kernel{number}", number) for number in range(4)]
    for number, file in enumerate(files[:3]):
        file.write(bytes(1000))
        os.utime(next(folder.glob(f"kernel{number}-*")), (number + 1, number + 1))
    files[0].read()
    files[3].write(bytes(1000))
    assert [bool(file.read()) for file in files] == [True, False, True, True]
    assert [path.exists() for path in (older_release, *others)] == [False, True, True]


# Between processes

PLAY = """
import oldmaid_sim as om
from oldmaid_sim.engines import compiler
{first}
built, build = [], compiler.build
compiler.build = lambda *given: built.append(1) or build(*given)
from toy import Toy
result = om.simulate(Toy(), 5, rng=1, engine={engine!r})
print(result.win_by_seat()["count"].idxmax(), "compiled" if built else result.engine)
"""
LOADED = "1 numba"


@pytest.fixture
def play(folder, tmp_path, monkeypatch):
    """Plays toy.py in a new process, with a copy of the package."""
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Python misses an edit within a second.
    unwanted = shutil.ignore_patterns("*.nbc")
    shutil.copytree(Path(om.__file__).parent, tmp_path / "oldmaid_sim", ignore=unwanted)
    write("toy.py", source("mine.extra()", "import mine"))
    write("mine.py", "def extra():\n    return 0\n")

    def play(first="", engine="numba"):
        finished = python(PLAY.format(first=first, engine=engine))
        assert not finished.stderr
        return finished.stdout.strip()

    return play


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")


@pytest.mark.slow
def test_an_edit_of_each_kind_is_compiled(play):
    text = source("mine.extra()", "import mine")
    assert [play(), play()] == ["1 compiled", LOADED]
    for kind, (old, new) in EDITS.items():
        write("toy.py", text.replace(old, new))
        assert play() == "0 compiled", kind
    write("toy.py", text)
    assert play() == LOADED
    write("mine.py", "def extra():\n    return 1\n")
    assert play() == "0 compiled"


@pytest.mark.slow
def test_another_library_or_processor_has_its_own_kernel(play, folder):
    assert play() == "1 compiled"
    for change in [
        "import llvmlite; llvmlite.__version__ += '.1'",
        "import importlib.metadata as m; m.version = lambda name: '99'",
        "compiler._features()['bmi2'] = False; compiler._features()['sse4a'] = False",
    ]:
        assert play(change) == "1 compiled", change
    edit = "with open('oldmaid_sim/core/stream.py', 'ab') as file: file.write(b'#')"
    assert [play(edit), play()] == ["1 compiled"] * 2  # The first must not save older code.
    assert len(list(folder.iterdir())) == 5


@pytest.mark.slow
def test_two_writers_and_then_damage(play, folder):
    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(play, ["", ""])) <= {"1 compiled", LOADED}
    (path,) = folder.iterdir()
    assert play() == LOADED
    path.write_bytes(path.read_bytes()[:200] + bytes(50) + path.read_bytes()[250:])
    assert [play(), play()] == ["1 compiled", LOADED]


@pytest.mark.slow
def test_a_read_only_cache(play, folder):
    # Permissions don't bind the superuser, so refuse the calls themselves.
    read_only = """
import os, pathlib
def refuse(*given): raise PermissionError
pathlib.Path.write_bytes = os.utime = refuse
"""
    assert [play(read_only), play(), play(read_only)] == ["1 compiled", "1 compiled", LOADED]


@pytest.mark.slow
def test_auto_takes_a_cached_kernel_for_a_short_job_without_importing_numba(play):
    short = """
import sys
import oldmaid_sim as om
game = om.GoFish()
plain = game._game_engines()[-1]
for seconds in (0.02, 0.5, {last}):
    print(om.simulate(game, round(seconds / plain.seconds(game)), rng=1).engine)
print("numba" in sys.modules)
"""
    first, second = (python(short.format(last=last)).stdout.split() for last in (1.5, 0.02))
    assert first == ["reference", "reference", "numba", "False"]
    assert second == ["reference", "numba", "numba", "False"]


@pytest.mark.parametrize("marker", [object, type("Mode", (), {})])
def test_a_store_notices_which_marker_a_name_holds(marker):
    first, second = marker(), marker()
    mode = first

    class ByMode(om.CardGame):
        def take_turn(self, table):
            pass

        def is_over(self, table):
            return True

        def winner(self, table):
            return 0 if mode == first else 1

    def wins():
        runs = om.sweep(ByMode(2), games=5, rng=1, store="runs.sqlite", engine="reference")
        return runs.result().win_by_seat()["count"].tolist()

    assert wins() == [5, 0]
    mode = second
    assert wins() == [0, 5]
