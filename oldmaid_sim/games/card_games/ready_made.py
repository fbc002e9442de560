"""Happy Families, Go Fish, Pig and Snap, written as a user would write them."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

from oldmaid_sim.core import checks
from oldmaid_sim.core.deck import RANKS, SUITS, Deck
from oldmaid_sim.core.wording import listed, seats_as_subject
from oldmaid_sim.engines.scripted.table import Table, keep, kept
from oldmaid_sim.games.card_games.game import CardGame, ReadyMade

_TIES = "and a tie is broken at random."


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
        """Return whether each seat has a strategy. Call it from a property, which runs once."""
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
            seat = table.left_of(seat)
            card = table.move_top(table.stock, seat)
            self._lay_down_if_complete(table, seat, table.group(card))

    def _any_other_seat(self, table: Table, seat: int) -> int:
        other = table.below(table.players - 1)
        return other + (other >= seat)

    def _strategy_sentences(self, sure_thing: str) -> Iterator[str]:
        behaviours = {
            "random": "asks at random",
            "remembers": f"remembers, and asks whenever possible for {sure_thing}",
        }
        for name, behaviour in behaviours.items():
            if seats := [seat for seat, plays in enumerate(self.seats_playing(name)) if plays]:
                yield f"{seats_as_subject(seats, self.players)} {behaviour}."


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

    _ready_made = ReadyMade("happy-families", "Happy Families")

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
        """Return the seat that `seat` asks, and the card that it asks for."""
        card = self._known_card(table, seat) if self._remembers[seat] else -1
        if card >= 0:
            return kept(table, card) - 1, card
        for _ in range(1000):  # bounded, in case a subclass leaves every other hand empty
            asked = self._any_other_seat(table, seat)
            if table.size(asked):
                break
        return asked, self._random_card(table, seat)

    def next_turn(self, table: Table, seat: int, asked: int, got_it: bool) -> int:
        """Return who has the next turn: the asker after a success, or else the seat asked."""
        return seat if got_it else asked

    def known_to_hold(self, table: Table, seat: int, card: int) -> bool:
        """Return whether a seat was handed a card, and has not passed it on or laid it down."""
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

    def _ready_made_sentences(self) -> Iterator[str]:
        yield (
            f"{self.players} players play Happy Families with {self.families} families of four "
            "cards."
        )
        yield (
            "All the cards are dealt, and seat 1 starts. In a turn, a player asks another for one "
            "card of a family that the asker holds. If it is handed over, the asker goes again; "
            "otherwise the turn goes to the player asked."
        )
        yield f"Complete families are laid down at once. When all are down, the most wins, {_TIES}"
        yield from self._strategy_sentences("a card that has been seen handed over")


class GoFish(AskingGame):
    """Go Fish: ask for a rank, and draw from the stock if the seat asked has none.

    A turn is one ask. The counter `sets` counts the sets of four that each seat lays down. To
    change a strategy or a rule, subclass it and override `choose_ask`, `hand_size`, `next_turn`,
    `is_over` or `winner`. Ranks are given as groups, from 0 for twos to 12 for aces. A strategy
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

    _ready_made = ReadyMade("go-fish", "Go Fish")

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
        """Return how many cards each seat is dealt: 5, or 7 if there are two seats."""
        return 7 if table.players == 2 else 5

    def choose_ask(self, table: Table, seat: int) -> tuple[int, int]:
        """Return the seat that `seat` asks, and the group that it asks for."""
        asked, group = self._known_ask(table, seat) if self._remembers[seat] else (-1, -1)
        if asked >= 0:
            return asked, group
        return self._any_other_seat(table, seat), self._random_group(table, seat)

    def next_turn(self, table: Table, seat: int, asked: int, got_it: bool) -> int:
        """Return who has the next turn: the asker after a success, or else the seat on its left.

        `got_it` is whether the asker got the rank, from the seat asked or from the stock.
        """
        return seat if got_it else table.left_of(seat)

    def known_to_hold(self, table: Table, seat: int, group: int) -> bool:
        """Return whether a seat has asked for a rank, and has held that rank ever since."""
        return table.count(seat, group) > 0 and kept(table, group) >> seat & 1 == 1

    def _draw(self, table: Table, seat: int) -> int:
        """Draw the top of the stock, and return its group, or -1 if the stock is empty."""
        if not table.size(table.stock):
            return -1
        card = table.move_top(table.stock, seat)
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

    def _ready_made_sentences(self) -> Iterator[str]:
        cards = 7 if self.players == 2 else 5
        yield f"{self.players} players play Go Fish, each with {cards} cards of a standard pack."
        yield (
            "Seat 1 starts. In a turn, a player asks another for a rank that the asker holds, and "
            "gets all their cards of it, or else draws from the stock. An asker who gets the rank "
            "goes again; otherwise the turn goes left."
        )
        yield (
            "Sets of four are laid down at once. When the stock or any hand is empty, the player "
            f"with the most sets wins, {_TIES}"
        )
        yield from self._strategy_sentences("a rank from a player who is known to hold it")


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

    _ready_made = ReadyMade("pig", "Pig", simultaneous=True)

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
        return sum(self.has_won(table, seat) for seat in range(table.players)) > 0

    def winner(self, table: Table) -> int:
        return table.break_tie(seat for seat in range(table.players) if self.has_won(table, seat))

    def choose_card(self, table: Table, seat: int) -> int:
        """Return the card to pass: a random one from the ranks of which the seat holds fewest."""
        choice, lowest = -1, math.inf
        for card in table.hand(seat):
            # The random fraction breaks ties.
            score = table.count(seat, table.group(card)) + table.random()
            if score < lowest:
                choice, lowest = card, score
        return choice

    def passes_to(self, table: Table, seat: int) -> int:
        """Return the seat that gets a seat's card: the one on its left."""
        return table.left_of(seat)

    def has_won(self, table: Table, seat: int) -> bool:
        """Return whether a seat has a winning hand: four of a kind."""
        for place in range(table.size(seat) - 3):  # a subclass may deal more than four cards
            if table.count(seat, table.group(table.card(seat, place))) >= 4:
                return True
        return False

    def _ready_made_sentences(self) -> Iterator[str]:
        yield (
            f"{self.players} players play Pig, each with 4 cards of a pack of {self.players} ranks."
        )
        yield (
            "In a turn, all pass a card to the left at once, chosen at random from the ranks of "
            "which they hold fewest."
        )
        yield f"Four of a kind wins, {_TIES}"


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

    _ready_made = ReadyMade("snap", "Snap", face_down=True)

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
            table.move_top(table.stock, table.pile(seat))

    def take_turn(self, table: Table) -> None:
        seat, centre = table.turn, table.pile(table.players)
        card = table.move_top(table.pile(seat), centre)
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
        """Return whether the centre's top card matches the one under it, which it does by rank."""
        return table.group(card) == table.group(under)

    def first_to_call(self, table: Table, played: int) -> int:
        """Return the seat that wins the centre: one that is still in, by its `speed`.

        `played` is the seat that has just played. It is in, even if that was its last card.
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

    def _ready_made_sentences(self) -> Iterator[str]:
        yield f"{self.players} players play Snap, with a standard pack dealt into face-down piles."
        yield (
            "From seat 1, each in turn plays a card onto a centre pile. When it has the rank of "
            "the card under it, the first to call takes the centre and plays next."
        )
        if self.speed:
            speeds = listed(f"{speed:.12g}" for speed in self.speed)
            yield f"From seat 0, the chances of calling first are in proportion to {speeds}."
        else:
            yield "Every player who is still in has the same chance of calling first."
        yield "A player with no cards is out, and the last one in wins."
