"""A game's tables by seat, its overall shares and the statistics of its length."""

import math
from typing import Any, Literal

import numpy as np
import pandas as pd

from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.columns import BOUNDS, Table, with_units
from oldmaid_sim.core.game import TIED, Count, Game
from oldmaid_sim.core.tally import CounterSums, Frequencies, Observed, Tally
from oldmaid_sim.results.statistics import (
    Interval,
    bounded_mean_interval,
    check_confidence,
    counter_interval,
    mean_interval,
    share_interval,
)

_PERCENTILES = {"median": 50, "p90": 90, "p99": 99}


def in_unit(unit: Literal["share", "mean"], table: Table) -> Table:
    """Mark whether a table's estimates are shares or means, for `format_table`."""
    return with_units(table, dict.fromkeys(BOUNDS, "share" if unit == "share" else "number"))


def shares_by_seat(
    frequencies: Frequencies, weights: Array, confidence: float, comparisons: int = 1
) -> pd.DataFrame:
    interval = share_interval(frequencies, weights, confidence, comparisons)
    counts = {"count": weights} if isinstance(frequencies, Tally) else {}
    return in_unit("share", pd.DataFrame({**interval._asdict(), **counts}).rename_axis("seat"))


def one_share(
    frequencies: Frequencies, weight: Any, confidence: float, name: str
) -> "pd.Series[Any]":
    interval = share_interval(frequencies, weight, confidence)
    counts = {"count": weight} if isinstance(frequencies, Tally) else {}
    return in_unit("share", pd.Series({**interval._asdict(), **counts}, dtype=float, name=name))


def score_counts(game: Game) -> list[Count]:
    """The counts that give each seat a number, and so have a mean by seat."""
    return [count for count in game._traits.counts if count.kind in ("score", "counter")]


def mean_scores(
    frequencies: Frequencies, count: Count, confidence: float, comparisons: int = 1
) -> list[Interval]:
    rows, values = frequencies.counts[count.name], np.array(count.values)
    if count.kind == "counter":
        return [counter_interval(CounterSums(*row), confidence, comparisons) for row in rows]
    return [bounded_mean_interval(values, row, confidence, comparisons) for row in rows]


def table_mean(frequencies: Frequencies, name: str, confidence: float) -> Interval:
    return counter_interval(CounterSums(*frequencies.counts[name]), confidence)


def table_means(game: Game, frequencies: Frequencies) -> dict[str, Interval]:
    """The mean of each table counter that was recorded, with its 95% interval."""
    names = [name for name in game._table_counter_names if name in frequencies.counts]
    return {name: table_mean(frequencies, name, 0.95) for name in names}


def count_by_seat(
    frequencies: Frequencies, count: Count, confidence: float, comparisons: int = 1
) -> pd.DataFrame:
    if count.kind == "seat":
        return shares_by_seat(frequencies, frequencies.counts[count.name], confidence, comparisons)
    scores = mean_scores(frequencies, count, confidence, comparisons)
    return in_unit("mean", pd.DataFrame(scores, dtype=float).rename_axis("seat"))


def penalty_by_seat(losses: pd.DataFrame, mean_penalty: float) -> pd.DataFrame:
    return in_unit("mean", losses[["estimate", "low", "high"]].astype(float) * mean_penalty)


def _seat_counts(game: Game) -> list[Count]:
    return [count for count in game._traits.counts if count.kind in ("seat", "score", "counter")]


def seat_table_names(game: Game) -> list[str]:
    """The names of the tables by seat that a game has."""
    own = [count.name for count in _seat_counts(game)]
    return [game._traits.outcome, *own, *game._custom_penalties()]


def seat_tables(game: Game, frequencies: Frequencies) -> dict[str, pd.DataFrame]:
    """All of a result's tables by seat, with 95% intervals."""
    tables: dict[str, pd.DataFrame] = {
        game._traits.outcome: shares_by_seat(frequencies, frequencies.seat, 0.95)
    }
    for count in _seat_counts(game):
        if count.name in frequencies.counts:
            tables[count.name] = count_by_seat(frequencies, count, 0.95)
    for name in game._custom_penalties():
        tables[name] = penalty_by_seat(tables["loss"], game._mean_penalty(name) or 0)
    return tables


def overall_shares(game: Game, frequencies: Frequencies) -> dict[str, "pd.Series[Any]"]:
    """The "unfinished", "drawn" and "tied" shares that are worth giving, with 95% intervals."""
    capped = game._traits.cap and not isinstance(frequencies, Observed)
    weights: dict[str, Any] = {"unfinished": frequencies.unfinished} if capped else {}
    for name, weight in draws_and_ties(game, frequencies).items():
        if weight or (name == TIED.name and has_tie_rule(game)):
            weights[name] = weight
    return {name: one_share(frequencies, weight, 0.95, name) for name, weight in weights.items()}


def draws_and_ties(game: Game, frequencies: Frequencies) -> dict[str, int]:
    """How many games were "drawn" and "tied", where that applies and was recorded."""
    if game.players == 1 or isinstance(frequencies, Observed):
        return {}
    tied = frequencies.counts.get(TIED.name) if TIED in game._traits.counts else None
    return {"drawn": frequencies.drawn} | ({} if tied is None else {TIED.name: tied.item()})


def has_tie_rule(game: Game) -> bool:
    """The passing games settle ties by their rules. All others draw lots."""
    return game._traits.cap_option == "max_passes"


def any_finished(frequencies: Frequencies) -> bool:
    return not isinstance(frequencies, Tally) or frequencies.finished > 0


def fair_share(game: Game, frequencies: Frequencies) -> float:
    """The mean of the contending seats' chances, as a share of all games."""
    whole = frequencies.games if isinstance(frequencies, Tally) else 1
    return float(frequencies.seat.sum() / whole / len(contending_seats(game, frequencies)))


def contending_seats(game: Game, frequencies: Frequencies | None) -> list[int]:
    """The seats that should have equal chances, and any that lost or won without being dealt in."""
    if frequencies is None:
        return list(game._traits.contenders)
    dealt_in = game._contenders_given(frequencies.counts)
    return sorted({*dealt_in, *np.flatnonzero(frequencies.seat).tolist()})


def has_lengths(frequencies: Frequencies) -> bool:
    return not isinstance(frequencies, Tally) or frequencies.timed > 0


def length_summary(frequencies: Frequencies, confidence: float) -> dict[str, Any]:
    so_far = np.cumsum(frequencies.length)
    longest: float | None
    if isinstance(frequencies, Tally):
        (mean, low, high), std = mean_interval(
            np.arange(len(so_far)), frequencies.length, confidence
        )
        low = np.maximum(low, 0.0)
        unfinished = frequencies.unfinished / frequencies.games
        longest = None if unfinished else len(so_far) - 1
        whole, slack = frequencies.timed, 0.0
    else:
        check_confidence(confidence)
        mean = low = high = frequencies.mean
        std, unfinished, longest = frequencies.std, 0.0, frequencies.longest
        whole, slack = 1, 1e-10  # A share of exactly a half must not round to just under it.
    percentiles = {
        name: int(np.searchsorted(100 * so_far, percent * whole - slack))
        for name, percent in _PERCENTILES.items()
    }
    return {
        "mean": mean,
        "low": low,
        "high": high,
        "std": std,
        **{name: at if at < len(so_far) else math.inf for name, at in percentiles.items()},
        "max": math.inf if longest is None else longest,
        "unfinished": unfinished,
    }
