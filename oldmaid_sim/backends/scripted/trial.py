"""A few games that are played before a run, to catch scripts that don't repeat or don't end."""

from typing import Any, NamedTuple

from oldmaid_sim._util.words import counted
from oldmaid_sim.backends.scripted.fingerprint import fingerprint
from oldmaid_sim.backends.scripted.primitives import TableError
from oldmaid_sim.backends.scripted.program import Program
from oldmaid_sim.backends.scripted.script import base_of
from oldmaid_sim.backends.scripted.table import Function, Table, running_call, visible_state
from oldmaid_sim.core.game import traits_of
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import NO_SEAT, Halt, Outcomes

_GAMES = 200
_READY_MADE_GAMES = 12  # fewer will do, since ready-made scripts are known to repeat
_LONGEST_GAME, _TURNS_IN_ALL = 10_000, 40_000  # so that a trial takes a second or two at most
_A_LONG_CAP = 1000
_CALLS_INSPECTED = 100  # after these, a script's own state is inspected only between games
_ADVICE = (
    "so a seed would not repeat. Take chance from table.below() or table.random(), not from "
    "`random`, and keep state with table.remember()"
)
_KEEPS_STATE = f"it changed a list, a dict or the like that outlives the game, {_ADVICE}"

Call = tuple[int, int, int]  # a script, a hook, and a hash of the table after the call


class Trial(NamedTuple):
    key: RunKey
    cap: int
    games: list[tuple[Any, ...]]  # the outcomes of each, starting with its seat and its length

    def mean_length(self) -> float:
        return float(sum(length for _, length, *_ in self.games) / len(self.games))

    def warning(self, program: Program) -> str | None:
        """What to tell the user if the games seem to go on for ever."""
        stuck = sum(seat == NO_SEAT for seat, *_ in self.games)
        if stuck < len(self.games) and (2 * stuck <= len(self.games) or self.cap < _A_LONG_CAP):
            return None
        traits, scripts = traits_of(program.game), " and ".join(map(str, program.scripts))
        return (
            f"with {scripts}, {stuck} of {len(self.games)} trial games had not ended after "
            f"{counted(self.cap, traits.step)}. A game stops at {traits.cap_option}={traits.cap:,} "
            f"and counts as unfinished; if these never end, a lower {traits.cap_option} saves time"
        )

    def first_difference(self, outcomes: Outcomes) -> int | None:
        """The first of the trial's games that has other outcomes here."""
        games = enumerate(_by_game(outcomes))
        return next((index for index, game in games if game != self.games[index]), None)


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
                raise TableError(_KEEPS_STATE)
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


def play_twice(program: Program, key: RunKey) -> Trial:
    """Play the trial's games, and raise ValueError if one differs the second time."""
    trial = Trial(key, min(program.cap, _LONGEST_GAME), [])
    trusted = not traits_of(program.game).own_code
    table = _WatchedTable(program, 0 if trusted else _CALLS_INSPECTED)
    program.set_table(table, trial.cap)

    def play_game(index: int) -> tuple[Outcomes, list[Call]]:
        table.calls, table.changes = [], 0
        outcomes = program.play(table, key, range(index, index + 1), Halt(), bind=table.bind)
        return outcomes, table.calls

    first_time, turns = [], 0
    while len(trial.games) < (_READY_MADE_GAMES if trusted else _GAMES) and turns < _TURNS_IN_ALL:
        outcomes, calls = play_game(len(trial.games))
        trial.games.extend(_by_game(outcomes))
        first_time.append(calls)
        turns += table.length
        if not trusted and table.scripts_have_changed():
            raise ValueError(f"{program.name_methods(len(trial.games) - 1)}: {_KEEPS_STATE}")
    # The second pass runs backwards, so that a script that counts its calls can't stay in step.
    for index in reversed(range(0 if trusted else len(first_time))):
        for before, now in zip(first_time[index], play_game(index)[1], strict=False):
            if before != now:
                raise ValueError(
                    f"{program.name_call(*now[:2], index)}: it did something else when the game "
                    f"was played again, {_ADVICE}"
                )
    return trial


def _by_game(outcomes: Outcomes) -> list[tuple[Any, ...]]:
    return list(zip(*(column.T.tolist() for column in outcomes.values()), strict=True))
