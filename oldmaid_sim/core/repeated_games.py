"""Telling records that hold the same games twice from a resample, or from runs of other seeds.

A seed always gives games 0, 1, 2 and so on, so two runs with one seed overlap, and joining them
would narrow every interval without adding a game. A bootstrap repeats games too, but on purpose.
The two can look alike, so this check only warns.
"""

import numpy as np
import pandas as pd

from oldmaid_sim import checks
from oldmaid_sim.arrays import Array

# Chance does not repeat 32 rows of which 16 differ, nor put 16 numbers in order.
_WINDOW, _BEYOND_CHANCE = 32, 16
_OUR_COLUMNS = r"^(loser|winner|length|[a-z_]+_\d+)$"  # and not a label that tells the runs apart


def warn_of_repeated_games(records: pd.DataFrame) -> None:
    numbers = _game_numbers(records)
    # pandas keeps the attrs of joined tables only if they are equal, in seed and in rules.
    if "seed" in records.attrs and numbers is not None:
        repeated = not numbers.is_unique and _are_joined_runs(numbers.to_numpy())
    else:
        repeated = _rows_repeat(records.filter(regex=_OUR_COLUMNS))
    if repeated:
        seed = f"the seed {records.attrs['seed']}" if "seed" in records.attrs else "one seed"
        checks.warn(
            f"records seems to hold the same games twice, as when runs with {seed} are joined, "
            "which makes intervals too narrow; unless you resampled the rows on purpose, give "
            "each run its own rng, or play all the games in one call"
        )


def _game_numbers(records: pd.DataFrame) -> "pd.Index[int] | None":
    if "game" in records.index.names:
        numbers = records.index.get_level_values("game")
    elif "game" in records:
        numbers = pd.Index(records["game"])
    else:
        return None
    return numbers if numbers.dtype.kind in "iu" else None


def _are_joined_runs(numbers: Array) -> bool:
    """Whether game numbers, some of them repeated, are too orderly for a resample."""
    steps = np.diff(numbers)
    mean_stretch = len(numbers) / (1 + np.count_nonzero(steps <= 0))
    as_joined = numbers[0] == 0 and mean_stretch >= 3 and np.all((steps == 1) | (numbers[1:] == 0))
    filtered = 2 * mean_stretch >= _BEYOND_CHANCE and np.all(steps != 0)
    distinct, counts = np.unique(numbers, return_counts=True)
    from_zero = len(distinct) >= _BEYOND_CHANCE and distinct[-1] == len(distinct) - 1
    reordered = from_zero and np.all(np.diff(counts) <= 0)
    return bool(as_joined or filtered or reordered)


def _rows_repeat(table: pd.DataFrame) -> bool:
    """Whether a varied stretch of rows comes twice."""
    if len(table) < 2 * _WINDOW or table.empty:
        return False
    rows = pd.util.hash_pandas_object(table, index=False).to_numpy()
    windows, width = rows, 1
    while width < _WINDOW:
        windows = pd.util.hash_array(windows[:-width]) + windows[width:]
        width *= 2
    repeats = np.flatnonzero(pd.Index(windows).duplicated())
    some = repeats[:: 1 + len(repeats) // 1000]
    return any(len(set(rows[start : start + _WINDOW])) >= _BEYOND_CHANCE for start in some)
