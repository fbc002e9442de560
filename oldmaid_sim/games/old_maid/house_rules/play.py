"""The order of play under house rules. It runs as it is, or numba compiles it with the rules."""

from collections.abc import Callable, Sequence
from typing import Any

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.core.tally import NO_SEAT
from oldmaid_sim.games.old_maid.house_rules.opening import (
    clear,
    deal_pile,
    lay_out,
    make_stock,
    shuffle,
)
from oldmaid_sim.games.old_maid.house_rules.primitives import fail, is_halted, two_seats
from oldmaid_sim.games.old_maid.house_rules.rule import METHODS, HouseRule
from oldmaid_sim.games.old_maid.house_rules.table import Table
from oldmaid_sim.games.old_maid.log import Log

DEALT, OPENED, MOVED, SETTLED, DRAWN = range(5)  # the events that a table is told of

Function = Callable[..., Any]
# From a rule's place in the list and one of its methods to a call of that: (rules, table, ...).
Bind = Callable[[int, str, Function], Function]


def caller(index: int, name: str, method: Function, rule_in: Function) -> Function:
    """`rule_in` gets the rule from whatever an engine passes as its rules."""
    number = METHODS.index(name)

    def call(rules: Any, table: Table, *arguments: Any) -> Any:
        table._rule, table._method = index, number
        answer = method(rule_in(rules), table, *arguments)
        table.turn = table._as_seat(table.turn)
        return answer

    return call


def make_play(rules: Sequence[HouseRule], bind: Bind) -> Function:
    """The function that plays games under some rules. Only their classes matter to it."""

    def each(*names: str) -> list[Function]:
        return [
            bind(index, name, getattr(type(rule), name))
            for index, rule in enumerate(rules)
            for name in names
            if name in rule._methods
        ]

    def one(usual: Function, *names: str) -> Function:
        return next(iter(each(*names)), usual)

    deal = _in_turn([_make_stock, *own] if (own := each("deal")) else [_usual_deal])
    discard = one(_usual_discard, "discard")
    choose_seats = one(_usual_seats, "choose_seats")
    choose_card = one(_usual_card, "choose_card")
    is_over = one(_never, "is_over")
    single_out = one(_last_seat, "loser", "winner")
    after_deal, after_draw = _in_turn(each("after_deal")), _in_turn(each("after_draw"))

    def play(
        table: Table,
        rules: Any,
        start: Array,
        step: Array,
        unseen: Array,
        halt: Array,
        seats: Array,
        lengths: Array,
        first_out: Array,
        log: Log,
    ) -> None:
        logging = len(log.odd_moves) > 0
        for row in range(len(start)):
            table._row = row
            clear(table, start[row], step[row])
            if table._from_position:
                lay_out(table, unseen, row)
            else:
                shuffle(table)
                deal(rules, table)
            table._tell(DEALT, 0, 0, 0)
            for seat in range(table._players):
                discard(rules, table, seat)
            table._opening = 0
            table._tell(SETTLED, 0, 0, 0)
            if logging:
                _note_discard(log, table)
            after_deal(rules, table)
            _go_out_at_random(table)
            table._tell(OPENED, 0, 0, 0)

            finished = True
            while table._holding > 1 and not is_over(rules, table):
                if table._length == table._max_draws or is_halted(halt):
                    finished = False
                    break
                if table._place[table.turn]:
                    back = table._turn_goes_back
                    table.turn = table._right[table.turn] if back else table._left[table.turn]
                giver, taker = two_seats(choose_seats(rules, table))
                _check_seats(table, giver, taker)
                card = table._as_held(giver, choose_card(rules, table, giver, taker))
                table._take(giver, card)
                table._put(taker, card)
                table._length += 1
                table._tell(MOVED, giver, taker, card)
                held = table._sizes[taker]
                discard(rules, table, taker)
                paired = table._sizes[taker] < held
                table._tell(SETTLED, giver, taker, card)
                stuck = logging and held == 2 and not paired and _is_single(table, taker, card)
                table._last_turn, table.turn = table.turn, table._left[table.turn]
                after_draw(rules, table, giver, taker, card, paired)
                if table._holding < table._seats_in:
                    _go_out_in_order(table, giver, taker)
                table._tell(DRAWN, giver, taker, card)
                if logging:
                    _note_draw(log, table, giver, taker, card, paired, stuck)

            if is_halted(halt):
                return
            seats[row] = table._as_seat(single_out(rules, table)) if finished else NO_SEAT
            lengths[row], first_out[row] = table._length, table._seat_in_place(1)
            if logging:
                _note_end(log, table)

    return play


def _usual_deal(rules: Any, table: Table) -> None:
    deal_pile(table)


def _make_stock(rules: Any, table: Table) -> None:
    make_stock(table)


def _usual_discard(rules: Any, table: Table, seat: int) -> None:
    table.discard_pairs(seat)


def _usual_seats(rules: Any, table: Table) -> tuple[int, int]:
    return table.usual_seats()


def _usual_card(rules: Any, table: Table, giver: int, taker: int) -> int:
    return table.usual_card(giver, taker)


def _never(rules: Any, table: Table, *arguments: Any) -> bool:
    return False


def _last_seat(rules: Any, table: Table) -> int:
    return table._last_seat()


def _in_turn(calls: list[Function]) -> Function:
    if len(calls) < 2:
        return next(iter(calls), _never)
    first, others = calls[0], _in_turn(calls[1:])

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


def _go_out_at_random(table: Table) -> None:
    while table._holding < table._seats_in:
        skip, seat = table._below(table._seats_in - table._holding), -1
        while skip >= 0:
            seat += 1
            skip -= table._sizes[seat] + table._place[seat] == 0
        table._go_out(seat)


def _go_out_in_order(table: Table, giver: int, taker: int) -> None:
    """The giver, the taker, and then any seat that a rule has emptied."""
    for at in range(-2, table._players):
        seat = at if at >= 0 else giver if at == -2 else taker
        if table._sizes[seat] + table._place[seat] == 0:
            table._go_out(seat)


def _is_single(table: Table, seat: int, card: int) -> bool:
    return table.count(seat, table._group[card]) == 1


def _note_discard(log: Log, table: Table) -> None:
    for seat in range(table._players):
        log.hand[seat, table._row] = table._sizes[seat]
    for card in range(table._cards):
        if 0 <= table._holder[card] < table._players and table.is_odd(card):
            log.holds_odd[table._holder[card], table._row] = True


def _note_draw(
    log: Log, table: Table, giver: int, taker: int, card: int, paired: bool, stuck: bool
) -> None:
    row, odd = table._row, table.is_odd(card)
    log.purgatory[taker, row] += stuck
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
