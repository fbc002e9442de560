import pickle

import numpy as np
import pytest
from support import shares_agree

import oldmaid_sim as om
from oldmaid_sim.games.old_maid.exact import solver as moments


def position_at(replay, length):
    """The game from a replay's moment, worked out from its public record alone."""
    game, hands = replay.game, [list(hand) for hand in replay.dealt]
    late = game.discard != "at_once"
    turn = game.first
    for _, giver, taker, card, _ in replay.moves().head(length).to_numpy():
        hands[giver].remove(card)
        hands[taker].append(card)
        turn = int(taker if game.order == "offer" else giver)
    changes = {"discard": "at_once"} if late else {}
    return game.replace(hands=hands, first=turn, deal_by=1, **changes)


@pytest.mark.parametrize(
    "game",
    [
        om.OldMaid(3),
        om.OldMaid(5, om.Deck.pairs(6), order="reverse", if_out="previous", deal_by=2),
        om.preset("jiji-nuki", players=3, first=1),
        om.preset("jiji-baba", players=3),
        om.OldMaid(3, om.Deck.piquet(), odd_cards=0, order="reverse"),
        om.OldMaid(3, om.Deck.pairs(9), bluff=[3, 1, 0.5], discard="after_dealer_takes"),
    ],
    ids=repr,
)
def test_each_row_is_the_exact_answer_for_its_position(game):
    replay = om.replay(game, 2, rng=1)
    odds = replay.odds()
    first = 3 if game.discard != "at_once" else 0
    assert list(odds.index) == list(range(first, replay.length + 1))
    assert (odds.index.name, odds.columns.name) == ("length", "seat")
    assert odds.attrs["exact"] == [True] * len(odds)
    assert odds.attrs["source"] == f"exact from length {first}"
    assert odds.iloc[-1].tolist() == [seat == replay.loser for seat in range(game.players)]
    for length in odds.index[:-1]:
        solved = om.exact(position_at(replay, length)).loss_by_seat()["estimate"]
        assert odds.loc[length].tolist() == pytest.approx(solved.tolist(), abs=1e-12)


@pytest.mark.parametrize(
    "game",
    [
        om.preset("jiji-baba"),
        om.OldMaid(4, om.Deck.piquet(packs=2, remove="QC", odd="QS"), read=[3, 1, 1, 1]),
    ],
    ids=repr,
)
def test_rows_beyond_the_solver_are_simulated(game, monkeypatch):
    replay = om.replay(game, 0, rng=1)
    solved = replay.odds()
    monkeypatch.setattr(moments, "_SECONDS", 0.002)
    odds = replay.odds(games=4000)
    simulated = odds.attrs["exact"].count(False)
    assert 0 < simulated < len(odds) - 1
    assert odds.attrs["exact"] == sorted(odds.attrs["exact"])
    assert f"exact from length {simulated}, and before that simulated" in odds.attrs["source"]
    assert "4,000 games a row" in odds.attrs["source"]
    assert shares_agree(odds[:simulated], solved[:simulated], 4000)
    assert not shares_agree(odds[:simulated], np.roll(solved[:simulated], 1, axis=1), 4000)
    assert np.allclose(odds[simulated:], solved[simulated:], atol=1e-12, rtol=0)
    assert np.allclose(odds.sum(axis=1), 1)
    assert odds.equals(pickle.loads(pickle.dumps(replay)).odds(games=4000))
    assert not odds.equals(replay.odds(games=4000, rng=5))


def test_a_chain_that_outgrows_its_estimate_starts_later(monkeypatch):
    replay = om.replay(om.OldMaid(3), 0, rng=1)
    monkeypatch.setattr(moments, "_MOST_STATES", 30)
    exact = replay.odds(games=100).attrs["exact"]
    assert not exact[0]
    assert exact[-2]


def test_a_game_that_is_over_on_the_deal():
    replay = om.replay(om.OldMaid(2, om.Deck.pairs(1), hands=["A A", "Maid"]), 0, rng=1)
    assert replay.odds().to_numpy().tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        (om.Ochse(), {}, "only for Old Maid, not Ochse"),
        (om.MyShipSails(), {}, "only for Old Maid, not My Ship Sails"),
        (om.OldMaid(2, rules=om.GoAgain()), {}, "odds.* rules=.*GoAgain"),
        (om.OldMaid(2), {"games": 0}, "games"),
        (om.OldMaid(2), {"rng": "x"}, "rng"),
    ],
)
def test_refusals(game, options, message):
    with pytest.raises(ValueError, match=message):
        om.replay(game, 0, rng=1).odds(**options)
