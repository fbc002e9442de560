"""Results of games that are drawn, shared, tied or played alone."""

import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import stats

import oldmaid_sim as om
from oldmaid_sim.core.tally import Tally
from oldmaid_sim.results.comparison import holm, multiples_of_fair
from oldmaid_sim.results.fairness import extreme_seats, fairness_summary
from oldmaid_sim.results.findings import Findings
from oldmaid_sim.results.formatting import format_interval


class Cut(om.CardGame, counters=["drawn"], table_counters=["aces"]):
    """Seat 0 wins with a ten or better, and seat 1 with a card from `low` to nine."""

    players: int = 2
    low: int = 2

    def deal(self, table):
        table.deal(1)

    def take_turn(self, table):
        pass

    def is_over(self, table):
        return True

    def winner(self, table):
        rank = table.rank(table.card(0, 0))
        table.add_to("drawn", 0, 3)
        table.add_to("aces", table.count_rank(0, 14))
        if rank >= 10:
            return 0
        return 1 if rank >= self.low and self.players > 1 else table.nobody


def play(game, games=1300):
    return om.simulate(game, games, rng=1, engine="reference")


def masks_of(endings, players):
    return np.array([[seat in ending for seat in range(players)] for ending in endings], int)


def result_of(masks, times):
    """The result of games in which each row of `masks` was the set of winners so many times."""
    named, games = masks.sum(axis=1), int(times.sum())
    tally = Tally(
        games,
        times @ masks,
        np.array([0, games]),
        {"tied": np.array(0)},
        drawn=int(times[named == 0].sum()),
        shared=int(times[named > 1].sum()),
        sharers=int((times * named)[named > 1].sum()),
    )
    return om.Result(Plain(masks.shape[1]), 1, "reference", 1, tally)


class Plain(om.CardGame):
    deal = take_turn = is_over = winner = Cut.take_turn


def sampled(masks, chances, games, runs):
    rng = np.random.default_rng(0)
    return [result_of(masks, times) for times in rng.multinomial(games, chances, runs)]


def at_most(level, runs):
    return level + 3 * math.sqrt(level * (1 - level) / runs)


DRAWS = masks_of([[0], [1], [2], []], 3)
PARTNERS = masks_of([[0, 2], [1, 3]], 4)
TEAMS = masks_of([range(0, 8, 2), range(1, 8, 2)], 8)
ANY_SET = np.array(list(product([0, 1], repeat=4)))
ONE_AGAINST_THREE = masks_of([[0], [1, 2, 3]], 4)
FAIR = {
    "draws": (DRAWS, [0.2, 0.2, 0.2, 0.4]),
    "partners": (PARTNERS, [0.5, 0.5]),
    "teams of four": (TEAMS, [0.5, 0.5]),
    "random sets": (ANY_SET, [1 / 16] * 16),
    "one against three": (ONE_AGAINST_THREE, [0.5, 0.5]),
}
UNFAIR = {
    "draws": (DRAWS, [0.25, 0.2, 0.15, 0.4]),
    "partners": (PARTNERS, [0.55, 0.45]),
    "random sets": (ANY_SET, np.where(ANY_SET[:, 0], 0.6, 0.4) / 8),
}


def error_rates(masks, chances, games, runs):
    """How often each claim is wrong. The tolerance is the true gap, the hardest case."""
    truth = np.array(chances) @ masks
    gap, wrong = round(np.ptp(truth), 9), []
    for result in sampled(masks, chances, games, runs):
        game, tally = result.game, result._frequencies
        found = fairness_summary(game, tally, gap, 0.95)
        worst, best = extreme_seats(game, tally)
        wrong.append(
            {
                "test": not gap and found["p_value"] <= 0.05,
                "gap": not found["low"] <= gap <= found["high"],
                "verdict": found["verdict"] != "undecided",
                "seats": bool(worst)
                and (truth.argmin() not in worst or truth.argmax() not in best),
            }
        )
    return {claim: np.mean([each[claim] for each in wrong]) for claim in wrong[0]}


@pytest.mark.parametrize("games", [200, pytest.param(10_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("case", [*FAIR.values(), *UNFAIR.values()], ids=[*FAIR, *UNFAIR])
def test_claims_about_fairness_keep_their_level(case, games):
    assert max(error_rates(*case, games, 1000).values()) <= at_most(0.05, 1000)


@pytest.mark.parametrize("masks", [PARTNERS, TEAMS])
def test_pearsons_test_would_be_wrong_for_partners(masks):
    # Fixed sides have so few samples that the rate can be summed exactly.
    wins = np.arange(420, 581)
    results = [result_of(masks, np.array([each, 1000 - each])) for each in wins]
    ours = [fairness_summary(r.game, r._frequencies, 0, 0.95)["p_value"] for r in results]
    pearsons = stats.chisquare([each._frequencies.seat for each in results], axis=1).pvalue
    chances = stats.binom.pmf(wins, 1000, 0.5)
    assert chances @ (np.array(ours) <= 0.01) <= 0.01
    assert chances @ (pearsons <= 0.01) > 0.015


@pytest.mark.parametrize("name", UNFAIR)
def test_an_unfair_game_is_found(name):
    verdicts = [each.fairness()["verdict"] for each in sampled(*UNFAIR[name], 10_000, 30)]
    assert set(verdicts) == {"unfair"}


@pytest.mark.parametrize("name", FAIR)
def test_a_fair_game_is_called_fair_with_enough_games(name):
    assert {each.fairness()["verdict"] for each in sampled(*FAIR[name], 10**6, 10)} == {"fair"}


@pytest.mark.parametrize("name", ["draws", "partners", "random sets", "one against three"])
def test_chances_and_multiples_of_the_fair_share_are_covered(name):
    results, chance = sampled(*FAIR[name], 500, 600), (FAIR[name][1] @ FAIR[name][0])[0]
    multiples = np.array([multiples_of_fair(each, 0.95)[0] for each in results])
    shares = np.array([each.win_by_seat().to_numpy()[0] for each in results])
    for rows, truth in ((multiples, 1), (shares, chance)):
        assert np.mean((rows[:, 1] > truth) | (rows[:, 2] < truth)) <= at_most(0.05, 600)


def test_the_gap_is_a_share_of_games_and_not_of_wins():
    drawn = result_of(DRAWS, np.array([3000, 2000, 1000, 4000]))
    assert drawn.fairness()[["gap", "best_seat", "worst_seat"]].tolist() == [0.2, 0, 2]
    assert multiples_of_fair(drawn, 0.95)[:, 0] == pytest.approx([1.5, 1, 0.5])
    partners = result_of(PARTNERS, np.array([6000, 4000]))
    assert partners.fairness()[["gap", "best_seat", "worst_seat"]].tolist() == [0.2, None, None]
    assert multiples_of_fair(partners, 0.95)[:, 0] == pytest.approx([1.2, 0.8, 1.2, 0.8])
    assert "Shared by several winners: 10,000 of 10,000 games" in repr(partners)
    with pytest.raises(ValueError, match=r"games_needed\(\) does not apply where several"):
        partners.games_needed()


def test_a_p_value_too_small_for_a_float_keeps_its_logarithm():
    found = result_of(PARTNERS, np.array([60_000, 40_000])).fairness()["log10_p"]
    tail = np.logaddexp.reduce(stats.binom.logpmf(np.arange(60_000, 100_001), 100_000, 0.5))
    assert found == pytest.approx(math.log10(12) + tail / math.log(10), abs=0.001)


def test_every_game_may_be_drawn():
    result = result_of(DRAWS, np.array([0, 0, 0, 1000]))
    assert result.drawn_share()["estimate"] == 1
    assert result.fairness()[["gap", "low", "verdict"]].tolist() == [0, 0, "fair"]
    assert "No seat won any game.\nDrawn, with no winner: 1,000 of 1,000" in repr(result)
    assert "Every game took 1 turn." in repr(result)
    assert np.isnan(multiples_of_fair(result, 0.95)).all()


def test_the_test_of_a_model_counts_draws():
    few, many = (result_of(DRAWS, np.array([100, 100, 100, drawn])) for drawn in (10, 100))
    table = [[100, 100, 100, 10], [100, 100, 100, 100]]
    found = few.test(replace(many, seed=2))
    assert found["chi_square"] == pytest.approx(stats.chi2_contingency(table).statistic)


def test_observed_games_are_set_beside_undrawn_ones():
    model = result_of(DRAWS, 10**5 * np.array([4, 3, 3, 10]))
    seen = om.observed(model.game, {0: 400, 1: 300, 2: 300}, lengths={1: 1000})
    assert seen.test(model)["p_value"] == pytest.approx(1)
    assert "length_p_value" not in seen.test(model)
    table = om.compare(model, {"seen": seen})
    assert table["measure"].tolist() == ["win", "win", "win", "gap"]
    assert table["estimate"].tolist() == pytest.approx([0] * 4)
    undrawn = result_of(DRAWS, 10**5 * np.array([4, 3, 3, 0]))
    assert model.games_needed() == undrawn.games_needed()
    with pytest.raises(ValueError, match="leave out drawn"):
        seen.drawn_share()


def test_a_table_counter_has_one_mean():
    result = play(Cut())
    mean = result.mean("aces")
    assert list(mean.index) == ["estimate", "low", "high"]
    assert abs(mean["estimate"] - 1 / 13) < 4 * math.sqrt(12 / 169 / 1300)
    assert "The mean of 'aces' is 0.0" in repr(result)
    assert "Drawn" not in repr(result)
    assert "Tied" not in repr(result)
    with pytest.raises(ValueError, match=r"use mean\('aces'\)"):
        result.mean_by_seat("aces")
    with pytest.raises(ValueError, match=r"use mean_by_seat\('drawn'\)"):
        result.mean("drawn")


def test_a_patience_is_only_won_or_lost():
    result = play(Cut(1))
    won = result.win_by_seat().loc[0]
    assert abs(won["estimate"] - 5 / 13) < 4 * math.sqrt(40 / 169 / 1300)
    assert f"The game is won {format_interval(*won[:3])} of the time." in repr(result)
    assert "Every game took 0 turns." in repr(result)
    assert not [word for word in ("seat", "dealer", "air", "Drawn") if word in repr(result)]
    for method in ("fairness", "drawn_share", "tied_share", "games_needed"):
        with pytest.raises(ValueError, match=rf"{method}\(\) does not apply to a game for one"):
            getattr(result, method)()
    measures = set(om.compare(result, {"two": play(Cut(low=6), 100)})["measure"])
    assert not measures & {"gap", "win_vs_fair", "drawn (outcome)"}


def test_go_fish_says_how_often_lots_are_drawn():
    result = play(om.GoFish(6), 200)
    tied = result.tied_share()
    assert abs(tied["estimate"] - 0.51) < 4 * math.sqrt(0.25 / 200)
    assert f"Tied, and settled by lot: {tied['count']:.0f} of 200 games" in repr(result)

    counts = {"sets": result._frequencies.counts["sets"]}
    older = replace(result, _frequencies=replace(result._frequencies, counts=counts))
    assert "Ties were not recorded" in repr(older)
    with pytest.raises(ValueError, match="not recorded"):
        older.tied_share()
    assert "tied" not in set(om.compare(result, {"older": older})["measure"])
    assert "tied" in set(om.compare(result, {"two": play(om.GoFish(2), 20)})["measure"])


def test_compare_tests_draws_and_table_counters_with_the_rest():
    table = om.compare(play(Cut()), {"six": play(Cut(low=6))})
    rows = table.set_index("measure")
    drawn = rows.loc["drawn (outcome)"]
    assert drawn["baseline"] == 0
    assert abs(drawn["value"] - 4 / 13) < 4 * math.sqrt(36 / 169 / 1300)
    assert rows.loc["drawn", "value"].tolist() == [3, 0]
    assert rows.loc[["aces"], "seat"].isna().tolist() == [True]
    tested = table[table["measure"] != "mean_length_ratio"].dropna(subset="p_value")
    assert tested["p_holm"].tolist() == holm(tested["p_value"].to_numpy()).tolist()
    lines = om.format_table(table).splitlines()
    assert [" points" in line for line in lines if "| drawn" in line] == [True, False, False]


def test_a_summary_names_no_seat_as_both_best_and_worst():
    seat, length = np.array([72, 28, 56, 44]), np.array([0, 200])
    said = Findings(om.Pig(), Tally(200, seat, length, {}))
    assert said.who().startswith("Some seats win more than others, but the order is not yet clear")
    assert said.how_long() == "Every game took 1 turn."
