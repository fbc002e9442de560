"""Dask and process pools, on this machine."""

import os
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest
from support import wait_until

import oldmaid_sim as om
from oldmaid_sim.run import scheduler
from oldmaid_sim.run.workers import open_workers

pytestmark = pytest.mark.xdist_group("clusters")  # they share one

LOCAL = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
LOCAL |= {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
GRID = {"players": [2, 3, 4]}


@pytest.fixture(scope="module")
def client():
    from distributed import Client, LocalCluster

    with (
        LocalCluster(n_workers=2, threads_per_worker=3, processes=True, **LOCAL) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.mark.slow
def test_a_clients_executor_is_sized_by_its_cluster(client, monkeypatch):
    monkeypatch.setattr("oldmaid_sim.run.workers._usable_cores", lambda: 1)
    for executor in (client, client.get_executor()):
        with open_workers(None, executor, []) as workers:
            assert workers.number == 6
        assert om.simulate(om.Ochse(), 500, rng=1, executor=executor) == om.simulate(
            om.Ochse(), 500, rng=1
        )


def plays_a_rule_from_a_notebooks_cell(client):
    """And its latest code, both there and here."""
    cell = {"om": om, "__name__": "__main__"}
    source = """
SEAT = 1
def blamed(table): return SEAT
class Blame(om.HouseRule):
    def loser(self, table): return blamed(table)
"""
    exec(source, cell)
    for seat in (1, 2):
        cell["SEAT"] = seat
        for executor in (client, client.get_executor(), None):
            result = om.simulate(om.OldMaid(rules=cell["Blame"]()), 30, executor=executor)
            assert result.loss_by_seat().loc[seat, "count"] == 30


@pytest.mark.slow
def test_dask_takes_a_rule_from_a_notebooks_cell(client):
    plays_a_rule_from_a_notebooks_cell(client)


@pytest.mark.slow
def test_so_does_a_cluster_of_threads():
    from distributed import Client, LocalCluster

    with LocalCluster(n_workers=1, processes=False, **LOCAL) as cluster, Client(cluster) as client:
        plays_a_rule_from_a_notebooks_cell(client)


@pytest.mark.slow
def test_counters_on_dask_fill_a_store(client):
    class Stakes(om.HouseRule, counters=["money"]):
        stake: int = 1
        version = 1

        def after_draw(self, table, giver, taker, card, paired):
            table.add_to("money", taker, self.stake)
            table.add_to("money", giver, -self.stake)

    game, grid = om.OldMaid(3, om.Deck.pairs(4), rules=Stakes()), {"rules.stake": [1, 10**15]}
    for games in (40, 100):
        om.sweep(
            game, grid, games=games, rng=1, store="s.sqlite", engine="reference", executor=client
        )
    here = om.sweep(game, grid, games=100, rng=1, engine="reference")
    assert list(om.load("s.sqlite")) == list(here)
    assert here.seats()["money"].abs().max() > 10**13


def interrupt_once(busy, executor, monkeypatch):
    """Start tasks that would take many minutes, and press Ctrl-C once they are running."""

    def ctrl_c(future, on_wait):
        wait_until(busy)
        time.sleep(0.5)
        raise KeyboardInterrupt

    monkeypatch.setattr(scheduler, "wait_for", ctrl_c)
    game = om.MyShipSails(4, "greedy", max_passes=10**6)
    with pytest.raises(KeyboardInterrupt):
        om.simulate(game, 1e9, engine="numpy", executor=executor)


@pytest.mark.slow
@pytest.mark.parametrize("through", ["the client", "its executor"])
def test_ctrl_c_stops_the_tasks_on_dask(client, through, monkeypatch):
    def running():
        return sum(client.run(lambda dask_worker: len(dask_worker.state.executing)).values())

    executor = client if through == "the client" else client.get_executor()
    interrupt_once(running, executor, monkeypatch)
    wait_until(lambda: not running())


@pytest.mark.slow
def test_ctrl_c_stops_the_tasks_in_a_process_pool(monkeypatch):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        om.simulate(om.OldMaid(), 1, engine="numpy", executor=pool)  # so that it has started
        interrupt_once(lambda: True, pool, monkeypatch)
        wait_until(pool.submit(os.getpid).done)


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="uses a POSIX signal")
def test_a_dask_worker_killed_in_mid_run(client):
    pids, killed = client.run(os.getpid), []

    def busy_workers():
        return [address for address, tasks in client.processing().items() if tasks]

    def kill_a_busy_worker():
        wait_until(busy_workers)
        time.sleep(0.3)
        killed.append(pids[busy_workers()[0]])
        os.kill(killed[0], signal.SIGKILL)

    killer = threading.Thread(target=kill_a_busy_worker)
    killer.start()
    options = {"games": 4e6, "rng": 1}
    runs = om.sweep(
        om.OldMaid(), GRID, engine="numpy", executor=client, store="s.sqlite", **options
    )
    assert killed
    killer.join()
    assert killed[0] not in client.run(os.getpid).values()
    undisturbed = om.sweep(om.OldMaid(), GRID, engine="numba", **options)
    assert list(runs) == list(om.load("s.sqlite")) == list(undisturbed)
