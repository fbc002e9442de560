"""A few games before a run, which catch most rules that don't repeat or don't end."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import NO_SEAT, Halt, Outcomes
from oldmaid_sim.games.old_maid.house_rules import plain
from oldmaid_sim.games.old_maid.house_rules.option import is_ready_made
from oldmaid_sim.games.old_maid.house_rules.play import Function
from oldmaid_sim.games.old_maid.house_rules.primitives import RuleError
from oldmaid_sim.games.old_maid.house_rules.rule import HouseRule
from oldmaid_sim.games.old_maid.house_rules.source import fingerprint
from oldmaid_sim.games.old_maid.house_rules.table import WORDS, Table
from oldmaid_sim.games.old_maid.rules import OldMaid, rules_of

_GAMES = 200
_READY_MADE_GAMES = 12  # those are known to repeat
_LONGEST_GAME, _DRAWS_IN_ALL = 10_000, 40_000  # so that a trial takes a second at most
_A_LONG_CAP = 1000
_CALLS_INSPECTED = 100  # after these, a rule's own state is looked at only between games
_ADVICE = (
    "so a seed would not repeat. Take chance from table.below() or table.random(), not from "
    "`random`, and keep state with table.remember()"
)
_KEEPS_STATE = f"it changed a list, a dict or the like that outlives the game, {_ADVICE}"

Call = tuple[int, int, object]  # a rule, a method, and what its call left


class Trial(NamedTuple):
    key: RunKey
    max_draws: int
    games: list[tuple[int, ...]]  # each one's outcomes

    def advice(self, game: OldMaid) -> str | None:
        """A warning, if the games seem to go on for ever."""
        stuck = sum(seat == NO_SEAT for seat, *_ in self.games)
        if stuck < len(self.games) and (
            2 * stuck <= len(self.games) or self.max_draws < _A_LONG_CAP
        ):
            return None
        return (
            f"with {_names(game)}, {stuck} of {len(self.games)} trial games had not ended after "
            f"{self.max_draws:,} draws. A game stops at max_draws={game.max_draws:,} and counts as "
            "unfinished; if these never end, a lower max_draws saves time"
        )


class _WatchedTable(Table):
    def __init__(self, rules: Sequence[HouseRule], inspections: int) -> None:
        self.calls: list[Call] = []
        self.remembered = 0
        self.house_rules, self.code, self.inspections = rules, fingerprint(rules), inspections

    def has_changed(self) -> bool:
        """Whether the rules have written to an attribute or a global. Threads would share it."""
        return fingerprint(self.house_rules) != self.code

    def remember(self, i: int, value: int) -> None:
        super().remember(i, value)
        self.remembered = hash((self.remembered, i, value))


def play_twice(game: OldMaid, key: RunKey) -> Trial:
    """Raises ValueError if a game differs the second time."""
    trial = Trial(key, min(game.max_draws, _LONGEST_GAME), [])
    trusted = all(map(is_ready_made, rules_of(game)))
    table = _WatchedTable(rules_of(game), 0 if trusted else _CALLS_INSPECTED)
    plain.set_table(table, game, trial.max_draws)

    def play_game(index: int) -> tuple[Outcomes, list[Call]]:
        table.calls, table.remembered = [], 0
        return plain.play_at(
            table, _watching, game, key, range(index, index + 1), Halt()
        ), table.calls

    first_time, draws = [], 0
    while len(trial.games) < (_READY_MADE_GAMES if trusted else _GAMES) and draws < _DRAWS_IN_ALL:
        outcomes, calls = play_game(len(trial.games))
        trial.games.extend(_by_game(outcomes))
        first_time.append(calls)
        draws += table.length
        if not trusted and table.has_changed():
            culprit = f"{_names(game, with_methods=True)}, in game {len(trial.games) - 1}"
            raise ValueError(f"{culprit}: {_KEEPS_STATE}")
    # Backwards, so that a rule that counts its calls or its games can't stay in step.
    for index in reversed(range(0 if trusted else len(first_time))):
        for before, now in zip(first_time[index], play_game(index)[1], strict=False):
            if before != now:
                raise ValueError(
                    f"{plain.blame(game, *now[:2], index)}: it did something else when the game "
                    f"was played again, {_ADVICE}"
                )
    return trial


def first_difference(trial: Trial, outcomes: Outcomes) -> int | None:
    """The first of the trial's games that has ended in another way."""
    games = enumerate(_by_game(outcomes))
    return next((index for index, game in games if game != trial.games[index]), None)


def difference_in(game: OldMaid, index: int) -> str:
    return (
        f"{_names(game, with_methods=True)}, in game {index}: the compiled rule played differently "
        "from plain Python (common causes are that compiled whole numbers overflow past 2**63, "
        "and that 2**-n is 0 where 2.0**-n is right)"
    )


def _watching(index: int, name: str, method: Function) -> Function:
    call = plain.bind(index, name, method)

    def watched(rules: Any, table: _WatchedTable, *arguments: Any) -> Any:
        answer = call(rules, table, *arguments)
        table.inspections -= 1
        if table.inspections >= 0 and table.has_changed():
            raise RuleError(_KEEPS_STATE)
        masks = table._masks[: table._players * WORDS]
        said = repr(answer) if name not in ("deal", "discard", "after_deal", "after_draw") else ""
        state = said, table.turn, table._counter, table.remembered, *masks
        table.calls.append((index, table._method, hash(state)))
        return answer

    return watched


def _by_game(outcomes: Outcomes) -> list[tuple[int, ...]]:
    return list(zip(*(column.tolist() for column in outcomes.values()), strict=True))


def _names(game: OldMaid, *, with_methods: bool = False) -> str:
    if with_methods:
        return " or ".join(f"{r._name}.{method}" for r in rules_of(game) for method in r._methods)
    return " and ".join(map(str, rules_of(game)))
