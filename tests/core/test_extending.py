"""A new game is one class and one engine, and a new option disturbs nothing that is there."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass

import pytest
from support import DATA, shares_agree

import oldmaid_sim as om
from oldmaid_sim.core.engine import Engine
from oldmaid_sim.core.game import Count, Traits
from oldmaid_sim.core.stream import Stream
from oldmaid_sim.core.tally import blank_outcomes
from oldmaid_sim.games import GAMES


@dataclass(frozen=True, repr=False)
class FirstSix(om.Game):
    """Seats roll a die in turn, until one wins with its highest face."""

    sides: int = 6

    _kind = "first-six"

    @property
    def _traits(self):
        counts = (Count("saw_one", "flag", "games with a one"),)
        return Traits("First Six", tuple(range(self.players)), step="roll", counts=counts)

    def _game_engines(self):
        return [Rolling()]


class Rolling(Engine):
    name, options = "reference", frozenset({"players", "sides"})

    def play(self, game, key, numbers, halt, log=None):
        outcomes = blank_outcomes(game, len(numbers))
        for row, index in enumerate(numbers):
            stream, rolls = Stream(key, index), []
            while game.sides not in rolls:
                rolls.append(1 + stream.below(game.sides, len(rolls)))
            outcomes["seat"][row] = (len(rolls) - 1) % game.players
            outcomes["length"][row], outcomes["saw_one"][row] = len(rolls), 1 in rolls
        return outcomes


@pytest.fixture(autouse=True)
def listed_among_the_games(monkeypatch):
    monkeypatch.setattr("oldmaid_sim.games.GAMES", [*GAMES, FirstSix])


def test_a_toy_game_simulates_saves_and_loads():
    result = om.simulate(FirstSix(2), 20_000, rng=1)
    assert shares_agree(result.win_by_seat()["estimate"], [6 / 11, 5 / 11], 20_000)
    assert not shares_agree(result.win_by_seat()["estimate"], [1 / 2, 1 / 2], 20_000)
    ones = om.records(FirstSix(2), 20_000, rng=1)["saw_one"].sum()
    assert shares_agree(ones / 20_000, 1 / 2, 20_000)
    assert repr(result).startswith("First Six, 2 players\n20,000 games, seed 1, reference engine")
    assert " rolls" in repr(result)
    result.save("dice.json")
    assert om.load("dice.json") == result


def test_a_toy_game_is_described_plainly():
    assert FirstSix(2, sides=8).describe() == "2 players play First Six, with sides=8."


def test_a_toy_game_sweeps_and_plots():
    grid = {"players": [2, 3], "sides": [4, 6]}
    om.sweep(FirstSix(), grid, games=100, rng=1, store="s.sqlite", exact=True)
    runs = om.sweep(FirstSix(), grid, games=300, store="s.sqlite")
    result = om.simulate(FirstSix(3), 300, rng=1)
    assert om.load("s.sqlite").result(players=3, sides=6) == result
    heights = [bar.get_height() for bar in om.plot.win_by_seat(result).patches]
    assert heights == result.win_by_seat()["estimate"].tolist()
    assert om.plot.length(result).get_xlabel() == "Rolls"
    assert om.plot.heatmap(runs, "mean_length", "players", "sides").images
    assert om.plot.forest(runs.compare("sides")).collections


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: om.simulate(FirstSix(), 1, engine="numpy"), "does not cover First Six"),
        (lambda: om.simulate(FirstSix(), 1).chips_by_seat(), "has no chips_by_seat"),
        (lambda: om.exact(FirstSix()), "not First Six"),
        (lambda: om.replay(FirstSix(), 0, rng=1), "no replays"),
        (lambda: om.simulate(type("Bare", (om.Game,), {})()), "Bare, which no engine can play"),
    ],
)
def test_what_a_game_lacks_is_said(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@dataclass(frozen=True, repr=False)
class WithSwap(om.OldMaid):
    swap: bool = False


@pytest.mark.parametrize(
    "call",
    [
        *(
            lambda game, e=e: om.simulate(game, 1, engine=e)
            for e in ("auto", "numpy", "numba", "reference")
        ),
        lambda game: om.sweep(game, games=1, exact=True),
        lambda game: om.compare(om.OldMaid(3), {"swap": game}, games=1),
        lambda game: om.records(game, 1),
        lambda game: om.moves(game, 1),
        lambda game: om.replay(game, 0, rng=1),
        om.exact,
        om.markov_chain,
    ],
)
def test_an_option_that_nothing_implements_is_never_ignored(call):
    call(WithSwap(3))
    with pytest.raises(ValueError, match="swap=True"):
        call(WithSwap(3, swap=True))


def test_a_subclasss_own_default_is_in_force():
    @dataclass(frozen=True, repr=False)
    class Late(om.OldMaid):
        discard: str = "after_dealer_takes"

    om.simulate(om.OldMaid(), 1, engine="numba")  # so that "auto" would take it
    assert om.simulate(Late(), 300, rng=1) == om.simulate(Late(), 300, rng=1, engine="reference")


def test_a_new_option_with_a_default_changes_no_seed_or_store(monkeypatch):
    def cells():
        with closing(sqlite3.connect("s.sqlite")) as database:
            version = database.execute("PRAGMA user_version").fetchone()
            return version, sorted(
                database.execute("SELECT id FROM cells UNION SELECT id FROM results")
            )

    om.sweep(om.OldMaid(), {"players": [2, 3]}, games=10, rng=1, store="s.sqlite")
    before = cells()

    @dataclass(frozen=True, repr=False)
    class OldMaid(om.OldMaid):
        """The next release's."""

        swap: bool = False

        _kind = "old-maid"

    monkeypatch.setattr("oldmaid_sim.games.GAMES", [OldMaid])
    loaded = om.load(DATA / "format_1" / "old-maid.json")
    assert type(loaded.game) is OldMaid
    assert om.simulate(loaded.game, loaded.games, rng=loaded.seed, engine="numpy") == loaded
    om.sweep(OldMaid(), {"players": [2, 3]}, games=20, store="s.sqlite")
    assert cells() == before
