import warnings
from itertools import product

import numpy as np
import pytest
from scipy import stats
from support import SIGMAS, UNLIKELY, covers_about_95_percent, fit_p_value, means_agree

import oldmaid_sim as om
from oldmaid_sim.analysis.evening import loss_distributions
from oldmaid_sim.core.tally import Tally

THREE = om.OldMaid(players=3)
SMALL = om.OldMaid(players=3, deck=om.Deck.pairs(4))
BLUFFER = SMALL.replace(bluff=[1, 20, 1], read=[1, 1, 4], first=-1)
DEALERS = ["same", "left", "loser"]


@pytest.mark.parametrize(
    ("dealer", "losses"),
    [("same", [2.04, 3.94, 4.02]), ("left", [3.20, 3.39, 3.40]), ("loser", [3.23, 3.38, 3.39])],
)
def test_ten_rounds_among_three(dealer, losses):
    table = om.evening(THREE, 10, dealer).losses()
    assert table["estimate"].round(2).tolist() == losses
    assert (table["low"] == table["estimate"]).all()
    assert (table["high"] == table["estimate"]).all()


def next_dealer(dealer, dealing, loser):
    return {"same": dealing, "left": (dealing + 1) % 3, "loser": loser}[dealer]


@pytest.mark.parametrize("dealer", DEALERS)
@pytest.mark.parametrize("rounds", [1, 2, 5])
def test_every_run_of_losers_adds_up_to_the_distribution(dealer, rounds):
    night = om.evening(BLUFFER, rounds, dealer)
    by_seat = [result.loss_by_seat()["estimate"] for result in night.results]
    expected = np.zeros((3, rounds + 1))
    for losers in product(range(3), repeat=rounds):
        chance, dealing = 1.0, 0
        for loser in losers:
            chance *= by_seat[dealing][(loser - dealing) % 3]
            dealing = next_dealer(dealer, dealing, loser)
        expected[range(3), np.bincount(losers, minlength=3)] += chance
    assert night.distribution()["estimate"].unstack().to_numpy() == pytest.approx(expected)
    assert night.losses()["estimate"].tolist() == pytest.approx(expected @ np.arange(rounds + 1))


def played_out(dealer, rounds, evenings):
    """Each evening's losses by chair. The deal and the first turn move, and the seats stay put."""
    losses, dealing = np.zeros((evenings, 3), int), np.zeros(evenings, int)
    for played in range(rounds):
        losers = np.zeros(evenings, int)
        for chair in np.unique(dealing).tolist():
            game = BLUFFER.replace(deal_from=(chair + 1) % 3, first=(chair - 1) % 3)
            tables = dealing == chair
            losers[tables] = om.records(game, tables.sum(), rng=played, engine="numpy")["loser"]
        losses[range(evenings), losers] += 1
        dealing = next_dealer(dealer, dealing, losers)
    return losses


@pytest.mark.parametrize("dealer", DEALERS)
def test_evenings_played_out_with_a_bluffer(dealer):
    losses = played_out(dealer, 5, 20_000)
    night = om.evening(BLUFFER, 5, dealer)
    mean, spread = losses.mean(axis=0), losses.var(axis=0)
    assert means_agree(mean, night.losses()["estimate"].to_numpy(), spread, 20_000)
    for player in range(3):
        chances = night.distribution().loc[player, "estimate"]
        assert fit_p_value(np.bincount(losses[:, player]), chances) > 1e-6
    if dealer != "same":  # skills that moved round with the deal would be caught
        wrong = om.Evening(BLUFFER, 5, dealer, night.results[:1] * 3)
        assert not means_agree(mean, wrong.losses()["estimate"].to_numpy(), spread, 20_000)


def resampled(night, games, rng):
    samples = {
        id(result): om.Result(
            result.game,
            1,
            "numpy",
            1,
            Tally(
                games,
                rng.multinomial(games, result._frequencies.seat / (result.games or 1)),
                np.array([games]),
                {},
            ),
        )
        for result in night.results
    }
    results = tuple(samples[id(result)] for result in night.results)
    return om.Evening(night.game, night.rounds, night.dealer, results)


@pytest.mark.parametrize(
    ("game", "dealer", "games"),
    [(THREE, "left", 2000), (THREE, "loser", 2000), (BLUFFER, "loser", 2000), (THREE, "same", 40)],
)
@pytest.mark.slow
def test_the_intervals_of_mean_losses_cover(game, dealer, games):
    truth, rng = om.evening(game, 4, dealer), np.random.default_rng(1)
    mean = truth.losses().loc[0, "estimate"]
    rows = [resampled(truth, games, rng).losses().loc[0] for _ in range(200)]
    assert covers_about_95_percent([row.low <= mean <= row.high for row in rows])


@pytest.mark.parametrize(
    ("game", "rounds", "dealer", "games"),
    [
        (THREE, 10, "left", 20),
        (THREE, 10, "left", 200),
        (THREE, 4, "loser", 2000),
        (THREE, 120, "same", 20),
        (BLUFFER, 2, "loser", 20),
        (om.observed(om.OldMaid(12), dict.fromkeys(range(12), 1)), 13, "left", 20),
    ],
)
@pytest.mark.slow
def test_every_cell_of_the_distribution_is_covered(game, rounds, dealer, games):
    truth, rng, trials = om.evening(game, rounds, dealer), np.random.default_rng(1), 150
    chances, hits = truth.distribution().loc[0, "estimate"].to_numpy(), 0
    for _ in range(trials):
        by_dealer = [each._frequencies for each in resampled(truth, games, rng).results]
        _, low, high = next(loss_distributions(by_dealer, rounds, dealer, 0.95))
        hits += (low <= chances) & (chances <= high)
    assert stats.binom.cdf(hits.min(), trials, 0.95) > UNLIKELY


@pytest.mark.parametrize("confidence", [0.5, 0.95, 0.9999])
def test_the_distributions_intervals_are_about_as_wide_as_the_errors(confidence):
    seen = om.observed(om.OldMaid(2), {0: 30_000, 1: 70_000})
    _, low, high = seen.loss_by_seat(confidence).iloc[0, :3]
    always = om.evening(seen, 3, "same").distribution(confidence).loc[0, 3]
    # A tail quantile of 999 draws has a standard error of 4.3% of its distance from the centre.
    assert always.high - always.low == pytest.approx(high**3 - low**3, rel=SIGMAS * 0.043)


@pytest.mark.parametrize("dealer", DEALERS)
def test_a_long_evening(dealer):
    night = resampled(om.evening(BLUFFER, 2000, dealer), 10**14, np.random.default_rng(1))
    table = night.distribution()
    chances = table["estimate"].unstack().to_numpy()
    assert chances.sum(axis=1) == pytest.approx(1)
    assert chances @ np.arange(2001) == pytest.approx(night.losses()["estimate"].to_numpy())
    # The bounds come by another method, and close in on the estimates with so many games.
    assert (table["high"] - table["low"]).max() < 1e-5


@pytest.mark.parametrize("rounds", [7, 150, 151])
def test_the_bounds_close_in_on_the_estimates_if_the_loser_deals(rounds):
    night = resampled(om.evening(BLUFFER, rounds, "loser"), 10**14, np.random.default_rng(1))
    table = night.distribution()
    assert (table["high"] - table["low"]).max() < 1e-5


def test_a_large_table_where_the_loser_deals():
    seen = om.observed(om.OldMaid(32), dict.fromkeys(range(32), 1000))
    chances = om.evening(seen, 20, "loser").distribution()["estimate"].unstack().to_numpy()
    assert chances == pytest.approx(np.tile(stats.binom.pmf(range(21), 20, 1 / 32), (32, 1)))
    long = om.evening(seen, 157, "loser")
    with pytest.raises(ValueError, match=r"32 players.* past 156 rounds"):
        long.distribution()
    assert long.losses()["estimate"].tolist() == pytest.approx([157 / 32] * 32)


def test_tiny_chances_stay_accurate():
    night = om.evening(om.observed(om.OldMaid(2), {0: 50, 1: 50}), 500, "loser")
    assert night.distribution().loc[(0, 0), "estimate"] == pytest.approx(0.5**500, rel=1e-9, abs=0)


def test_an_intervals_width_is_the_spread_of_the_estimates():
    truth, rng = om.evening(BLUFFER, 7, "left"), np.random.default_rng(2)
    variances = [
        result._frequencies.seat * (1 - result._frequencies.seat) for result in truth.results
    ]
    variance = sum(deals**2 * np.roll(variances[d], d) for d, deals in enumerate([3, 2, 2])) / 1e8
    table = resampled(truth, 10**8, rng).losses()
    assert (table.high - table.low).tolist() == pytest.approx(3.92 * np.sqrt(variance), rel=1e-3)


def test_a_chance_at_its_peak_is_covered():
    """No share makes two losses in four likelier than a half does."""
    for lost in range(41, 60):
        seen = om.observed(om.OldMaid(2), {0: lost, 1: 100 - lost})
        assert om.evening(seen, 4, "same").distribution().loc[(0, 2), "high"] >= 6 / 16


def test_one_round_is_the_result_and_whole_turns_of_the_deal_are_fair():
    result = om.simulate(THREE, 500, rng=1)
    one = om.evening(result, 1).losses(0.8).to_numpy()
    assert one == pytest.approx(result.loss_by_seat(0.8).to_numpy()[:, :3])
    assert om.evening(result, 9).losses().to_numpy() == pytest.approx(np.full((3, 3), 3))


def test_other_dealers_rounds_are_found_as_the_given_one_was():
    given = om.simulate(BLUFFER, 300, rng=5)
    night = om.evening(given, 6)
    assert night.results[0] is given
    assert night.results[1] == om.simulate(
        BLUFFER.replace(bluff=[20, 1, 1], read=[1, 4, 1]), 300, rng=5
    )
    assert night.results == om.evening(BLUFFER, 6, games=300, rng=5, exact=False).results
    assert "one round for each dealer: 300 games, seed 5" in repr(night)
    assert {result.engine for result in om.evening(om.exact(BLUFFER), 6).results} == {"exact"}


def test_rng_seeds_the_other_dealers_rounds():
    given = om.simulate(BLUFFER, 300, rng=5)
    night = om.evening(given, 6, rng=6)
    assert night.results[0] is given
    for result in night.results[1:]:
        assert result == om.simulate(result.game, 300, rng=6)


def test_a_game_too_large_to_solve_is_simulated_once():
    night = om.evening(om.OldMaid(9), 12, "loser", games=1000, rng=1)
    assert all(result == om.simulate(om.OldMaid(9), 1000, rng=1) for result in night.results)
    assert night.losses()["estimate"].sum() == pytest.approx(12)


def test_house_rules_need_every_game_to_finish():
    game = SMALL.replace(rules=om.GoAgain())
    running = {"games": 100, "rng": 1, "engine": "reference"}
    losses = om.evening(game, 2, "same", **running).losses()["estimate"]
    assert losses.tolist() == (2 * om.simulate(game, **running).loss_by_seat().estimate).tolist()
    cut_short = game.replace(max_draws=3)
    for given in (cut_short, om.simulate(cut_short, **running)):
        with pytest.raises(ValueError, match="unfinished at max_draws=3; raise max_draws"):
            om.evening(given, 2, **running)


def test_observed_games_keep_their_names():
    seen = om.observed(THREE, {"<b>": 20}, names=["<b>", "Bo", "Cy"], dealers="same")
    night = om.evening(seen, 3, "loser")
    assert "&lt;b&gt;" in night._repr_html_()
    assert "one round: 20 observed games" in repr(night)
    assert night.losses().loc[0, "low"] < night.losses().loc[0, "estimate"] == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((om.OldMaid(hands=[1, 2, 2, 2]), 3, "same"), "cannot start from hands"),
        ((THREE.replace(rules=om.MostPairsWins()), 3), "name a winner"),
        ((THREE.replace(rules=om.Peek(1)), 3), "names seats, as Peek"),
        ((THREE.replace(rules=om.Forgetful([0.5, 0, 0])), 3), "names seats"),
        ((om.Ochse(), 3), "is for Old Maid.*not Ochse"),
        ((om.observed(om.MyShipSails(), [0]), 3), "is for Old Maid"),
        (("old-maid", 3), "must be a game"),
        ((THREE, 0), "rounds must be a whole number from 1"),
        ((THREE, 3, "looser"), "did you mean 'loser'"),
        ((om.observed(BLUFFER, [0, 1]), 3), "say nothing of the other dealers"),
    ],
)
def test_what_is_refused(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        om.evening(*arguments)


def test_a_users_field_that_may_name_a_seat():
    def night(**fields):
        annotations = {"__annotations__": dict.fromkeys(fields, object)}
        rule = type("Mine", (om.HouseRule,), annotations | fields)()
        return om.evening(THREE.replace(rules=rule), 2, games=5)

    for fields in ({"seat": 1}, {"min_players": 2}, {"cheater": 2, "skill": (0.5, 0, 0)}):
        with pytest.warns(UserWarning, match="from each round's dealer") as caught:
            assert night(**fields).losses()["estimate"].sum() == pytest.approx(2)
        (warning,) = caught
        assert all(f"Mine.{name}" in str(warning.message) for name in fields)
    with warnings.catch_warnings(action="error"):
        night(percent=50, ranks=(11, 12))
