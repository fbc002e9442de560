"""Draws a position's unseen cards by a random walk through the graph that `arrangements` builds.

At each step the walk chooses an edge, in proportion to the ways to finish through it. For each of
the edge's cards it then chooses one of the groups in a class. An attempt that takes a barred group
is rejected. Every attempt uses the same number of words from the stream.
"""

from typing import NamedTuple

import numpy as np

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.backends.numpy import choose_row, moved, word_at
from oldmaid_sim.core import stream
from oldmaid_sim.core.tally import Halt

UNSEEN_GROUPS = 2**30  # the first position in a game's random stream that this module uses
LEFT, CLASS = range(2)  # the rows of a walk's scratch array
TAKEN = -1  # the class of a group that this step has taken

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
    picks: Array  # (edges, cards, 2): a class, and how many groups it has by then
    attempts: float  # about how many attempts a game needs


def place_unseen(plan: Plan, start: int, step: int, scratch: Array, groups: Array) -> None:
    """Write the group of each unseen card of one game into `groups`. numba can compile this.

    `start` and `step` are the game's stream, and `scratch` holds two integers for each group.
    """
    counter = start + UNSEEN_GROUPS * step
    while not attempt_one(plan, counter & stream.U32, step, scratch, groups):
        counter = (counter + (len(plan.seats) + len(groups)) * step) & stream.U32


def attempt_one(plan: Plan, counter: int, step: int, scratch: Array, groups: Array) -> bool:
    """Make one attempt, and return whether it is kept."""
    for group in range(len(plan.left)):
        scratch[LEFT, group] = plan.left[group]
    node = placed = 0
    for number in range(len(plan.seats)):
        key = (node << 32) + stream.word_at(counter)
        edge, last = plan.first_edge[node], plan.first_edge[node + 1] - 1
        while edge < last:
            middle = (edge + last) >> 1
            edge, last = (edge, middle) if plan.limits[middle] > key else (middle + 1, last)
        for group in range(len(plan.left)):
            scratch[CLASS, group] = plan.class_at[number, group, scratch[LEFT, group]]
        for card in range(plan.cards[number]):
            counter += step
            place = stream.scaled(stream.word_at(counter), int(plan.picks[edge, card, 1]))
            group = nth_of_class(scratch, plan.picks[edge, card, 0], place)
            if plan.barred[number, group]:
                return False
            scratch[LEFT, group] -= 1
            scratch[CLASS, group], groups[placed] = TAKEN, group
            placed += 1
        counter += step
        node = int(plan.targets[edge])
    return True


def nth_of_class(scratch: Array, wanted: int, place: int) -> int:
    """The group of a class that has `place` others before it, found without branching."""
    group = seen = 0
    for each in range(scratch.shape[1]):
        seen += int(scratch[CLASS, each] == wanted)
        group += int(seen <= place)
    return group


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
            group = choose_row((classes == plan.picks[:, card, 0].take(edge)) & untaken, counter)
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
