"""The size and margins of a figure, and the arrangement of a legend or of a figure of panels."""

import shutil
import warnings
from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine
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
_automatic_margins: WeakKeyDictionary[Figure, list[float]] = WeakKeyDictionary()

Entry = tuple[Any, str]  # a legend's handle and its label

_HANDLE, _HANDLE_GAP, _COLUMN_GAP, _ROW_GAP = 1.8, 0.5, 1.2, 0.4  # in font sizes
_BESIDES_TEXT = _HANDLE + _HANDLE_GAP + _COLUMN_GAP

_PAD = 7.2  # around the panels, in points


def figure_size(width: float, height: float) -> tuple[float, float]:
    """Return the user's default size if they set one, or else scale the given size to the font."""
    if is_set("figure.figsize"):
        usual_width, usual_height = mpl.rcParams["figure.figsize"]
        return usual_width, usual_height * max(height / HEIGHT, 1)
    scale = max(mpl.rcParams["font.size"] / 10, 0.8)
    return scale * width, scale * height


def axes_for(ax: Axes | None, width: float, height: float) -> Axes:
    if ax is None:
        layout = ConstrainedLayoutEngine(w_pad=0.1, h_pad=0.1)
        _, ax = plt.subplots(figsize=figure_size(width, height), layout=layout)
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


def widen_margins(ax: Axes) -> None:
    """Widen a figure's margins if its labels need it, unless the user has laid the figure out."""
    figure = ax.figure
    if not isinstance(figure, Figure) or not _has_no_layout(figure):
        return
    if mpl.rcParams["text.usetex"] and not shutil.which("latex"):
        return  # Nothing can be measured. matplotlib will say why when the figure is drawn.
    is_last = all(other.has_data() for other in figure.axes)
    if _overflows(ax, figure) or (is_last and figure in _automatic_margins):
        with warnings.catch_warnings(action="ignore"):  # It may warn that the figure is too small.
            for _ in range(3):  # The text wraps again after each pass.
                TightLayoutEngine().execute(figure)
        _automatic_margins[figure] = _margins(figure)


def _has_no_layout(figure: Figure) -> bool:
    settings: Any = mpl.rcParams
    usual = [settings[f"figure.subplot.{name}"] for name in _MARGINS]
    return (
        figure.get_layout_engine() is None
        and _margins(figure) in (usual, _automatic_margins.get(figure))
        and all(_is_in_its_cell(ax, figure) for ax in figure.axes)
    )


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
        """Arrange the entries in rows, and shrink the font if there are too many rows."""
        ruler, count = self._ruler, len(self._words)
        for scale in shrink_factors(self._full_size):
            ruler.size = scale * self._full_size
            extra = _BESIDES_TEXT * ruler.size
            options = []
            for columns in range(count, 0, -1):
                for space in (width - extra, max(width / columns - extra, 6 * ruler.size)):
                    self._labels = [wrapped(label, ruler, space) for label in self._words]
                    self._columns = columns
                    widths = [max(map(ruler.width, labels)) + extra for labels in self._by_column()]
                    if sum(widths) <= width or columns == 1:
                        options.append((self._height(), columns, self._labels))
            needed, self._columns, self._labels = min(options)
            if needed <= height:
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


class PanelLayout(ConstrainedLayoutEngine):
    """A constrained layout that leaves a strip at the bottom for one legend and one caption."""

    def __init__(self) -> None:
        super().__init__(w_pad=_PAD / 72, h_pad=_PAD / 72)
        self._texts: list[FittedText] = []
        self._footer: list[Any] = []  # from the bottom up

    def add_text(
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
        width, height = figure.get_size_inches() * 72
        self._x_label = figure.supxlabel("", fontsize="medium")
        texts = {self._x_label: wording.translate(labels[0])}
        texts[figure.supylabel("", fontsize="medium")] = wording.translate(labels[1])
        if title := wording.title(title):
            texts[figure.suptitle("")] = title
        if caption := wording.caption(caption):
            self._footer.append(figure.text(0, 0, "", size="small", color=theme.muted))
            self._footer[0].set_verticalalignment("bottom")
            texts[self._footer[0]] = caption
        self._texts = [FittedText(text, words) for text, words in texts.items()]
        if wording.has_legend:
            legend = LegendLayout([(handle, wording.in_legend(label)) for handle, label in entries])
            legend.in_rows(width - 2 * _PAD, 0.16 * height)
            self._footer.append(legend.draw(figure.legend, loc="lower left"))
        wording.warn_of_unused_labels()

    def execute(self, fig: Figure) -> Any:
        width, height = fig.get_size_inches() * 72
        for fitted in self._texts:
            fitted.fit(0.8 * height if fitted.text.get_rotation() else width - 2 * _PAD)
        footer = 0.0
        for artist in self._footer:
            if artist.figure and artist.get_visible():
                place = getattr(artist, "set_bbox_to_anchor", None) or artist.set_position
                place((_PAD / width, footer + _PAD / height))
                footer += (_PAD + in_points(artist, artist.get_window_extent().height)) / height
        self.set(rect=(0, footer, 1, 1 - footer))
        grids = super().execute(fig)
        if self._texts:
            self._x_label.set_y(footer + _PAD / height)
        return grids
