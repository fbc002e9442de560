"""The chart of how each strategy does against a table of each other one."""

import numpy as np
from matplotlib.axes import Axes

from oldmaid_sim.analysis.tournament import (
    Tournament,
    measures_of,
    tournament_source,
    winners_a_game,
)
from oldmaid_sim.core import checks
from oldmaid_sim.core.wording import title_in_words
from oldmaid_sim.plot.drawing import BOUNDS, Bars
from oldmaid_sim.plot.layout import Chart, ChartAxes
from oldmaid_sim.plot.wording import LegendOption, TextOption, Wording, Words, interval_label


def tournament(
    tournament: Tournament,
    by: str = "wins",
    *,
    confidence: float = 0.95,
    ax: Axes | None = None,
    caption: TextOption = True,
    title: TextOption = True,
    legend: LegendOption = True,
    words: Words = None,
) -> ChartAxes:
    """Bars of a lone player's strategies against a table of each, with the best replies marked.

    A group of bars has no mark if there are too few games to tell its best reply.

    Parameters
    ----------
    by : {"wins", "chips"}
        The chance of winning, or in Ochse the mean net chips.

    Examples
    --------
    >>> played = om.tournament(om.Ochse(), ["patient", "greedy"], games=1000, rng=1)
    >>> om.plot.tournament(played, "chips").get_ylabel()
    'Net chips a game'
    """
    wording = Wording(title, legend, caption, words)
    if not isinstance(tournament, Tournament):
        raise TypeError(f"tournament must come from tournament(), not {checks.shown(tournament)}")
    by = checks.one_of("by", by, measures_of(tournament))
    game, strategies = tournament.game, list(tournament.strategies)
    table = getattr(tournament, by)(confidence)
    rows = {lone: table.loc[lone].loc[strategies, BOUNDS].to_numpy(float) for lone in strategies}
    best = tournament.best_replies(by, confidence)["best_reply"].to_numpy()

    chart = Chart(ax, wording, width=min(max(7.5, 3 + 0.45 * len(table)), 14))
    bars = Bars.by_label(chart, rows)
    if by == "wins":
        winners = winners_a_game(game)
        fair, label = winners / game.players, f"fair: {winners}/{game.players}"
        levels = np.array([tournament._fair_share(*pair) for pair in table.index])
        if tournament._has("drawn") or tournament._has("shared"):
            bars.own_levels(levels, "fair: the mean of all seats")
        elif table["unfinished"].any():
            bars.own_levels(levels, f"{label} of finished games")
        else:
            bars.level(fair, label)
        chart.y.percentages()
    else:
        chart.ax.axhline(0, color=chart.theme.ink, linewidth=0.8)
        chart.y.numbers(grid=True)
    bars.intervals(interval_label(confidence))
    marks = [np.where(best == lone, each[:, 0], np.nan) for lone, each in rows.items()]
    if not np.isnan(marks).all():
        bars.marks(marks, "best reply", "*")
    bars.finish("share" if by == "wins" else "number", len(strategies), signed=by != "wins")
    chart.x.categories(strategies)
    chart.legend(bars.entries, "Lone player")
    played = title_in_words(game, leave_out=(game._option_phrases.seat_option,))
    no_win = [ending for ending in ("unfinished", "drawn") if np.any(table.get(ending, 0))]
    note = f"; nobody wins {'an' if 'unfinished' in no_win else 'a'} {' or '.join(no_win)} game"
    return chart.finish(
        f"One strategy against the rest: {played}",
        "The other players' strategy",
        "Games won" if by == "wins" else f"Net {by} a game",
        tournament_source(tournament) + (note if no_win else ""),
    )
