import hashlib
import math
import pickle
from fractions import Fraction

import brute_force
import numpy as np
import pytest
from hypothesis import assume, given, settings
from support import KNOWN, UNLIKELY, agreement, decks, game_named, old_maid_games

import oldmaid_sim as om
from oldmaid_sim.games.old_maid.exact import solver as admission
from oldmaid_sim.games.old_maid.exact.solver import cost_of
from oldmaid_sim.run.exact import fits

# A game that is wrongly taken for a slow one fails here, and doesn't run for minutes.
pytestmark = pytest.mark.filterwarnings("error:solving this game")


def solvable(game):
    return game.discard == "at_once" or not (game.bluff or game.read)


@pytest.mark.parametrize(
    "row", [r for r in KNOWN if r["method"] == "exact"], ids=lambda r: r["game"]
)
def test_known_values(row):
    game = game_named(row["game"])
    result = om.exact(game)
    assert result.loss_by_seat()["estimate"].tolist() == pytest.approx(row["loss"], abs=1e-9)
    assert result.length()["mean"] == pytest.approx(row["mean_draws"], abs=1e-9)
    # The variance is known to seven decimals.
    assert result.length()["std"] ** 2 == pytest.approx(row["var_draws"], abs=5e-8)
    on_deal = result.length_distribution()["probability"][0]
    assert on_deal == pytest.approx(row["over_on_deal"], abs=1e-9)
    assert cost_of(game, fractions=False).states == pytest.approx(row["states"], rel=0.1)
    if row["states"] < 5000:
        assert len(om.markov_chain(game).states) == row["states"]


@settings(max_examples=80)
@given(old_maid_games(decks(3, 4).filter(lambda deck: len(deck) <= 8), 5).filter(solvable))
def test_brute_force_over_every_deal(game):
    brute_force.check_solver(game)


@settings(max_examples=60)
@given(old_maid_games(decks(6, 6), 6).filter(solvable))
def test_simulation_agrees(game):
    assume(cost_of(game, fractions=False).states < 20_000)
    assert agreement(om.simulate(game, 40_000, rng=1), om.exact(game)) > UNLIKELY


def test_the_agreement_check_notices_a_wrong_rule():
    game = om.OldMaid(3, om.Deck.pairs(4))
    played = om.simulate(game.replace(if_out="previous"), 40_000, rng=1)
    assert agreement(played, om.exact(game)) < UNLIKELY


@pytest.mark.parametrize(
    "game",
    [
        om.preset("jiji-nuki", players=3, discard="after_dealer_takes", order="reverse"),
        om.OldMaid(3, om.Deck.standard(packs=9, jokers=1)),
        om.OldMaid(3, om.Deck.piquet(hidden=True, jokers=2)),
        om.OldMaid(9, om.Deck.pairs(4)),
        om.OldMaid(2, om.Deck.pairs(2), bluff=[100, 50]),
    ],
    ids=repr,
)
def test_simulation_agrees_on_larger_games(game):
    assert agreement(om.simulate(game, 100_000, rng=1), om.exact(game)) > UNLIKELY


def test_the_published_puzzle():
    """https://solve.club/problems/old-maid/old-maid.html"""
    result = om.exact(om.OldMaid(2, om.Deck.pairs(8)), fractions=True)
    assert 1 - result.loss_by_seat()["estimate"][0] == Fraction(17, 33)
    assert isinstance(result.length()["mean"], Fraction)


def test_the_published_closed_form():
    """http://math.a.la9.jp/ababa.htm: the holder of the odd card offers first."""
    checked = set()
    for pairs in (11, 12):
        chain = om.markov_chain(om.OldMaid(2, om.Deck.pairs(pairs)))
        ends = np.linalg.matrix_power(chain.transitions.toarray(), 1024)
        for n in range(1, pairs + 1):
            for holder in (0, 1):
                state = f"odd at {holder}, {n} pair{'s' * (n > 1)} at 0+1; turn {holder}"
                if state in chain.states:
                    wins = ends[
                        chain.states.index(state), chain.states.index(f"seat {1 - holder} loses")
                    ]
                    assert wins == pytest.approx((n + n % 2) / (2 * (n + 2)), abs=1e-12)
                    checked.add(n)
    assert checked >= set(range(1, 12))


@pytest.mark.parametrize("match", ["rank", "colour"])
@pytest.mark.parametrize(
    "options", [{"remove": "QH"}, {"hidden": True, "jokers": 2}, {"packs": 9, "jokers": 1}], ids=str
)
def test_fractions_agree_with_floats_for_two_player_standard_decks(options, match):
    game = om.OldMaid(2, om.Deck.standard(**options), match)
    floats, fractions = om.exact(game), om.exact(game, fractions=True)
    assert float(fractions.length()["mean"]) == pytest.approx(floats.length()["mean"], abs=1e-10)
    losses = fractions.loss_by_seat()["estimate"].to_numpy(float)
    assert losses == pytest.approx(floats.loss_by_seat()["estimate"].to_numpy(), abs=1e-12)


def test_an_exact_result_has_no_sampling_error():
    result = om.exact(om.preset("scabby-queen", players=3))
    assert (result.games, result.seed, result.engine) == (None, None, "exact")
    for table in (result.loss_by_seat(), result.first_out_by_seat(), result.raps_by_seat()):
        assert list(table.columns) == ["estimate", "low", "high"]
        assert (table.nunique(axis=1) == 1).all()
    length, fairness = result.length(), result.fairness()
    assert length["low"] == length["mean"] == length["high"]
    assert fairness["low"] == fairness["gap"] == fairness["high"]
    assert length["max"] == math.inf
    left = 1 - result.length_distribution()["cumulative"].to_numpy()
    assert left[-1] < 1e-12 < left[-2]


def test_a_bounded_game_has_a_finite_max():
    game = om.OldMaid(2, om.Deck.pairs(1), first=0)
    assert om.exact(game).length()["max"] == om.simulate(game, 1000, rng=1).length()["max"] == 1


def test_the_teaching_chain_gives_the_same_answer():
    game = om.OldMaid(3, om.Deck.sets(2), if_out="previous")
    chain = om.markov_chain(game)
    assert len(set(chain.states)) == len(chain.states)
    assert chain.transitions.sum(axis=1) == pytest.approx(1)
    assert chain.to_frame().groupby("source")["probability"].sum().to_numpy() == pytest.approx(1)
    ends = chain.start.to_numpy() @ np.linalg.matrix_power(chain.transitions.toarray(), 512)
    losses = [ends[chain.states.index(f"seat {seat} loses")] for seat in range(3)]
    assert losses == pytest.approx(om.exact(game).loss_by_seat()["estimate"].tolist())


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        (om.OldMaid(8), {}, r"estimated size is \d\.\de\+15 states.*simulate\(\)"),
        (om.OldMaid(32, om.Deck.sets(127)), {}, "too large"),
        (om.OldMaid(bluff=[100] * 4, read=[0.01] * 4), {}, "too large"),
        (om.OldMaid(4), {"fractions": True}, "max_states=2,000"),
        (om.OldMaid(3), {"max_states": 1000}, "max_states=1,000"),
        (om.OldMaid(3), {"max_states": 1370}, "max_states=1,370"),
        (om.OldMaid(3, discard="after_dealer_takes", read=[2, 1, 1]), {}, "together with bluff"),
        (om.OldMaid(2, rules=om.GoAgain()), {}, "rules=.*GoAgain.* cannot be solved exactly"),
        (om.MyShipSails(), {}, "only Old Maid"),
        (om.Ochse(), {}, "only Old Maid"),
    ],
)
def test_refusals(game, options, message):
    with pytest.raises(ValueError, match=message):
        om.exact(game, **options)


def test_the_limit_can_be_raised_and_progress_shown(capsys):
    assert om.exact(om.OldMaid(3), max_states=1376, progress=True) == om.exact(om.OldMaid(3))
    assert "states" in capsys.readouterr().err


@pytest.mark.parametrize(
    "game",
    [
        om.OldMaid(3, om.Deck.pairs(230)),
        om.OldMaid(4, om.Deck.standard(packs=9, remove="QH")),
        om.OldMaid(12, om.Deck.sets(3)),
        om.OldMaid(2, om.Deck.pairs(255), bluff=[100] * 2, read=[0.01] * 2),
        om.OldMaid(bluff=[100] * 4),
    ],
    ids=repr,
)
def test_sweeps_still_solve_what_the_release_did(game):
    assert fits(game)


SLOW = om.OldMaid(bluff=[100] * 4, read=[0.05] * 4)
TOO_SLOW = om.OldMaid(4, om.Deck.pairs(40), bluff=[100] * 4, read=[0.01] * 4)


@pytest.mark.parametrize(
    "call",
    [
        lambda: om.exact(SLOW),
        lambda: om.sweep(SLOW, {"first": [0]}, exact=True),
        lambda: om.exact(TOO_SLOW, max_states=10**7),
        lambda: om.exact(om.OldMaid(5), max_states=10**9),
    ],
)
def test_a_slow_game_warns_before_any_work(call):
    with pytest.raises(UserWarning, match=r"may take [\d,]+ (seconds|minutes) and [\d.]+ GB"):
        call()


def test_the_warning_points_at_the_caller_and_the_game_is_then_solved(monkeypatch):
    quietly = om.exact(om.OldMaid(3))
    monkeypatch.setattr(admission, "_WARNING_SECONDS", 0)
    with pytest.warns(UserWarning, match="1,400 states") as caught:
        assert om.exact(om.OldMaid(3)) == quietly
    assert [each.filename for each in caught] == [__file__]


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        (TOO_SLOW, {}, "could take .* minutes, and the limits are 10 minutes and 4 GB"),
        (om.OldMaid(5, om.Deck.sets(11)), {}, "could need .* GB"),
        (om.OldMaid(6, om.Deck.sets(4, 100)), {}, "could take"),
        (om.OldMaid(32, om.Deck.sets(1, 32)), {"max_states": 10**4}, "too large"),
        (om.OldMaid(4, om.Deck.sets(2, 200)), {"fractions": True}, "too large"),
    ],
)
def test_costs_other_than_states_are_refused(game, options, message):
    with pytest.raises(ValueError, match=message):
        om.exact(game, **options)


@pytest.mark.slow
def test_the_error_under_extreme_bluffing():
    """The odd card goes back and forth until the other one of two is drawn, a chance of 1/10001."""
    game = om.OldMaid(2, om.Deck.pairs(1), first=1, bluff=[100, 100], read=[0.01, 0.01])
    result, goes_on = om.exact(game), Fraction(2, 3)
    assert result.length()["mean"] == pytest.approx(float(goes_on * 10001), rel=1e-11)
    dealer_loses = 1 - goes_on + goes_on * Fraction(10000, 20001)
    assert result.loss_by_seat()["estimate"][0] == pytest.approx(float(dealer_loses), abs=1e-9)


@pytest.mark.parametrize(
    ("call", "digest"),
    [
        ("OldMaid(4, Deck.sets(9))", "7ce7314a9b39"),
        ("OldMaid(9, Deck.pairs(4), order='reverse')", "48faa069cdf7"),
        ("OldMaid(3, Deck.piquet(hidden=True, jokers=2), if_out='previous')", "90cc8cf10e2e"),
    ],
)
def test_states_keep_their_released_labels_and_order(call, digest):
    states = om.markov_chain(game_named(call)).states
    assert hashlib.sha256("\n".join(states).encode()).hexdigest()[:12] == digest


@pytest.mark.parametrize(
    "game",
    [
        om.OldMaid(3, om.Deck.sets(3), bluff=[2, 0.5, 1], order="reverse"),
        om.OldMaid(4, om.Deck.from_cards(["A", "A", "A", "A", "B", "B", "C", "C"], hidden=True)),
    ],
    ids=repr,
)
def test_the_chain_in_fractions(game):
    chain, floats = om.markov_chain(game, fractions=True), om.markov_chain(game)
    draws, losses = chain.to_frame(), chain.loss_by_state()
    for values in (chain.start, draws["probability"], losses.to_numpy().ravel()):
        assert {type(value) for value in values} == {Fraction}
    assert sum(chain.start) == 1
    assert (losses.sum(axis=1) == 1).all()
    one_draw_on = losses.loc[draws["target"]].mul(draws["probability"].to_numpy(), axis=0)
    assert one_draw_on.groupby(draws["source"].to_numpy()).sum().loc[chain.states].equals(losses)
    solved = om.exact(game, fractions=True).loss_by_seat()["estimate"]
    assert (chain.start @ losses).tolist() == solved.tolist()

    assert floats.states == chain.states
    assert floats.transitions.tocoo().data == pytest.approx(draws["probability"].to_numpy(float))
    assert floats.loss_by_state().to_numpy() == pytest.approx(losses.to_numpy(float), abs=1e-13)
    assert pickle.loads(pickle.dumps(chain)).loss_by_state().equals(losses)


def test_loss_by_state_of_a_large_chain():
    game = om.OldMaid(4, om.Deck.sets(8))
    chain = om.markov_chain(game)
    losses, solved = chain.loss_by_state(), om.exact(game).loss_by_seat()["estimate"]
    assert list(losses.index) == chain.states
    assert chain.transitions @ losses.to_numpy() == pytest.approx(losses.to_numpy(), abs=1e-13)
    assert (chain.start @ losses).tolist() == pytest.approx(solved.tolist(), abs=1e-12)


def test_only_a_small_chain_shows_its_states():
    small = om.markov_chain(om.OldMaid(2, om.Deck.pairs(3)), fractions=True)
    large = om.markov_chain(om.OldMaid(3))
    for state in small.states:
        assert state in repr(small)
        assert state in small._repr_html_()
    assert "(2/3)" in repr(small)
    assert repr(large) == "<MarkovChain of 1,376 states>"
    assert len(large._repr_html_()) < 200
