"""The base class of house rules."""

from typing import Any, ClassVar

from oldmaid_sim.backends.scripted.primitives import fail
from oldmaid_sim.backends.scripted.script import Base, Hook, Script, declaration_of, register_base
from oldmaid_sim.backends.scripted.table import Table

HOOKS = {
    "deal": Hook(),
    "discard": Hook((int,)),
    "after_deal": Hook(),
    "choose_seats": Hook(answers=True),
    "choose_card": Hook((int, int), answers=True),
    "after_draw": Hook((int, int, int, bool)),
    "is_over": Hook(answers=True),
    "loser": Hook(answers=True),
    "winner": Hook(answers=True),
}
SHARED_HOOKS = ("after_deal", "after_draw")  # several rules in a list may override these


class HouseRule(Script):
    """The base class for a rule of your own. Override any of its methods, for one game at a time.

    Annotated attributes are fields, as in a frozen dataclass: numbers, text, or lists of those.
    One that is annotated as a tuple also takes a single value. The class's name and its fields
    stand for the rule in the random stream and in files.

    So that a seed always gives the same games, take chance only from ``table.below`` and
    ``table.random``, and keep state only with ``table.remember``. See ``help(om.Table)``.

    To count something for each seat, declare ``class Mine(om.HouseRule, counters=["score"])`` with
    up to 16 names, and call ``table.add_to``. `Result.mean_by_seat` then gives the means.

    Attributes
    ----------
    version : str or int, optional
        A sweep's store keeps each version's games apart. It notices edited code by itself, and
        asks for a version only if the code uses something that it can't see, such as a file.

    Examples
    --------
    >>> class RobTheRich(om.HouseRule):
    ...     percent: int = 50
    ...
    ...     def choose_seats(self, table):
    ...         giver = table.left_of(table.turn)
    ...         if table.below(100) < self.percent:
    ...             for seat in range(table.players):
    ...                 if seat != table.turn and table.size(seat) > table.size(giver):
    ...                     giver = seat
    ...         return giver, table.turn
    >>> om.simulate(om.OldMaid(rules=RobTheRich(80)), games=500, rng=1).games
    500
    """

    version: ClassVar[str | int]

    def deal(self, table: Table) -> None:
        """Give out the cards, from ``table.stock``. By default, the game's own opening.

        Parameters
        ----------
        table : Table
            The game in progress.
        """

    def discard(self, table: Table, seat: int) -> None:
        """Discard from a hand: each seat's after the deal, and the taker's after each draw.

        Parameters
        ----------
        table, seat
            The game in progress, and whose hand it is.
        """
        table.discard_pairs(seat)

    def after_deal(self, table: Table) -> None:
        """Act after the opening discard, before empty seats go out.

        Parameters
        ----------
        table : Table
            The game in progress.
        """

    def choose_seats(self, table: Table) -> tuple[int, int]:
        """Return the giver and the taker of a draw. The seat at ``table.turn`` has cards.

        Parameters
        ----------
        table : Table
            The game in progress.
        """
        return table.usual_seats()

    def choose_card(self, table: Table, giver: int, taker: int) -> int:
        """Return the card that changes hands.

        Parameters
        ----------
        table, giver, taker
            The game in progress, and the seats of this draw.
        """
        return table.usual_card(giver, taker)

    def after_draw(self, table: Table, giver: int, taker: int, card: int, paired: bool) -> None:
        """Act after a draw, before empty seats go out. ``table.turn`` has moved on.

        Parameters
        ----------
        table, giver, taker, card
            The game in progress, and this draw.
        paired : bool
            Whether `discard` removed cards from the taker's hand.
        """

    def is_over(self, table: Table) -> bool:
        """Return True to end the game early; the rule then needs `loser` or `winner` too.

        Parameters
        ----------
        table : Table
            The game in progress. It always ends once fewer than two seats hold cards.
        """
        return False

    def loser(self, table: Table) -> int:
        """Return the seat that loses: by default, the last in the finishing order.

        Define ``winner(self, table)`` instead, and the result is one of wins.

        Parameters
        ----------
        table : Table
            The game at its end.
        """
        return last_seat(table)

    def check(self, game: Any) -> None:
        """Raise ValueError if the rule doesn't suit a game. It runs when the game is made.

        Parameters
        ----------
        game : OldMaid
            The game, with all of its options.
        """

    def __repr__(self) -> str:
        name, fields, *_ = declaration_of(self)
        return f"{name}({', '.join(f'{field}={value!r}' for field, value in fields.items())})"

    def __str__(self) -> str:
        name, fields, *_ = declaration_of(self)
        return f"{name}({', '.join(map(_label, fields.values()))})"


register_base(Base(HouseRule, "rule", HOOKS))


def last_seat(table: Table) -> int:
    """The seat that is still in at the end or, if every seat is out, the last that went out."""
    holding, seat = 0, 0
    for each in range(table.players):
        holding += table.size(each) > 0
        seat = each if table.size(each) or table.place(each) == table.players else seat
    if holding > 1:
        fail("it ended the game with {} seats in, so it must define loser or winner", holding)
    return seat


def _label(value: object) -> str:
    if isinstance(value, tuple):
        return " / ".join(map(_label, value))
    return f"{value:.12g}" if isinstance(value, float) else str(value)
