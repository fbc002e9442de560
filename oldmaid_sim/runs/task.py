"""The unit of work that a thread or a cluster's worker does: play some games and count them."""

import time
from typing import NamedTuple

from oldmaid_sim.core.family import Engine
from oldmaid_sim.core.figures import Tally
from oldmaid_sim.core.game import Game
from oldmaid_sim.core.outcomes import Halt, tally
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.runs.engine_choice import with_fallback
from oldmaid_sim.runs.parcel import Parcel


class Done(NamedTuple):
    tally: Tally
    engine: str
    seconds: float
    warning: str | None


def play_and_count(
    game: Game | Parcel, key: RunKey, numbers: range, engine: Engine, auto: bool, halt: Halt
) -> Done:
    began = time.perf_counter()
    opened = game.opened() if isinstance(game, Parcel) else game

    def count(engine: Engine) -> tuple[Tally, str]:
        outcomes = engine.play(opened, key, numbers, halt)
        return tally(opened, outcomes, engine.count_values), engine.name

    with halt.watched():
        (counts, name), warning = with_fallback(count, engine, opened, auto)
    return Done(counts, name, time.perf_counter() - began, warning)
