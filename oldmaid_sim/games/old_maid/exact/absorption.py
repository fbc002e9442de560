"""Solves an absorbing chain: who loses, and after how many draws.

`solve` pushes the starting probabilities forward one draw at a time, which also gives the
distribution of lengths. `losses_by_state` works backward from the final states, one stage at a
time. The functions for fractions eliminate one state at a time, which is exact.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.core.tally import Probabilities
from oldmaid_sim.games.old_maid.exact.chain import Chain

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
