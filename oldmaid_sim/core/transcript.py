"""The record of one game, from which a replay is made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

Hands = tuple[tuple[str, ...], ...]


class Move(NamedTuple):
    """One card changing hands, in the `number`-th draw, pass or turn."""

    number: int
    giver: int | str  # a seat or, in a card game, the name of a pile
    taker: int | str
    card: str
    paired_with: str | None = None


@dataclass(frozen=True, kw_only=True)
class Transcript:
    """Everything that happened in one game. Each family's subclass puts it into words."""

    length: int
    seat: int | None  # the loser or the winner; None if the game is unfinished
    dealt: Hands
    final_hands: Hands
    set_aside: tuple[str, ...]
    moves: Sequence[Move]
    standings: Sequence[tuple[int, ...]]  # a number for each seat, at each length from 0
    finishing_order: tuple[int, ...] = ()

    standing: ClassVar[str]  # what the numbers in `standings` measure, such as "Cards in hand"
    move_columns: ClassVar[tuple[str, ...]] = Move._fields

    def lines(self) -> Iterator[str]:
        """The lines of the printed replay, below its heading."""
        raise NotImplementedError

    def marked(self) -> tuple[str, list[tuple[bool, ...]]] | None:
        """A state that charts should mark, if any: its name, and who is in it at each length."""
        return None

    def _deal_lines(self, heading: str = "Dealt") -> Iterator[str]:
        yield from hand_lines(heading, self.dealt)
        if self.set_aside:
            yield f"Set aside: {' '.join(self.set_aside)}"


def hand_lines(heading: str, hands: Hands) -> Iterator[str]:
    yield f"{heading}:"
    for seat, hand in enumerate(hands):
        yield f"  seat {seat}: {' '.join(hand) or 'nothing'}"
