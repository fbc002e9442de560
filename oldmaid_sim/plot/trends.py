"""A figure of a sweep as lines, against one of its options."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from oldmaid_sim.analysis.sweep import Sweep, grid_of, narrowed
from oldmaid_sim.core.phrases import title_in_words
from oldmaid_sim.plot import ticks
from oldmaid_sim.plot.chart import Chart, ChartAxes
from oldmaid_sim.plot.lines import Points, draw_lines
from oldmaid_sim.plot.sweeps import Levels, ambiguous, remaining, summary_column, tells_cells_apart
from oldmaid_sim.plot.wording import Legend, Switch, Wording, Words


def trend(
    runs: Sweep,
    column: str = "mean_length",
    x: str = "players",
    hue: str | None = None,
    *,
    where: Mapping[str, Any] | None = None,
    confidence: float = 0.95,
    tolerance: float = 0.01,
    minutes: float | None = None,
    seconds_per_draw: float | None = None,
    ax: Axes | None = None,
    caption: Switch = True,
    title: Switch = True,
    legend: Legend = True,
    words: Words = None,
) -> ChartAxes:
    """One column of a sweep's summary as lines, with intervals where the column has them.

    Parameters
    ----------
    runs : Sweep
        With one cell for each point.
    column : str
        A column of numbers in `Sweep.summary`, such as "mean_length", "gap" or "ends_within".
    x : str
        The option to go across.
    hue : str, optional
        The option that has a line for each value; by default the sweep's other one, if any.
    where, tolerance, minutes, seconds_per_draw
        As for `heatmap`.
    confidence, ax, caption, title, legend, words
        As for `loss_by_seat`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> grid = {"players": range(2, 7), "match": ["rank", "colour"]}
    >>> runs = om.sweep(om.OldMaid(), grid, games=10_000, rng=1)
    >>> om.plot.trend(runs, "mean_length", x="players", hue="match").get_ylabel()
    'Mean length, in draws'
    """
    wording = Wording(title, legend, caption, words)
    runs = narrowed(runs, where)
    grid = grid_of(runs)
    shown = summary_column(runs, column, tolerance, confidence, minutes, seconds_per_draw)
    if shown.name == "verdict":
        raise ValueError("a verdict is not a number; draw 'gap', or the verdicts with heatmap")
    across = Levels(grid, x)
    lines = Levels(grid, hue or remaining(grid, x, f"one cell for each {x} and line"))
    if hue and (hue == x or not tells_cells_apart(grid, x, hue)):
        raise ambiguous(grid, f"one cell for each {x} and {hue}")
    at = np.array(across.values, float)[across.codes] if across.are_numbers else across.codes
    values = np.where(np.isfinite(shown.values), shown.values, np.nan)
    bounds = np.column_stack([values, values]) if shown.bounds is None else shown.bounds

    chart = Chart(ax, wording)
    in_order = [np.array(rows)[np.argsort(at[rows])] for rows in lines.rows]
    points = [Points(at[rows], values[rows], bounds[rows]) for rows in in_order]
    entries = draw_lines(chart, dict(zip(lines.words, points, strict=True)), confidence)
    if across.are_numbers:
        whole = bool((at % 1 == 0).all())
        chart.x.numbers(locator=MaxNLocator(14, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1))
    else:
        chart.x.categories(across.words)
    chart.y.numbers(shown.tick, most=1 if shown.tick is ticks.percent else np.inf, grid=True)
    if np.isinf(shown.values).any():
        entries.append((Patch(visible=False), "no point: beyond any bound"))
    chart.legend(entries)
    heading = f"{shown.words}: {title_in_words(*(cell.game for cell in grid.cells))}"
    return chart.finish(heading, across.heading, shown.with_unit, shown.caption)
