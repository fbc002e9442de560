"""Every card that is passed, for `moves`."""

from typing import NamedTuple

import numpy as np

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.core.family import Columns
from oldmaid_sim.games.passing.rules import PassingGame


class Log(NamedTuple):
    first_move: Array  # where each game's cards start
    card: Array  # its number, as a strategy sees it; within a pass, by giver


def blank_log(game: PassingGame, lengths: Array) -> Log:
    moves = lengths.astype(np.int64) * game._givers
    return Log(moves.cumsum() - moves, np.zeros(moves.sum(), np.int8))


def move_columns(game: PassingGame, log: Log) -> Columns:
    earlier = np.arange(len(log.card)) - np.repeat(
        log.first_move, np.diff(log.first_move, append=len(log.card))
    )
    giver = ((earlier + game._first_giver) % game.players).astype(np.int8)
    suit, rank = np.divmod(log.card, len(game._ranks))
    return {"giver": giver, "taker": (giver + 1) % game.players, "suit": suit, "rank": rank}
