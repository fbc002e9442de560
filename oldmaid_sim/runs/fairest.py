"""`fairest_rules`, which ranks the ways to take turns by how fair they are."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from oldmaid_sim._util import checks
from oldmaid_sim.core.family import family_of
from oldmaid_sim.core.game import Game, check_game
from oldmaid_sim.output.markup import html_block
from oldmaid_sim.results.result import Result
from oldmaid_sim.results.summary import unfinished_note
from oldmaid_sim.runs.seeds import Rng, derived_seed
from oldmaid_sim.runs.simulate import simulate
from oldmaid_sim.runs.sweep import sweep


@dataclass(frozen=True, eq=False, repr=False)
class FairestRules:
    """What `fairest_rules` returns.

    Attributes
    ----------
    ranking : DataFrame
        Every combination of `first`, `order` and `if_out`, from `rank` 1, the smallest `gap`.
        The top row tends to look fairer than it is, because luck helped it to the top. The
        figures count finished games only; if any game did not finish, a last column has the
        `unfinished` share.
    game : OldMaid
        The winner.
    result : Result
        The winner's figures from fresh games, or its exact solution. These are the ones to quote.
    """

    ranking: pd.DataFrame
    game: Game
    result: Result

    def __repr__(self) -> str:
        top = f"{self.ranking.head().to_string()}\n{unfinished_note(self.ranking)}".rstrip()
        return f"{top}\n\nThe winner, measured afresh:\n{self.result!r}"

    def _repr_html_(self) -> str:
        words = f"{unfinished_note(self.ranking)} The winner, measured afresh:".lstrip()
        top = html_block(f"{self.ranking.head().to_html()}<p>{words}</p>")
        return top + self.result._repr_html_()


def fairest_rules(
    game: Game,
    games: float | None = None,
    *,
    rng: Rng = None,
    precision: float | None = None,
    exact: bool = False,
    engine: str = "auto",
    workers: int | None = None,
    executor: Any = None,
    progress: bool | str = "auto",
) -> FairestRules:
    """Find the choice of `first`, `order` and `if_out` that makes a table fairest.

    Parameters
    ----------
    game : OldMaid
        The table: its players, deck and other options stay as they are.
    games, rng, precision, exact, engine, workers, executor, progress
        As for `sweep`. The winner is played again under a seed derived from `rng`.

    Returns
    -------
    FairestRules

    Examples
    --------
    >>> best = om.fairest_rules(om.OldMaid(players=3), exact=True)
    >>> len(best.ranking), best.game.order, best.game.if_out
    (12, 'reverse', 'previous')
    """
    grid = family_of(check_game(game)).fairness_options(game)
    if not grid:
        raise TypeError(f"game must be an OldMaid, not {checks.shown(game)}")
    running: dict[str, Any] = {
        "games": games,
        "precision": precision,
        "engine": engine,
        "workers": workers,
        "executor": executor,
        "progress": progress,
    }
    runs = sweep(game, grid, rng=rng, exact=exact, **running)
    # The gaps are rounded so that equally fair rules keep the grid's order, the plainest first.
    summary = runs.summary().sort_values("gap", kind="stable", key=lambda gap: gap.round(9))
    unfinished = ["unfinished"] if summary["unfinished"].any() else []
    ranking = summary[[*grid, "gap", "gap_low", "gap_high", "mean_length", *unfinished]]
    ranking.index = pd.RangeIndex(1, len(ranking) + 1, name="rank")
    ranking.attrs = {"seed": runs.seed}
    result = list(runs)[summary.index[0]]
    winner = result.game
    if result.games is not None:
        result = simulate(winner, rng=derived_seed(runs.seed), **running)
    return FairestRules(ranking, winner, result)
