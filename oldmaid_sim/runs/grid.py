"""From a sweep's arguments to its cells, all validated."""

import math
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from oldmaid_sim import checks
from oldmaid_sim.analysis.cells import GAME, Cell, Label, Labeller
from oldmaid_sim.core.game import Game, check_game, check_option_names, check_own_code
from oldmaid_sim.core.naming import option_label, title_of
from oldmaid_sim.limits import MAX_CELLS
from oldmaid_sim.runs.engine_choice import check_playable


class _Value(NamedTuple):
    value: Any
    name: Label = None  # the user's label for it, if any

    @property
    def label(self) -> Label:
        return option_label(self.value) if self.name is None else self.name


def cells_of(
    game: object, grid: object, engine: str, *, skip_impossible: bool
) -> tuple[list[Cell], list[dict[str, Label]]]:
    """The cells in the grid's order, the last option changing fastest, and those skipped."""
    if not (grid is None or isinstance(grid, Mapping)):
        raise TypeError(
            "grid must map options to lists of values, as {'players': [3, 4]} does, "
            f"not {checks.shown(grid)}"
        )
    swept = tuple(grid or ())
    games = [_Value(check_game(game))] if isinstance(game, Game) else _labelled_games(game, swept)
    options = {
        option: _values(f"grid[{option!r}]", values) for option, values in (grid or {}).items()
    }
    for kind in {type(each.value) for each in games}:
        check_option_names(kind, options)
    size = len(games) * math.prod(map(len, options.values()))
    if size > MAX_CELLS:
        raise ValueError(f"the sweep has {size:,} cells, and the limit is {MAX_CELLS:,}")

    axes = (*([] if isinstance(game, Game) else [GAME]), *options)
    cells, skipped = [], []
    for base, *values in product(games, *options.values()):
        changes = dict(zip(options, values, strict=True))
        chosen = {GAME: base, **changes}
        try:
            variant = base.value.replace(**{name: each.value for name, each in changes.items()})
        except (TypeError, ValueError) as error:
            labels = {axis: chosen[axis].label for axis in axes}
            if not skip_impossible or type(error) is not ValueError:
                raise _in_cell(labels, error, could_skip=type(error) is ValueError) from None
            skipped.append({**labels, "reason": str(error)})
            continue
        try:
            check_playable(variant, engine)
        except ValueError as error:
            raise _in_cell({axis: chosen[axis].label for axis in axes}, error) from None
        names = {axis: chosen[axis].name for axis in axes if chosen[axis].name is not None}
        cells.append(Cell(variant, axes, names))
    if not cells:
        raise ValueError(f"every cell is impossible; the first because {skipped[0]['reason']}")
    check_own_code([cell.game for cell in cells])
    return cells, skipped


def check_label(label: object) -> Label:
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, int) and abs(label) >= 2**63:
        return str(label)
    if isinstance(label, str | int) or (isinstance(label, float) and math.isfinite(label)):
        return label
    raise TypeError(f"a label must be text or a number, not {checks.shown(label)}")


def _labelled_games(games: object, swept: tuple[str, ...]) -> list[_Value]:
    if isinstance(games, str) or not isinstance(games, Iterable):
        check_game(games)
    labelled, titles = [], Labeller()
    for position, (game, name) in enumerate(_values("game", games)):
        check_game(game, f"game[{position if name is None else name!r}]")
        if name is None:
            name = titles.label(position, title_of(game, leave_out=swept))
        labelled.append(_Value(game, name))
    return labelled


def _values(name: str, values: object) -> list[_Value]:
    if isinstance(values, Mapping):
        listed = [_Value(value, check_label(label)) for label, value in values.items()]
    elif isinstance(values, str) or not isinstance(values, Iterable):
        listed = [_Value(values)]
    else:
        listed = [
            _Value(each) for each in checks.items_of(name, values, MAX_CELLS, wanted="a list")
        ]
    if not listed:
        raise ValueError(f"{name} is empty, so the sweep would have no cells")
    return listed


def _in_cell(labels: dict[str, Label], error: Exception, *, could_skip: bool = False) -> Exception:
    cell = ", ".join(f"{axis}={checks.shown(label)}" for axis, label in labels.items())
    message = f"in the cell {cell}: {error}" if cell else str(error)
    hint = f" ({checks.setting('skip_impossible', True)} leaves such cells out)" * could_skip
    return (TypeError if isinstance(error, TypeError) else ValueError)(message + hint)
