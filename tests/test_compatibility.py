"""The two promises: programs keep working, and stored files keep opening.

Never rewrite a file in data/format_* or data/transcripts; add new ones.
"""

import inspect
import json
import shutil
import sqlite3
import sys
from contextlib import closing
from fractions import Fraction
from itertools import count
from pathlib import Path

import pytest
from support import DATA, game_named

import oldmaid_sim as om
from oldmaid_sim.results.saved import FORMAT_VERSION
from oldmaid_sim.run import store, sweep

RELEASED = DATA / "format_1"


@pytest.mark.parametrize("name", ["old-maid", "my-ship-sails", "ochse"])
@pytest.mark.parametrize("engine", ["numpy", "numba"])
def test_a_released_result_opens_and_its_seed_gives_the_same_games(name, engine):
    result = om.load(RELEASED / f"{name}.json")
    assert (result.games, result.seed, result.stream_version) == (2000, 1, 1)
    assert om.simulate(result.game, result.games, rng=result.seed, engine=engine) == result


@pytest.mark.parametrize("name", ["exact", "fractions"])
def test_a_released_exact_result_opens(name):
    result = om.load(RELEASED / f"{name}.json")
    solved = om.exact(result.game)
    assert result.loss_by_seat().to_numpy(float) == pytest.approx(solved.loss_by_seat().to_numpy())
    assert result.length().to_numpy(float) == pytest.approx(solved.length().to_numpy())


@pytest.mark.parametrize("path", sorted(DATA.glob("format_*/*.json")), ids=lambda p: p.stem)
def test_an_old_result_is_saved_again_whole_in_the_current_format(path):
    result = om.load(path)
    result.save("again.json")
    again = om.load("again.json")
    assert (again, repr(again)) == (result, repr(result))
    old, new = (json.loads(each.read_bytes()) for each in (path, Path("again.json")))
    assert new["format_version"] == FORMAT_VERSION
    for key in old.keys() - {"format_version", "checksum", "game", "counts"}:
        assert new[key] == old[key]
    # Format 1 lists counts that a game doesn't have, as empty.
    for name, counts in old.get("counts", {}).items():
        assert not counts or new["counts"][name] == counts


def test_a_released_store_opens_and_tops_up():
    shutil.copy(RELEASED / "store.sqlite", "store.sqlite")
    runs = om.load("store.sqlite")
    assert runs.summary()["game"].tolist() == ["solved", "=1+1", "ship", "ox"]
    assert runs.summary()["exact"].tolist() == [True, False, False, False]
    for result in list(runs)[1:]:
        assert result == om.simulate(result.game, 1000, rng=7)
        topped_up = om.sweep(result.game, games=1500, store="store.sqlite").result()
        assert topped_up == om.simulate(result.game, 1500, rng=7)


def played_again(result, games=None):
    """The same games; a user's rule is given its code again."""
    game = result.game.replace(rules=Lowest(0.5)) if result.game._traits.own_code else result.game
    if result.games is None:
        return om.exact(game, fractions=True)
    return om.simulate(game, games or result.games, rng=result.seed)


class Lowest(om.HouseRule):
    chance: float
    version = 3

    def choose_card(self, table, giver, taker):
        lowest = table.random() < self.chance
        return table.card(giver, 0) if lowest else table.usual_card(giver, taker)


@pytest.mark.parametrize("path", sorted(DATA.glob("format_2/*.json")), ids=lambda p: p.stem)
def test_a_result_of_format_2_opens_whole_and_its_seed_gives_the_same_games(path):
    assert json.loads(path.read_bytes())["format_version"] == 2
    result = om.load(path)
    if result.engine == "observed":
        assert result.loss_by_seat()["count"].tolist() == [1, 2, 1]
        assert "1 Bo" in repr(result)
        assert "1 blank row" in repr(result)
        assert result.length()["mean"] == 20
    else:
        again = played_again(result)
        assert again.game == result.game
        assert (
            again == result if result.games else again.loss_by_seat().equals(result.loss_by_seat())
        )


def test_a_store_of_format_2_opens_and_tops_up():
    shutil.copy(DATA / "format_2" / "store.sqlite", "store.sqlite")
    runs = om.load("store.sqlite")
    assert runs.summary()["game"].tolist() == ["plain", "position", "ready-made", "own"]
    for result in runs:
        again = played_again(result)
        assert result == again
        topped_up = om.sweep(again.game, games=150, store="store.sqlite").result()
        assert topped_up == played_again(result, 150)
    assert len(om.load("store.sqlite")) == 8


class Stakes(om.HouseRule, counters=["money", "unused"]):
    stake: int
    version = 1

    def after_draw(self, table, giver, taker, card, paired):
        table.add_to("money", taker, self.stake)
        table.add_to("money", giver, -self.stake)


def test_counters_of_format_3_open_and_top_up():
    saved, game = DATA / "format_3" / "counters.json", om.OldMaid(3, rules=Stakes(10**12))
    result = om.load(saved)
    assert result == om.simulate(game, 50, rng=1)

    shutil.copy(DATA / "format_3" / "counters.sqlite", "store.sqlite")
    assert om.load("store.sqlite").result(**{"rules.stake": 10**12}) == result
    topped_up = om.sweep(game, games=70, store="store.sqlite").result()
    assert topped_up == om.simulate(game, 70, rng=1)
    # The old games have no fingerprint, so they are kept beside the new ones.
    assert result in list(om.load("store.sqlite"))


class Draws(om.CardGame, counters=["points"]):
    rounds: int = 3
    version = 1

    def take_turn(self, table):
        table.add_to("points", table.turn, table.rank(table.random_card(table.turn)))
        table.turn = table.left_of(table.turn)

    def is_over(self, table):
        return table.length == self.rounds * table.players

    def loser(self, table):
        return table.leader("points")


CARD_GAMES = {"go-fish": om.GoFish(2, ["remembers", "random"]), "own-card-game": Draws(3)}


@pytest.mark.parametrize(("name", "game"), CARD_GAMES.items())
def test_card_games_of_format_3_open_and_top_up(name, game):
    saved = DATA / "format_3" / f"{name}.json"
    result = om.load(saved)
    assert result == om.simulate(game, 50, rng=1)

    shutil.copy(DATA / "format_3" / "card-games.sqlite", "store.sqlite")
    assert om.load("store.sqlite").result(game=name) == result
    topped_up = om.sweep(game, games=70, store="store.sqlite").result()
    assert topped_up == om.simulate(game, 70, rng=1)


class HighCard(om.CardGame, counters=["points"], table_counters=["aces"]):
    """Each seat turns up a card. Every seat with the top rank wins, unless that is under 9."""

    players: int = 3

    def take_turn(self, table):
        for seat in range(table.players):
            rank = table.rank(table.random_card(seat))
            table.add_to("points", seat, rank)
            table.add_to("aces", n=1 if rank == 14 else 0)

    def is_over(self, table):
        return table.length == 1

    def winner(self, table):
        points = [table.total("points", seat) for seat in range(table.players)]
        return [seat for seat in range(table.players) if points[seat] == max(*points, 9)]


class RedCard(om.CardGame):
    players: int = 1

    def take_turn(self, table):
        table.remember(0, table.suit(table.random_card(0)))

    def is_over(self, table):
        return table.length == 1

    def winner(self, table):
        return 0 if table.recall(0) in (1, 2) else table.nobody


class Truce(om.HouseRule, table_counters=["misses"]):
    after: int

    def after_draw(self, table, giver, taker, card, paired):
        table.add_to("misses", n=0 if paired else 1)

    def is_over(self, table):
        return table.length == self.after

    def loser(self, table):
        return table.nobody if table.length == self.after else table.left_of(0)


GAMES_OF_FORMAT_4 = {
    "draws-and-shared-wins": HighCard(),
    "patience": RedCard(),
    "ties": om.GoFish(6),
    "own-rule": om.OldMaid(3, rules=Truce(20)),
    "ready-made-rule": om.OldMaid(3, rules=om.MostPairsWins()),
    "plain": om.OldMaid(),
}
# The games that each seat won or lost, and then those drawn, shared and tied, of 100.
ENDINGS_OF_FORMAT_4 = {
    "draws-and-shared-wins": ([24, 28, 31], 18, 1, 0),
    "patience": ([54], 46, 0, 0),
    "ties": ([13, 17, 12, 22, 19, 17], 0, 0, 49),
    "own-rule": ([17, 21, 22], 40, 0, 0),
    "ready-made-rule": ([0, 51, 49], 0, 0, 10),
    "plain": ([20, 18, 33, 29], 0, 0, None),
}


def saved_in_format_4(name):
    path = DATA / "format_4" / f"{name}.json"
    assert json.loads(path.read_bytes())["format_version"] == 4
    return om.load(path)


@pytest.mark.parametrize(("name", "game"), GAMES_OF_FORMAT_4.items())
def test_a_result_of_format_4_opens_whole_and_its_seed_gives_the_same_games(name, game):
    result = saved_in_format_4(name)
    kept = result._parts.frequencies
    endings = kept.seat.tolist(), kept.drawn, kept.shared, kept.counts.get("tied")
    assert endings == ENDINGS_OF_FORMAT_4[name]
    assert (result.game, result.games, result.seed, kept.unfinished) == (game, 100, 1, 0)
    assert result == om.simulate(game, 100, rng=1)


def test_counters_of_format_4_open():
    cards, truce = map(saved_in_format_4, ["draws-and-shared-wins", "own-rule"])
    assert cards.mean_by_seat("points")["estimate"].tolist() == pytest.approx([7.11, 7.63, 7.8])
    assert cards.mean("aces")["estimate"] == pytest.approx(0.19)
    assert truce.mean("misses")["estimate"] == pytest.approx(8.41)


def test_an_exact_result_of_format_4_opens():
    result = saved_in_format_4("exact")
    assert result.loss_by_seat()["estimate"].tolist() == [Fraction(16, 33), Fraction(17, 33)]
    solved = om.exact(om.OldMaid(2, om.Deck.pairs(8)))
    assert result.game == solved.game
    assert result.length().to_numpy(float) == pytest.approx(solved.length().to_numpy())


def test_real_games_of_format_4_open():
    result = saved_in_format_4("several-tables")
    assert result.loss_by_seat()["count"].tolist() == [2, 0, 4]
    assert result.length()["mean"] == 15
    assert "1 blank row or unrecorded game" in repr(result)
    assert result == om.observed(
        om.OldMaid(3),
        ["Al", "Di", "?", "Bo", "Ed", "Cy", "Di"],
        names=[["Al", "Bo", "Cy"], ["Di", "Ed", "Flo"]],
        dealers=["Al", "Ed", "Bo", "Cy", "Flo", "Al", "Di"],
        lengths=[10, 12, None, 14, 16, 18, 20],
    )


def test_a_store_of_format_4_opens_and_tops_up():
    path = shutil.copyfile(DATA / "format_4" / "store.sqlite", "store.sqlite")
    assert formats_in(path) == {4}
    *simulated, solved = before = om.load(path)
    assert simulated == list(map(saved_in_format_4, GAMES_OF_FORMAT_4))
    assert solved.loss_by_seat()["estimate"].tolist() == pytest.approx([0.4, 0.6])
    held = {cell.names["game"]: cell.fingerprint for cell in before._cells if cell.fingerprint}
    assert list(held) == ["draws-and-shared-wins", "patience", "own-rule"]

    topped_up = om.sweep(GAMES_OF_FORMAT_4, games=120, store=path)
    assert list(topped_up) == [om.simulate(game, 120, rng=1) for game in GAMES_OF_FORMAT_4.values()]
    # Python 3.11 took the fingerprints. To another version the code is new, so both runs are kept.
    earlier = [] if sys.version_info[:2] == (3, 11) else list(map(saved_in_format_4, held))
    assert list(om.load(path)) == [*topped_up, *earlier, solved]


def test_a_store_of_format_1_takes_a_new_option_and_keeps_what_it_had():
    shutil.copy(RELEASED / "store.sqlite", "store.sqlite")
    before = list(om.load("store.sqlite"))
    added = om.sweep(om.OldMaid(deal_by=3), games=100, store="store.sqlite").result()
    assert list(om.load("store.sqlite")) == [added, *before]


@pytest.fixture(
    params=sorted(DATA.glob("format_[123]/*.sqlite")), ids=lambda p: p.parent.name + p.stem
)
def old_store(request):
    return Path(shutil.copyfile(request.param, "store.sqlite"))


def query(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return [value for (value,) in database.execute(statement)]


def formats_in(path):
    """The versions of a store and of the results in it."""
    results = map(json.loads, query(path, "SELECT data FROM results"))
    return {*query(path, "PRAGMA user_version"), *(each["format_version"] for each in results)}


def test_loading_never_changes_an_old_store(old_store):
    before = old_store.read_bytes()
    om.load(old_store).summary()
    assert old_store.read_bytes() == before


def test_new_cells_migrate_an_old_store_whole(old_store):
    before = om.load(old_store)
    added = om.sweep(om.OldMaid(deal_by=3), {"players": [2, 3]}, games=20, store=old_store)
    assert formats_in(old_store) == {FORMAT_VERSION}
    after = om.load(old_store)
    assert list(after) == [*added, *before]
    assert [(cell.axes, cell.names, cell.wanted) for cell in after._cells[2:]] == [
        (cell.axes, cell.names, cell.wanted) for cell in before._cells
    ]


@pytest.mark.parametrize("name", ["format_1/store", "format_2/store", "format_3/card-games"])
def test_more_games_add_to_the_cells_of_an_old_store(name, monkeypatch):
    path = shutil.copyfile(DATA / f"{name}.sqlite", "store.sqlite")
    before = om.load(path)
    held = {cell.names["game"]: cell.result for cell in before._cells}
    ours = {
        k: v
        for k, v in held.items()
        if v.games and not any(map(lacks_code, v.game._traits.own_code))
    }
    started_from, job_for = [], sweep._job_for
    monkeypatch.setattr(
        sweep,
        "_job_for",
        lambda cell, *rest: started_from.append(cell.result) or job_for(cell, *rest),
    )
    games = 20 + max(result.games for result in ours.values())
    om.sweep({label: result.game for label, result in ours.items()}, games=games, store=path)
    assert started_from == list(ours.values())
    assert formats_in(path) == {FORMAT_VERSION}
    assert query(path, "SELECT count(*) FROM cells") == [len(before)]
    after = om.load(path)
    for label, result in held.items():
        more = label in ours and om.simulate(result.game, games, rng=before.seed)
        assert after.result(label) == (more or result)


def lacks_code(own):
    return own.code is None


def test_a_failure_in_a_migration_leaves_the_store_as_it_was(old_store, monkeypatch):
    before, dump, calls = old_store.read_bytes(), store._dump_result, count()

    def interrupted(result):  # By then the cells and one result have been rewritten.
        if next(calls):
            raise KeyboardInterrupt
        return dump(result)

    monkeypatch.setattr(store, "_dump_result", interrupted)
    with pytest.raises(KeyboardInterrupt):
        om.sweep(om.OldMaid(deal_by=3), games=20, store=old_store)
    assert old_store.read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM cells WHERE rowid = 1",
        "UPDATE results SET data = replace(data, 'engine', 'motor') WHERE rowid = 2",
    ],
)
def test_a_migration_does_not_hide_damage(old_store, damage):
    query(old_store, damage)
    before = old_store.read_bytes()
    with pytest.raises(ValueError, match="is damaged"):
        om.sweep(om.OldMaid(deal_by=3), games=20, store=old_store)
    assert old_store.read_bytes() == before


def test_a_stores_ids_do_not_depend_on_whether_defaults_are_written(monkeypatch):
    def ids_with(path, written):
        monkeypatch.setattr(
            store, "game_to_data", lambda game: {"kind": game._kind, **written(game)}
        )
        om.sweep(om.OldMaid(3), {"first": [0, 2, -1]}, games=5, rng=1, store=path)
        return query(path, "SELECT id FROM cells UNION SELECT id FROM results")

    def every_option(game):
        return {name: game._to_data(name, getattr(game, name)) for name in game._defaults()}

    def off_default(game):
        return {name: data for name, data in every_option(game).items() if name in game._in_force}

    assert ids_with("all.sqlite", every_option) == ids_with("few.sqlite", off_default)
    assert list(om.load("all.sqlite")) == list(om.load("few.sqlite"))


@pytest.mark.parametrize("path", sorted((DATA / "transcripts").glob("*.txt")), ids=lambda p: p.stem)
def test_transcripts(path):
    call, _, transcript = path.read_text(encoding="utf-8").partition("\n")
    assert f"{game_named(call)}\n" == transcript


def public_objects():
    """Every public name, and the public members of the classes."""
    names = {name: getattr(om, name) for name in om.__all__ if name != "plot"}
    names |= {f"plot.{name}": getattr(om.plot, name) for name in om.plot.__all__}
    for name, value in names.items():
        yield name, value
        for member in dir(value) if inspect.isclass(value) else ():
            if not member.startswith("_") and callable(getattr(value, member)):
                yield f"{name}.{member}", getattr(value, member)


def test_every_public_name_is_documented():
    assert [name for name, value in public_objects() if not inspect.getdoc(value)] == []
