"""The line or bar chart of a sweep, and the helpers with which every chart reads a sweep."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.wording import counted, steps_of, title_in_words
from oldmaid_sim.plot.drawing import Bars, Points, draw_lines, width_for_bars
from oldmaid_sim.plot.layout import Chart, ChartAxes
from oldmaid_sim.plot.wording import (
    LegendOption,
    TextOption,
    ValueLabel,
    Wording,
    Words,
    capitalised,
    interval_label,
    minus,
    no_seats,
    number,
    paces_in_words,
    percent,
    unfinished_note,
    value_labels,
)
from oldmaid_sim.results.cells import GAME, LabelledCells, rows_where
from oldmaid_sim.results.comparison import SECONDS_PER_DRAW, steps_differ
from oldmaid_sim.results.sweep import Sweep

Pace = float | Mapping[Any, float] | None

VERDICTS = ["fair", "undecided", "unfair"]

_SHARES = ("unfinished", "ends_within")
_ENDINGS = {"won": "Games won", "drawn": "Drawn games", "tied": "Games with a tie to break"}
_LENGTHS = ("mean_length", "length_std", "median_length", "p90_length", "p99_length", "max_length")
_OF_SEATS = ("gap", "p_value", "log10_p", "verdict", "worst_seat", "best_seat")
# These columns of a summary leave out the unfinished games.
_FINISHED_ONLY = ("mean_length", "length_std", *_OF_SEATS)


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
    seconds_per_draw: Pace = None,
    ax: Axes | None = None,
    caption: TextOption = True,
    title: TextOption = True,
    legend: LegendOption = True,
    words: Words = None,
) -> ChartAxes:
    """One column of a sweep's summary, with intervals where the column has them.

    Numbers across are joined by lines. Games and other values without an order get bars.

    Parameters
    ----------
    runs : Sweep
        It must have one cell for each point.
    column : str
        A column of numbers in `Sweep.summary`, such as "mean_length", "gap", "drawn", a table
        counter, or "won" for a patience.
    x : str
        The option to go across.
    hue : str, optional
        The option that has a colour for each value; by default the sweep's other one, if any.
    where, tolerance, minutes, seconds_per_draw
        As for `heatmap`.

    Examples
    --------
    >>> grid = {"players": range(2, 7), "match": ["rank", "colour"]}
    >>> runs = om.sweep(om.OldMaid(), grid, games=10_000, rng=1)
    >>> om.plot.trend(runs, "mean_length", x="players", hue="match").get_ylabel()
    'Mean length, in draws'
    """
    wording = Wording(title, legend, caption, words)
    runs = narrowed(runs, where)
    grid = runs._grid
    shown = summary_column(runs, column, tolerance, confidence, minutes, seconds_per_draw)
    if shown.measure == "verdict":
        raise ValueError("a verdict is not a number; draw 'gap', or the verdicts with heatmap")
    across = OptionValues(grid, x)
    lines = OptionValues(grid, hue or other_option(grid, x, f"one variant for each {x} and line"))
    if hue:
        check_one_cell_each(grid, x, hue)
    values = np.where(np.isfinite(shown.values), shown.values, np.nan)
    bounds = np.column_stack([values, values]) if shown.bounds is None else shown.bounds

    if across.are_numbers:
        chart, at = Chart(ax, wording), np.array(across.values, float)[across.codes]
        in_order = [np.array(rows)[np.argsort(at[rows])] for rows in lines.rows]
        points = [Points(at[rows], values[rows], bounds[rows]) for rows in in_order]
        entries = draw_lines(chart, dict(zip(lines.words, points, strict=True)), confidence)
        whole = bool((at % 1 == 0).all())
        chart.x.numbers(locator=MaxNLocator(14, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1))
    else:
        chart = Chart(ax, wording, width_for_bars(len(across) * len(lines)))
        heights = np.full((len(lines), len(across), 3), math.nan)
        heights[lines.codes, across.codes] = np.column_stack([values, bounds])
        texts = np.full(heights.shape[:2], "", object)
        texts[lines.codes, across.codes] = shown.labels
        heights[np.isinf(heights)] = math.nan
        bars = Bars.by_label(chart, dict(zip(lines.words, heights, strict=True)))
        bars.intervals(interval_label(confidence))
        bars.finish(list(texts.flat), len(across))
        entries = bars.entries
        chart.x.categories(across.words)
    chart.y.numbers(shown.format_tick, grid=True)
    if np.isinf(shown.values).any():
        mark = "point" if across.are_numbers else "bar"
        entries.append((Patch(visible=False), f"no {mark}: beyond any bound"))
    chart.legend(entries)
    heading = f"{shown.words}: {title_in_words(*(cell.game for cell in grid.cells))}"
    return chart.finish(heading, across.heading, shown.with_unit, shown.caption)


class OptionValues:
    """The values that a swept option takes, in the order of the sweep's tables.

    `codes` has the position of each cell's value, and `rows` has the cells of each value. With
    an option of None, all the cells share one empty value.
    """

    def __init__(self, grid: LabelledCells, option: str | None) -> None:
        if option is not None:
            grid.check_column(option)
        labels = grid.labels[option] if option else [""] * len(grid.cells)
        words = grid.in_words(option) if option else [""] * len(grid.cells)
        self.values = list(dict.fromkeys(labels))
        position = {value: n for n, value in enumerate(self.values)}
        self.codes = np.array([position[label] for label in labels])
        self.rows = [np.flatnonzero(self.codes == n).tolist() for n in range(len(self))]
        self.words: list[str] = [ValueLabel(words[rows[0]], labels[rows[0]]) for rows in self.rows]
        if len(set(self.words)) < len(self):
            self.words = [ValueLabel(str(value), value) for value in self.values]
        # Games have no order even if they are numbered, and nothing lies between False and True.
        self.are_numbers = option != GAME and all(
            isinstance(value, int | float) and not isinstance(value, bool) for value in self.values
        )
        self.heading = grid.heading(option) if option else ""

    def __len__(self) -> int:
        return len(self.values)

    def of(self, row: int) -> str:
        return self.words[int(self.codes[row])]

    def under_heading(self) -> list[str]:
        """Return tick labels for an axis whose own label already names the option."""
        values: list[Any] = self.values
        return list(map(number, values)) if self.are_numbers else list(self.words)


def narrowed(runs: object, where: Mapping[str, Any] | None) -> Sweep:
    """Return the part of a sweep that `where=` picks."""
    if not isinstance(runs, Sweep):
        raise TypeError(f"runs must come from sweep(), not {checks.shown(runs)}")
    if not where:
        return runs
    grid = runs._grid
    return Sweep([grid.cells[row] for row in rows_where(where, grid.rows_with)], runs.seed)


def with_seats(chart: str, runs: Sweep) -> Sweep:
    """Return a sweep without its patiences, and refuse one that has nothing else."""
    if cells := [cell for cell in runs._grid.cells if cell.game.players > 1]:
        return runs if len(cells) == len(runs) else Sweep(cells, runs.seed)
    raise no_seats(chart, f"trend with column={runs._column_name('won')!r}")


def unfinished_cells(grid: LabelledCells) -> str:
    """Return the end of a caption that names the cells with the most unfinished games."""
    varied = [grid.in_words(name) for name, labels in grid.labels.items() if len(set(labels)) > 1]
    return unfinished_note(
        {
            ", ".join(words[row] for words in varied): cell.result.unfinished_share()["estimate"]
            for row, cell in enumerate(grid.cells)
            if cell.result is not None
        }
    )


def _tells_cells_apart(grid: LabelledCells, *options: str) -> bool:
    combinations = set(zip(*(grid.labels[option] for option in options), strict=True))
    return len(combinations) == len(grid.cells)


def check_one_cell_each(grid: LabelledCells, one: str, other: str) -> None:
    """Refuse two options unless each pair of their values has at most one cell."""
    if one == other or not _tells_cells_apart(grid, one, other):
        raise too_many_options(grid, f"one variant for each {one} and {other}")


def other_option(grid: LabelledCells, option: str, need: str) -> str | None:
    """Return the one other option in which the cells differ, or None if there is none."""
    if _tells_cells_apart(grid, option):
        return None
    for other in grid.labels:
        if _tells_cells_apart(grid, option, other):
            return other
    raise too_many_options(grid, need)


def too_many_options(grid: LabelledCells, need: str) -> ValueError:
    return ValueError(
        f"this chart needs {need}, but the sweep varies {', '.join(grid.labels)}; "
        "fix the others with where={option: value}"
    )


@dataclass(frozen=True)
class SummaryColumn:
    """A column of a sweep's summary, with the text and number formats that a chart needs."""

    measure: str  # the column's name, or for an end of an interval the name of its estimate
    values: Array
    bounds: Array | None  # each cell's low and high
    words: str
    caption: str
    unit: str
    format_tick: Callable[[float], str]
    labels: list[str]  # each value as a heatmap writes it
    from_zero: bool  # whether a scale that left out zero would mislead
    signed: bool = False

    @property
    def with_unit(self) -> str:
        return f"{self.words}, in {self.unit}" if self.unit else self.words

    @property
    def possible(self) -> tuple[float, float]:
        """The least and the greatest value that the column can have."""
        if self.measure == "log10_p":
            return -math.inf, 0
        at_most_one = self.format_tick is percent or self.measure in ("gap", "p_value")
        return -math.inf if self.signed else 0, 1 if at_most_one else math.inf


def summary_column(
    runs: Sweep,
    column: str,
    tolerance: float,
    confidence: float,
    minutes: float | None,
    pace: Pace,
) -> SummaryColumn:
    grid, games = runs._grid, [cell.game for cell in runs._cells]
    paces = runs._paces(SECONDS_PER_DRAW if pace is None else pace)
    pace_of_limit = None if minutes is None else pace
    summary = runs.summary(tolerance, confidence, minutes=minutes, seconds_per_draw=pace_of_limit)
    if _measure_of(str(column)) == "ends_within" and column not in summary:
        raise ValueError(f"column={column!r} needs minutes and seconds_per_draw")
    drawable = [str(name) for name in summary if name not in (*grid.labels, "seed")]
    name = checks.one_of("column", column, drawable)
    series, measure = summary[name], _measure_of(name)
    if measure in _OF_SEATS or measure.endswith("_gap"):
        with_seats(f"column={name!r}", runs)
    if name == "verdict":
        dealt = np.array([not cell.game._traits.position for cell in grid.cells])
        if not any(dealt):
            raise ValueError("a position has no verdict on fairness; draw 'gap'")
        series = series.map({word: n for n, word in enumerate(VERDICTS)}).where(dealt)
    values = series.to_numpy(float, na_value=math.nan)
    bounds = _bounds(grid, summary, name, confidence)
    # One game's draws can't be set against another's turns, but their minutes can.
    if in_minutes := measure in _LENGTHS and (pace is not None or steps_differ(games)):
        scale = np.array(paces) / 60
        values, bounds = values * scale, None if bounds is None else bounds * scale[:, None]
    rows = np.column_stack([values, *([values, values] if bounds is None else bounds.T)])

    # A counter may have the name of an ending, whose column then has another.
    endings = {runs._column_name(ending): words for ending, words in _ENDINGS.items()}
    is_counter = any(measure in cell.game._table_counter_names for cell in grid.cells)
    words = endings.get(measure) or _in_words(measure, tolerance, minutes)
    words = f"Mean {measure.replace('_', ' ')} a game" if is_counter else words
    if name != measure:
        words += f": the {name.rpartition('_')[2]} end of the interval"
    note = unfinished_cells(grid) if measure in _FINISHED_ONLY else ""
    words += " (finished games)" if note else ""
    if measure == runs._column_name("tied") and np.isnan(values).any():
        note = "; blank where ties were not recorded, or cannot occur"
    if in_minutes or measure == "ends_within":
        labels = grid.in_words(GAME) if GAME in grid.labels else [""] * len(games)
        note = f"; {paces_in_words(labels, games, paces)}{note}"
    column_of = partial(SummaryColumn, measure, values, bounds, words, grid.source() + note)
    if measure == "gap":
        labels = value_labels(rows, "points")
        return column_of("percentage points", in_percentage_points, labels, from_zero=True)
    if is_counter:
        return column_of("", number, value_labels(rows, "number"), from_zero=False, signed=True)
    if measure in (*_SHARES, *endings):
        return column_of("", percent, value_labels(rows, "share"), from_zero=True)
    if measure == "verdict":
        return column_of("", _verdict, list(map(_verdict, np.nan_to_num(values))), from_zero=False)
    labels = list(map(_three_digits, values)) if bounds is None else value_labels(rows, "number")
    # A counter's column starts with the user's own word, which says nothing about its unit.
    if measure.endswith("_gap") or measure == "p_value":
        return column_of("", number, labels, from_zero=True)
    unit = "minutes" if in_minutes else steps_of(games) if measure in _LENGTHS else ""
    return column_of(unit, number, labels, from_zero=False)


def _measure_of(column: str) -> str:
    stem = column.removesuffix("_low").removesuffix("_high")
    return "mean_length" if stem == "length" else stem


def _bounds(
    grid: LabelledCells, summary: pd.DataFrame, name: str, confidence: float
) -> Array | None:
    if name == "unfinished":
        return np.array(
            [
                cell.result.unfinished_share(confidence)[["low", "high"]]
                if cell.result
                else [math.nan] * 2
                for cell in grid.cells
            ]
        )
    stem = "length" if name == "mean_length" else name
    ends = [f"{stem}_low", f"{stem}_high"]
    return summary[ends].to_numpy(float, na_value=math.nan) if ends[0] in summary else None


def _in_words(name: str, tolerance: float, minutes: float | None) -> str:
    if name == "ends_within":
        return f"Games over within {counted(float(minutes or 0), 'minute')}"
    return {
        "gap": "Gap between the worst and best seats",
        "verdict": f"Verdict, at a {100 * tolerance:g}-point tolerance",
        "unfinished": "Unfinished games",
        "worst_seat": "Worst seat, where it is clear",
        "best_seat": "Best seat, where it is clear",
        "length_std": "Standard deviation of length",
        "p90_length": "90th percentile of length",
        "p99_length": "99th percentile of length",
        "chips_gap": "Gap between the worst and best seats, in chips a game",
        "max_length": "Greatest length",
        "p_value": "P-value for equal seats",
        "log10_p": "Logarithm of the p-value for equal seats",
    }.get(name, capitalised(name.replace("_", " ")))


def in_percentage_points(share: float) -> str:
    return number(100 * share)


def _verdict(code: float) -> str:
    return VERDICTS[min(max(round(code), 0), len(VERDICTS) - 1)]


def _three_digits(value: float) -> str:
    digits = format(value, ",.0f" if abs(value) >= 100 else ".3g")
    return minus(digits.replace("inf", "∞"))
