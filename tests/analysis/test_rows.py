"""`records` and `moves` tell the games that `replay` shows."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from support import Watcher, old_maid_games, other_deals, passing_games, positions

import oldmaid_sim as om
from oldmaid_sim.analysis import records as rows
from oldmaid_sim.core.deck import SUITS, groups_of
from oldmaid_sim.games.passing.game import setup_of
from oldmaid_sim.results.tables import seat_tables
from oldmaid_sim.run.scheduler import engines_for


def odd_groups(played):
    """From the transcript's own cards."""
    groups = groups_of(played.game.deck, played.game.match)
    group_of = {card: n for n, group in enumerate(groups) for card in group}
    in_play = Counter(group_of[card] for hand in played.dealt for card in hand)
    return group_of, {group for group, cards in in_play.items() if cards % 2}


def has_unique_groups(game):
    return not game.deck.odd or game.deck.cards.count(game.deck.odd) == 1


@pytest.mark.slow
@settings(max_examples=60)
@given((old_maid_games() | other_deals() | positions()).filter(has_unique_groups))
def test_rows_tell_the_replayed_games(game):
    table, draws = om.records(game, 6, rng=2), om.moves(game, 6, rng=2)
    for index, row in table.iterrows():
        played = om.replay(game, index, rng=2)
        moves, sizes, kept = played.moves(), played.standings(), played._transcript.after_discard
        group_of, odd = odd_groups(played)
        groups = [group_of[card] for card in moves["card"]]
        mine = draws[draws["game"] == index]
        for column in ("number", "giver", "taker"):
            assert mine[column].tolist() == moves[column].tolist()
        assert mine["group"].tolist() == groups
        assert mine["odd"].tolist() == [group in odd for group in groups]
        assert mine["paired"].tolist() == moves["paired_with"].notna().tolist()
        assert mine.filter(like="hand").to_numpy().tolist() == sizes[1:].to_numpy().tolist()

        expected = {"loser": played.loser, "length": played.length, "odd_moves": mine["odd"].sum()}
        for seat in range(game.players):
            taken, given = ((moves[role] == seat).sum() for role in ("taker", "giver"))
            gone = len(played.dealt[seat]) + taken - given - len(played.final_hands[seat])
            expected |= {
                f"hand_{seat}": len(kept[seat]),
                f"holds_odd_{seat}": any(group_of[card] in odd for card in kept[seat]),
                f"place_{seat}": played.finishing_order.index(seat) + 1,
                f"out_at_{seat}": None if seat == played.loser else (sizes[seat] == 0).idxmax(),
                f"pairs_{seat}": gone // 2,
            }
            if game.discard == "at_once":
                stuck = (sizes[seat].shift() == 1) & (sizes[seat] == 2)
                expected[f"purgatory_{seat}"] = stuck.sum()
        assert {name: row.to_dict()[name] for name in expected} == expected


@settings(max_examples=30)
@given(passing_games())
def test_a_row_for_each_card_passed(game):
    passed = om.moves(game, 4, rng=2)
    for index in range(4):
        mine, moves = passed[passed["game"] == index], om.replay(game, index, rng=2).moves()
        cards = [setup_of(game).ranks[row.rank] + SUITS[row.suit] for row in mine.itertuples()]
        told = mine[["number", "giver", "taker"]].assign(card=cards)
        assert told.to_numpy().tolist() == moves.to_numpy().tolist()


@pytest.mark.slow
@settings(max_examples=60)
@given(old_maid_games() | other_deals() | positions() | passing_games())
def test_all_engines_give_the_same_rows(game):
    for make in (om.records, om.moves):
        first, *others = (make(game, 15, rng=3, engine=name) for name in engines_for(game))
        for other in others:
            pd.testing.assert_frame_equal(first, other)


@pytest.mark.parametrize("game", [om.OldMaid(3), om.Ochse(), om.Ochse(Watcher(), 30)], ids=repr)
def test_cutting_a_run_into_parts_changes_no_row(game, monkeypatch):
    whole = [make(game, 700, rng=1) for make in (om.records, om.moves)]
    monkeypatch.setattr(rows, "_MOST_GAMES", 300)
    monkeypatch.setattr("oldmaid_sim.analysis.records._ROWS_A_PART", 4000)
    for table, make in zip(whole, (om.records, om.moves), strict=True):
        pd.testing.assert_frame_equal(make(game, 700, rng=1), table)


def test_moves_are_compact_and_guarded():
    draws = om.moves(om.OldMaid(), 1000, rng=1)
    assert draws.memory_usage(index=False).sum() == 38 * len(draws)
    needed = 38 * len(draws) + 12 * 1000
    assert len(om.moves(om.OldMaid(), 1000, rng=1, max_bytes=needed + 1)) == len(draws)
    with pytest.raises(ValueError, match=r"as moves, past the limit.*999 games"):
        om.moves(om.OldMaid(), 1000, rng=1, max_bytes=needed - 1)
    for games in (1e8, 1e12):
        with pytest.raises(ValueError, match=r"max_bytes.* \(1,\d\d\d,\d+ games\)"):
            om.moves(om.OldMaid(), games, engine="numpy")


def test_games_that_end_on_the_deal_have_no_moves():
    game = om.OldMaid(2, om.Deck.pairs(1))
    lengths = om.records(game, 50, rng=1)["length"]
    assert set(om.moves(game, 50, rng=1)["game"]) == set(np.flatnonzero(lengths)) != set(range(50))


@pytest.mark.parametrize("make", [om.records, om.moves])
def test_progress(make, capsys):
    make(om.OldMaid(), 100, progress=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    "game",
    [om.OldMaid(3), om.OldMaid(3, rules=om.Forgetful(0.1)), om.Ochse(max_passes=9), om.GoFish()],
    ids=["old maid", "house rule", "passing", "card game"],
)
def test_no_table_has_integers_that_soon_wrap_round(game):
    run = {"games": 3, "rng": 1, "engine": "reference"}
    result, played = om.simulate(game, **run), om.replay(game, 0, rng=1)
    runs, games = om.sweep([game], **run), om.records(game, **run)
    tables = [games, played.moves(), played.standings(), runs.seats(), runs.summary()]
    tables += [result.length_distribution(), om.compare(result, {"same": result})]
    tables += seat_tables(game, result._frequencies).values()
    if not isinstance(game, om.CardGame):
        tables.append(om.moves(game, **run))
    if isinstance(game, om.OldMaid):
        tables += [make(games) for make in (om.loss_given_hand_size, om.finishing_places)]
        tables.append(game.deck.raps())
    for table in tables:
        for name, dtype in table.reset_index().dtypes.items():
            assert dtype.kind not in "iu" or (dtype.kind == "i" and dtype.itemsize >= 4), name
