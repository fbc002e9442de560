"""A table that writes down what happens to its cards, for replays."""

from oldmaid_sim.backends.scripted.chance import refuse_outside_chance
from oldmaid_sim.backends.scripted.program import Batch, Program
from oldmaid_sim.backends.scripted.table import FIRST_PILE, NOWHERE, STOCK, Table
from oldmaid_sim.core.deck import groups_of
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import NO_SEAT, Halt
from oldmaid_sim.core.transcript import Hands


class RecordingTable(Table):
    """A family's subclass overrides the methods whose names begin with `on_`."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.names = [name for group in groups_of(program.deck, program.match) for name in group]

    def on_event(self, event: int, giver: int, taker: int, card: int) -> None:
        """The order of play has reached a step. Each family numbers its own events."""

    def on_move(self, card: int, source: int, target: int, words: str) -> None:
        """A script has moved a card. The words say where, as in "from seat 1 to the stock"."""

    def on_discard(self, holder: int, card: int) -> None:
        """A card has gone out of play."""

    def on_shuffle(self, pile: int) -> None:
        """A script has shuffled a pile."""

    def play_game(self, key: RunKey, index: int) -> int | None:
        """Play one game, and return its loser or winner, or None if it is unfinished."""
        for script in self.program.scripts:
            refuse_outside_chance(script)
        batch = Batch(self.program, key, range(index, index + 1), Halt())
        batch.use_table(self)
        batch.play(range(1))
        (seat,) = batch.outcomes["seat"]
        return None if seat == NO_SEAT else int(seat)

    def hands(self) -> tuple[tuple[int, ...], ...]:
        return tuple(tuple(map(int, self.hand(seat))) for seat in range(self.players))

    def named_cards(self, holder: int) -> tuple[str, ...]:
        return tuple(self.names[card] for card in self.hand(holder))

    def named_hands(self) -> Hands:
        return tuple(map(self.named_cards, range(self.players)))

    def named_piles(self) -> dict[str, tuple[str, ...]]:
        """The cards of each numbered pile that has any, from the top."""
        piles = (pile for pile in range(FIRST_PILE, len(self._sizes)) if self.size(pile))
        return {holder_in_words(pile): self.named_cards(pile) for pile in piles}

    def undealt(self) -> tuple[str, ...]:
        """Any hidden card, and then the stock from the top."""
        hidden = () if self._hidden == NOWHERE else (self.names[self._hidden],)
        return hidden + self.named_cards(STOCK)

    def length_when_out(self, seat: int) -> int:
        return self._out_at[seat]

    def move(self, card: int, source: int, target: int) -> None:
        super().move(card, source, target)
        words = f"from {holder_in_words(source)} to {holder_in_words(target)}"
        self.on_move(int(card), int(source), int(target), words)

    def move_under(self, card: int, source: int, pile: int) -> None:
        super().move_under(card, source, pile)
        words = f"from {holder_in_words(source)} to the bottom of {holder_in_words(pile)}"
        self.on_move(int(card), int(source), int(pile), words)

    def shuffle(self, pile: int) -> None:
        super().shuffle(pile)
        self.on_shuffle(int(pile))

    def discard(self, seat: int, card: int) -> None:
        super().discard(seat, card)
        if seat >= STOCK:  # `_throw` reports a discard from a hand
            self.on_discard(int(seat), int(card))

    def _throw(self, seat: int, card: int) -> None:
        super()._throw(seat, card)
        self.on_discard(seat, card)

    def _notify(self, event: int, giver: int, taker: int, card: int) -> None:
        self.on_event(event, giver, taker, card)


def holder_in_words(holder: int) -> str:
    if holder < STOCK:
        return f"seat {int(holder)}"
    return "the stock" if holder == STOCK else f"pile {holder - FIRST_PILE}"
