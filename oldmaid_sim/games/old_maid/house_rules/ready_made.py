"""The ready-made house rules."""

from typing import Any

from oldmaid_sim._util import checks
from oldmaid_sim.backends.scripted.table import Table, keep, kept
from oldmaid_sim.games.old_maid.house_rules.rule import HouseRule


class TakeFromAnyone(HouseRule):
    """On its turn a seat takes from any other seat that is still in, whatever `order` says.

    Parameters
    ----------
    prefer : {"random", "largest", "smallest"}
        Which hand it takes from. Ties are broken at random.
    """

    prefer: str = "random"

    def __post_init__(self) -> None:
        prefer = checks.one_of("prefer", self.prefer, ("random", "largest", "smallest"))
        object.__setattr__(self, "prefer", prefer)

    @property
    def _weight(self) -> int:
        return {"random": 0, "largest": 1, "smallest": -1}[self.prefer]

    def choose_seats(self, table: Table) -> tuple[int, int]:
        giver, best = table.turn, -1000.0
        for seat in range(table.players):
            if seat != table.turn and table.size(seat):
                score = self._weight * table.size(seat) + table.random()
                if score > best:
                    giver, best = seat, score
        return giver, table.turn


class GoAgain(HouseRule):
    """After a draw on which the taker discards anything, the turn stays where it was."""

    def after_draw(self, table: Table, giver: int, taker: int, card: int, paired: bool) -> None:
        if paired:
            table.turn = table.last_turn


class RandomOpener(HouseRule):
    """The first turn goes to a random seat, as when the youngest starts."""

    def check(self, game: Any) -> None:
        if game.first % game.players:
            raise ValueError(f"RandomOpener excludes first={game.first}")

    def after_deal(self, table: Table) -> None:
        table.turn = table.below(table.players)


class MostPairsWins(HouseRule):
    """The game is played to its end, and the seat that has discarded the most pairs wins."""

    def winner(self, table: Table) -> int:
        """Return the seat that wins. Ties are broken at random.

        Parameters
        ----------
        table : Table
            The game at its end.
        """
        winner, best = 0, -1.0
        for seat in range(table.players):
            score = table.pairs(seat) + table.random()
            if score > best:
                winner, best = seat, score
        return winner


class Forgetful(HouseRule):
    """Each time a seat has taken a card, it may overlook every pair in its hand.

    Parameters
    ----------
    chance : float, or a list with one a seat
        From 0 to 0.99. The opening discard is always complete.
    """

    chance: tuple[float, ...]

    def __post_init__(self) -> None:
        for chance in self.chance:
            checks.real_number("Forgetful's chance", chance, 0, 0.99)

    def check(self, game: Any) -> None:
        if len(self.chance) != 1:
            checks.one_a_seat("Forgetful's chance", self.chance, game.players)

    def discard(self, table: Table, seat: int) -> None:
        chance = self.chance[seat if len(self.chance) > 1 else 0]
        if table.opening or table.random() >= chance:
            table.discard_pairs(seat)


class _SomeSeats(HouseRule):
    seats: tuple[int, ...]

    def check(self, game: Any) -> None:
        name, players = f"each of {type(self).__name__}'s seats", game.players
        for seat in self.seats or [None]:
            checks.whole_number(name, seat, -players, players - 1, f"at a table of {players}")

    def _includes(self, table: Table, seat: int) -> bool:
        return seat in self.seats or seat - table.players in self.seats


class Peek(_SomeSeats):
    """Some seats see the giver's cards, and take a match, or else any card but an odd one.

    Parameters
    ----------
    seats : int, or a list of them
    """

    def check(self, game: Any) -> None:
        super().check(game)
        if game.deck.hidden:
            raise ValueError("Peek excludes a hidden card, since nobody knows the odd card")

    def choose_card(self, table: Table, giver: int, taker: int) -> int:
        if not self._includes(table, taker):
            return table.usual_card(giver, taker)
        chosen, best = 0, -1.0
        for place in range(table.size(giver)):
            card = table.card(giver, place)
            worth = 2 if table.count(taker, table.group(card)) else 0 if table.is_odd(card) else 1
            score = worth + table.random()
            if score > best:
                chosen, best = card, score
        return chosen


class TakeNewest(_SomeSeats):
    """Some seats take the card that the giver got in its last draw, if it still holds that.

    Parameters
    ----------
    seats : int, or a list of them
    """

    def choose_card(self, table: Table, giver: int, taker: int) -> int:
        newest = kept(table, giver) - 1
        if self._includes(table, taker) and newest >= 0 and table.holds(giver, newest):
            return newest
        return table.usual_card(giver, taker)

    def after_draw(self, table: Table, giver: int, taker: int, card: int, paired: bool) -> None:
        keep(table, taker, card + 1)


READY_MADE: dict[str, type[HouseRule]] = {
    rule.__name__: rule
    for rule in (TakeFromAnyone, GoAgain, RandomOpener, MostPairsWins, Forgetful, Peek, TakeNewest)
}
