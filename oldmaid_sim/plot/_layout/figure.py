"""The size and margins of a figure, and the arrangement of a legend or of a figure of panels."""

import shutil
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine, LayoutEngine, TightLayoutEngine
from matplotlib.legend import Legend

from oldmaid_sim._util import checks
from oldmaid_sim.plot._layout.text import (
    FittedText,
    Ruler,
    escaped,
    in_points,
    literal_properties,
    shrink_factors,
    wrapped,
)
from oldmaid_sim.plot.style import Theme, is_set
from oldmaid_sim.plot.wording import Wording

WIDTH, HEIGHT = 7.5, 4.4  # in inches, for a 10-point font

_MARGINS = ("left", "right", "bottom", "top", "wspace", "hspace")
_MOST_PASSES = 5

Entry = tuple[Any, str]  # a legend's handle and its label

_HANDLE, _HANDLE_GAP, _COLUMN_GAP, _ROW_GAP = 1.8, 0.5, 1.2, 0.4  # in font sizes
_BESIDES_TEXT = _HANDLE + _HANDLE_GAP + _COLUMN_GAP

_PAD = 7.2  # around a chart, in points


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


def axes_for(ax: Axes | None, width: float, height: float) -> Axes:
    if ax is None:
        ax = new_figure(width, height).add_subplot()
    elif not isinstance(ax, Axes):
        raise TypeError(f"ax must be a matplotlib Axes, not {checks.shown(ax)}")
    return ax


def share_of_figure(ax: Axes) -> tuple[float, float]:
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
