"""The states that the opening discard can leave after a deal, and the probability of each.

The probabilities come from a generating function. Give seat i a variable x_i. A group of g cards
has the polynomial (x_0 + x_1 + ...)^g. Its terms with odd powers of exactly the seats in S are the
ways to leave that group with holders S; call their sum the group's *part* for S. Multiply the parts
of all the groups in a row. The number of deals that give the row is then the coefficient of the
term whose powers are the hand sizes.

The product is never expanded. In floating point, the coefficient is a mean of the product's values
on a grid of roots of unity (a discrete Fourier transform). In exact arithmetic, it is one digit of
a huge integer (Kronecker substitution).
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.games.old_maid.exact.states import (
    as_holders,
    distinct_rows,
    distribute,
    entry,
    group_counts,
    holders_of,
    orderings,
    seats_in,
    sets_of,
)
from oldmaid_sim.games.old_maid.rules import OldMaid, group_sizes, sizes_at_discard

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
