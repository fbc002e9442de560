"""Whether the seats have equal chances, and which of them the games show to be worst and best."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from oldmaid_sim._util import checks
from oldmaid_sim._util.arrays import Array
from oldmaid_sim._util.words import listed
from oldmaid_sim.core.game import Game, traits_of
from oldmaid_sim.core.tally import Frequencies, Observed, Tally
from oldmaid_sim.results.tables import contending_seats
from oldmaid_sim.stats.fit import AMPLE, fit_test
from oldmaid_sim.stats.intervals import Interval, normal_quantile

EXACT_ERROR = 1e-9  # Exact chances that differ by less are taken as equal.


class ExtremeSeats(NamedTuple):
    """The seats that may do worst, and those that may do best. In an exact result they tie.

    A list of one seat is a finding. Both lists are empty if no two seats clearly differ.
    """

    worst: list[int]
    best: list[int]


def extreme_seats(game: Game, frequencies: Frequencies) -> ExtremeSeats:
    """Rule a seat out as the worst only if another clearly does worse, and likewise as the best.

    Each ordered pair of seats gets an exact binomial test, with Bonferroni's correction. So the
    chance that any seat is wrongly ruled out is at most 5%, however few the games.
    """
    from scipy.special import betainc

    seats = np.array(contending_seats(game, frequencies))
    weights = frequencies.seat[seats].astype(float)
    if isinstance(frequencies, Tally):
        level = 0.05 / max(len(seats) * (len(seats) - 1), 1)
        # This is the chance of so lopsided a split of two equal seats' games.
        exceeds = betainc(weights[:, None], weights + 1, 0.5) <= level
    else:
        exceeds = weights[:, None] - weights > EXACT_ERROR
    if not exceeds.any():
        return ExtremeSeats([], [])
    most, least = (seats[~exceeds.any(axis=axis)].tolist() for axis in (0, 1))
    return ExtremeSeats(*((most, least) if traits_of(game).outcome == "loss" else (least, most)))


def extremes_in_words(
    game: Game, frequencies: Frequencies, names: Sequence[str] | None = None
) -> str:
    """A clause that claims only what `extreme_seats` supports.

    For example, "seat 1 or 2 does worst, and seat 0 best".
    """
    exact = not isinstance(frequencies, Tally)
    worst, best = extreme_seats(game, frequencies)
    if not worst:
        return "the seats are level" if exact else "there is no clear difference between the seats"

    def named(seats: list[int]) -> str:
        joiner = "and" if exact else "or"
        if names:
            return listed((names[seat] for seat in seats), joiner)
        return f"{'seats' if exact and seats[1:] else 'seat'} {listed(seats, joiner)}"

    verb = "do" if exact and worst[1:] else "does"
    comma = "," if worst[1:] or best[1:] else ""
    return f"{named(worst)} {verb} worst{comma} and {named(best)} best"


def fairness_summary(
    game: Game, frequencies: Frequencies, tolerance: float, confidence: float
) -> dict[str, Any]:
    tolerance = checks.real_number("tolerance", tolerance, 0, 1)
    seats = contending_seats(game, frequencies)
    weights = frequencies.seat[seats]
    z = normal_quantile(confidence, max(math.comb(len(seats), 2), 1))
    if isinstance(frequencies, Tally):
        gap = _largest_gap(weights, z)
        statistic, log_p = _test_equal_seats(weights)
        if isinstance(frequencies, Observed) and frequencies.games < AMPLE * len(seats):
            log_p = math.log(fit_test(weights, np.ones(len(seats)), sampled=False).p_value)
        slack = 0.0
    else:
        spread = float(weights.max() - weights.min())
        gap = Interval(spread, spread, spread)
        statistic, log_p = math.nan, -math.inf if spread > EXACT_ERROR else 0.0
        slack = EXACT_ERROR
    most, least = seats[weights.argmax()], seats[weights.argmin()]
    worst, best = (most, least) if traits_of(game).outcome == "loss" else (least, most)
    measured = not math.isnan(gap.estimate)
    if gap.high <= tolerance + slack:
        verdict = "fair"
    else:
        verdict = "unfair" if gap.low > tolerance else "undecided"
    return {
        "worst_seat": worst if measured else None,
        "best_seat": best if measured else None,
        "gap": gap.estimate,
        "low": gap.low,
        "high": gap.high,
        "chi_square": statistic,
        "p_value": math.exp(log_p),
        "log10_p": log_p / math.log(10),
        "tolerance": tolerance,
        "verdict": verdict,
    }


def _largest_gap(counts: Array, z: float) -> Interval:
    """The largest difference between two seats' shares.

    The pair is chosen after looking, so the interval comes from intervals that hold for all
    pairs at once. Those allow for the seats' negative correlation, and add one to each count
    so that they hold in small samples (Bonett and Price).
    """
    games = int(counts.sum())
    if not games:
        return Interval(math.nan, 0.0, 1.0)
    share = (counts + 1) / (games + 2)
    difference = share[:, None] - share
    margin = z * np.sqrt((share[:, None] + share - difference**2) / (games + 2))
    np.fill_diagonal(margin, 0)
    gap = float(counts.max() - counts.min()) / games
    low, high = float((difference - margin).max()), float((difference + margin).max())
    return Interval(gap, min(low, gap), min(max(high, gap), 1.0))


def _test_equal_seats(counts: Array) -> tuple[float, float]:
    """Pearson's chi-square, and the natural logarithm of its p-value."""
    from scipy.special import chdtrc

    expected = counts.sum() / len(counts)
    if not expected or len(counts) == 1:
        return math.nan, math.nan
    statistic = float(((counts - expected) ** 2).sum() / expected)
    p_value = float(chdtrc(len(counts) - 1, statistic))
    if p_value > 1e-300:
        return statistic, math.log(p_value)
    # The p-value underflows, so use the tail's asymptotic series, which is accurate for x over 600.
    a, x = (len(counts) - 1) / 2, statistic / 2
    series = 1 + (a - 1) / x + (a - 1) * (a - 2) / x**2
    return statistic, (a - 1) * math.log(x) - x - math.lgamma(a) + math.log(series)
