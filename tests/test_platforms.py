"""Windows has not been run. These take away what it lacks, and its default of UTF-8."""

import ast
from pathlib import Path

import pytest
from support import python

ROOT = Path(__file__).parents[1]

WITHOUT_POSIX = """
import os, signal, sys
# Other libraries tell Windows by its name, so they are imported as they are.
import asyncio, hypothesis, matplotlib.pyplot, nbclient, numba, pandas, pytest, scipy.stats
posix_only = "uname fork mkfifo geteuid getuid killpg setsid sysconf sched_getaffinity O_NONBLOCK"
for name in [*posix_only.split(), "SIGKILL", "SIGALRM", "SIGHUP", "SIGPIPE", "SIGSTOP", "alarm"]:
    vars(os).pop(name, None), vars(signal).pop(name, None)
sys.modules.update(resource=None, fcntl=None, termios=None, pty=None, pwd=None)
"""


@pytest.mark.slow
def test_the_package_runs_and_its_tests_are_collected_without_posix():
    code = f"""{WITHOUT_POSIX}
from oldmaid_sim.cli import main
assert main("sweep --vary players=2,3 --games 9 --store s.sqlite --out t.csv".split()) == 0
os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
os.chdir({str(ROOT)!r})
sys.exit(pytest.main(["--collect-only", "-q", "-p", "no:cacheprovider", "-p", "xdist.plugin"]))
"""
    finished = python(code)
    assert finished.returncode == 0, finished.stdout[-3000:] + finished.stderr


def test_text_files_are_read_and_written_with_an_encoding():
    folders = ("oldmaid_sim", "tests", "benchmarks", "notebooks")
    without = [
        f"{path.name}:{node.lineno}"
        for folder in folders
        for path in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call)
        and getattr(node.func, "attr", "") in ("read_text", "write_text")
        and "encoding" not in [keyword.arg for keyword in node.keywords]
    ]
    assert without == []
