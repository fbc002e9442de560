"""The arithmetic of an evening, from one round's chances.

`chances[case, dealer, player]` is the chance that a player loses a round with that dealer. The
first axis holds several cases, so that sampling error can be carried through in one pass.
`by_dealer` has one round's frequencies for each dealer. One object may serve several dealers.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.core.tally import Frequencies, Tally
from oldmaid_sim.stats.intervals import Interval, normal_quantile, wilson

_STEPS = 9  # This many points are tried along one share's interval.
_FOURIER_ERROR = 1e-12  # A smaller chance is lost in a Fourier transform's rounding.


def dealers_reached(players: int, rounds: int, dealer: str) -> range:
    if dealer == "same" or rounds == 1:
        return range(1)
    return range(min(players, rounds) if dealer == "left" else players)


def mean_losses(
    by_dealer: Sequence[Frequencies], player: int, rounds: int, dealer: str, confidence: float
) -> Interval:
    """A player's mean losses, with their interval.

    Each independent share is moved across its Wilson interval in turn, and the changes in the
    mean are added in quadrature (MOVER).
    """
    estimate = _mean(_chances(by_dealer, {}), player, rounds, dealer)[0]
    below = above = 0.0
    for key, counts in _samples(by_dealer).items():
        for moved in _moved_shares(counts, player, confidence):
            change = _mean(_chances(by_dealer, {key: moved}), player, rounds, dealer) - estimate
            # This is the most by which a peak between two of the points can pass them.
            between = np.abs(np.diff(change, 2)).max() / 8
            below = np.hypot(below, max(between - change.min(), 0))
            above = np.hypot(above, max(between + change.max(), 0))
    return Interval(estimate, estimate - below, estimate + above)


def loss_distribution(
    by_dealer: Sequence[Frequencies], player: int, rounds: int, dealer: str, confidence: float
) -> Interval:
    """A player's chance of each number of losses from 0 to `rounds`, with intervals.

    These chances are far from linear in the shares, so errors can't be added in quadrature.
    Instead the shares are drawn many times from their Dirichlet posterior, given the counts.
    """
    estimate = _distribution(_chances(by_dealer, {})[0], player, rounds, dealer)
    if not (samples := _samples(by_dealer)):
        return Interval(estimate, estimate, estimate)
    # The counts are the seed, so the same games always give the same intervals.
    rng = np.random.default_rng(np.concatenate(list(samples.values())))
    draws = 999 if rounds <= 100 else 119  # A long evening makes each draw costly.
    shares = {
        key: rng.dirichlet(_weights(each, confidence), draws) for key, each in samples.items()
    }
    cases = _chances(by_dealer, shares)
    # Noise exaggerates the differences between dealers, which thins the distribution's tails.
    # So the draws are also tried with each dealer's chances pulled towards the evening's average.
    average = np.average(cases, axis=1, weights=_deals(rounds, len(by_dealer)), keepdims=True)
    kept = max(_real_unevenness(counts, confidence) for counts in samples.values())
    drawn, evened = (
        _distributions_by_fourier(each, player, rounds, dealer)
        for each in (cases, average + kept * (cases - average))
    )
    lows, highs = np.quantile([drawn, evened], [0.025, 0.975], axis=1, method="weibull").clip(0)
    low, high = (lows.min(axis=0) - _FOURIER_ERROR).clip(0), highs.max(axis=0) + _FOURIER_ERROR
    # Near a chance's maximum nearly every draw falls below the truth, and near a minimum above
    # it. So each side of the interval also reaches as far as the other does.
    return Interval(
        estimate,
        np.min([low, estimate, estimate**2 / high], axis=0),
        np.max([high, 2 * estimate - low, _peaks(drawn)], axis=0),
    )


def _dealers_are_known(rounds: int, dealer: str) -> bool:
    """Whether each round's dealer is fixed beforehand, which makes the rounds independent."""
    return dealer != "loser" or rounds == 1


def _deals(rounds: int, dealers: int) -> Array:
    """How many rounds each dealer has, if they take turns."""
    return np.bincount(np.arange(rounds) % dealers, minlength=dealers)


def _samples(by_dealer: Sequence[Frequencies]) -> dict[int, Array]:
    """The counts of each distinct round that has sampling error, by the id of its tally."""
    return {id(each): each.seat for each in by_dealer if isinstance(each, Tally)}


def _chances(by_dealer: Sequence[Frequencies], cases: Mapping[int, Array]) -> Array:
    """Build `chances`. A round whose id is in `cases` takes its shares from there, a row a case."""
    shares = [
        cases.get(
            id(each), np.array([each.seat], float) / (each.games if isinstance(each, Tally) else 1)
        )
        for each in by_dealer
    ]
    by_player = [np.roll(rows, dealer, axis=1) for dealer, rows in enumerate(shares)]
    return np.stack(np.broadcast_arrays(*by_player), axis=1)


def _mean(chances: Array, player: int, rounds: int, dealer: str) -> Array:
    cases, dealers, _ = chances.shape
    if _dealers_are_known(rounds, dealer):
        return np.asarray(chances[:, :, player] @ _deals(rounds, dealers))
    # One more state keeps the running total, so that a matrix power plays all the rounds.
    step = np.zeros((cases, dealers + 1, dealers + 1))
    step[:, :-1, :-1], step[:, :-1, -1], step[:, -1, -1] = chances, chances[:, :, player], 1
    return np.asarray(np.linalg.matrix_power(step, rounds)[:, 0, -1])


def _distribution(chances: Array, player: int, rounds: int, dealer: str) -> Array:
    """One case's distribution. Adding one round at a time keeps the smallest chances accurate."""
    if _dealers_are_known(rounds, dealer):
        so_far = np.ones(1)
        for lost in np.resize(chances[:, player], rounds):
            so_far = np.convolve(so_far, [1 - lost, lost])
        return so_far
    state = np.zeros((len(chances), rounds + 1))
    state[0, 0], start, stop = 1, 0, 1
    for _ in range(rounds):
        by_loser = chances.T @ state[:, start:stop]
        state[:, start:stop] = by_loser
        state[player, start] = 0
        state[player, start + 1 : stop + 1] = by_loser[player]
        # In a long evening most numbers of losses are too unlikely for a float, so skip those.
        possible = start + np.flatnonzero(state[:, start : stop + 1].sum(axis=0) > 1e-300)
        state[:, start : possible[0]] = state[:, possible[-1] + 1 : stop + 1] = 0
        start, stop = possible[0], possible[-1] + 1
    return np.asarray(state.sum(axis=0))


def _distributions_by_fourier(chances: Array, player: int, rounds: int, dealer: str) -> Array:
    """Many cases' distributions, quickly, from their characteristic functions."""

    def characteristic(angle: float) -> Array:
        if _dealers_are_known(rounds, dealer):
            one_round = 1 + chances[:, :, player] * np.expm1(1j * angle)
            return np.asarray(np.prod(one_round ** _deals(rounds, chances.shape[1]), axis=1))
        step = chances.astype(complex)
        step[:, :, player] *= np.exp(1j * angle)
        return np.asarray(np.linalg.matrix_power(step, rounds)[:, 0].sum(axis=1))

    # A small angle gives each case's mean and spread, and so a window that holds its losses.
    near_zero = rounds * np.log(characteristic(1 / rounds))
    mean, spread = near_zero.imag, np.sqrt(2 * rounds * np.abs(near_zero.real))
    width = min(int(16 * spread.max()) + 40, rounds + 1)
    start = np.clip(mean.astype(int) - width // 2, 0, rounds + 1 - width)
    values = [characteristic(-2 * np.pi * share) for share in np.fft.rfftfreq(width)]
    wrapped = np.fft.irfft(np.column_stack(values), width)
    cases, losses = np.arange(len(chances))[:, None], start[:, None] + np.arange(width)
    distributions = np.zeros((len(chances), rounds + 1))
    distributions[cases, losses] = wrapped[cases, losses % width]
    return distributions


def _weights(counts: Array, confidence: float) -> Array:
    """The parameters of a Dirichlet distribution whose middle 95% stands for `confidence`.

    Fewer games spread it further. Half a game is added for each seat, so that none is ruled
    out, but the total stays as it was, since more games would narrow it.
    """
    scaled = counts * (normal_quantile(0.95) / normal_quantile(confidence)) ** 2
    return np.asarray((scaled + 0.5) * scaled.sum() / (scaled + 0.5).sum())


def _real_unevenness(counts: Array, confidence: float) -> float:
    """How much of the difference between seats in a draw can't be put down to noise, from 0 to 1.

    The games' noise adds about the degrees of freedom to Pearson's statistic for equal seats,
    and a draw adds as much again.
    """
    statistic, freedom = counts.var() * len(counts) / counts.mean(), len(counts) - 1
    noise = freedom + normal_quantile(confidence) * np.sqrt(2 * freedom)
    return float(np.sqrt(max(statistic - noise, 0) / (statistic + freedom)))


def _peaks(drawn: Array) -> Array:
    """An upper bound on the chance of each number of losses that could be the most likely one.

    With few games or many rounds, each draw is a narrow peak in a place of its own. The true
    peak may lie between them. Its height varies from place to place much as a binomial's does.
    """
    from scipy.special import betaln, xlogy

    rounds, likeliest = drawn.shape[1] - 1, drawn.argmax(axis=1)
    lost, kept = np.arange(rounds + 1), np.arange(rounds, -1, -1)
    first, last = np.quantile(likeliest, [0.01, 0.99], method="weibull")
    log_height = xlogy(lost, lost / rounds) + xlogy(kept, kept / rounds)
    height = np.exp(log_height - betaln(lost + 1, kept + 1)) / (rounds + 1)
    tallest = 1.01 * (drawn.max(axis=1) / height[likeliest]).max()
    return np.where((first < last) & (first <= lost) & (lost <= last), tallest * height, 0)


def _moved_shares(counts: Array, first: int, confidence: float) -> Iterator[Array]:
    """For each seat but one, yield all seats' shares as that seat's share crosses its interval.

    A seat's share of the games that earlier seats did not lose is independent of theirs.
    """
    order = sorted(range(len(counts)), key=lambda seat: (seat != first, counts[seat]))
    for place, seat in enumerate(order[:-1]):
        later = order[place + 1 :]
        rest = counts[later].sum()
        if not (games := counts[seat] + rest):
            return
        _, low, high = wilson(counts[seat], games, confidence)
        share = np.linspace(low, high, _STEPS)
        split = counts[later] / rest if rest else np.full(len(later), 1 / len(later))
        moved = np.tile(counts.astype(float), (_STEPS, 1))
        moved[:, seat] = games * share
        moved[:, later] = games * np.outer(1 - share, split)
        yield moved / counts.sum()
