"""The reference engine for house rules: any Python, as it is written."""

from operator import itemgetter
from typing import Any, TypeVar

from oldmaid_sim.backends.numpy import open_streams
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import Halt, Outcomes, blank_outcomes
from oldmaid_sim.games.old_maid.house_rules.opening import settings, unseen_groups
from oldmaid_sim.games.old_maid.house_rules.play import Bind, Function, caller, make_play
from oldmaid_sim.games.old_maid.house_rules.primitives import RuleError
from oldmaid_sim.games.old_maid.house_rules.rule import METHODS
from oldmaid_sim.games.old_maid.house_rules.table import LISTS, NUMBERS, Table
from oldmaid_sim.games.old_maid.log import Log, blank_log
from oldmaid_sim.games.old_maid.rules import OldMaid, rules_of

_Table = TypeVar("_Table", bound=Table)


def set_table(table: _Table, game: OldMaid, max_draws: int) -> _Table:
    blank: dict[str, Any] = dict.fromkeys(NUMBERS, 0) | {
        name: [0] * size for name, size in LISTS.items()
    }
    for name, value in (blank | settings(game, max_draws)).items():
        setattr(table, name, value)
    return table


def bind(index: int, name: str, method: Function) -> Function:
    return caller(index, name, method, itemgetter(index))


def play(
    game: OldMaid, key: RunKey, numbers: range, halt: Halt, log: Log | None = None
) -> Outcomes:
    return play_at(set_table(Table(), game, game.max_draws), bind, game, key, numbers, halt, log)


def play_at(
    table: Table,
    bind: Bind,
    game: OldMaid,
    key: RunKey,
    numbers: range,
    halt: Halt,
    log: Log | None = None,
) -> Outcomes:
    rules, outcomes = rules_of(game), blank_outcomes(game, len(numbers))
    start, step = open_streams(key, numbers)
    games = start.tolist(), step.tolist(), unseen_groups(game, start, step, halt)
    log = blank_log(0, 0) if log is None else log
    try:
        make_play(rules, bind)(table, rules, *games, halt.flag, *outcomes.values(), log)
    except Exception as error:
        culprit = blame(game, table._rule, table._method, numbers[table._row])
        raise ValueError(f"{culprit}: {_in_words(error, table)}") from error
    halt.check()
    return outcomes


def _in_words(error: Exception, table: Table) -> str:
    if isinstance(error, RuleError):
        return str(error)
    if isinstance(error, AttributeError) and error.obj is table:
        calls = sorted(name for name in vars(Table) if not name.startswith("_"))
        return f"the table has no {error.name!r}; it has {', '.join(calls)}"
    # The user knows only `Table`, and not the subclasses that watch or tell a game.
    return f"{type(error).__name__}: {error}".replace(type(table).__name__, "Table")


def blame(game: OldMaid, rule: int, method: int, index: int) -> str:
    return f"{rules_of(game)[rule]._name}.{METHODS[method]}, in game {index}"
