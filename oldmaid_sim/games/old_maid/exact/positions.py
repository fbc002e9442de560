"""The states that a position can stand for, and the probability of each.

The hidden card's place counts as one more seat. A group's unnamed cards go one each to a set of
seats, and the rest go to the discards. Each such set counts once for every way to assign the
group's actual cards to its seats.
"""

import math
from collections import Counter
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.games.old_maid.exact import TooManyStates
from oldmaid_sim.games.old_maid.exact.deals import DealShape, deal_of
from oldmaid_sim.games.old_maid.exact.states import (
    canonical,
    counting_up,
    distinct_rows,
    distribute,
    entry,
    entry_type,
    group_counts,
    holders_of,
    orderings,
    seats_in,
    sets_of,
)
from oldmaid_sim.games.old_maid.rules import OldMaid, position_of


class _Kind(NamedTuple):
    """What is known about a group. Groups of the same kind are interchangeable."""

    holders: int  # the seats that hold its named cards
    unnamed: int  # the number of its other cards
    open_seats: tuple[int, ...]  # where an unnamed card may be
    parity: int  # 1 if an odd number of the unnamed cards must be in play, and otherwise 0

    @property
    def spreads(self) -> range:
        """The numbers of seats that can hold the unnamed cards."""
        return range(self.parity, min(self.unnamed, len(self.open_seats)) + 1, 2)

    @property
    def choices(self) -> int:
        """The number of sets of seats that can hold the unnamed cards."""
        return sum(math.comb(len(self.open_seats), spread) for spread in self.spreads)


class _Arrangements(NamedTuple):
    """The ways to place some of the groups, with a row for each."""

    rows: Array
    free: Array  # each seat's unseen places that are still free
    ways: Array


def arrangements(game: OldMaid, most: int, *, fractions: bool) -> tuple[Array, Array]:
    """Return the possible rows and their probabilities.

    The groups are split into two halves that are placed separately. Two arrangements are then
    joined wherever together they fill the unseen places exactly.
    """
    kinds, free = _kinds(game), np.array([_unseen_places(game)], np.int16)
    left, right = (
        _place(half, kinds, free, most, object if fractions else float) for half in _halves(kinds)
    )
    keys = distinct_rows(np.vstack([left.free, free - right.free]))[1]
    left_keys, right_keys = keys[: len(left.free)], keys[len(left.free) :]
    order = np.argsort(right_keys, kind="stable")
    first, end = (np.searchsorted(right_keys[order], left_keys, side) for side in ("left", "right"))
    if (end - first).sum() > most:
        raise TooManyStates
    on_left = np.repeat(np.arange(len(first)), end - first)
    on_right = order[first[on_left] + counting_up(end - first)]
    rows, _, ways = _merged(
        np.hstack([left.rows[on_left], right.rows[on_right]]),
        np.zeros((len(on_left), 0), np.int16),
        left.ways[on_left] * right.ways[on_right],
    )
    total = Fraction(ways.sum()) if fractions else ways.sum()
    return rows.astype(entry_type(game.players)), ways / total


def like_a_deal(game: OldMaid) -> DealShape:
    """A deal that can leave every state that the position can, for estimating the cost."""
    hands = np.array(_unseen_places(game)[:-1])
    spreads, may_be_hidden = [], []
    for kind, groups in _kinds(game).items():
        hands += groups * seats_in(np.array(kind.holders), game.players)
        widest = kind.holders.bit_count() + kind.spreads[-1]
        if game.players in kind.open_seats and kind.spreads[-1]:
            may_be_hidden.append(widest)
        spreads += [widest] * groups
    if may_be_hidden:
        spreads[spreads.index(max(may_be_hidden))] -= 1
    return deal_of(spreads, hands.tolist())


def _unseen_places(game: OldMaid) -> list[int]:
    return [*position_of(game).unseen, int(game.deck.hidden)]


def _kinds(game: OldMaid) -> Counter[_Kind]:
    position = position_of(game)
    kinds: Counter[_Kind] = Counter()
    for group, unnamed in enumerate(position.unnamed):
        holders = [seat for seat, held in enumerate(position.held) if group in held]
        seats = [seat for seat, more in enumerate(position.unseen) if more and seat not in holders]
        seats += [game.players] * (group in position.hideable)
        parity = (len(unnamed) + (group in position.half_discarded)) % 2
        kinds[_Kind(sum(1 << seat for seat in holders), len(unnamed), tuple(seats), parity)] += 1
    return kinds


def _halves(kinds: Counter[_Kind]) -> list[list[_Kind]]:
    """Split the kinds into two lists with about equally many arrangements, largest first."""
    sizes = {kind: math.comb(groups + kind.choices - 1, groups) for kind, groups in kinds.items()}
    halves: list[list[_Kind]] = [[], []]
    for kind in sorted(sizes, key=sizes.__getitem__, reverse=True):
        min(halves, key=lambda half: math.prod(sizes[each] for each in half)).append(kind)
    return halves


def _place(
    half: list[_Kind], kinds: Counter[_Kind], free: Array, most: int, dtype: Any
) -> _Arrangements:
    seats = free.shape[1]
    rows, ways = np.zeros((1, 1), entry_type(seats)), np.ones(1, dtype)
    to_come = kinds.copy()
    for kind in half:
        if kind.choices > most:
            raise TooManyStates
        sets = sets_of(kind.open_seats, kind.spreads)
        origin, entries, free = distribute(free, to_come.pop(kind), sets, most)
        can_fill = _can_fill(free, to_come)
        origin, entries, free = origin[can_fill], entries[can_fill], free[can_fill]

        chosen, groups = holders_of(entries), group_counts(entries)
        line_ups = np.array([math.perm(kind.unnamed, spread) for spread in range(seats + 1)], dtype)
        these = (line_ups[np.bitwise_count(chosen)] ** groups.astype(dtype)).prod(axis=1)
        ways = ways[origin] * these * orderings(entries, dtype)
        in_hands = chosen & (1 << seats - 1) - 1 | kind.holders
        rows, free, ways = _merged(np.hstack([rows[origin], entry(in_hands, groups)]), free, ways)
        if dtype is float:
            ways /= ways.max()
    return _Arrangements(rows, free, ways)


def _can_fill(free: Array, to_come: Counter[_Kind]) -> Array:
    """Which arrangements have neither too many nor too few free places for the other groups."""
    each_seat = np.zeros(free.shape[1], np.int64)
    for kind, groups in to_come.items():
        each_seat[list(kind.open_seats)] += groups * (kind.spreads[-1] > 0)
    least, most = (
        sum(groups * kind.spreads[end] for kind, groups in to_come.items()) for end in (0, -1)
    )
    places = free.sum(axis=1)
    can_fill: Array = (free <= each_seat).all(axis=1) & (least <= places) & (places <= most)
    return can_fill


def _merged(rows: Array, free: Array, ways: Array) -> _Arrangements:
    """Merge equal arrangements, and add up their ways."""
    rows = canonical(rows, rows.shape[1])
    rows = rows[:, -max(np.count_nonzero(rows, axis=1).max(), 1) :]
    firsts, numbers = distinct_rows(np.hstack([rows, free]))
    total = np.zeros(len(firsts), ways.dtype)
    np.add.at(total, numbers, ways)
    return _Arrangements(rows[firsts], free[firsts], total)
