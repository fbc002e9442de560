"""The names and units of the columns in the library's tables."""

import base64
import numbers
import re
from collections.abc import Collection, Hashable, Mapping
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.game import Game

# The columns and measures of the tables in which counters appear, and those of the library's other
# tables. A saved counter's name must stay valid, so never add to these.
_SWEEP_COLUMNS = frozenset(
    """
    seat outcome estimate low high fair complete game games seed exact method unfinished variant
    measure baseline value p_value p_holm gap mean_length length_std median_length p90_length
    p99_length max_length worst_seat best_seat log10_p verdict
    """.split()  # noqa: SIM905
)
_TAKEN_NAMES = _SWEEP_COLUMNS | frozenset(
    """
    count loss win loss_vs_fair win_vs_fair mean_length_ratio loser winner length finished tied
    chips raps first_out hand holds_odd place out_at purgatory pairs odd_moves players deck match
    deal_from first order if_out discard bluff read deal_by odd_cards hands discarded rules
    max_draws max_passes max_turns strategy tie probability cumulative soft hard start tolerance
    ends_within
    """.split()  # noqa: SIM905
)
_TAKEN_ENDINGS = ("_low", "_high", "_gap")  # a sweep adds these to a counter's name


def is_sweep_column(name: str, game: Game) -> bool:
    """Whether a sweep's tables have a column of this name for the results of a game."""
    counters = game._counter_names
    stems = (*counters, *(f"{counter}_gap" for counter in counters), "length", "gap")
    intervals = [stem + end for stem in stems for end in _TAKEN_ENDINGS]
    means = [stem + end for stem in game._table_counter_names for end in ("", "_low", "_high")]
    return name in _SWEEP_COLUMNS or name in (*counters, *intervals, *means)


def free_name(name: str, *games: Game, options: Collection[str] = ()) -> str:
    """The name for a column or a measure of the library's that is not among the reserved ones.

    It gives way to the games' counters and to the `options` that have columns in the same table,
    and becomes, say, "drawn (outcome)". No counter or option can have brackets in its name.
    """
    counters = [each for game in games for each in game._counter_names + game._table_counter_names]
    taken = {_spelled(each) for each in (*counters, *options)}
    clashes = any(name + end in taken for end in ("", "_low", "_high"))
    return f"{name} (outcome)" if clashes else name


def _spelled(name: str) -> str:
    return name.lower().replace(" ", "_")  # Printed tables show an underscore as a space.


def check_counter_name(name: object, *, loaded: bool = False) -> str:
    """A name `loaded` from a file was allowed when it was saved, and so it is never reserved."""
    if not isinstance(name, str):
        raise TypeError(f"a counter's name must be text, not {checks.shown(name)}")
    if not re.fullmatch(r"\w+([ -]\w+)*", name):  # A report makes a file name of it.
        raise ValueError(
            "a counter's name must be made of letters, digits, underscores, hyphens and spaces, "
            f"not {checks.shown(name)}"
        )
    spelled = _spelled(name)
    if not loaded and (spelled in _TAKEN_NAMES or spelled.endswith(_TAKEN_ENDINGS)):
        raise ValueError(
            f"a counter cannot be named {name!r}, which would clash with a column or a measure of "
            f"the library's tables; choose another name, such as {name + '_total'!r}"
        )
    return name


# The units of a table's columns, carried in its `attrs`.
#
# pandas keeps `attrs` through arithmetic and assignment, which change what a column holds. So a
# unit is recorded with the values that it is true of, and applies to no others.


BOUNDS = ("estimate", "low", "high")

Table = TypeVar("Table", pd.DataFrame, "pd.Series[Any]")


def with_units(table: Table, units: Mapping[Any, str], measure: str | None = None) -> Table:
    """Record the units of some columns, or of a Series' entries. Absent ones are passed over.

    With a `measure`, the units are those of that measure's rows in a comparison.
    """
    # pandas 2 remembers a column once it is read, with the `attrs` of that moment, so read a copy.
    rows = table.copy(deep=False) if measure is None else table[table["measure"].eq(measure)]
    # The values are packed as text, since pandas copies `attrs` often and may save them as JSON.
    records: list[list[str | None]] = [
        [str(name), measure, unit, base64.b64encode(_numbers(rows[name]).tobytes()).decode()]
        for name, unit in units.items()
        if name in table
    ]
    table.attrs["units"] = [*table.attrs.get("units", ()), *records]
    return table


def unit_of(table: pd.DataFrame, name: Hashable, measure: Any = None) -> str:
    """A column's recorded unit, or "number" if it has none or no longer holds those values."""
    values = _numbers(table[name])
    units = {
        unit
        for column, its_measure, unit, packed in table.attrs.get("units", ())
        if column == str(name) and (measure is None or its_measure in (None, measure))
        if np.isin(values, np.frombuffer(base64.b64decode(packed), "<f8")).all()
    }
    return units.pop() if len(units) == 1 else "number"


def _numbers(values: Any) -> Array:
    found: Array = np.atleast_1d(values)
    if found.dtype.kind != "f":
        found = np.array([value for value in found.flat if isinstance(value, numbers.Real)], float)
    return np.asarray(found[~np.isnan(found)], "<f8")
