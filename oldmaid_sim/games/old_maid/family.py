"""The engines that play Old Maid, and what else other code asks of it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oldmaid_sim.arrays import Array
from oldmaid_sim.core.compiled import NumbaEngine
from oldmaid_sim.core.deck import Deck
from oldmaid_sim.core.family import Columns, Engine, Family, Play
from oldmaid_sim.core.story import Story
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.games.old_maid import reference
from oldmaid_sim.games.old_maid.arrangements import plan_for
from oldmaid_sim.games.old_maid.description import sentences
from oldmaid_sim.games.old_maid.evening import evening_round
from oldmaid_sim.games.old_maid.flags import FLAGS, settle
from oldmaid_sim.games.old_maid.house import telling
from oldmaid_sim.games.old_maid.house.engines import CompiledRules, PlainRules
from oldmaid_sim.games.old_maid.log import blank_log, move_columns, record_columns
from oldmaid_sim.games.old_maid.phrases import OldMaidPhrases
from oldmaid_sim.games.old_maid.rules import (
    BUILT_IN_OPTIONS,
    CHOICES,
    OldMaid,
    group_sizes,
    position_of,
)
from oldmaid_sim.games.old_maid.vectorised import play as vectorised

RAPS_DECK = Deck.standard(remove="QC", odd="QS")


def _seconds_on_numpy(game: OldMaid) -> float:
    groups = len(group_sizes(game))
    opening: float = 3 * len(game.deck)
    if game.hands is not None:
        plan = plan_for(position_of(game))
        opening = 30 * plan.attempts * plan.cards.sum()
    return 1e-9 * (opening + 8 * groups * game.players * (1 + groups // 16))


class Compiled(NumbaEngine):
    options = BUILT_IN_OPTIONS
    module = "oldmaid_sim.games.old_maid.compiled.engine"

    def gap(self, game: OldMaid) -> str | None:
        if (groups := len(group_sizes(game))) > 64:
            return f"a deck of {groups} groups (its limit is 64)"
        return super().gap(game)

    def seconds(self, game: OldMaid) -> float:
        return _seconds_on_numpy(game) / 15


class Vectorised(Engine):
    name, options = "numpy", BUILT_IN_OPTIONS
    play = staticmethod(vectorised.play)
    seconds = staticmethod(_seconds_on_numpy)


class Reference(Engine):
    name, options = "reference", BUILT_IN_OPTIONS
    play = staticmethod(reference.play)

    def seconds(self, game: OldMaid) -> float:
        return 500 * _seconds_on_numpy(game)


class OldMaidFamily(Family, games=[OldMaid]):
    engines = (Compiled(), Vectorised(), Reference())
    flags, settle_flags = FLAGS, staticmethod(settle)
    phrases = OldMaidPhrases()
    sentences, evening_round = staticmethod(sentences), staticmethod(evening_round)

    def engines_of(self, game: OldMaid) -> Sequence[Engine]:
        return (CompiledRules(), Vectorised(), PlainRules()) if game.rules else self.engines

    def solver(self, game: OldMaid) -> Any:
        from oldmaid_sim.games.old_maid.markov.solver import (
            Solver,  # scipy.sparse is slow to import
        )

        return Solver()

    def story(self, game: OldMaid, key: RunKey, index: int) -> Story:
        return (telling.story if game.rules else reference.story)(game, key, index)

    def records(self, game: OldMaid, games: int, play: Play) -> Columns:
        log = blank_log(game.players, games)
        return record_columns(game, play(log), log)

    def record_bytes(self, game: OldMaid) -> int:
        return 40 + 32 * game.players

    def moves(self, game: OldMaid, lengths: Array, play: Play) -> Columns:
        log = blank_log(game.players, len(lengths), lengths)
        play(log)
        return move_columns(log)

    def mean_raps(self, game: OldMaid) -> float:
        raps = game.deck.raps()
        return float(np.dot(raps.index, raps["probability"]))

    def pays_raps(self, game: OldMaid) -> bool:
        return game.deck == RAPS_DECK and game._outcome == "loss"

    def fairness_options(self, game: OldMaid) -> dict[str, Sequence[Any]]:
        return {
            "first": range(game.players),
            "order": CHOICES["order"],
            "if_out": CHOICES["if_out"],
        }
