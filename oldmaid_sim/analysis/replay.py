"""`replay`: one game of a run, move by move, and the odds at each point in it."""

import html
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import MAX_GAMES
from oldmaid_sim.core.columns import with_units
from oldmaid_sim.core.engine import Hands, Move, Transcript
from oldmaid_sim.core.game import Game, check_game
from oldmaid_sim.core.progress import progress_bar
from oldmaid_sim.core.stream import run_key
from oldmaid_sim.core.wording import counted, listed, title_of
from oldmaid_sim.engines.scripted.chance import refuse_outside_chance
from oldmaid_sim.results.formatting import html_block
from oldmaid_sim.run.scheduler import check_playable
from oldmaid_sim.run.simulate import (
    Rng,
    check_games,
    derived_seed,
    repeatable_seed,
    seed_from,
    simulate,
)

_FIRST_LINES, _LAST_LINES = 400, 100  # A notebook shows only these of a long game.


@dataclass(frozen=True, repr=False)
class Replay:
    """One game, move by move, as `replay` returns it. Printing it gives the transcript.

    Attributes
    ----------
    game : Game
        What was played.
    index, seed : int
        The game's number, and the seed of its run.
    length : int
        The number of draws, passes or turns.
    losers, winners : tuple of int, or None
        Whichever the game has. It is empty if the game names nobody, and None if it is unfinished.
    loser, winner : int or None
        The one seat, or None if there is none. If there are several, it is an error.
    dealt, final_hands : tuple of tuple of str
        Each seat's cards as dealt, and at the end.
    set_aside : tuple of str
        The cards that were not dealt.
    finishing_order : tuple of int
        Old Maid's seats from the first out to the loser, or those that a card game's `go_out`
        has placed.
    """

    game: Game
    index: int
    seed: int
    length: int
    dealt: Hands
    final_hands: Hands
    set_aside: tuple[str, ...]
    finishing_order: tuple[int, ...]
    _transcript: Transcript

    @property
    def losers(self) -> tuple[int, ...] | None:
        """The seats that lose, or None if the game is unfinished."""
        if self.game._traits.outcome != "loss":
            raise AttributeError(
                f"this game of {self.game._traits.name} has no loser; use .winner or .winners"
            )
        return self._transcript.seats

    @property
    def winners(self) -> tuple[int, ...] | None:
        """The seats that win, or None if the game is unfinished."""
        if self.game._traits.outcome != "win":
            raise AttributeError(
                f"{self.game._traits.name} has no winner; use .loser, .losers or .finishing_order"
            )
        return self._transcript.seats

    @property
    def loser(self) -> int | None:
        """The seat that loses, or None if nobody does. A shared loss needs `losers`."""
        return _only_seat(self.losers, "loser")

    @property
    def winner(self) -> int | None:
        """The seat that wins, or None if nobody does. A shared win needs `winners`."""
        return _only_seat(self.winners, "winner")

    def moves(self) -> pd.DataFrame:
        """Every card that changed hands.

        Returns
        -------
        DataFrame
            The `number` of the draw or pass, `giver`, `taker`, `card` and, in Old Maid, the
            card that it was `paired_with` and discarded.
        """
        moves = pd.DataFrame(map(tuple, self._transcript.moves), columns=Move._fields)
        return moves[list(self._transcript.move_columns)]

    def standings(self) -> pd.DataFrame:
        """Each seat's hand size through the game, or its longest suit in a passing game.

        Returns
        -------
        DataFrame
            A column a seat, and a row for each `length` played so far, from 0.
        """
        return pd.DataFrame(self._transcript.standings).rename_axis(index="length", columns="seat")

    def odds(self, games: float = 20_000, rng: Rng = None) -> pd.DataFrame:
        """Each seat's chance of losing at each point of a game of Old Maid, with all hands visible.

        It is exact from the first position that the solver should take within ten seconds, which
        in the default game is the start. Earlier positions are simulated.

        Parameters
        ----------
        games : int
            How many games to play for each simulated row.
        rng : int, str, SeedSequence or Generator, optional
            Their seed. By default it follows from the replay's, so that the table repeats.

        Returns
        -------
        DataFrame
            A column a seat, and a row for each `length` from 0, or from a late discard.
            ``attrs["exact"]`` says whether each row is exact, and ``attrs["source"]`` the same
            in words.

        Examples
        --------
        >>> odds = om.replay(om.OldMaid(players=3), 7, rng=1).odds()
        >>> odds.attrs["source"]
        'exact from length 0'
        """
        game, transcript, games = self.game, self._transcript, check_games(games)
        seed = derived_seed(self.seed) if rng is None else seed_from(rng)
        solver = game._exact_solver()
        if solver is None:
            raise ValueError(f"odds() is only for Old Maid, not {game._traits.name}")
        early, late = solver.odds(game, transcript)
        rows = []
        with progress_bar("auto" if early else False, len(early), "positions") as advance:
            for position in early:
                result = simulate(position, games, rng=seed, progress=False)
                rows.append(result.loss_by_seat()["estimate"].to_numpy())
                advance(1)

        lengths = range(transcript.length + 1)[-len(early) - len(late) :]
        table = pd.DataFrame(np.vstack([*rows, late]), lengths)
        table = table.rename_axis(index="length", columns="seat")
        source = f"exact from length {lengths[len(early)]}"
        if early:
            source += (
                f", and before that simulated with {counted(games, 'game')} a row and seed {seed}"
            )
        table.attrs = {"exact": [False] * len(early) + [True] * len(late), "source": source}
        return with_units(table, dict.fromkeys(table, "share"))

    def __repr__(self) -> str:
        heading = f"{title_of(self.game)}: game {self.index:,} of seed {self.seed}"
        return "\n".join([heading, *self._transcript.lines()])

    def _repr_html_(self) -> str:
        return html_block(f"<pre>{html.escape(self._abridged())}</pre>")

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self._abridged())  # A notebook stores this text beside the HTML.

    def _abridged(self) -> str:
        lines = repr(self).split("\n")
        if (left_out := len(lines) - _FIRST_LINES - _LAST_LINES) > 1:
            note = f"... {counted(left_out, 'more line')}; print() or .moves() gives them all ..."
            lines[_FIRST_LINES:-_LAST_LINES] = [note]
        return "\n".join(lines)


def _only_seat(seats: tuple[int, ...] | None, role: str) -> int | None:
    if seats and len(seats) > 1:  # None would say that there was no winner, or no loser.
        raise ValueError(f"seats {listed(seats)} are this game's {role}s; use .{role}s")
    return seats[0] if seats else None


def replay(game: Game, index: int, *, rng: Rng) -> Replay:
    """One game of a run, move by move, with real cards.

    Parameters
    ----------
    index : int
        The game's number, from 0. No earlier game is played.
    rng : int, str or SeedSequence
        The run's seed, such as ``result.seed``.

    Examples
    --------
    >>> game = om.OldMaid()
    >>> om.replay(game, 7, rng=1).loser == int(om.records(game, 10, rng=1).loc[7, "loser"])
    True
    """
    game = check_game(game)
    check_playable(game, "reference")
    for own in game._traits.own_code:
        refuse_outside_chance(own.code)
    index = checks.whole_number("index", index, 0, MAX_GAMES - 1)
    seed = repeatable_seed(rng)
    transcript = game._game_transcript(run_key(game, seed), index)
    hands = transcript.dealt, transcript.final_hands, transcript.set_aside
    return Replay(
        game, index, seed, transcript.length, *hands, transcript.finishing_order, transcript
    )
