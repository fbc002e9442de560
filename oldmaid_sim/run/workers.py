"""Where tasks run: the library's own threads, a user's executor or a Dask cluster."""

import os
import pickle
import sys
import tempfile
import threading
import uuid
import weakref
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import MAX_WORKERS
from oldmaid_sim.core.engine import Engine
from oldmaid_sim.core.game import Game
from oldmaid_sim.core.tally import Halt

_POLL_SECONDS = 0.2
# The games that this process has pickled, so that its own workers need not unpickle them.
_sent: "weakref.WeakValueDictionary[str, Game]" = weakref.WeakValueDictionary()

# numpy's threads take turns at Python's lock between array operations. More of them than this
# would mostly wait for each other.
_MOST_NUMPY_THREADS = 4


class Workers(NamedTuple):
    """Threads, an executor or a cluster, behind one interface."""

    submit: Callable[..., Any]  # returns a future
    number: int
    halt: Halt  # for tasks to watch; it is set when the run ends
    dumps: Callable[[Game], bytes] | None = None  # for workers in other processes

    def pack(self, game: Game) -> "Game | PickledGame":
        """The game as a task should receive it."""
        return PickledGame(game, self.dumps) if self.dumps and game._traits.own_code else game


def check_workers(workers: object, executor: object) -> int | None:
    if not (executor is None or isinstance(executor, Executor) or _dask_client(executor)):
        raise TypeError(
            "executor must be a concurrent.futures.Executor or a Dask Client, "
            f"not {checks.shown(executor)}"
        )
    return None if workers is None else checks.whole_number("workers", workers, 1, MAX_WORKERS)


@contextmanager
def open_workers(number: int | None, executor: Any, engines: Iterable[Engine]) -> Iterator[Workers]:
    threads = None
    if client := _dask_client(executor):
        size = max(sum(client.nthreads().values()), 1)
        # Dask would otherwise hash each call's arguments to merge equal calls.
        submit = partial(client.submit, pure=False) if client is executor else executor.submit
        workers = Workers(submit, number or size, _DaskHalt(), import_module("cloudpickle").dumps)
    elif executor is not None:
        size = number or getattr(executor, "_max_workers", None) or _usable_cores()
        if _is_a(executor, "concurrent.futures.process", "ProcessPoolExecutor"):
            workers = Workers(executor.submit, size, _FileHalt(), pickle.dumps)
        else:
            workers = Workers(executor.submit, size, Halt())
    else:
        size = number or _usable_cores()
        if all(engine.name == "numpy" for engine in engines):
            size = min(size, _usable_cores(), _MOST_NUMPY_THREADS)
        threads = _Threads(size)
        workers = Workers(threads.submit, threads.number, Halt())
    try:
        yield workers
    finally:
        workers.halt.set()
        if threads:
            threads.pool.shutdown(wait=False, cancel_futures=True)


class _Threads:
    """A thread pool. Even one worker gets a thread, so that the main one can respond to Ctrl-C.

    Where no thread can be started, as in a browser, tasks run in the calling one.
    """

    def __init__(self, number: int) -> None:
        self.number = number
        self.pool = ThreadPoolExecutor(number, thread_name_prefix="oldmaid_sim")

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Future[Any]:
        try:
            return self.pool.submit(task, *arguments)
        except RuntimeError:
            self.pool.shutdown(wait=False)  # so that every later task comes here too
        done: Future[Any] = Future()
        done.set_result(task(*arguments))
        return done


class PickledGame:
    """A game with a user's own class, which is not unpickled until its task runs.

    A task that a pool's worker can't unpickle would break the whole pool, and not say why. And
    unpickling a notebook's class in its own process, as Dask's scheduler would, replaces its
    methods by copies that never see a later change to a global.
    """

    def __init__(self, game: Game, dumps: Callable[[Game], bytes]) -> None:
        own = game._traits.own_code[0]
        self.problem = (
            f"the worker processes can't import the {own.noun} {own.name!r} or another class in "
            "this game. Define it at the top level of a file that they can import, or use threads "
            "(leave executor out). A Dask Client takes most classes from a notebook too"
        )
        try:
            self.content = dumps(game)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise ValueError(f"{self.problem} ({error})") from None
        self.label = uuid.uuid4().hex
        _sent[self.label] = game

    def unpickled(self) -> Game:
        try:
            return _sent.get(self.label) or pickle.loads(self.content)
        except Exception as error:
            raise ValueError(f"{self.problem} ({error})") from None


class _RemoteHalt(Halt):
    """A halt for other processes. Each task has a copy, which a watching thread sets."""

    def abandoned(self) -> Callable[[], bool]:
        """Make, in the task's thread, the test that the watching thread will repeat."""
        raise NotImplementedError

    @contextmanager
    def watched(self) -> Iterator[None]:
        abandoned, done = self.abandoned(), threading.Event()

        def watch() -> None:
            while not abandoned():
                if done.wait(_POLL_SECONDS):
                    return
            self.set()

        threading.Thread(target=watch, name="oldmaid_sim watcher", daemon=True).start()
        try:
            yield
        finally:
            done.set()


class _FileHalt(_RemoteHalt):
    """A halt for processes on this machine. The run is abandoned once its file is deleted."""

    def __init__(self) -> None:
        super().__init__()
        self.owner, self.path = os.getpid(), ""
        with suppress(OSError):  # with nowhere to write, tasks just run to their ends
            descriptor, self.path = tempfile.mkstemp(prefix="oldmaid_sim-")
            os.close(descriptor)

    def set(self) -> None:
        super().set()
        if self.owner == os.getpid():
            with suppress(OSError):
                os.remove(self.path)

    def abandoned(self) -> Callable[[], bool]:
        return lambda: bool(self.path) and not os.path.exists(self.path)


class _DaskHalt(_RemoteHalt):
    """Dask can't stop a running task, but it tells the worker that the task is cancelled."""

    def abandoned(self) -> Callable[[], bool]:
        from distributed import get_worker

        worker = get_worker()
        task = worker.state.tasks.get(worker.get_current_task())
        return lambda: task is not None and task.state == "cancelled"


def _dask_client(executor: Any) -> Any:
    """The Dask client behind an executor, or None if it has none."""
    if _is_a(executor, "distributed.cfexecutor", "ClientExecutor"):
        return executor._client
    return executor if _is_a(executor, "distributed", "Client") else None


def _is_a(value: object, module: str, name: str) -> bool:
    """Like isinstance, without importing the class's module."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
