"""Builds a game's chain from its starting states, and solves it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.tally import Probabilities
from oldmaid_sim.games.old_maid.exact import TooManyStates
from oldmaid_sim.games.old_maid.exact.states import (
    arrangements,
    canonical,
    cards_left,
    deals_of,
    entry,
    exact_probabilities,
    group_counts,
    holders_of,
    possible_rows,
    probabilities,
    seats_in,
    still_in,
)
from oldmaid_sim.games.old_maid.game import OldMaid, draws_before_discard, skills

# Many arrangements may give one state, so this many are tried however low `max_states` is.
_ARRANGEMENTS = 500_000


class Start(NamedTuple):
    """Some starting states, which need not be distinct, and the probability of each."""

    rows: Array
    turn: Array
    chances: Array


def starts_of(
    game: OldMaid, max_states: int, advance: Callable[[int], object], *, fractions: bool
) -> list[Start]:
    if game.hands is not None:
        most = max(max_states, _ARRANGEMENTS)
        return [_with_turns(game, *arrangements(game, most, fractions=fractions))]
    starts = []
    deals = deals_of(game)
    for deal in deals:
        parts = possible_rows(deal)
        share = Fraction(deal.ways, sum(each.ways for each in deals))
        if fractions:
            chances = exact_probabilities(deal, parts) * share
        else:
            chances = probabilities(deal, parts, advance) * float(share)
        starts.append(_with_turns(game, np.hstack([entries for _, entries in parts]), chances))
    return starts


def _with_turns(game: OldMaid, rows: Array, chances: Array) -> Start:
    """Add whose turn it is. If no cards are left at all, each seat is equally likely to lose."""
    copies = np.where(still_in(rows) == 0, game.players, 1)
    rows, chances = np.repeat(rows, copies, axis=0), np.repeat(chances, copies)
    no_cards = np.flatnonzero(still_in(rows) == 0)
    turn = np.full(len(rows), draws_before_discard(game)[1])
    turn[no_cards] = np.arange(len(no_cards)) % game.players
    chances[no_cards] /= game.players
    return Start(rows, turn, chances)


_BLOCK = 2**14  # states expanded at a time


@dataclass(frozen=True)
class Chain:
    """A chain's states and transitions. Probabilities are floats or Fractions.

    A state's *stage* ranks it by the seats still in, and then by the cards left. No draw raises it,
    and final states have stage 0. The states are ordered by stage, highest first.
    """

    players: int
    rows: Array
    turn: Array  # in a final state, the loser
    stage: Array
    start: Array  # the probability of starting in each state
    origins: Array  # the state of each row that the chain was built from
    draws_before_start: int
    # These have an entry for each transition:
    source: Array
    target: Array
    probability: Array
    first_out: Array  # the seat that this draw makes the first out, or -1

    def matrix(self) -> sparse.csr_array:
        """Transition probabilities, from row to column. A final state's row is empty."""
        shape = len(self.turn), len(self.turn)
        probability = self.probability.astype(float, copy=False)
        return sparse.csr_array((probability, (self.source, self.target)), shape)

    def seats_out(self, states: Array) -> Array:
        """For each of some states, a 1 for each seat with no cards."""
        out: Array = 1 - seats_in(still_in(self.rows[states]), self.players)
        return out


def build_chain(
    game: OldMaid, starts: list[Start], max_states: int, advance: Callable[[int], object]
) -> Chain:
    chances = np.concatenate([start.chances for start in starts])
    states, origins, draws = _explore(game, starts, max_states, advance)
    cards = cards_left(states[:, :-1])
    seats = np.bitwise_count(still_in(states[:, :-1])).astype(np.int64)
    stage = np.where(seats > 1, (seats - 1) * cards.max() + cards - 1, 0)
    order = np.argsort(-stage, kind="stable")
    place = np.empty(len(order), np.int32)
    place[order] = np.arange(len(order))
    start = np.zeros(len(states), chances.dtype)
    np.add.at(start, place[origins], chances)
    source, target, probability, first_out = draws
    return Chain(
        game.players,
        states[order, :-1],
        states[order, -1].astype(np.int64),
        stage[order],
        start,
        place[origins],
        len(draws_before_discard(game)[0]),
        place[source],
        place[target],
        probability,
        first_out,
    )


def _explore(
    game: OldMaid, starts: list[Start], max_states: int, advance: Callable[[int], object]
) -> tuple[Array, Array, list[Array]]:
    """Search from the starts. Return the states found, the starts' numbers and the transitions."""
    fractions = starts[0].chances.dtype == object
    numbers = _StateNumbers(game, _width(starts))
    origins = np.concatenate([numbers.of(start.rows, start.turn) for start in starts])
    expanded, draws = {}, []
    while numbers.unexpanded:
        if len(numbers.known) > max_states:
            raise TooManyStates
        first, states = numbers.unexpanded.pop()
        source, rows, turn, *details = _draws_from(game, states[:, :-1], states[:, -1], fractions)
        draws.append(((first + source).astype(np.int32), numbers.of(rows, turn), *details))
        expanded[first] = states
        advance(len(states))
    numbers.known.clear()  # This frees most of the memory.
    states = np.concatenate([expanded[first] for first in sorted(expanded)])
    return states, origins, [np.concatenate(column) for column in zip(*draws, strict=True)]


def _width(starts: list[Start]) -> int:
    """The most entries that a state can need: one for each group, or for each set of seats."""
    widths = [1]
    for rows, _, _ in starts:
        groups = np.where(holders_of(rows), group_counts(rows), 0).sum(axis=1)
        seats = int(np.bitwise_count(still_in(rows)).max())
        even_sets, odd_groups = 2**seats // 2 - 1, 2
        widths.append(min(int(groups.max()), even_sets + odd_groups))
    return max(widths)


class _StateNumbers:
    """Numbers states as they are first met, and queues the new ones."""

    def __init__(self, game: OldMaid, width: int) -> None:
        self.if_out = _left_of if game.if_out == "next" else _right_of
        self.width = width
        self.known: dict[bytes, int] = {}
        self.unexpanded: list[tuple[int, Array]] = []

    def of(self, rows: Array, turn: Array) -> Array:
        rows = canonical(rows, self.width)
        seats = still_in(rows)
        turn = np.where(seats >> turn & 1, turn, self.if_out(turn, seats))
        states = np.ascontiguousarray(np.column_stack([rows, turn.astype(rows.dtype)]))
        known, before = self.known, len(self.known)
        keys = states.view(f"V{states.itemsize * states.shape[1]}").ravel().tolist()
        numbers = np.array([known.setdefault(key, len(known)) for key in keys], np.int32)
        new = np.empty((len(known) - before, states.shape[1]), states.dtype)
        new[numbers[numbers >= before] - before] = states[numbers >= before]
        for top in range(0, len(new), _BLOCK):
            self.unexpanded.append((before + top, new[top : top + _BLOCK]))
        return numbers


def _draws_from(
    game: OldMaid, rows: Array, turn: Array, fractions: bool
) -> tuple[Array, Array, Array, Array, Array]:
    """List each distinct draw from some states.

    The arrays hold the state that it leaves, the next row and turn, its probability, and the seat
    that it makes the first out.
    """
    turn = turn.astype(np.int64)
    seats = still_in(rows)
    neighbour = _left_of(turn, seats)
    giver, taker = (turn, neighbour) if game.order == "offer" else (neighbour, turn)
    offered = holders_of(rows) >> giver[:, None].astype(rows.dtype) & 1 == 1
    state, column = np.nonzero(offered & (giver != taker)[:, None])
    giver, taker, holders = giver[state], taker[state], holders_of(rows[state, column])

    weight = group_counts(rows[state, column]) * np.array(Fraction(1) if fractions else 1.0)
    if skill := skills(game):
        bluff, read = (
            np.array([Fraction(str(each)) if fractions else each for each in row]) for row in skill
        )
        odd = np.bitwise_count(holders) % 2 == 1
        weight[odd] *= bluff[giver[odd]] / read[taker[odd]]
    total = np.zeros(len(rows), weight.dtype)
    np.add.at(total, state, weight)

    moved = entry(holders ^ 1 << giver ^ 1 << taker, 1).astype(rows.dtype)
    after = np.column_stack([rows[state], moved])
    after[np.arange(len(state)), column] -= 1
    seats_after = still_in(np.where(group_counts(after), after, 0))
    gone = np.where(seats[state] == 2**game.players - 1, ~seats_after, 0)
    first_out = np.select([gone >> giver & 1 == 1, gone >> taker & 1 == 1], [giver, taker], -1)
    # When the last two cards pair, the giver is out first and so the taker loses.
    next_turn = np.where(seats_after, neighbour[state], taker)
    return state, after, next_turn, weight / total[state], first_out.astype(np.int8)


def _left_of(seat: Array, seats: Array) -> Array:
    """The nearest of a set of seats to the left; the seat itself if the set has no other."""
    above = seats >> seat + 1 << seat + 1
    ahead = np.where(above, above, seats)
    return np.where(seats, _highest(ahead & -ahead), seat)


def _right_of(seat: Array, seats: Array) -> Array:
    below = seats & (1 << seat) - 1
    return np.where(seats, _highest(np.where(below, below, seats)), seat)


def _highest(seats: Array) -> Array:
    highest: Array = np.frexp(seats)[1] - 1
    return highest


# Solves an absorbing chain: who loses, and after how many draws.
#
# `solve` pushes the starting probabilities forward one draw at a time, which also gives the
# distribution of lengths. `losses_by_state` works backward from the final states, one stage at a
# time. The functions for fractions eliminate one state at a time, which is exact.


_TABLE_TAIL = 1e-12  # The table of lengths ends where less probability than this is left.
_STOP_AT = 1e-17  # The iteration stops when less probability than this is still in play.
_DRAINED = 1e-20  # The highest stages are dropped once they hold less than this.


def solve(chain: Chain, advance: Callable[[int], object]) -> Probabilities:
    forward = chain.matrix().T.tocsr()
    final = chain.stage == 0
    visits, ended = _push_forward(forward, chain.start.astype(float), chain.stage, advance)

    length = np.concatenate([np.zeros(chain.draws_before_start), ended])
    draws = np.arange(len(length))
    mean = float(draws @ length)
    std = math.sqrt((draws - mean) ** 2 @ length)
    left_before = np.cumsum(length[::-1])[::-1]
    longest = _longest_path(forward)
    return Probabilities(
        seat=np.bincount(chain.turn[final], visits[final], chain.players),
        length=length[left_before >= _TABLE_TAIL],
        counts={"first_out": _first_out(chain, visits)},
        mean=mean,
        std=std,
        longest=None if longest is None else longest + chain.draws_before_start,
    )


def _push_forward(
    forward: sparse.csr_array, mass: Array, stage: Array, advance: Callable[[int], object]
) -> tuple[Array, Array]:
    """The expected visits to each state, and the probability of ending after each draw."""
    visits, ended = np.zeros(len(mass)), []
    finals = int(np.count_nonzero(stage == 0))  # they are the last states
    while True:
        visits[-len(mass) :] += mass
        ended.append(mass[-finals:].sum())
        if mass[:-finals].sum() < _STOP_AT:
            return visits, np.array(ended)
        if len(ended) % 8 == 0:
            # No draw returns to a higher stage, so those that are empty can be dropped.
            first_live = np.searchsorted(np.cumsum(mass), _DRAINED)
            drained = int(np.count_nonzero(stage > stage[first_live]))
            if drained > len(mass) // 4:
                forward, mass, stage = forward[drained:, drained:], mass[drained:], stage[drained:]
        mass = forward @ mass
        advance(1)


def _first_out(chain: Chain, visits: Array) -> Array:
    """Each seat's probability of being the first out, at the opening discard or on a draw."""
    dealt = np.flatnonzero(chain.start)
    out = chain.seats_out(dealt)
    on_deal = chain.start[dealt].astype(float) / np.maximum(out.sum(axis=1), 1) @ out
    draws = chain.first_out >= 0
    flow = visits[chain.source[draws]] * chain.probability[draws].astype(float)
    shares: Array = on_deal + np.bincount(chain.first_out[draws], flow, chain.players)
    return shares


def _longest_path(forward: sparse.csr_array) -> int | None:
    """The most draws that a game can take, or None if a state can come round again."""
    if connected_components(forward, connection="strong")[0] < forward.shape[0]:
        return None
    draws, reached = 0, np.ones(forward.shape[0])
    while (reached := (forward @ reached > 0).astype(float)).any():
        draws += 1
    return draws


_FACTORISED = 2000  # A stage with more states is solved by iteration, not by LU.
_BACKWARD_STOP_AT = 1e-16


def losses_by_state(chain: Chain) -> Array:
    """Each seat's probability of losing from each state."""
    matrix = chain.matrix()
    losses = np.zeros((len(chain.turn), chain.players))
    final = np.flatnonzero(chain.stage == 0)
    losses[final, chain.turn[final]] = 1
    tops = np.flatnonzero(np.diff(chain.stage, prepend=-1)).tolist()
    for top, end in reversed(list(pairwise(tops))):
        draws = matrix[top:end]
        losses[top:end] = _solve_stage(draws[:, top:end], draws @ losses)
    return losses


def _solve_stage(staying: sparse.csr_array, leaving: Array) -> Array:
    """Solve x = staying @ x + leaving."""
    if len(leaving) <= _FACTORISED:
        solved = splu(sparse.csc_array(sparse.eye_array(len(leaving)) - staying)).solve(leaving)
        return np.clip(solved, 0, 1)
    total = leaving.copy()
    while leaving.max() > _BACKWARD_STOP_AT:
        leaving = staying @ leaving
        total += leaving
    return total


# The probability of each next state. The key `_MEAN` holds the mean number of draws to get there.
_Row = dict[int, Fraction]
_MEAN, _START = -1, -2


def solve_in_fractions(chain: Chain, advance: Callable[[int], object]) -> tuple[Array, Fraction]:
    """Each seat's exact probability of losing, and the exact mean length."""
    start = {state: share for state, share in enumerate(chain.start) if share}
    start[_MEAN] = Fraction(chain.draws_before_start)
    for _ in _eliminate_all(chain, {_START: start}):
        advance(1)
    mean = start.pop(_MEAN)
    losses = np.full(chain.players, Fraction(0))
    for state, share in start.items():
        losses[chain.turn[state]] += share
    return losses, mean


def losses_in_fractions(chain: Chain) -> Array:
    """Like `losses_by_state`, but exact."""
    losses = np.full((len(chain.turn), chain.players), Fraction(0))
    final = np.flatnonzero(chain.stage == 0)
    losses[final, chain.turn[final]] = Fraction(1)
    for state, onward in reversed(list(_eliminate_all(chain, {}))):
        for target in onward.keys() - {_MEAN}:
            losses[state] += losses[target] * onward[target]
    return losses


def _eliminate_all(chain: Chain, rows: dict[int, _Row]) -> Iterator[tuple[int, _Row]]:
    """Eliminate every state that is not final, rerouting the transitions that pass through it.

    This yields each state with its row at the time of its elimination. The given `rows` end up
    leading only to final states.
    """
    for source, target, share in zip(
        chain.source.tolist(), chain.target.tolist(), chain.probability, strict=True
    ):
        row = rows.setdefault(source, {_MEAN: Fraction(1)})
        row[target] = row.get(target, 0) + share
    leads_to: dict[int, set[int]] = {state: set() for state in range(_MEAN, len(chain.turn))}
    for source, row in rows.items():
        for target in row:
            leads_to[target].add(source)

    for stage in np.unique(chain.stage[chain.stage > 0])[::-1]:
        level = set(np.flatnonzero(chain.stage == stage).tolist())
        while level:
            # The state with the fewest paths through it keeps the rows sparse.
            state = min(level, key=lambda each: len(leads_to[each]) * len(rows[each]))
            level.remove(state)
            yield state, _eliminate(state, rows, leads_to)


def _eliminate(state: int, rows: dict[int, _Row], leads_to: dict[int, set[int]]) -> _Row:
    onward = rows.pop(state)
    if stays := onward.pop(state, 0):
        onward = {target: share / (1 - stays) for target, share in onward.items()}
    for target in onward:
        leads_to[target].discard(state)
    for source in leads_to.pop(state) - {state}:
        row = rows[source]
        through = row.pop(state)
        for target, share in onward.items():
            row[target] = row.get(target, 0) + through * share
            leads_to[target].add(source)
    return onward
