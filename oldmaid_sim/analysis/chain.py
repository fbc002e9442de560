"""A game's Markov chain, with readable states."""

import dataclasses
from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import LABELLED_STATES, Array
from oldmaid_sim.core.columns import with_units
from oldmaid_sim.core.game import Game
from oldmaid_sim.core.wording import counted
from oldmaid_sim.results.formatting import html_block
from oldmaid_sim.run.exact import solver_for

if TYPE_CHECKING:
    from scipy import sparse

_SHOWN_STATES = 30


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class MarkovChain:
    """A game's states and transitions, from `markov_chain`. Printing a small one shows them.

    Attributes
    ----------
    states : list of str
        Such as "odd at 0, 2 pairs at 0+1; turn 1": seat 0 holds the odd card, two pairs are
        split between seats 0 and 1, and it is seat 1's turn. Final states come last.
    start : Series
        The probability of each state after the opening discard.
    transitions : scipy.sparse.csr_array
        The probability that a draw leads from a row's state to a column's. A final state,
        "seat 0 loses", leads to itself. It holds floats even with `fractions`.
    draws_before_start : int
        The draws before a late discard, which the chain leaves out.
    """

    states: list[str]
    start: "pd.Series[Any]"
    transitions: "sparse.csr_array"
    draws_before_start: int
    _game: Game
    _cards_left: Array  # the cards still held in each state
    _probabilities: Array  # those of `transitions`, in its order, as floats or Fractions
    _losses: Callable[[], Array]

    def to_frame(self) -> pd.DataFrame:
        """The transitions that can happen, as a table of `source`, `target` and `probability`."""
        entries, labels = self.transitions.tocoo(), np.array(self.states, object)
        table = pd.DataFrame(
            {
                "source": labels[entries.row],
                "target": labels[entries.col],
                "probability": self._probabilities,
            }
        )
        return with_units(table, {"probability": "share"})

    def loss_by_state(self) -> pd.DataFrame:
        """Each seat's chance of losing from each state.

        Returns
        -------
        DataFrame
            A row a state and a column a seat. Each row adds up to 1.

        Examples
        --------
        >>> chain = om.markov_chain(om.OldMaid(players=2, deck=om.Deck.pairs(2)), fractions=True)
        >>> chain.loss_by_state().loc["odd at 1, 2 pairs at 0+1; turn 0"].tolist()
        [Fraction(1, 3), Fraction(2, 3)]
        """
        table = pd.DataFrame(self._losses(), self.start.index).rename_axis(columns="seat")
        return with_units(table, dict.fromkeys(table, "share"))

    def __repr__(self) -> str:
        heading = f"<{self._heading}>"
        if len(self.states) > _SHOWN_STATES:
            return heading
        table = self._table().reset_index(names="")
        columns = [[str(name), *map(str, table[name])] for name in table]
        padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
        return "\n".join([heading, *("  ".join(row).rstrip() for row in zip(*padded, strict=True))])

    def _repr_html_(self) -> str:
        if len(self.states) > _SHOWN_STATES:
            return html_block(f"<p>{self._heading}: see .states and .to_frame()</p>")
        return html_block(f"<p>{self._heading}</p>{self._table().to_html()}")

    @property
    def _heading(self) -> str:
        return f"MarkovChain of {counted(len(self.states), 'state')}"

    def _table(self) -> pd.DataFrame:
        entries = self.transitions.tocoo()
        draws: list[list[str]] = [[] for _ in self.states]
        for source, target, share in zip(
            entries.row, entries.col, self._probabilities, strict=True
        ):
            if source != target:
                draws[source].append(f"{target} ({_shown(share)})")
        return pd.DataFrame(
            {
                "state": self.states,
                "start": [_shown(share) if share else "" for share in self.start],
                "a draw leads to": list(map(", ".join, draws)),
            }
        )


def _shown(share: float | Fraction) -> str:
    return str(share) if isinstance(share, Fraction) else f"{share:.4g}"


def markov_chain(
    game: Game, *, max_states: float = LABELLED_STATES, fractions: bool = False
) -> MarkovChain:
    """The chain that `exact` solves, with readable states, for teaching.

    Parameters
    ----------
    game : OldMaid
        A small game.
    max_states : int
        The largest chain to try. With `fractions`, the default stands for 2,000.
    fractions : bool
        Give `start`, `to_frame()` and `loss_by_state()` as `fractions.Fraction`.

    Examples
    --------
    >>> om.markov_chain(om.OldMaid(players=2, deck=om.Deck.pairs(1)), fractions=True)
    <MarkovChain of 3 states>
       state                            start  a draw leads to
    0  odd at 1, 1 pair at 0+1; turn 0  2/3    2 (1)
    1  seat 0 loses                     1/3
    2  seat 1 loses
    """
    fractions = checks.flag("fractions", fractions)
    limit = checks.whole_number("max_states", max_states, 1, None)
    given = None if max_states is LABELLED_STATES else limit
    chain = solver_for(game).labelled(game, given, fractions=fractions)
    start = pd.DataFrame({"start": chain.start}, pd.Index(chain.states, name="state"))
    return MarkovChain(
        chain.states,
        with_units(start, {"start": "share"})["start"],
        chain.transitions,
        chain.draws_before_start,
        game,
        chain.cards_left,
        chain.probabilities,
        chain.losses,
    )
