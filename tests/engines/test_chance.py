"""Chance and the clock are found from a user's code, however it is written."""

import sys
import textwrap
import types

import pytest

import oldmaid_sim as om
from oldmaid_sim.engines.scripted.chance import refuse_outside_chance

# Each case has code for the module, code for the class, and the body of a method.
REFUSED = [
    ("import random", "", "random.randint(0, 3)"),
    ("import random as r", "", "r.random()"),
    ("from random import choice", "", "choice([1])"),
    ("from random import random as u", "", "u()"),
    ("", "", "import random; random.random()"),
    ("", "", "from random import shuffle, choice; choice([1])"),
    ("", "", "import numpy.random as npr; npr.rand()"),
    ("", "", "import numpy; [numpy.random.rand() for _ in range(2)]"),
    ("", "", "import secrets; secrets.randbelow(2)"),
    ("", "", "xp = np; xp.random.rand()"),
    ("", "", "np.random.default_rng().random()"),
    ("from numpy.random import default_rng", "", "default_rng()"),
    ("from numpy.random import randint", "", "randint(2)"),
    ("G = np.random.default_rng(1)", "", "G.integers(2)"),
    ("g = np.random.default_rng(1).integers", "", "g(2)"),
    ("import random; G = random.Random(1)", "", "G.random()"),
    ("import random\nclass Die(random.Random): pass\nG = Die()", "", "G.random()"),
    ("import os", "", "os.urandom(1)"),
    ("import uuid", "", "uuid.uuid4()"),
    ("import time", "", "time.time()"),
    ("from time import perf_counter_ns as tick", "", "tick()"),
    ("import datetime", "", "datetime.datetime.now()"),
    ("from datetime import date", "", "date.today()"),
    ("from datetime import datetime; now = datetime.now", "", "now()"),
    ("from scipy import stats", "", "stats.norm.rvs()"),
    ("from scipy import stats", "", "stats.norm(0, 1).rvs()"),
    ("from scipy import stats; D = stats.binom(2, 0.5)", "", "D.rvs()"),
    ("import pandas as pd", "", "pd.Series([1]).sample()"),
    ("def f(): return g()\ndef g(): return f() or np.random.rand()", "", "f()"),
    ("f = lambda: np.random.rand()", "", "f()"),
    ("f = (lambda g: lambda: g())(np.random.rand)", "", "f()"),
    ("def f(g=np.random.rand): return g()", "", "f()"),
    ("def f(*, g=np.random): return g.rand()", "", "f()"),
    ("f = functools.partial(np.random.randint, 2)", "", "f()"),
    ("@functools.cache\ndef f(): return np.random.rand()", "", "f()"),
    ("F = {'a': [lambda: np.random.rand()]}", "", "F.get('a')[0]()"),
    ("import helpers", "", "helpers.roll()"),
    ("", "", "from helpers import roll; roll()"),
    ("import time\ndef f(clock): return clock.time()", "", "f(time)"),
    ("class Die:\n def roll(self): return np.random.rand()", "", "Die().roll()"),
    ("class Die:\n def __call__(self): return np.random.rand()\nD = Die()", "", "D()"),
    ("class Die:\n def __init__(self): self.x = np.random.rand()", "", "Die().x"),
    ("def f(game): return game.G.random()", "G = np.random.default_rng()", "f(self)"),
    ("", "G = np.random.default_rng()", "self.G.random()"),
    ("", "G = np.random.default_rng()", "getattr(self, 'G').random()"),
    ("", "@property\ndef luck(self): return np.random.rand()", "self.luck"),
    ("", "@staticmethod\ndef _luck(): return np.random.rand()", "self._luck()"),
    ("", "@classmethod\ndef _luck(cls): return cls.G()\nG = np.random.rand", "self._luck()"),
    ("", "def make_deck(self): return np.random.rand()", "pass"),
    ("", "", "super()._lucky()"),
    ("", "", "Parent._lucky(self)"),
]
ALLOWED = [
    ("import random", "", "table.random()"),
    ("", "", "np.zeros(2) + table.random()"),
    ("def random(): return 4", "", "random()"),
    ("import random", "", "random = table.random; random()"),
    ("import time", "", "time.sleep(0)"),
    ("import datetime", "", "datetime.date(2020, 1, 1).weekday()"),
    ("import os", "", "os.path.join('a', 'b')"),
    ("import logging", "", "logging.getLogger().info('asked')"),
    ("from scipy import stats", "", "stats.norm.cdf(0)"),
    ("import helpers", "", "helpers.double(table.random())"),
    ("def unused(): return np.random.rand()", "", "pass"),
    ("FIXED = np.random.default_rng(1).random(3)", "", "FIXED.sum()"),
    ("", "def random(self): return np.random.rand()", "table.random()"),
    ("", "def _lucky(self): return 1", "self._lucky(); super().hand_size(table)"),
    ("", "", "om.simulate(om.OldMaid(), 1, rng=1)"),
    ("", "", "import no_such_module"),
]
SOURCE = """\
import functools, numpy as np, oldmaid_sim as om
class Parent(om.GoFish):
    def _lucky(self): return np.random.rand()
{}
class Mine(Parent):
{}
    def next_turn(self, table, seat, asked, got_it):
        {}
        return seat
"""


def game_with(module, members, body):
    scope = {"__name__": "mine"}
    source = SOURCE.format(module, textwrap.indent(members, "    "), body)
    exec(compile(source, "mine.py", "exec"), scope)
    return scope["Mine"]()


@pytest.fixture(autouse=True)
def helpers(monkeypatch):
    module = types.ModuleType("helpers")
    exec("import random\nroll = lambda: random.random()\ndouble = lambda x: 2 * x", vars(module))
    monkeypatch.setitem(sys.modules, "helpers", module)


@pytest.mark.parametrize("case", REFUSED, ids=str)
def test_chance_that_play_can_reach_is_refused(case):
    with pytest.raises(ValueError, match=r"Mine\.\w+ reaches .* line \d+ .* would not repeat"):
        refuse_outside_chance(game_with(*case))


@pytest.mark.parametrize("case", ALLOWED, ids=str)
def test_look_alikes_and_unreached_code_are_not_blamed(case):
    assert refuse_outside_chance(game_with(*case)) is None


def test_the_message_names_the_method_the_line_the_call_and_the_remedy():
    words = r"Mine.next_turn reaches `random.randint`, at line 8 of mine.py.*table.below\(n\)"
    with pytest.raises(ValueError, match=words):
        refuse_outside_chance(game_with(*REFUSED[0]))


def test_a_house_rule_is_searched_too():
    class Timed(om.HouseRule):
        def after_deal(self, table):
            import time

            table.remember(0, time.time_ns() % 2)

    with pytest.raises(ValueError, match=r"Timed.after_deal reaches `time.time_ns`"):
        refuse_outside_chance(Timed())
