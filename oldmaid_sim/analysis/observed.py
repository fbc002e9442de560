"""A result from games that people played, read as it comes from a spreadsheet."""

import numbers
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from oldmaid_sim.analysis.evening import DEALERS
from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import MAX_GAMES, MAX_OBSERVED_ROWS, MAX_PASSES
from oldmaid_sim.core.game import Game, check_game
from oldmaid_sim.core.tally import Observed
from oldmaid_sim.core.wording import counted
from oldmaid_sim.results.result import Result

# pandas reads these as missing values, though they may be names.
_READ_AS_MISSING = {"na", "nan", "none", "null"}

_UNRECORDED_MARK = "?"  # It stands for a game that was played, unlike a blank, which may be none.
_UNRECORDED = -1  # what that mark is read as

Column = Iterable[Any] | Mapping[Any, int]
Reader = Callable[[Any, str], int | None]


def observed(
    game: Game,
    losers: Column,
    *,
    names: Iterable[str] | None = None,
    lengths: Column | None = None,
    dealers: Iterable[Any] | str | None = None,
) -> Result:
    """Make a result from real games, for `Result.test`, `compare`, `fairness` and the charts.

    Parameters
    ----------
    game : Game
        The rules that were played.
    losers : list, column or mapping
        Each game's loser, as a seat (0 is the dealer) or a name in any letter case; or a
        mapping from those to counts, as ``value_counts()`` gives. "?" is a game that was played
        and not recorded. Such games and blank rows are left out.
        Where the rules name a winner and no loser, give the winners. A drawn or shared game
        can't be entered, and nor can a patience.
    names : list of str, optional
        One for each chair, clockwise. They need `dealers`, unless the game is a position.
    lengths : list, column or mapping, optional
        Each game's length, in the same rows; or a mapping from lengths to counts.
        A game whose length is blank or "?" still counts for its loser.
    dealers : list, column or {"same", "left", "loser"}, optional
        Who dealt each game, as a name or a chair's number; or how the deal moved from chair 0,
        as in `evening`. Numbers in `losers` are then chairs too, and each loser becomes a seat
        counted from that game's dealer. If the deal moves, the seats have no names.
        pandas columns are paired by their index. "left" and "loser" need every game in the order
        of play, so they refuse a blank between games, and a sorted or filtered column.

    Returns
    -------
    Result
        With `engine` "observed" and no `seed`.

    Examples
    --------
    >>> losers = ["Bo", "cy ", "", "Cy", "Al", "bo"]
    >>> game, names = om.OldMaid(players=3), ["Al", "Bo", "Cy"]
    >>> seen = om.observed(game, losers, names=names, dealers="same")
    >>> seen.loss_by_seat()["count"].tolist()
    [1, 2, 2]
    >>> seen = om.observed(game, ["Al", "?", "Bo", "Cy"], names=names, dealers="left")
    >>> seen.loss_by_seat()["count"].tolist()
    [1, 0, 2]
    """
    if check_game(game).players == 1:
        raise ValueError("observed() counts games by seat, so it takes no game with 1 player")
    reader = _SeatReader(game, names)
    # Two columns of one table have a row for each game, whatever their values.
    check = None if _share_labels(losers, dealers) else reader.check_losers_not_counts
    seats, rows = _read("losers", losers, reader.seat, check)
    seat_names = reader.names
    if seat_names and dealers is None and not game._traits.position:
        raise ValueError(
            "names needs dealers, since seats count from whoever dealt: give dealers='same' if "
            f"{checks.shown(seat_names[0])} dealt every game, 'left' if the deal passed to the "
            "left, 'loser' if each loser dealt next, or a column of who dealt each game"
        )
    dealt_by = [] if dealers is None else _dealers(game, dealers, losers, rows, reader)
    rows = rows and [None if row == _UNRECORDED else row for row in rows]
    if rows and dealt_by:
        pairs = zip(rows, dealt_by, strict=True)
        rows = [None if loser is None else (loser - by) % game.players for loser, by in pairs]
        seats = Counter(rows)
        chairs = {by for row, by in zip(rows, dealt_by, strict=True) if row is not None}
        seat_names = _names_from_dealer(game, reader.names, chairs)
    blank = seats.pop(None, 0) + seats.pop(_UNRECORDED, 0)
    games = seats.total()
    if not 0 < games <= MAX_GAMES:
        raise ValueError(
            f"losers must hold from 1 to {MAX_GAMES:,} games, not {games:,}"
            + (f" and {blank:,} blank or unrecorded" if blank else "")
        )
    if rows is None or not _share_labels(losers, lengths):
        _check_lengths_not_counts(_one_column("lengths", lengths), games, blank)
    timed = Counter[Any]() if lengths is None else _lengths(game, lengths, losers, rows)
    if timed.total() > games:
        raise ValueError(f"lengths has {counted(timed.total(), 'game')}, but losers only {games:,}")
    frequencies = Observed(
        games,
        np.array([seats[seat] for seat in range(game.players)], np.int64),
        np.array([timed[length] for length in range(max(+timed, default=0) + 1)], np.int64),
        {},
        seat_names,
        blank,
        dealer_known=bool(seat_names) and dealers is not None,
    )
    return Result(game, None, "observed", None, frequencies)


def _dealers(
    game: Game,
    dealers: object,
    losers: Column,
    rows: list[int | None] | None,
    reader: "_SeatReader",
) -> list[int]:
    """The chair that dealt each row's game. It is empty if chair 0 dealt them all."""
    if game._traits.position:
        raise ValueError("dealers is for games from a deal, and a position has no dealer")
    way = _way_of_dealing(dealers) if isinstance(dealers, str) else None
    if way == "same":
        return []
    if rows is None:
        raise ValueError("with dealers, losers needs a row for each game, and not counts")
    if way == "loser" and game._traits.outcome != "loss":
        raise ValueError("these rules name no loser to deal next; give dealers as a column")
    if way:
        _check_deal_can_be_followed(way, losers, rows)
        if way == "left":
            return [row % game.players for row in range(len(rows))]
        return [chair or 0 for chair in [0, *rows[:-1]]]
    _, chairs = _read("dealers", dealers, reader.seat)
    if chairs is None:
        raise ValueError("dealers needs a row for each game, and not counts")
    order = _paired_rows("dealers", dealers, len(chairs), losers, len(rows))
    for row, loser in zip(order, rows, strict=True):
        if chairs[row] in (None, _UNRECORDED) and loser not in (None, _UNRECORDED):
            raise ValueError(
                f"row {row + 1:,} of dealers is blank or '?'; fill it in, or write '?' as that "
                "game's loser to leave it out"
            )
    return [chairs[row] or 0 for row in order]


def _way_of_dealing(word: str) -> str:
    try:
        return checks.one_of("dealers", word, list(DEALERS))
    except ValueError as error:
        known, _, hint = str(error).partition(", not ")
        raise ValueError(f"{known}, or a column of who dealt each game, not {hint}") from None


def _check_deal_can_be_followed(way: str, losers: Column, rows: list[int | None]) -> None:
    """Refuse rows that may not be every game in order, since one slip moves every later dealer."""
    unrecorded = "write '?' in its row" if way == "left" else "give dealers as a column"
    # What comes after the last recorded game changes nothing.
    last = max((at for at, row in enumerate(rows) if row not in (None, _UNRECORDED)), default=0)
    if None in rows[:last]:
        raise ValueError(
            f"row {rows.index(None) + 1:,} of losers is blank, so the next dealer is not known; "
            f"if a game was played and not recorded, {unrecorded}, and if none was, delete the "
            "row, as .dropna().tolist() does"
        )
    if way == "loser" and _UNRECORDED in rows[:last]:
        raise ValueError(
            f"row {rows.index(_UNRECORDED) + 1:,} of losers is '?', so the next dealer is not "
            "known; fill it in, or give dealers as a column"
        )
    index = _index_of(losers)
    if index is None:
        return
    # pandas numbers rows from 0. A named index is the sheet's own numbering, and may start at 1.
    first = int(index.name is not None and 0 not in index)
    for row, label in enumerate(index):
        if label is pd.NA or label != first + row:
            raise ValueError(
                f"dealers={way!r} needs every game in the order of play, but the index of losers "
                f"has {checks.shown(label)} in place of {first + row}, so rows may have been "
                f"dropped or sorted; if a dropped game was played, {unrecorded}; if the rows were "
                "sorted, use .sort_index(); if they are all the games in order, use .tolist()"
            )


def _paired_rows(name: str, column: object, rows: int, losers: Column, wanted: int) -> list[int]:
    """The row of another column that belongs to each row of losers."""
    if rows != wanted:
        raise ValueError(
            f"{name} has {counted(rows, 'row')} and losers {wanted:,}; give both with a row for "
            "each game, and '?' for what was not recorded"
        )
    ours, theirs = _index_of(losers), _index_of(column)
    if ours is None or theirs is None:
        if all(index is None or index.is_monotonic_increasing for index in (ours, theirs)):
            return list(range(rows))
        problem = "only one has an index, and it is out of order"
    elif ours.is_(theirs):
        return list(range(rows))
    elif _share_labels(losers, column):
        return list(theirs.get_indexer(ours))
    else:
        problem = "their indexes differ, or repeat a label"
    raise ValueError(
        f"losers and {name} can't be paired, since {problem}; take both from one table, or pass "
        "each one's .tolist() if their rows are the same games in the same order"
    )


def _index_of(column: object) -> "pd.Index[Any] | None":
    return column.index if isinstance(column, pd.Series | pd.DataFrame) else None


def _share_labels(one: object, other: object) -> bool:
    """Whether two columns have one table's index, or the same distinct labels in any order."""
    ours, theirs = _index_of(one), _index_of(other)
    if ours is None or theirs is None:
        return False
    # An equal index is not enough: sorting among rows with the same label leaves it equal.
    return ours.is_(theirs) or (ours.is_unique and theirs.is_unique and set(ours) == set(theirs))


def _names_from_dealer(
    game: Game, names: tuple[str, ...] | None, dealers: set[int]
) -> tuple[str, ...] | None:
    """The names by seat, or None if the players' seats changed from game to game."""
    with suppress(ValueError):  # Only games that can make up an evening say what a new deal does.
        if any(game._evening_round(chair) != game for chair in dealers - {0}):
            checks.warn(
                "this game's skills are by seat, counted from the dealer, so they did not stay "
                "with the same players when the deal moved"
            )
    if names is None or len(dealers) != 1:
        return None
    (dealer,) = dealers
    return (*names[dealer:], *names[:dealer])


def _check_lengths_not_counts(lengths: object, games: int, blank: int) -> None:
    """Refuse counts by length, as from ``groupby(...).size()``, which look like games' lengths."""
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


def _lengths(
    game: Game, lengths: Column, losers: Column, seats: list[int | None] | None
) -> Counter[Any]:
    traits = game._traits
    most, why = (traits.cap, traits.cap_option) if traits.cap else (MAX_PASSES, "")

    def length(typed: Any, where: str) -> int | None:
        cell = _cleaned(typed)
        known = cell is not None and _folded(cell) != _UNRECORDED_MARK
        return checks.whole_number(where, cell, 0, most, why) if known else None

    timed, rows = _read("lengths", lengths, length)
    if rows is not None and seats is not None:
        order = _paired_rows("lengths", lengths, len(rows), losers, len(seats))
        timed = Counter(rows[at] for at, seat in zip(order, seats, strict=True) if seat is not None)
    del timed[None]
    return timed


def _read(
    name: str, given: object, read: Reader, check: Callable[[object], None] | None = None
) -> tuple[Counter[Any], list[int | None] | None]:
    """Count the values. A column, unlike counts, also gives its rows. A blank is read as None."""
    given = _one_column(name, given)
    if isinstance(given, Mapping) or (isinstance(given, pd.Series) and given.name == "count"):
        found: Counter[Any] = Counter()
        for value, typed in given.items():
            label = f"the count for {checks.shown(value)} in {name}"
            count = checks.whole_number(label, _cleaned(typed), 0, MAX_GAMES)
            found[read(value, f"a key of {name}")] += count
        return found, None
    if check:
        check(given)
    wanted = "a list or column with a row a game, or a mapping to counts"
    if isinstance(given, set | frozenset):
        raise TypeError(f"{name} must be {wanted}; a set forgets how often each came up")
    known: dict[object, int | None] = {}
    rows = []
    for row, cell in enumerate(checks.items_of(name, given, MAX_OBSERVED_ROWS, wanted=wanted), 1):
        key = (type(cell), cell) if isinstance(cell, Hashable) else row
        if key not in known:
            known[key] = read(cell, f"row {row:,} of {name}")
        rows.append(known[key])
    return Counter(rows), rows


def _cleaned(cell: Any) -> Any:
    """A cell without stray spaces: None if it is blank, and an int if it is a whole number."""
    if isinstance(cell, str):
        text = " ".join(re.sub("[\u200b\u200e\u200f\u2060\ufeff]", "", cell).split())
        whole = re.fullmatch(r"'?([-+]?\d{1,18})([.,]0{0,2})?", text)
        return int(whole[1]) if whole else text or None
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return None
    if isinstance(cell, numbers.Real | Decimal) and not isinstance(cell, bool):
        number: Any = cell
        return int(number) if abs(number) < 1e18 and number == int(number) else cell
    return cell


def _one_column(name: str, value: Any) -> Any:
    """The column of a table that has only one; anything else as it is."""
    if isinstance(value, pd.DataFrame):
        if value.shape[1] != 1:
            raise TypeError(
                f"{name} must be one column, but this table has {checks.shown(list(value))}; "
                "choose one, as table['loser'] does"
            )
        return value.iloc[:, 0]
    return value[:, 0] if isinstance(value, np.ndarray) and value.shape[1:] == (1,) else value


class _SeatReader:
    """Reads a name or a number as its place at the table, with errors that say how to mend it."""

    def __init__(self, game: Game, names: object) -> None:
        self._players = players = game.players
        self._no_draws = "; observed() takes no drawn or shared games" * game._traits.any_seats
        self._seats: dict[str, int] = {}
        self.names: tuple[str, ...] | None = None
        self._numbered = False
        if names is None:
            return
        given = list(map(_cleaned, checks.one_a_seat("names", names, players)))
        for seat, name in enumerate(given):
            if type(name) not in (str, int) or _folded(name) == _UNRECORDED_MARK:
                raise ValueError(f"names[{seat}] must be a name, not {checks.shown(name)}")
            if self._seats.setdefault(_folded(name), seat) != seat:
                raise ValueError(f"names has {checks.shown(name)} twice; give each seat its own")
        self.names = tuple(map(str, given))
        # If some names are numbers, a number would be ambiguous, so it is always read as a name.
        self._numbered = any(type(name) is int for name in given)

    def check_losers_not_counts(self, column: object) -> None:
        """Refuse a Series that may be counts by seat, which would pass for a few games' seats."""
        if not isinstance(column, pd.Series) or len(column) > 20 * self._players:
            return
        by_name = all(isinstance(key, str) and _folded(key) in self._seats for key in column.index)
        by_seat = _folded(column.index.name) in ("seat", "loser", "winner", "player")
        a_row_a_seat = len(column) <= self._players
        numeric = len(column) and pd.api.types.is_numeric_dtype(column)
        if numeric and (by_name or by_seat or a_row_a_seat):
            raise ValueError(
                "losers seems to have a row a seat, so it may hold counts; pass its .to_dict() if "
                "it does, or its .tolist() if it has a row a game"
            )

    def seat(self, typed: Any, where: str) -> int | None:
        """The seat in a cell, `_UNRECORDED`, or None if it is blank. `where` is for errors."""
        cell = _cleaned(typed)
        if cell is None:
            lost = [name for name in self.names or () if _folded(name) in _READ_AS_MISSING]
            if lost and not isinstance(typed, str):
                raise ValueError(
                    f"{where} is missing, but pandas may have read the name {lost[0]!r} so; "
                    "read the file with keep_default_na=False"
                )
            return None
        if type(cell) not in (str, int):
            error = ValueError if isinstance(cell, float) else TypeError
            raise error(
                f"{where} must be a name or a seat's number, not {checks.shown(cell)}"
                + self._no_draws
            )
        if _folded(cell) == _UNRECORDED_MARK:
            return _UNRECORDED
        if _folded(cell) in self._seats:
            return self._seats[_folded(cell)]
        if isinstance(cell, str) or self._numbered:
            raise ValueError(
                f"{where} is {checks.shown(cell)}, {self._unknown_name(cell)}{self._no_draws}"
            )
        if not 0 <= cell < self._players:
            raise ValueError(f"{where} is {cell}, {self._past_the_table(cell)}")
        return int(cell)

    def _unknown_name(self, cell: object) -> str:
        unrecorded = "write '?' for what was not recorded"
        if self.names is None:
            return (
                "which is not a seat's number; to use names, give names=[...] clockwise from "
                f"the first dealer, and dealers=...; {unrecorded}"
            )
        hint = checks.suggestion(str(cell).title(), self.names)
        hint = hint or f"; correct it or the names, or {unrecorded}"
        return f"which is not among the names {', '.join(map(checks.shown, self.names))}{hint}"

    def _past_the_table(self, seat: int) -> str:
        seats = f"but the {self._players} seats run from 0, the dealer, to {self._players - 1}"
        if seat < 0:
            return f"{seats}; leave an unfinished game out by writing '?'{self._no_draws}"
        if seat == self._players:
            return f"{seats}; if yours are numbered from 1, subtract 1, or else check `players`"
        return f"{seats}; check `players`, and give counts as a mapping, such as {{0: 5, 1: 9}}"


def _folded(name: object) -> str:
    return unicodedata.normalize("NFKC", str(name)).replace("\u2019", "'").casefold()
