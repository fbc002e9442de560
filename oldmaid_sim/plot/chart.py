"""What all charts share: their words, kept in order around the data whenever it is drawn."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, cast

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, ScaledTranslation

from oldmaid_sim.plot import room
from oldmaid_sim.plot.legends import Entry, Key
from oldmaid_sim.plot.scales import Scale, has_labels
from oldmaid_sim.plot.style import Look
from oldmaid_sim.plot.text import Fitted, in_points
from oldmaid_sim.plot.ticks import Categories
from oldmaid_sim.plot.wording import Wording

if TYPE_CHECKING:

    class ChartAxes(Axes):
        """An Axes whose figure can be saved. matplotlib's own type allows a SubFigure too."""

        @property
        def figure(self) -> Figure: ...

else:
    ChartAxes = Axes

# Shares of a chart's room.
_SIDE_LEGEND = 0.27, 0.68
_LOW_LEGEND = 0.86, 0.16
_TICK_DEPTH = {"x": 0.27, "y": 0.38}


class Chart(Artist):
    """An artist that draws nothing. It fits the words to the room that the Axes has by then.

    That room is known only once the writer has finished the figure and matplotlib lays it out.
    """

    zorder = -1000  # before all else

    def __init__(
        self,
        ax: Axes | None,
        wording: Wording,
        width: float = room.WIDTH,
        height: float = room.HEIGHT,
    ) -> None:
        super().__init__()
        self.ax = ax = room.axes_for(ax, width, height)
        self.wording, self.look = wording, Look.of(ax)
        self.font_size = float(mpl.rcParams["font.size"])
        self.x = Scale(ax.xaxis, self, wording.say, self.look.faint)
        self.y = Scale(ax.yaxis, self, wording.say, self.look.faint)
        self.fits: list[Callable[[], object]] = []  # for the labels among the data
        self._share = room.share_of_figure(ax)
        self._title: Fitted | None = None
        self._title_x = 0.0
        self._caption: Fitted | None = None
        self._labels: dict[Axis, Fitted] = {}
        self._low_legend: Artist | None = None
        self._legend_shift = Affine2D()
        self._laid_out = False
        self._settled_in: object = None  # the room that a layout last left for these words
        if earlier := chart_in(ax):
            earlier._make_way()
        ax.add_artist(self)
        self.set_clip_on(False)
        for side, ticked in (
            ("top", mpl.rcParams["xtick.top"]),
            ("right", mpl.rcParams["ytick.right"]),
        ):
            ax.spines[side].set_visible(ticked)
        ax.set_axisbelow(True)

    @property
    def room(self) -> tuple[float, float]:
        """The width and height in points that are this chart's, labels included."""
        return self._in_points(self.ax.figure.bbox, *self._share)

    @property
    def size(self) -> tuple[float, float]:
        """The width and height in points of the data's area."""
        return self._in_points(self.ax.bbox)

    @property
    def unit(self) -> tuple[float, float]:
        """The points that one unit of data takes, across and up."""
        view = self.ax.viewLim
        return self._in_points(self.ax.bbox, 1 / abs(view.width), 1 / abs(view.height))

    def label(self, words: str, x: float, y: float, size: float = 0.85, **style: Any) -> Fitted:
        """Small text at a point of the data. Its position is an offset from there, in points."""
        style = {"ha": "center", "va": "center", "color": self.look.ink, **style}
        text = self.ax.annotate(
            "", (x, y), (0, 0), textcoords="offset points", fontsize=size * self.font_size, **style
        )
        text.set_in_layout(False)
        return Fitted(text, self.wording.say(words))

    def legend(self, entries: Sequence[Entry], title: str = "", *, below: bool = False) -> None:
        say = self.wording.in_legend
        for handle, label in entries:
            if hasattr(handle, "set_label"):  # for a legend of the writer's own
                handle.set_label(say(label))
        if not entries or not self.wording.has_legend:
            return
        key = Key([(handle, say(label)) for handle, label in entries], say(title))
        width, height = self.room
        wide = width > 36 * self.font_size and not below
        if wide and key.stack(_SIDE_LEGEND[0] * width, _SIDE_LEGEND[1] * height):
            self._legend_shift.translate(0.8 * self.font_size / 72, 0)
            key.draw(self.ax.legend, **self._legend_at(1, 1))
        else:
            key.spread(_LOW_LEGEND[0] * width, _LOW_LEGEND[1] * height)
            self._low_legend = key.draw(self.ax.legend, **self._legend_at(0, 0))

    def finish(self, title: str, x_label: str, y_label: str, caption: str) -> ChartAxes:
        """Add the words, except where the writer has already put some."""
        ax, wording = self.ax, self.wording
        self._add_title(wording.title(title))
        for axis, label in ((ax.xaxis, x_label), (ax.yaxis, y_label)):
            if label and not axis.get_label_text():
                self._labels[axis] = Fitted(axis.label, wording.say(label))
        if caption := wording.caption(caption):
            style = {"ha": "left", "va": "top", "color": self.look.small_print}
            text = self.label("", 0, 0, 0.8, xycoords="axes fraction", **style).text
            text.set_in_layout(True)
            self._caption = Fitted(text, caption)
        self._fit_axes()
        wording.warn_of_unused_labels()
        room.make_room(ax)
        self._laid_out = False
        return cast(ChartAxes, ax)

    def get_tightbbox(self, renderer: Any = None) -> Bbox | None:
        """A layout engine calls this, and then leaves room for the words as they now are."""
        boxes = (self._squeeze if self._frame() == self._settled_in else self._fit)(renderer)
        self._laid_out = True
        # As matplotlib does, leave out the lengths of the words, or the Axes could shrink for ever.
        middle = (self.ax.bbox.x0 + self.ax.bbox.x1) / 2
        for text in (self._title and self._title.text, self.ax.xaxis.label):
            if text and text.get_text() and text.get_visible():
                _, bottom, _, top = text.get_window_extent(renderer).extents
                boxes.append(Bbox([[middle, bottom], [middle + 1, top]]))
        return Bbox.union(boxes)

    def draw(self, renderer: Any) -> None:
        # Saving draws once more after the layout, and words that wrapped anew then could overlap.
        if self._laid_out or self._frame() == self._settled_in:
            self._squeeze(renderer)
            self._settled_in = self._frame()
        else:
            self._fit(renderer)
        self._laid_out = False

    def _frame(self) -> object:
        return [round(points, 1) for points in self.size], self.ax.viewLim.bounds

    def _fit(self, renderer: Any) -> list[Bbox]:
        self._fit_axes()
        boxes, left, right = self._surroundings(renderer)
        if title := self._title:
            # Wide labels on the left leave a long title room above them.
            clear = Bbox.union(boxes).y1 <= self.ax.bbox.y1
            wide = clear and isinstance(self.ax.yaxis.get_major_formatter(), Categories)
            hangs = wide and title.ruler().width(title.words) > right
            title.fit(right - self._start_title(title, left if hangs else 0), lines=2)
        if self._caption:
            self._caption.fit(right - left, lines=2)
        return boxes

    def _fit_axes(self) -> None:
        width, height = self.room
        for scale, length, depth in (
            (self.x, self.size[0], _TICK_DEPTH["x"] * height),
            (self.y, self.size[1], _TICK_DEPTH["y"] * width),
        ):
            if isinstance(formatter := scale.axis.get_major_formatter(), Categories):
                formatter.fit(scale.axis, depth)
            if label := self._labels.get(scale.axis):
                if label.is_ours and self._is_said_elsewhere(scale):
                    label.show("")
                else:
                    label.fit(length, lines=2)
        for fit in self.fits:
            fit()

    def _squeeze(self, renderer: Any) -> list[Bbox]:
        """The layout's last pass has moved the Axes a little since the words were fitted."""
        for axis, length in zip((self.ax.xaxis, self.ax.yaxis), self.size, strict=True):
            if isinstance(formatter := axis.get_major_formatter(), Categories):
                formatter.thin(axis)
            if axis in self._labels:
                self._labels[axis].squeeze(length + self.font_size)
        for fit in self.fits:
            fit()
        boxes, left, right = self._surroundings(renderer)
        if title := self._title:
            title.squeeze(right - self._start_title(title, left if self._title_x else 0))
        if self._caption:
            self._caption.squeeze(right - left)
        return boxes

    def _surroundings(self, renderer: Any) -> tuple[list[Bbox], float, float]:
        """Stack the legend and caption under the x axis.

        Returns the boxes of the data and the axes, and the chart's left and right ends in points
        from the data's left edge.
        """
        ax = self.ax
        boxes = [ax.bbox.frozen()]
        for axis in (ax.xaxis, ax.yaxis) if ax.axison else ():
            if axis.get_visible() and (box := axis.get_tightbbox(renderer, for_layout_only=True)):
                boxes.append(box)
        around = Bbox.union(boxes)
        left = in_points(self, around.x0 - ax.bbox.x0)
        top = in_points(self, around.y0 - ax.bbox.y0) - 0.5 * self.font_size
        beside = [image.colorbar.ax for image in ax.images if image.colorbar]
        right = max([ax.bbox.x1, *(key.bbox.x1 for key in beside)])
        if legend := ax.get_legend():
            if legend is self._low_legend:
                self._legend_shift.clear().translate(left / 72, top / 72)
            box = legend.get_window_extent(renderer)
            right = max(right, box.x1)
            if legend is self._low_legend:
                top -= in_points(self, box.height) + 0.5 * self.font_size
        if self._caption:
            self._caption.text.set_position((left, top))
        return boxes, left, in_points(self, right - ax.bbox.x0)

    def _is_said_elsewhere(self, scale: Scale) -> bool:
        """Whether this is an inner panel, whose outer neighbour has the same label."""
        words, across = self._labels[scale.axis].words, scale is self.x
        for other in {axis.axes for axis in [*self.x.siblings(), *self.y.siblings()]}:
            axis, chart = other.xaxis if across else other.yaxis, chart_in(other)
            same = chart and axis in chart._labels and chart._labels[axis].words == words
            if (
                same
                and has_labels(axis)
                and (room.is_above(self.ax, other) if across else not has_labels(scale.axis))
            ):
                return True
        return False

    def _add_title(self, words: str) -> None:
        """On the left, until the writer calls `set_title` for the usual place."""
        ax, usual = self.ax, mpl.rcParams["axes.titlelocation"]
        if not words or (
            (ax.get_title(usual) or ax.get_title("left")) and not self.wording.title_is_given
        ):
            return
        self._usual_title: Text = ax.set_title("")
        self._title = Fitted(ax.set_title("", loc="left"), words)
        if usual != "left":
            self._usual_title.set_verticalalignment("bottom")  # even set_title("") undoes this
            self._usual_title.add_callback(self._yield_title)

    def _start_title(self, title: Fitted, left: float) -> float:
        """Move the title to some points from the data's left edge, unless the writer placed it."""
        self._yield_title()
        if title.text.get_position()[0] == self._title_x:
            self._title_x = left / self.size[0] if title.is_ours else 0
            title.text.set_x(self._title_x)
        return left

    def _yield_title(self, _: object = None) -> None:
        usual, title = self._usual_title, self._title
        was_set = usual.get_text() or usual.get_verticalalignment() != "bottom"
        if was_set and title and usual is not title.text and title.is_ours:
            title.words = ""
            title.show("")

    def _make_way(self) -> None:
        """Take the words away, since another chart is being drawn over this one."""
        for words in (self._title, self._caption, *self._labels.values()):
            if words and words.is_ours:
                words.show("")
                words.hand_over()
        self._title, self._caption, self._labels = None, None, {}

    def _legend_at(self, x: float, y: float) -> dict[str, Any]:
        ax: Any = self.ax
        corner = ScaledTranslation(x, y, ax.transAxes)
        shifted = self._legend_shift + ax.figure.dpi_scale_trans + corner
        return {"loc": "upper left", "bbox_to_anchor": (0, 0), "bbox_transform": shifted}

    def _in_points(self, box: Any, across: float = 1, up: float = 1) -> tuple[float, float]:
        return in_points(self.ax, across * box.width), in_points(self.ax, up * box.height)


def chart_in(ax: Axes) -> Chart | None:
    """The last chart that was drawn in an Axes."""
    return next((each for each in reversed(ax.artists) if isinstance(each, Chart)), None)
