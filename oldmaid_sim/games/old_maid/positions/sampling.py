"""Draws a position's unseen cards by a random walk through the graph that `arrangements` builds.

At each step the walk chooses an edge, in proportion to the ways to finish through it. For each of
the edge's cards it then chooses one of the groups in a class. An attempt that takes a barred group
is rejected. Every attempt uses the same number of words from the stream.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.backends.numpy import choose_row, moved, word_at
from oldmaid_sim.core.stream import Stream
from oldmaid_sim.core.tally import Halt

UNSEEN_GROUPS = 2**30  # the first position in a game's random stream that this module uses

_ATTEMPTS_AT_ONCE = 2**14


class Plan(NamedTuple):
    """The graph of a position's arrangements, as arrays that numba can read."""

    left: Array  # the number of unnamed cards in each group
    seats: Array  # the seat filled at each step, or one past the last for the hidden card
    cards: Array  # the number of cards taken at each step
    barred: Array  # (steps, groups): an attempt that takes one of these is thrown away
    class_at: Array  # (steps, groups, cards left): the group's class
    first_edge: Array  # each node's first edge; the walk starts at node 0
    limits: Array  # the walk takes the first edge whose limit exceeds (node << 32) + a word
    targets: Array  # the node that each edge leads to
    picks: Array  # (edges, cards): the class that each card's group is taken from
    attempts: float  # about how many attempts a game needs


def place_unseen(plan: Plan, stream: Stream) -> list[int]:
    """The group of each unseen card of one game."""
    first = UNSEEN_GROUPS
    while (groups := _attempt_one(plan, stream, count(first))) is None:
        first += len(plan.seats) + int(plan.cards.sum())
    return groups


def _attempt_one(plan: Plan, stream: Stream, positions: Iterator[int]) -> list[int] | None:
    """Make one attempt, and return None if it is rejected."""
    left, node, groups = plan.left.tolist(), 0, []
    for cards, barred, class_at in zip(plan.cards, plan.barred, plan.class_at, strict=False):
        edge = np.searchsorted(plan.limits, (node << 32) + stream.word(next(positions)), "right")
        classes = dict(enumerate(class_at[range(len(left)), left].tolist()))
        for wanted in plan.picks[edge, :cards].tolist():
            members = [group for group, each in classes.items() if each == wanted]
            group = stream.choice(members, next(positions))
            if barred[group]:
                return None
            del classes[group]
            left[group] -= 1
            groups.append(group)
        node = int(plan.targets[edge])
    return groups


def place_all(plan: Plan, start: Array, step: Array, halt: Halt) -> Array:
    """Like `place_unseen`, for arrays of games. The result has a row for each unseen card."""
    groups = np.empty((plan.cards.sum(), len(start)), np.int16)
    waiting, tried = np.arange(len(start)), 0
    while len(waiting):
        halt.check()
        # The last few games make several attempts at once, and keep the first that works.
        each = min(max(_ATTEMPTS_AT_ONCE // len(waiting), 1), int(plan.attempts))
        games = np.repeat(waiting, each)
        skipped = (tried + np.arange(len(games)) % each) * (len(plan.seats) + len(groups))
        kept, found = attempt_all(
            plan, moved(start[games], step[games], UNSEEN_GROUPS + skipped), step[games]
        )
        first = np.flatnonzero(np.diff(games[kept], prepend=-1))
        groups[:, games[kept[first]]] = found[:, first]
        waiting, tried = np.delete(waiting, kept[first] // each), tried + each
    return groups


def attempt_all(plan: Plan, counter: Array, step: Array) -> tuple[Array, Array]:
    """Make one attempt for each counter. Return the indexes of those kept, and their groups."""
    kept = np.arange(len(counter))
    left = np.repeat(plan.left[:, None], len(counter), axis=1)
    groups = np.empty((plan.cards.sum(), len(counter)), np.int16)
    numbers = np.arange(len(left), dtype=np.int16)[:, None]
    node, placed = np.zeros(len(counter), np.int64), 0
    for cards, barred, class_at in zip(plan.cards, plan.barred, plan.class_at, strict=False):
        edge = np.searchsorted(plan.limits, (node << 32) + word_at(counter), "right")
        classes = class_at.take(left + numbers.astype(np.intp) * class_at.shape[1])
        untaken, fits = np.ones(left.shape, bool), np.ones(len(kept), bool)
        for card in range(cards):
            counter = counter + step
            group = choose_row((classes == plan.picks[:, card].take(edge)) & untaken, counter)
            untaken &= numbers != group
            fits &= ~barred.take(group)
            groups[placed, kept] = group
            placed += 1
        left -= ~untaken
        counter, node = counter + step, plan.targets[edge]
        if not fits.all():
            kept, node, counter, step, left = (
                each[..., fits] for each in (kept, node, counter, step, left)
            )
    return kept, groups[:, kept]
