"""What a kernel keeps of the seats: the queue of those that are still in, and their log.

The first two in line always make the next draw. So the games of a vector keep in step, whichever of
their seats are out. A seat that goes out is dropped when it is first in line. If it went out as the
second, its game waits for one step, which costs less than closing the gap.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from oldmaid_sim.core.checks import MAX_PLAYERS
from oldmaid_sim.engines.simd.lanes import Batch, Hand, any_lane, each_lane, where
from oldmaid_sim.engines.simd.tracing import (
    WORD,
    Memory,
    Number,
    Value,
    Variable,
    lanes,
    loop,
    loop_while,
    scalar,
    scratch,
    when,
)
from oldmaid_sim.games.old_maid.reference import note_out


class Player(NamedTuple):
    """A seat's number and hand, in each game of a vector."""

    seat: Value
    hand: Hand

    @classmethod
    def load(cls, rows: Memory, planes: int, first: Number = 0) -> "Player":
        return cls(rows[first], Hand.load(rows, planes, first + 1))

    def store(self, rows: Memory, first: Number = 0) -> None:
        rows[first] = self.seat
        self.hand.store(rows, first + 1)

    def unless(self, condition: Value, other: "Player") -> "Player":
        seat = where(condition, other.seat, self.seat)
        return Player(seat, self.hand.unless(condition, other.hand))


class _PlayerVariable:
    def __init__(self, first: Player) -> None:
        self._rows = [Variable(row) for row in (first.seat, *first.hand.planes)]

    @property
    def value(self) -> Player:
        seat, *planes = (row.value for row in self._rows)
        return Player(seat, Hand(planes))

    @value.setter
    def value(self, player: Player) -> None:
        for row, value in zip(self._rows, (player.seat, *player.hand.planes), strict=True):
            row.value = value


def line_rows(players: Any, planes: int) -> Any:
    """The rows that a paused `Line` needs: one for its length, and a slot for each player.

    A slot holds a seat's number and the planes of its hand.
    """
    return 1 + players * (1 + planes)


class Line:
    """The line of each game in a vector. Slots past a game's `length` hold stale values.

    The slots form a ring, so the whole line moves up when the index of its front does.
    """

    def __init__(self, rows: Memory, planes: int, players: Value, turn_goes_back: Value) -> None:
        self._rows, self._planes, self._turn_goes_back = rows, planes, turn_goes_back
        self._ring, self._front = scratch(MAX_PLAYERS, 1 + planes), Variable(scalar(0))
        # Bounds on the lengths of the games that are still playing.
        self._shortest, self._longest = Variable(scalar(2)), Variable(scalar(players))
        self.length = Variable(lanes(players))

    def form(self, hands: Memory, opener: Value) -> None:
        """Line up the seats that hold cards, starting with the one whose turn is first."""
        players = self._longest.value
        for slot in loop(players):
            seat = where(opener + slot < players, opener + slot, opener + slot - players)
            self[slot] = Player(lanes(seat), Hand.load(hands[seat], self._planes))
        for from_last in loop(1, players + 1):
            self._drop_if_out(players - from_last)

    def resume(self, playing: Value) -> None:
        """Load the state that `pause` stored. A game that is not `playing` gets length 0."""
        self.length.value = length = where(playing, self._rows[0], 0)
        longest, shortest = self._longest, self._shortest
        for _ in loop_while(lambda: (longest.value > 2) & ~any_lane(length == longest.value)):
            longest.value -= 1
        for _ in loop(2, longest.value, as_long_as=lambda: ~any_lane(length == shortest.value)):
            shortest.value += 1
        for slot in loop(longest.value):
            self[slot] = Player.load(self._rows, self._planes, line_rows(slot, self._planes))
        self.first = _PlayerVariable(self[0])  # The first in line is kept in registers, for speed.

    def pause(self) -> None:
        """Store the line in its rows, front first, where `compact` can move it."""
        self._rows[0] = self.length.value
        for slot in loop(self._longest.value):
            self[slot].store(self._rows, line_rows(slot, self._planes))

    def rows_in_use(self) -> Any:
        return line_rows(self._longest.value, self._planes)

    def odd_groups(self) -> Hand:
        """The groups with an odd number of cards in play: the XOR of all the hands."""
        left = [Variable(lanes(0)) for _ in range(self._planes)]
        for slot in loop(self._longest.value):
            for bits, plane in zip(left, self[slot].hand.planes, strict=True):
                bits.value ^= where(self.length.value > slot, plane, 0)
        return Hand(bits.value for bits in left)

    def __getitem__(self, slot: Number) -> Player:
        return Player.load(self._ring[(self._front.value + slot) % MAX_PLAYERS], self._planes)

    def __setitem__(self, slot: Number, player: Player) -> None:
        player.store(self._ring[(self._front.value + slot) % MAX_PLAYERS])

    def move_on(self, leader: Player, neighbour: Player) -> None:
        """After a step, send the first in line to the back, or drop that seat if it is out."""
        before, leader_out = self.length.value, leader.hand.is_empty()
        shortest, longest = self._shortest, self._longest
        self.first.value = neighbour
        self.length.value = where(before > 1, before - leader_out, 0)
        with when(self._turn_goes_back):
            neighbour_out = neighbour.hand.is_empty()
            self.first.value = neighbour.unless(
                neighbour_out, leader.unless(leader_out, self._last(before))
            )
            self.length.value -= neighbour_out
        # Where the leader is out, this copy lies past the end of the line.
        for slot in loop(shortest.value, longest.value):
            self[slot] = self[slot].unless(before == slot, leader)
        self[longest.value] = leader
        self._front.value += 1
        fallen = (shortest.value > 2) & any_lane(self.length.value == shortest.value - 1)
        shortest.value = where(self._turn_goes_back, 2, shortest.value - fallen)
        # This lags by a step, so that the processor need not wait for the draw to know it.
        longest.value -= ~any_lane(before == longest.value)

    def _drop_if_out(self, slot: Value) -> None:
        is_out = self[slot].hand.is_empty()
        with when(any_lane(is_out)):
            goes_back = self._turn_goes_back & (slot == 0)
            with when(goes_back):
                self[0] = self[0].unless(is_out, self._last(self.length.value))
            with when(~goes_back):
                for later in loop(slot, self._longest.value):
                    self[later] = self[later].unless(is_out, self[later + 1])
            self.length.value -= is_out

    def _last(self, length: Value) -> Player:
        found = _PlayerVariable(self[0])
        for slot in loop(1, self._longest.value):
            found.value = found.value.unless(length == slot + 1, self[slot])
        return found.value


class LogWriter:
    """Writes the events of one vector of games to the log."""

    def __init__(self, log: Any, batch: Batch, vector: Value) -> None:
        self._log = log
        self._rows, self._vector = batch.rows, vector
        self._real = batch.playing[vector] != 0
        self._keeps_moves = log.first_move.shape[0] > 0

    def _each_game(self, mask: Value, *vectors: Value) -> Iterator[list[Value]]:
        """Like `each_lane`, but give the game's row in the log in place of its lane."""
        for lane, *values in each_lane(mask & self._real, *vectors):
            yield [self._rows[self._vector, lane], *values]

    def discard(self, hands: Memory, odd_groups: Hand, before: Memory, length: Value) -> None:
        """Record the `hands` after the opening discard. `before` has their sizes before it."""
        log = self._log
        for seat in loop(hands.shape[0]):
            hand, dealt = Hand.load(hands[seat], len(odd_groups.planes)), before[seat]
            holds_odd = ~(hand & odd_groups).is_empty()
            for row, size, odd in self._each_game(self._real, hand.size(), holds_odd):
                log.hand[seat, row], log.holds_odd[seat, row] = size, odd
                log.pairs[seat, row] = (dealt - size) // 2
                with when(self._keeps_moves):
                    log.held[seat, row] = size
                    with when(length > 0):
                        log.sizes[seat, log.first_move[row] + length - 1] = size

    def out(self, mask: Value, seats: Value, length: Value) -> None:
        for row, seat, draws in self._each_game(mask, seats, lanes(length, WORD)):
            note_out(self._log, row, seat, draws)  # type: ignore[arg-type]

    def draw(
        self,
        playing: Value,
        length: Value,
        giver: Player,
        taker: Player,
        card: Hand,
        odd_groups: Hand,
    ) -> None:
        """Record the draw of `card`. The players' hands are those after the draw."""
        paired, odd = (taker.hand & card).is_empty(), ~(card & odd_groups).is_empty()
        sizes = giver.hand.size(), taker.hand.size()
        for row, seat in self._each_game(playing & paired, taker.seat):
            self._log.pairs[seat, row] += 1
        self.purgatory(playing & ~paired & (sizes[1] == 2), taker.seat)
        for player in (giver, taker):
            self.out(playing & player.hand.is_empty(), player.seat, length)
        self.move(playing, length, (giver.seat, taker.seat), sizes, card.number(), odd, paired)

    def purgatory(self, mask: Value, takers: Value) -> None:
        """Count a draw on which a seat held one card and took one that did not match."""
        for row, seat in self._each_game(mask, takers):
            self._log.purgatory[seat, row] += 1

    def move(
        self,
        playing: Value,
        length: Value,
        seats: tuple[Value, Value],
        sizes: tuple[Value, Value],
        groups: Value,
        odd: Value,
        paired: Value,
    ) -> None:
        """Record a draw for `moves`. `seats` and `sizes` are the giver's and then the taker's."""
        log = self._log
        for (row,) in self._each_game(playing & odd):
            log.odd_moves[row] += 1
        with when(self._keeps_moves):
            for row, draws, giver, taker, *rest in self._each_game(
                playing, lanes(length, WORD), *seats, *sizes, groups, odd, paired
            ):
                at = log.first_move[row] + draws - 1
                log.giver[at], log.taker[at] = giver, taker
                log.held[giver, row], log.held[taker, row] = rest[:2]
                log.group[at], log.odd[at], log.paired[at] = rest[2:]
                for seat in loop(log.held.shape[0]):
                    log.sizes[seat, at] = log.held[seat, row]
