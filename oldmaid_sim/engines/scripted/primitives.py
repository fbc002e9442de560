"""The few operations of the table for which the compiler has instructions of its own."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import MAX_CARDS, Array


class TableError(ValueError):
    """A script has asked for something impossible."""


class Numbered(int):
    """A card, a rank, a suit or a group. Comparing one with text is a slip, and never true."""

    __slots__ = ()
    __hash__ = int.__hash__

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            raise TableError(
                f"cards, ranks, suits and groups are numbers, and never equal the text {other!r}. "
                "Write table.rank(card) == 12 for a queen, table.suit(card) == 3 for a spade, or "
                "table.group(card) == table.group_named('Witch')"
            )
        return int.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        equal = self.__eq__(other)
        return equal if equal is NotImplemented else not equal


_NUMBERS = list(map(Numbered, [*range(MAX_CARDS), -1]))
as_card: Callable[[int], int] = _NUMBERS.__getitem__


def as_cards(cards: list[int]) -> tuple[int, ...]:
    return tuple(map(as_card, cards))


def blank_list(size: int) -> list[int]:
    return [0] * size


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


def whole_seat(value: Any) -> int:
    if type(value) is int:
        return value
    if isinstance(value, bool | np.bool_):
        fail(
            "{} is a truth value, not a seat; write the seat's number, as in `1 if ... else 0`",
            value,
        )
    return whole(value)


def two_seats(chosen: Any) -> tuple[int, int]:
    if not isinstance(chosen, tuple | list | np.ndarray) or len(chosen) != 2:
        fail("it must return the giver and the taker, not {}", chosen)
    return whole_seat(chosen[0]), whole_seat(chosen[1])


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
