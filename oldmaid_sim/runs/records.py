"""`records` and `moves`, which make tables with a row for each game or for each draw."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from oldmaid_sim._util import checks
from oldmaid_sim._util.arrays import Array
from oldmaid_sim._util.limits import RECORDS_BYTES
from oldmaid_sim._util.progress import check_progress, progress_bar
from oldmaid_sim._util.words import counted
from oldmaid_sim.core.family import Columns, Engine, Play, family_of
from oldmaid_sim.core.game import Game, check_game, counter_names, rules_key, traits_of
from oldmaid_sim.core.stream import STREAM_VERSION, run_key
from oldmaid_sim.core.tally import Halt
from oldmaid_sim.core.wording import title_in_words, title_of
from oldmaid_sim.results.summary import model_note
from oldmaid_sim.runs.engine_choice import (
    check_engine,
    check_playable,
    choose_engines,
    warn_once,
    with_fallback,
)
from oldmaid_sim.runs.scheduler import games_a_task, games_at_once, run_in_order
from oldmaid_sim.runs.seeds import Rng, seed_from
from oldmaid_sim.runs.simulate import check_games
from oldmaid_sim.runs.workers import open_workers

_MOST_GAMES = 2**16  # a part this large stays in the processor's cache
_ROWS_A_PART = 2**21
_GAME_BYTES = 12  # `moves` keeps each game's length and first row while it builds the table
# How many times as long a game takes for each table as it does for `simulate`.
_RECORD_COST = 3
_MOVES_COST = 10

_Part = TypeVar("_Part")


def records(
    game: Game,
    games: float,
    *,
    rng: Rng = None,
    max_bytes: float = RECORDS_BYTES,
    engine: str = "auto",
    progress: bool | str = "auto",
) -> pd.DataFrame:
    """Play games and keep a row for each. They are the games that `simulate` plays.

    Parameters
    ----------
    game : Game
        The rules.
    games : int
        How many games.
    rng : int, str, SeedSequence or Generator, optional
        As for `simulate`. The seed is kept in ``attrs["seed"]``.
    max_bytes : int
        A table that would take more memory than this to build is refused.
    engine, progress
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
        follows, `loser` (or `winner`) is -1 in an unfinished game, and seats that were still in
        together at the end have no place.

        For the passing games: `winner` (-1 if unfinished), `length`, `finished`, `tied` and,
        for Ochse, `chips_s`. For a `CardGame`: `winner` or `loser`, `length` and `finished`.

        Each counter comes last, with a column for each seat, such as `reversals_0`.

    Examples
    --------
    >>> table = om.records(om.OldMaid(players=2), 1000, rng=1)
    >>> list(table.columns[:4])
    ['loser', 'length', 'hand_0', 'hand_1']
    """
    run = _TableRun(game, games, max_bytes, engine, progress)
    family = family_of(game)
    counter_bytes = 8 * game.players * len(counter_names(game))
    run.check_size("records", family.record_bytes(game) + counter_bytes)
    run.start(rng, _RECORD_COST)
    parts = run.play(
        run.even_parts(), lambda numbers, play: family.records(game, len(numbers), play)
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
    progress: bool | str = "auto",
) -> pd.DataFrame:
    """Play games and keep a row for each card that changes hands. They are the games of `records`.

    It is for Old Maid and the passing games, and not for a `CardGame`.

    A game that ends on the deal has no rows, so take means over all the games that you asked
    for.

    Parameters
    ----------
    game, games, rng, max_bytes, engine, progress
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
    run = _TableRun(game, games, max_bytes, engine, progress)
    run.start(rng, _MOVES_COST)
    family = family_of(game)
    per_step = family.moves_a_step(game)
    index_type = np.int32 if run.games < 2**31 else np.int64

    def rows_of(numbers: range, lengths: Array, play: Play) -> Columns:
        counts = lengths.astype(np.int64) * per_step
        earlier = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        return {
            "game": np.repeat(np.arange(numbers.start, numbers.stop, dtype=index_type), counts),
            "number": (earlier // per_step + 1).astype(np.int32),
            **family.moves(game, lengths, play),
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

    def __init__(
        self, game: Game, games: float, max_bytes: float, engine: str, progress: bool | str
    ) -> None:
        self.game, self.games = check_game(game), check_games(games)
        self.max_bytes = checks.whole_number("max_bytes", max_bytes, 1, None)
        self.progress = check_progress(progress)
        self._engine_name = check_engine(engine)
        check_playable(game, self._engine_name)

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
            self._engine_name, [(self.game, self.seed, cost * self.games)]
        )
        by_time = games_a_task(self.engine, self.engine.seconds(self.game))
        self.part_size = min(by_time, games_at_once(self.game), _MOST_GAMES)

    def even_parts(self) -> Iterator[range]:
        numbers = range(self.games)
        return (numbers[first : first + self.part_size] for first in numbers[:: self.part_size])

    def play(
        self, parts: Iterable[range], work: Callable[[range, Play], _Part], unit: str = "games"
    ) -> Iterator[_Part]:
        """Yield the result of `work` for each part, in order. Parts are played on all cores."""
        key = run_key(self.game, self.seed)
        auto = self._engine_name == "auto"

        def task(numbers: range, halt: Halt) -> tuple[_Part, str | None]:
            def work_on(engine: Engine) -> _Part:
                return work(numbers, partial(engine.play, self.game, key, numbers, halt))

            return with_fallback(work_on, self.engine, self.game, auto)

        with (
            open_workers(None, None, [self.engine]) as workers,
            progress_bar(self.progress, self.games, unit) as advance,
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
            "stream_version": STREAM_VERSION,
            "title": title_of(self.game),
            "words": {title_of(self.game): title_in_words(self.game)},
            "rules": rules_key(self.game),
            "players": self.game.players,
        }
        if traits_of(self.game).position:  # Charts then name no dealer.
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
