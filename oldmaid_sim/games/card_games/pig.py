"""Pig, written as a user would write it."""

import math

from oldmaid_sim.backends.scripted.table import Table, keep, kept
from oldmaid_sim.core.deck import Deck
from oldmaid_sim.games.card_games.common import check_option, highest_ranks
from oldmaid_sim.games.card_games.game import CardGame


class Pig(CardGame):
    """Pig, also called Donkey and Spoons: all pass a card at once, until one has four of a kind.

    The scramble that then picks a loser is not modelled. To change the strategy or a rule,
    subclass it and override `choose_card`, `passes_to` or `has_won`.

    Parameters
    ----------
    players : int
        From 3 to 13. The deck has one rank for each.
    max_turns : int
        A game that is still going after this many turns is unfinished.

    Examples
    --------
    >>> om.preset("spoons", players=6)
    Pig(players=6)
    """

    def __post_init__(self) -> None:
        check_option(self, "players", 3, 13)

    def make_deck(self) -> Deck:
        return highest_ranks(self.players)

    def take_turn(self, table: Table) -> None:
        for seat in range(table.players):  # every seat chooses before any card moves
            keep(table, seat, self.choose_card(table, seat))
        for seat in range(table.players):
            table.move(kept(table, seat), seat, self.passes_to(table, seat))

    def is_over(self, table: Table) -> bool:
        winners = 0
        for seat in range(table.players):
            winners += self.has_won(table, seat)
        return winners > 0

    def winner(self, table: Table) -> int:
        winner, winners = -1, 0
        for seat in range(table.players):
            if self.has_won(table, seat):
                winners += 1
                winner = winner if table.below(winners) else seat
        return winner

    def choose_card(self, table: Table, seat: int) -> int:
        """Return the card to pass: a random one from the ranks of which the seat holds fewest.

        Parameters
        ----------
        table : Table
            The game in progress.
        seat : int
            The seat that passes.
        """
        choice, lowest = -1, math.inf
        for card in table.hand(seat):
            # The random fraction breaks ties.
            score = table.count(seat, table.group(card)) + table.random()
            if score < lowest:
                choice, lowest = card, score
        return choice

    def passes_to(self, table: Table, seat: int) -> int:
        """Return the seat that gets a seat's card: the one on its left.

        Parameters
        ----------
        table : Table
            The game in progress.
        seat : int
            The seat that passes.
        """
        return table.left_of(seat)

    def has_won(self, table: Table, seat: int) -> bool:
        """Return whether a seat has a winning hand: four of a kind.

        Parameters
        ----------
        table : Table
            The game in progress.
        seat : int
            The seat in question.
        """
        for place in range(table.size(seat) - 3):  # a subclass may deal more than four cards
            if table.count(seat, table.group(table.card(seat, place))) >= 4:
                return True
        return False
