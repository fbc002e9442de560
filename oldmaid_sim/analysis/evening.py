"""`evening`: each player's losses over several rounds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from oldmaid_sim.core import checks
from oldmaid_sim.core.checks import MAX_ROUNDS, Array
from oldmaid_sim.core.game import Game, check_game
from oldmaid_sim.core.tally import Frequencies, Tally
from oldmaid_sim.core.wording import counted, title_in_words
from oldmaid_sim.results import summary
from oldmaid_sim.results.formatting import format_intervals
from oldmaid_sim.results.result import Result, sources_of
from oldmaid_sim.results.statistics import Interval, check_confidence, normal_quantile, wilson
from oldmaid_sim.results.tables import in_unit
from oldmaid_sim.run.scheduler import Settings
from oldmaid_sim.run.simulate import Rng, games_wanted, seed_from
from oldmaid_sim.run.sweep import sweep

DEALERS = {
    "left": "the deal passes left",
    "loser": "the loser deals",
    "same": "the same player deals",
}
# If the loser deals, a distribution's work grows with the rounds times the cube of the players.
_MOST_WORK = 10_000 * 8**3
_STEPS = 9  # This many points are tried along one share's interval.
_FOURIER_ERROR = 1e-12  # A smaller chance is lost in a Fourier transform's rounding.


@dataclass(frozen=True, eq=False, repr=False)
class Evening(summary.Summarised):
    """Each player's losses over several rounds, as `evening` returns them.

    The players are numbered by their seats in the first round.

    Attributes
    ----------
    game : OldMaid
        The first round's rules.
    rounds : int
        How many rounds are played.
    dealer : str
        "left", "loser" or "same".
    results : tuple of Result
        One round with player 0 as the dealer, with player 1, and so on for all who can deal.
        In each the dealer is seat 0.
    """

    game: Game
    rounds: int
    dealer: str
    results: tuple[Result, ...]

    def losses(self, confidence: float = 0.95) -> pd.DataFrame:
        """Each player's mean number of rounds lost.

        Parameters
        ----------
        confidence : float
            The level of the intervals. They are for the mean, and not for one evening's luck.

        Returns
        -------
        DataFrame
            Indexed by `player`, with `estimate`, `low` and `high`.
        """
        index = pd.RangeIndex(self.game.players, name="player")
        means = _mean_losses(
            self._by_dealer, self.rounds, self.dealer, check_confidence(confidence)
        )
        return in_unit("mean", pd.DataFrame(means._asdict(), index).clip(0, self.rounds))

    def distribution(self, confidence: float = 0.95) -> pd.DataFrame:
        """Each player's chance of each number of losses.

        If the loser deals among more than 8 players, the rounds are limited to
        ``10_000 * (8 / players) ** 3``, which is 156 for 32 players.

        Returns
        -------
        DataFrame
            Indexed by `player` and `losses`, with `estimate`, `low` and `high`.

        Examples
        --------
        >>> night = om.evening(om.OldMaid(players=3), 10, dealer="same")
        >>> night.distribution()["estimate"].unstack()[0].round(3).tolist()  # never losing
        [0.102, 0.007, 0.006]
        """
        most = _MOST_WORK // self.game.players**3
        if self.dealer == "loser" and self.rounds > most:
            raise ValueError(
                f"when the loser deals among {self.game.players} players, a distribution takes too "
                f"long past {counted(most, 'round')}, and this evening has {self.rounds:,}; play "
                "fewer rounds, or use the mean losses"
            )
        index = pd.MultiIndex.from_product(
            [range(self.game.players), range(self.rounds + 1)], names=["player", "losses"]
        )
        check_confidence(confidence)
        by_player = loss_distributions(self._by_dealer, self.rounds, self.dealer, confidence)
        table = pd.DataFrame(np.hstack(list(by_player)).T, index, ["estimate", "low", "high"])
        return in_unit("share", table.clip(0, 1))

    @property
    def _by_dealer(self) -> list[Frequencies]:
        return [result._frequencies for result in self.results]

    @property
    def _is_exact(self) -> bool:
        return all(result.games is None for result in self.results)

    def _summary(self) -> summary.Summary:
        return evening_summary(self, self.results[0]._names)


def evening_source(evening: Evening) -> str:
    several = not evening._is_exact and len(set(map(id, evening.results))) > 1
    return f"one round{' for each dealer' if several else ''}: {sources_of(evening.results)}"


def evening_summary(evening: Evening, names: Sequence[str] | None) -> summary.Summary:
    columns = {
        "player": summary.seat_labels(evening.game.players, names, "deals first"),
        "mean losses": format_intervals(evening.losses().to_numpy().tolist(), "number"),
    }
    source = evening_source(evening) + ("" if evening._is_exact else summary.BRACKETS)
    fair = f"A fair share is {counted(round(evening.rounds / evening.game.players, 3), 'loss')}."
    rounds = counted(evening.rounds, "round")
    title = f"{title_in_words(evening.game)}: {rounds}, {DEALERS[evening.dealer]}"
    return summary.Summary(title, source, pd.DataFrame(columns), [fair])


def evening(
    game: Game | Result,
    rounds: int,
    dealer: str = "left",
    *,
    games: float | None = None,
    rng: Rng = None,
    precision: float | None = None,
    exact: bool = True,
    engine: str = "auto",
    workers: int | None = None,
    executor: Any = None,
    progress: bool | str = "auto",
) -> Evening:
    """Who loses how often in several rounds of Old Maid, calculated from one round's chances.

    Players keep their chairs and their skills, so with a bluffer each dealer's round is solved
    or simulated separately. `first` and `deal_from` follow the dealer.

    Parameters
    ----------
    game : OldMaid or Result
        The first round: a game from a deal, with one loser and no rule that names seats, or a
        result of one. If other dealers' rounds differ, they are solved or simulated as that
        result was.
    rounds : int
        From 1 to 10,000.
    dealer : {"left", "loser", "same"}
        Whether the deal passes to the left after a round, goes to the loser, or stays.
    exact : bool
        Solve a game that fits the solver. Otherwise it is simulated.
    games, rng, precision, engine, workers, executor, progress
        As for `simulate`, for each round that is simulated.

    Examples
    --------
    >>> om.evening(om.OldMaid(players=3), rounds=10).losses()["estimate"].round(2).tolist()
    [3.2, 3.39, 3.4]
    """
    first = game.game if isinstance(game, Result) else check_game(game)
    rounds = checks.whole_number("rounds", rounds, 1, MAX_ROUNDS, "the limit")
    dealer = checks.one_of("dealer", dealer, list(DEALERS))
    exact, wanted = checks.flag("exact", exact), games_wanted(games, precision)
    settings, seed = Settings(engine, workers, executor, progress), seed_from(rng)
    by_dealer = [
        first._evening_round(player) for player in _dealers_reached(first.players, rounds, dealer)
    ]
    found = {first._rules_key: _finished(game)} if isinstance(game, Result) else {}
    missing = {each._rules_key: each for each in by_dealer if each._rules_key not in found}
    if missing and isinstance(game, Result):
        if game._is_observed:
            raise ValueError(
                "these games were observed with one player dealing, and the players' skills "
                "differ, so they say nothing of the other dealers; use "
                + checks.setting("dealer", "same")
            )
        if game.games and game.seed is not None:  # The other rounds are simulated as this was.
            exact = False
            wanted = game.games if games is None and precision is None else wanted
            seed = game.seed if rng is None else seed
    if missing:
        runs = sweep(missing.values(), games=wanted, rng=seed, exact=exact, **vars(settings))
        found |= zip(missing, map(_finished, runs), strict=True)
    return Evening(first, rounds, dealer, tuple(found[each._rules_key] for each in by_dealer))


def _finished(result: Result) -> Result:
    if result._frequencies.unfinished:
        option = result.game._traits.cap_option
        raise ValueError(
            f"an evening needs a loser every round, but {result._frequencies.unfinished:,} of "
            f"{result.games:,} games were unfinished at {option}={result.game._traits.cap:,}; "
            f"raise {checks.term(option)}"
        )
    if undecided := result._frequencies.drawn + result._frequencies.shared:
        raise ValueError(
            f"an evening needs one loser every round, but {undecided:,} of {result.games:,} games "
            "ended with no loser or with several"
        )
    return result


# The arithmetic of an evening, from one round's chances.
#
# `chances[case, dealer, player]` is the chance that a player loses a round with that dealer. The
# first axis holds several cases, so that sampling error can be carried through in one pass.
# `by_dealer` has one round's frequencies for each dealer. One object may serve several dealers.


def _dealers_reached(players: int, rounds: int, dealer: str) -> range:
    if dealer == "same" or rounds == 1:
        return range(1)
    return range(min(players, rounds) if dealer == "left" else players)


def _mean_losses(
    by_dealer: Sequence[Frequencies], rounds: int, dealer: str, confidence: float
) -> Interval:
    """Each player's mean losses, with their intervals.

    Each independent share is moved across its Wilson interval in turn, and the changes in the
    mean are added in quadrature (MOVER).
    """
    chances, samples = _chances(by_dealer), _samples(by_dealer)
    (estimate,) = _means(chances, rounds, dealer)

    def margins(first: int) -> Array:
        squares = np.zeros((2, len(estimate)))
        for key, counts in samples.items():
            for moved in _moved_shares(counts, first, confidence):
                cases = _with_shares(chances, by_dealer, {key: moved})
                change = _means(cases, rounds, dealer) - estimate
                # This is the most by which a peak between two of the points can pass them.
                between = np.abs(np.diff(change, 2, axis=0)).max(axis=0) / 8
                squares += (between + np.max([-change, change], axis=1)).clip(0) ** 2
        return np.sqrt(squares)

    # If one tally serves all rounds, a player's own seat may be all that matters, so it goes first.
    if len(samples) == 1:
        below, above = np.transpose([margins(seat)[:, seat] for seat in range(len(estimate))])
    else:
        below, above = margins(0)
    return Interval(estimate, estimate - below, estimate + above)


def loss_distributions(
    by_dealer: Sequence[Frequencies], rounds: int, dealer: str, confidence: float
) -> Iterator[Interval]:
    """Yield each player's chance of each number of losses from 0 to `rounds`, with intervals.

    These chances are far from linear in the shares, so errors can't be added in quadrature.
    Instead the shares are drawn many times from their Dirichlet posterior, given the counts.
    """
    chances = _chances(by_dealer)
    players = chances.shape[2]
    estimates = (_distribution(chances, player, rounds, dealer) for player in range(players))
    if not (samples := _samples(by_dealer)):
        yield from (Interval(each, each, each) for each in estimates)
        return
    # The counts are the seed, so the same games always give the same intervals.
    rng = np.random.default_rng(np.concatenate(list(samples.values())))
    # A long evening makes each draw costly, and so does a large table if the loser deals.
    costly = rounds > 100 or (dealer == "loser" and players**2 * rounds > 20_000)
    draws = 119 if costly else 999
    shares = {
        key: rng.dirichlet(_weights(each, confidence), draws) for key, each in samples.items()
    }
    cases = _with_shares(chances, by_dealer, shares)
    # Noise exaggerates the differences between dealers, which thins the distribution's tails.
    # So the draws are also tried with each dealer's chances pulled towards the evening's average.
    average = np.average(cases, axis=1, weights=_deals(rounds, len(by_dealer)), keepdims=True)
    kept = max(_real_unevenness(counts, confidence) for counts in samples.values())
    both = np.concatenate([cases, average + kept * (cases - average)])
    for player, estimate in enumerate(estimates):
        yield _bounds(estimate, *np.split(_many_distributions(both, player, rounds, dealer), 2))


def _bounds(estimate: Array, drawn: Array, evened: Array) -> Interval:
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


def _chances(by_dealer: Sequence[Frequencies]) -> Array:
    """Build `chances`, with the estimates as its one case."""
    shares = [each.seat / (each.games if isinstance(each, Tally) else 1) for each in by_dealer]
    return np.array([[np.roll(row, dealer) for dealer, row in enumerate(shares)]], float)


def _with_shares(
    chances: Array, by_dealer: Sequence[Frequencies], shares: Mapping[int, Array]
) -> Array:
    """More cases. A round whose id is in `shares` takes its shares from there, a row a case."""
    cases, seats = chances.repeat(max(map(len, shares.values())), 0), np.arange(chances.shape[2])
    for dealer, each in enumerate(by_dealer):
        if id(each) in shares:
            cases[:, dealer] = shares[id(each)][:, seats - dealer]
    return cases


def _means(chances: Array, rounds: int, dealer: str) -> Array:
    """Each case's mean losses for each player."""
    if _dealers_are_known(rounds, dealer):
        return np.asarray(_deals(rounds, chances.shape[1]) @ chances)
    # Each binary digit of `rounds` doubles the rounds played so far, and a 1 adds another.
    losses, power = chances[:, :1], chances
    for digit in f"{rounds:b}"[1:]:
        losses, power = losses + losses @ power, power @ power
        if digit == "1":
            losses, power = chances[:, :1] + losses @ chances, power @ chances
    return losses[:, 0]


def _distribution(chances: Array, player: int, rounds: int, dealer: str) -> Array:
    """One case's distribution. Adding up positive terms keeps the smallest chances accurate."""
    if not _dealers_are_known(rounds, dealer):
        return np.asarray(_round_by_round(chances, player, rounds, 1e-300)[0])
    so_far = np.ones(1)
    for lost, deals in zip(chances[0, :, player], _deals(rounds, chances.shape[1]), strict=True):
        so_far = np.convolve(so_far, _binomial(deals, lost))
    return so_far


def _binomial(rounds: int, chance: Any) -> Array:
    """The chance of each number of losses. `chance` is one number, or one for each of those."""
    from scipy.special import betaln, xlog1py, xlogy

    lost, kept = np.arange(rounds + 1), np.arange(rounds, -1, -1)
    log_chance = xlogy(lost, chance) + xlog1py(kept, -chance) - betaln(lost + 1, kept + 1)
    return np.asarray(np.exp(log_chance) / (rounds + 1))


def _round_by_round(chances: Array, player: int, rounds: int, negligible: float) -> Array:
    """Each case's distribution if the loser deals, leaving out negligible numbers of losses."""
    # `state[case, losses - fewest, dealer]` is the chance of those losses and that next dealer.
    state, fewest = np.eye(1, chances.shape[1])[None], 0
    for _ in range(rounds):
        after = np.empty((len(chances), state.shape[1] + 1, state.shape[2]))
        np.matmul(state, chances, out=after[:, :-1])
        after[:, -1] = 0
        after[:, 1:, player] = after[:, :-1, player]
        after[:, 0, player] = 0
        first, last = (int(after[:, end].max() < negligible) for end in (0, -1))
        state, fewest = after[:, first : after.shape[1] - last], fewest + first
    return np.pad(state.sum(axis=2), [(0, 0), (fewest, rounds + 1 - fewest - state.shape[1])])


def _many_distributions(chances: Array, player: int, rounds: int, dealer: str) -> Array:
    """Many cases' distributions, quickly, most often from their characteristic functions."""
    # A matrix power pays only if there are many rounds for each player.
    if not _dealers_are_known(rounds, dealer) and rounds <= 50 * chances.shape[1]:
        return _round_by_round(chances, player, rounds, _FOURIER_ERROR / (100 * rounds))

    def characteristic(angle: float) -> Array:
        if _dealers_are_known(rounds, dealer):
            one_round = 1 + chances[:, :, player] * np.expm1(1j * angle)
            turns, more = divmod(rounds, chances.shape[1])
            return np.asarray(one_round.prod(axis=1) ** turns * one_round[:, :more].prod(axis=1))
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
    rounds, likeliest = drawn.shape[1] - 1, drawn.argmax(axis=1)
    lost = np.arange(rounds + 1)
    first, last = np.quantile(likeliest, [0.01, 0.99], method="weibull")
    height = _binomial(rounds, lost / rounds)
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
