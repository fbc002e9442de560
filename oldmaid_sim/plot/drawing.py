"""Bars, lines and shaded cells, which several kinds of chart draw in the same way."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from matplotlib.axis import Axis
from matplotlib.colors import Colormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator

from oldmaid_sim.core.checks import Array
from oldmaid_sim.plot.labels import (
    ChartAxis,
    FittedText,
    TickLabels,
    axis_length,
    number_label,
    set_tick_font,
    show_if_they_fit,
)
from oldmaid_sim.plot.layout import Chart, Entry
from oldmaid_sim.plot.wording import SeatNames, UserText, interval_label, value_labels

BOUNDS = ["estimate", "low", "high"]  # the columns of a series

_MOST_VALUE_LABELS = 60
_SHORTEST_SEEN = 0.012  # An interval under this share of its axis is hidden by the mark on it.
_MARKERS = "os^Dv<>"
_MOST_BANDS = 4  # More bands than this would blur together.
_MOST_MARKED = 40  # A line with more points than this has no markers.
_SMALLEST_CELL = 7  # No number fits in a cell that is fewer points wide or high.


def can_be_seen(bounds: Array, span: float) -> bool:
    """Return whether any interval, a row of low and high, shows on an axis of this length."""
    return bool((bounds[:, 1] - bounds[:, 0] > _SHORTEST_SEEN * span).any())


def width_for_bars(count: int) -> float:
    """The width of the figure, in inches."""
    return max(7.5, 3.5 + 0.45 * min(count, 20))


@dataclass(frozen=True)
class BarSeries:
    label: str
    places: Array  # the group of each bar
    rows: Array  # each bar's estimate, low and high
    colours: Sequence[str]  # one for all the bars, or one for each


class Bars:
    """Draws series of bars side by side, and collects their legend `entries`."""

    def __init__(self, chart: Chart, series: Sequence[BarSeries]) -> None:
        self._chart = chart
        self._pitch = 1 if len(series) == 1 else 0.8 / len(series)
        self._width = 0.7 if len(series) == 1 else 0.92 * self._pitch
        middle = (len(series) - 1) / 2
        centres = [each.places + (n - middle) * self._pitch for n, each in enumerate(series)]
        self.entries: list[Entry] = []
        self._x, self._rows = np.concatenate(centres), np.vstack([each.rows for each in series])
        self._tops = np.fmax(np.fmax(self._rows[:, 0], self._rows[:, 2]), 0)
        self._levels: list[float] = []
        for at, each in zip(centres, series, strict=True):
            bars = chart.ax.bar(at, each.rows[:, 0], self._width, color=each.colours)
            if each.label and np.nan_to_num(each.rows).any():
                self.entries.append((bars, each.label))

    @classmethod
    def by_label(cls, chart: Chart, rows: Mapping[str, Array]) -> Self:
        """Draw each label's rows in a colour of its own, with row n in group n."""
        coloured = zip(rows.items(), chart.theme.colours(len(rows)), strict=True)
        series = [
            BarSeries(label, np.arange(len(each)), each, [colour])
            for (label, each), colour in coloured
        ]
        return cls(chart, series)

    def level(self, value: float, label: str, colour: str | None = None) -> None:
        """Draw a dashed horizontal line."""
        theme = self._chart.theme
        line = self._chart.ax.axhline(
            value, color=colour or theme.ink, ls="--", **theme.outlined(1)
        )
        self._levels.append(value)
        self.entries.append((line, label))

    def own_levels(self, values: Array, label: str) -> None:
        """Draw a dashed line across each bar. `values` runs through one series after another."""
        theme = self._chart.theme
        ends = self._x[:, None] + self._width * np.array([-0.5, 0.5, np.nan])
        (line,) = self._chart.ax.plot(
            ends.ravel(), np.repeat(values, 3), color=theme.ink, ls="--", **theme.outlined(1)
        )
        self._levels.append(values.max())
        self.entries.append((line, label))

    def intervals(self, label: str) -> None:
        """Draw error bars on the bars that are not exact."""
        shown = self._rows[:, 1] < self._rows[:, 2]
        if shown.any():
            estimate, low, high = self._rows[shown].T
            theme, margins = self._chart.theme, np.maximum([estimate - low, high - estimate], 0)
            seen = can_be_seen(self._rows[:, 1:], np.ptp([0, *np.nan_to_num(self._rows).flat]))
            cap = min(3, 0.1 * self._chart.space[0] / len(self._x)) if seen else 0
            whiskers = self._chart.ax.errorbar(
                self._x[shown], estimate, margins, fmt="none", ecolor=theme.ink, capsize=cap
            )
            whiskers.lines[2][0].set(**theme.outlined(1.2))
            for end in whiskers.lines[1]:
                end.set_markeredgewidth(1.2)
            self.entries += [(whiskers, label)] if seen else []

    def marks(self, values: Sequence[Array], label: str, marker: str = "D") -> None:
        """Draw a marker on each bar at the given height. `values` has an array for each series."""
        theme, heights = self._chart.theme, np.concatenate(values)
        shown = ~np.isnan(heights)
        (marks,) = self._chart.ax.plot(
            self._x[shown] + 0.28 * self._width,
            heights[shown],
            marker,
            color=theme.background,
            markeredgecolor=theme.ink,
            markeredgewidth=1,
            markersize=5 if marker == "D" else 10,
        )
        self._tops = np.fmax(self._tops, heights)
        self.entries.append((marks, label))

    def finish(self, unit: str | list[str] | None, groups: int, *, signed: bool = False) -> None:
        """Set the limits, and write each bar's value above it, given a unit or the texts."""
        chart = self._chart
        top = max([*self._tops, *self._levels]) or 1
        bottom = min(np.nanmin(self._rows, initial=0), 0)
        headroom = min(2.6 * chart.font_size / chart.space[1], 0.2) + 0.04
        chart.x.cover(-0.55, groups - 0.45)
        chart.y.cover(1.05 * bottom, top + headroom * (top - bottom))
        if unit and len(self._x) <= _MOST_VALUE_LABELS:
            texts = value_labels(self._rows, unit, signed=signed) if isinstance(unit, str) else unit
            # The backing keeps a level's line from running through the digits.
            backing = {"facecolor": chart.theme.background, "linewidth": 0, "pad": 0.5}
            labels = [
                chart.label(text, x, y, va="bottom", bbox=backing)
                for text, x, y, value in zip(
                    texts, self._x, self._tops, self._rows[:, 0], strict=True
                )
                if not np.isnan(value)
            ]
            for label in labels:
                label.text.set_position((0, 3))
            chart.on_fit.append(partial(self._fit_labels, labels))

    def _fit_labels(self, labels: list[FittedText]) -> None:
        across, up = self._chart.unit
        spare = (max(self._chart.ax.get_ylim()) - self._tops.max()) * up
        show_if_they_fit(labels, self._pitch * across, spare)


class Points(NamedTuple):
    at: Array
    values: Array
    bounds: Array  # each point's low and high

    @classmethod
    def of(cls, rows: pd.DataFrame, along: str) -> Self:
        table = rows.sort_values(along)[[along, "estimate", "low", "high"]].to_numpy(float)
        return cls(table[:, 0], table[:, 1], table[:, 2:])


def draw_lines(chart: Chart, lines: Mapping[str, Points], confidence: float | None) -> list[Entry]:
    """Draw labelled lines with their intervals, on a y axis that includes zero."""
    ax, entries = chart.ax, list[Entry]()
    banded = len(lines) <= _MOST_BANDS
    for index, (label, (at, values, bounds)) in enumerate(lines.items()):
        style = chart.theme.line(index)
        marker = _MARKERS[index % len(_MARKERS)] if len(at) <= _MOST_MARKED else ""
        (line,) = ax.plot(at, values, marker=marker, markersize=4, **style)
        entries += [(line, label)] if label and np.isfinite(values).any() else []
        if (bounds[:, 0] < bounds[:, 1]).any():
            low, high = bounds.T
            if banded:
                ax.fill_between(at, low, high, color=style["color"], alpha=0.2, linewidth=0)
            ax.vlines(at, low, high, color=style["color"], linewidth=1, alpha=0.6)
    places = np.concatenate([at for at, _, _ in lines.values()])
    heights = np.concatenate([[0], *(np.r_[y, ends.ravel()] for _, y, ends in lines.values())])
    heights = heights[np.isfinite(heights)]
    if any(can_be_seen(line.bounds, np.ptp(heights)) for line in lines.values()):
        upright = Line2D([], [], color=chart.theme.grey, marker="|", ms=10, mew=1.2, ls="none")
        band = Patch(facecolor=chart.theme.faint)
        entries.append(((band, upright) if banded else upright, interval_label(confidence)))
    margin = max(0.04 * np.ptp(places), 0.3 if (places % 1 == 0).all() else 0) or 1
    chart.x.cover(places.min() - margin, places.max() + margin)
    chart.y.cover(1.05 * heights.min(), 1.05 * heights.max() if heights.any() else 1)
    return entries


def draw_cells(
    chart: Chart,
    values: Array,
    palette: Colormap,
    norm: Normalize,
    texts: Array,
    width: float | None = None,
) -> None:
    """Shade a cell for each value, and write its text in it if all the texts fit.

    The columns span `width` units of the x axis, by default one each.
    """
    rows, columns = values.shape
    extent = -0.5, (width or columns) - 0.5, rows - 0.5, -0.5
    ax, limits = chart.ax, (chart.ax.get_xlim(), chart.ax.get_ylim())
    scaling = ax.get_autoscalex_on(), ax.get_autoscaley_on()
    ax.imshow(
        np.ma.masked_invalid(values),
        palette,
        norm,
        aspect="auto",
        interpolation="nearest",
        origin="upper",
        extent=extent,
    )
    ax.set_xlim(limits[0], auto=scaling[0])
    ax.set_ylim(limits[1], auto=scaling[1])
    chart.x.cover(*extent[:2])
    chart.y.cover(-0.5, rows - 0.5, downward=True)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    ax.grid(False)
    space = chart.space
    if width in (None, columns) and min(space[0] / columns, space[1] / rows) > _SMALLEST_CELL:
        labels = [
            chart.label(str(texts[row, column]), column, row, 0.8, color=_ink(chart, value))
            for (row, column), value in np.ndenumerate(values)
            if not np.isnan(value)
        ]
        chart.on_fit.append(partial(_fit_cells, chart, labels))


def add_colour_bar(
    chart: Chart,
    formatter: Callable[[float], str],
    label: str,
    at: Sequence[float] | None = None,
    *,
    whole: bool = False,
) -> None:
    """Add a colour bar, which serves as the legend of shaded cells."""
    if not chart.wording.has_legend:
        return
    ax: Any = chart.ax
    usual = MaxNLocator("auto", steps=[1, 2, 5, 10], integer=whole)
    locator = FixedLocator(at) if at else usual
    image = ax.images[-1]
    # A pointed end shows that some values lie beyond the scale.
    low, high = image.get_clim()
    under, over = (bool(past.any()) for past in (image.get_array() < low, image.get_array() > high))
    extend = (("neither", "max"), ("min", "both"))[under][over]
    bar = ax.figure.colorbar(image, ax=ax, pad=0.02, fraction=0.08, ticks=locator, extend=extend)
    axis = bar.ax.yaxis
    labels = TickLabels(axis, partial(number_label, formatter, chart.wording.in_legend))
    bar.formatter = FuncFormatter(labels)
    bar.outline.set_visible(False)
    bar.minorticks_off()
    set_tick_font(axis, [labels.text(value) for value in at or [-1234.5]])
    bar.ax.tick_params(labelsize=0.85 * chart.font_size)
    chart.on_fit.append(partial(labels.thin, axis))
    if label:
        axis.label.set_fontsize(0.9 * chart.font_size)
        fitted = FittedText(axis.label, chart.wording.in_legend(label))
        chart.on_fit.append(partial(_fit_axis_label, axis, fitted))


def _ink(chart: Chart, value: float) -> str:
    return "black" if np.isfinite(value) else chart.theme.ink  # An infinite value is not shaded.


# These two are not lambdas, because a figure that holds a lambda cannot be pickled.
def _fit_cells(chart: Chart, labels: list[FittedText]) -> None:
    """Numbers that are too wide for their cells are turned upright before they are given up."""
    width, height = chart.unit
    flat = show_if_they_fit(labels, width, height)
    upright = not flat and show_if_they_fit(labels, height, width)
    for label in labels:
        label.text.set_rotation(90 * upright)


def _fit_axis_label(axis: Axis, label: FittedText) -> None:
    label.fit(axis_length(axis))


def seat_ticks(
    axis: ChartAxis,
    names: SeatNames,
    notes: Sequence[str] = (),
    *more: str,
    position: bool,
    separator: str = "\n",
) -> None:
    """Label a tick for each seat, with any note about it, and then a tick for each of `more`."""
    full, brief = [], []
    for seat, name in enumerate(names):
        note = [notes[seat]] if notes and notes[seat] else []
        dealer = ["dealer"] if seat == 0 and not position else []
        full.append(separator.join([str(seat), *dealer, *note]) if name is None else name)
        brief.append(separator.join([str(seat), *note]) if name is None else name)
    if all(name is not None for name in names):
        axis.categories([*map(UserText, full), *more])
    else:
        axis.categories([*full, *more], [*brief, *(label.split()[0] for label in more)])
