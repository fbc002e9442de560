"""Whether the seats have equal chances."""

import math
from typing import Any

import numpy as np

from oldmaid_sim._util import checks
from oldmaid_sim._util.arrays import Array
from oldmaid_sim.core.game import Game, traits_of
from oldmaid_sim.core.tally import Frequencies, Observed, Tally
from oldmaid_sim.results.tables import contending_seats
from oldmaid_sim.stats.fit import AMPLE, fit_test
from oldmaid_sim.stats.intervals import Interval, normal_quantile

EXACT_ERROR = 1e-9  # exact figures that differ by less are taken as equal


def fairness_summary(
    game: Game, frequencies: Frequencies, tolerance: float, confidence: float
) -> dict[str, Any]:
    tolerance = checks.real_number("tolerance", tolerance, 0, 1)
    seats = contending_seats(game, frequencies)
    weights = frequencies.seat[seats]
    z = normal_quantile(confidence, family=max(math.comb(len(seats), 2), 1))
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
    # The p-value underflows, so take the tail's asymptotic series; here x is over 600.
    a, x = (len(counts) - 1) / 2, statistic / 2
    series = 1 + (a - 1) / x + (a - 1) * (a - 2) / x**2
    return statistic, (a - 1) * math.log(x) - x - math.lgamma(a) + math.log(series)
