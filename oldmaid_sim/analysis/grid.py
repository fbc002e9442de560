"""A sweep's cells with their labels: finding cells, and saying what they are."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from oldmaid_sim import checks
from oldmaid_sim.analysis.cells import GAME, Cell, Label, label_columns
from oldmaid_sim.analysis.result import Result
from oldmaid_sim.core.game import Game
from oldmaid_sim.core.naming import option_label, shared_title, title_of
from oldmaid_sim.core.phrases import option_in_words, phrases_of, steps_of, title_in_words
from oldmaid_sim.words import counted


class Grid:
    def __init__(self, cells: Sequence[Cell], seed: int) -> None:
        self.cells = cells
        self.seed = seed
        self.labels = label_columns(cells)

    def title(self) -> str:
        return shared_title([cell.game for cell in self.cells])

    def source(self) -> str:
        played = [cell.played for cell in self.cells if cell.played is not None]
        if not played:
            return "exact solutions"
        fewest = f"{min(played):,} to " if min(played) < max(played) else ""
        games = fewest + counted(max(played), "game")
        if len(played) < len(self.cells):
            return f"{games} a simulated cell, seed {self.seed}; the others exact"
        return f"{games} a cell, seed {self.seed}"

    def in_words(self, column: str) -> list[str]:
        """Each cell's label in a column, as a chart words it."""
        labelled = zip(self.cells, self.labels[column], strict=True)
        return [_in_words(cell, column, label) for cell, label in labelled]

    def comparison_in_words(
        self, title: str, option: str, base: int, others: Sequence[str]
    ) -> dict[str, str]:
        """A chart's words for a comparison's title, and for each "column=label" in its table."""
        games = [cell.game for cell in self.cells]
        words = {
            title: f"Compared with {self.in_words(option)[base]}: {title_in_words(*games)}",
            "steps": steps_of(games),
        }
        for name, column in {"variant": option, **{other: other for other in others}}.items():
            pairs = zip(self.labels[column], self.in_words(column), strict=True)
            words |= {f"{name}={label}": worded for label, worded in pairs}
        return words

    def heading(self, column: str) -> str:
        games = [cell.game for cell in self.cells if hasattr(cell.game, column)]
        return phrases_of(games[0]).heading(games[0], column) if games else column.capitalize()

    def label_table(self) -> pd.DataFrame:
        columns = {
            name: integers(labels) if {*map(type, labels)} <= {int, type(None)} else labels
            for name, labels in self.labels.items()
        }
        return pd.DataFrame(columns, index=pd.RangeIndex(len(self.cells)))

    def played(self, row: int) -> Result:
        cell = self.cells[row]
        if cell.result is None:
            raise ValueError(f"the cell {cell.game!r} has no games yet; run its sweep again")
        return cell.result

    def check_column(self, column: str) -> None:
        if column not in self.labels:
            raise ValueError(
                f"the sweep does not vary {checks.shown(column)}; it varies "
                f"{', '.join(self.labels) or 'nothing'}{checks.suggestion(column, self.labels)}"
            )

    def rows_matching(self, wanted: Mapping[str, Any]) -> set[int]:
        everything = set(range(len(self.cells)))
        return everything.intersection(*(self.rows_with(*pair) for pair in wanted.items()))

    def rows_with(self, column: str, value: Any) -> set[int]:
        """The cells with this label in a column, or else with this value of its option."""
        if isinstance(value, Game):
            return {row for row, cell in enumerate(self.cells) if cell.game == value}
        self.check_column(column)
        if isinstance(value, int | float | str | np.number):
            rows = {row for row, label in enumerate(self.labels[column]) if label == value}
            if rows:
                return rows
        return {row for row, cell in enumerate(self.cells) if _has_value(cell, column, value)}

    def pairs(self, option: str, bases: set[int]) -> list[tuple[int, int]]:
        """Each other cell after its baseline: the one of `bases` that differs only in `option`."""
        columns = [self.labels[other] for other in self.held_fixed(option)]
        settings = [tuple(column[row] for column in columns) for row in range(len(self.cells))]
        if len({*zip(settings, self.labels[option], strict=True)}) < len(self.cells):
            raise ValueError(f"cannot compare by {option!r}: some cells have the same labels")
        base_of = {settings[row]: row for row in sorted(bases)}
        return [
            (base_of[setting], row)
            for row, setting in enumerate(settings)
            if row not in bases and setting in base_of
        ]

    def held_fixed(self, option: str) -> list[str]:
        """The columns that must agree between a variant and its baseline."""
        axes = {axis for cell in self.cells for axis in cell.axes}
        others = [column for column in self.labels if column != option]
        if option == GAME:  # the options that are not axes are what makes the games differ
            return [column for column in others if column in axes]
        return others if option in axes else [column for column in others if column != GAME]


def _in_words(cell: Cell, column: str, label: Label) -> str:
    if column == GAME:
        return title_in_words(cell.game) if label == title_of(cell.game) else str(label)
    if not hasattr(cell.game, column):
        return "does not apply" if label is None else str(label)
    if label == option_label(getattr(cell.game, column)):
        return option_in_words(cell.game, column)
    return str(label)  # the user's own, or numbered to tell it from another


def _has_value(cell: Cell, option: str, value: Any) -> bool:
    try:
        return cell.game.replace(**{option: value}) == cell.game
    except (TypeError, ValueError):
        return False


def integers(values: Sequence[Any]) -> Any:
    """Plain integers, or pandas' nullable ones if some are missing."""
    array = pd.array(list(values), dtype="Int64")
    return array if array.isna().any() else array.to_numpy(np.int64)
