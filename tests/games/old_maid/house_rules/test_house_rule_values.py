"""Python's ordinary operations on a rule's fields and globals, plain and compiled."""

import collections
import itertools

import numba
import numpy as np
import pytest

import oldmaid_sim as om
from oldmaid_sim.backends.scripted import compiler, numba_types
from oldmaid_sim.backends.scripted.compiler import USERS_OPTIONS, Copier

# In each expression, X stands for the field or the global.
ANY = ["bool(X)", "not X", "1 if X else 2", "X == X", "X != X", "X is None"]
NUMBER = [
    *ANY, "X + X", "X * 3", "X - 1", "-X", "X / 2", "X // 2", "X % 3", "X ** 2", "abs(X)",
    "int(X)", "X < 1", "X == 1", "max(X + 0, 1)", "X in (0, 1)",
]  # fmt: skip
SEQUENCE = [
    *ANY, "len(X)", "2 in X", "0.5 not in X", "[x for x in X]", "sum(X)", "any(X)", "all(X)",
    "X[0] if X else 0", "X[-1] if X else 0", "list(X[::-2])", "list(X + X)", "X == (0, 2)",
    "X == [0, 2]", "X == 0", "np.sum(X)",
]  # fmt: skip
TUPLE = [
    *SEQUENCE, "list(X + (7,))", "list((7,) + X)", "X < (0, 3)", "(0,) != X", "X == ()",
    "bool(X[1:])", "list(2 * X)", "X.count(1)", "X.index(X[-1]) if X else 0", "X >= X[::-1]",
    "max(X) if X else 0", "min(X) if X else 0", "[i * x for i, x in enumerate(X)]",
    "[a * b for a, b in zip(X, X[1:])]", "list(np.array(X))", "list(np.cumsum(X))",
    "np.searchsorted(np.abs(X[:1]), 1, side='right')", "list(X * np.ones(len(X)))",
]  # fmt: skip
LIST = [*SEQUENCE, "list(X + [7])", "X < [0, 3]", "list(np.arange(9)[X])"]
TEXT = [*ANY, "len(X)", "hash(X)", "X + '!'", "'ef' in X", "{'left': 1, 'é♠': 2}[X]"]
FIXED = ["bool(X)", "X == X", "len(X)", "X[0]", "X[-1]", "[x for x in X]", "X[1:]", "X + X"]
Seats = collections.namedtuple("Seats", "giver taker")


def results(expressions, values, place):
    """For each value, what the expressions give in plain Python and what they give compiled."""
    name = "X" if place == "global" else "self.x"
    items = [f"{each.replace('X', name)}," for each in expressions]
    # numba takes a tuple of 30 expressions at most, so they go in two parts.
    source = f"lambda self, table: ({' '.join(items[:25])}) + ({' '.join(items[25:])})"
    kernels = {}
    for value in values:
        members = {"loser": eval(source, {"np": np, "X": value}), "x": value}
        if place == "field":
            members["__annotations__"] = {"x": object}
        rule = type("Mine", (om.HouseRule,), members)()
        code, cells = compiler.code_and_values([rule], "")
        if code not in kernels:
            kernels[code] = kernel_for(rule)
        yield rule.loser(None), kernels[code](cells)


def kernel_for(rule):
    copier = Copier(USERS_OPTIONS)
    kind = compiler.script_type(rule, copier, itertools.count(0, 2))
    method = copier.compiled(type(rule).loser)
    kernel = numba.njit(lambda script: method(script, None))
    return lambda cells: kernel(numba_types.Pointer(kind, cells))


CASES = {
    "numbers": (NUMBER, [0, -7, 2.5, -0.5, True, False], ["field", "global"]),
    "text": (TEXT, ["left", "é♠"], ["field", "global"]),
    "none": (["X is None", "X == 1", "1 if X else 2"], [None], ["field", "global"]),
    "whole tuples": (TUPLE, [(), (0,), (0, 2), (3, -1, 3), tuple(range(2000))], ["field"]),
    "real tuples": (SEQUENCE, [(0.0,), (0.5, 2.0), (1, 0.5, 2, 1)], ["field"]),
    "flags": (SEQUENCE, [(False,), (True, False, True)], ["field"]),
    "lists": (LIST, [[0, 2]], ["attribute", "global"]),
    "other tuples": (FIXED, [("a", "left"), ((1, 2), (3, 4))], ["field", "global"]),
    "global tuples": (FIXED, [(0,), (0.5, 2.0)], ["global"]),
    "named tuples": ([*FIXED[:-2], "X.taker"], [Seats(0, 2)], ["attribute", "global"]),
    "arrays": (["list(X + X)", "X[1]", "X.sum()", "2 in X"], [np.array([0, 2])], ["global"]),
}


@pytest.mark.slow
@pytest.mark.parametrize(("case", "place"), [(c, p) for c in CASES for p in CASES[c][2]])
def test_an_operation_gives_the_same_when_compiled(case, place):
    expressions, values, _ = CASES[case]
    for plain, fast in results(expressions, values, place):
        assert dict(zip(expressions, fast, strict=True)) == dict(
            zip(expressions, plain, strict=True)
        )


PAIR = [1, 0]


class BigHand(om.HouseRule):
    seats: tuple[int, ...] = (0,)
    who: str = "left"

    def after_deal(self, table):
        if table.size(0) >= 11 and self.seats:
            table.turn = {"dealer": 0, "left": 1}[self.who] + max(*PAIR)


@pytest.mark.slow
@pytest.mark.parametrize("seats", [(0,), (0, 2), ()])
def test_a_branch_on_a_field_is_played_alike(seats):
    game = om.OldMaid(hands=["2C 3C 4C 5C 6C 7C 8C 9C TC JC QC", 5, 4, 3], rules=BigHand(seats))
    assert om.simulate(game, 50, rng=1, engine="numba") == om.simulate(
        game, 50, rng=1, engine="reference"
    )


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("str(X)", 0.5),
        ("len(f'{X}')", 0.5),
        ("repr(X)", (0, 2)),
        ("str(X)", None),
        ("str(X[0])", (1, 0.5)),
    ],
)
def test_what_would_differ_does_not_compile(expression, value):
    with pytest.raises(numba.TypingError, match="would not be what Python writes"):
        list(results([expression], [value], "field"))


def test_text_and_types_that_are_exact_still_compile():
    for expressions, values in [(["f'{X}'"], [3, True, "a"]), (["isinstance(X, float)"], [0.5, 1])]:
        for plain, fast in results(expressions, values, "field"):
            assert fast == plain


class Rarely(om.HouseRule):
    weights: tuple = (1, 0.5)

    def label(self):
        return str(self.weights[0])

    def after_deal(self, table):
        if table.below(100_000) == 0 and self.label() == "1":  # The trial doesn't reach this.
            table.turn = 1


class Complains(om.HouseRule):
    chance: float = 0.5

    def after_deal(self, table):
        if self.chance > 1:
            raise ValueError(f"a chance of {self.chance} is too high")


@pytest.mark.slow
def test_a_float_as_text_is_refused_unless_it_is_for_an_error():
    with pytest.raises(ValueError, match=r"can't compile Rarely\.after_deal, at line"):
        om.simulate(om.OldMaid(rules=Rarely()), 10, rng=1, engine="numba")
    game = om.OldMaid(rules=Complains())
    assert om.simulate(game, 10, rng=1, engine="numba") == om.simulate(game, 10, rng=1)


class AsksType(om.HouseRule):
    weights: tuple = (1, 0.5)

    def after_deal(self, table):
        if table.below(100_000) == 0 and isinstance(self.weights[0], int):
            table.turn = 1


def test_the_type_of_a_mixed_tuples_item_is_left_to_plain_python():
    with pytest.raises(ValueError, match="can't compile AsksType"):
        om.simulate(om.OldMaid(rules=AsksType()), 10, rng=1, engine="numba")
