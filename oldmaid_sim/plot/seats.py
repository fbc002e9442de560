"""Each seat's chance of losing or winning."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from oldmaid_sim.analysis.result import Result, check_result, sources_of
from oldmaid_sim.arrays import Array
from oldmaid_sim.core.phrases import phrases_of, title_in_words
from oldmaid_sim.plot.bars import BOUNDS, Bars, Series
from oldmaid_sim.plot.chart import Chart, ChartAxes
from oldmaid_sim.plot.legends import Entry
from oldmaid_sim.plot.seating import SEAT_AXIS, SeatNames, interval_label, seat_ticks
from oldmaid_sim.plot.wording import Legend, Names, Switch, Wording, Words, check_names

Results = Result | Mapping[Any, Result]

QUESTIONS = {"loss": "Who loses", "win": "Who wins"}
SHARES = {"loss": "Games lost", "win": "Games won"}


def loss_by_seat(
    result: Results,
    exact: Results | None = None,
    *,
    confidence: float = 0.95,
    ax: Axes | None = None,
    caption: Switch = True,
    title: Switch = True,
    legend: Legend = True,
    names: Names = None,
    words: Words = None,
) -> ChartAxes:
    """Bars of each seat's chance of losing, with intervals and the fair share.

    Parameters
    ----------
    result : Result, or a mapping from label to Result
        Of games with a loser. Several stand side by side.
    exact : Result, or a mapping from label to Result, optional
        The same games' exact results, to mark on the bars.
    confidence : float
        The level of the intervals.
    ax : Axes, optional
        Where to draw; by default a new figure.
    caption : bool or str
        Whether to give the number of games and the seed, or your own text in their place.
    title : bool or str
        Likewise for the title.
    legend : bool or mapping
        Whether to draw a legend, or a mapping from its labels to your own.
    names : list of str, or a mapping from seat to str, optional
        What to call the seats; by default their numbers, or the names in an `observed` result.
    words : mapping, optional
        Your own for any words or phrases on the chart, such as ``{"dealer": "Geber"}``.

    Returns
    -------
    Axes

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
    caption: Switch = True,
    title: Switch = True,
    legend: Legend = True,
    names: Names = None,
    words: Words = None,
) -> ChartAxes:
    """Bars of each seat's chance of winning, and of the unfinished share.

    Parameters
    ----------
    result : Result, or a mapping from label to Result
        Of My Ship Sails, of Ochse, or of a house rule that names a winner.
    confidence, ax, caption, title, legend, names, words
        As for `loss_by_seat`.

    Returns
    -------
    Axes
    """
    wording = Wording(title, legend, caption, words)
    return _chart("win", result, None, confidence, ax, wording, names)


def labelled(results: Results, name: str) -> dict[str, Result]:
    """Results by their labels. A lone one has an empty label."""
    given = results if isinstance(results, Mapping) else {"": results}
    if not given:
        raise ValueError(f"{name} is empty")
    by_label = {str(label): check_result(result, name) for label, result in given.items()}
    if len(by_label) < len(given):
        raise ValueError(f"two labels of {name} read the same: {list(given)}")
    return by_label


def exact_shares(exact: object, outcome: str, keys: Sequence[str | None]) -> Array:
    """An exact result's chances by seat, once it is known to be of a game that is being drawn."""
    solved = check_result(exact, "exact")
    if solved.games is not None:
        raise ValueError("exact must come from exact(), but this result counts games")
    if None not in keys and solved.game._rules_key not in keys:
        raise ValueError(f"exact is of another game than the one drawn: {solved.game!r}")
    shares: Array = getattr(solved, f"{outcome}_by_seat")()["estimate"].to_numpy(float)
    return shares


class SeatShares:
    """What a chart by seat shows of some results, worked out before anything is drawn."""

    def __init__(self, outcome: str, results: Mapping[str, Result], confidence: float) -> None:
        self.results, self._confidence = results, confidence
        self.games = [result.game for result in results.values()]
        self.players = max(game.players for game in self.games)
        self._rows = {
            label: getattr(result, f"{outcome}_by_seat")(confidence)[BOUNDS].to_numpy(float)
            for label, result in results.items()
        }
        self._unfinished = {
            label: result.unfinished_share(confidence)[BOUNDS].to_numpy(float)
            for label, result in results.items()
        }
        self._more = ["nobody\n(unfinished)"] * any(u[0] for u in self._unfinished.values())

    def under_seats(self, names: SeatNames) -> tuple[str, ...]:
        """The option that the seats' labels give, so that the title need not."""
        by_seat = {tuple(phrases_of(game).by_seat(game)) for game in self.games}
        shown = len(by_seat) == 1 and len(set(*by_seat)) > 1 and not any(names)
        return (phrases_of(self.games[0]).seat_option,) if shown else ()

    def draw(
        self,
        chart: Chart,
        names: SeatNames,
        colours: Mapping[str, str] | None,
        marks: Mapping[str, Array],
        *,
        figures: bool = True,
    ) -> list[Entry]:
        """Without `colours`, a lone result's dealer stands out."""
        bars = Bars(chart, [self._series(chart, label, colours) for label in self.results])
        fair: dict[float, list[tuple[str, str]]] = {}
        for label, result in self.results.items():
            unfinished, seats = self._unfinished[label][0], len(result._seats)
            words = f"fair: 1/{seats}{' of finished games' if unfinished else ''}"
            fair.setdefault((1 - unfinished) / seats, []).append((label, words))
        for share, ((label, words), *_) in fair.items():
            bars.level(share, words, colours[label] if colours and len(fair) > 1 else None)
        bars.intervals(interval_label(self._confidence))
        if marks:
            blank = np.full(self.players + 1, np.nan)
            rows = self._rows.items()
            bars.marks(
                [np.r_[marks.get(n, []), blank][: len(r) + len(self._more)] for n, r in rows],
                "exact",
            )
        bars.finish("{:.1%}".format if figures else None, self.players + len(self._more))
        chart.y.percentages()
        seat_ticks(chart.x, names[: self.players], self._notes(names), *self._more)
        return bars.entries

    def _series(self, chart: Chart, label: str, colours: Mapping[str, str] | None) -> Series:
        rows, look = self._rows[label], chart.look
        places = np.r_[range(len(rows)), [self.players] * len(self._more)]
        others, dealer = look.colours(2)
        plain = [dealer, *[others] * (len(rows) - 1), look.grey]
        rows = np.vstack([rows, self._unfinished[label]])[: len(places)]
        return Series(label, places, rows, [colours[label]] if colours else plain[: len(places)])

    def _notes(self, names: SeatNames) -> list[str]:
        if self.under_seats(names):
            return phrases_of(self.games[0]).by_seat(self.games[0])
        playing = {seat for result in self.results.values() for seat in result._seats}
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
    shares = SeatShares(outcome, results, confidence)
    seats = check_names(_own_names(results) if names is None else names, shares.players)
    marks: dict[str, Array] = {}
    keys = {label: each.game._rules_key for label, each in results.items()}
    for solved in () if exact is None else labelled(exact, "exact").values():
        chances = exact_shares(solved, outcome, list(keys.values()))
        marks |= {label: chances for label in keys if keys[label] == solved.game._rules_key}

    chart = Chart(ax, wording, width=max(7.5, 3.5 + 0.45 * min(shares.players * len(results), 20)))
    colours = dict(zip(results, chart.look.colours(len(results)), strict=True))
    chart.legend(shares.draw(chart, seats, colours if any(results) else None, marks))
    game = title_in_words(*shares.games, leave_out=shares.under_seats(seats))
    source = sources_of(results.values())
    return chart.finish(f"{QUESTIONS[outcome]}: {game}", SEAT_AXIS, SHARES[outcome], source)


def _own_names(results: Mapping[str, Result]) -> Names:
    """The players' names in observed results, if they agree and name every seat drawn."""
    named = {each._names for each in results.values() if each._names}
    sizes = {each.game.players for each in results.values()}
    return named.pop() if len(named) == len(sizes) == 1 else None
