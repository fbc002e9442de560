"""The tables and shares that a game's figures give."""

from typing import Any, Literal, TypeVar

import numpy as np
import pandas as pd

from oldmaid_sim.analysis.intervals import Interval, bounded_mean_interval, share_interval
from oldmaid_sim.arrays import Array
from oldmaid_sim.core.family import family_of
from oldmaid_sim.core.figures import Figures, Observed, Tally
from oldmaid_sim.core.game import Count, Game

_Table = TypeVar("_Table", pd.DataFrame, "pd.Series[Any]")


def in_unit(unit: Literal["share", "mean"], table: _Table) -> _Table:
    """Marks what a table's estimates are, for `format_table`."""
    table.attrs["unit"] = unit
    return table


def shares_by_seat(
    figures: Figures, weights: Array, confidence: float, family: int = 1
) -> pd.DataFrame:
    interval = share_interval(figures, weights, confidence, family)
    counts = {"count": weights} if isinstance(figures, Tally) else {}
    return in_unit("share", pd.DataFrame({**interval._asdict(), **counts}).rename_axis("seat"))


def one_share(figures: Figures, weight: Any, confidence: float, name: str) -> "pd.Series[Any]":
    interval = share_interval(figures, weight, confidence)
    counts = {"count": weight} if isinstance(figures, Tally) else {}
    return in_unit("share", pd.Series({**interval._asdict(), **counts}, dtype=float, name=name))


def score_counts(game: Game) -> list[Count]:
    return [count for count in game._counts if count.kind == "score"]


def mean_scores(
    figures: Figures, count: Count, confidence: float, family: int = 1
) -> list[Interval]:
    values = np.array(count.values)
    return [
        bounded_mean_interval(values, row, confidence, family) for row in figures.counts[count.name]
    ]


def count_by_seat(
    figures: Figures, count: Count, confidence: float, family: int = 1
) -> pd.DataFrame:
    if count.kind == "seat":
        return shares_by_seat(figures, figures.counts[count.name], confidence, family)
    scores = mean_scores(figures, count, confidence, family)
    return in_unit("mean", pd.DataFrame(scores, dtype=float).rename_axis("seat"))


def raps_by_seat(losses: pd.DataFrame, mean_raps: float) -> pd.DataFrame:
    return in_unit("mean", losses[["estimate", "low", "high"]].astype(float) * mean_raps)


def seat_table_names(game: Game) -> list[str]:
    """The tables by seat that suit a game."""
    own = [count.name for count in game._counts if count.kind != "flag"]
    return [game._outcome, *own, *(["raps"] if family_of(game).pays_raps(game) else [])]


def seat_tables(game: Game, figures: Figures) -> dict[str, pd.DataFrame]:
    """Those tables, with 95% intervals."""
    tables = {game._outcome: shares_by_seat(figures, figures.seat, 0.95)}
    for count in game._counts:
        if count.kind != "flag" and count.name in figures.counts:
            tables[count.name] = count_by_seat(figures, count, 0.95)
    if "raps" in seat_table_names(game):
        tables["raps"] = raps_by_seat(tables["loss"], family_of(game).mean_raps(game) or 0)
    return tables


def overall_shares(game: Game, figures: Figures) -> dict[str, "pd.Series[Any]"]:
    """Likewise, the shares of all games."""
    capped = game._cap and not isinstance(figures, Observed)
    weights: dict[str, Any] = {"unfinished": unfinished_games(figures)} if capped else {}
    for count in game._counts:
        if count.kind == "flag" and count.name in figures.counts:
            weights[count.name] = figures.counts[count.name].item()
    return {name: one_share(figures, weight, 0.95, name) for name, weight in weights.items()}


def unfinished_games(figures: Figures) -> int:
    return figures.games - figures.finished if isinstance(figures, Tally) else 0


def contending_seats(game: Game, figures: Figures | None) -> list[int]:
    """The seats that share the fair share. A house rule can single out one that had no cards."""
    if figures is None:
        return list(game._contenders)
    return sorted({*game._contenders_seen(figures.counts), *np.flatnonzero(figures.seat).tolist()})
