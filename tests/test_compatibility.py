"""The two promises: programs keep working, and stored files keep opening.

Never rewrite a file in data/format_*, data/transcripts or data/public_api*.txt; add new ones.
"""

import inspect
import json
import re
import shutil
from itertools import chain
from pathlib import Path

import pytest
from support import DATA, game_named

import oldmaid_sim as om
from oldmaid_sim.cli.parser import build_parser
from oldmaid_sim.games.old_maid.house_rules import READY_MADE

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
    result.save("again.json")
    assert Path("again.json").read_bytes() == path.read_bytes()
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
    result.save("again.json")
    assert Path("again.json").read_bytes() == saved.read_bytes()

    shutil.copy(DATA / "format_3" / "counters.sqlite", "store.sqlite")
    assert om.load("store.sqlite").result(**{"rules.stake": 10**12}) == result
    topped_up = om.sweep(game, games=70, store="store.sqlite").result()
    assert topped_up == om.simulate(game, 70, rng=1)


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
    result.save("again.json")
    assert Path("again.json").read_bytes() == saved.read_bytes()

    shutil.copy(DATA / "format_3" / "card-games.sqlite", "store.sqlite")
    assert om.load("store.sqlite").result(game=name) == result
    topped_up = om.sweep(game, games=70, store="store.sqlite").result()
    assert topped_up == om.simulate(game, 70, rng=1)


def test_a_store_of_format_1_takes_a_new_option_and_keeps_what_it_had():
    shutil.copy(RELEASED / "store.sqlite", "store.sqlite")
    before = list(om.load("store.sqlite"))
    added = om.sweep(om.OldMaid(deal_by=3), games=100, store="store.sqlite").result()
    assert list(om.load("store.sqlite")) == [added, *before]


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


def public_api():
    made_by_users = (om.OldMaid, om.MyShipSails, om.Ochse, om.Patient, *READY_MADE.values())
    made_by_users += (om.HappyFamilies, om.GoFish, om.Pig, om.Snap)
    for name, value in public_objects():
        if "." in name and name.partition(".")[0] in READY_MADE:
            continue  # the methods of HouseRule
        if inspect.isclass(value) and value not in made_by_users:
            members = {*dir(value), *getattr(value, "__dataclass_fields__", ())}
            yield f"{name}: {' '.join(sorted(m for m in members if not m.startswith('_')))}"
        else:
            parameters = inspect.signature(value).parameters.values()
            bare = [each.replace(annotation=each.empty) for each in parameters]
            yield f"{name}{inspect.Signature(bare)}"
    for name, command in build_parser()._subparsers._group_actions[0].choices.items():
        yield f"oldmaid-sim {name} {' '.join(sorted(command._option_string_actions))}"
    result, ox = om.simulate(om.OldMaid(2), 9, rng=1), om.simulate(om.Ochse(), 9, rng=1)
    runs = om.sweep(om.OldMaid(2), {"first": [0, 1]}, games=9, rng=1)
    night, contest = om.evening(result, 2), om.tournament(ox.game, ["patient", "greedy"], games=9)
    tables = {
        "loss_by_seat": result.loss_by_seat(),
        "length": result.length(),
        "length_distribution": result.length_distribution(),
        "fairness": result.fairness(),
        "chips_by_seat": ox.chips_by_seat(),
        "tied_share": ox.tied_share(),
        "records": om.records(result.game, 1),
        "records of Ochse": om.records(ox.game, 1),
        "seats": runs.seats(),
        "summary": runs.summary(),
        "compare": runs.compare("first"),
        "presets": om.presets(),
        "moves": om.moves(result.game, 1),
        "moves of Ochse": om.moves(ox.game, 1),
        "records with rules": om.records(om.OldMaid(2, rules=om.MostPairsWins()), 1),
        "seats of Ochse": om.sweep(ox.game, games=9).seats(),
        "test": result.test(om.exact(result.game)),
        "losses": night.losses(),
        "distribution": night.distribution(),
        "wins": contest.wins(),
        "chips": contest.chips(),
        "best_replies": contest.best_replies(),
    }
    for name, table in tables.items():
        yield f"columns of {name}: {' '.join(table.keys())}"


PINNED = [
    (DATA / name).read_text(encoding="utf-8").splitlines()
    for name in ("public_api.txt", "public_api_1.1.txt", "public_api_1.2.txt")
]


def still_serves(now, then):
    """Whether all that one line of the API allowed is allowed by another."""
    if then.endswith(")"):  # a signature, which may gain parameters with defaults at its end
        added = now.removeprefix(then[:-1])
        return added != now and bool(re.fullmatch(r"(, \*|, \w+=[^,]+)*\)", added))
    if then.startswith("columns"):
        return f"{now} ".startswith(f"{then} ")
    name = 2 if then.startswith("oldmaid-sim") else 1
    return now.split()[:name] == then.split()[:name] and set(then.split()) <= set(now.split())


def test_the_public_api_still_serves_every_release():
    current = list(public_api())
    lost = [then for then in chain(*PINNED) if not any(still_serves(now, then) for now in current)]
    assert lost == []


@pytest.mark.parametrize(
    ("now", "then"),
    [
        ("f(a, c=1, b=2)", "f(a, b=2)"),
        ("f(a, b)", "f(a)"),
        ("f(a=10)", "f(a=1)"),
        ("columns of t: a c b", "columns of t: a b"),
        ("Result: a", "Result: a b"),
        ("oldmaid-sim exact --a --b", "oldmaid-sim run --a"),
    ],
)
def test_a_break_is_noticed(now, then):
    assert not still_serves(now, then)


@pytest.mark.parametrize(
    ("name", "value"), list(public_objects()), ids=lambda x: x if isinstance(x, str) else ""
)
def test_a_public_name_documents_itself_and_its_parameters(name, value):
    text = inspect.getdoc(value)
    assert text
    if inspect.isroutine(value):
        for parameter in set(inspect.signature(value).parameters) - {"self"}:
            if name.startswith("Table."):  # its class explains the few that they all share
                assert f"`{parameter}`" in text + inspect.getdoc(om.Table)
            else:
                assert parameter in text.partition("Parameters\n----------")[2]
