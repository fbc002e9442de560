"""The table that a house rule sees. numba compiles this same class, with raw memory for lists."""

from oldmaid_sim._util.limits import MAX_CARDS, MAX_PLAYERS, MAX_RULES
from oldmaid_sim.core.stream import U32, scaled, word_at
from oldmaid_sim.core.tally import NO_SEAT
from oldmaid_sim.games.old_maid.house_rules.primitives import (
    bit_count,
    fail,
    lowest_bit,
    nth_bit,
    whole,
)

STOCK = 100  # far from any seat, so that a seat that is one off is still an error
MEMORY = 64
NOWHERE = -1  # the holder of a card that is out of play
MASK_BITS = 63  # so that a mask is a positive number under numba too

WORDS = MAX_CARDS // MASK_BITS + 1  # the room for a hand's mask

_PILES = MAX_PLAYERS + 1  # the stock follows the seats
_CARDS = MAX_CARDS + 1  # not a power of two, or the lists would fight over the processor's cache
# The most entries that each list can need.
LISTS = {
    **dict.fromkeys(["_sizes", "_discarded", "_place", "_out_at", "_left", "_right"], _PILES),
    **dict.fromkeys(["_masks", "_doubles"], _PILES * WORDS),
    **dict.fromkeys(["_group", "_rank", "_suit", "_odd", "_first_card", "_holder"], _CARDS),
    **dict.fromkeys(["_word_of", "_bit_of", "_pile", "_known", "_places", "_hideable"], _CARDS),
    "_counts": _PILES * MAX_CARDS,
    "_memory": MEMORY * MAX_RULES,
}
NUMBERS = (
    "turn", "_players", "_stock", "_length", "_last_turn", "_opening", "_cards", "_groups",
    "_words", "_rules", "_first", "_reverse", "_turn_goes_back", "_max_draws", "_from_position",
    "_place_count", "_hideable_count", "_hidden", "_hidden_group", "_holding", "_seats_in",
    "_counter", "_step", "_row", "_rule", "_method",
)  # fmt: skip


class Table:
    """One game in progress, as a `HouseRule` sees it. Every call is checked.

    A `seat`, a `card` and a `group` are whole numbers from 0. Cards run by group, and then in
    the deck's order. A `giver`, a `taker`, a `source` and a `target` are seats.

    Attributes
    ----------
    players : int
    turn : int
        The seat whose turn it is. A rule may set it.
    last_turn : int
        The seat whose turn it was at the last draw, or -1 before the first.
    length : int
        The draws so far.
    opening : bool
        True until the first discard is over.
    stock : int
        Stands for the shuffled stock wherever a pile of cards is meant. Its top card is
        ``table.card(table.stock, 0)``. It starts empty unless the rule has its own `deal`.
    """

    __slots__ = (*NUMBERS, *LISTS)

    turn: int
    # What the game fixes:
    _players: int
    _stock: int
    _cards: int
    _groups: int
    _words: int  # in a hand's mask
    _rules: int
    _first: int
    _reverse: int
    _turn_goes_back: int
    _max_draws: int
    _group: list[int]
    _rank: list[int]
    _suit: list[int]
    _odd: list[int]  # by group
    _first_card: list[int]  # by group
    _word_of: list[int]  # where a card is in a mask
    _bit_of: list[int]
    _from_position: int
    _known: list[int]  # each card's holder in a position, or `opening.UNNAMED`
    _places: list[int]  # the seat that gets each card that is dealt, or is unseen
    _place_count: int
    _hideable: list[int]
    _hideable_count: int
    # The game in progress:
    _length: int
    _last_turn: int
    _opening: int
    _hidden: int
    _hidden_group: int
    _holder: list[int]
    _sizes: list[int]
    _masks: list[int]  # a bit a card
    _counts: list[int]  # by pile and group
    _doubles: list[int]  # masks of the cards that made a pair on arriving, and may still
    _pile: list[int]  # the stock, from the bottom
    _discarded: list[int]
    _holding: int  # seats with cards
    _seats_in: int
    _place: list[int]  # 0 until a seat is out
    _out_at: list[int]
    _left: list[int]
    _right: list[int]
    _memory: list[int]
    _counter: int
    _step: int
    # What is running, for errors:
    _row: int
    _rule: int
    _method: int

    @property
    def players(self) -> int:
        return self._players

    @property
    def stock(self) -> int:
        return self._stock

    @property
    def length(self) -> int:
        return self._length

    @property
    def last_turn(self) -> int:
        return self._last_turn

    @property
    def opening(self) -> bool:
        return bool(self._opening)

    def size(self, seat: int) -> int:
        """How many cards a seat holds."""
        return self._sizes[self._as_pile(seat)]

    def card(self, seat: int, place: int) -> int:
        """A seat's card, from `place` 0 for its lowest."""
        pile, place = self._as_pile(seat), whole(place)
        if not 0 <= place < self._sizes[pile]:
            fail("there is no card at place {} of that hand", place)
        if pile == self._players:
            return self._pile[self._sizes[pile] - 1 - place]
        word, masks = 0, pile * WORDS
        while place >= bit_count(self._masks[masks + word]):
            place -= bit_count(self._masks[masks + word])
            word += 1
        return word * MASK_BITS + nth_bit(self._masks[masks + word], place)

    def holds(self, seat: int, card: int) -> bool:
        """Whether a seat holds a card."""
        return self._holder[self._as_card(card)] == self._as_pile(seat)

    def count(self, seat: int, group: int) -> int:
        """How many cards of a group a seat holds."""
        group = whole(group)
        if not 0 <= group < self._groups:
            fail("there is no group {}", group)
        return self._counts[self._as_pile(seat) * self._groups + group]

    def pairs(self, seat: int) -> int:
        """How many pairs a seat has discarded: half of its discards, rounded down."""
        return self._discarded[self._as_seat(seat)] // 2

    def left_of(self, seat: int) -> int:
        """The nearest seat to the left that is still in."""
        return self._left[self._as_seat(seat)]

    def right_of(self, seat: int) -> int:
        """The nearest seat to the right that is still in."""
        return self._right[self._as_seat(seat)]

    def group(self, card: int) -> int:
        """A card's group. Any two cards of a group are a pair."""
        return self._group[self._as_card(card)]

    def is_odd(self, card: int) -> bool:
        """Whether a card is of a group that began with an odd number in play."""
        group = self.group(card)
        return (self._odd[group] != 0) | (group == self._hidden_group)

    def rank(self, card: int) -> int:
        """From 2 to 14 for an ace; -1 for a joker, or in a deck without suits."""
        return self._rank[self._as_card(card)]

    def suit(self, card: int) -> int:
        """0 to 3 for ♣ ♦ ♥ ♠; -1 for a joker, or in a deck without suits."""
        return self._suit[self._as_card(card)]

    def usual_seats(self) -> tuple[int, int]:
        """The giver and the taker, by the game's `order`."""
        turn, neighbour = self._as_seat(self.turn), self.left_of(self.turn)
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
        """Move a card between seats, or to or from the stock, where it is shuffled in."""
        card, pile = self._as_held(source, card), self._as_pile(target)
        if self._place[pile]:
            fail("seat {} is out for good, and can't be given a card", target)
        if self._holder[card] == self._players:
            self._take_from_stock(card)
        else:
            self._take(self._holder[card], card)
        if pile == self._players:
            self._shuffle_in(card, self._sizes[pile])
            self._count_in_stock(card)
        else:
            self._put(pile, card)

    def discard(self, seat: int, card: int) -> None:
        """Put one of a seat's cards out of play."""
        seat, card = self._as_seat(seat), self._as_held(seat, card)
        self._count_out(seat, self._group[card], 1)
        self._throw(seat, card)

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
        """Number `i` of this rule's 64 whole numbers, which are 0 at the deal."""
        return self._memory[self._as_slot(i)]

    def remember(self, i: int, value: int) -> None:
        """Set number `i` of those to a `value`."""
        value = whole(value)
        if not -(2**62) <= value <= 2**62:
            fail("a number to remember must be within 2**62 of zero, not {}", value)
        self._memory[self._as_slot(i)] = value

    def _as_seat(self, seat: int) -> int:
        seat = whole(seat)
        if not 0 <= seat < self._players:
            fail("there is no seat {}", seat)
        return seat

    def _as_pile(self, seat: int) -> int:
        return self._players if whole(seat) == STOCK else self._as_seat(seat)

    def _as_card(self, card: int) -> int:
        card = whole(card)
        if not 0 <= card < self._cards:
            fail("there is no card {}", card)
        return card

    def _as_held(self, seat: int, card: int) -> int:
        if not self.holds(seat, card):
            fail("card {} is not in the hand that it should come from", card)
        return whole(card)

    def _as_slot(self, i: int) -> int:
        i = whole(i)
        if not 0 <= i < MEMORY:
            fail("a rule's memory runs from 0 to 63, so it has no {}", i)
        return self._rule * MEMORY + i

    def _word(self) -> int:
        self._counter = (self._counter + self._step) & U32
        return word_at(self._counter)

    def _below(self, bound: int) -> int:
        return scaled(self._word(), bound)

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
        """Put a card that has been counted out of a hand out of play."""
        self._masks[seat * WORDS + self._word_of[card]] ^= self._bit_of[card]
        self._holder[card] = NOWHERE
        self._discarded[seat] += 1

    def _shuffle_in(self, card: int, top: int) -> None:
        """Among the `top` cards of the stock."""
        other = self._below(top + 1)
        self._pile[top] = self._pile[other]
        self._pile[other] = card

    def _count_in_stock(self, card: int) -> None:
        self._sizes[self._players] += 1
        self._counts[self._players * self._groups + self._group[card]] += 1
        self._holder[card] = self._players

    def _take_from_stock(self, card: int) -> None:
        self._sizes[self._players] -= 1
        self._counts[self._players * self._groups + self._group[card]] -= 1
        at = self._sizes[self._players]
        above = self._pile[at]
        while above != card:  # the cards above it each drop one place
            at -= 1
            self._pile[at], above = above, self._pile[at]

    def _go_out(self, seat: int) -> None:
        self._seats_in -= 1
        self._place[seat], self._out_at[seat] = self._players - self._seats_in, self._length
        left, right = self._left[seat], self._right[seat]
        for other in range(self._players):
            self._left[other] = left if self._left[other] == seat else self._left[other]
            self._right[other] = right if self._right[other] == seat else self._right[other]

    def _seat_in_place(self, place: int) -> int:
        """In the finishing order, from 1; or NO_SEAT."""
        found = NO_SEAT
        for seat in range(self._players):
            found = seat if self._place[seat] == place else found
        return found

    def _last_seat(self) -> int:
        if self._holding > 1:
            fail(
                "it ended the game with {} seats in, so it must define loser or winner",
                self._holding,
            )
        return self._seat_in_place(0 if self._holding else self._players)

    def _tell(self, event: int, giver: int, taker: int, card: int) -> None:
        """For a subclass that writes the game down."""
