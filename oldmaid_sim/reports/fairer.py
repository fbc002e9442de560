"""A short search for a clearly fairer way to start a game or to take turns."""

import math
from typing import Any, NamedTuple

import pandas as pd

from oldmaid_sim.core.game import Game
from oldmaid_sim.core.wording import counted, listed, option_in_words
from oldmaid_sim.reports.findings import rounded
from oldmaid_sim.results.result import Result
from oldmaid_sim.results.sweep import Sweep
from oldmaid_sim.run.simulate import derived_seed, simulate
from oldmaid_sim.run.sweep import cells_of, sweep

_MOST_GAMES = 50_000
_MOST_DRAWS = 25e6  # in the whole search
_MOST_WAYS = 32  # With more combinations than this, the options are changed one at a time.
_WORTHWHILE = 0.01  # A smaller gain in the gap is not worth a change of rules.


class Search(NamedTuple):
    tried: Sweep
    finding: str
    fairer: Result | None = None  # from fresh games, and only if it is clearly fairer
    change: str = ""


def search(result: Result, seed: int, running: dict[str, Any]) -> Search | None:
    """Try the family's `fairness_options`, unless the game is fair or has no such options."""
    game, now = result.game, result.fairness()
    grid = game._fairness_options()
    if not grid or game._traits.position or now["verdict"] == "fair" or math.isnan(now["gap"]):
        return None

    def changed(other: Game) -> list[str]:
        return [option for option in grid if getattr(other, option) != getattr(game, option)]

    ways = [cell.game for cell in cells_of(game, grid, "auto", skip_impossible=True)[0]]
    if len(ways) > _MOST_WAYS:
        ways = [way for way in ways if len(changed(way)) <= 1]
    games = _games_for_each(result, len(ways))
    tried = sweep(ways, games=games, rng=seed, **running)
    table = tried.summary().assign(rules=pd.Series(ways))
    # Rules are no better for being fair in fewer finished games.
    table = table[table["unfinished"] <= result.unfinished_share()["high"] + _WORTHWHILE]
    # Fewer changes are easier to adopt, and are preferred if they bring most of the gain.
    gain = now["gap"] - table["gap"]
    close = table[gain >= 0.8 * gain.max()].sort_values("gap")
    best = min(close["rules"], key=lambda rules: len(changed(rules)), default=game)
    if best != game:
        # The best of many noisy figures looks better than it is, so it is measured again.
        fresh = simulate(best, 5 * games, rng=derived_seed(seed), **running)
        then = fresh.fairness()
        if then["high"] + _WORTHWHILE < now["low"]:
            change = ", ".join(option_in_words(best, option) for option in changed(best))
            typed = listed(f"{option}={getattr(best, option)!r}" for option in changed(best))
            before, after = (
                rounded(*each[["gap", "low", "high"]], unit="points") for each in (now, then)
            )
            finding = (
                f"The rule “{change}” ({typed}) is clearly fairer: "
                f"it cuts the gap from {before} points to about {after}."
            )
            return Search(tried, finding, fresh, change)
    return Search(
        tried,
        f"A trial of {len(ways)} ways to start and to take turns, with "
        f"{counted(games, 'game')} each, found none that is clearly fairer.",
    )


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
    return min(max(int(float(f"{in_all / ways:.1g}")), 10), played, _MOST_GAMES)
