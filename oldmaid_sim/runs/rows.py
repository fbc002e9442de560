"""Building a large table from runs of games, in parts."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from oldmaid_sim import checks
from oldmaid_sim.core.family import Columns, Engine, Play
from oldmaid_sim.core.game import Game, check_game
from oldmaid_sim.core.naming import title_of
from oldmaid_sim.core.outcomes import Halt
from oldmaid_sim.core.phrases import title_in_words
from oldmaid_sim.core.stream import STREAM_VERSION, run_key
from oldmaid_sim.progress import check_progress, progress_bar
from oldmaid_sim.runs.engine_choice import (
    check_engine,
    check_playable,
    choose_engines,
    warn_once,
    with_fallback,
)
from oldmaid_sim.runs.scheduler import games_a_task, run_in_order
from oldmaid_sim.runs.seeds import Rng, seed_from
from oldmaid_sim.runs.simulate import check_games
from oldmaid_sim.runs.workers import open_workers
from oldmaid_sim.words import counted

_MOST_GAMES = 2**16  # a part this large stays in the processor's cache
_Part = TypeVar("_Part")


class RowRun:
    """The checked arguments of `records` or `moves`, and the means to play their games."""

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
        """`cost` is about how many plain games the table's work for one game is worth."""
        self.seed = seed_from(rng)
        (self.engine,) = choose_engines(
            self._engine_name, [(self.game, self.seed, cost * self.games)]
        )
        self.part_size = min(games_a_task(self.engine, self.engine.seconds(self.game)), _MOST_GAMES)

    def even_parts(self) -> Iterator[range]:
        numbers = range(self.games)
        return (numbers[first : first + self.part_size] for first in numbers[:: self.part_size])

    def play(
        self, parts: Iterable[range], work: Callable[[range, Play], _Part], unit: str = "games"
    ) -> Iterator[_Part]:
        """What `work` makes of each part, in order. Parts are played on all cores."""
        key = run_key(self.game, self.seed)
        auto = self._engine_name == "auto"

        def task(numbers: range, halt: Halt) -> tuple[_Part, str | None]:
            def work_on(engine: Engine) -> _Part:
                return work(numbers, partial(engine.play, self.game, key, numbers, halt))

            return with_fallback(work_on, self.engine, self.game, auto)

        with (
            open_workers(None, None) as workers,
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
                values, missing = _room_for(part, rows), _room_for(gaps, rows)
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
            "rules": self.game._rules_key,
            "players": self.game.players,
        }
        return table


def _in_bytes(size: float) -> str:
    unit, name = (1e9, "GB") if size >= 1e8 else (1e6, "MB") if size >= 1e5 else (1e3, "kB")
    return f"{size / unit:,.1f} {name}"


def _room_for(columns: Columns, rows: int) -> Columns:
    """Columns of one type share a block, since the system hands a large one over sooner."""
    counts = Counter(column.dtype for column in columns.values())
    blocks = {dtype: iter(np.empty((count, rows), dtype)) for dtype, count in counts.items()}
    return {name: next(blocks[column.dtype]) for name, column in columns.items()}
