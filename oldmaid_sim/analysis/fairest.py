"""The search for fairer rules: `fairest_rules` ranks them all, and `remedy` recommends one."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, groupby, product
from typing import Any, NamedTuple

import pandas as pd

from oldmaid_sim.core import checks
from oldmaid_sim.core.columns import free_name, with_units
from oldmaid_sim.core.game import Game, check_game
from oldmaid_sim.core.wording import listed, title_of
from oldmaid_sim.results.fairness import EXACT_ERROR
from oldmaid_sim.results.result import Result
from oldmaid_sim.results.statistics import wilson
from oldmaid_sim.results.summary import Summary, as_html, as_text, as_words, unfinished_note
from oldmaid_sim.results.sweep import Sweep
from oldmaid_sim.run.simulate import Rng, derived_seed, simulate
from oldmaid_sim.run.sweep import sweep

_SHOWN_ROWS = 5
# These limits keep the search for a remedy short.
_MOST_GAMES = 50_000
_MOST_DRAWS = 25e6  # in the whole search
_MOST_WAYS = 64  # With more combinations than this, fewer options are changed at once.
_WORTHWHILE = 0.01  # A smaller gain in the gap is not worth a change of rules.


class _Search:
    """Plays or solves some rules, as `sweep` does. `ranked` is their summary, the fairest first."""

    def __init__(
        self,
        rules: Game | list[Game],
        grid: Any,
        rng: Rng,
        *,
        exact: bool = False,
        **running: Any,
    ) -> None:
        self._running = running
        self.tried = sweep(rules, grid, rng=rng, exact=exact, skip_impossible=True, **running)
        # The gaps are rounded so that equally fair rules keep their order, the plainest first.
        self.ranked = self.tried.summary().sort_values(
            "gap", kind="stable", key=lambda gap: gap.round(9)
        )

    def drawn(self) -> "pd.Series[float]":
        """The share of games that named nobody, for each row of `ranked`."""
        shares = pd.Series([each._frequencies.drawn / (each.games or 1) for each in self.tried])
        return shares.reindex(self.ranked.index)

    def measured_again(self, row: int, **running: Any) -> Result:
        """The best of many noisy figures looks better than it is, so it gets fresh games."""
        result = list(self.tried)[row]
        if result.games is None:
            return result
        return simulate(result.game, rng=derived_seed(self.tried.seed), **self._running | running)


@dataclass(frozen=True, eq=False, repr=False)
class FairestRules:
    """A ranking of rules by their fairness, as `fairest_rules` returns it.

    Attributes
    ----------
    ranking : DataFrame
        Every combination of `first`, `order` and `if_out`, from `rank` 1, the smallest `gap`.
        The top row tends to look fairer than it is, because luck helped it to the top. The
        numbers count finished games only; if any game did not finish, a column has the
        `unfinished` share, and likewise for the `drawn` share. ``attrs["alike"]`` maps each rank
        to the others that it can't be told from, because their gaps are equal or differ by no
        more than noise.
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

    Examples
    --------
    >>> best = om.fairest_rules(om.OldMaid(players=3), exact=True)
    >>> len(best.ranking), best.game.order, best.game.if_out
    (12, 'reverse', 'previous')
    """
    grid = check_game(game)._fairness_options()
    if not grid:
        raise TypeError(f"game must be an OldMaid, not {checks.shown(game)}")
    search = _Search(
        game,
        grid,
        rng,
        exact=exact,
        games=games,
        precision=precision,
        engine=engine,
        workers=workers,
        executor=executor,
        progress=progress,
    )
    runs, summary = search.tried, search.ranked
    unfinished = ["unfinished"] if summary["unfinished"].any() else []
    ranking = summary[[*grid, "gap", "gap_low", "gap_high", "mean_length", *unfinished]]
    if (drawn := search.drawn()).any():
        column = free_name("drawn", game)
        ranking = with_units(ranking.assign(**{column: drawn}), {column: "share"})
    ranking.index = pd.RangeIndex(1, len(ranking) + 1, name="rank")
    # These wider intervals hold for all rows at once, so rows that don't overlap really differ.
    together = runs.summary(confidence=1 - 0.05 / len(runs)).loc[summary.index]
    alike = _overlapping(together["gap_low"].tolist(), together["gap_high"].tolist())
    ranking.attrs |= {"seed": runs.seed, "source": runs._grid.source(), "alike": alike}
    ranking.attrs["length_bounds"] = summary[["length_low", "length_high"]].to_dict("list")
    result = search.measured_again(summary.index[0])
    return FairestRules(ranking, result.game, result)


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


class Remedy(NamedTuple):
    tried: Sweep
    games_each: int
    fairer: Result | None = None  # from fresh games, and only if it is clearly fairer
    changed: tuple[str, ...] = ()  # the options in which its rules differ


def remedy(result: Result, seed: int, running: dict[str, Any]) -> Remedy | None:
    """Search briefly for a small change that is clearly fairer, if the game may need one."""
    game, now = result.game, result.fairness()
    # Only a gap that is clearly over 1 point can clearly fall by that much.
    if not game._fairness_options() or game._traits.position or now["verdict"] != "unfair":
        return None
    possible = _small_changes(game)
    ways, changes = list(possible), list(possible.values())
    games = _games_for_each(result, len(ways))
    search = _Search(ways, None, seed, games=games, **running)
    # Rules are no better for being fair in fewer finished games, or for drawing more of them.
    finish = search.ranked["unfinished"] <= result.unfinished_share()["high"] + _WORTHWHILE
    drawn = wilson(result._frequencies.drawn, result.games or games, 0.95)
    decide = search.drawn() <= drawn.high + _WORTHWHILE
    gain = now["gap"] - search.ranked["gap"][finish & decide]
    # Fewer changes are easier to adopt, and are preferred if they bring most of the gain.
    close = gain.index[gain >= 0.8 * gain.max()].tolist()
    best = min(close, key=lambda row: len(changes[row]), default=None)
    if best is not None and changes[best]:
        fresh = search.measured_again(best, games=5 * games)
        if fresh.fairness()["high"] + _WORTHWHILE < now["low"]:
            return Remedy(search.tried, games, fresh, changes[best])
    return Remedy(search.tried, games)


def _small_changes(game: Game) -> dict[Game, tuple[str, ...]]:
    """The game itself, and then other ways to play it, each with the options that it changes."""
    grid = game._setup_options() | game._fairness_options()

    def now(option: str) -> Any:
        value = getattr(game, option)
        return value % game.players if isinstance(value, int) else value  # Seats may be negative.

    others = {
        option: [value for value in values if value != now(option)]
        for option, values in grid.items()
    }
    ways: dict[Game, tuple[str, ...]] = {game: ()}
    for number in range(1, len(grid) + 1):
        more = {}
        for options in combinations(grid, number):
            # Moving the first card and moving the first turn come to much the same.
            if "deal_from" in options and number > 1:
                continue
            for values in product(*map(others.__getitem__, options)):
                with suppress(ValueError):  # The other options may exclude these.
                    more[game.replace(**dict(zip(options, values, strict=True)))] = options
        if number > 1 and len(ways) + len(more) > _MOST_WAYS:
            break
        ways |= more
    return ways


def _games_for_each(result: Result, ways: int) -> int:
    """This rests on the rules and the counts alone, so every engine gives the same advice."""
    traits = result.game._traits
    length, played = result.length(), result.games or _MOST_GAMES
    draws = 1 + length["mean"] + length["unfinished"] * (traits.cap or 0)
    # Many draws for each player mean large hands, in which each draw takes longer too.
    in_all = _MOST_DRAWS / draws / max(1, length["mean"] / result.game.players / 20)
    # House rules may run in plain Python, so their search is kept in step with the run.
    if traits.rule_fields:
        in_all = min(in_all, max(2 * played, 2000))
    return min(max(int(float(f"{in_all / ways:.2g}")), 10), played, _MOST_GAMES)
