"""The table that house rules and card games see.

This same class is compiled, with one block of memory in place of its numbers and lists.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import MAX_CARDS, MAX_PLAYERS, MAX_RULES
from oldmaid_sim.core.deck import Deck, groups_of, parse_card
from oldmaid_sim.core.stream import U32, scaled, word_at
from oldmaid_sim.core.tally import NOBODY
from oldmaid_sim.core.wording import listed
from oldmaid_sim.engines.scripted.primitives import (
    TableError,
    as_card,
    as_cards,
    bit_count,
    blank_list,
    fail,
    is_given,
    lowest_bit,
    nth_bit,
    whole,
    whole_seat,
)
from oldmaid_sim.engines.scripted.script import MAX_COUNTERS

Function = Callable[..., Any]
COMPILES_UNCHECKED = True  # This code can't overflow or loop for ever, so it needs no guards.

# A card's holder is a seat, the stock, a pile or NOWHERE. The stock and the piles are numbered
# far from any seat, so that a seat that is one too high is still an error.
NOWHERE = -1
STOCK = 100
FIRST_PILE = STOCK + 1
PILES = 64
MEMORY = 64  # the numbers that each script can remember

# A hand is a mask with a bit for each card. A word has 63 bits, so that it is never negative.
MASK_BITS = 63
WORDS = MAX_CARDS // MASK_BITS + 1
# A pile is a ring of MAX_CARDS places, so that cards are added at either end in one step.
_WRAP = MAX_CARDS - 1
_CARDS = MAX_CARDS + 1  # not a power of two, or the lists would compete for the processor's cache
HOLDERS = FIRST_PILE + PILES
_LARGEST = 2**62  # of a counter or a remembered number
ACE = 14

# The table's state. The first numbers never change during a run, and each list has its most items.
FIXED_NUMBERS = (
    "_players", "_cards", "_groups", "_words", "_scripts", "_counters", "_first", "_reverse",
    "_cap", "_dealt", "_hideable_count", "_seat_counters", "_suited", "_seats_leave",
)  # fmt: skip
CHANGING_NUMBERS = (
    "_turn", "_direction", "_length", "_last_turn", "_opening", "_hidden", "_hidden_group",
    "_holding", "_seats_in", "_position", "_step", "_made", "_loops", "_row", "_script", "_hook",
    "_tied",
)  # fmt: skip
LISTS = {
    **dict.fromkeys(["_discarded", "_place", "_out_at", "_left", "_right"], MAX_PLAYERS + 1),
    **dict.fromkeys(["_sizes", "_top"], HOLDERS),
    **dict.fromkeys(["_masks", "_doubles"], MAX_PLAYERS * WORDS),
    **dict.fromkeys(["_group", "_rank", "_suit", "_odd", "_first_card", "_holder"], _CARDS),
    **dict.fromkeys(["_word_of", "_bit_of", "_dealt_to", "_hideable", "_next_of_rank"], _CARDS),
    "_first_of_rank": ACE + 1,
    "_memory": 2 * MEMORY * MAX_RULES,
    "_totals": MAX_COUNTERS * MAX_RULES * MAX_PLAYERS,
    "_counts": MAX_PLAYERS * MAX_CARDS,
    "_rings": (PILES + 1) * _CARDS,
}


class Table:
    """One game in progress, as a `HouseRule` or a `CardGame` sees it. Every call is checked.

    A `seat`, a `card` and a `group` are whole numbers from 0. Cards run by group, and then in
    the deck's order. A group's number is not a rank: in a full pack the twos are group 0.
    A `giver` and a `taker` are seats. A `pile` is ``table.stock`` or
    ``table.pile(i)``. A pile can be a `source` or a `target`, and it stands in for a seat in
    every call that reads or removes cards. The `name` of a counter is one of those that the
    class declares with ``counters=[...]`` or ``table_counters=[...]``.

    Attributes
    ----------
    players : int
        How many seats there are, whether in or out.
    turn : int
        The seat whose turn it is. You may set it.
    direction : int
        1 while play goes to the left, and -1 while it goes to the right. You may set it.
    last_turn : int
        The seat whose turn it was at the last draw or turn, or -1 before the first.
    length : int
        The draws or turns so far.
    opening : bool
        True during the deal and, in Old Maid, the first discard.
    stock : int
        The shuffled stock. Its top card is ``table.card(table.stock, 0)``. It is empty unless
        the class has its own `deal`.
    nobody : int
        What `winner` or `loser` returns for a draw.
    """

    __slots__ = (*FIXED_NUMBERS, *CHANGING_NUMBERS, *LISTS, "_deck", "_match", "_counter_names")

    # Fixed by the game:
    _players: int
    _cards: int
    _groups: int
    _words: int  # the words in a hand's mask
    _scripts: int
    _counters: int
    _seat_counters: int  # The others are table counters, which are kept in seat 0's place.
    _suited: int
    _seats_leave: int  # whether seats go out by `go_out`, and not by the order of play
    _first: int  # the seat that has the first turn
    _reverse: int  # whether a seat takes a card on its turn, instead of giving one
    _cap: int  # the length at which a game is unfinished
    _group: list[int]
    _rank: list[int]
    _suit: list[int]
    _odd: list[int]  # by group
    _first_card: list[int]  # by group
    _first_of_rank: list[int]  # with `_next_of_rank`, a chain of cards that ends at NOWHERE
    _next_of_rank: list[int]
    _word_of: list[int]  # where each card is in a mask
    _bit_of: list[int]
    _dealt: int
    _dealt_to: list[int]  # the seat that gets each card of the usual deal
    _hideable_count: int
    _hideable: list[int]  # the cards that may be set aside unseen
    # The game in progress:
    _turn: int
    _direction: int
    _length: int
    _last_turn: int
    _opening: int
    _hidden: int
    _hidden_group: int
    _holder: list[int]
    _sizes: list[int]  # by holder
    _masks: list[int]
    _counts: list[int]  # by seat and group
    _doubles: list[int]  # masks of the cards that made a pair when they arrived
    _rings: list[int]
    _top: list[int]  # where each pile's top card is in its ring
    _discarded: list[int]
    _holding: int  # the number of seats with cards
    _seats_in: int
    _place: list[int]
    _out_at: list[int]
    _left: list[int]
    _right: list[int]
    _memory: list[int]
    _totals: list[int]  # by counter and seat
    _tied: int  # whether a tie has been broken
    _position: int  # in the random stream
    _step: int
    # What is running, so that an error can name it:
    _row: int
    _script: int
    _hook: int
    _counter_names: tuple[str, ...]
    # Only in plain Python:
    _deck: Deck
    _match: str
    # Only in compiled code, for one call of a script's method:
    _made: int  # the cells that its lists and tuples take
    _loops: int  # the times that it has gone round a loop

    @property
    def turn(self) -> int:
        return self._turn

    @turn.setter
    def turn(self, seat: int) -> None:
        self._turn = whole_seat(seat)

    @property
    def direction(self) -> int:
        return self._direction

    @direction.setter
    def direction(self, direction: int) -> None:
        self._direction = whole(direction)

    @property
    def players(self) -> int:
        return self._players

    @property
    def stock(self) -> int:
        return STOCK

    @property
    def nobody(self) -> int:
        return NOBODY

    @property
    def length(self) -> int:
        return self._length

    @property
    def last_turn(self) -> int:
        return self._last_turn

    @property
    def opening(self) -> bool:
        return bool(self._opening)

    def pile(self, i: int) -> int:
        """Pile `i`, from 0 to 63. A pile keeps its cards in order, and is empty at the deal."""
        i = whole(i)
        if not 0 <= i < PILES:
            fail("piles run from 0 to 63, so there is no pile {}", i)
        return FIRST_PILE + i

    def size(self, seat: int) -> int:
        """How many cards a seat holds."""
        return self._sizes[self._as_holder(seat)]

    def card(self, seat: int, place: int) -> int:
        """A seat's card, from `place` 0 for its lowest. In a pile, place 0 is the top."""
        holder, place = self._as_holder(seat), whole(place)
        if not 0 <= place < self._sizes[holder]:
            fail("there is no card at place {} of that hand or pile", place)
        if holder >= STOCK:
            return as_card(self._rings[self._in_ring(holder, place)])
        word, masks = 0, holder * WORDS
        while place >= bit_count(self._masks[masks + word]):
            place -= bit_count(self._masks[masks + word])
            word += 1
        return as_card(word * MASK_BITS + nth_bit(self._masks[masks + word], place))

    def hand(self, seat: int) -> tuple[int, ...]:
        """A seat's cards, lowest first, or a pile's from the top. Later moves don't change it."""
        holder = self._as_holder(seat)
        cards, at = blank_list(self._sizes[holder]), 0
        if holder >= STOCK:
            for place in range(len(cards)):
                cards[place] = self._rings[self._in_ring(holder, place)]
            return as_cards(cards)
        for word in range(self._words):
            mask = self._masks[holder * WORDS + word]
            while mask:
                cards[at] = word * MASK_BITS + lowest_bit(mask)
                mask &= mask - 1
                at += 1
        return as_cards(cards)

    def random_card(self, seat: int) -> int:
        """One of a seat's cards, chosen at random."""
        size = self.size(seat)
        if not size:
            fail("there is no card to pick at random, as that hand or pile has {}", size)
        return self.card(seat, self._below(size))

    def holds(self, seat: int, card: int) -> bool:
        """Whether a seat holds a card."""
        return self._holder[self._as_card(card)] == self._as_holder(seat)

    def count(self, seat: int, group: int) -> int:
        """How many cards of a group a seat holds. For a rank, use `count_rank`."""
        holder, group = self._as_holder(seat), whole(group)
        if not 0 <= group < self._groups:
            fail("there is no group {}; a group is not a rank, so use table.count_rank", group)
        if holder < STOCK:
            return self._counts[holder * self._groups + group]
        found, card = 0, self._first_card[group]
        while card < self._cards and self._group[card] == group:
            found += self._holder[card] == holder
            card += 1
        return found

    def count_rank(self, seat: int, rank: int) -> int:
        """How many cards of a `rank` a seat holds. Ranks run from 2 to 14 for an ace."""
        holder, rank = self._as_holder(seat), whole(rank)
        if not 2 <= rank <= ACE:
            fail("ranks run from 2 to 14 for an ace, so there is no rank {}", rank)
        if not self._suited:
            fail("this deck has labels, and no rank {}; use table.count with a group", rank)
        found, card = 0, self._first_of_rank[rank]
        while card != NOWHERE:
            found += self._holder[card] == holder
            card = self._next_of_rank[card]
        return found

    def pairs(self, seat: int) -> int:
        """How many pairs a seat has discarded: half of its discards, rounded down."""
        return self._discarded[self._as_seat(seat)] // 2

    def place(self, seat: int) -> int:
        """A seat's finishing place from 1, or 0 while it is still in."""
        return self._place[self._as_seat(seat)]

    def left_of(self, seat: int) -> int:
        """The nearest seat to the left that is still in."""
        return self._left[self._as_seat(seat)]

    def right_of(self, seat: int) -> int:
        """The nearest seat to the right that is still in."""
        return self._right[self._as_seat(seat)]

    def group(self, card: int) -> int:
        """A card's group. Any two cards of a group are a pair."""
        return as_card(self._group[self._as_card(card)])

    def group_named(self, name: str) -> int:
        """The group of the card with this `name` or label. For "QS" that is all the queens."""
        return as_card(self._named(name)[0])

    def card_named(self, name: str) -> int:
        """The one card with this `name` or label, such as "QS" or "Witch"."""
        card = self._named(name)[1]
        if card == NOWHERE:
            fail("this deck has several cards {}; use table.group_named for them all", name)
        return as_card(card)

    def is_odd(self, card: int) -> bool:
        """Whether a card is of a group that began with an odd number in play."""
        group = self._group[self._as_card(card)]
        return (self._odd[group] != 0) | (group == self._hidden_group)

    def rank(self, card: int) -> int:
        """From 2 to 14 for an ace; -1 for a joker, or in a deck without suits."""
        return as_card(self._rank[self._as_card(card)])

    def suit(self, card: int) -> int:
        """0 to 3 for ♣ ♦ ♥ ♠; -1 for a joker, or in a deck without suits."""
        return as_card(self._suit[self._as_card(card)])

    def usual_seats(self) -> tuple[int, int]:
        """The giver and the taker, by the game's `order` and the direction of play."""
        turn = self._as_seat(self._turn)
        neighbour = self._next_seat(turn)
        return (neighbour, turn) if self._reverse else (turn, neighbour)

    def usual_card(self, giver: int, taker: int) -> int:
        """A uniformly chosen card of the giver's."""
        self._as_seat(taker)
        if not self.size(giver):
            fail("seat {} has no card to give", giver)
        return self.card(giver, self._below(self.size(giver)))

    def discard_pairs(self, seat: int) -> None:
        """Discard every pair in a seat's hand. Of three matching cards, the last stays."""
        seat = self._as_seat(seat)
        for word in range(self._words):
            doubles, self._doubles[seat * WORDS + word] = self._doubles[seat * WORDS + word], 0
            while doubles:
                group = self._group[word * MASK_BITS + lowest_bit(doubles)]
                doubles &= doubles - 1
                for _ in range(self._counts[seat * self._groups + group] >> 1):
                    one = self._next_held(seat, self._first_card[group])
                    other = self._next_held(seat, one + 1)
                    self._count_out(seat, group, 2)
                    self._throw(seat, one)
                    self._throw(seat, other)

    def move(self, card: int, source: int, target: int) -> None:
        """Move a card into a hand or onto a pile. A card that goes to the stock is shuffled in."""
        card, holder = self._as_held(source, card), self._as_holder(target)
        if holder < STOCK and self._place[holder]:
            fail("seat {} is out for good, and can't be given a card", target)
        self._remove(whole(source), card)
        if holder < STOCK:
            self._put(holder, card)
            return
        size = self._sizes[holder]
        self._top[holder] += 1
        self._add_to_pile(holder, 0, card)
        if holder == STOCK:
            self._swap(STOCK, 0, size - self._below(size + 1))

    def move_top(self, source: int, target: int) -> int:
        """Move the top card of the stock or of a pile, as `move` does, and return it."""
        pile = self._as_pile(source)
        if not self._sizes[pile]:
            fail("there is no top card to move, as that pile or stock has {}", 0)
        card = as_card(self._rings[self._in_ring(pile, 0)])
        self.move(card, pile, target)
        return card

    def deal(self, n: int) -> None:
        """Give `n` cards from the stock to each seat that is still in, singly from seat 1."""
        n, seat = whole(n), 0
        if not 0 <= n <= MAX_CARDS or n * self._seats_in > self._sizes[STOCK]:
            fail("the stock can't give each seat {} cards", n)
        for _ in range(n * self._seats_in):
            seat = self._left[seat]
            self.move_top(STOCK, seat)

    def go_out(self, seat: int) -> None:
        """In a card game, give a seat the next place. `left_of` and `right_of` then skip it."""
        seat = self._as_seat(seat)
        if not self._seats_leave:
            fail("go_out is for card games; in Old Maid, seat {} goes out once it is empty", seat)
        if self._place[seat]:
            fail("seat {} has already gone out", seat)
        self._go_out(seat)

    def move_under(self, card: int, source: int, pile: int) -> None:
        """Move a card to the bottom of a pile."""
        card, pile = self._as_held(source, card), self._as_pile(pile)
        self._remove(whole(source), card)
        self._add_to_pile(pile, self._sizes[pile], card)

    def shuffle(self, pile: int) -> None:
        """Put a pile's cards into a random order."""
        pile = self._as_pile(pile)
        for place in range(1, self._sizes[pile]):
            self._swap(pile, place, self._below(place + 1))

    def discard(self, seat: int, card: int) -> None:
        """Put one of a seat's cards out of play."""
        card, holder = self._as_held(seat, card), whole(seat)
        if holder < STOCK:
            self._count_out(holder, self._group[card], 1)
            self._throw(holder, card)
        else:
            self._remove(holder, card)
            self._holder[card] = NOWHERE

    def below(self, n: int) -> int:
        """A uniform whole number from 0 to `n` - 1, from the game's stream."""
        n = whole(n)
        if not 0 < n <= 2**31:
            fail("below(n) needs n from 1 to 2**31, not {}", n)
        return self._below(n)

    def random(self) -> float:
        """A uniform number from 0 up to 1, from the game's stream."""
        return self._word() / 2**32

    def recall(self, i: int) -> int:
        """Number `i` of the 64 whole numbers that this rule or game keeps. They start at 0."""
        return self._memory[self._as_slot(i)]

    def remember(self, i: int, value: int) -> None:
        """Set number `i` of those to a `value`."""
        value = whole(value)
        if not -_LARGEST <= value <= _LARGEST:
            fail("a number to remember must be within 2**62 of zero, not {}", value)
        self._memory[self._as_slot(i)] = value

    def total(self, name: str, seat: Any = ...) -> int:
        """A seat's total on a counter or, with no seat, a table counter's. It is 0 at the deal."""
        return self._totals[self._as_total(name, seat)]

    def add_to(self, name: str, seat_or_n: Any = ..., n: Any = ..., *, seat: Any = ...) -> None:
        """Add `n`, which may be negative and is 1 by default, to a counter.

        Write ``add_to(name, seat, n)`` for a seat's, and ``add_to(name, n)`` for a table counter.
        """
        if not is_given(seat_or_n):
            self._add(self._as_total(name, seat), whole(n) if is_given(n) else 1)
        elif is_given(seat):
            fail("add_to was given two seats for {}", name)
        elif is_given(n) or self._as_counter(name) < self._seat_counters:
            self._add(self._as_total(name, seat_or_n), whole(n) if is_given(n) else 1)
        else:
            self._add(self._as_total(name, seat), whole(seat_or_n))

    def leader(self, name: str) -> int:
        """The seat with the highest total on a counter. Ties are broken at random."""
        first = self._as_total(name, 0)
        leader, tied = 0, 1
        for seat in range(1, self._players):
            if self._totals[first + seat] > self._totals[first + leader]:
                leader, tied = seat, 1
            elif self._totals[first + seat] == self._totals[first + leader]:
                tied += 1
                leader = leader if self._below(tied) else seat
        self._tied |= tied > 1
        return leader

    def break_tie(self, seats: Iterable[int]) -> int:
        """One of some `seats`, at random. A choice within `winner` or `loser` counts as a tie."""
        chosen = seen = 0
        for seat in seats:
            seen = self._with_seat(seen, seat)
            chosen = chosen if self._below(bit_count(seen)) else whole(seat)
        if not seen:
            fail("break_tie needs at least one seat, and was given {}", 0)
        self._tied |= bit_count(seen) > 1
        return chosen

    # Each of these checks what a script has passed, and returns it as a plain int.

    def _as_seat(self, seat: int) -> int:
        seat = whole_seat(seat)
        if not 0 <= seat < self._players:
            if STOCK <= seat < HOLDERS:
                fail("this needs a seat, and {} stands for the stock or a pile", seat)
            if seat == NOBODY:
                fail("this needs a seat, and {} stands for table.nobody", seat)
            fail("there is no seat {}", seat)
        return seat

    def _as_holder(self, seat: int) -> int:
        seat = whole_seat(seat)
        return seat if STOCK <= seat < HOLDERS else self._as_seat(seat)

    def _with_seat(self, mask: int, seat: int) -> int:
        bit = 1 << self._as_seat(seat)
        if mask & bit:
            fail("seat {} is listed twice", seat)
        return mask | bit

    def _as_pile(self, pile: int) -> int:
        pile = whole(pile)
        if not STOCK <= pile < HOLDERS:
            fail("this needs a pile, such as table.pile(0) or table.stock, not {}", pile)
        return pile

    def _as_card(self, card: int) -> int:
        card = whole(card)
        if not 0 <= card < self._cards:
            fail("there is no card {}", card)
        return card

    def _as_held(self, seat: int, card: int) -> int:
        if not self.holds(seat, card):
            fail("card {} is not in the hand or pile that it should come from", card)
        return whole(card)

    def _as_slot(self, i: int) -> int:
        i = whole(i)
        if not 0 <= i < MEMORY:
            fail("the memory runs from 0 to 63, so it has no {}", i)
        return self._script * MEMORY + i

    def _as_counter(self, name: str) -> int:
        if name not in self._counter_names:
            declared = listed(map(repr, self._counter_names))
            advice = f"the counters are {declared}" if declared else "none is declared"
            raise TableError(
                f"there is no counter {checks.shown(name)}; {advice}. Declare one with "
                "counters=[...] or table_counters=[...] after the base class"
            )
        return self._counter_names.index(name)

    def _as_total(self, name: str, seat: Any) -> int:
        counter = self._as_counter(name)
        if counter >= self._seat_counters and is_given(seat):
            fail("{} is a table counter, which belongs to no seat", name)
        if counter < self._seat_counters and not is_given(seat):
            fail("the counter {} needs a seat; for one without, use table_counters=[...]", name)
        return counter * self._players + (self._as_seat(seat) if is_given(seat) else 0)

    def _add(self, at: int, n: int) -> None:
        if not (-_LARGEST <= n <= _LARGEST and -_LARGEST <= self._totals[at] + n <= _LARGEST):
            fail("a counter must stay within 2**62 of zero, so it can't take {} more", n)
        self._totals[at] += n

    def _named(self, name: str) -> tuple[int, int]:
        found = find_named(self._deck, self._match, name)
        if found is None:
            hint = "; give a rank and a suit, as in 'QS'"
            if not self._deck.suited:
                hint = checks.suggestion(name, self._deck.cards)
            raise TableError(f"this deck ({self._deck}) has no card {checks.shown(name)}{hint}")
        return found

    # The rest check nothing.

    def _word(self) -> int:
        self._position = (self._position + self._step) & U32
        return word_at(self._position)

    def _below(self, bound: int) -> int:
        return scaled(self._word(), bound)

    def _next_seat(self, seat: int) -> int:
        """The nearest seat that is still in, in the direction of play."""
        return self._left[seat] if self._direction > 0 else self._right[seat]

    def _next_held(self, seat: int, card: int) -> int:
        """The seat's lowest card from this one on. There must be one."""
        word = self._word_of[card]
        from_there = self._masks[seat * WORDS + word] & -self._bit_of[card]
        while not from_there:
            word += 1
            from_there = self._masks[seat * WORDS + word]
        return word * MASK_BITS + lowest_bit(from_there)

    def _put(self, seat: int, card: int) -> None:
        word, bit = seat * WORDS + self._word_of[card], self._bit_of[card]
        at = seat * self._groups + self._group[card]
        count, size = self._counts[at], self._sizes[seat]
        self._counts[at], self._sizes[seat] = count + 1, size + 1
        self._holding += size == 0
        self._masks[word] |= bit
        self._doubles[word] |= bit if count & 1 else 0
        self._holder[card] = seat

    def _take(self, seat: int, card: int) -> None:
        self._masks[seat * WORDS + self._word_of[card]] ^= self._bit_of[card]
        self._count_out(seat, self._group[card], 1)

    def _count_out(self, seat: int, group: int, cards: int) -> None:
        size = self._sizes[seat] - cards
        self._sizes[seat] = size
        self._holding -= size == 0
        self._counts[seat * self._groups + group] -= cards

    def _throw(self, seat: int, card: int) -> None:
        """Finish discarding a card that has already been counted out of a hand."""
        self._masks[seat * WORDS + self._word_of[card]] ^= self._bit_of[card]
        self._holder[card] = NOWHERE
        self._discarded[seat] += 1

    def _remove(self, holder: int, card: int) -> None:
        """Take a card from a hand, or from any place in a pile."""
        if holder < STOCK:
            self._take(holder, card)
            return
        place, above = 0, self._rings[self._in_ring(holder, 0)]
        if above != card and self._rings[self._in_ring(holder, self._sizes[holder] - 1)] == card:
            self._sizes[holder] -= 1  # the bottom card leaves without moving the others
            return
        while above != card:  # the cards above it each drop one place
            place += 1
            at = self._in_ring(holder, place)
            self._rings[at], above = above, self._rings[at]
        self._top[holder] -= 1
        self._sizes[holder] -= 1

    def _in_ring(self, pile: int, place: int) -> int:
        return (pile - STOCK) * _CARDS + ((self._top[pile] - place) & _WRAP)

    def _add_to_pile(self, pile: int, place: int, card: int) -> None:
        self._rings[self._in_ring(pile, place)] = card
        self._sizes[pile] += 1
        self._holder[card] = pile

    def _swap(self, pile: int, place: int, other_place: int) -> None:
        one, other = self._in_ring(pile, place), self._in_ring(pile, other_place)
        self._rings[one], self._rings[other] = self._rings[other], self._rings[one]

    def _go_out(self, seat: int) -> None:
        self._seats_in -= 1
        self._place[seat], self._out_at[seat] = self._players - self._seats_in, self._length
        # Each neighbour, and the seats that are out between it and this one, now skip this seat.
        left, right, other = self._left[seat], self._right[seat], seat
        while other != right:
            other = (other or self._players) - 1
            self._left[other] = left
        other = seat
        while other != left:
            other = other + 1 if other + 1 < self._players else 0
            self._right[other] = right

    def _hide(self, card: int) -> None:
        self._hidden, self._hidden_group, self._holder[card] = card, self._group[card], NOWHERE

    def _visible_state(self) -> tuple[int, ...]:
        """Numbers that differ between two plays of a game as soon as a script acts differently."""
        hands = self._masks[: self._players * WORDS]
        return self._turn, self._direction, self._position, self._seats_in, *hands

    def _notify(self, event: int, giver: int, taker: int, card: int) -> None:
        """Called at each step of the order of play, for a subclass that records the game."""


class CompiledTable(Table):
    """Only Python can read a card's name, so a kernel is given the meaning of each text it has."""

    _names: tuple[str, ...]
    _named_groups: tuple[int, ...]
    _named_cards: tuple[int, ...]

    def _named(self, name: str) -> tuple[int, int]:
        at = self._names.index(name)
        return self._named_groups[at], self._named_cards[at]


@lru_cache(maxsize=1024)
def find_named(deck: Deck, match: str, name: object) -> tuple[int, int] | None:
    """A named card's group, and the card or, if there are copies of it, NOWHERE.

    Where the copies are in two groups, the group is the odd card's.
    """
    try:
        label = parse_card("name", name) if deck.suited else str(name)
    except (TypeError, ValueError):
        return None
    groups = groups_of(deck, match)
    found = [number for number, group in enumerate(groups) if label in group]
    if not found:
        return None
    labels = [each for group in groups for each in group]
    card = labels.index(label) if labels.count(label) == 1 else NOWHERE
    return min(found, key=lambda number: len(groups[number])), card


def keep(table: Table, i: int, value: int) -> None:
    """Like `Table.remember`, in a memory that only ready-made code uses."""
    table._memory[table._as_slot(i) + table._scripts * MEMORY] = whole(value)


def kept(table: Table, i: int) -> int:
    return table._memory[table._as_slot(i) + table._scripts * MEMORY]


def note_tie(table: Table, tied: bool) -> None:
    """For ready-made code that breaks a tie in its own way."""
    table._tied |= tied
