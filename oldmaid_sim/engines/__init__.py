"""The tools that engines are built from, and the base of the reference engines."""

from collections.abc import Sequence

from oldmaid_sim.core.engine import Hands
from oldmaid_sim.core.stream import Stream
from oldmaid_sim.core.tally import Halt


class ReferenceGame:
    """A game in progress. A card is an index into `names`, and hands are kept sorted."""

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
        """Return the hands, followed by the cards that are left over.

        Think of the hands as a row of empty places. Each (card, on_offer) in `order` takes a
        uniformly chosen place among the first `on_offer` that are still free. When all the free
        places are on offer, this is the same as shuffling and dealing.
        """
        sizes = [*sizes, len(self.names) - sum(sizes)]
        piles: list[list[int]] = [[] for _ in sizes]
        places = [pile for pile, size in enumerate(sizes) for _ in range(size)]
        for position, (card, on_offer) in enumerate(order):
            piles[places.pop(self.stream.below(on_offer, position))].append(card)
        return [sorted(pile) for pile in piles]

    def named(self, hands: Sequence[Sequence[int]]) -> Hands:
        return tuple(tuple(self.names[card] for card in hand) for hand in hands)
