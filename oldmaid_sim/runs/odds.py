"""Each seat's chance of losing through one game."""

import numpy as np
import pandas as pd

from oldmaid_sim.analysis.replay import Replay
from oldmaid_sim.core.family import family_of
from oldmaid_sim.progress import progress_bar
from oldmaid_sim.runs.seeds import Rng, derived_seed, seed_from
from oldmaid_sim.runs.simulate import check_games, simulate
from oldmaid_sim.words import counted


def odds(replay: Replay, games: float, rng: Rng) -> pd.DataFrame:
    """What `Replay.odds` returns."""
    game, story, games = replay.game, replay._story, check_games(games)
    seed = derived_seed(replay.seed) if rng is None else seed_from(rng)
    solver = family_of(game).solver(game)
    if solver is None:
        raise ValueError(f"odds() is only for Old Maid, not {game._name}")
    early, late = solver.odds(game, story)
    rows = []
    with progress_bar("auto" if early else False, len(early), "positions") as advance:
        for position in early:
            result = simulate(position, games, rng=seed, progress=False)
            rows.append(result.loss_by_seat()["estimate"].to_numpy())
            advance(1)

    lengths = range(story.length + 1)[-len(early) - len(late) :]
    table = pd.DataFrame(np.vstack([*rows, late]), lengths)
    table = table.rename_axis(index="length", columns="seat")
    source = f"exact from length {lengths[len(early)]}"
    if early:
        source += f", and before that simulated with {counted(games, 'game')} a row and seed {seed}"
    table.attrs = {"exact": [False] * len(early) + [True] * len(late), "source": source}
    return table
