"""Checks that a user's strategy answers from its own row of the `Turn` alone."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import Halt
from oldmaid_sim.games.passing import numpy_engine
from oldmaid_sim.games.passing.rules import PassingGame, seat_strategies
from oldmaid_sim.games.passing.strategies import OwnStrategy, Strategy, Turn

_GAMES, _PASSES = 32, 12
_SOME_ROWS = slice(None, None, -2)


class _Recorded(Strategy):
    """Keeps some rows of each turn that a strategy is shown, with its answer and its memory."""

    def __init__(self, code: Strategy) -> None:
        self.code, self.name, self.memory = code, code.name, code.memory
        self.calls: list[tuple[Turn, Array, Array]] = []

    def choose(self, turn: Turn) -> Any:
        shown = Turn(*(getattr(turn, each.name)[_SOME_ROWS].copy() for each in fields(turn)))
        memory, cards = turn.memory, self.code.choose(turn)
        memory[...] = turn.memory  # in case it was replaced, and not written to
        self.calls.append((shown, np.array(cards), memory[_SOME_ROWS].copy()))
        return cards

    def answers_alike(self, turn: Turn, cards: Array, memory_after: Array) -> bool:
        memory, again = turn.memory, self.code.choose(turn)
        memory[...] = turn.memory
        return np.array_equal(again, cards[_SOME_ROWS]) and np.array_equal(memory, memory_after)


def refuse_outside_state(game: PassingGame, key: RunKey, halt: Halt) -> None:
    """Play the start of some games, and then put each turn again, backwards and with fewer rows."""
    seated, records = list(seat_strategies(game)), []
    for seat, each in enumerate(seated):
        if isinstance(each, OwnStrategy) and each.code is not None:
            records.append(_Recorded(each.code))
            seated[seat] = replace(each, code=records[-1])
    if records:
        short = game.replace(strategy=seated, max_passes=min(game.max_passes, _PASSES))
        numpy_engine.play(short, key, range(_GAMES), halt)
    for record in records:
        problem = ValueError(
            f"{type(record.code).__name__}.choose did something else when it was shown the same "
            "turn again, so a seed's games would not repeat. Keep state only in turn.memory, take "
            "chance only from turn.random and turn.pick, and don't let one row affect another"
        )
        try:
            is_steady = all(record.answers_alike(*call) for call in reversed(record.calls))
        except Exception as error:  # such as from an array that it kept for another number of rows
            raise problem from error
        if not is_steady:
            raise problem
