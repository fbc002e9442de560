"""Helpers that read back what a chart has drawn, and that find text which can't be read."""

import io
import itertools

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.patches import StepPatch
from matplotlib.text import Text

BOUNDS = ["low", "high"]
NO_WARNINGS = pytest.mark.filterwarnings(
    "error::UserWarning",
    "error::RuntimeWarning",
    "ignore::DeprecationWarning",  # An old matplotlib with a new pyparsing gives these.
)
STYLES = {
    "default": {},
    "dark": "dark_background",
    "seaborn": "seaborn-v0_8",
    "serif": {"font.family": "serif", "font.size": 18},
}


def shared_grid(draws):
    """A 2 by 2 figure with shared axes, and a chart in each."""
    figure, axes = plt.subplots(
        2, 2, sharex=True, sharey=True, figsize=(12, 8.5), layout="constrained"
    )
    for ax, draw in zip(axes.flat, draws, strict=True):
        draw(ax=ax)
    return figure


def figure_of(chart):
    return np.ravel(chart)[0].figure


def drawn_texts(figure):
    """The texts that a figure shows when it is first saved, with their boxes.

    They are not painted, so the canvas then holds what lies behind them.
    """
    shown = {}

    def spy(text, renderer):
        shown.pop(text, None)  # Forget the first drawing.
        if text.get_visible() and text.get_text().strip():
            shown[text] = Text.get_window_extent(text, renderer)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", spy)
        figure.savefig(io.BytesIO(), format="rgba", dpi=figure.dpi)  # This draws twice.
    return shown


def words_on(figure):
    return [" ".join(text.get_text().split()) for text in drawn_texts(figure)]


def luminance(rgb):
    rgb = np.asarray(rgb)
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


def faults(figure):
    """Return the texts that are cut off, that overlap, or whose contrast is under 4.5 to 1."""
    boxes, page = drawn_texts(figure), figure.bbox.padded(0.5)
    found = [("cut off", t) for t, box in boxes.items() if page.count_contains(box.corners()) < 4]
    found += [
        ("overlap", one, other)
        for one, other in itertools.combinations(boxes, 2)
        if boxes[one].overlaps(boxes[other].padded(-0.5))
    ]
    pixels = np.asarray(figure.canvas.buffer_rgba())[::-1, :, :3]
    for text, box in boxes.items():
        left, bottom, right, top = np.maximum(box.extents, 0).astype(int)
        if (ground := pixels[bottom:top, left:right]).size:
            ink = luminance(to_rgb(text.get_color())) + 0.05
            behind = luminance(ground / 255) + 0.05
            if np.quantile(np.maximum(ink / behind, behind / ink), 0.25) < 4.5:
                found.append(("faint", text))
    return found


def heights(bars):
    return [bar.get_height() for bar in bars]


def middles(bars):
    return np.array([bar.get_center()[0] for bar in bars])


def legend_of(ax):
    return [" ".join(text.get_text().split()) for text in ax.get_legend().get_texts()]


def title_of(ax):
    return " ".join(ax.get_title().split())


def ticks_of(axis):
    return [" ".join(label.get_text().split()) for label in axis.get_ticklabels()]


def cell_figures(ax):
    return {text.xy[::-1]: text.get_text() for text in ax.texts if text.xycoords == "data"}


def line_called(ax, label):
    (line,) = (line for line in ax.lines if line.get_label() == label)
    return line


def steps_of(ax):
    """Return the heights and the edges of the chart's only stepped line."""
    (steps,) = (patch.get_data() for patch in ax.patches if isinstance(patch, StepPatch))
    return steps.values, steps.edges


def dashed_level(ax):
    """Return the height of the chart's only dashed line."""
    (line,) = (line for line in ax.lines if line.get_linestyle() == "--")
    return line.get_ydata()[0]


def interval_ends(ax, along=1, colour=None):
    """Return the low and high end of every interval, or of those in one colour."""
    (bars,) = (
        bars
        for bars in ax.collections
        if isinstance(bars, LineCollection)
        and (colour is None or to_rgb(bars.get_color()[0]) == to_rgb(colour))
    )
    return np.array(bars.get_segments())[:, :, along]


def filled_shapes(ax):
    return [
        path
        for each in ax.collections
        if isinstance(each, PolyCollection)
        for path in each.get_paths()
    ]
