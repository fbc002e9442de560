"""A table drawn as shaded cells."""

from collections.abc import Callable

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.colors import Normalize
from matplotlib.ticker import FuncFormatter

from oldmaid_sim.arrays import Array
from oldmaid_sim.plot import style
from oldmaid_sim.plot.text import wrapped

_INCHES_A_CHARACTER = 0.085


def shade(
    ax: Axes,
    values: Array,
    colours: str,
    norm: Normalize,
    wording: Callable[[float], str],
    label: str,
) -> Colorbar:
    """Shade a cell for each value, write the values in where they fit, and add the key."""
    palette = colormaps[colours]
    image = ax.imshow(
        np.ma.masked_invalid(values), palette, norm, aspect="auto", interpolation="nearest"
    )
    rows, columns = values.shape
    room = (style.width_inches(ax) - 2.2) / columns
    assert ax.figure is not None
    row_inches = (ax.get_position().height * ax.figure.bbox.height / ax.figure.dpi - 0.5) / rows
    if row_inches > 0.16 and room > _INCHES_A_CHARACTER:
        words = {at: wording(value) for at, value in np.ndenumerate(values) if not np.isnan(value)}
        fit = room > _INCHES_A_CHARACTER * (0.5 + max(map(len, words.values()), default=0))
        for (row, column), text in words.items() if fit else ():
            value = values[row, column]
            red, green, blue, _ = palette(norm(value))
            dark = np.isfinite(value) and 0.299 * red + 0.587 * green + 0.114 * blue < 0.5
            ink = "white" if dark else style.INK
            ax.text(column, row, text, ha="center", va="center", fontsize=8, color=ink)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    key = ax.figure.colorbar(
        image, ax=ax, format=FuncFormatter(lambda value, _: wording(value)), pad=0.02
    )
    key.set_label(wrapped(label, 26), fontsize=9, color=style.INK)
    key.ax.tick_params(labelsize=8)
    key.ax.spines[:].set_visible(False)
    return key
