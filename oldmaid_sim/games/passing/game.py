"""The two passing games: My Ship Sails and Ochse, leg dich!

The engines import this module, so `PassingGame` imports them when asked.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any, ClassVar, NamedTuple

import numpy as np

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import MAX_PASSES, Array
from oldmaid_sim.core.deck import PIQUET_RANKS, RANKS, SUITS
from oldmaid_sim.core.engine import Columns, Engine, Play, Transcript, hand_lines
from oldmaid_sim.core.game import TIED, Count, Game, OwnCode, Traits, changed_options
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.wording import Phrases, counted, seats_as_subject
from oldmaid_sim.engines.simd import NumbaEngine
from oldmaid_sim.games.passing.strategies import (
    BUILT_IN,
    OwnStrategy,
    SeatStrategy,
    Strategy,
    check_strategy,
    patience_of,
    strategy_from_data,
    strategy_to_data,
)

Strategies = SeatStrategy | Strategy | Sequence[SeatStrategy | Strategy]
# The options that every engine implements.
OPTIONS = frozenset({"players", "strategy", "tie", "max_passes"})

# The positions in a game's random stream (see core/stream.py) that serve each choice. With n
# cards, the k-th card to be passed has WORDS_A_TURN words from position n + k * WORDS_A_TURN.
# The first of them picks the card.
NEW_TARGET = 1  # the offset of the word that chooses a new suit to collect
WINNER_TIE = -1  # the winner among several complete hands
FIRST_TARGET = -2  # and downward, one for each seat: the first suit that it collects


class PassingGame(Game):
    """A game in which seats pass cards to the left until one holds a whole suit."""

    strategy: Strategies
    max_passes: int

    _title: ClassVar[str]
    _scores: ClassVar[tuple[Count, ...]] = ()

    @cached_property
    def _traits(self) -> Traits:
        return Traits(
            name=self._title,
            contenders=tuple(range(self.players)),
            step="pass",
            cap=self.max_passes,
            cap_option="max_passes",
            counts=(TIED, *self._scores),
            own_code=[
                OwnCode("strategy", "strategy", each.name, each.version, each.code)
                for each in seat_strategies(self)
                if isinstance(each, OwnStrategy)
            ],
            fixed_table=isinstance(self, Ochse),
            strategy_option="strategy",
            strategies=BUILT_IN,
        )

    def _game_engines(self) -> Sequence[Engine]:
        from oldmaid_sim.games.passing import numpy_engine, reference

        return Compiled(), numpy_engine.Vectorised(), reference.Reference()

    def _rule_sentences(self) -> Iterator[str]:
        yield from _my_ship_sails(self) if isinstance(self, MyShipSails) else _ochse()
        yield f"A game with no winner after {counted(self.max_passes, 'pass')} is unfinished."
        seated = seat_strategies(self)
        for strategy in dict.fromkeys(seated):
            seats = [seat for seat, each in enumerate(seated) if each == strategy]
            yield f"{seats_as_subject(seats, self.players)} {_behaviour(strategy)}."

    @property
    def _option_phrases(self) -> Phrases:
        return PassingPhrases()

    def _game_transcript(self, key: RunKey, index: int) -> Transcript:
        from oldmaid_sim.games.passing.reference import transcript

        return transcript(self, key, index)

    def _move_columns(self, lengths: Array, play: Play) -> Columns:
        setup = setup_of(self)
        moves = lengths.astype(np.int64) * setup.givers
        log = PassLog(moves.cumsum() - moves, np.zeros(moves.sum(), np.int8))
        play(log)
        earlier = np.arange(len(log.card)) - np.repeat(log.first_move, moves)
        giver = ((earlier + setup.first_giver) % self.players).astype(np.int8)
        suit, rank = np.divmod(log.card, len(setup.ranks))
        return {"giver": giver, "taker": (giver + 1) % self.players, "suit": suit, "rank": rank}

    def _move_rows_a_step(self) -> int:
        return setup_of(self).givers

    @classmethod
    def _to_data(cls, option: str, value: Any) -> Any:
        if option != "strategy":
            return value
        return (
            list(map(strategy_to_data, value))
            if isinstance(value, tuple)
            else strategy_to_data(value)
        )

    @classmethod
    def _from_data(cls, option: str, data: Any) -> Any:
        if option != "strategy":
            return data
        return (
            list(map(strategy_from_data, data))
            if isinstance(data, list)
            else strategy_from_data(data)
        )

    def _check_passing_options(self) -> None:
        cap = checks.whole_number("max_passes", self.max_passes, 1, MAX_PASSES, "the limit")
        self._set("max_passes", cap)
        if isinstance(self.strategy, Iterable) and not isinstance(self.strategy, str):
            listed = checks.one_a_seat("strategy", self.strategy, self.players)
            self._set("strategy", tuple(map(check_strategy, listed)))
        else:
            self._set("strategy", check_strategy(self.strategy))

    def _rules(self) -> dict[str, Any]:
        rules = changed_options(self)
        rules["strategy"] = [
            strategy_to_data(each, with_version=False) for each in seat_strategies(self)
        ]
        if rules["strategy"] == ["patient"] * self.players:
            del rules["strategy"]
        return rules


@dataclass(frozen=True, repr=False)
class MyShipSails(PassingGame):
    """The rules of My Ship Sails: all pass at once, until a hand is seven of one suit.

    Parameters
    ----------
    players : int
        From 4 to 7.
    strategy : str, Patient, Strategy, or a list with one a seat
        "patient", "stubborn", "greedy" or "random". Results depend on these models.
    tie : {"call", "highest"}
        Of several complete hands, a random one wins, or the one with the highest card.
    max_passes : int
        A game with no winner after this many passes is unfinished.

    Examples
    --------
    >>> om.MyShipSails(players=5, strategy="greedy")
    MyShipSails(players=5, strategy='greedy')
    """

    players: int = 4
    strategy: Strategies = "patient"
    tie: str = "call"
    max_passes: int = 1000

    _kind: ClassVar[str] = "my-ship-sails"
    _title: ClassVar[str] = "My Ship Sails"

    def __post_init__(self) -> None:
        self._set("players", checks.whole_number("players", self.players, 4, 7, self._title))
        self._set("tie", checks.one_of("tie", self.tie, ("call", "highest")))
        self._check_passing_options()


@dataclass(frozen=True, repr=False)
class Ochse(PassingGame):
    """The rules of Ochse, leg dich!: pass in turn, until a hand holds all eight of a suit.

    Every other seat pays the winner 8 chips less the length of its own longest suit.

    Parameters
    ----------
    strategy : str, Patient, Strategy, or a list with one a seat
        "patient", "stubborn", "greedy" or "random". Results depend on these models.
    max_passes : int
        A game with no winner after this many cards have been passed is unfinished.
    players : int
        Always 4.

    Examples
    --------
    >>> om.Ochse(strategy=["greedy", "patient", "patient", "patient"]).players
    4
    """

    players: int = field(default=4, kw_only=True)
    strategy: Strategies = "patient"
    max_passes: int = 1000

    _kind: ClassVar[str] = "ochse"
    _title: ClassVar[str] = "Ochse, leg dich!"
    _scores: ClassVar[tuple[Count, ...]] = (Count("chips", "score", "chips", range(-8, 25)),)

    def __post_init__(self) -> None:
        if self.players != 4:
            raise ValueError(f"players must be 4 for Ochse, not {checks.shown(self.players)}")
        self._set("players", 4)
        self._check_passing_options()


class Setup(NamedTuple):
    """The fixed rules in which the two games differ."""

    ranks: tuple[str, ...]
    hand_size: int  # also the number of cards of one suit that wins
    first_giver: int
    givers: int  # the number of seats that hand on a card in one pass


def setup_of(game: PassingGame) -> Setup:
    if isinstance(game, Ochse):
        return Setup(PIQUET_RANKS, hand_size=8, first_giver=1, givers=1)
    return Setup(RANKS, hand_size=7, first_giver=0, givers=game.players)


def seat_strategies(game: PassingGame) -> tuple[SeatStrategy, ...]:
    strategy: Any = game.strategy
    return strategy if isinstance(strategy, tuple) else (strategy,) * game.players


def card_names(game: PassingGame) -> list[str]:
    """The name of each card number."""
    return [rank + suit for suit in SUITS for rank in setup_of(game).ranks]


class Compiled(NumbaEngine):
    """The numba engine, which is declared here because its own module needs numba."""

    options = OPTIONS
    module = "oldmaid_sim.games.passing.simd_engine"

    def unsupported(self, game: PassingGame) -> str | None:
        return "a user's own strategy" if game._traits.own_code else super().unsupported(game)

    def seconds(self, game: PassingGame) -> float:
        return seconds_on_numpy(game) / 10


def seconds_on_numpy(game: PassingGame) -> float:
    """A rough estimate of one game's time on numpy. The other engines' estimates scale it."""
    choices = game.max_passes * setup_of(game).givers
    ends_soon = "patient" in seat_strategies(game)
    return 40e-9 * (min(choices, 15 * game.players) if ends_soon else choices)


_COLLECTING = "collects the suit that was longest on the deal and passes a random card of another"
_BEHAVIOURS = {
    "stubborn": _COLLECTING,
    "greedy": "passes the lowest card of the shortest suit",
    "random": "passes any card",
}


def _my_ship_sails(game: MyShipSails) -> Iterator[str]:
    yield f"{game.players} players play My Ship Sails, each with 7 cards of a standard pack."
    yield "In one pass, all hand a card to the left at once."
    winner = "the first to call" if game.tie == "call" else "the one with the highest card"
    yield f"Seven cards of one suit win; of several such hands at once, {winner} wins."


def _ochse() -> Iterator[str]:
    yield "4 players play Ochse, leg dich!, each with 8 cards of a piquet pack."
    yield (
        "Seat 1 passes a card to the left, that player passes one on, and so on round the table."
    )
    yield (
        "The first to hold all 8 cards of a suit wins, and each other player pays the winner "
        "8 chips less the length of their own longest suit."
    )


def _behaviour(strategy: SeatStrategy) -> str:
    if isinstance(strategy, OwnStrategy):
        return f'follows the strategy "{strategy.name}"'
    if strategy in _BEHAVIOURS:
        return f"is {strategy}, and {_BEHAVIOURS[str(strategy)]}"
    misses = counted(patience_of(strategy) or 0, "card")
    return (
        f"is patient, and {_COLLECTING}, but turns to the longest other suit after receiving "
        f"{misses} in a row not of the one being collected"
    )


_TIES = {"call": "ties to the first to call", "highest": "ties to the highest card"}


class PassingPhrases(Phrases):
    seat_option = "strategy"

    def option(self, game: Any, name: str) -> str:
        return _TIES[game.tie] if name == "tie" else super().option(game, name)

    def by_seat(self, game: PassingGame) -> list[str]:
        return [str(strategy) for strategy in seat_strategies(game)]


@dataclass(frozen=True, kw_only=True)
class PassingTranscript(Transcript):
    chips: tuple[int, ...]

    standing = "Longest suit"
    move_columns = ("number", "giver", "taker", "card")

    def lines(self) -> Iterator[str]:
        yield from self._deal_lines()
        for number, moves in groupby(self.moves, key=lambda move: move.number):
            passes = ", seat ".join(f"{move.giver} passes {move.card}" for move in moves)
            yield f"{number:>4}. Seat {passes}."
        yield from hand_lines("At the end", self.final_hands)
        after = f"after {counted(self.length, 'pass')}"
        chips = ", ".join(f"{net:+d}" for net in self.chips)
        if self.seat is None:
            yield f"Unfinished {after}."
        else:
            yield f"Seat {self.seat} wins {after}.{chips and f' Chips: {chips}.'}"


class PassLog(NamedTuple):
    """The record of every card that is passed, from which `moves` is made."""

    first_move: Array  # the index in `card` at which each game starts
    card: Array  # card numbers as a `Turn` has them, in the order of passes and then of givers
