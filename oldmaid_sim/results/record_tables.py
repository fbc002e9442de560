"""Tables with intervals, made from the rows of `records`, and the checks on those rows."""

import re
from typing import Any

import numpy as np
import pandas as pd

from oldmaid_sim._util import checks
from oldmaid_sim._util.arrays import Array
from oldmaid_sim._util.limits import MAX_PLAYERS
from oldmaid_sim.results.tables import in_unit
from oldmaid_sim.stats.intervals import mean_interval, wilson

_WINDOW = 32  # Repeated games are looked for in stretches of this many rows.
# It is no coincidence if this many different rows repeat, or this many game numbers are in order.
_BEYOND_CHANCE = 16
# These are the columns of `records`, as opposed to a label that the user added to each run.
_OUR_COLUMNS = r"^(loser|winner|length|[a-z_]+_\d+)$"


def loss_given_odd(records: pd.DataFrame, confidence: float = 0.95) -> pd.DataFrame:
    """Each seat's chance of losing, by whether it starts with a card of the odd group.

    Parameters
    ----------
    records : DataFrame
        From `records` of an Old Maid game, or some of its rows.
    confidence : float
        The level of the Wilson intervals.

    Returns
    -------
    DataFrame
        Indexed by `seat` and `holds_odd`, with `estimate`, `low`, `high`, the `count` of losses
        and the `games` that began so.

    Examples
    --------
    >>> table = om.loss_given_odd(om.records(om.preset("baba-nuki"), 10_000, rng=1))
    >>> table.loc[0, "games"].sum().item(), list(table.columns)
    (10000, ['estimate', 'low', 'high', 'count', 'games'])
    """
    return _loss_given(records, "holds_odd", confidence)


def loss_given_hand_size(records: pd.DataFrame, confidence: float = 0.95) -> pd.DataFrame:
    """Each seat's chance of losing, by the size of its hand after the opening discard.

    Parameters
    ----------
    records, confidence
        As for `loss_given_odd`.

    Returns
    -------
    DataFrame
        Indexed by `seat` and `hand`, with the columns of `loss_given_odd`.
    """
    return _loss_given(records, "hand", confidence)


def finishing_places(records: pd.DataFrame, confidence: float = 0.95) -> pd.DataFrame:
    """Each seat's chance of each finishing place: 1 is the first out, and the last loses.

    Parameters
    ----------
    records, confidence
        As for `loss_given_odd`.

    Returns
    -------
    DataFrame
        Indexed by `seat` and `place`, with `estimate`, `low`, `high` and `count`.
    """
    seats = _seats_of(records, "place")
    counts = np.concatenate(
        [np.bincount(_places(records, s, len(seats)), minlength=len(seats) + 1)[1:] for s in seats]
    )
    index = pd.MultiIndex.from_product([seats, range(1, len(seats) + 1)], names=["seat", "place"])
    shares = wilson(counts, len(records), confidence)._asdict()
    table = pd.DataFrame({**shares, "count": counts}, index=index)
    return _described(in_unit("share", table), "Games", records, confidence)


def idle_draws(records: pd.DataFrame, confidence: float = 0.95) -> pd.DataFrame:
    """The mean number of draws that each seat sits and watches after going out.

    Parameters
    ----------
    records, confidence
        As for `loss_given_odd`.

    Returns
    -------
    DataFrame
        Indexed by `seat`, with `estimate`, `low` and `high`. A loss counts as 0 draws.
    """
    idle = [
        (records["length"] - records[f"out_at_{seat}"]).fillna(0).to_numpy(np.int64)
        for seat in _seats_of(records, "out_at", "length")
    ]
    return _described(_means(idle, confidence), "Draws spent watching", records, confidence)


def purgatory(records: pd.DataFrame, confidence: float = 0.95) -> pd.DataFrame:
    """How often per game each seat takes a card while holding only one, and they don't match.

    Parameters
    ----------
    records, confidence
        As for `loss_given_odd`.

    Returns
    -------
    DataFrame
        Indexed by `seat`, with `estimate`, `low` and `high`.
    """
    seats = _seats_of(records, "purgatory")
    means = _means([records[f"purgatory_{seat}"].to_numpy() for seat in seats], confidence)
    return _described(means, "Times in purgatory a game", records, confidence)


def check_records(records: object, *columns: str) -> pd.DataFrame:
    if not isinstance(records, pd.DataFrame):
        raise TypeError(f"records must be a table from records(), not {checks.shown(records)}")
    _check_columns(records, *columns)
    if records.empty:
        raise ValueError("records has no rows")
    _warn_of_repeated_games(records)
    return records


def _check_columns(records: pd.DataFrame, *columns: str) -> None:
    if "loser" in columns and "loser" not in records and "winner" in records:
        raise ValueError(
            "these games have a winner, and this needs records() of an Old Maid game with a loser"
        )
    if missing := [column for column in columns if column not in records]:
        raise ValueError(
            f"records has no column {missing[0]!r}; this needs records() of an Old Maid game"
        )


def seat_column(records: pd.DataFrame) -> str:
    return "winner" if "winner" in records else "loser"


def table_size(records: pd.DataFrame) -> int | None:
    """The number of seats, if the table's description or its columns tell."""
    found = (re.fullmatch(r"(?:place|chips)_(\d+)", str(name)) for name in records)
    seats = [int(match[1]) for match in found if match]
    whole = {0, 1} <= set(seats)
    return records.attrs.get("players") or (max(seats) + 1 if whole else None)


def singled_out(records: pd.DataFrame, players: int | None) -> Array:
    """Each game's loser or winner, or -1 for none. A seat that the table lacks is an error."""
    column = seat_column(records)
    values = records[column]
    if (blank := values.isna()).any():
        raise ValueError(
            f"records has no {column} in the row {values.index[blank][0]}; leave out blank rows "
            f"with dropna(subset={column!r}), or enter -1 for a game that nobody finished"
        )
    hint = "seats are numbered from 0, the dealer, so subtract 1 from any that start at 1"
    return _in_range(values, -1, (players or MAX_PLAYERS) - 1, "a seat at this table", hint)


def _places(records: pd.DataFrame, seat: int, players: int) -> Array:
    """A seat's places in the games in which it has one."""
    hint = f"places run from 1, the first out, to {players}"
    return _in_range(records[f"place_{seat}"].dropna(), 1, players, "a place", hint)


def _in_range(values: "pd.Series[Any]", low: int, high: int, what: str, hint: str) -> Array:
    wrong = values[~values.isin(range(low, high + 1))]
    if len(wrong):
        found = f"{values.name} {checks.shown(wrong.iloc[0])}"
        raise ValueError(f"records has the {found}, which is not {what}; {hint}")
    return values.to_numpy(np.int64)


def _described(
    table: pd.DataFrame, measure: str, records: pd.DataFrame, confidence: float
) -> pd.DataFrame:
    """Attach the facts that a chart of this table needs for its title and caption."""
    table.attrs = (
        records.attrs
        | table.attrs
        | {
            "measure": measure,
            "games": len(records),
            "confidence": confidence,
        }
    )
    return table


def _seats_of(records: pd.DataFrame, field: str, *also: str) -> range:
    check_records(records, f"{field}_0", *also)
    players = records.attrs.get("players") or len(records.filter(regex=rf"^{field}_\d+$").columns)
    _check_columns(records, *(f"{field}_{seat}" for seat in range(players)))
    # Only a game with house rules, which says whether it finished, can leave a seat with no place.
    always = f"{'hand' if 'finished' in records else 'place'}_{players - 1}"
    if records.get(always, pd.Series()).isna().any():
        raise ValueError("records mixes table sizes; take one at a time")
    if seat_column(records) in records:
        singled_out(records, table_size(records))
    return range(players)


def _loss_given(records: pd.DataFrame, field: str, confidence: float) -> pd.DataFrame:
    by_seat = {
        seat: (records["loser"] == seat).groupby(records[f"{field}_{seat}"]).agg(["sum", "size"])
        for seat in _seats_of(records, field, "loser")
    }
    counts = pd.concat(by_seat, names=["seat", field]).set_axis(["count", "games"], axis=1)
    shares = wilson(counts["count"].to_numpy(), counts["games"].to_numpy(), confidence)
    table = pd.DataFrame(shares._asdict(), index=counts.index).join(counts)
    return _described(in_unit("share", table), "Games lost", records, confidence)


def _means(by_seat: list[Array], confidence: float) -> pd.DataFrame:
    rows = []
    for values in by_seat:
        counts = np.bincount(values)
        (mean, low, high), _ = mean_interval(np.arange(len(counts)), counts, confidence)
        rows.append((mean, np.maximum(low, 0.0), high))
    return pd.DataFrame(rows, columns=["estimate", "low", "high"]).rename_axis("seat")


def _warn_of_repeated_games(records: pd.DataFrame) -> None:
    """Warn if two runs with one seed seem to have been joined.

    A seed always gives games 0, 1, 2 and so on, so joining such runs narrows every interval
    without adding a game. A bootstrap repeats games on purpose and can look the same, so this is
    not an error.
    """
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
    """Whether some run of rows, too varied to be a coincidence, occurs twice."""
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
