"""Intervals for shares and means, and tests of whether counts fit a model."""

import math
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.tally import CounterSums, Frequencies, Observed, Tally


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


def clopper_pearson(count: Any, games: int, risk: float) -> Interval:
    """An interval for a share that, unlike Wilson's, keeps its risk however few the games."""
    from scipy.special import betaincinv

    low = betaincinv(count, games - count + 1, risk / 2) if count else 0.0
    high = 1 - betaincinv(games - count, count + 1, risk / 2) if count < games else 1.0
    return Interval(float(count / games), float(low), float(high))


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


# Pearson's test of whether some counts fit a model, and the number of games that it needs.
#
# The test keeps its level in small samples. If the model is itself a sample, the two are tested as
# a two-row table with fixed totals, which allows for the model's own error.


AMPLE = 25  # The chi-square distribution is used if every expected count is at least this.
_MOST_LISTED = 20_000  # With no more possible samples than this, the p-value is exact.
_TRIALS = 19_999
_SURE = 0.9995  # That many trials can't vouch for a higher power than this.
_MOST_TRIED = 10**15  # The power is not tried with more games than this.
_ENDLESS = 10**9  # Taking a few games from this many changes no share.


class Fit(NamedTuple):
    p_value: float
    chi_square: float
    method: str


def fit_summary(frequencies: Tally, model: Frequencies) -> dict[str, Any]:
    sampled, sides = isinstance(model, Tally), (frequencies, model)
    # Observed games leave out draws. The other side's can be left out too, but not their lengths.
    draws = any(side.drawn for side in sides)
    draws_left_out = draws and any(isinstance(side, Observed) for side in sides)
    counts, weights = (
        np.append(side.seat, side.drawn) if draws and not draws_left_out else side.seat
        for side in sides
    )
    summary = {**fit_test(counts, weights, sampled=sampled)._asdict(), "games": int(counts.sum())}
    if frequencies.length.any() and model.length.any() and not draws_left_out:
        size = max(len(frequencies.length), len(model.length))
        seen, expected = (
            np.pad(each, (0, size - len(each))) for each in (frequencies.length, model.length)
        )
        # These bands of length depend on the totals alone, so they don't affect the test's level.
        so_far = np.cumsum(expected + seen if sampled else expected)
        ends = np.searchsorted(so_far, so_far[-1] * np.array([0.25, 0.5, 0.75]))
        band = np.searchsorted(ends, np.arange(size))
        banded = np.bincount(band, seen).astype(np.int64), np.bincount(band, expected)
        summary["length_p_value"] = fit_test(*banded, sampled=sampled).p_value
    return summary


def fit_test(counts: Array, model: Array, *, sampled: bool) -> Fit:
    """`model` holds chances, or if `sampled` the counts of other games."""
    from scipy.special import chdtrc

    weights = model.astype(float)
    if sampled:
        weights = weights + counts
        counts = min(counts, model.astype(np.int64), key=np.sum)
    possible = weights > 0
    if counts[~possible].any():
        return Fit(0.0, math.inf, "exact")
    counts, weights = counts[possible], weights[possible]
    games, kinds = int(counts.sum()), len(counts)
    found = float(_pearson(counts, weights, sampled))
    as_far = found * (1 - 1e-9)  # A tie counts as extreme, whichever way it was rounded.
    if kinds == 1:
        return Fit(1.0, 0.0, "exact")
    if _uses_chi_square(games, weights):
        return Fit(float(chdtrc(kinds - 1, found)), found, "chi-square")
    if _can_list(games, kinds):
        samples, chances = _every_sample(games, weights, sampled)
        p_value = float(chances[_pearson(samples, weights, sampled) >= as_far].sum())
        return Fit(min(p_value, 1.0), found, "exact")
    # The counts are the seed, so the same data get the same answer, and other data other trials.
    samples = _trials(games, weights, sampled, np.random.default_rng(counts.tolist()))
    further = int((_pearson(samples, weights, sampled) >= as_far).sum())
    return Fit((1 + further) / (1 + _TRIALS), found, "resampled")


def games_to_reject(
    truth: Array, model: Array, power: float, level: float, *, sampled: bool
) -> int | float:
    """The games after which `fit_test` rejects `model` with this power, if `truth` is right.

    The first guess takes Pearson's statistic to have a noncentral chi-square distribution. That
    is far out for very uneven chances, so the guess is moved until the test itself has the power.
    """
    from scipy.special import chdtri, chndtrinc, ndtri

    shares, guess = model / model.sum(), math.inf
    if (effect := effect_size(truth, shares)) > 1e-18 and (freedom := np.sum(model > 0) - 1):
        guess = float(chndtrinc(chdtri(freedom, level), freedom, 1 - power)) / effect
    if impossible := truth[model == 0].sum():  # One game that the model rules out rejects it.
        guess = min(guess, math.log(1 - power) / math.log1p(-min(impossible, 1 - 1e-12)))
    # With endless games, the test would be of the model's own games against the true chances.
    if math.isinf(guess) or (sampled and fit_test(model, truth, sampled=False).p_value >= level):
        return math.inf
    if (games := max(math.ceil(guess), 1)) > _MOST_TRIED:
        return games
    while (reached := _power(games, truth, model, level, sampled)) > (1 + power) / 2 and games > 1:
        games = games * 9 // 10
    while reached < min(power, _SURE):
        if games > _MOST_TRIED:
            return math.inf
        games += math.ceil(games * np.clip((ndtri(power) - ndtri(reached)) / 3, 0.005, 0.25))
        reached = _power(games, truth, model, level, sampled)
    return games


def effect_size(truth: Array, model: Array) -> float:
    """What each game adds to Pearson's statistic on average: the square of Cohen's w."""
    possible = model > 0
    return float(((truth - model)[possible] ** 2 / model[possible]).sum())


def stands_out(truth: Array, model: Array, noise: float) -> bool:
    """Whether sampled chances differ clearly enough to fix `games_to_reject`.

    Sampling adds about `noise`, which is 1 / games, to the effect size for each seat. Once the
    effect is 100 times that, the answer's standard error is a fifth of the answer.
    """
    return effect_size(truth, model) >= (100 + len(truth)) * noise


def fewest_to_reject(counts: Array, model: Array) -> float:
    """A rough lower bound on `games_to_reject`, from counts that don't stand out.

    It takes the largest effect in their 95% confidence region, a level of 0.05 and a power of 0.8.
    """
    from scipy.special import chdtri, chndtrinc

    freedom = np.count_nonzero(model) - 1
    critical, seen = chdtri(freedom, 0.05), effect_size(counts / counts.sum(), model)
    largest = (math.sqrt(seen) + math.sqrt(critical / counts.sum())) ** 2
    return float(chndtrinc(critical, freedom, 0.2) / largest)


def _power(games: int, truth: Array, model: Array, level: float, sampled: bool) -> float:
    """The chance that `fit_test` rejects the model, or a lower bound if it is found by trials."""
    from scipy.special import chdtrc

    rng, possible = np.random.default_rng(0), (model > 0) | (sampled & (truth > 0))
    if listed := games < _MOST_LISTED and _can_list(games, int(np.sum(truth > 0))):
        some, chances = _every_sample(games, truth[truth > 0], sampled=False)
        samples = np.zeros((len(some), len(truth)), np.int64)
        samples[:, truth > 0] = some
    else:
        samples = _trials(games, truth, False, rng)
    ruled_out, samples = samples[:, ~possible].any(axis=1), samples[:, possible]
    weights = model[possible].astype(float)
    if sampled:
        # Each sample has totals of its own, and the typical totals stand in for them in the
        # p-values. That parts statistics that should tie, so near ones count as ties.
        found = 0.98 * _pearson(samples, weights + samples, sampled)
        games, weights = min(games, int(model.sum())), weights + np.ceil(games * truth[possible])
    else:
        found = (1 - 1e-9) * _pearson(samples, weights, sampled)
    if len(weights) == 1:
        p_values = np.ones(len(samples))
    elif _uses_chi_square(games, weights):
        p_values = chdtrc(len(weights) - 1, found)
    elif _can_list(games, len(weights)):
        others, by_model = _every_sample(games, weights, sampled)
        order = np.argsort(statistics := _pearson(others, weights, sampled))
        tails = np.append(by_model[order][::-1].cumsum()[::-1], 0)
        p_values = tails[np.searchsorted(statistics[order], found)]
    else:
        statistics = np.sort(_pearson(_trials(games, weights, sampled, rng), weights, sampled))
        further = _TRIALS - np.searchsorted(statistics, found)
        p_values = wilson(further, _TRIALS, 0.99).high  # The test will draw other trials.
    if sampled and listed:  # The stand-in could misjudge a sample likely enough to matter.
        for row in np.flatnonzero(chances > 0.005):
            p_values[row] = fit_test(samples[row], model[possible], sampled=True).p_value
    rejected = ruled_out | (p_values < level)
    return float(chances @ rejected if listed else wilson(rejected.sum(), _TRIALS, 0.99).low)


def _pearson(samples: Array, weights: Array, sampled: bool) -> Any:
    """Pearson's statistic. If `sampled`, the weights are the totals of a two-row table."""
    games, whole = samples.sum(axis=-1, keepdims=True), weights.sum(axis=-1, keepdims=True)
    expected = (games * weights / whole).clip(1e-300)
    scale = whole / (whole - games) if sampled else 1.0
    return (scale * (samples - expected) ** 2 / expected).sum(axis=-1)


def _can_list(games: int, kinds: int) -> bool:
    return math.comb(games + kinds - 1, kinds - 1) <= _MOST_LISTED


def _uses_chi_square(games: int, weights: Array) -> bool:
    return not _can_list(games, len(weights)) and games * weights.min() / weights.sum() >= AMPLE


def _trials(games: int, weights: Array, sampled: bool, rng: np.random.Generator) -> Array:
    """Random sets of counts: multinomial, or if `sampled` hypergeometric."""
    if sampled and weights.sum() < _ENDLESS:
        return rng.multivariate_hypergeometric(weights.astype(np.int64), games, _TRIALS)
    return rng.multinomial(games, weights / weights.sum(), _TRIALS)


def _every_sample(games: int, weights: Array, sampled: bool) -> tuple[Array, Array]:
    """Every set of counts that `_trials` can give, and its chance."""
    from scipy.special import gammaln, softmax, xlogy

    places = games + len(weights) - 1
    dividers = np.array(list(combinations(range(places), len(weights) - 1)), np.int64)
    samples = np.diff(dividers, prepend=-1, append=places) - 1
    if sampled and weights.sum() < _ENDLESS:
        samples = samples[(samples <= weights).all(axis=1)]
        weight = -gammaln(weights - samples + 1)
    else:
        weight = xlogy(samples, weights / weights.sum())
    return samples, softmax((weight - gammaln(samples + 1)).sum(axis=1))
