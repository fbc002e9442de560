"""Charts of one game, from its replay."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from oldmaid_sim.analysis.replay import Replay
from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.wording import listed, plural, title_in_words
from oldmaid_sim.plot.drawing import add_colour_bar, draw_cells, seat_ticks
from oldmaid_sim.plot.layout import Chart, ChartAxes, Entry
from oldmaid_sim.plot.style import LOW_TO_HIGH
from oldmaid_sim.plot.wording import (
    LegendOption,
    Names,
    SeatNames,
    TextOption,
    Wording,
    Words,
    check_names,
    number,
    seat_label,
)
from oldmaid_sim.results.summary import model_note

_MOST_MOMENTS = 1024
_MARK_COLOUR = "#D55E00"  # It shows against every shade.


def hand_sizes(
    replay: Replay,
    *,
    ax: Axes | None = None,
    caption: TextOption = True,
    title: TextOption = True,
    legend: LegendOption = True,
    names: Names = None,
    words: Words = None,
) -> ChartAxes:
    """Each seat's hand size through one game, and who holds the odd card.

    In a passing game it is each seat's longest suit. A game of more than about 1,000 moves is
    sampled at evenly spaced moments.

    Examples
    --------
    >>> ax = om.plot.hand_sizes(om.replay(om.OldMaid(), 0, rng=1))
    """
    wording = Wording(title, legend, caption, words)
    transcript, players = _checked(replay)._transcript, replay.game.players
    seats = check_names(names, players)
    if not np.any(transcript.standings):
        raise ValueError(
            "no hand holds a card in this game, so there is nothing to draw; "
            "print the replay to see any piles"
        )
    lengths = _sampled(np.arange(len(transcript.standings)))
    sizes = np.array([transcript.standings[length] for length in lengths], float).T
    sizes[sizes == 0] = np.nan  # A seat's cells are blank once it is out.
    most = np.nanmax(sizes, initial=2)

    chart = Chart(ax, wording, 8.5, max(3.2, 2.0 + 0.3 * players))
    scale, moments = Normalize(0, most), len(transcript.standings)
    draw_cells(chart, sizes, LOW_TO_HIGH, scale, np.char.mod("%.0f", sizes), moments)
    add_colour_bar(chart, number, transcript.standing, whole=True)
    for border in range(1, players):
        chart.ax.axhline(border - 0.5, color=chart.theme.background, linewidth=min(2, 16 / players))
    label, held = _marks(replay, lengths)
    if held.any():
        strips = _strips(held, moments / len(lengths))
        marks = PolyCollection(strips, facecolor=_MARK_COLOUR, linewidth=0, zorder=2.5)
        chart.ax.add_collection(marks, autolim=False)
        chart.legend([(Patch(facecolor=_MARK_COLOUR, linewidth=0), label)], below=True)
    chart.x.numbers(whole=True)
    if players == 1:
        chart.y.categories([seats[0] or ""])
        return _finish(chart, replay, seats, "Hand")
    seat_ticks(chart.y, seats, position=replay.game._traits.position, separator=" ")
    return _finish(chart, replay, seats, "Seat")


def odds(
    replay: Replay,
    *,
    games: float = 20_000,
    rng: Any = None,
    ax: Axes | None = None,
    caption: TextOption = True,
    title: TextOption = True,
    legend: LegendOption = True,
    names: Names = None,
    words: Words = None,
) -> ChartAxes:
    """Each seat's chance of losing through one game, with a dot where it holds the odd card.

    Parameters
    ----------
    replay : Replay
        From `replay`, of Old Maid without house rules.
    games, rng
        As for `Replay.odds`, for positions that are too large to solve. The chart shades those.

    Examples
    --------
    >>> ax = om.plot.odds(om.replay(om.OldMaid(players=3), 0, rng=1))
    """
    wording = Wording(title, legend, caption, words)
    seats = check_names(names, _checked(replay).game.players)
    table = replay.odds(games, rng)
    rows = _sampled(np.arange(len(table)))
    lengths, chances = table.index.to_numpy()[rows], table.to_numpy(float)[rows].T
    label, held = _marks(replay, lengths)

    chart = Chart(ax, wording, 8.5, max(4.4, 1.9 + 0.28 * min(len(seats), 16)))
    theme, entries = chart.theme, list[Entry]()
    dot = np.clip(chart.space[0] / len(lengths), 2.5, 6)
    for seat, (line, holds) in enumerate(zip(chances, held, strict=True)):
        style = {"marker": "o", "markersize": dot, "markevery": np.flatnonzero(holds).tolist()}
        chart.ax.plot(lengths, line, label=seat_label(seats, seat), **style, **theme.line(seat))
        entries.append((Line2D([], [], **theme.line(seat)), seat_label(seats, seat)))
    if held.any():
        entries.append((Line2D([], [], color=theme.ink, marker="o", ms=5, ls="none"), label))
    note = "; exact"
    if len(simulated := table.index[~np.array(table.attrs["exact"])]):
        span = chart.ax.axvspan(lengths[0], simulated[-1] + 0.5, color=theme.faint, alpha=0.5, lw=0)
        entries.append((span, "simulated"))
        note = f"; {table.attrs['source']}"
    margin = 0.02 * max(np.ptp(lengths), 10)
    chart.x.cover(lengths[0] - margin, lengths[-1] + margin)
    chart.y.cover(-0.03, 1.03)
    chart.x.numbers(whole=True)
    chart.y.percentages()
    chart.legend(entries)
    return _finish(chart, replay, seats, "Chance of losing from here", note)


def _checked(replay: object) -> Replay:
    if not isinstance(replay, Replay):
        raise TypeError(f"replay must come from replay(), not {checks.shown(replay)}")
    return replay


def _sampled(lengths: Array) -> Array:
    picks = np.linspace(0, len(lengths) - 1, min(len(lengths), _MOST_MOMENTS))
    return np.take(lengths, picks.round().astype(int))


def _marks(replay: Replay, lengths: Array) -> tuple[str, Array]:
    """Return a label such as "holds the odd card", and which seats it fits at each length."""
    if (marked := replay._transcript.marked()) is None:
        return "", np.zeros((replay.game.players, len(lengths)), bool)
    return marked[0], np.array([marked[1][length] for length in lengths], bool).T


def _strips(held: Array, cell: float) -> list[list[tuple[float, float]]]:
    """Return a rectangle along the bottom of each run of marked cells."""
    strips = []
    for seat, row in enumerate(held):
        ends = cell * np.flatnonzero(np.diff(row, prepend=False, append=False)) - 0.5
        top, bottom = seat + 0.3, seat + 0.5
        strips += [[(a, top), (b, top), (b, bottom), (a, bottom)] for a, b in ends.reshape(-1, 2)]
    return strips


def _finish(
    chart: Chart, replay: Replay, seats: SeatNames, y_label: str, note: str = ""
) -> ChartAxes:
    game, named = replay.game, replay._transcript.seats
    verb = "lose" if game._traits.outcome == "loss" else "win"
    if named is None:
        ending = "unfinished"
    elif game.players == 1:
        ending = "won" if bool(named) == (verb == "win") else "lost"
    elif named:
        who = listed(seat_label(seats, seat) for seat in named)
        ending = f"{who} {verb}{'s' if len(named) == 1 else ''}"
    else:
        ending = f"nobody {verb}s"
    return chart.finish(
        f"One game of {title_in_words(game)}: {ending}",
        plural(game._traits.step).capitalize(),
        y_label,
        f"game {replay.index:,}, seed {replay.seed}{note}{model_note([game])}",
    )
