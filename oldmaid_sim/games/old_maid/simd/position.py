"""Fills in a position's hands for a batch of games, by the walk that `sampling` describes."""

from typing import Any

import numpy as np
from llvmlite import ir

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.backends.simd.batches import Batch
from oldmaid_sim.backends.simd.dealing import PLANE_BITS
from oldmaid_sim.backends.simd.lanes import (
    any_lane,
    count_rows,
    each_lane,
    lesser_of,
    nth_row,
    where,
)
from oldmaid_sim.backends.simd.stream import Streams
from oldmaid_sim.backends.simd.tracing import (
    Variable,
    loop,
    loop_while,
    may_go_on,
    scratch,
    traced,
    when,
)
from oldmaid_sim.backends.simd.values import WORD, Memory, Value, lanes, scalar
from oldmaid_sim.games.old_maid.positions.parsing import Position
from oldmaid_sim.games.old_maid.positions.sampling import UNSEEN_GROUPS

_MOST_GROUPS = 64  # the limit of this engine
_CLASS = ir.IntType(16)
_TAKEN = -1  # the class of a group that the current step has taken


def known_hands(position: Position, planes: int) -> Array:
    """A position's named cards, by seat and plane."""
    hands = np.zeros((len(position.held), planes), np.uint8)
    for seat, groups in enumerate(position.held):
        for group in groups:
            hands[seat, group // PLANE_BITS] |= 1 << group % PLANE_BITS
    return hands


@traced
def fill_in(plan: Any, known: Memory, batch: Batch, hands: Memory, halt: Memory) -> None:
    """Give each game the `known` cards, and unseen cards of its own by a `sampling.Plan`."""
    waiting, position = Variable(lanes(0) == 0), Variable(scalar(0))
    for vector in loop(batch.streams.shape[0]):
        waiting.value, position.value = True, UNSEEN_GROUPS
        for _ in loop_while(lambda: any_lane(waiting.value) & may_go_on(halt)):
            hand = hands[vector]
            for seat in loop(known.shape[0]):
                for plane in loop(known.shape[1]):
                    hand[seat, plane] = where(waiting.value, known[seat, plane], hand[seat, plane])
            attempt = _Attempt(plan, Streams(batch.streams[vector]), waiting.value)
            for step in loop(plan.seats.shape[0]):
                with when(any_lane(attempt.kept.value)):
                    attempt.take_cards(step, position.value, hand)
                position.value += 1 + plan.cards[step]
            waiting.value &= ~attempt.kept.value


class _Attempt:
    """One walk for each game of a vector that is still `waiting` for its cards."""

    def __init__(self, plan: Any, streams: Streams, waiting: Value) -> None:
        self.plan, self.streams, self.groups = plan, streams, plan.left.shape[0]
        self.kept = Variable(waiting)  # the games that have taken no barred group so far
        self.node = scratch(1, element=WORD)
        self.gone = scratch(_MOST_GROUPS)  # how many cards of each group have been placed
        self.classes = scratch(_MOST_GROUPS, element=_CLASS)  # by group
        self.wanted = scratch(_MOST_GROUPS, element=_CLASS)  # by card of the current step
        self.node[0] = 0
        for group in loop(self.groups):
            self.gone[group] = 0

    def take_cards(self, step: Value, position: Value, hands: Memory) -> None:
        """Make one step of the walk, and add its cards to that step's seat."""
        self._follow_edges(step, self.streams.word(position))
        self._classify_groups(step)
        for card in loop(self.plan.cards[step]):
            self._take_group(self.wanted[card], position + 1 + card)
        seat = self.plan.seats[step]
        for group in loop(self.groups):
            taken = self.kept.value & (self.classes[group] == _TAKEN)
            self.gone[group] += taken
            self.kept.value &= ~(taken & (self.plan.barred[step, group] != 0))
            with when(seat < hands.shape[0]):  # The hidden card goes to no hand.
                bit = scalar(1) << group % PLANE_BITS
                hands[seat, group // PLANE_BITS] |= where(taken, bit, 0)

    def _follow_edges(self, step: Value, words: Value) -> None:
        """Each game finds its edge by a binary search, so this part goes one game at a time."""
        plan = self.plan
        for lane, word in each_lane(self.kept.value, words):
            node = self.node[0, lane]
            edge = _first_above(
                plan.limits,
                (node << 32) + word,
                plan.first_edge[node],
                plan.first_edge[node + 1] - 1,
            )
            self.node[0, lane] = plan.targets[edge]
            for card in loop(plan.cards[step]):
                self.wanted[card, lane] = plan.picks[edge, card]

    def _classify_groups(self, step: Value) -> None:
        for group in loop(self.groups):
            size, found = self.plan.left[group], Variable(lanes(0, _CLASS))
            for gone in loop(lesser_of(step, size) + 1):
                its_class = lanes(self.plan.class_at[step, group, size - gone], _CLASS)
                found.value = where(self.gone[group] == gone, its_class, found.value)
            self.classes[group] = found.value

    def _take_group(self, wanted: Value, position: Value) -> None:
        """Take one of the groups in the wanted class, uniformly."""

        def is_member(group: Value) -> Value:
            member: Value = self.classes[group] == wanted
            return member

        place = self.streams.below(count_rows(self.groups, is_member), position)
        chosen = nth_row(self.groups, is_member, place)
        for group in loop(self.groups):
            self.classes[group] = where(chosen == group, lanes(_TAKEN, _CLASS), self.classes[group])


def _first_above(limits: Memory, key: Value, first: Value, last: Value) -> Value:
    """The first index from `first` to `last` whose limit is above a key."""
    low, high = Variable(first), Variable(last)
    for _ in loop_while(lambda: low.value < high.value):
        middle = (low.value + high.value) >> 1
        is_above = limits[middle] > key
        low.value, high.value = (
            where(is_above, low.value, middle + 1),
            where(is_above, middle, high.value),
        )
    return low.value
