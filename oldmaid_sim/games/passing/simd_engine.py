"""The passing games' numba engine.

All games of a batch make their passes in step. Their lengths differ widely, so whenever half of
them have ended, those are scored and the others are compacted into fewer vectors.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from oldmaid_sim.core.checks import MAX_PLAYERS, Array
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import NO_SEAT, Halt, Outcomes, blank_outcomes
from oldmaid_sim.engines.simd.lanes import (
    MOST_IN_A_BYTE,
    PLANE_BITS,
    Batch,
    Hand,
    Streams,
    any_lane,
    batch_vectors,
    batches,
    compact,
    count_lanes,
    count_rows,
    deal_hands,
    each_lane,
    first_lanes,
    greater_of,
    lane_array,
    lesser_of,
    locate,
    nth_row,
    plan_deal,
    select,
    total,
    vectors_for,
    where,
)
from oldmaid_sim.engines.simd.tracing import (
    BYTE,
    WIDTH,
    Memory,
    Number,
    Value,
    Variable,
    lanes,
    loop,
    loop_while,
    may_go_on,
    scalar,
    scratch,
    traced,
    when,
)
from oldmaid_sim.games.passing.game import (
    FIRST_TARGET,
    NEW_TARGET,
    WINNER_TIE,
    MyShipSails,
    PassingGame,
    PassLog,
    seat_strategies,
    setup_of,
)
from oldmaid_sim.games.passing.strategies import WORDS_A_TURN, patience_of

SUITS = range(4)
NO_SUIT = 4
SUIT_PLANES = 2  # the planes of a hand that hold one suit's ranks


class GameStates(NamedTuple):
    """The games' state, with an entry for each vector.

    No built-in strategy's choice of suit depends on ranks. So `hands` is kept only for a log, or
    when the highest card breaks ties, and otherwise the suits' lengths are enough.
    """

    lengths: Any  # by seat and suit
    target: Any  # by seat: the suit that it collects
    misses: Any  # by seat: the cards in a row that were of another suit
    hands: Any  # None, or by seat and plane
    passes: Any  # the passes made since the games were last compacted


def blank_states(vectors: int, players: int, misses: Any, hands: Any) -> GameStates:
    return GameStates(
        lengths=lane_array(vectors, players, len(SUITS)),
        target=lane_array(vectors, players),
        misses=lane_array(vectors, players, dtype=misses),
        hands=hands,
        passes=lane_array(vectors),
    )


# The kernel knows a strategy by a number. A positive one is its `patience_of`.
STRATEGY_CODES = {"greedy": -1, "random": -2}
_LONGER_THAN_ANY = 127


def suit_lengths(states: GameStates, vector: Value, seat: Value) -> list[Value]:
    return [states.lengths[vector, seat, suit] for suit in SUITS]


def longest_length(lengths: Sequence[Value]) -> Value:
    return reduce(greater_of, lengths)


def longest_suit(lengths: Sequence[Value], streams: Streams, position: Number) -> Value:
    return _suit_of_length(longest_length(lengths), lengths, streams, position)


def _suit_of_length(
    wanted: Value, lengths: Sequence[Value], streams: Streams, position: Number
) -> Value:
    tied = [(length == wanted).to(BYTE) for length in lengths]
    return locate(tied, streams.below(total(tied), position))[0]


class Chooser(NamedTuple):
    """One seat of a vector of games."""

    states: GameStates
    vector: Value
    seat: Value
    playing: Value


def choose_card(
    code: Value, chooser: Chooser, streams: Streams, position: Value
) -> tuple[Value, Value]:
    """Choose the card to pass.

    Return its suit, and its index among the seat's cards of that suit.
    """
    states, vector, seat, _ = chooser
    lengths = suit_lengths(states, vector, seat)
    suit, place = Variable(lanes(0)), Variable(lanes(0))
    with when(code == STRATEGY_CODES["greedy"]):
        held = [where(length == 0, _LONGER_THAN_ANY, length) for length in lengths]
        suit.value = _suit_of_length(reduce(lesser_of, held), lengths, streams, position)
    with when(code != STRATEGY_CODES["greedy"]):
        with when(code > 0):
            _change_target(code, chooser, streams, position + NEW_TARGET)
        kept = where(code == STRATEGY_CODES["random"], NO_SUIT, states.target[vector, seat])
        offered = [where(kept == each, 0, lengths[each]) for each in SUITS]
        suit.value, place.value = locate(offered, streams.below(total(offered), position))
    return suit.value, place.value


def _change_target(patience: Value, chooser: Chooser, streams: Streams, position: Value) -> None:
    states, vector, seat, playing = chooser
    target, misses = states.target[vector, seat], states.misses[vector, seat]
    changing = (misses == patience) & playing
    with when(any_lane(changing)):
        lengths = suit_lengths(states, vector, seat)
        others = [where(target == suit, -1, lengths[suit]) for suit in SUITS]
        new_target = longest_suit(others, streams, position)
        states.target[vector, seat] = where(changing, new_target, target)
        states.misses[vector, seat] = where(changing, 0, misses)


class PassingSettings(NamedTuple):
    """A game's options in the form that the kernel reads."""

    codes: Any  # each seat's strategy, as in STRATEGY_CODES
    ranks: Any
    hand_size: Any
    first_giver: Any
    givers: Any  # the number of seats that give a card in one pass
    highest_wins: Any
    max_passes: Any


class PassingOutcomes(NamedTuple):
    """The outcomes of the whole run, with an entry for each game."""

    winner: Any
    length: Any
    tied: Any
    longest: Any  # the length of each seat's longest suit; empty in a game without chips


@traced
def play_out(
    settings: PassingSettings,
    batch: Batch,
    dealt: Memory,
    states: GameStates,
    results: PassingOutcomes,
    halt: Memory,
    log: PassLog | None,
) -> None:
    games, playing, length = Variable(scalar(batch.games)), Variable(scalar(0)), Variable(scalar(0))
    for vector in loop(vectors_for(games.value)):
        playing.value += _PassingVector(settings, batch, states, vector).start(dealt[vector])
    for _ in loop_while(lambda: (games.value > 0) & may_go_on(halt)):
        earlier = length.value
        for _ in loop(
            lesser_of(settings.max_passes - earlier, MOST_IN_A_BYTE),
            as_long_as=lambda: (2 * playing.value > games.value) & may_go_on(halt),
        ):
            playing.value = 0
            for vector in loop(vectors_for(games.value)):
                playing.value += _PassingVector(settings, batch, states, vector).make_pass(
                    length.value, log
                )
            length.value += 1
        capped = length.value == settings.max_passes
        for vector in loop(vectors_for(games.value)):
            ended = first_lanes(games.value - WIDTH * vector) & (
                (batch.playing[vector] == 0) | capped
            )
            _PassingVector(settings, batch, states, vector).score(ended, earlier, results)
            states.passes[vector] = 0
        with when(~capped):
            state = filter(None, [states.lengths, states.target, states.misses, states.hands])
            compact(batch, list(state), games.value, playing.value)
        games.value = where(capped, 0, playing.value)


class _PassingVector:
    """One vector of games."""

    def __init__(
        self, settings: PassingSettings, batch: Batch, states: GameStates, vector: Value
    ) -> None:
        self.settings, self.batch, self.states, self.vector = settings, batch, states, vector
        self.streams = Streams(batch.streams[vector])
        self.players = settings.codes.shape[0]

    def start(self, dealt: Memory) -> Value:
        """Set up the games, and return how many of them the deal has not already decided."""
        states, vector = self.states, self.vector
        playing = Variable(self.batch.playing[vector] != 0)
        for seat in loop(self.players):
            lengths = [suit.size() for suit in _suits(dealt[seat])]
            for suit in SUITS:
                states.lengths[vector, seat, suit] = lengths[suit]
            states.target[vector, seat] = longest_suit(lengths, self.streams, FIRST_TARGET - seat)
            states.misses[vector, seat] = 0
            playing.value &= longest_length(lengths) < self.settings.hand_size
        states.passes[vector], self.batch.playing[vector] = 0, playing.value
        return count_lanes(playing.value)

    def make_pass(self, length: Value, log: PassLog | None) -> Value:
        """Let each giver choose a card and hand it on. Return the number of games still playing."""
        settings, states, vector = self.settings, self.states, self.vector
        playing = Variable(self.batch.playing[vector] != 0)
        states.passes[vector] += playing.value
        passed = scratch(MAX_PLAYERS, 1 + SUIT_PLANES)  # a card's suit, and its rank if kept
        earlier = length * settings.givers
        first = (settings.first_giver + earlier) % self.players
        for seat in loop(first, first + settings.givers):
            choice = earlier + seat - first
            position = len(SUITS) * settings.ranks + WORDS_A_TURN * choice
            chooser = Chooser(states, vector, seat, playing.value)
            suit, place = choose_card(settings.codes[seat], chooser, self.streams, position)
            passed[seat, 0] = where(playing.value, suit, NO_SUIT)
            if states.hands is not None:
                rank = _of_suit(states.hands[vector, seat], suit).card_at(place)
                rank.store(passed[seat], first=1)
                if log is not None:
                    self._note(log, playing.value, choice, suit * settings.ranks + rank.number())
            self._change_hand(seat, passed[seat], -1)
        for seat in loop(first, first + settings.givers):
            taker = where(seat + 1 < self.players, seat + 1, 0)
            self._change_hand(taker, passed[seat], +1)
            hit = passed[seat, 0] == states.target[vector, taker]
            states.misses[vector, taker] = where(hit, 0, states.misses[vector, taker] + 1)
            playing.value &= self._longest(taker) < settings.hand_size
        self.batch.playing[vector] = playing.value
        return count_lanes(playing.value)

    def _change_hand(self, seat: Value, card: Memory, change: int) -> None:
        suit, lengths = card[0], suit_lengths(self.states, self.vector, seat)
        for each in SUITS:
            changed = lengths[each] + where(suit == each, change, 0)
            self.states.lengths[self.vector, seat, each] = changed
        if self.states.hands is not None:
            hand, rank = self.states.hands[self.vector, seat], Hand.load(card, SUIT_PLANES, 1)
            for each, cards in enumerate(_suits(hand)):
                cards.unless(suit == each, cards ^ rank).store(hand, SUIT_PLANES * each)

    def _note(self, log: Any, playing: Value, choice: Value, cards: Value) -> None:
        for lane, card in each_lane(playing, cards):
            row = self.batch.rows[self.vector, lane]
            log.card[log.first_move[row] + choice] = card

    def _longest(self, seat: Value) -> Value:
        return longest_length(suit_lengths(self.states, self.vector, seat))

    def score(self, ended: Value, earlier_passes: Value, results: PassingOutcomes) -> None:
        """Write down the outcomes of the games that have `ended`."""
        longest, claims = scratch(MAX_PLAYERS), scratch(MAX_PLAYERS)
        best, complete = Variable(lanes(1)), Variable(lanes(0))
        for seat in loop(self.players):
            longest[seat] = self._longest(seat)
            is_complete = longest[seat] == self.settings.hand_size
            complete.value += is_complete
            claims[seat] = where(is_complete, self._claim(seat), 0)
            best.value = greater_of(best.value, claims[seat])

        def contends(seat: Value) -> Any:
            return claims[seat] == best.value

        pick = self.streams.below(count_rows(self.players, contends), WINNER_TIE)
        winners = where(complete.value == 0, NO_SEAT, nth_row(self.players, contends, pick))
        for lane, winner, tied in each_lane(ended, winners, complete.value > 1):
            row = self.batch.rows[self.vector, lane]
            results.winner[row], results.tied[row] = winner, tied
            results.length[row] = earlier_passes + self.states.passes[self.vector, lane]
            for seat in loop(results.longest.shape[0]):
                results.longest[seat, row] = longest[seat, lane]

    def _claim(self, seat: Value) -> Value:
        """The strength of a complete hand for breaking ties, which is at least 1."""
        if self.states.hands is None:
            return lanes(1)
        ranks = reduce(Hand.__xor__, _suits(self.states.hands[self.vector, seat]))
        top_rank = ranks.card_at(lanes(self.settings.hand_size - 1)).number()
        return where(self.settings.highest_wins, top_rank, 1)


def _suits(hand: Memory) -> list[Hand]:
    return [Hand.load(hand, SUIT_PLANES, SUIT_PLANES * suit) for suit in SUITS]


def _of_suit(hand: Memory, suit: Value) -> Hand:
    return Hand(
        select(suit, [cards.planes[plane] for cards in _suits(hand)])
        for plane in range(SUIT_PLANES)
    )


_PLANES = SUIT_PLANES * len(SUITS)
_BYTES_A_SEAT = 8


def play(
    game: PassingGame, key: RunKey, numbers: range, halt: Halt, log: PassLog | None
) -> Outcomes:
    settings, players = _settings(game), game.players
    bits = [
        PLANE_BITS * SUIT_PLANES * suit + rank for suit in SUITS for rank in range(settings.ranks)
    ]
    deal = plan_deal(bits, range(len(bits), 0, -1), [settings.hand_size] * players, _PLANES)
    vectors = batch_vectors(len(numbers), _BYTES_A_SEAT * players)
    hands = lane_array(vectors, players, _PLANES)
    states = blank_states(
        vectors,
        players,
        misses=np.uint8 if settings.codes.max() <= MOST_IN_A_BYTE else np.uint32,
        hands=hands if settings.highest_wins or log is not None else None,
    )
    outcomes = blank_outcomes(game, len(numbers))
    chips = outcomes.get("chips", np.zeros((0, 0), np.int8))
    results = PassingOutcomes(outcomes["seat"], outcomes["length"], outcomes["tied"], longest=chips)
    for batch in batches(key, numbers, vectors, halt):
        deal_hands(deal, batch.streams, hands[: len(batch.streams)])
        play_out(settings, batch, hands, states, results, halt.flag, log)
    if "chips" in outcomes:
        _pay_out(chips, outcomes["seat"], settings.hand_size)
    return outcomes


def _settings(game: PassingGame) -> PassingSettings:
    setup = setup_of(game)
    return PassingSettings(
        codes=np.array(
            [patience_of(each) or STRATEGY_CODES[str(each)] for each in seat_strategies(game)]
        ),
        ranks=len(setup.ranks),
        hand_size=setup.hand_size,
        first_giver=setup.first_giver,
        givers=setup.givers,
        highest_wins=isinstance(game, MyShipSails) and game.tie == "highest",
        max_passes=game.max_passes,
    )


def _pay_out(chips: Array, winner: Array, hand_size: int) -> None:
    """Turn the length of each seat's longest suit into its net chips, in place.

    Each seat pays the winner a chip for every card that its longest suit lacks.
    """
    chips -= hand_size
    chips *= winner != NO_SEAT
    pot = -chips.sum(axis=0, dtype=chips.dtype)
    for seat, net in enumerate(chips):
        net += pot * (winner == seat)  # np.where is many times slower
