"""Charts from the rows of `records`."""

import warnings

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator

from oldmaid_sim import checks
from oldmaid_sim.analysis.intervals import wilson
from oldmaid_sim.analysis.result import Result
from oldmaid_sim.games.old_maid.record_tables import (
    check_records,
    finishing_places,
    seat_column,
    singled_out,
    table_size,
)
from oldmaid_sim.plot.chart import Chart, ChartAxes
from oldmaid_sim.plot.legends import Entry
from oldmaid_sim.plot.seating import SEAT_AXIS, interval_label, seat_label, seat_ticks
from oldmaid_sim.plot.seats import exact_shares
from oldmaid_sim.plot.wording import Legend, Names, Switch, Wording, Words, check_names
from oldmaid_sim.words import counted


def places(
    records: pd.DataFrame,
    *,
    ax: Axes | None = None,
    caption: Switch = True,
    title: Switch = True,
    legend: Legend = True,
    names: Names = None,
    words: Words = None,
) -> ChartAxes:
    """Stacked bars of each seat's finishing places in Old Maid.

    Parameters
    ----------
    records : DataFrame
        From `records`. A seat that is still in when a game is stopped has no place.
    ax, caption, title, legend, names, words
        As for `loss_by_seat`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = om.plot.places(om.records(om.OldMaid(players=5), 10_000, rng=1))
    """
    wording = Wording(title, legend, caption, words)
    shares = finishing_places(records)["estimate"].unstack("place").to_numpy()
    players = len(shares)
    seats = check_names(names, players)
    last = "loses" if _last_place_loses(records, players) else "last"
    labels = ["1 (first out)", *map(str, range(2, players)), f"{players} ({last})"]

    chart = Chart(
        ax, wording, max(7.5, 3.5 + 0.3 * players), max(4.4, 1.4 + 0.28 * min(players, 18))
    )
    look = chart.look
    colours = [*colormaps["Blues"](np.linspace(0.85, 0.3, players - 1)), "#D55E00"]
    if (unplaced := 1 - shares.sum(axis=1)).max() > 1e-9:
        shares = np.column_stack([shares, unplaced])
        labels, colours = [*labels, "none (still in at the end)"], [*colours, look.grey]
    entries = []
    for place, (colour, label) in enumerate(zip(colours, labels, strict=True)):
        below = shares[:, :place].sum(axis=1)
        bars = chart.ax.bar(
            range(players), shares[:, place], 0.8, below, color=colour, ec=look.paper, lw=0.5
        )
        entries.append((bars, label))
    chart.x.cover(-0.55, players - 0.45)
    chart.y.cover(0, 1)
    chart.y.percentages()
    seat_ticks(chart.x, seats)
    chart.legend(entries[::-1], "Place")
    source = source_of_rows(records, len(records))
    return chart.finish(titled("Finishing places", records), SEAT_AXIS, "Games", source)


def convergence(
    records: pd.DataFrame,
    seat: int = 0,
    exact: Result | None = None,
    *,
    confidence: float = 0.95,
    ax: Axes | None = None,
    caption: Switch = True,
    title: Switch = True,
    legend: Legend = True,
    names: Names = None,
    words: Words = None,
) -> ChartAxes:
    """A seat's share of losses, or wins, and its interval, as games are added.

    Parameters
    ----------
    records : DataFrame
        From `records`, of any game; or your own, with a column `loser` or `winner` of seats.
    seat : int
        The seat to follow.
    exact : Result, optional
        The same game's exact result, to draw as a line.
    confidence, ax, caption, title, legend, names, words
        As for `loss_by_seat`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> game = om.OldMaid(players=3)
    >>> ax = om.plot.convergence(om.records(game, 10_000, rng=1), seat=0, exact=om.exact(game))
    """
    wording = Wording(title, legend, caption, words)
    column = seat_column(records) if isinstance(records, pd.DataFrame) else "loser"
    check_records(records, column)
    players, truth = table_size(records), None
    if exact is not None:
        outcome = "win" if column == "winner" else "loss"
        truth = exact_shares(exact, outcome, [records.attrs.get("rules")])
        if players not in (None, len(truth)):
            raise ValueError(f"exact is of another game than the one drawn: {exact.game!r}")
        players = len(truth)
    seats = singled_out(records, players)
    if players is None and seats.min() == 1 and len(seats) > 10 * seats.max():
        warnings.warn(f"no {column} is seat 0; seats are numbered from 0, the dealer", stacklevel=2)
    players = players or max(int(seats.max()) + 1, 2)
    seat = checks.whole_number("seat", seat, -players, players - 1) % players
    who = seat_label(check_names(names, players), seat)
    first = 10 if len(records) >= 100 else 1
    games = np.unique(np.geomspace(first, len(records), 400).round().astype(int))
    share = wilson(np.cumsum(seats == seat)[games - 1], games, confidence)

    chart = Chart(ax, wording)
    ax, colour, few = chart.ax, chart.look.palette[0], len(games) < 30
    powers = [10.0**power for power in range(12)] if chart.x.try_logarithms() else None
    band = ax.fill_between(games, share.low, share.high, color=colour, alpha=0.25, lw=4 * few)
    (line,) = ax.plot(games, share.estimate, "o-" if few else "-", color=colour)
    entries: list[Entry] = [(line, "estimate"), (band, interval_label(confidence))]
    reach = np.r_[share.low, share.high, [] if truth is None else truth[seat]]
    if truth is not None:
        level = ax.axhline(truth[seat], color=chart.look.ink, linestyle="--", linewidth=1)
        entries.append((level, f"exact: {truth[seat]:.2%}"))
    chart.x.cover(first * 0.9, max(len(records), 10) * 1.1)
    chart.y.cover(reach.min() - 0.04 * np.ptp(reach), reach.max() + 0.04 * np.ptp(reach))
    chart.x.numbers(locator=FixedLocator(powers) if powers else None)
    chart.y.percentages()
    chart.legend(entries)
    y_label = f"Games {'won' if column == 'winner' else 'lost'} by {who}"
    source = source_of_rows(records, len(records))
    return chart.finish(titled("An estimate settles", records), "Games played", y_label, source)


def titled(heading: str, table: pd.DataFrame) -> str:
    game = table.attrs.get("title")
    return f"{heading}: {table.attrs.get('words', {}).get(game, game)}" if game else heading


def source_of_rows(table: pd.DataFrame, games: int) -> str:
    seed = f", seed {table.attrs['seed']}" if "seed" in table.attrs else ""
    return counted(games, "game") + seed


def _last_place_loses(records: pd.DataFrame, players: int) -> bool:
    """It need not, under a house rule."""
    if "loser" not in records:
        return "winner" not in records
    return all(
        records[f"place_{seat}"].eq(players).fillna(False).eq(records["loser"] == seat).all()
        for seat in range(players)
    )
