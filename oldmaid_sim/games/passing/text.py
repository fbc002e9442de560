"""The passing games in words: their rules, their options and the transcript of a game."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from oldmaid_sim._util.words import counted
from oldmaid_sim.core.transcript import Transcript, hand_lines
from oldmaid_sim.core.wording import Phrases, seats_as_subject
from oldmaid_sim.games.passing.rules import MyShipSails, PassingGame, seat_strategies
from oldmaid_sim.games.passing.strategies import OwnStrategy, SeatStrategy, patience_of

_COLLECTING = "collects the suit that was longest on the deal and passes a random card of another"
_BEHAVIOURS = {
    "stubborn": _COLLECTING,
    "greedy": "passes the lowest card of the shortest suit",
    "random": "passes any card",
}


def sentences(game: PassingGame) -> Iterator[str]:
    yield from _my_ship_sails(game) if isinstance(game, MyShipSails) else _ochse()
    yield f"A game with no winner after {counted(game.max_passes, 'pass')} is unfinished."
    seated = seat_strategies(game)
    for strategy in dict.fromkeys(seated):
        seats = [seat for seat, each in enumerate(seated) if each == strategy]
        yield f"{seats_as_subject(seats, game.players)} {_behaviour(strategy)}."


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
