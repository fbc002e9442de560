"""Sentences claim no more than the games support."""

import numpy as np
import pytest
from scipy.stats import binom

import oldmaid_sim as om
from oldmaid_sim.core.tally import Tally
from oldmaid_sim.results.fairness import extreme_seats

RUNS = 2000


def extremes(counts):
    tally = Tally(int(sum(counts)), np.array(counts), np.zeros(1, int), {})
    return extreme_seats(om.OldMaid(players=len(counts)), tally)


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
    # Naming the extremes of the sample, as the table does, would be wrong far more often.
    assert np.mean([worst != {counts.argmax()} for counts in samples]) > 0.4


@pytest.mark.parametrize("games", [1, 5, 6, 17, 58, 300])
def test_two_equal_seats_are_rarely_separated(games):
    claimed = [lost for lost in range(games + 1) if extremes([lost, games - lost]).worst]
    assert binom.pmf(claimed, games, 0.5).sum() <= 0.05
    assert bool(claimed) == (games >= 6)


@pytest.mark.parametrize(
    ("counts", "words"),
    [
        ([100, 200, 300], "seat 2 does worst and seat 0 best"),
        ([100, 290, 300], "seat 1 or 2 does worst, and seat 0 best"),
        ([100, 110, 300], "seat 2 does worst, and seat 0 or 1 best"),
        ([100, 110, 120], "no clear difference"),
    ],
)
def test_the_sentence(counts, words):
    assert words in str(om.observed(om.OldMaid(players=3), dict(enumerate(counts))))


def test_the_seat_that_wins_least_does_worst():
    text = str(om.observed(om.Ochse(), {0: 100, 1: 200, 2: 200, 3: 300}))
    assert "seat 0 does worst and seat 3 best" in text


def test_a_symmetric_game_gets_no_claim():
    text = str(om.simulate(om.MyShipSails(), 5000, rng=1, engine="numpy"))
    assert "no clear difference" in text
    assert "worst" not in text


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
