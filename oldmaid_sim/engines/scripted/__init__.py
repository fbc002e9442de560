"""Runs a user's plain Python on a checked table of cards, either as it is or compiled.

A script is an instance of a class that a user has written: a house rule or a card game. A game
describes its order of play as a `Program`, and the two engines here play any program. Before a run,
each plays a trial of a few games, to catch scripts that don't repeat or don't end.
"""

import copy
import sys
import uuid
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from oldmaid_sim.core import checks
from oldmaid_sim.core.deck import Deck
from oldmaid_sim.core.engine import CannotCompile, Engine
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import NO_SEAT, Halt, Outcomes
from oldmaid_sim.core.wording import counted
from oldmaid_sim.engines.scripted.chance import refuse_outside_chance
from oldmaid_sim.engines.scripted.fingerprint import CodeAtStart, CodeKey
from oldmaid_sim.engines.scripted.primitives import TableError
from oldmaid_sim.engines.scripted.program import Batch, Program
from oldmaid_sim.engines.scripted.table import Function, Table
from oldmaid_sim.engines.simd import blaming_numba

if TYPE_CHECKING:
    from oldmaid_sim.engines.compiler import CompiledBatch

_TRIAL_GAMES = 50
_LONGEST_GAME, _TURNS_IN_ALL = 10_000, 40_000  # so that a trial takes a second or two at most
_A_LONG_CAP = 1000
_CALLS_INSPECTED = 100  # after these, a script's own state is inspected only between games
_GAMES_COMPARED = 10  # between a new kernel and plain Python
_MANY = 0.2  # If this share of games goes back to Python, those take nearly all of the time.
_ADVICE = (
    "so a seed would not repeat. Take chance from table.below() or table.random(), not from "
    "`random`, and keep state with table.remember()"
)
_KEEPS_STATE = f"it changed a list, a dict or the like that outlives the game, {_ADVICE}"

Call = tuple[int, int, int]  # a script, a hook, and a hash of the table after the call


class Trial(NamedTuple):
    cap: int
    seats: list[int]
    lengths: list[int]

    def warning(self, program: Program) -> str | None:
        """What to tell the user if the games seem to go on for ever."""
        stuck = self.seats.count(NO_SEAT)
        if stuck < len(self.seats) and (2 * stuck <= len(self.seats) or self.cap < _A_LONG_CAP):
            return None
        traits, scripts = program.game._traits, " and ".join(map(str, program.scripts))
        return (
            f"with {scripts}, {stuck} of {len(self.seats)} trial games had not ended after "
            f"{counted(self.cap, traits.step)}. A game stops at {traits.cap_option}={traits.cap:,} "
            f"and counts as unfinished; if these never end, a lower {traits.cap_option} saves time"
        )


class _WatchedTable(Table):
    """Keeps a hash of the state after each call of a script's method."""

    def __init__(self, program: Program, inspections: int) -> None:
        self.program, self.inspections = program, inspections
        self.code = CodeAtStart(program.scripts)
        self.calls: list[Call] = []
        self.changes = 0  # a hash of those that `_visible_state` doesn't show

    def scripts_have_changed(self) -> bool:
        """Whether a script has written to an attribute or a global, which threads would share."""
        return self.code.differs(self.program.scripts)

    def bind(self, index: int, name: str) -> Function:
        call = self.program.bind(index, name)
        answers = self.program.scripts[index]._extends.hooks[name].answers

        def watched(*arguments: Any) -> Any:
            answer = call(*arguments)
            self.inspections -= 1
            if self.inspections >= 0 and self.scripts_have_changed():
                raise TableError(_KEEPS_STATE)
            state = repr(answer) if answers else "", self.changes, self._visible_state()
            self.calls.append((index, self._hook, hash(state)))
            return answer

        return watched

    def note(self, *change: object) -> None:
        self.changes = hash((self.changes, *change))

    def remember(self, i: int, value: int) -> None:
        super().remember(i, value)
        self.note(int(i), int(value))

    def _add(self, at: int, n: int) -> None:
        super()._add(at, n)
        self.note("add", at, n)

    def move(self, card: int, source: int, target: int) -> None:
        super().move(card, source, target)
        self.note("move", int(card), int(target))

    def move_under(self, card: int, source: int, pile: int) -> None:
        super().move_under(card, source, pile)
        self.note("move under", int(card), int(pile))


def trial_batch(program: Program, key: RunKey) -> Batch:
    return Batch(program, key, range(_TRIAL_GAMES), Halt(), cap=min(program.cap, _LONGEST_GAME))


def play_trial(batch: Batch, play: Callable[[range], None]) -> Trial:
    games, lengths = 0, batch.outcomes["length"]
    while games < _TRIAL_GAMES and lengths.sum() < _TURNS_IN_ALL:
        play(range(games, games := games + 1))
    return Trial(batch.cap, batch.outcomes["seat"][:games].tolist(), lengths[:games].tolist())


def play_twice(program: Program, key: RunKey) -> Trial:
    """Play a trial in plain Python, and raise ValueError if a game differs the second time."""
    batch = trial_batch(program, key)
    if not program.game._traits.own_code:
        return play_trial(batch, batch.play)
    table, calls = _WatchedTable(program, _CALLS_INSPECTED), list[list[Call]]()
    batch.use_table(table, table.bind)

    def play(rows: range) -> None:
        table.calls, table.changes = [], 0
        batch.play(rows)
        calls.append(table.calls)
        if table.scripts_have_changed():
            raise ValueError(f"{program.name_methods()}, in game {rows.start}: {_KEEPS_STATE}")

    trial = play_trial(batch, play)
    # The second pass runs backwards, so that a script that counts its calls can't stay in step.
    for index in reversed(range(len(calls))):
        play(range(index, index + 1))
        for before, now in zip(calls[index], calls.pop(), strict=False):
            if before != now:
                raise ValueError(
                    f"{program.name_call(*now[:2], index)}: it did something else when the game "
                    f"was played again, {_ADVICE}"
                )
    return trial


class _ScriptedEngine(Engine):
    """Each kind of game subclasses the two engines, and sets `program` and `options`."""

    program: ClassVar[type[Program]]
    seconds_a_step: ClassVar[float]
    # `prepared` sets these on a copy of the engine:
    code: CodeAtStart | None = None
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
        if game._traits.own_code:
            for script in program.scripts:
                refuse_outside_chance(script)
        engine.deck = program.deck  # `make_deck` may fill a global that play reads.
        engine.code = CodeAtStart(program.scripts) if game._traits.own_code else None
        trial = engine.try_out(program, key)
        engine.mean_length = sum(trial.lengths) / len(trial.lengths)
        if warning := trial.warning(program):
            checks.warn(warning)
        return engine

    def try_out(self, program: Program, key: RunKey) -> Trial:
        return play_twice(program, key)

    def check_unchanged(self, program: Program) -> None:
        """Only plain Python can write to a global, so this follows the games that it plays."""
        if self.code and self.code.differs(program.scripts):
            raise ValueError(f"{program.name_methods()}: {_KEEPS_STATE}")

    def checked_program(self, game: Any) -> Program:
        program = self.program(game, self.deck)
        if self.code:
            self.code.refuse_stale_worker(program.scripts)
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
    kernel_key: CodeKey | None = None

    def _compiled(self, batch: Batch) -> "CompiledBatch":
        with blaming_numba():
            from oldmaid_sim.engines.compiler import CompiledBatch, code_key

        key = self.kernel_key or code_key(batch.program.scripts, uuid.uuid4().hex)
        return CompiledBatch(batch, key)

    def try_out(self, program: Program, key: RunKey) -> Trial:
        compiled = self._compiled(trial_batch(program, key))
        self.kernel_key = compiled.code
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
        if "oldmaid_sim.engines.compiler" not in sys.modules:
            return False
        program = self.program(game, self.deck)
        return self._compiled(Batch(program, RunKey(0, 0), range(1), Halt())).is_ready()

    def play(self, game: Any, key: RunKey, numbers: range, halt: Halt, log: Any = None) -> Outcomes:
        compiled = self._compiled(Batch(self.checked_program(game), key, numbers, halt, log))
        compiled.play(range(len(numbers)))
        if compiled.lines_given_up_at:
            self.check_unchanged(compiled.batch.program)
        return compiled.batch.outcomes
