"""A store never returns, or adds to, the games of other code."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import oldmaid_sim as om
from oldmaid_sim.engines.compiler import code_key
from oldmaid_sim.engines.scripted.fingerprint import fingerprint, fingerprint_of, reachable

IMPORTS = """
import collections, dataclasses, enum, fractions, functools, math, os, re, threading, types, typing
import numpy as np
import oldmaid_sim as om
"""
RULE = """
PENALTY = 3
class Fine(om.HouseRule, counters=["money"]):
    stake: int = 1
    def after_deal(self, table):
        table.add_to("money", 0, -PENALTY * self.stake)
game = om.OldMaid(2, om.Deck.pairs(2), rules=Fine())
"""
CARD_GAME = """
SEAT, LAST = 0, 2
class Short(om.CardGame):
    players: int = 2
    def __post_init__(self): object.__setattr__(self, "last", LAST + self.players)
    def make_deck(self): return om.Deck.pairs(PAIRS)
    def take_turn(self, table): pass
    def is_over(self, table): return table.length >= self.last + table.size(0)
    def winner(self, table): return SEAT
PAIRS = 3
game = Short()
"""
STRATEGY = """
SUIT = 0
class Keep(om.Strategy):
    name = "keep"
    def __init__(self, shift): self.shift = np.array([shift])
    def choose(self, turn): return turn.pick(turn.suit_of != SUIT + self.shift)
mine = Keep(0)
game = om.MyShipSails(4, [mine, *["greedy"] * 3], max_passes=60)
"""
FISH = """
class Fish(om.GoFish):
    def winner(self, table): return super().winner(table) if SHIFT else 0
SHIFT = 0
game = Fish(2, max_turns=300)
"""
# Each 11 is something that the rule reads, and that a test edits.
READS = {
    "N": "N = 11",
    "helper()": "def helper(*, n=11): return n",
    "closure()": "closure = (lambda n: lambda: n)(11)",
    "even(2)": "def even(n): return odd(n - 1) if n else 11\ndef odd(n): return even(n - 1)",
    "ROWS['a'][0]": "ROWS = {'a': np.array([11]), 'b': {'x', 'y', 'z'}}",
    "get(box)": "box = types.SimpleNamespace(n=11)\ndef get(it): return it.n",
    "get(module)": "module = types.ModuleType('m'); module.n = 11\ndef get(it): return it.n",
    "Box.n": "class Base: n = 11\nclass Box(Base): pass",
    "Box()[0]": "class Box:\n def __getitem__(self, i): return 11",
    "Box.get()": "class Box:\n @classmethod\n def get(cls): return 11",
    "box.n": "@dataclasses.dataclass(frozen=True, slots=True)\nclass Box: n: int\nbox = Box(11)",
    "pair.a": "class Pair(typing.NamedTuple): a: int\npair = Pair(11)",
    "max(Kind)": "class Kind(enum.IntEnum): A = 11; B = 2",
    "len(KINDS)": "Kind = enum.Enum('Kind', {'A': 11, 'B': 2}); KINDS = set(Kind)",
    "part()": "part = functools.partial(max, 1, 11)",
    "cached()": "@functools.cache\ndef cached(): return 11",
    "int(HALF)": "HALF = fractions.Fraction(11, 2)",
    "COUNTS['a']": "COUNTS = collections.Counter(a=11)",
    "len(WORD.pattern)": "WORD = re.compile('11')",
    "len(DECK)": "DECK = om.Deck.pairs(11)",
    "PEEK.seats[0]": "PEEK = om.Peek(11)",
    "root()": "def root():\n from math import isqrt\n return isqrt(11) + np.sum([1])",
    "self.N": "class Parent(om.HouseRule): N = 11",
    "self.n": "class Parent(om.HouseRule):\n @property\n def n(self): return 11",
    "self.m": "class Parent(om.HouseRule):\n @functools.cached_property\n def m(self): return 11",
    "getattr(self, 'A' + 'B')": "class Parent(om.HouseRule): AB = 11",
    "super().loser(table)": "class Parent(om.HouseRule):\n N = 11\n"
    " def loser(self, table): return self.N",
}


def run(source):
    cell = {}
    exec(IMPORTS + source, cell)
    return cell


def reading(expression, setup="", body=""):
    return (
        f"Parent = om.HouseRule\n{setup}\nclass Mine(Parent):\n {body}\n"
        f" def loser(self, table): return {expression}\ngame = om.OldMaid(rules=Mine())\n"
    )


def print_of(source):
    return fingerprint_of(run(source)["game"])


def swept(game, games=10, grid=None):
    return om.sweep(game, grid, games=games, rng=1, store="s.sqlite", engine=engine_for(game))


def engine_for(game):
    return "numpy" if isinstance(game, om.MyShipSails) else "reference"


def money(runs):
    return runs.seats().query("seat == 0")["money"].tolist()


@pytest.mark.parametrize("version", ["", "version = 1"])
def test_an_edited_global_plays_afresh_and_undoing_it_finds_the_earlier_games(version, monkeypatch):
    cell = run(RULE.replace("stake: int = 1", f"stake: int = 1; {version}"))
    assert money(swept(cell["game"])) == [-3]
    cell["PENALTY"] = 10
    assert money(swept(cell["game"])) == money(swept(cell["game"], 20)) == [-10]
    held = om.load("s.sqlite")
    assert held.summary()[["code", "games"]].to_numpy().tolist() == [
        ["latest", 20],
        ["earlier", 10],
    ]
    assert money(held) == [-10, -3]
    assert held.compare("code").query("measure == 'money' and seat == 0")["estimate"].item() == 7
    assert "earlier" in repr(held)

    cell["PENALTY"] = 3
    monkeypatch.setattr("oldmaid_sim.run.sweep._job_for", None)  # Nothing may be played.
    assert money(swept(cell["game"])) == [-3]
    assert money(om.load("s.sqlite")) == [-3, -10]
    with closing(sqlite3.connect("s.sqlite")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (4,)


@pytest.mark.parametrize(
    ("source", "edit"),
    [
        (CARD_GAME, "SEAT = 1"),
        (CARD_GAME, "PAIRS = 5"),
        (CARD_GAME, "LAST = 4; game = Short()"),
        (CARD_GAME, CARD_GAME.replace("int = 2", "int = 2; version = 2")),
        (STRATEGY, "SUIT = 1"),
        (STRATEGY, "mine.shift[0] = 2"),
        (FISH, "SHIFT = 1"),
    ],
    ids=["global", "make_deck", "post_init", "version", "strategy", "attribute", "subclass"],
)
def test_games_and_strategies_are_kept_by_their_code(source, edit):
    cell = run(source)
    before = swept(cell["game"]).result()
    assert print_of(source) == fingerprint_of(cell["game"])  # Play leaves it alone.
    exec(edit, cell)
    game = cell["game"]
    after = swept(game).result()
    assert after == om.simulate(game, 10, rng=1, engine=engine_for(game)) != before
    held = om.load("s.sqlite")
    assert [held.result(code="latest"), held.result(code="earlier")] == [after, before]


def test_cells_of_one_code_need_no_column_and_cells_of_other_code_get_one():
    cell = run(CARD_GAME)
    swept(cell["game"], grid={"players": [2, 3]})
    assert "code" not in om.load("s.sqlite").summary()
    cell["SEAT"] = 1
    swept(cell["game"], grid={"players": [4]})
    assert om.load("s.sqlite").summary()["code"].tolist() == ["latest", "earlier", "earlier"]


@pytest.mark.parametrize("expression", READS)
def test_whatever_the_code_reads_is_covered_without_a_version(expression):
    source = reading(expression, READS[expression])
    assert print_of(source) == print_of(source) != print_of(source.replace("11", "12"))


def test_what_cannot_affect_play_is_left_out():
    edited = RULE.replace("table):", 'table):\n        """Fine the dealer."""\n        # why\n')
    edited = edited.replace("stake: int = 1", '"""A rule."""\n\n    stake: int = 2; SPARE = 1')
    assert print_of(f"\n\n__name__ = 'other'\nunused = 1{edited}") == print_of(RULE)


def test_a_library_upgrade_changes_nothing(monkeypatch):
    before = print_of(FISH)
    monkeypatch.setattr(om.GoFish.winner, "__code__", (lambda self, table: 0).__code__)
    monkeypatch.setattr(om.GoFish, "_new_helper", lambda self: 0, raising=False)
    monkeypatch.setattr(om.HouseRule, "_new_helper", lambda self: 0, raising=False)
    assert print_of(FISH) == before


@pytest.mark.slow
def test_another_process_finds_the_same_fingerprints():
    sources = [RULE, CARD_GAME, STRATEGY, FISH, *(reading(*pair) for pair in READS.items())]
    program = f"""{IMPORTS}
from {fingerprint_of.__module__} import fingerprint, fingerprint_of
from {code_key.__module__} import code_key
def digests(game):
    own = [each.code for each in game._traits.own_code]
    key = isinstance(game, om.MyShipSails) or code_key(own, "")
    return fingerprint_of(game), fingerprint(own), key
""" + "".join(f"{source}\nprint(digests(game))\n" for source in sources)
    here = []
    exec(program, {"print": lambda found: here.append(str(found)), "__name__": "notebook"})
    Path("script.py").write_text(program, encoding="utf-8")
    environment = os.environ | {"PYTHONHASHSEED": "5"}
    there = subprocess.check_output([sys.executable, "script.py"], env=environment, text=True)
    assert there.splitlines() == here


def test_a_cached_helper_forgets_its_answers_from_before_an_edit():
    cell = run(reading("seat()", "SEAT = 0\n@functools.cache\ndef seat(): return SEAT"))
    swept(cell["game"])
    cell["SEAT"] = 2
    assert swept(cell["game"]).result().loss_by_seat()["count"].tolist() == [0, 0, 10, 0]


@pytest.mark.parametrize(
    ("expression", "setup", "named"),
    [
        ("int(open('seat.txt').read())", "", r"open\(\)"),
        ("int(np.loadtxt('seat.txt'))", "", r"numpy.loadtxt\(\)"),
        ("int(FILE.read_text())", "import pathlib; FILE = pathlib.Path('seat.txt')", "pathlib"),
        ("int(os.environ['SEAT'])", "", "os"),
        ("__import__('settings').SEAT", "", "__import__"),
        ("globals()['SEAT']", "", r"globals\(\)"),
        ("next(SEATS)", "SEATS = (n for n in [1])", r"SEATS \(a generator\)"),
    ],
)
def test_a_version_is_needed_only_for_what_cannot_be_fingerprinted(expression, setup, named):
    with pytest.raises(ValueError, match=f"'Mine' changes, since it uses {named}.*`version = 1`"):
        swept(run(reading(expression, setup))["game"])
    assert not Path("s.sqlite").exists()
    versioned = reading(expression, setup, "version = 1")
    assert print_of(versioned) == print_of(versioned)
    assert print_of(versioned) != print_of(versioned.replace("return ", "return 1 + "))


def test_games_from_before_fingerprints_are_kept_but_not_used():
    shutil.copy(Path(__file__).parents[1] / "data/format_3/counters.sqlite", "s.sqlite")
    before = list(om.load("s.sqlite"))
    source = RULE.replace("Fine", "Stakes").replace('"money"]', '"money", "unused"]')
    rule = run(source.replace("int = 1", "int; version = 1").replace("Stakes()", "Stakes(1)"))
    game = om.OldMaid(3, rules=rule["Stakes"](10**12))
    assert game in [each.game for each in before]
    assert money(swept(game, 70)) == [-3 * 10**12]
    held = om.load("s.sqlite")
    assert list(held)[1:] == before
    assert held.summary()["code"].tolist()[:2] == ["latest", "earlier"]


@pytest.mark.parametrize("expression", [each for each in READS if "getattr" not in each])
def test_the_digest_of_a_run_covers_whatever_the_code_reads(expression):
    source = reading(expression, READS[expression])
    rules = [run(each)["game"].rules for each in (source, source, source.replace("11", "12"))]
    assert fingerprint(rules[:1]) == fingerprint(rules[1:2]) != fingerprint(rules[2:])


def test_a_kernels_key_leaves_out_data_and_what_only_makes_data():
    def key(source):
        return code_key([run(source)["game"]], "")

    other_data = CARD_GAME.replace("PAIRS = 3", "PAIRS = 4").replace("Short()", "Short(3)")
    assert key(CARD_GAME) == key(other_data.replace("0, 2", "0, 5"))
    assert key(CARD_GAME) != key(CARD_GAME.replace("0, 2", "1, 2"))


def test_a_kernels_key_covers_an_attribute_that_a_copy_leaves_out():
    box = "class Box:\n def __getstate__(self): return {}\nbox = Box(); box.n = "
    one, other = (run(reading("box.n", box + n))["game"].rules for n in "12")
    assert code_key([one], "") != code_key([other], "")


def test_a_kernels_key_covers_what_ready_made_code_calls_in_another_script():
    setup = "class Fish(om.GoFish):\n def _lay_down_if_complete(self, *given): return 11\n"
    source = reading("FISH.take_turn(table)", setup + "FISH = Fish()")
    one, other = (run(each)["game"].rules for each in (source, source.replace("11", "12")))
    assert code_key([one], "") != code_key([other], "")


@pytest.mark.slow
def test_a_librarys_object_may_fill_its_caches_during_play():
    setup = """
import logging, pandas, scipy.stats
LOG, ROWS, COIN = logging.getLogger("rule"), pandas.DataFrame({"a": [1]}), scipy.stats.binom(1, 0.5)
"""
    cell = run(reading("LOG.debug('seen') or ROWS['a'].iloc[0] + int(COIN.mean())", setup))
    result = om.simulate(cell["game"], 5, engine="reference")
    assert result.loss_by_seat()["count"].tolist() == [0, 5, 0, 0]


def test_a_kernels_digest_follows_super_into_a_mixin():
    cell = run("""
N = 1
class Mixin(om.HouseRule):
    SEAT = 1
    def loser(self, table): return self.SEAT + N
class First(om.HouseRule):
    def loser(self, table): return super().loser(table)
class Mine(First, Mixin): pass
""")
    rule = cell["Mine"]()
    assert reachable(rule).values == {"SEAT": 1}
    before = fingerprint([rule])
    cell["N"] = 2
    assert fingerprint([rule]) != before
