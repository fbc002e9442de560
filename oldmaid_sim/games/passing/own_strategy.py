"""Asking a user's strategy for its cards, and checking them."""

import numpy as np

from oldmaid_sim import checks
from oldmaid_sim.arrays import Array
from oldmaid_sim.games.passing.strategies import OwnStrategy, SeatStrategy
from oldmaid_sim.games.passing.turn import Turn
from oldmaid_sim.words import counted

_MANY_GAMES = (
    "`choose` plays many games at once: it gets arrays with a row for each game, "
    "and returns an array of card numbers"
)


def memory_size(strategy: SeatStrategy) -> int:
    if isinstance(strategy, OwnStrategy) and strategy.code is not None:
        return int(strategy.code.memory)
    return 0


def ask(strategy: OwnStrategy, seat: int, turn: Turn, held: Array) -> Array:
    """The card that the strategy passes in each game.

    It may write to its turn, so it is judged by `held`: an integer a game, with a bit a card.
    """
    assert strategy.code is not None
    memory, games = turn.memory, len(held)
    who = f"strategy {strategy.name!r} at seat {seat}"
    try:
        cards = np.asarray(strategy.code.choose(turn))
        memory[...] = turn.memory  # in case it was replaced, and not written to
    except Exception as error:
        columns = counted(memory.shape[1], "column")
        size = f"turn.memory has {columns}, as set by its `memory` attribute"
        error.add_note(f"raised by {who}{f'; {size}' * isinstance(error, IndexError)}")
        error.add_note(_MANY_GAMES)
        raise
    if cards.shape != (games,) or cards.dtype.kind not in "iu":
        raise ValueError(
            f"{who} must return one integer card number for each of {games} games, "
            f"not {checks.shown(cards.tolist())} (shape {cards.shape}, type {cards.dtype}). "
            f"{_MANY_GAMES}"
        )
    # Shifting by a number that is negative or too large leaves 0.
    legal = held >> cards.astype(np.uint64) & 1
    if not legal.all():
        row = legal.argmin()
        hand = [card for card in range(64) if int(held[row]) >> card & 1]
        raise ValueError(f"{who} chose card {cards[row]}, but its hand was {hand}")
    return cards.astype(np.uint8)
