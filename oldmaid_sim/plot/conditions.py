"""Charts of the tables that are made from `records`."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from oldmaid_sim import checks
from oldmaid_sim.plot import ticks
from oldmaid_sim.plot.bars import BOUNDS, Bars, Series
from oldmaid_sim.plot.chart import Chart, ChartAxes
from oldmaid_sim.plot.lines import Points, draw_lines
from oldmaid_sim.plot.rows import source_of_rows, titled
from oldmaid_sim.plot.seating import SEAT_AXIS, SeatNames, interval_label, seat_label, seat_ticks
from oldmaid_sim.plot.wording import (
    Keyed,
    Legend,
    Names,
    Switch,
    Wording,
    Words,
    capitalised,
    check_names,
)

# What a condition is called in a title, and along an axis.
_CONDITIONS = {
    "holds_odd": ("by who starts with an odd card", ""),
    "hand": ("by the size of the opening hand", "Cards in hand after the opening discard"),
    "place": ("by finishing place", "Finishing place"),
}
_VALUES = {
    ("holds_odd", False): "starts with no odd card",
    ("holds_odd", True): "starts with an odd card",
}


def given(
    table: pd.DataFrame,
    *,
    ax: Axes | None = None,
    caption: Switch = True,
    title: Switch = True,
    legend: Legend = True,
    names: Names = None,
    words: Words = None,
) -> ChartAxes:
    """A figure for each seat under each of some conditions, with its interval.

    A condition that is a number, such as the size of a hand, runs along the axis with a line a
    seat. Any other becomes grouped bars.

    Parameters
    ----------
    table : DataFrame
        From `loss_given_odd`, `loss_given_hand_size`, `finishing_places`, `idle_draws` or
        `purgatory`, or some of its rows. Your own needs `estimate`, `low` and `high`, and an
        index of `seat` and at most one condition; a `count` column makes the figures shares.
    ax, caption, title, legend, names, words
        As for `loss_by_seat`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> games = om.records(om.preset("baba-nuki"), 10_000, rng=1)
    >>> om.plot.given(om.loss_given_odd(games)).get_ylabel()
    'Games lost'
    """
    wording = Wording(title, legend, caption, words)
    rows, condition = _checked(table)
    players = max(int(rows["seat"].max()) + 1, table.attrs.get("players", 0))
    seats = check_names(names, players)
    shares, level = "count" in table, table.attrs.get("confidence")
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
        _draw_bars(chart, rows, condition, seats, shares, level)
        along = SEAT_AXIS
    chart.y.numbers(
        ticks.percent if shares else ticks.number, most=1 if shares else np.inf, grid=True
    )
    measure = table.attrs.get("measure", "Games" if shares else "Estimate")
    heading = titled(f"{measure}, {in_title}" if condition else measure, table)
    source = source_of_rows(table, table.attrs["games"]) if "games" in table.attrs else ""
    return chart.finish(heading, along, measure, source)


def _checked(table: object) -> tuple[pd.DataFrame, str]:
    """The table's rows with a column `seat`, and the name of its condition's column, if any."""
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
    seats: SeatNames,
    shares: bool,
    level: float | None,
) -> None:
    groups = list(rows.groupby(condition, observed=True)) if condition else [("", rows)]
    series = [
        Series(_label(condition, value), part["seat"].to_numpy(), part[BOUNDS].to_numpy(), [colour])
        for (value, part), colour in zip(groups, chart.look.colours(len(groups)), strict=True)
    ]
    bars = Bars(chart, series)
    bars.intervals(interval_label(level))
    bars.finish(("{:.1%}" if shares else "{:,.2f}").format, len(seats))
    seat_ticks(chart.x, seats)
    chart.legend(bars.entries)


def _label(condition: str, value: object) -> str:
    if isinstance(value, bool | np.bool_):
        plain = f"{condition.replace('_', ' ')}: {'yes' if value else 'no'}"
        return Keyed(_VALUES.get((condition, bool(value)), plain), value)
    return str(value)
