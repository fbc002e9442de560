"""The passing games' numpy engine.

The overhead of one numpy call equals its work on thousands of games, so neighbouring seats that
choose their cards in the same way share each call.
"""

from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.backends.numpy import GameArrays, choose_row, moved, play_in_pool, small_below
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import NO_SEAT, Halt, Outcomes, blank_outcomes
from oldmaid_sim.games.passing.log import PassLog
from oldmaid_sim.games.passing.packed_hands import LazyTurn, Packing, TurnSource
from oldmaid_sim.games.passing.rules import (
    FIRST_TARGET,
    NEW_TARGET,
    WINNER_TIE,
    MyShipSails,
    Ochse,
    PassingGame,
    seat_strategies,
    setup_of,
)
from oldmaid_sim.games.passing.strategies import (
    WORDS_A_TURN,
    OwnStrategy,
    ask,
    memory_size,
    patience_of,
)


@dataclass
class GameStates(GameArrays):
    hands: Array  # (seats, games), in the form of `packed_hands`
    suit_lengths: Array  # (suits, seats, games): keeping count is quicker than counting bits
    target: Array  # (seats, games)
    misses: Array  # (seats, games): cards in a row that were not of the target suit
    received: Array  # (seats, games): kept for users' strategies only
    memory: Array  # (seats with a user's strategy, slots, games)
    start: Array  # the stream at position 0
    counter: Array  # (givers in a pass, games): the stream at their next choices
    step: Array
    length: Array
    playing: Array


class PassPlan(NamedTuple):
    """Who takes part in one pass. A row is a giver's index among that pass's givers."""

    givers: slice
    runs: list[tuple[slice, slice]]  # the rows and seats of neighbours that choose alike
    routes: list[tuple[slice, slice]]  # rows, and the seats that take their cards


def play(
    game: PassingGame, key: RunKey, numbers: range, halt: Halt, log: PassLog | None = None
) -> Outcomes:
    outcomes = blank_outcomes(game, len(numbers))
    play_in_pool(PassingPoolEngine(game, outcomes, log), key, numbers, halt)
    return outcomes


class PassingPoolEngine:
    def __init__(self, game: PassingGame, outcomes: Outcomes, log: PassLog | None) -> None:
        self.game = game
        self.outcomes = outcomes
        self.log = log
        self.setup = setup_of(game)
        self.pool_size = 2**16 if self.setup.givers == 1 else 2**15  # to fit the processor's cache
        self.packing = Packing(len(self.setup.ranks))
        self.suits = self.packing.suits[:, None]
        self.strategies = seat_strategies(game)
        patience = [patience_of(each) or 0 for each in self.strategies]
        self.patience = np.array(patience, np.min_scalar_type(max(patience)))[:, None]
        self.has_targets = any(patience)
        self.own_seats = [
            seat for seat, each in enumerate(self.strategies) if isinstance(each, OwnStrategy)
        ]
        if isinstance(game, Ochse):
            self.passes = [self._plan(range(seat, seat + 1)) for seat in (1, 2, 3, 0)]
        else:
            self.passes = [self._plan(range(game.players))]

    def _plan(self, givers: range) -> PassPlan:
        def method(seat: int) -> object:
            if seat in self.own_seats:
                return seat
            return "by target" if self.patience[seat] else self.strategies[seat]

        first, past, runs = givers.start, givers.stop, []
        for _, neighbours in groupby(givers, method):
            run = list(neighbours)
            low, high = run[0], run[-1] + 1
            runs.append((slice(low - first, high - first), slice(low, high)))
        onward = min(past, self.game.players - 1) - first  # the last seat's card goes round to 0
        routes = [(slice(onward), slice(first + 1, first + 1 + onward))] if onward else []
        if onward < len(givers):
            routes.append((slice(onward, None), slice(1)))
        return PassPlan(slice(first, past), runs, routes)

    def deal(self, row: Array, start: Array, step: Array) -> GameStates:
        players = self.game.players
        seats = np.arange(players)[:, None]
        hands = self.packing.deal([self.setup.hand_size] * players, start, step)
        lengths = self.packing.suit_lengths(hands)
        target = np.zeros(hands.shape, np.uint8)
        if self.has_targets:
            target = self._longest(lengths, moved(start, step, FIRST_TARGET - seats))
        slots = max(map(memory_size, self.strategies))
        return GameStates(
            row,
            hands,
            lengths,
            target,
            np.zeros(hands.shape, self.patience.dtype),
            np.full((players if self.own_seats else 0, len(row)), -1, np.int8),
            np.zeros((len(self.own_seats), slots, len(row)), np.int64),
            start,
            moved(start, step, self.packing.cards + WORDS_A_TURN * seats[: self.setup.givers]),
            step,
            np.zeros(len(row), np.uint32),
            lengths.max(axis=(0, 1)) < self.setup.hand_size,
        )

    def play_round(self, games: GameStates) -> Array:
        pass_step = games.step * (WORDS_A_TURN * self.setup.givers)
        for plan in self.passes:
            chosen = [self._choose(games, seats, games.counter[rows]) for rows, seats in plan.runs]
            cards = np.concatenate(chosen) if len(chosen) > 1 else chosen[0]
            cards |= games.playing.view(np.uint8) - 1  # 255, which is no card, if a game is over
            if self.log is not None:
                self._note(self.log, games, cards)
            games.counter += pass_step
            games.length += games.playing
            self._hand_on(games, cards, plan)
            games.playing &= games.length < self.game.max_passes
        return ~games.playing

    def _note(self, log: PassLog, games: GameStates, cards: Array) -> None:
        lanes = np.flatnonzero(games.playing)
        first = log.first_move[games.row[lanes]] + games.length[lanes] * len(cards)
        log.card[first + np.arange(len(cards))[:, None]] = cards[:, lanes]

    def _hand_on(self, games: GameStates, cards: Array, plan: PassPlan) -> None:
        masks, suit = self.packing.mask(cards), self.packing.suit_of(cards)
        in_suit = (suit == self.suits).view(np.uint8)
        games.hands[plan.givers] ^= masks
        games.suit_lengths[:, plan.givers] -= in_suit
        for rows, takers in plan.routes:
            games.hands[takers] |= masks[rows]
            lengths = games.suit_lengths[:, takers]
            lengths += in_suit[:, rows]
            games.playing &= np.maximum.reduce(lengths, (0, 1)) < self.setup.hand_size
            if self.own_seats:
                games.received[takers] = cards[rows]
            if self.has_targets:
                misses = games.misses[takers]
                misses += 1
                misses *= (suit[rows] != games.target[takers]).view(np.uint8)

    def _choose(self, games: GameStates, seats: slice, counter: Array) -> Array:
        """The cards that neighbours with one way of choosing pass, of shape (seats, games)."""
        strategy, hands, packing = self.strategies[seats.start], games.hands[seats], self.packing
        if isinstance(strategy, OwnStrategy):
            return self._ask(games, seats.start, strategy, counter[0])[None]
        if strategy == "greedy":
            lengths = games.suit_lengths[:, seats] - 1  # an empty suit wraps round to the longest
            suit = choose_row(lengths == lengths.min(axis=0), counter) * packing.ranks
            return packing.lowest(hands, suit)
        if strategy == "random":
            # In Ochse, all but the first to pass have just been handed a card.
            size = self.setup.hand_size + (isinstance(self.game, Ochse) and seats.start != 1)
            return packing.pick(hands, lambda _: small_below(size, counter))
        self._change_targets(games, seats, counter)
        unwanted = ~packing.suit_mask(games.target[seats])
        unwanted &= hands
        return packing.pick(unwanted, lambda sizes: small_below(sizes.astype(np.uint32), counter))

    def _change_targets(self, games: GameStates, seats: slice, counter: Array) -> None:
        due = np.flatnonzero(games.misses[seats] == self.patience[seats])
        if len(due):
            counter = moved(counter.take(due), games.step.take(due, mode="wrap"), NEW_TARGET)
            due += seats.start * len(games)
            others = games.suit_lengths.reshape(4, -1).take(due, axis=1) + 1
            others *= (games.target.take(due) != self.packing.suits).view(np.uint8)
            games.target.put(due, self._longest(others, counter))
            games.misses.put(due, 0)

    def _longest(self, lengths: Array, counter: Array) -> Array:
        return choose_row(lengths == lengths.max(axis=0), counter) * self.packing.ranks

    def _ask(self, games: GameStates, seat: int, strategy: OwnStrategy, counter: Array) -> Array:
        """The card that a user's strategy passes in each game."""
        card = np.zeros(len(games), np.uint8)
        lanes = np.flatnonzero(games.playing)  # a strategy never sees a game that is over
        if not len(lanes):
            return card
        own = self.own_seats.index(seat)
        kept = games.memory[own, : memory_size(strategy)]
        hand, counter, step, received, length, memory = (
            array.take(lanes, axis=-1)
            for array in (
                games.hands[seat],
                counter,
                games.step,
                games.received[seat],
                games.length,
                kept,
            )
        )
        passes_a_turn = self.game.players // self.setup.givers
        turn = LazyTurn.of(
            TurnSource(self.packing, hand, counter, step),
            received=received.astype(np.int64),
            number=(length // passes_a_turn).astype(np.int64),
            memory=memory.T,
        )
        card[lanes] = ask(strategy, seat, turn, hand)
        for slot, values in zip(kept, memory, strict=True):
            slot[lanes] = values
        return card

    def record(self, games: GameStates, lanes: Array) -> None:
        rows = games.row[lanes].astype(np.intp)
        longest = games.suit_lengths.max(axis=0).take(lanes, axis=1)
        complete = longest == self.setup.hand_size
        completed = complete.sum(axis=0, dtype=np.uint8)
        if isinstance(self.game, MyShipSails) and self.game.tie == "highest":
            tied = np.flatnonzero(completed > 1)
            _, past_top_card = np.frexp(games.hands[:, lanes[tied]])
            top_rank = (past_top_card - 1) % self.packing.ranks * complete[:, tied]
            complete[:, tied] &= top_rank == top_rank.max(axis=0)
        winner = choose_row(complete, moved(games.start[lanes], games.step[lanes], WINNER_TIE))
        self.outcomes["seat"][rows] = np.where(completed, winner, NO_SEAT)
        self.outcomes["length"][rows] = games.length[lanes]
        self.outcomes["tied"][rows] = completed > 1
        if isinstance(self.game, Ochse):
            paid = (8 - longest.astype(np.int8)) * (completed > 0)
            is_winner = winner == np.arange(4, dtype=np.uint8)[:, None]
            self.outcomes["chips"][:, rows] = is_winner * paid.sum(axis=0, dtype=np.int8) - paid
