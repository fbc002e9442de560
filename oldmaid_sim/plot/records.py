"""Charts of the rows from `records`, and of the tables that are made from them."""

import warnings

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator

from oldmaid_sim.analysis.records import (
    check_records,
    finishing_places,
    names_seat,
    seat_column,
    singled_out,
    table_size,
)
from oldmaid_sim.core import checks
from oldmaid_sim.core.columns import unit_of
from oldmaid_sim.core.wording import counted
from oldmaid_sim.plot.drawing import BOUNDS, Bars, BarSeries, Points, draw_lines, seat_ticks
from oldmaid_sim.plot.layout import Chart, ChartAxes, Entry
from oldmaid_sim.plot.seats import exact_shares
from oldmaid_sim.plot.wording import (
    LegendOption,
    Names,
    TextOption,
    ValueLabel,
    Wording,
    Words,
    capitalised,
    check_names,
    interval_label,
    number,
    percent,
    seat_axis,
    seat_label,
)
from oldmaid_sim.results.result import Result
from oldmaid_sim.results.statistics import wilson

# Each condition has a phrase for the title, and a label for the x axis.
_CONDITIONS = {
    "holds_odd": ("by who starts with an odd card", ""),
    "hand": ("by the size of the opening hand", "Cards in hand after the opening discard"),
    "place": ("by finishing place", "Finishing place"),
}
_CONDITION_LABELS = {
    ("holds_odd", False): "starts with no odd card",
    ("holds_odd", True): "starts with an odd card",
}


def places(
    records: pd.DataFrame,
    *,
    ax: Axes | None = None,
    caption: TextOption = True,
    title: TextOption = True,
    legend: LegendOption = True,
    names: Names = None,
    words: Words = None,
) -> ChartAxes:
    """Stacked bars of each seat's finishing places in Old Maid.

    Parameters
    ----------
    records : DataFrame
        From `records`. A seat that is still in when a game is stopped has no place.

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
    theme = chart.theme
    colours = [*colormaps["Blues"](np.linspace(0.85, 0.3, players - 1)), "#D55E00"]
    if (unplaced := 1 - shares.sum(axis=1)).max() > 1e-9:
        shares = np.column_stack([shares, unplaced])
        labels, colours = [*labels, "none (still in at the end)"], [*colours, theme.grey]
    entries = []
    for place, (colour, label) in enumerate(zip(colours, labels, strict=True)):
        below = shares[:, :place].sum(axis=1)
        bars = chart.ax.bar(
            range(players), shares[:, place], 0.8, below, color=colour, ec=theme.background, lw=0.5
        )
        entries += [(bars, label)] if shares[:, place].any() else []
    chart.x.cover(-0.55, players - 0.45)
    chart.y.cover(0, 1)
    chart.y.percentages()
    position = records.attrs.get("position", False)
    seat_ticks(chart.x, seats, position=position)
    chart.legend(entries[::-1], "Place")
    source = _source(records, len(records))
    return chart.finish(_titled("Finishing places", records), seat_axis(position), "Games", source)


def convergence(
    records: pd.DataFrame,
    seat: int = 0,
    exact: Result | None = None,
    *,
    confidence: float = 0.95,
    ax: Axes | None = None,
    caption: TextOption = True,
    title: TextOption = True,
    legend: LegendOption = True,
    names: Names = None,
    words: Words = None,
) -> ChartAxes:
    """A seat's share of losses, or wins, and its interval, as games are added.

    Those that it shares with other seats count too.

    Parameters
    ----------
    records : DataFrame
        From `records`, of any game; or your own, with a column `loser` or `winner` of seats.
    exact : Result, optional
        The same game's exact result, to draw as a line.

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
    by_whom = f" by {who}" if players > 1 or names is not None else ""
    first = 10 if len(records) >= 100 else 1
    games = np.unique(np.geomspace(first, len(records), 400).round().astype(int))
    share = wilson(
        np.cumsum(names_seat(records, seat).to_numpy(bool))[games - 1], games, confidence
    )

    chart = Chart(ax, wording)
    ax, colour, few = chart.ax, chart.theme.palette[0], len(games) < 30
    powers = [10.0**power for power in range(10)] if chart.x.try_log_scale() else None
    band = ax.fill_between(games, share.low, share.high, color=colour, alpha=0.25, lw=4 * few)
    (line,) = ax.plot(games, share.estimate, "o-" if few else "-", color=colour)
    entries: list[Entry] = [(line, "estimate"), (band, interval_label(confidence))]
    reach = np.r_[share.low, share.high, [] if truth is None else truth[seat]]
    if truth is not None:
        level = ax.axhline(truth[seat], color=chart.theme.ink, linestyle="--", linewidth=1)
        entries.append((level, f"exact: {truth[seat]:.2%}"))
    chart.x.cover(first * 0.9, max(len(records), 10) * 1.1)
    chart.y.cover(reach.min() - 0.04 * np.ptp(reach), reach.max() + 0.04 * np.ptp(reach))
    chart.x.numbers(locator=FixedLocator(powers) if powers else None)
    chart.y.percentages()
    chart.legend(entries)
    y_label = f"Games {'won' if column == 'winner' else 'lost'}{by_whom}"
    source = _source(records, len(records))
    return chart.finish(_titled("An estimate settles", records), "Games played", y_label, source)


def _titled(heading: str, table: pd.DataFrame) -> str:
    game = table.attrs.get("title")
    return f"{heading}: {table.attrs.get('words', {}).get(game, game)}" if game else heading


def _source(table: pd.DataFrame, games: int) -> str:
    seed = f", seed {table.attrs['seed']}" if "seed" in table.attrs else ""
    return counted(games, "game") + seed + str(table.attrs.get("model_note", ""))


def _last_place_loses(records: pd.DataFrame, players: int) -> bool:
    """Return whether the last place always loses, which a house rule can change."""
    if "loser" not in records:
        return "winner" not in records
    return all(
        records[f"place_{seat}"].eq(players).fillna(False).eq(names_seat(records, seat)).all()
        for seat in range(players)
    )


def given(
    table: pd.DataFrame,
    *,
    ax: Axes | None = None,
    caption: TextOption = True,
    title: TextOption = True,
    legend: LegendOption = True,
    names: Names = None,
    words: Words = None,
) -> ChartAxes:
    """An estimate and its interval for each seat, under each value of a condition.

    A condition that is a number, such as the size of a hand, runs along the axis with a line for
    each seat. Any other condition is drawn as grouped bars.

    Parameters
    ----------
    table : DataFrame
        From `loss_given_odd`, `loss_given_hand_size`, `finishing_places`, `idle_draws` or
        `purgatory`, or some of its rows. Your own needs `estimate`, `low` and `high`, and an
        index of `seat` and at most one condition; a `count` column marks the values as shares.

    Examples
    --------
    >>> games = om.records(om.preset("baba-nuki"), 10_000, rng=1)
    >>> om.plot.given(om.loss_given_odd(games)).get_ylabel()
    'Games lost'
    """
    wording = Wording(title, legend, caption, words)
    rows, condition = _rows_and_condition(table)
    players = max(int(rows["seat"].max()) + 1, table.attrs.get("players", 0))
    seats = check_names(names, players)
    shares, level = unit_of(table, "estimate") == "share", table.attrs.get("confidence")
    plain = condition.replace("_", " ")
    in_title, along = _CONDITIONS.get(condition, (f"by {plain}", capitalised(plain)))

    chart = Chart(ax, wording, width=max(7.5, 3.5 + 0.5 * min(players, 16)))
    if condition and rows[condition].dtype.kind in "iuf":
        lines = {
            seat_label(seats, seat): Points.of(rows[rows["seat"] == seat], condition)
            for seat in sorted(set(rows["seat"]))
        }
        chart.legend(draw_lines(chart, lines, level))
        chart.x.numbers(whole=rows[condition].dtype.kind != "f")
    else:
        _draw_bars(chart, rows, condition, len(seats), shares, level)
        position = table.attrs.get("position", False)
        seat_ticks(chart.x, seats, position=position)
        along = seat_axis(position)
    chart.y.numbers(percent if shares else number, grid=True)
    measure = table.attrs.get("measure", "Games" if shares else "Estimate")
    heading = _titled(f"{measure}, {in_title}" if condition else measure, table)
    source = _source(table, table.attrs["games"]) if "games" in table.attrs else ""
    return chart.finish(heading, along, measure, source)


def _rows_and_condition(table: object) -> tuple[pd.DataFrame, str]:
    """Return the table's rows with a column `seat`, and the name of any condition's column."""
    if not isinstance(table, pd.DataFrame) or not set(BOUNDS) <= set(table.columns):
        raise TypeError(
            "table must have the columns estimate, low and high, as one from loss_given_odd() "
            f"has, not {checks.shown(table)}"
        )
    levels = list(table.index.names)
    if "seat" not in levels or len(levels) > 2 or None in levels or not table.index.is_unique:
        raise ValueError(
            "table must have one row for each seat, or for each seat and condition, in its index; "
            "to pick one seat, use table.loc[[seat]]"
        )
    rows = table[BOUNDS].astype(float).reset_index()
    if rows.empty:
        raise ValueError("table has no rows")
    for seat in rows["seat"].unique():
        checks.whole_number("a seat", seat, 0, table.attrs.get("players", 1000) - 1)
    return rows.astype({"seat": int}), next((str(name) for name in levels if name != "seat"), "")


def _draw_bars(
    chart: Chart,
    rows: pd.DataFrame,
    condition: str,
    players: int,
    shares: bool,
    level: float | None,
) -> None:
    groups = list(rows.groupby(condition, observed=True)) if condition else [("", rows)]
    series = [
        BarSeries(
            _condition_label(condition, value),
            part["seat"].to_numpy(),
            part[BOUNDS].to_numpy(),
            [colour],
        )
        for (value, part), colour in zip(groups, chart.theme.colours(len(groups)), strict=True)
    ]
    bars = Bars(chart, series)
    bars.intervals(interval_label(level))
    bars.finish("share" if shares else "number", players)
    chart.legend(bars.entries)


def _condition_label(condition: str, value: object) -> str:
    if isinstance(value, bool | np.bool_):
        plain = f"{condition.replace('_', ' ')}: {'yes' if value else 'no'}"
        return ValueLabel(_CONDITION_LABELS.get((condition, bool(value)), plain), value)
    return str(value)
