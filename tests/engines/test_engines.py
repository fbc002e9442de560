import json
import os
import platform
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.stats import chi2_contingency
from support import (
    UNLIKELY,
    old_maid_games,
    other_deals,
    outcomes,
    passing_games,
    positions,
    python,
)

import oldmaid_sim as om
from oldmaid_sim.games.old_maid.game import group_sizes
from oldmaid_sim.run import scheduler

FIRST_GAME = st.sampled_from([0, 77, 2**32 - 9, 10**12 - 500])


@settings(max_examples=150)
@given(old_maid_games(), FIRST_GAME, st.integers(0, 2**70))
@example(om.OldMaid(2, om.Deck.pairs(255)), 0, 1)
@example(om.OldMaid(3, om.Deck.sets(3, 170), discard="after_dealer_takes", read=[9, 1, 1]), 0, 1)
def test_numpy_plays_the_reference_games(game, first, seed):
    numbers = range(first, first + 25)
    assert outcomes(game, "numpy", numbers, seed) == outcomes(game, "reference", numbers, seed)


@pytest.mark.slow
@settings(max_examples=200)
@given(
    old_maid_games(most_players=32) | other_deals() | positions(), FIRST_GAME, st.integers(1, 500)
)
@example(om.OldMaid(32, om.Deck.sets(63, 8), if_out="previous"), 0, 300)
@example(om.OldMaid(5, om.Deck.pairs(15)), 0, 300)
@example(om.OldMaid(5, om.Deck.pairs(16)), 0, 300)
@example(om.OldMaid(5, om.Deck.pairs(31)), 0, 300)
@example(om.OldMaid(5, om.Deck.pairs(32)), 0, 300)
def test_numba_plays_the_numpy_games(game, first, count):
    if len(group_sizes(game)) > 64:
        with pytest.raises(ValueError, match="its limit is 64"):
            om.simulate(game, count, engine="numba")
    else:
        numbers = range(first, first + count)
        assert outcomes(game, "numba", numbers) == outcomes(game, "numpy", numbers)


@pytest.mark.slow
@settings(max_examples=100)
@given(passing_games(), FIRST_GAME)
def test_the_engines_play_the_same_passing_games(game, first):
    few, many = range(first, first + 20), range(first, first + 500)
    assert outcomes(game, "numpy", few) == outcomes(game, "reference", few)
    assert outcomes(game, "numba", many) == outcomes(game, "numpy", many)


@pytest.mark.parametrize(
    "name", [name for name in om.presets()["name"] if not isinstance(om.preset(name), om.CardGame)]
)
def test_every_preset_gives_one_result_on_all_engines(name):
    game = om.preset(name)
    results = [om.simulate(game, 200, rng=3, engine=e) for e in ("reference", "numpy", "numba")]
    assert [result.engine for result in results] == ["reference", "numpy", "numba"]
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("game", [om.OldMaid(5, if_out="previous"), om.MyShipSails(5), om.Ochse()])
def test_refilling_a_pool_or_starting_a_batch_changes_no_game(game):
    numbers = range(300_000 if isinstance(game, om.OldMaid) else 90_000)
    assert outcomes(game, "numpy", numbers) == outcomes(game, "numba", numbers)


@settings(max_examples=30)
@given(old_maid_games(most_players=5) | passing_games(), st.integers(60, 700), st.integers(1, 5))
def test_counts_ignore_chunks_and_threads(game, chunk, workers):
    whole = om.simulate(game, 700, rng=5, engine="numpy", workers=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scheduler, "_MOST_GAMES", chunk)
        patch.setattr(scheduler, "_FEWEST_GAMES", Counter())
        assert om.simulate(game, 700, rng=5, workers=workers) == whole


def test_simulations_in_parallel_threads_leave_each_other_alone():
    def run(seed):
        return om.simulate(om.OldMaid(), 300_000, rng=seed, engine="numba")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(4))) == list(map(run, range(4)))


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="names x86 processors")
@pytest.mark.parametrize("processor", ["generic", "haswell"])
def test_other_processors_give_the_same_counts(processor, tmp_path):
    calls = [
        "OldMaid(5, if_out='previous')",
        "preset('vieux-garcon')",
        "MyShipSails(tie='highest')",
    ]
    calls += ["OldMaid(3, om.Deck.pairs(40))"]
    code = "import oldmaid_sim as om, numba\n" + "\n".join(
        f"om.simulate(om.{call}, 30_000, rng=1, engine='numba').save('{n}.json')"
        for n, call in enumerate(calls)
    )
    code += "\nprint(numba.core.registry.cpu_target.target_context.codegen().magic_tuple()[1:])"
    target = {
        "NUMBA_CPU_NAME": processor,
        "NUMBA_CPU_FEATURES": "",
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    finished = python(code, env=os.environ | target)
    assert finished.stdout.strip() == repr((processor, "")), finished.stderr
    for n in range(len(calls)):
        theirs = om.load(f"{n}.json")
        assert json.loads((tmp_path / f"{n}.json").read_text(encoding="utf-8"))["engine"] == "numba"
        assert theirs == om.simulate(theirs.game, 30_000, rng=1, engine="numpy")


@given(old_maid_games(), st.integers(0, 10**6))
def test_old_maid_conserves_cards_and_one_seat_loses(game, index):
    played = om.replay(game, index, rng=1)
    assert Counter(sum(played.dealt, played.set_aside)) == Counter(game.deck.cards)
    sizes = played.standings().to_numpy()
    discarded_at, kept = played._transcript.discarded_at, played._transcript.after_discard
    in_play = Counter(sum(kept, ()))
    for move in played.moves().dropna().itertuples():
        in_play.subtract([move.card, move.paired_with])
    assert min(in_play.values()) >= 0
    assert list(in_play.elements()) == list(sum(played.final_hands, ()))
    assert sizes[-1].tolist() == [seat == played.loser for seat in range(game.players)]
    assert sorted(played.finishing_order) == list(range(game.players))
    assert set(np.diff(sizes[discarded_at:].sum(axis=1))) <= {0, -2}
    assert not ((sizes[:-1] == 0) & (sizes[1:] > 0)).any()  # nobody draws back in


def counts_of(game):
    table = om.records(game, 60_000, rng=1)
    seat = table["loser" if "loser" in table else "winner"]
    return (seat * 1000 + table["length"] // 4).value_counts()


def differ(one, other):
    table = one.to_frame("a").join(other.rename("b"), how="outer").fillna(0)
    return chi2_contingency(table[table.sum(axis=1) >= 40]).pvalue < UNLIKELY


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        {"players": 4},
        {"deck": om.Deck.standard(jokers=1)},
        {"deck": om.Deck.standard(remove="QC", odd="QS")},
        {"match": "colour"},
        {"deal_from": 0, "players": 4},
        {"first": 1},
        {"order": "reverse"},
        {"if_out": "previous"},
        {"discard": "after_dealer_takes"},
        {"bluff": (3, 1, 1)},
        {"read": (3, 1, 1)},
    ],
    ids=str,
)
def test_each_option_shifts_the_results(change):
    base = om.OldMaid(4 if "deal_from" in change else 3)
    assert differ(counts_of(base), counts_of(base.replace(**change)))


def test_hiding_a_card_shifts_the_results():
    cards = list("aabbbbbbbbcc")
    hidden = om.OldMaid(2, om.Deck.from_cards(cards, hidden=True))
    assert differ(counts_of(hidden), counts_of(om.OldMaid(2, om.Deck.from_cards(cards[1:]))))


def test_a_mere_change_of_stream_shifts_nothing():
    assert not differ(counts_of(om.OldMaid(3)), counts_of(om.preset("old-maid-ace", players=3)))
