"""Splits jobs into tasks, runs them on the workers and adds up their counts."""

import math
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from oldmaid_sim._util.progress import check_progress, progress_bar
from oldmaid_sim.core.family import Engine
from oldmaid_sim.core.game import Game, counter_names
from oldmaid_sim.core.stream import STREAM_VERSION, RunKey, run_key
from oldmaid_sim.core.tally import Halt, Tally, tally
from oldmaid_sim.results.result import Result
from oldmaid_sim.runs.engine_choice import check_engine, choose_engines, warn_once, with_fallback
from oldmaid_sim.runs.workers import PickledGame, Workers, check_workers, open_workers

# The upper limit on a task's games bounds its memory. Below the lower one, it is no quicker.
_MOST_GAMES = 2**20
_FEWEST_GAMES = {"numba": 2**9, "numpy": 2**15, "reference": 1}
# The most counter values in one call of an engine. With a power of two, all the counters of one
# game would compete for the same part of the processor's cache.
_MOST_COUNTER_VALUES = 1_100_000
_TASK_SECONDS = 0.5  # long enough to dwarf the cost of handing a task over
_TASKS_A_WORKER = 3
_POLL_SECONDS = 0.2

_Label = TypeVar("_Label")


@dataclass
class Settings:
    """The arguments that say how to run games. None of them changes a result."""

    engine: str = "auto"
    workers: int | None = None
    executor: Any = None
    progress: bool | str = "auto"

    def __post_init__(self) -> None:
        self.workers = check_workers(self.workers, self.executor)
        self.progress = check_progress(self.progress)
        self.engine = check_engine(self.engine)


@dataclass(eq=False)
class Job:
    """A request for the first `wanted` games of a seed. `tally` counts those played so far."""

    game: Game
    seed: int
    wanted: int
    tally: Tally | None = None
    engine: str = ""
    seconds_a_game: float = 0.0

    @property
    def played(self) -> int:
        return self.tally.games if self.tally else 0

    def result(self) -> Result:
        assert self.tally is not None
        return Result(self.game, self.seed, self.engine, STREAM_VERSION, self.tally)


def run_jobs(
    jobs: Sequence[Job],
    settings: Settings,
    on_advance: Callable[[Job], None] = lambda job: None,
    on_wait: Callable[[], None] = lambda: None,
) -> None:
    """Play the jobs' remaining games. If this is interrupted, each job keeps its counts so far."""
    jobs = [job for job in jobs if job.played < job.wanted]
    work = [(job.game, job.seed, job.wanted - job.played) for job in jobs]
    engines = choose_engines(settings.engine, work)
    auto = settings.engine == "auto"

    def tasks(workers: Workers) -> Iterator[tuple[Job, tuple[Any, ...]]]:
        for job, engine in zip(jobs, engines, strict=True):
            game, key = workers.pack(job.game), run_key(job.game, job.seed)
            # Only the last job needs sharing out evenly: until then, later jobs fill idle workers.
            for numbers in _task_ranges(job, engine, workers.number if job is jobs[-1] else 1):
                yield job, (play_and_count, game, key, numbers, engine, auto, workers.halt)

    with (
        open_workers(settings.workers, settings.executor, engines) as workers,
        progress_bar(settings.progress, sum(games for *_, games in work), "games") as advance,
        closing(
            run_in_order(workers, tasks(workers), _TASKS_A_WORKER * workers.number, on_wait)
        ) as results,
    ):
        # Tasks are added in the order of their games, so a tally never skips a game.
        for job, done in results:
            job.tally = job.tally + done.tally if job.tally else done.tally
            job.engine, job.seconds_a_game = done.engine, done.seconds / done.tally.games
            advance(done.tally.games)
            on_advance(job)
            warn_once(done.warning)


def run_in_order(
    workers: Workers,
    tasks: Iterable[tuple[_Label, tuple[Any, ...]]],
    most_at_once: int,
    on_wait: Callable[[], None] = lambda: None,
) -> Generator[tuple[_Label, Any], None, None]:
    """Run tasks, and yield each one's label and result in the order of the tasks.

    A task is a label, and a function with its arguments. Closing the generator cancels the tasks
    that haven't started.
    """
    in_flight: deque[tuple[_Label, Any]] = deque()

    def oldest() -> tuple[_Label, Any]:
        label, future = in_flight[0]
        result = wait_for(future, on_wait)
        in_flight.popleft()  # only now, so that an interrupted wait cancels this task too
        return label, result

    try:
        for label, call in tasks:
            in_flight.append((label, workers.submit(*call)))
            if len(in_flight) >= most_at_once:
                yield oldest()
        while in_flight:
            yield oldest()
    finally:
        for _, future in in_flight:
            future.cancel()


def _task_ranges(job: Job, engine: Engine, workers: int) -> Iterator[range]:
    """The game numbers of each task. Its size depends on how fast the job's last task ran."""
    start = job.played
    job.seconds_a_game = engine.seconds(job.game)
    handed_out = 0
    while start < job.wanted:
        left = job.wanted - start
        tasks_left = math.ceil(left / games_a_task(engine, job.seconds_a_game))
        tasks_left += -(tasks_left + handed_out) % workers  # so that the workers finish together
        size = max(math.ceil(left / tasks_left), _FEWEST_GAMES[engine.name])
        yield range(start, min(start + size, job.wanted))
        start += size
        handed_out += 1


def games_a_task(engine: Engine, seconds_a_game: float) -> int:
    most = min(_TASK_SECONDS / max(seconds_a_game, 1e-12), _MOST_GAMES)
    return max(math.ceil(most), _FEWEST_GAMES[engine.name])


def games_at_once(game: Game) -> int:
    """The most games to play in one call of an engine, so that counters take little memory."""
    return _MOST_COUNTER_VALUES // max(game.players * len(counter_names(game)), 1)


def wait_for(future: Any, on_wait: Callable[[], None] = lambda: None) -> Any:
    """A future's result. It polls, because on Windows Ctrl-C can't interrupt an endless wait."""
    while True:
        try:
            # This waits without fetching. In Dask, a timeout during a fetch breaks later fetches.
            future.exception(timeout=_POLL_SECONDS)
        except TimeoutError:
            on_wait()
        else:
            return future.result()


class TaskResult(NamedTuple):
    tally: Tally
    engine: str
    seconds: float
    warning: str | None


def play_and_count(
    game: Game | PickledGame, key: RunKey, numbers: range, engine: Engine, auto: bool, halt: Halt
) -> TaskResult:
    """One task, which runs on a worker."""
    began = time.perf_counter()
    rules = game.unpickled() if isinstance(game, PickledGame) else game

    def count(engine: Engine) -> tuple[Tally, str]:
        def counted(batch: range) -> Tally:
            return tally(rules, engine.play(rules, key, batch, halt), engine.count_values)

        size = games_at_once(rules)
        later = (numbers[at : at + size] for at in range(size, len(numbers), size))
        return sum(map(counted, later), counted(numbers[:size])), engine.name

    with halt.watched():
        (counts, name), warning = with_fallback(count, engine, rules, auto)
    return TaskResult(counts, name, time.perf_counter() - began, warning)
