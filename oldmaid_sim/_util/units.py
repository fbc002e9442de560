"""The units of a table's columns, carried in its `attrs`.

pandas keeps `attrs` through arithmetic and assignment, which change what a column holds. So a
unit is recorded with the values that it is true of, and applies to no others.
"""

import base64
import numbers
from collections.abc import Hashable, Mapping
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from oldmaid_sim._util.arrays import Array

BOUNDS = ("estimate", "low", "high")

Table = TypeVar("Table", pd.DataFrame, "pd.Series[Any]")


def with_units(table: Table, units: Mapping[Any, str], measure: str | None = None) -> Table:
    """Record the units of some columns, or of a Series' entries. Absent ones are passed over.

    With a `measure`, the units are those of that measure's rows in a comparison.
    """
    rows = table if measure is None else table[table["measure"].eq(measure)]
    # The values are packed as text, since pandas copies `attrs` often and may save them as JSON.
    records: list[list[str | None]] = [
        [str(name), measure, unit, base64.b64encode(_numbers(rows[name]).tobytes()).decode()]
        for name, unit in units.items()
        if name in table
    ]
    table.attrs["units"] = [*table.attrs.get("units", ()), *records]
    return table


def unit_of(table: pd.DataFrame, name: Hashable, measure: Any = None) -> str:
    """A column's recorded unit, or "number" if it has none or no longer holds those values."""
    values = _numbers(table[name])
    units = {
        unit
        for column, its_measure, unit, packed in table.attrs.get("units", ())
        if column == str(name) and (measure is None or its_measure in (None, measure))
        if np.isin(values, np.frombuffer(base64.b64decode(packed), "<f8")).all()
    }
    return units.pop() if len(units) == 1 else "number"


def _numbers(values: Any) -> Array:
    found: Array = np.atleast_1d(values)
    if found.dtype.kind != "f":
        found = np.array([value for value in found.flat if isinstance(value, numbers.Real)], float)
    return np.asarray(found[~np.isnan(found)], "<f8")
