"""The forest plot, and the helpers with which every chart reads a comparison."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.columns import unit_of
from oldmaid_sim.core.wording import option_label
from oldmaid_sim.plot.drawing import can_be_seen
from oldmaid_sim.plot.labels import FittedText, Ruler, show_if_they_fit
from oldmaid_sim.plot.layout import Chart, ChartAxes, Entry
from oldmaid_sim.plot.wording import (
    LegendOption,
    Names,
    SeatNames,
    TextOption,
    ValueLabel,
    Wording,
    Words,
    check_names,
    interval_label,
    seat_label,
    unfinished_note,
)
from oldmaid_sim.results.cells import rows_where
from oldmaid_sim.results.comparison import EFFECT_COLUMNS, FINISHED_ONLY, MINUTES, RATIO

_POINTS = "in percentage points"
_OUTCOMES = {"loss": "losing", "win": "winning"}
EITHER = "loss or win"  # the two as one measure, for a table that has both kinds of game
# Each measure has an axis label, and a factor by which its values are multiplied.
_AXES = {
    "loss": (f"Change in the chance of losing, {_POINTS}", 100),
    "win": (f"Change in the chance of winning, {_POINTS}", 100),
    EITHER: (f"Change in the chance of losing or winning, {_POINTS}", 100),
    "loss_vs_fair": ("Change in losses, in percent of a fair share", 100),
    "win_vs_fair": ("Change in wins, in percent of a fair share", 100),
    "unfinished": (f"Change in unfinished games, {_POINTS}", 100),
    "gap": (f"Change in the gap between seats, {_POINTS}", 100),
    "chips": ("Change in net chips a game", 1),
    "mean_length": ("Change in mean length, in {steps}", 1),
    MINUTES: ("Change in mean length, in minutes", 1),
    RATIO: ("Mean length, as a multiple of the baseline's", 1),
}
_MOST_FULL_ROWS = 24  # With more rows than this, a row is less than a line of text high.


class Effects:
    """The rows of one measure of a comparison, in a group for each variant and setting."""

    def __init__(
        self, table: pd.DataFrame, measure: str | None, where: Mapping[str, Any] | None = None
    ) -> None:
        needed = {"variant", *EFFECT_COLUMNS, "p_holm"}
        if not isinstance(table, pd.DataFrame) or not needed <= set(table.columns) or table.empty:
            raise TypeError(f"table must be rows from compare(), not {checks.shown(table)}")
        leading = table.columns[: list(table.columns).index("variant")]
        settings = [name for name in leading if name != "index"]  # reset_index() adds it.
        if where:
            table = table.iloc[rows_where(where, partial(_rows_with, table, settings))]
        measures = list(table["measure"].unique())
        by = [*settings, "variant"]
        if measure is None:
            measure = _usual_measure(table, by)
        else:
            checks.one_of("measure", measure, measures)
        chosen = list(_OUTCOMES) if measure == EITHER else [measure]
        rows = table[table["measure"].isin(chosen) & table["estimate"].notna()]
        if rows.empty:
            raise ValueError(f"the table has no estimate of {measure!r} to draw")
        # A patience has no seats. Any other comparison has a gap, even if its rows were cut out.
        recorded = {*measures, *(each for _, each, _, _ in table.attrs.get("units", ()))}
        alone = bool({"mean_length", MINUTES} & recorded) and "gap" not in recorded
        one_player = rows["players"].eq(1) if "players" in settings else False
        rows = rows.assign(seat=rows["seat"].mask(np.full(len(rows), alone) | one_player))
        self.groups = [group for _, group in rows.groupby(by, sort=False, dropna=False)]
        self.varied = [name for name in by if rows[name].nunique(dropna=False) > 1]
        self.measure, self.rows, self._settings = measure, pd.concat(self.groups), settings
        self.position: bool = table.attrs.get("position", False)
        self._worded = table.attrs.get("words", {})
        heading = table.attrs.get("title", "Effects")
        self.title: str = self._worded.get(heading, heading)
        note = unfinished_note(_unfinished_shares(table, rows, measure))
        source = table.attrs.get("source", "")
        if not measure.startswith((MINUTES, RATIO)):  # Only lengths depend on the pace.
            source = source.partition("; minutes at ")[0]
        self.caption: str = (source + note).removeprefix("; ")
        usual = f"Change in {measure.replace('_', ' ')}", 1
        # Only the recorded unit tells the drawn or the tied share from a counter of that name.
        if unit_of(rows, "estimate", measure) == "points":
            usual = f"Change in {measure.removesuffix(' (outcome)')} games, {_POINTS}", 100
        words, self.scale = _AXES.get(measure, usual)
        words = words.replace("{steps}", self._worded.get("steps", "steps"))
        self.words = words + (" (finished games)" if note else "")

    def name(self, group: pd.DataFrame, leave_out: str = "") -> str:
        row = group.iloc[0]
        variant = self._worded.get(f"variant={row['variant']}", str(row["variant"]))
        held = [
            self._worded.get(f"{name}={row[name]}", f"{str(name).replace('_', ' ')} {row[name]}")
            for name in self._settings
            if pd.notna(row[name]) and name != leave_out
        ]
        outcome = f" ({_OUTCOMES[row['measure']]})" if self.measure == EITHER else ""
        return ValueLabel(", ".join([variant, *held]) + outcome, "" if held else row["variant"])


def _usual_measure(table: pd.DataFrame, by: list[str]) -> str:
    """Return the seats' chances if every variant has them, and otherwise the gap."""
    measures: list[str] = list(table["measure"].unique())
    by_seat = table[table["measure"].isin(list(_OUTCOMES))]
    if "gap" in measures and len(by_seat[by].drop_duplicates()) < len(table[by].drop_duplicates()):
        return "gap"
    return EITHER if by_seat["measure"].nunique() > 1 else measures[0]


def are_clear(rows: pd.DataFrame) -> Array:
    """Return which effects are exact, or too large to be noise given all the tests made."""
    exact = np.isclose(rows["low"], rows["high"], rtol=1e-12, atol=0)
    clear: Array = exact | (rows["p_holm"] < 0.05).to_numpy()
    return clear


def _rows_with(table: pd.DataFrame, settings: list[str], option: str, value: Any) -> set[int]:
    compared = table.attrs.get("option", "variant")
    checks.one_of("an option in where", option, list({*settings, compared, "variant"}))
    label = option_label(tuple(value) if isinstance(value, list) else value)
    column = table[option if option in settings else "variant"]
    return set(np.flatnonzero(column.astype(str) == str(label)).tolist())


def forest(
    table: pd.DataFrame,
    measure: str | None = None,
    *,
    ax: Axes | None = None,
    caption: TextOption = True,
    title: TextOption = True,
    legend: LegendOption = True,
    names: Names = None,
    words: Words = None,
) -> ChartAxes:
    """Each variant's effect with its interval. A hollow dot may be noise.

    That is, its p-value is 0.05 or more after Holm's adjustment. A variant's seats are listed from
    seat 0 down. An effect between exact results is a plain dot.

    Parameters
    ----------
    table : DataFrame
        From `compare` or `Sweep.compare`, or some of its rows.
    measure : str, optional
        One of the table's measures; by default each seat's losses or wins. Between a game with a
        loser and one with a winner, the default is the gap.

    Examples
    --------
    >>> table = om.compare(om.OldMaid(), {"colour": om.OldMaid(match="colour")}, games=1e4, rng=1)
    >>> ax = om.plot.forest(table, "mean_length_ratio")
    """
    wording = Wording(title, legend, caption, words)
    shown = Effects(table, measure)
    rows, groups = shown.rows, shown.groups
    seats = check_names(names, int(table["seat"].fillna(0).max()) + 1)
    labels = [shown.name(group) for group in groups]

    # Each variant gets a band that is tall enough for its rows and for its name.
    sizes = np.array([len(group) for group in groups])
    line = max(len(rows) / _MOST_FULL_ROWS, 1) if sizes.max() > 1 else 1
    bands = np.maximum(sizes, line * np.array([0.8 * (1 + len(n) // 30) for n in labels])) + 0.8
    middles = bands.cumsum() - bands / 2
    at = np.concatenate(
        [m + np.arange(n) - (n - 1) / 2 for m, n in zip(middles, sizes, strict=True)]
    )

    chart = Chart(ax, wording, 8.5, min(max(3.0, 1.6 + 0.2 * bands.sum() / line), 7.5))
    effects = rows[["estimate", "low", "high"]].to_numpy(float) * shown.scale
    no_effect = float(shown.measure == RATIO)
    chart.ax.axvline(no_effect, color=chart.theme.ink, linestyle="--", linewidth=1)
    dot = np.clip(0.8 * chart.space[1] / bands.sum(), 2.5, 5)
    entries = _draw_effects(chart, shown, effects, at, dot, table.attrs.get("confidence"))
    for border in bands.cumsum()[:-1]:
        chart.ax.axhline(border, color=chart.theme.faint, linewidth=1, zorder=0)
    reach = np.r_[effects[np.isfinite(effects)], no_effect]
    margin = 0.05 * np.ptp(reach) or 1
    chart.x.cover(reach.min() - margin, reach.max() + margin)
    chart.y.cover(0, bands.sum(), downward=True)
    chart.x.numbers(grid=True)
    chart.y.categories(dict(zip(middles, labels, strict=True)))
    chart.ax.tick_params(axis="y", length=0)
    if rows["seat"].notna().any():
        _label_seats(chart, rows["seat"], seats, at)
    chart.legend(entries)
    return chart.finish(shown.title, shown.words, "", shown.caption)


def _unfinished_shares(table: pd.DataFrame, rows: pd.DataFrame, measure: str) -> dict[str, float]:
    """Return the share of games that the measure leaves out, for the baseline and each variant."""
    found = table.attrs.get("left_out", {}).get(measure, [])
    if not found and measure in FINISHED_ONLY:  # A table that was read from a file has no attrs.
        unfinished = table[table["measure"] == "unfinished"]
        found = unfinished[["variant", "baseline", "value"]].to_numpy().tolist()
    drawn, worded = set(map(str, rows["variant"])), table.attrs.get("words", {})
    shares: dict[str, list[float]] = {}
    for variant, before, after in found:
        if str(variant) in drawn:
            shares.setdefault("the baseline", []).append(before)
            shares.setdefault(worded.get(f"variant={variant}", str(variant)), []).append(after)
    return {
        label + (", at worst" if len(set(values)) > 1 else ""): max(values)
        for label, values in shares.items()
    }


def _draw_effects(
    chart: Chart, shown: Effects, effects: Array, at: Array, dot: float, level: float | None
) -> list[Entry]:
    ax, theme, (estimate, low, high) = chart.ax, chart.theme, effects.T
    dealer = shown.rows["seat"].eq(0).fillna(False).to_numpy(bool) & (not shown.position)
    ax.hlines(
        at, low, high, colors=[theme.palette[int(each)] for each in dealer], linewidth=dot / 4
    )
    clear = are_clear(shown.rows)
    style: dict[str, Any] = {"marker": "o", "linestyle": "none", "markeredgewidth": dot / 5}
    for is_dealer, is_clear in ((False, True), (False, False), (True, True), (True, False)):
        if (chosen := (dealer == is_dealer) & (clear == is_clear)).any():
            colour = theme.palette[is_dealer]
            face = colour if is_clear else theme.background
            ax.plot(estimate[chosen], at[chosen], color=colour, mfc=face, markersize=dot, **style)

    style |= {"markersize": 5, "markeredgewidth": 1}
    entries: list[Entry] = []
    if dealer.any() and not dealer.all():
        entries.append((Line2D([], [], color=theme.palette[1], **style), "dealer"))
        entries.append((Line2D([], [], color=theme.palette[0], **style), "other seats, in order"))
    colour = theme.ink if entries else theme.palette[int(dealer.all())]
    if can_be_seen(effects[:, 1:], np.ptp([0, *effects[np.isfinite(effects)]])):
        entries.append((Line2D([], [], color=colour), interval_label(level)))
    if (clear & (low < high)).any() or 0 < clear.sum() < len(clear):
        entries.append((Line2D([], [], color=colour, **style), "clear effect"))
    if not clear.all():
        hollow = Line2D([], [], color=colour, mfc=theme.background, **style)
        entries.append((hollow, "not clear, given all the tests made"))
    return entries


def _label_seats(chart: Chart, seats: "pd.Series[Any]", names: SeatNames, at: Array) -> None:
    style = {"xycoords": chart.ax.get_yaxis_transform(), "color": chart.theme.muted}
    labels = [
        chart.label(seat_label(names, int(seat)), 0, y, 0.8, ha="right", **style)
        for seat, y in zip(seats, at, strict=True)
        if pd.notna(seat)
    ]
    for label in labels:
        label.text.set_position((-4, 0))
        label.text.set_in_layout(True)
    chart.on_fit.append(partial(_fit_seats, chart, labels))


def _fit_seats(chart: Chart, labels: list[FittedText]) -> None:
    """Show the seats' labels beside the data if the rows are far enough apart."""
    pad = 4.0
    if show_if_they_fit(labels, 0.2 * chart.space[0], 1.05 * chart.unit[1]):
        ruler = Ruler(labels[0].text.get_fontproperties())
        pad += max(ruler.width(label.words) for label in labels) + ruler.size
    chart.ax.tick_params(axis="y", pad=pad)
