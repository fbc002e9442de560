"""The few operations that the compiled engine does in its own way. All else is one source."""

import operator
from typing import Any

import numpy as np

from oldmaid_sim._util import checks
from oldmaid_sim._util.arrays import Array


class RuleError(ValueError):
    """A rule has asked for something that can't be."""


def fail(problem: str, value: Any) -> None:
    raise RuleError(problem.format(checks.shown(value)))


def whole(value: Any) -> int:
    """A Python int, from what a rule gives as a seat, a card or the like."""
    try:
        return operator.index(value)
    except TypeError:
        if isinstance(value, np.bool_):
            return int(value)
        raise RuleError(f"{checks.shown(value)} is not a whole number") from None


def two_seats(chosen: Any) -> tuple[int, int]:
    if not isinstance(chosen, tuple | list | np.ndarray) or len(chosen) != 2:
        fail("it must return the giver and the taker, not {}", chosen)
    return whole(chosen[0]), whole(chosen[1])


def is_halted(flag: Array) -> bool:
    return bool(flag[0])


def bit_count(mask: int) -> int:
    return mask.bit_count()


def lowest_bit(mask: int) -> int:
    """Its position."""
    return (mask & -mask).bit_length() - 1


def nth_bit(mask: int, place: int) -> int:
    """The position of the set bit that has `place` others below it."""
    for _ in range(place):
        mask &= mask - 1
    return lowest_bit(mask)
