"""Each player's losses over several rounds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from oldmaid_sim._util.words import counted
from oldmaid_sim.core.game import Game
from oldmaid_sim.core.tally import Frequencies
from oldmaid_sim.core.wording import title_in_words
from oldmaid_sim.output.precision import format_intervals
from oldmaid_sim.results import summary
from oldmaid_sim.results.result import Result, frequencies_of, names_of, sources_of
from oldmaid_sim.results.tables import in_unit
from oldmaid_sim.stats.intervals import check_confidence
from oldmaid_sim.stats.rounds import loss_distributions, mean_losses

DEALERS = {
    "left": "the deal passes left",
    "loser": "the loser deals",
    "same": "the same player deals",
}
# If the loser deals, a distribution's work grows with the rounds times the cube of the players.
_MOST_WORK = 10_000 * 8**3


@dataclass(frozen=True, eq=False, repr=False)
class Evening(summary.Summarised):
    """Each player's losses over several rounds, as `evening` returns them.

    The players are numbered by their seats in the first round.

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
        means = mean_losses(self._by_dealer, self.rounds, self.dealer, check_confidence(confidence))
        return in_unit("mean", pd.DataFrame(means._asdict(), index).clip(0, self.rounds))

    def distribution(self, confidence: float = 0.95) -> pd.DataFrame:
        """Each player's chance of each number of losses.

        If the loser deals among more than 8 players, the rounds are limited to
        ``10_000 * (8 / players) ** 3``, which is 156 for 32 players.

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
        most = _MOST_WORK // self.game.players**3
        if self.dealer == "loser" and self.rounds > most:
            raise ValueError(
                f"when the loser deals among {self.game.players} players, a distribution takes too "
                f"long past {counted(most, 'round')}, and this evening has {self.rounds:,}; play "
                "fewer rounds, or use the mean losses"
            )
        index = pd.MultiIndex.from_product(
            [range(self.game.players), range(self.rounds + 1)], names=["player", "losses"]
        )
        check_confidence(confidence)
        by_player = loss_distributions(self._by_dealer, self.rounds, self.dealer, confidence)
        table = pd.DataFrame(np.hstack(list(by_player)).T, index, ["estimate", "low", "high"])
        return in_unit("share", table.clip(0, 1))

    @property
    def _by_dealer(self) -> list[Frequencies]:
        return [frequencies_of(result) for result in self.results]

    def _summary(self) -> summary.Summary:
        return evening_summary(self, names_of(self.results[0]))


def evening_title(evening: Evening) -> str:
    rounds = counted(evening.rounds, "round")
    return f"{title_in_words(evening.game)}: {rounds}, {DEALERS[evening.dealer]}"


def evening_source(evening: Evening) -> str:
    several = not is_exact(evening) and len(set(map(id, evening.results))) > 1
    return f"one round{' for each dealer' if several else ''}: {sources_of(evening.results)}"


def is_exact(evening: Evening) -> bool:
    return all(result.games is None for result in evening.results)


def evening_summary(evening: Evening, names: Sequence[str] | None) -> summary.Summary:
    columns = {
        "player": summary.seat_labels(evening.game.players, names, "deals first"),
        "mean losses": format_intervals(evening.losses().to_numpy().tolist(), "number"),
    }
    source = evening_source(evening) + ("" if is_exact(evening) else summary.BRACKETS)
    fair = f"A fair share is {counted(round(evening.rounds / evening.game.players, 3), 'loss')}."
    return summary.Summary(evening_title(evening), source, pd.DataFrame(columns), [fair])
