"""The results of a sweep, as tidy tables."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.columns import BOUNDS, free_name, with_units
from oldmaid_sim.core.game import TIED, Game
from oldmaid_sim.core.tally import Tally
from oldmaid_sim.core.wording import counted, option_label, steps_of, title_of
from oldmaid_sim.results.cells import GAME, Cell, Label, LabelledCells, integers, rows_where
from oldmaid_sim.results.comparison import (
    SECONDS_PER_DRAW,
    effects,
    effects_table,
    pace_note,
    steps_differ,
)
from oldmaid_sim.results.fairness import fairness_summary
from oldmaid_sim.results.result import Result, check_minutes, paces_of
from oldmaid_sim.results.statistics import check_confidence, share_interval
from oldmaid_sim.results.summary import BRACKETS, Summarised, Summary, as_words, unfinished_note
from oldmaid_sim.results.tables import length_summary, mean_scores, score_counts, table_mean

_SHOWN_ROWS = 30
_ENDS = ("", "_low", "_high")  # of the names of an estimate's three columns
# Summary columns, from the entries of `length()` and of `fairness()`.
_LENGTH = {
    "mean_length": "mean",
    "length_low": "low",
    "length_high": "high",
    "length_std": "std",
    "median_length": "median",
    "p90_length": "p90",
    "p99_length": "p99",
    "max_length": "max",
    "unfinished": "unfinished",
}
_FAIRNESS = {
    "worst_seat": "worst_seat",
    "best_seat": "best_seat",
    "gap": "gap",
    "gap_low": "low",
    "gap_high": "high",
    "p_value": "p_value",
    "log10_p": "log10_p",
    "verdict": "verdict",
}


class Sweep(Summarised):
    """The results of many variants, from `sweep` or from `load` of a store.

    Each variant is called a cell. Iterating gives the cells' results.

    Attributes
    ----------
    seed : int
        Every cell's seed.
    skipped : DataFrame
        The impossible cells that were left out, each with its `reason`.
    """

    def __init__(
        self, cells: Sequence[Cell], seed: int, skipped: Sequence[dict[str, Label]] = ()
    ) -> None:
        self.seed = seed
        self.skipped = pd.DataFrame(skipped) if skipped else pd.DataFrame(columns=["reason"])
        self._cells, self._skipped = list(cells), list(skipped)
        self._grid = LabelledCells(self._cells, seed)

    def where(self, /, **selection: Any) -> "Sweep":
        """A sweep of just some cells, with the skipped cells that match too.

        Parameters
        ----------
        **selection
            For each column, a label or the option's value, or a list of those.

        Examples
        --------
        >>> runs = om.sweep(om.OldMaid(), {"players": [2, 3, 4]}, games=1000, rng=1)
        >>> runs.where(players=[3, 4]).summary()["players"].tolist()
        [3, 4]
        """
        if not selection:
            return self
        rows = rows_where(selection, self._rows_with)
        played = [row for row in rows if row < len(self)]
        skipped = [self._skipped[row - len(self)] for row in rows[len(played) :]]
        if not played:
            raise ValueError(
                f"no variant matches {checks.shown(selection)} but for skipped ones, "
                f"the first because {skipped[0]['reason']}"
            )
        return Sweep([self._cells[row] for row in played], self.seed, skipped)

    def seats(self, confidence: float = 0.95, simultaneous: bool = False) -> pd.DataFrame:
        """A row for each cell and seat, with its chance of losing or of winning.

        Parameters
        ----------
        simultaneous : bool
            Widen them so that they hold for all of a cell's seats at once.

        Returns
        -------
        DataFrame
            A column an option, then `seat`, `outcome` ("loss" or "win"), `estimate`, `low`,
            `high`, the `fair` share, and whether the cell is `complete`. With Ochse, the mean
            `chips`, `chips_low` and `chips_high` follow, and likewise for each counter. Shares are
            of all games, and `fair` is the mean of the seats' chances. A patience has none.
        """
        check_confidence(confidence)
        together = checks.flag("simultaneous", simultaneous)
        players = np.array([cell.game.players for cell in self._cells])
        estimate, low, high = np.hstack([_shares(c, confidence, together) for c in self._cells])
        table = self._grid.label_table().take(np.repeat(np.arange(len(self)), players))
        table = table.reset_index(drop=True).assign(
            seat=np.concatenate([np.arange(count) for count in players]),
            outcome=np.repeat([cell.game._traits.outcome for cell in self._cells], players),
            estimate=estimate,
            low=low,
            high=high,
            fair=np.concatenate([cell.fair_shares for cell in self._cells]),
            complete=np.repeat([cell.complete for cell in self._cells], players),
            **self._score_columns("", lambda cell, name: _scores(cell, name, confidence, together)),
        )
        return self._with_units(table, dict.fromkeys([*BOUNDS, "fair"], "share"))

    def summary(
        self,
        tolerance: float = 0.01,
        confidence: float = 0.95,
        *,
        minutes: float | None = None,
        seconds_per_draw: float | Mapping[Any, float] | None = None,
    ) -> pd.DataFrame:
        """A row for each cell, with its length and fairness.

        Parameters
        ----------
        tolerance, confidence : float
            As for `Result.fairness`.
        minutes, seconds_per_draw : float, optional
            Add `ends_within`, the chance of `Result.ends_within`, and its bounds. They are
            blank, with a warning, for a cell whose games were stopped before that time. The pace
            may map each label of the `game` column to its own.

        Returns
        -------
        DataFrame
            A column an option; `games` played so far (missing if `exact`); whether the cell is
            `complete`; `mean_length` and the other entries of `Result.length`; `gap` and the
            other entries of `Result.fairness`; and the `seed` as text. With Ochse, `chips_gap`
            between the seats with most and fewest follows, with `_low` and `_high`, and likewise
            for each counter. The mean length and the fairness count finished games only;
            `unfinished` is the share left out. `worst_seat` and `best_seat` are missing unless
            the games single one out.

            The shares `drawn` and `tied` follow if any cell has such games, `won` if any is a
            patience, and then each table counter's mean, all with `_low` and `_high`. A cell is
            blank where one doesn't apply, or where an older release did not record its ties.
            If the games' steps differ, `length_unit` says which each row counts.
        """
        rows = [_summary_row(cell.result, tolerance, confidence) for cell in self._cells]
        table = pd.DataFrame(rows, columns=[*_LENGTH, *_FAIRNESS])
        table = table.astype(dict.fromkeys(_LENGTH, float))
        for seat in ("worst_seat", "best_seat"):
            table[seat] = integers(table[seat].tolist())
        if minutes is not None or seconds_per_draw is not None:
            limit, paces = check_minutes(minutes), self._paces(seconds_per_draw)
            chances = [
                chance_of_ending(cell.result, limit, pace, confidence)
                for cell, pace in zip(self._cells, paces, strict=True)
            ]
            table[["ends_within", "ends_within_low", "ends_within_high"]] = np.array(chances)
        if steps_differ(cell.game for cell in self._cells):
            table.insert(3, "length_unit", [steps_of([cell.game]) for cell in self._cells])
        progress = self._grid.label_table().assign(
            games=integers([cell.played for cell in self._cells]),
            exact=[cell.wanted is None for cell in self._cells],
            complete=[cell.complete for cell in self._cells],
        )
        gaps = self._score_columns("_gap", lambda cell, name: _score_gap(cell, name, confidence))
        endings = self._ending_columns(confidence)
        table = pd.concat([progress, table], axis=1).assign(
            seed=str(self.seed), **gaps, **endings, **self._table_counter_columns(confidence)
        )
        shares = ["ends_within" + end for end in _ENDS]
        units = dict.fromkeys([*shares, *endings, "unfinished"], "share") | {"p_value": "p_value"}
        return self._with_units(table, units | {"gap" + end: "points" for end in _ENDS})

    def result(self, label: Label | Game = None, /, **options: Any) -> Result:
        """One cell's full result.

        Parameters
        ----------
        label : optional
            The cell's entry in the `game` column, or its game.
        **options
            Its entries in other columns, or the option values themselves.

        Examples
        --------
        >>> runs = om.sweep(om.OldMaid(), {"players": [2, 3]}, games=1000, rng=1)
        >>> runs.result(players=3) == om.simulate(om.OldMaid(players=3), 1000, rng=1)
        True
        """
        wanted = options if label is None else {GAME: label, **options}
        rows = self._grid.rows_matching(wanted)
        if len(rows) != 1:
            known = "; ".join(
                f"{column} in {checks.shown(list(dict.fromkeys(labels)))}"
                for column, labels in self._grid.labels.items()
            )
            raise ValueError(
                f"{len(rows)} cells match {checks.shown(wanted)}, and one must; cells have {known}"
            )
        return self._grid.played(rows.pop())

    def compare(
        self,
        option: str,
        baseline: Any = ...,
        confidence: float = 0.95,
        *,
        seconds_per_draw: float | Mapping[Any, float] | None = None,
    ) -> pd.DataFrame:
        """What changing one option does, at each combination of the others.

        Parameters
        ----------
        option : str
            A swept option, or "game" for a list or mapping of games.
        baseline : optional
            The value to compare the others with; by default the first in the tables.
        seconds_per_draw : float or mapping, optional
            As for `compare`. A mapping has a pace for each label of the `game` column.

        Returns
        -------
        DataFrame
            The table of `compare`, after a column for each of the other options.

        Examples
        --------
        >>> grid = {"players": [2, 3], "match": ["rank", "colour"]}
        >>> table = om.sweep(om.OldMaid(), grid, exact=True).compare("match")
        >>> table.query("measure == 'mean_length_ratio'")["estimate"].round(2).tolist()
        [2.04, 1.88]
        """
        self._grid.check_column(option)
        labels = self._grid.labels[option]
        bases = self._grid.rows_with(option, labels[0] if baseline is ... else baseline)
        if not bases:
            raise ValueError(
                f"baseline must be one of {checks.shown(list(dict.fromkeys(labels)))}, "
                f"not {checks.shown(baseline)}"
            )
        others = self._grid.held_fixed(option)
        games, paces = [cell.game for cell in self._cells], []
        if seconds_per_draw is not None or steps_differ(games):
            paces = self._paces(SECONDS_PER_DRAW if seconds_per_draw is None else seconds_per_draw)
        rows = []
        for base_row, row in self._grid.pairs(option, bases):
            base, variant = self._grid.played(base_row), self._grid.played(row)
            leading = {other: self._grid.labels[other][row] for other in others}
            leading["variant"] = labels[row]
            both = paces and [paces[base_row], paces[row]]
            rows += [leading | each for each in effects(base, variant, confidence, games, both)]
        if not rows:
            raise ValueError(
                f"no two cells differ in {option!r} alone, so there is nothing to compare"
            )
        table = effects_table(rows, [*others, "variant"])
        title = f"Compared with {option}={labels[min(bases)]}: {self._grid.title()}"
        table.attrs |= {
            "title": title,
            "option": option,
            "words": self._grid.comparison_in_words(title, option, min(bases), others)
            | {"steps": "minutes" if paces else steps_of(games)},
            "source": self._grid.source() + pace_note(games, paces),
            "confidence": confidence,
        }
        return table

    def __len__(self) -> int:
        return len(self._cells)

    def __iter__(self) -> Iterator[Result]:
        return map(self._grid.played, range(len(self)))

    def _summary(self) -> Summary:
        return sweep_summary(self, self.summary(), _SHOWN_ROWS)

    def _paces(self, seconds_per_draw: object) -> list[float]:
        """Each cell's pace, from one number or from a mapping by the `game` column's labels."""
        if isinstance(seconds_per_draw, Mapping) and GAME not in self._grid.labels:
            raise ValueError(
                f"{checks.term('seconds_per_draw')} must be one number, since this sweep is of "
                "one game and has no `game` column"
            )
        return paces_of(self._grid.labels.get(GAME, self._cells), seconds_per_draw)

    def _rows_with(self, column: str, value: Any) -> set[int]:
        """As `LabelledCells.rows_with`, and then the skipped cells, numbered after the others."""
        rows = self._grid.rows_with(column, value)
        axis = column if column in self.skipped else GAME  # Any other option comes with the game.
        if isinstance(value, Game) or axis not in self.skipped or axis not in self._grid.labels:
            return rows
        labels: list[Any] = [self._grid.labels[axis][row] for row in rows]
        if axis == column and isinstance(value, int | float | str | np.number):
            labels.append(value)
        wanted = {str(option_label(label)) for label in labels}
        skipped = enumerate(self._skipped, len(self))
        return rows | {row for row, cell in skipped if str(option_label(cell[axis])) in wanted}

    def _with_units(self, table: pd.DataFrame, units: dict[str, str]) -> pd.DataFrame:
        return with_units(table, units | dict.fromkeys(self._grid.labels, "label"))

    def _score_columns(self, suffix: str, rows: Callable[[Cell, str], Array]) -> dict[str, Any]:
        """For each score that some cell keeps, the columns of an estimate and its bounds."""
        columns: dict[str, Any] = {}
        for name in dict.fromkeys(c.name for cell in self._cells for c in score_counts(cell.game)):
            if name + suffix in self._grid.labels:
                raise ValueError(f"{name!r} is both a counter and a swept option; rename one")
            values = np.vstack([rows(cell, name) for cell in self._cells]).T
            columns |= _interval_columns(name + suffix, values)
        return columns

    def _column_name(self, ending: str) -> str:
        return free_name(ending, *(cell.game for cell in self._cells), options=self._grid.labels)

    def _ending_columns(
        self, confidence: float = 0.95, names: Sequence[str] = ("won", "drawn", "tied")
    ) -> dict[str, Array]:
        """The shares of won patiences, and of drawn and tied games unless none had any."""
        counts = [_endings(cell) for cell in self._cells]
        columns: dict[str, Array] = {}
        for name in names:
            if any(name in each and (name == "won" or each[name] != 0) for each in counts):
                rows = [
                    share_interval(cell.result._frequencies, each.get(name, math.nan), confidence)
                    if cell.result
                    else [math.nan] * 3
                    for cell, each in zip(self._cells, counts, strict=True)
                ]
                columns |= _interval_columns(self._column_name(name), np.array(rows, float).T)
        return columns

    def _table_counter_columns(self, confidence: float = 0.95) -> dict[str, Array]:
        columns: dict[str, Array] = {}
        for name in dict.fromkeys(
            n for cell in self._cells for n in cell.game._table_counter_names
        ):
            rows = [
                table_mean(cell.result._frequencies, name, confidence)
                if cell.result and name in cell.game._table_counter_names
                else [math.nan] * 3
                for cell in self._cells
            ]
            columns |= _interval_columns(name, np.array(rows, float).T)
        return columns


def _interval_columns(name: str, values: Array) -> dict[str, Array]:
    return dict(zip((name + end for end in _ENDS), values, strict=True))


def _endings(cell: Cell) -> dict[str, float]:
    """How many of a cell's games ended in each way that applies. NaN means not recorded."""
    if cell.result is None:
        return {}
    tally, traits = cell.result._frequencies, cell.game._traits
    if not isinstance(tally, Tally):
        return {"drawn": 0, "tied": 0}
    if cell.game.players == 1:
        return {"won": tally.seat[0] if traits.outcome == "win" else tally.drawn}
    has_ties = any(count.name == TIED.name for count in traits.counts)
    tied = float(tally.counts.get(TIED.name, math.nan if has_ties else 0))
    return {"drawn": tally.drawn, "tied": tied}


def _in_words(runs: Sweep, table: pd.DataFrame, cells: Sequence[Cell]) -> pd.DataFrame:
    """`as_words` for a table whose rows are about these cells."""
    shown = as_words(table, runs._grid.labels)
    if any(unrecorded := [math.isnan(_endings(cell).get("tied", 0)) for cell in cells]):
        shown.loc[unrecorded, runs._column_name("tied")] = "not recorded"
    return shown


def sweep_summary(runs: Sweep, table: pd.DataFrame, most_rows: int | None = None) -> Summary:
    """The main columns of `table`, which is from `Sweep.summary`."""
    grid = runs._grid
    title = [f"Sweep of {counted(len(runs), 'cell')}"]
    if incomplete := sum(not cell.complete for cell in grid.cells):
        title.append(f"{incomplete:,} incomplete")
    if len(runs.skipped):
        title.append(f"{len(runs.skipped):,} skipped")
    columns = [*grid.labels, "mean_length", "length_low", "length_high"]
    columns += ["length_unit"] if "length_unit" in table else []
    columns += ["ends_within" + end for end in _ENDS if "ends_within_low" in table]
    columns += ["unfinished"] if table["unfinished"].any() else []
    seated = np.array([cell.game.players > 1 for cell in grid.cells])
    columns += ["gap", "gap_low", "gap_high"] if any(seated) else []
    dealt = seated & [not cell.game._traits.position for cell in grid.cells]
    columns += ["verdict"] if any(dealt) else []
    endings, means = runs._ending_columns(), runs._table_counter_columns()
    columns += [*endings, *means]
    table = table.assign(verdict=table["verdict"].where(dealt))
    shown = _in_words(runs, table[columns][:most_rows], grid.cells[:most_rows])
    gap = " The gap is between the chances of the worst seat and the best." if any(seated) else ""
    unfinished = unfinished_note(table)
    unit = "each game's own unit" if "length_unit" in table else steps_of([grid.cells[0].game])
    notes = [
        f"Lengths are in {unit}.{gap}",
        unfinished if gap else unfinished.replace("and the gap count", "counts"),
        "A drawn game is one that nobody wins or loses." * (runs._column_name("drawn") in endings),
        "Each counter is given as its mean for a game." * bool(means),
    ]
    if len(shown) < len(table):
        notes.append(f"These are the first {len(shown)} rows; .summary() has them all.")
    source = grid.source() + ("" if table["exact"].all() else BRACKETS)
    return Summary(f"{', '.join(title)}: {grid.title()}", source, shown, list(filter(None, notes)))


def seats_summary(runs: Sweep, table: pd.DataFrame) -> Summary:
    """The main columns of `table`, which is from `Sweep.seats`."""
    outcomes = table["outcome"].unique()
    table = table.drop(columns=["complete", *(["outcome"] if len(outcomes) == 1 else [])])
    if len(table) == len(runs):  # Every game is a patience.
        table = table.drop(columns=["seat", "fair"])
    rows = np.repeat(np.arange(len(runs)), [cell.game.players for cell in runs._cells])
    endings = {k: v[rows] for k, v in runs._ending_columns(names=("drawn", "tied")).items()}
    table = with_units(table.assign(**endings), dict.fromkeys(endings, "share"))
    shown = _in_words(runs, table, [runs._cells[row] for row in rows])
    shown = shown.rename(
        columns={"estimate": "chance" if outcomes[1:].size else outcomes[0], "fair": "fair share"}
    )
    return Summary(runs._grid.title(), runs._grid.source(), shown, [])


def _shares(cell: Cell, confidence: float, together: bool) -> Array:
    """The seats' estimates, low ends and high ends, which are NaN if the cell has no games yet."""
    if cell.result is None:
        return np.full((3, cell.game.players), math.nan)
    frequencies, comparisons = cell.result._frequencies, cell.game.players if together else 1
    return np.array(share_interval(frequencies, frequencies.seat, confidence, comparisons))


def _scores(cell: Cell, name: str, confidence: float, together: bool) -> Array:
    """Each seat's interval, which is NaN if the cell has no such score, or no games yet."""
    for count in score_counts(cell.game):
        if count.name == name and cell.result:
            comparisons = cell.game.players if together else 1
            return np.array(mean_scores(cell.result._frequencies, count, confidence, comparisons))
    return np.full((cell.game.players, 3), math.nan)


def _score_gap(cell: Cell, name: str, confidence: float) -> Array:
    if cell.game.players == 1:
        return np.full(3, math.nan)
    mean, low, high = _scores(cell, name, confidence, together=True).T
    return np.maximum([np.ptp(mean), low.max() - high.min(), high.max() - low.min()], 0)


def chance_of_ending(
    result: Result | None, minutes: float, pace: float, confidence: float = 0.95
) -> list[float]:
    """The interval of `Result.ends_within`, or NaNs with a warning if the games stopped early."""
    if result:
        try:
            return result.ends_within(minutes, pace, confidence).iloc[:3].tolist()
        except ValueError as stopped_early:
            checks.warn(f"ends_within is blank for {title_of(result.game)}: {stopped_early}")
    return [math.nan] * 3


def _summary_row(result: Result | None, tolerance: float, confidence: float) -> dict[str, Any]:
    if result is None:
        return {}
    length = length_summary(result._frequencies, confidence)
    row = {column: length[entry] for column, entry in _LENGTH.items()}
    if result.game.players == 1:
        return row
    fairness = fairness_summary(result.game, result._frequencies, tolerance, confidence)
    return row | {column: fairness[entry] for column, entry in _FAIRNESS.items()}
