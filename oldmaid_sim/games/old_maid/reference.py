"""Old Maid's reference engine, in plain Python, and the log that every engine fills in.

It defines what the other engines must do, and it plays the games that `replay` shows.
"""

from bisect import insort
from collections import Counter
from typing import NamedTuple

import numpy as np

from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.engine import Columns, Engine, Move, by_seat, outcome_columns
from oldmaid_sim.core.stream import RunKey, Stream
from oldmaid_sim.core.tally import Halt, Outcomes, blank_outcomes
from oldmaid_sim.engines import ReferenceGame
from oldmaid_sim.games.old_maid.game import (
    BLUFF,
    BUILT_IN_OPTIONS,
    OUT_TIE,
    OldMaid,
    card_groups,
    card_names,
    deal_order,
    hand_sizes,
    position_of,
    seconds_on_numpy,
    skills,
)
from oldmaid_sim.games.old_maid.positions import Position, place_unseen, plan_for
from oldmaid_sim.games.old_maid.text import Moment, OldMaidTranscript


class Log(NamedTuple):
    """Details of some games, kept in arrays so that compiled code can write them.

    The last axis of each array runs over games or over draws.
    """

    # With a row for each seat:
    hand: Array  # cards after the opening discard
    holds_odd: Array
    place: Array  # 0 until the seat is out
    out_at: Array
    purgatory: Array  # the draws on which it held one card and took one that did not match
    pairs: Array
    # With an entry for each game:
    odd_moves: Array  # the draws of a card from an odd group
    seats_out: Array
    # For `moves`, and otherwise empty. A game's draws start at its `first_move`.
    first_move: Array
    held: Array  # each seat's cards in each game, as of its last draw
    giver: Array
    taker: Array
    group: Array
    odd: Array
    paired: Array
    sizes: Array  # each seat's cards after each draw


def blank_log(players: int, games: int, lengths: Array | None = None) -> Log:
    """An empty log. If the games' lengths are given, it can hold their moves too."""
    lengths = np.zeros(0, np.int64) if lengths is None else lengths.astype(np.int64)
    draws = int(lengths.sum())
    return Log(
        hand=np.zeros((players, games), np.int32),
        holds_odd=np.zeros((players, games), bool),
        place=np.zeros((players, games), np.int32),
        out_at=np.zeros((players, games), np.int32),
        purgatory=np.zeros((players, games), np.int32),
        pairs=np.zeros((players, games), np.int32),
        odd_moves=np.zeros(games, np.int32),
        seats_out=np.zeros(games, np.int32),
        first_move=lengths.cumsum() - lengths,
        held=np.zeros((players, len(lengths)), np.int16),
        giver=np.zeros(draws, np.int8),
        taker=np.zeros(draws, np.int8),
        group=np.zeros(draws, np.int16),
        odd=np.zeros(draws, bool),
        paired=np.zeros(draws, bool),
        sizes=np.zeros((players, draws), np.int16),
    )


def note_out(log: Log, row: int, seat: int, length: int) -> None:
    log.seats_out[row] += 1
    log.place[seat, row] = log.seats_out[row]
    log.out_at[seat, row] = length


def record_columns(game: OldMaid, outcomes: Outcomes, log: Log) -> Columns:
    still_in = log.place == 0
    place = log.place + still_in * np.int8(game.players)  # np.where is many times slower
    out_at = np.ma.masked_array(log.out_at, place == game.players)
    if game._traits.cap:  # the game may stop with several seats in
        place = np.ma.masked_array(place, still_in & (log.seats_out < game.players - 1))
    details = {
        **by_seat("hand", log.hand),
        **by_seat("holds_odd", log.holds_odd),
        **by_seat("place", place),
        **by_seat("out_at", out_at),
        **by_seat("purgatory", log.purgatory),
        **by_seat("pairs", log.pairs),
        "odd_moves": log.odd_moves,
    }
    columns = outcome_columns(game, outcomes, details)
    del columns["first_out"]  # The places tell it.
    if not game._traits.cap:
        del columns["finished"]
    return columns


def move_columns(log: Log) -> Columns:
    named = {name: getattr(log, name) for name in ("giver", "taker", "group", "odd", "paired")}
    return named | by_seat("hand", log.sizes)


LEFT, RIGHT = 1, -1


class Draw(NamedTuple):
    giver: int
    taker: int
    card: int
    partner: int | None


class OldMaidReference(ReferenceGame):
    def __init__(self, game: OldMaid, stream: Stream, *, keep_moves: bool) -> None:
        super().__init__(card_names(game), stream)
        self.game = game
        self.keep_moves = keep_moves
        self.skills = skills(game)
        self.group_of = card_groups(game)
        if game.hands is None:
            *self.hands, self.set_aside = self.deal(hand_sizes(game), deal_order(game))
        else:
            *self.hands, self.set_aside = self._fill_in(position_of(game))
        self.dealt = self.named(self.hands)
        in_play = Counter(self.group_of[card] for hand in self.hands for card in hand)
        self.odd_groups = {group for group, cards in in_play.items() if cards % 2}
        self.turn = game.first % game.players
        self.out_at: dict[int, int] = {}  # in the finishing order
        self.purgatory = [0] * game.players
        self.pairs = [0] * game.players
        self.draws: list[Draw] = []
        self.moments: list[Moment] = []
        self.discarded_at: int | None = None
        if game.discard == "at_once":
            self._discard_everywhere()
        self._note_moment()

    def _fill_in(self, position: Position) -> list[list[int]]:
        """Draw a position's unseen cards. Return the hands, followed by any hidden card."""
        plan = plan_for(position)
        seats = np.repeat(plan.seats, plan.cards)
        groups = place_unseen(plan, self.stream)
        piles, unnamed = [*map(list, position.named), []], list(map(list, position.unnamed))
        for number, (seat, group) in enumerate(zip(seats, groups, strict=True)):
            piles[seat].append(unnamed[group].pop(self.stream.below(len(unnamed[group]), number)))
        return [sorted(pile) for pile in piles]

    def over(self) -> bool:
        return sum(map(bool, self.hands)) < 2

    @property
    def finishing_order(self) -> tuple[int, ...]:
        return *self.out_at, *(seat for seat, hand in enumerate(self.hands) if hand)

    def take_turn(self) -> None:
        if not self.hands[self.turn]:
            self.turn = self._nearest_in(self.turn, LEFT if self.game.if_out == "next" else RIGHT)
        neighbour = self._nearest_in(self.turn, LEFT)
        if self.game.order == "offer":
            self._draw(giver=self.turn, taker=neighbour)
        else:
            self._draw(giver=neighbour, taker=self.turn)
        self.turn = neighbour
        self._note_moment()

    def _nearest_in(self, seat: int, direction: int) -> int:
        while True:
            seat = (seat + direction) % self.game.players
            if self.hands[seat]:
                return seat

    def _draw(self, giver: int, taker: int) -> None:
        card = self._pick(giver, taker)
        self.length += 1
        self.hands[giver].remove(card)
        hand = self.hands[taker]
        matches = [held for held in hand if self.group_of[held] == self.group_of[card]]
        if len(hand) == 1 and not matches:
            self.purgatory[taker] += 1
        partner = None
        if matches and self.discarded_at is not None:
            partner = matches[0]
            hand.remove(partner)
            self.pairs[taker] += 1
        else:
            insort(hand, card)
        if self.keep_moves:
            self.draws.append(Draw(giver, taker, card, partner))
        for seat in (giver, taker):
            if not self.hands[seat]:
                self.out_at[seat] = self.length
        if self.discarded_at is None and taker == 0:
            self._discard_everywhere()

    def _pick(self, giver: int, taker: int) -> int:
        cards = self.hands[giver]
        if self.skills is not None:
            bluff, read = self.skills
            odd = [card for card in cards if self.is_odd(card)]
            others = [card for card in cards if not self.is_odd(card)]
            odd_weight = bluff[giver] / read[taker] * len(odd)
            uniform = self.stream.word(BLUFF - self.length) / 2**32
            cards = odd if uniform * (odd_weight + len(others)) < odd_weight else others
        return self.stream.choice(cards, len(self.names) + self.length)

    def is_odd(self, card: int) -> bool:
        return self.group_of[card] in self.odd_groups

    def _discard_everywhere(self) -> None:
        for seat, hand in enumerate(self.hands):
            kept: list[int] = []
            for card in hand:  # sorted, so that cards of a group are side by side
                if kept and self.group_of[kept[-1]] == self.group_of[card]:
                    kept.pop()
                    self.pairs[seat] += 1
                else:
                    kept.append(card)
            hand[:] = kept
        self.discarded_at = self.length
        self.after_discard = tuple(map(tuple, self.hands))
        empty = [seat for seat, hand in enumerate(self.hands) if not hand]
        for place in range(len(empty)):
            self.out_at[empty.pop(self.stream.below(len(empty), OUT_TIE - place))] = self.length

    def _note_moment(self) -> None:
        if self.keep_moves:
            self.moments.append(Moment(tuple(map(tuple, self.hands)), self.turn))


def play(
    game: OldMaid, key: RunKey, numbers: range, halt: Halt, log: Log | None = None
) -> Outcomes:
    outcomes = blank_outcomes(game, len(numbers))
    for row, index in enumerate(numbers):
        played = OldMaidReference(game, Stream(key, index), keep_moves=log is not None)
        played.play(halt)
        outcomes["first_out"][row], *_, outcomes["seat"][row] = played.finishing_order
        outcomes["length"][row] = played.length
        if log is not None:
            _note_game(log, row, played)
    return outcomes


class Reference(Engine):
    name, options = "reference", BUILT_IN_OPTIONS
    play = staticmethod(play)

    def seconds(self, game: OldMaid) -> float:
        return 500 * seconds_on_numpy(game)


def _note_game(log: Log, row: int, played: OldMaidReference) -> None:
    log.hand[:, row] = list(map(len, played.after_discard))
    log.holds_odd[:, row] = [any(map(played.is_odd, hand)) for hand in played.after_discard]
    log.purgatory[:, row], log.pairs[:, row] = played.purgatory, played.pairs
    log.odd_moves[row] = sum(played.is_odd(draw.card) for draw in played.draws)
    for seat, length in played.out_at.items():
        note_out(log, row, seat, length)
    for number, (giver, taker, card, partner) in enumerate(played.draws if len(log.giver) else ()):
        at = log.first_move[row] + number
        log.giver[at], log.taker[at], log.group[at] = giver, taker, played.group_of[card]
        log.odd[at], log.paired[at] = played.is_odd(card), partner is not None
        log.sizes[:, at] = list(map(len, played.moments[number + 1].hands))


def transcript(game: OldMaid, key: RunKey, index: int) -> OldMaidTranscript:
    played = OldMaidReference(game, Stream(key, index), keep_moves=True)
    played.play(Halt())
    names = played.names
    assert played.discarded_at is not None
    return OldMaidTranscript(
        length=played.length,
        seats=(played.finishing_order[-1],),
        dealt=played.dealt,
        final_hands=played.named(played.hands),
        set_aside=tuple(names[card] for card in played.set_aside),
        moves=[
            Move(number, giver, taker, names[card], None if partner is None else names[partner])
            for number, (giver, taker, card, partner) in enumerate(played.draws, 1)
        ],
        standings=[tuple(map(len, moment.hands)) for moment in played.moments],
        finishing_order=played.finishing_order,
        moments=played.moments,
        odd_cards=frozenset(filter(played.is_odd, range(len(names)))),
        discarded_at=played.discarded_at,
        after_discard=played.named(played.after_discard),
        out_at=played.out_at,
        from_position=game.hands is not None,
    )
