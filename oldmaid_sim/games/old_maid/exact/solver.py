"""Old Maid's `Solver`, which serves `exact`, `markov_chain` and `Replay.odds`."""

import dataclasses
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import partial

import numpy as np
from scipy import sparse

from oldmaid_sim._util.arrays import Array
from oldmaid_sim._util.limits import EXACT_STATES, FRACTION_STATES, LABELLED_STATES
from oldmaid_sim._util.progress import progress_bar
from oldmaid_sim._util.words import counted
from oldmaid_sim.core.deck import Deck
from oldmaid_sim.core.family import LabelledChain, Solver
from oldmaid_sim.core.tally import Probabilities
from oldmaid_sim.games.old_maid.exact import TooManyStates, Unsolvable
from oldmaid_sim.games.old_maid.exact.absorption import (
    losses_by_state,
    losses_in_fractions,
    solve,
    solve_in_fractions,
)
from oldmaid_sim.games.old_maid.exact.chain import Chain, Start, build_chain, starts_of
from oldmaid_sim.games.old_maid.exact.deals import deal_of
from oldmaid_sim.games.old_maid.exact.size_limits import (
    chain_cost,
    checked_cost,
    cost_of,
    too_large,
    warn_if_slow,
)
from oldmaid_sim.games.old_maid.exact.states import (
    cards_left,
    entry,
    entry_type,
    group_counts,
    holders_of,
)
from oldmaid_sim.games.old_maid.rules import (
    BUILT_IN_OPTIONS,
    OldMaid,
    card_groups,
    group_sizes,
    skills,
)
from oldmaid_sim.games.old_maid.transcript import Moment, OldMaidTranscript


def game_from(game: OldMaid, moment: Moment) -> OldMaid:
    """The game that starts from one moment of a replay.

    Its cards are named by group, since a deck's own names can be ambiguous.
    """
    group_of = card_groups(game)
    hands = [[group_of[card] for card in hand] for hand in moment.hands]
    held = Counter(group for hand in hands for group in hand)
    # Cards leave in pairs, so one that is missing alone is the hidden card.
    in_play = [size - (size - held[group]) % 2 for group, size in enumerate(group_sizes(game))]
    return game.replace(
        deck=Deck.from_cards([group for group, size in enumerate(in_play) for _ in range(size)]),
        hands=hands,
        first=moment.turn,
        match="rank",
        deal_from=1,
        deal_by=1,
        discard="at_once",
        discarded=None,
    )


def state_labels(chain: Chain) -> list[str]:
    """Describe each state, as in "odd at 0, 2 pairs at 0+1; turn 1"."""
    columns = holders_of(chain.rows), group_counts(chain.rows), chain.turn, chain.stage
    return [
        f"{_cards(holders, groups)}; turn {turn}" if stage else f"seat {turn} loses"
        for holders, groups, turn, stage in zip(*(each.tolist() for each in columns), strict=True)
    ]


def _cards(holders: list[int], groups: list[int]) -> str:
    odd, even = [], []
    for seats, count in zip(holders, groups, strict=True):
        if seats.bit_count() % 2:
            odd += [f"odd at {_seats(seats)}"] * count
        elif seats:
            kind = "pair" if seats.bit_count() == 2 else "set"
            even.append(f"{counted(count, kind)} at {_seats(seats)}")
    return ", ".join(odd + even)


def _seats(group: int) -> str:
    return "+".join(str(seat) for seat in range(group.bit_length()) if group >> seat & 1)


_SECONDS = 10  # A position that would take longer to solve is simulated.
_MOST_STATES = 4_000_000


def late_losses(game: OldMaid, moments: Sequence[Moment]) -> Array:
    """Each seat's chance of losing, for as many of the last moments as one chain can hold."""
    group_of = card_groups(game)
    holders = np.zeros((len(moments), max(group_of) + 1), entry_type(game.players))
    for row, moment in zip(holders, moments, strict=True):
        for seat, hand in enumerate(moment.hands):
            row[[group_of[card] for card in hand]] |= 1 << seat
    turns = np.array([moment.turn for moment in moments])

    def fits(number: int) -> bool:
        deal = deal_of(np.bitwise_count(holders[number]).tolist(), map(len, moments[number].hands))
        return chain_cost(game, deal, fractions=False).seconds <= _SECONDS

    first = bisect_left(range(len(moments)), True, key=fits)
    while first < len(moments):
        start = Start(entry(holders[first:], 1), turns[first:], np.ones(len(moments) - first))
        try:
            chain = build_chain(game, [start], _MOST_STATES, lambda done: None)
        except TooManyStates:
            first += (len(moments) - first + 3) // 4
        else:
            losses: Array = losses_by_state(chain)[chain.origins]
            return losses
    return np.zeros((0, game.players))


class ChainSolver(Solver):
    options = BUILT_IN_OPTIONS

    def unsupported(self, game: OldMaid) -> str | None:
        if game.discard != "at_once" and skills(game):
            return f"discard={game.discard!r} together with bluff or read"
        return super().unsupported(game)

    def fits(self, game: OldMaid) -> bool:
        try:
            checked_cost(game, EXACT_STATES, given=False, fractions=False)
        except Unsolvable:
            return False
        return True

    def is_quick(self, game: OldMaid) -> bool:
        return not self.unsupported(game) and cost_of(game, fractions=False).seconds < 2

    def solve(
        self, game: OldMaid, max_states: int | None, progress: bool | str, *, fractions: bool
    ) -> Probabilities:
        chain = _chain_of(game, max_states, EXACT_STATES, progress, fractions)
        with progress_bar(progress, None, "draws") as advance:
            frequencies = solve(chain, advance)
        if not fractions:
            return frequencies
        with progress_bar(progress, len(chain.turn), "states") as advance:
            losses, mean = solve_in_fractions(chain, advance)
        return dataclasses.replace(frequencies, seat=losses, mean=mean)

    def labelled(self, game: OldMaid, max_states: int | None, *, fractions: bool) -> LabelledChain:
        chain = _chain_of(game, max_states, LABELLED_STATES, False, fractions)
        states = state_labels(chain)
        final = np.flatnonzero(chain.stage == 0)
        source, target = np.append(chain.source, final), np.append(chain.target, final)
        stays = np.full(len(final), Fraction(1) if fractions else 1.0)
        shares = np.append(chain.probability, stays)
        start = chain.start + Fraction(0) if fractions else chain.start
        matrix = sparse.csr_array((shares.astype(float), (source, target)), (len(states),) * 2)
        matrix.sort_indices()  # as `shares` will be; not every scipy does it unasked
        return LabelledChain(
            states,
            start,
            matrix,
            chain.draws_before_start,
            cards_left(chain.rows),
            shares[np.lexsort((target, source))],
            partial(losses_in_fractions if fractions else losses_by_state, chain),
        )

    def odds(self, game: OldMaid, transcript: OldMaidTranscript) -> tuple[list[OldMaid], Array]:
        if unsupported := super().unsupported(game):
            raise ValueError(f"odds() cannot be worked out for a game with {unsupported}")
        moments = transcript.moments[transcript.discarded_at : -1]
        late = late_losses(game, moments)
        early = [game_from(game, moment) for moment in moments[: len(moments) - len(late)]]
        return early, np.vstack([late, np.arange(game.players) == transcript.seat])


def _chain_of(
    game: OldMaid, max_states: int | None, default: int, progress: bool | str, fractions: bool
) -> Chain:
    limit = max_states or (FRACTION_STATES if fractions else default)
    warn_if_slow(checked_cost(game, limit, given=max_states is not None, fractions=fractions))
    with progress_bar(progress, None, "states") as advance:
        try:
            starts = starts_of(game, limit, advance, fractions=fractions)
            return build_chain(game, starts, limit, advance)
        except TooManyStates:
            raise too_large(f"it has over {counted(limit, 'state')}", limit) from None
