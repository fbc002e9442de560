"""The kernel that plays Old Maid from the opening discard to the end.

A batch is played in rounds. In each round every vector makes the same number of steps, which is as
many as it takes to end half of the first vector's games. The games that are left are then compacted
into fewer vectors.
"""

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
    Picks,
    Streams,
    any_lane,
    batch_vectors,
    batches,
    compact,
    count_lanes,
    each_lane,
    greater_of,
    lane_array,
    nth_row,
    vectors_for,
    where,
)
from oldmaid_sim.engines.simd.tracing import (
    BIT,
    WIDTH,
    WORD,
    Memory,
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
from oldmaid_sim.games.old_maid.game import (
    OUT_TIE,
    OldMaid,
    draws_before_discard,
    group_sizes,
    sizes_at_discard,
    skills,
)
from oldmaid_sim.games.old_maid.reference import Log
from oldmaid_sim.games.old_maid.simd_opening import opening_for, picks_odd_card
from oldmaid_sim.games.old_maid.simd_seats import Line, LogWriter, Player, line_rows

_SHORTEST_ROUND = 8  # After fewer steps, compacting would cost more than it saves.


class OldMaidSettings(NamedTuple):
    """A game's options in the form that the kernel reads."""

    # This has an item for each plane of a hand, so each number of planes gets its own kernel.
    planes: tuple[Any, ...]
    cards: Any  # the size of the deck
    early_draws: Any  # the number of draws before the opening discard
    sizes: Any  # the sizes of the hands just before that discard
    opener: Any  # the seat whose turn is first after it
    # Whether the order is reversed, and whether an empty seat's turn goes back. It is None if
    # neither is so, which gives the usual game a kernel of its own that is a sixth faster.
    turn_options: Any
    weights: Any  # as `picks_odd_card` takes them, or None without bluffing


class GameStates(NamedTuple):
    """The state that is kept between rounds, with an entry for each vector."""

    lines: Any
    draws: Any
    first_out: Any


class OldMaidOutcomes(NamedTuple):
    """The outcomes of the whole run, with a row for each vector."""

    loser: Any
    length: Any
    first_out: Any


@traced
def play_out(
    settings: OldMaidSettings,
    batch: Batch,
    hands: Memory,
    states: GameStates,
    outcomes: OldMaidOutcomes,
    halt: Memory,
    log: Log | None,
) -> None:
    players = scalar(hands.shape[1])
    games, in_order = Variable(scalar(batch.games)), Variable(scalar(True, BIT))
    for vector in loop(vectors_for(games.value)):
        _OldMaidVector(settings, batch, states, vector, players, log).start(hands[vector])
    for _ in loop_while(lambda: (games.value > 0) & may_go_on(halt)):
        playing, steps = Variable(scalar(0)), Variable(scalar(MOST_IN_A_BYTE))
        in_use = Variable(scalar(0))
        for vector in loop(vectors_for(games.value)):
            part = _OldMaidVector(settings, batch, states, vector, players, log)
            made = part.play(steps.value, until_half=vector == 0)
            steps.value = where(vector == 0, greater_of(made, _SHORTEST_ROUND), steps.value)
            playing.value += part.score(outcomes, in_order.value)
            in_use.value = greater_of(in_use.value, part.line.rows_in_use())
        compact(batch, states, games.value, playing.value, in_use.value)
        games.value, in_order.value = playing.value, False


class _OldMaidVector:
    """One vector of games. Lanes whose games are over keep computing, and are ignored."""

    def __init__(
        self,
        settings: OldMaidSettings,
        batch: Batch,
        states: GameStates,
        vector: Value,
        players: Value,
        log: Log | None,
    ) -> None:
        self.settings, self.batch, self.states, self.vector = settings, batch, states, vector
        self.players, self.streams = players, Streams(batch.streams[vector])
        self.writer = None if log is None else LogWriter(log, batch, vector)
        self.reverse, self.turn_goes_back = settings.turn_options or [scalar(False, BIT)] * 2
        self.line = Line(states.lines[vector], len(settings.planes), players, self.turn_goes_back)
        self.first_out = Variable(lanes(NO_SEAT))
        self.loser = Variable(lanes(NO_SEAT))  # the loser if the game ended now
        self.drawn = Variable(lanes(0))  # the draws made in this round

    def start(self, hands: Memory) -> None:
        self.line.form(hands, self.settings.opener)
        if self.writer:
            odd_groups = self.line.odd_groups()
            self.writer.discard(hands, odd_groups, self.settings.sizes, self.settings.early_draws)
        with when(any_lane(self.line.length.value < self.players)):
            self._put_out_empty_seats(hands)
        self.states.draws[self.vector] = self.settings.early_draws
        self._pause()

    def play(self, most: Value, until_half: Value) -> Value:
        """Make up to `most` steps, and return how many were made."""
        self.line.resume(self.batch.playing[self.vector] != 0)
        self.first_out.value = self.states.first_out[self.vector]
        self.loser.value = self.line[0].seat
        odd_groups = self.line.odd_groups()
        picks = Picks(self.streams, self._draws() + self.settings.cards)
        made = Variable(scalar(0))

        def goes_on() -> Value:
            enough = where(until_half & (made.value >= _SHORTEST_ROUND), WIDTH // 2, 0)
            return (made.value < most) & (count_lanes(self._playing()) > enough)

        for _ in loop_while(goes_on):
            self._step(picks, odd_groups)
            made.value += 1
        self.line[0] = self.line.first.value
        self.states.draws[self.vector] = self._draws()
        self._pause()
        return made.value

    def score(self, outcomes: OldMaidOutcomes, in_order: Value) -> Value:
        """Write down the games that ended in this round, and return the number still playing.

        The games are `in_order` until they are first compacted.
        """
        batch, vector = self.batch, self.vector
        found = self.loser.value, self.states.draws[vector], self.first_out.value
        with when(in_order):
            for column, values in zip(outcomes, found, strict=True):
                column[batch.first_row // WIDTH + vector] = values
        with when(~in_order):
            ended = (batch.playing[vector] != 0) & ~self._playing()
            for lane, *values in each_lane(ended, *found):
                row = batch.rows[vector, lane]
                for column, value in zip(outcomes, values, strict=True):
                    column[row // WIDTH, row % WIDTH] = value
        batch.playing[vector] = self._playing()
        return count_lanes(self._playing())

    def _playing(self) -> Value:
        return self.line.length.value > 1

    def _draws(self) -> Value:
        """The length of each game so far, during a round."""
        draws: Value = self.states.draws[self.vector] + self.drawn.value
        return draws

    def _pause(self) -> None:
        self.line.pause()
        self.states.first_out[self.vector] = self.first_out.value

    def _put_out_empty_seats(self, hands: Memory) -> None:
        """Put out the seats that the opening discard emptied, in a random order.

        Without a log only the first of them matters, and the last if every seat is out.
        """
        waiting = scratch(MAX_PLAYERS)
        for seat in loop(self.players):
            waiting[seat] = Hand.load(hands[seat], len(self.settings.planes)).is_empty()
        all_out = self.line.length.value == 0
        left = Variable(lanes(self.players) - self.line.length.value)
        places = self.players if self.writer else where(any_lane(all_out), self.players, 1)
        for place in loop(places, as_long_as=lambda: any_lane(left.value > 0)):
            going = left.value > 0
            pick = self.streams.below(left.value, OUT_TIE - place)
            chosen = nth_row(self.players, lambda seat: waiting[seat] != 0, pick)
            for seat in loop(self.players):
                waiting[seat] = where(chosen == seat, 0, waiting[seat])
            left.value -= going
            self._note_first_out(going, chosen)
            # The first in line is the loser of a game that is over.
            self.line[0] = self.line[0]._replace(seat=where(all_out, chosen, self.line[0].seat))
            if self.writer:
                self.writer.out(going, chosen, self.settings.early_draws)

    def _note_first_out(self, is_out: Value, seat: Value) -> None:
        so_far = self.first_out.value
        self.first_out.value = where(is_out & (so_far == NO_SEAT), seat, so_far)

    def _step(self, picks: Picks, odd_groups: Hand) -> None:
        playing, leader, neighbour = self._playing(), self.line.first.value, self.line[1]
        giver, taker = _swapped(self.reverse, leader, neighbour)
        waits = leader.hand.is_empty()
        offered = self._on_offer(giver, taker, odd_groups)
        # A game that waits draws from an empty hand, which changes nothing.
        offered = offered.unless(waits & lanes(self.reverse, BIT), leader.hand)
        drawing = playing & ~waits
        self.drawn.value += drawing
        card = offered.card_at(picks.below(offered.size()))
        giver, taker = (Player(each.seat, each.hand ^ card) for each in (giver, taker))
        leader, neighbour = (Player(each.seat, each.hand ^ card) for each in (leader, neighbour))

        # Without these options, seats reach the front in the order in which they went out.
        with when(self.reverse | self.turn_goes_back):
            for player in (giver, taker):
                self._note_first_out(player.hand.is_empty(), player.seat)
        self._note_first_out(leader.hand.is_empty(), leader.seat)
        if self.writer:
            self.writer.draw(drawing, self._draws(), giver, taker, card, odd_groups)
        self.line.move_on(leader, neighbour)
        last_in = self.line.first.value
        all_out = last_in.hand.is_empty() | (self.line.length.value == 0)
        loser = where(all_out, taker.seat, last_in.seat)
        self.loser.value = where(playing, loser, self.loser.value)

    def _on_offer(self, giver: Player, taker: Player, odd_groups: Hand) -> Hand:
        """The cards among which the draw is uniform.

        With bluffing, those are the odd ones or the rest.
        """
        if self.settings.weights is None:
            return giver.hand
        odd = giver.hand & odd_groups
        others = giver.hand ^ odd
        seats = giver.seat.to(WORD) * self.players + taker.seat
        takes_odd = picks_odd_card(
            self.settings.weights, seats, odd.size(), others.size(), self.streams, self._draws()
        )
        return others.unless(takes_odd, odd)


def _swapped(condition: Value, one: Player, other: Player) -> tuple[Player, Player]:
    return one.unless(condition, other), other.unless(condition, one)


_PLANES = (2, 4, 8)  # Hands are padded to these sizes, so few kernels need compiling.


def play(game: OldMaid, key: RunKey, numbers: range, halt: Halt, log: Log | None) -> Outcomes:
    settings = _settings(game)
    planes = len(settings.planes)
    open_games = opening_for(game, planes, settings.weights, halt, log)
    outcomes = blank_outcomes(game, vectors_for(len(numbers)) * WIDTH)
    by_vector = OldMaidOutcomes(*(column.reshape(-1, WIDTH) for column in outcomes.values()))
    rows = line_rows(game.players, planes)
    vectors = batch_vectors(len(numbers), game.players * planes + rows)
    hands = lane_array(vectors, game.players, planes)
    states = GameStates(
        lane_array(vectors, rows), lane_array(vectors, dtype=np.uint32), lane_array(vectors)
    )
    for batch in batches(key, numbers, vectors, halt):
        open_games(batch, hands[: len(batch.streams)])
        play_out(settings, batch, hands, states, by_vector, halt.flag, log)
    return {name: column[: len(numbers)] for name, column in outcomes.items()}


def _settings(game: OldMaid) -> OldMaidSettings:
    groups = len(group_sizes(game))
    early_draws, opener = draws_before_discard(game)
    turn_options = game.order == "reverse", game.if_out == "previous"
    return OldMaidSettings(
        planes=(0,) * next(planes for planes in _PLANES if groups <= PLANE_BITS * planes),
        cards=len(game.deck),
        early_draws=len(early_draws),
        sizes=np.array(sizes_at_discard(game)),
        opener=opener,
        turn_options=turn_options if any(turn_options) else None,
        weights=_weights(game),
    )


def _weights(game: OldMaid) -> Array | None:
    both = skills(game)
    return None if both is None else np.divide.outer(*both).ravel()
