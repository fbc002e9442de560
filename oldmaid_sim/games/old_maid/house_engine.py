"""Old Maid's order of play under house rules, and the two engines that run it.

The functions after `HouseProgram` run as they are, or are compiled with the rules. They
are part of the engine, so for speed they use the table's unchecked state.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.deck import Deck
from oldmaid_sim.core.engine import Hands, Move
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import NO_SEAT, Halt, Outcomes
from oldmaid_sim.engines.scripted import CompiledEngine, PlainEngine
from oldmaid_sim.engines.scripted.primitives import as_card, fail, is_halted, two_seats, whole
from oldmaid_sim.engines.scripted.program import (
    Bind,
    Ends,
    Program,
    RecordingTable,
    begin_game,
    end_game,
    holder_in_words,
    make_stock,
    usual_deal,
)
from oldmaid_sim.engines.scripted.table import NOWHERE, Function, Table
from oldmaid_sim.games.old_maid.game import (
    BASIC_OPTIONS,
    OldMaid,
    group_sizes,
    hand_sizes,
    overridden,
    position_of,
    rules_of,
)
from oldmaid_sim.games.old_maid.house_rules import HouseRule, last_seat
from oldmaid_sim.games.old_maid.positions import place_all, plan_for
from oldmaid_sim.games.old_maid.reference import Log
from oldmaid_sim.games.old_maid.text import Moment, OldMaidTranscript

COMPILES_UNCHECKED = True
DEALT, OPENED, MOVED, SETTLED, DRAWN = range(5)  # the events that a recording table hears of
_UNPLACED = -2  # the holder of a card that a position doesn't name
_OPTIONS = BASIC_OPTIONS | {"rules", "max_draws"}


class HouseProgram(Program):
    game: OldMaid
    steps_a_turn = 3

    def __init__(self, game: OldMaid, deck: Deck | None = None) -> None:
        super().__init__(game, deck)
        self.match = game.match
        self.first, self.reverse = game.first, game.order == "reverse"

    @property
    def scripts(self) -> tuple[HouseRule, ...]:
        return rules_of(self.game)

    def make_deck(self) -> Deck:
        return self.game.deck

    def typical_length(self) -> float:
        return 0.6 * len(group_sizes(self.game)) * self.game.players

    def dealt_to(self) -> list[int]:
        """In a position, only the unseen cards are dealt."""
        if self.game.hands is None:
            return [seat for seat, size in enumerate(hand_sizes(self.game)) for _ in range(size)]
        plan = plan_for(position_of(self.game))
        seats: list[int] = np.repeat(plan.seats, plan.cards).tolist()
        return seats

    def order_of_play(self, bind: Bind) -> Function:
        return _order_of_play(self.scripts, bind)

    def own_arguments(
        self, outcomes: Outcomes, start: Array, step: Array, halt: Halt, log: Log | None
    ) -> tuple[Any, ...]:
        game = self.game
        # A position has each named card's holder, and in each game the unseen cards' groups.
        known = unseen = None
        if game.hands is not None:
            position, known = position_of(game), np.full(len(game.deck), _UNPLACED, np.int64)
            for holder, named in (*enumerate(position.named), (NOWHERE, position.discarded)):
                known[list(named)] = holder
            unseen = np.ascontiguousarray(place_all(plan_for(position), start, step, halt).T)
        return outcomes["first_out"], known, unseen, game.if_out == "previous", log


class PlainRules(PlainEngine):
    program, options = HouseProgram, _OPTIONS


class CompiledRules(CompiledEngine):
    program, options = HouseProgram, _OPTIONS


def _order_of_play(rules: Sequence[HouseRule], bind: Bind) -> Function:
    """Make the function that plays games under some rules. Only their classes matter to it."""

    def each(*names: str) -> list[Function]:
        return [
            bind(index, name)
            for index, rule in enumerate(rules)
            for name in names
            if name in rule._declaration.methods
        ]

    def one(usual: Function, *names: str) -> Function:
        return next(iter(each(*names)), usual)

    deal = _one_after_another([make_stock, *own] if (own := each("deal")) else [usual_deal])
    discard = one(_usual_discard, "discard")
    choose_seats = one(_usual_seats, "choose_seats")
    choose_card = one(_usual_card, "choose_card")
    is_over = one(_never, "is_over")
    single_out = one(_last_seat, "loser", "winner")
    after_deal = _one_after_another(each("after_deal"))
    after_draw = _one_after_another(each("after_draw"))

    def play(
        table: Table,
        rules: Any,
        first_row: int,
        end_row: int,
        start: Array,
        step: Array,
        halt: Array,
        ends: Ends,
        first_out: Array,
        known: Array | None,
        unseen: Any,
        turn_goes_back: bool,
        log: Log | None,
    ) -> None:
        for row in range(first_row, end_row):
            begin_game(table, row, start[row], step[row])
            if known is not None:
                _lay_out(table, known, unseen)
            else:
                deal(rules, table)
            table._notify(DEALT, 0, 0, 0)
            for seat in range(table._players):
                discard(rules, table, seat)
            table._opening = 0
            table._notify(SETTLED, 0, 0, 0)
            if log is not None:
                _note_discard(log, table)
            after_deal(rules, table)
            _go_out_at_random(table)
            table._notify(OPENED, 0, 0, 0)

            finished = True
            while table._holding > 1 and not is_over(rules, table):
                if table._length == table._cap or is_halted(halt):
                    finished = False
                    break
                if table._place[table._turn]:
                    back = turn_goes_back == (table._direction > 0)
                    table._turn = table._right[table._turn] if back else table._left[table._turn]
                giver, taker = two_seats(choose_seats(rules, table))
                _check_seats(table, giver, taker)
                card = table._as_held(giver, choose_card(rules, table, giver, taker))
                table._take(giver, card)
                table._put(taker, card)
                table._length += 1
                table._notify(MOVED, giver, taker, card)
                held = table._sizes[taker]
                discard(rules, table, taker)
                paired = table._sizes[taker] < held
                table._notify(SETTLED, giver, taker, card)
                if log is not None and held == 2 and not paired:
                    log.purgatory[taker, row] += table.count(taker, table._group[card]) == 1
                table._last_turn, table._turn = table._turn, table._next_seat(table._turn)
                after_draw(rules, table, giver, taker, as_card(card), paired)
                if table._holding < table._seats_in:
                    _go_out_in_order(table, giver, taker)
                table._notify(DRAWN, giver, taker, card)
                if log is not None:
                    _note_draw(log, table, giver, taker, card, paired)

            if is_halted(halt):
                return
            end_game(table, single_out, rules, finished, ends)
            first_out[row] = _first_out(table)
            if log is not None:
                _note_end(log, table)

    return play


def _usual_discard(rules: Any, table: Table, seat: int) -> None:
    table.discard_pairs(seat)


def _usual_seats(rules: Any, table: Table) -> tuple[int, int]:
    return table.usual_seats()


def _usual_card(rules: Any, table: Table, giver: int, taker: int) -> int:
    return table.usual_card(giver, taker)


def _never(rules: Any, table: Table, *arguments: Any) -> bool:
    return False


def _last_seat(rules: Any, table: Table) -> int:
    return last_seat(table)


def _one_after_another(calls: list[Function]) -> Function:
    if len(calls) < 2:
        return next(iter(calls), _never)
    first, others = calls[0], _one_after_another(calls[1:])

    def both(rules: Any, table: Table, *arguments: Any) -> None:
        first(rules, table, *arguments)
        others(rules, table, *arguments)

    return both


def _check_seats(table: Table, giver: int, taker: int) -> None:
    if table._as_seat(giver) == table._as_seat(taker):
        fail("seat {} can't draw from itself", giver)
    if not table._sizes[giver]:
        fail("seat {} has no card to give", giver)
    if table._place[taker]:
        fail("seat {} is out for good, and can't take a card", taker)


def _lay_out(table: Table, known: Array, unseen: Array) -> None:
    """Set up a position. Each unseen card is any card of its group that is still unplaced."""
    for card in range(table._cards):
        table._holder[card] = holder = whole(known[card])
        if holder >= 0:
            table._put(holder, card)
    for place in range(table._dealt):
        group, free = unseen[table._row, place], 0
        for card in range(table._first_card[group], table._first_card[group + 1]):
            table._rings[free] = card  # the stock is empty, so its ring is spare
            free += table._holder[card] == _UNPLACED
        card = table._rings[table._below(free)]
        if table._dealt_to[place] == table._players:
            table._hide(card)
        else:
            table._put(table._dealt_to[place], card)


def _first_out(table: Table) -> int:
    found = NO_SEAT
    for seat in range(table._players):
        found = seat if table._place[seat] == 1 else found
    return found


def _go_out_at_random(table: Table) -> None:
    while table._holding < table._seats_in:
        skip, seat = table._below(table._seats_in - table._holding), -1
        while skip >= 0:
            seat += 1
            skip -= table._sizes[seat] + table._place[seat] == 0
        table._go_out(seat)


def _go_out_in_order(table: Table, giver: int, taker: int) -> None:
    """Put out the giver, the taker and then any seat that a rule has emptied, if each is empty."""
    for at in range(-2, table._players):
        seat = at if at >= 0 else giver if at == -2 else taker
        if table._sizes[seat] + table._place[seat] == 0:
            table._go_out(seat)


def _note_discard(log: Log, table: Table) -> None:
    log.odd_moves[table._row] = 0  # Python may play a kernel's game again with the same log
    for seat in range(table._players):
        log.hand[seat, table._row], log.purgatory[seat, table._row] = table._sizes[seat], 0
    for card in range(table._cards):
        if 0 <= table._holder[card] < table._players and table.is_odd(card):
            log.holds_odd[table._holder[card], table._row] = True


def _note_draw(log: Log, table: Table, giver: int, taker: int, card: int, paired: bool) -> None:
    row, odd = table._row, table.is_odd(card)
    log.odd_moves[row] += odd
    if len(log.first_move):
        at = log.first_move[row] + table._length - 1
        if at >= len(log.giver):
            fail("a game of {} draws was shorter when it was first played", table._length)
        log.giver[at], log.taker[at], log.group[at] = giver, taker, table._group[card]
        log.odd[at], log.paired[at] = odd, paired
        for seat in range(table._players):
            log.sizes[seat, at] = table._sizes[seat]


def _note_end(log: Log, table: Table) -> None:
    row = table._row
    log.seats_out[row] = table._players - table._seats_in
    for seat in range(table._players):
        log.place[seat, row], log.out_at[seat, row] = table._place[seat], table._out_at[seat]
        log.pairs[seat, row] = table.pairs(seat)


class _Recorder(RecordingTable):
    """Writes a game down for a replay."""

    def __init__(self, game: OldMaid) -> None:
        super().__init__(HouseProgram(game))
        self.dealt: Hands | None = None
        self.set_aside: tuple[str, ...] = ()
        self.after_discard: Hands = ()
        self.moves: list[Move] = []
        self.moments: list[Moment] = []
        self.notes: defaultdict[int, list[str]] = defaultdict(list)
        self.thrown: list[tuple[int, int]] = []  # the holders and cards not yet in the notes

    def note(self, sentence: str) -> None:
        if self.dealt is not None:
            self.note_discards()
            self.notes[self.length].append(sentence)

    def note_discards(self) -> None:
        for holder in dict.fromkeys(holder for holder, _ in self.thrown):
            cards = " ".join(self.names[card] for owner, card in self.thrown if owner == holder)
            owner = holder_in_words(holder).capitalize()
            self.notes[self.length].append(f"{owner} discards {cards}.")
        self.thrown.clear()

    def on_move(self, card: int, source: int, target: int, words: str) -> None:
        self.note(f"{self.names[card]} goes {words}.")

    def on_shuffle(self, pile: int) -> None:
        self.note(f"{holder_in_words(pile).capitalize()} is shuffled.")

    def on_discard(self, holder: int, card: int) -> None:
        if not self.opening:
            self.thrown.append((holder, card))

    def on_event(self, event: int, giver: int, taker: int, card: int) -> None:
        if event == DEALT:
            self.dealt, self.set_aside = self.named_hands(), self.undealt()
            for pile, cards in self.named_piles().items():
                self.note(f"{pile.capitalize()} was dealt {' '.join(cards)}, from the top.")
        elif event == MOVED:
            self.moves.append(Move(self.length, giver, taker, self.names[card]))
        elif event == SETTLED and not self.length:
            self.after_discard = self.named_hands()
        elif event == SETTLED:
            mine = [each for seat, each in self.thrown if seat == taker]
            others = [self.names[each] for each in mine if each != card]
            if card in mine and others:
                self.moves[-1] = self.moves[-1]._replace(paired_with=" ".join(others))
                self.thrown = [(seat, each) for seat, each in self.thrown if seat != taker]
        else:
            self.note_discards()
            self.moments.append(Moment(self.hands(), self.turn))


def transcript(game: OldMaid, key: RunKey, index: int) -> OldMaidTranscript:
    table = _Recorder(game)
    seats = table.play_game(key, index)
    table.note_discards()
    out = sorted(filter(table.place, range(game.players)), key=table.place)
    still_in = [each for each in range(game.players) if each not in out]
    methods = overridden(game)
    return OldMaidTranscript(
        length=table.length,
        seats=seats,
        dealt=table.dealt or (),
        final_hands=table.named_hands(),
        set_aside=table.set_aside,
        moves=table.moves,
        standings=[tuple(map(len, moment.hands)) for moment in table.moments],
        finishing_order=(*out, *still_in) if len(still_in) == 1 else tuple(out),
        moments=table.moments,
        odd_cards=frozenset(filter(table.is_odd, range(len(table.names)))),
        discarded_at=0,
        after_discard=table.after_discard,
        out_at={each: table.length_when_out(each) for each in out},
        from_position=game.hands is not None,
        verdict="wins" if "winner" in methods else "loses" if "loser" in methods else "",
        notes=dict(table.notes),
    )
