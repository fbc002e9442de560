"""The table's numbers in plain Python, and its operations that the compiler has its own way."""

import dis
import inspect
import operator
import sys
from collections.abc import Callable, Mapping, Set
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any

import numpy as np

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import MAX_CARDS, Array

# Instructions that give one value each. The first two give a constant.
_LOADS = ("LOAD_CONST", "LOAD_SMALL_INT", "LOAD_FAST", "LOAD_FAST_BORROW", "LOAD_DEREF")


class TableError(ValueError):
    """A script has asked for something impossible."""


def never_equals(text: str) -> TableError:
    return TableError(
        f"cards, ranks, suits and groups are numbers, and never equal {text}. "
        "Write card == table.card_named('QS') for that one card, table.rank(card) == 12 for any "
        "queen, or table.suit(card) == 3 for any spade"
    )


class _UnlikeText:
    """Refuses a comparison with text that can never be true, as it is a slip."""

    __slots__ = ()

    def _is_slip(self, other: object) -> bool:
        return isinstance(other, str)

    def __eq__(self, other: object) -> bool:
        if self._is_slip(other):
            raise never_equals(f"the text {other!r}")
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        equal = self.__eq__(other)
        return equal if equal is NotImplemented else not equal

    def __hash__(self) -> int:
        # A set or a dict compares nothing whose hash differs, so look at what the caller searches.
        keys = _searched_by(sys._getframe(1))
        if isinstance(keys, Set | Mapping) and keys and all(map(self._is_slip, keys)):
            raise never_equals(f"the text {min(keys)!r}")
        return super().__hash__()


class Numbered(_UnlikeText, int):
    """A card, a rank, a suit or a group."""

    __slots__ = ()

    def __str__(self) -> str:
        return _Digits(repr(self))


class _Digits(_UnlikeText, str):
    """What `str` makes of a card, which is its number and not its name."""

    __slots__ = ()

    def _is_slip(self, other: object) -> bool:
        return isinstance(other, str) and bool(other.strip("-0123456789"))


def _searched_by(frame: FrameType) -> object:
    """The `keys` of a running `x in keys` or `keys.get(x)`, if it is named or written out there."""
    keys: object = None
    for step, what in _searches(frame.f_code).get(frame.f_lasti, ()):
        if step == "attribute":
            keys = inspect.getattr_static(keys, what, None)
        elif step == "constant":
            keys = what
        else:
            keys = (frame.f_globals if step == "global" else frame.f_locals).get(what)
    return keys


@lru_cache(maxsize=1024)
def _searches(code: CodeType) -> dict[int, list[tuple[str, Any]]]:
    """The steps that lead to the keys, for the offset of each instruction that searches some."""
    searches, steps = {}, list[tuple[str, Any]]()
    gets: dict[object, list[tuple[str, Any]]] = {}  # by where the call starts in the source
    instructions = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
    for at, each in enumerate(instructions):
        name, value, before = each.opname, each.argval, [] if each.is_jump_target else steps
        start, steps = each.positions and each.positions[::2], []
        if name == "CONTAINS_OP":
            searches[each.offset] = before
        elif name in ("PRECALL", "CALL") and start and None not in start:
            searches[each.offset] = gets.get(start, [])
        elif name in ("LOAD_ATTR", "LOAD_METHOD"):
            gets[start] = before if value == "get" else []
            steps = before and [*before, ("attribute", value)]
        elif name in ("LOAD_CONST", "LOAD_GLOBAL"):
            steps = [("constant" if name == "LOAD_CONST" else "global", value)]
        elif "LOAD_FAST" in name or name == "LOAD_DEREF":
            steps = [("local", value[-1] if isinstance(value, tuple) else value)]
        elif name == "BUILD_CONST_KEY_MAP":
            steps = [("constant", set(instructions[at - 1].argval))]
        elif name == "BUILD_MAP":
            items = instructions[at - 2 * value : at]
            keys_are_known = all(key.opname in _LOADS[:2] for key in items[::2])
            if keys_are_known and all(item.opname in _LOADS for item in items):
                steps = [("constant", {key.argval for key in items[::2]})]
    return searches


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
        hint = "; table.card_named gives a named card" if isinstance(value, str) else ""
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


def is_given(argument: Any) -> bool:
    return argument is not ...


def is_list(value: Any) -> bool:
    return isinstance(value, tuple | list | np.ndarray)


def as_list(value: Any) -> Any:
    """Tells the compiler what `is_list` has found."""
    return value


def two_seats(chosen: Any) -> tuple[int, int]:
    if not is_list(chosen) or len(chosen) != 2:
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
