"""Heatmaps of a sweep."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, CenteredNorm, Normalize

from oldmaid_sim.core.wording import title_in_words
from oldmaid_sim.plot._layout.chart import Chart, ChartAxes
from oldmaid_sim.plot.drawing import add_colour_bar, draw_cells, seat_ticks
from oldmaid_sim.plot.style import BLUE_TO_RED, LOW_TO_HIGH
from oldmaid_sim.plot.sweeps import (
    VERDICTS,
    OptionValues,
    SummaryColumn,
    common_outcome,
    summary_column,
    tells_cells_apart,
    too_many_options,
    unfinished_cells,
)
from oldmaid_sim.plot.wording import (
    SEAT_AXIS,
    LegendOption,
    Names,
    TextOption,
    Wording,
    Words,
    check_names,
    minus,
)
from oldmaid_sim.results.result import fair_seats
from oldmaid_sim.results.sweep import Sweep, grid_of, narrowed

_LEAST_GAP = 0.05  # A scale of gaps reaches at least this, so that a fair game stays pale.


def seat_heatmap(
    runs: Sweep,
    *,
    where: Mapping[str, Any] | None = None,
    ax: Axes | None = None,
    caption: TextOption = True,
    title: TextOption = True,
    legend: LegendOption = True,
    names: Names = None,
    words: Words = None,
) -> ChartAxes:
    """Seat against table size: how far each seat's losses, or wins, are from a fair share.

    Parameters
    ----------
    runs : Sweep
        It must have one cell for each number of players.
    where : mapping, optional
        Values for the sweep's other options, such as ``{"match": "rank"}``.
    ax, caption, title, legend, names, words
        As for `loss_by_seat`. The legend is the colour bar.

    Returns
    -------
    Axes

    Examples
    --------
    >>> runs = om.sweep(om.OldMaid(), {"players": range(2, 7)}, games=10_000, rng=1)
    >>> om.plot.seat_heatmap(runs).get_ylabel()
    'Players'
    """
    wording = Wording(title, legend, caption, words)
    grid = grid_of(narrowed(runs, where))
    cells = sorted(grid.cells, key=lambda cell: cell.game.players)
    sizes = [cell.game.players for cell in cells]
    if len(set(sizes)) < len(sizes):
        raise too_many_options(grid, "one kind of game, with one cell for each table size")
    outcome, seats = common_outcome(grid), check_names(names, sizes[-1])
    relative = np.full((len(sizes), sizes[-1]), math.nan)
    for row, result in enumerate(cell.result for cell in cells):
        if result is not None:
            playing = list(fair_seats(result))
            shares = getattr(result, f"{outcome}_by_seat")()["estimate"].to_numpy(float)[playing]
            if shares.any():  # Dividing by the mean compares finished games only.
                relative[row, playing] = shares / shares.mean() - 1

    width, height = max(6.0, 2.8 + 0.48 * min(sizes[-1], 20)), max(3.2, 1.9 + 0.3 * len(sizes))
    chart = Chart(ax, wording, width, height)
    noun, colours = (
        ("Losses", BLUE_TO_RED) if outcome == "loss" else ("Wins", BLUE_TO_RED.reversed())
    )
    reach = max(np.abs(np.nan_to_num(relative)).max(), 0.25)  # The minimum keeps noise pale.
    draw_cells(chart, relative, colours, CenteredNorm(0, reach), _signed)
    note = unfinished_cells(grid)
    add_colour_bar(
        chart, _signed, f"{noun} relative to a fair share{' of finished games' if note else ''}"
    )
    seat_ticks(chart.x, seats)
    chart.y.categories(list(map(str, sizes)))
    heading = f"{noun} by seat and table size: {title_in_words(*(cell.game for cell in cells))}"
    return chart.finish(heading, SEAT_AXIS, "Players", grid.source() + note)


def heatmap(
    runs: Sweep,
    column: str,
    x: str,
    y: str,
    *,
    where: Mapping[str, Any] | None = None,
    tolerance: float = 0.01,
    minutes: float | None = None,
    seconds_per_draw: float | None = None,
    ax: Axes | None = None,
    caption: TextOption = True,
    title: TextOption = True,
    legend: LegendOption = True,
    words: Words = None,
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
    tolerance, minutes, seconds_per_draw : float, optional
        As for `Sweep.summary`, for its "verdict" and "ends_within".
    where, ax, caption, title, legend, words
        As for `seat_heatmap`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> grid = {"players": [3, 4], "order": ["offer", "reverse"]}
    >>> runs = om.sweep(om.OldMaid(), grid, games=10_000, rng=1)
    >>> om.plot.heatmap(runs, "gap", x="players", y="order").get_ylabel()
    'Order of play'
    """
    wording = Wording(title, legend, caption, words)
    runs = narrowed(runs, where)
    grid = grid_of(runs)
    shown = summary_column(runs, column, tolerance, 0.95, minutes, seconds_per_draw)
    across, down = OptionValues(grid, x), OptionValues(grid, y)
    if x == y or not tells_cells_apart(grid, x, y):
        raise too_many_options(grid, f"one cell for each {x} and {y}")
    values = np.full((len(down), len(across)), math.nan)
    values[down.codes, across.codes] = shown.values

    verdicts = shown.name == "verdict"
    cell = 0.55 if across.are_numbers and not verdicts else 1.1
    width = (2.2 if down.are_numbers else 3.8) + cell * len(across)
    height = 2.0 + len(down) * (0.3 if down.are_numbers else 0.45)
    chart = Chart(ax, wording, min(max(width, 6.5), 16), min(max(height, 3.4), 12))
    draw_cells(chart, values, LOW_TO_HIGH, _colour_range(shown), shown.format_cell)
    add_colour_bar(chart, shown.format_tick, "", range(len(VERDICTS)) if verdicts else None)
    chart.x.categories(across.under_heading())
    chart.y.categories(down.under_heading())
    heading = f"{shown.with_unit}: {title_in_words(*(cell.game for cell in grid.cells))}"
    return chart.finish(heading, across.heading, down.heading, shown.caption)


def _colour_range(column: SummaryColumn) -> Normalize:
    if column.name == "verdict":
        return BoundaryNorm(np.arange(len(VERDICTS) + 1) - 0.5, 256)
    finite = column.values[np.isfinite(column.values)].tolist() or [0]
    low, high = 0 if column.from_zero else min(finite), max(finite)
    if column.name.startswith("gap"):
        high = max(high, _LEAST_GAP)
    return Normalize(low, high if high > low else low + 1)


def _signed(share: float) -> str:
    return minus(f"{share:+.0%}") if round(100 * share) else "0%"
