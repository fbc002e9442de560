"""For numba engines: games in the lanes of vector registers. The modules in here import numba."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np

from oldmaid_sim._util.arrays import Array
from oldmaid_sim.core.family import CannotCompile, Engine
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import Halt, Halted, Outcomes


@contextmanager
def blaming_numba() -> Iterator[None]:
    """Report any error as CannotCompile. No code of a user's may run inside this.

    A release of numba that doesn't suit the kernels can raise nearly anything.
    """
    try:
        yield
    except (Halted, MemoryError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0][:200]
        raise CannotCompile(f"numba can't compile the package's kernels ({cause})") from error


class NumbaEngine(Engine):
    """An engine whose module is imported on first use, since numba is slow to import."""

    name = "numba"
    module: ClassVar[str]  # it has `play`, which calls each of its kernels even when halted

    def play(self, game: Any, key: RunKey, numbers: range, halt: Halt, log: Any = None) -> Outcomes:
        with blaming_numba():
            module = importlib.import_module(self.module)
            outcomes: Outcomes = module.play(game, key, numbers, halt, log)
        halt.check()
        return outcomes

    def is_ready(self, game: Any) -> bool:
        """Whether numba is imported, and the game's kernels are loaded or can be from disk."""
        if getattr(sys.modules.get("numba"), "njit", None) is None:
            return False
        halt = Halt()
        halt.set()
        try:
            from oldmaid_sim.backends.simd.cache import without_compiling

            with without_compiling():
                for kind in (np.uint8, np.uint32):
                    self.count_values(np.zeros(1, kind))
                self.play(game, RunKey(0, 0), range(1), halt)
        except Exception as error:  # a numba that doesn't work isn't ready either
            return isinstance(error, Halted)
        return True

    def count_values(self, values: Array) -> Array:
        with blaming_numba():
            from oldmaid_sim.backends.simd.jit import count_values

            return count_values(values)
