"""Each player's losses over several rounds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from oldmaid_sim._util.words import counted
from oldmaid_sim.core.game import Game
from oldmaid_sim.core.wording import title_in_words
from oldmaid_sim.results import summary
from oldmaid_sim.results.result import Result, frequencies_of, sources_of
from oldmaid_sim.results.tables import in_unit
from oldmaid_sim.stats.intervals import Interval, check_confidence
from oldmaid_sim.stats.rounds import loss_distribution, mean_losses

DEALERS = {
    "left": "the deal passes left",
    "loser": "the loser deals",
    "same": "the same player deals",
}


@dataclass(frozen=True, eq=False, repr=False)
class Evening(summary.Summarised):
    """What `evening` returns. Players are numbered as the first round's seats.

    Attributes
    ----------
    game : OldMaid
        The first round's rules.
    rounds : int
        How many rounds are played.
    dealer : str
        "left", "loser" or "same".
    results : tuple of Result
        One round with player 0 as the dealer, with player 1, and so on for all who can deal.
        In each the dealer is seat 0.
    """

    game: Game
    rounds: int
    dealer: str
    results: tuple[Result, ...]

    def losses(self, confidence: float = 0.95) -> pd.DataFrame:
        """Each player's mean number of rounds lost.

        Parameters
        ----------
        confidence : float
            The level of the intervals. They are for the mean, and not for one evening's luck.

        Returns
        -------
        DataFrame
            Indexed by `player`, with `estimate`, `low` and `high`.
        """
        index = pd.RangeIndex(self.game.players, name="player")
        return in_unit("mean", self._table(mean_losses, index, confidence).clip(0, self.rounds))

    def distribution(self, confidence: float = 0.95) -> pd.DataFrame:
        """Each player's chance of each number of losses.

        Parameters
        ----------
        confidence : float
            The level of the intervals.

        Returns
        -------
        DataFrame
            Indexed by `player` and `losses`, with `estimate`, `low` and `high`.

        Examples
        --------
        >>> night = om.evening(om.OldMaid(players=3), 10, dealer="same")
        >>> night.distribution()["estimate"].unstack()[0].round(3).tolist()  # never losing
        [0.102, 0.007, 0.006]
        """
        index = pd.MultiIndex.from_product(
            [range(self.game.players), range(self.rounds + 1)], names=["player", "losses"]
        )
        return in_unit("share", self._table(loss_distribution, index, confidence).clip(0, 1))

    @property
    def _title(self) -> str:
        rounds = counted(self.rounds, "round")
        return f"{title_in_words(self.game)}: {rounds}, {DEALERS[self.dealer]}"

    @property
    def _source(self) -> str:
        several = not self._exact and len(set(map(id, self.results))) > 1
        return f"one round{' for each dealer' if several else ''}: {sources_of(self.results)}"

    @property
    def _names(self) -> tuple[str, ...] | None:
        return self.results[0]._names

    @property
    def _exact(self) -> bool:
        return all(result.games is None for result in self.results)

    def _table(
        self, figure: Callable[..., Interval], index: pd.Index, confidence: float
    ) -> pd.DataFrame:
        check_confidence(confidence)
        by_dealer = [frequencies_of(result) for result in self.results]
        rows = [
            np.column_stack(figure(by_dealer, player, self.rounds, self.dealer, confidence))
            for player in range(self.game.players)
        ]
        return pd.DataFrame(np.vstack(rows), index, ["estimate", "low", "high"])

    def _summary(self) -> summary.Summary:
        rows = [row for _, row in self.losses().iterrows()]
        columns = {
            "player": summary.seat_labels(self.game.players, self._names, "deals first"),
            "mean losses": [summary.with_interval(row, ".3f", self._exact) for row in rows],
        }
        source = self._source + ("" if self._exact else summary.BRACKETS)
        fair = f"A fair share is {self.rounds / self.game.players:,.3f}."
        return summary.Summary(self._title, source, pd.DataFrame(columns), [fair])
