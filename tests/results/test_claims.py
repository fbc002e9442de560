"""Sentences claim no more than the games support."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.stats import binom, binomtest, chisquare, multinomial, ttest_1samp
from support import result_with

import oldmaid_sim as om
from oldmaid_sim.cli import main
from oldmaid_sim.core.tally import Probabilities, Tally
from oldmaid_sim.results.comparison import comparison_summary, effects, holm
from oldmaid_sim.results.fairness import extreme_seats, fairness_summary
from oldmaid_sim.results.sweep import sweep_summary

RUNS = 2000
# Seat 0 loses 2 games in 5, and a game takes 2 draws on average.
TINY = om.OldMaid(2, om.Deck.pairs(2))


def tally_of(counts):
    return Tally(int(sum(counts)), np.array(counts), np.zeros(1, int), {})


def extremes(counts):
    return extreme_seats(om.OldMaid(players=len(counts)), tally_of(counts))


def seen(counts, game=None):
    return om.observed(game or om.OldMaid(players=len(counts)), dict(enumerate(counts)))


def every_sample(games, chances):
    """Every set of counts, and its chance."""
    starts = product(range(games + 1), repeat=len(chances) - 1)
    samples = [[*start, games - sum(start)] for start in starts if sum(start) <= games]
    return samples, multinomial.pmf(samples, games, chances)


def every_fairness(games, chances, tolerance):
    samples, weights = every_sample(games, chances)
    game = om.OldMaid(players=len(chances))
    return [fairness_summary(game, tally_of(each), tolerance, 0.95) for each in samples], weights


@pytest.mark.parametrize(
    ("chances", "games"),
    [
        ([1 / 4] * 4, 5000),
        ([1 / 3] * 3, 20),
        ([1 / 12] * 12, 10**6),
        ([0.2, 0.399, 0.401], 500),
        ([0.1, 0.1, 0.4, 0.4], 200),
    ],
)
def test_a_claim_is_false_in_at_most_one_run_in_twenty(chances, games):
    worst, best = ({*np.flatnonzero(np.equal(chances, end(chances)))} for end in (max, min))
    samples = np.random.default_rng(1).multinomial(games, chances, RUNS)
    claims = [claim for claim in map(extremes, samples) if claim.worst]
    false = sum(not (worst <= set(claim.worst) and best <= set(claim.best)) for claim in claims)
    assert false <= binom.ppf(0.999, RUNS, 0.05)
    # Naming the extremes of the sample would be wrong far more often.
    assert np.mean([worst != {counts.argmax()} for counts in samples]) > 0.4


@pytest.mark.parametrize("games", [1, 5, 6, 17, 58, 300])
def test_two_equal_seats_are_rarely_separated(games):
    claimed = [lost for lost in range(games + 1) if extremes([lost, games - lost]).worst]
    assert binom.pmf(claimed, games, 0.5).sum() <= 0.05
    assert bool(claimed) == (games >= 6)


@pytest.mark.parametrize(
    ("counts", "words"),
    [
        ([100, 200, 300], "Seat 2 loses most (50% of games), and the dealer loses least"),
        ([100, 290, 300], "Seat 1 or seat 2 loses most"),
        ([100, 110, 300], "and the dealer or seat 1 loses least"),
        ([100, 110, 120], "No seat clearly loses more"),
    ],
)
def test_the_sentence(counts, words):
    assert words in str(result_with(counts))


def test_the_seat_that_wins_least_does_worst():
    real = om.observed(om.Ochse(), {0: 100, 1: 200, 2: 200, 3: 300})
    assert real.fairness()[["worst_seat", "best_seat"]].tolist() == [0, 3]
    assert "Seat 3 wins most (38% of games), and the dealer wins least" in str(real)


def test_a_symmetric_game_gets_no_claim():
    text = str(om.simulate(om.MyShipSails(), 5000, rng=1, engine="numpy"))
    assert "No seat clearly wins more" in text
    assert "wins most" not in text


@pytest.mark.parametrize(("hands", "modelled"), [(["QS ?", 1], True), (["QS 2H", "2D"], False)])
def test_a_position_has_no_dealer_and_no_verdict(hands, modelled):
    game = om.OldMaid(2, hands=hands)
    for shown in (om.exact(game), om.sweep(game, {"first": [0, 1]}, exact=True)):
        for text in (str(shown), shown._repr_html_()):
            assert "dealer" not in text
            assert "fair" not in text.lower()
            assert ("model of the unseen cards" in text) == modelled


def test_rules_that_are_exactly_as_fair_are_said_to_be():
    best = om.fairest_rules(om.OldMaid(3, om.Deck.pairs(4)), exact=True)
    gaps = best.ranking["gap"].round(9)
    for rank, others in best.ranking.attrs["alike"].items():
        assert sorted([rank, *others]) == gaps.index[gaps == gaps[rank]].tolist()
    assert "exactly as fair" in str(best)


def test_rules_that_differ_by_noise_are_not_told_apart():
    best = om.fairest_rules(om.OldMaid(players=5), 5000, rng=1, engine="numpy")
    alike = best.ranking.loc[[1, *best.ranking.attrs["alike"][1]]]
    assert alike["first"].tolist() == [1] * 4
    assert "can't tell ranks 1 to 4 apart" in str(best)


def test_the_fairest_rules_leave_out_what_a_house_rule_excludes():
    best = om.fairest_rules(om.OldMaid(3, om.Deck.pairs(4), rules=om.RandomOpener()), 50, rng=1)
    assert best.ranking["first"].tolist() == [0, 0, 0, 0]
    assert "4 of 4 ranks" in str(best)


@pytest.mark.parametrize(
    ("counts", "worst", "best"),
    [
        ([100, 200, 300], 2, 0),
        ([100, 290, 300], None, 0),
        ([100, 110, 300], 2, None),
        ([100, 110, 120], None, None),
    ],
)
def test_a_seat_is_named_only_if_it_is_separated(counts, worst, best):
    assert seen(counts).fairness()[["worst_seat", "best_seat"]].tolist() == [worst, best]


def test_naming_a_seat_follows_the_confidence():
    result = seen([7, 0])  # The p-value is 1 in 64.
    named = [result.fairness(confidence=level)["worst_seat"] for level in (0.98, 0.99)]
    assert named == [0, None]
    assert result.fairness(confidence=0.99)["verdict"] == "undecided"


def test_no_table_names_a_seat_of_a_symmetric_game(capsys):
    runs = om.sweep(om.MyShipSails(), {"players": [4, 5]}, games=300, rng=1, engine="numpy")
    assert runs.summary()[["worst_seat", "best_seat"]].isna().all(axis=None)
    assert runs.summary()["gap"].gt(0).all()
    main(["run", "my-ship-sails", "--games=300", "--seed=1", "--engine=numpy", "--json"])
    fairness = json.loads(capsys.readouterr().out)["fairness"]
    assert (fairness["worst_seat"], fairness["best_seat"]) == (None, None)


def test_seats_that_tie_exactly_are_not_named():
    table = om.sweep(TINY, {"first": [0, 1]}, exact=True).summary()
    assert table[["worst_seat", "best_seat"]].fillna(-1).to_numpy().tolist() == [[1, 0], [-1, -1]]


@pytest.mark.parametrize(
    ("seats", "games"), [(2, 4), (2, 5), (2, 6), (2, 16), (2, 50), (3, 3), (3, 6), (3, 20), (4, 8)]
)
def test_equal_seats_are_rarely_called_unequal(seats, games):
    found, weights = every_fairness(games, [1 / seats] * seats, 0)
    assert weights @ [each["p_value"] <= 0.05 for each in found] <= 0.05
    for each in found:
        if each["verdict"] == "unfair" or each["worst_seat"] is not None:
            assert each["p_value"] <= 0.05


@pytest.mark.parametrize(
    ("chances", "games"),
    [
        ([0.505, 0.495], 4),
        ([0.75, 0.25], 10),
        ([0.9, 0.1], 28),
        ([0.6, 0.4], 32),
        ([0.8, 0.1, 0.1], 15),
        ([0.5, 0.5, 0], 20),
    ],
)
def test_a_gap_at_the_tolerance_rarely_gets_either_verdict(chances, games):
    found, weights = every_fairness(games, chances, np.ptp(chances))
    assert weights @ [each["verdict"] != "undecided" for each in found] <= 0.05


@pytest.mark.parametrize(
    ("counts", "verdict", "p_value"),
    [([4, 0], "undecided", 1 / 8), ([6, 0], "unfair", 1 / 32), ([3, 0, 0], "undecided", 1 / 9)],
)
def test_the_verdict_the_summary_and_the_p_value_agree(counts, verdict, p_value):
    fairness = seen(counts).fairness()
    assert fairness["verdict"] == verdict
    assert fairness["p_value"] == pytest.approx(p_value)
    assert (fairness["low"] > 0) == (verdict == "unfair")
    words = {"unfair": "The game is unfair", "undecided": "Fairness is undecided"}
    assert words[verdict] in str(result_with(counts))
    assert ("They show that the game is unfair" in str(seen(counts))) == (verdict == "unfair")


def test_one_odd_pair_among_many_seats_is_no_finding_beside_a_large_p_value():
    counts = [1080, 920, *[1000] * 10]
    fairness = seen(counts).fairness(tolerance=0)
    assert binomtest(1080, 2000).pvalue < 0.05 / 66
    assert fairness["p_value"] == pytest.approx(chisquare(counts).pvalue)
    assert fairness["p_value"] > 0.3
    assert fairness[["low", "verdict"]].tolist() == [0, "undecided"]


@pytest.mark.parametrize("counts", [[4, 0], [0, 20], [30, 70], [41, 59], [4200, 5800]])
def test_a_share_beside_an_exact_one_gets_the_binomial_p_value(counts):
    row = om.compare(om.exact(TINY), {"seen": seen(counts, TINY)}).iloc[0]
    tails = (binomtest(counts[0], sum(counts), 0.4, side).pvalue for side in ("less", "greater"))
    assert row["p_value"] == pytest.approx(min(2 * min(tails), 1), rel=1e-3)


def test_a_mean_length_beside_an_exact_one_gets_students_p_value():
    lengths = [4, 5, 5, 7, 9]
    real = om.observed(TINY, [0, 1, 0, 1, 1], lengths=lengths)
    table = om.compare(om.exact(TINY), {"seen": real}).set_index("measure")
    expected = ttest_1samp(lengths, 2).pvalue
    assert table.loc["mean_length", "p_value"] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(("seats", "games"), [(2, 4), (2, 16), (3, 6)])
def test_a_row_rarely_finds_a_change_in_few_games(seats, games):
    chances = np.full(seats, 1 / seats)
    level = Probabilities(chances, np.ones(1), {}, 0.0, 0.0, 0)
    model = replace(om.exact(TINY.replace(players=seats)), _frequencies=level)
    samples, weights = every_sample(games, chances)
    tables = (effects(model, seen(each, model.game), 0.95) for each in samples)
    p_values = np.array([[row["p_value"] for row in table] for table in tables])
    for limit in (0.01, 0.05, 0.2):
        assert (weights @ (p_values <= limit) <= limit).all()


def test_two_small_samples_of_one_game_rarely_differ():
    samples, weights = every_sample(6, [0.5, 0.5])
    pairs = product(map(seen, samples), repeat=2)
    found = [[row["p_value"] < 0.05 for row in effects(*pair, 0.95)] for pair in pairs]
    assert (np.outer(weights, weights).ravel() @ found <= 0.05).all()
    assert np.any(found, axis=0)[:2].all()


def test_a_whole_table_is_one_family_of_tests():
    variants = {"greedy": om.Ochse("greedy"), "bluff": om.Ochse(["greedy", *["patient"] * 3])}
    table = om.compare(om.Ochse(), variants, games=200, rng=1, engine="numpy")
    tests = table.query("measure != 'mean_length_ratio'")
    assert "chips" in set(tests["measure"])
    assert tests["p_holm"].tolist() == holm(tests["p_value"].to_numpy()).tolist()


def test_a_printed_comparison_calls_a_change_clear_only_after_adjusting():
    variants = {"near": seen([29, 71], TINY), "far": seen([80, 20], TINY)}
    table = om.compare(om.exact(TINY), variants)
    shown = comparison_summary(table).table.iloc[[0, 3]]
    assert table["p_value"][0] < 0.05
    assert shown[["baseline", "with variant", "clear"]].to_numpy().tolist() == [
        ["40%", "29%", "no"],
        ["40%", "80%", "yes"],
    ]
    assert [change.split()[0] for change in shown["change"]] == ["-11", "40"]


def test_the_sentences_of_an_exact_result():
    assert str(om.exact(TINY)).splitlines()[-3:] == [
        "A game takes 2.000 draws on average; median 2, 99th percentile 7, longest unbounded.",
        "Seat 1 loses most (60.0% of games), and the dealer loses least (40.0% of games).",
        "The game is unfair: the worst and best seats are 20.000 percentage points apart.",
    ]
    level = str(om.exact(TINY.replace(first=1)))
    assert level.endswith("fair to within 1 point: the seats in play have exactly equal chances.")


def test_the_sentence_of_a_position():
    # Seat 1 draws first, and each draw ends the game half the time, so it wins 2 games in 3.
    text = str(om.exact(om.OldMaid(2, hands=["QS 2H", "2D"])))
    assert text.endswith(
        "Seat 0 loses most (66.7% of games), and seat 1 loses least (33.3% of games).\n"
        "From this position, the worst and best seats are 33.333 percentage points apart."
    )


def test_the_sentences_of_a_sample():
    played = om.simulate(om.MyShipSails(max_passes=30), 1, rng=1, engine="numpy")
    lengths = np.bincount([10] * 600 + [20] * 200)
    tally = Tally(1000, np.array([80, 160, 160, 400]), lengths, {"tied": np.array([50])})
    assert str(replace(played, _frequencies=tally)).splitlines()[-5:] == [
        "A game that finishes takes 12.5 [12.2, 12.8] passes on average; "
        "median 10, 99th percentile past the cap, longest past the cap.",
        "Seat 3 wins most (40% of games), and the dealer wins least (8.0% of games).",
        "The game is very unfair: the worst and best seats in the games that finish are "
        "40 [34, 46] percentage points apart.",
        "Of the 1,000 games, 200 (20% [18%, 23%]) had not finished after 30 passes, "
        "and were stopped.",
        "Tied finishes: 50 of 1,000 games, 5.0% [3.8%, 6.5%].",
    ]
    none = Tally(9, np.zeros(4, int), np.zeros(1, int), {"tied": np.array([0])})
    assert str(replace(played, _frequencies=none)).splitlines()[-4:-2] == [
        "The games say nothing about which seat wins most.",
        "A higher max_passes, or other rules, might let some games finish.",
    ]


def test_the_sentences_of_real_games():
    losers = ["Al"] * 40 + ["Bo"] * 10 + ["?"] * 3
    lengths = [2] * 30 + [4] * 10 + [None] * 13
    real = om.observed(TINY, losers, names=["Al", "Bo"], dealers=["Al"] * 53, lengths=lengths)
    who, fairness, length, _, left_out, _ = str(real).splitlines()[-6:]
    assert length == (
        "A real game takes 2.5 [2.2, 2.8] draws on average in the 40 games with a length; "
        "median 2, 99th percentile 4, longest 4."
    )
    assert who == "Al loses most (80% of games), and Bo loses least (20% of games)."
    assert fairness.endswith("are 60 [34, 82] percentage points apart.")
    assert left_out.startswith("Left out: 3 ")


def test_the_notes_of_a_sweep():
    game = om.MyShipSails()
    runs = om.sweep(game, {"max_passes": [4, 1000]}, games=200, rng=1, engine="numpy")
    stopped = 200 - runs.result(max_passes=4).win_by_seat()["count"].sum()
    assert "Lengths are in passes." in str(runs)
    assert f"up to {stopped / 2:g}% of a row's games were unfinished" in str(runs)
    note = "The gap and the mean length count finished games only."
    assert note in comparison_summary(runs.compare("max_passes")).findings


def test_a_sweep_counts_the_cells_that_it_does_not_show():
    runs = om.sweep(TINY, {"players": [2, 3], "first": [0, 2]}, exact=True, skip_impossible=True)
    summary = sweep_summary(runs, runs.summary(), most_rows=2)
    assert summary.title.startswith("Sweep of 3 cells, 1 skipped")
    assert summary.findings[-1].startswith("These are the first 2 rows")
    assert "first 3 rows" not in str(runs)
