"""Whether the seats have equal chances, and which of them the games show to be worst and best.

The sentences that say so are in `findings`.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.game import Game
from oldmaid_sim.core.tally import Frequencies, Tally
from oldmaid_sim.results.statistics import AMPLE, Interval, fit_test, normal_quantile
from oldmaid_sim.results.tables import contending_seats

EXACT_ERROR = 1e-9  # Exact chances that differ by less are taken as equal.


class ExtremeSeats(NamedTuple):
    """The seats that may do worst, and those that may do best. In an exact result they tie.

    A list of one seat is a finding. Both lists are empty if no two seats clearly differ.
    """

    worst: list[int]
    best: list[int]


def extreme_seats(game: Game, frequencies: Frequencies, confidence: float = 0.95) -> ExtremeSeats:
    """Rule a seat out as the worst only if another clearly does worse, and likewise as the best."""
    seats = np.array(contending_seats(game, frequencies))
    weights = frequencies.seat[seats]
    if isinstance(frequencies, Tally):
        exceeds = _clearly_exceeds(weights, frequencies.shared > 0, confidence)
    else:
        exceeds = weights[:, None] - weights > EXACT_ERROR
    if not exceeds.any():
        return ExtremeSeats([], [])
    most, least = (seats[~exceeds.any(axis=axis)].tolist() for axis in (0, 1))
    return ExtremeSeats(*((most, least) if game._traits.outcome == "loss" else (least, most)))


def fairness_summary(
    game: Game, frequencies: Frequencies, tolerance: float, confidence: float
) -> dict[str, Any]:
    tolerance = checks.real_number("tolerance", tolerance, 0, 1)
    gap = seat_gap(game, frequencies, confidence)
    if isinstance(frequencies, Tally):
        counts = frequencies.seat[contending_seats(game, frequencies)]
        test = _test_every_pair if frequencies.shared else _test_equal_seats
        (statistic, log_p), slack = test(*counts.tolist()), 0.0
    else:
        statistic, log_p = math.nan, -math.inf if gap.estimate > EXACT_ERROR else 0.0
        slack = EXACT_ERROR
    worst, best = extreme_seats(game, frequencies, confidence)
    if gap.high <= tolerance + slack:
        verdict = "fair"
    else:
        verdict = "unfair" if gap.low > tolerance else "undecided"
    return {
        "worst_seat": worst[0] if len(worst) == 1 else None,
        "best_seat": best[0] if len(best) == 1 else None,
        "gap": gap.estimate,
        "low": gap.low,
        "high": gap.high,
        "chi_square": statistic,
        "p_value": math.exp(log_p),
        "log10_p": log_p / math.log(10),
        "tolerance": tolerance,
        "verdict": verdict,
    }


def seat_gap(game: Game, frequencies: Frequencies, confidence: float) -> Interval:
    """The largest difference between two seats' shares of the finished games.

    The pair is chosen after looking, so the interval comes from intervals that hold for all
    pairs at once. Those allow for the seats' negative correlation. So that they hold in small
    samples, they add one to each count (Bonett and Price) and one game to each margin.
    Two seats that can win together differ less than this allows, so it errs on the safe side.
    """
    counts = frequencies.seat[contending_seats(game, frequencies)]
    z = normal_quantile(confidence, max(math.comb(len(counts), 2), 1))
    spread = float(counts.max() - counts.min())
    if not isinstance(frequencies, Tally):
        return Interval(spread, spread, spread)
    games = frequencies.finished
    if not games:
        return Interval(math.nan, 0.0, 1.0)
    share = (counts + 1) / (games + 2)
    difference = share[:, None] - share
    margin = z * np.sqrt((share[:, None] + share - difference**2) / (games + 2)) + 1 / (games + 2)
    np.fill_diagonal(margin, 0)
    gap, high = spread / games, float((difference + margin).max())
    # The interval leaves out 0 only if the tests agree that some seats differ.
    exceeds = _clearly_exceeds(counts, frequencies.shared > 0, confidence)
    low = np.where(exceeds, difference - margin, 0).max()
    return Interval(gap, float(low), min(max(high, gap), 1.0))


def _clearly_exceeds(counts: Array, shared: bool, confidence: float) -> Array:
    """Whether each row's seat clearly has a greater chance than each column's.

    Each ordered pair gets an exact binomial test, with Bonferroni's correction, so the level
    holds however few the games. The test of equal seats must reject too, so that no finding
    stands beside a large p-value. If games are `shared`, that test is made of these same pairs.
    """
    pairs = max(len(counts) * (len(counts) - 1), 1)
    exceeds: Array = _so_lopsided(counts[:, None], counts) <= (1 - confidence) / pairs
    if exceeds.any() and not shared:
        exceeds &= math.exp(_test_equal_seats(*counts.tolist())[1]) <= 1 - confidence
    return exceeds


def _so_lopsided(more: Any, fewer: Any) -> Any:
    """The chance that the first of two equal seats gets at least `more` of their games."""
    from scipy.special import betainc

    return np.where(more > 0, betainc(more, fewer + 1, 0.5), 1.0)


def _test_every_pair(*by_seat: int) -> tuple[float, float]:
    """`_test_equal_seats` for games that may name several seats, where Pearson's test is wrong.

    It is the most lopsided pair's exact test, with Bonferroni's correction, and has no statistic.
    A game that both seats win only makes the pair look more even, so the level holds.
    """
    from scipy.stats import binom

    # The extremes are the most lopsided pair.
    more, fewer, pairs = max(by_seat), min(by_seat), len(by_seat) * (len(by_seat) - 1)
    if (tail := float(_so_lopsided(more, fewer))) > 1e-300:
        return math.nan, math.log(min(pairs * tail, 1.0))
    # The tail underflows, so use the geometric series that bounds it closely.
    first, ratio = float(binom.logpmf(more, more + fewer, 0.5)), fewer / (more + 1)
    return math.nan, math.log(pairs) + first - math.log1p(-ratio)


@lru_cache(maxsize=1024)  # One summary asks several times, and the test may resample.
def _test_equal_seats(*by_seat: int) -> tuple[float, float]:
    """Pearson's chi-square, and the natural logarithm of its p-value. Drawn games drop out."""
    from scipy.special import chdtrc

    counts = np.array(by_seat)
    expected = counts.sum() / len(counts)
    if not expected or len(counts) == 1:
        return math.nan, math.nan
    statistic = float(((counts - expected) ** 2).sum() / expected)
    if len(counts) == 2:
        p_value = min(2 * float(_so_lopsided(counts.max(), counts.min())), 1.0)
    elif expected < AMPLE:
        p_value = fit_test(counts, np.ones(len(counts)), sampled=False).p_value
    else:
        p_value = float(chdtrc(len(counts) - 1, statistic))
    if p_value > 1e-300:
        return statistic, math.log(p_value)
    # The p-value underflows, so use the tail's asymptotic series, which is accurate for x over 600.
    a, x = (len(counts) - 1) / 2, statistic / 2
    series = 1 + (a - 1) / x + (a - 1) * (a - 2) / x**2
    return statistic, (a - 1) * math.log(x) - x - math.lgamma(a) + math.log(series)
