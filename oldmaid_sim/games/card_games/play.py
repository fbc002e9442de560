"""A card game's order of play, and the two engines that run it."""

import warnings
from typing import Any

from oldmaid_sim._util import checks
from oldmaid_sim._util.arrays import Array
from oldmaid_sim.backends.scripted.engines import CompiledEngine, PlainEngine
from oldmaid_sim.backends.scripted.fingerprint import attributes_read
from oldmaid_sim.backends.scripted.primitives import is_halted
from oldmaid_sim.backends.scripted.program import Bind, Program
from oldmaid_sim.backends.scripted.script import declaration_of
from oldmaid_sim.backends.scripted.table import (
    Function,
    Table,
    begin_game,
    checked_seat,
    end_opening,
    end_turn,
    is_at_cap,
    make_stock,
    notify,
    total_at,
    usual_deal,
)
from oldmaid_sim.core.deck import Deck
from oldmaid_sim.core.tally import NO_SEAT
from oldmaid_sim.games.card_games.game import CardGame

COMPILES_UNCHECKED = True
DEALT, TURN_BEGINS, TURN_ENDS = range(3)  # the events that a recording table hears of


class CardProgram(Program):
    game: CardGame
    steps_a_turn = 5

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
        methods = declaration_of(self.game).methods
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
            seats: Array,
            lengths: Array,
            totals: Array,
        ) -> None:
            for row in range(first_row, end_row):
                begin_game(table, row, start[row], step[row])
                deal(game, table)
                end_opening(table)
                notify(table, DEALT)
                finished = True
                while not is_over(game, table):
                    if is_at_cap(table) or is_halted(halt):
                        finished = False
                        break
                    seat = table.turn
                    notify(table, TURN_BEGINS)
                    take_turn(game, table)
                    end_turn(table, seat)
                    notify(table, TURN_ENDS)
                if is_halted(halt):
                    return
                seats[row] = checked_seat(table, single_out(game, table)) if finished else NO_SEAT
                lengths[row] = table.length
                for at in range(len(totals)):
                    totals[at, row] = total_at(table, at)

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
