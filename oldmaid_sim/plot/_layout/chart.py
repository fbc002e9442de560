"""The object that every chart is drawn through. It places the title, legend and caption."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, cast

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D, Bbox, ScaledTranslation

from oldmaid_sim._util import checks
from oldmaid_sim._util.arrays import Array
from oldmaid_sim.plot._layout.axis import (
    CategoryLabels,
    ChartAxis,
    axis_length,
    has_labels,
    tick_labels,
)
from oldmaid_sim.plot._layout.figure import (
    HEIGHT,
    WIDTH,
    Entry,
    Fitter,
    LegendLayout,
    axes_for,
    share_of_figure,
)
from oldmaid_sim.plot._layout.text import FittedText, in_points
from oldmaid_sim.plot.style import Theme
from oldmaid_sim.plot.wording import Wording

if TYPE_CHECKING:

    class ChartAxes(Axes):
        """An Axes whose figure can be saved. matplotlib's own type allows a SubFigure too."""

        @property
        def figure(self) -> Figure: ...

else:
    ChartAxes = Axes


class Chart:
    """One chart in an Axes, with the text around it."""

    def __init__(
        self, ax: Axes | None, wording: Wording, width: float = WIDTH, height: float = HEIGHT
    ) -> None:
        self.ax = ax = axes_for(ax, width, height)
        self.wording, self.theme = wording, Theme.of(ax)
        self.font_size = float(mpl.rcParams["font.size"])
        self._anchor = ax.add_artist(Artist())  # It holds the limits, and goes if ax is cleared.
        self._anchor.set_in_layout(False)
        self.x = ChartAxis(ax.xaxis, self._anchor, wording.translate, self.theme.faint)
        self.y = ChartAxis(ax.yaxis, self._anchor, wording.translate, self.theme.faint)
        self.on_fit: list[Callable[[], object]] = []  # These place the labels among the data.
        self._share = share_of_figure(ax)
        self._title: FittedText | None = None
        self._caption: FittedText | None = None
        self._axis_labels: dict[Axis, FittedText] = {}
        self._legend_below: Artist | None = None
        self._legend_shift = Affine2D()
        self._title_side = mpl.rcParams["axes.titlelocation"]
        if earlier := _last_chart_in(ax):
            earlier._remove_text()
        ax.spines["top"].set_visible(mpl.rcParams["xtick.top"])
        ax.spines["right"].set_visible(mpl.rcParams["ytick.right"])
        ax.set_axisbelow(True)

    @property
    def space(self) -> tuple[float, float]:
        """The width and height of the chart's part of the figure, including its labels."""
        box, (across, up) = self.ax.figure.bbox, self._share
        return in_points(self.ax, across * box.width), in_points(self.ax, up * box.height)

    @property
    def unit(self) -> tuple[float, float]:
        """The width and height of one unit of data."""
        width, height = map(abs, self.ax.viewLim.size)
        return axis_length(self.ax.xaxis) / width, axis_length(self.ax.yaxis) / height

    def label(self, words: str, x: float, y: float, size: float = 0.85, **style: Any) -> FittedText:
        """Add small text at a point of the data. The Text's position is an offset from there."""
        style = {"ha": "center", "va": "center", "color": self.theme.ink, **style}
        text = self.ax.annotate(
            "", (x, y), (0, 0), textcoords="offset points", fontsize=size * self.font_size, **style
        )
        text.set_in_layout(False)
        return FittedText(text, self.wording.translate(words))

    def legend(self, entries: Sequence[Entry], title: str = "", *, below: bool = False) -> None:
        """Add a legend on the right of the data if it fits there, and otherwise below."""
        reword = self.wording.in_legend if self.wording.has_legend else str
        entries = [(handle, reword(label)) for handle, label in entries]
        for handle, label in entries:
            if hasattr(handle, "set_label"):  # The user may want to make a legend of their own.
                handle.set_label(label)
        if not entries or not self.wording.has_legend:
            return
        layout = LegendLayout(entries, self.wording.in_legend(title))
        width, height = self.space
        wide = width > 36 * self.font_size and not below
        if wide and layout.in_column(0.27 * width, 0.68 * height):
            self._legend_shift.translate(0.8 * self.font_size / 72, 0)
            layout.draw(self.ax.legend, **self._legend_at(1, 1))
        else:
            layout.in_rows(0.86 * width, 0.16 * height)
            self._legend_below = layout.draw(self.ax.legend, **self._legend_at(0, 0))

    def finish(self, title: str, x_label: str, y_label: str, caption: str) -> ChartAxes:
        """Add the title, axis labels and caption, except those that the user has already set."""
        ax, wording = self.ax, self.wording
        has_title = ax.get_title(self._title_side) or self._has_other_title()
        if (title := wording.title(title)) and (wording.title_is_given or not has_title):
            self._title = FittedText(ax.set_title(""), title)
        for axis, label in ((ax.xaxis, x_label), (ax.yaxis, y_label)):
            if label and not axis.get_label_text():
                self._axis_labels[axis] = FittedText(axis.label, wording.translate(label))
        if caption := wording.caption(caption):
            corner: dict[str, Any] = {"x": 0, "y": 0, "size": 0.8, "xycoords": "axes fraction"}
            text = self.label("", ha="left", va="top", color=self.theme.muted, **corner).text
            self._caption = FittedText(text, caption)
            # A layout makes room for this blank under the caption. If it counted the caption's
            # width too, the Axes could shrink on every pass.
            self._caption_end = self.label(" ", va="bottom", **corner).text
            self._caption_end.set_in_layout(True)
        wording.warn_of_unused_labels()
        Fitter.of(ax).add(self)
        return cast(ChartAxes, ax)

    @property
    def is_shown(self) -> bool:
        return self.ax.figure is not None and self._anchor in self.ax.artists

    def state(self) -> list[float]:
        if not self.is_shown:
            return []
        size = [in_points(self.ax, side) for side in self.ax.bbox.size]
        return [*size, *self.ax.viewLim.bounds, self._has_other_title()]

    def fit(self) -> None:
        if not self.is_shown:
            return
        ax, gap = self.ax, 0.5 * self.font_size
        self._fit_axes()
        shown = [axis for axis in (ax.xaxis, ax.yaxis) if ax.axison and axis.get_visible()]
        boxes = [axis.get_tightbbox(for_layout_only=True) for axis in shown]
        around = Bbox.union([ax.bbox, *filter(None, boxes)])

        # The legend and the caption are stacked under the x axis. These distances are measured
        # from the lower left corner of the data.
        left = in_points(ax, around.x0 - ax.bbox.x0)
        top = in_points(ax, around.y0 - ax.bbox.y0) - gap
        right = width = axis_length(ax.xaxis)
        if legend := ax.get_legend():
            if legend is self._legend_below:
                self._legend_shift.clear().translate(left / 72, top / 72)
                top -= in_points(ax, legend.get_window_extent().height) + gap
            right = max(right, in_points(ax, legend.get_window_extent().x1 - ax.bbox.x0))
        if self._caption:
            self._caption.fit(right - left)
            text = self._caption.text
            text.set_position((left, top))
            self._caption_end.set_y(top - in_points(ax, text.get_window_extent().height))
        if self._title and self._title.is_ours:
            # The title may reach over the y axis's labels, unless one sticks up beside it.
            overhang = {"left": right - width, "right": -left if around.y1 <= ax.bbox.y1 else 0}
            self._title.fit(width + overhang.get(self._title_side, 2 * min(overhang.values())))
            if self._has_other_title():
                self._title.show("")

    def _has_other_title(self) -> bool:
        """Return whether the user has put a title in another place, which replaces the chart's."""
        sides: set[Any] = {"left", "center"} - {self._title_side}
        return any(map(self.ax.get_title, sides))

    def _fit_axes(self) -> None:
        width, height = self.space
        for side, tick_depth in ((self.x, 0.27 * height), (self.y, 0.38 * width)):
            if ticks := tick_labels(side.axis):
                if isinstance(ticks, CategoryLabels):
                    ticks.arrange(side.axis, tick_depth)
                ticks.thin(side.axis)
            if label := self._axis_labels.get(side.axis):
                if label.is_ours and self._outer_panel_has_label(side):
                    label.show("")
                else:
                    label.fit(axis_length(side.axis))
        for fit in self.on_fit:
            fit()

    def _outer_panel_has_label(self, side: ChartAxis) -> bool:
        """Return whether this is an inner panel whose axis label would repeat an outer one's."""
        words, is_x = self._axis_labels[side.axis].words, side is self.x
        for other in {axis.axes for axis in [*self.x.siblings(), *self.y.siblings()]}:
            axis, chart = other.xaxis if is_x else other.yaxis, _last_chart_in(other)
            label = chart._axis_labels.get(axis) if chart else None
            is_inner = _is_above(self.ax, other) if is_x else not has_labels(side.axis)
            if is_inner and label and label.words == words and has_labels(axis):
                return True
        return False

    def _remove_text(self) -> None:
        """Remove the title, caption and axis labels, when another chart is drawn over this one."""
        for text in (self._title, self._caption, *self._axis_labels.values()):
            if text and text.is_ours:
                text.show("")
        self._title, self._caption, self._axis_labels = None, None, {}

    def _legend_at(self, x: float, y: float) -> dict[str, Any]:
        ax: Any = self.ax
        corner = ScaledTranslation(x, y, ax.transAxes)
        shifted = self._legend_shift + ax.figure.dpi_scale_trans + corner
        return {"loc": "upper left", "bbox_to_anchor": (0, 0), "bbox_transform": shifted}


def words(ax: Axes | Array) -> list[str]:
    """The phrases on a chart that `words=` can replace.

    Numbers are left out, so that one translation can serve many charts. So is your own text,
    such as `title` and `names`.

    Parameters
    ----------
    ax : Axes, or an array of Axes
        What a chart returned.

    Returns
    -------
    list of str
        The phrases as they are before any replacement.

    Examples
    --------
    >>> ax = om.plot.loss_by_seat(om.exact(om.OldMaid(players=2)), title=False, caption=False)
    >>> om.plot.words(ax)
    ['dealer', 'fair', 'Seat, clockwise from the dealer', 'Games lost']
    """
    phrases: dict[str, None] = {}
    for each in ax.flat if isinstance(ax, np.ndarray) else [ax]:
        if not isinstance(each, Axes) or not (chart := _last_chart_in(each)):
            raise TypeError(f"ax must be the Axes of one of these charts, not {checks.shown(each)}")
        phrases |= chart.wording.phrases
    return list(phrases)


def _last_chart_in(ax: Axes) -> Chart | None:
    charts = [part for part in Fitter.of(ax).parts if isinstance(part, Chart) and part.ax is ax]
    return charts[-1] if charts and charts[-1].is_shown else None


def _is_above(ax: Axes, other: Axes) -> bool:
    return bool(other.bbox.y1 <= ax.bbox.y0 + 1 and other.bbox.containsx(ax.bbox.intervalx.mean()))
