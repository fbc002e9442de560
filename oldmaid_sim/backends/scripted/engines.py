"""The two engines that play a `Program`: one in plain Python, and one compiled."""

import copy
import os
import sys
import uuid
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any, ClassVar, Self

from oldmaid_sim._util import checks
from oldmaid_sim.backends.scripted.fingerprint import cache_key, code_of, fingerprint
from oldmaid_sim.backends.scripted.program import Program
from oldmaid_sim.backends.scripted.table import Table
from oldmaid_sim.backends.scripted.trial import Trial, play_twice
from oldmaid_sim.backends.simd import blaming_numba
from oldmaid_sim.core.deck import Deck
from oldmaid_sim.core.family import Engine
from oldmaid_sim.core.game import rules_key
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import Halt, Outcomes

_COMPILER = "oldmaid_sim.backends.scripted.compiler"
_TRIALS_KEPT = 256
_trials: OrderedDict[Hashable, Trial] = OrderedDict()


class _ScriptedEngine(Engine):
    """A family subclasses each of the two engines, and sets `program` and `options`."""

    program: ClassVar[type[Program]]
    seconds_a_step: ClassVar[float]
    # `prepared` sets these on a copy of the engine:
    code = ""
    process = 0
    run = ""  # tells this run from every other
    deck: Deck | None = None
    trial: Trial | None = None

    def seconds(self, game: Any) -> float:
        program = self.program(game)
        length = self.trial.mean_length() if self.trial else program.typical_length()
        cards = len(self.deck) if self.deck else 52
        return self.seconds_a_step * (cards + program.steps_a_turn * length)

    def prepared(self, game: Any, key: RunKey) -> Self:
        engine, program = copy.copy(self), self.program(game)
        engine.deck, engine.code = program.deck, fingerprint(program.scripts)
        engine.process, engine.run = os.getpid(), uuid.uuid4().hex
        trial_key = cache_key(code_of(program.scripts), engine.run), rules_key(game), program.deck
        trial = _trials.pop(trial_key, None) or play_twice(program, key)
        _trials[trial_key] = engine.trial = trial
        if len(_trials) > _TRIALS_KEPT:
            _trials.popitem(last=False)
        if warning := trial.warning(program):
            checks.warn(warning)
        return engine

    def checked_program(self, game: Any) -> Program:
        """Refuse to play in a worker process that imported a class before it was changed."""
        program = self.program(game, self.deck)
        if self.process not in (0, os.getpid()) and self.code != fingerprint(program.scripts):
            raise ValueError(
                f"a worker process has other code for {' and '.join(map(repr, program.scripts))} "
                "than this one; start the pool or the cluster afresh"
            )
        return program


class PlainEngine(_ScriptedEngine):
    name, seconds_a_step = "reference", 3e-6

    def play(self, game: Any, key: RunKey, numbers: range, halt: Halt, log: Any = None) -> Outcomes:
        program, table = self.checked_program(game), Table()
        program.set_table(table)
        return program.play(table, key, numbers, halt, log)


class CompiledEngine(_ScriptedEngine):
    name, seconds_a_step = "numba", 1.5e-8

    def prepared(self, game: Any, key: RunKey) -> Self:
        with blaming_numba():
            from oldmaid_sim.backends.scripted import compiler

        engine = super().prepared(game, key)
        assert engine.trial is not None
        compiler.check_trial(self.program(game, engine.deck), engine.trial, engine.run)
        return engine

    def is_ready(self, game: Any) -> bool:
        is_compiled = getattr(sys.modules.get(_COMPILER), "is_compiled", None)
        return is_compiled is not None and is_compiled(self.program(game), self.run)

    def play(self, game: Any, key: RunKey, numbers: range, halt: Halt, log: Any = None) -> Outcomes:
        program = self.checked_program(game)
        with blaming_numba():
            from oldmaid_sim.backends.scripted import compiler

        return compiler.play(program, key, numbers, halt, log, program.cap, self.run)
