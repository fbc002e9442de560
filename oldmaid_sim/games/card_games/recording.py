"""Records a card game for a replay, and prints it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from oldmaid_sim._util.words import counted
from oldmaid_sim.backends.scripted.recording import RecordingTable, holder_in_words
from oldmaid_sim.backends.scripted.table import STOCK
from oldmaid_sim.core.game import traits_of
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.transcript import Hands, Move, Transcript, hand_lines
from oldmaid_sim.games.card_games.game import CardGame, ready_made_base
from oldmaid_sim.games.card_games.play import DEALT, TURN_BEGINS, CardProgram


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
        after = f"after {counted(self.length, 'turn')}."
        yield (
            f"Unfinished {after}"
            if self.seat is None
            else f"Seat {self.seat} {self.verdict} {after}"
        )


class _Recorder(RecordingTable):
    def __init__(self, game: CardGame) -> None:
        super().__init__(CardProgram(game))
        self.face_down = (about := ready_made_base(game)) is not None and about.face_down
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

    def add_to(self, name: str, seat: int, n: int = 1) -> None:
        super().add_to(name, seat, n)
        if n:
            self.say(f"Seat {int(seat)}'s total of {name} is now {self.total(name, seat)}.")


def _label(holder: int) -> int | str:
    return holder if holder < STOCK else holder_in_words(holder)


def transcript(game: CardGame, key: RunKey, index: int) -> CardTranscript:
    table = _Recorder(game)
    seat = table.play_game(key, index)
    return CardTranscript(
        length=table.length,
        seat=seat,
        dealt=table.dealt,
        final_hands=table.named_hands(),
        set_aside=table.set_aside,
        moves=table.moves,
        standings=table.standings,
        piles=table.piles,
        sentences=dict(table.sentences),
        verdict="wins" if traits_of(game).outcome == "win" else "loses",
    )
