"""Set-up for the tests, and for the examples in the docs and docstrings."""

import os
import shlex

import matplotlib
import pytest
from hypothesis import HealthCheck, settings

import oldmaid_sim
from oldmaid_sim.cli import main

# Throwaway games would flood the cache, and tests of compiling would pass without compiling.
os.environ["OLDMAID_SIM_NO_CODE_CACHE"] = "1"
os.environ["MPLBACKEND"] = "agg"
matplotlib.use("agg")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch, doctest_namespace):
    import matplotlib.pyplot as plt

    doctest_namespace["om"] = oldmaid_sim
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@pytest.fixture
def run(capsys):
    """Runs a command line that must succeed, and gives what it printed."""

    def run(line):
        status = main(shlex.split(line))
        output, errors = capsys.readouterr()
        assert status == 0, errors
        return output

    return run
