"""Snap, written as a user would write it."""

from oldmaid_sim._util import checks
from oldmaid_sim.backends.scripted.table import Table
from oldmaid_sim.games.card_games.common import check_option
from oldmaid_sim.games.card_games.game import CardGame


class Snap(CardGame):
    """Snap: play cards onto a centre pile, and win it by calling first when two ranks match.

    Seat s keeps its cards in ``table.pile(s)``, and the centre is ``table.pile(table.players)``.
    To change a rule, subclass it and override `is_snap` or `first_to_call`.

    Parameters
    ----------
    players : int
        From 2 to 8.
    speed : list of float, optional
        A positive number for each seat, in proportion to its chance of calling first.
    max_turns : int
        A game that is still going after this many turns is unfinished.

    Examples
    --------
    >>> om.Snap(players=3, speed=[2, 1, 1])
    Snap(players=3, speed=(2.0, 1.0, 1.0))
    """

    players: int = 2
    speed: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        check_option(self, "players", 2, 8)
        if self.speed is not None:
            for speed in checks.one_a_seat("speed", self.speed, self.players):
                checks.real_number("speed", speed, 0, float("inf"), ends=False)

    @property
    def _speeds(self) -> tuple[float, ...]:
        return self.speed or (1.0,) * self.players

    def deal(self, table: Table) -> None:
        seat = 0
        while table.size(table.stock):
            seat = table.left_of(seat)
            table.move(table.card(table.stock, 0), table.stock, table.pile(seat))

    def take_turn(self, table: Table) -> None:
        seat, centre = table.turn, table.pile(table.players)
        card = table.card(table.pile(seat), 0)
        table.move(card, table.pile(seat), centre)
        if table.size(centre) > 1 and self.is_snap(table, card, table.card(centre, 1)):
            table.turn = self.first_to_call(table, seat)
            while table.size(centre):
                oldest = table.card(centre, table.size(centre) - 1)
                table.move_under(oldest, centre, table.pile(table.turn))
        else:
            table.turn = self._next_with_cards(table, seat)

    def is_over(self, table: Table) -> bool:
        return self._next_with_cards(table, table.turn) == table.turn

    def winner(self, table: Table) -> int:
        return table.turn

    def is_snap(self, table: Table, card: int, under: int) -> bool:
        """Return whether a card matches the one under it, which it does by rank.

        Parameters
        ----------
        table : Table
            The game in progress.
        card, under : int
            The top two cards of the centre.
        """
        return table.group(card) == table.group(under)

    def first_to_call(self, table: Table, played: int) -> int:
        """Return the seat that wins the centre: one that is still in, by its `speed`.

        Parameters
        ----------
        table : Table
            The game in progress.
        played : int
            The seat that has just played. It is in, even if that was its last card.
        """
        caller, total = played, self._speeds[played]
        for seat in range(table.players):
            if seat != played and table.size(table.pile(seat)):
                total += self._speeds[seat]
                caller = seat if total * table.random() < self._speeds[seat] else caller
        return caller

    def _next_with_cards(self, table: Table, seat: int) -> int:
        """The nearest seat to the left that has cards, or this seat if no other has."""
        other = table.left_of(seat)
        while other != seat and not table.size(table.pile(other)):
            other = table.left_of(other)
        return other
