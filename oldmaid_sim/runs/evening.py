"""`evening`, which finds the chances of each round that an evening of play can reach."""

from typing import Any

from oldmaid_sim._util import checks
from oldmaid_sim._util.limits import MAX_ROUNDS
from oldmaid_sim.core.family import family_of
from oldmaid_sim.core.game import Game, check_game, rules_key, traits_of
from oldmaid_sim.results.evening import DEALERS, Evening
from oldmaid_sim.results.result import Result, is_observed, unfinished_count
from oldmaid_sim.runs.scheduler import Settings
from oldmaid_sim.runs.seeds import Rng, seed_from
from oldmaid_sim.runs.simulate import games_wanted
from oldmaid_sim.runs.sweep import sweep
from oldmaid_sim.stats.rounds import dealers_reached


def evening(
    game: Game | Result,
    rounds: int,
    dealer: str = "left",
    *,
    games: float | None = None,
    rng: Rng = None,
    precision: float | None = None,
    exact: bool = True,
    engine: str = "auto",
    workers: int | None = None,
    executor: Any = None,
    progress: bool | str = "auto",
) -> Evening:
    """Who loses how often in several rounds of Old Maid, calculated from one round's chances.

    Players keep their chairs and their skills, so with a bluffer each dealer's round is solved
    or simulated separately. `first` and `deal_from` follow the dealer.

    Parameters
    ----------
    game : OldMaid or Result
        The first round: a game from a deal, with a loser and no rule that names seats, or a
        result of one. If other dealers' rounds differ, they are solved or simulated as that
        result was.
    rounds : int
        From 1 to 10,000.
    dealer : {"left", "loser", "same"}
        Whether the deal passes to the left after a round, goes to the loser, or stays.
    exact : bool
        Solve a game that fits the solver. Otherwise it is simulated.
    games, rng, precision, engine, workers, executor, progress
        As for `simulate`, for each round that is simulated.

    Returns
    -------
    Evening

    Examples
    --------
    >>> om.evening(om.OldMaid(players=3), rounds=10).losses()["estimate"].round(2).tolist()
    [3.2, 3.39, 3.4]
    """
    first = game.game if isinstance(game, Result) else check_game(game)
    rounds = checks.whole_number("rounds", rounds, 1, MAX_ROUNDS, "the limit")
    dealer = checks.one_of("dealer", dealer, list(DEALERS))
    exact, wanted = checks.flag("exact", exact), games_wanted(games, precision)
    settings, seed = Settings(engine, workers, executor, progress), seed_from(rng)
    by_dealer = [
        family_of(first).evening_round(first, player)
        for player in dealers_reached(first.players, rounds, dealer)
    ]
    found = {rules_key(first): _finished(game)} if isinstance(game, Result) else {}
    missing = {rules_key(each): each for each in by_dealer if rules_key(each) not in found}
    if missing and isinstance(game, Result):
        if is_observed(game):
            raise ValueError(
                "these games were observed with one player dealing, and the players' skills "
                "differ, so they say nothing of the other dealers; use "
                + checks.setting("dealer", "same")
            )
        if game.games and game.seed is not None:  # The other rounds are simulated as this was.
            exact = False
            wanted = game.games if games is None and precision is None else wanted
            seed = game.seed if rng is None else seed
    if missing:
        runs = sweep(missing.values(), games=wanted, rng=seed, exact=exact, **vars(settings))
        found |= zip(missing, map(_finished, runs), strict=True)
    return Evening(first, rounds, dealer, tuple(found[rules_key(each)] for each in by_dealer))


def _finished(result: Result) -> Result:
    if unfinished_count(result):
        option = traits_of(result.game).cap_option
        raise ValueError(
            f"an evening needs a loser every round, but {unfinished_count(result):,} of "
            f"{result.games:,} games were unfinished at {option}={traits_of(result.game).cap:,}; "
            f"raise {checks.term(option)}"
        )
    return result
