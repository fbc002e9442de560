"""The charts of a replay draw the right numbers."""

import numpy as np
from chart_checks import filled_shapes, legend_of, line_called
from chart_examples import THREE, TWO

import oldmaid_sim as om
from oldmaid_sim import plot


def odd_holders(replay):
    """Who has the card that is left at the end, at each length."""
    (odd,) = replay.final_hands[replay.loser]
    holders = [next(seat for seat, hand in enumerate(replay.dealt) if odd in hand)]
    for move in replay.moves().itertuples():
        holders.append(move.taker if move.card == odd else holders[-1])
    return np.array(holders)


def test_hand_sizes_show_who_holds_the_odd_card():
    replay = om.replay(om.preset("baba-nuki", players=3), 2, rng=1)
    ax = plot.hand_sizes(replay)
    assert ax.images[0].get_array().filled(0).tolist() == replay.standings().T.values.tolist()
    holders = odd_holders(replay).tolist()
    strips = filled_shapes(ax)
    marked = [
        seat
        for length in range(replay.length + 1)
        for seat in range(3)
        if any(strip.contains_point((length, seat + 0.4)) for strip in strips)
    ]
    assert marked == holders
    assert len(set(holders)) > 1
    assert legend_of(ax) == ["holds the odd card"]


def test_odds():
    replay = om.replay(om.preset("baba-nuki", players=3), 2, rng=1)
    table, ax = replay.odds(), plot.odds(replay, names=["Ann", "Bo", "Cy"])
    assert legend_of(ax) == ["Ann", "Bo", "Cy", "holds the odd card"]
    for seat, (line, key) in enumerate(zip(ax.lines, ax.get_legend().legend_handles, strict=False)):
        assert dict(line.get_xydata()) == table[seat].to_dict()
        assert line.get_markevery() == np.flatnonzero(odd_holders(replay) == seat).tolist()
        assert line.get_color() == key.get_color()
    late = om.replay(THREE.replace(discard="after_dealer_takes"), 0, rng=1)
    assert line_called(plot.odds(late), "seat 0").get_xdata()[0] == 3


def test_odds_shade_what_is_simulated(monkeypatch):
    replay = om.replay(TWO, 0, rng=1)
    table = replay.odds()
    table.attrs = {"exact": (table.index > 2).tolist(), "source": "exact from length 3"}
    monkeypatch.setattr(om.Replay, "odds", lambda *_: table)
    ax = plot.odds(replay)
    (shaded,) = (patch for patch in ax.patches if patch.get_label() == "simulated")
    assert shaded.get_bbox().intervalx.tolist() == [0, 2.5]
    assert legend_of(ax)[-1] == "simulated"
