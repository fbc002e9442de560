"""A few games that are played before a run, to catch scripts that don't repeat or don't end."""

from collections.abc import Callable
from typing import Any, NamedTuple

from oldmaid_sim._util.words import counted
from oldmaid_sim.backends.scripted.fingerprint import fingerprint
from oldmaid_sim.backends.scripted.primitives import TableError
from oldmaid_sim.backends.scripted.program import Batch, Program
from oldmaid_sim.backends.scripted.script import base_of
from oldmaid_sim.backends.scripted.table import Function, Table, running_call, visible_state
from oldmaid_sim.core.game import traits_of
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import NO_SEAT, Halt

_GAMES = 50
_LONGEST_GAME, _TURNS_IN_ALL = 10_000, 40_000  # so that a trial takes a second or two at most
_A_LONG_CAP = 1000
_CALLS_INSPECTED = 100  # after these, a script's own state is inspected only between games
_ADVICE = (
    "so a seed would not repeat. Take chance from table.below() or table.random(), not from "
    "`random`, and keep state with table.remember()"
)
KEEPS_STATE = f"it changed a list, a dict or the like that outlives the game, {_ADVICE}"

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
        traits, scripts = traits_of(program.game), " and ".join(map(str, program.scripts))
        return (
            f"with {scripts}, {stuck} of {len(self.seats)} trial games had not ended after "
            f"{counted(self.cap, traits.step)}. A game stops at {traits.cap_option}={traits.cap:,} "
            f"and counts as unfinished; if these never end, a lower {traits.cap_option} saves time"
        )


class _WatchedTable(Table):
    """Keeps a hash of the state after each call of a script's method."""

    def __init__(self, program: Program, inspections: int) -> None:
        self.program, self.inspections = program, inspections
        self.code = fingerprint(program.scripts)
        self.calls: list[Call] = []
        self.changes = 0  # a hash of those that `visible_state` doesn't show

    def scripts_have_changed(self) -> bool:
        """Whether a script has written to an attribute or a global, which threads would share."""
        return fingerprint(self.program.scripts) != self.code

    def bind(self, index: int, name: str) -> Function:
        call = self.program.bind(index, name)
        answers = base_of(self.program.scripts[index]).hooks[name].answers

        def watched(*arguments: Any) -> Any:
            answer = call(*arguments)
            self.inspections -= 1
            if self.inspections >= 0 and self.scripts_have_changed():
                raise TableError(KEEPS_STATE)
            state = repr(answer) if answers else "", self.changes, visible_state(self)
            self.calls.append((index, running_call(self)[2], hash(state)))
            return answer

        return watched

    def note(self, *change: object) -> None:
        self.changes = hash((self.changes, *change))

    def remember(self, i: int, value: int) -> None:
        super().remember(i, value)
        self.note(int(i), int(value))

    def add_to(self, name: str, seat: int, n: int = 1) -> None:
        super().add_to(name, seat, n)
        self.note(name, int(seat), int(n))

    def move(self, card: int, source: int, target: int) -> None:
        super().move(card, source, target)
        self.note("move", int(card), int(target))

    def move_under(self, card: int, source: int, pile: int) -> None:
        super().move_under(card, source, pile)
        self.note("move under", int(card), int(pile))


def trial_batch(program: Program, key: RunKey) -> Batch:
    return Batch(program, key, range(_GAMES), Halt(), cap=min(program.cap, _LONGEST_GAME))


def play_trial(batch: Batch, play: Callable[[range], None]) -> Trial:
    games, lengths = 0, batch.outcomes["length"]
    while games < _GAMES and lengths.sum() < _TURNS_IN_ALL:
        play(range(games, games := games + 1))
    return Trial(batch.cap, batch.outcomes["seat"][:games].tolist(), lengths[:games].tolist())


def play_twice(program: Program, key: RunKey) -> Trial:
    """Play a trial in plain Python, and raise ValueError if a game differs the second time."""
    batch = trial_batch(program, key)
    if not traits_of(program.game).own_code:
        return play_trial(batch, batch.play)
    table, calls = _WatchedTable(program, _CALLS_INSPECTED), list[list[Call]]()
    batch.use_table(table, table.bind)

    def play(rows: range) -> None:
        table.calls, table.changes = [], 0
        batch.play(rows)
        calls.append(table.calls)
        if table.scripts_have_changed():
            raise ValueError(f"{program.name_methods()}, in game {rows.start}: {KEEPS_STATE}")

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
