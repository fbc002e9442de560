"""Confidence intervals for shares and means."""

import math
from typing import Any, NamedTuple

import numpy as np

from oldmaid_sim._util import checks
from oldmaid_sim._util.arrays import Array
from oldmaid_sim.core.tally import CounterSums, Frequencies, Tally


class Interval(NamedTuple):
    """An estimate and its bounds. Each is a number, or an array of numbers."""

    estimate: Any
    low: Any
    high: Any


def check_confidence(confidence: object) -> float:
    return checks.real_number("confidence", confidence, 0, 1, ends=False)


def normal_quantile(confidence: float, comparisons: int = 1) -> float:
    """The half-width, in standard errors, at which so many intervals all hold (Bonferroni)."""
    from scipy.special import ndtri

    return -float(ndtri((1 - check_confidence(confidence)) / (2 * comparisons)))


def _t_quantile(games: int, confidence: float, comparisons: int) -> float:
    from scipy.special import stdtrit

    return -float(stdtrit(games - 1, (1 - confidence) / (2 * comparisons)))


def wilson(count: Any, games: Any, confidence: float, comparisons: int = 1) -> Interval:
    """Wilson's score interval.

    This is scipy's ``binomtest(...).proportion_ci(method="wilson")``, for whole arrays at once.
    """
    z = normal_quantile(confidence, comparisons)
    share = np.asarray(count) / games
    pull = z * z / games
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull)
    return Interval(share, np.clip(centre - half, 0, share), np.clip(centre + half, share, 1))


def share_interval(
    frequencies: Frequencies, weight: Any, confidence: float, comparisons: int = 1
) -> Interval:
    """The interval for one of a result's counts, or for one of its exact probabilities."""
    if isinstance(frequencies, Tally):
        return wilson(weight, frequencies.games, confidence, comparisons)
    check_confidence(confidence)
    return Interval(weight, weight, weight)


def difference(old: Interval, new: Interval) -> Interval:
    """The change between independent estimates. Margins add in quadrature (Newcombe's method)."""
    change = new.estimate - old.estimate
    return Interval(
        change,
        change - math.hypot(new.estimate - new.low, old.high - old.estimate),
        change + math.hypot(new.high - new.estimate, old.estimate - old.low),
    )


def games_for_precision(precision: float) -> int:
    """The games after which no 95% Wilson interval reaches further than this from its estimate."""
    return math.ceil((normal_quantile(0.95) / (2 * precision)) ** 2)


def mean_interval(
    values: Array, counts: Array, confidence: float, comparisons: int = 1
) -> tuple[Interval, float]:
    """The interval for the mean of a histogram, and the standard deviation."""
    check_confidence(confidence)
    games = int(counts.sum())
    mean = float(counts @ values.astype(float) / games) if games else math.nan
    if games < 2:
        return Interval(mean, math.nan, math.nan), math.nan
    second, third = (float(counts @ (values - mean) ** power) for power in (2, 3))
    std = math.sqrt(second / (games - 1))
    # By Cochran's rule, Student's t needs no help in more games than 25 times the skew squared.
    jump = third / second if 25 * third**2 > second**3 else 0.0
    return _skewed_interval(games, mean, std, jump, confidence, comparisons), std


def bounded_mean_interval(
    values: Array, counts: Array, confidence: float, comparisons: int
) -> Interval:
    """The interval for a mean, when `values` lists every value that can occur.

    A sample with little or no spread still leaves room for values that it has not seen.
    """
    (mean, low, high), _ = mean_interval(values, counts, confidence, comparisons)
    unseen = wilson(0, counts.sum(), confidence, comparisons).high
    return Interval(
        mean,
        max(np.fmin(low, mean + unseen * (values[0] - mean)), values[0]),
        min(np.fmax(high, mean + unseen * (values[-1] - mean)), values[-1]),
    )


def counter_interval(sums: CounterSums, confidence: float, comparisons: int = 1) -> Interval:
    """The interval for a counter's mean. A counter that was never below 0 may yet go there."""
    check_confidence(confidence)
    games, total, squares, cubes, _ = sums
    mean = total / games
    if games < 2:
        return Interval(mean, math.nan, math.nan)
    # These are the central moments times games**2 and games**3. As integers they lose no digits.
    second = games * squares - total**2
    third = games**2 * cubes - 3 * games * total * squares + 2 * total**3
    std = math.sqrt(second / (games * (games - 1)))
    jump = third / (second * games) if second else 0.0
    return _skewed_interval(games, mean, std, jump, confidence, comparisons)


def _skewed_interval(
    games: int, mean: float, std: float, jump: float, confidence: float, comparisons: int
) -> Interval:
    """Student's t interval, made longer on the side of the skew and for values not yet seen.

    A skewed value is treated as a count of rare jumps, and `jump` is its third central moment
    over its second. The longer side is the usual approximation to a Poisson count's exact bound.
    """
    t = _t_quantile(games, confidence, comparisons)
    error, one_more = std / math.sqrt(games), abs(jump) / games
    short, long = t * error, t * math.hypot(error, one_more) + (t * t + 2) / 3 * one_more
    below, above = (long, short) if jump < 0 else (short, long)
    # A small share of games may differ either way, by 1 or by a jump. A value that never
    # changed gives no size of jump, so it may drop all the way to 0.
    unseen = float(wilson(0, games, confidence, comparisons).high)
    step, to_zero = max(abs(jump), 1), 0 if std else mean
    return Interval(
        mean,
        mean - max(below, unseen * max(step, to_zero)),
        mean + max(above, unseen * max(step, -to_zero)),
    )
