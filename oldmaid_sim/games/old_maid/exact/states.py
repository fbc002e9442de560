"""How a state of the chain is stored, and the ways to share groups among sets of seats.

A row names only the sets that it has, so it stays narrow with many groups at a small table, and
with few cards at a large one. An entry of 0 is padding.
"""

import math
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from oldmaid_sim._util.arrays import Array
from oldmaid_sim._util.limits import MAX_CARDS
from oldmaid_sim.games.old_maid.exact import TooManyStates

_COUNT_BITS = (MAX_CARDS // 2).bit_length()


def entry_type(players: int) -> np.dtype[Any]:
    return np.min_scalar_type(-(2 ** (players + _COUNT_BITS)))


def entry(holders: Array, groups: Array | int) -> Array:
    entries: Array = holders << _COUNT_BITS | groups
    return entries


def holders_of(entries: Array) -> Array:
    holders: Array = entries >> _COUNT_BITS
    return holders


def groups_of(entries: Array) -> Array:
    groups: Array = entries & 2**_COUNT_BITS - 1
    return groups


def still_in(rows: Array) -> Array:
    """The set of seats with cards."""
    return holders_of(np.bitwise_or.reduce(rows, axis=1)).astype(np.int64)


def cards_left(rows: Array) -> Array:
    cards: Array = (np.bitwise_count(holders_of(rows)) * groups_of(rows)).sum(axis=1)
    return cards


def tidy(rows: Array, width: int) -> Array:
    """The one spelling of each row: an entry for each set with cards, ascending after padding."""
    rows = np.sort(rows, axis=1)
    holders = holders_of(rows)
    repeated = (holders[:, :-1] == holders[:, 1:]) & (holders[:, 1:] != 0)
    for column in np.flatnonzero(repeated.any(axis=0)):
        rows[:, column + 1] += np.where(repeated[:, column], groups_of(rows[:, column]), 0)
    rows[:, :-1][repeated] = 0
    rows[(holders == 0) | (groups_of(rows) == 0)] = 0
    rows.sort(axis=1)
    return np.pad(rows[:, -width:], ((0, 0), (max(width - rows.shape[1], 0), 0)))


def row_numbers(rows: Array) -> tuple[Array, Array]:
    """The first of each distinct row, and for every row which of those it is."""
    # Hashing is several times as fast as the sort in np.unique.
    numbers = np.zeros(len(rows), np.int64)
    for column in rows.T:
        values, distinct = pd.factorize(column)
        numbers = pd.factorize(numbers * len(distinct) + values)[0]
    # Numbers are given out in order, so each first raises the highest so far.
    return np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1)), numbers


def seats_in(holders: Array, players: int) -> Array:
    """Sets of seats as 0s and 1s, on a new last axis."""
    bits: Array = holders[..., None] >> np.arange(players, dtype=holders.dtype) & 1
    return bits.astype(np.int16)


def as_holders(bits: Array) -> Array:
    """The inverse of `seats_in`."""
    holders: Array = bits @ (1 << np.arange(bits.shape[-1]))
    return holders.astype(entry_type(bits.shape[-1]))


def sets_of(seats: Iterable[int], sizes: Iterable[int]) -> list[int]:
    """Every set of some seats that has one of some sizes, ascending."""
    bits = [1 << seat for seat in seats]
    return sorted(sum(chosen) for size in sizes for chosen in combinations(bits, size))


def share_out(
    room: Array, groups: int, sets: list[int], most_ways: float = math.inf
) -> tuple[Array, Array, Array]:
    """Give each of some groups one of some ascending sets of seats, in every way that fits.

    `room` has a row of each seat's free places for every way so far. For each new way this
    returns the row that it grew from, its entries in descending order, and the room left.
    """
    players = room.shape[1]
    holders = np.array(sets, entry_type(players))
    seats = seats_in(holders, players)
    width = min(groups, len(sets))
    origin, entries = np.arange(len(room)), np.zeros((len(room), width), holders.dtype)
    left, below = np.full(len(room), groups, np.int16), np.full(len(room), len(sets))
    finished = []
    for column in range(width):
        # Either all the groups left go to the lowest set...
        rest = room - left[:, None] * seats[0]
        entries[:, column] = entry(holders[0], left)
        fits = (rest >= 0).all(axis=1)
        finished.append((origin[fits], entries[fits], rest[fits]))

        # ...or some go to another, below any that the row has.
        full = as_holders(room == 0)
        able, ways = [np.zeros(0, np.int64)], sum(len(each) for each, _, _ in finished)
        for number in range(1, len(sets)):
            able.append(np.flatnonzero((below > number) & (full & holders[number] == 0)))
            if (ways := ways + len(able[-1])) > most_ways:
                raise TooManyStates
        row, below = np.concatenate(able), np.repeat(np.arange(len(sets)), list(map(len, able)))
        most = np.where(seats[below], room[row], MAX_CARDS).min(axis=1)
        most = np.minimum(most, left[row])
        if most.sum() > most_ways:
            raise TooManyStates
        row, below = np.repeat(row, most), np.repeat(below, most)
        taken = counting_up(most).astype(np.int16) + 1
        origin, entries, left = origin[row], entries[row], left[row] - taken
        room = room[row] - taken[:, None] * seats[below]
        entries[:, column] = entry(holders[below], taken)

        done = left == 0
        finished.append((origin[done], entries[done], room[done]))
        origin, entries, left, room, below = (
            each[~done] for each in (origin, entries, left, room, below)
        )
    origin, entries, room = map(np.concatenate, zip(*finished, strict=True))
    return origin, entries, room


def counting_up(lengths: Array) -> Array:
    """0, 1, 2 and so on for each length in turn."""
    numbers: Array = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    return numbers


def orderings(entries: Array, dtype: Any) -> Array:
    """The ways to choose which real groups each of a row's entries stands for."""
    ways, so_far = np.ones(len(entries), dtype), np.zeros(len(entries), np.int64)
    for groups in groups_of(entries).T:
        so_far += groups
        which, pairs = pd.factorize(so_far * MAX_CARDS + groups)
        choices = [math.comb(*divmod(pair, MAX_CARDS)) for pair in pairs.tolist()]
        ways *= np.array(choices, dtype)[which]
    return ways
