"""What reference engines share: one game at a time in plain Python, with real cards."""

from collections.abc import Sequence

from oldmaid_sim.core.stream import Stream
from oldmaid_sim.core.tally import Halt
from oldmaid_sim.core.transcript import Hands


class ReferenceGame:
    """A game in progress. Cards are positions in `names`, and hands are kept sorted."""

    hands: list[list[int]]

    def __init__(self, names: Sequence[str], stream: Stream) -> None:
        self.names = names
        self.stream = stream
        self.length = 0

    def over(self) -> bool:
        raise NotImplementedError

    def take_turn(self) -> None:
        raise NotImplementedError

    def play(self, halt: Halt) -> None:
        halt.check()
        while not self.over():
            self.take_turn()
            halt.check()

    def deal(self, sizes: Sequence[int], order: Sequence[tuple[int, int]]) -> list[list[int]]:
        """The hands, and last the cards that are left over.

        Each card in `order` takes one of the first so many free places, uniformly. With all
        the free places on offer, that equals shuffling and dealing.
        """
        sizes = [*sizes, len(self.names) - sum(sizes)]
        piles: list[list[int]] = [[] for _ in sizes]
        places = [pile for pile, size in enumerate(sizes) for _ in range(size)]
        for position, (card, on_offer) in enumerate(order):
            piles[places.pop(self.stream.below(on_offer, position))].append(card)
        return [sorted(pile) for pile in piles]

    def named(self, hands: Sequence[Sequence[int]]) -> Hands:
        return tuple(tuple(self.names[card] for card in hand) for hand in hands)
