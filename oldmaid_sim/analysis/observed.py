"""A result from games that people played."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from oldmaid_sim import checks
from oldmaid_sim.analysis.columns import SeatReader, cells_in, cleaned, counts_in, one_column
from oldmaid_sim.analysis.result import Result
from oldmaid_sim.core.figures import Observed
from oldmaid_sim.core.game import Game, check_game
from oldmaid_sim.limits import MAX_GAMES, MAX_PASSES
from oldmaid_sim.words import counted

Column = Iterable[Any] | Mapping[Any, int]
Reader = Callable[[Any, str], int | None]


def observed(
    game: Game,
    losers: Column,
    *,
    names: Iterable[str] | None = None,
    lengths: Column | None = None,
) -> Result:
    """A result from real games, for `Result.test`, `compare`, `fairness` and the charts.

    Parameters
    ----------
    game : OldMaid, MyShipSails or Ochse
        The rules that were played.
    losers : list, column or mapping
        Each game's loser, as a seat (0 is the dealer) or a name in any letter case; or a
        mapping from those to counts, as ``value_counts()`` gives. Blank rows are left out.
        Where the rules name a winner and no loser, give the winners.
    names : list of str, optional
        One a seat: the dealer's, and then clockwise.
    lengths : list, column or mapping, optional
        Each game's draws or passes, in the same rows; or a mapping from those to counts.
        A game with a blank length still counts for its loser.

    Returns
    -------
    Result
        With `engine` "observed" and no `seed`.

    Examples
    --------
    >>> losers = ["Bo", "cy ", "", "Cy", "Al", "bo"]
    >>> seen = om.observed(om.OldMaid(players=3), losers, names=["Al", "Bo", "Cy"])
    >>> seen.loss_by_seat()["count"].tolist()
    [1, 2, 2]
    """
    reader = SeatReader(check_game(game).players, names)
    seats, rows = _read("losers", losers, reader.seat, reader.check_not_counts)
    blank = seats.pop(None, 0)
    games = seats.total()
    if not 0 < games <= MAX_GAMES:
        raise ValueError(
            f"losers must hold from 1 to {MAX_GAMES:,} games, not {games:,}"
            + (f" and {blank:,} blank" if blank else "")
        )
    # Two columns of one table have a row a game, whatever their values.
    if rows is None or not _share_an_index(losers, lengths):
        _check_not_counts(one_column("lengths", lengths), games, blank)
    timed = Counter[Any]() if lengths is None else _lengths(game, lengths, rows)
    if timed.total() > games:
        raise ValueError(f"lengths has {counted(timed.total(), 'game')}, but losers only {games:,}")
    figures = Observed(
        games,
        np.array([seats[seat] for seat in range(game.players)], np.int64),
        np.array([timed[length] for length in range(max(+timed, default=0) + 1)], np.int64),
        {},
        reader.names,
        blank,
    )
    return Result(game, None, "observed", None, figures)


def _share_an_index(*columns: object) -> bool:
    indexes = [each.index for each in columns if isinstance(each, pd.Series | pd.DataFrame)]
    return len(indexes) == 2 and indexes[0].equals(indexes[1])


def _check_not_counts(lengths: object, games: int, blank: int) -> None:
    """Counts by length, as ``groupby(...).size()`` gives, would pass for a few games' lengths."""
    if not isinstance(lengths, pd.Series) or lengths.name == "count" or lengths.hasnans:
        return
    total = lengths.sum() if pd.api.types.is_numeric_dtype(lengths) else 0
    problem = (
        "lengths may hold a count for each length; pass its .to_dict() if it does, "
        "or its .tolist() if it has a row a game"
    )
    # Counts add up to the number of games, or to less if some games were not timed.
    fits = 0 < total <= games + blank
    if lengths.index.name == "length" or (fits and (total >= games or lengths.index.name)):
        raise ValueError(problem)
    if fits:
        checks.warn(problem)


def _lengths(game: Game, lengths: Column, seats: list[int | None] | None) -> Counter[Any]:
    most, why = (game._cap, game._cap_option) if game._cap else (MAX_PASSES, "")

    def length(typed: Any, where: str) -> int | None:
        cell = cleaned(typed)
        return None if cell is None else checks.whole_number(where, cell, 0, most, why)

    timed, rows = _read("lengths", lengths, length)
    if rows is not None and seats is not None:
        if len(rows) != len(seats):
            raise ValueError(
                f"lengths has {counted(len(rows), 'row')} and losers {len(seats):,}; give both "
                "with a row a game, blank where a length is not known"
            )
        timed = Counter(row for row, seat in zip(rows, seats, strict=True) if seat is not None)
    del timed[None]
    return timed


def _read(
    name: str, given: Column, read: Reader, check: Callable[[object], None] = lambda column: None
) -> tuple[Counter[Any], list[int | None] | None]:
    """How often each value comes up, and for a column its rows. A blank is None."""
    given = one_column(name, given)
    if (counts := counts_in(name, given)) is not None:
        found: Counter[Any] = Counter()
        for key, count in counts.items():
            found[read(key, f"a key of {name}")] += count
        return found, None
    check(given)
    known: dict[object, int | None] = {}
    rows = []
    for row, cell in enumerate(cells_in(name, given), 1):
        key = (type(cell), cell) if isinstance(cell, Hashable) else row
        if key not in known:
            known[key] = read(cell, f"row {row:,} of {name}")
        rows.append(known[key])
    return Counter(rows), rows
