"""House rules: their base class, the ready-made ones, and the option that holds them."""

from collections.abc import Sequence
from typing import Any, ClassVar

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import MAX_RULES
from oldmaid_sim.core.game import OwnCode
from oldmaid_sim.engines.scripted.fingerprint import refuse_uncalled_methods
from oldmaid_sim.engines.scripted.primitives import fail
from oldmaid_sim.engines.scripted.script import (
    Base,
    Hook,
    Script,
    counters_of,
    register_base,
    script_from_data,
    script_to_data,
)
from oldmaid_sim.engines.scripted.table import Table, keep, kept, note_tie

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
    A count that belongs to no seat goes in ``table_counters=[...]``, and `Result.mean` gives it.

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
        """Give out the cards, from ``table.stock``. By default, the game's own opening."""

    def discard(self, table: Table, seat: int) -> None:
        """Discard from a hand: each seat's after the deal, and the taker's after each draw."""
        table.discard_pairs(seat)

    def after_deal(self, table: Table) -> None:
        """Act after the opening discard, before empty seats go out."""

    def choose_seats(self, table: Table) -> tuple[int, int]:
        """Return the giver and the taker of a draw. The seat at ``table.turn`` has cards."""
        return table.usual_seats()

    def choose_card(self, table: Table, giver: int, taker: int) -> int:
        """Return the card that changes hands."""
        return table.usual_card(giver, taker)

    def after_draw(self, table: Table, giver: int, taker: int, card: int, paired: bool) -> None:
        """Act after a draw, before empty seats go out. ``table.turn`` has moved on.

        `paired` is whether `discard` removed cards from the taker's hand.
        """

    def is_over(self, table: Table) -> bool:
        """Return True to end the game early; the rule then needs `loser` or `winner` too.

        A game always ends once fewer than two seats hold cards.
        """
        return False

    def loser(self, table: Table) -> int | Sequence[int]:
        """Return the seat that loses: by default, the last in the finishing order.

        A list of seats all lose, and ``table.nobody`` is a draw.
        Define ``winner(self, table)`` instead, and the result is one of wins.
        """
        return last_seat(table)

    def check(self, game: Any) -> None:
        """Raise ValueError if the rule doesn't suit a game. It runs when the game is made."""

    def __repr__(self) -> str:
        name, fields, *_ = self._declaration
        return f"{name}({', '.join(f'{field}={value!r}' for field, value in fields.items())})"

    def __str__(self) -> str:
        name, fields, *_ = self._declaration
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
        """Return the seat that wins. Ties are broken at random."""
        winner, best = 0, -1.0
        for seat in range(table.players):
            score = table.pairs(seat) + table.random()
            if score > best:
                winner, best = seat, score
        most = table.pairs(winner)
        note_tie(table, sum(table.pairs(seat) == most for seat in range(table.players)) > 1)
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

    `seats` is one seat, or a list of them.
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

    `seats` is one seat, or a list of them.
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


Rules = HouseRule | tuple[HouseRule, ...] | None  # the normal form of Old Maid's `rules`


def checked_rules(value: object) -> Rules:
    wanted = "a house rule, such as GoAgain(), or a list of them"
    if isinstance(value, set | frozenset):
        raise TypeError(f"rules must be {wanted}; a set has no order")
    if value is None or isinstance(value, HouseRule | type):
        value = [] if value is None else [value]
    rules = checks.items_of("rules", value, MAX_RULES, wanted=wanted)
    for rule in rules:
        if isinstance(rule, type) and issubclass(rule, HouseRule):
            raise TypeError(f"rules must be an instance: write {rule.__name__}(), with brackets")
        if not isinstance(rule, HouseRule):
            raise TypeError(f"rules must be {wanted}, not {checks.shown(rule)}")
        if READY_MADE.get(type(rule).__name__, type(rule)) is not type(rule):
            name = type(rule).__name__
            raise ValueError(f"{name} is the name of a ready-made rule; rename your class")
        refuse_uncalled_methods(rule, "check")
    declared = [each._declaration for each in rules]
    for methods in [*([m] for m in HOOKS if m not in SHARED_HOOKS), ["loser", "winner"]]:
        claims = [f"{each.name}.{m}" for each in declared for m in methods if m in each.methods]
        if len(claims) > 1:
            raise ValueError(
                f"{claims[0]} and {claims[1]} would decide the same thing; keep one, or write "
                "one rule that does what both do"
            )
    counters_of(rules)  # It refuses a name that is both kinds of counter.
    return tuple(rules) if len(rules) > 1 else next(iter(rules), None)


def as_tuple(rules: Any) -> tuple[HouseRule, ...]:
    return () if rules is None else rules if isinstance(rules, tuple) else (rules,)


def is_ready_made(rule: HouseRule) -> bool:
    return type(rule) in READY_MADE.values()


def own_code(rules: Any) -> list[OwnCode]:
    own = [(rule, rule._declaration) for rule in as_tuple(rules) if not is_ready_made(rule)]
    return [
        OwnCode(
            "rule", "rules", each.name, each.version, None if each.loaded else rule, has_fields=True
        )
        for rule, each in own
    ]


def rules_to_data(rules: Any) -> list[dict[str, Any]]:
    return [
        {"name": type(rule).__name__, "fields": rule._declaration.fields}
        if is_ready_made(rule)
        else script_to_data(rule)
        for rule in as_tuple(rules)
    ]


def rules_from_data(data: list[dict[str, Any]]) -> list[HouseRule]:
    """No code is looked up or run, other than that of the ready-made rules."""
    return [
        READY_MADE[each["name"]](**each["fields"])
        if each["name"] in READY_MADE
        else script_from_data(HouseRule, each)
        for each in data
    ]
