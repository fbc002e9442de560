"""`py make.py demo`, `test` and `docs`, for Windows. The Makefile calls it too."""

import os
import shlex
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).parent
VENV = ROOT / os.environ.get("VENV", ".venv")
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# Each target's extra, and the module that it runs.
TARGETS = {
    "demo": ("fast", "oldmaid_sim run old-maid --games 1e7 --seed 1 --engine numba"),
    "test": ("dev", "pytest -n auto --maxprocesses 4 -m 'not slow'"),
    "test-slow": ("dev", "pytest -n auto --maxprocesses 4 -m slow"),
    "docs": ("docs", "sphinx --quiet --fresh-env --fail-on-warning --conf-dir docs . build/docs"),
    "fast": ("fast", ""),
    "dev": ("dev", ""),
}


def run(module: str) -> None:
    if status := subprocess.call([PYTHON, "-m", *shlex.split(module)], cwd=ROOT):
        sys.exit(status)


def install(extra: str) -> None:
    stamp = VENV / f".{extra}"
    if not PYTHON.exists():
        venv.create(VENV, symlinks=os.name != "nt", with_pip=True)
    if not stamp.exists() or stamp.stat().st_mtime < (ROOT / "pyproject.toml").stat().st_mtime:
        run(f"pip install --quiet --editable .[{extra}]")
        stamp.touch()


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"usage: make.py {' | '.join(TARGETS)}")
    extra, module = TARGETS[sys.argv[1]]
    install(extra)
    if module:
        run(module)
