"""`tournament`, which plays each strategy against a table of every other."""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

from oldmaid_sim._util import checks
from oldmaid_sim._util.limits import MAX_STRATEGIES
from oldmaid_sim.core.game import Game, check_game, check_own_code, traits_of
from oldmaid_sim.core.wording import option_label
from oldmaid_sim.results.cells import check_label
from oldmaid_sim.results.tournament import Tournament
from oldmaid_sim.runs.engine_choice import check_playable
from oldmaid_sim.runs.scheduler import Job, Settings, run_jobs
from oldmaid_sim.runs.seeds import Rng, seed_from
from oldmaid_sim.runs.simulate import games_wanted

LINE_UP_GAMES = 20_000  # there are many line-ups, and some play every game to the cap


def tournament(
    game: Game,
    strategies: Iterable[Any] | Mapping[Any, Any],
    *,
    games: float | None = None,
    rng: Rng = None,
    precision: float | None = None,
    engine: str = "auto",
    workers: int | None = None,
    executor: Any = None,
    progress: bool | str = "auto",
) -> Tournament:
    """Play each strategy alone against a table of each, in every seat in turn.

    Parameters
    ----------
    game : Game
        A game with a `strategy` option, such as `MyShipSails` or `GoFish`. The tournament's
        strategies take the place of its own.
    strategies : list, or mapping from label to strategy
        From 2 to 32: names, `Patient` objects, or instances of your own `Strategy`.
    games : int, optional
        For each line-up, which is a strategy in one seat against one table; 20,000 by default.
    rng, precision, engine, workers, executor, progress
        As for `simulate`, which each line-up equals.

    Returns
    -------
    Tournament

    Examples
    --------
    >>> contest = om.tournament(om.Ochse(max_passes=200), ["patient", "random"], games=500, rng=1)
    >>> contest.best_replies()["best_reply"].to_dict()
    {'patient': 'patient', 'random': 'patient'}
    """
    if not (option := traits_of(check_game(game)).strategy_option):
        raise ValueError(
            f"a tournament compares strategies, and {traits_of(game).name} "
            "has no strategies to rank"
        )
    wanted = LINE_UP_GAMES if games is precision is None else games_wanted(games, precision)
    settings = Settings(engine, workers, executor, progress)
    entrants = _entrants(game, option, strategies)
    line_ups = {}
    for strategy, against, seat in product(entrants, entrants, range(game.players)):
        seated = [entrants[strategy if each == seat else against] for each in range(game.players)]
        line_up = game.replace(**{option: seated[0] if strategy == against else seated})
        check_playable(line_up, settings.engine)
        line_ups[strategy, against, seat] = line_up
    seed = seed_from(rng)
    jobs = {line_up: Job(line_up, seed, wanted) for line_up in line_ups.values()}
    run_jobs(list(jobs.values()), settings)
    results = {key: jobs[line_up].result() for key, line_up in line_ups.items()}
    return Tournament(game, tuple(entrants), wanted, seed, results)


def _entrants(game: Game, option: str, strategies: object) -> dict[str, Any]:
    """The strategies in their normal form, by label."""
    wanted = "a list of strategies, such as ['patient', 'greedy']"
    if isinstance(strategies, set | frozenset):
        raise TypeError(f"strategies must be {wanted}; a set has no order")
    labels = list(strategies) if isinstance(strategies, Mapping) else None
    given = strategies.values() if isinstance(strategies, Mapping) else strategies
    tables = [
        game.replace(**{option: [each] * game.players})
        for each in checks.items_of("strategies", given, MAX_STRATEGIES, wanted=wanted)
    ]
    if len(tables) < 2:
        raise ValueError(f"a tournament needs at least 2 strategies, and got {len(tables)}")
    check_own_code(tables)
    entrants: dict[str, Any] = {}
    for place, table in enumerate(tables):
        strategy = getattr(table, option)[0]
        label = str(option_label(strategy) if labels is None else check_label(labels[place]))
        if label in entrants or strategy in entrants.values():
            raise ValueError(f"strategies has {checks.shown(label)} twice; enter each one once")
        entrants[label] = strategy
    return entrants
