"""Counts the ways to fill a position's unseen places, so that engines can draw one uniformly.

The places are filled in steps: first the hidden card, if any, and then one seat at a time. Groups
belong to the same *class* if they have equally many cards left and the remaining seats treat them
alike, which makes them interchangeable. The ways are counted on a layered graph. A node says how
many groups each class has, and an edge says how many a seat takes from each class.

A seat cannot take a group that it is known to hold; that group is *barred* to it. Each seat with
barred groups splits the classes further. If there are many such seats, the later ones' bars are
left out of the count, and a sample that breaks one is rejected.

A seed's games depend on the limits below and on the order of the edges, so neither may change.
"""

import math
from array import array
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.backends.numpy import open_streams
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.games.old_maid.positions.parsing import Position
from oldmaid_sim.games.old_maid.positions.sampling import Plan, attempt_all

_MOST_EDGES = 150_000
# Every position with at most one pack's cards must work, so these may use a larger graph.
_ONE_PACK, _MOST_EDGES_IF_NEED_BE = 56, 3_000_000
# A plan with rejection is tried this often, and judged by how many of the samples are kept.
_TRIALS = 20_000
_KEPT_PLENTY, _KEPT_FEWEST = _TRIALS // 4, 5

_Node = tuple[int, ...]  # the number of groups in each class
_Takes = tuple[tuple[int, int], ...]  # each class that an edge takes from, and how many groups
_Level = dict[_Node, list[tuple[_Node, int, _Takes]]]  # each edge's target, ways and takes


class _Step(NamedTuple):
    seat: int  # one past the last for the hidden place
    cards: int
    barred: frozenset[int]  # the groups that it may not take


class _Class(NamedTuple):
    left: int  # the cards of each group that are not yet placed
    unpaired: bool  # whether discarding them all would leave one without a partner
    barred: tuple[bool, ...]  # at this step and each later one

    def following(self, taken: int) -> "_Class":
        """A group's class at the next step."""
        left = self.left - taken
        return _Class(left, self.unpaired != taken, self.barred[1:] if left else ())


class _TooLarge(Exception):
    pass


@lru_cache(maxsize=16)
def plan_for(position: Position) -> Plan:
    """Build a position's plan, or raise ValueError if it is impossible or too large."""
    seats = [_Step(seat, cards, position.held[seat]) for seat, cards in enumerate(position.unseen)]
    steps = sorted(
        (step for step in seats if step.cards),
        key=lambda step: (-step.cards * len(step.barred), step.cards),
    )
    if position.hideable:
        never = frozenset(range(len(position.unnamed))) - position.hideable
        steps.insert(0, _Step(len(seats), 1, never))
    with_bars = max((n for n, step in enumerate(steps, 1) if step.barred), default=0)

    best, kept = None, 0
    for counted in range(min(with_bars, 1), with_bars + 1):
        need_be = kept < 10 * _KEPT_FEWEST and len(position.group_of) <= _ONE_PACK
        try:
            best = _plan(
                position, steps, counted, _MOST_EDGES_IF_NEED_BE if need_be else _MOST_EDGES
            )
        except _TooLarge:
            break
        if counted == with_bars:
            return best
        kept = len(attempt_all(best, *open_streams(RunKey(0, 0), range(_TRIALS)))[0])
        if kept >= _KEPT_PLENTY:
            break
    if best is None or kept < _KEPT_FEWEST:
        raise ValueError(
            "this position is too large to sample: its unseen cards can lie in too many different "
            "ways. Name more of them, or let fewer hands mix named cards with unseen ones"
        )
    return best._replace(attempts=_TRIALS / kept)


def _plan(position: Position, steps: list[_Step], counted: int, most_edges: int) -> Plan:
    """Build a plan whose counts respect the barred groups of the first `counted` steps only."""
    sizes = list(map(len, position.unnamed))

    def class_of(depth: int, group: int, left: int) -> _Class:
        bars = (n < counted and group in step.barred for n, step in enumerate(steps) if n >= depth)
        unpaired = left % 2 != (group in position.half_discarded)
        return _Class(left, unpaired, tuple(bars) if left else ())

    class_at = np.zeros((len(steps) + 1, len(sizes), max(sizes) + 1), np.int16)
    classes: list[dict[_Class, int]] = [{} for _ in class_at]  # their numbers, at each step
    for depth, (numbers, known) in enumerate(zip(class_at, classes, strict=True)):
        for group, size in enumerate(sizes):
            for left in range(max(size - depth, 0), size + 1):
                numbers[group, left] = known.setdefault(class_of(depth, group, left), len(known))
    start = np.bincount(class_at[0, range(len(sizes)), sizes], minlength=len(classes[0]))
    levels = _reachable(classes, tuple(start.tolist()), steps, most_edges)
    ways = _ways_to_finish(levels, list(classes[-1]))
    if not any(ways[0].values()):
        raise ValueError(
            "this position can't arise: however the unseen cards lie, a hand holds a pair or the "
            "discards aren't all pairs. Check the hands' sizes and the named cards"
        )
    barred = np.zeros((len(steps), len(sizes)), bool)
    for row, step in zip(barred, steps, strict=True):
        row[list(step.barred)] = True
    return Plan(
        np.array(sizes, np.int16),
        np.array([step.seat for step in steps], np.int64),
        np.array([step.cards for step in steps], np.int64),
        barred,
        class_at,
        *_tables(levels, ways, max((step.cards for step in steps), default=0)),
        1.0,
    )


def _reachable(
    classes: list[dict[_Class, int]], start: _Node, steps: list[_Step], budget: int
) -> list[_Level]:
    """Build the graph, with a level for each step. Raise `_TooLarge` if the budget runs out."""
    levels: list[_Level] = [{start: []}]
    to_place = sum(step.cards for step in steps)
    for step, (numbered, later) in zip(steps, pairwise(classes), strict=True):
        to_place -= step.cards
        now = list(numbered)
        stays, moves = ([later.get(each.following(n), -1) for each in now] for n in (0, 1))
        # The last step must take exactly the cards that are unpaired.
        may_give = [
            each.left and not each.barred[0] and (to_place or each.unpaired) for each in now
        ]
        cost = 1 + (len(later) + step.cards) // 64
        following: _Level = {}
        for node, edges in levels[-1].items():
            untouched = [0] * len(later)
            for number, groups in zip(stays, node, strict=True):
                untouched[number] += groups
            available = [(n, groups) for n, groups in enumerate(node) if groups and may_give[n]]
            unpaired_before = _unpaired_groups(now, node)
            for takes in _choices(available, step.cards):
                if (budget := budget - cost) < 0:
                    raise _TooLarge
                after, ways, unpaired = untouched.copy(), 1, unpaired_before
                for n, taken in takes:
                    after[stays[n]] -= taken
                    after[moves[n]] += taken
                    ways *= math.comb(node[n], taken) * now[n].left ** taken
                    unpaired += -taken if now[n].unpaired else taken
                if unpaired <= to_place:
                    following.setdefault(target := tuple(after), [])
                    edges.append((target, ways, takes))
        levels.append(following)
    return levels


def _choices(available: Sequence[tuple[int, int]], cards: int) -> Iterator[_Takes]:
    """Yield each way to take `cards` groups, given pairs of a class and its number of groups."""
    if not cards:
        yield ()
        return
    beyond = sum(groups for _, groups in available)
    for at, (number, groups) in enumerate(available):
        beyond -= groups
        for taken in range(max(cards - beyond, 1), min(groups, cards) + 1):
            for rest in _choices(available[at + 1 :], cards - taken):
                yield (number, taken), *rest


def _unpaired_groups(classes: list[_Class], node: _Node) -> int:
    return sum(groups for groups, each in zip(node, classes, strict=True) if each.unpaired)


def _ways_to_finish(levels: list[_Level], last_classes: list[_Class]) -> list[dict[_Node, int]]:
    """For each node of each level, count the valid ways to fill the remaining places."""
    ways = [{node: int(not _unpaired_groups(last_classes, node)) for node in levels[-1]}]
    for level in reversed(levels[:-1]):
        later = ways[0]
        ways.insert(
            0, {node: sum(own * later[to] for to, own, _ in edges) for node, edges in level.items()}
        )
    return ways


def _tables(
    levels: list[_Level], ways: list[dict[_Node, int]], widest: int
) -> tuple[Array, Array, Array, Array]:
    """Keep the nodes and edges that lead to a valid end, as the arrays of a `Plan`."""
    live = [(depth, node) for depth, level in enumerate(ways) for node in level if level[node]]
    number = {key: n for n, key in enumerate(live)}
    first_edge, limits, targets, picks = [0], [], [], array("h")
    for source, (depth, node) in enumerate(live):
        so_far = 0
        for target, own, takes in levels[depth][node]:
            if onward := ways[depth + 1][target]:
                so_far += own * onward
                limits.append((source << 32) + (so_far << 32) // ways[depth][node])
                targets.append(number[depth + 1, target])
                for n, taken in takes:
                    picks.extend([n] * taken)
                picks.extend([0] * (widest * len(limits) - len(picks)))
        first_edge.append(len(limits))
    as_array = partial(np.array, dtype=np.int64)
    by_edge = np.array(picks, np.int16).reshape(len(limits), widest)
    return as_array(first_edge), as_array(limits), as_array(targets), by_edge
