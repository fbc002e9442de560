"""Charts of each player's losses over an evening."""

from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes

from oldmaid_sim.analysis.evening import DEALERS, Evening, evening_source
from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.wording import counted, title_in_words
from oldmaid_sim.plot.drawing import BOUNDS, Bars, Points, draw_lines, width_for_bars
from oldmaid_sim.plot.layout import Chart, ChartAxes
from oldmaid_sim.plot.wording import (
    LegendOption,
    Names,
    SeatNames,
    TextOption,
    Wording,
    Words,
    check_names,
    interval_label,
    with_text_labels,
)


def evening(
    evening: Evening | Mapping[Any, Evening],
    kind: str = "losses",
    *,
    confidence: float = 0.95,
    ax: Axes | None = None,
    caption: TextOption = True,
    title: TextOption = True,
    legend: LegendOption = True,
    names: Names = None,
    words: Words = None,
) -> ChartAxes:
    """Each player's mean losses over an evening, or the chance of each number of losses.

    Parameters
    ----------
    evening : Evening, or a mapping from label to Evening
        From `evening`. The mean losses of several evenings are drawn side by side, and they must
        have equally many players and rounds.
    kind : {"losses", "distribution"}
        Bars of `Evening.losses`, or a line for each player from `Evening.distribution`.

    Examples
    --------
    >>> game = om.OldMaid(players=3)
    >>> nights = {dealer: om.evening(game, 10, dealer) for dealer in ("same", "left")}
    >>> [round(float(bar.get_height()), 2) for bar in om.plot.evening(nights).patches]
    [2.04, 3.94, 4.02, 3.2, 3.39, 3.4]
    """
    wording = Wording(title, legend, caption, words)
    means = checks.one_of("kind", kind, ("losses", "distribution")) == "losses"
    evenings = _checked(evening, means)
    first = next(iter(evenings.values()))
    players = check_names(first.results[0]._names if names is None else names, first.game.players)
    tables = {
        label: (each.losses if means else each.distribution)(confidence)
        for label, each in evenings.items()
    }

    chart = Chart(ax, wording, width_for_bars(len(players) * len(evenings)))
    if means:
        rows = {label: table[BOUNDS].to_numpy(float) for label, table in tables.items()}
        _draw_means(chart, rows, players, first.rounds, confidence)
        labels = "Player, clockwise from the first dealer", "Rounds lost, on average"
    else:
        (table,) = tables.values()
        likely = table[table["high"] > 1e-4].index.get_level_values("losses")
        shown = table.loc[(slice(None), slice(likely.min(), likely.max())), :]
        lines = {
            f"player {n}" if name is None else name: Points.of(shown.loc[n].reset_index(), "losses")
            for n, name in enumerate(players)
        }
        chart.legend(draw_lines(chart, lines, confidence))
        chart.x.numbers(whole=True)
        chart.y.percentages()
        labels = "Rounds lost", "Evenings"
    dealers = {DEALERS[each.dealer] for each in evenings.values()}
    rounds = ", ".join([counted(first.rounds, "round"), *(dealers if len(dealers) == 1 else ())])
    game = title_in_words(*(each.game for each in evenings.values()))
    source = "; ".join(dict.fromkeys(map(evening_source, evenings.values())))
    return chart.finish(f"An evening of {game}: {rounds}", *labels, source)


def _checked(given: object, may_be_several: bool) -> dict[str, Evening]:
    evenings: Mapping[Any, Any] = given if isinstance(given, Mapping) else {"": given}
    if not evenings or not all(isinstance(each, Evening) for each in evenings.values()):
        raise TypeError(f"evening must come from evening(), not {checks.shown(given)}")
    if len(evenings) > 1 and not may_be_several:
        raise ValueError("kind='distribution' shows one evening; give each an ax of its own")
    if len({(each.game.players, each.rounds) for each in evenings.values()}) > 1:
        raise ValueError("evenings side by side must have equally many players and rounds")
    return with_text_labels("evening", evenings)


def _draw_means(
    chart: Chart, rows: Mapping[str, Array], players: SeatNames, rounds: int, confidence: float
) -> None:
    bars = Bars.by_label(chart, rows)
    bars.level(rounds / len(players), f"fair: {rounds / len(players):,.2f}")
    bars.intervals(interval_label(confidence))
    bars.finish("number", len(players))
    chart.y.numbers(grid=True)
    brief = [str(n) if name is None else name for n, name in enumerate(players)]
    chart.x.categories(["0\ndeals first" if players[0] is None else brief[0], *brief[1:]], brief)
    chart.legend(bars.entries)
