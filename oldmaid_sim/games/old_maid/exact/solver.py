"""Old Maid's `Solver`, and its estimates of what a game will cost."""

import dataclasses
import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache, partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import sparse

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import (
    EXACT_BYTES,
    EXACT_SECONDS,
    EXACT_STATES,
    FRACTION_STATES,
    LABELLED_STATES,
    Array,
)
from oldmaid_sim.core.deck import Deck
from oldmaid_sim.core.engine import LabelledChain, Solver
from oldmaid_sim.core.progress import progress_bar
from oldmaid_sim.core.tally import Probabilities
from oldmaid_sim.core.wording import counted
from oldmaid_sim.games.old_maid.exact import TooManyStates, Unsolvable
from oldmaid_sim.games.old_maid.exact.chain import (
    Chain,
    Start,
    build_chain,
    losses_by_state,
    losses_in_fractions,
    solve,
    solve_in_fractions,
    starts_of,
)
from oldmaid_sim.games.old_maid.exact.states import (
    DealShape,
    as_holders,
    cards_left,
    deal_of,
    deals_of,
    digit_layout,
    entry,
    entry_type,
    grid_shape,
    group_counts,
    holders_of,
    like_a_deal,
    seats_in,
)
from oldmaid_sim.games.old_maid.game import (
    BUILT_IN_OPTIONS,
    OldMaid,
    card_groups,
    group_sizes,
    skills,
)
from oldmaid_sim.games.old_maid.text import Moment, OldMaidTranscript

# Estimates what a game will cost to solve, and refuses those that are too large.
#
# The number of states is estimated by sampling, since counting them is most of the work of solving.
# Time and memory follow from formulas whose constants were fitted on one core of a recent desktop
# processor. benchmarks/solver.py compares the estimates with measurements.


BEYOND_COUNTING = 1e100
_SAMPLE = 500


class RowCount(NamedTuple):
    tried: float  # the rows that fit into the hands
    possible: float  # those of them that the last odd group can complete


@lru_cache(maxsize=256)
def count_rows(deal: DealShape, *, by_size: bool) -> RowCount:
    """Estimate how many rows a deal can leave. `by_size` tells groups of different sizes apart."""
    kinds = [[size] * groups for size, groups in Counter(deal.even_groups).items()]
    if not by_size and kinds:
        kinds = [list(deal.even_groups)]
    elif len(kinds) == 1:
        return count_rows(deal, by_size=False)
    rng = np.random.default_rng(0)
    free, weights = np.array([deal.hands], np.int16), np.ones(1)
    for sizes in kinds + [[size] for size in deal.odd_groups[:-1]]:
        free, shares = _add_groups(free[_resample(weights, rng)], sizes, rng)
        weights = shares * weights.sum()
        if weights.sum() >= BEYOND_COUNTING:
            return RowCount(BEYOND_COUNTING, BEYOND_COUNTING)
    last = deal.odd_groups[-1] if deal.odd_groups else 0
    possible = weights[(free % 2).sum(axis=1) <= last].sum()
    # If no sampled row is possible, the weight of one sampled row is a better estimate than 0.
    return RowCount(float(weights.sum()), float(possible or weights[-1]))


def _add_groups(free: Array, sizes: list[int], rng: np.random.Generator) -> tuple[Array, Array]:
    """Sample the ways to add some groups. Return each sample's free places and its weight.

    A Pólya urn draws multisets uniformly: each draw is a new set of seats or a copy of an earlier
    one. Only sets that fit are offered, so the product of the numbers of choices estimates the
    count.
    """
    players, odd = free.shape[1], sizes[0] % 2
    spreads = np.arange(2 - odd, min(max(sizes), players) + 1, 2)  # how many seats may hold a group
    spare = np.tile((np.array(sizes) >= spreads[:, None]).sum(axis=1), (_SAMPLE, 1))
    sets = np.array([[math.comb(seats, each) for each in spreads] for seats in range(players + 1)])
    drawn = as_holders(free)[:, None][:, :0]
    rooms, counts = [free], [1.0]
    for step in range(1, len(sizes) + 1):
        allowed = np.logical_and.accumulate(spare > 0, axis=1)
        widest = (allowed * spreads).max(axis=1, keepdims=True)
        copies = (drawn & as_holders(free == 0)[:, None] == 0) & (np.bitwise_count(drawn) <= widest)
        choices = np.column_stack([sets[(free > 0).sum(axis=1)] * allowed, copies.sum(axis=1)])
        if not choices.any() or counts[-1] > BEYOND_COUNTING:
            break
        kept, choice = np.divmod(_resample(choices.ravel(), rng), choices.shape[1])
        free, spare, drawn, copies = free[kept], spare[kept], drawn[kept], copies[kept]
        ranks = np.where(free > 0, rng.random(free.shape), 1).argsort(axis=1).argsort(axis=1)
        holders = as_holders(ranks < np.append(spreads, 0)[choice, None])
        if len(copying := np.flatnonzero(choice == len(spreads))):
            scores = copies[copying] * rng.random((len(copying), step - 1), np.float32)
            holders[copying] = drawn[copying, scores.argmax(axis=1)]
        drawn = np.column_stack([drawn, holders])
        free = free - seats_in(holders, players)
        spare = spare - (spreads <= np.bitwise_count(holders)[:, None])
        rooms.append(free)
        counts.append(counts[-1] * int(choices.sum()) / _SAMPLE / step)
    # An even group may be all discarded, but an odd one has to be held.
    first = odd if len(rooms) > 1 else 0
    return np.concatenate(rooms[first:]), np.repeat(counts[first:], _SAMPLE) / _SAMPLE


def _resample(weights: Array, rng: np.random.Generator) -> Array:
    """Draw `_SAMPLE` indexes in proportion to their weights, by stratified sampling."""
    ends = np.cumsum(weights)
    marks = (np.arange(_SAMPLE) + rng.random(_SAMPLE)) / _SAMPLE * ends[-1]
    places: Array = np.searchsorted(ends, marks, "right")
    return places


# The solver drops a stage once it holds under 1e-20, which takes -ln(1e-20) mean stays in it.
_DRAINING = 46


class Cost(NamedTuple):
    states: float
    seconds: float
    bytes: float


def cost_of(game: OldMaid, *, fractions: bool) -> Cost:
    if game.hands is not None:
        return chain_cost(game, like_a_deal(game), fractions=fractions)
    deals = deals_of(game)
    # The deals with different hidden cards lead to much the same states.
    chain = max(chain_cost(game, deal, fractions=fractions) for deal in deals)
    openings = [_deal_cost(deal, fractions) for deal in deals]
    seconds = chain.seconds + sum(each.seconds for each in openings)
    return Cost(chain.states, seconds, max(each.bytes for each in [chain, *openings]))


def chain_cost(game: OldMaid, deal: DealShape, *, fractions: bool, states: float = 0) -> Cost:
    """The cost of building and solving a deal's chain. Give `states` if their number is known."""
    seats, sizes = len(deal.hands), deal.even_groups + deal.odd_groups
    if seats < 2:
        return Cost(1, 0, 0)
    states = states or count_rows(deal, by_size=False).possible * seats
    hand = min(sum(deal.hands), sum(min(size, seats / 2) for size in sizes)) / seats
    largest = max(deal.even_groups, default=0)
    sets_a_seat = sum(math.comb(seats - 1, others) for others in range(1, largest, 2))
    draws = states * (0.6 + hand * sets_a_seat / (hand + sets_a_seat))
    row_bytes = _row_width(deal) * entry_type(game.players).itemsize

    at_the_table, head_to_head = _odd_card_weights(game, deal)
    steps = (seats - 1) * (_DRAINING * (1 + at_the_table / hand) + hand * seats / 4)
    seconds = draws * (1e-6 + 2e-9 * steps) + 1e-5 * _DRAINING * head_to_head
    if fractions:
        seconds += 1e-9 * states**2.5 * (min(seats, 9) / 3) ** 4
    return Cost(states, seconds, states * (170 + 2 * row_bytes) + draws * 30)


def _row_width(deal: DealShape) -> int:
    groups = len(deal.even_groups + deal.odd_groups)
    return min(groups, sum(deal.hands) // 2 + 1, (1 << len(deal.hands) - 1) + 1)


def _odd_card_weights(game: OldMaid, deal: DealShape) -> tuple[float, float]:
    """Measure how much bluffing prolongs a game, as it does when every seat draws the odd card.

    This returns the odd card's smallest weight round the whole table, and its smallest weight
    between the two seats that would pass it back and forth the longest.
    """
    skill = skills(game)
    if skill is None or not deal.even_groups:
        return 0, 0
    bluff, read = skill
    seats, side = game._traits.contenders, 1 if game.order == "offer" else -1
    takers = seats[side:] + seats[:side]
    at_the_table = min(bluff[a] / read[b] for a, b in zip(seats, takers, strict=True))
    head_to_head = max(
        min(bluff[a] / read[b], bluff[b] / read[a]) for a, b in combinations(seats, 2)
    )
    # In reverse a card moves once a round, so all seats but one must hold one of the odd group.
    if side < 0 and (len(deal.hands) % 2 or len(deal.hands) > deal.odd_groups[0] + 1):
        at_the_table = 0
    return at_the_table, head_to_head


def _deal_cost(deal: DealShape, fractions: bool) -> Cost:
    """The cost of finding a deal's starting states and their probabilities."""
    seats, sizes = len(deal.hands), deal.even_groups + deal.odd_groups
    tried, rows = count_rows(deal, by_size=True)
    sign_choices = 2.0**seats
    seconds = 5e-7 * tried + 3e-6 * rows + 1e-7 * sign_choices * seats
    size = max(80 * tried + 30 * rows * _row_width(deal), 30 * sign_choices * seats)
    if fractions:
        bits = float(digit_layout(deal)[2])
        products = rows * _row_width(deal) + sign_choices * (len(sizes) + max(sizes))
        seconds += 4e-4 * (bits / 1e5) ** 1.585 * products  # Karatsuba's exponent
        return Cost(0, seconds, size + bits / 2 * (rows + sign_choices * len(sizes)))
    points = math.prod(grid_shape(deal))
    that_matter = math.prod(min(1, 6 / math.sqrt(hand)) for hand in sorted(deal.hands)[1:])
    # With many groups to a set of seats, rows share their halves and cost much less.
    a_row = 1.5e-10 + 3.5e-9 * min(1, sign_choices / 5 / len(sizes)) ** 2
    a_point = sign_choices * len(set(sizes)) * (4e-8 + 4e-9 * seats) + that_matter * rows * a_row
    return Cost(0, seconds + points * a_point, size)


_WARNING_SECONDS = 30
_ESTIMATE_ERROR = 2  # Within this factor of a limit on states, the true count decides.
_MOST_BYTES_A_STATE = 2000
_COUNTED_STATES = 200_000  # about a second's work
# The estimate can be low and the machine slow, so it is multiplied by these before it is compared.
_WARNING_MARGIN, _REFUSAL_MARGIN, _MEMORY_MARGIN = 1.5, 3, 1.25


def checked_cost(game: OldMaid, max_states: int, *, given: bool, fractions: bool) -> Cost:
    """Return a game's cost, or raise `Unsolvable` if it is too large.

    If the caller has `given` `max_states`, that replaces the default limits on time and memory.
    """
    cost = cost_of(game, fractions=fractions)
    # The estimate is for typical hands of a position's sizes, and these may end much sooner.
    doubtful = game.hands is not None and (_is_slow(cost) or _refusal(cost, max_states, given))
    if doubtful and (states := _counted_states(game, min(max_states, _COUNTED_STATES))):
        cost = chain_cost(game, like_a_deal(game), fractions=fractions, states=states)
    if refusal := _refusal(cost, max_states, given):
        raise refusal
    return cost


def _refusal(cost: Cost, max_states: int, given: bool) -> Unsolvable | None:
    size = f"its estimated size is {_about(cost.states)} states"
    if cost.states > _ESTIMATE_ERROR * max_states:
        return too_large(size, max_states)
    lifted = max_states * _MOST_BYTES_A_STATE if given else 0
    if (most := _MEMORY_MARGIN * cost.bytes) > max(EXACT_BYTES, lifted):
        return _over_budget(f"{size}, and it could need {_about(most / 1e9)} GB")
    if (longest := _REFUSAL_MARGIN * cost.seconds) > EXACT_SECONDS and not given:
        return _over_budget(f"{size}, and it could take {_duration(longest)}")
    return None


def _counted_states(game: OldMaid, most: int) -> int | None:
    try:
        starts = starts_of(game, most, lambda done: None, fractions=False)
        return len(build_chain(game, starts, most, lambda done: None).turn)
    except TooManyStates:
        return None


def _is_slow(cost: Cost) -> bool:
    return _WARNING_MARGIN * cost.seconds > _WARNING_SECONDS


def warn_if_slow(cost: Cost) -> None:
    if _is_slow(cost):
        checks.warn(
            f"solving this game exactly may take {_duration(_WARNING_MARGIN * cost.seconds)} "
            f"and {max(cost.bytes / 1e9, 0.1):.1f} GB, for about {_about(cost.states)} states; "
            f"{checks.term('simulate()')} is faster"
        )


def too_large(size: str, max_states: int) -> Unsolvable:
    return Unsolvable(
        f"this game is too large to solve exactly: {size}, and the limit is "
        f"max_states={max_states:,}; {_advice()}"
    )


def _over_budget(size: str) -> Unsolvable:
    return Unsolvable(
        f"this game is too large to solve exactly: {size}, and the limits are "
        f"{_duration(EXACT_SECONDS)} and {EXACT_BYTES / 1e9:g} GB; "
        f"{_advice()} to lift them"
    )


def _advice() -> str:
    return f"use {checks.term('simulate()')}, or raise {checks.term('max_states')}"


def _about(number: float) -> str:
    if number >= BEYOND_COUNTING:
        return f"over {BEYOND_COUNTING:.0e}"
    rounded = f"{number:.1e}"
    return rounded if number >= 1e12 else f"{float(rounded):,.1f}".removesuffix(".0")


def _duration(seconds: float) -> str:
    if seconds < 120:
        return counted(round(seconds), "second")
    return f"{_about(seconds // 60)} minutes"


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
