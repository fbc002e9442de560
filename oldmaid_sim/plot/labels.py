"""Fits a chart's text and tick labels into their space. All lengths are in points."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial
from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axis import Axis, Ticker, XAxis
from matplotlib.backends.backend_pgf import FigureCanvasPgf
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.ticker import (
    FixedLocator,
    FuncFormatter,
    Locator,
    MaxNLocator,
    NullFormatter,
    NullLocator,
)

from oldmaid_sim.plot.wording import number, percent

_LINE_HEIGHT = 1.25  # in font sizes
_GAP = 0.35  # between tick labels, in font sizes
_SHORT_LABEL = 4  # Labels of up to this many characters are thinned out rather than rotated.
_SMALLEST_FONT = 6.5
_FALLBACK_FONT = "DejaVu Sans"  # It comes with matplotlib, and has the suit signs.
_HINTING = 1.04  # Text can be this much wider in pixels than its outline is.
_LATEX = {character: "\\" + character for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "−": "$-$",
    "×": r"$\times$",
    "∞": r"$\infty$",
    "…": r"\ldots{}",
}
_BEYOND_LATEX = re.compile("[^\n -~À-ÏÑ-Ýß-ïñ-ýÿ−∞…]")

_CJK = "\u2e80-\u9fff\uff00-\uffef"  # These scripts may break between any two characters.
_WORD = f"[^ {_CJK}]+"
_WORDS = re.compile(f" *(?:[{_CJK}][\u3001\u3002]?|{_WORD})")
# A number stays with its noun if it can, as in "3 players" or "seat 2".
_PHRASES = re.compile(rf" *\d+%? {_WORD}| *[Ss]eat \d\S*|{_WORDS.pattern}")


class Ruler:
    """Measures text in one font, without a renderer and without running LaTeX."""

    def __init__(self, font: FontProperties) -> None:
        self.size = font.get_size_in_points()
        # The file is part of the cache's key, since matplotlib's settings decide what "serif" is.
        file = str(font_manager.findfont(font))
        self._font = tuple(font.get_family()), font.get_style(), font.get_weight(), file

    def width(self, text: str) -> float:
        return _HINTING * self.size * max(_ems(line, *self._font) for line in text.split("\n"))

    def height(self, text: str) -> float:
        return _LINE_HEIGHT * self.size * (text.count("\n") + 1)


class FittedText:
    """Keeps a matplotlib Text within some width, until the user puts other words in it."""

    def __init__(self, text: Text, words: str) -> None:
        self.text, self.words = text, words
        self._full_size = self._size = float(text.get_fontsize())
        text.set(**literal_properties([words]))
        self.show(words)

    @property
    def is_ours(self) -> bool:
        """Whether the Text still holds the chart's words, and not the user's."""
        return self.text.get_text() == self._shown

    def ruler(self) -> Ruler:
        """Return a ruler for the words at their full size, which the user may have changed."""
        if self.text.get_fontsize() != self._size:
            self._full_size = self._size = float(self.text.get_fontsize())
        ruler = Ruler(self.text.get_fontproperties())
        ruler.size = self._full_size
        return ruler

    def show(self, words: str, scale: float = 1.0) -> None:
        self._size = scale * self._full_size
        self._shown = escaped(words, self.text)
        self.text.set_text(self._shown)
        self.text.set_fontsize(self._size)

    def fit(self, width: float) -> None:
        """Wrap the words, and shrink them if they would take more than two lines."""
        if not self.is_ours:
            return
        ruler = self.ruler()
        for scale in shrink_factors(ruler.size):
            words = wrapped(self.words, ruler, width / scale, split_words=False)
            if words.count("\n") < 2 and scale * ruler.width(words) <= width:
                break
        self.show(wrapped(self.words, ruler, max(width / scale, 4 * ruler.size)), scale)


def show_if_they_fit(
    labels: Sequence[FittedText], width: float, height: float, *, always: bool = False
) -> bool:
    """Give some labels the largest size at which each fits a box, and return whether they show.

    If that size is too small to read, they are all hidden, unless `always` is set.
    """
    if not labels:
        return False
    ruler = labels[0].ruler()
    texts = {label.words for label in labels}
    most = min(
        width / (max(map(ruler.width, texts)) + 0.3 * ruler.size),
        height / max(map(ruler.height, texts)),
    )
    readable = [scale for scale in shrink_factors(ruler.size) if scale <= most]
    scale = max(readable, default=most if always else None)
    for label in labels:
        label.text.set_visible(scale is not None)
        if scale and label.is_ours:
            label.ruler()  # This notices a font size that the user has set.
            label.show(label.words, scale)
    return scale is not None


def shrink_factors(size: float) -> list[float]:
    """Return the factors by which a font can shrink and stay readable, the largest first."""
    return [1.0, *(scale for scale in (0.9, 0.8, 0.7, 0.6, 0.5) if scale * size >= _SMALLEST_FONT)]


def in_points(artist: Artist, pixels: float) -> float:
    assert artist.figure is not None
    return float(pixels * 72 / artist.figure.dpi)


def wrapped(text: str, ruler: Ruler, width: float, *, split_words: bool = True) -> str:
    """Break lines between phrases, then between words, and as a last resort within words."""
    if ruler.width(text) <= width:
        return text
    lines = []
    splits: list[Callable[[str], list[str]]] = [_PHRASES.findall, _WORDS.findall, list]
    for paragraph in text.split("\n"):
        line = ""
        pieces = [paragraph]
        for split in splits if split_words else splits[:2]:
            pieces = [
                part
                for piece in pieces
                for part in (split(piece) if ruler.width(piece.strip()) > width else [piece])
            ]
        for piece in pieces:
            if line and ruler.width(line + piece) > width:
                lines.append(line)
                line = ""
            line = (line + piece).lstrip()
        lines.append(line)
    return "\n".join(lines)


def _shortened(text: str, ruler: Ruler, width: float, lines: int) -> str:
    """Wrap some text, and cut it off with an ellipsis if it needs too many lines."""
    all_lines = wrapped(" ".join(text.split()), ruler, width).split("\n")
    return "\n".join(all_lines[:lines]) + ("…" if len(all_lines) > lines else "")


def literal_properties(texts: Iterable[str]) -> dict[str, Any]:
    """Return Text properties under which "$" starts no formula and every character has a font."""
    joined = "".join(texts)
    families = list(mpl.rcParams["font.family"])
    if missing := {ord(character) for character in joined if not character.isascii()}:
        for family in families:
            missing -= _code_points(str(font_manager.findfont(FontProperties(family=[family]))))
    return {
        "parse_math": mpl.rcParams["text.parse_math"] and "$" not in joined,
        "usetex": mpl.rcParams["text.usetex"] and not _BEYOND_LATEX.search(joined),
        "fontfamily": list(dict.fromkeys([*families, *map(_family_with, sorted(missing))])),
    }


def escaped(words: str, text: Text) -> str:
    """Escape some words if LaTeX will set the Text, as it always does on the PGF back end."""
    assert text.figure is not None
    if text.get_usetex() or isinstance(text.figure.canvas, FigureCanvasPgf):
        return "".join(_LATEX.get(character, character) for character in words)
    return words


@lru_cache(maxsize=8192)
def _ems(line: str, families: tuple[str, ...], style: Any, weight: Any, _file: str) -> float:
    font = FontProperties(family=list(families), style=style, weight=weight, size=1)
    with warnings.catch_warnings(action="ignore"):  # A missing glyph is reported when it is drawn.
        return float(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0])


@cache
def _family_with(code_point: int) -> str:
    fonts = font_manager.fontManager.ttflist
    for font in sorted(fonts, key=lambda font: (font.name != _FALLBACK_FONT, font.name)):
        real = font.style == "normal" and not font.name.startswith("Last Resort")
        if real and code_point in _code_points(font.fname):
            return font.name
    return _FALLBACK_FONT  # matplotlib will warn that no font has the character.


@cache
def _code_points(path: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except (OSError, RuntimeError):  # A listed font may be missing or unreadable.
        return frozenset()


# What each axis of a chart shows: a function that formats numbers, or the category labels.
_contents: WeakKeyDictionary[Axis, object] = WeakKeyDictionary()


class ChartAxis:
    """The x or y axis of a chart. Setting it up never spoils another chart that shares it."""

    def __init__(
        self, axis: Axis, chart: Artist, translate: Callable[[str], str], grid_colour: str
    ) -> None:
        self.axis, self._chart = axis, chart
        self._translate, self._grid_colour = translate, grid_colour
        self._name = "x" if isinstance(axis, XAxis) else "y"

    def cover(self, low: float, high: float, *, downward: bool = False) -> None:
        """Widen the limits to include this range."""
        ax: Any = self.axis.axes
        is_x = self._name == "x"
        if low <= 0 and self.axis.get_scale() == "log":
            self._set_scale("symlog")
        ax.update_datalim([(low, low), (high, high)], updatex=is_x, updatey=not is_x)
        # Sticky edges stop matplotlib from adding margins of its own.
        getattr(self._chart.sticky_edges, self._name)[:] = [low, high]
        if getattr(ax, f"get_autoscale{self._name}_on")():
            ax.autoscale_view(scalex=is_x, scaley=not is_x)
        else:
            now = self.axis.get_view_interval()
            limits = min(low, *now), max(high, *now)
            getattr(ax, f"set_{self._name}lim")(limits[::-1] if now[0] > now[1] else limits)
        if downward:
            self.axis.set_inverted(True)

    def try_log_scale(self) -> bool:
        """Make the scale logarithmic, unless that would hide what is already drawn on it."""
        drawn = [axis.get_data_interval() for axis in self.siblings() if axis.axes.has_data()]
        if self.axis.get_scale() == "linear" and all(low > 0 for low, _ in drawn):
            self._set_scale("log")
        return self.axis.get_scale() != "linear"

    def numbers(
        self,
        formatter: Callable[[float], str] = number,
        *,
        whole: bool = False,
        locator: Locator | None = None,
        grid: bool = False,
    ) -> None:
        self._unshare_ticks_unless_equal(formatter)
        usual = MaxNLocator("auto", steps=[1, 2, 5, 10], integer=whole, min_n_ticks=2 - whole)
        labels = TickLabels(self.axis, partial(number_label, formatter, self._translate))
        self.axis.set_major_locator(locator or usual)
        self.axis.set_major_formatter(FuncFormatter(labels))
        self.axis.set_minor_formatter(NullFormatter())
        set_tick_font(self.axis, [labels.text(-1234.5)])
        if grid and not mpl.rcParams["axes.grid"]:  # A style's own grid is left as it is.
            self.axis.grid(True, color=self._grid_colour)

    def percentages(self) -> None:
        self.numbers(percent, grid=True)

    def categories(
        self, labels: Sequence[str] | Mapping[float, str], brief: Sequence[str] | None = None
    ) -> None:
        """Label 0, 1, 2 and so on, or a mapping's keys. `brief` is used where space is short."""
        placed = labels if isinstance(labels, Mapping) else dict(enumerate(labels))
        full = {float(place): self._translate(label) for place, label in placed.items()}
        brief = brief and [self._translate(label) for label in brief]
        self._unshare_ticks_unless_equal(full)
        self.axis.set_major_locator(FixedLocator(list(full)))
        self.axis.set_major_formatter(FuncFormatter(CategoryLabels(self.axis, full, brief)))
        self.axis.set_minor_locator(NullLocator())
        self.axis.grid(False)
        for axis in self.siblings():
            if axis.major is self.axis.major:
                set_tick_font(axis, [*full.values(), *(brief or ())])

    def siblings(self) -> list[Axis]:
        """Return every axis that shares these limits, including this one."""
        ax: Any = self.axis.axes
        sharing = getattr(ax, f"get_shared_{self._name}_axes")().get_siblings(ax)
        return [getattr(each, f"{self._name}axis") for each in sharing]

    def _set_scale(self, kind: str) -> None:
        # matplotlib resets the ticks of every axis that shares the scale, so we put ours back.
        kept = {
            axis: (axis.get_major_locator(), axis.get_major_formatter())
            for axis in self.siblings()
            if axis in _contents
        }
        getattr(self.axis.axes, f"set_{self._name}scale")(kind)
        for axis, (locator, formatter) in kept.items():
            axis.set_major_locator(locator)
            axis.set_major_formatter(formatter)
            axis.set_minor_formatter(NullFormatter())

    def _unshare_ticks_unless_equal(self, contents: object) -> None:
        """Give this axis ticks of its own if a chart that shares it needs different labels."""
        _contents[self.axis] = contents
        charted = [axis for axis in self.siblings() if axis in _contents]
        if any(_contents[axis] != contents for axis in charted):
            self.axis.major, self.axis.minor = Ticker(), Ticker()
            self.axis.set_minor_locator(NullLocator())
            self.axis.set_minor_formatter(NullFormatter())
            for axis in charted:
                if not has_labels(axis):
                    axis.set_tick_params(label1On=True)


class TickLabels:
    """A function for a FuncFormatter, which leaves some labels blank if they would touch."""

    def __init__(self, axis: Axis, text: Callable[[float], str]) -> None:
        self._axis, self.text = axis, text
        self._blank: set[float] = set()

    def __call__(self, value: float, position: int | None = None) -> str:
        label = "" if value in self._blank else self.text(value)
        return escaped(label, self._axis.majorTicks[0].label1)

    def thin(self, axis: Axis) -> None:
        """Keep every n-th label, counting from zero, for the least n at which none touch."""
        ruler, angle = _ruler(axis), axis.majorTicks[0].label1.get_rotation()
        low, high = sorted(axis.get_view_interval())
        slack = 1e-9 * (high - low)
        ticks = [tick for tick in axis.get_majorticklocs() if low - slack <= tick <= high + slack]
        along, _ = _extents(axis, ruler, list(map(self.text, ticks)), angle)
        every = _stride(_places(axis, ticks), along, 0.25 * ruler.size) if angle % 90 == 0 else 1
        first = ticks.index(0) if 0 in ticks else 0
        self._blank = set(ticks) - set(ticks[first % every :: every])


def number_label(
    formatter: Callable[[float], str], translate: Callable[[str], str], value: float
) -> str:
    # The space above a bar can reach past 100%, but no share does.
    return "" if formatter is percent and value > 1 + 1e-9 else translate(formatter(value))


class CategoryLabels(TickLabels):
    """Labels at fixed places. They wrap, shrink, rotate or thin out, in that order."""

    def __init__(self, axis: Axis, labels: dict[float, str], brief: Sequence[str] | None) -> None:
        super().__init__(axis, self._label_at)
        self._labels = self._wrapped = labels
        self._brief = brief
        self._last_set: tuple[float, float] | None = None  # a font size and an angle
        self._full_size = 0.0

    def _label_at(self, value: float) -> str:
        return self._wrapped.get(value, "")

    def arrange(self, axis: Axis, depth: float) -> None:
        """Choose line breaks, a size and an angle that keep the labels within `depth`."""
        first, ruler = axis.majorTicks[0].label1, _ruler(axis)
        size, angle = self._last_set or (None, first.get_rotation())
        if ruler.size != size:
            self._full_size = ruler.size
        if first.get_rotation() != angle or not self._labels:  # The user's rotation is kept.
            self._wrapped = self._labels
            return
        places = _places(axis, list(self._labels))
        slot = min((abs(b - a) for a, b in pairwise(places)), default=axis_length(axis))
        for labels, angle in self._arrangements(axis, ruler, slot, depth):
            along, across = _extents(axis, ruler, labels, angle)
            if _stride(places, along, _GAP * ruler.size) == 1 and max(across) <= depth:
                break
        self._wrapped = dict(zip(self._labels, labels, strict=True))
        self._last_set = ruler.size, angle
        if self._last_set != (first.get_fontsize(), first.get_rotation()):
            axis.set_tick_params(labelsize=ruler.size, labelrotation=angle)

    def _arrangements(
        self, axis: Axis, ruler: Ruler, slot: float, depth: float
    ) -> Iterator[tuple[Sequence[str], float]]:
        """Yield labels and their angle, the best first, with the ruler set to their font size."""
        full = list(self._labels.values())
        sizes = [scale * self._full_size for scale in shrink_factors(self._full_size)]
        is_x = isinstance(axis, XAxis)
        for labels, allowed in ((full, sizes[:3]), (self._brief or full, sizes)):
            for ruler.size in allowed:
                width = slot - _GAP * ruler.size if is_x else depth
                yield [wrapped(label, ruler, width, split_words=False) for label in labels], 0
        if max(map(len, labels)) <= _SHORT_LABEL:
            ruler.size = sizes[:3][-1]
            yield labels, 0
            return
        angle = 90 if is_x else 0
        for ruler.size in sizes:
            yield [wrapped(" ".join(label.split()), ruler, depth) for label in labels], angle
        lines = max(int((slot / ruler.size - _GAP) / _LINE_HEIGHT), 1)
        yield [_shortened(label, ruler, depth, lines) for label in labels], angle


def tick_labels(axis: Axis) -> TickLabels | None:
    """Return a chart's labels on an axis, or None if the user has replaced them."""
    labels = getattr(axis.get_major_formatter(), "func", None)
    return labels if isinstance(labels, TickLabels) else None


def has_labels(axis: Axis) -> bool:
    tick = axis.majorTicks[0]
    return tick.label1.get_visible() or tick.label2.get_visible()


def set_tick_font(axis: Axis, texts: Sequence[str]) -> None:
    """Make an axis show these labels as they were typed."""
    properties = literal_properties(texts)
    # The ticks are made now, because ticks that are made later copy only the first one's font.
    axis.get_major_ticks(len(texts))
    for tick in axis.majorTicks:
        tick.label1.set(**properties)
        tick.label2.set(**properties)


def axis_length(axis: Axis) -> float:
    box = axis.axes.bbox
    return in_points(axis, box.width if isinstance(axis, XAxis) else box.height)


def _extents(
    axis: Axis, ruler: Ruler, labels: Sequence[str], angle: float
) -> tuple[list[float], list[float]]:
    """Return the labels' sizes along the axis, and their sizes across it."""
    widths = list(map(ruler.width, labels))
    # A label's last line needs no space under it.
    heights = [ruler.height(label) - _GAP * ruler.size for label in labels]
    return (widths, heights) if isinstance(axis, XAxis) == (angle % 180 == 0) else (heights, widths)


def _stride(places: Sequence[float], sizes: Sequence[float], gap: float) -> int:
    """Return the least n for which every n-th label clears its neighbours."""
    at, size = np.array(places), np.array(sizes) + gap
    for every in range(1, len(at)):
        if (np.abs(at[every:] - at[:-every]) >= (size[every:] + size[:-every]) / 2).all():
            return every
    return max(len(at), 1)


def _ruler(axis: Axis) -> Ruler:
    return Ruler(axis.majorTicks[0].label1.get_fontproperties())


def _places(axis: Axis, values: Sequence[float]) -> list[float]:
    """Return the distances of some values from the start of an axis."""
    scaled = axis.get_transform().transform(np.array([*axis.get_view_interval(), *values], float))
    return list((scaled[2:] - scaled[0]) / ((scaled[1] - scaled[0]) or 1) * axis_length(axis))
