"""A forest plot of variants' effects."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from oldmaid_sim import checks
from oldmaid_sim.analysis.comparison import EFFECT_COLUMNS, RATIO
from oldmaid_sim.plot import style
from oldmaid_sim.plot.text import wrapped

_POINTS = "in percentage points"
# Each measure's axis: its label, and what its values are multiplied by.
_AXES = {
    "loss": (f"Change in the chance of losing, {_POINTS}", 100),
    "win": (f"Change in the chance of winning, {_POINTS}", 100),
    "loss_vs_fair": ("Change in losses, in percent of a fair share", 100),
    "win_vs_fair": ("Change in wins, in percent of a fair share", 100),
    "unfinished": (f"Change in unfinished games, {_POINTS}", 100),
    "gap": (f"Change in the gap between seats, {_POINTS}", 100),
    "mean_length": ("Change in mean length, in draws or passes", 1),
    RATIO: ("Mean length, as a multiple of the baseline's", 1),
}


def forest(
    table: pd.DataFrame, measure: str | None = None, *, ax: Axes | None = None, caption: bool = True
) -> Axes:
    """Each variant's effect with its interval. A filled dot has a Holm-adjusted p under 0.05.

    Parameters
    ----------
    table : DataFrame
        From `compare` or `Sweep.compare`, or some of its rows.
    measure : str, optional
        One of the table's measures; by default its first, each seat's losses or wins.
    ax, caption
        As for `loss_by_seat`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> table = om.compare(om.OldMaid(), {"colour": om.OldMaid(match="colour")}, games=1e4, rng=1)
    >>> ax = om.plot.forest(table, "mean_length_ratio")
    """
    needed = {"variant", *EFFECT_COLUMNS, "p_holm"}
    if not isinstance(table, pd.DataFrame) or not needed <= set(table.columns) or table.empty:
        raise TypeError(f"table must be rows from compare(), not {checks.shown(table)}")
    measures = list(table["measure"].unique())
    measure = measures[0] if measure is None else checks.one_of("measure", measure, measures)
    rows = table[(table["measure"] == measure) & table["estimate"].notna()]
    if rows.empty:
        raise ValueError(f"the table has no estimate of {measure!r} to draw")
    x_label, scale = _AXES[measure]
    leading = table.columns[: list(table.columns).index("variant")]
    settings = [name for name in leading if name != "index"]  # which reset_index() adds

    groups = [group for _, group in rows.groupby([*settings, "variant"], sort=False, dropna=False)]
    rows = pd.concat(groups)

    # Each variant gets a band that is tall enough for its rows and for its name.
    at: list[float] = []
    labels: list[str] = []
    names: list[tuple[float, str]] = []
    borders: list[float] = []
    bottom = 0.0
    for group in groups:
        first = group.iloc[0]
        name = wrapped(
            ", ".join([str(first["variant"]), *(f"{n}={first[n]}" for n in settings)]), 30
        )
        height = max(len(group), 0.75 * (name.count("\n") + 1))
        middle = bottom + height / 2
        at += list(middle + np.arange(len(group)) - (len(group) - 1) / 2)
        labels += ["" if pd.isna(seat) else f"seat {seat}" for seat in group["seat"]]
        names.append((middle, name))
        borders.append(bottom - 0.4)
        bottom += height + 0.8

    ax = style.axes_for(ax, 8.5, min(max(3.0, 1.8 + 0.22 * bottom), 60))
    estimate, low, high = (
        rows[name].to_numpy(float) * scale for name in ("estimate", "low", "high")
    )
    ax.axvline(measure == RATIO, color=style.INK, linestyle="--", linewidth=1)
    bars = ax.hlines(at, low, high, color=style.BLUE)
    clear = (rows["p_holm"] < 0.05).to_numpy()
    level = table.attrs.get("confidence")
    entries: list[tuple[Any, str]] = [(bars, f"{100 * level:g}% interval" if level else "interval")]
    if (low == high).all():  # exact results
        entries.clear()
    for chosen, face, label in (
        (clear, style.BLUE, "clear effect"),
        (~clear, "white", "not clear, given all the tests made"),
    ):
        (dots,) = ax.plot(
            estimate[chosen],
            np.array(at)[chosen],
            "o",
            color=style.BLUE,
            markerfacecolor=face,
            markersize=5,
        )
        entries.append((dots, label))
    style.legend(ax, entries)
    ax.set_ylim(bottom - 0.4, -0.4)
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(
        FuncFormatter(lambda value, _: f"{round(value, 12):g}".replace("-", "−"))
    )
    ax.xaxis.grid(color=style.FAINT)
    by_seat = any(labels)
    style.label_ticks(ax.yaxis, [y for y, _ in names], [name for _, name in names])
    ax.tick_params(axis="y", length=0, pad=44 if by_seat else 4)
    for y, label in zip(at, labels, strict=True) if by_seat else ():
        ax.annotate(
            label,
            (0, y),
            (-4, 0),
            ax.get_yaxis_transform(),
            "offset points",
            ha="right",
            va="center",
            fontsize=8,
            color=style.GREY,
        )
    for y in borders[1:]:
        ax.axhline(y, color=style.FAINT, linewidth=1, zorder=0)
    margin = (
        0.4
        + 0.6 * by_seat
        + 0.075 * max(len(line) for _, name in names for line in name.split("\n"))
    )
    source = style.caption_if(caption, table.attrs.get("source", ""))
    return style.finish(
        ax, table.attrs.get("title", "Effects"), x_label, "", source, margin=margin + 0.3
    )
