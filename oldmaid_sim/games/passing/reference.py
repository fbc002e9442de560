"""The passing games' reference engine: the rules in plain Python, one game at a time.

It defines what the other engines must do, and it plays the games that `replay` shows.
"""

from bisect import insort
from collections.abc import Iterable

import numpy as np

from oldmaid_sim.core.engine import Move
from oldmaid_sim.core.stream import RunKey, Stream
from oldmaid_sim.core.tally import NO_SEAT, Halt, Outcomes, blank_outcomes
from oldmaid_sim.engines import ReferenceGame
from oldmaid_sim.games.passing.game import (
    FIRST_TARGET,
    NEW_TARGET,
    WINNER_TIE,
    MyShipSails,
    Ochse,
    PassingGame,
    PassingTranscript,
    PassLog,
    card_names,
    seat_strategies,
    seconds_on_numpy,
    setup_of,
)
from oldmaid_sim.games.passing.numpy_engine import UncompiledEngine
from oldmaid_sim.games.passing.strategies import (
    WORDS_A_TURN,
    OwnStrategy,
    Turn,
    ask,
    memory_size,
    patience_of,
)

SUITS = range(4)


class PassingReference(ReferenceGame):
    def __init__(self, game: PassingGame, stream: Stream, *, keep_moves: bool) -> None:
        super().__init__(card_names(game), stream)
        order = list(enumerate(range(len(self.names), 0, -1)))
        self.hand_size = setup_of(game).hand_size
        *self.hands, self.set_aside = self.deal([self.hand_size] * game.players, order)
        self.dealt = self.named(self.hands)
        self.keep_moves = keep_moves
        self.moves: list[Move] = []
        self.standings: list[tuple[int, ...]] = []
        self.game = game
        self.seats = range(game.players)
        self.ranks = len(setup_of(game).ranks)
        self.strategies = seat_strategies(game)
        self.target = [self._longest(seat, SUITS, FIRST_TARGET - seat) for seat in self.seats]
        self.misses = [0] * game.players
        self.received = [-1] * game.players
        self.memory = [np.zeros((1, memory_size(each)), np.int64) for each in self.strategies]
        self.choices_made = 0
        self._look_for_winner()

    def over(self) -> bool:
        return self.winner is not None or self.length == self.game.max_passes

    @property
    def chips(self) -> list[int]:
        """Each seat's net chips in Ochse."""
        if not isinstance(self.game, Ochse):
            return []
        if self.winner is None:
            return [0] * 4
        chips = [max(self._suit_lengths(seat)) - 8 for seat in self.seats]
        chips[self.winner] = -sum(chips)
        return chips

    def take_turn(self) -> None:
        givers = [(1 + self.length) % 4] if isinstance(self.game, Ochse) else self.seats
        cards = [self._give(seat) for seat in givers]
        self.length += 1
        for giver, card in zip(givers, cards, strict=True):
            taker = (giver + 1) % self.game.players
            self._receive(taker, card)
            if self.keep_moves:
                self.moves.append(Move(self.length, giver, taker, self.names[card]))
        self._look_for_winner()

    def _give(self, seat: int) -> int:
        card = self._choose(seat, len(self.names) + WORDS_A_TURN * self.choices_made)
        self.choices_made += 1
        self.hands[seat].remove(card)
        return card

    def _receive(self, seat: int, card: int) -> None:
        insort(self.hands[seat], card)
        self.received[seat] = card
        self.misses[seat] = 0 if card // self.ranks == self.target[seat] else self.misses[seat] + 1

    def _choose(self, seat: int, position: int) -> int:
        strategy, hand = self.strategies[seat], self.hands[seat]
        if isinstance(strategy, OwnStrategy):
            return self._ask(strategy, seat, position)
        if strategy == "random":
            return self.stream.choice(hand, position)
        if strategy == "greedy":
            lengths = self._suit_lengths(seat)
            shortest = min(length for length in lengths if length)
            suit = self.stream.choice([s for s in SUITS if lengths[s] == shortest], position)
            return min(card for card in hand if card // self.ranks == suit)
        # The hand has not changed since the last card came, so the target can be changed now.
        if self.misses[seat] == patience_of(strategy):
            others = [suit for suit in SUITS if suit != self.target[seat]]
            self.target[seat] = self._longest(seat, others, position + NEW_TARGET)
            self.misses[seat] = 0
        unwanted = [card for card in hand if card // self.ranks != self.target[seat]]
        return self.stream.choice(unwanted, position)

    def _ask(self, strategy: OwnStrategy, seat: int, position: int) -> int:
        hand = np.zeros((1, len(self.names)), bool)
        hand[0, self.hands[seat]] = True
        uniform = np.array([[self.stream.word(position + n) / 2**32 for n in range(WORDS_A_TURN)]])
        turn = Turn(
            hand,
            received=np.array([self.received[seat]]),
            number=np.array([self.choices_made // self.game.players]),
            memory=self.memory[seat],
            random=uniform[:, 1:],
            _pick_random=uniform[:, 0],
        )
        held = np.array([sum(1 << card for card in self.hands[seat])], np.uint64)
        return int(ask(strategy, seat, turn, held)[0])

    def _suit_lengths(self, seat: int) -> list[int]:
        suits = [card // self.ranks for card in self.hands[seat]]
        return [suits.count(suit) for suit in SUITS]

    def _longest(self, seat: int, suits: Iterable[int], position: int) -> int:
        lengths = self._suit_lengths(seat)
        longest = max(lengths[suit] for suit in suits)
        return self.stream.choice([suit for suit in suits if lengths[suit] == longest], position)

    def _look_for_winner(self) -> None:
        longest = tuple(max(self._suit_lengths(seat)) for seat in self.seats)
        if self.keep_moves:
            self.standings.append(longest)
        complete = [seat for seat in self.seats if longest[seat] == self.hand_size]
        self.tied = len(complete) > 1
        if self.tied and isinstance(self.game, MyShipSails) and self.game.tie == "highest":
            top = {seat: self.hands[seat][-1] % self.ranks for seat in complete}
            complete = [seat for seat in complete if top[seat] == max(top.values())]
        self.winner = self.stream.choice(complete, WINNER_TIE) if complete else None


def play(
    game: PassingGame, key: RunKey, numbers: range, halt: Halt, log: PassLog | None = None
) -> Outcomes:
    outcomes = blank_outcomes(game, len(numbers))
    for row, index in enumerate(numbers):
        played = PassingReference(game, Stream(key, index), keep_moves=log is not None)
        played.play(halt)
        outcomes["seat"][row] = NO_SEAT if played.winner is None else played.winner
        outcomes["length"][row], outcomes["tied"][row] = played.length, played.tied
        if "chips" in outcomes:
            outcomes["chips"][:, row] = played.chips
        if log is not None:
            for at, move in enumerate(played.moves, log.first_move[row]):
                log.card[at] = played.names.index(move.card)
    return outcomes


class Reference(UncompiledEngine):
    name = "reference"
    play_games = staticmethod(play)

    def seconds(self, game: PassingGame) -> float:
        return 500 * seconds_on_numpy(game)


def transcript(game: PassingGame, key: RunKey, index: int) -> PassingTranscript:
    played = PassingReference(game, Stream(key, index), keep_moves=True)
    played.play(Halt())
    return PassingTranscript(
        length=played.length,
        seats=None if played.winner is None else (played.winner,),
        dealt=played.dealt,
        final_hands=played.named(played.hands),
        set_aside=tuple(played.names[card] for card in played.set_aside),
        moves=played.moves,
        standings=played.standings,
        chips=tuple(played.chips),
    )
