"""The object that every chart is drawn through, and its figure, title, legend and caption."""

import shutil
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol, cast

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine, LayoutEngine, TightLayoutEngine
from matplotlib.legend import Legend
from matplotlib.transforms import Affine2D, Bbox, ScaledTranslation

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import Array
from oldmaid_sim.plot.labels import (
    CategoryLabels,
    ChartAxis,
    FittedText,
    Ruler,
    axis_length,
    escaped,
    has_labels,
    in_points,
    literal_properties,
    shrink_factors,
    tick_labels,
    wrapped,
)
from oldmaid_sim.plot.style import Theme, is_set
from oldmaid_sim.plot.wording import Wording

if TYPE_CHECKING:

    class ChartAxes(Axes):
        """An Axes whose figure can be saved. matplotlib's own type allows a SubFigure too."""

        @property
        def figure(self) -> Figure: ...

else:
    ChartAxes = Axes


Entry = tuple[Any, str]  # a legend's handle and its label

WIDTH, HEIGHT = 7.5, 4.4  # in inches, for a 10-point font
_PAD = 7.2  # around a chart, in points
_MARGINS = ("left", "right", "bottom", "top", "wspace", "hspace")
_MOST_PASSES = 5
_HANDLE, _HANDLE_GAP, _COLUMN_GAP, _ROW_GAP = 1.8, 0.5, 1.2, 0.4  # in font sizes
_BESIDES_TEXT = _HANDLE + _HANDLE_GAP + _COLUMN_GAP


def new_figure(width: float, height: float) -> Figure:
    """Make a figure of the user's default size if they set one, or of this size at their font."""
    if is_set("figure.figsize"):
        usual_width, usual_height = mpl.rcParams["figure.figsize"]
        size = usual_width, usual_height * max(height / HEIGHT, 1)
    else:
        scale = max(mpl.rcParams["font.size"] / 10, 0.8)
        size = scale * width, scale * height
    layout = ConstrainedLayoutEngine(w_pad=_PAD / 72, h_pad=_PAD / 72)
    return plt.figure(figsize=size, layout=layout)


def _share_of_figure(ax: Axes) -> tuple[float, float]:
    """Return the shares of the figure's width and height that an Axes and its labels may use."""
    figure: Any = ax.figure
    if (spec := ax.get_subplotspec()) is None:
        box = ax.get_position()
        return min(1.3 * box.width, 1), min(1.3 * box.height, 1)
    box, whole = spec.get_position(figure), spec.get_topmost_subplotspec().get_gridspec()
    margins = whole.get_subplot_params(figure)
    return box.width / (margins.right - margins.left), box.height / (margins.top - margins.bottom)


class Fittable(Protocol):
    def fit(self) -> None:
        """Fit some text to the space that it has now."""

    def state(self) -> list[float]:
        """Return the sizes and limits on which the fit depends."""


class Fitter(Artist):
    """An invisible artist that fits the text of a figure's charts when the figure is first drawn.

    It fits them again only if their space has changed, as it does when the figure is resized.
    """

    zorder = -1000  # It must run before any Axes is drawn.

    def __init__(self, figure: Figure) -> None:
        super().__init__()
        self.parts: list[Fittable] = []
        self._fitted_to: list[float] = []
        settings: Any = mpl.rcParams
        # If the figure's margins differ from these, the user has set them.
        self._automatic_margins = [settings[f"figure.subplot.{name}"] for name in _MARGINS]
        self._root = figure
        self.set_in_layout(False)
        figure.add_artist(self)

    @classmethod
    def of(cls, ax: Axes) -> "Fitter":
        figure: Any = ax.figure.figure
        return next((each for each in figure.artists if isinstance(each, cls)), None) or cls(figure)

    def add(self, part: Fittable) -> None:
        self.parts.append(part)
        # Without LaTeX nothing can be measured, and matplotlib says why when the figure is drawn.
        if shutil.which("latex") or not mpl.rcParams["text.usetex"]:
            part.fit()
            if self._layout() is not self._root.get_layout_engine():
                self._fit()
        self._fitted_to = []

    def draw(self, renderer: Any) -> None:
        if self._has_changed():
            self._fit()

    def _fit(self) -> None:
        """Fit the text and lay out the figure by turns, since each changes the other's space."""
        for _ in range(_MOST_PASSES):
            for part in self.parts:
                part.fit()
            self._fitted_to = self._state()
            if layout := self._layout():
                with warnings.catch_warnings(action="ignore"):  # A pass may find too little space.
                    layout.execute(self._root)
                if layout is not self._root.get_layout_engine():
                    self._automatic_margins = _margins(self._root)
            if not self._has_changed():
                return
        self._fitted_to = self._state()

    def _state(self) -> list[float]:
        return [value for part in self.parts for value in part.state()]

    def _has_changed(self) -> bool:
        now = self._state()
        return len(now) != len(self._fitted_to) or not np.allclose(now, self._fitted_to, rtol=0.003)

    def _layout(self) -> LayoutEngine | None:
        """Return the figure's layout, or a tight one if it has none and its labels need room."""
        figure = self._root
        if (
            figure.get_layout_engine() is None
            and _margins(figure) == self._automatic_margins
            and all(_is_in_its_cell(ax, figure) for ax in figure.axes)
            and any(_overflows(ax, figure) for ax in figure.axes)
        ):
            return TightLayoutEngine()
        return figure.get_layout_engine()


def _is_in_its_cell(ax: Axes, figure: Figure) -> bool:
    spec = ax.get_subplotspec()
    return spec is not None and np.allclose(spec.get_position(figure), ax.get_position(True))


def _margins(figure: Figure) -> list[float]:
    return [getattr(figure.subplotpars, name) for name in _MARGINS]


def _overflows(ax: Axes, figure: Figure) -> bool:
    box = ax.get_tightbbox()
    return box is not None and (
        figure.bbox.count_contains(box.corners()) < 4
        or any(box.overlaps(other.bbox) for other in figure.axes if other is not ax)
    )


class LegendLayout:
    """Chooses the columns, line breaks and font size with which a legend fits some space."""

    def __init__(self, entries: Sequence[Entry], title: str = "") -> None:
        self._handles, self._words = [e[0] for e in entries], [e[1] for e in entries]
        self._title = title
        self._properties = literal_properties([*self._words, title])
        size = mpl.rcParams["legend.fontsize"]
        self._ruler = Ruler(FontProperties(family=self._properties["fontfamily"], size=size))
        self._full_size = self._ruler.size
        self._labels, self._columns = self._words, 1

    def in_column(self, width: float, height: float) -> bool:
        """Arrange the entries in one column, and return whether that fits with little wrapping."""
        ruler = self._ruler
        space = width - (_HANDLE + _HANDLE_GAP) * ruler.size
        self._labels = [wrapped(label, ruler, space, split_words=False) for label in self._words]
        return self._height() <= height and all(
            ruler.width(label) <= space and label.count("\n") < 2
            for label in [*self._labels, self._title]
        )

    def in_rows(self, width: float, height: float) -> None:
        """Arrange the entries in as few rows as fit, and shrink the font if they are too many."""
        ruler = self._ruler
        for scale in shrink_factors(self._full_size):
            ruler.size = scale * self._full_size
            extra = _BESIDES_TEXT * ruler.size
            self._labels = [wrapped(label, ruler, width - extra) for label in self._words]
            for columns in range(len(self._words), 0, -1):
                self._columns = columns
                if sum(max(map(ruler.width, each)) + extra for each in self._by_column()) <= width:
                    break
            if self._height() <= height:
                return

    def draw(self, make: Callable[..., Legend], **placing: Any) -> Legend:
        # The labels are set afterwards, since matplotlib drops those that start with an underscore.
        legend = make(
            self._handles,
            ["label"] * len(self._handles),
            title="title" if self._title else None,
            fontsize=self._ruler.size,
            title_fontsize=self._ruler.size,
            ncols=self._columns,
            frameon=False,
            alignment="left",
            borderpad=0,
            borderaxespad=0,
            handlelength=_HANDLE,
            handletextpad=_HANDLE_GAP,
            columnspacing=_COLUMN_GAP,
            labelspacing=_ROW_GAP,
            numpoints=1,
            **placing,
        )
        texts = [*legend.get_texts(), legend.get_title()]
        for text, label in zip(texts, [*self._labels, self._title], strict=True):
            text.set(**self._properties)
            text.set_text(escaped(label, text))
        return legend

    def _by_column(self) -> list[list[str]]:
        """Split the labels into columns as matplotlib does."""
        return [part.tolist() for part in np.array_split(np.array(self._labels), self._columns)]

    def _height(self) -> float:
        ruler, title = self._ruler, [self._title] if self._title else []
        return max(
            sum(ruler.height(label) + _ROW_GAP * ruler.size for label in [*labels, *title])
            for labels in self._by_column()
        )


class PanelText:
    """The title, axis labels, legend and caption that a figure of panels has only once."""

    def __init__(
        self,
        figure: Figure,
        wording: Wording,
        theme: Theme,
        entries: Sequence[Entry],
        *,
        title: str,
        labels: tuple[str, str],
        caption: str,
    ) -> None:
        self._figure, side = figure, mpl.rcParams["axes.titlelocation"]
        width, height = figure.get_size_inches() * 72
        x = {"left": _PAD / width, "center": 0.5, "right": 1 - _PAD / width}[side]
        below = figure.text(_PAD / width, 0, "", size="small", color=theme.muted, va="bottom")
        x_label = figure.text(0.5, 0, "", ha="center", va="bottom")
        self._texts = [
            FittedText(figure.suptitle("", x=x, ha=side), wording.title(title)),
            FittedText(figure.supylabel("", fontsize="medium"), wording.translate(labels[1])),
            FittedText(x_label, wording.translate(labels[0])),
            FittedText(below, wording.caption(caption)),
        ]
        self._footer: list[Any] = [below] if below.get_text() else []  # from the bottom up
        if wording.has_legend:
            legend = LegendLayout([(handle, wording.in_legend(label)) for handle, label in entries])
            legend.in_rows(width - 2 * _PAD, 0.16 * height)
            self._footer.append(legend.draw(figure.legend, loc="lower left"))
        self._footer.append(x_label)
        wording.warn_of_unused_labels()
        Fitter.of(figure.axes[0]).add(self)

    def state(self) -> list[float]:
        return []  # The panels' own sizes show whether the figure's has changed.

    def fit(self) -> None:
        width, height = self._figure.get_size_inches() * 72
        for fitted in self._texts:
            fitted.fit(0.8 * height if fitted.text.get_rotation() else width - 2 * _PAD)
        top = 0.0
        for artist in self._footer:
            if artist.figure and artist.get_visible():
                if isinstance(artist, Legend):
                    artist.set_bbox_to_anchor((_PAD / width, top + _PAD / height))
                else:
                    artist.set_y(top + _PAD / height)
                top += (_PAD + in_points(artist, artist.get_window_extent().height)) / height
        if isinstance(layout := self._figure.get_layout_engine(), ConstrainedLayoutEngine):
            layout.set(rect=(0, top, 1, 1 - top))


class Chart:
    """One chart in an Axes, with the text around it."""

    def __init__(
        self, ax: Axes | None, wording: Wording, width: float = WIDTH, height: float = HEIGHT
    ) -> None:
        if ax is None:
            ax = new_figure(width, height).add_subplot()
        elif not isinstance(ax, Axes):
            raise TypeError(f"ax must be a matplotlib Axes, not {checks.shown(ax)}")
        self.ax = ax
        self.wording, self.theme = wording, Theme.of(ax)
        self.font_size = float(mpl.rcParams["font.size"])
        self._anchor = ax.add_artist(Artist())  # It holds the limits, and goes if ax is cleared.
        self._anchor.set_in_layout(False)
        self.x = ChartAxis(ax.xaxis, self._anchor, wording.translate, self.theme.faint)
        self.y = ChartAxis(ax.yaxis, self._anchor, wording.translate, self.theme.faint)
        self.on_fit: list[Callable[[], object]] = []  # These place the labels among the data.
        self._share = _share_of_figure(ax)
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

    `ax` is what a chart returned, and the phrases are as they were before any replacement. Numbers
    are left out, so that one translation can serve many charts. So is your own text, such as
    `title` and `names`.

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
