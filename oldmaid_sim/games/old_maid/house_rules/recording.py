"""Writing a game with house rules down, for a replay."""

from collections import defaultdict

from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import NO_SEAT, Halt
from oldmaid_sim.core.transcript import Hands, Move
from oldmaid_sim.games.old_maid.house_rules import plain
from oldmaid_sim.games.old_maid.house_rules.play import DEALT, MOVED, SETTLED
from oldmaid_sim.games.old_maid.house_rules.table import NOWHERE, STOCK, Table
from oldmaid_sim.games.old_maid.rules import OldMaid, card_names, overridden
from oldmaid_sim.games.old_maid.transcript import Moment, OldMaidTranscript


class _ToldTable(Table):
    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.dealt: Hands | None = None
        self.stock_at_deal: list[int] = []
        self.after_discard: Hands = ()
        self.moves: list[Move] = []
        self.moments: list[Moment] = []
        self.notes: defaultdict[int, list[str]] = defaultdict(list)
        self.thrown: list[tuple[int, int]] = []  # (seat, card), not yet in the notes

    def hands(self) -> tuple[tuple[int, ...], ...]:
        return tuple(
            tuple(self.card(seat, place) for place in range(self.size(seat)))
            for seat in range(self.players)
        )

    def named_hands(self) -> Hands:
        return tuple(tuple(self.names[card] for card in hand) for hand in self.hands())

    def move(self, card: int, source: int, target: int) -> None:
        super().move(card, source, target)
        if self.dealt is not None:
            self.note_discards()
            origin, goal = (
                "the stock" if pile == STOCK else f"seat {pile}" for pile in (source, target)
            )
            self.notes[self.length].append(f"{self.names[card]} goes from {origin} to {goal}.")

    def note_discards(self) -> None:
        for seat in dict.fromkeys(seat for seat, _ in self.thrown):
            cards = " ".join(self.names[card] for owner, card in self.thrown if owner == seat)
            self.notes[self.length].append(f"Seat {seat} discards {cards}.")
        self.thrown.clear()

    def _throw(self, seat: int, card: int) -> None:
        super()._throw(seat, card)
        if not self.opening:
            self.thrown.append((seat, card))

    def _tell(self, event: int, giver: int, taker: int, card: int) -> None:
        if event == DEALT:
            self.dealt = self.named_hands()
            self.stock_at_deal = [self.card(STOCK, place) for place in range(self.size(STOCK))]
        elif event == MOVED:
            self.moves.append(Move(self.length, giver, taker, self.names[card]))
        elif event == SETTLED and not self.length:
            self.after_discard = self.named_hands()
        elif event == SETTLED:
            mine = [each for seat, each in self.thrown if seat == taker]
            others = [self.names[each] for each in mine if each != card]
            if card in mine and others:
                self.moves[-1] = self.moves[-1]._replace(paired_with=" ".join(others))
                self.thrown = [(seat, each) for seat, each in self.thrown if seat != taker]
        else:
            self.note_discards()
            self.moments.append(Moment(self.hands(), self.turn))


def transcript(game: OldMaid, key: RunKey, index: int) -> OldMaidTranscript:
    names = card_names(game)
    table = plain.set_table(_ToldTable(names), game, game.max_draws)
    (seat,) = plain.play_at(table, plain.bind, game, key, range(index, index + 1), Halt())["seat"]
    table.note_discards()
    out = sorted(
        filter(table._place.__getitem__, range(game.players)), key=table._place.__getitem__
    )
    still_in = [seat for seat in range(game.players) if seat not in out]
    hidden = [] if table._hidden == NOWHERE else [table._hidden]
    methods = overridden(game)
    return OldMaidTranscript(
        length=table.length,
        seat=None if seat == NO_SEAT else int(seat),
        dealt=table.dealt or (),
        final_hands=table.named_hands(),
        set_aside=tuple(names[card] for card in (*hidden, *table.stock_at_deal)),
        moves=table.moves,
        standings=[tuple(map(len, moment.hands)) for moment in table.moments],
        finishing_order=(*out, *still_in) if len(still_in) == 1 else tuple(out),
        moments=table.moments,
        odd_cards=frozenset(filter(table.is_odd, range(len(names)))),
        discarded_at=0,
        after_discard=table.after_discard,
        out_at={seat: table._out_at[seat] for seat in out},
        from_position=game.hands is not None,
        verdict="wins" if "winner" in methods else "loses" if "loser" in methods else "",
        notes=dict(table.notes),
    )
