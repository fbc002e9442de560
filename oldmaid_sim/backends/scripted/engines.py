"""The two engines that play a `Program`: one in plain Python, and one compiled."""

import copy
import os
import sys
import uuid
from collections import Counter
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, ClassVar, Self

from oldmaid_sim._util import checks
from oldmaid_sim.backends.scripted.chance import refuse_outside_chance
from oldmaid_sim.backends.scripted.fingerprint import fingerprint
from oldmaid_sim.backends.scripted.program import Batch, Program
from oldmaid_sim.backends.scripted.trial import (
    KEEPS_STATE,
    Trial,
    play_trial,
    play_twice,
    trial_batch,
)
from oldmaid_sim.backends.simd import blaming_numba
from oldmaid_sim.core.deck import Deck
from oldmaid_sim.core.family import CannotCompile, Engine
from oldmaid_sim.core.game import traits_of
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import Halt, Outcomes

if TYPE_CHECKING:
    from oldmaid_sim.backends.scripted.compiled.kernel import CompiledBatch

_KERNEL = "oldmaid_sim.backends.scripted.compiled.kernel"
_GAMES_COMPARED = 10
_MANY = 0.2  # If this share of games goes back to Python, those take nearly all of the time.


class _ScriptedEngine(Engine):
    """A family subclasses each of the two engines, and sets `program` and `options`."""

    program: ClassVar[type[Program]]
    seconds_a_step: ClassVar[float]
    # `prepared` sets these on a copy of the engine:
    code = ""
    process = 0
    deck: Deck | None = None
    mean_length: float | None = None
    plain_share = 0.0  # of the games, the share that a kernel hands back to Python

    def seconds(self, game: Any) -> float:
        program = self.program(game)
        length = program.typical_length() if self.mean_length is None else self.mean_length
        steps = (len(self.deck) if self.deck else 52) + program.steps_a_turn * length
        return steps * (self.seconds_a_step + self.plain_share * PlainEngine.seconds_a_step)

    def prepared(self, game: Any, key: RunKey) -> Self:
        engine, program = copy.copy(self), self.program(game)
        if traits_of(game).own_code:
            for script in program.scripts:
                refuse_outside_chance(script)
        engine.deck = program.deck
        if traits_of(game).own_code:
            engine.code, engine.process = fingerprint(program.scripts), os.getpid()
        trial = engine.try_out(program, key)
        engine.mean_length = sum(trial.lengths) / len(trial.lengths)
        if warning := trial.warning(program):
            checks.warn(warning)
        return engine

    def try_out(self, program: Program, key: RunKey) -> Trial:
        return play_twice(program, key)

    def check_unchanged(self, program: Program) -> None:
        """Only plain Python can write to a global, so this follows the games that it plays."""
        if self.code and self.code != fingerprint(program.scripts):
            raise ValueError(f"{program.name_methods()}: {KEEPS_STATE}")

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
        batch = Batch(self.checked_program(game), key, numbers, halt, log)
        batch.play(range(len(numbers)))
        self.check_unchanged(batch.program)
        return batch.outcomes


class CompiledEngine(_ScriptedEngine):
    name, seconds_a_step = "numba", 1.5e-8
    kernel_key: Hashable = None

    def _compiled(self, batch: Batch) -> "CompiledBatch":
        with blaming_numba():
            from oldmaid_sim.backends.scripted.compiled.kernel import CompiledBatch, code_key

        key = self.kernel_key or code_key(batch.program.scripts, uuid.uuid4().hex)
        return CompiledBatch(batch, key)

    def try_out(self, program: Program, key: RunKey) -> Trial:
        compiled = self._compiled(trial_batch(program, key))
        self.kernel_key = compiled.key[0]
        try:
            trial = play_trial(compiled.batch, compiled.play)
        except CannotCompile:
            play_twice(program, key)  # An error in the code matters more.
            raise
        compiled.compare_once(trial_batch(program, key), min(_GAMES_COMPARED, len(trial.seats)))
        if lines := compiled.lines_given_up_at:
            self.check_unchanged(program)
            self.plain_share = len(lines) / len(trial.seats)
        if self.plain_share >= _MANY:
            checks.warn(
                f"{len(lines)} of {len(trial.seats)} trial games went back to plain Python, which "
                f"is right but over 100 times slower, at {Counter(lines).most_common(1)[0][0]}. "
                "Common causes are a whole number of over 63 bits, 2**-n where 2.0**-n would do, "
                "and an error that is caught"
            )
        return trial

    def is_ready(self, game: Any) -> bool:
        if _KERNEL not in sys.modules:
            return False
        program = self.program(game, self.deck)
        return self._compiled(Batch(program, RunKey(0, 0), range(1), Halt())).is_ready()

    def play(self, game: Any, key: RunKey, numbers: range, halt: Halt, log: Any = None) -> Outcomes:
        compiled = self._compiled(Batch(self.checked_program(game), key, numbers, halt, log))
        compiled.play(range(len(numbers)))
        if compiled.lines_given_up_at:
            self.check_unchanged(compiled.batch.program)
        return compiled.batch.outcomes
