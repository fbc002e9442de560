"""A small Markov chain as a diagram."""

from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch, Patch, Rectangle
from matplotlib.path import Path

from oldmaid_sim import checks
from oldmaid_sim.analysis.markov_chain import MarkovChain
from oldmaid_sim.arrays import Array
from oldmaid_sim.core.phrases import title_in_words
from oldmaid_sim.plot.chart import Chart, ChartAxes
from oldmaid_sim.plot.diagram import BOX, arranged, routes
from oldmaid_sim.plot.style import mixed
from oldmaid_sim.plot.text import Fitted, show_if_they_fit
from oldmaid_sim.plot.wording import Legend, Switch, Wording, Words
from oldmaid_sim.words import counted

_MOST_STATES = 30


def chain(
    chain: MarkovChain,
    *,
    ax: Axes | None = None,
    caption: Switch = True,
    title: Switch = True,
    legend: Legend = True,
    words: Words = None,
) -> ChartAxes:
    """A diagram of a chain's states, in rows by the cards left, and of the draws between them.

    Parameters
    ----------
    chain : MarkovChain
        From `markov_chain`, with up to 30 states. With `fractions`, the chances are fractions.
    ax, caption, title, legend, words
        As for `loss_by_seat`.

    Returns
    -------
    Axes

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
    cards = np.asarray(chain._cards_left, int)
    centres = arranged(-cards, edges)
    curves = routes(centres, edges)
    across, down = np.ptp(centres, axis=0) + 1

    chart = Chart(ax, wording, max(6.5, 1.2 + 1.9 * across), max(3.5, 1.3 + 1.2 * down))
    _draw_states(chart, chain, centres, final=~np.isin(range(len(cards)), edges[:, 0]))
    chances = []
    for curve, chance in zip(curves, chain._probabilities[leaves], strict=True):
        head: dict[str, Any] = {
            "arrowstyle": "-|>",
            "mutation_scale": min(chart.font_size, 12),
            "linewidth": 0.9,
        }
        chart.ax.add_patch(FancyArrowPatch(path=Path(curve), color=chart.look.ink, **head))
        paper = {"facecolor": chart.look.paper, "linewidth": 0, "pad": 1}
        chances.append(chart.label(_chance(chance), curve[0, 0], curve[0, 1], 0.8, bbox=paper))
    chart.fits.append(partial(_place_chances, chart, chances, curves, centres))
    rows = {count: centres[cards == count, 1] for count in np.unique(cards)[::-1].tolist()}
    for row in list(rows.values())[1:]:
        chart.ax.axhline(row.min() - 0.5, color=chart.look.faint, linewidth=1, zorder=0)
    chart.x.cover(-across / 2, across / 2)
    chart.y.cover(-0.5, down - 0.5, downward=True)
    chart.x.categories([])
    chart.y.categories({(row.min() + row.max()) / 2: str(count) for count, row in rows.items()})
    chart.ax.spines[:].set_visible(False)
    chart.ax.tick_params(length=0)
    source = f"{counted(len(cards), 'state')}; an arrow is a draw, with its chance"
    return chart.finish(f"Markov chain: {title_in_words(chain._game)}", "", "Cards left", source)


def _chance(share: float | Fraction) -> str:
    exact = isinstance(share, Fraction) and share.denominator < 10**6
    return str(share) if exact else f"{float(share):.3g}"


def _draw_states(chart: Chart, chain: MarkovChain, centres: Array, final: Array) -> None:
    look, labels = chart.look, []
    styles: list[dict[str, Any]] = [
        {"facecolor": mixed(colour, look.paper, 0.18), "edgecolor": colour, "linewidth": 1}
        for colour in look.palette[:2]
    ]
    going, over = styles
    for state, start, centre, is_final in zip(
        chain.states, chain.start, centres, final, strict=True
    ):
        box = Rectangle(centre - BOX / 2, *BOX, zorder=2, **(over if is_final else going))
        chart.ax.add_patch(box)
        label = chart.label(state, *centre)
        lines = label.words.replace(", ", ",\n").replace("; ", ";\n")
        label.words = lines + (
            f"\n{chart.wording.say(f'start: {_chance(start)}')}" if start else ""
        )
        label.show(label.words)
        labels.append(label)
    chart.fits.append(partial(_fit_states, chart, labels))
    chart.legend([(Patch(**going), "in play"), (Patch(**over), "game over")], below=True)


def _fit_states(chart: Chart, labels: list[Fitted]) -> None:
    show_if_they_fit(labels, *(BOX * chart.unit), must=True)


def _place_chances(
    chart: Chart, chances: list[Fitted], curves: list[Array], centres: Array
) -> None:
    """Each on its own arrow, where it covers no state or other chance, and the fewest arrows."""
    unit = np.array(chart.unit)
    show_if_they_fit(chances, *((1 - BOX) * unit * (1, 0.6)), must=True)
    taken = [(centre * unit, BOX * unit) for centre in centres]
    for chance, curve in sorted(zip(chances, curves, strict=True), key=lambda pair: len(pair[1])):
        ruler = chance.ruler()
        ruler.size = float(chance.text.get_fontsize())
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
