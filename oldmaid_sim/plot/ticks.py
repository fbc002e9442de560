"""Tick labels that never collide, however small the writer makes the chart."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axis import Axis, XAxis
from matplotlib.ticker import Formatter, Locator

from oldmaid_sim.plot.fonts import LINE_HEIGHT, Ruler, escaped, literal
from oldmaid_sim.plot.text import in_points, scales, shortened, wrapped

_GAP = 0.35  # between labels, in font sizes
_NUMERAL = 4  # the most characters in a label that may be skipped rather than turned


def percent(share: float) -> str:
    return number(100 * share) + "%"


def number(value: float) -> str:
    return minus(f"{round(value, 10) + 0:,.10g}")


def minus(digits: str) -> str:
    return digits.replace("-", "−")


def set_tick_font(axis: Axis, texts: Sequence[str]) -> None:
    """Make an axis's labels literal."""
    properties = literal(texts)
    axis.get_major_ticks(len(texts))  # makes them now: later ones copy only the first's font
    for tick in axis.majorTicks:
        tick.label1.set(**properties)
        tick.label2.set(**properties)


class Numbers(Formatter):
    def __init__(self, wording: Callable[[float], str], say: Callable[[str], str]) -> None:
        self._wording, self._say = wording, say

    def words(self, value: float) -> str:
        return self._say(self._wording(value))

    def __call__(self, value: float, pos: int | None = None) -> str:
        axis: Any = self.axis
        return escaped(self.words(value), axis.majorTicks[0].label1)


class Spaced(Locator):
    """Another locator's ticks up to a limit, less some if their labels would touch."""

    def __init__(self, locator: Locator, most: float = math.inf) -> None:
        self._locator, self._most = locator, most

    def __call__(self) -> Sequence[float]:
        axis: Any = self.axis
        self._locator.set_axis(axis)
        low, high = sorted(axis.get_view_interval())
        slack = 1e-9 * (high - low)
        ticks = [t for t in self._locator() if low - slack <= t <= min(high, self._most) + slack]
        ruler, formatter = _ruler(axis), axis.get_major_formatter()
        size = ruler.width if isinstance(axis, XAxis) else ruler.height
        words = formatter.words if isinstance(formatter, Numbers) else number
        every = _stride(_places(axis, ticks), [size(words(tick)) for tick in ticks], ruler)
        return ticks[(ticks.index(0) if 0 in ticks else 0) % every :: every]

    def set_params(self, **settings: Any) -> None:
        self._locator.set_params(**settings)

    def nonsingular(self, low: float, high: float) -> tuple[float, float]:
        self._locator.set_axis(self.axis)
        return self._locator.nonsingular(low, high)


class Categories(Formatter):
    """Labels at fixed places. They wrap, shrink, turn or thin out, in that order of preference."""

    def __init__(self, labels: Mapping[float, str], brief: Sequence[str] | None = None) -> None:
        self.labels = dict(labels)
        self._brief = brief  # will do where the labels don't fit
        self._shown = self._laid_out = self.labels
        self._set: tuple[float, float] | None = None  # the size and angle that `fit` last gave
        self._full_size = 0.0

    def __call__(self, value: float, pos: int | None = None) -> str:
        axis: Any = self.axis
        return escaped(self._shown.get(value, ""), axis.majorTicks[0].label1)

    def fit(self, axis: Axis, depth: float) -> None:
        """Lay the labels out along an axis, no further than `depth` points from it."""
        if not self.labels:
            return
        first, ruler = axis.majorTicks[0].label1, _ruler(axis)
        size, angle = self._set or (None, first.get_rotation())
        if ruler.size != size:
            self._full_size = ruler.size
        if first.get_rotation() != angle:  # the writer has turned them
            self._shown = self._laid_out = self.labels
            return
        places = _places(axis, list(self.labels))
        slot = min((abs(b - a) for a, b in pairwise(places)), default=_length(axis))
        for labels, angle in self._layouts(axis, ruler, slot, depth):
            along, across = _extents(axis, ruler, labels, angle)
            if _stride(places, along, ruler) == 1 and max(across) <= depth:
                break
        self._laid_out = dict(zip(self.labels, labels, strict=True))
        self._set = ruler.size, angle
        if self._set != (first.get_fontsize(), first.get_rotation()):
            axis.set_tick_params(labelsize=ruler.size, labelrotation=angle)
        self.thin(axis)

    def thin(self, axis: Axis) -> None:
        """Blank some labels if they touch, which can't undo a layout."""
        ruler, angle = _ruler(axis), axis.majorTicks[0].label1.get_rotation()
        if angle % 90 == 0:
            along, _ = _extents(axis, ruler, list(self._laid_out.values()), angle)
            every = _stride(_places(axis, list(self.labels)), along, ruler, gap=0.1)
            self._shown = dict(list(self._laid_out.items())[::every])

    def _layouts(
        self, axis: Axis, ruler: Ruler, slot: float, depth: float
    ) -> Iterator[tuple[Sequence[str], float]]:
        """Labels and their angle, the best first. It sets the ruler to each one's size."""
        full = list(self.labels.values())
        sizes = [scale * self._full_size for scale in scales(self._full_size)]
        upright = isinstance(axis, XAxis)
        for labels, allowed in ((full, sizes[:3]), (self._brief or full, sizes)):
            for ruler.size in allowed:
                room = slot - _GAP * ruler.size if upright else depth
                yield [wrapped(label, ruler, room, split_words=False) for label in labels], 0
        if max(map(len, labels)) <= _NUMERAL:
            ruler.size = sizes[:3][-1]
            yield labels, 0
            return
        angle = 90 if upright else 0
        for ruler.size in sizes:
            yield [wrapped(" ".join(label.split()), ruler, depth) for label in labels], angle
        lines = max(int((slot / ruler.size - _GAP) / LINE_HEIGHT), 1)
        yield [shortened(label, ruler, depth, lines) for label in labels], angle


def _extents(
    axis: Axis, ruler: Ruler, labels: Sequence[str], angle: float
) -> tuple[list[float], list[float]]:
    """Each label's size along the axis, and across it."""
    widths = list(map(ruler.width, labels))
    # A single line needs no leading.
    heights = [ruler.height(label) - _GAP * ruler.size for label in labels]
    return (widths, heights) if isinstance(axis, XAxis) == (angle % 180 == 0) else (heights, widths)


def _stride(
    places: Sequence[float], sizes: Sequence[float], ruler: Ruler, gap: float = _GAP
) -> int:
    """The least n for which every n-th label clears its neighbours."""
    at, size = np.array(places), np.array(sizes) + max(gap, 0.25) * ruler.size
    for every in range(1, len(at)):
        if (np.abs(at[every:] - at[:-every]) >= (size[every:] + size[:-every]) / 2).all():
            return every
    return max(len(at), 1)


def _ruler(axis: Axis) -> Ruler:
    return Ruler(axis.majorTicks[0].label1.get_fontproperties())


def _length(axis: Axis) -> float:
    box = axis.axes.bbox
    return in_points(axis, box.width if isinstance(axis, XAxis) else box.height)


def _places(axis: Axis, values: Sequence[float]) -> list[float]:
    """Where some values lie along an axis, in points."""
    scaled = axis.get_transform().transform(np.array([*axis.get_view_interval(), *values], float))
    return list((scaled[2:] - scaled[0]) / ((scaled[1] - scaled[0]) or 1) * _length(axis))
