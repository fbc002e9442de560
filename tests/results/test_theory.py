"""A game as the model of a test, and what the summary of real games says beside it."""

import importlib

import pytest
from support import result_with, solved

import oldmaid_sim as om
from oldmaid_sim.results.findings import RealFindings

RUN = importlib.import_module("oldmaid_sim.run.simulate")
THREE = om.OldMaid(players=3)
SMALL = om.OldMaid(players=2, deck=om.Deck.pairs(2))  # The dealer loses 40% of games.


class Quiet(om.HouseRule):
    def after_draw(self, table, giver, taker, card, paired):
        pass


class Broken(om.HouseRule):
    def after_draw(self, table, giver, taker, card, paired):
        raise KeyError("oops")


class Endless(om.HouseRule):
    def after_draw(self, table, giver, taker, card, paired):
        while True:
            pass


@pytest.fixture(autouse=True)
def small_theories(monkeypatch):
    monkeypatch.setattr(RUN, "_THEORY_SECONDS", 0)


def seen(counts, game=THREE, **more):
    return om.observed(game, dict(enumerate(counts)), **more)


def sentences(real):
    return real._summary().findings[:2]


def test_a_game_that_is_quick_to_solve_is_solved():
    real, other = seen([9, 5, 6]), THREE.replace(first=1)
    assert real.test(THREE).equals(real.test(solved(THREE)))
    assert solved(THREE).games_needed(other) == solved(THREE).games_needed(solved(other))


def test_another_game_is_simulated_repeatably():
    game = SMALL.replace(rules=Quiet())
    real = seen([30, 20], game)
    assert real.test(game).equals(real.test(game))
    assert real.test(game)["p_value"] < 0.05 < seen([20, 30], game).test(game)["p_value"]
    assert f"(p = {real.test(game)['p_value']:.2g})" in sentences(real)[0]
    # The model must not be the very games that are tested.
    assert om.simulate(game, 50, rng=1, engine="reference").test(game)["games"] == 50


def test_a_model_that_cannot_be_used_is_refused():
    with pytest.raises(ValueError, match="model must be of a game with 3 players"):
        seen([1, 2, 3]).test(SMALL)
    with pytest.raises(TypeError, match="model must be a game, or come from"):
        seen([1, 2, 3]).test("old-maid")


def test_the_table():
    table = seen([15, 35], SMALL, names=["Al", "Bo"], dealers="same")._summary().table
    assert table.to_dict("list") == {
        "seat": ["0 Al (dealer)", "1 Bo"],
        "games lost": ["15", "35"],
        "expected by the theory": ["20.0", "30.0"],
        "expected in a fair game": ["25.0", "25.0"],
    }
    assert "games won" in str(seen([1, 2], om.Ochse()))


@pytest.mark.parametrize(
    ("counts", "fit", "unfair"),
    [
        ([1, 2, 2], "too few to say much", "about 124 more games (with 129 in all"),
        ([5, 0, 0], "do not fit", "They show that the game is unfair"),
        ([12, 23, 23], "they fit a fair game too", "about 71 more games (with 129 in all"),
        ([40, 79, 81], "fit the theory: luck", "They show that the game is unfair (p < 0.001)."),
        ([14, 15, 29], "fit the theory: luck", "not yet by how much"),
        ([50, 50, 50], "do not fit", "129 games usually would"),
        ([10**6, 10**6, 10**6 + 9000], "do not fit", "within 1 point of each other"),
    ],
)
def test_the_sentences_agree_with_the_tests(counts, fit, unfair):
    real = seen(counts)
    first, second = sentences(real)
    assert fit in first
    assert unfair in second
    assert ("do not fit" in first) == (real.test(THREE)["p_value"] < 0.05)
    fairness = real.fairness()
    shown = fairness["p_value"] < 0.05 and fairness["verdict"] != "fair"
    assert second.startswith("They show") == shown
    assert solved(THREE).games_needed() == 129


def test_no_number_of_games_shows_a_fair_game_to_be_unfair():
    assert "no number of games" in sentences(seen([20, 22], SMALL.replace(order="reverse")))[1]


def test_a_noisy_theory_gives_only_a_bound():
    def second(theory):
        real = seen([5, 5], SMALL)._frequencies
        return RealFindings(SMALL, real, result_with(theory)._frequencies).unfairness()

    # The chances could be 46% and 54%, and it takes about 1,200 games to show those.
    assert "at least 1,000 more games" in second([490, 510])
    assert "too few to say how many" in second([2, 8])


def test_printing_goes_without_a_theory_that_cannot_be_had(monkeypatch):
    game = SMALL.replace(rules=Quiet())
    seen([3, 4], game).save("real.json")
    assert "without its code" in str(om.load("real.json"))
    assert "could not be played" in str(seen([3, 4], SMALL.replace(rules=Broken())))
    monkeypatch.setattr(RUN, "_PRINTING_SECONDS", 0.5)
    assert "slow to simulate" in str(seen([3, 4], SMALL.replace(rules=Endless())))
    monkeypatch.setattr(RUN, "_PRINTING_SECONDS", 0)
    slow = seen([3, 4], game)
    assert "slow to simulate" in str(slow)
    assert list(slow._summary().table) == ["seat", "games lost", "expected in a fair game"]
    assert slow.test(game)["games"] == 7
