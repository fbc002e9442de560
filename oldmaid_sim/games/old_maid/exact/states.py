"""The chain's states: how they are stored, and those that a deal or a position starts in.

An *entry* is one integer that packs a set of holders with the number of groups that have it. A
*row* is an array of entries, and describes all the cards in play. It lists only the sets that
occur, so it stays short both with many groups at a small table and with few cards at a large one.
An entry of 0 is padding.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from oldmaid_sim.core.checks import MAX_CARDS, Array
from oldmaid_sim.games.old_maid.exact import TooManyStates
from oldmaid_sim.games.old_maid.game import OldMaid, group_sizes, position_of, sizes_at_discard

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


# The states that the opening discard can leave after a deal, and the probability of each.
#
# The probabilities come from a generating function. Give seat i a variable x_i. A group of g cards
# has the polynomial (x_0 + x_1 + ...)^g. Its terms with odd powers of exactly the seats in S are
# the ways to leave that group with holders S; call their sum the group's *part* for S. Multiply the
# parts of all the groups in a row. The number of deals that give the row is then the coefficient of
# the term whose powers are the hand sizes.
#
# The product is never expanded. In floating point, the coefficient is a mean of the product's
# values on a grid of roots of unity (a discrete Fourier transform). In exact arithmetic, it is one
# digit of a huge integer (Kronecker substitution).


# For each size of group, the rows of entries for the groups of that size.
RowsBySize = list[tuple[int, Array]]


@dataclass(frozen=True)
class DealShape:
    """The sizes of some groups of cards, and of the hands into which they are dealt uniformly."""

    even_groups: tuple[int, ...]  # their sizes, ascending
    odd_groups: tuple[int, ...]
    hands: tuple[int, ...]
    ways: int  # the relative chance that these are the groups in play


def deal_of(sizes: Iterable[int], hands: Iterable[int], ways: int = 1) -> DealShape:
    """Make a `DealShape`, leaving out groups and hands that have no cards."""
    sizes = sorted(filter(None, sizes))
    even, odd = (tuple(size for size in sizes if size % 2 == parity) for parity in (0, 1))
    return DealShape(even, odd, tuple(filter(None, hands)), ways)


def deals_of(game: OldMaid) -> list[DealShape]:
    """A game's deal. With a hidden card there is one for each size of group that may lose it."""
    # Uniform draws before a late discard leave a uniform deal, only with other hand sizes.
    hands, sizes = sizes_at_discard(game), sorted(group_sizes(game))
    if not game.deck.hidden:
        return [deal_of(sizes, hands)]
    deals = []
    for size, groups in Counter(size for size in sizes if size % 2 == 0).items():
        in_play = sizes.copy()
        in_play[sizes.index(size)] -= 1
        deals.append(deal_of(in_play, hands, size * groups))
    return deals


def possible_rows(deal: DealShape) -> RowsBySize:
    """Every row that a deal can leave. Groups that are wholly discarded have entries too."""
    players = len(deal.hands)
    kinds = [*Counter(deal.even_groups).items(), *((size, 1) for size in deal.odd_groups[:-1])]
    free = np.array([deal.hands], np.int16)  # each seat's cards that the row has not yet used
    parts: RowsBySize = []
    for size, groups in kinds:
        sets = sets_of(range(players), range(size % 2, size + 1, 2))
        origin, entries, free = distribute(free, groups, sets)
        parts = [*_select(parts, origin), (size, entries)]

    # Discards go in twos, so the seats with an odd number left over hold the last odd group.
    last = deal.odd_groups[-1] if deal.odd_groups else 0
    possible = np.flatnonzero((free % 2).sum(axis=1) <= last)
    if parts:
        # This order fixes the states' numbers, which users of `markov_chain` may have kept.
        keys = [column for _, entries in parts for column in entries[possible].T[::-1]]
        possible = possible[np.lexsort(keys)]
    odd = [(last, entry(as_holders(free[possible] % 2), 1)[:, None])] if last else []
    return _select(parts, possible) + odd


def _select(parts: RowsBySize, rows: Array) -> RowsBySize:
    return [(size, entries[rows]) for size, entries in parts]


_PRODUCT_BLOCK = 2**21  # complex numbers held at a time
_BUNDLE = 128  # Smaller blocks are merged, since each matrix product has a fixed cost.


class Factors(NamedTuple):
    """The distinct entries of some rows, ordered by size and holders. The first has no groups."""

    size: Array
    holders: Array
    groups: Array
    used: Array  # the rows, with each entry replaced by its index here


def factors_of(rows: RowsBySize) -> Factors:
    sizes, entries, used = [rows[0][0]], [0], []
    for size, part in rows:
        numbers, distinct = pd.factorize(part.ravel(), sort=True)
        used.append(np.where(part, numbers.reshape(part.shape).astype(np.int32) + len(entries), 0))
        sizes += [size] * len(distinct)
        entries += distinct.tolist()
    packed = np.array(entries)
    return Factors(np.array(sizes), holders_of(packed), group_counts(packed), np.hstack(used))


class RowProducts:
    """Evaluates the product of each row's factors at many points, and sums over the points.

    Doing one row at a time would cost rows × factors × points. But if each row is split into a left
    and a right half, there are far fewer distinct halves than rows. They fall into blocks in which
    most left halves occur with most right halves, and each block is one matrix product.
    """

    def __init__(self, factors: Factors) -> None:
        on_left = _left_half(factors)[factors.used]
        lefts, left = _distinct(np.where(on_left, factors.used, 0))
        rights, right = _distinct(np.where(on_left, 0, factors.used))
        halves = len(lefts) + len(rights)
        meet = sparse.coo_array((np.ones(len(left)), (left, len(lefts) + right)), (halves, halves))
        block = connected_components(meet, directed=False)[1][left]
        order = np.argsort(block, kind="stable")
        self.rows = len(order)
        self.blocks = []
        longest = len(factors.size)
        ends = np.flatnonzero(np.diff(block[order])) + 1
        for rows in np.split(order, ends[np.diff(ends // _BUNDLE, prepend=0) > 0]):
            its_lefts, down = np.unique(left[rows], return_inverse=True)
            its_rights, across = np.unique(right[rows], return_inverse=True)
            self.blocks.append((rows, lefts[its_lefts], rights[its_rights], down, across))
            longest = max(longest, len(its_lefts), len(its_rights))
        self.points_at_once = max(_PRODUCT_BLOCK // longest, 1)

    def weighted_sums(self, values: Array, weights: Array) -> Array:
        """The real part of each row's weighted sum, given each factor's value at each point."""
        sums, values = np.empty(self.rows), np.ascontiguousarray(values)
        for rows, lefts, rights, down, across in self.blocks:
            left = _products(values, lefts) * weights
            right = _products(values, rights).conj()
            # Seen as pairs of reals, these give the real part at half the cost.
            sums[rows] = (left.view(float) @ right.view(float).T)[down, across]
        return sums


def _left_half(factors: Factors) -> Array:
    """Choose the factors of the left half, about half of the even groups' entries.

    Factors with the same size and holders stay together.
    """
    changes = (np.diff(factors.size, prepend=0) != 0) | (np.diff(factors.holders, prepend=0) != 0)
    kind = np.cumsum(changes)
    uses = np.bincount(factors.used.ravel(), minlength=len(kind))
    uses = np.bincount(kind, uses * ((factors.groups > 0) & (factors.size % 2 == 0)))
    on_left: Array = (np.cumsum(uses) - uses / 2 < uses.sum() / 2)[kind]
    return on_left


def _distinct(halves: Array) -> tuple[Array, Array]:
    width = max(np.count_nonzero(halves, axis=1).max(), 1)
    halves = np.sort(halves, axis=1)[:, -width:]
    firsts, numbers = distinct_rows(halves)
    return halves[firsts], numbers


def _products(values: Array, halves: Array) -> Array:
    products: Array = values[halves[:, 0]]
    for column in halves.T[1:]:
        products *= values[column]
    return products


_GRID_BLOCK = 2**20  # complex numbers held at a time
_NEGLIGIBLE = 1e-22


def grid_shape(deal: DealShape) -> list[int]:
    """The number of roots of unity for each seat that keeps other terms from aliasing.

    All terms have the same total degree, so the seat with the smallest hand needs no variable.
    """
    shape = [hand // 2 + 1 for hand in deal.hands]
    shape[int(np.argmin(deal.hands))] = 1
    return shape


def probabilities(deal: DealShape, rows: RowsBySize, advance: Callable[[int], object]) -> Array:
    """The probability of each row, in floating point."""
    factors = factors_of(rows)
    products = RowProducts(factors)
    sizes, size_of_factor = np.unique(factors.size, return_inverse=True)
    total = np.zeros(len(factors.used))
    for parts, weights in _points(deal, sizes):
        for first in range(0, len(weights), products.points_at_once):
            some = slice(first, first + products.points_at_once)
            values = parts[size_of_factor, factors.holders, some] ** factors.groups[:, None]
            total += products.weighted_sums(values, weights[some])
            advance(0)
    chance_of_hands = float(
        _all_deals(deal) * math.prod(Fraction(hand, sum(deal.hands)) ** hand for hand in deal.hands)
    )
    ways = math.prod(orderings(entries, float) for _, entries in rows)
    odds: Array = np.maximum(total, 0) * ways / math.prod(grid_shape(deal)) / chance_of_hands
    return odds


def _points(deal: DealShape, sizes: Array) -> Iterator[tuple[Array, Array]]:
    """Yield the grid in blocks: the parts by size, holders and point, and each point's weight."""
    hands, shape = np.array(deal.hands), grid_shape(deal)
    # Scaling each variable by its hand's share turns the coefficients into probabilities. The
    # wanted term is then a large one, so rounding errors stay small beside it.
    shares = hands / hands.sum()
    groups = np.array([(deal.even_groups + deal.odd_groups).count(size) for size in sizes])
    signs, points = _signs(len(hands)), math.prod(shape)
    block = max(_GRID_BLOCK // len(sizes) >> len(hands), 1)
    for first in range(0, points, block):
        numbers = np.arange(first, min(first + block, points))
        steps = np.array(np.unravel_index(numbers, shape))
        # A point's mirror image has the conjugate value, so one of the two stands for both.
        mirrors = np.ravel_multi_index(tuple(-steps), shape, mode="wrap")
        copies = 1 + np.sign(mirrors - numbers)
        angles = np.pi * steps[:, copies > 0] / np.array(shape)[:, None]
        signed_sums = signs @ (shares[:, None] * np.exp(1j * angles))
        parts = np.array([_walsh_hadamard(signed_sums**size) / len(signs) for size in sizes])
        weights = copies[copies > 0] * np.exp(-1j * (hands @ angles))
        # In a large deck, most points add nothing to any row.
        matters = (np.abs(parts).sum(axis=1) ** groups[:, None]).prod(axis=0) > _NEGLIGIBLE
        yield parts[..., matters], weights[matters]


def digit_layout(deal: DealShape) -> tuple[int, list[int], int]:
    """Return the bits in a digit, each seat's shift in bits, and the wanted digit's shift."""
    digit = (len(deal.hands) ** sum(deal.hands)).bit_length()
    without_variable = int(np.argmin(deal.hands))
    shifts, stride = [], digit
    for seat, hand in enumerate(deal.hands):
        shifts.append(0 if seat == without_variable else stride)
        stride *= 1 if seat == without_variable else hand + 2
    return digit, shifts, sum(shift * hand for shift, hand in zip(shifts, deal.hands, strict=True))


def exact_probabilities(deal: DealShape, rows: RowsBySize) -> Array:
    """The probability of each row, as Fractions."""
    players = len(deal.hands)
    digit, shifts, wanted = digit_layout(deal)
    keep = (1 << wanted + digit + players) - 1  # higher digits can't affect the wanted one
    signed_sums = _signs(players).astype(object) @ np.array(
        [1 << shift for shift in shifts], object
    )
    powers = {}
    for size in {size for size, _ in rows}:
        part = (_walsh_hadamard(signed_sums**size & keep) & keep) >> players
        powers[size] = [np.ones_like(part)]
        for _ in range((deal.even_groups + deal.odd_groups).count(size)):
            powers[size].append(powers[size][-1] * part & keep)
    product = reduce(
        lambda so_far, factor: so_far * factor & keep,
        (
            np.array(powers[size])[group_counts(column), holders_of(column)]
            for size, entries in rows
            for column in entries.T
        ),
    )
    ways = product >> wanted & (1 << digit) - 1
    ways *= math.prod(orderings(entries, object) for _, entries in rows)
    odds: Array = ways * Fraction(1, _all_deals(deal))
    return odds


def _signs(players: int) -> Array:
    """Every choice of +1 or -1 for each seat, with a row for each choice."""
    signs: Array = 1 - 2 * seats_in(np.arange(2**players), players)
    return signs


def _walsh_hadamard(values: Array) -> Array:
    """Turn a polynomial's values at every choice of signs into its parts, times 2^players."""
    values = np.array(values, order="C")
    for bit in range(len(values).bit_length() - 1):
        halves = values.reshape(len(values) >> bit + 1, 2, 1 << bit, *values.shape[1:])
        plus, minus = halves[:, 0], halves[:, 1]
        plus += minus  # in place, since copies would cost more than the sums
        minus *= -2
        minus += plus
    return values


def _all_deals(deal: DealShape) -> int:
    return math.factorial(sum(deal.hands)) // math.prod(map(math.factorial, deal.hands))


# The states that a position can stand for, and the probability of each.
#
# The hidden card's place counts as one more seat. A group's unnamed cards go one each to a set of
# seats, and the rest go to the discards. Each such set counts once for every way to assign the
# group's actual cards to its seats.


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
