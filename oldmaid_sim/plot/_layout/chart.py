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
    LegendLayout,
    axes_for,
    share_of_figure,
    widen_margins,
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


class Chart(Artist):
    """An invisible artist that fits a chart's text whenever the figure is laid out or drawn.

    The text can't be fitted just once, because the user may resize or add to the figure later.
    """

    zorder = -1000  # It must run before any text is drawn.

    def __init__(
        self, ax: Axes | None, wording: Wording, width: float = WIDTH, height: float = HEIGHT
    ) -> None:
        super().__init__()
        self.ax = ax = axes_for(ax, width, height)
        self.wording, self.theme = wording, Theme.of(ax)
        self.font_size = float(mpl.rcParams["font.size"])
        self.x = ChartAxis(ax.xaxis, self, wording.translate, self.theme.faint)
        self.y = ChartAxis(ax.yaxis, self, wording.translate, self.theme.faint)
        self.on_fit: list[Callable[[], object]] = []  # These place the labels among the data.
        self._share = share_of_figure(ax)
        self._title: FittedText | None = None
        self._title_x = 0.0
        self._caption: FittedText | None = None
        self._axis_labels: dict[Axis, FittedText] = {}
        self._legend_below: Artist | None = None
        self._legend_shift = Affine2D()
        self._just_laid_out = False
        self._laid_out_frame: object = None
        if earlier := _last_chart_in(ax):
            earlier._remove_text()
        ax.add_artist(self)
        self.set_clip_on(False)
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
        self._add_title(wording.title(title))
        for axis, label in ((ax.xaxis, x_label), (ax.yaxis, y_label)):
            if label and not axis.get_label_text():
                self._axis_labels[axis] = FittedText(axis.label, wording.translate(label))
        if caption := wording.caption(caption):
            style = {"ha": "left", "va": "top", "color": self.theme.muted}
            text = self.label("", 0, 0, 0.8, xycoords="axes fraction", **style).text
            text.set_in_layout(True)
            self._caption = FittedText(text, caption)
        self._fit_axes(rewrap=True)
        wording.warn_of_unused_labels()
        widen_margins(ax)
        self._just_laid_out = False
        return cast(ChartAxes, ax)

    def get_tightbbox(self, renderer: Any = None) -> Bbox | None:
        """Fit the text, and tell a layout engine how much space it takes."""
        boxes = self._fit(renderer, rewrap=self._frame() != self._laid_out_frame)
        self._just_laid_out = True
        # Like matplotlib, we count these texts' heights only. Their widths could make the Axes
        # shrink on every pass.
        middle = self.ax.bbox.intervalx.mean()
        for text in (self._title and self._title.text, self.ax.xaxis.label):
            if text and text.get_text() and text.get_visible():
                _, bottom, _, top = text.get_window_extent(renderer).extents
                boxes.append(Bbox([[middle, bottom], [middle + 1, top]]))
        return Bbox.union(boxes)

    def draw(self, renderer: Any) -> None:
        # Once a layout has made space for the text, new line breaks could make it overlap. That
        # holds until the Axes changes, since savefig draws once more without a layout.
        if self._just_laid_out:
            self._laid_out_frame, self._just_laid_out = self._frame(), False
        self._fit(renderer, rewrap=self._frame() != self._laid_out_frame)

    def _frame(self) -> object:
        """Return the size and limits of the Axes, which decide how the text wraps."""
        size = [round(in_points(self.ax, side), 1) for side in self.ax.bbox.size]
        return size, self.ax.viewLim.bounds

    def _fit(self, renderer: Any, rewrap: bool) -> list[Bbox]:
        """Fit all the text, and return the boxes of the data and of the two axes."""
        self._fit_axes(rewrap)
        ax = self.ax
        boxes = [ax.bbox.frozen()]
        for axis in (ax.xaxis, ax.yaxis) if ax.axison else ():
            if axis.get_visible() and (box := axis.get_tightbbox(renderer, for_layout_only=True)):
                boxes.append(box)

        # The legend and the caption are stacked under the x axis. These distances are measured
        # from the lower left corner of the data.
        around = Bbox.union(boxes)
        left = in_points(self, around.x0 - ax.bbox.x0)
        top = in_points(self, around.y0 - ax.bbox.y0) - 0.5 * self.font_size
        ends = [ax.bbox.x1, *(image.colorbar.ax.bbox.x1 for image in ax.images if image.colorbar)]
        if legend := ax.get_legend():
            if legend is self._legend_below:
                self._legend_shift.clear().translate(left / 72, top / 72)
                top -= in_points(self, legend.get_window_extent(renderer).height)
                top -= 0.5 * self.font_size
            ends.append(legend.get_window_extent(renderer).x1)
        right = in_points(self, max(ends) - ax.bbox.x0)
        if self._caption:
            self._caption.text.set_position((left, top))
            self._caption.fit(right - left, rewrap)
        if self._title:
            self._fit_title(self._title, left if around.y1 <= ax.bbox.y1 else 0, right, rewrap)
        return boxes

    def _fit_axes(self, rewrap: bool) -> None:
        width, height = self.space
        for side, tick_depth in ((self.x, 0.27 * height), (self.y, 0.38 * width)):
            if ticks := tick_labels(side.axis):
                if rewrap and isinstance(ticks, CategoryLabels):
                    ticks.arrange(side.axis, tick_depth)
                ticks.thin(side.axis)
            if label := self._axis_labels.get(side.axis):
                if label.is_ours and self._outer_panel_has_label(side):
                    label.show("")
                else:
                    label.fit(axis_length(side.axis) + (0 if rewrap else self.font_size), rewrap)
        for fit in self.on_fit:
            fit()

    def _fit_title(self, title: FittedText, left: float, right: float, rewrap: bool) -> None:
        """Start a long title above the y axis's category labels, and any other above the data."""
        self._drop_title_if_replaced()
        if rewrap:
            has_categories = isinstance(tick_labels(self.ax.yaxis), CategoryLabels)
            overhangs = has_categories and title.ruler().width(title.words) > right
        else:
            overhangs = self._title_x != 0
        start = left if overhangs else 0
        if title.text.get_position()[0] == self._title_x:  # The user has not moved it.
            self._title_x = start / axis_length(self.ax.xaxis) if title.is_ours else 0
            title.text.set_x(self._title_x)
        title.fit(right - start, rewrap)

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

    def _add_title(self, words: str) -> None:
        """Put the title on the left, and watch for a `set_title` call that should replace it."""
        ax, usual = self.ax, mpl.rcParams["axes.titlelocation"]
        has_title = ax.get_title(usual) or ax.get_title("left")
        if not words or (has_title and not self.wording.title_is_given):
            return
        self._usual_title = ax.set_title("")
        self._title = FittedText(ax.set_title("", loc="left"), words)
        if usual != "left":
            # Any call of set_title resets the alignment, so we can notice even set_title("").
            self._usual_title.set_verticalalignment("bottom")
            self._usual_title.add_callback(self._drop_title_if_replaced)

    def _drop_title_if_replaced(self, _: object = None) -> None:
        usual, title = self._usual_title, self._title
        was_set = usual.get_text() or usual.get_verticalalignment() != "bottom"
        if was_set and title and usual is not title.text and title.is_ours:
            title.words = ""
            title.show("")

    def _remove_text(self) -> None:
        """Remove the title, caption and axis labels, when another chart is drawn over this one."""
        for text in (self._title, self._caption, *self._axis_labels.values()):
            if text and text.is_ours:
                text.show("")
                text.release()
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
    return next((each for each in reversed(ax.artists) if isinstance(each, Chart)), None)


def _is_above(ax: Axes, other: Axes) -> bool:
    return bool(other.bbox.y1 <= ax.bbox.y0 + 1 and other.bbox.containsx(ax.bbox.intervalx.mean()))
