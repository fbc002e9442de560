"""The look that all charts share."""

import io
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from oldmaid_sim import checks
from oldmaid_sim.plot.text import literal, wrapped

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PALETTE = (BLUE, RED, GREEN, ORANGE, "#CC79A7", "#56B4E9", "#000000")
INK, GREY, FAINT = "#222222", "#666666", "#E4E4E4"
DEALER_COLOUR = ORANGE
LOW_TO_HIGH = "YlGnBu"

_LEGEND_INCHES = 2.0


def axes_for(ax: Axes | None, width: float = 7.5, height: float = 4.4) -> Axes:
    if ax is None:
        layout = ConstrainedLayoutEngine(w_pad=0.1, h_pad=0.1)
        _, ax = plt.subplots(figsize=(width, height), layout=layout)
    elif not isinstance(ax, Axes):
        raise TypeError(f"ax must be a matplotlib Axes, not {checks.shown(ax)}")
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(color=GREY, labelcolor=INK, labelsize=9)
    ax.set_axisbelow(True)
    return ax


def width_inches(ax: Axes) -> float:
    """The width of the part of the figure that is this chart's, labels included."""
    assert ax.figure is not None
    spec = ax.get_subplotspec()
    share = len(spec.colspan) / spec.get_gridspec().ncols if spec else ax.get_position().width
    return float(share * ax.figure.bbox.width / ax.figure.dpi)


def finish(
    ax: Axes, title: str, x_label: str, y_label: str, caption: str | None, *, margin: float = 1.0
) -> Axes:
    """Add the words. `margin` is the inches that labels take from the chart's left side."""
    inches = max(width_inches(ax) - margin, 1.5)
    ax.set_title(
        wrapped(title, int(inches * 10.5)), loc="left", fontsize=11, color=INK, **literal(title)
    )
    ax.set_xlabel(wrapped(x_label, int(inches * 10)), fontsize=10, color=INK, **literal(x_label))
    ax.set_ylabel(wrapped(y_label, 40), fontsize=10, color=INK, **literal(y_label))
    if caption:
        ax.annotate(
            wrapped(caption, int(inches * 14)),
            xy=(0, 0),
            xycoords=("axes fraction", ax.xaxis.label),
            xytext=(0, -7),
            textcoords="offset points",
            va="top",
            fontsize=8,
            color=GREY,
            **literal(caption),
        )
    return ax


def caption_if(wanted: object, text: str) -> str | None:
    return text if checks.flag("caption", wanted) else None


def legend(ax: Axes, entries: Sequence[tuple[Any, str]], title: str | None = None) -> None:
    """A legend beside the chart, where it can't hide data."""
    # Labels go in afterwards, since matplotlib drops those that start with an underscore.
    box = ax.legend(
        [handle for handle, _ in entries],
        ["label"] * len(entries),
        loc="upper left",
        bbox_to_anchor=(1.0, 1.0),
        frameon=False,
        fontsize=9,
        title=title,
        title_fontsize=9,
        ncols=1 + (len(entries) - 1) // 16,
    )
    for text, (_, label) in zip(box.get_texts(), entries, strict=True):
        text.set(text=wrapped(label, legend_width(ax)), **literal(label))


def legend_width(ax: Axes) -> int:
    return int(12 * min(_LEGEND_INCHES, width_inches(ax) / 4))


def label_ticks(axis: Axis, positions: Sequence[float], labels: Sequence[str]) -> None:
    axis.set_ticks(positions, labels, **literal(*labels))


def seat_ticks(axis: Axis, players: int, *more: str, stacked: bool = True) -> None:
    """A tick a seat, and then any `more`."""
    labels = ["0\ndealer" if stacked else "dealer 0", *map(str, range(1, players)), *more]
    label_ticks(axis, range(len(labels)), labels)


def in_percent(axis: Axis) -> None:
    axis.set_major_formatter(lambda share, _: f"{round(100 * share, 10):g}%")
    axis.grid(color=FAINT)


def rendered(ax: Axes, formats: Sequence[str]) -> list[bytes]:
    """A chart's file in each format. Its figure is then closed."""
    figure = ax.figure
    assert isinstance(figure, Figure)
    try:
        images = []
        for name in formats:
            buffer = io.BytesIO()
            figure.savefig(buffer, format=name, dpi=150)
            images.append(buffer.getvalue())
        return images
    finally:
        plt.close(figure)
