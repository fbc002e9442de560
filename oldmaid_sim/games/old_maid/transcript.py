"""The record of one game of Old Maid, and its printed form."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from oldmaid_sim._util.words import counted
from oldmaid_sim.core.transcript import Hands, Transcript, hand_lines


class Moment(NamedTuple):
    """The state between two draws. Cards are numbered by group, then in the deck's order."""

    hands: tuple[tuple[int, ...], ...]
    turn: int  # before `if_out` has moved it off an empty seat


@dataclass(frozen=True, kw_only=True)
class OldMaidTranscript(Transcript):
    moments: Sequence[Moment]  # at each length from 0
    odd_cards: frozenset[int]  # all the cards of the odd groups
    discarded_at: int
    after_discard: Hands
    out_at: Mapping[int, int]
    from_position: bool
    verdict: str = ""  # "wins" or "loses", if a house rule has named the seat
    notes: Mapping[int, Sequence[str]] = field(default_factory=dict)  # what rules did, by length

    standing = "Cards in hand"

    def lines(self) -> Iterator[str]:
        yield from self._deal_lines("At the start" if self.from_position else "Dealt")
        for number in range(self.length + 1):
            if number:
                _, giver, taker, card, partner = self.moves[number - 1]
                pair = f" and discards it with {partner}" if partner else ""
                yield f"{number:>4}. Seat {taker} takes {card} from seat {giver}{pair}."
            if number == self.discarded_at:
                yield from hand_lines("After the discard", self.after_discard)
            for note in self.notes.get(number, ()):
                yield f"      {note}"
            for seat, length in self.out_at.items():
                if length == number:
                    yield f"      Seat {seat} is out."
        yield self._ending()

    def marked(self) -> tuple[str, list[tuple[bool, ...]]]:
        which = "the odd card" if len(self.odd_cards) == 1 else "an odd card"
        return f"holds {which}", [
            tuple(not self.odd_cards.isdisjoint(hand) for hand in moment.hands)
            for moment in self.moments
        ]

    def _ending(self) -> str:
        after = f"after {counted(self.length, 'draw')}"
        if self.seat is None:
            return f"Unfinished {after}."
        if self.verdict:
            return f"Seat {self.seat} {self.verdict} {after}."
        left = " and ".join(self.final_hands[self.seat])
        how = f"is left with {left}" if left else "is the last out"
        return f"Seat {self.seat} {how} and loses, {after}."
