"""The numpy engine: many games in lock step. The last axis of every array runs over games."""

from oldmaid_sim.engines.outcomes import Halt, Outcomes
from oldmaid_sim.engines.stream import RunKey
from oldmaid_sim.engines.vectorised.old_maid import OldMaidRules
from oldmaid_sim.engines.vectorised.passing import PassingRules
from oldmaid_sim.engines.vectorised.pool import play_in_pool
from oldmaid_sim.engines.vectorised.recorder import Recorder
from oldmaid_sim.rules.game import Game
from oldmaid_sim.rules.old_maid import OldMaid
from oldmaid_sim.rules.passing import PassingGame


def play(
    game: Game, key: RunKey, numbers: range, halt: Halt, recorder: Recorder | None = None
) -> Outcomes:
    outcomes = Outcomes.blank(game, len(numbers))
    if isinstance(game, OldMaid):
        play_in_pool(OldMaidRules(game, outcomes, halt, recorder), key, numbers, halt)
    else:
        assert isinstance(game, PassingGame)
        play_in_pool(PassingRules(game, outcomes), key, numbers, halt)
    return outcomes
