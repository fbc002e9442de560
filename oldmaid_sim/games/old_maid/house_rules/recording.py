"""Records a game of Old Maid with house rules, for a replay."""

from collections import defaultdict

from oldmaid_sim.backends.scripted.recording import RecordingTable, holder_in_words
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.transcript import Hands, Move
from oldmaid_sim.games.old_maid.house_rules.play import DEALT, MOVED, SETTLED, HouseProgram
from oldmaid_sim.games.old_maid.rules import OldMaid, overridden
from oldmaid_sim.games.old_maid.transcript import Moment, OldMaidTranscript


class _Recorder(RecordingTable):
    def __init__(self, game: OldMaid) -> None:
        super().__init__(HouseProgram(game))
        self.dealt: Hands | None = None
        self.set_aside: tuple[str, ...] = ()
        self.after_discard: Hands = ()
        self.moves: list[Move] = []
        self.moments: list[Moment] = []
        self.notes: defaultdict[int, list[str]] = defaultdict(list)
        self.thrown: list[tuple[int, int]] = []  # the holders and cards not yet in the notes

    def note(self, sentence: str) -> None:
        if self.dealt is not None:
            self.note_discards()
            self.notes[self.length].append(sentence)

    def note_discards(self) -> None:
        for holder in dict.fromkeys(holder for holder, _ in self.thrown):
            cards = " ".join(self.names[card] for owner, card in self.thrown if owner == holder)
            owner = holder_in_words(holder).capitalize()
            self.notes[self.length].append(f"{owner} discards {cards}.")
        self.thrown.clear()

    def on_move(self, card: int, source: int, target: int, words: str) -> None:
        self.note(f"{self.names[card]} goes {words}.")

    def on_shuffle(self, pile: int) -> None:
        self.note(f"{holder_in_words(pile).capitalize()} is shuffled.")

    def on_discard(self, holder: int, card: int) -> None:
        if not self.opening:
            self.thrown.append((holder, card))

    def on_event(self, event: int, giver: int, taker: int, card: int) -> None:
        if event == DEALT:
            self.dealt, self.set_aside = self.named_hands(), self.undealt()
            for pile, cards in self.named_piles().items():
                self.note(f"{pile.capitalize()} was dealt {' '.join(cards)}, from the top.")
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
    table = _Recorder(game)
    seat = table.play_game(key, index)
    table.note_discards()
    out = sorted(filter(table.place, range(game.players)), key=table.place)
    still_in = [each for each in range(game.players) if each not in out]
    methods = overridden(game)
    return OldMaidTranscript(
        length=table.length,
        seat=seat,
        dealt=table.dealt or (),
        final_hands=table.named_hands(),
        set_aside=table.set_aside,
        moves=table.moves,
        standings=[tuple(map(len, moment.hands)) for moment in table.moments],
        finishing_order=(*out, *still_in) if len(still_in) == 1 else tuple(out),
        moments=table.moments,
        odd_cards=frozenset(filter(table.is_odd, range(len(table.names)))),
        discarded_at=0,
        after_discard=table.after_discard,
        out_at={each: table.length_when_out(each) for each in out},
        from_position=game.hands is not None,
        verdict="wins" if "winner" in methods else "loses" if "loser" in methods else "",
        notes=dict(table.notes),
    )
