"""A result from games that people played, read as it comes from a spreadsheet."""

import difflib
import numbers
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any, TypeGuard

import numpy as np
import pandas as pd

from oldmaid_sim.analysis.evening import DEALERS
from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import MAX_GAMES, MAX_OBSERVED_ROWS, MAX_PASSES
from oldmaid_sim.core.files import Grid, read_sheet
from oldmaid_sim.core.game import Game, check_game
from oldmaid_sim.core.tally import Observed
from oldmaid_sim.core.wording import counted
from oldmaid_sim.results.result import Result

# pandas reads these as missing values, though they may be names.
_READ_AS_MISSING = {"na", "n/a", "nan", "none", "null"}

_UNRECORDED_MARK = "?"  # It stands for a game that was played, unlike a blank, which may be none.
_UNRECORDED = -1  # what that mark is read as

_MOST_ROWS_OF_TITLE = 1000
_TOTAL = re.compile(r"(sub-?|grand )?totals?\b|sum\b")

Column = Iterable[Any] | Mapping[Any, int]
Reader = Callable[[Any, str], int | None]


def observed(
    game: Game,
    losers: Column | str | os.PathLike[str],
    *,
    names: Iterable[str | int] | Iterable[Iterable[str | int]] | None = None,
    lengths: Column | None = None,
    dealers: Iterable[Any] | str | None = None,
    columns: Mapping[str, str] | None = None,
) -> Result:
    """Make a result from real games, for `Result.test`, `compare`, `fairness` and the charts.

    Parameters
    ----------
    game : Game
        The rules that were played.
    losers : path, DataFrame, list, column or mapping
        A sheet with a row for each game: a DataFrame, or a CSV, xlsx, xls or ods file of up to
        5 MB. Its columns "loser" or "winner", and "dealer" and "length" if it has them, are
        found by their headings. It needs `names`, and numbers in it are names too.
        Or each game's loser, as a seat (0 is the dealer) or a name in any letter case; or a
        mapping from those to counts, as ``value_counts()`` gives. "?" is a game that was played
        and not recorded, as is a sheet's row with other cells but no loser. Such games and
        blank rows are left out.
        Where the rules name a winner and no loser, give the winners. A drawn or shared game
        can't be entered, and nor can a patience.
    names : list of str, or a list of such lists, optional
        One for each chair, clockwise. Several lists are tables, each with its own turn of the
        deal, which are pooled by seat. Names need `dealers`, unless a sheet has that column or
        the game is a position.
    lengths : list, column or mapping, optional
        Each game's length, in the same rows; or a mapping from lengths to counts.
        A game whose length is blank or "?" still counts for its loser.
    dealers : list, column or {"same", "left", "loser"}, optional
        Who dealt each game, as a name or a chair's number; or how the deal moved from chair 0,
        as in `evening`. Numbers in `losers` are then chairs too, and each loser becomes a seat
        counted from that game's dealer. If the deal moves, the seats have no names.
        pandas columns are paired by their index. "left" and "loser" need every game in the order
        of play, so they refuse a blank between games, and a sorted or filtered column.
    columns : mapping, optional
        A sheet's own headings, such as ``{"loser": "Verlierer"}``.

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
    sheet = _sheet(game, losers, columns)
    reader = _SeatReader(game, names, only_names=bool(sheet))
    stated = sheet.get("dealer")
    if sheet:
        _check_sheet_options(names, lengths, dealers)
        losers, lengths = sheet[_outcome_heading(game)], sheet.get("length")
        if losers.first_missing:  # It is refused if pandas may have made it from a name.
            reader.player(None, f"row {losers.first_missing} of {losers.title}")
        dealers = stated if dealers is None else dealers
    # Two columns of one table have a row for each game, whatever their values.
    check = None if _share_labels(losers, dealers) else reader.check_losers_not_counts
    players, rows = _read("losers", losers, reader.player, check)
    if reader.names and dealers is None and not game._traits.position:
        raise ValueError(
            f"{checks.term('names')} needs {checks.term('dealers')}, since seats count from "
            f"whoever dealt: give {checks.setting('dealers', 'same')} if "
            f"{checks.shown(reader.names[0])} dealt every game, 'left' if the deal passed to the "
            "left, 'loser' if each loser dealt next, or a column of who dealt each game"
            + f", headed 'dealer' or named with {checks.setting('columns', {'dealer': 'Geber'})}"
            * bool(sheet)
        )
    dealt_by = [] if dealers is None else _dealers(game, dealers, stated, losers, rows, reader)
    seats: Counter[Any] = Counter()
    if rows and dealt_by:
        pairs = list(zip(rows, dealt_by, strict=True))
        rows = [(loser - by) % game.players if _is_known(loser) else None for loser, by in pairs]
        seats.update(rows)
        _warn_of_separate_tables(game.players, [pair for pair in pairs if _is_known(pair[0])])
        chairs = {by for loser, by in pairs if _is_known(loser)}
    else:
        rows, chairs = rows and [row if _is_known(row) else None for row in rows], {0}
        for player, count in players.items():
            seats[player % game.players if _is_known(player) else None] += count
    seat_names = _names_from_dealer(game, reader.names, chairs)
    blank = seats.pop(None, 0)
    games = seats.total()
    if not 0 < games <= MAX_GAMES:
        raise ValueError(
            f"{'the sheet' if sheet else 'losers'} must hold from 1 to {MAX_GAMES:,} games, "
            f"not {games:,}" + (f" and {blank:,} blank or unrecorded" if blank else "")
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


def _is_known(player: int | None) -> TypeGuard[int]:
    return player not in (None, _UNRECORDED)


class _SheetColumn(list[Any]):
    """The cells under a heading, with the numbers that the spreadsheet gives their rows."""

    def __init__(self, title: str, labels: "pd.Index[Any] | None") -> None:
        self.title = title
        self.labels = labels  # a DataFrame's index, which shows whether rows were moved
        self.numbers: list[int] = []
        self.first_missing = 0  # the first row in which a DataFrame has a missing value


def _row_of(name: str, column: object, at: int) -> str:
    if isinstance(column, _SheetColumn):
        return f"row {column.numbers[at]} of {column.title}"
    return f"row {at + 1:,} of {name}"


def _outcome_heading(game: Game) -> str:
    return "loser" if game._traits.outcome == "loss" else "winner"


def _check_sheet_options(names: object, lengths: object, dealers: object) -> None:
    if names is None:
        raise ValueError(
            f"a sheet needs {checks.term('names')}: the players as it writes them, clockwise from "
            "the first dealer, even if they are numbers such as 1, 2, 3"
        )
    if lengths is not None or not isinstance(dealers, str | None):
        raise TypeError(
            "a sheet's lengths and dealers come from its own columns; give their headings, as in "
            "columns={'length': 'Draws', 'dealer': 'Dealt by'}"
        )


def _sheet(game: Game, source: Any, columns: object) -> dict[str, _SheetColumn]:
    """A sheet's columns, by what they hold. It is empty if `source` is not a sheet."""
    outcome = _outcome_heading(game)
    roles = [outcome, "length"] if game._traits.position else [outcome, "dealer", "length"]
    if not isinstance(columns, Mapping | None):
        raise TypeError(f"columns must be a mapping such as {{{outcome!r}: 'Who'}}")
    given = {
        checks.one_of(f"for these rules, a key of {checks.term('columns')}", role, roles): heading
        for role, heading in (columns or {}).items()
    }
    # A heading that was given for one column no longer stands for its usual one.
    taken = set(map(_heading, given.values()))
    headings = {role: role for role in roles if role not in taken} | given
    if len(taken) < len(given) or outcome not in headings:
        raise ValueError(f"{checks.term('columns')} gives one heading to two columns")
    labels = None
    if isinstance(source, pd.DataFrame):
        # pandas tells a repeated heading from the first by adding ".1".
        stems = [re.sub(r"\.\d+$", "", str(label)) for label in source.columns]
        first = [
            a if a in source.columns else b for a, b in zip(stems, source.columns, strict=True)
        ]
        grids, labels = {"the table": [first, *source.to_numpy(object).tolist()]}, source.index
        if len(first) == 1 and not given and _heading(first[0]) not in ("loser", "winner"):
            return {}
    elif isinstance(source, str | os.PathLike):
        path = checks.file_path("the sheet", source)
        grids = read_sheet(path, lambda grid: _headings_row(grid, headings[outcome]))
    elif given:
        raise TypeError("columns is for a sheet: a DataFrame, or the path of a file")
    else:
        return {}
    tops = {name: _headings_row(grid, headings[outcome]) for name, grid in grids.items()}
    found = {name: at for name, at in tops.items() if at is not None}
    if not found:
        raise ValueError(_no_heading(grids, outcome, headings[outcome]))
    if len(found) > 1:
        raise ValueError(
            f"{' and '.join(found)} each have the heading {checks.shown(headings[outcome])}; put "
            "the games on one worksheet, or save the one that you want as a file of its own"
        )
    ((name, top),) = found.items()
    grid = grids[name]
    places = _places(f"row {top + 1} of {name}", grid[top], headings, given)
    sheet = {role: _SheetColumn(f"{name} (column {headings[role]!r})", labels) for role in places}
    for number, cells in _games(name, grid, top, places, outcome):
        for role, column in sheet.items():
            column.numbers.append(number)
            column.append(cells.get(role, ""))
    if labels is not None:
        missing = (n for n, row in enumerate(grid, 1) if pd.isna(row[places[outcome]]) is True)
        sheet[outcome].first_missing = next(missing, 0)
    return sheet


def _places(
    where: str, cells: list[Any], headings: Mapping[str, str], needed: Iterable[str]
) -> dict[str, int]:
    """Where each heading is in the row of headings."""
    row, wanted = list(map(_heading, cells)), {k: _heading(v) for k, v in headings.items()}
    if "count" in row and "count" not in wanted.values():
        raise ValueError(
            f"{where} has the heading 'count', so its rows may be totals; give each game a row of "
            "its own, or rename that column if each has one"
        )
    for role, heading in wanted.items():
        times = row.count(heading)
        if times > 1 or (role in needed and not times):
            raise ValueError(
                f"{where} must have the heading {checks.shown(headings[role])} once, not {times} "
                "times" + "; put all the games under one" * (times > 1)
            )
    return {role: row.index(heading) for role, heading in wanted.items() if heading in row}


def _heading(cell: object) -> str:
    cleaned = _cleaned(cell)
    return "" if cleaned is None else _folded(cleaned)


def _headings_row(grid: Grid, heading: str) -> int | None:
    wanted, rows = _heading(heading), grid[:_MOST_ROWS_OF_TITLE]
    return next((at for at, row in enumerate(rows) if wanted in map(_heading, row)), None)


def _no_heading(grids: Mapping[str, Grid], outcome: str, heading: str) -> str:
    rows = [row for grid in grids.values() for row in grid[:20]]
    cells = [text for row in rows for text in map(_heading, row[:50]) if text]
    other = "winner" if outcome == "loser" else "loser"
    if not cells:
        hint = "; it starts with no text at all"
    elif other in cells:
        hint = f"; it has {other!r}, but these rules name a {outcome}"
    else:
        hint = checks.suggestion(_heading(heading), cells) or f"; it starts {checks.shown(cells)}"
    return (
        f"there is no heading {checks.shown(heading)} in {' or '.join(grids)}; add one, or name "
        f"yours with {checks.setting('columns', {outcome: 'Verlierer'})}{hint}"
    )


def _games(
    name: str, grid: Grid, top: int, places: Mapping[str, int], outcome: str
) -> Iterator[tuple[int, dict[str, Any]]]:
    """The number and cells of each row that is a game, or that may be one."""
    texts = [{at: word for at, word in enumerate(map(_heading, row)) if word} for row in grid]
    place = places[outcome]
    # With nothing in any other column, an empty row may be a game whose loser was left blank.
    alone = all(row.keys() <= {place} for row in texts[top + 1 :])
    above = {tuple(row.items()) for row in texts[: top + 1]}
    for number, (row, text) in enumerate(zip(grid, texts, strict=True), 1):
        cells = {role: row[at] for role, at in places.items() if at < len(row)}
        if not text:
            if alone and number > top:
                yield number, cells
        elif tuple(text.items()) in above:  # the title or the headings, perhaps for a second time
            continue
        elif texts[top][place] in text.values():
            raise ValueError(
                f"row {number} of {name} has other headings than row {top + 1}; keep all the "
                "games under one row of headings"
            )
        elif text.get(place, _UNRECORDED_MARK) == _UNRECORDED_MARK:
            # What may be totals or units is read as a blank, which is refused where it matters.
            words = isinstance(_cleaned(cells.get("length")), str)
            doubtful = place not in text and (words or any(map(_TOTAL.match, text.values())))
            mark = "" if doubtful else _UNRECORDED_MARK
            yield number, {outcome: mark, "dealer": cells.get("dealer", "")}
        else:
            yield number, cells


def _dealers(
    game: Game,
    dealers: object,
    stated: _SheetColumn | None,
    losers: object,
    rows: list[int | None] | None,
    reader: "_SeatReader",
) -> list[int]:
    """The chair that dealt each row's game. It is empty if chair 0 dealt them all."""
    if game._traits.position:
        raise ValueError(
            f"{checks.term('dealers')} is for games from a deal, and a position has no dealer"
        )
    way = _way_of_dealing(dealers) if isinstance(dealers, str) else None
    if way == "same" and stated is None:
        return []
    if rows is None:
        raise ValueError("with dealers, losers needs a row for each game, and not counts")
    if way == "loser" and game._traits.outcome != "loss":
        raise ValueError("these rules name no loser to deal next; give dealers as a column")
    column = stated if way else dealers
    named: list[int | None] = [None] * len(rows)
    if column is not None:
        _, read = _read("dealers", column, reader.player)
        if read is None:
            raise ValueError("dealers needs a row for each game, and not counts")
        order = _paired_rows("dealers", column, len(read), losers, len(rows))
        named = [read[at] for at in order]
        for at, dealer, loser in zip(order, named, rows, strict=True):
            if not _is_known(loser):
                continue
            if not _is_known(dealer) and not way:
                raise ValueError(
                    f"{_row_of('dealers', column, at)} is blank or '?'; fill it in, or write '?' "
                    "as that game's loser to leave it out"
                )
            if _is_known(dealer) and dealer // game.players != loser // game.players:
                raise ValueError(
                    f"{_row_of('dealers', column, at)} is {reader.shown(dealer)}, who is not at "
                    f"the same table as {reader.shown(loser)}"
                )
    if way:
        return _follow_deal(game.players, way, losers, rows, named, reader)
    return [(dealer or 0) % game.players for dealer in named]


def _follow_deal(
    players: int,
    way: str,
    losers: object,
    rows: list[int | None],
    named: list[int | None],
    reader: "_SeatReader",
) -> list[int]:
    """Move each table's deal from game to game, and check it against the dealers `named`."""
    # What comes after the last recorded game changes nothing.
    last = max((at for at, row in enumerate(rows) if _is_known(row)), default=0)
    if way != "same":
        _check_deal_can_be_followed(way, losers, rows[:last])
    due, chairs = Counter[int](), []
    for at, (loser, dealer) in enumerate(zip(rows, named, strict=True)):
        present = list(filter(_is_known, (loser, dealer)))
        if not present and reader.tables > 1 and way == "left" and at < last:
            raise ValueError(
                f"{_row_of('losers', losers, at)} is a game with no name in it, so it is not known "
                "at which table the deal moved; name that game's dealer in a column of dealers, "
                "or delete the row if it is no game"
            )
        table = present[0] // players if present else 0
        if _is_known(dealer) and dealer % players != due[table] and at <= last:
            raise ValueError(
                f"{_row_of('losers', losers, at)} was dealt by {reader.shown(dealer)}, but by "
                f"{reader.shown(table * players + due[table])} according to "
                f"{checks.setting('dealers', way)}; leave that out to go by the sheet"
            )
        chairs.append(due[table])
        if way != "same":
            due[table] = (due[table] + 1 if way == "left" else loser or 0) % players
    return chairs


def _warn_of_separate_tables(players: int, losers_and_dealers: list[tuple[Any, int]]) -> None:
    """Notice a whole class that was named as one table, whose seats would all be wrong."""
    circle = [{chair} for chair in range(players)]
    for loser, dealer in set(losers_and_dealers):
        joined = circle[loser % players] | circle[dealer]
        circle = [joined if chair in joined else each for chair, each in enumerate(circle)]
    groups = {min(each) for each in circle if len(each) > 1}
    # Roughly the chance that one table would split so, allowing for every way to split it.
    chance = 2**players * np.prod([len(circle[by]) / players for _, by in losers_and_dealers])
    if len(groups) > 1 and chance < 0.01:
        checks.warn(
            f"the dealers and losers fall into {len(groups)} groups that never meet; if those are "
            f"separate tables, give {checks.term('names')} a list for each, or the seats are wrong"
        )


def _way_of_dealing(word: str) -> str:
    try:
        return checks.one_of("dealers", word, list(DEALERS))
    except ValueError as error:
        known, _, hint = str(error).partition(", not ")
        raise ValueError(f"{known}, or a column of who dealt each game, not {hint}") from None


def _check_deal_can_be_followed(way: str, losers: object, rows: list[int | None]) -> None:
    """Refuse rows that may not be every game in order, since one slip moves every later dealer."""
    unrecorded = "write '?' in its row" if way == "left" else "give dealers as a column"
    in_sheet = isinstance(losers, _SheetColumn)
    if None in rows:
        raise ValueError(
            f"{_row_of('losers', losers, rows.index(None))} is blank, so the next dealer is not "
            f"known; if a game was played and not recorded, {unrecorded}, and if none was, delete "
            "the row" + ("" if in_sheet else ", as .dropna().tolist() does")
        )
    if way == "loser" and _UNRECORDED in rows:
        raise ValueError(
            f"{_row_of('losers', losers, rows.index(_UNRECORDED))} is {'blank or ' * in_sheet}'?', "
            "so the next dealer is not known; fill it in, or give dealers as a column"
        )
    index = losers.labels if isinstance(losers, _SheetColumn) else _index_of(losers)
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
                "sorted, use .sort_index(); if they are all the games in order, use "
                + (".reset_index(drop=True)" if in_sheet else ".tolist()")
            )


def _paired_rows(name: str, column: object, rows: int, losers: object, wanted: int) -> list[int]:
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
    """The names by seat, or None if the players' seats changed, or several tables were pooled."""
    with suppress(ValueError):  # Only games that can make up an evening say what a new deal does.
        if any(game._evening_round(chair) != game for chair in dealers - {0}):
            checks.warn(
                "this game's skills are by seat, counted from the dealer, so they did not stay "
                "with the same players when the deal moved"
            )
    if names is None or len(names) > game.players or len(dealers) != 1:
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
    game: Game, lengths: Column, losers: object, seats: list[int | None] | None
) -> Counter[Any]:
    traits = game._traits
    most, why = (traits.cap, traits.cap_option) if traits.cap else (MAX_PASSES, "")

    def length(typed: Any, where: str) -> int | None:
        cell = _cleaned(typed)
        known = cell is not None and _folded(cell) != _UNRECORDED_MARK
        if known and isinstance(lengths, _SheetColumn) and not isinstance(cell, int):
            raise ValueError(f"{where} must be a whole number or blank, not {checks.shown(cell)}")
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
            known[key] = read(cell, _row_of(name, given, row - 1))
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
    """Reads a name or a number as a player, with errors that say how to mend it.

    Players are numbered chair by chair, and then table by table.
    """

    def __init__(self, game: Game, names: object, *, only_names: bool) -> None:
        self._players = players = game.players
        self._no_draws = "; observed() takes no drawn or shared games" * game._traits.any_seats
        self._seats: dict[str, int] = {}
        self.names: tuple[str, ...] | None = None
        self.tables, self._only_names = 1, only_names
        if names is None:
            return
        tables = [names]
        if pd.api.types.is_list_like(names, allow_sets=False):
            items = checks.items_of("names", names, 1000, wanted="a list of names, or of tables")
            tables = items if items and all(map(pd.api.types.is_list_like, items)) else [items]
        self.tables = len(tables)
        given = [
            _cleaned(n) for table in tables for n in checks.one_a_seat("names", table, players)
        ]
        for player, name in enumerate(given):
            table, chair = divmod(player, players)
            if type(name) not in (str, int) or _folded(name) == _UNRECORDED_MARK:
                place = f"[{table}]" * (self.tables > 1) + f"[{chair}]"
                raise ValueError(
                    f"{checks.term('names')}{place} must be a name, not {checks.shown(name)}"
                )
            first = self._seats.setdefault(_folded(name), player)
            if first != player:
                raise ValueError(
                    f"{checks.term('names')} has {checks.shown(name)} twice"
                    f"{', at two tables' * (first // players != table)}; give each seat its own"
                )
        self.names = tuple(map(str, given))
        # A chair's number is ambiguous among several tables, or beside names that are numbers.
        self._only_names |= self.tables > 1 or any(type(name) is int for name in given)

    def shown(self, player: int) -> str:
        return checks.shown(self.names[player] if self.names else player)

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

    def player(self, typed: Any, where: str) -> int | None:
        """The player in a cell, `_UNRECORDED`, or None if it is blank. `where` is for errors."""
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
        if isinstance(cell, str) or self._only_names:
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
        near = difflib.get_close_matches(_folded(cell)[:100], self._seats, n=1, cutoff=0.5)
        hint = f"; correct it or the names, or {unrecorded}"
        if near and isinstance(cell, str):
            hint = f"; did you mean {self.shown(self._seats[near[0]])}?"
        names = ", ".join(map(checks.shown, self.names[:12])) + ", ..." * (len(self.names) > 12)
        return f"which is not among the names {names}{hint}"

    def _past_the_table(self, seat: int) -> str:
        seats = f"but the {self._players} seats run from 0, the dealer, to {self._players - 1}"
        if seat < 0:
            return f"{seats}; leave an unfinished game out by writing '?'{self._no_draws}"
        if seat == self._players:
            return f"{seats}; if yours are numbered from 1, subtract 1, or else check `players`"
        return f"{seats}; check `players`, and give counts as a mapping, such as {{0: 5, 1: 9}}"


def _folded(name: object) -> str:
    return unicodedata.normalize("NFKC", str(name)).replace("\u2019", "'").casefold()
