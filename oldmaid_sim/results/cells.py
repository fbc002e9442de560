"""The cells of a sweep, the labels that tell them apart, and finding cells by label."""

import dataclasses
import math
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from oldmaid_sim.core import checks
from oldmaid_sim.core.columns import is_sweep_column
from oldmaid_sim.core.game import Game, check_option_names, option_names
from oldmaid_sim.core.wording import (
    counted,
    option_in_words,
    option_label,
    shared_title,
    title_in_words,
    title_of,
)
from oldmaid_sim.engines.scripted.fingerprint import Fingerprint
from oldmaid_sim.results.result import Result
from oldmaid_sim.results.summary import model_note
from oldmaid_sim.results.tables import contending_seats, fair_share

GAME = "game"  # the axis of a list or mapping of games

Label = int | float | str | None


# A sweep reads and changes the fields of a game's rules as if they were options of the game.
# A field is named "rules.RobTheRich.percent", or "rules.percent" if only one rule has that field.


def is_rule_field(name: object) -> bool:
    return isinstance(name, str) and "." in name


def check_names(game: Game, names: Collection[str]) -> None:
    """Refuse unknown options. Rules' fields are checked later, since the rules may change too."""
    unknown = [name for name in names if not is_rule_field(name) and name not in option_names(game)]
    for rule in game._traits.rule_fields:
        for name in rule.fields.keys() & unknown:
            raise TypeError(f"{name!r} is a field of {rule.name}, so write '{rule.option}.{name}'")
    check_option_names(type(game), unknown)


def with_changes(game: Game, changes: Mapping[str, Any]) -> Game:
    """Like `game.replace`, but the changes may also be to fields of the game's rules."""
    options = {name: value for name, value in changes.items() if not is_rule_field(name)}
    fields = {name: value for name, value in changes.items() if is_rule_field(name)}
    if any(name.partition(".")[0] in options for name in fields):  # The fields are of new rules.
        game, options = game.replace(**options), {}
    by_rule: dict[int, dict[str, Any]] = {}
    for name, value in fields.items():
        at, field = _find_field(game, name)
        if field in by_rule.setdefault(at, {}):
            raise TypeError(f"{name} is given twice, under two names")
        by_rule[at][field] = value
    for at, values in by_rule.items():
        option, name, _ = game._traits.rule_fields[at]
        held = options.get(option, getattr(game, option))
        rules = list(held) if isinstance(held, tuple | list) else [held]
        if not all(hasattr(rules[at], field) for field in values):
            raise TypeError(f"the rule {name} was loaded without its code, so it cannot be changed")
        rules[at] = dataclasses.replace(rules[at], **values)
        options[option] = rules
    return game.replace(**options)


def _field_in_words(game: Game, name: str) -> str:
    """Such as "RobTheRich percent", for a chart."""
    at, field = _find_field(game, name)
    return f"{game._traits.rule_fields[at].name} {field.replace('_', ' ')}"


def _label_without_fields(game: Game, option: str, names: Collection[str]) -> str | None:
    """A label for an option's rules that shows the named fields by name, as "RobTheRich(percent)".

    It is None if the option has none of those fields.
    """
    rules = game._traits.rule_fields
    hidden = {found for name, found in _fields(game).items() if name in names} if names else set()
    if not any(rules[at].option == option for at, _ in hidden):
        return None
    labels = []
    for at, rule in enumerate(rules):
        shown = [
            field if (at, field) in hidden else str(option_label((value,)))
            for field, value in rule.fields.items()
        ]
        labels.append(f"{rule.name}({', '.join(shown)})")
    return " / ".join(labels)


def _fields(game: Game) -> dict[str, tuple[int, str]]:
    """For each name that fits exactly one field, the position of its rule and the field."""
    found = [
        (f"{prefix}.{field}", (at, field))
        for at, rule in enumerate(game._traits.rule_fields)
        for field in rule.fields
        for prefix in (rule.option, f"{rule.option}.{rule.name}")
    ]
    times = Counter(name for name, _ in found)
    return {name: field for name, field in found if times[name] == 1}


def _find_field(game: Game, name: str) -> tuple[int, str]:
    fields = _fields(game)
    if name in fields:
        return fields[name]
    known = ", ".join(each for each in fields if each.count(".") == 2)
    raise TypeError(
        f"{checks.shown(name)} must name one field of one of the game's rules; "
        + (f"use one of {known}" if known else "this game has no such field to change")
    )


@dataclass(eq=False)
class Cell:
    """One game of a sweep, and its result so far."""

    game: Game
    axes: tuple[str, ...]  # what the sweep varied
    names: dict[str, Label]  # the user's own labels, by axis
    wanted: int | None = None  # games; None for a cell that is solved exactly
    result: Result | None = None
    fingerprint: Fingerprint | None = None  # only in a store, from format 4

    @cached_property
    def options(self) -> dict[str, Any]:
        """The game's options and its rules' fields, by name."""
        rules, fields = self.game._traits.rule_fields, _fields(self.game)
        options = {name: getattr(self.game, name) for name in option_names(self.game)}
        return options | {name: rules[at].fields[field] for name, (at, field) in fields.items()}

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
        """The mean of the contending seats' chances for each of them, and 0 for the others."""
        game, frequencies = self.game, self.result._frequencies if self.result else None
        if game.players == 1 or (frequencies is None and game._traits.any_seats):
            return [math.nan] * game.players
        seats = contending_seats(game, frequencies)
        fair = fair_share(game, frequencies) if frequencies else 1 / len(seats)
        return [fair * (seat in seats) for seat in range(game.players)]


def check_label(label: object) -> Label:
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, int) and abs(label) >= 2**63:
        return str(label)
    if isinstance(label, str | int) or (isinstance(label, float) and math.isfinite(label)):
        return label
    raise TypeError(f"a label must be text or a number, not {checks.shown(label)}")


def _label_columns(cells: Sequence[Cell]) -> dict[str, list[Label]]:
    """A column for each axis, and for each other option in which the games differ."""
    columns = dict.fromkeys(axis for cell in cells for axis in cell.axes)
    fields = list(filter(is_rule_field, columns))
    kinds = dict.fromkeys(type(cell.game) for cell in cells)
    if len(kinds) > 1:
        columns = {GAME: None} | columns
    for option in dict.fromkeys(option for kind in kinds for option in option_names(kind)):
        values = {_value(cell, option, fields)[0] for cell in cells if option in cell.options}
        if len(values) > 1:
            columns[option] = None
        elif _label_without_fields(cells[0].game, option, fields):
            columns.pop(option, None)  # The columns of its fields say all that differs.
    labels = {_column_name(cells, column): _column(cells, column, fields) for column in columns}
    solved = {cell.game for cell in cells if cell.wanted is None}
    # A store can hold a game both ways.
    if any(cell.wanted and cell.game in solved for cell in cells):
        labels["method"] = ["simulated" if cell.wanted else "exact" for cell in cells]
    if len(set(editions := _editions(cells))) > 1:
        taken = "code" in labels or any(is_sweep_column("code", cell.game) for cell in cells)
        labels["code (edition)" if taken else "code"] = editions
    return labels


def _editions(cells: Sequence[Cell]) -> list[Label]:
    """Tell apart the code that has gone by one name. A store lists its latest sweep first."""
    values_of: dict[object, dict[str, int]] = {}
    editions_of: dict[object, dict[object, int]] = {}
    labels: list[Label] = []
    for cell in cells:
        own_code = cell.game._traits.own_code
        code, values = cell.fingerprint or ("", "")
        # An option's column already tells its versions apart, but a game's own has no column.
        names = tuple((own.name, own.option and own.version) for own in own_code)
        seen = values_of.setdefault((cell.game, code), {})
        edition = code, seen.setdefault(values, len(seen)), *(own.version for own in own_code)
        editions = editions_of.setdefault(names, {})
        age = editions.setdefault(edition, len(editions))
        labels.append("latest" if age == 0 else "earlier" if age == 1 else f"earlier #{age}")
    return labels


def without_repeats(cells: Sequence[Cell]) -> list[Cell]:
    """The first of each set of cells that a table would show as the same row."""
    columns = _label_columns(cells).values()
    first: dict[object, Cell] = {}
    for row, cell in enumerate(cells):
        first.setdefault((cell.game, *(column[row] for column in columns)), cell)
    return list(first.values())


def _column_name(cells: Sequence[Cell], column: str) -> str:
    """A store can join sweeps that differ in an option which is named like a column of results."""
    clashes = column != GAME and any(is_sweep_column(column, cell.game) for cell in cells)
    return f"{column} (option)" if clashes else column


def _column(cells: Sequence[Cell], column: str, fields: Sequence[str]) -> list[Label]:
    labels: list[Label] = []
    made = Labeller()
    for cell in cells:
        value, label = _value(cell, column, fields) if column in cell.options else (None, None)
        if column in cell.names:
            labels.append(made.label(value, cell.names[column]))
        elif column == GAME:
            labels.append(title_of(cell.game))
        else:
            labels.append(made.label(value, label))
    return labels


def _value(cell: Cell, option: str, fields: Sequence[str]) -> tuple[Any, Label]:
    """An option's value and label. A rule's swept `fields` are left to their own columns."""
    if label := _label_without_fields(cell.game, option, fields):
        return (label, *(own.version for own in cell.game._traits.own_code)), label
    return cell.options[option], _label(option, cell.options[option])


def _label(option: str, value: Any) -> Label:
    """A number stays a number, so that it can be sorted and plotted."""
    if is_rule_field(option) and isinstance(value, tuple) and len(value) == 1:
        (value,) = value  # A rule keeps a single number as a tuple if the field takes several.
    return value if isinstance(value, float) else option_label(value)


class Labeller:
    """Adds a number to a label that different values share, so that a groupby keeps them apart."""

    def __init__(self) -> None:
        self._numbers: dict[Label, dict[Any, int]] = {}

    def label(self, value: Any, wording: Label) -> Label:
        seen = self._numbers.setdefault(wording, {})
        number = seen.setdefault(value, len(seen) + 1)
        return wording if number == 1 else f"{wording} #{number}"


class LabelledCells:
    """A sweep's cells with their columns of labels. A row is a cell's place in the sweep."""

    def __init__(self, cells: Sequence[Cell], seed: int) -> None:
        self.cells = cells
        self.seed = seed
        self.labels = _label_columns(cells)

    def title(self) -> str:
        return shared_title([cell.game for cell in self.cells])

    def source(self) -> str:
        played = [cell.played for cell in self.cells if cell.played is not None]
        model = model_note([cell.game for cell in self.cells])
        if not played:
            return f"exact solutions{model}"
        fewest = f"{min(played):,} to " if min(played) < max(played) else ""
        games = fewest + counted(max(played), "game")
        if len(played) < len(self.cells):
            return f"{games} each where simulated, seed {self.seed}; the others exact{model}"
        return f"{games} each, seed {self.seed}{model}"

    def in_words(self, column: str) -> list[str]:
        """Each cell's label in a column, as a chart words it."""
        labelled = zip(self.cells, self.labels[column], strict=True)
        return [_in_words(cell, column, label) for cell, label in labelled]

    def comparison_in_words(
        self, title: str, option: str, base: int, others: Sequence[str]
    ) -> dict[str, str]:
        """A chart's words for a comparison's title, and for each "column=label" in its table."""
        games = [cell.game for cell in self.cells]
        words = {title: f"Compared with {self.in_words(option)[base]}: {title_in_words(*games)}"}
        for name, column in {"variant": option, **{other: other for other in others}}.items():
            pairs = zip(self.labels[column], self.in_words(column), strict=True)
            words |= {f"{name}={label}": worded for label, worded in pairs}
        return words

    def heading(self, column: str) -> str:
        if is_rule_field(column):
            having = (cell.game for cell in self.cells if column in cell.options)
            return " or ".join(dict.fromkeys(_field_in_words(game, column) for game in having))
        games = [cell.game for cell in self.cells if hasattr(cell.game, column)]
        return games[0]._option_phrases.heading(games[0], column) if games else column.capitalize()

    def label_table(self) -> pd.DataFrame:
        columns = {
            name: integers(labels) if {*map(type, labels)} <= {int, type(None)} else labels
            for name, labels in self.labels.items()
        }
        return pd.DataFrame(columns, index=pd.RangeIndex(len(self.cells)))

    def values_on(self, axis: str) -> dict[Label, Any]:
        """An axis's values by label, in the grid's order even if cells were skipped."""
        values: dict[Label, Any] = {}
        for cell, label in zip(self.cells, self.labels[axis], strict=True):
            values.setdefault(label, cell.game if axis == GAME else cell.options[axis])
        axes = self.cells[0].axes
        rows = zip(*(self.labels[each] for each in axes[: axes.index(axis) + 1]), strict=True)
        order = TopologicalSorter[Label](dict.fromkeys(values, ()))
        for before, after in pairwise(rows):
            if before[:-1] == after[:-1] and before != after:
                order.add(after[-1], before[-1])
        return {label: values[label] for label in order.static_order()}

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
        """Pairs of rows: one of `bases`, and another that differs from it only in `option`."""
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
        if option == GAME:  # The options that are not axes are what makes the games differ.
            return [column for column in others if column in axes]
        return others if option in axes else [column for column in others if column != GAME]


def rows_where(where: Mapping[str, Any], rows_with: Callable[[str, Any], set[int]]) -> list[int]:
    """The rows that `where=` picks. `rows_with` finds those with one option's value."""
    if not isinstance(where, Mapping):
        raise TypeError(f"where must map options to values, not {checks.shown(where)}")
    picked = []
    for option, value in where.items():
        # A list that is itself one value of the option, such as a bluff, means that value.
        found = [rows_with(option, value)]
        if not found[0] and isinstance(value, list | tuple | range | set | np.ndarray):
            found = [rows_with(option, each) for each in value]
        picked.append(set().union(*found) if all(found) else set())
    if not (rows := set.intersection(*picked)):
        raise ValueError(f"no variant matches {checks.shown(where)}, or one of its values")
    return sorted(rows)


def _in_words(cell: Cell, column: str, label: Label) -> str:
    if column == GAME:
        return title_in_words(cell.game) if label == title_of(cell.game) else str(label)
    if column not in cell.options:
        return "does not apply" if label is None else str(label)
    if label == _label(column, cell.options[column]):
        if is_rule_field(column):
            return f"{_field_in_words(cell.game, column)} {label}"
        return option_in_words(cell.game, column)
    return str(label)  # This is the user's own label, or one that `Labeller` has numbered.


def _has_value(cell: Cell, option: str, value: Any) -> bool:
    try:
        return with_changes(cell.game, {option: value}) == cell.game
    except (TypeError, ValueError):  # A rule from a store has no code, and so can't be changed.
        return is_rule_field(option) and cell.options.get(option, ...) == _as_tuple(value)


def _as_tuple(value: Any) -> Any:
    return tuple(map(_as_tuple, value)) if isinstance(value, list | tuple) else value


def integers(values: Sequence[Any]) -> Any:
    """Plain integers, or pandas' nullable ones if some are missing."""
    array = pd.array(list(values), dtype="Int64")
    return array if array.isna().any() else array.to_numpy(np.int64)
