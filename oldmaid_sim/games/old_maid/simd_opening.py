"""Fills in a batch's hands: from a deal, a deal with a late discard, or a position."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.tally import Halt
from oldmaid_sim.engines.simd.lanes import (
    PLANE_BITS,
    Batch,
    DealPlan,
    Streams,
    any_lane,
    below_any,
    count_rows,
    deal_hands,
    draw_places,
    each_lane,
    free_places,
    lane_array,
    lesser_of,
    look_up,
    nth_row,
    plan_deal,
    take_place,
    where,
)
from oldmaid_sim.engines.simd.tracing import (
    DOUBLE,
    WORD,
    Memory,
    Value,
    Variable,
    lanes,
    loop,
    loop_while,
    may_go_on,
    scalar,
    scratch,
    traced,
    when,
)
from oldmaid_sim.games.old_maid.game import (
    BLUFF,
    OldMaid,
    card_groups,
    deal_order,
    draws_before_discard,
    hand_sizes,
    position_of,
)
from oldmaid_sim.games.old_maid.positions import UNSEEN_GROUPS, Position, plan_for
from oldmaid_sim.games.old_maid.reference import Log
from oldmaid_sim.games.old_maid.simd_seats import LogWriter


def picks_odd_card(
    weights: Memory, seats: Value, odd_cards: Value, others: Value, streams: Streams, draws: Value
) -> Value:
    """Whether the draw that follows `draws` earlier ones takes a card of the odd group.

    `seats` is ``giver * players + taker``, and `weights` has ``bluff[giver] / read[taker]`` there.
    """
    # The same floating-point steps as the reference engine, so that both round alike.
    odd_weight = look_up(weights, seats) * odd_cards
    uniform = streams.word(BLUFF - draws).to(DOUBLE) * 2.0**-32
    return uniform * (odd_weight + others) < odd_weight


class EarlyDraws(NamedTuple):
    """The tables for the draws that come before a late discard."""

    draws: Any  # for each draw: the giver, the taker, and the sizes of their hands before it
    order: Any  # the cards in the order of dealing
    # For each card:
    group: Any
    is_odd: Any  # whether its group has an odd size; valid only without a hidden card
    owner: Any  # scratch space for its seat, which is one past the last if it is hidden
    weights: Any  # as `picks_odd_card` takes them, or None without bluffing


@traced
def deal_and_draw(
    deal: DealPlan, early: EarlyDraws, batch: Batch, hands: Memory, log: Log | None
) -> None:
    """Deal, draw until the dealer has taken a card, and discard."""
    players = hands.shape[1]
    for vector in loop(batch.streams.shape[0]):
        streams = Streams(batch.streams[vector])
        writer = None if log is None else LogWriter(log, batch, vector)
        _deal_owners(deal, early, players, streams)
        for draw in loop(early.draws.shape[0]):
            _draw(early, draw, players, streams, writer)
        _discard(deal, early, hands[vector])


def _deal_owners(deal: DealPlan, early: EarlyDraws, players: Any, streams: Streams) -> None:
    draw_places(deal, streams)
    for card in loop(early.order.shape[0]):
        early.owner[card] = players
    for seat in loop(players):
        free = free_places(deal, seat)
        for dealt in loop(early.order.shape[0]):
            early.owner[early.order[dealt]] -= take_place(deal, dealt, free)


def _draw(
    early: EarlyDraws, draw: Value, players: Any, streams: Streams, writer: LogWriter | None
) -> None:
    giver, taker, giver_size, taker_size = (early.draws[draw, column] for column in range(4))
    cards, owner = early.order.shape[0], early.owner
    on_offer, takes_odd = lanes(giver_size, owner.element), None
    if early.weights is not None:
        odd = _count(early, lambda card: (owner[card] == giver) & (early.is_odd[card] != 0))
        seats = lanes(giver * players + taker, WORD)
        takes_odd = picks_odd_card(early.weights, seats, odd, on_offer - odd, streams, draw)
        on_offer = where(takes_odd, odd, on_offer - odd)

    place = Variable(below_any(on_offer, streams.word(cards + draw)).to(owner.element))
    group = Variable(lanes(0))
    for card in loop(cards):
        offered = owner[card] == giver
        if takes_odd is not None:
            offered &= takes_odd == (early.is_odd[card] != 0)
        taken = offered & (place.value == 0)
        place.value -= offered
        owner[card] = where(taken, taker, owner[card])
        group.value = where(taken, early.group[card], group.value)

    if writer:
        drawn, always = group.value, lanes(0) == 0
        in_play = _count(early, lambda card: (drawn == early.group[card]) & (owner[card] < players))
        with when(taker_size == 1):
            held = _count(early, lambda card: (drawn == early.group[card]) & (owner[card] == taker))
            writer.purgatory(held == 1, lanes(taker))
        both_seats = lanes(giver), lanes(taker)
        sizes = lanes(giver_size - 1, WORD), lanes(taker_size + 1, WORD)
        writer.move(always, draw + 1, both_seats, sizes, drawn, in_play & 1 == 1, ~always)


def _count(early: EarlyDraws, marks: Callable[[Value], Value]) -> Value:
    count = Variable(lanes(0, early.owner.element))
    for card in loop(early.order.shape[0]):
        count.value += marks(card)
    return count.value


def _discard(deal: DealPlan, early: EarlyDraws, hands: Memory) -> None:
    for seat in loop(hands.shape[0]):
        for plane in loop(hands.shape[1]):
            hands[seat, plane] = 0
        for run in loop(deal.run_plane.shape[0]):
            bits = Variable(lanes(0))
            for dealt in loop(deal.run_start[run], deal.run_start[run + 1]):
                bits.value ^= where(early.owner[early.order[dealt]] == seat, deal.bit[dealt], 0)
            hands[seat, deal.run_plane[run]] ^= bits.value


FillHands = Callable[[Batch, Array], None]  # fills in hands, by vector, seat and plane


def opening_for(
    game: OldMaid, planes: int, weights: Array | None, halt: Halt, log: Log | None
) -> FillHands:
    """Return the function that fills in a batch's hands as they are after the opening discard."""
    if game.hands is not None:
        known, plan = known_hands(position_of(game), planes), plan_for(position_of(game))
        return lambda batch, hands: fill_in(plan, known, batch, hands, halt.flag)
    groups, (order, on_offer) = card_groups(game), zip(*deal_order(game), strict=True)
    deal = plan_deal([groups[card] for card in order], on_offer, hand_sizes(game), planes)
    if game.discard == "at_once":
        return lambda batch, hands: deal_hands(deal, batch.streams, hands)
    return _with_late_discard(game, deal, np.array(order), np.array(groups), weights, log)


def _with_late_discard(
    game: OldMaid,
    deal: DealPlan,
    order: Array,
    groups: Array,
    weights: Array | None,
    log: Log | None,
) -> FillHands:
    sizes, draws = hand_sizes(game), []
    if log is not None:
        log.held[:] = np.array(sizes)[:, None]
    for giver, taker in draws_before_discard(game)[0]:
        draws.append((giver, taker, sizes[giver], sizes[taker]))
        sizes[giver] -= 1
        sizes[taker] += 1
    is_odd = np.bincount(groups)[groups] % 2
    owner = lane_array(len(groups), dtype=deal.places.dtype)
    early = EarlyDraws(np.array(draws), order, groups, is_odd, owner, weights)
    return lambda batch, hands: deal_and_draw(deal, early, batch, hands, log)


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
    """Give each game the `known` cards, and unseen cards of its own by a `Plan`."""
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
