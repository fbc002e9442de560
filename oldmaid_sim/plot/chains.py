"""The diagram of a small Markov chain."""

import math
from fractions import Fraction
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch, Patch, Rectangle
from matplotlib.path import Path

from oldmaid_sim.analysis.chain import MarkovChain
from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.wording import counted, title_in_words
from oldmaid_sim.plot.labels import FittedText, Ruler, show_if_they_fit
from oldmaid_sim.plot.layout import Chart, ChartAxes
from oldmaid_sim.plot.style import mixed
from oldmaid_sim.plot.wording import LegendOption, TextOption, Wording, Words
from oldmaid_sim.results.summary import model_note

_MOST_STATES = 30
_BOX = np.array([0.72, 0.56])  # a state's width and height, in a cell of one unit each way
_MOST_ACROSS = 5
_BENDS = (0.0, 0.3, -0.3, 0.6, -0.6, 0.9, -0.9, 1.1, -1.1)
_ALONG = np.linspace(0, 1, 81)[:, None]


def chain(
    chain: MarkovChain,
    *,
    ax: Axes | None = None,
    caption: TextOption = True,
    title: TextOption = True,
    legend: LegendOption = True,
    words: Words = None,
) -> ChartAxes:
    """A diagram of a chain's states, in rows by the cards left, and of the draws between them.

    Parameters
    ----------
    chain : MarkovChain
        From `markov_chain`, with up to 30 states. With `fractions`, the chances are fractions.

    Examples
    --------
    >>> tiny = om.OldMaid(players=2, deck=om.Deck.pairs(2))
    >>> ax = om.plot.chain(om.markov_chain(tiny, fractions=True))
    """
    wording = Wording(title, legend, caption, words)
    if not isinstance(chain, MarkovChain):
        raise TypeError(f"chain must come from markov_chain(), not {checks.shown(chain)}")
    if len(chain.states) > _MOST_STATES:
        raise ValueError(
            f"this chain has {len(chain.states):,} states, and a diagram holds at most "
            f"{_MOST_STATES}; take a smaller game, such as OldMaid(2, Deck.pairs(3))"
        )
    entries = chain.transitions.tocoo()
    leaves = entries.row != entries.col
    edges = np.column_stack([entries.row, entries.col])[leaves]
    game, cards_left, probabilities = chain._game, chain._cards_left, chain._probabilities
    cards = np.asarray(cards_left, int)
    centres = _box_centres(-cards, edges)
    curves = _arrow_routes(centres, edges)
    across, down = np.ptp(centres, axis=0) + 1

    chart = Chart(ax, wording, max(6.5, 1.2 + 1.9 * across), max(3.5, 1.3 + 1.2 * down))
    _draw_states(chart, chain, centres, final=~np.isin(range(len(cards)), edges[:, 0]))
    chances = []
    for curve, chance in zip(curves, probabilities[leaves], strict=True):
        head: dict[str, Any] = {
            "arrowstyle": "-|>",
            "mutation_scale": min(chart.font_size, 12),
            "linewidth": 0.9,
        }
        chart.ax.add_patch(FancyArrowPatch(path=Path(curve), color=chart.theme.ink, **head))
        backing = {"facecolor": chart.theme.background, "linewidth": 0, "pad": 1}
        chances.append(chart.label(_chance(chance), curve[0, 0], curve[0, 1], 0.8, bbox=backing))
    chart.on_fit.append(partial(_place_chances, chart, chances, curves, centres))
    rows = {count: centres[cards == count, 1] for count in np.unique(cards)[::-1].tolist()}
    for row in list(rows.values())[1:]:
        chart.ax.axhline(row.min() - 0.5, color=chart.theme.faint, linewidth=1, zorder=0)
    chart.x.cover(-across / 2, across / 2)
    chart.y.cover(-0.5, down - 0.5, downward=True)
    chart.x.categories([])
    chart.y.categories({(row.min() + row.max()) / 2: str(count) for count, row in rows.items()})
    chart.ax.spines[:].set_visible(False)
    chart.ax.tick_params(length=0)
    source = f"{counted(len(cards), 'state')}; an arrow is a draw, with its chance"
    source += model_note([game])
    return chart.finish(f"Markov chain: {title_in_words(game)}", "", "Cards left", source)


def _chance(share: float | Fraction) -> str:
    exact = isinstance(share, Fraction) and share.denominator < 10**6
    return str(share) if exact else f"{float(share):.3g}"


def _draw_states(chart: Chart, chain: MarkovChain, centres: Array, final: Array) -> None:
    theme, labels = chart.theme, []
    styles: list[dict[str, Any]] = [
        {"facecolor": mixed(colour, theme.background, 0.18), "edgecolor": colour, "linewidth": 1}
        for colour in theme.palette[:2]
    ]
    going, over = styles
    for state, start, centre, is_final in zip(
        chain.states, chain.start, centres, final, strict=True
    ):
        box = Rectangle(centre - _BOX / 2, *_BOX, zorder=2, **(over if is_final else going))
        chart.ax.add_patch(box)
        label = chart.label(state, *centre)
        lines = label.words.replace(", ", ",\n").replace("; ", ";\n")
        label.words = lines + (
            f"\n{chart.wording.translate(f'start: {_chance(start)}')}" if start else ""
        )
        label.show(label.words)
        labels.append(label)
    chart.on_fit.append(partial(_fit_states, chart, labels))
    entries = [] if final.all() else [(Patch(**going), "in play")]
    chart.legend([*entries, (Patch(**over), "game over")], below=True)


def _fit_states(chart: Chart, labels: list[FittedText]) -> None:
    show_if_they_fit(labels, *(_BOX * chart.unit), always=True)


def _place_chances(
    chart: Chart, chances: list[FittedText], curves: list[Array], centres: Array
) -> None:
    """Put each chance on its own arrow, clear of the boxes, other chances and most arrows."""
    unit = np.array(chart.unit)
    show_if_they_fit(chances, *((1 - _BOX) * unit * (1, 0.6)), always=True)
    taken = [(centre * unit, _BOX * unit) for centre in centres]
    for chance, curve in sorted(zip(chances, curves, strict=True), key=lambda pair: len(pair[1])):
        ruler = Ruler(chance.text.get_fontproperties())
        size = np.array([ruler.width(chance.words), ruler.height(chance.words)]) + 1
        spots = curve * unit
        places, sizes = map(np.array, zip(*taken, strict=True))
        overlaps = np.maximum((size + sizes) / 2 - np.abs(spots[:, None] - places), 0).prod(axis=2)
        others = np.vstack([spots[-1:] / unit, *(c for c in curves if c is not curve)]) * unit
        crossed = (np.abs(spots[:, None] - others) < size / 2 + 2).all(axis=2).any(axis=1)
        off_centre = np.abs(np.linspace(-0.4, 0.6, len(spots)))
        spot = spots[np.argmin(100 * overlaps.sum(axis=1) + 2 * crossed + off_centre)]
        taken.append((spot, size))
        chance.text.set_position((spot - spots[0]) * (1, -1))


def _box_centres(ranks: Array, edges: Array) -> Array:
    """Return the boxes' centres, in rows by rank and in an order that keeps the arrows short."""
    centres, line = np.zeros((len(ranks), 2)), 0
    bands = [np.flatnonzero(ranks == rank) for rank in np.unique(ranks)]
    for band in bands:
        for boxes in np.array_split(band, math.ceil(len(band) / _MOST_ACROSS)):
            centres[boxes, 0] = np.arange(len(boxes)) - (len(boxes) - 1) / 2
            centres[boxes, 1], line = line, line + 1
    swaps = [list(pair) for band in bands for pair in combinations(band.tolist(), 2)]
    generator = np.random.default_rng(0)  # A fixed seed gives the same picture each time.
    starts = [centres.copy() for _ in range(20)]
    for start in starts[1:]:
        for band in bands:
            start[band] = generator.permutation(start[band])
    return min((_improved(s, swaps, edges) for s in starts), key=lambda c: _arrow_cost(c, edges))


def _arrow_routes(centres: Array, edges: Array) -> list[Array]:
    """Return points along each arrow, which bends to avoid other boxes and arrows."""
    curves: list[Array] = []
    pairs = set(map(tuple, edges.tolist()))
    for source, target in edges.tolist():
        bends = _BENDS[(target, source) in pairs :]  # Arrows in both directions must bend.
        options = [_curve(centres[source], centres[target], bend) for bend in bends]
        others = np.delete(centres, [source, target], axis=0)
        drawn = np.vstack([np.empty((0, 2)), *curves])
        costs = [
            20 * _near(curve, others, _BOX / 2 + 0.04).mean()
            + 3 * _near(curve, drawn, 0.05).mean()
            + 20 * (np.abs(curve - _middle(centres)) > np.ptp(centres, 0) / 2 + 0.48).any(1).mean()
            + 0.5 * abs(bend)
            for curve, bend in zip(options, bends, strict=True)
        ]
        curves.append(options[int(np.argmin(costs))])
    return curves


def _improved(centres: Array, swaps: list[list[int]], edges: Array) -> Array:
    """Swap boxes within their rows for as long as that shortens the arrows."""
    best, before = _arrow_cost(centres, edges), math.inf
    while best < before:
        before = best
        for pair in swaps:
            centres[pair] = centres[pair[::-1]]
            if (strain := _arrow_cost(centres, edges)) < best:
                best = strain
            else:
                centres[pair] = centres[pair[::-1]]
    return centres


def _arrow_cost(centres: Array, edges: Array) -> float:
    return float(((centres[edges[:, 0]] - centres[edges[:, 1]]) ** 2).sum())


def _curve(start: Array, end: Array, bend: float) -> Array:
    across, down = (end - start) / math.dist(start, end)
    pull = (start + end) / 2 + bend * np.array([down, -across])
    points: Array = (1 - _ALONG) ** 2 * start + 2 * _ALONG * (1 - _ALONG) * pull + _ALONG**2 * end
    return points[~_near(points, np.array([start, end]), _BOX / 2)]


def _near(points: Array, others: Array, reach: Array | float) -> Array:
    near: Array = (np.abs(points[:, None] - others) < reach).all(axis=2).any(axis=1)
    return near


def _middle(centres: Array) -> Array:
    middle: Array = (centres.min(axis=0) + centres.max(axis=0)) / 2
    return middle
