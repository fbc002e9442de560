"""Real signals, real processes and real write failures. Nothing may be lost."""

import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from support import PATIENCE, python, wait_until

import oldmaid_sim as om
from oldmaid_sim.results.cells import Cell
from oldmaid_sim.run.store import Store, _transaction

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and limits")

GRID = {"players": [2, 3, 4]}


def sweep_code(games):
    options = f"games={games}, store='s.sqlite', engine='numpy', workers=1"
    return f"import oldmaid_sim as om; om.sweep(om.OldMaid(), {GRID}, {options})"


@contextmanager
def running(code):
    # A test runner may have been started with Ctrl-C ignored, which children inherit.
    listen = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", listen + code], **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def games_held():
    try:
        return om.load("s.sqlite").summary()["games"].sum()
    except (FileNotFoundError, ValueError):  # it is still being created
        return 0


def undisturbed(games, seed):
    return list(om.sweep(om.OldMaid(), GRID, games=games, rng=seed, engine="numba"))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"], ids=["Ctrl-C", "kill -9"])
def test_a_sweep_stopped_in_mid_cell_resumes(name):
    how = getattr(signal, name)  # Windows has no SIGKILL
    with running(sweep_code(10**10)) as process:
        wait_until(games_held)
        process.send_signal(how)
        assert process.wait(PATIENCE) == -how
    stopped = om.load("s.sqlite")
    partial = stopped.result(players=2)
    assert stopped.summary()["games"].tolist() == [partial.games, 0, 0]
    assert not stopped.summary()["complete"].any()
    assert stopped.seats()["estimate"].isna().sum() == 7
    assert "3 incomplete" in repr(stopped)
    assert partial == om.simulate(partial.game, partial.games, rng=stopped.seed, engine="numba")

    total = partial.games + 12_345
    resumed = om.sweep(om.OldMaid(), GRID, games=total, store="s.sqlite")
    assert list(resumed) == list(om.load("s.sqlite")) == undisturbed(total, stopped.seed)


@pytest.mark.slow
def test_a_kill_in_the_middle_of_a_write_leaves_the_store_whole():
    before = om.sweep(om.OldMaid(), GRID, games=100, store="s.sqlite")
    code = """
import os, signal, oldmaid_sim as om
from oldmaid_sim.run import store
def die(database, meta): os.kill(os.getpid(), signal.SIGKILL)
store._write_meta = die  # by then, more has been written than SQLite's cache holds
om.sweep({n: om.OldMaid() for n in range(10_000)}, games=100, store="s.sqlite")
"""
    assert python(code).returncode == -signal.SIGKILL
    assert Path("s.sqlite-journal").exists()
    assert list(om.load("s.sqlite")) == list(before)


@pytest.mark.slow
def test_two_processes_share_a_store():
    with running(sweep_code(3_000_000)) as one, running(sweep_code(2_000_000)) as other:
        assert (one.wait(PATIENCE), other.wait(PATIENCE)) == (0, 0)
    stored = om.load("s.sqlite")
    assert list(stored) == undisturbed(3_000_000, stored.seed)


def test_loading_in_one_thread_keeps_another_threads_lock():
    om.sweep(om.OldMaid(), games=1, store="s.sqlite")
    loader = threading.Thread(target=om.load, args=["s.sqlite"])
    with _transaction(Path("s.sqlite"), write=True):
        loader.start()
        intruder = python(
            "import sqlite3; sqlite3.connect('s.sqlite', timeout=0.5).execute('BEGIN IMMEDIATE')"
        )
    loader.join()
    assert "database is locked" in intruder.stderr


@pytest.mark.slow
@pytest.mark.parametrize("when", ["at the start", "in mid-run"])
def test_ctrl_c_is_heard_while_another_process_holds_the_lock(when):
    om.sweep(om.OldMaid(), GRID, games=100, store="s.sqlite")
    code = f"""
import time
from oldmaid_sim.run import store
class Clock:
    monotonic = time.monotonic
    def sleep(seconds):
        print("waiting", flush=True)
        time.sleep(seconds)
store.time = Clock
{sweep_code(10**10)}
"""
    with closing(sqlite3.connect("s.sqlite", timeout=PATIENCE, isolation_level=None)) as holder:
        if when == "at the start":
            holder.execute("BEGIN EXCLUSIVE")
        with running(code) as process:
            if when == "in mid-run":
                wait_until(lambda: not om.load("s.sqlite").summary()["complete"].any())
                holder.execute("BEGIN EXCLUSIVE")
            for _ in range(20):  # more than a wait for one of the loads above
                assert process.stdout.readline() == "waiting\n"
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=20)  # the wait for a lock lasts 60 s
    assert process.returncode == -signal.SIGINT
    assert ("are not stored" in errors) == (when == "in mid-run")
    assert "folder" not in errors.rpartition("KeyboardInterrupt")[2]
    assert games_held() >= 300


def test_a_lock_that_stays_is_named():
    result = om.sweep(om.OldMaid(), games=1, store="s.sqlite").result()
    store, more = Store(Path("s.sqlite")), om.simulate(result.game, 2, rng=result.seed)
    with closing(sqlite3.connect("s.sqlite", isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM meta").fetchall()
        with pytest.raises(TimeoutError, match="another process has kept it locked"):
            store.save({Cell(result.game, (), {}, 2): more}, wait=0.1)
    assert om.load("s.sqlite").result() == result


@pytest.mark.parametrize(
    "program", [["-m", "oldmaid_sim"], ["oldmaid-sim"], ["mine.py"]], ids=" ".join
)
def test_ctrl_c_during_start_up(program):
    for script in ("oldmaid-sim", "mine.py"):
        Path(script).write_text("from oldmaid_sim.cli import console\nconsole()", encoding="utf-8")
    Path("pandas.py").write_text(  # found before the real one, so the signal comes in mid-import
        "import signal\nsignal.raise_signal(signal.SIGINT)", encoding="utf-8"
    )
    finished = subprocess.run(
        [sys.executable, *program, "presets"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    if program == ["mine.py"]:  # another program keeps its own Ctrl-C
        assert finished.stderr.endswith("KeyboardInterrupt\n")
    else:
        assert (finished.returncode, finished.stderr) == (130, "oldmaid-sim: interrupted\n")


def test_a_full_disk_leaves_the_store_whole():
    before = om.sweep(om.OldMaid(), GRID, games=100, store="s.sqlite")
    code = f"""
import resource, oldmaid_sim as om
resource.setrlimit(resource.RLIMIT_FSIZE, ({Path("s.sqlite").stat().st_size},) * 2)
om.sweep(om.OldMaid(), {{"players": range(2, 30)}}, games=100, store="s.sqlite")
"""
    assert "OSError: cannot write the store s.sqlite" in python(code).stderr
    assert list(om.load("s.sqlite")) == list(before)
    assert list(om.sweep(om.OldMaid(), GRID, games=500, store="s.sqlite")) == undisturbed(
        500, before.seed
    )


def test_a_read_only_store_serves_until_there_is_something_to_write(tmp_path):
    om.sweep(om.OldMaid(), GRID, games=100, store="s.sqlite")
    before = Path("s.sqlite").read_bytes()
    # Permissions don't bind root, so a child that is root gives up its right to override them.
    code = f"""
import ctypes, os
if os.geteuid() == 0:
    header, nothing = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    assert ctypes.CDLL(None).capset(header, nothing) == 0
import oldmaid_sim as om
print(len(om.load("s.sqlite")))
{sweep_code(100)}
print(len(om.sweep({{"relabelled": om.OldMaid(3)}}, games=100, store="s.sqlite")))
{sweep_code(200)}
"""
    Path("s.sqlite").chmod(0o444)
    tmp_path.chmod(0o555)
    try:
        finished = python(code)
    finally:
        tmp_path.chmod(0o755)
    assert finished.stdout == "3\n1\n"
    assert "OSError: cannot write the store s.sqlite" in finished.stderr
    assert Path("s.sqlite").read_bytes() == before
    with pytest.raises(OSError, match="its folder exists"):
        om.sweep(om.OldMaid(), games=1, store="nowhere/s.sqlite")


ENDLESS = "om.MyShipSails(7, 'random', max_passes=10**6)"


@pytest.mark.slow
@pytest.mark.parametrize(
    "call",
    [
        "om.simulate(om.OldMaid(32, om.Deck.sets(63, 8)), 1e12, engine='numba')",
        "om.simulate(om.OldMaid(32, om.Deck.pairs(255), discard='after_dealer_takes'), 1e12)",
        "om.simulate(om.OldMaid(2, bluff=[100] * 2, read=[0.01] * 2), 1e12)",
        f"om.simulate({ENDLESS}, 1e12, engine='numba')",
        f"om.simulate({ENDLESS}, 1e12, engine='numpy')",
        f"om.simulate({ENDLESS}, 1e12, engine='reference')",
        "om.simulate(om.OldMaid(rules=om.TakeNewest(range(4)), max_draws=10**6), 1e12)",
        "om.sweep([om.OldMaid(10)] * 1000, {'first': [0] * 100}, games=1e12, store='s.sqlite')",
    ],
    ids=[
        "32 seats",
        "511 cards",
        "bluffing",
        "numba",
        "numpy",
        "reference",
        "rules",
        "100,000 cells",
    ],
)
def test_the_largest_runs_start_in_bounded_memory_and_stop_on_ctrl_c(call):
    """The process can only exit once its worker threads have stopped too."""
    code = f"""
import resource, oldmaid_sim as om
from oldmaid_sim.run import scheduler
resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30,) * 2)
play = scheduler.play_and_count
def announce(game, key, numbers, engine, *rest):
    if engine.name == "numba":
        play(game, key, range(0), engine, *rest)  # compiles
    print("playing", flush=True)
    return play(game, key, numbers, engine, *rest)
scheduler.play_and_count = announce
{call.removesuffix(")")}, workers=2)
"""
    with running(code) as process:
        assert "playing" in process.stdout.readline(), process.stderr.read()
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=20)  # a task that wasn't halted takes far longer
    assert "\nKeyboardInterrupt\n" in errors
