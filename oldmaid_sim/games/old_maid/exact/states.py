"""How the chain's states are stored, and the ways to distribute groups among sets of seats.

An *entry* is one integer that packs a set of holders with the number of groups that have it. A
*row* is an array of entries, and describes all the cards in play. It lists only the sets that
occur, so it stays short both with many groups at a small table and with few cards at a large one.
An entry of 0 is padding.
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
    """The smallest integer type that holds an entry for this many players."""
    return np.min_scalar_type(-(2 ** (players + _COUNT_BITS)))


def entry(holders: Array, groups: Array | int) -> Array:
    entries: Array = holders << _COUNT_BITS | groups
    return entries


def holders_of(entries: Array) -> Array:
    holders: Array = entries >> _COUNT_BITS
    return holders


def group_counts(entries: Array) -> Array:
    groups: Array = entries & 2**_COUNT_BITS - 1
    return groups


def still_in(rows: Array) -> Array:
    """For each row, the set of seats that hold cards."""
    return holders_of(np.bitwise_or.reduce(rows, axis=1)).astype(np.int64)


def cards_left(rows: Array) -> Array:
    cards: Array = (np.bitwise_count(holders_of(rows)) * group_counts(rows)).sum(axis=1)
    return cards


def canonical(rows: Array, width: int) -> Array:
    """Put rows into their one standard form: padding, then an entry for each set, ascending."""
    rows = np.sort(rows, axis=1)
    holders = holders_of(rows)
    repeated = (holders[:, :-1] == holders[:, 1:]) & (holders[:, 1:] != 0)
    for column in np.flatnonzero(repeated.any(axis=0)):
        rows[:, column + 1] += np.where(repeated[:, column], group_counts(rows[:, column]), 0)
    rows[:, :-1][repeated] = 0
    rows[(holders == 0) | (group_counts(rows) == 0)] = 0
    rows.sort(axis=1)
    return np.pad(rows[:, -width:], ((0, 0), (max(width - rows.shape[1], 0), 0)))


def distinct_rows(rows: Array) -> tuple[Array, Array]:
    """Return where each distinct row first occurs, and each row's number among those."""
    # Hashing is several times as fast as the sort in np.unique.
    numbers = np.zeros(len(rows), np.int64)
    for column in rows.T:
        values, distinct = pd.factorize(column)
        numbers = pd.factorize(numbers * len(distinct) + values)[0]
    # Numbers are given out in order, so a row is new exactly where the running maximum rises.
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
    """Every subset of `seats` whose size is in `sizes`, in ascending order."""
    bits = [1 << seat for seat in seats]
    return sorted(sum(chosen) for size in sizes for chosen in combinations(bits, size))


def distribute(
    free: Array, groups: int, sets: list[int], most_ways: float = math.inf
) -> tuple[Array, Array, Array]:
    """Assign each of `groups` groups to one of `sets`, in every way that fits into the hands.

    `sets` must be ascending. `free` has a row for each partial arrangement so far, with each seat's
    free places. For each longer arrangement, this returns the row that it grew from, its new
    entries in descending order, and the places that are still free.
    """
    players = free.shape[1]
    holders = np.array(sets, entry_type(players))
    seats = seats_in(holders, players)
    width = min(groups, len(sets))
    origin, entries = np.arange(len(free)), np.zeros((len(free), width), holders.dtype)
    left, below = np.full(len(free), groups, np.int16), np.full(len(free), len(sets))
    finished = []
    for column in range(width):
        # Either all the groups left go to the lowest set...
        rest = free - left[:, None] * seats[0]
        entries[:, column] = entry(holders[0], left)
        fits = (rest >= 0).all(axis=1)
        finished.append((origin[fits], entries[fits], rest[fits]))

        # ...or some go to another, below any that the row has.
        full = as_holders(free == 0)
        able, ways = [np.zeros(0, np.int64)], sum(len(each) for each, _, _ in finished)
        for number in range(1, len(sets)):
            able.append(np.flatnonzero((below > number) & (full & holders[number] == 0)))
            if (ways := ways + len(able[-1])) > most_ways:
                raise TooManyStates
        row, below = np.concatenate(able), np.repeat(np.arange(len(sets)), list(map(len, able)))
        most = np.where(seats[below], free[row], MAX_CARDS).min(axis=1)
        most = np.minimum(most, left[row])
        if most.sum() > most_ways:
            raise TooManyStates
        row, below = np.repeat(row, most), np.repeat(below, most)
        taken = counting_up(most).astype(np.int16) + 1
        origin, entries, left = origin[row], entries[row], left[row] - taken
        free = free[row] - taken[:, None] * seats[below]
        entries[:, column] = entry(holders[below], taken)

        done = left == 0
        finished.append((origin[done], entries[done], free[done]))
        origin, entries, left, free, below = (
            each[~done] for each in (origin, entries, left, free, below)
        )
    origin, entries, free = map(np.concatenate, zip(*finished, strict=True))
    return origin, entries, free


def counting_up(lengths: Array) -> Array:
    """Concatenate ``range(length)`` for each of some lengths."""
    numbers: Array = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    return numbers


def orderings(entries: Array, dtype: Any) -> Array:
    """For each row, count the ways to choose which actual groups its entries stand for."""
    ways, so_far = np.ones(len(entries), dtype), np.zeros(len(entries), np.int64)
    for groups in group_counts(entries).T:
        so_far += groups
        which, pairs = pd.factorize(so_far * MAX_CARDS + groups)
        choices = [math.comb(*divmod(pair, MAX_CARDS)) for pair in pairs.tolist()]
        ways *= np.array(choices, dtype)[which]
    return ways
