"""The numpy engine's lazy Turn shows a strategy just what the plain one does."""

import copy
import dataclasses

import numpy as np
import pytest
from support import outcomes

import oldmaid_sim as om

TABLES = [
    lambda own: om.MyShipSails(5, [own, "greedy", "patient", om.Patient(2), own], max_passes=9),
    lambda own: om.Ochse(["random", own, own, "patient"], max_passes=22),
]


def by_chance(turn):
    """Flags that differ from game to game and from card to card, and often allow no card."""
    return (turn.random[:, :1] * 977 * (1 + turn.rank_of + 13 * turn.suit_of)) % 1 < 0.2


def hide_the_longest_suit(turn):
    longest = turn.suit_lengths.argmax(axis=1)
    turn.hand &= turn.suit_of != longest[:, None]
    return turn.pick()


def count_what_is_left(turn):
    turn.hand[np.arange(len(turn.hand)), turn.hand.argmax(axis=1)] = False
    return turn.pick(turn.suit_of == turn.suit_lengths.argmax(axis=1)[:, None])


def scribble(turn):
    card = turn.pick(turn.rank_of >= turn.memory[:, :1] % 8)
    turn.memory = turn.memory + turn.received[:, None] + turn.number[:, None]
    for array in (turn.hand, turn.received, turn.number, turn.random, turn.suit_lengths):
        array[...] = 1
    return card


CHOICES = {
    "by row": lambda turn: turn.pick(by_chance(turn)),
    "by column": lambda turn: turn.pick(np.asfortranarray(by_chance(turn))),
    "strided": lambda turn: turn.pick(by_chance(turn)[:, ::-1]),
    "integers": lambda turn: turn.pick(by_chance(turn) * 256),
    "one row": lambda turn: turn.pick(list(turn.rank_of > 5)),
    "one column": lambda turn: turn.pick(turn.random[:, 2:] < 0.5),
    "none": lambda turn: turn.pick(False),
    "hidden": hide_the_longest_suit,
    "counted": count_what_is_left,
    "scribbled": scribble,
    "copied": lambda turn: copy.copy(turn).pick(turn.suit_of > 0),
    "replaced": lambda turn: dataclasses.replace(turn, number=turn.number * 0).pick(),
}


def strategy_from(choice):
    class Own(om.Strategy):
        name, memory = "own", 2

        def choose(self, turn):
            return choice(turn)

    return Own()


@pytest.mark.parametrize("table", TABLES, ids=["ship", "ox"])
@pytest.mark.parametrize("choice", CHOICES.values(), ids=CHOICES)
def test_the_same_cards_are_passed(table, choice):
    game = table(strategy_from(choice))
    for games in (1, 15):
        fast, plain = (om.moves(game, games, rng=1, engine=name) for name in ("numpy", "reference"))
        assert fast.equals(plain)


@pytest.mark.parametrize(("table", "cards"), [(TABLES[0], 52), (TABLES[1], 32)], ids=["ship", "ox"])
def test_shapes_and_types(table, cards):
    turns = []
    outcomes(
        table(strategy_from(lambda turn: turns.append(turn) or turn.pick())), "numpy", range(9)
    )
    turn = turns[0]
    for array, shape, dtype in [
        (turn.hand, (9, cards), bool),
        (turn.received, (9,), np.int64),
        (turn.number, (9,), np.int64),
        (turn.memory, (9, 2), np.int64),
        (turn.random, (9, 3), np.float64),
        (turn.suit_lengths, (9, 4), np.int64),
        (turn.suit_of, (cards,), np.int64),
        (turn.rank_of, (cards,), np.int64),
        (turn.pick(), (9,), np.int64),
    ]:
        assert (type(array), array.shape, array.dtype) == (np.ndarray, shape, dtype)


@pytest.mark.parametrize("off_by", [-256, -64, 64, 256, 2**32])
@pytest.mark.parametrize("table", TABLES, ids=["ship", "ox"])
def test_a_card_number_does_not_wrap_round(table, off_by):
    with pytest.raises(ValueError, match="but its hand was"):
        om.simulate(table(strategy_from(lambda turn: turn.pick() + off_by)), 3, rng=1)
