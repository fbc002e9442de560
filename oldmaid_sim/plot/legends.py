"""A legend beside or below the data, where it hides nothing."""

from collections.abc import Callable, Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend

from oldmaid_sim.plot.fonts import Ruler, escaped, literal
from oldmaid_sim.plot.text import scales, wrapped

Entry = tuple[Any, str]  # a handle and its label

_HANDLE, _PAD, _COLUMN_GAP, _ROW_GAP = 1.8, 0.5, 1.2, 0.4  # in font sizes
_BESIDES_TEXT = _HANDLE + _PAD + _COLUMN_GAP


class Key:
    """A legend's entries, and the arrangement that suits some room in points."""

    def __init__(self, entries: Sequence[Entry], title: str) -> None:
        self._handles, self._words = [e[0] for e in entries], [e[1] for e in entries]
        self._title = title
        self._properties = literal([*self._words, title])
        size = mpl.rcParams["legend.fontsize"]
        self._ruler = Ruler(FontProperties(family=self._properties["fontfamily"], size=size))
        self._full_size = self._ruler.size
        self._labels, self._columns = self._words, 1

    def stack(self, width: float, height: float) -> bool:
        """Arrange it in one column, and say whether that fits with little wrapping."""
        ruler = self._ruler
        room = width - (_HANDLE + _PAD) * ruler.size
        self._labels = [wrapped(label, ruler, room, split_words=False) for label in self._words]
        return self._height() <= height and all(
            ruler.width(label) <= room and label.count("\n") < 2
            for label in [*self._labels, self._title]
        )

    def spread(self, width: float, height: float) -> None:
        """Arrange it in rows, and shrink it if they are too many."""
        ruler, count = self._ruler, len(self._words)
        for scale in scales(self._full_size):
            ruler.size = scale * self._full_size
            extra = _BESIDES_TEXT * ruler.size
            options = []
            for columns in range(count, 0, -1):
                for room in (width - extra, max(width / columns - extra, 6 * ruler.size)):
                    self._labels = [wrapped(label, ruler, room) for label in self._words]
                    self._columns = columns
                    widths = [max(map(ruler.width, labels)) + extra for labels in self._by_column()]
                    if sum(widths) <= width or columns == 1:
                        options.append((self._height(), columns, self._labels))
            needed, self._columns, self._labels = min(options)
            if needed <= height:
                return

    def draw(self, make: Callable[..., Legend], **placing: Any) -> Legend:
        # Labels go in afterwards, since matplotlib drops those that start with an underscore.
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
            handletextpad=_PAD,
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
        """As matplotlib deals them out."""
        rows, longer = divmod(len(self._labels), self._columns)
        starts = [column * rows + min(column, longer) for column in range(self._columns + 1)]
        return [self._labels[starts[n] : starts[n + 1]] for n in range(self._columns)]

    def _height(self) -> float:
        ruler, title = self._ruler, [self._title] if self._title else []
        return max(
            sum(ruler.height(label) + _ROW_GAP * ruler.size for label in [*labels, *title])
            for labels in self._by_column()
        )
