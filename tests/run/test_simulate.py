import json
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import python

import oldmaid_sim as om
from oldmaid_sim.results.statistics import games_for_precision, wilson
from oldmaid_sim.run import scheduler

GAME = om.OldMaid(3)


@pytest.mark.parametrize(
    "make",
    [
        lambda: om.OldMaid(3, om.Deck.pairs(4)),
        lambda: om.OldMaid(3, hands=[3, 2, 4]),
        lambda: om.OldMaid(3, rules=om.GoAgain()),
        lambda: om.Ochse(om.Patient(3), max_passes=20),
    ],
)
def test_a_run_leaves_a_games_pickle_as_it_was(make):
    game = make()
    before = pickle.dumps(game)  # joblib.hash and other caches hash this
    result = om.simulate(game, 5, rng=1, engine="reference")
    assert pickle.dumps(game) == before
    assert om.simulate(pickle.loads(before), 5, rng=1, engine="reference") == result


def test_a_deck_pickles_alike_once_a_game_has_used_it():
    deck = om.Deck.pairs(4)
    before = pickle.dumps(deck)
    om.OldMaid(3, deck)
    assert pickle.dumps(deck) == before


def test_a_million_games_by_default():
    assert om.simulate(om.OldMaid(2)).games == 1_000_000


@pytest.mark.parametrize("games", [1e3, np.int32(1000), np.float64(1000)])
def test_games_as_people_type_them(games):
    assert om.simulate(GAME, games, rng=np.uint8(1)) == om.simulate(GAME, 1000, rng="1")


@pytest.mark.parametrize(
    "rng",
    [None, 2**200, np.random.SeedSequence(1), np.random.default_rng(1), np.random.PCG64(1), [1, 2]],
    ids=lambda rng: type(rng).__name__,
)
def test_the_results_seed_plays_it_again(rng):
    result = om.simulate(GAME, 500, rng=rng)
    assert om.simulate(GAME, 500, rng=result.seed) == result
    assert om.simulate(GAME, 500, rng=str(result.seed)) == result


def test_a_generator_advances_and_none_is_fresh():
    generator = np.random.default_rng(1)
    seeds = [om.simulate(GAME, 1, rng=rng).seed for rng in (generator, generator, None, None)]
    assert len(set(seeds)) == 4
    assert om.simulate(GAME, 1, rng=np.random.default_rng(1)).seed == seeds[0]


def test_records_and_replay_are_the_simulated_games():
    result, table = om.simulate(GAME, 2000, rng=9), om.records(GAME, 2000, rng=9)
    assert table.attrs["seed"] == 9
    assert result.loss_by_seat()["count"].tolist() == np.bincount(table["loser"]).tolist()
    first_out = (table.filter(like="place") == 1).sum()
    assert result.first_out_by_seat()["count"].tolist() == first_out.tolist()
    lengths = table["length"].to_numpy()
    expected = [
        lengths.mean(),
        lengths.std(ddof=1),
        *np.quantile(lengths, [0.5, 0.9, 0.99, 1], method="inverted_cdf"),
    ]
    assert result.length()[
        ["mean", "std", "median", "p90", "p99", "max"]
    ].tolist() == pytest.approx(expected)
    played = om.replay(GAME, 1999, rng=9)
    assert [played.loser, played.length] == table.loc[1999, ["loser", "length"]].tolist()


@pytest.mark.parametrize("precision", [0.3, 0.05, 0.01, 0.001])
def test_precision_holds_whatever_the_count(precision):
    def reach(games):
        estimate, low, high = wilson(np.arange(games + 1), games, 0.95)
        return max((estimate - low).max(), (high - estimate).max())

    games = om.simulate(om.OldMaid(2), precision=precision, rng=1).games
    assert games == games_for_precision(precision)
    assert reach(games) <= precision < reach(int(0.9 * games))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: om.simulate(GAME, 0), "games must be a whole number from 1 .* not 0"),
        (lambda: om.simulate(GAME, 2.5), "not 2.5"),
        (lambda: om.simulate(GAME, True), "not True"),
        (lambda: om.simulate(GAME, float("inf")), "not inf"),
        (lambda: om.simulate(GAME, float("nan")), "not nan"),
        (lambda: om.simulate(GAME, "many"), "not 'many'"),
        (lambda: om.simulate(GAME, 10, precision=0.1), "not both"),
        (lambda: om.simulate(GAME, precision=0), "precision must be"),
        (lambda: om.simulate(GAME, precision=1e-300), "limit"),
        (lambda: om.simulate("old-maid"), r"preset\('old-maid'\)"),
        (lambda: om.simulate(GAME, rng=-1), "rng must be"),
        (lambda: om.simulate(GAME, rng=1.5), "rng must be"),
        (lambda: om.simulate(GAME, rng=True), "rng must be"),
        (lambda: om.simulate(GAME, rng="abc"), "rng must be"),
        (lambda: om.simulate(GAME, engine="nunba"), "did you mean 'numba'"),
        (lambda: om.simulate(GAME, workers=0), "workers"),
        (lambda: om.simulate(GAME, executor=4), "executor must be"),
        (lambda: om.simulate(GAME, progress="yes"), "progress must be"),
        (lambda: om.simulate(GAME.replace(deck=om.Deck.pairs(64)), engine="numba"), "not cover a"),
        (lambda: om.records(GAME, 1e9), "GB.*max_bytes"),
        (lambda: om.replay(GAME, 0, rng=None), "the run's own seed"),
        (lambda: om.replay(GAME, 0, rng=np.random.default_rng(1)), "the run's own seed"),
        (lambda: om.replay(GAME, -1, rng=1), "index"),
    ],
)
def test_bad_arguments_are_refused_by_name(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_tasks_in_flight_are_bounded(monkeypatch):
    class Counting(ThreadPoolExecutor):
        waiting = most = total = 0

        def submit(self, *args):
            self.waiting, self.total = self.waiting + 1, self.total + 1
            self.most = max(self.most, self.waiting)
            return super().submit(*args)

    def wait_for(future, on_wait):
        executor.waiting -= 1
        return future.result()

    monkeypatch.setattr(scheduler, "_MOST_GAMES", 1000)
    monkeypatch.setattr(scheduler, "wait_for", wait_for)
    with Counting(2) as executor:
        om.simulate(GAME, 100_000, executor=executor, engine="numba")
    assert executor.total >= 100
    assert executor.most == 6


def test_an_error_in_a_task_is_not_taken_for_a_wait():
    class Impatient(om.Strategy):
        name = "impatient"

        def choose(self, turn):
            raise TimeoutError("mine")

    with pytest.raises(TimeoutError, match="mine"):
        om.simulate(om.Ochse(Impatient()), 10)


def test_progress(capsys):
    om.simulate(GAME, 1000)
    assert capsys.readouterr().err == ""
    om.simulate(GAME, 1000, progress=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.slow
def test_a_long_run_shows_a_bar_in_a_terminal():
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    code = "import oldmaid_sim as om; om.simulate(om.OldMaid(), 1e12, engine='numpy', workers=1)"
    with subprocess.Popen([sys.executable, "-c", code], stderr=theirs) as process:
        os.close(theirs)
        try:
            shown = os.read(ours, 1000)
        finally:
            process.kill()
            os.close(ours)
    assert b"%|" in shown


def test_a_small_job_imports_nothing_slow():
    code = """
import json, sys, oldmaid_sim as om
slow = ["numba", "matplotlib", "scipy", "scipy.stats", "distributed"]
at_import = [name for name in slow if name in sys.modules]
str(om.simulate(om.OldMaid(), 100_000)), om.exact(om.OldMaid(3))
print(json.dumps([at_import, [name for name in slow if name in sys.modules]]))
"""
    assert json.loads(python(code).stdout) == [[], ["scipy"]]


def test_auto_takes_numba_for_a_large_job_that_it_covers():
    assert om.simulate(om.OldMaid(), 1e7).engine == "numba"
    assert om.simulate(om.OldMaid(deck=om.Deck.pairs(64)), 10).engine == "numpy"


@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        ("sys.modules['numba'] = None", "cannot be imported"),
        ("os.environ['NUMBA_DISABLE_JIT'] = '1'", "NUMBA_DISABLE_JIT"),
        (
            "import llvmlite.utils; llvmlite.utils.get_library_name = lambda: 'missing.so'",
            "shared object file",
        ),
    ],
    ids=["not installed", "switched off", "its library won't load"],
)
@pytest.mark.slow
def test_without_a_working_numba(trouble, words):
    code = f"""
import os, sys
{trouble}
import oldmaid_sim as om
from oldmaid_sim.run import scheduler as engine_choice
engine_choice._WORTH_COMPILING = 0
print(om.simulate(om.OldMaid(), 100).engine, om.simulate(om.OldMaid(), 100).engine)
om.simulate(om.OldMaid(), 100, engine="numba")
"""
    finished = python(code)
    assert finished.stdout == "numpy numpy\n"
    assert words in finished.stderr.partition("ValueError: engine='numba' needs numba")[2]


@pytest.mark.parametrize("workers", [1, 3])
def test_where_no_thread_can_be_started(workers, monkeypatch):
    def run():
        options = {"rng": 1, "engine": "numpy", "progress": True}
        counted = om.simulate(GAME, 100_000, workers=workers, **options)
        return counted, om.moves(GAME, 50, **options).to_csv()

    def refuse(thread):
        raise RuntimeError("can't start new thread")

    expected = run()
    monkeypatch.setattr(threading.Thread, "start", refuse)
    monkeypatch.setattr("tqdm.tqdm.monitor_interval", 0)  # as tqdm does, with a warning
    assert run() == expected


@pytest.mark.slow
def test_numba_with_no_writable_cache_folder():
    code = """
import pathlib
refused = set()
def refuse(path, **how):
    refused.add(path)
    raise PermissionError
pathlib.Path.mkdir = refuse
from oldmaid_sim.engines.simd.jit import kernel
print(kernel(lambda value: 2 * value)(3), len(refused))
"""
    unset = os.environ | {"NUMBA_CACHE_DIR": ""}
    assert python(code, env=unset).stdout == "6 2\n"  # the package's folder, and then the user's
