"""Happy Families, written as a user would write it."""

from oldmaid_sim.backends.scripted.table import Table, keep, kept
from oldmaid_sim.core.deck import Deck
from oldmaid_sim.games.card_games.common import AskingGame, check_option, highest_ranks


class HappyFamilies(AskingGame):
    """Happy Families, or Quartett: ask for single cards, to collect families of four.

    A turn is one ask. The counter `sets` counts the families that each seat lays down. To change
    a strategy or a rule, subclass it and override `choose_ask`, `next_turn` or `winner`. The
    ranks of a pack stand for the families, so family f is the cards from 4 * f to 4 * f + 3.
    A strategy can learn what the whole table has seen from `known_to_hold`.

    Parameters
    ----------
    players : int
        From 2 to 8. Between two, every ask succeeds, so seat 1 all but always wins.
    families : int
        From 2 to 13.
    strategy : {"random", "remembers"}, or a list with one a seat
        A seat that remembers asks for a card that it has seen handed over, if it may.
    max_turns : int
        A game that is still going after this many turns is unfinished.

    Examples
    --------
    >>> om.HappyFamilies(players=3, families=8, strategy="Remembers")
    HappyFamilies(players=3, families=8, strategy='remembers')
    """

    families: int = 11
    strategy: str | tuple[str, ...] = "random"

    def __post_init__(self) -> None:
        check_option(self, "players", 2, 8)
        check_option(self, "families", 2, 13)
        super().__post_init__()

    def make_deck(self) -> Deck:
        return highest_ranks(self.families)

    def deal(self, table: Table) -> None:
        self._deal_singly(table, table.size(table.stock))
        self._give_turn(table, 1)

    def take_turn(self, table: Table) -> None:
        seat = table.turn
        asked, card = self.choose_ask(table, seat)
        if asked == seat or not table.size(asked) or not self._may_ask_for(table, seat, card):
            raise ValueError(
                "choose_ask must return another seat that has cards, and a card that the asker "
                "lacks from a family that it holds"
            )
        got_it = table.holds(asked, card)
        if got_it:
            table.move(card, asked, seat)
            keep(table, card, seat + 1)  # 0 stands for a card that nobody has seen
            self._lay_down_if_complete(table, seat, table.group(card))
        self._give_turn(table, self.next_turn(table, seat, asked, got_it))

    def is_over(self, table: Table) -> bool:
        # The turn stays at an empty hand only if every hand is empty.
        return table.size(table.turn) == 0

    def choose_ask(self, table: Table, seat: int) -> tuple[int, int]:
        """Return the seat to ask, and the card to ask for.

        Parameters
        ----------
        table : Table
            The game in progress.
        seat : int
            The seat that asks.
        """
        card = self._known_card(table, seat) if self._remembers[seat] else -1
        if card >= 0:
            return kept(table, card) - 1, card
        for _ in range(1000):  # bounded, in case a subclass leaves every other hand empty
            asked = self._any_other_seat(table, seat)
            if table.size(asked):
                break
        return asked, self._random_card(table, seat)

    def next_turn(self, table: Table, seat: int, asked: int, got_it: bool) -> int:
        """Return who has the next turn: the asker after a success, or else the seat asked.

        Parameters
        ----------
        table : Table
            The game in progress.
        seat, asked : int
            The seat that asked, and the seat that it asked.
        got_it : bool
            Whether the card was handed over.
        """
        return seat if got_it else asked

    def known_to_hold(self, table: Table, seat: int, card: int) -> bool:
        """Return whether a seat was handed a card, and has not since passed it on or laid it down.

        Parameters
        ----------
        table : Table
            The game in progress.
        seat, card : int
            The seat and the card in question.
        """
        return table.holds(seat, card) and kept(table, card) == seat + 1

    def _may_ask_for(self, table: Table, seat: int, card: int) -> bool:
        return table.count(seat, table.group(card)) > 0 and not table.holds(seat, card)

    def _known_card(self, table: Table, seat: int) -> int:
        """At random, a card that the seat may ask for and has seen handed over, or else -1."""
        choice, choices = -1, 0
        for family in range(self.families):
            if table.count(seat, family):
                for card in range(4 * family, 4 * family + 4):
                    if kept(table, card) and not table.holds(seat, card):
                        choices += 1
                        choice = choice if table.below(choices) else card
        return choice

    def _random_card(self, table: Table, seat: int) -> int:
        """Any card that the seat may ask for, each with the same chance."""
        while True:
            card = table.below(4 * self.families)
            if self._may_ask_for(table, seat, card):
                return card

    def _give_turn(self, table: Table, seat: int) -> None:
        """Give the turn to this seat, or to the first on its left that has cards."""
        for _ in range(table.players):
            if table.size(seat):
                break
            seat = table.left_of(seat)
        table.turn = seat
