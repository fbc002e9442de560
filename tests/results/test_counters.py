"""Counters in results, tables and files, tested with a toy game whose counters are known."""

import tracemalloc
from dataclasses import dataclass
from itertools import product

import numpy as np
import pytest
from scipy import stats

import oldmaid_sim as om
from oldmaid_sim.core.columns import check_counter_name
from oldmaid_sim.core.engine import Engine
from oldmaid_sim.core.game import Count, Traits, option_names
from oldmaid_sim.core.tally import CounterSums, blank_outcomes, counter_sums
from oldmaid_sim.results.statistics import counter_interval


@dataclass(frozen=True, repr=False)
class Clock(om.Game):
    """In game number n, seat s has the counter `step` * (n % 7 - s), and a second one stays 0."""

    step: int = 1
    counters: str = "ticks never"

    _kind = "clock"

    @property
    def _traits(self):
        counts = tuple(Count(name, "counter", name) for name in self.counters.split())
        return Traits("Clock", tuple(range(self.players)), counts=counts)

    def _game_engines(self):
        return [Ticking()]

    def _rules(self):
        return {"players": self.players, "step": self.step}


class Ticking(Engine):
    name, options = "reference", frozenset({"players", "step", "counters"})

    def play(self, game, key, numbers, halt, log=None):
        outcomes, number = (
            blank_outcomes(game, len(numbers)),
            np.arange(numbers.start, numbers.stop),
        )
        outcomes["seat"][:] = number % game.players
        if "ticks" in outcomes:
            outcomes["ticks"][:] = game.step * (number % 7 - np.arange(game.players)[:, None])
        return outcomes

    def seconds(self, game):
        return 1e-8


@pytest.fixture(autouse=True)
def listed_among_the_games(monkeypatch):
    monkeypatch.setattr("oldmaid_sim.games.GAMES", [*om.games.GAMES, Clock])


def means(result, name="ticks"):
    return result.mean_by_seat(name)["estimate"].tolist()


def test_the_means_are_those_of_the_records():
    result, records = om.simulate(Clock(3), 700, rng=1), om.records(Clock(3), 700, rng=1)
    assert means(result) == [3, 2, 1] == records[["ticks_0", "ticks_1", "ticks_2"]].mean().tolist()
    table = result.mean_by_seat("ticks", 0.9)
    assert list(table) == ["estimate", "low", "high"]
    assert table.index.name == "seat"
    # These values have no skew, so the interval is Student's.
    students = stats.ttest_1samp(records["ticks_2"], 0).confidence_interval(0.9)
    assert table.loc[2, ["low", "high"]].tolist() == pytest.approx(list(students))
    assert (result.mean_by_seat("ticks", 0.9, simultaneous=True)["high"] > table["high"]).all()


@pytest.mark.parametrize("step", [10**4, 10**9, 10**18])
def test_sums_stay_exact_past_64_bits(step):
    result = om.simulate(Clock(2, step), 70_000, rng=1, workers=3)
    assert result == om.simulate(Clock(2, step), 70_000, rng=1, workers=1)
    unit = om.simulate(Clock(2), 70_000, rng=1).mean_by_seat("ticks")
    assert np.allclose(result.mean_by_seat("ticks"), step * unit, rtol=1e-12)
    result.save("clock.json")
    assert om.load("clock.json") == result


def test_sums_of_the_extreme_values():
    low, high = -(2**63), 2**63 - 1
    sums = [2 * low**power + high**power for power in (1, 2, 3)]
    assert counter_sums(np.array([low, high, low])) == (3, *sums, 2)


def test_many_counters_take_little_memory():
    game = Clock(12, counters=" ".join(f"c{n}" for n in range(16)))
    tracemalloc.start()
    om.simulate(game, 100_000, workers=1)  # All at once, these counters would take 154 MB.
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6
    with pytest.raises(ValueError, match="max_bytes"):
        om.records(game, 1000, max_bytes=1e6)


@pytest.mark.parametrize("games", [10, 100, 10_000, 10**8])
def test_the_interval_covers_a_rare_or_a_nearly_certain_event(games):
    """The coverage is worked out exactly, for 0.01 to 100 expected events."""
    events = np.arange(min(games, 200) + 1)
    chances = np.geomspace(0.01, min(100, games / 2), 500)[:, None] / games
    weights = stats.binom.pmf(events, games, chances)
    for ones, truth in ((events, chances), (games - events, 1 - chances)):
        sums = [CounterSums(games, k, k, k, 0) for k in ones.tolist()]
        _, low, high = np.array([counter_interval(each, 0.95) for each in sums]).T
        coverage = (weights * ((low <= truth) & (truth <= high))).sum(axis=1)
        assert coverage.min() > 0.93


@pytest.mark.parametrize(("usual", "dip", "rise"), [(0, 1, 1), (10, 1, 1), (10, 10, 0), (-7, 0, 7)])
def test_the_interval_covers_rare_fines_and_bonuses(usual, dip, rise):
    """The coverage is worked out exactly, for up to 10 of each expected in 300 games."""
    times, expected = np.arange(30), np.array([0, *np.geomspace(0.1, 10, 20)])
    samples = [
        np.repeat([usual - dip, usual + rise, usual], [dips, rises, 300 - dips - rises])
        for dips, rises in product(times, times)
    ]
    _, low, high = np.array([counter_interval(counter_sums(each), 0.95) for each in samples]).T
    for dips, rises in product(expected, expected):
        truth = usual + (rise * rises - dip * dips) / 300
        weights = np.outer(*stats.poisson.pmf(times, [[dips], [rises]])).ravel()
        assert weights @ ((low <= truth) & (truth <= high)) > 0.93


def test_the_interval_of_a_common_event_is_nearly_wilsons():
    _, low, high = counter_interval(CounterSums(10_000, 1000, 1000, 1000, 0), 0.95)
    wilsons = stats.binomtest(1000, 10_000).proportion_ci(method="wilson")
    assert high - low == pytest.approx(wilsons.high - wilsons.low, rel=0.03)


SKEWED = {
    "a jackpot": ([0, 100], [0.98, 0.02]),
    "a rare penalty": ([-50, 0, 1], [0.03, 0.47, 0.5]),
    "rare gains and losses": ([-1, 0, 1], [0.002, 0.996, 0.002]),
    "doubling": ([0, 1, 2, 4, 8, 16, 32, 64], [2.0**-n for n in (1, 2, 3, 4, 5, 6, 7, 7)]),
}


@pytest.mark.parametrize("name", SKEWED)
def test_the_interval_covers_a_skewed_score(name):
    values, chances = SKEWED[name]
    truth, trials = np.dot(values, chances), 2000
    samples = np.random.default_rng(1).choice(values, (trials, 200), p=chances)
    _, low, high = np.array([counter_interval(counter_sums(row), 0.95) for row in samples]).T
    coverage = np.mean((low <= truth) & (truth <= high))
    assert coverage > 0.95 - 4 * np.sqrt(0.95 * 0.05 / trials)


def test_a_counter_that_never_changes_is_seen_in_the_summary():
    result = om.simulate(Clock(2), 700, rng=1)
    assert "The counter 'never' was 0 for every seat in every game." in repr(result)
    assert "'ticks' was 0" not in repr(result)
    assert "ticks" in repr(result)
    estimate, low, high = result.mean_by_seat("never").loc[0]
    assert estimate == 0
    assert 3 / 700 < high == -low < 6 / 700


def test_chips_are_a_mean_too_and_other_names_are_refused():
    ochse = om.simulate(om.Ochse(), 100, rng=1)
    assert ochse.mean_by_seat("chips").equals(ochse.chips_by_seat())
    with pytest.raises(ValueError, match=r"'ticks'.*'never'"):
        om.simulate(Clock(), 1).mean_by_seat("tick")
    with pytest.raises(ValueError, match="has no counters"):
        om.simulate(om.OldMaid(), 1).mean_by_seat("first_out")
    with pytest.raises(ValueError, match="observed games keep no record of ticks"):
        om.observed(Clock(), [0, 1]).mean_by_seat("ticks")


def test_counters_in_a_sweep_and_a_comparison():
    runs = om.sweep(Clock(2), {"step": [1, 10], "counters": ["ticks", ""]}, games=700, rng=1)
    seats = runs.seats()
    assert seats["ticks"].fillna(-1).tolist() == [3, 2, -1, -1, 30, 20, -1, -1]
    assert (
        seats["ticks_low"][0] == runs.result(step=1, counters="ticks").mean_by_seat("ticks").low[0]
    )
    assert runs.summary()["ticks_gap"].dropna().tolist() == [1, 10]
    effects = runs.compare("step").query("measure == 'ticks'")
    assert effects["estimate"].tolist() == [27, 18]
    assert (effects["p_holm"] < 1e-6).all()
    assert "ticks" not in set(runs.compare("counters")["measure"])


def test_a_small_mean_is_not_shown_as_a_percentage():
    runs = om.sweep(Clock(4), {"step": [1, 2]}, games=700, rng=1)
    for table in (
        runs.result(step=1).mean_by_seat("never"),
        runs.seats()[["never", "never_low", "never_high"]],
        runs.compare("step").query("measure == 'never'"),
    ):
        assert "%" not in om.format_table(table)


def test_a_counter_cannot_hide_a_swept_option():
    with pytest.raises(ValueError, match="cannot vary the option 'step'"):
        om.sweep(Clock(counters="step"), {"step": [1, 2]}, games=1).seats()


def test_a_misspelt_keyword_is_named():
    with pytest.raises(TypeError, match=r"given \['counter'\]; its own keywords are counters="):
        type("Mine", (om.HouseRule,), {}, counter=["score"])


def test_every_column_and_measure_beside_a_counter_is_refused_as_its_name():
    names = set()
    for game in (om.OldMaid(rules=om.GoAgain()), om.OldMaid(rules=om.MostPairsWins()), om.Ochse()):
        cap = "max_draws" if isinstance(game, om.OldMaid) else "max_passes"
        grid = {"players": [3, 4]} if isinstance(game, om.OldMaid) else {cap: [50, 60]}
        runs = om.sweep(game, grid, games=20, rng=1)
        effects = runs.compare(*grid)
        names |= {
            *runs.seats(),
            *runs.summary(),
            *effects,
            *effects["measure"],
            *option_names(game),
        }
        names |= {column.rstrip("_0123456789") for column in om.records(game, 1)}
    assert {"purgatory", "loss_vs_fair", "chips_low"} < names
    for name in (*names, "First out"):
        with pytest.raises(ValueError, match="clash"):
            check_counter_name(name)
    for name in ("score", "wins", "points", "reversals", "round 1"):
        assert check_counter_name(name) == name


@pytest.mark.parametrize("name", ["", " ", "../up", "a.b", "two\nlines", 3])
def test_a_name_must_be_plain_text(name):
    with pytest.raises((TypeError, ValueError), match="a counter's name must be"):
        check_counter_name(name)


def test_a_store_keeps_games_with_a_counter_apart_from_games_without_it():
    for counters, games in [("", 10), ("never", 30), ("ticks", 50), ("ticks", 70), ("", 90)]:
        game = Clock(2, counters=counters)
        (result,) = om.sweep(game, games=games, rng=1, store="s.sqlite")
        assert result == om.simulate(game, games, rng=1)
    assert means(om.load("s.sqlite").result(counters="ticks")) == [3, 2]
