import math
from itertools import product

import numpy as np
import pytest
from scipy import stats
from support import (
    SIGMAS,
    UNLIKELY,
    covers_about_95_percent,
    means_agree,
    result_with,
    shares_agree,
)

import oldmaid_sim as om
from oldmaid_sim.results.comparison import holm
from oldmaid_sim.results.statistics import bounded_mean_interval, fit_test, mean_interval

GAME = om.OldMaid(3)


def inside(table, truth):
    return (table["low"] <= truth) & (truth <= table["high"])


@pytest.fixture(scope="module")
def many_runs():
    return [om.simulate(GAME, 1500, rng=seed, engine="numba", workers=1) for seed in range(2000)]


@pytest.mark.slow
def test_intervals_cover_about_95_percent(many_runs):
    truth = om.exact(GAME)
    loss, mean = truth.loss_by_seat()["estimate"], truth.length()["mean"]
    assert covers_about_95_percent([inside(run.loss_by_seat(), loss)[0] for run in many_runs])
    assert covers_about_95_percent([inside(run.length(), mean) for run in many_runs])
    assert not covers_about_95_percent([inside(run.length(0.9), mean) for run in many_runs])


@pytest.mark.slow
def test_compare_covers_the_exact_effects_about_95_percent(many_runs):
    variant = GAME.replace(order="reverse")
    truth = om.compare(om.exact(GAME), {"v": om.exact(variant)})
    hits = []
    for seed, base in enumerate(many_runs[:800]):
        played = om.simulate(variant, 1500, rng=seed, engine="numba", workers=1)
        hits.append(inside(om.compare(base, {"v": played}), truth["estimate"]).to_numpy())
    for measure, column in zip(truth["measure"], np.transpose(hits), strict=True):
        assert column.mean() >= 0.95 if measure == "gap" else covers_about_95_percent(column)


@pytest.mark.parametrize("shares", [[1 / 12] * 12, [0.24, 0.25, 0.255, 0.255]])
def test_simultaneous_claims_hold_together(shares):
    samples = np.random.default_rng(1).multinomial(5000, shares, size=600)
    results = list(map(result_with, samples))
    gap = max(shares) - min(shares)
    for misses in (
        sum(not inside(each.loss_by_seat(simultaneous=True), shares).all() for each in results),
        sum(not inside(each.fairness(), gap) for each in results),
    ):
        assert stats.binomtest(misses, 600, 0.05, "greater").pvalue > UNLIKELY
    plain_misses = sum(not inside(each.loss_by_seat(), shares).all() for each in results)
    assert stats.binomtest(plain_misses, 600, 0.05, "greater").pvalue < UNLIKELY


@pytest.mark.parametrize("losses", [[0, 1], [0, 50], [3, 47], [2 * 10**8, 8 * 10**8]])
def test_intervals_and_the_test_are_scipys(losses):
    result = result_with(losses)
    expected = stats.binomtest(losses[0], sum(losses)).proportion_ci(0.9, "wilson")
    assert result.loss_by_seat(0.9).loc[0, ["low", "high"]].tolist() == pytest.approx(
        expected, rel=1e-9
    )
    test = stats.binomtest(losses[0], sum(losses)) if sum(losses) < 100 else stats.chisquare(losses)
    assert result.fairness()["p_value"] == pytest.approx(test.pvalue, rel=1e-6, abs=0)


def test_a_trillion_games_neither_overflow_nor_underflow():
    result = result_with([499 * 10**9, 501 * 10**9])
    fairness = result.fairness()
    assert fairness["chi_square"] == pytest.approx(4e6)
    assert fairness["log10_p"] == pytest.approx(
        (stats.norm.logsf(2000) + math.log(2)) / math.log(10), abs=1e-6
    )
    assert fairness["high"] - fairness["low"] == pytest.approx(2 * 1.96e-6, rel=1e-3)
    assert result.length()["mean"] == 1


@pytest.mark.parametrize(
    ("losses", "tolerance", "verdict"),
    [
        ([501_000, 499_000], 0.01, "fair"),
        ([510_000, 490_000], 0.01, "unfair"),
        ([510_000, 490_000], 0.05, "fair"),
        ([505_000, 495_000], 0.01, "undecided"),
        ([6, 4], 0.01, "undecided"),
    ],
)
def test_verdicts(losses, tolerance, verdict):
    fairness = result_with(losses).fairness(tolerance)
    seats = [0, 1] if sum(losses) > 10 else [None, None]
    assert fairness[["worst_seat", "best_seat", "verdict"]].tolist() == [*seats, verdict]


def test_raps_are_the_losses_times_the_decks_mean():
    result = om.simulate(om.preset("scabby-queen"), 1000, rng=1)
    expected = result.loss_by_seat().drop(columns="count") * 363 / 51
    assert result.raps_by_seat().to_numpy() == pytest.approx(expected.to_numpy())
    assert "raps" in str(result)
    assert "raps" not in str(om.simulate(GAME, 10))


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_compare_finds_nothing_where_nothing_changes():
    same = {str(card): om.OldMaid(3, om.Deck.standard(remove=f"{card}H")) for card in range(2, 11)}
    table = om.compare(GAME, same | {"real": GAME.replace(first=1)}, games=20_000, rng=1)
    clear = table[table["p_holm"] < 0.001]
    assert set(clear["variant"]) == {"real"}
    assert (table["p_holm"] >= table["p_value"]).all()
    zero = (table["measure"] == "mean_length_ratio") * 1.0
    differences = zero == 0
    assert (inside(table, zero) == (table["p_value"] > 0.05))[differences].all()


def test_compare_across_table_sizes_and_methods():
    table = om.compare(om.exact(GAME), {"two": om.OldMaid(2)}, games=5000, rng=1)
    rows = table.set_index(["measure", "seat"])
    two = om.simulate(om.OldMaid(2), 5000, rng=1).loss_by_seat()["estimate"]
    assert rows.loc[("loss", 1), "estimate"] == pytest.approx(two[1] - 0.39356588519)
    assert rows.loc[("loss_vs_fair", 1), "estimate"] == pytest.approx(
        2 * two[1] - 3 * 0.39356588519
    )
    assert np.isnan(rows.loc[("loss", 2), "estimate"])
    assert table.attrs["source"] == "exact solution; 5,000 games, seed 1"


def test_figures_of_finished_games_say_so():
    game = om.MyShipSails(max_passes=50)
    runs = om.sweep(game, {"strategy": ["patient", "greedy"]}, games=500, rng=1, engine="numpy")
    greedy = runs.result(strategy="greedy")
    share = greedy.unfinished_share()["estimate"]
    assert 0.1 < share < 0.3
    stopped = f"Of the 500 games, {500 * share:.0f} ("
    for words in ("A game that finishes takes", "seats in the games that finish", stopped):
        assert words in repr(greedy)
    for shown in (repr(runs), runs._repr_html_()):
        assert "count finished games only" in shown
        assert f"{share:.2%}" in shown
    assert greedy.fairness()["unfinished"] == share
    assert greedy.test(runs.result(strategy="patient"))["unfinished"] == share
    fair = runs.seats().query("strategy == 'greedy'")["fair"]
    assert fair.tolist() == pytest.approx([(1 - share) / 4] * 4)
    assert "finished" not in repr(om.sweep(GAME, games=50, engine="numpy"))


def test_multiples_of_the_fair_share_average_one_when_games_are_unfinished():
    game = om.MyShipSails(strategy="greedy", max_passes=50)
    variants = {"five": game.replace(players=5)}
    table = om.compare(game, variants, games=500, rng=1, engine="numpy")
    multiples = table.query("measure == 'win_vs_fair'")[["baseline", "value"]]
    assert multiples.mean().tolist() == pytest.approx([1, 1])


def test_a_ranking_of_rules_gives_the_unfinished_share():
    game = om.OldMaid(2, om.Deck.pairs(4), rules=om.GoAgain(), max_draws=3)
    best = om.fairest_rules(game, 50, rng=1, engine="reference")
    assert best.ranking["unfinished"].max() > 0
    assert "count finished games only" in repr(best)
    assert "count finished games only" in best._repr_html_()


def test_compare_passing_games():
    table = om.compare(
        om.MyShipSails(), {"g": om.MyShipSails(strategy="greedy", max_passes=50)}, games=3000, rng=1
    )
    unfinished = table.set_index("measure").loc["unfinished"]
    assert shares_agree(unfinished["estimate"], 0.187, 3000)
    with pytest.raises(TypeError, match="must map labels"):
        om.compare(GAME, [GAME])


def test_answers_from_records():
    table = om.records(om.preset("baba-nuki"), 5000, rng=1)
    holds, small = table[table["holds_odd_2"]], table[table["hand_1"] == 6]
    assert om.loss_given_odd(table).loc[(2, True), ["estimate", "games"]].tolist() == [
        (holds["loser"] == 2).mean(),
        len(holds),
    ]
    assert om.loss_given_hand_size(table).loc[(1, 6), "count"] == (small["loser"] == 1).sum()
    places = om.finishing_places(table)["count"].unstack()
    assert (places.sum() == 5000).all()
    assert places[4].tolist() == np.bincount(table["loser"]).tolist()
    idle = np.where(table["loser"] == 3, 0, table["length"] - table["out_at_3"].fillna(0))
    for found, values in (
        (om.idle_draws(table), idle),
        (om.purgatory(table), table["purgatory_3"]),
    ):
        expected = stats.ttest_1samp(np.asarray(values, float), 0).confidence_interval()
        assert found.loc[3].tolist() == pytest.approx([np.mean(values), *expected])
    with pytest.raises(ValueError, match=r"records\(\) of an Old Maid game"):
        om.finishing_places(om.records(om.Ochse(), 5))


def test_ends_within():
    lengths = om.records(GAME, 3000, rng=1)["length"]
    result = om.simulate(GAME, 3000, rng=1)
    assert result.ends_within(4.1, 12.3)["count"] == (lengths <= 20).sum()
    assert result.ends_within(1e9, 1)["estimate"] == 1
    capped = om.simulate(om.MyShipSails(max_passes=10), 100, rng=1)
    assert capped.ends_within(1, 6)["estimate"] == pytest.approx(1 - capped.length()["unfinished"])
    with pytest.raises(ValueError, match="higher max_passes"):
        capped.ends_within(2, 6)


def test_the_fairest_rule_is_found_and_not_flattered():
    game = om.OldMaid(2, om.Deck.pairs(8))
    solved = om.fairest_rules(game, exact=True)
    assert solved.ranking["gap"].round(9).is_monotonic_increasing
    assert len(solved.ranking) == 8
    truth = solved.result.fairness()["gap"]
    picked, afresh = [], []
    for seed in range(40):
        best = om.fairest_rules(game, 2000, rng=seed, engine="numba")
        assert best.result == om.simulate(best.game, 2000, rng=best.result.seed)
        picked.append(best.ranking["gap"].iloc[0] - om.exact(best.game).fairness()["gap"])
        losses, exact = best.result.loss_by_seat(), om.exact(best.game).loss_by_seat()
        towards_worst = np.sign(exact["estimate"][0] - 0.5)
        afresh.append(2 * towards_worst * (losses["estimate"][0] - exact["estimate"][0]))
    assert truth == pytest.approx(solved.ranking["gap"].min())
    assert np.mean(picked) < -SIGMAS * math.sqrt(1 / 2000 / 40)
    assert means_agree(np.mean(afresh), 0, 1 / 2000, 40)


def test_a_sample_without_spread_has_an_interval():
    length = result_with([3, 2]).length()
    assert length["low"] < length["mean"] == 1 < length["high"]


@pytest.mark.parametrize("rare", [0, 1])
def test_lengths_and_chips_with_a_rare_value_are_covered(rare):
    """The coverage is worked out exactly, for 0.1 to 60 rare games expected in 1,000."""
    times, chances = np.arange(120), np.geomspace(1e-4, 0.06, 200)[:, None]
    samples = [np.roll([each, 1000 - each], rare) for each in times]
    lengths, chips = np.array([12, 13]), np.array([-1, 3])
    for values, intervals in (
        (lengths, [mean_interval(lengths, each, 0.95)[0] for each in samples]),
        (chips, [bounded_mean_interval(chips, each, 0.95, 1) for each in samples]),
    ):
        truth = chances * values[rare] + (1 - chances) * values[1 - rare]
        _, low, high = np.transpose(intervals)
        coverage = stats.binom.pmf(times, 1000, chances) * ((low <= truth) & (truth <= high))
        assert coverage.sum(axis=1).min() > 0.92


def certain(weights):
    """A result with so many games that its chances have no error to speak of."""
    return result_with([10**9 * weight for weight in weights])


@pytest.mark.parametrize(
    ("truth", "model"),
    [
        ([45, 45, 10], [495 * 10**6, 495 * 10**6, 10**7]),
        ([3, 1], [100, 100]),
        ([5, 4, 1], [50, 50, 0]),
        ([0, 1, 1], None),
        ([19, 1], None),
        ([6, 1, 1], None),
    ],
)
@pytest.mark.filterwarnings("ignore:these games are too few")
def test_games_needed_gives_the_test_its_power_and_wastes_few(truth, model):
    """The power is added up over all the samples that are at all likely."""
    against = model and result_with(model)
    counts = np.array(model or [1] * len(truth))

    def power(games):
        others = np.array(list(product(range(games + 1), repeat=len(truth) - 1)))
        samples = np.column_stack([games - others.sum(axis=1), others])
        samples = samples[samples[:, 0] >= 0]
        chances = stats.multinomial.pmf(samples, games, np.divide(truth, sum(truth)))
        return sum(
            chance * (fit_test(sample, counts, sampled=bool(model)).p_value < 0.05)
            for sample, chance in zip(samples, chances, strict=True)
            if chance > 1e-6
        )

    needed = certain(truth).games_needed(against)
    assert power(needed) >= 0.8 > power(needed * 2 // 3)


@pytest.mark.parametrize(("players", "lead"), [(8, 3), (8, 6), (20, 10), (4, 1.1)])
def test_games_needed_when_one_seat_stands_out(players, lead):
    """Pearson's statistic for equal seats rises with the sum of the squared counts."""
    weights, rng, trials = np.array([lead] + [1] * (players - 1)), np.random.default_rng(1), 100_000
    needed = certain((10 * weights).astype(int).tolist()).games_needed()
    fair, unfair = (
        (rng.multinomial(needed, each / each.sum(), trials) ** 2).sum(axis=1)
        for each in (np.ones(players), weights)
    )
    power = np.mean(unfair > np.quantile(fair, 0.95, method="higher"))
    assert 0.8 - SIGMAS * math.sqrt(0.8 * 0.2 / trials) < power < 0.87


def test_a_model_of_too_few_games_can_never_be_rejected():
    with pytest.warns(UserWarning, match="too few to say"):
        assert om.exact(GAME).games_needed(result_with([10, 10, 10])) == math.inf


def test_p_values_ignore_the_intervals_level():
    base, other = result_with([30, 70]), {"v": result_with([50, 50])}
    assert om.compare(base, other, confidence=0.8)["p_value"].equals(
        om.compare(base, other)["p_value"]
    )
