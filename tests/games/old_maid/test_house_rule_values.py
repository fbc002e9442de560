"""A rule's fields, attributes and globals of every kind reach its compiled code."""

import collections

import numpy as np
import pytest

import oldmaid_sim as om
from oldmaid_sim.engines.compiler import CompiledBatch

Seats = collections.namedtuple("Seats", "giver taker")
# In each expression, X stands for the value, and n is 0, 1 or 2.
FIELDS = [
    (-7, "X // (n + 1)"), (2.5, "int(X * n)"), (True, "X + n"), (None, "n if X is None else 0"),
    ("é♠", "X[n % 2] == '♠'"), ((), "len(X) + n"), ((1, 0.5, 2), "int(2 * X[n])"),
    (tuple(range(2000)), "X[-n]"), (("a", "left"), "len(X[n % 2])"),
    (((1, 2), (3, 5)), "sum(X[n % 2])"),
]  # fmt: skip
OTHERS = [
    ([0, 2], "n in X"), (Seats(0, 2), "X.taker * n"), ({0: 5, 2: 7}, "X.get(n, 0)"),
    ({1, 2}, "n in X"), (np.array([0, 2]), "(X + n).sum()"), (np.eye(3), "int(X[n, 1])"),
]  # fmt: skip


def rule_with(cases, place):
    values = {f"x{index}": value for index, (value, _) in enumerate(cases)}
    owner = "" if place == "global" else "self."
    terms = [f"({each.replace('X', f'{owner}x{at}')})" for at, (_, each) in enumerate(cases)]
    source = f"""def after_deal(self, table):
        for term in [{", ".join(terms)}]:
            table.turn = (table.turn + int(term)) % table.players"""
    scope = {"__name__": __name__} | values
    exec(source.replace("\n", "\n        n = table.below(3)\n", 1), scope)
    members = {"after_deal": scope["after_deal"]} | ({} if place == "global" else values)
    if place == "field":
        members["__annotations__"] = dict.fromkeys(values, object)
    return type("Mine", (om.HouseRule,), members)()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cases", "place"),
    [(FIELDS, "field"), (OTHERS, "attribute"), (FIELDS + OTHERS, "global")],
    ids=["field", "attribute", "global"],
)
def test_values_of_every_kind_give_the_same_games(cases, place, monkeypatch):
    play, given_up = CompiledBatch.play, []

    def watched(batch, rows):
        play(batch, rows)
        given_up.append(batch.lines_given_up_at)

    monkeypatch.setattr(CompiledBatch, "play", watched)
    game = om.OldMaid(5, rules=rule_with(cases, place))
    compiled = om.simulate(game, 50, rng=1, engine="numba")
    assert compiled == om.simulate(game, 50, rng=1, engine="reference")
    assert given_up
    assert not any(given_up)
