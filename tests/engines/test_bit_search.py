"""The search for a hand's nth card on processors without BMI2, which others never compile."""

import numpy as np

from oldmaid_sim.engines import compiler
from oldmaid_sim.engines.compiler.emitter import CELL_OF
from oldmaid_sim.engines.compiler.library import nth_bit_by_halving
from oldmaid_sim.engines.scripted.table import MASK_BITS


def search(masks, places, found):
    for row in range(len(masks)):
        found[row] = nth_bit_by_halving(masks[row], places[row])


def test_the_search_without_bmi2_finds_every_set_bit():
    rng, bits = np.random.default_rng(1), range(MASK_BITS)
    hands = [[bit] for bit in bits]
    hands += [sorted(rng.permutation(bits)[: size + 1].tolist()) for size in bits]
    masks = np.array([sum(1 << bit for bit in hand) for hand in hands for _ in hand])
    places = np.concatenate([np.arange(len(hand)) for hand in hands])
    found, inputs = np.full_like(places, -1), compiler.Inputs()
    arguments = [inputs.add_argument(each) for each in (masks, places, found)]
    built = compiler.build(search, arguments, len(inputs.values))
    cells = np.zeros(CELL_OF["data"] + len(inputs.values), np.int64)
    cells[CELL_OF["data"] :] = inputs.values
    assert built.function(cells.ctypes.data) == 0
    assert found.tolist() == [bit for hand in hands for bit in hand]
