"""The few operations of the table that `numba_types.PRIMITIVES` replaces in compiled code."""

import operator
from typing import Any

import numpy as np

from oldmaid_sim._util import checks
from oldmaid_sim._util.arrays import Array


class TableError(ValueError):
    """A script has asked for something impossible."""


def fail(problem: str, value: Any) -> None:
    raise TableError(problem.format(checks.shown(value)))


def whole(value: Any) -> int:
    """A plain int, from what a script gives as a seat, a card or the like."""
    try:
        return operator.index(value)
    except TypeError:
        if isinstance(value, np.bool_):
            return int(value)
        hint = "; table.group_named gives a named card's group" if isinstance(value, str) else ""
        raise TableError(f"{checks.shown(value)} is not a whole number{hint}") from None


def two_seats(chosen: Any) -> tuple[int, int]:
    if not isinstance(chosen, tuple | list | np.ndarray) or len(chosen) != 2:
        fail("it must return the giver and the taker, not {}", chosen)
    return whole(chosen[0]), whole(chosen[1])


def is_halted(flag: Array) -> bool:
    return bool(flag[0])


def bit_count(mask: int) -> int:
    return mask.bit_count()


def lowest_bit(mask: int) -> int:
    """The position of the lowest set bit."""
    return (mask & -mask).bit_length() - 1


def nth_bit(mask: int, place: int) -> int:
    """The position of the set bit that has `place` others below it."""
    for _ in range(place):
        mask &= mask - 1
    return lowest_bit(mask)


def tuple_at(items: list[int], start: int, size: int) -> tuple[int, ...]:
    return tuple(items[start : start + size])


def code_point(text: str, at: int) -> int:
    return ord(text[at])
