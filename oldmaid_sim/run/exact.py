"""`exact`, which calls a game's solver."""

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import EXACT_STATES
from oldmaid_sim.core.engine import Solver
from oldmaid_sim.core.game import Game, check_game
from oldmaid_sim.core.progress import check_progress
from oldmaid_sim.results.result import Result


def exact(
    game: Game,
    *,
    fractions: bool = False,
    max_states: float | None = None,
    progress: bool | str = "auto",
) -> Result:
    """Solve Old Maid as a Markov chain.

    Probabilities are within 1e-9. So is the mean length, or within one part in 1e11 if that is
    more, as it is when extreme bluffing makes games last thousands of draws.

    Any preset fits with up to 4 players, small decks fit with more, and so does a late position
    at any table. A game that may take over half a minute gives a UserWarning first. One that
    may take over ten minutes or 4 GB is refused at once, with its estimated size.

    Parameters
    ----------
    game : OldMaid
        Any options but house rules, and a late discard together with bluffing.
    fractions : bool
        Give the loss probabilities and the mean length as `fractions.Fraction`.
    max_states : int, optional
        The largest chain to try, in place of the limits on time and memory. With `fractions` it
        is 2,000 by default.
    progress : "auto" or bool
        As for `simulate`.

    Returns
    -------
    Result
        With `games` and `seed` None, and every `low` and `high` equal to its estimate.

    Examples
    --------
    >>> game = om.OldMaid(players=2, deck=om.Deck.pairs(8))
    >>> 1 - om.exact(game, fractions=True).loss_by_seat().loc[0, "estimate"]
    Fraction(17, 33)
    """
    fractions, progress = checks.flag("fractions", fractions), check_progress(progress)
    if max_states is not None:
        max_states = checks.whole_number("max_states", max_states, 1, None)
    figures = solver_for(game).solve(game, max_states, progress, fractions=fractions)
    return Result(game, None, "exact", None, figures)


def fits(game: Game) -> bool:
    """Whether `exact` takes a game within its default limits."""
    solver = game._exact_solver()
    return solver is not None and not solver.unsupported(game) and solver.fits(game)


def quick_solution(game: Game) -> Result | None:
    solver = game._exact_solver()
    return exact(game, progress=False) if solver and solver.is_quick(game) else None


def solve_fitting(game: Game) -> Result:
    """Solve a game that `fits`, even if its true size is somewhat over the estimate."""
    return exact(game, max_states=4 * EXACT_STATES, progress=False)


def solver_for(game: Game) -> Solver:
    solver = check_game(game)._exact_solver()
    advice = f"use {checks.term('simulate()')}"
    if solver is None:
        raise ValueError(f"only Old Maid can be solved exactly, not {game._traits.name}; {advice}")
    if unsupported := solver.unsupported(game):
        raise ValueError(f"{unsupported} cannot be solved exactly; {advice}")
    return solver
