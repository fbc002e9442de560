"""Tools for numba engines, which play one game in each lane of a vector register (SIMD).

`tracing` turns Python into a kernel, `lanes` has the parts that kernels are built from, and `jit`
compiles and stores them. Those modules need numba, which is optional, so this one imports them only
when they are used.
"""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np

from oldmaid_sim.core.checks import Array
from oldmaid_sim.core.engine import CannotCompile, Engine
from oldmaid_sim.core.stream import RunKey
from oldmaid_sim.core.tally import Halt, Halted, Outcomes


@contextmanager
def blaming_numba() -> Iterator[None]:
    """Report any error as `CannotCompile`. A user's code must never run inside this.

    A release of numba that does not suit the kernels can raise nearly any exception.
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
    # The module's `play` must call all of its kernels even when halted, for `is_ready`.
    module: ClassVar[str]

    def play(self, game: Any, key: RunKey, numbers: range, halt: Halt, log: Any = None) -> Outcomes:
        with blaming_numba():
            module = importlib.import_module(self.module)
            outcomes: Outcomes = module.play(game, key, numbers, halt, log)
        halt.check()
        return outcomes

    def is_ready(self, game: Any) -> bool:
        """Whether numba is imported, and the game's kernels are in memory or in the disk cache."""
        if getattr(sys.modules.get("numba"), "njit", None) is None:
            return False
        halt = Halt()
        halt.set()
        try:
            from oldmaid_sim.engines.simd.jit import without_compiling

            with without_compiling():
                for kind in (np.uint8, np.uint32):
                    self.count_values(np.zeros(1, kind))
                self.play(game, RunKey(0, 0), range(1), halt)
        except Exception as error:  # Reaching the halt shows that every kernel ran.
            return isinstance(error, Halted)
        return True

    def count_values(self, values: Array) -> Array:
        with blaming_numba():
            from oldmaid_sim.engines.simd.jit import count_values

            return count_values(values)
