"""Fills in a batch's hands: from a deal, a deal with a late discard, or a position."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.backends.simd.batches import Batch, lane_array
from oldmaid_sim.backends.simd.dealing import (
    DealPlan,
    deal_hands,
    draw_places,
    free_places,
    plan_deal,
    take_place,
)
from oldmaid_sim.backends.simd.lanes import look_up, where
from oldmaid_sim.backends.simd.stream import Streams, below_any
from oldmaid_sim.backends.simd.tracing import Variable, loop, traced, when
from oldmaid_sim.backends.simd.values import DOUBLE, WORD, Memory, Value, lanes
from oldmaid_sim.core.tally import Halt
from oldmaid_sim.games.old_maid.log import Log
from oldmaid_sim.games.old_maid.positions.arrangements import plan_for
from oldmaid_sim.games.old_maid.rules import (
    BLUFF,
    OldMaid,
    card_groups,
    deal_order,
    draws_before_discard,
    hand_sizes,
    position_of,
)
from oldmaid_sim.games.old_maid.simd.log import LogWriter
from oldmaid_sim.games.old_maid.simd.position import fill_in, known_hands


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
