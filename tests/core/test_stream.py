from bisect import bisect_left
from collections import Counter

import numpy as np
import pytest
from scipy import stats
from support import UNLIKELY

import oldmaid_sim as om
from oldmaid_sim.core.stream import Stream, run_key
from oldmaid_sim.engines.numpy import below, deal_hands, moved, open_streams

GAME = om.OldMaid()


def picks(bound, position, seed=1, numbers=range(200_000), game=GAME):
    start, step = open_streams(run_key(game, seed), numbers)
    return below(bound, moved(start, step, position)).astype(int)


def uniform(values, cells):
    return stats.chisquare(np.bincount(values, minlength=cells)).pvalue > UNLIKELY


def test_every_deal_of_a_small_deck_is_equally_likely():
    hands = deal_hands(range(7), [3, 2, 2], *open_streams(run_key(GAME, 1), range(200_000)))
    counts = Counter(zip(hands[0, 0].tolist(), hands[1, 0].tolist(), strict=True))
    assert len(counts) == 210
    assert stats.chisquare(list(counts.values())).pvalue > UNLIKELY


@pytest.mark.parametrize("cards", [51, 400])
def test_every_card_reaches_a_seat_in_proportion(cards):
    sizes = [cards // 3, cards - cards // 3]
    hands = deal_hands(range(cards), sizes, *open_streams(run_key(GAME, 1), range(50_000)))
    held = [(hands[0, card // 16] >> card % 16 & 1).sum() for card in range(cards)]
    assert stats.binom(50_000, sizes[0] / cards).cdf(min(held)) > UNLIKELY / cards
    assert stats.binom(50_000, sizes[0] / cards).sf(max(held)) > UNLIKELY / cards


@pytest.mark.parametrize(
    "other",
    [
        {"seed": 2},
        {"numbers": range(1, 200_001)},
        {"numbers": range(2**32, 2**32 + 200_000)},
        {"game": GAME.replace(first=1)},
    ],
    ids=["seed", "next game", "far game", "rules"],
)
@pytest.mark.parametrize("position", [0, 1, 60])
def test_neighbours_are_unrelated(other, position):
    assert uniform(picks(32, position) * 32 + picks(32, position, **other), 1024)


def test_the_check_notices_related_numbers():
    assert not uniform(picks(32, 0) * 32 + (picks(32, 0) + picks(31, 1)) % 32, 1024)


@pytest.mark.parametrize("stride", [1, 2, 4, 32, -1])
def test_positions_in_one_game_are_unrelated(stride):
    four = sum(picks(6, place * stride) * 6**place for place in range(4))
    assert uniform(four, 6**4)


@pytest.mark.parametrize("bound", [3, 51, 53, 63, 65, 511])
def test_a_picks_bias_is_under_one_in_a_million(bound):
    """Finds, by bisection, exactly how many words give each value."""

    class Fixed(Stream):
        def word(self, position):
            return position

    stream = Fixed(run_key(GAME, 1), 0)
    edges = [
        bisect_left(range(2**32), n, key=lambda w: stream.below(bound, w)) for n in range(bound + 1)
    ]
    assert np.abs(np.diff(edges) * bound / 2**32 - 1).max() < 1e-6


def test_labels_and_spelling_stay_out_of_the_key():
    def key(game):
        return run_key(game, 1)

    assert key(om.OldMaid(first=-1, deal_from=-3, bluff=[1] * 4)) == key(om.OldMaid(first=3))
    assert key(om.OldMaid(2, om.Deck.from_cards("AABBC"))) == key(om.OldMaid(2, om.Deck.pairs(2)))
    assert key(om.Ochse(["greedy"] * 4)) == key(om.Ochse("greedy"))
    assert len({key(om.preset(name)) for name in om.presets()["name"]}) == len(om.presets())
