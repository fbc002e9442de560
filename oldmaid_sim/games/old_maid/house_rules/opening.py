"""Setting a table for a game, and giving out its cards."""

from itertools import accumulate
from typing import Any

import numpy as np

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.core.deck import JOKER, pack_order
from oldmaid_sim.core.stream import U32
from oldmaid_sim.core.tally import Halt
from oldmaid_sim.games.old_maid.house_rules.primitives import whole
from oldmaid_sim.games.old_maid.house_rules.table import (
    MASK_BITS,
    MEMORY,
    NOWHERE,
    STOCK,
    WORDS,
    Table,
)
from oldmaid_sim.games.old_maid.positions.arrangements import plan_for
from oldmaid_sim.games.old_maid.positions.sampling import place_all
from oldmaid_sim.games.old_maid.rules import (
    OldMaid,
    card_groups,
    card_names,
    group_sizes,
    hand_sizes,
    position_of,
    rules_of,
)

UNNAMED = -2


def settings(game: OldMaid, max_draws: int) -> dict[str, Any]:
    """The fields of a `Table` that a game fixes."""
    groups, sizes = card_groups(game), group_sizes(game)
    faces = [
        pack_order(name) if game.deck.suited and name != JOKER else (-3, -1)
        for name in card_names(game)
    ]
    known = [UNNAMED] * len(groups)
    if game.hands is None:
        places = [seat for seat, size in enumerate(hand_sizes(game)) for _ in range(size)]
    else:
        position = position_of(game)
        plan = plan_for(position)
        places = np.repeat(plan.seats, plan.cards).tolist()
        for holder, named in (*enumerate(position.named), (NOWHERE, position.discarded)):
            for card in named:
                known[card] = holder
    hideable = [card for card, n in enumerate(groups) if game.deck.hidden and sizes[n] % 2 == 0]
    return {
        "_players": game.players,
        "_stock": STOCK,
        "_cards": len(groups),
        "_groups": len(sizes),
        "_words": (len(groups) - 1) // MASK_BITS + 1,
        "_rules": len(rules_of(game)),
        "_first": game.first % game.players,
        "_reverse": game.order == "reverse",
        "_turn_goes_back": game.if_out == "previous",
        "_max_draws": max_draws,
        "_group": groups,
        "_rank": [rank + 2 for rank, _ in faces],
        "_suit": [suit for _, suit in faces],
        "_odd": [size % 2 for size in sizes],
        "_first_card": [0, *accumulate(sizes)],
        "_word_of": [card // MASK_BITS for card in range(len(groups))],
        "_bit_of": [1 << card % MASK_BITS for card in range(len(groups))],
        "_from_position": game.hands is not None,
        "_known": known,
        "_places": places,
        "_place_count": len(places),
        "_hideable": hideable,
        "_hideable_count": len(hideable),
    }


def unseen_groups(game: OldMaid, start: Array, step: Array, halt: Halt) -> Array:
    """A row a game: the group of each unseen card, if it starts from a position."""
    if game.hands is None:
        return np.zeros((len(start), 0), np.int16)
    return np.ascontiguousarray(place_all(plan_for(position_of(game)), start, step, halt).T)


def clear(table: Table, start: int, step: int) -> None:
    table._counter, table._step = (whole(start) - whole(step)) & U32, step
    table.turn, table._last_turn, table._length, table._opening = table._first, -1, 0, 1
    table._holding, table._seats_in = 0, table._players
    table._hidden = table._hidden_group = NOWHERE
    for seat in range(table._players + 1):
        table._sizes[seat] = table._discarded[seat] = 0
        table._place[seat] = table._out_at[seat] = 0
        table._left[seat], table._right[seat] = seat + 1, seat - 1
    table._left[table._players - 1], table._right[0] = 0, table._players - 1
    for at in range(table._players * WORDS):
        table._masks[at] = table._doubles[at] = 0
    for at in range((table._players + 1) * table._groups):
        table._counts[at] = 0
    for at in range(table._rules * MEMORY):
        table._memory[at] = 0


def shuffle(table: Table) -> None:
    """Pile up every card but a hidden one."""
    if table._hideable_count:
        _hide(table, table._hideable[table._below(table._hideable_count)])
    top = 0
    for card in range(table._cards):
        if card != table._hidden:
            table._shuffle_in(card, top)
            top += 1


def deal_pile(table: Table) -> None:
    for place in range(table._place_count):
        table._put(table._places[place], table._pile[place])


def make_stock(table: Table) -> None:
    """Of the pile, for a rule that deals."""
    for place in range(table._place_count):
        table._count_in_stock(table._pile[place])


def lay_out(table: Table, unseen: Array, row: int) -> None:
    """Set a position up. Each unseen card is any of its group that is still unnamed."""
    for card in range(table._cards):
        table._holder[card] = table._known[card]
        if table._known[card] >= 0:
            table._put(table._known[card], card)
    for place in range(table._place_count):
        group, free = unseen[row, place], 0
        for card in range(table._first_card[group], table._first_card[group + 1]):
            table._pile[free] = card  # the stock is empty, so its room is spare
            free += table._holder[card] == UNNAMED
        card = table._pile[table._below(free)]
        if table._places[place] == table._players:
            _hide(table, card)
        else:
            table._put(table._places[place], card)


def _hide(table: Table, card: int) -> None:
    table._hidden, table._hidden_group, table._holder[card] = card, table._group[card], NOWHERE
