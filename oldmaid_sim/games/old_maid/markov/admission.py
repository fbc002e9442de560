"""Which games the solver takes, and the words in which it refuses the others."""

from oldmaid_sim import checks
from oldmaid_sim.games.old_maid.markov import TooManyStates, Unsolvable
from oldmaid_sim.games.old_maid.markov.chain import build_chain
from oldmaid_sim.games.old_maid.markov.cost import Cost, chain_cost, cost_of
from oldmaid_sim.games.old_maid.markov.positions import like_a_deal
from oldmaid_sim.games.old_maid.markov.size import BEYOND_COUNTING
from oldmaid_sim.games.old_maid.markov.starts import starts_of
from oldmaid_sim.games.old_maid.rules import OldMaid
from oldmaid_sim.limits import EXACT_BYTES, EXACT_SECONDS
from oldmaid_sim.words import counted

_WARNING_SECONDS = 30
_ESTIMATE_ERROR = 2  # within this factor of a limit on states, the true count decides
_MOST_BYTES_A_STATE = 2000
_COUNTED_STATES = 200_000  # about a second's work
# The estimate can be low and the machine slow, so it counts for this much more against a limit.
_WARNING_MARGIN, _REFUSAL_MARGIN, _MEMORY_MARGIN = 1.5, 3, 1.25


def admit(game: OldMaid, max_states: int, *, given: bool, fractions: bool) -> Cost:
    """A game's cost, unless it is refused. A limit that the caller has given lifts the others."""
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
