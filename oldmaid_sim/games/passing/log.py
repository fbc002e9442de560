"""The record of every card that is passed, and the columns of `moves` that are made from it."""

from typing import NamedTuple

import numpy as np

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.core.family import Columns
from oldmaid_sim.games.passing.rules import PassingGame, setup_of


class PassLog(NamedTuple):
    first_move: Array  # the index in `card` at which each game starts
    card: Array  # card numbers as a `Turn` has them, in the order of passes and then of givers


def blank_log(game: PassingGame, lengths: Array) -> PassLog:
    moves = lengths.astype(np.int64) * setup_of(game).givers
    return PassLog(moves.cumsum() - moves, np.zeros(moves.sum(), np.int8))


def move_columns(game: PassingGame, log: PassLog) -> Columns:
    earlier = np.arange(len(log.card)) - np.repeat(
        log.first_move, np.diff(log.first_move, append=len(log.card))
    )
    giver = ((earlier + setup_of(game).first_giver) % game.players).astype(np.int8)
    suit, rank = np.divmod(log.card, len(setup_of(game).ranks))
    return {"giver": giver, "taker": (giver + 1) % game.players, "suit": suit, "rank": rank}
