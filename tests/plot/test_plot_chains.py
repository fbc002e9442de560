"""A chain's diagram shows the right states and chances."""

import pytest
from chart_checks import ticks_of
from matplotlib.patches import FancyArrowPatch, Rectangle

import oldmaid_sim as om
from oldmaid_sim import plot


@pytest.mark.parametrize(
    "game",
    [om.OldMaid(2, om.Deck.pairs(3)), om.OldMaid(3, hands=["QS 2S", "2H 3S", "3H"])],
    ids=repr,
)
def test_a_chains_arrows_join_the_right_states_and_carry_their_chances(game):
    chain = om.markov_chain(game, fractions=True)
    ax, count = plot.chain(chain), len(chain.states)
    ax.figure.draw_without_rendering()
    labels = [text for text in ax.texts if text.xycoords == "data"]
    words = [" ".join(text.get_text().split()).partition(" start: ") for text in labels[:count]]
    assert [state for state, _, _ in words] == chain.states
    assert [start or "0" for _, _, start in words] == list(map(str, chain.start))
    boxes = [box.get_window_extent().padded(12) for box in ax.patches if type(box) is Rectangle]
    arrows = [arrow for arrow in ax.patches if isinstance(arrow, FancyArrowPatch)]

    def state_at(point):
        (state,) = (s for s, box in zip(chain.states, boxes, strict=True) if box.contains(*point))
        return state

    drawn = set()
    for arrow, chance in zip(arrows, labels[count:], strict=True):
        tail, head = ax.transData.transform(arrow.get_path().vertices[[0, -2]])
        drawn.add((state_at(tail), state_at(head), chance.get_text()))
        assert (
            arrow.get_path()
            .transformed(ax.transData)
            .intersects_bbox(chance.get_window_extent(), False)
        )
    moves = chain.to_frame().query("source != target").astype(str)
    assert drawn == set(moves.itertuples(index=False, name=None))
    rows = dict(zip(ax.get_yticks(), map(int, ticks_of(ax.yaxis)), strict=True))
    nearest = [rows[min(rows, key=lambda y: abs(y - text.xy[1]))] for text in labels[:count]]
    assert nearest == chain._cards_left.tolist()
