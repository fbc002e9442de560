"""The cells of a sweep, and the labels that tell them apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from oldmaid_sim.analysis.result import Result
from oldmaid_sim.analysis.tables import contending_seats
from oldmaid_sim.core.game import Game, option_names
from oldmaid_sim.core.naming import option_label, title_of

GAME = "game"  # the axis of a list or mapping of games

Label = int | float | str | None


@dataclass
class Cell:
    game: Game
    axes: tuple[str, ...]  # what the sweep varied
    names: dict[str, Label]  # the user's own labels, by axis
    wanted: int | None = None  # games; None for a cell that is solved exactly
    result: Result | None = None

    @property
    def played(self) -> int | None:
        if self.wanted is None:
            return None
        return (self.result.games or 0) if self.result else 0

    @property
    def complete(self) -> bool:
        return self.result is not None and (self.played or 0) >= (self.wanted or 0)

    @property
    def fair_shares(self) -> list[float]:
        """Each seat's equal part of the finished games, as a share of all games."""
        seats = contending_seats(self.game, self.result._figures if self.result else None)
        finished = 1 - self.result._unfinished / (self.result.games or 1) if self.result else 1
        return [finished * (seat in seats) / len(seats) for seat in range(self.game.players)]


def label_columns(cells: Sequence[Cell]) -> dict[str, list[Label]]:
    """A column for each axis, and for each other option in which the games differ."""
    columns = dict.fromkeys(axis for cell in cells for axis in cell.axes)
    kinds = dict.fromkeys(type(cell.game) for cell in cells)
    if len(kinds) > 1:
        columns = {GAME: None} | columns
    for option in dict.fromkeys(option for kind in kinds for option in option_names(kind)):
        values = {getattr(cell.game, option) for cell in cells if hasattr(cell.game, option)}
        if len(values) > 1:
            columns[option] = None
    labels = {column: _column(cells, column) for column in columns}
    solved = {cell.game for cell in cells if cell.wanted is None}
    # A store can hold a game both ways.
    if any(cell.wanted and cell.game in solved for cell in cells):
        labels["method"] = ["simulated" if cell.wanted else "exact" for cell in cells]
    return labels


def without_repeats(cells: Sequence[Cell]) -> list[Cell]:
    """The first of each set of cells that a table would show as the same row."""
    columns = label_columns(cells).values()
    first: dict[object, Cell] = {}
    for row, cell in enumerate(cells):
        first.setdefault((cell.game, *(column[row] for column in columns)), cell)
    return list(first.values())


def _column(cells: Sequence[Cell], column: str) -> list[Label]:
    labels: list[Label] = []
    made = Labeller()
    for cell in cells:
        if column in cell.names:
            labels.append(made.label(getattr(cell.game, column, None), cell.names[column]))
        elif column == GAME:
            labels.append(title_of(cell.game))
        elif hasattr(cell.game, column):
            value = getattr(cell.game, column)
            labels.append(made.label(value, option_label(value)))
        else:
            labels.append(None)
    return labels


class Labeller:
    """Numbers labels where unlike values would share one, and so be merged by a groupby."""

    def __init__(self) -> None:
        self._numbers: dict[Label, dict[Any, int]] = {}

    def label(self, value: Any, wording: Label) -> Label:
        seen = self._numbers.setdefault(wording, {})
        number = seen.setdefault(value, len(seen) + 1)
        return wording if number == 1 else f"{wording} #{number}"
