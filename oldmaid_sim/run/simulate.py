"""`simulate`, which plays many games and keeps their counts, and the seeds of runs.

`scheduler` picks the engine, and shares out the games.
"""

import numbers
import secrets
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import MAX_GAMES, MAX_SEED_BITS, setting, term
from oldmaid_sim.core.engine import Engine
from oldmaid_sim.core.game import Game, check_game
from oldmaid_sim.core.stream import run_key
from oldmaid_sim.core.tally import Halt
from oldmaid_sim.results.result import Result
from oldmaid_sim.results.statistics import games_for_precision
from oldmaid_sim.run.exact import quick_solution
from oldmaid_sim.run.scheduler import (
    Job,
    Settings,
    _fastest_without_numba,
    check_playable,
    engines_for,
    play_and_count,
    run_jobs,
)

Rng: TypeAlias = (
    "int | np.integer[Any] | str | Sequence[int] | np.random.SeedSequence"
    " | np.random.BitGenerator | np.random.Generator | None"
)

_DEFAULT_GAMES = 1_000_000
# Seeds that the library generates have 15 digits at most, which a spreadsheet keeps exactly.
_GENERATED_SEEDS = 10**15
# A simulated theory has the games that should take about this long without numba. It has at least
# the fewest, and so many for each game under test that its own error matters little.
_THEORY_SECONDS = 1
_FEWEST_IN_THEORY = 1000
_THEORY_A_GAME = 10
_PRINTING_SECONDS = 5


def seed_from(rng: Any) -> int:
    """The seed that an `rng` argument stands for. A Generator is advanced."""
    if rng is None:
        return secrets.randbelow(_GENERATED_SEEDS)
    problem = (
        f"rng must be None, a whole number from 0 to 2**{MAX_SEED_BITS} - 1 (or its digits as "
        f"text), a SeedSequence or a Generator, not {checks.shown(rng)}"
    )
    if isinstance(rng, str):
        digits = rng.strip()
        if not (digits.isascii() and digits.isdigit() and len(digits) <= MAX_SEED_BITS):
            raise ValueError(problem)
        rng = int(digits)
    if isinstance(rng, numbers.Integral) and not isinstance(rng, bool):
        if not 0 <= int(rng) < 2**MAX_SEED_BITS:
            raise ValueError(problem)
        return int(rng)
    if isinstance(rng, list | tuple | np.ndarray):
        try:
            rng = np.random.SeedSequence(rng)
        except (TypeError, ValueError):
            raise ValueError(problem) from None
    if isinstance(rng, np.random.Generator):
        rng = rng.bit_generator
    # The raw output is used because numpy may change what Generator's methods return.
    words: Any
    if isinstance(rng, np.random.BitGenerator):
        words = rng.random_raw(2)
    elif isinstance(rng, np.random.SeedSequence):
        words = rng.generate_state(2, np.uint64)
    else:
        raise TypeError(problem)
    return (int(words[0]) << 64 | int(words[1])) % _GENERATED_SEEDS


def repeatable_seed(rng: object) -> int:
    """Like `seed_from`, for a call that repeats an earlier run and so can't use a new seed."""
    if rng is None or isinstance(rng, np.random.Generator | np.random.BitGenerator):
        raise TypeError(f"rng must be the run's own seed, result.seed, not {checks.shown(rng)}")
    return seed_from(rng)


def derived_seed(seed: int) -> int:
    """A second seed that depends only on the first, and gives independent games."""
    return seed_from(np.random.SeedSequence(seed, spawn_key=(1,)))


def simulate(
    game: Game,
    games: float | None = None,
    *,
    rng: Rng = None,
    precision: float | None = None,
    engine: str = "auto",
    workers: int | None = None,
    executor: Any = None,
    progress: bool | str = "auto",
) -> Result:
    """Play a game many times, in constant memory.

    The counts depend on `game`, the number of games and the seed, and on nothing else.

    Parameters
    ----------
    game : Game
        The rules, such as an `OldMaid`, a `preset` or your own `CardGame`.
    games : int, optional
        How many games, up to 10**12; a million by default. 1e7 is accepted.
    rng : int, str, SeedSequence or Generator, optional
        The seed, its digits as text, or a source to draw one from. By default a fresh seed is
        used, which the result keeps as `seed`.
    precision : float, optional
        Give this in place of `games` to play enough games that no seat's 95% interval reaches
        further than this on either side. The number of games is fixed beforehand.
    engine : {"auto", "numpy", "numba", "reference"}
        "auto" uses numba if it is installed, supports the game, and would save more time than
        it takes to start.
    workers : int, optional
        The number of threads; all usable cores by default. The numpy engine uses four at most,
        and never more than there are cores. With `executor`, it is the number of its workers to
        keep busy.
    executor : concurrent.futures.Executor or distributed.Client, optional
        Where to play, in place of threads. It is left open.
    progress : "auto" or bool
        "auto" shows a bar on long runs in terminals and notebooks.

    Examples
    --------
    >>> result = om.simulate(om.OldMaid(players=3), games=100_000, rng=1)
    >>> result.loss_by_seat()["estimate"].round(1).tolist()
    [0.2, 0.4, 0.4]
    """
    game = check_game(game)
    wanted = games_wanted(games, precision)
    settings = Settings(engine, workers, executor, progress)
    check_playable(game, settings.engine)
    job = Job(game, seed_from(rng), wanted)
    run_jobs([job], settings)
    return job.result()


def theory_of(
    tested: Result, game: Game, *, hurry: bool = False, settings: Settings | None = None
) -> Result:
    """A game as the model for a result: solved if that is quick, or else simulated repeatably.

    In a `hurry` it compiles nothing, and raises TimeoutError where it would keep a reader waiting.
    """
    check_playable(game, "auto")
    if solved := quick_solution(game):
        return solved
    plain = _fastest_without_numba(engines_for(game))
    seconds = plain.seconds(game)  # This is a formula, so every machine plays the same games.
    games = max(_THEORY_SECONDS / seconds, _FEWEST_IN_THEORY, _THEORY_A_GAME * (tested.games or 0))
    games = int(min(float(f"{games:.1g}"), _DEFAULT_GAMES))
    job = Job(game, 1 if tested.seed is None else derived_seed(tested.seed), games)
    if not hurry:
        settings = settings or Settings()
        check_playable(game, settings.engine)
        run_jobs([job], settings)
    elif games * seconds > _PRINTING_SECONDS:
        raise TimeoutError
    else:
        _play_in_time(job, plain)
    return job.result()


def _play_in_time(job: Job, engine: Engine) -> None:
    """Play in this thread, and cut short a user's code that is slower than was estimated."""
    game, key, halt = job.game, run_key(job.game, job.seed), Halt()

    def play() -> None:
        ready = engine.prepared(game, key)
        done = play_and_count(game, key, range(job.wanted), ready, False, halt)
        job.tally, job.engine = done.tally, done.engine

    timer = threading.Timer(_PRINTING_SECONDS, halt.set)
    with suppress(RuntimeError):  # A browser has no threads.
        timer.start()
    try:
        halt.run(play)
    except Exception:
        if halt.flag[0]:
            raise TimeoutError from None
        raise
    finally:
        timer.cancel()


Result._theory_of = theory_of


def check_games(games: object) -> int:
    return checks.whole_number("games", games, 1, MAX_GAMES, "the limit for one call")


def games_wanted(games: object, precision: object) -> int:
    if precision is None:
        return _DEFAULT_GAMES if games is None else check_games(games)
    if games is not None:
        raise ValueError(
            f"give {term('games')} or {term('precision')}, not both: "
            f"got {setting('games', games)} and {setting('precision', precision)}"
        )
    half_width = checks.real_number("precision", precision, 0, 1, ends=False)
    wanted = games_for_precision(max(half_width, 1e-100))
    if wanted > MAX_GAMES:
        raise ValueError(
            f"{setting('precision', half_width)} needs more than the limit of {MAX_GAMES:,} games; "
            "the finest is about 1e-6"
        )
    return wanted
