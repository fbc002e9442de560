"""`fairest_rules`, which ranks the ways to take turns by how fair they are."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

import pandas as pd

from oldmaid_sim.core import checks
from oldmaid_sim.core.game import Game, check_game
from oldmaid_sim.core.wording import listed, title_of
from oldmaid_sim.results.fairness import EXACT_ERROR
from oldmaid_sim.results.result import Result
from oldmaid_sim.results.summary import Summary, as_html, as_text, as_words, unfinished_note
from oldmaid_sim.run.simulate import Rng, derived_seed, simulate
from oldmaid_sim.run.sweep import sweep

_SHOWN_ROWS = 5


@dataclass(frozen=True, eq=False, repr=False)
class FairestRules:
    """A ranking of rules by their fairness, as `fairest_rules` returns it.

    Attributes
    ----------
    ranking : DataFrame
        Every combination of `first`, `order` and `if_out`, from `rank` 1, the smallest `gap`.
        The top row tends to look fairer than it is, because luck helped it to the top. The
        numbers count finished games only; if any game did not finish, a last column has the
        `unfinished` share. ``attrs["alike"]`` maps each rank to the others that it can't be told
        from, because their gaps are equal or differ by no more than noise.
    game : OldMaid
        The winner.
    result : Result
        The winner's numbers from fresh games, or its exact solution. These are the ones to quote.
    """

    ranking: pd.DataFrame
    game: Game
    result: Result

    def __repr__(self) -> str:
        return f"{as_text(self._summary())}\n\n{self._introduction}\n{self.result!r}"

    def _repr_html_(self) -> str:
        return f"{as_html(self._summary())}<p>{self._introduction}</p>{self.result._repr_html_()}"

    @property
    def _introduction(self) -> str:
        return "Rank 1, measured on fresh games:" if self.result.games else "Rank 1:"

    def _summary(self) -> Summary:
        alike, options = self.ranking.attrs["alike"], self.ranking.loc[:, :"gap"].columns[:-1]
        table = self.ranking.assign(**self.ranking.attrs["length_bounds"])
        top = as_words(table.head(max([_SHOWN_ROWS, *alike[1]])))
        top["can't be told from"] = [_ranks(alike[rank]) for rank in range(1, len(top) + 1)]
        finding = "Rank 1 is clearly the fairest."
        if alike[1] and self.result.games:
            finding = f"The games can't tell ranks {_ranks([1, *alike[1]])} apart."
        elif alike[1]:
            finding = f"Ranks {_ranks([1, *alike[1]])} are exactly as fair as each other."
        title = f"The fairest rules for {title_of(self.game, leave_out=tuple(options))}"
        source = f"{len(top)} of {len(self.ranking)} ranks; {self.ranking.attrs['source']}"
        return Summary(
            title, source, top, list(filter(None, [finding, unfinished_note(self.ranking)]))
        )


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
        The table: its players, deck and other options stay as they are. Choices that its house
        rules exclude are left out.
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
    grid = check_game(game)._fairness_options()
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
    runs = sweep(game, grid, rng=rng, exact=exact, skip_impossible=True, **running)
    # The gaps are rounded so that equally fair rules keep the grid's order, the plainest first.
    summary = runs.summary().sort_values("gap", kind="stable", key=lambda gap: gap.round(9))
    unfinished = ["unfinished"] if summary["unfinished"].any() else []
    ranking = summary[[*grid, "gap", "gap_low", "gap_high", "mean_length", *unfinished]]
    ranking.index = pd.RangeIndex(1, len(ranking) + 1, name="rank")
    # These wider intervals hold for all rows at once, so rows that don't overlap really differ.
    together = runs.summary(confidence=1 - 0.05 / len(runs)).loc[summary.index]
    alike = _overlapping(together["gap_low"].tolist(), together["gap_high"].tolist())
    ranking.attrs |= {"seed": runs.seed, "source": runs._grid.source(), "alike": alike}
    ranking.attrs["length_bounds"] = summary[["length_low", "length_high"]].to_dict("list")
    result = list(runs)[summary.index[0]]
    winner = result.game
    if result.games is not None:
        result = simulate(winner, rng=derived_seed(runs.seed), **running)
    return FairestRules(ranking, winner, result)


def _overlapping(lows: list[float], highs: list[float]) -> dict[int, list[int]]:
    """For each rank from 1, the other ranks whose intervals overlap its own."""
    ranked = list(enumerate(zip(lows, highs, strict=True), 1))
    return {
        rank: [
            other
            for other, (other_low, other_high) in ranked
            if other != rank and max(low, other_low) <= min(high, other_high) + EXACT_ERROR
        ]
        for rank, (low, high) in ranked
    }


def _ranks(ranks: list[int]) -> str:
    """Such as "1, 2 and 4 to 9"."""
    parts: list[object] = []
    for _, pairs in groupby(enumerate(ranks), lambda pair: pair[1] - pair[0]):
        run = [rank for _, rank in pairs]
        parts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    return listed(parts)
