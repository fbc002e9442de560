"""Go Fish, written as a user would write it."""

from oldmaid_sim.backends.scripted.table import Table, keep, kept
from oldmaid_sim.games.card_games.common import AskingGame, check_option


class GoFish(AskingGame):
    """Go Fish: ask for a rank, and draw from the stock if the seat asked has none.

    A turn is one ask. The counter `sets` counts the sets of four that each seat lays down. To
    change a strategy or a rule, subclass it and override `choose_ask`, `hand_size`, `next_turn`,
    `is_over` or `winner`. Ranks are given as the table's groups, from 0 to 12. A strategy
    can learn what the whole table has seen from `known_to_hold`.

    Parameters
    ----------
    players : int
        From 2 to 6.
    strategy : {"random", "remembers"}, or a list with one a seat
        A seat that remembers asks a seat that is known to hold one of its ranks, if there is one.
    max_turns : int
        A game that is still going after this many turns is unfinished.

    Examples
    --------
    >>> om.GoFish(players=2, strategy=["remembers", "random"])
    GoFish(players=2, strategy=('remembers', 'random'))
    """

    strategy: str | tuple[str, ...] = "random"

    def __post_init__(self) -> None:
        check_option(self, "players", 2, 6)
        super().__post_init__()

    def deal(self, table: Table) -> None:
        self._deal_singly(table, table.players * self.hand_size(table))

    def take_turn(self, table: Table) -> None:
        seat = table.turn
        if not table.size(seat):  # only in a subclass that plays on, as is an empty stock
            self._draw(table, seat)
            table.turn = table.left_of(seat)
            return
        asked, group = self.choose_ask(table, seat)
        if asked == seat or not table.count(seat, group):
            raise ValueError(
                "choose_ask must return another seat, and a group that the asker holds"
            )
        # Each group has a bit for each seat that has asked for it, and not been asked since.
        keep(table, group, (kept(table, group) | 1 << seat) & ~(1 << asked))
        got = group
        if table.count(asked, group):
            for card in table.hand(asked):
                if table.group(card) == group:
                    table.move(card, asked, seat)
            self._lay_down_if_complete(table, seat, group)
        else:
            got = self._draw(table, seat)
        table.turn = self.next_turn(table, seat, asked, got == group)

    def is_over(self, table: Table) -> bool:
        fewest = table.size(table.stock)
        for seat in range(table.players):
            fewest = min(fewest, table.size(seat))
        return fewest == 0

    def hand_size(self, table: Table) -> int:
        """Return how many cards each seat is dealt: 5, or 7 if there are two seats.

        Parameters
        ----------
        table : Table
            The game before the deal.
        """
        return 7 if table.players == 2 else 5

    def choose_ask(self, table: Table, seat: int) -> tuple[int, int]:
        """Return the seat to ask, and the group to ask for.

        Parameters
        ----------
        table : Table
            The game in progress.
        seat : int
            The seat that asks.
        """
        asked, group = self._known_ask(table, seat) if self._remembers[seat] else (-1, -1)
        if asked >= 0:
            return asked, group
        return self._any_other_seat(table, seat), self._random_group(table, seat)

    def next_turn(self, table: Table, seat: int, asked: int, got_it: bool) -> int:
        """Return who has the next turn: the asker after a success, or else the seat on its left.

        Parameters
        ----------
        table : Table
            The game in progress.
        seat, asked : int
            The seat that asked, and the seat that it asked.
        got_it : bool
            Whether the asker got the rank, from that seat or from the stock.
        """
        return seat if got_it else table.left_of(seat)

    def known_to_hold(self, table: Table, seat: int, group: int) -> bool:
        """Return whether a seat has asked for a rank, and not since handed it over or laid it down.

        Parameters
        ----------
        table : Table
            The game in progress.
        seat, group : int
            The seat and the rank in question.
        """
        return table.count(seat, group) > 0 and kept(table, group) >> seat & 1 == 1

    def _draw(self, table: Table, seat: int) -> int:
        """Draw the top of the stock, and return its group, or -1 if the stock is empty."""
        if not table.size(table.stock):
            return -1
        card = table.card(table.stock, 0)
        table.move(card, table.stock, seat)
        self._lay_down_if_complete(table, seat, table.group(card))
        return table.group(card)

    def _known_ask(self, table: Table, seat: int) -> tuple[int, int]:
        """At random, another seat and a group of this seat's that it is known to hold, or -1s."""
        choice, choices, previous = (-1, -1), 0, -1
        for card in table.hand(seat):
            group = table.group(card)
            holders = kept(table, group) & ~(1 << seat)
            if holders and group != previous:
                for other in range(table.players):
                    if holders >> other & 1:
                        choices += 1
                        choice = choice if table.below(choices) else (other, group)
            previous = group
        return choice

    def _random_group(self, table: Table, seat: int) -> int:
        """Any group that the seat holds, each with the same chance."""
        while True:  # a group of n cards comes up n times as often, so it is kept once in n times
            group = table.group(table.random_card(seat))
            if not table.below(table.count(seat, group)):
                return group
