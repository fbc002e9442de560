"""What the ready-made games share: checks of options, short packs, and asking for cards."""

from typing import TYPE_CHECKING, ClassVar

from oldmaid_sim._util import checks
from oldmaid_sim.backends.scripted.table import Table
from oldmaid_sim.core.deck import RANKS, SUITS, Deck
from oldmaid_sim.games.card_games.game import CardGame


def check_option(game: CardGame, name: str, low: int, high: int) -> None:
    """Check that an option is a whole number in a range, and store it as an int."""
    object.__setattr__(game, name, checks.whole_number(name, getattr(game, name), low, high))


def highest_ranks(ranks: int) -> Deck:
    """A pack with only its highest ranks. Cards 0 to 3 are group 0, 4 to 7 group 1, and so on."""
    return Deck.standard(remove=[rank + suit for rank in RANKS[:-ranks] for suit in SUITS])


class AskingGame(CardGame, counters=["sets"]):
    """A game in which seats ask each other for cards, and the most sets of four win."""

    strategies: ClassVar[tuple[str, ...]] = ("random", "remembers")  # a subclass may add names

    if TYPE_CHECKING:  # each game declares this option, so that it comes last in its signature
        strategy: str | tuple[str, ...]

    def __post_init__(self) -> None:
        def known(name: object) -> str:
            is_exact = isinstance(name, str) and name in self.strategies
            return str(name) if is_exact else checks.one_of("strategy", name, self.strategies)

        given = self.strategy
        names = tuple(map(known, given)) if isinstance(given, tuple) else known(given)
        object.__setattr__(self, "strategy", names)

    def seats_playing(self, strategy: str) -> tuple[bool, ...]:
        """Return whether each seat has a strategy. Call it from a property, so that it runs once.

        Parameters
        ----------
        strategy : str
            One of `strategies`.
        """
        if strategy not in self.strategies:
            raise ValueError(f"{strategy!r} is not in {type(self).__name__}.strategies")
        seated = (
            self.strategy if isinstance(self.strategy, tuple) else [self.strategy] * self.players
        )
        return tuple(each == strategy for each in seated)

    @property
    def _remembers(self) -> tuple[bool, ...]:
        return self.seats_playing("remembers")

    def winner(self, table: Table) -> int:
        return table.leader("sets")

    def _lay_down_if_complete(self, table: Table, seat: int, group: int) -> None:
        if table.count(seat, group) == 4:
            for card in table.hand(seat):
                if table.group(card) == group:
                    table.discard(seat, card)
            table.add_to("sets", seat)

    def _deal_singly(self, table: Table, cards: int) -> None:
        seat = 0
        for _ in range(cards):
            seat, card = table.left_of(seat), table.card(table.stock, 0)
            table.move(card, table.stock, seat)
            self._lay_down_if_complete(table, seat, table.group(card))

    def _any_other_seat(self, table: Table, seat: int) -> int:
        other = table.below(table.players - 1)
        return other + (other >= seat)
