"""A card game's order of play, the two engines that run it, and its replays.

The order of play is part of the engine, so for speed it uses the table's unchecked state.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.deck import Deck
from oldmaid_sim.core.engine import Hands, Move, Transcript, hand_lines
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.engines.scripted import CompiledEngine, PlainEngine
from oldmaid_sim.engines.scripted.fingerprint import attributes_read
from oldmaid_sim.engines.scripted.primitives import is_halted
from oldmaid_sim.engines.scripted.program import (
    Bind,
    Ends,
    Program,
    RecordingTable,
    begin_game,
    end_game,
    holder_in_words,
    make_stock,
    usual_deal,
)
from oldmaid_sim.engines.scripted.table import STOCK, Function, Table
from oldmaid_sim.games.card_games.game import CardGame

COMPILES_UNCHECKED = True
DEALT, TURN_BEGINS, TURN_ENDS = range(3)  # the events that a recording table hears of


class CardProgram(Program):
    game: CardGame
    steps_a_turn = 5
    seats_leave = True

    @property
    def scripts(self) -> tuple[CardGame]:
        return (self.game,)

    def make_deck(self) -> Deck:
        deck = self.game.make_deck()
        if not isinstance(deck, Deck):
            raise TypeError(
                f"{type(self.game).__name__}.make_deck must return a Deck, such as "
                f"Deck.standard(), not {checks.shown(deck)}"
            )
        if not deck.suited and ({"rank", "suit"} & attributes_read(self.game)) - {*dir(self.game)}:
            warnings.warn(
                f"{type(self.game).__name__}'s deck has labels but no ranks or suits, so "
                "table.rank and table.suit are -1 for every card; use table.group, or make the "
                "deck with Deck.standard(remove=...)",
                stacklevel=2,
            )
        return deck

    def typical_length(self) -> float:
        return min(100, self.game.max_turns)

    def dealt_to(self) -> list[int]:
        return [(card + 1) % self.game.players for card in range(len(self.deck))]

    def order_of_play(self, bind: Bind) -> Function:
        methods = self.game._declaration.methods
        deal = _from_the_stock(bind(0, "deal")) if "deal" in methods else usual_deal
        is_over, take_turn = bind(0, "is_over"), bind(0, "take_turn")
        single_out = bind(0, "winner" if "winner" in methods else "loser")

        def play(
            table: Table,
            game: Any,
            first_row: int,
            end_row: int,
            start: Array,
            step: Array,
            halt: Array,
            ends: Ends,
        ) -> None:
            for row in range(first_row, end_row):
                begin_game(table, row, start[row], step[row])
                deal(game, table)
                table._opening = 0
                table._notify(DEALT, 0, 0, 0)
                finished = True
                while not is_over(game, table):
                    if table._length == table._cap or is_halted(halt):
                        finished = False
                        break
                    seat = table.turn
                    table._notify(TURN_BEGINS, 0, 0, 0)
                    take_turn(game, table)
                    table._length += 1
                    table._last_turn = seat
                    table._notify(TURN_ENDS, 0, 0, 0)
                if is_halted(halt):
                    return
                end_game(table, single_out, game, finished, ends)

        return play


def _from_the_stock(own_deal: Function) -> Function:
    def deal(game: Any, table: Table) -> None:
        make_stock(game, table)
        own_deal(game, table)

    return deal


class PlainCards(PlainEngine):
    program = CardProgram

    def unsupported(self, game: CardGame) -> None:
        """The game's own code implements its options."""


class CompiledCards(CompiledEngine):
    program, unsupported = CardProgram, PlainCards.unsupported


@dataclass(frozen=True, kw_only=True)
class CardTranscript(Transcript):
    piles: Mapping[str, Sequence[str]]  # after the deal, by name
    sentences: Mapping[int, Sequence[str]]  # what happened in each turn; 0 is the deal
    verdict: str  # "wins" or "loses"

    standing = "Cards held"
    move_columns = ("number", "giver", "taker", "card")

    def lines(self) -> Iterator[str]:
        yield from hand_lines("Dealt", self.dealt)
        for pile, cards in self.piles.items():
            yield f"  {pile}, from the top: {' '.join(cards)}"
        yield from (f"      {sentence}" for sentence in self.sentences.get(0, ()))
        for number in range(1, self.length + 1):
            first, *others = self.sentences[number]
            yield f"{number:>4}. {first}"
            yield from (f"      {sentence}" for sentence in others)
        yield self._ending_line(self.verdict, "turn")


class _Recorder(RecordingTable):
    def __init__(self, game: CardGame) -> None:
        super().__init__(CardProgram(game))
        self.face_down = (about := game._ready_made) is not None and about.face_down
        self.simultaneous = about is not None and about.simultaneous
        self.number = 0  # of the turn that is being played, or that was played last
        self.moves: list[Move] = []
        self.sentences: defaultdict[int, list[str]] = defaultdict(list)
        self.standings: list[tuple[int, ...]] = []

    def say(self, sentence: str) -> None:
        self.sentences[self.number].append(sentence)

    def on_event(self, event: int, giver: int, taker: int, card: int) -> None:
        if event == TURN_BEGINS:
            self.number += 1
            self.say(
                "All play at once." if self.simultaneous else f"It is seat {self.turn}'s turn."
            )
            return
        if event == DEALT:
            self.dealt, self.set_aside = self.named_hands(), self.undealt()
            stock = self.named_cards(STOCK)
            self.piles = self.named_piles() | ({"the stock": stock} if stock else {})
            if self.face_down:
                self.piles = {}
                self.say("Each seat's cards are the pile with its number, listed from the top.")
        self.standings.append(tuple(map(len, self.named_hands())))

    def named_hands(self) -> Hands:
        seats = range(self.players)
        return tuple(self.named_cards(self.pile(s) if self.face_down else s) for s in seats)

    def on_move(self, card: int, source: int, target: int, words: str) -> None:
        if not self.opening:  # the hands and piles as dealt show those moves
            self.moves.append(Move(self.number, _label(source), _label(target), self.names[card]))
            self.say(f"{self.names[card]} goes {words}.")

    def on_discard(self, holder: int, card: int) -> None:
        self.moves.append(Move(self.number, _label(holder), "the discards", self.names[card]))
        self.say(f"{holder_in_words(holder).capitalize()} discards {self.names[card]}.")

    def on_shuffle(self, pile: int) -> None:
        if not self.opening:
            self.say(f"{holder_in_words(pile).capitalize()} is shuffled.")

    def _add(self, at: int, n: int) -> None:
        super()._add(at, n)
        counter, seat = divmod(at, self.players)
        whose = f"Seat {seat}'s" if counter < self._seat_counters else "The"
        if n:
            self.say(f"{whose} total of {self._counter_names[counter]} is now {self._totals[at]}.")

    def _go_out(self, seat: int) -> None:
        super()._go_out(seat)
        self.say(f"Seat {seat} goes out.")


def _label(holder: int) -> int | str:
    return holder if holder < STOCK else holder_in_words(holder)


def transcript(game: CardGame, key: RunKey, index: int) -> CardTranscript:
    table = _Recorder(game)
    seats = table.play_game(key, index)
    return CardTranscript(
        length=table.length,
        seats=seats,
        finishing_order=tuple(sorted(filter(table.place, range(game.players)), key=table.place)),
        dealt=table.dealt,
        final_hands=table.named_hands(),
        set_aside=table.set_aside,
        moves=table.moves,
        standings=table.standings,
        piles=table.piles,
        sentences=dict(table.sentences),
        verdict="wins" if game._traits.outcome == "win" else "loses",
    )
