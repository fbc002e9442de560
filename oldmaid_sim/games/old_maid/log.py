"""What Old Maid's engines record for `records` and `moves`, and the columns made from it."""

from typing import NamedTuple

import numpy as np

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.core.family import Columns, by_seat, counter_columns, outcome_columns
from oldmaid_sim.core.game import traits_of
from oldmaid_sim.core.tally import Outcomes
from oldmaid_sim.games.old_maid.rules import OldMaid


class Log(NamedTuple):
    """Details of some games, kept in arrays so that compiled code can write them.

    The last axis of each array runs over games or over draws.
    """

    # With a row for each seat:
    hand: Array  # cards after the opening discard
    holds_odd: Array
    place: Array  # 0 until the seat is out
    out_at: Array
    purgatory: Array  # the draws on which it held one card and took one that did not match
    pairs: Array
    # With an entry for each game:
    odd_moves: Array  # the draws of a card from an odd group
    seats_out: Array
    # For `moves`, and otherwise empty. A game's draws start at its `first_move`.
    first_move: Array
    held: Array  # each seat's cards in each game, as of its last draw
    giver: Array
    taker: Array
    group: Array
    odd: Array
    paired: Array
    sizes: Array  # each seat's cards after each draw


def blank_log(players: int, games: int, lengths: Array | None = None) -> Log:
    """An empty log. If the games' lengths are given, it can hold their moves too."""
    lengths = np.zeros(0, np.int64) if lengths is None else lengths.astype(np.int64)
    draws = int(lengths.sum())
    return Log(
        hand=np.zeros((players, games), np.int32),
        holds_odd=np.zeros((players, games), bool),
        place=np.zeros((players, games), np.int32),
        out_at=np.zeros((players, games), np.int32),
        purgatory=np.zeros((players, games), np.int32),
        pairs=np.zeros((players, games), np.int32),
        odd_moves=np.zeros(games, np.int32),
        seats_out=np.zeros(games, np.int32),
        first_move=lengths.cumsum() - lengths,
        held=np.zeros((players, len(lengths)), np.int16),
        giver=np.zeros(draws, np.int8),
        taker=np.zeros(draws, np.int8),
        group=np.zeros(draws, np.int16),
        odd=np.zeros(draws, bool),
        paired=np.zeros(draws, bool),
        sizes=np.zeros((players, draws), np.int16),
    )


def note_out(log: Log, row: int, seat: int, length: int) -> None:
    log.seats_out[row] += 1
    log.place[seat, row] = log.seats_out[row]
    log.out_at[seat, row] = length


def record_columns(game: OldMaid, outcomes: Outcomes, log: Log) -> Columns:
    loser, length, finished, *_ = outcome_columns(game, outcomes).items()
    still_in = log.place == 0
    place = log.place + still_in * np.int8(game.players)  # np.where is many times slower
    out_at = np.ma.masked_array(log.out_at, place == game.players)
    if traits_of(game).cap:  # the game may stop with several seats in
        place = np.ma.masked_array(place, still_in & (log.seats_out < game.players - 1))
    return {
        **dict([loser, length]),
        **by_seat("hand", log.hand),
        **by_seat("holds_odd", log.holds_odd),
        **by_seat("place", place),
        **by_seat("out_at", out_at),
        **by_seat("purgatory", log.purgatory),
        **by_seat("pairs", log.pairs),
        "odd_moves": log.odd_moves,
        **dict([finished] if traits_of(game).cap else []),
        **counter_columns(game, outcomes),
    }


def move_columns(log: Log) -> Columns:
    named = {name: getattr(log, name) for name in ("giver", "taker", "group", "odd", "paired")}
    return named | by_seat("hand", log.sizes)
