"""Charts of how long games last."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.tally import Observed
from oldmaid_sim.core.wording import counted, plural, title_in_words
from oldmaid_sim.plot.layout import Chart, ChartAxes
from oldmaid_sim.plot.seats import Results, labelled
from oldmaid_sim.plot.sweeps import Pace
from oldmaid_sim.plot.wording import (
    LegendOption,
    TextOption,
    Wording,
    Words,
    paces_in_words,
    percent_unfinished,
)
from oldmaid_sim.results.comparison import SECONDS_PER_DRAW
from oldmaid_sim.results.result import Result, paces_of

_SHARE_SHOWN = 0.999  # The axis is long enough for this share of the finished games.
_MOST_STEPS = 1024


def length(
    results: Results,
    kind: str = "distribution",
    *,
    seconds_per_draw: Pace = None,
    ax: Axes | None = None,
    caption: TextOption = True,
    title: TextOption = True,
    legend: LegendOption = True,
    words: Words = None,
) -> ChartAxes:
    """The distribution of game length, or the share of games that are still going.

    The legend gives any unfinished share. The axis ends at 99.9% of the finished games. Past
    about 1,000 lengths, a step of the line stands for several.

    Parameters
    ----------
    results : Result, or a mapping from label to Result
        One game, or several variants.
    kind : {"distribution", "playing"}
        The share of games that end at each length, or that are still going after it.
    seconds_per_draw : float or mapping, optional
        Show minutes, at this many seconds for a draw, turn or pass, or at a pace for each label.
        Games that count different steps are in minutes even without it, at 5 seconds a step.

    Examples
    --------
    >>> variants = {match: om.exact(om.OldMaid(3, match=match)) for match in ("rank", "colour")}
    >>> om.plot.length(variants, "playing", seconds_per_draw=5).get_xlabel()
    'Minutes, at 5 seconds a draw'
    """
    wording = Wording(title, legend, caption, words)
    playing = checks.one_of("kind", kind, ("distribution", "playing")) == "playing"
    named = labelled(results, "results")
    games = [result.game for result in named.values()]
    step, *other_steps = {game._traits.step for game in games}
    scales, x_label, when = np.ones(len(games)), plural(step).capitalize(), f"at each {step}"
    if in_minutes := seconds_per_draw is not None or bool(other_steps):
        labels = list(results if isinstance(results, Mapping) else named)
        paces = paces_of(labels, SECONDS_PER_DRAW if seconds_per_draw is None else seconds_per_draw)
        scales, x_label = np.array(paces) / 60, f"Minutes, {paces_in_words(named, games, paces)}"
        if other_steps or len(set(paces)) > 1:
            when = f"in a span of {counted(min(paces), 'second')}"
    chances = [each.length_distribution()["probability"].to_numpy(float) for each in named.values()]
    end = (scales * list(map(_last_shown, named.values(), chances))).max()

    chart = Chart(ax, wording, height=max(4.4, 1.6 + 0.26 * len(named)))
    filled = not (any(named) or playing)
    entries, top, widest = [], 0.001, 1
    for index, ((label, result), ends) in enumerate(zip(named.items(), chances, strict=True)):
        scale = scales[index]
        last = round(end / scale)
        # Nothing is known about lengths past the game's limit.
        known = min(last, result.game._traits.cap or last) if playing else last
        shares, edges = _steps(ends, known, playing)
        if not playing:  # A slower game's step is a longer time, over which its share is spread.
            shares = shares * (scales.min() / scale)
        line: dict[str, Any] = chart.theme.line(index)
        line |= {"linewidth": 0} if filled else {"baseline": None, "linewidth": 1.6}
        stairs = chart.ax.stairs(shares, (edges - 0.5 * (not playing)) * scale, fill=filled, **line)
        entries.append((stairs, _label(label, result)))
        top, widest = max(top, shares.max()), max(widest, np.diff(edges).max())
    chart.x.cover(0 if playing else -0.5 * scales.max(), end + scales.max())
    chart.y.cover(0, 1.02 if playing else 1.05 * top)
    chart.x.numbers(whole=not in_minutes)
    chart.y.percentages()
    if not playing and not any(ends.any() for ends in chances):
        chart.label("No game finished", 0.5, 0.5, 1, xycoords="axes fraction")
    chart.legend([entry for entry in entries if entry[1]])
    y_label = f"Games that end {when}{', on average' if widest > 1 else ''}"
    heading = f"How long games last: {title_in_words(*games)}"
    source = "; ".join(dict.fromkeys(map(_source, named.values())))
    return chart.finish(heading, x_label, "Games still going" if playing else y_label, source)


def _steps(chances: Array, last: int, playing: bool) -> tuple[Array, Array]:
    """Return the heights of a stepped line, and the lengths at which its steps begin and end."""
    ends = np.pad(chances[: last + 1], (0, max(last + 1 - len(chances), 0)))
    if playing and last >= _MOST_STEPS:
        # Steps are placed where the line falls, so that its error is at most 1 in 500.
        so_far, count = ends.cumsum(), _MOST_STEPS // 2
        falls = np.searchsorted(so_far, np.linspace(0, so_far[-1], count))
        starts = np.union1d(np.minimum(falls, last), np.linspace(0, last, count).astype(int))
    else:
        starts = np.arange(0, last + 1, 1 if last < _MOST_STEPS else math.ceil((last + 1) / 250))
    edges = np.append(starts, last + 1)
    if playing:
        return np.maximum(1 - ends.cumsum(), 0)[starts], edges
    return np.add.reduceat(ends, starts) / np.diff(edges), edges


def _source(result: Result) -> str:
    frequencies, source = result._frequencies, result._source
    if isinstance(frequencies, Observed) and frequencies.timed < frequencies.games:
        return f"{frequencies.timed:,} with a length, of {source}"
    return source


def _label(label: str, result: Result) -> str:
    share = result.unfinished_share()["estimate"]
    unfinished = percent_unfinished(share) if share else ""
    return f"{label} ({unfinished})" if label and unfinished else label or unfinished


def _last_shown(result: Result, chances: Array) -> int:
    so_far = chances.cumsum()
    if not chances.any():
        return result.game._traits.cap or 1
    return max(int(np.searchsorted(so_far, _SHARE_SHOWN * so_far[-1])) + 1, 4)
