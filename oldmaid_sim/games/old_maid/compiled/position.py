"""Opening from a position: the named cards, and for each game its own unseen ones."""

import numpy as np

from oldmaid_sim.arrays import Array
from oldmaid_sim.core import stream
from oldmaid_sim.core.compiled.halting import is_halted
from oldmaid_sim.core.compiled.hands import PLANE_BITS
from oldmaid_sim.core.compiled.jit import allow_in_kernels, kernel
from oldmaid_sim.core.compiled.streams import START, STEP
from oldmaid_sim.core.compiled.values import WIDTH
from oldmaid_sim.games.old_maid import unseen
from oldmaid_sim.games.old_maid.position import Position
from oldmaid_sim.games.old_maid.unseen import Plan, place_unseen

for _function in (place_unseen, unseen._attempt, unseen._member, stream.word_at, stream.scaled):
    allow_in_kernels(_function)


def known_hands(position: Position, planes: int) -> Array:
    """One vector of them."""
    hands = np.zeros((len(position.held), planes, WIDTH), np.uint8)
    for seat, groups in enumerate(position.held):
        for group in groups:
            hands[seat, group // PLANE_BITS] |= 1 << group % PLANE_BITS
    return hands


@kernel
def add_unseen(
    plan: Plan,
    seats: Array,
    room: Array,
    groups: Array,
    games: int,
    streams: Array,
    hands: Array,
    halt: Array,
) -> None:
    """`seats` has the seat of each unseen card, and `room` and `groups` are to work in."""
    for game in range(games):
        if is_halted(halt):
            return
        vector, lane = game // WIDTH, game % WIDTH
        start, step = streams[vector, START, lane], streams[vector, STEP, lane]
        place_unseen(plan, np.int64(start), np.int64(step), room, groups)  # type: ignore[arg-type]
        for card in range(len(seats)):
            if seats[card] < hands.shape[1]:  # not the hidden card
                plane, bit = groups[card] // PLANE_BITS, groups[card] % PLANE_BITS
                hands[vector, seats[card], plane, lane] |= 1 << bit
