"""Abandoning a run stops a user's endless loop, and nothing else."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import PATIENCE, wait_until

from oldmaid_sim.core.tally import Halt, Halted

PROGRAM = """
import multiprocessing, pathlib, signal, threading
from concurrent.futures import ProcessPoolExecutor
import oldmaid_sim as om

def spin():
    # The trial's games are played on the first process's main thread, which hears Ctrl-C itself.
    if multiprocessing.parent_process() or threading.current_thread() != threading.main_thread():
        pathlib.Path("spinning").touch()
        while True:
            pass

class Game(om.Pig):
    def passes_to(self, table, seat):
        spin()
        return table.left_of(seat)

class Strategy(om.Strategy):
    name = "endless"
    def choose(self, turn):
        spin()

def cluster():
    from distributed import Client
    return Client(processes=False, n_workers=1, threads_per_worker=1, dashboard_address=None)

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)
    executor = {executor}
    try:
        om.simulate({game}, 100, rng=1, engine="reference", executor=executor)
    except KeyboardInterrupt:
        print(executor.submit(abs, -1).result() if executor else 1)  # its one worker is free again
"""


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals")
@pytest.mark.parametrize(
    ("game", "executor"),
    [
        ("Game()", "None"),
        ("om.Ochse(Strategy())", "None"),
        ("om.Ochse(Strategy())", "ProcessPoolExecutor(1)"),
        ("om.Ochse(Strategy())", "cluster()"),
    ],
)
def test_one_ctrl_c_stops_an_endless_loop(game, executor):
    if executor == "cluster()":
        pytest.importorskip("distributed")
    Path("endless.py").write_text(PROGRAM.format(game=game, executor=executor), encoding="utf-8")
    with subprocess.Popen([sys.executable, "endless.py"], stdout=subprocess.PIPE) as process:
        try:
            wait_until(Path("spinning").exists)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=PATIENCE)[0] == b"1\n"
        finally:
            process.kill()
    assert process.returncode == 0


def halted(work, started):
    """Halt some work once it has started, and check that its thread's next task is left alone."""
    halt = Halt()
    with ThreadPoolExecutor(1) as pool:
        task, later = pool.submit(halt.run, work), pool.submit(time.sleep, 0.15)
        assert started.wait(PATIENCE)
        halt.set()
        assert isinstance(task.exception(PATIENCE), Halted)
        assert later.exception(PATIENCE) is None


def spin():
    end = time.monotonic() + PATIENCE
    while time.monotonic() < end:
        pass


def test_a_loop_that_catches_the_interrupt_gets_another():
    started, caught = threading.Event(), []

    def stubborn():
        try:
            started.set()
            spin()
        except BaseException as error:
            caught.append(error)
        spin()

    halted(stubborn, started)
    assert len(caught) == 1


def test_a_library_that_holds_a_lock_is_left_to_finish():
    started, finished = threading.Event(), []

    class Slow(logging.Handler):
        def emit(self, record):
            started.set()
            time.sleep(0.2)
            finished.append(record)

    halted(lambda: (Slow().handle(logging.makeLogRecord({})), spin()), started)
    assert len(finished) == 1
