"""A chart's colours, which follow the user's matplotlib style, and its image files."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_hex, to_rgb, to_rgba
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

# The dark ends are cut off, so that black text is readable on every shade.
LOW_TO_HIGH = ListedColormap(mpl.colormaps["YlGnBu"](np.linspace(0, 0.55, 256)))
BLUE_TO_RED = ListedColormap(mpl.colormaps["RdBu_r"](np.linspace(0.2, 0.8, 256)))
_READABLE = 4.5  # the contrast that the Web Content Accessibility Guidelines ask of text

# This is Okabe and Ito's palette, which colour-blind readers can tell apart.
_PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9")
_VISIBLE = 1.3  # the least contrast of a line or a bar


@dataclass(frozen=True)
class Theme:
    background: str  # behind the data
    ink: str  # for text and lines among the data
    figure_background: str  # behind the text around the data
    palette: tuple[str, ...]

    @classmethod
    def of(cls, ax: Axes) -> Self:
        assert ax.figure is not None
        ink = mpl.rcParams["text.color"]
        figure_background = _over(ax.figure.figure.get_facecolor(), _most_readable_on(ink))
        figure_background = _over(ax.figure.get_facecolor(), figure_background)
        background = _over(ax.get_facecolor(), figure_background)
        cycle = mpl.rcParams["axes.prop_cycle"].by_key().get("color", [])
        own = [to_hex(colour) for colour in cycle if contrast(colour, background) > _VISIBLE]
        chosen = is_set("axes.prop_cycle") and len(own) > 1
        return cls(
            background,
            readable(ink, background),
            figure_background,
            tuple(own) if chosen else _PALETTE,
        )

    @property
    def faint(self) -> str:
        return mixed(self.ink, self.background, 0.15)

    @property
    def grey(self) -> str:
        return mixed(self.ink, self.background, 0.35)

    @property
    def muted(self) -> str:
        ink = readable(mpl.rcParams["text.color"], self.figure_background)
        muted = mixed(ink, self.figure_background, 0.7)
        return muted if contrast(muted, self.figure_background) >= _READABLE else ink

    def colours(self, count: int) -> list[str]:
        """Return distinct colours for bars, tinted until the ink shows on all of them."""
        many = mpl.colormaps["viridis"](np.linspace(0.2, 0.95, count))
        chosen = self.palette[:count] if count <= len(self.palette) else many
        tints = ([mixed(c, self.background, n / 10) for c in chosen] for n in range(10, -1, -1))
        return next(each for each in tints if all(contrast(c, self.ink) > 2.2 for c in each))

    def line(self, number: int) -> dict[str, Any]:
        """Return the colour and dashes of one line among several."""
        lap, place = divmod(number, len(self.palette))
        return {"color": self.palette[place], "linestyle": ("-", "--", ":", "-.")[lap % 4]}

    def outlined(self, linewidth: float) -> dict[str, Any]:
        """Return properties that outline a line, so that it shows against bars of any colour."""
        edge = withStroke(linewidth=linewidth + 1.2, foreground=self.background, alpha=0.7)
        return {"linewidth": linewidth, "path_effects": [edge]}


def is_set(setting: Any) -> bool:
    """Return whether the user, or a style, has changed one of matplotlib's settings."""
    return bool(mpl.rcParams[setting] != mpl.rcParamsDefault[setting])


def contrast(one: Any, other: Any) -> float:
    darker, lighter = sorted([_luminance(one), _luminance(other)])
    return (lighter + 0.05) / (darker + 0.05)


def _most_readable_on(background: Any) -> str:
    return max("black", "white", key=lambda ink: contrast(ink, background))


def readable(ink: Any, background: Any) -> str:
    return to_hex(ink if contrast(ink, background) >= _READABLE else _most_readable_on(background))


def mixed(colour: Any, other: Any, share: float) -> str:
    red, green, blue = share * np.array(to_rgb(colour)) + (1 - share) * np.array(to_rgb(other))
    return to_hex((red, green, blue))


def _over(colour: Any, behind: str) -> str:
    return mixed(colour, behind, to_rgba(colour)[3])


def _luminance(colour: Any) -> float:
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in to_rgb(colour)]
    return float(np.dot(linear, [0.2126, 0.7152, 0.0722]))


def rendered(ax: Axes, formats: Sequence[str]) -> list[bytes]:
    """Return a chart's image in each format, and close its figure."""
    figure = ax.figure
    assert isinstance(figure, Figure)
    try:
        images = []
        for name in formats:
            buffer = io.BytesIO()
            # An SVG would otherwise get the date and random ids, and so differ from run to run.
            undated: dict[str, Any] = {"metadata": {"Date": None}} if name == "svg" else {}
            with mpl.rc_context({"svg.hashsalt": "oldmaid_sim"}):
                figure.savefig(buffer, format=name, dpi=150, **undated)
            images.append(buffer.getvalue())
        return images
    finally:
        plt.close(figure)
