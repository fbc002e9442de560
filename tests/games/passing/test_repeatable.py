"""A user's strategy is refused if a seed's games would not repeat."""

import numpy as np
import pytest

import oldmaid_sim as om


class Rare(om.Strategy):
    name = "rare"

    def choose(self, turn):
        if turn.number[0] == 10**5:
            return turn.pick(np.random.default_rng().random(32) < 0.5)
        return turn.pick()


class OwnGenerator(om.Strategy):
    name = "own generator"

    def __init__(self):
        self.rng = np.random.default_rng(1)

    def choose(self, turn):
        return turn.pick(turn.suit_of != self.rng.integers(4))


class CountsCalls(om.Strategy):
    name, calls = "counts calls", 0

    def choose(self, turn):
        self.calls += 1
        return turn.pick(turn.suit_of != self.calls % 4)


class KeepsTargets(om.Strategy):
    name = "keeps targets"

    def choose(self, turn):
        if not turn.number.any():
            self.targets = turn.suit_lengths.argmax(axis=1)
        return turn.pick(turn.suit_of != self.targets[: len(turn.hand), None])


class ReadsOneRow(om.Strategy):
    name = "reads one row"

    def choose(self, turn):
        return turn.pick(turn.suit_of != turn.suit_lengths[0].argmax())


@pytest.mark.parametrize("engine", ["numpy", "reference"])
@pytest.mark.parametrize("kind", [Rare, OwnGenerator, CountsCalls, KeepsTargets, ReadsOneRow])
def test_a_strategy_that_would_not_repeat_is_refused(kind, engine):
    with pytest.raises(ValueError, match=f"{kind.__name__}.choose .* not repeat.*turn.random"):
        om.simulate(om.Ochse(kind(), max_passes=12), 5, rng=1, engine=engine)


@pytest.mark.parametrize("call", [om.replay, om.records, om.moves])
def test_other_calls_refuse_outside_chance_too(call):
    with pytest.raises(ValueError, match=r"`np.random.default_rng`"):
        call(om.Ochse(Rare(), max_passes=12), 1, rng=1)


def test_state_that_changes_no_answer_is_allowed():
    class Plain(om.Strategy):
        name = "clubs"

        def choose(self, turn):
            return turn.pick(turn.suit_of != 0)

    class Caching(Plain):
        others = None

        def choose(self, turn):
            if self.others is None:
                self.others = turn.suit_of != 0
            return turn.pick(self.others)

    plain, caching = (om.simulate(om.Ochse(each(), 80), 50, rng=1) for each in (Plain, Caching))
    assert plain == caching
