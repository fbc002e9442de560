"""What the charts of a sweep ask of it: its options' values, and its summary's columns."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from oldmaid_sim import checks
from oldmaid_sim.analysis.grid import Grid
from oldmaid_sim.analysis.sweep import Sweep, grid_of
from oldmaid_sim.arrays import Array
from oldmaid_sim.core.phrases import steps_of
from oldmaid_sim.plot import ticks
from oldmaid_sim.plot.wording import Keyed, capitalised, unfinished_note

VERDICTS = ["fair", "undecided", "unfair"]

_BOUNDS = {"mean_length": "length", "gap": "gap", "ends_within": "ends_within"}
# The columns of a summary that leave out the unfinished games.
_FINISHED_ONLY = {
    *("mean_length", "length_low", "length_high", "length_std"),
    *("gap", "gap_low", "gap_high", "p_value", "log10_p", "verdict", "worst_seat", "best_seat"),
}


class Levels:
    """The values of a swept option, in the order of the tables. None stands for no option."""

    def __init__(self, grid: Grid, option: str | None) -> None:
        if option is not None:
            grid.check_column(option)
        labels = grid.labels[option] if option else [""] * len(grid.cells)
        words = grid.in_words(option) if option else [""] * len(grid.cells)
        self.values = list(dict.fromkeys(labels))
        number = {value: n for n, value in enumerate(self.values)}
        self.codes = np.array([number[label] for label in labels])
        self.rows = [np.flatnonzero(self.codes == n).tolist() for n in range(len(self))]
        self.words: list[str] = [Keyed(words[rows[0]], labels[rows[0]]) for rows in self.rows]
        if len(set(self.words)) < len(self):
            self.words = [Keyed(str(value), value) for value in self.values]
        self.are_numbers = all(isinstance(value, int | float) for value in self.values)
        self.heading = grid.heading(option) if option else ""

    def __len__(self) -> int:
        return len(self.values)

    def of(self, row: int) -> str:
        return self.words[int(self.codes[row])]

    def under_heading(self) -> list[str]:
        """Labels for an axis, whose heading says what any numbers are."""
        values: list[Any] = self.values
        return list(map(ticks.number, values)) if self.are_numbers else list(self.words)


def one_outcome(grid: Grid) -> str:
    outcomes = {cell.game._outcome for cell in grid.cells}
    if len(outcomes) > 1:
        raise ambiguous(grid, "games that all have a loser or all a winner")
    return outcomes.pop()


def unfinished_cells(grid: Grid) -> str:
    """Return the end of a caption that names the cells with the most unfinished games."""
    varied = [grid.in_words(name) for name, labels in grid.labels.items() if len(set(labels)) > 1]
    return unfinished_note(
        {
            ", ".join(words[row] for words in varied): cell.result.unfinished_share()["estimate"]
            for row, cell in enumerate(grid.cells)
            if cell.result is not None
        }
    )


def tells_cells_apart(grid: Grid, *options: str) -> bool:
    return len(set(zip(*(grid.labels[option] for option in options), strict=True))) == len(
        grid.cells
    )


def remaining(grid: Grid, option: str, need: str) -> str | None:
    """The one other option that the cells differ in, if there is any."""
    if tells_cells_apart(grid, option):
        return None
    for other in grid.labels:
        if tells_cells_apart(grid, option, other):
            return other
    raise ambiguous(grid, need)


def ambiguous(grid: Grid, need: str) -> ValueError:
    return ValueError(
        f"this chart needs {need}, but the sweep varies {', '.join(grid.labels)}; "
        "fix the others with where={option: value}"
    )


@dataclass(frozen=True)
class Column:
    """A column of a sweep's summary, with a value a cell."""

    name: str
    values: Array
    bounds: Array | None  # a low and a high a cell
    words: str
    caption: str
    unit: str
    tick: Callable[[float], str]
    figure: Callable[[float], str]
    from_zero: bool  # whether a scale that left out zero would mislead

    @property
    def with_unit(self) -> str:
        return f"{self.words}, in {self.unit}" if self.unit else self.words


def summary_column(
    runs: Sweep,
    column: str,
    tolerance: float,
    confidence: float,
    minutes: float | None,
    pace: float | None,
) -> Column:
    grid = grid_of(runs)
    summary = runs.summary(tolerance, confidence, minutes=minutes, seconds_per_draw=pace)
    if str(column).startswith("ends_within") and column not in summary:
        raise ValueError(f"column={column!r} needs minutes and seconds_per_draw")
    drawable = [str(name) for name in summary if name not in (*grid.labels, "seed")]
    name = checks.one_of("column", column, drawable)
    figures = summary[name]
    if name == "verdict":
        figures = figures.map({word: n for n, word in enumerate(VERDICTS)})
    values, bounds = (
        figures.to_numpy(float, na_value=math.nan),
        _bounds(grid, summary, name, confidence),
    )

    words = _in_words(name, tolerance, minutes, pace)
    note = unfinished_cells(grid) if name in _FINISHED_ONLY else ""
    words += " (finished games)" if note else ""
    column_of = partial(Column, name, values, bounds, words, grid.source() + note)
    if name.startswith("gap"):
        return column_of("percentage points", _points, _tenths, True)
    if name.startswith(("unfinished", "ends_within")):
        return column_of("", ticks.percent, "{:.1%}".format, True)
    if name == "verdict":
        return column_of("", _verdict, _verdict, False)
    unit = steps_of([cell.game for cell in grid.cells]) if "length" in name else ""
    from_zero = name == "p_value" or "_gap" in name
    return column_of(unit, ticks.number, _figure, from_zero)


def _bounds(grid: Grid, summary: pd.DataFrame, name: str, confidence: float) -> Array | None:
    if name == "unfinished":
        return np.array(
            [
                cell.result.unfinished_share(confidence)[["low", "high"]]
                if cell.result
                else [math.nan] * 2
                for cell in grid.cells
            ]
        )
    ends = [f"{_BOUNDS.get(name, name)}_{end}" for end in ("low", "high")]
    return summary[ends].to_numpy(float, na_value=math.nan) if ends[0] in summary else None


def _in_words(name: str, tolerance: float, minutes: float | None, pace: float | None) -> str:
    stem, _, end = name.rpartition("_")
    if end in ("low", "high"):
        of = _in_words("mean_length" if stem == "length" else stem, tolerance, minutes, pace)
        return f"{of}: the {end} end of the interval"
    if name == "ends_within":
        return f"Games over within {minutes:g} minutes, at a card every {pace:g} seconds"
    return {
        "gap": "Gap between the worst and best seats",
        "verdict": f"Verdict, at a {100 * tolerance:g}-point tolerance",
        "unfinished": "Unfinished games",
        "length_std": "Standard deviation of length",
        "p90_length": "90th percentile of length",
        "p99_length": "99th percentile of length",
        "chips_gap": "Gap between the worst and best seats, in chips a game",
        "max_length": "Greatest length",
        "p_value": "P-value for equal seats",
        "log10_p": "Logarithm of the p-value for equal seats",
    }.get(name, capitalised(name.replace("_", " ")))


def _points(share: float) -> str:
    return ticks.number(100 * share)


def _tenths(share: float) -> str:
    return f"{100 * share:.1f}"


def _verdict(number: float) -> str:
    return VERDICTS[min(max(round(number), 0), len(VERDICTS) - 1)]


def _figure(value: float) -> str:
    digits = format(value, ",.0f" if abs(value) >= 100 else ".3g")
    return ticks.minus(digits.replace("inf", "∞"))
