"""The two engines that play house rules."""

import copy
import os
import sys
import uuid
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any, Self

from oldmaid_sim._util import checks
from oldmaid_sim.backends.simd import blaming_numba
from oldmaid_sim.core.family import Engine
from oldmaid_sim.core.game import rules_key
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import Halt, Outcomes
from oldmaid_sim.games.old_maid.house_rules import plain, trial
from oldmaid_sim.games.old_maid.house_rules.source import cache_key, code_of, fingerprint
from oldmaid_sim.games.old_maid.rules import BASIC_OPTIONS, OldMaid, group_sizes, rules_of

_COMPILED = "oldmaid_sim.games.old_maid.house_rules.compiled"
_TRIALS_KEPT = 256
_trials: OrderedDict[Hashable, trial.Trial] = OrderedDict()


class _HouseEngine(Engine):
    options = BASIC_OPTIONS | {"rules", "max_draws"}
    seconds_a_step: float  # to deal a card, or a third of a draw
    # Set by `prepared`:
    code = ""
    process = 0
    run = ""  # tells this run from every other
    tried: trial.Trial | None = None

    def seconds(self, game: OldMaid) -> float:
        draws = 0.6 * len(group_sizes(game)) * game.players
        if self.tried:
            draws = sum(length for _, length, _ in self.tried.games) / len(self.tried.games)
        return self.seconds_a_step * (len(game.deck) + 3 * draws)

    def prepared(self, game: OldMaid, key: RunKey) -> Self:
        engine = copy.copy(self)
        engine.code, engine.process = fingerprint(rules_of(game)), os.getpid()
        engine.run = uuid.uuid4().hex
        kept_as = cache_key(code_of(rules_of(game)), engine.run), rules_key(game)
        tried = _trials.pop(kept_as, None) or trial.play_twice(game, key)
        _trials[kept_as] = engine.tried = tried
        if len(_trials) > _TRIALS_KEPT:
            _trials.popitem(last=False)
        if advice := tried.advice(game):
            checks.warn(advice)
        return engine

    def check_code(self, game: OldMaid) -> None:
        """A worker process imports a class for itself, and may have done so before a change."""
        if self.process not in (0, os.getpid()) and self.code != fingerprint(rules_of(game)):
            raise ValueError(
                f"a worker process has other code for {game.rules!r} than this one; "
                "start the pool or the cluster afresh"
            )


class PlainRules(_HouseEngine):
    name, seconds_a_step = "reference", 3e-6

    def play(
        self, game: OldMaid, key: RunKey, numbers: range, halt: Halt, log: Any = None
    ) -> Outcomes:
        self.check_code(game)
        return plain.play(game, key, numbers, halt, log)


class CompiledRules(_HouseEngine):
    name, seconds_a_step = "numba", 1.5e-8

    def prepared(self, game: OldMaid, key: RunKey) -> Self:
        with blaming_numba():
            from oldmaid_sim.games.old_maid.house_rules import compiled

        engine = super().prepared(game, key)
        assert engine.tried is not None
        compiled.check_same(game, engine.tried, engine.run)
        return engine

    def is_ready(self, game: OldMaid) -> bool:
        return _COMPILED in sys.modules and sys.modules[_COMPILED].is_ready(game, self.run)

    def play(
        self, game: OldMaid, key: RunKey, numbers: range, halt: Halt, log: Any = None
    ) -> Outcomes:
        self.check_code(game)
        with blaming_numba():
            from oldmaid_sim.games.old_maid.house_rules import compiled

        return compiled.play(game, key, numbers, halt, log, game.max_draws, self.run)
