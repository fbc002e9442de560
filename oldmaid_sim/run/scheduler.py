"""Chooses each job's engine, splits it into tasks, and adds up their counts."""

import importlib.util
import math
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, TypeVar

from oldmaid_sim.core import checks
from oldmaid_sim.core.engine import CannotCompile, Engine
from oldmaid_sim.core.game import Game
from oldmaid_sim.core.progress import check_progress, progress_bar
from oldmaid_sim.core.stream import STREAM_VERSION, RunKey, run_key
from oldmaid_sim.core.tally import Halt, Tally, tally
from oldmaid_sim.core.wording import counted
from oldmaid_sim.engines.scripted import CompiledEngine
from oldmaid_sim.results.result import Result
from oldmaid_sim.run.workers import PickledGame, Workers, check_workers, open_workers

_ENGINES = ("auto", "numpy", "numba", "reference")

_WORTH_COMPILING = 3.0  # numba is used for work that would take more seconds than this without it
# Shares of that time. A script compiles sooner, and a kernel on disk needs only some imports.
_SHARE_TO_COMPILE_SCRIPTS, _SHARE_TO_LOAD_SCRIPTS, _SHARE_TO_LOAD = 1 / 3, 1 / 15, 1 / 3
_CALL_SECONDS = 0.005  # the least time that a job takes without numba

# The upper limit on a task's games bounds its memory. Below the lower one, it is no quicker.
_MOST_GAMES = 2**20
_FEWEST_GAMES = {"numba": 2**9, "numpy": 2**15, "reference": 1}
# The most counter values in one call of an engine. With a power of two, all the counters of one
# game would compete for the same part of the processor's cache.
_MOST_COUNTER_VALUES = 1_100_000
_TASK_SECONDS = 0.5  # long enough to dwarf the cost of handing a task over
_TASKS_A_WORKER = 3
_POLL_SECONDS = 0.2

_Value = TypeVar("_Value")
_Label = TypeVar("_Label")
# Why a built-in engine has failed to compile in this process, so that no later task tries again.
_failures: dict[type[Engine], str] = {}


def check_engine(engine: object) -> str:
    name = checks.one_of("engine", engine, _ENGINES)
    if name == "numba" and (trouble := _numba_trouble()):
        raise ValueError(
            f"{checks.setting('engine', 'numba')} needs numba, {trouble}; "
            f"install oldmaid-sim with its 'fast' extra, or use {checks.setting('engine', 'auto')}"
        )
    return name


@cache
def _numba_trouble(for_scripts: bool = False) -> str | None:
    """Import what the fast engines need, and say why numba can't be used if it can't."""
    if for_scripts:
        with suppress(Exception):  # Importing numba then finds the cause.
            importlib.import_module("oldmaid_sim.engines.compiler")
            # Scripts need only numba's LLVM, which is much quicker to import.
            is_untouched = "numba" not in sys.modules and "NUMBA_DISABLE_JIT" not in os.environ
            if is_untouched and importlib.util.find_spec("numba"):
                return None
    try:
        if importlib.import_module("numba").config.DISABLE_JIT:
            return "which NUMBA_DISABLE_JIT has switched off"
    except Exception as error:  # llvmlite raises OSError, and a mismatched numpy nearly anything
        return f"which cannot be imported ({error})"
    return None


def engines_for(game: Game) -> dict[str, Engine]:
    """The engines that implement all of a game's options, by name and with the fastest first."""
    return {each.name: each for each in game._game_engines() if not each.unsupported(game)}


def check_playable(game: Game, engine: str) -> None:
    for own in game._traits.own_code:
        if own.code is None:
            remedy = f"game.replace({own.option}=...)" if own.option else repr(game)
            raise ValueError(
                f"{own.noun} {own.name!r} was loaded without its code; give it again with {remedy}"
            )
    able, known = engines_for(game), game._game_engines()
    if not able:
        raise ValueError(
            f"no engine can play {game._traits.name} with {known[-1].unsupported(game)}"
        )
    if engine not in ("auto", *able):
        unsupported = next(
            (each.unsupported(game) for each in known if each.name == engine), game._traits.name
        )
        instead = next(name for name in (*able, "numba") if name != "numba" or len(able) == 1)
        raise ValueError(
            f"{checks.setting('engine', engine)} does not cover {unsupported}; "
            f"use {checks.setting('engine', 'auto')} or {instead!r}"
        )


def choose_engines(engine: str, work: Sequence[tuple[Game, int, int]]) -> list[Engine]:
    """Choose and prepare an engine for each (game, seed, number of games)."""
    able = [engines_for(game) for game, _, _ in work]
    worthwhile = {
        scripts: engine == "auto" and _is_worth_compiling(work, able, scripts)
        for scripts in (False, True)
    }
    uncompiled: dict[str, list[tuple[Game, int, Engine]]] = {}

    def prepared(first: Engine, game: Game, seed: int, games: int) -> Engine:
        key = run_key(game, seed)
        try:
            return first.prepared(game, key)
        except CannotCompile as error:
            if engine != "auto":
                raise ValueError(f"{error}. Or use engine='auto', for plain Python") from None
            plain = _fastest_without_numba(engines_for(game)).prepared(game, key)
            uncompiled.setdefault(str(error), []).append((game, games, plain))
            return plain

    chosen = []
    for (game, seed, games), engines in zip(work, able, strict=True):
        fast, plain = engines.get("numba"), _fastest_without_numba(engines)
        first = engines.get(engine) or (
            fast if fast and (worthwhile[_plays_scripts(fast)] or fast.is_ready(game)) else plain
        )
        chosen.append(prepared(first, game, seed, games))
    for reason, slow in uncompiled.items():
        checks.warn(f"{reason}. As it is, it runs {_slowdown_in_words(slow)}")
    return chosen


def _plays_scripts(engine: Engine) -> bool:
    return isinstance(engine, CompiledEngine)


def _is_worth_compiling(
    work: Sequence[tuple[Game, int, int]], able: list[dict[str, Engine]], scripts: bool
) -> bool:
    """Whether numba is installed, and the jobs with (or without) scripts would repay compiling.

    If they would repay only loading a kernel, this imports enough for `is_ready` to look on disk.
    """
    covered = [
        (game, games, _fastest_without_numba(engines))
        for (game, _, games), engines in zip(work, able, strict=True)
        if "numba" in engines and _plays_scripts(engines["numba"]) == scripts
    ]
    seconds = sum(_CALL_SECONDS + games * plain.seconds(game) for game, games, plain in covered)
    if seconds <= _WORTH_COMPILING * (_SHARE_TO_LOAD_SCRIPTS if scripts else _SHARE_TO_LOAD):
        return False
    slow = [each for each in covered if each[2].name == "reference"]
    if (trouble := _numba_trouble(scripts)) and slow and seconds > _WORTH_COMPILING:
        checks.warn(
            f"without numba, {trouble}, this runs {_slowdown_in_words(slow)}; install oldmaid-sim "
            "with its 'fast' extra"
        )
    return not trouble and seconds > _WORTH_COMPILING * (
        _SHARE_TO_COMPILE_SCRIPTS if scripts else 1
    )


def _slowdown_in_words(work: Sequence[tuple[Game, int, Engine]]) -> str:
    seconds = sum(games * plain.seconds(game) for game, games, plain in work)
    games = sum(games for _, games, _ in work)
    wait = (
        counted(round(seconds), "second")
        if seconds < 120
        else counted(round(seconds / 60), "minute")
    )
    return f"in plain Python, over 100 times slower: about {wait} for {counted(games, 'game')}"


def with_fallback(
    work: Callable[[Engine], _Value], engine: Engine, game: Game, auto: bool
) -> tuple[_Value, str | None]:
    """Do some work on an engine, or under "auto" on the next best if numba can't compile.

    Kernels are compiled by the first task that needs them, which may be in another process. So
    any warning is returned with the work's result, for the caller to pass to `warn_once`.
    """
    if engine.name != "numba":
        return work(engine), None
    if _numba_trouble(_plays_scripts(engine)):  # a cluster's worker may lack numba
        return work(_fastest_without_numba(engines_for(game))), None
    failure = _failures.get(type(engine)) if auto else None
    if failure is None:
        try:
            return work(engine), None
        except CannotCompile as error:
            if not auto:
                raise ValueError(f"{error}; engine='auto' would play without numba") from error
            failure = str(error)
        if not game._traits.own_code:  # one rule's failure says nothing about another's
            failure = _failures.setdefault(type(engine), failure)
    plain = _fastest_without_numba(engines_for(game))
    return work(plain), f"{failure}, so the same games are played on the slower {plain.name} engine"


@cache
def warn_once(warning: str | None) -> None:
    if warning:
        checks.warn(warning)


def _fastest_without_numba(engines: dict[str, Engine]) -> Engine:
    return min(engines.values(), key=lambda engine: engine.name == "numba")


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
    return _MOST_COUNTER_VALUES // max(
        game.players * len(game._counter_names + game._table_counter_names), 1
    )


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


class _TaskResult(NamedTuple):
    tally: Tally
    engine: str
    seconds: float
    warning: str | None


def play_and_count(
    game: Game | PickledGame, key: RunKey, numbers: range, engine: Engine, auto: bool, halt: Halt
) -> _TaskResult:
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
    return _TaskResult(counts, name, time.perf_counter() - began, warning)
