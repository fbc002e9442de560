"""`records` and `moves`, with a row for each game or draw, and the tables made from those rows."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import MAX_PLAYERS, RECORDS_BYTES, Array
from oldmaid_sim.core.engine import Columns, Engine, Play
from oldmaid_sim.core.game import Game, check_game
from oldmaid_sim.core.progress import progress_bar
from oldmaid_sim.core.stream import run_key
from oldmaid_sim.core.tally import Halt
from oldmaid_sim.core.wording import counted, title_in_words, title_of
from oldmaid_sim.results.statistics import mean_interval, wilson
from oldmaid_sim.results.summary import model_note
from oldmaid_sim.results.tables import in_unit
from oldmaid_sim.run.scheduler import (
    Settings,
    check_playable,
    choose_engines,
    games_a_task,
    games_at_once,
    run_in_order,
    warn_once,
    with_fallback,
)
from oldmaid_sim.run.simulate import Rng, check_games, seed_from
from oldmaid_sim.run.workers import open_workers

_MOST_GAMES = 2**16  # a part this large stays in the processor's cache
_ROWS_A_PART = 2**21
_GAME_BYTES = 12  # `moves` keeps each game's length and first row while it builds the table
# How many times as long a game takes for each table as it does for `simulate`.
_RECORD_COST = 3
_MOVES_COST = 10

_WINDOW = 32  # Repeated games are looked for in stretches of this many rows.
# It is no coincidence if this many different rows repeat, or this many game numbers are in order.
_BEYOND_CHANCE = 16
# These are the columns of `records`, as opposed to a label that the user added to each run.
_OUR_COLUMNS = r"^(loser|winner|length|[a-z_]+_\d+)$"

_Part = TypeVar("_Part")


def records(
    game: Game,
    games: float,
    *,
    rng: Rng = None,
    max_bytes: float = RECORDS_BYTES,
    engine: str = "auto",
    workers: int | None = None,
    progress: bool | str = "auto",
) -> pd.DataFrame:
    """Play games and keep a row for each. They are the games that `simulate` plays.

    Parameters
    ----------
    rng : int, str, SeedSequence or Generator, optional
        As for `simulate`. The seed is kept in ``attrs["seed"]``.
    max_bytes : int
        A table that would take more memory than this to build is refused.
    engine, workers, progress
        As for `simulate`.

    Returns
    -------
    DataFrame
        Indexed by game number. For Old Maid: `loser`, `length`, and for each seat s

        - `hand_s`, its cards after the opening discard;
        - `holds_odd_s`, whether one of them is of the odd group;
        - `place_s`, from 1 for the first out to `players` for the loser;
        - `out_at_s`, the draw at which it went out, missing for the loser;
        - `purgatory_s`, how often it took a card while holding only one, and they didn't match;
        - `pairs_s`, the pairs that it discarded, those of the opening discard included;

        and `odd_moves`, the draws of a card of an odd group. With house rules, `finished`
        follows, and seats that were still in together at the end have no place.

        For other games: `winner` or `loser`, `length`, `finished` and, for Ochse, `chips_s`.

        `winner` or `loser` is -1 unless exactly one seat won or lost. If your own code decides
        that, `drawn` says whether it named nobody, and `won_s` or `lost_s` whether it named
        seat s, alone or with others. A patience has only `won`. If a counter has one of these
        names, the column becomes, say, `drawn (outcome)`. In a game that can be tied, `tied`
        says whether the tie was settled by lot.

        Each counter follows, with a column for each seat, such as `reversals_0`, and then each
        table counter, with one column.

    Examples
    --------
    >>> table = om.records(om.OldMaid(players=2), 1000, rng=1)
    >>> list(table.columns[:4])
    ['loser', 'length', 'hand_0', 'hand_1']
    """
    run = _TableRun(game, games, max_bytes, Settings(engine, workers, None, progress))
    counters = game.players * len(game._counter_names) + len(game._table_counter_names)
    flags = game.players + 1 if game._traits.any_seats else 0
    run.check_size("records", game._record_bytes() + 8 * counters + flags)
    run.start(rng, _RECORD_COST)
    parts = run.play(
        run.even_parts(), lambda numbers, play: game._record_columns(len(numbers), play)
    )
    table = run.table(parts, run.games)
    table.index.name = "game"
    return table


def moves(
    game: Game,
    games: float,
    *,
    rng: Rng = None,
    max_bytes: float = RECORDS_BYTES,
    engine: str = "auto",
    workers: int | None = None,
    progress: bool | str = "auto",
) -> pd.DataFrame:
    """Play games and keep a row for each card that changes hands. They are the games of `records`.

    It is for Old Maid and the passing games, and not for a `CardGame`.

    A game that ends on the deal has no rows, so take means over all the games that you asked
    for.

    Parameters
    ----------
    game, games, rng, max_bytes, engine, workers, progress
        As for `records`.

    Returns
    -------
    DataFrame
        The `game`'s number, the `number` of the draw or pass from 1, the `giver` and the
        `taker`. For Old Maid, then

        - `group`, the card's group of matching cards, numbered from 0 in the deck's order;
        - `odd`, whether that is an odd group;
        - `paired`, whether the taker discarded;
        - `hand_s` for each seat s, its cards afterwards.

        For the passing games, the card's `suit` and `rank`, numbered as in `Turn`.

    Examples
    --------
    >>> draws = om.moves(om.preset("baba-nuki"), 10_000, rng=1)
    >>> round(float(draws["odd"].sum()) / 10_000, 1)  # how often the joker changes hands
    3.2
    """
    run = _TableRun(game, games, max_bytes, Settings(engine, workers, None, progress))
    run.start(rng, _MOVES_COST)
    per_step = game._move_rows_a_step()
    index_type = np.int32 if run.games < 2**31 else np.int64

    def rows_of(numbers: range, lengths: Array, play: Play) -> Columns:
        counts = lengths.astype(np.int64) * per_step
        earlier = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        return {
            "game": np.repeat(np.arange(numbers.start, numbers.stop, dtype=index_type), counts),
            "number": (earlier // per_step + 1).astype(np.int32),
            **game._move_columns(lengths, play),
        }

    # The games are played twice: first for their lengths, which say where each row belongs.
    no_rows = rows_of(range(0), np.zeros(0, np.uint32), lambda log: {})
    lengths = _lengths(run, per_step * sum(_table_type(each).itemsize for each in no_rows.values()))
    rows_so_far = np.cumsum(lengths, dtype=np.int64) * per_step
    parts = run.play(
        _parts_by_rows(run, rows_so_far),
        lambda numbers, play: rows_of(numbers, lengths[numbers.start : numbers.stop], play),
    )
    return run.table(parts, int(rows_so_far[-1]))


class _TableRun:
    """Checks the arguments of `records` or `moves`, plays the games in parts and joins them."""

    def __init__(self, game: Game, games: float, max_bytes: float, settings: Settings) -> None:
        self.game, self.games = check_game(game), check_games(games)
        self.max_bytes = checks.whole_number("max_bytes", max_bytes, 1, None)
        self.settings = settings
        check_playable(game, self.settings.engine)

    def check_size(self, table: str, bytes_a_game: float) -> None:
        if self.games * bytes_a_game > self.max_bytes:
            raise ValueError(
                f"games={self.games:,} would take about {_in_bytes(self.games * bytes_a_game)} "
                f"as {table}, past the limit of max_bytes={self.max_bytes:,} "
                f"({counted(int(self.max_bytes // bytes_a_game), 'game')}); raise it, "
                "or use simulate(), which takes constant memory"
            )

    def start(self, rng: Rng, cost: int) -> None:
        """Choose the seed and the engine. `cost` is the time a game takes, relative to usual."""
        self.seed = seed_from(rng)
        (self.engine,) = choose_engines(
            self.settings.engine, [(self.game, self.seed, cost * self.games)]
        )
        by_time = games_a_task(self.engine, self.engine.seconds(self.game))
        self.part_size = min(by_time, games_at_once(self.game), _MOST_GAMES)

    def even_parts(self) -> Iterator[range]:
        numbers = range(self.games)
        return (numbers[first : first + self.part_size] for first in numbers[:: self.part_size])

    def play(
        self, parts: Iterable[range], work: Callable[[range, Play], _Part], unit: str = "games"
    ) -> Iterator[_Part]:
        """Yield the result of `work` for each part, in order."""
        key = run_key(self.game, self.seed)
        auto = self.settings.engine == "auto"

        def task(numbers: range, halt: Halt) -> tuple[_Part, str | None]:
            def work_on(engine: Engine) -> _Part:
                return work(numbers, partial(engine.play, self.game, key, numbers, halt))

            return with_fallback(work_on, self.engine, self.game, auto)

        with (
            open_workers(self.settings.workers, None, [self.engine]) as workers,
            progress_bar(self.settings.progress, self.games, unit) as advance,
        ):
            tasks = ((numbers, (task, numbers, workers.halt)) for numbers in parts)
            for numbers, (part, warning) in run_in_order(workers, tasks, workers.number + 1):
                advance(len(numbers))
                warn_once(warning)
                yield part

    def table(self, parts: Iterable[Columns], rows: int) -> pd.DataFrame:
        values: Columns = {}
        missing: Columns = {}
        filled = slice(0, 0)
        for part in parts:
            gaps = {n: np.ma.getmaskarray(c) for n, c in part.items() if np.ma.isMaskedArray(c)}
            if not values:
                values, missing = _empty_columns(part, rows), _empty_columns(gaps, rows)
            filled = slice(filled.stop, filled.stop + len(next(iter(part.values()))))
            for whole, piece in ((values, part), (missing, gaps)):
                for name, column in piece.items():
                    whole[name][filled] = np.ma.getdata(column)
        nullable = {
            name: pd.arrays.IntegerArray(values[name], gaps) for name, gaps in missing.items()
        }
        table = pd.DataFrame({**values, **nullable}, copy=False)
        table.attrs = {
            "seed": self.seed,
            "title": title_of(self.game),
            "words": {title_of(self.game): title_in_words(self.game)},
            "rules": self.game._rules_key,
            "players": self.game.players,
        }
        if self.game._traits.any_seats and self.game.players > 1:
            table.attrs["any_seats"] = True
        if self.game._traits.position:  # Charts then name no dealer.
            table.attrs |= {"position": True, "model_note": model_note([self.game])}
        return table


def _in_bytes(size: float) -> str:
    unit, name = (1e9, "GB") if size >= 1e8 else (1e6, "MB") if size >= 1e5 else (1e3, "kB")
    return f"{size / unit:,.1f} {name}"


def _table_type(column: Array) -> np.dtype[Any]:
    """The engines' narrow integers would wrap round in a user's arithmetic."""
    return np.promote_types(column.dtype, np.int32) if column.dtype.kind in "iu" else column.dtype


def _empty_columns(columns: Columns, rows: int) -> Columns:
    """Columns of one type share a block, since one large allocation is quicker than many."""
    counts = Counter(map(_table_type, columns.values()))
    blocks = {dtype: iter(np.empty((count, rows), dtype)) for dtype, count in counts.items()}
    return {name: next(blocks[_table_type(column)]) for name, column in columns.items()}


def _lengths(run: _TableRun, bytes_a_step: int) -> Array:
    """Every game's length. A table that is plainly too large is refused after one part."""
    parts = []
    played = steps = 0
    for part in run.play(run.even_parts(), lambda _, play: play(None)["length"], "games measured"):
        parts.append(part)
        played, steps = played + len(part), steps + int(part.sum())
        bytes_a_game = _GAME_BYTES + bytes_a_step * steps / played
        if max(played, run.games / 2) * bytes_a_game > run.max_bytes:
            run.check_size("moves", bytes_a_game)
    return np.concatenate(parts)


def _parts_by_rows(run: _TableRun, rows_so_far: Array) -> Iterator[range]:
    """The run's even parts, split further where long games would give a part too many rows."""
    for part in run.even_parts():
        share = rows_so_far[part.start : part.stop]
        cuts = np.flatnonzero(np.diff((share - share[0]) // _ROWS_A_PART)) + 1
        for first, stop in pairwise([0, *cuts.tolist(), len(part)]):
            yield part[first:stop]


# Tables with intervals, made from the rows of `records`, and the checks on those rows.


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

    Returns
    -------
    DataFrame
        Indexed by `seat` and `hand`, with the columns of `loss_given_odd`.
    """
    return _loss_given(records, "hand", confidence)


def finishing_places(records: pd.DataFrame, confidence: float = 0.95) -> pd.DataFrame:
    """Each seat's chance of each finishing place: 1 is the first out, and the last loses.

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
    found = (re.fullmatch(r"(?:place|chips|won|lost)_(\d+)", str(name)) for name in records)
    seats = [int(match[1]) for match in found if match]
    whole = {0, 1} <= set(seats)
    return records.attrs.get("players") or (max(seats) + 1 if whole else None)


def singled_out(records: pd.DataFrame, players: int | None) -> Array:
    """Each game's loser or winner, or -1 unless just one. A seat not at the table is an error."""
    column = seat_column(records)
    values = records[column]
    if (blank := values.isna()).any():
        raise ValueError(
            f"records has no {column} in the row {values.index[blank][0]}; leave out blank rows "
            f"with dropna(subset={column!r}), or enter -1 for a game that nobody finished"
        )
    hint = "seats are numbered from 0, the dealer, so subtract 1 from any that start at 1"
    return _in_range(values, -1, (players or MAX_PLAYERS) - 1, "a seat at this table", hint)


def names_seat(records: pd.DataFrame, seat: int) -> "pd.Series[bool]":
    """Whether a seat won, or lost, each game, alone or with others."""
    column = seat_column(records)
    alone, verb = records[column] == seat, "won" if column == "winner" else "lost"
    for name in (f"{verb} (outcome)_{seat}", f"{verb}_{seat}"):
        # A user's counter of this name holds numbers.
        if name in records and pd.api.types.infer_dtype(records[name]) == "boolean":
            return alone | records[name].isin([True])
    if (
        records.attrs.get("any_seats")
        and (records.get("finished", True) & records[column].lt(0)).any()
    ):
        raise ValueError(
            f"records has no column '{verb}_{seat}', which is needed for the games that have no "
            f"single {column}; keep the columns that records() gave"
        )
    return alone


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
    about = {"measure": measure, "games": len(records), "confidence": confidence}
    table.attrs = records.attrs | table.attrs | about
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
        seat: names_seat(records, seat).groupby(records[f"{field}_{seat}"]).agg(["sum", "size"])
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
