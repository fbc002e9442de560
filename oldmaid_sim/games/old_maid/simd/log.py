"""Fills in a `Log` from within a traced kernel."""

from collections.abc import Iterator
from typing import Any

from oldmaid_sim.backends.simd.batches import Batch
from oldmaid_sim.backends.simd.dealing import Hand
from oldmaid_sim.backends.simd.lanes import each_lane
from oldmaid_sim.backends.simd.tracing import loop, when
from oldmaid_sim.backends.simd.values import Memory, Value
from oldmaid_sim.games.old_maid.log import note_out
from oldmaid_sim.games.old_maid.simd.line import Player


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
        for row, seat in self._each_game(mask, seats):
            note_out(self._log, row, seat, length)  # type: ignore[arg-type]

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
            for row, giver, taker, *rest in self._each_game(
                playing, *seats, *sizes, groups, odd, paired
            ):
                at = log.first_move[row] + length - 1
                log.giver[at], log.taker[at] = giver, taker
                log.held[giver, row], log.held[taker, row] = rest[:2]
                log.group[at], log.odd[at], log.paired[at] = rest[2:]
                for seat in loop(log.held.shape[0]):
                    log.sizes[seat, at] = log.held[seat, row]
