"""Heatmaps of a sweep or a comparison."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap, Normalize
from matplotlib.patches import Patch, Rectangle

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.wording import title_in_words
from oldmaid_sim.plot.comparisons import EITHER, Effects, are_clear
from oldmaid_sim.plot.drawing import BOUNDS, add_colour_bar, draw_cells, seat_ticks
from oldmaid_sim.plot.layout import Chart, ChartAxes
from oldmaid_sim.plot.style import BLUE_TO_RED, LOW_TO_HIGH
from oldmaid_sim.plot.sweeps import (
    VERDICTS,
    OptionValues,
    Pace,
    SummaryColumn,
    check_one_cell_each,
    in_percentage_points,
    narrowed,
    summary_column,
    too_many_options,
    unfinished_cells,
    with_seats,
)
from oldmaid_sim.plot.wording import (
    LegendOption,
    Names,
    TextOption,
    Wording,
    Words,
    any_position,
    capitalised,
    check_names,
    minus,
    number,
    seat_axis,
    value_labels,
)
from oldmaid_sim.results.cells import LabelledCells
from oldmaid_sim.results.comparison import multiples_of_fair
from oldmaid_sim.results.sweep import Sweep

# A scale spans at least this much, so that a small difference stays pale even if it is the largest.
_LEAST_SHARE = 0.1  # of all games
_LEAST_PART = 0.25  # of a fair share, or of the size of any other number
_NOISE_COLOUR = "#E2E2E2"


def seat_heatmap(
    runs: Sweep | pd.DataFrame,
    *,
    where: Mapping[str, Any] | None = None,
    ax: Axes | None = None,
    caption: TextOption = True,
    title: TextOption = True,
    legend: LegendOption = True,
    names: Names = None,
    words: Words = None,
    limit: float | None = None,
    relative: bool = True,
) -> ChartAxes:
    """Seat against table size: how far each seat's losses, or wins, are from a fair share.

    A fair share is the mean of the seats' chances, and games for one player are left out.
    Of a comparison, it shows how each seat's chance changes, in percentage points. A change that
    may be noise is grey and in brackets. Between a game with a loser and one with a winner, it
    shows how the gap changes.

    Parameters
    ----------
    runs : Sweep or DataFrame
        A sweep with one variant for each number of players, or a table from `Sweep.compare` or
        `compare`.
    where : mapping, optional
        A value or a list of values for any options, such as
        ``{"match": "rank", "players": [3, 5, 8]}``.
    limit : float, optional
        How far the colour scale reaches each way, so that several charts can share one. It is a
        fraction: 0.5 for 50% of a fair share, or in a comparison 0.05 for 5 points.
    relative : bool
        For a sweep, False writes each seat's plain chance. The colours and `limit` are then in
        points from a fair share.
    legend : bool or mapping
        Here the legend is the colour bar.

    Examples
    --------
    >>> runs = om.sweep(om.OldMaid(), {"players": range(2, 7)}, games=10_000, rng=1)
    >>> om.plot.seat_heatmap(runs).get_ylabel()
    'Players'
    """
    wording = Wording(title, legend, caption, words)
    relative = checks.flag("relative", relative)
    if limit is not None:
        limit = checks.real_number("limit", limit, 0, math.inf, ends=False)
    if isinstance(runs, pd.DataFrame):
        return _changes(Effects(runs, None, where), limit, ax, wording, names)
    grid = with_seats("seat_heatmap", narrowed(runs, where))._grid
    return _against_fair(grid, relative, limit, ax, wording, names)


def _against_fair(
    grid: LabelledCells,
    relative: bool,
    limit: float | None,
    ax: Axes | None,
    wording: Wording,
    names: Names,
) -> ChartAxes:
    cells = sorted(grid.cells, key=lambda cell: cell.game.players)
    sizes = [cell.game.players for cell in cells]
    if len(set(sizes)) < len(sizes):
        raise too_many_options(grid, "one kind of game, with one variant for each table size")
    outcome, *others = {cell.game._traits.outcome for cell in cells}
    if others:
        raise too_many_options(grid, "games that all have a loser or all a winner")
    _check_limit(limit, math.inf if relative else 1)
    seats = check_names(names, sizes[-1])
    position = any_position(cell.game for cell in cells)
    intervals = np.full((len(sizes), sizes[-1], 3), math.nan)
    for row, result in enumerate(cell.result for cell in cells):
        if result is not None:
            playing = result._fair_seats
            chances = getattr(result, f"{outcome}_by_seat")()[BOUNDS].to_numpy(float)
            rows = multiples_of_fair(result, 0.95) - 1 if relative else chances
            intervals[row, playing] = rows[playing]
    fair = np.array([[0 if relative else max(cell.fair_shares)] for cell in cells])
    excess = intervals[..., 0] - fair
    labels = np.char.add(_labels(intervals, "points", signed=relative), "%")

    chart = Chart(ax, wording, *_size(labels))
    noun = "Losses" if outcome == "loss" else "Wins"
    # At a large table, one point is a large part of a fair share.
    least = max(_LEAST_PART, 0.03 * sizes[-1]) if relative else _LEAST_SHARE
    reach = limit or _largest(excess, least)
    scale = _centred_scale(outcome == "loss", reach, -1, sizes[-1] - 1 if relative else 1)
    draw_cells(chart, excess, *scale, labels)
    note = unfinished_cells(grid)
    if not relative:  # A plain chance is a share of all games.
        note = note.replace("finished games only: ", "")
    share = ("an equal share" if position else "a fair share") + " of finished games" * bool(note)
    counts = [cell.result._frequencies for cell in cells if cell.result]
    if relative and any(each.drawn and not each.seat.any() for each in counts):
        note += "; blank where every finished game was drawn"
    if relative:
        add_colour_bar(chart, _signed, f"{noun} relative to {share}")
    else:
        add_colour_bar(chart, in_percentage_points, f"{noun} above {share}, in percentage points")
    seat_ticks(chart.x, seats, position=position)
    chart.y.categories(list(map(str, sizes)))
    heading = f"{noun} by seat and table size: {title_in_words(*(cell.game for cell in cells))}"
    return chart.finish(heading, seat_axis(position), "Players", grid.source() + note)


def _changes(
    shown: Effects, limit: float | None, ax: Axes | None, wording: Wording, names: Names
) -> ChartAxes:
    of_gap = shown.measure == "gap"
    groups = [group for group in shown.groups if of_gap or group["seat"].notna().all()]
    if not groups:
        raise ValueError(f"{shown.words!r} has no value for each seat; draw it with forest")
    most = 1 if shown.measure in ("loss", "win", EITHER, "gap") else math.inf
    _check_limit(limit, most)
    by_size = shown.varied == ["players"]
    if by_size:
        groups = sorted(groups, key=lambda group: group["players"].iloc[0])
    seats = [None] if of_gap else check_names(names, int(shown.rows["seat"].max()) + 1)
    intervals = np.full((len(groups), len(seats), 3), math.nan)
    noise = np.zeros(intervals.shape[:2], bool)
    for row, group in enumerate(groups):
        at = row, group["seat"].fillna(0).to_numpy(int)
        intervals[at], noise[at] = group[BOUNDS], ~are_clear(group)
    changes = intervals[..., 0]
    labels = _labels(intervals, "number" if shown.scale == 1 else "points")
    labels = np.where(noise, np.char.add(np.char.add("(", labels), ")"), labels)

    width, height = _size(labels)
    chart = Chart(ax, wording, width + (1 if by_size else 2), height + 0.6)
    before = _largest(shown.rows["baseline"].to_numpy(float), 0.01)
    least = _LEAST_SHARE if most == 1 else _LEAST_PART * before
    reach = limit or _largest(changes, least)
    more_is_red = shown.measure in ("loss", "loss_vs_fair", EITHER, "gap")
    scale = _centred_scale(more_is_red, reach, -most, most)
    draw_cells(chart, changes, *scale, labels)
    for row, seat in np.argwhere(noise):
        chart.ax.add_artist(Rectangle((seat - 0.5, row - 0.5), 1, 1, fc=_NOISE_COLOUR, lw=0))
    add_colour_bar(chart, number if shown.scale == 1 else in_percentage_points, shown.words)
    if noise.any():
        chart.legend([(Patch(fc=_NOISE_COLOUR, lw=0), "in brackets: may be noise")], below=True)
    if of_gap:
        chart.x.categories(["Gap between the worst and best seats"])
    else:
        seat_ticks(chart.x, seats, position=shown.position)
    x_label = "" if of_gap else seat_axis(shown.position)
    if not by_size:
        chart.y.categories([shown.name(group) for group in groups])
        return chart.finish(shown.title, x_label, "", shown.caption)
    chart.y.categories([str(group["players"].iloc[0]) for group in groups])
    variant = capitalised(shown.name(groups[0], leave_out="players"))
    heading = f"{variant}, {shown.title[:1].lower()}{shown.title[1:]}"
    return chart.finish(heading, x_label, "Players", shown.caption)


def _check_limit(limit: float | None, most: float) -> None:
    if limit and limit > most:
        raise ValueError(f"limit is a fraction, such as 0.05 for 5 points, so not {limit:g}")


def _largest(values: Array, at_least: float) -> float:
    return float(np.nanmax(np.abs(values), initial=at_least))


def _labels(intervals: Array, unit: str, *, signed: bool = True) -> Array:
    labels = value_labels(intervals.reshape(-1, 3), unit, signed=signed)
    return np.reshape(labels, intervals.shape[:2])


def _size(labels: Array) -> tuple[float, float]:
    (rows, seats), cell = labels.shape, max(0.48, 0.085 * max(map(len, labels.flat)))
    return max(6.0, 2.8 + cell * min(seats, 32)), max(3.2, 1.9 + 0.3 * min(rows, 40))


def _centred_scale(
    more_is_worse: bool, reach: float, least: float, most: float
) -> tuple[ListedColormap, Normalize]:
    """Return shades that are palest at zero and darkest at ±reach, cut to the possible values."""
    palette = BLUE_TO_RED if more_is_worse else BLUE_TO_RED.reversed()
    low, high = max(-reach, least), min(reach, most)
    shades = palette(0.5 + 0.5 * np.linspace(low, high, 256) / reach)
    return ListedColormap(shades), Normalize(low, high)


def heatmap(
    runs: Sweep,
    column: str,
    x: str,
    y: str,
    *,
    where: Mapping[str, Any] | None = None,
    tolerance: float = 0.01,
    minutes: float | None = None,
    seconds_per_draw: Pace = None,
    ax: Axes | None = None,
    caption: TextOption = True,
    title: TextOption = True,
    legend: LegendOption = True,
    words: Words = None,
    limits: tuple[float, float] | None = None,
) -> ChartAxes:
    """One column of a sweep's summary, over two of its options.

    The scale of a gap or a share starts at zero.

    Parameters
    ----------
    runs : Sweep
        It must have one cell for each pair of values.
    column : str
        A column of `Sweep.summary`, such as "gap", "mean_length" or "verdict".
    x, y : str
        The options to go across and down.
    limits : (float, float), optional
        The ends of the colour scale, so that several charts can share one. They are in the
        summary's units, so ``(0, 0.2)`` for gaps of up to 20 points.
    tolerance, minutes : float, optional
        As for `Sweep.summary`, for its "verdict" and "ends_within".
    seconds_per_draw : float or mapping, optional
        One pace, or one for each label in the `game` column. With it, lengths are in minutes, as
        are their `limits`. Games that count different steps are in minutes even without it, at
        5 seconds a step.
    where, legend
        As for `seat_heatmap`.

    Examples
    --------
    >>> grid = {"players": [3, 4], "order": ["offer", "reverse"]}
    >>> runs = om.sweep(om.OldMaid(), grid, games=10_000, rng=1)
    >>> om.plot.heatmap(runs, "gap", x="players", y="order").get_ylabel()
    'Order of play'
    """
    wording = Wording(title, legend, caption, words)
    runs = narrowed(runs, where)
    grid = runs._grid
    shown = summary_column(runs, column, tolerance, 0.95, minutes, seconds_per_draw)
    across, down = OptionValues(grid, x), OptionValues(grid, y)
    check_one_cell_each(grid, x, y)
    values = np.full((len(down), len(across)), math.nan)
    labels = np.full(values.shape, "", object)
    values[down.codes, across.codes], labels[down.codes, across.codes] = shown.values, shown.labels
    scale = _colour_range(shown, limits)

    verdicts = shown.measure == "verdict"
    cell = 0.55 if across.are_numbers and not verdicts else 1.1
    cell = max(cell, 0.085 * max(map(len, shown.labels)))
    width = (2.5 if down.are_numbers else 4.1) + cell * len(across)
    height = 2.0 + len(down) * (0.3 if down.are_numbers else 0.45)
    chart = Chart(ax, wording, min(max(width, 6.5), 20), min(max(height, 3.4), 12))
    draw_cells(chart, values, LOW_TO_HIGH, scale, labels)
    add_colour_bar(
        chart,
        shown.format_tick,
        shown.with_unit,
        range(len(VERDICTS)) if verdicts else None,
        whole=shown.measure in ("worst_seat", "best_seat"),
    )
    chart.x.categories(across.under_heading())
    chart.y.categories(down.under_heading())
    heading = f"{shown.with_unit}: {title_in_words(*(cell.game for cell in grid.cells))}"
    return chart.finish(heading, across.heading, down.heading, shown.caption)


def _colour_range(column: SummaryColumn, limits: object) -> Normalize:
    if column.measure == "verdict":
        if limits is not None:
            raise ValueError("a verdict is not a number, so it takes no limits")
        return BoundaryNorm(np.arange(len(VERDICTS) + 1) - 0.5, 256)
    least, most = column.possible
    if limits is not None:
        if not isinstance(limits, tuple | list | np.ndarray) or len(limits) != 2:
            raise TypeError(f"limits must be a low and a high end, not {checks.shown(limits)}")
        name = f"each of limits, in the units of the summary's {column.measure!r},"
        low, high = (checks.real_number(name, end, least, most) for end in limits)
        if not -math.inf < low < high < math.inf:
            raise ValueError(f"limits must be finite, with the low end first, not {limits}")
        return Normalize(low, high)
    finite = column.values[np.isfinite(column.values)].tolist() or [0]
    low, high = 0 if column.from_zero else min(finite), max(finite)
    if most == 1:
        high = max(high, _LEAST_SHARE)
    elif column.measure not in ("worst_seat", "best_seat", "log10_p"):
        high = max(high, low + _LEAST_PART * max(abs(low), abs(high)))
    if high == low:
        high = min(low + 1, most)
        low = high - 1
    return Normalize(low, high)


def _signed(share: float) -> str:
    return minus(f"{share:+.0%}") if round(100 * share) else "0%"
