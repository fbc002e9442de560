"""`replay`, which plays one game of a run again, and the odds at each point in that game."""

import numpy as np
import pandas as pd

from oldmaid_sim._util import checks
from oldmaid_sim._util.limits import MAX_GAMES
from oldmaid_sim._util.progress import progress_bar
from oldmaid_sim._util.units import with_units
from oldmaid_sim._util.words import counted
from oldmaid_sim.backends.scripted.chance import refuse_outside_chance
from oldmaid_sim.core.family import family_of
from oldmaid_sim.core.game import Game, check_game, traits_of
from oldmaid_sim.core.stream import run_key
from oldmaid_sim.results.replay import Replay, transcript_of
from oldmaid_sim.runs.engine_choice import check_playable
from oldmaid_sim.runs.seeds import Rng, derived_seed, repeatable_seed, seed_from
from oldmaid_sim.runs.simulate import check_games, simulate


def replay(game: Game, index: int, *, rng: Rng) -> Replay:
    """One game of a run, move by move, with real cards.

    Parameters
    ----------
    game : Game
        The rules.
    index : int
        The game's number, from 0. No earlier game is played.
    rng : int, str or SeedSequence
        The run's seed, such as ``result.seed``.

    Returns
    -------
    Replay

    Examples
    --------
    >>> game = om.OldMaid()
    >>> om.replay(game, 7, rng=1).loser == int(om.records(game, 10, rng=1).loc[7, "loser"])
    True
    """
    game = check_game(game)
    check_playable(game, "reference")
    for own in traits_of(game).own_code:
        refuse_outside_chance(own.code)
    index = checks.whole_number("index", index, 0, MAX_GAMES - 1)
    seed = repeatable_seed(rng)
    transcript = family_of(game).transcript(game, run_key(game, seed), index)
    hands = transcript.dealt, transcript.final_hands, transcript.set_aside
    return Replay(
        game, index, seed, transcript.length, *hands, transcript.finishing_order, transcript, odds
    )


def odds(replay: Replay, games: float, rng: Rng) -> pd.DataFrame:
    """The table for `Replay.odds`. It is made here because early positions are simulated."""
    game, transcript, games = replay.game, transcript_of(replay), check_games(games)
    seed = derived_seed(replay.seed) if rng is None else seed_from(rng)
    solver = family_of(game).solver(game)
    if solver is None:
        raise ValueError(f"odds() is only for Old Maid, not {traits_of(game).name}")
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
        source += f", and before that simulated with {counted(games, 'game')} a row and seed {seed}"
    table.attrs = {"exact": [False] * len(early) + [True] * len(late), "source": source}
    return with_units(table, dict.fromkeys(table, "share"))
