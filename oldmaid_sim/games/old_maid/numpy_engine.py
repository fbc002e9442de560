"""Old Maid's numpy engine.

The seat whose turn it is travels round a ring of slots that hold the other seats. At each slot it
makes a draw with the seat there, if that seat is still in, and the two change places. So all games
are at the same slot at the same time, whichever seats are out, and no array needs a different index
for each game.

The module has three parts: writing the log, opening the games, and playing them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.engine import Engine
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import NO_SEAT, Halt, Outcomes, blank_outcomes
from oldmaid_sim.engines.numpy import (
    WORD_BITS,
    GameArrays,
    cards_held,
    choose_row,
    deal_cards,
    deal_hands,
    holds_cards,
    moved,
    pick_card,
    play_in_pool,
    word_at,
)
from oldmaid_sim.games.old_maid.game import (
    BLUFF,
    BUILT_IN_OPTIONS,
    OUT_TIE,
    OldMaid,
    card_groups,
    deal_order,
    draws_before_discard,
    group_sizes,
    hand_sizes,
    position_of,
    seconds_on_numpy,
    sizes_at_discard,
    skills,
)
from oldmaid_sim.games.old_maid.positions import Position, place_all, plan_for
from oldmaid_sim.games.old_maid.reference import Log


def picks_odd_card(
    skills: tuple[Sequence[float], Sequence[float]],
    giver: int | Array,
    taker: int | Array,
    odd_cards: Array,
    other_cards: Array,
    counter: Array,
) -> Array:
    """Whether each draw takes a card of the odd group."""
    bluff, read = skills
    # The same floating-point steps as the reference engine, so that both round alike.
    odd_weight = np.take(bluff, giver) / np.take(read, taker) * odd_cards
    picks: Array = word_at(counter) / 2**32 * (odd_weight + other_cards) < odd_weight
    return picks


_ONE = np.int32(1)  # np.add.at is slow if it has to convert


def note_discard(log: Log, new_rows: Array, hands: Array, before: list[int], length: int) -> None:
    """Record the `hands` after the opening discard. `before` has their sizes before it."""
    odd_groups = np.bitwise_xor.reduce(hands, axis=0)  # every other group cancels
    sizes = cards_held(hands)
    # New games have consecutive rows.
    rows = slice(int(new_rows[0]), int(new_rows[-1]) + 1) if len(new_rows) else slice(0)
    log.hand[:, rows] = sizes
    log.holds_odd[:, rows] = holds_cards(hands & odd_groups)
    log.pairs[:, rows] = (np.array(before, np.uint16)[:, None] - sizes) >> 1
    if len(log.first_move):
        log.held[:, rows] = sizes
        if length:
            log.sizes[:, log.first_move[rows] + length - 1] = sizes


def note_going_out(log: Log, rows: Array, seats: Array, length: int | Array) -> None:
    """Record that one seat goes out in each of some games."""
    rows = rows.astype(np.intp)
    place, cells = log.seats_out.take(rows) + 1, _cells(log, seats, rows)
    log.seats_out[rows] = log.place.ravel()[cells] = place
    log.out_at.ravel()[cells] = length


def note_draw(
    log: Log,
    rows: Array,
    length: Array,
    card: Array,
    odd: Array,
    hands: tuple[Array, Array],
    seats: tuple[Array, Array],
) -> None:
    """Record the draw of `card`, which is an empty mask in a game where nobody drew.

    `hands` and `seats` are the giver's and then the taker's, after the draw. The caller counts
    `odd_moves`.
    """
    drawing, kept = holds_cards(card), holds_cards(hands[1] & card)
    in_purgatory = kept & (cards_held(hands[1]) == 2)
    for counts, marked in ((log.purgatory, in_purgatory), (log.pairs, drawing > kept)):
        lanes = np.flatnonzero(marked)
        np.add.at(counts.ravel(), _cells(log, seats[1].take(lanes), rows.take(lanes)), _ONE)
    for hand, seat in zip(hands, seats, strict=True):
        lanes = np.flatnonzero(drawing > holds_cards(hand))
        note_going_out(log, rows.take(lanes), seat.take(lanes), length.take(lanes))
    if len(log.first_move):
        lanes = np.flatnonzero(drawing)
        rows = rows.take(lanes).astype(np.intp)
        at = log.first_move.take(rows) + length.take(lanes) - 1
        for role, hand, seat in zip((log.giver, log.taker), hands, seats, strict=True):
            role[at] = seat = seat.take(lanes)
            log.held.ravel()[_cells(log, seat, rows)] = cards_held(hand).take(lanes)
        log.group[at] = _group_of(card.take(lanes, axis=1))
        log.odd[at], log.paired[at] = odd.take(lanes), ~kept.take(lanes)
        for after, held in zip(log.sizes, log.held, strict=True):
            after[at] = held.take(rows)


def _cells(log: Log, seats: Array, rows: Array) -> Array:
    """Indexes into a flattened (seats, games) array, which numpy uses faster than two indexes."""
    cells: Array = seats * np.intp(len(log.seats_out)) + rows
    return cells


def _group_of(card: Array) -> Array:
    first_in_word = WORD_BITS * np.arange(len(card), dtype=np.uint8)[:, None]
    group: Array = ((first_in_word + np.bitwise_count(card - 1)) * (card != 0)).sum(axis=0)
    return group


def hands_after_late_discard(
    game: OldMaid,
    row: Array,
    start: Array,
    step: Array,
    halt: Halt,
    log: Log | None,
) -> Array:
    """Deal, draw until the dealer has taken a card, and discard."""
    sizes = hand_sizes(game)
    group_of = card_groups(game)
    groups, skill = np.array(group_of), skills(game)
    cards, on_offer = zip(*deal_order(game), strict=True)
    # A hidden card's owner is one past the last seat.
    owner = np.empty((len(cards), len(row)), np.uint8)
    for dealt, taken in zip(cards, deal_cards(on_offer, sizes, start, step), strict=True):
        owner[dealt] = len(taken) - taken.sum(axis=0, dtype=np.uint8)
    in_odd_group = (np.bincount(groups) % 2 == 1)[groups, None]
    for draw, (giver, taker) in enumerate(draws_before_discard(game)[0]):
        halt.check()
        offered = owner == giver
        if skill:
            odd = (offered & in_odd_group).sum(axis=0)
            counter = moved(start, step, BLUFF - draw)
            offered &= in_odd_group == picks_odd_card(
                skill, giver, taker, odd, sizes[giver] - odd, counter
            )
        card = choose_row(offered, moved(start, step, len(groups) + draw))
        if log is not None:
            _note_early_draw(log, row, draw, giver, taker, card, owner, groups, sizes)
        owner[card, np.arange(len(row))] = taker
        sizes[giver] -= 1
        sizes[taker] += 1

    hands = np.zeros((game.players, group_of[-1] // WORD_BITS + 1, len(row)), np.uint16)
    seats = np.arange(game.players, dtype=np.uint8)[:, None]
    for group, owners in zip(group_of, owner, strict=True):
        hands[:, group // WORD_BITS] ^= (owners == seats) * np.uint16(1 << group % WORD_BITS)
    return hands


def _note_early_draw(
    log: Log,
    row: Array,
    draw: int,
    giver: int,
    taker: int,
    card: Array,
    owner: Array,
    groups: Array,
    sizes: list[int],
) -> None:
    """Record a draw before a late discard. `owner` and `sizes` are from before the draw."""
    group = groups[card]
    matching = groups[:, None] == group
    odd = (matching & (owner < len(sizes))).sum(axis=0) % 2 == 1
    log.odd_moves[row] += odd
    if sizes[taker] == 1:
        log.purgatory[taker, row] += ~(matching & (owner == taker)).any(axis=0)
    if len(log.first_move):
        at = log.first_move[row] + draw
        log.giver[at], log.taker[at], log.group[at], log.odd[at] = giver, taker, group, odd
        for seat, size in enumerate(sizes):
            log.sizes[seat, at] = size + (seat == taker) - (seat == giver)


class OpenedGames(NamedTuple):
    """Some games just after the opening discard."""

    hands: Array  # (seats, words, games), with a bit for each group
    # The first and last seats that the discard put out, or NO_SEAT. The last matters only if nobody
    # has any cards.
    first_out: Array
    last_out: Array


def open_games(
    game: OldMaid, rows: Array, start: Array, step: Array, halt: Halt, log: Log | None
) -> OpenedGames:
    length = len(draws_before_discard(game)[0])
    if length:
        hands = hands_after_late_discard(game, rows, start, step, halt, log)
    elif game.hands is not None:
        hands = _fill_in(position_of(game), start, step, halt)
    else:
        groups, (cards, on_offer) = card_groups(game), zip(*deal_order(game), strict=True)
        bits = [groups[card] for card in cards]
        hands = deal_hands(bits, hand_sizes(game), start, step, on_offer)
    if log is not None:
        note_discard(log, rows, hands, sizes_at_discard(game), length)

    first_out, last_out = np.full((2, len(rows)), NO_SEAT, np.uint8)
    waiting = ~holds_cards(hands)
    whole_order = log is not None or waiting.all(axis=0).any()
    for place in range(game.players if whole_order else 1):
        lanes = np.flatnonzero(waiting.any(axis=0))
        seat = choose_row(waiting[:, lanes], moved(start[lanes], step[lanes], OUT_TIE - place))
        waiting[seat, lanes] = False
        (last_out if place else first_out)[lanes] = seat
        if log is not None:
            note_going_out(log, rows[lanes], seat, length)
    return OpenedGames(hands, first_out, last_out)


def _fill_in(position: Position, start: Array, step: Array, halt: Halt) -> Array:
    """The hands of a position, with its unseen cards drawn at random."""
    groups = np.arange(len(position.unnamed))
    # A column for each group.
    masks = np.zeros((groups[-1] // WORD_BITS + 1, len(groups)), np.uint16)
    masks[groups // WORD_BITS, groups] = 1 << groups % WORD_BITS
    known = [masks[:, list(held)].sum(axis=1, dtype=np.uint16) for held in position.held]
    hands = np.repeat(np.array(known)[:, :, None], len(start), axis=2)
    plan = plan_for(position)
    seats = np.repeat(plan.seats, plan.cards)
    for seat, group in zip(seats, place_all(plan, start, step, halt), strict=True):
        if seat < len(hands):  # not the hidden card
            hands[seat] |= masks.take(group, axis=1)
    return hands


TURN = 0  # the slot of the seat whose turn it is; the others are the ring


@dataclass
class GameStates(GameArrays):
    hands: Array  # (slots, words, games)
    seats: Array  # (slots, games): whose hand is in each slot
    counter: Array  # the stream, at the next draw's position
    step: Array
    length: Array
    first_out: Array
    last_taker: Array  # kept only if there is no odd card, since the last taker then loses
    odd_moves: Array  # kept only for a log


def play(
    game: OldMaid, key: RunKey, numbers: range, halt: Halt, log: Log | None = None
) -> Outcomes:
    outcomes = blank_outcomes(game, len(numbers))
    play_in_pool(OldMaidPoolEngine(game, outcomes, halt, log), key, numbers, halt)
    return outcomes


class Vectorised(Engine):
    name, options = "numpy", BUILT_IN_OPTIONS
    play = staticmethod(play)
    seconds = staticmethod(seconds_on_numpy)


class OldMaidPoolEngine:
    def __init__(self, game: OldMaid, outcomes: Outcomes, halt: Halt, log: Log | None) -> None:
        self.game = game
        self.outcomes = outcomes
        self.halt = halt
        self.log = log
        self.skills = skills(game)
        self.all_go_out = game.odd_cards == 0
        self.early_draws, self.opener = draws_before_discard(game)
        words = (len(group_sizes(game)) - 1) // WORD_BITS + 1
        lane_bytes = 2 * words * game.players + (len(game.deck) if self.early_draws else 0)
        self.pool_size = min(2**17, 2**23 // lane_bytes)

    def deal(self, row: Array, start: Array, step: Array) -> GameStates:
        hands, first_out, last_out = open_games(self.game, row, start, step, self.halt, self.log)
        length = len(self.early_draws)
        seats = np.roll(np.arange(self.game.players, dtype=np.uint8), -self.opener)
        not_kept = np.empty((0, len(row)), np.uint8)
        states = GameStates(
            row,
            hands[seats],
            np.repeat(seats[:, None], len(row), axis=1),
            moved(start, step, len(self.game.deck) + length),
            step,
            np.full(len(row), length, np.uint32),
            first_out,
            last_out if self.all_go_out else not_kept,
            not_kept if self.log is None else np.zeros(len(row), np.uint32),
        )
        if self.game.if_out == "previous":
            _hand_turn_back(states, self.game.players - 1)
        return states

    def play_round(self, games: GameStates) -> Array:
        draws = np.zeros(len(games), np.uint8)
        for slot in range(1, self.game.players):
            self._visit(games, slot, draws)
            if self.game.if_out == "previous":
                _hand_turn_back(games, slot)
        games.length += draws
        over: Array = holds_cards(games.hands).view(np.uint8).sum(axis=0, dtype=np.uint8) <= 1
        return over

    def _visit(self, games: GameStates, slot: int, draws: Array) -> None:
        """Make the draw between the seat whose turn it is and the one in a slot, and swap them."""
        giver, taker = (TURN, slot) if self.game.order == "offer" else (slot, TURN)
        hands, seats = games.hands, games.seats
        neighbour_in = holds_cards(hands[slot])
        drawing = neighbour_in & holds_cards(hands[TURN])

        offered = hands[giver] * drawing
        if self.skills:
            odd_card = np.bitwise_xor.reduce(hands, axis=0)  # every other group cancels
            offered &= self._odd_or_others(games, offered, odd_card, giver, taker, draws)
        card = pick_card(offered, games.counter)
        games.counter += games.step * drawing
        draws += drawing.view(np.uint8)
        hands[giver] ^= card
        hands[taker] ^= card  # adds the card, or discards the pair

        if self.log is not None:
            odd = holds_cards(card & np.bitwise_xor.reduce(hands, axis=0))
            games.odd_moves += odd.view(np.uint8)
            both = (hands[giver], hands[taker]), (seats[giver], seats[taker])
            note_draw(self.log, games.row, games.length + draws, card, odd, *both)
        if self.all_go_out:
            games.last_taker ^= (games.last_taker ^ seats[taker]) * drawing.view(np.uint8)
        unset = games.first_out == NO_SEAT
        if unset.any():  # until a seat is out, every visit is a draw
            for emptied in (giver, taker):
                is_first = unset > holds_cards(hands[emptied])
                games.first_out ^= ~seats[emptied] * is_first.view(np.uint8)  # NO_SEAT is ~0
                unset ^= is_first
        _swap_where(neighbour_in, hands, slot)
        _swap_where(neighbour_in.view(np.uint8), seats, slot)

    def _odd_or_others(
        self,
        games: GameStates,
        offered: Array,
        odd_card: Array,
        giver: int,
        taker: int,
        draws: Array,
    ) -> Array:
        """A mask of the cards among which a bluffed draw is uniform."""
        assert self.skills
        done = (games.length + draws).astype(np.int64)
        counter = moved(games.counter, games.step, BLUFF - 2 * done - len(self.game.deck))
        takes_odd = picks_odd_card(
            self.skills,
            games.seats[giver],
            games.seats[taker],
            holds_cards(offered & odd_card),
            np.bitwise_count(offered & ~odd_card).sum(axis=0),
            counter,
        )
        return np.where(takes_odd, odd_card, ~odd_card)

    def record(self, games: GameStates, lanes: Array) -> None:
        rows = games.row[lanes].astype(np.intp)
        loser = (games.seats * holds_cards(games.hands).view(np.uint8)).sum(axis=0, dtype=np.uint8)
        self.outcomes["seat"][rows] = (games.last_taker if self.all_go_out else loser)[lanes]
        self.outcomes["length"][rows] = games.length[lanes]
        self.outcomes["first_out"][rows] = games.first_out[lanes]
        if self.log is not None:
            self.log.odd_moves[rows] += games.odd_moves[lanes]


def _swap_where(condition: Array, slots: Array, slot: int) -> None:
    # This uses XOR because np.where is many times slower on an unpredictable condition.
    difference = slots[TURN] ^ slots[slot]
    difference *= condition
    slots[TURN] ^= difference
    slots[slot] ^= difference


def _hand_turn_back(games: GameStates, slot: int) -> None:
    """Where the turn is at a seat that is out, give it to the nearest seat behind."""
    ring = len(games.seats) - 1
    lanes = np.flatnonzero(~holds_cards(games.hands[TURN]))
    for _ in range(ring):
        if not len(lanes):
            break
        games.hands[TURN][:, lanes] = games.hands[slot][:, lanes]
        games.hands[slot][:, lanes] = 0
        games.seats[TURN, lanes] = games.seats[slot, lanes]
        lanes = lanes[~holds_cards(games.hands[TURN][:, lanes])]
        slot = slot - 1 or ring
