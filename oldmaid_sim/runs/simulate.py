"""`simulate`, which plays many games and keeps their counts."""

from typing import Any

from oldmaid_sim._util import checks
from oldmaid_sim._util.checks import setting, term
from oldmaid_sim._util.limits import MAX_GAMES
from oldmaid_sim.core.game import Game, check_game
from oldmaid_sim.results.result import Result
from oldmaid_sim.runs.engine_choice import check_playable
from oldmaid_sim.runs.scheduler import Job, Settings, run_jobs
from oldmaid_sim.runs.seeds import Rng, seed_from
from oldmaid_sim.stats.intervals import games_for_precision

DEFAULT_GAMES = 1_000_000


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

    Returns
    -------
    Result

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


def check_games(games: object) -> int:
    return checks.whole_number("games", games, 1, MAX_GAMES, "the limit for one call")


def games_wanted(games: object, precision: object) -> int:
    if precision is None:
        return DEFAULT_GAMES if games is None else check_games(games)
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
