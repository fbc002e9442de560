"""Pearson's test of whether some counts fit a model, and the number of games that it needs.

The test keeps its level in small samples. If the model is itself a sample, the two are tested as
a two-row table with fixed totals, which allows for the model's own error.
"""

import math
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.core.tally import Frequencies, Tally

AMPLE = 25  # The chi-square distribution is used if every expected count is at least this.
_MOST_LISTED = 20_000  # With no more possible samples than this, the p-value is exact.
_TRIALS = 19_999
_POWER_SLACK = 0.02  # `games_to_reject` accepts this much less power than was asked for.
_ENDLESS = 10**9  # Taking a few games from this many changes no share.


class Fit(NamedTuple):
    p_value: float
    chi_square: float
    method: str


def fit_summary(frequencies: Tally, model: Frequencies) -> dict[str, Any]:
    sampled = isinstance(model, Tally)
    seats = fit_test(frequencies.seat, model.seat, sampled=sampled)
    summary = {**seats._asdict(), "games": frequencies.finished}
    if frequencies.length.any() and model.length.any():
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
    games, kinds, whole = int(counts.sum()), len(counts), weights.sum()
    expected = games * weights / whole
    scale = whole / (whole - games) if sampled else 1.0

    def statistic(samples: Array) -> Any:
        return scale * ((samples - expected) ** 2 / expected).sum(axis=-1)

    found = float(statistic(counts))
    as_far = found * (1 - 1e-9)  # A tie counts as extreme, whichever way it was rounded.
    totals = weights.astype(np.int64) if sampled and whole < _ENDLESS else None
    if kinds == 1:
        return Fit(1.0, 0.0, "exact")
    if _can_list(games, kinds):
        samples, chances = _every_sample(games, weights / whole, totals)
        return Fit(min(float(chances[statistic(samples) >= as_far].sum()), 1.0), found, "exact")
    if expected.min() >= AMPLE:
        return Fit(float(chdtrc(kinds - 1, found)), found, "chi-square")
    # The counts are the seed, so the same data get the same answer, and other data other trials.
    rng = np.random.default_rng(counts.tolist())
    if totals is None:
        samples = rng.multinomial(games, weights / whole, _TRIALS)
    else:
        samples = rng.multivariate_hypergeometric(totals, games, _TRIALS)
    return Fit((1 + int((statistic(samples) >= as_far).sum())) / (1 + _TRIALS), found, "resampled")


def games_to_reject(truth: Array, model: Array, power: float, level: float) -> int | float:
    """The games after which the test rejects `model` with this power, if `truth` is right.

    Both hold chances that add up to 1. Pearson's statistic then has a noncentral chi-square
    distribution, whose noncentrality is the number of games times the effect size.
    """
    from scipy.special import chdtri, chndtrinc

    needed = math.inf
    if (effect := effect_size(truth, model)) > 1e-18 and (freedom := np.sum(model > 0) - 1):
        needed = float(chndtrinc(chdtri(freedom, level), freedom, 1 - power)) / effect
    if impossible := truth[model == 0].sum():  # One game that the model rules out rejects it.
        needed = min(needed, math.log(1 - power) / math.log1p(-min(impossible, 1 - 1e-12)))
    if math.isinf(needed):
        return needed
    games, possible = max(math.ceil(needed), 1), model > 0
    # In a few games the exact test can fall well short of the formula's power, so check it.
    while not impossible and _can_list(games, int(possible.sum())):
        if _exact_power(games, truth[possible], model[possible], level) > power - _POWER_SLACK:
            break
        games += 1
    return games


def effect_size(truth: Array, model: Array) -> float:
    """What each game adds to Pearson's statistic on average: the square of Cohen's w."""
    possible = model > 0
    return float(((truth - model)[possible] ** 2 / model[possible]).sum())


def _exact_power(games: int, truth: Array, model: Array, level: float) -> float:
    samples, by_model = _every_sample(games, model, None)
    statistics = ((samples - games * model) ** 2 / model).sum(axis=1)
    order = np.argsort(statistics)
    tails = by_model[order][::-1].cumsum()[::-1]
    p_values = tails[np.searchsorted(statistics[order], statistics * (1 - 1e-9))]
    return float(_every_sample(games, truth, None)[1][p_values < level].sum())


def _can_list(games: int, kinds: int) -> bool:
    return math.comb(games + kinds - 1, kinds - 1) <= _MOST_LISTED


def _every_sample(games: int, shares: Array, totals: Array | None) -> tuple[Array, Array]:
    """Every possible set of counts and its chance: multinomial, or hypergeometric with `totals`."""
    from scipy.special import gammaln, softmax, xlogy

    places = games + len(shares) - 1
    dividers = np.array(list(combinations(range(places), len(shares) - 1)))
    samples = np.diff(dividers, prepend=-1, append=places) - 1
    if totals is None:
        weight = xlogy(samples, shares)
    else:
        samples = samples[(samples <= totals).all(axis=1)]
        weight = -gammaln(totals - samples + 1)
    return samples, softmax((weight - gammaln(samples + 1)).sum(axis=1))
