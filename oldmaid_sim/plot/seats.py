"""Bar charts of each seat's chance of losing or winning, or of its mean score."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.wording import title_in_words
from oldmaid_sim.plot.drawing import BOUNDS, Bars, BarSeries, seat_ticks, width_for_bars
from oldmaid_sim.plot.layout import Chart, ChartAxes, Entry, PanelText, new_figure
from oldmaid_sim.plot.sweeps import (
    OptionValues,
    narrowed,
    other_option,
    unfinished_cells,
    with_seats,
)
from oldmaid_sim.plot.wording import (
    LegendOption,
    Names,
    SeatNames,
    TextOption,
    UserText,
    Wording,
    Words,
    any_position,
    capitalised,
    check_names,
    interval_label,
    no_seats,
    number,
    percent,
    seat_axis,
    with_text_labels,
)
from oldmaid_sim.results.comparison import multiples_of_fair
from oldmaid_sim.results.result import Result, check_result, sources_of
from oldmaid_sim.results.sweep import Sweep
from oldmaid_sim.results.tables import draws_and_ties, fair_share, has_tie_rule

Results = Result | Mapping[Any, Result]

_QUESTIONS = {"loss": "Who loses", "win": "Who wins"}
_SHARES = {"loss": "Games lost", "win": "Games won"}

MOST_PANELS = 36


def loss_by_seat(
    result: Results,
    exact: Results | None = None,
    *,
    confidence: float = 0.95,
    ax: Axes | None = None,
    caption: TextOption = True,
    title: TextOption = True,
    legend: LegendOption = True,
    names: Names = None,
    words: Words = None,
) -> ChartAxes:
    """Bars of each seat's chance of losing, with intervals and the fair share.

    The fair share is the mean of the seats' chances. Drawn and unfinished games have grey bars.

    Parameters
    ----------
    result : Result, or a mapping from label to Result
        The games must have a loser. Several results are drawn side by side.
    exact : Result, or a mapping from label to Result, optional
        The same games' exact results, to mark on the bars.
    confidence : float
        The level of the intervals.
    ax : Axes, optional
        Where to draw; by default a new figure.
    caption : bool or str
        Whether to give the number of games and the seed, or your own text in their place.
    title : bool or str
        Whether to give a title, or your own text in its place.
    legend : bool or mapping
        Whether to draw a legend, or a mapping from its labels to your own.
    names : list of str, or a mapping from seat to str, optional
        What to call the seats; by default their numbers, or the names in an `observed` result.
    words : mapping, optional
        Replacements for any words or phrases on the chart, such as ``{"dealer": "Geber"}``.

    Examples
    --------
    >>> game = om.OldMaid(players=3)
    >>> ax = om.plot.loss_by_seat(om.simulate(game, 10_000, rng=1), exact=om.exact(game))
    >>> ax.figure.savefig("seats.png")
    """
    wording = Wording(title, legend, caption, words)
    return _chart("loss", result, exact, confidence, ax, wording, names)


def win_by_seat(
    result: Results,
    *,
    confidence: float = 0.95,
    ax: Axes | None = None,
    caption: TextOption = True,
    title: TextOption = True,
    legend: LegendOption = True,
    names: Names = None,
    words: Words = None,
) -> ChartAxes:
    """Bars of each seat's chance of winning, and of the drawn and unfinished shares.

    Parameters
    ----------
    result : Result, or a mapping from label to Result
        The games must have a winner, as in My Ship Sails, Ochse and some house rules.
    """
    wording = Wording(title, legend, caption, words)
    return _chart("win", result, None, confidence, ax, wording, names)


def mean_by_seat(
    result: Results,
    name: str,
    *,
    confidence: float = 0.95,
    ax: Axes | None = None,
    caption: TextOption = True,
    title: TextOption = True,
    legend: LegendOption = True,
    names: Names = None,
    words: Words = None,
) -> ChartAxes:
    """Bars of each seat's mean of a counter, with intervals.

    Parameters
    ----------
    result : Result, or a mapping from label to Result
        Several results are drawn side by side.
    name : str
        A counter that the games keep, or "chips" in Ochse.

    Examples
    --------
    >>> om.plot.mean_by_seat(om.simulate(om.Ochse(), 1000, rng=1), "chips").get_ylabel()
    'Mean chips a game'
    """
    wording, results = Wording(title, legend, caption, words), labelled(result, "result")
    means = {
        label: each.mean_by_seat(name, confidence).to_numpy() for label, each in results.items()
    }
    games = [each.game for each in results.values()]
    if any(game.players == 1 for game in games):
        raise no_seats("plot.mean_by_seat", f"result.mean_by_seat({name!r})")
    players = max(game.players for game in games)
    seats, position = check_names(names, players), any_position(games)

    chart = Chart(ax, wording, width_for_bars(players * len(results)))
    bars = Bars.by_label(chart, means)
    chart.ax.axhline(0, color=chart.theme.ink, linewidth=0.8)
    bars.intervals(interval_label(confidence))
    bars.finish("number", players)
    chart.y.numbers(number, grid=True)
    seat_ticks(chart.x, seats, position=position)
    chart.legend(bars.entries)
    counted = name.replace("_", " ")
    heading = f"{capitalised(counted)} by seat: {title_in_words(*games)}"
    source = sources_of(results.values())
    return chart.finish(heading, seat_axis(position), f"Mean {counted} a game", source)


def counts_by_seat(seen: Result, counts: pd.DataFrame, title: str, source: str) -> ChartAxes:
    """Bars of real games by seat, beside the numbers to expect. Each column is a series."""
    game, position = seen.game, seen.game._traits.position
    chart = Chart(None, Wording(title, True, True, None), width_for_bars(game.players))
    rows = {str(name): np.tile(each.to_numpy(float), (3, 1)).T for name, each in counts.items()}
    bars = Bars.by_label(chart, rows)
    bars.finish(None, game.players)
    chart.y.numbers(number, grid=True)
    seat_ticks(chart.x, check_names(seen._names, game.players), position=position)
    chart.legend(bars.entries)
    return chart.finish(title, seat_axis(position), _SHARES[game._traits.outcome], source)


def labelled(results: Results, name: str) -> dict[str, Result]:
    """Return results by their labels. A single result has an empty label."""
    given = results if isinstance(results, Mapping) else {"": results}
    if not given:
        raise ValueError(f"{name} is empty")
    return with_text_labels(
        name, {label: check_result(each, name) for label, each in given.items()}
    )


def exact_shares(exact: object, outcome: str, keys: Sequence[str | None]) -> Array:
    """Return an exact result's chances by seat, after checking that its game is being drawn."""
    solved = check_result(exact, "exact")
    if solved.games is not None:
        raise ValueError("exact must come from exact(), but this result counts games")
    if None not in keys and solved.game._rules_key not in keys:
        raise ValueError(f"exact is of another game than the one drawn: {solved.game!r}")
    shares: Array = getattr(solved, f"{outcome}_by_seat")()["estimate"].to_numpy(float)
    return shares


def _drawn_share(result: Result, confidence: float) -> "pd.Series[Any]":
    """People record only the games that named a seat, so theirs get no bar."""
    return pd.Series(math.nan, BOUNDS) if result._is_observed else result.drawn_share(confidence)


class SeatShares:
    """The numbers in a chart by seat. They are computed first, so an error leaves no figure."""

    def __init__(
        self, outcome: str, results: Mapping[str, Result], confidence: float, relative: bool = False
    ) -> None:
        self.results, self._confidence, self._relative = results, confidence, relative
        self.games = [result.game for result in results.values()]
        self.position = any_position(self.games)
        self.players = max(game.players for game in self.games)
        self._rows = {
            label: multiples_of_fair(result, confidence)
            if relative
            else getattr(result, f"{outcome}_by_seat")(confidence)[BOUNDS].to_numpy(float)
            for label, result in results.items()
        }
        self._extra: dict[str, dict[str, Array]] = {}  # the bars after the seats', by their ticks
        for tick, share in {
            f"drawn\n(no {'loser' if outcome == 'loss' else 'winner'})": _drawn_share,
            "nobody\n(unfinished)": Result.unfinished_share,
        }.items():
            rows = {
                label: share(result, confidence)[BOUNDS].to_numpy(float)
                for label, result in results.items()
            }
            if not relative and any(row[0] > 0 for row in rows.values()):
                self._extra[tick] = rows

    def option_in_ticks(self, names: SeatNames) -> tuple[str, ...]:
        """Return the option, if any, that the seats' labels show and the title can leave out."""
        by_seat = {tuple(game._option_phrases.by_seat(game)) for game in self.games}
        shown = len(by_seat) == 1 and len(set(*by_seat)) > 1 and not any(names)
        return (self.games[0]._option_phrases.seat_option,) if shown else ()

    def draw(
        self,
        chart: Chart,
        names: SeatNames,
        colours: Mapping[str, str] | None,
        marks: Mapping[str, Array],
        *,
        value_labels: bool = True,
    ) -> list[Entry]:
        """Draw the bars. Without `colours`, the dealer's bar has a colour of its own."""
        bars = Bars(chart, [self._series(chart, label, colours) for label in self.results])
        if not (colours or self.position) and any(rows[0].any() for rows in self._rows.values()):
            bars.entries.append((Patch(facecolor=chart.theme.colours(2)[1]), "dealer"))
        fair: dict[float, list[tuple[str, str]]] = {}
        for label, result in self.results.items():
            counts, seats = result._frequencies, len(result._fair_seats)
            share = (1 - counts.unfinished / (result.games or 1)) / seats
            words = f"1/{seats}" + " of finished games" * bool(counts.unfinished)
            if counts.drawn or counts.shared:
                share = fair_share(result.game, counts)
                words = f"{100 * share:.3g}%, the seats' mean"
            if share or not counts.drawn:  # If every game is drawn, there is nothing to share.
                words = f"{'equal share' if self.position else 'fair'}: {words}"
                fair.setdefault(1 if self._relative else share, []).append((label, words))
        for share, ((label, words), *_) in fair.items():
            bars.level(share, words, colours[label] if colours and len(fair) > 1 else None)
        bars.intervals(interval_label(self._confidence))
        if marks:
            heights = []
            for label, rows in self._rows.items():
                exact = marks.get(label, np.full(len(rows), np.nan))
                heights.append(np.r_[exact, [np.nan] * len(self._extra)])
            bars.marks(heights, "exact")
        unit = "number" if self._relative else "share"
        bars.finish(unit if value_labels else None, self.players + len(self._extra))
        chart.y.numbers(number if self._relative else percent, grid=True)
        shown, notes = names[: self.players], self._notes(names)
        seat_ticks(chart.x, shown, notes, *self._extra, position=self.position)
        return bars.entries

    def _series(self, chart: Chart, label: str, colours: Mapping[str, str] | None) -> BarSeries:
        rows, theme = self._rows[label], chart.theme
        places = np.r_[range(len(rows)), self.players + np.arange(len(self._extra))]
        others, dealer = theme.colours(2)
        plain = [others if self.position else dealer, *[others] * (len(rows) - 1)]
        plain += [theme.grey] * len(self._extra)
        rows = np.vstack([rows, *(extra[label] for extra in self._extra.values())])
        return BarSeries(label, places, rows, [colours[label]] if colours else plain)

    def _notes(self, names: SeatNames) -> list[str]:
        if self.option_in_ticks(names):
            return self.games[0]._option_phrases.by_seat(self.games[0])
        playing = {seat for result in self.results.values() for seat in result._fair_seats}
        return ["" if seat in playing else "out" for seat in range(self.players)]


def _chart(
    outcome: str,
    result: Results,
    exact: Results | None,
    confidence: float,
    ax: Axes | None,
    wording: Wording,
    names: Names,
) -> ChartAxes:
    results = labelled(result, "result")
    if any(each.game.players == 1 for each in results.values()):
        raise no_seats(f"plot.{outcome}_by_seat", f"result.{outcome}_by_seat(), or plot.trend")
    shares = SeatShares(outcome, results, confidence)
    seats = check_names(_own_names(results) if names is None else names, shares.players)
    marks: dict[str, Array] = {}
    keys = {label: each.game._rules_key for label, each in results.items()}
    for solved in () if exact is None else labelled(exact, "exact").values():
        chances = exact_shares(solved, outcome, list(keys.values()))
        marks |= {label: chances for label in keys if keys[label] == solved.game._rules_key}

    chart = Chart(ax, wording, width_for_bars(shares.players * len(results)))
    colours = dict(zip(results, chart.theme.colours(len(results)), strict=True))
    chart.legend(shares.draw(chart, seats, colours if any(results) else None, marks))
    game = title_in_words(*shares.games, leave_out=shares.option_in_ticks(seats))
    source = sources_of(results.values()) + _ties_note(list(results.values()))
    heading = f"{_QUESTIONS[outcome]}: {game}"
    return chart.finish(heading, seat_axis(shares.position), _SHARES[outcome], source)


def _ties_note(results: Sequence[Result]) -> str:
    """Return the end of a caption, if luck picked the seat in some of the games."""
    shares = [
        draws_and_ties(each.game, each._frequencies).get("tied", 0) / each.games
        for each in results
        if each.games and not has_tie_rule(each.game)
    ]
    if not any(shares):
        return ""
    return f"; {'up to ' * (len(results) > 1)}{100 * max(shares):.3g}% tied, and settled by lot"


def _own_names(results: Mapping[str, Result]) -> Names:
    """Return the players' names in observed results, if they agree and cover every seat."""
    named = {names for names in (each._names for each in results.values()) if names}
    sizes = {each.game.players for each in results.values()}
    return named.pop() if len(named) == len(sizes) == 1 else None


def seat_panels(
    runs: Sweep,
    by: str = "players",
    *,
    where: Mapping[str, Any] | None = None,
    confidence: float = 0.95,
    caption: TextOption = True,
    title: TextOption = True,
    legend: LegendOption = True,
    names: Names = None,
    words: Words = None,
    relative: bool = False,
) -> Array:
    """A panel of bars by seat for each value of an option, with one scale and one legend.

    Parameters
    ----------
    runs : Sweep
        If it varies one more option, each value of that option gets a bar in every group.
        Games for one player are left out. Games with a loser and games with a winner get
        separate panels, whose titles say which they show.
    by : str
        The option that has a panel for each value.
    where : mapping, optional
        A value or a list of values for any options, such as
        ``{"order": "offer", "players": [3, 5, 8]}``.
    relative : bool
        Show each seat as a multiple of the seats' mean, so that small and large tables can be
        read on one scale.
    names : list of str, or a mapping from seat to str, optional
        The names at the largest table.

    Returns
    -------
    ndarray of Axes
        The panels of a new figure, in reading order.

    Examples
    --------
    >>> grid = {"players": [2, 3], "match": ["rank", "colour"]}
    >>> panels = om.plot.seat_panels(om.sweep(om.OldMaid(), grid, exact=True), by="players")
    >>> [ax.get_title() for ax in panels]
    ['2 players', '3 players']
    """
    wording = Wording(title, legend, caption, words)
    grid = with_seats("seat_panels", narrowed(runs, where))._grid
    relative = checks.flag("relative", relative)
    values = OptionValues(grid, by)
    panels: dict[tuple[str, str], list[int]] = {}
    for label, its_rows in zip(values.words, values.rows, strict=True):
        for row in its_rows:
            panels.setdefault((label, grid.cells[row].game._traits.outcome), []).append(row)
    outcomes = {outcome for _, outcome in panels}
    mixed = len(outcomes) > 1
    groups = OptionValues(
        grid, other_option(grid, by, "one variant for each panel and group of bars")
    )
    if len(panels) > MOST_PANELS:
        raise ValueError(
            f"by={by!r} has {len(panels)} values, and a figure holds at most {MOST_PANELS} "
            "panels; use seat_heatmap or heatmap"
        )
    shares = [
        SeatShares(
            outcome, {groups.of(row): grid.played(row) for row in rows}, confidence, relative
        )
        for (_, outcome), rows in panels.items()
    ]
    seats = check_names(names, max(each.players for each in shares))

    columns = len(panels) if len(panels) <= 3 else math.ceil(math.sqrt(len(panels)))
    rows = math.ceil(len(panels) / columns)
    figure = new_figure(max(7.5, 0.8 + 2.5 * columns), max(4.0, 1.5 + 1.9 * rows))
    table = figure.subplots(rows, columns, sharey=True, squeeze=False)
    axes: Array = table.ravel()[: len(panels)]
    for spare in table.ravel()[len(panels) :]:
        spare.remove()
    few_bars = columns * len(seats) * len(groups) <= 16  # Values go on every panel or on none.
    in_panel, drawn = wording.for_panel(), dict[str, Any]()
    for ax, (label, outcome), panel in zip(axes, panels, shares, strict=True):
        chart = Chart(ax, in_panel)
        colours = dict(zip(groups.words, chart.theme.colours(len(groups)), strict=True))
        entries = panel.draw(
            chart, seats, colours if len(groups) > 1 else None, {}, value_labels=few_bars
        )
        drawn |= {label: handle for handle, label in entries}
        heading = wording.renamed(label)
        if mixed:
            heading = UserText("\n".join(map(in_panel.translate, [heading, _QUESTIONS[outcome]])))
        chart.finish(heading, "", "", "")

    entries = [(drawn[label], label) for label in [*groups.words, "dealer"] if label in drawn]
    position = any(panel.position for panel in shares)
    level = "equal share" if position else "fair share"
    y_label = "Games lost or won" if mixed else _SHARES[outcome]
    if relative:
        y_label += f", as a multiple of {'an' if position else 'a'} {level}"
    entries.append((Line2D([], [], color=chart.theme.ink, ls="--", lw=1), level))
    ties = _ties_note([result for panel in shares for result in panel.results.values()])
    if (interval := interval_label(confidence)) in drawn:
        entries.append((drawn[interval], interval))
    game = title_in_words(*(cell.game for cell in grid.cells))
    PanelText(
        figure,
        wording,
        chart.theme,
        entries,
        title=f"{'Who loses or wins' if mixed else _QUESTIONS[outcome]}: {game}",
        labels=(seat_axis(position), y_label),
        caption=grid.source() + (unfinished_cells(grid) if relative else "") + ties,
    )
    return axes
