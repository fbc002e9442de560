"""Rules that are wrong, that change, or that can't be compiled or sent."""

import dataclasses
import functools
import itertools
import operator
import random
import re
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from support import outcomes, python

import oldmaid_sim as om
from oldmaid_sim import OldMaid
from oldmaid_sim.engines import compiler
from oldmaid_sim.engines.compiler import allowed
from oldmaid_sim.engines.scripted.fingerprint import fingerprint
from oldmaid_sim.run import scheduler


def rule(**methods):
    return type("Mine", (om.HouseRule,), methods)()


CALLS = itertools.count()
SCORES = {}


@pytest.mark.parametrize(
    ("method", "code", "message"),
    [
        ("choose_seats", lambda self, t: (0, 4), "no seat 4"),
        ("choose_seats", lambda self, t: (-1, 0), "no seat -1"),
        ("choose_seats", lambda self, t: (1, 1), "from itself"),
        ("choose_seats", lambda self, t: (0, 1), "no card to give|out for good"),
        ("choose_seats", lambda self, t: 1, "the giver and the taker"),
        ("choose_card", lambda self, t, g, k: None, "None is not a whole number"),
        ("choose_card", lambda self, t, g, k: t.card(k, 0), "not in the hand"),
        ("choose_card", lambda self, t, g, k: 1 // 0, "ZeroDivisionError"),
        ("choose_card", lambda self, t: 0, "TypeError"),
        ("after_deal", lambda self, t: setattr(t, "turn", 9), "no seat 9"),
        ("after_deal", lambda self, t: setattr(t, "length", 9), "AttributeError"),
        (
            "after_deal",
            lambda self, t: t.label(0),
            "no 'label'; it has add_to, below, .*, turn",
        ),
        ("after_deal", lambda self, t: t.count(0, t.rank(50)), r"no group 14.*count_rank"),
        ("after_deal", lambda self, t: t + 1, "'Table' and 'int'"),
        ("after_deal", lambda self, t: setattr(self, "seen", 1), "table.remember"),
        ("after_deal", lambda self, t: t.remember(0, 0.5), "0.5 is not a whole number"),
        ("after_deal", lambda self, t: t.card(t.stock, 0), "no card at place 0"),
        ("is_over", lambda self, t: t.length == 3, "must define loser or winner"),
        ("winner", lambda self, t: t.players, "no seat 4"),
        ("loser", lambda self, t: t.length > 0, "True is a truth value, not a seat"),
        ("after_deal", lambda self, t: setattr(t, "turn", np.True_), "truth value"),
        ("choose_seats", lambda self, t: (False, 1), "truth value"),
        ("after_draw", lambda self, t, g, k, card, p: card == "QS", "never equal the text 'QS'"),
        ("after_deal", lambda self, t: t.hand(0)[0] != "QS", "never equal the text"),
        ("after_deal", lambda self, t: t.rank(0) in ("Q", "K"), r"table\.rank\(card\) == 12"),
        ("after_deal", lambda self, t: t.suit(0) == "♠", "never equal the text"),
        ("after_deal", lambda self, t: t.group(0) == "Witch", "never equal the text"),
        ("after_deal", lambda self, t: setattr(t, "turn", next(CALLS) % 4), "would not repeat"),
        ("after_draw", lambda self, t, *draw: SCORES.update(last=draw), "outlives the game"),
        ("is_over", lambda self, t: t.length > 45 and SCORES.update(long=1), "outlives the game"),
    ],
)
def test_a_wrong_rule_is_named_with_its_method_and_game(method, code, message):
    SCORES.clear()
    with pytest.raises(ValueError, match=rf"Mine\.{method}, in game \d+: .*({message})"):
        om.simulate(OldMaid(rules=rule(**{method: code})), 5, rng=1)


def rule_that_rarely_reads(expression):
    cell = {"om": om}
    source = f"""
FACES, POINTS, RANKS = {{"J", "Q"}}, {{"Q": 5}}, {{12: 5}}
class Mine(om.HouseRule):
    SUITS = frozenset("SH")
    def after_deal(self, table):
        card, faces = table.card(1, 0) if table.size(1) else 0, {{"J", "Q"}}
        if table.below(100) == 0:
            table.remember(0, int({expression}))
"""
    exec(source, cell)
    return OldMaid(2, om.Deck.standard(remove="QC"), rules=cell["Mine"]())


@pytest.mark.parametrize(
    ("expression", "engine"),
    [
        ("card in {'QS', 'QH'}", "reference"),
        ("table.rank(card) not in FACES", "reference"),
        ("table.rank(card) in faces", "reference"),
        ("table.suit(card) in self.SUITS", "reference"),
        ("table.suit(card) in '♠♥'", "reference"),
        ("{'Q': 5}.get(table.rank(card), 0)", "reference"),
        ("{'Q': 5, 'K': card}.get(table.rank(card), 0)", "reference"),
        ("str(card) == 'QS'", "reference"),
        ("f'{table.rank(card)}' in FACES", "reference"),
        ("POINTS.get(table.rank(card), 0)", "reference"),
        pytest.param("POINTS.get(table.rank(card), 0)", "numba", marks=pytest.mark.slow),
        pytest.param("table.rank(card) in {'J', 'Q'}", "numba", marks=pytest.mark.slow),
    ],
)
def test_looking_a_card_up_among_text_is_refused(expression, engine):
    with pytest.raises(ValueError, match=r"Mine\.after_deal, in game \d+: .* never equal .*text"):
        om.simulate(rule_that_rarely_reads(expression), 2000, rng=1, engine=engine)


def test_other_lookups_and_text_made_from_a_card_are_allowed():
    uses = """(
        card in {1, 2}, card in set(), card in {'Q', 12}, card in (RANKS if card >= 0 else FACES),
        POINTS.get('Q', RANKS.get(card)), POINTS.get(str(len({card}))), str(card) == '12',
        str(card) in {'1', '2'}, 'card ' + str(card) == 'QS', f'{card:>3} {card}',
    )"""
    game = rule_that_rarely_reads(f"len({uses}) + 1 // 0")
    with pytest.raises(ValueError, match="ZeroDivisionError"):  # so all of them have run
        om.simulate(game, 2000, rng=1, engine="reference")


@pytest.mark.parametrize("engine", ["reference", "numba"])
def test_a_write_to_a_global_is_noticed_after_the_trial(engine):
    log = []
    rarely = rule(after_deal=lambda self, t: log.append(1) if t.below(300) == 0 else None)
    om.replay(OldMaid(rules=rarely), 0, rng=2)
    with pytest.raises(ValueError, match=r"^Mine\.after_deal: it changed a list"):
        om.simulate(OldMaid(rules=rarely), 2000, rng=2, engine=engine)


TWO = np.array([0, 1])


class RareFault(om.HouseRule):
    """Goes wrong too seldom for the trial to see."""

    fault: int

    def choose_card(self, table, giver, taker):
        fault = self.fault if table.below(1_000_000) == 0 else -1
        far = 10**15
        if fault == 0:
            table.size(far)
        elif fault == 1:
            table.card(giver, -far)
        elif fault == 2:
            table.move(table.card(giver, 0), giver, far)
        elif fault == 3:
            table.discard(giver, far)
        elif fault == 4:
            table.count(giver, far)
        elif fault == 5:
            table.remember(far, 0)
        elif fault == 6:
            table.turn = far
        elif fault == 7:
            table.below(TWO[far])
        elif fault == 8:
            table.below(1 // (fault - 8))
        elif fault == 9:
            return None
        elif fault == 10:
            return far
        return table.usual_card(giver, taker)


@pytest.mark.slow
@pytest.mark.xdist_group("rare faults")
@pytest.mark.parametrize("fault", range(11))
def test_a_fault_in_compiled_code_is_an_error_that_a_replay_shows(fault):
    game = OldMaid(rules=RareFault(fault))
    with pytest.raises(ValueError, match=r"RareFault\.choose_card, in game \d+") as caught:
        om.simulate(game, 10**7, rng=1, engine="numba")
    index = int(str(caught.value).split()[3].rstrip(":"))
    with pytest.raises(ValueError, match=f"in game {index}:"):
        om.replay(game, index, rng=1)


class Power(om.HouseRule):
    power: int

    def loser(self, table):
        return (table.below(999) + 7) ** self.power % 3


def test_games_that_overflow_are_played_in_python_and_the_line_is_named(monkeypatch):
    monkeypatch.setattr(scheduler, "_WORTH_COMPILING", 0)
    games = [OldMaid(rules=Power(power)) for power in (2, 9, 3)]  # only 9 overflows
    with pytest.warns(
        UserWarning, match=r"went back to plain Python.*Power\.loser, at line"
    ) as caught:
        runs = om.sweep(games, games=80, rng=1)
    assert len(caught) == 1
    for game, result in zip(games, runs, strict=True):
        assert result.engine == "numba"
        assert result == om.simulate(game, 80, rng=1, engine="reference")


def test_a_kernel_that_differs_from_plain_python_is_refused(monkeypatch):
    wrong = allowed.ALLOWED[operator.sub]
    monkeypatch.setitem(allowed.ALLOWED, operator.pow, wrong)
    game = OldMaid(rules=rule(loser=lambda self, table: table.below(3) ** 2 % 4))
    for _ in range(2):
        with pytest.raises(ValueError, match=r"Mine\.loser played differently when compiled"):
            om.simulate(game, 1, rng=1, engine="numba")


def test_whether_a_run_works_does_not_depend_on_an_earlier_seed():
    game = OldMaid(rules=rule(loser=lambda self, table: 1 // table.below(60) % 4))

    def works(seed):
        try:
            return bool(om.simulate(game, 5, rng=seed, engine="numba"))
        except ValueError:
            return False

    first_time = list(map(works, range(8)))
    assert set(first_time) == {True, False}
    assert list(map(works, reversed(range(8)))) == first_time[::-1]


class BySet(om.HouseRule):
    def loser(self, table):
        seats = {1, table.players - 1}
        return list(seats)[0]  # noqa: RUF015


def depth(number):
    return depth(number - 1) if number else 0


@pytest.mark.parametrize(
    ("rules", "where"),
    [
        (BySet(), r"BySet\.loser, at line \d+ of test_house_rule_faults.py \(`return list.*sorted"),
        (
            rule(after_deal=lambda self, t: t.remember(0, depth(3))),
            r"depth, at line .* calls itself; write a loop",
        ),
    ],
)
def test_a_rule_that_cannot_be_compiled_still_runs(rules, where, monkeypatch):
    monkeypatch.setattr(scheduler, "_WORTH_COMPILING", 0)
    game = OldMaid(rules=rules)
    with pytest.warns(UserWarning, match=where) as caught:
        runs = om.sweep(game, {"players": [2, 3]}, games=30, rng=1)
    (warning,) = caught
    assert re.search("slower: about .* for 60 games", str(warning.message))
    assert len(str(warning.message)) < 350
    assert warning.filename == __file__
    assert runs.result(players=2) == om.simulate(
        game.replace(players=2), 30, rng=1, engine="reference"
    )
    with pytest.raises(ValueError, match=where):
        om.simulate(game, 1, engine="numba")


def test_without_numba_a_long_run_says_how_to_make_it_fast():
    code = """
import sys, warnings; sys.modules["numba"] = None
import oldmaid_sim as om
warnings.simplefilter("error")
print(om.simulate(om.OldMaid(rules=om.GoAgain()), 100).engine)
om.simulate(om.OldMaid(rules=om.GoAgain()), 10**6)
"""
    finished = python(code)
    assert finished.stdout == "reference\n"
    assert "UserWarning: without numba" in finished.stderr
    assert "'fast' extra" in finished.stderr


def test_games_that_never_end_are_reported_before_the_run():
    game = OldMaid(rules=rule(discard=lambda self, table, seat: None), max_draws=10**6)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(UserWarning, match="4 of 4 trial games had not ended after 10,000"):
            om.simulate(game, 10**12, engine="reference")
    with pytest.warns(UserWarning, match="max_draws=9"):
        assert om.simulate(game.replace(max_draws=9), 20).unfinished_share()["count"] == 20


@pytest.mark.slow
def test_changed_code_is_never_stale_and_a_changed_field_compiles_nothing():
    cell = {"om": om, "np": np}
    source = """
SHIFT = np.array([0])
def seat_for(table, start):
    return (start + SHIFT[0]) % table.players
class Blame(om.HouseRule):
    starts: tuple[int, ...] = (0,)
    def loser(self, table):
        return seat_for(table, sum(self.starts))
"""

    def loser(*starts):
        game = OldMaid(rules=cell["Blame"](*starts))
        (seat,) = set(outcomes(game, "numba", range(3))["seat"])
        return seat

    exec(source, cell)
    assert loser() == 0
    kernels = len(compiler.kernels)
    exec(source, cell)  # as when a notebook's cell is run again
    assert (loser(1), loser([1, 2])) == (1, 3)
    assert len(compiler.kernels) == kernels
    cell["SHIFT"][0] = 2
    assert loser() == 2
    exec("def seat_for(table, start): return 1", cell)
    assert loser() == 1


@pytest.mark.parametrize(
    "change",
    [
        "LIMIT = 4",
        "settings.limit = 4",
        "TABLE[1] = 9",
        "def helper(n=2): return n",
        "Mine.BONUS = 2",
        "Mine.extra = lambda self: 1",
        "inner.__closure__[0].cell_contents = 6",
        "module.limit = 2",
        "Grandparent.loser = lambda self, table: 1",
    ],
)
def test_everything_that_a_rule_reads_is_in_its_fingerprint(change):
    cell = {"om": om}
    exec(
        """
import types
LIMIT, TABLE, unused = 3, [1, 2], 0
settings, module = types.SimpleNamespace(limit=3), types.ModuleType("mine")
module.limit = 1
inner = (lambda n: lambda: n)(5)
def helper(n=1): return n
class Grandparent(om.HouseRule):
    def loser(self, table): return 0
class Parent(Grandparent): pass
class Mine(Parent):
    BONUS = 1
    def extra(self): return 0
    def loser(self, table):
        outside = sum(LIMIT for _ in TABLE) + settings.limit + module.limit
        outside += Parent.loser(self, table)
        return outside + helper() + inner() + self.BONUS + self.extra()
""",
        cell,
    )
    before = fingerprint([cell["Mine"]()])
    exec("unused = loser = table = 1", cell)
    assert fingerprint([cell["Mine"]()]) == before
    exec(change, cell)
    assert fingerprint([cell["Mine"]()]) != before


def test_a_redefined_helper_is_played_as_it_is_now():
    cell = {"om": om}
    exec("import typing\nclass Seats(typing.NamedTuple): a: int; b: int", cell)
    exec("class Mine(om.HouseRule):\n    def loser(self, table): return Seats(1, 3).a", cell)
    game = OldMaid(rules=cell["Mine"]())
    assert om.simulate(game, 5, engine="numba").loss_by_seat()["count"][1] == 5
    exec("class Seats(typing.NamedTuple): b: int; a: int", cell)
    assert om.simulate(game, 5, engine="numba").loss_by_seat()["count"][3] == 5


@pytest.mark.parametrize(
    ("value", "reused"),
    [
        ("[1, {'a': (2.0, None)}, {3}, np.ones(2), np.dtype(int)]", True),
        ("[math, math.sqrt, np.exp, np.sum, np.int64, len, om.Peek]", True),
        ("[(kind := collections.namedtuple('P', 'a b')), kind(1, 2), enum.Enum('E', 'a')]", True),
        ("[functools.partial(max, 1), np.array([[]], object), collections.deque([1])]", True),
        ("[{object()}, [1].count, type('Mine', (), {})]", True),
        ("np.frompyfunc(abs, 1, 1)", False),
        ("(n for n in [1])", False),
        ("[open]", False),
        ("lambda: globals()['x']", False),
    ],
)
def test_what_the_fingerprint_cannot_see_into_is_kept_for_one_run(value, reused):
    cell = {"om": om, "np": np}
    exec(f"import collections, enum, functools, math\nVALUE = {value}", cell)
    rules = [rule(loser=eval("lambda self, table: VALUE", cell)), om.Peek(0)]
    key = compiler.code_key(rules, "one run")
    assert key == compiler.code_key(rules, "one run")
    assert (key == compiler.code_key(rules, "another")) == reused


def test_a_trial_is_not_reused_after_a_change_that_the_fingerprint_misses():
    helpers = {"pick": functools.partial(int, 0)}
    game = OldMaid(rules=rule(loser=lambda self, table: helpers["pick"]()))
    om.simulate(game, 1)
    helpers["pick"] = functools.partial(random.randrange, 4)
    with pytest.raises(ValueError, match="would not repeat"):
        om.simulate(game, 1)


@pytest.mark.skipif(sys.version_info < (3, 15), reason="lazy imports are new in Python 3.15")
def test_a_lazy_import_is_not_state():
    cell = {"om": om}
    source = """
lazy import math
lazy from math import floor
lazy import not_installed
class Mine(om.HouseRule):
    def loser(self, table):
        return math.isqrt(floor(4.5)) if table.players else not_installed.seat
"""
    exec(source, cell)
    assert om.simulate(OldMaid(rules=cell["Mine"]()), 5).loss_by_seat()["count"][2] == 5


def test_a_rule_may_be_decorated_as_a_dataclass():
    @dataclasses.dataclass(frozen=True)
    class Decorated(om.HouseRule):
        seats: tuple[int, ...] = (1,)
        version: int = 2

    game = OldMaid(rules=Decorated([np.int8(2)]))
    assert (game.rules.seats, game._traits.own_code[0].version) == ((2,), "2")
    assert "version" not in game._rules_key


LOSER = 0


class Global(om.HouseRule):
    def loser(self, table):
        return LOSER


class GlobalSuit(om.Strategy):
    name = "global-suit"

    def choose(self, turn):
        return turn.pick(turn.suit_of != LOSER)


@pytest.mark.slow
def test_a_process_pool_says_what_it_cannot_import_and_stays_usable(monkeypatch):
    in_a_cell = type("InACell", (om.HouseRule,), {"__module__": "__main__"})
    monkeypatch.setattr("__main__.InACell", in_a_cell, raising=False)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        for rules in (in_a_cell(), rule()):
            with pytest.raises(ValueError, match=f"can't import the rule '{type(rules).__name__}'"):
                om.simulate(OldMaid(rules=rules), 5, executor=pool)
        games = OldMaid(rules=Global()), om.MyShipSails(strategy=GlobalSuit(), max_passes=20)
        for game in games:
            assert om.simulate(game, 5, rng=1, executor=pool) == om.simulate(game, 5, rng=1)
        monkeypatch.setitem(globals(), "LOSER", 1)
        for game in games:
            with pytest.raises(ValueError, match="worker process has other code for Global"):
                om.simulate(game, 5, executor=pool)
