"""The search for a hand's nth card on processors without BMI2, which others never compile."""

import numba
import numpy as np

from oldmaid_sim.backends.scripted.numba_types import _nth_bit
from oldmaid_sim.backends.scripted.table import MASK_BITS


def test_the_search_without_bmi2_finds_every_set_bit():
    nth_bit = numba.njit(lambda mask, place: _nth_bit(mask, place))
    rng, bits = np.random.default_rng(1), range(MASK_BITS)
    hands = [[bit] for bit in bits]
    hands += [sorted(rng.permutation(bits)[: size + 1].tolist()) for size in bits]
    for hand in hands:
        mask = sum(1 << bit for bit in hand)
        assert [nth_bit(mask, place) for place in range(len(hand))] == hand
